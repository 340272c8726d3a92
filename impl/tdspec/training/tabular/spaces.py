"""Number the observations of any finite Gymnasium space. Each integer in an observation is one digit of its state."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from tdspec.errors import UsageError

# The lowest value of each digit, and how many values it has. The first digit is the most significant.
Digits = list[list[int]]


def digits_of(space: spaces.Space) -> Digits:
    if isinstance(space, spaces.Tuple | spaces.Dict):
        parts = space.spaces if isinstance(space, spaces.Tuple) else [space[key] for key in sorted(space.spaces)]
        return [digit for part in parts for digit in digits_of(part)]
    if isinstance(space, spaces.Discrete):
        return [[int(space.start), int(space.n)]]
    if isinstance(space, spaces.MultiDiscrete):
        return [[low, size] for low, size in zip(_integers(space.start), _integers(space.nvec), strict=True)]
    if isinstance(space, spaces.MultiBinary):
        return [[0, 2]] * int(np.prod(space.shape))
    if isinstance(space, spaces.Box) and np.dtype(space.dtype).kind in "iub" and space.is_bounded():
        return [[low, high - low + 1] for low, high in zip(_integers(space.low), _integers(space.high), strict=True)]
    raise UsageError(
        f"A table needs finitely many observations, and a {type(space).__name__} space like this one has no such list. "
        "Discretise them with a wrapper, or use gd-sarsa or dfp-optd, which take Box observations."
    )


def state_of(observation: Any, digits: Digits) -> int:
    state = 0
    try:
        for value, (low, size) in zip(_integers(observation), digits, strict=True):
            if not 0 <= value - low < size or value % 1:
                raise ValueError
            state = state * size + int(value) - low
    except TypeError, ValueError:
        raise UsageError(
            f"The observation {observation!r} is outside the observation space. Correct the space or the observation."
        ) from None
    return state


def _integers(observation: Any) -> list[Any]:
    if isinstance(observation, np.ndarray | np.generic):
        return observation.ravel().tolist()
    if isinstance(observation, Mapping):
        observation = [observation[key] for key in sorted(observation)]
    if isinstance(observation, tuple | list):
        return [value for part in observation for value in _integers(part)]
    return [observation]
