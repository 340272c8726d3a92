"""A tabular learner's options, checked and split into what shapes the machine code and what it reads."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tdspec.algorithms import Algorithm
from tdspec.envs.mdp import numeric_array
from tdspec.errors import UsageError
from tdspec.reference import rules
from tdspec.training.checks import flag, number, one_of, refuse_inapplicable, whole
from tdspec.training.schedules import CONSTANT, Schedule, describe_schedule, parse_schedule
from tdspec.training.sparse import TRACE_KINDS
from tdspec.training.tabular.target_policies import read_target_policy

# Rows of up to this many actions are unrolled, and so can be worked on for many runs at once.
WIDEST_UNROLLED = 16
# Rewards and initial values below this cannot overflow a one-step learner.
LARGEST_VALUE = 1e100
LONGEST_WINDOW = 10_000


class Problem(NamedTuple):
    """What the learner must know of an environment, and the defaults that suit it."""

    name: str
    states: int
    actions: int
    masked: bool
    gamma: float
    episodes: int
    max_steps: int
    legal: np.ndarray | None = None
    afterstates: np.ndarray | None = None


class Plan(NamedTuple):
    """Each plan is compiled once. `width` is the number of actions if rows are unrolled, and otherwise 0.

    `alone` is set by the compiled driver, if it has only one run of a vectorised plan.
    """

    algorithm: Algorithm
    width: int
    scheduled: bool
    softmax: bool
    target_policy: str | Callable[..., Any] | None
    afterstates: bool
    alone: bool = False

    @property
    def vectorised(self) -> bool:
        """Whether choosing and aiming touch only the lanes, and so can work on several at once."""
        return bool(self.width) and not (self.scheduled or self.target_policy)

    @property
    def allocates(self) -> bool:
        """Whether the plan holds a caller's function, which may make arrays."""
        return callable(self.target_policy) or _is_own(self.algorithm)


class Numbers(NamedTuple):
    """`exploration` is ε or the temperature. `target_parameter` is the target policy's, or NaN if they are the same."""

    alpha: Schedule
    exploration: Schedule
    target_parameter: float
    gamma: float
    lam: float
    trace_kind: int
    n: int
    max_steps: int
    episodes: int


class Settings(NamedTuple):
    """`described` is what the result records."""

    problem: Problem
    plan: Plan
    numbers: Numbers
    initial: float | np.ndarray
    target_table: np.ndarray | None
    described: dict[str, Any]


def read_settings(algorithm: Algorithm, problem: Problem, given: dict[str, Any]) -> Settings:
    """`given` holds the options that the caller gave. Each is taken out as it is used, so any left over is refused."""
    described: dict[str, Any] = {}

    def option(name: str, default: Any, check: Callable[..., Any], *limits: Any, **flags: Any) -> Any:
        value = check(name, given.pop(name, default), *limits, **flags)
        described[name] = describe_schedule(value) if isinstance(value, Schedule) else value
        return value

    alpha = option("alpha", 0.1, parse_schedule, positive=True)
    gamma = option("gamma", problem.gamma, number, 0, 1)
    softmax = "temperature" in given
    if softmax:
        refuse_inapplicable("softmax behaviour, which temperature selects", epsilon=given.get("epsilon"))
        exploration = option("temperature", None, parse_schedule, np.inf, positive=True)
    else:
        exploration = option("epsilon", 0.1, parse_schedule)

    lam, trace, n = 0.0, "true-online", 1
    if algorithm.backup == "n-step":
        n = option("n", 4, whole, 1, LONGEST_WINDOW)
    elif algorithm.backup != "one-step":
        lam = option("lam", 0.8, number, 0, 1)
        if algorithm.backup != "true-online":
            trace = option("trace", "accumulating", one_of, ("accumulating", "replacing", "clearing"))
        if algorithm.tables > 1:
            raise UsageError(f"{algorithm.name} has two tables, and traces serve one. Give it another backup.")

    target = read_target_policy(algorithm, softmax, (problem.states, problem.actions), problem.legal, given, described)
    if target.kind is not None and algorithm.target is rules.expected_sarsa_target:
        algorithm = replace(algorithm, target=rules.any_policy_target)

    afterstates = flag("afterstates", given.pop("afterstates", False))
    if afterstates:
        described["afterstates"] = True
        if problem.afterstates is None or trace == "clearing":
            raise UsageError("afterstates needs a FiniteMDP that was given afterstates=, and no clearing traces.")
    initial = _read_initial(given.pop("initial", 0.0), algorithm.tables, problem)
    described["initial"] = initial if isinstance(initial, float) else "array"
    episodes, max_steps = option("episodes", problem.episodes, whole), option("max_steps", problem.max_steps, whole)
    refuse_inapplicable(algorithm.name, **given)

    # A caller's own target gets arrays, on which NumPy's functions work.
    unrolled = (
        not (problem.masked or softmax or afterstates or _is_own(algorithm)) and problem.actions <= WIDEST_UNROLLED
    )
    scheduled = alpha.kind != CONSTANT or exploration.kind != CONSTANT
    plan = Plan(algorithm, problem.actions if unrolled else 0, scheduled, softmax, target.kind, afterstates)
    numbers = Numbers(alpha, exploration, target.parameter, gamma, lam, TRACE_KINDS[trace], n, max_steps, episodes)
    return Settings(problem, plan, numbers, initial, target.table, described)


def _is_own(algorithm: Algorithm) -> bool:
    return not (algorithm.target.__module__ or "").startswith("tdspec.reference")


def _read_initial(initial: Any, tables: int, problem: Problem) -> float | np.ndarray:
    if not isinstance(initial, np.ndarray | list | tuple):
        return number("initial", initial, -LARGEST_VALUE, LARGEST_VALUE)
    shape = (problem.states, problem.actions)
    table = numeric_array("initial", initial)
    if table.shape not in (shape, (tables, *shape)) or not (abs(table) <= LARGEST_VALUE).all():
        raise UsageError(f"initial must be a finite number, or a finite table of the shape {shape}.")
    return table
