"""Patterns in where a learner explores, each of which points to a fault in its policy."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from tdspec.review.judging.decisions import (
    FALSE_ALARM,
    Decision,
    divergence,
    explored_share,
    rate_text,
    unlikely,
)
from tdspec.review.playing.recording import Transition

_ROW_KINDS: dict[str, Callable[[Decision], bool]] = {
    "policy-max-from-zero": lambda decision: max(decision.row) < 0,
    "broken-tie-test": lambda decision: 0 in decision.row,
    "action-zero-as-false": lambda decision: decision.best == 0,
}


def _differ(one: Sequence[Decision], other: Sequence[Decision]) -> bool:
    """Whether two kinds of choice explore at rates too far apart for chance."""
    both = [*one, *other]
    surprise = sum(len(side) * divergence(explored_share(side), explored_share(both)) for side in (one, other))
    return surprise > math.log(len(both) / FALSE_ALARM)


def _stands_out(group: Sequence[Decision], belongs: Callable[[Decision], bool]) -> float:
    """By how much such rows explore more than the rest, if the values seem to count for nothing in them, or else 0."""
    inside, outside = [d for d in group if belongs(d)], [d for d in group if not belongs(d)]
    if (
        min(len(inside), len(outside)) < 20
        or explored_share(inside) < sum(1 - 1 / len(d.row) for d in inside) / len(inside) - 0.12
    ):
        return 0.0
    # Exploration may fade, so the gap must be there late in the run as well as early.
    for part in (group[: len(group) // 2], group[len(group) // 2 :]):
        sides = [d for d in part if belongs(d)], [d for d in part if not belongs(d)]
        if min(map(len, sides)) < 5 or explored_share(sides[0]) < explored_share(sides[1]) + 0.2:
            return 0.0
    return explored_share(inside) - explored_share(outside) if _differ(inside, outside) else 0.0


def row_faults(group: Sequence[Decision]) -> dict[str, str]:
    """The kind of row, if any, in which the best action is passed over far more often than in the others."""
    kinds = [*_ROW_KINDS.items(), ("broken-tie-test", _has_lesser_tie)]
    kinds += [("greedy-action-missed", partial(_is_best, action)) for action in {d.best for d in group} - {0}]
    fault, belongs = max(kinds, key=lambda kind: _stands_out(group, kind[1]))
    if not _stands_out(group, belongs):
        return {}
    inside, outside = [d for d in group if belongs(d)], [d for d in group if not belongs(d)]
    return {fault: f"It took {rate_text(inside)} in such rows, and {rate_text(outside)} in others."}


def natural_row_faults(group: Sequence[Decision]) -> dict[str, str]:
    """Rows with zeros in them come early, when exploration is at its height, so they are left to a planted run."""
    restarts = [place for place in range(1, len(group)) if group[place].step.number < group[place - 1].step.number]
    return row_faults([decision for decision in group[: min(restarts, default=None)] if 0 not in decision.row])


def _has_lesser_tie(decision: Decision) -> bool:
    return len(set(decision.row)) < len(decision.row)


def _is_best(action: int, decision: Decision) -> bool:
    return decision.best == action


def _shares(group: Sequence[Decision]) -> Iterator[tuple[int, int, list[float]]]:
    """Each action, how often exploration picked it, and the chance that it had each time."""
    for action in sorted({action for decision in group for action in decision.actions}):
        chances = [d for d in group if d.explored and action in d.actions and d.best != action]
        yield action, sum(d.step.action == action for d in chances), [1 / (len(d.row) - 1) for d in chances]


def missed_action(group: Sequence[Decision]) -> dict[str, str]:
    for action, count, chances in _shares(group):
        if not count and unlikely(0, chances):
            return {"exploration-misses-action": f"Action {action} was never among {len(chances)} exploring choices."}
    return {}


def looks_uneven(group: Sequence[Decision]) -> bool:
    return any(unlikely(count, chances, 0.01) for _, count, chances in _shares(group))


def uneven_exploration(group: Sequence[Decision]) -> dict[str, str]:
    for action, count, chances in _shares(group):
        if count > sum(chances) and unlikely(count, chances):
            return {"exploration-uneven": f"Action {action} had {count} of {len(chances)} exploring choices."}
    return {}


def misread_order(group: Sequence[Decision]) -> dict[str, str]:
    """An order of the values under which one other action is preferred to the best."""
    taken: dict[tuple[int, ...], Counter[int]] = defaultdict(Counter)
    for decision in group:
        order = sorted(zip(decision.row, decision.actions, strict=True), reverse=True)
        taken[tuple(action for _, action in order)][decision.step.action] += 1
    for (best, *rest), counts in taken.items():
        ((favourite, count),) = counts.most_common(1)
        if count > counts[best] and unlikely(count, [0.5] * (count + counts[best])):
            order_text = " > ".join(f"Q(s, {action})" for action in (best, *rest))
            evidence = f"Where {order_text}, it took action {favourite} in {count} of {counts.total()} choices."
            return {"greedy-action-missed": evidence}
    return {}


def opens_timidly(group: Sequence[Decision], only_a_hint: bool = False) -> str | None:
    """Whether the first actions of episodes explore, but much less than the others."""
    first, later = [d for d in group if d.step.first], [d for d in group if not d.step.first]
    if min(len(first), len(later)) < 20 or not 0.025 < explored_share(first) < explored_share(later):
        return None
    if not (explored_share(first) < 0.7 * explored_share(later) if only_a_hint else _differ(first, later)):
        return None
    return f"it took {rate_text(first)} at the start of an episode, and {rate_text(later)} after that."


def confined(group: Sequence[Decision]) -> dict[str, str]:
    """Whether all the exploring falls in one kind of step, too surely for chance."""
    explored = [decision.step for decision in group if decision.explored]
    kinds: dict[str, Callable[[Transition], bool]] = {"on an episode's first step": lambda step: step.first}
    kinds |= {"in one state": lambda step: step.state == explored[0].state} if explored else {}
    for place, belongs in kinds.items():
        share = sum(belongs(decision.step) for decision in group) / len(group)
        if all(map(belongs, explored)) and share ** len(explored[1:]) < FALSE_ALARM:
            return {"explores-only-sometimes": f"All {len(explored)} exploring choices of {len(group)} came {place}."}
    return {}
