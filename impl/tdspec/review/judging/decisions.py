"""A learner's choices of action, and the test of whether a count of them could be chance.

Each test bounds its false-alarm rate by Chernoff's inequality at 1e-9. A review makes fewer than a thousand.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from tdspec.reference.rules import double_q_preference
from tdspec.review.judging.replay import Fact
from tdspec.review.playing.recording import Snapshot, Transition

FALSE_ALARM = 1e-9
_CLEAR_GAP = 1e-3  # values closer than this may count as tied


def divergence(seen: float, expected: float) -> float:
    expected = min(max(expected, 1e-4), 1 - 1e-4)
    return sum(p * math.log(p / q) for p, q in ((seen, expected), (1 - seen, 1 - expected)) if p > 0)


def unlikely(count: int, chances: Sequence[float], level: float = FALSE_ALARM) -> bool:
    """Whether `count` successes is too many or too few for trials with these chances."""
    trials = len(chances)
    return trials > 0 and trials * divergence(count / trials, sum(chances) / trials) > math.log(2 / level)


@dataclass(frozen=True)
class Decision:
    """A choice among legal actions, in a row with one clear best action."""

    step: Transition
    actions: list[int]
    row: list[float]
    best: int

    @property
    def explored(self) -> bool:
        return self.step.action != self.best


def preferences(tables: Snapshot, state: int) -> Sequence[float]:
    rows = [table[state] for table in tables]
    return rows[0] if len(rows) == 1 else list(map(double_q_preference, *rows, strict=True))


def best_actions(row: Sequence[float], actions: list[int]) -> list[int]:
    top = max((row[action] for action in actions), default=0.0)
    return [action for action in actions if row[action] > top - _CLEAR_GAP]


def legal_at(step: Transition) -> list[int]:
    return [action for action in range(len(step.before[0][0])) if step.legal is None or step.legal[action]]


def decisions(facts: Sequence[Fact], view: Callable[[Snapshot, int], Sequence[float]] = preferences) -> list[Decision]:
    """A choice may be made before the last update or after it, so only those where that makes no odds are kept."""
    found = []
    for earlier, fact in pairwise(facts):
        step, actions = fact.step, legal_at(fact.step)
        rows = list(
            {tuple(view(tables, step.state)): None for tables in (step.before, earlier.step.before, earlier.step.after)}
        )
        if len(actions) > 1 and all(math.isfinite(row[a]) for row in rows for a in actions):
            best = best_actions(rows[0], actions)
            if len(best) == 1 and all(best_actions(row, actions) == best for row in rows[1:]):
                found.append(Decision(step, actions, [rows[0][action] for action in actions], best[0]))
    return found


def rate_text(group: Sequence[Decision]) -> str:
    return f"the best action in {sum(not decision.explored for decision in group)} of {len(group)} choices"


def explored_share(group: Sequence[Decision]) -> float:
    return sum(decision.explored for decision in group) / len(group)
