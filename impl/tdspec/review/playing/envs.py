"""The environment that a learner is handed, and the patch that makes its own environment play tapes."""

import copy
import functools
import inspect
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import gymnasium

from tdspec.review.errors import ADAPTER_ADVICE, Inconclusive
from tdspec.review.playing.spaces import GRID_SIDE, Count, Listing, Numbered, invented_space
from tdspec.review.playing.walking import listed_actions, walked_world
from tdspec.review.playing.worlds import Sample, World
from tdspec.review.roles import part_of, role_of
from tdspec.review.signatures import signature_of

if TYPE_CHECKING:
    from tdspec.review.playing.stage import Stage

STEP_NAMES = ("step", "take_action", "make_step", "move", "do_action", "perform_action", "execute_action", "take_step")
_SIDES = "(?:n|num|grid)?_?(?:width|height|rows?|cols?|columns)"
_DECORATIVE = ("render", "seed", "show", "display", "print", "destroy", "monitor")


class TapeEnv(gymnasium.Env[Any, Any]):
    """Plays the stage's tape. `real` is the environment that it stands in for, if there is one."""

    def __init__(self, stage: Stage, world: World, real: Any = None) -> None:
        self._stage, self._world, self._real = stage, world, real
        self._sample = world.samples[0]
        self.action_space = Numbered(len(world.actions), stage.next_seed())
        self.observation_space = (
            real.observation_space if real else invented_space(self._sample.observation, stage.next_seed())
        )
        self.spec = real.spec if real else SimpleNamespace(id="Tape-v0", max_episode_steps=1000, reward_threshold=None)  # type: ignore[assignment]

    def reset(self, *arguments: Any, **keywords: Any) -> Any:
        if self._stage.walking and self._real:
            return self._stage.translated(self._world, self._real.reset(*arguments, **keywords))
        self._sample, answer = self._stage.reset(self, self._world)
        return answer

    def step(self, action: Any) -> Any:
        if self._stage.walking and self._real:
            return self._stage.translated(self._world, self._real.step(action))
        self._sample, answer = self._stage.step(self, self._world, action)
        return answer

    @property
    def is_real(self) -> bool:
        return self._real is not None

    def render(self, *arguments: Any, **keywords: Any) -> Any:
        return ""

    def __deepcopy__(self, memo: Any) -> TapeEnv:
        return TapeEnv(self._stage, self._world, self._real)

    def _legal_actions(self, state: Any = None) -> list[int]:
        samples = [sample for sample in self._world.samples if state is not None and sample.observation == state]
        legal = (samples[0] if samples else self._sample).legal
        return [action for action in range(len(self._world.actions)) if legal is None or legal[action]]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name in ("_real", "_world", "_sample"):
            raise AttributeError(name)
        if name == "env":
            return self
        if name.startswith(_DECORATIVE):
            return self.render
        if name in ("s", "state", "current_state"):
            return self._sample.observation
        if name in self._sample.attributes and self._world.varies(name):
            return pickle.loads(self._sample.attributes[name])
        if self._real and hasattr(self._real.unwrapped, name):
            return getattr(self._real.unwrapped, name)
        if role_of(name) == "steps":
            return 1000
        if "action" in name and part_of(name) == "mask" and "mask" not in name:
            return Listing(self._legal_actions(), self._legal_actions)
        states, actions = getattr(self.observation_space, "n", 0), len(self._world.actions)
        known = {"state-count": Count(states), "action-count": Count(actions)}
        known |= {"states": Listing(range(states)), "actions": Listing(range(actions))}  # type: ignore[dict-item]
        if (role := role_of(name.removeprefix("get"))) in known:
            return known[role]
        if re.fullmatch(_SIDES, name):
            return Count(GRID_SIDE)
        raise AttributeError(f"the review's environment has no attribute {name!r}")


def step_method(kind: type) -> str | None:
    """The name of the method by which this class steps, if it is an environment."""
    if issubclass(kind, TapeEnv) or not inspect.isfunction(getattr(kind, "reset", None)):
        return None
    for name in STEP_NAMES:
        if inspect.isfunction(method := getattr(kind, name, None)):
            parameters = list(signature_of(method).parameters.values())[1:]
            required = [parameter for parameter in parameters if parameter.default is parameter.empty]
            parts = [part_of(parameter.name) for parameter in parameters]
            if parameters and "reward" not in parts and parts != ["state"] and len(required) <= 1 + ("state" in parts):
                return name
    return None


def walk_own(
    stage: Stage, name: str, env: Any, module: Any, step: Callable[[Any, Any], Any], reset: Callable[[], Any]
) -> World:
    owners = [owner for owner in (env, module) if owner is not None]
    walk = functools.partial(walked_world, name, env, step, reset, hinted=stage.hinted_parts, owners=owners)
    listings = list(listed_actions(*owners))[:4] or [list(range(4))]
    try:
        for labels in () if stage.numbers_actions else listings:
            with suppress(Exception):
                if len((world := walk(labels)).samples) > 1:
                    return world
        with suppress(LookupError, AssertionError):
            return walk(list(range(len(listings[0]))))
        return walk(list(range(1, len(listings[0]) + 1)))
    except Inconclusive, MemoryError:
        raise
    except Exception as error:
        message = f"{name} could not be walked to see what its states look like: {error!r}."
        raise Inconclusive("environment-unknown", message, ADAPTER_ADVICE) from error


def taped_methods(stage: Stage, kind: type, step_name: str) -> dict[str, Callable[..., Any]]:
    """Replacements for an environment class's reset and step."""
    real_reset, real_step = inspect.unwrap(kind.reset), inspect.unwrap(getattr(kind, step_name))  # type: ignore[attr-defined]
    parts = [part_of(name) for name in list(signature_of(real_step).parameters)[1:]]
    state_place = parts.index("state") if "state" in parts else None

    def walk(env: Any) -> World:
        with suppress(Exception):
            env = copy.deepcopy(env)

        def step(state: Any, action: Any) -> Any:
            return real_step(env, *{None: (action,), 0: (state, action)}.get(state_place, (action, state)))

        return walk_own(stage, kind.__name__, env, sys.modules.get(kind.__module__), step, lambda: real_reset(env))

    def show(env: Any, world: World, sample: Sample) -> None:
        """Put the environment in that state, for learners that read its fields."""
        for name, pickled in sample.attributes.items():
            if world.varies(name):
                with suppress(Exception):
                    setattr(env, name, pickle.loads(pickled))

    @functools.wraps(real_reset)
    def reset(env: Any, *arguments: Any, **keywords: Any) -> Any:
        caller = sys._getframe(1)
        if stage.walking or (caller.f_code.co_name == "__init__" and caller.f_locals.get("self") is env):
            return real_reset(env, *arguments, **keywords)
        world = stage.own_world(type(env).__qualname__, lambda: walk(env))
        sample, answer = stage.reset(env, world)
        with stage.walk():
            real_answer = real_reset(env, *arguments, **keywords)
        show(env, world, sample)
        return real_answer if world.reset_hides_state else answer

    @functools.wraps(real_step)
    def step(env: Any, *arguments: Any, **keywords: Any) -> Any:
        if stage.walking:
            return real_step(env, *arguments, **keywords)
        world = stage.own_world(type(env).__qualname__, lambda: walk(env))
        given = [*arguments, *keywords.values()]
        action = given[state_place == 0]
        # A caller that passes the state may start an episode wherever it likes.
        if state_place in range(len(given)) and not stage.require_deck().is_in_mid_episode(env):
            sample, answer = stage.step_from(env, world, given[state_place or 0], action)
        else:
            sample, answer = stage.step(env, world, action)
        show(env, world, sample)
        return answer

    drawing = {"render": lambda *arguments, **keywords: ""} if hasattr(kind, "render") else {}
    return {"reset": reset, step_name: step, **drawing}
