"""The meeting point of every environment in a review: each reset and step comes here, and goes on to the deck."""

import copy
import inspect
import random
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import product
from typing import Any

import gymnasium
import numpy as np

from tdspec.review.errors import Stop
from tdspec.review.origin import is_local
from tdspec.review.playing.choices import Choices
from tdspec.review.playing.deck import Deck
from tdspec.review.playing.envs import TapeEnv
from tdspec.review.playing.tapes import Step
from tdspec.review.playing.walking import actions_of, walked_world
from tdspec.review.playing.worlds import BARE, GYMNASIUM, OLD_GYM, STATES, Sample, World, invented_world

_make = gymnasium.make


def _real_env(name: Any, keywords: dict[str, Any]) -> Any:
    """The environment, at its current version if the one asked for has been retired, or else None."""
    keywords = {key: value for key, value in keywords.items() if key not in ("render_mode", "new_step_api")}
    spec = gymnasium.registry.get(name) if isinstance(name, str) else None
    if spec and isinstance(spec.entry_point, str):
        name = replace(spec, entry_point=re.sub(r"^gym\.", "gymnasium.", spec.entry_point))
    for attempt in (name, str(name).rpartition("-v")[0]):
        with suppress(Exception):
            return _make(attempt, **{**keywords, "disable_env_checker": True})
    return None


class Stage:
    """With no `deck`, as while a file loads, the first step stops the code that took it."""

    def __init__(self) -> None:
        self.deck: Deck | None = None
        self.waiting: Deck | None = None
        self.choices = Choices()
        self.reseed(0)
        self.walking = self.numbers_actions = False
        self.masked = self.imports_gym = False
        self.steps_asked = 0
        self.hinted_parts: list[tuple[str, ...]] = []
        self.invented_actions: list[Any] = list(range(4))
        self.dialect: tuple[str, ...] | None = None  # fixed while the reviewer supplies the loop
        self.tape_class: Callable[[type], None] = lambda kind: None  # makes an environment class play tapes
        self.latest_world: World | None = None
        self._worlds: dict[str, World] = {}
        self._real_envs: dict[str, Any] = {}

    def reseed(self, seed: int) -> None:
        self.seed, self._seeds = seed, random.Random(seed + 2)

    def next_seed(self) -> int:
        """An environment that is made anew for each episode must not repeat its draws."""
        return self._seeds.getrandbits(64)

    def begin(self) -> None:
        """The set-up is over, and the next steps are the learner's."""
        self.deck = self.waiting

    @contextmanager
    def walk(self) -> Iterator[None]:
        outer, self.walking = self.walking, True
        try:
            yield
        finally:
            self.walking = outer

    def own_world(self, name: str, build: Callable[[], World]) -> World:
        """What it lists may be its actions, or the moves that its numbered actions stand for."""
        self.numbers_actions = self.choices.pick("numbered actions", (False, True))
        return self.world(f"{name} {self.numbers_actions}", build)

    def world(self, name: str, build: Callable[[], World]) -> World:
        if name not in self._worlds:
            with self.walk():
                self._worlds[name] = build()
        self.latest_world = self._worlds[name]
        return self.latest_world

    def forget_worlds(self) -> None:
        """Their states may be objects of classes that are about to be loaded afresh."""
        self._worlds.clear()
        self._real_envs.clear()

    def plain_env(self, state_size: int = 0) -> TapeEnv:
        """States are numbers, or tuples of `state_size` numbers."""
        # A table of a fixed size may have fewer states, or fewer actions, than the usual tape.
        states, actions = self.choices.pick("size", ((STATES, None), (3, 2), (2, 2)))
        labels = self.invented_actions[: actions if self.invented_actions == list(range(4)) else None]
        tuples = sorted(product(range(3), repeat=state_size), key=max) if state_size else ()
        observations = (tuples or range(STATES))[:states]
        name = f"plain {labels} {observations} {self.masked}"
        return TapeEnv(self, self.world(name, lambda: invented_world(labels, self.masked, observations)))

    def stand_in_for(self, real: Any, name: str) -> TapeEnv:
        def build() -> World:
            real.reset(seed=0)
            return walked_world(name, real, lambda state, action: real.step(action), real.reset, actions_of(real))

        return TapeEnv(self, self.world(name, build), real)

    def make(self, id: Any, *arguments: Any, **keywords: Any) -> TapeEnv:
        """In place of `gymnasium.make`."""
        name = f"{id} {keywords.get('map_name', '')} {len(keywords.get('desc') or ()) or ''}".strip()
        if name not in self._real_envs:
            with self.walk():
                self._real_envs[name] = _real_env(id, keywords)
        real = self._real_envs[name]
        if real is not None and is_local(inspect.unwrap(type(real.unwrapped).step).__code__.co_filename):
            self.tape_class(type(real.unwrapped))
            return copy.deepcopy(real.unwrapped)
        return (
            self.stand_in_for(real, name) if real is not None else self.plain_env(self.choices.pick("states", (0, 2)))
        )

    def _dialect(self, world: World) -> tuple[bool, tuple[str, ...]]:
        """Whether reset returns an info dict as well, and what step returns."""
        if self.dialect:
            return True, self.dialect
        if world.parts:
            return world.reset_has_info, world.parts
        shapes = list(dict.fromkeys([*self.hinted_parts, GYMNASIUM, OLD_GYM, BARE]))
        usual = [(len(parts) == 5, parts) for parts in shapes]
        # In Gymnasium, reset returns two things whatever the learner expects. Some releases of Gym mixed the two.
        may_mix = world.invented or self.imports_gym
        mixed = [(not has_info, parts) for has_info, parts in usual if may_mix or not has_info]
        return self.choices.pick("dialect", usual + mixed)

    def translated(self, world: World, answer: tuple[Any, ...]) -> Any:
        """What a real environment's reset or step returned, in the dialect of the wrapper that asked."""
        has_info, parts = self._dialect(world)
        if len(answer) == 2:
            return answer if has_info else answer[0]
        named = dict(zip(GYMNASIUM, answer, strict=True)) | {"done": answer[2] or answer[3]}
        return tuple(named[part] for part in parts)

    def _info(self, sample: Sample) -> dict[str, Any]:
        masks = {"action_mask": np.array(sample.legal, dtype=np.int8)} if sample.legal else {}
        return {**sample.info, **masks}

    def reset(self, env: Any, world: World) -> tuple[Sample, Any]:
        sample = self.deck.reset(env, world) if self.deck else world.samples[0]
        observation = _fresh(sample.observation)
        if world.reset_extras and not self.dialect:
            return sample, (observation, *world.reset_extras)
        return sample, (observation, self._info(sample)) if self._dialect(world)[0] else observation

    def require_deck(self) -> Deck:
        if self.deck is None:
            raise Stop
        return self.deck

    def step(self, env: Any, world: World, action: Any) -> tuple[Sample, Any]:
        deck, parts = self.require_deck(), self._dialect(world)[1]
        sample, step = deck.step(env, world, action, parts)
        return sample, self._answer(world, sample, step)

    def step_from(self, env: Any, world: World, state: Any, action: Any) -> tuple[Sample, Any]:
        """For a caller that keeps the state itself. From one that is not on the tape, the step leads onto it."""
        if onto := self.require_deck().move_to(env, world, state):
            return onto, self._answer(world, onto, Step(0, 0.0, 0))
        return self.step(env, world, action)

    def _answer(self, world: World, sample: Sample, step: Step) -> Any:
        self.steps_asked += 1
        parts = self._dialect(world)[1]
        info = self._info(sample)
        if step.truncated and "done" in parts:
            info["TimeLimit.truncated"] = not step.terminated
        answers = {"state": _fresh(sample.observation), "info": info, "done": step.ends_episode}
        answer = tuple(answers[part] if part in answers else getattr(step, part) for part in parts)
        if world.gives_only_reward and not self.dialect:
            return step.reward
        return world.record.packed(answer) if world.record and not self.dialect else answer


def _fresh(observation: Any) -> Any:
    return copy.deepcopy(observation) if isinstance(observation, list | dict | np.ndarray) else observation
