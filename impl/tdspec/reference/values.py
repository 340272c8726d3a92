"""The numbers that the formulas run on, and the one rounding bound for floats."""

from collections.abc import Iterator
from typing import Protocol

# Fractions and SymPy expressions pass through the same code.
type Value = float

FLOAT64_SPACING = 2.0**-52
FLOAT32_SPACING = 2.0**-23


class Row(Protocol):
    """One value per legal action: a tuple, a list or a NumPy row."""

    def __len__(self) -> int: ...
    def __getitem__(self, action: int, /) -> Value: ...
    def __iter__(self) -> Iterator[Value]: ...


def rounding_bound(magnitude: Value, operations: int, spacing: Value = FLOAT64_SPACING) -> Value:
    """How far floats may stray from the exact result when no intermediate exceeds `magnitude`."""
    return operations * spacing * magnitude
