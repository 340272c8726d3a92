"""The outcome of linear training, and each run's policy."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from os import PathLike
from typing import Any, ClassVar

import numpy as np

from tdspec.algorithms import find_algorithm
from tdspec.errors import UsageError
from tdspec.reference.adaptive import interpolated_weight
from tdspec.training.checks import whole
from tdspec.training.compiling import compiled
from tdspec.training.linear.features import STAGES, Firing, Model, fill_row, new_firing
from tdspec.training.linear.spaces import ActionSpace, observation_vector
from tdspec.training.results import Result, load
from tdspec.training.streams import run_streams

_PER_RUN = ("returns", "lengths", "cut", "centres", "sizes", "weights")
_TIE_BREAKER = run_streams(0, range(1))[0]


@dataclass(eq=False, repr=False, kw_only=True)
class LinearResult(Result):
    """`centres`, `sizes` and `weights` hold each run's final model, padded to one shape. Read them through `policy`."""

    kind: ClassVar[str] = "linear"
    action_space: dict[str, Any]
    actions: np.ndarray
    centres: np.ndarray
    sizes: np.ndarray
    weights: np.ndarray

    def policy(self, run: int = 0) -> Policy:
        """What one run learned, without exploration."""
        run = whole("run", run, 0, len(self.returns) - 1)
        return Policy(replace(self, **{name: getattr(self, name)[run : run + 1].copy() for name in _PER_RUN}))

    def facts(self) -> dict[str, str]:
        facts = super().facts()
        last = self.lengths[:, -max(1, self.lengths.shape[1] // 10) :]
        facts[f"mean length, last {last.shape[1]:,}"] = f"{last.mean():,.1f}"
        if self.settings.get("adapt"):
            facts["rules, median"] = f"{np.median(self.sizes.prod(axis=1)):,.0f}"
        return facts


class Policy:
    """Call it with an observation to get an action for `env.step`. The same observation gives the same action.

    `partitions` lists the centres on each axis (for tiles, the ends of the range), `actions` the centres of the
    action sets, and `theta` has a row of weights for each rule or tile.
    """

    def __init__(self, result: LinearResult) -> None:
        self._result, self._kind = result, find_algorithm(result.algorithm).features
        self._space = ActionSpace(**{**result.action_space, "shape": tuple(result.action_space["shape"])})
        sizes, tiled = result.sizes[0], self._kind == "tiles"
        self._fired = result.settings["tilings"] if tiled else 2 ** len(sizes)
        rules = int(sizes.prod()) * (self._fired if tiled else 1)
        self.actions = result.actions
        if sizes.min() < 2 or rules * len(self.actions) > result.weights.shape[1] or len(self.actions) < 2:
            raise UsageError("The stored weights do not fit the stored sets. Give a file that `save` wrote.")
        self.theta = result.weights[0, : rules * len(self.actions)].reshape(rules, -1)
        self.partitions = [row[: 2 if tiled else size] for row, size in zip(result.centres[0], sizes, strict=True)]
        self._model = Model(result.centres[0], sizes, self.actions, self._space.discrete, self.theta.reshape(-1))

    def __call__(self, observation: Any) -> Any:
        return self._space.outward(self._look(observation)[0])

    def value(self, observation: Any, action: Any) -> float:
        """Q at an observation and an action, each clamped to its range."""
        if self._kind == "one-layer":
            raise UsageError(
                "A one-layer learner values its rules' choices, not actions. Read `theta`, or use dfp-optd."
            )
        return float(interpolated_weight(self._space.inward(action), self.actions, self._look(observation)[1]))

    def save(self, path: str | PathLike[str], force: bool = False) -> None:
        self._result.save(path, force)

    @staticmethod
    def load(path: str | PathLike[str], run: int = 0) -> Policy:
        """Read a saved policy, or one run's policy from a saved result."""
        result = load(path)
        if not isinstance(result, LinearResult):
            raise UsageError(f"{path} holds a {result.algorithm} table, not a linear policy. Read it with tdspec.load.")
        return result.policy(run)

    def _look(self, observation: Any) -> tuple[float, np.ndarray]:
        x, firing = observation_vector(observation, len(self.partitions)), new_firing(self._model, self._fired)
        guard = self._result.settings.get("guard", 1.0)
        return _acting_kernel(self._kind)(self._model, firing, x, guard, _TIE_BREAKER.copy()), firing.row


@cache
def _acting_kernel(kind: str) -> Callable[..., float]:
    fire, choose, _, _ = STAGES[kind]

    def act(model: Model, firing: Firing, x: np.ndarray, guard: float, stream: np.ndarray) -> float:
        fire(model, firing, x)
        fill_row(model, firing)
        return choose(model, firing, 0.0, guard, stream)

    return compiled(act)
