"""Replaying recorded steps through a model. Each step starts from the learner's own table, so errors do not fade."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tdspec.reference.values import FLOAT32_SPACING, rounding_bound
from tdspec.review.judging.backups import BACKUPS, Cells, Futures
from tdspec.review.judging.model import Model
from tdspec.review.playing.recording import Recording, Snapshot, Transition

# Single precision is allowed for everyone: it is far finer than any fault, and covers traces that are cut off.
OPERATIONS = 32
_MOST_MEMORIES = 8


@dataclass(slots=True)
class Fact:
    """A transition whose absent cells are filled in, with the cells that changed."""

    step: Transition
    changed: Cells
    tolerance: float
    readable: bool  # every value that the update reads is known
    zeroed: bool  # the terminal state's row was cleared


@dataclass(frozen=True)
class Mismatch:
    facts: Sequence[Fact]
    place: int
    expected: Cells
    fitted: float

    @property
    def fact(self) -> Fact:
        return self.facts[self.place]


def _filled(tables: Snapshot, initial: float) -> Snapshot:
    return tuple(
        tuple(row if None not in row else tuple(initial if v is None else v for v in row) for row in table)
        for table in tables
    )


def facts_of(recording: Recording, initial: float, operations: int = OPERATIONS) -> list[Fact]:
    """`initial` stands in for absent cells. It is NaN where that is unknown, and then some steps tell nothing."""
    facts = []
    after: Snapshot = ()
    last = None
    for step in recording.transitions:
        before = after if step.before is last else _filled(step.before, initial)
        after, last = _filled(step.after, initial), step.after
        changed = {
            (layer, state, action): new
            for layer, table in enumerate(after)
            for state, row in enumerate(table) if row != before[layer][state]
            for action, (old, new) in enumerate(zip(before[layer][state], row, strict=True))
            if old != new and not math.isnan(old)
        }  # fmt: skip
        cleared = step.terminated and any(cell[1] == step.next_state and not value for cell, value in changed.items())
        read = [value for table in before for state in (step.state, step.next_state) for value in table[state]]
        size = max([abs(value) for value in (*read, *changed.values()) if abs(value) < 1e8], default=0) + abs(
            step.reward
        )
        # Reading s may bring its whole row into being before s' is read.
        next_row = step.before[0][step.next_state]
        created = step.state == step.next_state and None not in step.after[0][step.state] and set(next_row) == {None}
        absent = tuple(value is None for value in next_row) if None in next_row and not created else ()
        readable = not (math.isnan(initial) and any(map(math.isnan, read)))
        first_visit = step.before[0][step.state][step.action] is None
        step = replace(step, before=before, after=after, absent=absent, first_visit=first_visit)
        facts.append(Fact(step, changed, rounding_bound(size, operations, FLOAT32_SPACING), readable, cleared))
        # A learner that diverges has shown its fault long before its numbers lose their meaning.
        if not all(abs(value) < 1e7 for value in changed.values()):
            break
    # A row that is zero already shows no sign of being cleared, so the habit is read from the whole run.
    clears = sum(fact.zeroed for fact in facts) > 0.3 * sum(fact.step.terminated for fact in facts)
    for fact in facts:
        fact.zeroed = clears and fact.step.terminated
    return facts


def _distance(cells: Cells, fact: Fact) -> float:
    before, after, worst = fact.step.before, fact.step.after, 0.0
    for cell in cells.keys() | fact.changed.keys():
        layer, state, action = cell
        old, new = before[layer][state][action], after[layer][state][action]
        cleared = fact.zeroed and state == fact.step.next_state and (new == 0 or cell in cells)
        if old == old and not cleared:
            gap = abs(cells.get(cell, old) - new)
            worst = max(worst, gap if gap == gap else math.inf)
    return worst


class Replay:
    """One model against any number of runs. A schedule that is fitted on one step must hold on all others like it."""

    def __init__(self, model: Model, schedule: dict[int, tuple[float, float]] | None = None) -> None:
        self.model, self._advance = model, BACKUPS[model.algorithm.backup]
        self.schedule = dict(schedule or {})  # the value at each count, and how far off it may be
        self.confirmed = self.replayed = 0

    def _tick(self, fact: Fact, counts: Counter[Any]) -> int | None:
        """The schedule's count at this step, or None where it cannot be known."""
        step = fact.step
        if self.model.clock == "visit" and len(step.before) > 1:
            # An update that changes nothing does not show which table counted the visit.
            if counts["lost", step.state, step.action]:
                return None
            counts["lost", step.state, step.action] += not fact.changed
        layer = next(iter(fact.changed), (0,))[0]
        keys = {
            "visit": (layer, step.state, step.action),
            "shared-visit": (step.state, step.action),
            "state-visit": step.state,
            "step": "step",
        }
        if self.model.clock in keys:
            counts[keys[self.model.clock]] += 1
            return counts[keys[self.model.clock]]
        counts["episode"] += step.first
        return counts["episode"] if self.model.clock == "episode" else 1

    def _futures(self, step: Transition, memory: Any, fitted: float) -> Futures:
        yield from self._advance(self.model, step, memory, fitted)
        # One that ignores the flag may still know an end by its reward.
        if step.pays_for_ending and self.model.has("no-terminal-mask"):
            yield from self._advance(self.model.without("no-terminal-mask"), step, memory, fitted)

    def _solutions(self, fact: Fact, memory: Any) -> list[tuple[float, float]]:
        """The new table is linear in the fitted parameter, so two trial values determine it."""
        found, step = [], fact.step
        for (low, _), (high, _) in zip(
            *(self._advance(self.model, step, memory, trial) for trial in (0.0, 1.0)), strict=False
        ):
            start = {cell: low.get(cell, step.before[cell[0]][cell[1]][cell[2]]) for cell in high}
            cell = max(high, key=lambda cell: abs(high[cell] - start[cell]), default=None)
            if cell and abs(slope := high[cell] - start[cell]) > 100 * fact.tolerance:
                value = (step.after[cell[0]][cell[1]][cell[2]] - start[cell]) / slope
                error = fact.tolerance / abs(slope)
                if -error < value <= 1 + error:
                    found.append((value, error))
            else:
                found.append((0.5, math.inf))
        return found

    def mismatch(self, facts: Sequence[Fact]) -> Mismatch | None:
        memories: list[Any] = [None]
        counts: Counter[Any] = Counter()
        for place, fact in enumerate(facts):
            tick = self._tick(fact, counts) if self.model.clock else 0
            if tick is None or (not fact.readable and self.model.algorithm.backup == "one-step"):
                continue
            self.replayed += 1
            is_new = bool(self.model.clock) and tick not in self.schedule
            known = [self.schedule.get(tick, (0.0, 0.0))]
            fits: list[tuple[tuple[float, float], Any]] = []
            nearest: tuple[float, Cells, float] = (math.inf, {}, 0.0)
            for memory in memories:
                for value, error in (self._solutions(fact, memory) or [(0.5, 0.0)]) if is_new else known:
                    slack = fact.tolerance * (1 + min(error * 1e6, 1e3) if error else 1)
                    for cells, kept in self._futures(fact.step, memory, value):
                        distance = _distance(cells, fact)
                        if distance <= slack or not fact.readable:
                            fits.append(((value, error), kept))
                        elif distance <= nearest[0]:
                            nearest = distance, cells, value
            if is_new and fact.step.last and self.model.algorithm.backup == "n-step" and not fits:
                # A tail may update one pair twice, which is not linear in a step size that is still unknown.
                memories = [None]
                continue
            if not fits:
                return Mismatch(facts, place, *nearest[1:])
            values = [fit for fit, _ in fits]
            if is_new and fact.readable and max(values)[0] - min(values)[0] <= values[0][1] < 1e-3:
                self.schedule[tick] = values[0]
            self.confirmed += fact.readable and not is_new
            memories = [
                kept for number, (_, kept) in enumerate(fits) if all(kept != other for _, other in fits[:number])
            ]
            memories = memories[:_MOST_MEMORIES]
        return None

    def first_mismatch(self, runs: Iterable[Sequence[Fact]]) -> Mismatch | None:
        return next(filter(None, map(self.mismatch, runs)), None)
