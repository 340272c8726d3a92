"""A reading of the fuzzy algorithms: the reference, with a place for each thing that implementations change."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

from tdspec.algorithms import ALGORITHMS, Algorithm
from tdspec.reference import fuzzy, layers, memberships, rules
from tdspec.reference.policies import greedy_action
from tdspec.review.catalogue.update import Fault, Update, misread, targets
from tdspec.review.fuzzy.episodes import ACTIONS, Episode, Point, Setup, Weights

Choices = tuple[int, ...]
Shares = list[float]

_SAME_ACTION = 1e-5


def same(t: int) -> int:
    return t


def greedy_choice(row: Sequence[float]) -> int:
    return min(greedy_action(row, 0), len(row) - 1)  # A row with NaN has no best action.


def blend(shares: Shares, choices: Choices) -> float:
    return layers.blended_action(shares, [ACTIONS[choice] for choice in choices])


def nearest_to_blend(shares: Shares, choices: Choices) -> float:
    return ACTIONS[min(layers.nearest_action(layers.blended_action(shares, choices)), len(ACTIONS) - 1)]


@dataclass(frozen=True)
class Step:
    """One update that a reading allows, with its arithmetic. `theta` is the result."""

    value: float
    next_value: float | None
    error: float
    theta: Weights


@dataclass(frozen=True)
class Reading:
    """Each field that ends in `_at` maps the time at which something is needed to the time that it is taken from."""

    algorithm: Algorithm
    membership: Callable[..., float] = memberships.trapezoidal
    conjunction: Callable[[Shares], float] = fuzzy.product_activation
    action_shares: Callable[[Shares], Shares] = fuzzy.normalised
    value_shares: Callable[[Shares], Shares] = fuzzy.normalised
    update_shares: Callable[[Shares], Shares] = fuzzy.normalised
    greedy: Callable[[Sequence[float]], int] = greedy_choice
    combine: Callable[[Shares, Choices], float] = blend
    best_value: Callable[[Weights, Shares], float] = layers.one_layer_best_value
    shared: tuple[Fault, ...] = ()  # faults of the TD error itself, which tabular learners have too
    acting_state_at: Callable[[int], int] = same
    next_state_at: Callable[[int], int] = same
    value_state_at: Callable[[int], int] = same
    value_action_at: Callable[[int], int] = same
    value_weights_at: Callable[[int], int] = same
    credited_state_at: Callable[[int], int] = same
    credited_action: Literal["executed", "next", "greedy"] = "executed"

    @property
    def two_layer(self) -> bool:
        return self.algorithm.features == "two-layer"

    def activations(self, setup: Setup, x: Point) -> Shares:
        """Before normalising, with the last input changing fastest."""
        degrees = [[self.membership(x[axis], *shape) for shape in sets] for axis, sets in enumerate(setup.sets)]
        return [self.conjunction(list(combination)) for combination in product(*degrees)]

    def value(self, theta: Weights, activations: Shares, choices: Choices, action: float) -> float:
        shares = self.value_shares(activations)
        if self.two_layer:
            return layers.two_layer_value(theta, shares, memberships.partition_memberships(action, ACTIONS))
        return layers.one_layer_value(theta, shares, choices)

    def decisions(self, episode: Episode, t: int) -> list[tuple[Choices, float]]:
        """Each way to act on states[t]. A greedy choice may be made before the step's update or after it."""
        states, setup = episode.script.states, episode.setup
        shares = self.action_shares(self.activations(setup, states[self.acting_state_at(t)]))
        if setup.epsilon == 0:
            moments = dict.fromkeys((max(t - 1, 0), t))
            options = [tuple(map(self.greedy, episode.thetas[moment])) for moment in moments]
        else:
            # What a silent rule chose cannot matter.
            felt = zip(shares, self.activations(setup, states[t]), strict=True)
            options = list(product(*(range(len(ACTIONS)) if any(pair) else [0] for pair in felt)))
        return [(choices, self.combine(shares, choices)) for choices in dict.fromkeys(options)]

    def taken(self, episode: Episode, t: int) -> list[tuple[Choices, float]]:
        """The decisions that give the action seen. After the last step none is seen, and any may have been made."""
        if t == len(episode.actions):
            return self.decisions(episode, t)
        seen = episode.actions[t]
        matches = [(choices, seen) for choices, action in self.decisions(episode, t) if same_action(action, seen)]
        return matches[:1] if self.two_layer else matches

    def steps(self, episode: Episode, t: int) -> Iterator[Step]:
        """Every update allowed for the step that leaves states[t]."""
        setup, script, theta = episode.setup, episode.script, episode.thetas[t]
        bare = Update([0], 0, script.rewards[t], [0], None, *episode.flags(t), setup.alpha, setup.gamma)
        seen = misread(replace(bare, earned=sum(script.rewards[:t])), self.shared)
        ended = seen.terminated
        valued = self.value_action_at(t)
        valued_weights = episode.thetas[self.value_weights_at(t)]
        here, there, credited = (
            self.activations(setup, script.states[moment])
            for moment in (self.value_state_at(t), self.next_state_at(t + 1), self.credited_state_at(t))
        )
        on_policy = "next_action" in self.algorithm.needs
        needs_next = (on_policy and not ended) or self.credited_action == "next"
        following = (self.taken(episode, t + 1) or self.decisions(episode, t + 1)) if needs_next else [((), 0.0)]
        for now in self.taken(episode, t):
            value = self.value(valued_weights, here, *(now if valued == t else self.taken(episode, valued)[0]))
            for then in following:
                next_value = None
                if not ended and on_policy:
                    next_value = self.value(theta, there, *then)
                elif not ended:
                    next_value = self.best_value(theta, self.value_shares(there))
                # With one value at each end, Q-learning's target is everybody's.
                update = replace(seen, row=[value], next_row=[next_value or 0])
                error = rules.td_error(value, targets(ALGORITHMS["q-learning"], update, self.shared)[0])
                decision = {"executed": now, "next": then}.get(self.credited_action) or self._greedy(theta, credited)
                yield Step(value, next_value, error, self._moved(theta, credited, *decision, error, seen.alpha))

    def _greedy(self, theta: Weights, activations: Shares) -> tuple[Choices, float]:
        choices = tuple(map(self.greedy, theta))
        return choices, self.combine(self.action_shares(activations), choices)

    def _moved(
        self, theta: Weights, activations: Shares, choices: Choices, action: float, error: float, alpha: float
    ) -> Weights:
        shares = self.update_shares(activations)
        if self.two_layer:
            return layers.two_layer_update(
                theta, shares, memberships.partition_memberships(action, ACTIONS), error, alpha
            )
        return layers.one_layer_update(theta, shares, choices, error, alpha)


def same_action(first: float, second: float) -> bool:
    return abs(first - second) <= _SAME_ACTION
