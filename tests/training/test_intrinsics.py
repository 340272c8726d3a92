import numpy as np
import pytest

from tdspec.training.compiling import compiled
from tdspec.training.intrinsics import BLOCK, copy_to_columns, lowest_bit, speculate, zero_unless


@pytest.mark.parametrize("width", [1, 2, 3, 4, 7, 16])
def test_one_block_of_rows_becomes_columns_and_nothing_else_is_written(width):
    random = np.random.default_rng(0)
    table, rows = random.normal(size=(50, width)), random.integers(50, size=3 * BLOCK, dtype=np.uint64)
    columns, due = np.zeros((2, width + 1, 3 * BLOCK))
    compiled(lambda columns, table, rows: copy_to_columns(columns, table, rows, BLOCK, width))(columns, table, rows)
    due[:width, BLOCK : 2 * BLOCK] = table[rows[BLOCK : 2 * BLOCK]].T
    assert np.array_equal(columns, due)


def test_the_hints_change_no_value():
    hinted = compiled(lambda value, guess: (speculate(value, guess), zero_unless(value == guess, value)))
    assert [hinted(3, 3), hinted(3, 5)] == [(3, 3), (3, 0)]


def test_the_lowest_bit_is_found_at_every_place():
    find = compiled(lambda word: lowest_bit(word))
    assert [find(np.uint64(1 << place | 1 << 63)) for place in range(64)] == list(range(64))
