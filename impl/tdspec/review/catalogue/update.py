"""One update's inputs, and the values that the reference, or a faulty version of it, makes of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from tdspec.algorithms import Algorithm
from tdspec.reference import policies, rules
from tdspec.review.report import Verdict


@dataclass(frozen=True)
class Update:
    """For Double Q, `row` and `next_row` belong to the table being updated and the `other_` rows to its twin."""

    row: Sequence[float]
    action: int
    reward: float
    next_row: Sequence[float]
    next_action: int | None = None  # None when it is not known, which allows any
    terminated: bool = False
    truncated: bool = False
    alpha: float = 0.5
    gamma: float = 0.9
    epsilon: float = 0.0
    other_row: Sequence[float] = ()
    other_next_row: Sequence[float] = ()
    legal: Sequence[bool] | None = None  # the mask at s'
    next_policy: Sequence[float] | None = None  # over the legal actions, in place of ε-greedy
    restart_row: Sequence[float] = ()  # the values where the next episode starts
    absent: Sequence[bool] = ()  # the cells of s' that are not in the table yet
    first_visit: bool = False  # (s, a) is not in the table yet
    legal_here: Sequence[bool] | None = None  # the mask at s
    earned: float = 0.0  # the episode's earlier rewards, summed

    @property
    def value(self) -> float:
        return self.row[self.action]

    def allowed(self, row: Sequence[Any]) -> Sequence[Any]:
        """The entries of a row at s' that belong to legal actions."""
        return row if self.legal is None else policies.legal_values(row, self.legal)

    @property
    def choices(self) -> Sequence[float]:
        return self.allowed(self.next_row)


@dataclass(frozen=True)
class Example:
    """The edit that plants a fault in one of the learners of docs/examples/learners."""

    algorithm: str
    right: str
    wrong: str


@dataclass(frozen=True)
class Fault:
    """A known way to go wrong. Each hook replaces one stage of the reference update, so faults combine.

    A fault with no hook is either read by a multi-step replay, or found by a test of its own (`stage` "other").
    """

    id: str
    clause: str  # "target" stands for the clause of whichever algorithm has the fault
    title: str
    cause: str  # completes "…, which is what ___ gives"
    advice: str
    example: Example
    verdict: Verdict = Verdict.FAULT
    stage: Literal["step", "end", "other"] = "step"  # shows in mid-episode, only around an episode's end, or neither
    applies: Callable[[Algorithm], bool] = lambda algorithm: True
    reads: Callable[[Update], Update] | None = None
    next_value: Callable[[Update], float] | None = None
    target: Callable[[Update, float], float] | None = None  # given the next value
    move: Callable[[Update, float], float] | None = None  # given the target

    @property
    def hooks(self) -> set[str]:
        return {name for name in ("reads", "next_value", "target", "move") if getattr(self, name)}

    def clause_for(self, algorithm: Algorithm) -> str:
        return algorithm.clause if self.clause == "target" else self.clause


def _reference_targets(
    algorithm: Algorithm, update: Update, reward: float, gamma: float, terminated: bool
) -> list[float]:
    """The algorithm's target under each choice that cannot be seen from outside: A′, and ties."""
    names, row = algorithm.needs, update.choices
    if update.next_policy is not None and "epsilon" in names:
        return [rules.any_policy_target(reward, row, update.next_policy, gamma, terminated)]
    known: dict[str, Any] = {"reward": reward, "gamma": gamma, "terminated": terminated, "next_row": row}
    known["epsilon"] = update.epsilon
    if "next_policy" in names:
        known["next_policy"] = update.next_policy or policies.epsilon_greedy_policy(row, update.epsilon)
    if "evaluator_row" in names:
        known["evaluator_row"] = update.allowed(update.other_next_row)
    hidden = [known]
    if "next_action" in names:
        actions = update.allowed(range(len(update.next_row)))
        places = [actions.index(update.next_action)] if update.next_action in actions else range(len(actions))
        hidden = [{**known, "next_action": place} for place in places]
    if "tie_draw" in names:
        ties = max(1, list(row).count(max(row)))
        hidden = [{**choice, "tie_draw": (tie + 0.5) / ties} for choice in hidden for tie in range(ties)]
    return [algorithm.target(*[choice[name] for name in names]) for choice in hidden]


def next_values(algorithm: Algorithm, update: Update) -> list[float]:
    """What the algorithm takes s' to be worth."""
    return _reference_targets(algorithm, update, 0.0, 1.0, False)


def misread(update: Update, faults: Sequence[Fault]) -> Update:
    """The inputs as a learner with these faults sees them."""
    for fault in faults:
        if fault.reads:
            update = fault.reads(update)
    return update


def targets(algorithm: Algorithm, update: Update, faults: Sequence[Fault] = ()) -> list[float]:
    """Every target that is allowed. `update` has been through `misread`."""
    values = [fault.next_value(update) for fault in faults if fault.next_value]
    for fault in faults:
        if fault.target:
            return [fault.target(update, value) for value in values or next_values(algorithm, update)]
    if values:
        return [rules.td_target(update.reward, values[0], update.gamma, update.terminated)]
    return _reference_targets(algorithm, update, update.reward, update.gamma, update.terminated)


def moved(update: Update, target: float, faults: Sequence[Fault] = ()) -> float:
    """The new value, given the target. Where two faults move it, the later one has the last word."""
    for fault in reversed(faults):
        if fault.move and (value := fault.move(update, target)) is not NotImplemented:
            return value
    return rules.td_update(update.value, target, update.alpha)


def outcomes(algorithm: Algorithm, update: Update, faults: Sequence[Fault] = ()) -> list[float]:
    """Every new Q(s, a) that the algorithm allows, or that it would give with these faults."""
    update = misread(update, faults)
    return [moved(update, target, faults) for target in targets(algorithm, update, faults)]
