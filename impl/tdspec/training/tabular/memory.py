"""What a group of runs remembers. Each run that is still going has a lane, numbered k."""

from typing import Any, NamedTuple

import numpy as np

from tdspec.errors import UsageError
from tdspec.training.checks import DivergenceError
from tdspec.training.runner import Arrays, Outputs, aligned_zeros
from tdspec.training.sparse import Traces, new_traces
from tdspec.training.streams import run_streams
from tdspec.training.tabular.settings import WIDEST_UNROLLED, Numbers, Settings

# One 64-bit word holds a flag for each.
LANES = 64
FIRST_LANE = np.uint64(0)

# A run's last transition is (last_state, last_action, reward, state, action). The final_ fields keep its end once
# the next episode has begun. `choice` is the action's place among the legal ones. `origin` is the run's first row,
# and the table that the last transition updates starts `table_offset` rows later.
_INDICES = """run origin table_offset coin state action choice terminated outcome
    last_state last_action final_state final_action"""
_REALS = "reward target total tie_draw bootstrapped draw"
# One record of fixed-size arrays: the compiler can see that no two overlap, and so works on several lanes at once.
# For that, all the items must have the same size.
LANE_FIELDS = np.dtype(
    [("stream", np.uint64, (4, LANES)), ("rows", float, (3, WIDEST_UNROLLED, LANES))]
    + [(name, np.int64, (LANES,)) for name in ("episode", "deadline")]
    + [(name, np.uint64, (2, LANES)) for name in ("row_numbers", "copied_outcome")]
    + [(name, float, (LANES,)) for name in _REALS.split()]
    + [(name, np.uint64, (LANES,)) for name in _INDICES.split()]
    + [("step", np.int64), ("live", np.int64), ("fault", np.int64)],
    align=True,
)

# A lane's copies of rows: first one from each table, and then these.
PREFERENCE, POLICY = 2, 3

DIVERGED, BAD_POLICY, NO_LEGAL_ACTION = 1, 2, 3
_FAULTS = {
    DIVERGED: "The values diverged. Lower alpha or lam, or use replacing traces.",
    BAD_POLICY: "target_policy must give each legal action a probability, and they must sum to 1. Correct it.",
    NO_LEGAL_ACTION: "The environment's action_mask allows nothing in a state that is not terminal. Allow an action.",
}


class Visits(NamedTuple):
    """Counts for the schedules, with the same rows as the tables."""

    pairs: np.ndarray
    states: np.ndarray


class Window(NamedTuple):
    """Each run's steps that still wait for their n-step target, oldest first."""

    held: np.ndarray
    pairs: np.ndarray
    rewards: np.ndarray


class Memory(NamedTuple):
    """A member that the plan does not need is None. `q` stacks the rows of every table of every run."""

    lanes: np.ndarray
    numbers: Numbers
    states: Any
    q: np.ndarray
    returns: np.ndarray
    lengths: np.ndarray
    cut: np.ndarray
    legal: Any
    listed: Any
    scratch: Any
    visits: Any
    backup: Any
    target_table: Any
    homes: Any


def outputs(settings: Settings) -> Outputs:
    problem, episodes = settings.problem, (settings.numbers.episodes,)
    tables = (settings.plan.algorithm.tables, problem.states, problem.actions)
    return {"returns": (episodes, float), "lengths": (episodes, np.int64), "cut": ((), int), "tables": (tables, float)}


def scratch_bytes(settings: Settings) -> int:
    """At least what one run needs besides its outputs."""
    plan, problem = settings.plan, settings.problem
    traces = plan.algorithm.backup not in ("one-step", "n-step")
    per_pair = 16 * plan.algorithm.tables * plan.scheduled + 16 * traces + 8 * plan.afterstates + 1
    return per_pair * problem.states * problem.actions + 16 * settings.numbers.n + 40 * problem.actions


def new_memory(settings: Settings, seed: int, runs: range, out: Arrays, legal: np.ndarray | None) -> Memory:
    problem, plan, count = settings.problem, settings.plan, len(runs)
    # Even zeros are written: fresh memory that is read first is faulted in twice, and in small pages.
    out["tables"][:] = settings.initial
    q = out["tables"].reshape(-1, problem.actions)
    lanes = aligned_zeros((1,), LANE_FIELDS)
    lanes["stream"][0, :, :count] = run_streams(seed, runs).T
    lanes["live"] = count
    return Memory(
        lanes,
        settings.numbers,
        np.uint32(problem.states),
        q,
        out["returns"],
        out["lengths"],
        out["cut"],
        legal=None if plan.width else legal,
        listed=None if plan.width else np.zeros((count, problem.actions + 1), np.uint32),
        scratch=None if plan.width and not plan.target_policy else np.zeros((count, 4, problem.actions)),
        visits=Visits(np.zeros(q.shape, np.int64), np.zeros(len(q), np.int64)) if plan.scheduled else None,
        backup=_new_backup(settings, count, q),
        target_table=None if settings.target_table is None else settings.target_table.copy(),
        homes=afterstate_homes(problem.afterstates, problem.legal) if plan.afterstates else None,
    )


def afterstate_homes(afterstates: Any, legal: Any) -> np.ndarray:
    """For each pair, the state and action of the first legal pair with its afterstate, which holds the value."""
    homes = np.arange(legal.size).reshape(legal.shape)
    _, first, group = np.unique(afterstates[legal], return_index=True, return_inverse=True)
    homes[legal] = homes[legal][first][group]
    return np.stack(np.divmod(homes, legal.shape[1]), axis=-1).astype(np.uint32)


def raise_fault(fault: int) -> None:
    if fault:
        raise (DivergenceError if fault == DIVERGED else UsageError)(_FAULTS[fault])


def _new_backup(settings: Settings, count: int, q: np.ndarray) -> Any:
    backup, n = settings.plan.algorithm.backup, settings.numbers.n
    if backup == "one-step":
        return None
    if backup == "n-step":
        return Window(np.zeros(count, np.int64), np.zeros((count, n, 2), np.uint32), np.zeros((count, n)))
    weights = q.reshape(count, -1)
    parts: list[Any] = [np.zeros((count, len(part)), part.dtype) for part in new_traces(weights.shape[1])]
    return weights, Traces(*parts)
