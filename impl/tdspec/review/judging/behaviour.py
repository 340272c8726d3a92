"""Which rule of exploration a learner follows, and whether that is the one that its parameters ask for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from tdspec.reference.policies import epsilon_greedy_policy, softmax_policy
from tdspec.review.judging import patterns
from tdspec.review.judging.decisions import (
    Decision,
    decisions,
    explored_share,
    rate_text,
    unlikely,
)
from tdspec.review.judging.identify import Knowledge
from tdspec.review.judging.model import Source, Spread, effective_epsilon
from tdspec.review.judging.replay import Fact
from tdspec.review.subjects.values import PROBES

_LEAST_DECISIONS = 200


@dataclass(frozen=True)
class Policy:
    source: Source
    spread: Spread

    def chances(self, decision: Decision) -> list[float]:
        value = self.source.at(decision.step)
        if self.spread == "softmax":
            return softmax_policy(decision.row, max(value, 1e-9))
        epsilon = effective_epsilon(min(max(value, 0.0), 1.0), self.spread, len(decision.row))
        return epsilon_greedy_policy(decision.row, epsilon)

    def exploring(self, decision: Decision) -> float:
        return 1 - self.chances(decision)[decision.actions.index(decision.best)]

    def rejected_by(self, group: Sequence[Decision]) -> bool:
        return unlikely(sum(decision.explored for decision in group), list(map(self.exploring, group)))

    def misjudges_an_action(self, group: Sequence[Decision]) -> bool:
        """Whether it gets wrong how often the best action is taken, in the rows where a particular one is best."""
        return any(self.rejected_by([d for d in group if d.best == best]) for best in {d.best for d in group})

    def likelihood(self, group: Sequence[Decision]) -> float:
        taken = [decision for decision in group if decision.step.action in decision.actions]
        return sum(math.log(max(self.chances(d)[d.actions.index(d.step.action)], 1e-4)) for d in taken)

    def varies(self, group: Sequence[Decision]) -> bool:
        return len({self.source.at(decision.step) for decision in group}) > 1


@dataclass
class Conduct:
    """`faults` maps an id to its evidence. `policy` is the rule that fitted, if one did."""

    faults: dict[str, str] = field(default_factory=dict)
    conventions: set[str] = field(default_factory=set)
    policy: Policy | None = None
    detail: str = ""
    needs_more: bool = False  # it may explore too much, or unevenly, but one run cannot tell


def _fitting_policy(group: Sequence[Decision], knowledge: Knowledge) -> Policy | None:
    spreads: tuple[Spread, ...] = ("all", "non-greedy", "inverted")
    sources = [source for source in knowledge.known.get("epsilon", ()) if not source.later]
    policies = [Policy(source, spread) for spread in spreads for source in sources]
    policies += [
        Policy(source, "softmax") for source in knowledge.known.get("temperature") or [Source(1.0)] if not source.later
    ]
    parts = group[: len(group) // 3], group[len(group) // 3 :]
    fitting = [policy for policy in policies if not any(map(policy.rejected_by, parts))]
    # A softmax can match the overall rate by chance, so it must also beat the best constant ε.
    rate = explored_share(group) / (1 - 1 / len(group[0].row))
    plain = Policy(Source(rate), "all")
    fitting = [p for p in fitting if p.spread != "softmax" or p.likelihood(group) > plain.likelihood(group) + 5]
    fitting = [p for p in fitting if p.spread != "softmax" or not p.misjudges_an_action(group)]
    # The usual reading is given up only for one that is clearly likelier.
    return (
        max(fitting, key=lambda p: p.likelihood(group) + 4 * (p.spread == "all"), default=None)
        if len(fitting) > 1
        else next(iter(fitting), None)
    )


def _ignored_schedule(group: Sequence[Decision], knowledge: Knowledge, policy: Policy) -> dict[str, str]:
    for source in knowledge.known.get("epsilon", ()):
        planned = Policy(source, policy.spread)
        late = group[len(group) // 2 :]
        falls = source.at(group[-1].step) < source.at(group[0].step) <= 1 and source.at(group[-1].step) >= 0
        if falls and planned.rejected_by(late) and sum(map(planned.exploring, late)) < sum(d.explored for d in late):
            values = f"{source.locator} fell from {source.at(group[0].step):.3g} to {source.at(group[-1].step):.3g}"
            return {"epsilon-schedule-ignored": f"{values}, but ε stayed at {policy.source.value:.3g}."}
    return {}


def _excess(late: Sequence[Decision], knowledge: Knowledge) -> dict[str, str]:
    """A schedule that cannot be read may lower the ε that the review set, but nothing should raise it."""
    values = [source.value for source in knowledge.known.get("epsilon", ())]
    most = max(values, default=0.0)
    if (
        PROBES["epsilon"] in values
        and explored_share(late) > most
        and Policy(Source(most), "non-greedy").rejected_by(late)
    ):
        return {"explores-too-often": f"With ε = {most:.3g}, it took {rate_text(late)}."}
    return {}


def starts_blind(facts: Sequence[Fact]) -> bool:
    """Whether the values seem to count for nothing in its first choices."""
    group = decisions(facts)[:_LEAST_DECISIONS]
    blind = sum(1 - 1 / len(decision.row) for decision in group)
    return len(group) == _LEAST_DECISIONS and abs(sum(decision.explored for decision in group) - blind) < 0.12 * len(
        group
    )


def judge_policy(facts: Sequence[Fact], knowledge: Knowledge) -> Conduct:
    group = decisions(facts)
    if len(group) < _LEAST_DECISIONS:
        return Conduct(detail="")
    conduct = Conduct(detail=f"{len(group)} choices")
    policy = _fitting_policy(group, knowledge)
    usual = policy and policy.spread != "non-greedy"
    sources = knowledge.known.get("epsilon", ())
    allowed = max((sum(source.at(d.step) for d in group) / len(group) for source in sources), default=1.0)
    conduct.needs_more = not usual and 0.8 * allowed < explored_share(group) < 0.65
    explored, blind = sum(d.explored for d in group), [1 - 1 / len(d.row) for d in group]
    favours_best = explored < sum(blind) and unlikely(explored, blind)
    if len(facts[0].step.before) == 2:
        for layer in (0, 1):
            own = {d.step.number: d for d in decisions(facts, lambda tables, state, layer=layer: tables[layer][state])}  # type: ignore[misc]
            split = [
                (d, own[d.step.number]) for d in group if d.step.number in own and own[d.step.number].best != d.best
            ]
            sides = [one.step.action == one.best for both, one in split if one.step.action in (one.best, both.best)]
            if sum(sides) > len(sides) / 2 and unlikely(sum(sides), [0.5] * len(sides)):
                evidence = (
                    f"Where one table and the sum disagreed, it followed that table {sum(sides)} times in {len(sides)}."
                )
                return Conduct({"double-acts-on-one-table": evidence}, detail=conduct.detail)
        conduct.conventions.add("double-q-acts-on-sum")
    if not (policy and policy.spread == "softmax"):
        conduct.faults = patterns.natural_row_faults(group) or (patterns.missed_action(group) if favours_best else {})
        conduct.faults = conduct.faults or (patterns.misread_order(group) if favours_best and not policy else {})
    if conduct.faults:
        return conduct
    if policy and not favours_best and policy.spread != "softmax":
        return Conduct(detail="")  # ε stayed so high that no greedy choice was seen
    if policy:
        conduct.policy = policy
        names = {
            "all": "epsilon-all-actions",
            "non-greedy": "epsilon-non-greedy",
            "inverted": "epsilon-is-greedy-probability",
        }
        conduct.conventions.add(names.get(policy.spread, "softmax-behaviour"))
        if policy.spread != "softmax":
            conduct.conventions |= {"epsilon-decays"} if policy.varies(group) else set()
            conduct.faults = {} if policy.varies(group) else _ignored_schedule(group, knowledge, policy)
            # A greedy choice that goes wrong in some rows also makes exploration look uneven.
            uneven = patterns.uneven_exploration(group)
            conduct.faults |= uneven and (patterns.misread_order(group) or uneven)
            conduct.needs_more |= patterns.looks_uneven(group)
    elif favours_best and (excess := _excess(group[len(group) // 2 :], knowledge)):
        conduct.faults = excess
    elif favours_best and knowledge.known.get("epsilon") and (confined := patterns.confined(group)):
        conduct.faults = confined
    elif favours_best:
        conduct.conventions.add("other-exploration" if explored else "greedy-behaviour")
    else:
        worst = sum(d.step.action == d.actions[d.row.index(min(d.row))] for d in group)
        favours_worst = worst > len(group) - sum(blind) and unlikely(worst, [1 - chance for chance in blind])
        if favours_worst or knowledge.known.get("epsilon") or knowledge.known.get("temperature"):
            fault = "greedy-is-worst" if favours_worst else "behaviour-ignores-values"
            conduct.faults = {fault: f"It took {rate_text(group)}."}
        else:
            conduct.conventions.add("uniform-behaviour")
    return conduct
