"""The environment that a learner is handed, and the patch that makes its own environment play tapes."""

import copy
import functools
import inspect
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from tdspec.review.errors import ADAPTER_ADVICE, Inconclusive
from tdspec.review.playing.walking import actions_of, walked_world
from tdspec.review.playing.worlds import Sample, World
from tdspec.review.roles import part_of, role_of

if TYPE_CHECKING:
    from tdspec.review.playing.stage import Stage

STEP_NAMES = ("step", "take_action", "make_step", "move", "do_action", "perform_action", "execute_action", "take_step")
INVENTED_STATES = 16
_DECORATIVE = ("render", "seed", "show", "display", "print", "destroy", "monitor")


def _space_of(observation: Any) -> gymnasium.Space[Any]:
    if isinstance(observation, tuple):
        space = gymnasium.spaces.Box(0, 3, (len(observation),), np.int64)
        space.n = INVENTED_STATES  # type: ignore[attr-defined]
        return space
    return gymnasium.spaces.Discrete(INVENTED_STATES)


class TapeEnv(gymnasium.Env[Any, Any]):
    """Plays the stage's tape. `real` is the environment that it stands in for, if there is one."""

    def __init__(self, stage: "Stage", world: World, real: Any = None) -> None:
        self._stage, self._world, self._real = stage, world, real
        self._sample = world.samples[0]
        self.action_space = gymnasium.spaces.Discrete(len(world.actions), seed=stage.seed + 2)
        self.observation_space = real.observation_space if real else _space_of(self._sample.observation)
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

    def __deepcopy__(self, memo: Any) -> "TapeEnv":
        return TapeEnv(self._stage, self._world, self._real)

    def _legal_actions(self, state: Any = None) -> list[int]:
        samples = [sample for sample in self._world.samples if state is not None and sample.observation == state]
        legal = (samples[0] if samples else self._sample).legal
        return [action for action in range(len(self._world.actions)) if legal is None or legal[action]]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name in ("_real", "_world"):
            raise AttributeError(name)
        if name == "env":
            return self
        if name.startswith(_DECORATIVE):
            return self.render
        if name in ("s", "state", "current_state"):
            return self._sample.observation
        if name == "_max_episode_steps":
            return 1000
        if self._real and hasattr(self._real.unwrapped, name):
            return getattr(self._real.unwrapped, name)
        states, actions = getattr(self.observation_space, "n", 0), len(self._world.actions)
        known = {"state-count": int(states), "action-count": actions}
        if name == "actions" or role_of(name) == "states":
            return list(range(actions if name == "actions" else states))
        if "action" in name and part_of(name) == "mask" and "mask" not in name:
            return self._legal_actions
        if (role := role_of(name.removeprefix("get_"))) in known:
            return (lambda: known[role]) if name.startswith("get_") else known[role]
        raise AttributeError(f"the review's environment has no attribute {name!r}")


def step_method(kind: type) -> str | None:
    """The name of the method by which this class steps, if it is an environment."""
    if issubclass(kind, TapeEnv) or not inspect.isfunction(getattr(kind, "reset", None)):
        return None
    for name in STEP_NAMES:
        if inspect.isfunction(method := getattr(kind, name, None)):
            parameters = list(inspect.signature(method).parameters.values())[1:]
            required = [parameter for parameter in parameters if parameter.default is parameter.empty]
            parts = [part_of(parameter.name) for parameter in parameters]
            if parameters and "reward" not in parts and parts != ["state"] and len(required) <= 1 + ("state" in parts):
                return name
    return None


def own_world(
    stage: "Stage", name: str, env: Any, module: Any, step: Callable[[Any, Any], Any], reset: Callable[[], Any]
) -> World:
    owners = [owner for owner in (env, module) if owner is not None]
    walk = functools.partial(walked_world, name, env, step, reset, hinted=stage.hinted_parts, owners=owners)
    labels = actions_of(*owners) or list(range(4))
    try:
        # What it lists may be the moves that its numbered actions stand for.
        with suppress(Exception):
            if len((world := walk(labels)).samples) > 1:
                return world
        return walk(list(range(len(labels))))
    except (Inconclusive, MemoryError):
        raise
    except Exception as error:
        message = f"{name} could not be walked to see what its states look like: {error!r}."
        raise Inconclusive("environment-unknown", message, ADAPTER_ADVICE) from error


def taped_methods(stage: "Stage", kind: type, step_name: str) -> dict[str, Callable[..., Any]]:
    """Replacements for an environment class's reset and step."""
    real_reset, real_step = inspect.unwrap(kind.reset), inspect.unwrap(getattr(kind, step_name))  # type: ignore[attr-defined]
    parts = [part_of(name) for name in list(inspect.signature(real_step).parameters)[1:]]
    state_place = parts.index("state") if "state" in parts else None

    def walk(env: Any) -> World:
        with suppress(Exception):
            env = copy.deepcopy(env)

        def step(state: Any, action: Any) -> Any:
            return real_step(env, *{None: (action,), 0: (state, action)}.get(state_place, (action, state)))

        return own_world(stage, kind.__name__, env, sys.modules.get(kind.__module__), step, lambda: real_reset(env))

    def show(env: Any, world: World, sample: Sample) -> None:
        """Put the environment in that state, for learners that read its fields."""
        for name, pickled in sample.attributes.items():
            if any(other.attributes.get(name) != pickled for other in (*world.samples, world.terminal or sample)):
                with suppress(Exception):
                    setattr(env, name, pickle.loads(pickled))

    @functools.wraps(real_reset)
    def reset(env: Any, *arguments: Any, **keywords: Any) -> Any:
        caller = sys._getframe(1)
        if stage.walking or (caller.f_code.co_name == "__init__" and caller.f_locals.get("self") is env):
            return real_reset(env, *arguments, **keywords)
        world = stage.world(type(env).__qualname__, lambda: walk(env))
        sample, answer = stage.reset(env, world)
        with stage.walk():
            silent = real_reset(env, *arguments, **keywords) is None
        show(env, world, sample)
        return None if silent else answer

    @functools.wraps(real_step)
    def step(env: Any, *arguments: Any, **keywords: Any) -> Any:
        if stage.walking:
            return real_step(env, *arguments, **keywords)
        world = stage.world(type(env).__qualname__, lambda: walk(env))
        sample, answer = stage.step(env, world, [*arguments, *keywords.values()][state_place == 0])
        show(env, world, sample)
        return answer

    return {"reset": reset, step_name: step}
