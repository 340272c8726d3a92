"""Patterns in a learner's choices other than its rate of exploration: ties, timing, masks and Double Q's coin."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from tdspec.review.catalogue.kinds import one_step
from tdspec.review.judging.decisions import best_actions, legal_at, preferences, unlikely
from tdspec.review.judging.identify import Diagnosis
from tdspec.review.judging.replay import Fact, Replay


def _takes_worst(facts: Sequence[Fact]) -> bool:
    rows = [(preferences(fact.step.before, fact.step.state), fact.step.action) for fact in facts]
    return sum(row[action] == min(row) for row, action in rows) > 0.65 * len(rows)


def _mostly(stale: Sequence[bool]) -> bool:
    return sum(stale) > 0.7 * len(stale) and unlikely(sum(stale), [0.55] * len(stale))


def plain_faults(facts: Sequence[Fact]) -> dict[str, str]:
    """Faults that would make nonsense of the tests of exploration."""
    if illegal := [fact for fact in facts if fact.step.action not in legal_at(fact.step)]:
        return {"mask-ignored-in-policy": f"{len(illegal)} of its {len(facts)} actions were illegal."}
    repeats = [one.step.action == other.step.action for one, other in pairwise(facts) if not other.step.first]
    if len(repeats) > 200 and all(repeats) and len({fact.step.action for fact in facts}) > 1:
        return {"action-not-advanced": f"All {len(repeats)} later actions were the first of their episode."}
    openers: list[Fact] = []
    for fact in facts:
        openers.append(openers[-1] if openers and not fact.step.first else fact)
    for earlier in ([*facts[:1], *facts[:-1]], openers):
        if evidence := _follows_old_state(facts, earlier):
            return {"action-from-old-state": evidence}
    return {}


def _follows_old_state(facts: Sequence[Fact], earlier: Sequence[Fact]) -> str | None:
    stale = []
    for old_fact, fact in zip(earlier, facts, strict=True):
        step, actions = fact.step, legal_at(fact.step)
        old, new = (best_actions(preferences(step.before, s), actions) for s in (old_fact.step.state, step.state))
        if not step.first and len(old) == len(new) == 1 and old != new and step.action in (*old, *new):
            stale.append(step.action in old)
    if _mostly(stale) and not _takes_worst(facts):
        return f"Where the two states' best actions differed, it took the old one's {sum(stale)} times in {len(stale)}."
    return None


def bootstraps_by_old_state(facts: Sequence[Fact], diagnosis: Diagnosis) -> dict[str, str]:
    """An A′ that is never taken still shows in the update, and so does the state that it was chosen for."""
    model = diagnosis.model
    if model.clock or not one_step(model.algorithm):
        return {}
    honest = Replay(model.without("next-action-redrawn"))
    stale = []
    for fact in facts:
        step, actions = fact.step, legal_at(fact.step)
        old, new = (best_actions(preferences(step.before, s), actions) for s in (step.state, step.next_state))
        if fact.readable and not step.is_at_an_end and len(old) == len(new) == 1 and old != new:
            fits = [not honest.mismatch([replace(fact, step=replace(step, next_action=a))]) for a in (*old, *new)]
            stale += fits[:1] if sum(fits) == 1 else []
    if not _mostly(stale) or _takes_worst(facts):
        return {}
    return {"action-from-old-state": f"Its A′ was the old state's best action {sum(stale)} times in {len(stale)}."}


def tie_rule(facts: Sequence[Fact]) -> set[str]:
    ends = []
    for earlier, fact in pairwise(facts):
        step, actions = fact.step, legal_at(fact.step)
        best, before = (
            best_actions(preferences(tables, step.state), actions) for tables in (step.before, earlier.step.before)
        )
        if len(best) > 1 and best == before and step.action in (best[0], best[-1]):
            ends.append(step.action == best[0])
    if len(ends) < 25:
        return set()
    share = sum(ends) / len(ends)
    rules = {"ties-first": share > 0.75, "ties-last": share < 0.25, "ties-random": abs(share - 0.5) < 0.14}
    return {rule for rule, fits in rules.items() if fits}


def timing(facts: Sequence[Fact]) -> set[str]:
    """Whether, where an update changes the best action of the next state, it is the old best that gets taken."""
    stale = []
    for earlier, fact in pairwise(facts):
        step = fact.step
        old, new = (
            best_actions(preferences(tables, step.state), legal_at(step))
            for tables in (earlier.step.before, step.before)
        )
        if not step.first and len(old) == len(new) == 1 and old != new and step.action in (*old, *new):
            stale.append(step.action in old)
    return {"acts-before-update"} if len(stale) >= 12 and sum(stale) > 0.7 * len(stale) else set()


def coin_faults(facts: Sequence[Fact]) -> dict[str, str]:
    flips = [next(iter(fact.changed))[0] for fact in facts if len(fact.changed) == 1]
    repeats = sum(one == other for one, other in pairwise(flips))
    lopsided, patterned = unlikely(sum(flips), [0.5] * len(flips)), unlikely(repeats, [0.5] * (len(flips) - 1))
    if lopsided:
        return {"double-coin-biased": f"One table had {sum(flips)} of {len(flips)} updates."}
    return (
        {"double-coin-not-random": f"{repeats} of {len(flips)} updates went to the same table as the one before."}
        if patterned
        else {}
    )
