"""The Gymnasium driver: Python steps the environment, and makes one compiled call for each step."""

import math
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from typing import Any

import gymnasium
import numpy as np

from tdspec.errors import UsageError
from tdspec.training.compiling import compiled
from tdspec.training.environments import environment_name, opened
from tdspec.training.runner import Arrays
from tdspec.training.streams import reset_seed
from tdspec.training.tabular.learner import build_learner, close_episode, is_over
from tdspec.training.tabular.memory import Memory, new_memory, raise_fault
from tdspec.training.tabular.recording import Recorder
from tdspec.training.tabular.settings import LARGEST_VALUE, Plan, Problem, Settings
from tdspec.training.tabular.spaces import digits_of, state_of

DEFAULT_MAX_STEPS = 10_000
# What the compiled call is told. What it answers is an action, or _OVER, or _OVER minus a fault.
_STEPPED, _TERMINATED, _TRUNCATED, _RESET = range(4)
_OVER = -1
_STEPS_BETWEEN_YIELDS = 64


def describe(env: gymnasium.Env) -> Problem:
    states = math.prod(size for _, size in digits_of(env.observation_space))
    if not isinstance(env.action_space, gymnasium.spaces.Discrete):
        raise UsageError(
            f"A table needs Discrete actions, not {type(env.action_space).__name__}. "
            "Wrap the environment so that it has them, or use dfp-optd for a Box action."
        )
    # The environment's own time limit is not ours to shorten.
    max_steps = max(DEFAULT_MAX_STEPS, (env.spec and env.spec.max_episode_steps) or 0)
    gamma = getattr(getattr(env.unwrapped, "mdp", None), "gamma", 0.99)
    return Problem(environment_name(env), states, int(env.action_space.n), True, gamma, 5000, max_steps)


def run_stepped(
    settings: Settings,
    source: Any,
    env_options: dict[str, Any] | None,
    use_mask: bool,
    seed: int,
    recorder: Recorder | None,
    runs: range,
    out: Arrays,
) -> Iterator[int]:
    """One run. `out["legal"]` ends up with the last mask seen in each state."""
    legal = out["legal"][0]
    legal[:] = True
    memory = new_memory(settings, seed, runs, out, legal)
    tell = _without_dispatch(_build_driver(settings.plan), memory)
    with opened(source, env_options) as env:
        step, number = env.step, _numbering(env.observation_space)
        first_action = int(env.action_space.start)  # type: ignore[attr-defined]
        steps, finished, state, action = 0, 0, 0, _OVER
        while finished < settings.numbers.episodes:
            if action == _OVER:
                observation, info = env.reset(seed=None if finished else reset_seed(seed, runs.start))
                reward, event = 0.0, _RESET
            else:
                observation, paid, terminated, truncated, info = step(action + first_action)
                reward, event = float(paid), _TERMINATED if terminated else _TRUNCATED if truncated else _STEPPED
                if not -LARGEST_VALUE <= reward <= LARGEST_VALUE:
                    raise UsageError(f"The environment paid a reward of {reward}. Make it finite, and below 1e100.")
            try:
                state = number(observation)
            except UsageError:
                if event != _TERMINATED:  # Nothing is learned from a terminal observation, whatever it holds.
                    raise
            if use_mask and "action_mask" in info and event != _TERMINATED:
                _copy_mask(info["action_mask"], legal, state)
            action = tell(event, reward, state)
            if recorder and event != _RESET:
                recorder.note(memory)
            steps += 1
            if action < 0:
                raise_fault(_OVER - action)
                finished += 1
                yield 1
            elif not steps % _STEPS_BETWEEN_YIELDS:
                yield 0


def _copy_mask(mask: Any, legal: np.ndarray, state: int) -> None:
    try:
        if len(mask) != legal.shape[1]:
            raise ValueError
        legal[state] = mask
    except TypeError, ValueError:
        raise UsageError(
            f"action_mask must have a flag for each of the {legal.shape[1]} actions, not {mask!r}. "
            "Correct it, or pass use_mask=False."
        ) from None


def _numbering(space: gymnasium.Space) -> Callable[[Any], int]:
    number = partial(state_of, digits=digits_of(space))
    remembered = lru_cache(maxsize=2**16)(number)

    def numbering(observation: Any) -> int:
        try:
            return remembered(observation)
        except TypeError:  # Arrays cannot be hashed.
            return number(observation)

    return numbering


def _without_dispatch(driver: Any, memory: Memory) -> Callable[[int, float, int], int]:
    """Finding the types of the arguments would cost more at each step than the learning does."""
    return partial(driver.compile(tuple(map(driver.typeof_pyval, (memory, 0, 0.0, 0)))), memory)


@cache
def _build_driver(plan: Plan) -> Callable[..., Any]:
    begin, look, choose, observe, aim, learn, outdated, chooses_first, _ = build_learner(plan)

    def tell(memory: Memory, event: int, reward: float, state: int) -> Any:
        lanes = memory.lanes[0]
        if event == _RESET:
            begin(memory, 0, state)
        else:
            lanes.step += 1
            observe(memory, 0, reward, state, event == _TERMINATED)
        look(memory, 0)
        if chooses_first or event == _RESET:
            choose(memory, 0)
        if event != _RESET:
            aim(memory, 0)
            learn(memory, 0, event == _TRUNCATED)
            if is_over(memory, 0, event == _TRUNCATED):
                close_episode(memory, 0, event == _TRUNCATED)
                return _OVER - lanes.fault
            if not chooses_first:
                if outdated(memory, 0):
                    look(memory, 0)
                choose(memory, 0)
        return _OVER - lanes.fault if lanes.fault else np.int64(lanes.action[0])

    return compiled(tell, allocates=plan.allocates)
