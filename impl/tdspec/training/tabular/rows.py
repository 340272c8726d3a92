"""Two ways to hand a row of legal action values to the reference functions.

Unrolled rows are tuples, which keep their values in registers. Listed rows gather the legal actions of any table.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from tdspec.reference.rules import double_q_preference
from tdspec.training.intrinsics import BLOCK, as_row, copy_to_columns
from tdspec.training.tabular.loops import in_blocks
from tdspec.training.tabular.memory import NO_LEGAL_ACTION, PREFERENCE, Memory
from tdspec.training.tabular.settings import Plan


class Rows(NamedTuple):
    """Each function takes the memory and a lane, and concerns the lane's current state.

    Rows come back alone in a tuple, because compiled code without reference counts cannot return a bare view.
    """

    # Find the legal actions, on arriving in the state.
    arrive: Callable[..., None]
    # Copy each table's values into the lane: first the table that the coin picked, and then the other.
    look: Callable[..., None]
    # The first or the second copy.
    seen: Callable[..., Any]
    # The values on which to act, from the same copies.
    acting: Callable[..., Any]
    # The action at a place in the row.
    action_at: Callable[..., Any]
    # For unrolled rows: `look`, a block at a time. In place of a lane, it takes how many are live.
    look_all: Any = None


def build_rows(plan: Plan) -> Rows:
    tables = plan.algorithm.tables
    return (
        _unrolled(tables, origins_of(plan), plan.width)
        if plan.width
        else _listed(tables, origins_of(plan), home_of(plan))
    )


def origins_of(plan: Plan) -> Callable[..., tuple[int, int]]:
    """The first row of the table that the last transition updates, and of the other table."""
    return _tossed_origins if plan.algorithm.tables == 2 else _only_origin


def _only_origin(memory: Memory, k: int) -> tuple[int, int]:
    return memory.lanes[0].origin[k], memory.lanes[0].origin[k]


def _tossed_origins(memory: Memory, k: int) -> tuple[int, int]:
    origin, offset = memory.lanes[0].origin[k], memory.lanes[0].table_offset[k]
    return origin + offset, origin + memory.states - offset


def home_of(plan: Plan) -> Callable[..., tuple[int, int]]:
    """Where a pair's value is kept."""
    return _afterstate_home if plan.afterstates else _own_home


def _own_home(memory: Memory, state: int, action: int) -> tuple[int, int]:
    return state, action


def _afterstate_home(memory: Memory, state: int, action: int) -> tuple[int, int]:
    return memory.homes[state, action, 0], memory.homes[state, action, 1]


def _unrolled(tables: int, origins: Callable[..., tuple[int, int]], width: int) -> Rows:
    def arrive(memory: Memory, k: int) -> None:
        pass

    def look(memory: Memory, k: int) -> None:
        lanes = memory.lanes[0]
        state, (picked, other) = lanes.state[k], origins(memory, k)
        for action in range(width):
            lanes.rows[0, action, k] = memory.q[picked + state, action]
            if tables == 2:
                lanes.rows[1, action, k] = memory.q[other + state, action]

    def locate(memory: Memory, k: int) -> None:
        lanes = memory.lanes[0]
        state, (picked, other) = lanes.state[k], origins(memory, k)
        lanes.row_numbers[0, k] = picked + state
        if tables == 2:
            lanes.row_numbers[1, k] = other + state

    locate_all = in_blocks(locate)

    def look_all(memory: Memory, live: int) -> None:
        lanes = memory.lanes[0]
        locate_all(memory, live)
        for first in range(0, live, BLOCK):
            for table in range(tables):
                copy_to_columns(lanes.rows[table], memory.q, lanes.row_numbers[table], first, width)

    def seen(memory: Memory, k: int, table: int) -> Any:
        return (as_row(memory.lanes[0].rows[table, :, k], width),)

    def acting(memory: Memory, k: int) -> Any:
        rows = memory.lanes[0].rows
        if tables == 1:
            return (as_row(rows[0, :, k], width),)
        for action in range(width):
            rows[PREFERENCE, action, k] = double_q_preference(rows[0, action, k], rows[1, action, k])
        return (as_row(rows[PREFERENCE, :, k], width),)

    def action_at(memory: Memory, k: int, place: int) -> int:
        return place

    return Rows(arrive, look, seen, acting, action_at, look_all)


def _listed(tables: int, origins: Callable[..., tuple[int, int]], home: Callable[..., tuple[int, int]]) -> Rows:
    """`memory.listed[k]` holds the legal actions, and in its last place their number."""

    def arrive(memory: Memory, k: int) -> None:
        lanes, count = memory.lanes[0], 0
        for action in range(memory.q.shape[1]):
            memory.listed[k, count] = action
            count += memory.legal[lanes.state[k], action]
        if count == 0:
            lanes.fault, count = NO_LEGAL_ACTION, 1
        memory.listed[k, -1] = count

    def look(memory: Memory, k: int) -> None:
        lanes, rows = memory.lanes[0], memory.scratch[k]
        picked, other = origins(memory, k)
        for place in range(memory.listed[k, -1]):
            state, action = home(memory, lanes.state[k], memory.listed[k, place])
            rows[0, place] = memory.q[picked + state, action]
            if tables == 2:
                rows[1, place] = memory.q[other + state, action]
                rows[PREFERENCE, place] = double_q_preference(rows[0, place], rows[1, place])

    def seen(memory: Memory, k: int, table: int) -> Any:
        return (memory.scratch[k, table, : memory.listed[k, -1]],)

    def acting(memory: Memory, k: int) -> Any:
        return (memory.scratch[k, PREFERENCE if tables == 2 else 0, : memory.listed[k, -1]],)

    def action_at(memory: Memory, k: int, place: int) -> int:
        return memory.listed[k, place]

    return Rows(arrive, look, seen, acting, action_at)
