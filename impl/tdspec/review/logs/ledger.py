"""The table that a log implies, rebuilt from the values that it records."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, NamedTuple, Self

from tdspec.errors import UsageError, unknown_name
from tdspec.review.catalogue import Update
from tdspec.review.errors import Inconclusive
from tdspec.review.logs.rows import Row

MOST_ACTIONS = 10_000
_RATES = ("alpha", "gamma", "epsilon")
_SETTINGS = (*_RATES, "initial", "actions")


@dataclass(frozen=True)
class Assumptions:
    """What the rows do not say: taken from the settings, or else from the head of the log."""

    actions: tuple[str, ...]
    initial: float
    alpha: float  # NaN where every row gives its own
    gamma: float
    epsilon: float | None
    sequential: bool  # each row follows on from the last, so the next action can be read from the next row

    @classmethod
    def of(cls, head: Sequence[Row], settings: Mapping[str, Any]) -> Self:
        _check(settings)
        if missing := [name for name in _RATES[:2] if name not in settings and getattr(head[0], name) is None]:
            flags = " ".join(f"--set {name}=VALUE" for name in missing)
            message = f"The log does not say what {' and '.join(missing)} it used."
            raise Inconclusive("unbound-parameter", message, f"Pass {flags}, or add a column for each.")
        follows = [row.next_state == after.state for row, after in pairwise(head) if not _ends(row, after)]
        return cls(
            _actions(head, settings.get("actions")),
            float(settings.get("initial", head[0].old_value or 0)),
            settings.get("alpha", math.nan),
            settings.get("gamma", math.nan),
            settings.get("epsilon"),
            sequential=follows.count(False) <= len(follows) // 10,
        )


def _check(settings: Mapping[str, Any]) -> None:
    for name, value in settings.items():
        if name not in _SETTINGS:
            raise unknown_name("setting for a log", name, _SETTINGS)
        low, high = (0, 1) if name in _RATES else (1, MOST_ACTIONS) if name == "actions" else (-1e300, 1e300)
        if type(value) not in ((int,) if name == "actions" else (int, float)) or not low <= value <= high:
            raise UsageError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")


def _actions(head: Sequence[Row], count: int | None) -> tuple[str, ...]:
    """Numbered actions run from 0, or from 1 if no 0 is seen. An action never taken still has its first value."""
    seen = list(dict.fromkeys(label for row in head for label in (row.action, row.next_action) if label is not None))
    count = count or max((len(row.next_mask) for row in head if row.next_mask), default=0)
    if all(label.isascii() and label.isdigit() and int(label) <= MOST_ACTIONS for label in seen):
        low, high = min(map(int, seen)), max(map(int, seen))
        first = int(low > 0 and high >= count)
        seen = [str(action) for action in range(first, max(high + 1, first + count))]
    if count and len(seen) > count:
        raise UsageError(f"it has {len(seen)} actions, but --set actions or next_mask allows for {count}.")
    return (*seen, *(f"untaken {place}" for place in range(len(seen), count)))


def _ends(row: Row, after: Row) -> bool:
    return row.terminated or row.truncated or row.done or row.episode != after.episode or row.run != after.run


class Entry(NamedTuple):
    """A row with the values that it read. The names are those of `Update` and of the targets' parameters.

    The rows of values are the ledger's own, and change when the next entry is drawn: `kept` copies them.
    """

    row: list[float]
    action: int
    reward: float
    next_row: list[float]
    next_action: int | None
    terminated: bool
    truncated: bool
    alpha: float
    gamma: float
    epsilon: float
    other_row: list[float]
    evaluator_row: list[float]
    legal: tuple[bool, ...] | None
    source: Row
    number: int
    tie_draw: float = 0.0

    def kept(self) -> Entry:
        return Entry(*(field.copy() if isinstance(field, list) else field for field in self))  # type: ignore[arg-type]

    def update(self) -> Update:
        return Update(*self[: Entry._fields.index("source")])  # type: ignore[arg-type]


def entries(rows: Iterable[Row], given: Assumptions) -> Iterator[Entry]:
    """Memory follows the size of the table, not the length of the log."""
    places = {label: place for place, label in enumerate(given.actions)}
    tables: list[dict[str, list[float]]] = [defaultdict(lambda: [given.initial] * len(places)) for _ in range(2)]
    table_labels: dict[str | None, int] = {}
    unused: list[float] = []

    def place_of(label: str, line: int) -> int:
        if len(places) >= MOST_ACTIONS:
            raise UsageError(f"by line {line} it has over {MOST_ACTIONS:,} actions. A table needs discrete ones.")
        for values in chain(*(table.values() for table in tables)):
            values.append(given.initial)
        return places.setdefault(label, len(places))

    ended: list[Any] = [None]
    for number, (row, after) in enumerate(pairwise(chain(rows, ended)), start=1):
        action = places[row.action] if row.action in places else place_of(row.action, row.line)
        following = row.next_action
        if given.sequential and after and after.state == row.next_state and not _ends(row, after):
            following = after.action
        if following is not None and following not in places:
            place_of(following, row.line)
        which = table_labels.setdefault(row.table, len(table_labels))
        if which > 1:
            raise UsageError(f"line {row.line} names a third table, {row.table!r}. Double Q has two.")
        if row.next_mask and len(row.next_mask) != len(places):
            raise UsageError(f"line {row.line} has a next_mask of {len(row.next_mask)}, for {len(places)} actions.")
        own, other = tables[which], tables[1 - which]
        values = own[row.state]
        yield Entry(
            values,
            action,
            row.reward,
            own[row.next_state],
            None if following is None else places[following],
            row.terminated or (row.done and not row.truncated),
            row.truncated,
            given.alpha if row.alpha is None else row.alpha,
            given.gamma if row.gamma is None else row.gamma,
            given.epsilon or 0.0 if row.epsilon is None else row.epsilon,
            unused if row.table is None else other[row.state],
            unused if row.table is None else other[row.next_state],
            row.next_mask if row.next_mask and any(row.next_mask) else None,
            row,
            number,
        )
        values[action] = row.value
        if after and after.run != row.run:
            own.clear()
            other.clear()
