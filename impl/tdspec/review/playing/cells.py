"""Reading and writing the numbers in a table of any kind: arrays, tensors, DataFrames, and nested dicts and lists."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np

Path = tuple[Any, ...]  # the keys that lead to one number
Contents = np.ndarray | dict[Path, float]
_LARGE = 40
_MOST_CELLS = 400_000
_MOST_CHANGES = 4_000


def _is_frame(table: Any) -> bool:
    return hasattr(type(table), "iat") and table.ndim == 2


def is_array(value: Any) -> bool:
    return hasattr(type(value), "__array__") and hasattr(type(value), "shape")


def _as_array(table: Any) -> np.ndarray | None:
    if not is_array(table):
        return None
    array = np.asarray(table.detach() if hasattr(table, "detach") else table)
    return array if array.dtype.kind in "fiu" else None


def _flatten(node: Any, path: Path, cells: dict[Path, float]) -> None:
    if isinstance(node, Real):
        cells[path] = float(node)
    elif len(path) < 7 and len(cells) < _MOST_CELLS:
        if _is_frame(node):
            node = node.to_dict("index")
        elif hasattr(type(node), "tolist") and not isinstance(node, type):
            node = node.tolist()
            if isinstance(node, Real):
                cells[path] = float(node)
        if isinstance(node, Mapping | list):
            for key, child in node.items() if isinstance(node, Mapping) else enumerate(node):
                _flatten(child, (*path, key), cells)


def _holds_records(node: Any) -> bool:
    """Whether it is large and starts with tuples, as a model or a log does. Those are slow to search for numbers."""
    if len(node) < _LARGE:
        return False
    while isinstance(node, Mapping | list) and node:
        node = next(iter(node.values() if isinstance(node, Mapping) else node))
    return isinstance(node, tuple | str)


def contents(table: Any) -> Contents | None:
    """A copy of every number in something that might be a table."""
    try:
        if not _is_frame(table) and (array := _as_array(table)) is not None:
            return array.copy() if array.ndim > 1 else None
        cells: dict[Path, float] = {}
        if (isinstance(table, Mapping | list) and not _holds_records(table)) or _is_frame(table):
            _flatten(table, (), cells)
            return cells
    except TypeError, ValueError, RuntimeError:
        pass
    return None


def changes(old: Contents | None, new: Contents) -> dict[Path, tuple[float | None, float]]:
    """The old and new value of each cell that differs. A cell that was absent has None."""
    if isinstance(new, np.ndarray):
        if not isinstance(old, np.ndarray) or old.shape != new.shape:
            return {}
        places = np.argwhere((old != new) & ~(np.isnan(old) & np.isnan(new)))[:_MOST_CHANGES].tolist()
        return {path: (float(old[path]), float(new[path])) for path in map(tuple, places)}
    known = old if isinstance(old, dict) else {}
    return {path: (known.get(path), value) for path, value in new.items() if known.get(path) != value}


def _child(node: Any, key: Any) -> Any:
    # `get` leaves a defaultdict as it is.
    if isinstance(node, dict) or (not isinstance(node, list | np.ndarray) and isinstance(node, Mapping)):
        return node.get(key)
    return node[int(key)]


def read_cell(table: Any, path: Path) -> float | None:
    """None where the table has no such cell yet."""
    try:
        if not isinstance(table, np.ndarray | dict | list) and _is_frame(table):
            return float(table.at[path])
        for key in path:
            table = _child(table, key)
        return float(table)
    except LookupError, TypeError, ValueError:
        return None


def write_cell(table: Any, path: Path, value: float) -> None:
    """Cells that do not exist are not made, and an immutable table stays as it is."""
    if read_cell(table, path) is None:
        return
    try:
        if _is_frame(table):
            table.at[path] = value
            return
        for key in path[:-1]:
            table = _child(table, key)
        table[path[-1] if isinstance(table, Mapping) else int(path[-1])] = value
    except TypeError, ValueError, RuntimeError:
        return


def fill_except(table: Any, kept: Collection[Path], value: float) -> None:
    if isinstance(table, np.ndarray) and table.flags.writeable:
        old = {path: read_cell(table, path) for path in kept}
        table[...] = value
        cells = {path: number for path, number in old.items() if number is not None}
    else:
        found = contents(table)
        paths = np.ndindex(found.shape) if isinstance(found, np.ndarray) else found or ()
        cells = {path: value for path in paths if path not in kept}
    for path, number in cells.items():
        write_cell(table, path, number)


def _readable(table: Any) -> Any:
    """The table in the form that is quickest to read many cells from."""
    if isinstance(table, np.ndarray | dict | list | None):
        return table
    if _is_frame(table):
        return {
            state: dict(zip(table.columns, row, strict=True))
            for state, row in zip(table.index, table.to_numpy(), strict=True)
        }
    array = _as_array(table)
    return table if array is None else array


class GridReader:
    """Reads the same rows of cells at every step. This is the review's inner loop, so arrays are read in one go."""

    def __init__(self, paths: list[list[Path | None]]) -> None:
        self._paths = paths
        self._located = [row for row in paths if row[0]]
        keys = [path for row in self._located for path in row if path]
        numbered = all(isinstance(key, int | np.integer) for path in keys for key in path)
        self._index = tuple(np.array(keys, dtype=int).T) if numbered and len(set(map(len, keys))) == 1 else None

    def read(self, table: Any) -> tuple[tuple[float | None, ...], ...]:
        table = _readable(table)
        if self._index and isinstance(table, np.ndarray):
            with suppress(IndexError, ValueError):
                rows = iter(table[self._index].astype(float).reshape(len(self._located), len(self._paths[0])).tolist())
                return tuple([tuple(next(rows) if row[0] else row) for row in self._paths])  # type: ignore[arg-type]
        return tuple([tuple([read_cell(table, path) if path else None for path in row]) for row in self._paths])
