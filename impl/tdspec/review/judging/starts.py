"""A learner that encodes its first state in one place and its later states in another may differ on only a few."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from tdspec.review.errors import Inconclusive
from tdspec.review.playing.cells import Contents, Path, changes, contents
from tdspec.review.playing.deck import Deck, Move
from tdspec.review.playing.layout import row_of
from tdspec.review.playing.player import Player
from tdspec.review.playing.survey import Table
from tdspec.review.playing.tapes import Step, Tape

_REWARDS = (90.5, -90.5, 1.5)  # one episode; the first two move a value far more than any other write
_MOST_CELLS = 20_000  # in a dict, which is slow to copy


@dataclass
class _Writes:
    """An observer that notes the row that each step moves."""

    table: Table
    rows: list[Path | None] = field(default_factory=list)
    _last: Any = None

    def on_reset(self, deck: Deck) -> None:
        pass

    def on_detour(self, deck: Deck) -> None:
        pass

    def on_step(self, deck: Deck, move: Move | None) -> None:
        picture: Contents = contents(deck.scope.resolve(self.table.locator))  # type: ignore[assignment]
        if deck.moves:
            changed = {} if picture is None else changes(self._last, picture)
            moved = [path for path, (old, new) in changed.items() if abs(new - (old or 0)) > 3]
            self.rows.append(row_of(self.table.layout, moved[0]) if len(moved) == 1 else None)
        self._last = picture


def misread_starts(player: Player, seed: int) -> dict[str, str]:
    """Open an episode on each start that its environment was seen to give, stay there, and compare the rows moved."""
    table, world = player.tables[0], player.deck.world
    size = len(player.survey.pictures[-1][table.locator])
    if table.layout.direct or not table.follows_reward or not world or world.has_one_start or size > _MOST_CELLS:
        return {}
    steps = [Step(n, gain, n, terminated=gain == _REWARDS[-1]) for n in range(len(world.starts)) for gain in _REWARDS]
    writes, usual = _Writes(table), (world.samples, player.habits.states)
    world.samples, player.habits.states = world.starts, range(len(world.starts))
    try:
        with suppress(Inconclusive):
            player.play_to(Tape(tuple(steps), seed), writes)
    finally:
        world.samples, player.habits.states = usual
    moves = player.deck.moves
    for one, other, first, second in zip(moves, moves[1:], writes.rows, writes.rows[1:], strict=False):
        is_a_stay = one.fresh and not other.fresh and one.state == other.state and one.site == other.site
        if is_a_stay and first and second and first != second:
            return {"start-state-ignored": f"It files one observation under {first} at a start, and {second} later on."}
    return {}
