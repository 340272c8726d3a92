"""The first run: watch every variable in reach, and see which of them behave like a table of action values."""

from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from tdspec.review.playing.cells import Contents, changes, contents
from tdspec.review.playing.deck import Deck, Move
from tdspec.review.playing.layout import ACTION, Layout, Visit, columns_of, fill, find_layout
from tdspec.review.playing.scope import Locator, Site
from tdspec.review.playing.worlds import World
from tdspec.review.roles import part_of, role_of

WATCHED_ROLES = ("alpha", "gamma", "epsilon", "current-epsilon", "lam", "temperature", "n")


@dataclass
class Table:
    """A variable whose cells change with the state and action."""

    locator: Locator
    layout: Layout
    follows_reward: bool
    sites: set[Site]
    columns: list[Any]
    initial: float | None  # the one value that untouched cells hold, NaN if they differ, None if there are none
    has_zero_row: bool

    @property
    def rank(self) -> tuple[bool, ...]:
        return not self.follows_reward, role_of(self.locator.last_name) != "table", not self.layout.direct


@dataclass
class Survey:
    """An observer that copies everything each time the state or the calling site changes."""

    longest_stay: int | None = None
    pictures: list[dict[Locator, Contents]] = field(default_factory=list)
    stays: list[list[Move]] = field(default_factory=list)
    numbers: dict[Locator, float] = field(default_factory=dict)
    owners: dict[Locator, type] = field(default_factory=dict)
    aliases: dict[Locator, set[str]] = field(default_factory=dict)  # a table's other names at the start

    def on_reset(self, deck: Deck) -> None:
        pass

    def on_detour(self, deck: Deck) -> None:
        pass

    def on_step(self, deck: Deck, move: Move | None) -> None:
        last = self.stays[-1][-1] if self.stays else None
        if (
            move
            and last
            and (move.state, move.site) == (last.state, last.site)
            and len(self.stays[-1]) != self.longest_stay
        ):
            self.stays[-1].append(move)
            return
        self._photograph(deck)
        self.stays += [[move]] if move else []

    def _photograph(self, deck: Deck) -> None:
        picture: dict[Locator, Contents] = {}
        known = self.pictures[-1] if self.pictures else {}
        seen: dict[int, Locator] = {}
        # A name that held the object from the start is preferred to one that borrows it for a step.
        for locator, value in sorted(
            deck.scope.variables(len(deck.world.actions) if deck.world else 1), key=lambda entry: entry[0] not in known
        ):
            if isinstance(value, Real) and not isinstance(value, bool):
                self.numbers.setdefault(locator, float(value))
            elif id(value) not in seen and (copied := contents(value)) is not None:
                seen[id(value)] = locator
                picture[locator] = copied
            elif id(value) in seen and not self.pictures and role_of(locator.last_name) == "table":
                self.aliases.setdefault(seen[id(value)], set()).add(locator.last_name)
            else:
                self.owners[locator] = type(value)
        self.pictures.append(picture)

    def watched(self) -> list[Locator]:
        """The numbers worth reading at every step."""
        return [
            locator
            for locator in self.numbers
            if role_of(locator.last_name) in WATCHED_ROLES or part_of(locator.last_name) == "reward"
        ]

    def tables(self, world: World) -> list[Table]:
        """The likeliest first."""
        found = [table for locator in self.pictures[-1] if (table := self._table(locator, world))]
        return sorted(found, key=lambda table: table.rank)

    def visit_counts(self, table: Table) -> Table | None:
        """A variable in the same form as this table, whose cells rise by whole numbers where it is visited."""
        start, end = self.pictures[0], self.pictures[-1]
        learned = changes(start.get(table.locator), end[table.locator]).keys()
        for locator in end:
            rises = {path: (old or 0, new) for path, (old, new) in changes(start.get(locator), end[locator]).items()}
            if len(learned & rises.keys()) > len(learned) / 2 and all(
                old <= new == round(new, 0) for old, new in rises.values()
            ):
                return replace(table, locator=locator) if locator != table.locator else None
        return None

    def _table(self, locator: Locator, world: World) -> Table | None:
        if role_of(locator.last_name) == "traces" and len(locator.last_name) > 1:
            return None
        if locator not in self.pictures[min(1, len(self.pictures) - 1)] and locator not in self.pictures[-2]:
            return None
        visits, sites = [], set()
        for stay, old, new in zip(self.stays, self.pictures, self.pictures[1:], strict=False):
            changed = changes(old.get(locator), new[locator]) if locator in new else {}
            first, actions = stay[0], {move.action for move in stay}
            visits.append(Visit(first.state % len(world.samples), actions, changed, first.step.reward, first.fresh))
            sites |= {stay[0].site} if any(before is not None or after for before, after in changed.values()) else set()
        final = self.pictures[-1][locator]
        names = [] if isinstance(final, np.ndarray) else [path[-1] for path in islice(final, len(world.actions))]
        layout = find_layout(visits, world, names if all(isinstance(name, str) for name in names) else [])
        if layout is None:
            return None
        pulls = [pull for visit in visits if (pull := _pull(visit, layout))]
        follows_reward = abs(sum(pulls)) == len(pulls) > 1
        if not follows_reward and all(after % 1 == 0 and after >= 0 for v in visits for _, after in v.changed.values()):
            return None  # a count of visits
        if isinstance(final, np.ndarray):
            start = next(picture[locator] for picture in self.pictures if locator in picture)
            axis = next(iter(layout.rows.values())).index(ACTION)
            columns, has_zero_row = (
                list(range(final.shape[axis])),
                bool(np.all(np.asarray(start) == 0, axis=axis).any()),
            )
            untouched = np.asarray(start).ravel()[:5000].tolist()
        else:
            columns = columns_of(layout, list(final))
            start = self.pictures[0].get(locator, {})
            given, made = list(start.values()), _untouched(visits, layout, world)  # type: ignore[union-attr]
            # The rows that are there from the start may be only the terminal ones.
            grew = any(old is None for visit in visits for old, _ in visit.changed.values())
            untouched, has_zero_row = made if grew else given, [*given, *made].count(0) >= len(columns)
        return Table(locator, layout, follows_reward, sites, columns, _common(untouched), has_zero_row)


def _untouched(visits: list[Visit], layout: Layout, world: World) -> list[float]:
    """The values of cells that appeared without their action being taken."""
    values = []
    for visit in visits:
        if visit.state in layout.rows:
            for action, label in enumerate(world.actions):
                old, new = visit.changed.get(layout.path(visit.state, action), (0.0, 0.0))
                values += [new] if old is None and label not in visit.actions else []
    return values


def _common(values: list[float]) -> float | None:
    counts = Counter(value for value in values if abs(value) < 1e8)
    if not counts:
        return None
    value, count = counts.most_common(1)[0]
    # One value alone is taken for a constant only if somebody could have typed it.
    return value if count > counts.total() / 2 and (count > 1 or value == round(value, 3)) else float("nan")


def _pull(visit: Visit, layout: Layout) -> int:
    """1 if the state's values moved towards its rewards, and -1 if they moved away."""
    if visit.state not in layout.rows:
        return 0
    row = layout.rows[visit.state]
    moved = sum(
        new - (old or 0) for path, (old, new) in visit.changed.items()
        if any(fill(row, column) == path for column in columns_of(layout, [path]))
    )  # fmt: skip
    return int(np.sign(np.nan_to_num(round(moved, 9)))) * int(np.sign(visit.reward))
