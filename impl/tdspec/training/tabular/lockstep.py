"""The compiled driver: it takes many runs of a finite MDP through each stage of the learner together."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from tdspec.training.compiling import compiled
from tdspec.training.runner import Arrays, paced_budgets
from tdspec.training.tabular.learner import build_learner
from tdspec.training.tabular.loops import lanes_up_to
from tdspec.training.tabular.memory import Memory, new_memory, raise_fault
from tdspec.training.tabular.model import Model
from tdspec.training.tabular.moves import build_moves
from tdspec.training.tabular.recording import Recorder
from tdspec.training.tabular.settings import Plan, Settings
from tdspec.training.tabular.steps import step_alone, step_together

_FIRST_BUDGET = 2**16


def run_lockstep(
    settings: Settings, model: Model, seed: int, recorder: Recorder | None, runs: range, out: Arrays
) -> Iterator[int]:
    plan = settings.plan._replace(alone=True) if len(runs) == 1 and settings.plan.vectorised else settings.plan
    advance = _build_driver(plan, model.offsets is not None, model.noise is not None)
    memory, reported = new_memory(settings, seed, runs, out, settings.problem.legal), 0
    for budget in paced_budgets(_FIRST_BUDGET):
        live, finished, fault = advance(memory, model, 1 if recorder else budget)
        raise_fault(fault)
        if recorder:
            recorder.note(memory)
        finished += (len(runs) - live) * settings.numbers.episodes
        yield finished - reported
        reported = finished
        if not live:
            return


@cache
def _build_driver(plan: Plan, stochastic: bool, noisy: bool) -> Callable[..., Any]:
    learner, alone = build_learner(plan), plan.alone
    moves = build_moves(plan, learner, stochastic, noisy)
    step = (step_alone if alone else step_together)(plan, learner, moves)
    look, choose, restart = learner.look, learner.choose, moves.restart
    tables, width = plan.algorithm.tables, plan.width

    def advance(memory: Memory, model: Model, budget: int) -> tuple[int, int, int]:
        """Take about `budget` steps in all. Returns the runs still live, their finished episodes, and any fault."""
        lanes = memory.lanes[0]
        live = lanes.live
        if width and memory.q.shape[1] != width:  # Never so, but it tells the compiler the length of a row.
            return 0, 0, 0
        if lanes.step == 0:
            for k in lanes_up_to(live):
                lanes.run[k], lanes.origin[k] = k, k * tables * memory.states
                restart(memory, model, k)
                look(memory, k)
                choose(memory, k)
        while live and budget > 0:
            budget -= live
            lanes.step += 1
            if step(memory, model, live):
                live = 0 if alone else _drop_finished(memory, live)
        lanes.live, finished = live, 0
        for k in range(live):
            finished += lanes.episode[k]
        return live, finished, lanes.fault

    return compiled(advance, allocates=plan.allocates)


def _drop_finished(memory: Memory, live: int) -> int:
    """Move the last lane into the place of each finished one."""
    lanes = memory.lanes[0]
    for k in range(live - 1, -1, -1):
        if lanes.episode[k] == memory.numbers.episodes:
            live -= 1
            for index in (lanes.run, lanes.origin, lanes.state, lanes.action, lanes.coin):
                index[k] = index[live]
            for count in (lanes.episode, lanes.deadline):
                count[k] = count[live]
            for real in (lanes.total, lanes.tie_draw, lanes.bootstrapped):
                real[k] = real[live]
            for word in range(4):
                lanes.stream[word, k] = lanes.stream[word, live]
    return live
