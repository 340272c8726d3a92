"""Spaces and sizes that can be used in each of the ways that people's own environments allow."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import gymnasium
import numpy as np

INVENTED_STATES = 16
GRID_SIDE = 4


class Count(int):
    """Read as `env.n_actions` or as `env.n_actions()`."""

    def __call__(self) -> int:
        return int(self)


class Listing(list[Any]):
    """Read as `env.actions` or as `env.actions(state)`."""

    def __init__(self, items: Iterable[Any], in_state: Callable[..., list[Any]] | None = None) -> None:
        super().__init__(items)
        self._in_state = in_state

    def __call__(self, *state: Any) -> list[Any]:
        return self._in_state(*state) if self._in_state else list(self)


class _Generator(np.random.Generator):
    def seed(self, seed: Any = None) -> None:
        """Gym's generators had this. The review's own seed stands."""


class Numbered(gymnasium.spaces.Discrete):
    """Gymnasium's Discrete, which may also be used as a list of its members."""

    def __init__(self, count: int, seed: int) -> None:
        super().__init__(count, seed=_Generator(np.random.PCG64(seed)))

    def seed(self, seed: Any = None) -> Any:
        """The review's seed stands. One set again in each of a tape's short episodes would repeat its draws."""
        return super().seed(seed) if self._np_random is None else 0

    def __iter__(self) -> Iterator[int]:
        return iter(range(self.n))

    def __len__(self) -> int:
        return int(self.n)

    def __call__(self) -> list[int]:
        return list(self)


def invented_space(observation: Any, seed: int) -> gymnasium.Space[Any]:
    if not isinstance(observation, tuple):
        return Numbered(INVENTED_STATES, seed)
    space = gymnasium.spaces.Box(0, GRID_SIDE - 1, (len(observation),), np.int64, seed)
    space.n = INVENTED_STATES  # type: ignore[attr-defined]
    return space
