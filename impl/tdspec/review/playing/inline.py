"""Playing tapes to a loop whose environment is written into it. The move runs, and then its outcome is replaced."""

import copy
import sys
from contextlib import suppress
from functools import reduce
from inspect import CO_OPTIMIZED
from types import FrameType
from typing import Any

from tdspec.review.errors import ADAPTER_ADVICE, Inconclusive, Stop
from tdspec.review.origin import is_own_object
from tdspec.review.playing.deck import Deck
from tdspec.review.playing.endings import key_of
from tdspec.review.playing.sightings import Sightings, values_in
from tdspec.review.playing.stage import Stage
from tdspec.review.playing.worlds import Sample, World

INLINE_HOOK = "__tdspec_inline__"


class InlineEnv:
    """The first run is only watched. The loop may assign to `names`, and uses the variables `in_reach`."""

    def __init__(self, stage: Stage, line: int, names: tuple[str, ...], in_reach: tuple[str, ...]) -> None:
        self._stage, self._names, self._in_reach = stage, names, in_reach
        self._sightings = Sightings(f"the environment written into the loop at line {line}")
        self._watched_deck: Deck | None = None
        self._world: World | None = None
        self._steps_at_reset = 0
        self._reward = 0.0

    def _variables(self, frame: FrameType) -> dict[str, Any]:
        """The loop's own variables, and the objects that it uses."""
        scope = frame.f_locals
        found = {name: scope.get(name, frame.f_globals.get(name)) for name in self._in_reach}
        return {name: value for name, value in found.items() if is_own_object(value) or name in self._names}

    def _is_playing(self) -> bool:
        if not self._world and self._watched_deck not in (None, self._stage.deck):
            self._world, self._values = self._sightings.world()
        return bool(self._world and self._stage.deck)

    def _show(self, sample: Sample, frame: FrameType) -> None:
        self._sample, variables = sample, self._variables(frame)
        code = frame.f_code
        own = {*code.co_varnames, *code.co_cellvars, *code.co_freevars}
        for (name, *path), value in copy.deepcopy(self._values[key_of(sample.observation)]).items():
            if path:
                with suppress(LookupError, AttributeError):
                    setattr(reduce(getattr, path[:-1], variables[name]), path[-1], value)
            elif name in self._names:
                (frame.f_locals if name in own and code.co_flags & CO_OPTIMIZED else frame.f_globals)[name] = value

    def reset(self) -> bool:
        """Returns whether the loop is to start from `observation`."""
        self._steps_at_reset = self._stage.steps_asked
        if not self._is_playing():
            self._sightings.end_episode()
            return False
        self._show(self._stage.require_deck().reset(self, self._world), sys._getframe(1))  # type: ignore[arg-type]
        return True

    @property
    def is_needed(self) -> bool:
        """The move may have been made by an environment that plays tapes already."""
        return self._stage.steps_asked == self._steps_at_reset and not self._stage.walking

    def step(self, state: Any, action: Any, next_state: Any) -> None:
        deck, frame = self._stage.require_deck(), sys._getframe(1)
        if not (self._is_playing() and (world := self._world)):
            self._watch(deck, frame, (state, action, next_state))
            return
        if key_of(state) != key_of(self._sample.observation) and not deck.has_terminated(self):
            message = f"It keeps its place in {world.name} in a way that the review cannot set."
            raise Inconclusive("environment-unknown", message, ADAPTER_ADVICE)
        sample, step = deck.step(self, world, action, world.parts or ())
        self._reward = step.reward
        self._show(sample, frame)

    def _watch(self, deck: Deck, frame: FrameType, move: tuple[Any, Any, Any]) -> None:
        if self._watched_deck is None:
            scope = {**frame.f_globals, **frame.f_locals}
            self._sightings.note_listings(value for _, value in values_in(scope, None))
        self._watched_deck = deck
        self._sightings.note_step(*move, values_in(self._variables(frame), type(move[2])))
        deck.watched_steps += 1
        if self._sightings.are_enough:
            raise Stop

    def reward(self, real: Any) -> Any:
        if self._world and self._stage.deck:
            return self._reward
        self._sightings.note_reward(real)
        return real

    def observation(self, real: Any = None) -> Any:
        return copy.deepcopy(self._sample.observation) if self._world and self._stage.deck else real


class InlineEnvs:
    """Called by a rewritten loop. Each way of driving it is watched anew, since its arguments may shape the world."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._envs: dict[tuple[Any, ...], InlineEnv] = {}

    def __call__(self, *loop: Any) -> InlineEnv:
        key = (*loop, self._stage.choices, *self._stage.choices.picks.items())
        if key not in self._envs:
            self._envs[key] = InlineEnv(self._stage, *loop)
        return self._envs[key]
