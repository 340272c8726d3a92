"""What is seen of an environment that is written into a loop, while the loop runs in it for real."""

import copy
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from numbers import Number
from typing import Any

import numpy as np

from tdspec.review.errors import ADAPTER_ADVICE, Inconclusive
from tdspec.review.origin import is_own_object
from tdspec.review.playing.deck import plain_action
from tdspec.review.playing.endings import key_of
from tdspec.review.playing.worlds import BARE, STATES, Sample, World

Route = tuple[str, ...]  # a variable, and the attributes that lead on from it
Values = dict[Route, tuple[str, Any]]  # each as text, and as a copy
_FEWEST_STEPS, _MOST_STEPS = 1_000, 40_000
_LARGEST = 200


def _is_small(value: Any) -> bool:
    if is_own_object(value):
        return all(not is_own_object(part) and _is_small(part) for part in vars(value).values())
    if isinstance(value, np.ndarray):
        return value.size <= _LARGEST
    if isinstance(value, list | tuple):
        return len(value) <= _LARGEST and all(not is_own_object(part) and _is_small(part) for part in value)
    return isinstance(value, Number | str | Enum | np.generic | None)


def values_in(variables: Mapping[str, Any], whole: type | None, route: Route = ()) -> Iterable[tuple[Route, Any]]:
    """Objects are opened, except those of the class `whole`, which are states."""
    for name, value in variables.items():
        if type(value) is whole or not is_own_object(value):
            yield (*route, name), value
        elif len(route) < 2:
            yield from values_in(vars(value), whole, (*route, name))


@dataclass
class _Arrivals:
    """The steps that led to one state."""

    observation: Any
    values: Values = field(default_factory=dict)
    last_values: Values = field(default_factory=dict)  # where the episode ended there
    reward: float | None = None
    actions: Counter[Any] = field(default_factory=Counter)  # those taken from it
    ends: int = 0
    jumps: int = 0  # the loop went on, but from another state


class Sightings:
    def __init__(self, name: str) -> None:
        self.name, self.steps = name, 0
        self._states: dict[str, _Arrivals] = {}
        self._latest: _Arrivals | None = None
        self._unsteady: set[Route] = set()  # the state does not decide them
        self._pending: Values = {}  # until it is known whether the episode went on
        self._copies: dict[tuple[type, Any], tuple[str, Any] | None] = {}
        self._orders: list[list[Any]] = []

    def end_episode(self) -> None:
        if self._latest:
            self._latest.ends += 1
            self._settle(self._latest.last_values)
        self._latest = None

    def note_reward(self, reward: Any) -> None:
        if self._latest and isinstance(reward, Number):
            self._latest.reward = reward  # type: ignore[assignment]

    def note_listings(self, values: Iterable[Any]) -> None:
        """One of these may give the actions in the order of the table's columns."""
        listings = [value for value in values if isinstance(value, list | tuple | dict) and len(value) < 20]
        self._orders = [list(map(plain_action, listing)) for listing in listings]

    def note_step(self, state: Any, action: Any, next_state: Any, values: Iterable[tuple[Route, Any]]) -> None:
        self.steps += 1
        if self._latest and key_of(state) == key_of(self._latest.observation):
            self._latest.actions[plain_action(action)] += 1
        elif self._latest:
            self._latest.jumps += 1
        if self._latest:
            self._settle(self._latest.values)
        if (key := key_of(next_state)) not in self._states:
            self._states[key] = _Arrivals(copy.deepcopy(next_state))
        self._latest = self._states[key]
        copies = {route: self._copy(value) for route, value in values if route not in self._unsteady}
        self._pending = {route: copied for route, copied in copies.items() if copied}
        self._unsteady |= copies.keys() - self._pending.keys()

    def _settle(self, known: Values) -> None:
        self._unsteady |= {
            route for route, seen in self._pending.items() if known.setdefault(route, seen)[0] != seen[0]
        }

    def _copy(self, value: Any) -> tuple[str, Any] | None:
        """None for what is too large to be part of a state. Most values recur, so each is examined once."""
        describe = np.ndarray.tobytes if isinstance(value, np.ndarray) else key_of if is_own_object(value) else repr
        if (mark := (type(value), describe(value))) not in self._copies:
            self._copies[mark] = (key_of(value), copy.deepcopy(value)) if _is_small(value) else None
        return self._copies[mark]

    def _actions(self) -> list[Any]:
        seen = {action for state in self._states.values() for action in state.actions}
        listed = (order for order in self._orders if len(order) == len(seen) and all(a in order for a in seen))
        return sorted(seen) if all(isinstance(a, int) for a in seen) else next(listed, sorted(seen, key=str))

    def _live(self) -> list[_Arrivals]:
        """States in which every action is open, and from which the loop carries on. The best known come first."""
        count = len(self._actions())
        live = [s for s in self._states.values() if len(s.actions) == count > 1 and not s.jumps]
        return sorted(live, key=lambda state: -state.actions.total())[:STATES]

    def _terminal(self) -> _Arrivals | None:
        last = [s for s in self._states.values() if s.ends and not (s.actions or s.jumps)]
        return max(last, key=lambda state: state.ends, default=None)

    @property
    def are_enough(self) -> bool:
        if self.steps % 100 or self.steps < _FEWEST_STEPS:
            return False
        is_thorough = len(self._live()) == STATES or self.steps > 3 * _FEWEST_STEPS
        # A step limit also ends episodes, but not twice in a state that is never passed through.
        is_sure = (terminal := self._terminal()) is not None and terminal.ends > 1
        return (is_sure and is_thorough) or self.steps >= _MOST_STEPS

    def world(self) -> tuple[World, dict[str, dict[Route, Any]]]:
        """With the value, in each of its states, of every variable that the state decides."""
        live, terminal = self._live(), self._terminal()
        if len(live) < 2 or not terminal:
            missing = "two states that allow every action" if terminal else "a terminal state"
            message = f"{self.steps} steps in {self.name} did not show {missing}."
            raise Inconclusive("environment-unknown", message, ADAPTER_ADVICE)
        texts = defaultdict(set)
        for state in self._states.values():
            for route, (text, _) in (*state.values.items(), *state.last_values.items()):
                texts[route].add(text)
        decided = {route for route, seen in texts.items() if len(seen) > 1} - self._unsteady
        seen = [(state.observation, state.values) for state in live] + [(terminal.observation, terminal.last_values)]
        values = {key_of(state): {route: known[route][1] for route in decided & known.keys()} for state, known in seen}
        samples = [Sample(state.observation) for state in live]
        world = World(self.name, samples, self._actions(), Sample(terminal.observation), BARE[:2], is_inline=True)
        world.terminal_reward = terminal.reward
        passed = {state.reward for state in self._states.values() if state.actions}
        world.end_rewards = {s.reward for s in self._states.values() if s.ends and s.reward is not None} - passed
        return world, values
