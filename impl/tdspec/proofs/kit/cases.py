"""Symbolic cases that together cover a domain, and in each of which every comparison is decided."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from sympy import Integer, Symbol

type Case = Mapping[str, Any]


def reals(name: str, size: int) -> list[Any]:
    """Independent real symbols name0, name1, …"""
    return [Symbol(f"{name}{index}", real=True) for index in range(size)]


def slack(name: str) -> Any:
    """A non-negative symbol. Writing x as `bound - slack("u")` says that x is at most the bound."""
    return Symbol(name, nonnegative=True)


def positive(name: str) -> Any:
    """A symbol above zero, for a gap that the code must be able to see."""
    return Symbol(name, positive=True)


def whole(name: str) -> Any:
    """Any whole number from 0 up, for a count or the step of an induction."""
    return Symbol(name, integer=True, nonnegative=True)


def shares(name: str, size: int) -> list[Any]:
    """Every list of `size` positive probabilities. A zero probability is the case of one fewer."""
    weights = [positive(f"{name}{index}") for index in range(size)]
    return [weight / sum(weights) for weight in weights]


def summing_to_one(name: str, size: int) -> list[Any]:
    """Every list of `size` reals that sum to 1. Quicker than `shares`, where signs do not matter."""
    free = reals(name, size - 1)
    return [*free, Integer(1) - sum(free)]


def unit_interval(name: str) -> list[Case]:
    """Two cases that cover [0, 1]: u/(1+u) for u ≥ 0, and the end point 1."""
    odds = slack(f"{name}_odds")
    return [{name: odds / (1 + odds)}, {name: Integer(1)}]


def orderings(size: int, name: str = "") -> Iterator[list[Any]]:
    """Every real row of this size, as one case for each weak ordering: a top value minus positive gaps."""
    top = Symbol(f"top{name}", real=True)
    gaps = [Symbol(f"gap{name}{index}", positive=True) for index in range(1, size)]
    for ranks in itertools.product(range(size), repeat=size):
        if set(ranks) == set(range(max(ranks) + 1)):
            yield [top - sum(gaps[:rank]) for rank in ranks]


def rows(name: str, most: int = 4) -> list[Case]:
    """Every row of 1 to `most` actions, bound to `name`, with its actions `A` and their count `n`."""
    return [{name: row, "A": range(size), "n": Integer(size)} for size in range(1, most + 1) for row in orderings(size)]


def product(*families: Iterable[Case], **choices: Iterable[Any]) -> list[Case]:
    """Every combination of one case from each family and one value for each keyword."""
    named = [[{name: value} for value in values] for name, values in choices.items()]
    return [
        {name: value for part in parts for name, value in part.items()}
        for parts in itertools.product(*families, *named)
    ]
