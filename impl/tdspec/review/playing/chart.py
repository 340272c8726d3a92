"""Choosing the moves of a walk: by chance at first, and then by heading for whatever has not been tried."""

import random
from collections import defaultdict


class Chart:
    def __init__(self) -> None:
        self._draw = random.Random(0)
        self._open: dict[str, list[int]] = {}
        self._leads_to: dict[str, dict[int, str]] = defaultdict(dict)

    def note(self, state: str, action: int, next_state: str) -> None:
        self._leads_to[state][action] = next_state

    def _towards_the_untried(self, start: str) -> int | None:
        queue: list[tuple[str, int | None]] = [(start, None)]
        reached = {start}
        for state, first in queue:
            for action in self._open.get(state, ()):
                way, next_state = action if first is None else first, self._leads_to[state].get(action)
                if next_state is None:
                    return way
                if next_state not in reached:
                    reached.add(next_state)
                    queue.append((next_state, way))
        return None

    def choose(self, state: str, actions: list[int], is_lost: bool) -> int:
        self._open[state] = actions
        planned = self._towards_the_untried(state) if is_lost else None
        return self._draw.choice(actions) if planned is None else planned
