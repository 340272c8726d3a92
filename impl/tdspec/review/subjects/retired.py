"""What NumPy, pandas and Gym once allowed, and much published code still relies on."""

import sys
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np

_NUMPY_NAMES = {
    "float": float,
    "int": int,
    "object": object,
    "object0": object,
    "float_": np.float64,
    "bool8": np.bool_,
    "product": np.prod,
    "Inf": np.inf,
    "infty": np.inf,
    "NINF": -np.inf,
    "NaN": np.nan,
    "round_": np.round,
    "asscalar": np.ndarray.item,
}


def scalar(value: Any) -> Any:
    """What int() and float() used to make of an array of one number."""
    return value.item() if isinstance(value, np.ndarray) and value.size == 1 else value


def _append_row(frame: Any, row: Any, ignore_index: bool = False) -> Any:
    rows = row.to_frame().T if row.ndim == 1 else row
    return sys.modules["pandas"].concat([frame, rows], ignore_index=ignore_index).astype(float)


def _inner_attribute(wrapper: Any, name: str) -> Any:
    if name == "env" or name.startswith("__"):
        raise AttributeError(name)
    return getattr(wrapper.env, name)


def retired_attributes() -> Iterator[tuple[Any, str, Any]]:
    """Each owner, name and value. pandas is not imported for this, so ask again after the subject's imports."""
    yield from ((np, name, value) for name, value in _NUMPY_NAMES.items())
    yield gymnasium.Wrapper, "__getattr__", _inner_attribute
    yield gymnasium.wrappers, "Monitor", lambda env, *arguments, **keywords: env
    if frame := getattr(sys.modules.get("pandas"), "DataFrame", None):
        yield frame, "append", _append_row
