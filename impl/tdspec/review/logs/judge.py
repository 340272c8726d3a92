"""Whether a logged value is right, to the precision at which it and its inputs were printed."""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Self

from tdspec.algorithms import Algorithm
from tdspec.reference.rules import td_update
from tdspec.reference.values import FLOAT32_SPACING, FLOAT64_SPACING, rounding_bound
from tdspec.review.catalogue import Fault, Update, outcomes
from tdspec.review.logs.ledger import Entry
from tdspec.review.logs.precision import Precision

INPUTS = ("reward", "alpha", "gamma", "epsilon")
_OPERATIONS = {FLOAT32_SPACING: 4, FLOAT64_SPACING: 64}
_FEW = 8


@dataclass(frozen=True)
class Tolerance:
    values: Precision
    inputs: tuple[Precision, ...]
    spacing: float

    @classmethod
    def of(cls, printed: Mapping[str, Sequence[str]]) -> Self:
        """From the text of each numeric column in the head of the log."""
        values = Precision.of(printed["value"])
        single = all(map(_may_be_single, printed["value"]))
        inputs = tuple(_input_precision(printed.get(name, ()), values) for name in INPUTS)
        return cls(values, inputs, FLOAT32_SPACING if single else FLOAT64_SPACING)

    def at(self, entry: Entry) -> float:
        """The printing errors of the result and of each input, carried through the update."""
        old, new, slack = entry.row[entry.action], entry.source.value, self.values.slack
        future = 0.0 if entry.terminated else max(map(abs, entry.evaluator_row or entry.next_row))
        size = abs(old) + abs(entry.reward) + future
        rates = (entry.reward, entry.alpha, entry.gamma, entry.epsilon)
        reward, alpha, gamma, epsilon = map(Precision.slack, self.inputs, rates, strict=True)
        target = reward + (0 if entry.terminated else entry.gamma * slack(future) + future * (gamma + 2 * epsilon))
        printing = slack(new) + (1 - entry.alpha) * slack(old) + (entry.alpha + alpha) * target + alpha * size
        return printing + rounding_bound(size, _OPERATIONS[self.spacing], self.spacing)


def _may_be_single(text: str) -> bool:
    value = float(text)
    if not 1e-37 < abs(value) < 3e38:
        return True
    return bool(abs(struct.unpack("f", struct.pack("f", value))[0] - value) <= Precision.of([text]).slack(value))


def _input_precision(texts: Sequence[str], values: Precision) -> Precision:
    """Whole numbers, and a few short constants such as 0.9, were chosen and not rounded."""
    column, distinct = Precision.of(texts), set(map(float, texts))
    short = len(distinct) <= _FEW and all(float(f"{number:.2g}") == number for number in distinct)
    rounded_alike = len(distinct) > 1 and column.decimals >= max(values.decimals, 2)
    return Precision() if all(map(float.is_integer, distinct)) or (short and not rounded_alike) else column


class Judge:
    def __init__(self, algorithm: Algorithm, tolerance: Tolerance) -> None:
        self.algorithm, self.tolerance = algorithm, tolerance
        self._arguments = attrgetter(*algorithm.needs)
        self._needs_action = "next_action" in algorithm.needs
        # Two parts of the tolerance that cost nothing to work out.
        self._half_place = tolerance.values.slack(0.0)
        self._relative = rounding_bound(1.0, _OPERATIONS[tolerance.spacing], tolerance.spacing)

    def holds(self, entry: Entry) -> bool:
        """Nearly every row is settled by one call of the reference; the rest try each hidden choice."""
        if entry.legal is None and not (self._needs_action and entry.next_action is None):
            old, target = entry.row[entry.action], self.algorithm.target(*self._arguments(entry))
            gap = abs(td_update(old, target, entry.alpha) - entry.source.value)
            least = self._half_place * (2 - entry.alpha) + self._relative * (abs(old) + abs(entry.reward))
            if gap <= least or gap <= self.tolerance.at(entry):
                return True
        return self.fits(entry)

    def fits(self, entry: Entry, faults: Sequence[Fault] = ()) -> bool:
        allowed = self.tolerance.at(entry) * (3 if faults else 1)  # A wrong formula can magnify its inputs' errors.
        values = outcomes(self.algorithm, self._with_near_ties(entry.update()), faults)
        return any(abs(value - entry.source.value) <= allowed for value in values)

    def _with_near_ties(self, update: Update) -> Update:
        """Rounding can hide which of two close values Double Q selected."""
        if not update.other_next_row:
            return update
        best = max(update.choices)
        near = 2 * self.tolerance.values.slack(best)
        return replace(update, next_row=[best if abs(best - value) <= near else value for value in update.next_row])
