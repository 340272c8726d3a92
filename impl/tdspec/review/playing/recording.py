"""Recording what a learner does to its tables at each step of a tape."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np

from tdspec.review.errors import ADAPTER_ADVICE, Inconclusive
from tdspec.review.playing.cells import GridReader, Path, fill_except, write_cell
from tdspec.review.playing.deck import Deck, Move
from tdspec.review.playing.scope import Locator, Site
from tdspec.review.playing.survey import Table
from tdspec.review.playing.tapes import TERMINAL, Rows, Tape
from tdspec.review.playing.worlds import World

# A row for each state, with the terminal state's last. A cell that is not in the table yet is None.
Grid = tuple[tuple[Any, ...], ...]
Snapshot = tuple[Grid, ...]
Readings = dict[Locator, float]
_IDLE_AFTER = 10
_EARLY = 300  # steps; later on, a step size may have decayed to nothing


@dataclass(slots=True)
class Transition:
    """`first` and `last` mark the episodes that the learner played, which may differ from those on the tape."""

    state: int
    action: int
    reward: float
    next_state: int
    terminated: bool
    truncated: bool
    first: bool
    last: bool
    before: Snapshot
    after: Snapshot
    next_action: int | None  # the one taken, when the episode went on
    restart: int | None  # where the next episode began, when this one ended
    readings: Readings
    later_readings: Readings
    number: int  # its place on the tape
    legal: tuple[bool, ...] | None = None
    next_legal: tuple[bool, ...] | None = None
    absent: tuple[bool, ...] = ()  # the cells of s' that were not in the table yet
    first_visit: bool = False
    earned: float = 0.0
    pays_for_ending: bool = False  # it terminated, with a reward that its environment pays only then
    counts: Grid = ()  # the learner's own count of visits to each pair, after the step

    @property
    def is_at_an_end(self) -> bool:
        return self.last or self.terminated or self.truncated


@dataclass
class Recording:
    tape: Tape
    transitions: list[Transition]
    evaluates: bool = False  # some episodes were left out because nothing was learned in them


@dataclass
class Recorder:
    """An observer that reads the chosen tables, and the numbers that look like hyperparameters."""

    tables: Sequence[Table]
    states: Sequence[int]
    world: World
    watched: Sequence[Locator]
    counts: Table | None = None
    frames: list[tuple[Snapshot, Snapshot, Readings, Grid]] = field(default_factory=list)
    inner_readings: Readings = field(default_factory=dict)  # since the last step

    def __post_init__(self) -> None:
        self.paths = list(map(self._paths, self.tables))
        self._count_reader = GridReader(self._paths(self.counts) if self.counts else [])
        self._before_detour: Snapshot | None = None
        self._held: list[Any] = []
        self._replaced: Any = self
        self._learning: set[Site] = {site for table in self.tables for site in table.sites}
        self._still: Counter[Site] = Counter()
        self._readers = [GridReader(paths) for paths in self.paths]
        self._terminal_row: tuple[float, ...] = ()
        self._plants: dict[int, Sequence[Rows]] | None = None

    def _paths(self, table: Table) -> list[list[Path | None]]:
        actions, layout = range(len(self.world.actions)), table.layout
        return [[layout.path(s, a) if s in layout.rows else None for a in actions] for s in (*self.states, TERMINAL)]

    def _objects(self, deck: Deck) -> list[Any]:
        objects = [deck.scope.resolve(table.locator) for table in self.tables]
        # Some learners flip Double Q's coin by swapping the two names.
        if len(self._held) == 2 and objects[0] is self._held[1] and objects[1] is self._held[0]:
            return self._held
        if len(self._held) == 1 and self._held[0] is not None and objects[0] is not self._held[0]:
            deck.habits.shares_a_name |= objects[0] is self._replaced
            if deck.habits.shares_a_name:
                return self._held
            self._replaced = self._held[0]
        self._held = objects
        return objects

    def read(self, deck: Deck) -> Snapshot:
        tables = [reader.read(table) for reader, table in zip(self._readers, self._objects(deck), strict=True)]
        return tuple([(*rows[:-1], self._terminal_row) for rows in tables] if self._terminal_row else tables)

    def _plant_elsewhere(self, deck: Deck, value: float) -> None:
        for table, paths in zip(self._objects(deck), self.paths, strict=True):
            fill_except(table, {path for row in paths for path in row if path}, value)
        self._terminal_row = (value,) * len(self.world.actions)

    def _plant(self, deck: Deck, values: Sequence[Rows], present: Snapshot) -> None:
        for table, paths, rows, old_rows in zip(self._objects(deck), self.paths, values, present, strict=False):
            for row_paths, row, old_row in zip(paths, rows, old_rows, strict=False):
                for path, value, old in zip(row_paths, row, old_row, strict=False):
                    # A cell at minus infinity marks an illegal action.
                    if path and old not in (None, value) and abs(old) < 1e8:
                        write_cell(table, path, value)

    def on_reset(self, deck: Deck) -> None:
        if not deck.moves and deck.tape.plants and deck.tape.plants[0][0] == 0:
            self._plant(deck, deck.tape.plants[0][1], self.read(deck))

    def on_detour(self, deck: Deck) -> None:
        self._before_detour = self._before_detour or self.read(deck)

    def on_step(self, deck: Deck, move: Move | None) -> None:
        planted = self.read(deck)
        found, self._before_detour = self._before_detour or planted, None
        if self._plants is None:
            self._plants = dict(deck.tape.plants)
        if move and len(deck.moves) in self._plants:
            self._plant(deck, self._plants[len(deck.moves)], planted)
            # A row that is made on demand exists only once an episode has ended in it.
            if deck.tape.elsewhere is not None and any(earlier.step.terminated for earlier in deck.moves):
                self._plant_elsewhere(deck, deck.tape.elsewhere)
            planted = self.read(deck)
        if self.frames:
            self._note_site(deck, deck.moves[-1].site, found != self.frames[-1][1])
        values = {locator: deck.scope.resolve(locator) for locator in self.watched}
        readings = {
            locator: float(value) for locator, value in values.items() if isinstance(value, float | int | np.number)
        }
        counts = self._count_reader.read(deck.scope.resolve(self.counts.locator)) if self.counts else ()
        self.frames.append((found, planted, self.inner_readings | readings, counts))
        self.inner_readings.clear()

    def _note_site(self, deck: Deck, site: Site, learned: bool) -> None:
        if learned:
            self._learning.add(site)
        elif site not in self._learning:
            self._still[site] += 1
            if self._still[site] >= _IDLE_AFTER:
                deck.habits.idle_sites.add(site)

    def _index(self, action: Any) -> int:
        if action not in self.world.actions:
            message = f"It took the action {action!r}, which is not among {self.world.actions}."
            raise Inconclusive("unknown-action", message, ADAPTER_ADVICE)
        return self.world.actions.index(action)

    def recording(self, deck: Deck) -> Recording:
        episodes: list[list[Transition]] = []
        for number, move in enumerate(deck.moves[: len(self.frames) - 1]):
            following = deck.moves[number + 1] if number + 1 < len(deck.moves) else None
            last = following.fresh if following else deck.ended_fresh
            next_action = following.action if following else deck.last_action
            step, (_, before, readings, _), (after, _, later, counts) = move.step, *self.frames[number : number + 2]
            restart = following.state if following else deck.next_start()
            transition = Transition(
                move.state, self._index(move.action), step.reward, step.next_state, step.terminated,
                step.truncated, move.fresh, last, before, after,
                None if last or next_action is None else self._index(next_action), restart if last else None,
                readings, later, number,
                deck.sample(self.world, move.state).legal, deck.sample(self.world, step.next_state).legal,
                pays_for_ending=step.terminated and step.reward in self.world.end_rewards, counts=counts,
            )  # fmt: skip
            if move.fresh or not episodes:
                episodes.append([])
            else:
                transition.earned = episodes[-1][-1].earned + episodes[-1][-1].reward
            episodes[-1].append(transition)
        kept = self._without_evaluations(deck, episodes)
        return Recording(deck.tape, [step for episode in kept for step in episode], len(kept) < len(episodes))

    def _without_evaluations(self, deck: Deck, episodes: list[list[Transition]]) -> list[list[Transition]]:
        """Learning nothing from a short episode may be a fault, unless some long ones are passed over as well."""
        lessons = list(map(_teaches, episodes))
        shortest = min(map(len, compress(episodes, lessons)), default=math.inf)
        kept = []
        for episode, teaches in zip(episodes, lessons, strict=True):
            is_long = sum(bool(step.reward) for step in episode) > 3
            in_training = deck.moves[episode[0].number].site in self._learning
            if not teaches and in_training and is_long and len(episode) > shortest and episode[0].number < _EARLY:
                deck.habits.skips_episodes = True
            if teaches or (in_training and not (is_long or deck.habits.skips_episodes)):
                kept.append(episode)
        return kept


def _teaches(episode: list[Transition]) -> bool:
    return any(new if old is None else old != new for step in episode for old, new in cell_pairs(step))


def cell_pairs(step: Transition) -> list[tuple[Any, Any]]:
    """The old and new value of each cell in the rows that differ."""
    tables = zip(step.before, step.after, strict=True)
    rows = [(old, new) for before, after in tables for old, new in zip(before, after, strict=True) if old != new]
    return [pair for old, new in rows for pair in zip(old, new, strict=True)]
