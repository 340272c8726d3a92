"""Working out which cell of a table holds which state and action, from the cells that change."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tdspec.review.playing.cells import Path
from tdspec.review.playing.deck import plain_action
from tdspec.review.playing.tapes import TERMINAL
from tdspec.review.playing.worlds import World

ACTION = type("Action", (), {"__repr__": lambda self: "action"})()  # where the action goes in a path

_FORMS: tuple[Callable[[Any], Path], ...] = (
    lambda state: (state, ACTION),
    lambda state: ((state, ACTION),),
    lambda state: (*state, ACTION),
    lambda state: ((*state, ACTION),),
    lambda state: (str(state), ACTION),
    lambda state: (ACTION, state),
)


@dataclass(frozen=True)
class Visit:
    """A stay in one state: the actions taken there, and the cells that changed meanwhile."""

    state: int
    actions: set[Any]
    changed: dict[Path, tuple[float | None, float]]
    reward: float
    opens_episode: bool


@dataclass(frozen=True)
class Layout:
    """`rows` has a path with a hole for each state. `direct` says that the observation itself is the key."""

    rows: dict[int, Path]
    keys: list[Any]  # the column of each action, which need not be its label
    direct: bool

    def path(self, state: int, action: int) -> Path:
        return fill(self.rows[state], self.keys[action])


def fill(row: Path, column: Any) -> Path:
    return tuple(column if key is ACTION else fill(key, column) if type(key) is tuple else key for key in row)


def _holes(path: Path) -> Iterator[tuple[tuple[int, ...], Path, Any]]:
    """Each way to read one key of the path as the action, the last key first."""
    for place in reversed(range(len(path))):
        key = path[place]
        yield (place,), (*path[:place], ACTION, *path[place + 1 :]), key
        if type(key) is tuple and key:
            for inner in {len(key) - 1: None, 0: None}:
                yield (
                    (place, inner),
                    (*path[:place], (*key[:inner], ACTION, *key[inner + 1 :]), *path[place + 1 :]),
                    key[inner],
                )


def _columns(visit: Visit, world: World, keys: list[Any]) -> set[Any]:
    return {keys[world.actions.index(a)] if a in world.actions else a for a in visit.actions}


def _direct(visits: Sequence[Visit], world: World, keys: list[Any]) -> Layout | None:
    samples = dict(enumerate(world.samples)) | ({TERMINAL: world.terminal} if world.terminal else {})
    for form in _FORMS:
        rows = {}
        for state, sample in samples.items():
            with suppress(TypeError):
                row = form(sample.observation if form is _FORMS[4] else plain_action(sample.observation))
                hash(row)
                rows[state] = row
        hits = [
            visit.state in rows
            and any(fill(rows[visit.state], column) in visit.changed for column in _columns(visit, world, keys))
            for visit in visits
        ]
        if len({visit.state for visit, hit in zip(visits, hits, strict=True) if hit}) > 1 and sum(hits) > 0.8 * len(
            hits
        ):
            return Layout(rows, keys, direct=True)
    return None


def _learned(visits: Sequence[Visit], world: World, keys: list[Any]) -> Layout | None:
    """For states that the learner encodes or bins. Rows touched before are passed over, since traces may linger."""
    example = next(iter(visits[0].changed))
    continued = {visit.state for visit in visits if not visit.opens_episode}
    for hole, _, _ in _holes(example):
        rows: dict[int, Path] = {}
        columns, consistent = set(), True
        for visit in visits:
            found: dict[Path, set[Any]] = {}
            for path, (old, new) in visit.changed.items():
                for place, row, column in _holes(path):
                    if place == hole and row not in rows.values() and (old is not None or new != 0):
                        found.setdefault(row, set()).add(column)
            if len(found) > 1 and visit.opens_episode and visit.state in continued:
                continue  # the first update may have gone astray, and the rest of the episode shows the row
            taken = _columns(visit, world, keys)
            consistent &= len(found) <= 1 and all(used & taken for used in found.values())
            if len(found) == 1 and visit.state not in rows:
                (rows[visit.state], used), *_ = found.items()
                columns |= used
        if consistent and len(rows) > 1 and len(columns) > 1:
            return Layout(rows, keys, direct=False)
    return None


def find_layout(visits: Sequence[Visit], world: World, names: list[Any]) -> Layout | None:
    """Columns may be keyed by the actions' labels, by their numbers, or by `names` in the same order."""
    visits = [visit for visit in visits if visit.changed]
    options = [world.actions, list(range(len(world.actions))), names]
    options = [keys for n, keys in enumerate(options) if len(keys) == len(world.actions) and keys not in options[:n]]
    for method in (_direct, _learned) if len(visits) > 1 else ():
        for keys in options:
            if layout := method(visits, world, keys):
                return layout
    return None


def row_of(layout: Layout, cell: Path) -> Path | None:
    """The row of any cell of the table, whether or not its state is one that the layout knows."""
    example = next(iter(layout.rows.values()))
    place = next(place for place, _, column in _holes(example) if column is ACTION)
    return next((row for hole, row, _ in _holes(cell) if hole == place), None)


def columns_of(layout: Layout, cells: Sequence[Path]) -> list[Any]:
    """The action keys that the table has in the layout's rows."""
    rows = set(layout.rows.values())
    return list(dict.fromkeys(column for path in cells for _, row, column in _holes(path) if row in rows))
