"""One step of the compiled driver, in two orders of the same stages: for many runs together, and for one alone."""

from collections.abc import Callable

import numpy as np

from tdspec.training.intrinsics import lowest_bit
from tdspec.training.tabular.learner import Learner, close_episode, is_over
from tdspec.training.tabular.loops import FEW, for_all_lanes, lanes_up_to
from tdspec.training.tabular.memory import FIRST_LANE, LANES, Memory
from tdspec.training.tabular.model import Model
from tdspec.training.tabular.moves import Moves
from tdspec.training.tabular.settings import Plan

# Takes the live lanes through one step, and returns whether any of their runs has finished.
Step = Callable[[Memory, Model, int], bool]


def step_together(plan: Plan, learner: Learner, moves: Moves) -> Step:
    (unsettled, settle), learn, move_all = _build_settling(learner, moves), learner.learn, moves.move_all
    choose_all, aim_all = for_all_lanes(learner.choose, plan), for_all_lanes(learner.aim, plan)
    chooses_first, vectorised = learner.chooses_first, plan.vectorised

    def learn_all(memory: Memory, model: Model, live: int) -> bool:
        finished = False
        if vectorised and live > FEW:
            # A branch for each lane would often be mispredicted, so one word marks the few lanes that need more.
            for k in lanes_up_to(live):
                learn(memory, k, False)
            marked = np.uint64(0)
            for k in lanes_up_to(LANES):
                marked |= np.uint64(unsettled(memory, k)) << k
            marked &= ~np.uint64(0) >> np.uint64(LANES - live)
            while marked:
                finished |= settle(memory, model, lowest_bit(marked))
                marked &= marked - np.uint64(1)
        else:
            for k in lanes_up_to(live):
                learn(memory, k, False)
                if unsettled(memory, k):
                    finished |= settle(memory, model, k)
        return finished

    def step(memory: Memory, model: Model, live: int) -> bool:
        move_all(memory, model, live)
        if chooses_first:
            choose_all(memory, live)
        aim_all(memory, live)
        finished = learn_all(memory, model, live)
        if not chooses_first:
            choose_all(memory, live)
        return finished

    return step


def step_alone(plan: Plan, learner: Learner, moves: Moves) -> Step:
    (unsettled, settle), move = _build_settling(learner, moves), moves.move
    choose, aim, learn, chooses_first = learner.choose, learner.aim, learner.learn, learner.chooses_first

    def step(memory: Memory, model: Model, _: int) -> bool:
        move(memory, model, FIRST_LANE)
        if chooses_first:
            choose(memory, FIRST_LANE)
        aim(memory, FIRST_LANE)
        learn(memory, FIRST_LANE, False)
        finished = unsettled(memory, FIRST_LANE) and settle(memory, model, FIRST_LANE)
        if not chooses_first:
            choose(memory, FIRST_LANE)
        return finished

    return step


def _build_settling(learner: Learner, moves: Moves) -> tuple[Callable[..., bool], Callable[..., bool]]:
    """What a lane may need between learning and the next choice: a new episode, or a fresh look at its values."""
    look, choose, outdated, restart = learner.look, learner.choose, learner.outdated, moves.restart
    chooses_first = learner.chooses_first

    def unsettled(memory: Memory, k: int) -> bool:
        return is_over(memory, k, False) | (not chooses_first and outdated(memory, k))

    def settle(memory: Memory, model: Model, k: int) -> bool:
        """Returns whether the run has finished."""
        if is_over(memory, k, False):
            close_episode(memory, k, False)
            restart(memory, model, k)
        look(memory, k)
        if chooses_first:
            choose(memory, k)
        return memory.lanes[0].episode[k] == memory.numbers.episodes

    return unsettled, settle
