"""What the linear learners need to know of an environment's spaces."""

import math
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from tdspec.errors import UsageError

# Some environments write "no bound" as the largest float32.
_UNBOUNDED = 1e30


@dataclass(frozen=True)
class ActionSpace:
    """Plain data, so that a saved policy acts as the environment expects. Discrete actions count from 0 inside."""

    low: float
    high: float
    discrete: bool
    first: int
    shape: tuple[int, ...]
    dtype: str

    def outward(self, action: float) -> Any:
        return self.first + int(action) if self.discrete else np.array(action, self.dtype).reshape(self.shape)

    def inward(self, action: Any) -> float:
        try:
            number = float(np.asarray(action).item()) - self.first
        except TypeError, ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise UsageError(f"An action must be one finite number, not {action!r}.")
        return number


def action_space(env: gymnasium.Env, algorithm: str) -> ActionSpace:
    space = env.action_space
    if isinstance(space, Discrete) and space.n > 1:
        return ActionSpace(0.0, float(space.n - 1), True, int(space.start), (), "int64")
    if isinstance(space, Box) and space.low.size == 1 and np.issubdtype(space.low.dtype, np.floating):
        low, high = space.low.item(), space.high.item()
        if -_UNBOUNDED < low < high < _UNBOUNDED:
            return ActionSpace(low, high, False, 0, space.shape, space.low.dtype.name)
    raise UsageError(
        f"{algorithm} needs two or more ordered Discrete actions, or a Box of one bounded real number, but the action "
        f"space is {space}. Wrap the environment in gymnasium.wrappers.TransformAction to give it one."
    )


def declared_ranges(env: gymnasium.Env, algorithm: str) -> np.ndarray:
    """(low, high) for each axis of the flattened observation, infinite where there is no bound."""
    space = env.observation_space
    if not isinstance(space, Box) or space.low.size == 0:
        raise UsageError(
            f"{algorithm} needs Box observations, but the observation space is {space}. Use a tabular algorithm such "
            "as sarsa for discrete states, or wrap the environment in gymnasium.wrappers.FlattenObservation."
        )
    ranges = np.stack([space.low.ravel(), space.high.ravel()], axis=1).astype(float)
    return np.where(abs(ranges) < _UNBOUNDED, ranges, [-math.inf, math.inf])


def chosen_ranges(declared: np.ndarray, given: Any) -> np.ndarray:
    """The declared ranges, overridden by each given pair that is not None."""
    ranges = declared.copy()
    if given is None:
        return ranges
    try:
        for axis, pair in zip(range(len(ranges)), given, strict=True):
            if pair is not None:
                low, high = ranges[axis] = [float(end) for end in pair]
                if not -_UNBOUNDED < low < high < _UNBOUNDED:
                    raise ValueError
    except TypeError, ValueError:
        raise UsageError(
            f"ranges must have one entry for each of the {len(ranges)} observation axes: a finite pair [low, high] "
            f"with low < high, or None to keep the declared range. Not {given!r}."
        ) from None
    return ranges


def require_bounded(ranges: np.ndarray, can_adapt: bool) -> None:
    open_axes = [axis for axis, (low, high) in enumerate(ranges) if not 0 < high - low < math.inf]
    if open_axes:
        example = ", ".join("[-3, 3]" if axis in open_axes else "None" for axis in range(min(len(ranges), 8)))
        raise UsageError(
            f"The observation space is unbounded, or has no width, on axes {open_axes}, so there is nowhere to put "
            f"the features. Give ranges, such as ranges=[{example}] (on the command line, "
            f"--set 'ranges=[{example.replace('None', 'null')}]'), or use "
            f"{'' if can_adapt else 'dfp-optd with '}preset='adaptive', which finds them."
        )


def observation_vector(observation: Any, axes: int) -> np.ndarray:
    """The observation as a flat array of finite floats."""
    try:
        x = np.array(observation, np.float64).ravel()
    except TypeError, ValueError:
        x = np.empty(0)
    if len(x) != axes or not all(map(math.isfinite, x.tolist())):
        raise UsageError(
            f"An observation must be {axes} finite numbers, not {observation!r}. Check where it came from."
        )
    return x
