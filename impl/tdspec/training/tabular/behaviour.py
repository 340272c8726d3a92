"""How a lane chooses its action, and the values of its schedules."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tdspec.reference.policies import epsilon_greedy_action, sample_action, softmax_weight
from tdspec.reference.rules import double_q_coin
from tdspec.training.intrinsics import speculate
from tdspec.training.schedules import scheduled_value
from tdspec.training.streams import two_uniforms
from tdspec.training.tabular.memory import POLICY, Memory
from tdspec.training.tabular.rows import Rows
from tdspec.training.tabular.settings import Plan

# A temperature that has decayed to 0 stays here, where softmax is greedy.
_COLDEST = 5e-324


def build_exploration(plan: Plan) -> Callable[..., float]:
    """ε, or the temperature, in the lane's state."""
    return _scheduled_exploration if plan.scheduled else _constant_exploration


def _constant_exploration(memory: Memory, k: int) -> float:
    return memory.numbers.exploration.start


def _scheduled_exploration(memory: Memory, k: int) -> float:
    lanes = memory.lanes[0]
    visits = memory.visits.states[lanes.origin[k] + lanes.state[k]]
    return scheduled_value(memory.numbers.exploration, visits, lanes.episode[k], lanes.step)


def build_step_size(plan: Plan) -> Callable[..., float]:
    """α for an update of one entry, which counts as a visit to it."""
    return _scheduled_step_size if plan.scheduled else _constant_step_size


def _constant_step_size(memory: Memory, k: int, row: int, action: int) -> float:
    return memory.numbers.alpha.start


def _scheduled_step_size(memory: Memory, k: int, row: int, action: int) -> float:
    lanes, visits = memory.lanes[0], memory.visits.pairs[row, action]
    memory.visits.pairs[row, action] += 1
    return scheduled_value(memory.numbers.alpha, visits, lanes.episode[k], lanes.step - 1)


def softmax_weights(row: Any, temperature: float, weights: np.ndarray) -> np.ndarray:
    """Fill `weights` in proportion to the softmax policy, without making a list."""
    best = max(row)
    for place, value in enumerate(row):
        weights[place] = softmax_weight(value, best, max(temperature, _COLDEST))
    return weights


def build_choose(plan: Plan, rows: Rows) -> Callable[..., None]:
    acting, action_at, exploration = rows.acting, rows.action_at, build_exploration(plan)
    softmax, alone = plan.softmax, plan.alone
    extra_draws = plan.algorithm.tables == 2 or "tie_draw" in plan.algorithm.needs

    def choose(memory: Memory, k: int) -> None:
        """Choose from the values that the lane last looked at."""
        lanes, row, parameter = memory.lanes[0], acting(memory, k)[0], exploration(memory, k)
        first_draw, second_draw = two_uniforms(lanes.stream[:, k])
        if softmax:
            place = sample_action(softmax_weights(row, parameter, memory.scratch[k, POLICY, : len(row)]), first_draw)
        else:
            place = epsilon_greedy_action(row, parameter, first_draw, second_draw)
        # A row that has diverged to NaN has no best action, and must not lead outside the table.
        place = min(place, len(row) - 1)
        if alone:  # With no other run to overlap with, the next step starts before this choice is known.
            place = speculate(place, _guess(row, first_draw < parameter, second_draw))
        lanes.choice[k], lanes.action[k] = place, action_at(memory, k, place)
        if extra_draws:  # They are for the next update, but here they are drawn for many lanes at once.
            coin_draw, lanes.tie_draw[k] = two_uniforms(lanes.stream[:, k])
            lanes.coin[k] = double_q_coin(coin_draw)

    return choose


def _guess(row: Any, explore: bool, draw: float) -> int:
    """The ε-greedy choice unless there is a tie, and ready sooner. A wrong guess costs only time."""
    best, first_best = row[0], 0
    for place in range(1, len(row)):
        best, first_best = max(best, row[place]), place if row[place] > best else first_best
    return int(draw * len(row)) if explore else first_best
