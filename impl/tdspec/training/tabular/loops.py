"""Ways to take the live lanes through a stage. Each gives a function of the memory and of how many are live."""

from collections.abc import Callable

import numpy as np

from tdspec.training.intrinsics import BLOCK
from tdspec.training.tabular.memory import LANES, Memory
from tdspec.training.tabular.settings import Plan

Stage = Callable[[Memory, int], None]
# With no more lanes than this, each loop waits for the last one's results, and so fewer loops beat quicker ones.
FEW = 16


def for_all_lanes(stage: Stage, plan: Plan) -> Stage:
    return in_blocks(stage) if plan.vectorised else in_turn(stage)


def in_turn(stage: Stage) -> Stage:
    def each(memory: Memory, live: int) -> None:
        for k in lanes_up_to(live):
            stage(memory, k)

    return each


def in_blocks(stage: Stage) -> Stage:
    """Whole blocks become vector code with no remainder. Idle lanes take part, so a stage must write only to lanes."""

    def each(memory: Memory, live: int) -> None:
        for k in lanes_up_to((live + BLOCK - 1) & -BLOCK):
            stage(memory, k)

    return each


def lanes_up_to(count: int) -> range:
    """The bound changes nothing, but shows the compiler that the lanes' fields cannot overlap.

    A lane's number is always unsigned, since Numba compiles each stage again for each type that it meets.
    """
    return range(np.uint64(min(count, LANES)))
