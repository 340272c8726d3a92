"""One account of what a learner does: an algorithm, its parameters and conventions, and any faults."""

from dataclasses import dataclass, replace
from typing import Literal

from tdspec.algorithms import Algorithm
from tdspec.reference.policies import softmax_policy
from tdspec.reference.schedules import harmonic
from tdspec.review.catalogue import Fault, Update
from tdspec.review.playing.recording import Transition
from tdspec.review.playing.scope import Locator

Clock = Literal["constant", "episode", "visit", "shared-visit", "state-visit", "step"]
Spread = Literal["all", "non-greedy", "inverted", "softmax"]


def sample_mean_rate(visits: float | None) -> float:
    return harmonic(max(round(visits or 0) - 1, 0))


@dataclass(frozen=True)
class Source:
    """Where a parameter's value comes from: a number, a variable read at each step, or a schedule to be fitted."""

    value: float = 0.0
    locator: Locator | None = None
    later: bool = False  # read after the step, not before
    clock: Clock | None = None
    guessed: bool = False  # one of the code's constants, and not a value known to have this role
    counted: bool = False  # one over the learner's own count of visits to a pair

    def at(self, step: Transition) -> float:
        if self.counted:
            return sample_mean_rate(step.counts[step.state][step.action])
        readings = step.later_readings if self.later else step.readings
        return readings.get(self.locator, self.value) if self.locator else self.value


def effective_epsilon(value: float, spread: Spread, actions: int) -> float:
    """The ε that, spread over all actions, gives the same policy."""
    if spread == "non-greedy" and actions > 1:
        return value * actions / (actions - 1)
    return 1 - value if spread == "inverted" else value


@dataclass(frozen=True)
class Model:
    algorithm: Algorithm
    alpha: Source
    gamma: Source
    epsilon: Source = Source()
    spread: Spread = "all"
    lam: float = 0.0
    n: int = 1
    delay: int = 0  # steps that an n-step update waits beyond its last reward
    marks: str = "accumulating"
    rate_per_pair: bool = False  # each pair in a trace keeps the step size of its own last visit
    faults: tuple[Fault, ...] = ()
    faulty_table: int | None = None  # Double Q's two branches are often written out twice, with a slip in one

    def has(self, fault: str) -> bool:
        return any(entry.id == fault for entry in self.faults)

    def without(self, fault: str) -> Model:
        return replace(self, faults=tuple(entry for entry in self.faults if entry.id != fault))

    @property
    def clock(self) -> Clock | None:
        return self.alpha.clock or self.epsilon.clock

    def update(self, step: Transition, layer: int, fitted: float = 0.0) -> Update:
        """The step as the reference sees it. `fitted` is the value of whichever parameter follows a clock."""
        own, other = step.before[layer], step.before[layer - 1]
        epsilon = fitted if self.epsilon.clock else self.epsilon.at(step)
        legal, next_row = step.next_legal, own[step.next_state]
        choices = [value for action, value in enumerate(next_row) if legal is None or legal[action]] or [0.0]
        return Update(
            own[step.state], step.action, step.reward, next_row, step.next_action, step.terminated, step.truncated,
            fitted if self.alpha.clock else self.alpha.at(step), self.gamma.at(step),
            effective_epsilon(epsilon, self.spread, len(choices)), other[step.state], other[step.next_state],
            legal if legal and any(legal) else None,
            softmax_policy(choices, epsilon or 1.0) if self.spread == "softmax" else None,
            () if step.restart is None else own[step.restart], absent=step.absent, first_visit=step.first_visit,
            legal_here=step.legal, earned=step.earned,
        )  # fmt: skip
