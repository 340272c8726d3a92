"""Finding how to drive a learner by trial: each guess is a named choice, and only choices that were reached vary."""

from collections import deque
from collections.abc import Iterator, Sequence

_MOST_TRIALS = 96


class Choices:
    """After each trial, set `outcome` to how it failed."""

    def __init__(self) -> None:
        self.picks: dict[str, int] = {}
        self.outcome = ""
        self._reached: dict[str, int] = {}

    def pick[Option](self, name: str, options: Sequence[Option]) -> Option:
        """The option for this trial. The likeliest comes first."""
        self._reached[name] = len(options)
        return options[min(self.picks.get(name, 0), len(options) - 1)]

    def trials(self) -> Iterator[None]:
        """Set up each combination in turn, following first those that fail in a new way. Break off to keep one."""
        promising: deque[tuple[dict[str, int], str]] = deque([({}, "")])
        others: deque[tuple[dict[str, int], str]] = deque()
        tried: list[dict[str, int]] = []
        outcomes = set()
        while (promising or others) and len(tried) < _MOST_TRIALS:
            picks, varied = (promising or others).popleft()
            if picks in tried:
                continue
            tried.append(picks)
            self.picks, self._reached = picks, {}
            yield
            for name, count in reversed(self._reached.items()):
                if (option := picks.get(name, 0) + 1) < count:
                    queue = promising if name == varied or self.outcome not in outcomes else others
                    queue.append(({**picks, name: option}, name))
            outcomes.add(self.outcome)
