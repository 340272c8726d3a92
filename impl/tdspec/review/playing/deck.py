"""Playing one tape, one step at a time."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from types import FrameType
from typing import Any, Protocol

import numpy as np

from tdspec.review.errors import Stop
from tdspec.review.playing.endings import key_of
from tdspec.review.playing.scope import Locator, Scope, Site
from tdspec.review.playing.tapes import TERMINAL, Step, Tape
from tdspec.review.playing.worlds import Sample, World

_MOST_IDLE_STEPS = 20_000


@dataclass
class Habits:
    """What has been learned about how to play to one learner."""

    states: Sequence[int] = range(6)  # which of the world's samples the tape's states stand for
    idle_sites: set[Site] = field(default_factory=set)  # places that step without learning, such as evaluation
    discarding_site: Site | None = None  # one of those, after which training went on as if nothing had moved
    interrupts: bool = False  # and that was in the middle of an episode
    ends_by_state: bool = False  # episodes must end on the world's terminal state
    ends_by_reward: bool = False  # and with the reward that goes with it
    hears_truncation: bool = True
    skips_episodes: bool = False  # some of those that its training loop plays teach the table nothing
    shares_a_name: bool = False  # several tables take turns under one variable, and the first is followed
    takes_detours: bool = False  # it starts episodes in states that are not on the tape
    assumes_start: bool = False  # episodes must begin in the world's first state
    settings: dict[Locator, float] = field(default_factory=dict)  # written into the learner as each run starts

    @property
    def distractions(self) -> tuple[object, ...]:
        """What is known of steps that are no part of the training that is followed."""
        return len(self.idle_sites), self.skips_episodes, self.shares_a_name

    def end_more_plainly(self, world: World) -> bool:
        """For a learner that stepped on after termination. Returns whether there was anything left to try."""
        if world.terminal and not self.ends_by_state:
            self.ends_by_state = True
        elif world.terminal_reward is not None and not self.ends_by_reward:
            self.ends_by_reward = True
        else:
            return False
        return True


@dataclass(frozen=True)
class Move:
    """A step as it was played. `fresh` says that the environment was reset just before it."""

    state: int
    action: Any
    step: Step
    fresh: bool
    site: Site


class Observer(Protocol):
    def on_reset(self, deck: Deck) -> None: ...
    def on_detour(self, deck: Deck) -> None:
        """Called before a step that is not on the tape, and only leads onto it."""

    def on_step(self, deck: Deck, move: Move | None) -> None:
        """Called before each move is played, and with None when the run ends."""


def plain_action(action: Any) -> Any:
    """An action as a hashable Python value, whichever array library it came from."""
    if hasattr(action, "tolist"):
        action = np.asarray(action.tolist()).squeeze().tolist()
    return tuple(action) if isinstance(action, list) else action


def _came_between(moves: Sequence[Move], site: Site) -> bool:
    """Whether another loop played the last episode, in the middle of one that was being played from this site."""
    own = [move.step for move in moves if move.site == site]
    opener = next(move for move in reversed(moves) if move.fresh)
    return bool(own) and not own[-1].ends_episode and opener.site == moves[-1].site != site


class Deck:
    def __init__(self, tape: Tape, habits: Habits, observer: Observer, boundary: FrameType) -> None:
        self.tape, self.habits, self.observer = tape, habits, observer
        self.scope = Scope(boundary)
        self.moves: list[Move] = []
        self.world: World | None = None
        self.parts: tuple[str, ...] = ()
        self.overran = False  # the learner stepped on after termination
        self.ended_fresh = False  # it had reset when the tape ran out
        self.idle_steps = 0
        self.watched_steps = 0  # in a real environment, before any tape can stand for it
        self._places: dict[int, tuple[int, bool]] = {}
        self._moves_in: dict[int, list[Move]] = defaultdict(list)  # by environment
        self._moved_idly: dict[int, Site] = {}
        self._finished = False

    @property
    def exhausted(self) -> bool:
        return len(self.moves) == len(self.tape.steps)

    def sample(self, world: World, state: int) -> Sample:
        if state == TERMINAL:
            return world.terminal or world.samples[0]
        return world.samples[self.habits.states[state] % len(world.samples)]

    def next_start(self) -> int:
        return 0 if self.habits.assumes_start else self.tape.steps[min(len(self.moves), len(self.tape.steps) - 1)].start

    def reset(self, env: Any, world: World) -> Sample:
        if self._finished:
            raise Stop
        self._places[id(env)] = self.next_start(), True
        self._moved_idly.pop(id(env), None)
        self.scope.enter(sys._getframe(1))
        self.observer.on_reset(self)
        return self.sample(world, self.next_start())

    def move_to(self, env: Any, world: World, observation: Any) -> Sample | None:
        """Follow a learner that says where it is. Returns the episode's start if the tape has no such state."""
        keys = [key_of(self.sample(world, state).observation) for state in (*range(len(self.habits.states)), TERMINAL)]
        key, (place, _) = key_of(observation), self._places.get(id(env), (None, True))
        if place is not None and keys[place] == key and (not self.has_terminated(env) or place == TERMINAL):
            return None
        start = self.reset(env, world)
        if key not in keys[:-1]:
            self.habits.takes_detours = True
            self.observer.on_detour(self)
            return start
        self._places[id(env)] = keys.index(key), True
        return None

    def is_in_mid_episode(self, env: Any) -> bool:
        return not self._places.get(id(env), (None, True))[1] and not self.has_terminated(env)

    def has_terminated(self, env: Any) -> bool:
        return not self._places.get(id(env), (None, True))[1] and self._moves_in[id(env)][-1].step.terminated

    def _audible(self, step: Step, world: World) -> Step:
        """The step, with its ending put in a form that this learner can be told about."""
        has_flag = "truncated" in self.parts or ("info" in self.parts and world.has_time_limit)
        if step.truncated and not (has_flag and self.habits.hears_truncation):
            step = replace(step, terminated=True, truncated=False)
        if step.terminated and "truncated" not in self.parts:
            step = replace(step, truncated=False)
        if step.terminated and world.terminal and (self.habits.ends_by_state or world.ends_on_sentinel):
            step = replace(step, next_state=TERMINAL)
        # On planted values a mismatch accuses nobody, and the arithmetic is meant to be neat.
        if not (step.terminated or self.tape.plants) and step.reward in world.end_rewards:
            step = replace(step, reward=step.reward + 0.25)
        if self.habits.ends_by_reward and world.terminal_reward is not None:
            # No other step may pay what marks the end.
            live = step.reward + 0.25 * (step.reward == world.terminal_reward)
            step = replace(step, reward=world.terminal_reward if step.terminated else live)
        return step

    def step(self, env: Any, world: World, action: Any, parts: tuple[str, ...]) -> tuple[Sample, Step]:
        site = self.scope.enter(sys._getframe(1))
        if site in self.habits.idle_sites and self.idle_steps < _MOST_IDLE_STEPS and not self.exhausted:
            self.idle_steps += 1
            self._moved_idly[id(env)] = site
            return self.sample(world, TERMINAL), Step(0, 0.0, TERMINAL, terminated=True)
        state, fresh = self._places.get(id(env), (0, True))
        if self.has_terminated(env) and site not in self.habits.idle_sites:
            self.overran = True
            if _came_between(earlier := self._moves_in[id(env)], site):
                self.habits.discarding_site = earlier[-1].site
        if self._finished or self.exhausted or self.overran or site in self.habits.idle_sites:
            self.finish(fresh or site in self.habits.idle_sites, plain_action(action))
            raise Stop
        self.world, self.parts = world, parts
        if idle_site := self._moved_idly.pop(id(env), None):
            self.habits.discarding_site = idle_site
            self.habits.interrupts |= any(not move.step.ends_episode for move in self.moves[-1:])
        self.habits.ends_by_state |= world.ends_by_state
        for locator, value in () if self.moves else self.habits.settings.items():
            self.scope.assign(locator, value)
        step = self._audible(self.tape.steps[len(self.moves)], world)
        move = Move(state, plain_action(action), step, fresh, site)
        self.observer.on_step(self, move)
        self.moves.append(move)
        self._moves_in[id(env)].append(move)
        self._places[id(env)] = step.next_state, False
        return self.sample(world, step.next_state), step

    def finish(self, fresh: bool = True, last_action: Any = None) -> None:
        if not self._finished:
            self._finished, self.ended_fresh, self.last_action = True, fresh, last_action
            self.observer.on_step(self, None)
