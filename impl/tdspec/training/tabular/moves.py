"""The environment's half of a compiled step: look an outcome up in the model, and show it to the learner."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tdspec.training.intrinsics import BLOCK, copy_to_columns, prefetch
from tdspec.training.streams import normal, uniform
from tdspec.training.tabular.learner import Learner
from tdspec.training.tabular.loops import FEW, in_blocks, lanes_up_to
from tdspec.training.tabular.memory import Memory
from tdspec.training.tabular.model import Model, sample_outcome, unpack_arrival
from tdspec.training.tabular.settings import Plan


class Moves(NamedTuple):
    """Each function takes the memory and the model. Both moves end with a look at the new state."""

    # Begin a lane's next episode.
    restart: Callable[..., None]
    # Take a lane's action.
    move: Callable[..., None]
    # Take the actions of so many live lanes.
    move_all: Callable[..., None]


def build_moves(plan: Plan, learner: Learner, stochastic: bool, noisy: bool) -> Moves:
    begin, observe, look, look_all = learner.begin, learner.observe, learner.look, learner.look_all
    width, by_blocks = plan.width, plan.vectorised and not noisy

    def pair_of(memory: Memory, state: np.uint64, action: np.uint64) -> np.uint64:
        return np.uint64(state) * np.uint64(width or memory.q.shape[1]) + np.uint64(action)

    def outcome_of(memory: Memory, model: Model, k: int, state: np.uint64, action: np.uint64) -> np.uint64:
        pair = pair_of(memory, state, action)
        return sample_outcome(model, pair, uniform(memory.lanes[0].stream[:, k])) if stochastic else pair

    def restart(memory: Memory, model: Model, k: int) -> None:
        start = model.outcomes[outcome_of(memory, model, k, np.uint64(memory.states), np.uint64(0))]
        begin(memory, k, unpack_arrival(start.arrival)[0])

    def take(memory: Memory, model: Model, k: int, index: np.uint64) -> None:
        outcome = model.outcomes[index]
        reward, (state, terminated) = outcome.reward, unpack_arrival(outcome.arrival)
        if noisy and model.noise[index]:
            reward += model.noise[index] * normal(memory.lanes[0].stream[:, k])
        observe(memory, k, reward, state, terminated)
        look(memory, k)

    def move(memory: Memory, model: Model, k: int) -> None:
        take(memory, model, k, outcome_of(memory, model, k, memory.lanes[0].state[k], memory.lanes[0].action[k]))

    def note_pair(memory: Memory, k: int) -> None:
        lanes = memory.lanes[0]
        lanes.outcome[k] = pair_of(memory, lanes.state[k], lanes.action[k])

    def note_draw(memory: Memory, k: int) -> None:
        lanes = memory.lanes[0]
        lanes.draw[k] = uniform(lanes.stream[:, k])

    def take_copy(memory: Memory, k: int) -> None:
        """As `take`, from the outcome's first two words."""
        copied = memory.lanes[0].copied_outcome
        state, terminated = unpack_arrival(copied[1, k])
        observe(memory, k, np.uint64(copied[0, k]).view(np.float64), state, terminated)

    note_pairs, note_draws, take_copies = in_blocks(note_pair), in_blocks(note_draw), in_blocks(take_copy)

    def sample_all(memory: Memory, model: Model, live: int) -> None:
        """In a large MDP each of these lookups waits for memory, so every lane asks before any lane waits."""
        lanes = memory.lanes[0]
        for k in lanes_up_to(live):
            pair = pair_of(memory, lanes.state[k], lanes.action[k])
            prefetch(model.outcomes, model.offsets[pair])
            prefetch(model.outcomes, model.offsets[pair + np.uint64(1)] - 1)
        note_draws(memory, live)
        for k in lanes_up_to(live):
            lanes.outcome[k] = sample_outcome(model, pair_of(memory, lanes.state[k], lanes.action[k]), lanes.draw[k])
            state, _ = unpack_arrival(model.outcomes[lanes.outcome[k]].arrival)
            prefetch(memory.q, lanes.origin[k] + state)
            prefetch(model.offsets, pair_of(memory, state, np.uint64(0)))  # For the next step.

    def move_all(memory: Memory, model: Model, live: int) -> None:
        lanes = memory.lanes[0]
        if stochastic:
            sample_all(memory, model, live)
        if by_blocks and live > FEW:
            if not stochastic:
                note_pairs(memory, live)
            for first in range(0, live, BLOCK):
                copy_to_columns(lanes.copied_outcome, model.outcomes, lanes.outcome, first, 2)
            take_copies(memory, live)
            look_all(memory, live)
        else:
            for k in lanes_up_to(live):
                if stochastic:
                    take(memory, model, k, lanes.outcome[k])
                else:
                    move(memory, model, k)

    return Moves(restart, move, move_all)
