"""A learner as a few stages, each for one lane. Both drivers call these and nothing else.

An episode opens with begin, look and choose. Each step then goes: observe, look, aim, learn, look again if
`outdated`, and choose. A learner that `chooses_first` chooses before it aims. If the episode `is_over` after
learning, `close_episode` records it.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from tdspec.reference.rules import episode_over
from tdspec.training.tabular.backups import build_backup
from tdspec.training.tabular.behaviour import build_choose
from tdspec.training.tabular.memory import Memory
from tdspec.training.tabular.rows import build_rows
from tdspec.training.tabular.settings import Plan
from tdspec.training.tabular.targets import build_aim, chooses_first


class Learner(NamedTuple):
    begin: Callable[..., None]
    look: Callable[..., None]
    choose: Callable[..., None]
    observe: Callable[..., None]
    aim: Callable[..., None]
    learn: Callable[..., None]
    outdated: Callable[..., bool]
    chooses_first: bool
    look_all: Any


@cache
def build_learner(plan: Plan) -> Learner:
    rows = build_rows(plan)
    aim = build_aim(plan, rows)
    arrive, backup, scheduled = rows.arrive, build_backup(plan, rows, aim), plan.scheduled
    two_tables = plan.algorithm.tables == 2
    changes_one_row = plan.algorithm.backup == "one-step" and not plan.afterstates

    def begin(memory: Memory, k: int, state: int) -> None:
        lanes = memory.lanes[0]
        lanes.state[k], lanes.total[k], lanes.deadline[k] = state, 0.0, lanes.step + memory.numbers.max_steps
        arrive(memory, k)

    def observe(memory: Memory, k: int, reward: float, state: int, terminated: bool) -> None:
        lanes = memory.lanes[0]
        lanes.last_state[k], lanes.last_action[k] = lanes.state[k], lanes.action[k]
        lanes.reward[k], lanes.state[k], lanes.terminated[k] = reward, state, terminated
        lanes.total[k] += reward
        if two_tables:
            lanes.table_offset[k] = memory.states if lanes.coin[k] else np.uint32(0)
        if scheduled:
            memory.visits.states[lanes.origin[k] + lanes.last_state[k]] += 1
        arrive(memory, k)

    def learn(memory: Memory, k: int, truncated: bool) -> None:
        backup(memory, k, is_over(memory, k, truncated))

    def outdated(memory: Memory, k: int) -> bool:
        """Whether learning may have changed the values that the lane last looked at."""
        return not changes_one_row or memory.lanes[0].state[k] == memory.lanes[0].last_state[k]

    choose = build_choose(plan, rows)
    return Learner(
        begin, rows.look, choose, observe, aim, learn, outdated, chooses_first(plan.algorithm), rows.look_all
    )


def is_over(memory: Memory, k: int, truncated: bool) -> bool:
    lanes = memory.lanes[0]
    return episode_over(lanes.terminated[k] != 0, truncated | (lanes.step == lanes.deadline[k]))


def close_episode(memory: Memory, k: int, truncated: bool) -> None:
    lanes = memory.lanes[0]
    run, episode = lanes.run[k], lanes.episode[k]
    memory.returns[run, episode] = lanes.total[k]
    memory.lengths[run, episode] = lanes.step - (lanes.deadline[k] - memory.numbers.max_steps)
    memory.cut[run] += not episode_over(lanes.terminated[k] != 0, truncated)
    lanes.final_state[k], lanes.final_action[k] = lanes.state[k], lanes.action[k]
    lanes.episode[k] += 1
