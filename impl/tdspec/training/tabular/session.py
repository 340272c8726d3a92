"""Tabular training from start to finish: read the options, pick a driver, and gather the result."""

import math
from functools import partial
from os import PathLike
from typing import Any

import numpy as np
from numba.core.errors import NumbaError

from tdspec.algorithms import Algorithm
from tdspec.envs import EXAMPLES, FiniteMDP
from tdspec.errors import UsageError
from tdspec.training import checks
from tdspec.training.compiling import require_unchanged
from tdspec.training.environments import batch_for, opened
from tdspec.training.runner import Arrays, Batch, Job, Outputs, run_batch
from tdspec.training.tabular import memory
from tdspec.training.tabular.lockstep import run_lockstep
from tdspec.training.tabular.model import model_of
from tdspec.training.tabular.recording import Recorder
from tdspec.training.tabular.result import TabularResult
from tdspec.training.tabular.settings import Problem, Settings, read_settings
from tdspec.training.tabular.spaces import digits_of
from tdspec.training.tabular.stepped import describe, run_stepped

DEFAULT_MAX_STEPS = 100_000
# Traces and n-step windows hold their indices in 32 bits.
_MOST_ENTRIES = 2**31
_DRIVER_OPTIONS = ("algorithm", "env", "batch", "record", "use_mask", "env_options")


def train(
    algorithm: Algorithm,
    env: Any,
    batch: Batch,
    *,
    episodes: int | None = None,
    alpha: float | str | None = None,
    gamma: float | None = None,
    epsilon: float | str | None = None,
    temperature: float | str | None = None,
    lam: float | None = None,
    trace: str | None = None,
    n: int | None = None,
    target_epsilon: float | None = None,
    target_temperature: float | None = None,
    target_policy: Any = None,
    initial: Any = None,
    afterstates: bool | None = None,
    max_steps: int | None = None,
    record: bool = False,
    use_mask: bool | None = None,
    env_options: dict[str, Any] | None = None,
) -> TabularResult:
    """The training guide describes each option."""
    given = {name: value for name, value in locals().items() if value is not None and name not in _DRIVER_OPTIONS}
    if checks.flag("record", record) and (batch.runs > 1 or batch.executor):
        raise UsageError("record keeps the transitions of one local run. Leave out runs and executor.")
    mdp = _as_finite_mdp(env)
    if mdp is None:
        return _train_stepped(algorithm, env, env_options, batch, given, record, use_mask)
    checks.refuse_inapplicable("a finite MDP", use_mask=use_mask, env_options=env_options)
    return _train_compiled(algorithm, mdp, batch, given, record)


def _as_finite_mdp(env: Any) -> FiniteMDP | None:
    if isinstance(env, PathLike) or (isinstance(env, str) and env.lower().endswith(".npz")):
        return FiniteMDP.load(env)
    if isinstance(env, str) and env in EXAMPLES:
        return EXAMPLES[env]()
    return env if isinstance(env, FiniteMDP) else None


def _train_compiled(algorithm: Algorithm, mdp: FiniteMDP, batch: Batch, given: dict, record: bool) -> TabularResult:
    problem = Problem(
        mdp.name, mdp.states, mdp.actions, mdp.masked, mdp.gamma, 500, DEFAULT_MAX_STEPS, mdp.legal, mdp.afterstates
    )
    settings = read_settings(algorithm, problem, given)
    recorder = Recorder(settings) if record else None
    job = partial(run_lockstep, settings, model_of(mdp), batch.seed, recorder)
    arrays = _run(job, settings, batch, {}, memory.LANES)
    if settings.plan.afterstates:
        homes = memory.afterstate_homes(mdp.afterstates, mdp.legal)
        for tables in arrays["tables"]:
            tables[:] = tables[:, homes[..., 0], homes[..., 1]]
    if isinstance(settings.initial, np.ndarray) or settings.initial:
        arrays["tables"][:, :, mdp.terminal] = 0
    return _result(settings, batch, recorder, **arrays, legal=mdp.legal, digits=[[0, mdp.states]])


def _train_stepped(
    algorithm: Algorithm, source: Any, env_options: Any, batch: Batch, given: dict, record: bool, use_mask: Any
) -> TabularResult:
    with opened(source, env_options) as env:
        problem, digits = describe(env), digits_of(env.observation_space)
        first_action = int(env.action_space.start)  # type: ignore[attr-defined]
    settings = read_settings(algorithm, problem, given)
    use_mask = use_mask is None or checks.flag("use_mask", use_mask)
    settings.described.update({} if use_mask else {"use_mask": False})
    settings.described.update({"env_options": repr(env_options)} if env_options else {})
    recorder = Recorder(settings) if record else None
    job = partial(run_stepped, settings, source, env_options, use_mask, batch.seed, recorder)
    arrays = _run(job, settings, batch_for(source, batch), {"legal": ((problem.states, problem.actions), bool)}, 1)
    return _result(settings, batch, recorder, **arrays, digits=digits, first_action=first_action)


def _run(job: Job, settings: Settings, batch: Batch, more: Outputs, lanes: int) -> Arrays:
    outputs = memory.outputs(settings) | more
    entries = math.prod(outputs["tables"][0])
    if entries > _MOST_ENTRIES:
        raise UsageError(
            f"The table would have over {_MOST_ENTRIES:,} entries, which is too large for memory. "
            "Use fewer states, or a learner with features such as gd-sarsa."
        )
    if settings.plan.allocates:
        require_unchanged(settings.plan.algorithm.target)
        require_unchanged(settings.plan.target_policy)
    chunk, scratch = min(lanes, _MOST_ENTRIES // entries), memory.scratch_bytes(settings)
    try:
        arrays = run_batch(job, outputs, batch, settings.numbers.episodes, chunk, scratch)
    except NumbaError as error:
        if not settings.plan.allocates:
            raise
        raise UsageError(f"Numba cannot compile your function. Keep to numbers, loops and NumPy.\n{error}") from error
    # A reference target's one-step update stays within the range of its targets, and so cannot overflow.
    may_diverge = settings.plan.allocates or settings.plan.algorithm.backup != "one-step"
    if may_diverge and not math.isfinite(arrays["tables"].sum()):
        memory.raise_fault(memory.DIVERGED)
    return arrays


def _result(settings: Settings, batch: Batch, recorder: Recorder | None, **fields: Any) -> TabularResult:
    return TabularResult(
        algorithm=settings.plan.algorithm.name,
        environment=settings.problem.name,
        settings=settings.described | {"runs": batch.runs, "seed": batch.seed},
        transitions=recorder.transitions() if recorder else None,
        **fields,
    )
