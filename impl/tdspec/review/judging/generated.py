"""Short tapes from Hypothesis: to look for trouble at the edges, and to shrink a failure to its smallest form."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from hypothesis import HealthCheck, Phase, Verbosity, find, settings
from hypothesis import strategies as st
from hypothesis.errors import HypothesisException
from hypothesis.internal.conjecture import providers

from tdspec.review.playing.tapes import Step, Tape

_REWARDS = (1.0, 0.0, -1.0, 2.0, -3.0, 10.0, 0.5)
_ENDS = ((False, False), (False, False), (False, False), (True, False), (False, True), (True, True))


class _Spent(BaseException):
    """The budget of runs is used up."""


def _tapes(states: int, shortest: int, longest: int, seeds: int) -> Any:
    moves = st.tuples(st.integers(0, states - 1), st.sampled_from(_REWARDS), st.sampled_from(_ENDS))

    def build(drawn: list[Any], seed: int) -> Tape:
        # State 1 is the simplest next state, so that the smallest trace is no self-loop.
        return Tape(tuple(Step(0, reward, (state + 1) % states, *end) for state, reward, end in drawn), seed)

    return st.builds(build, st.lists(moves, min_size=shortest, max_size=longest), st.integers(0, seeds))


@contextmanager
def _without_local_constants() -> Iterator[None]:
    """Hypothesis mixes in constants from every loaded module, so a seed would not give the same tapes each time."""
    original = getattr(providers, "_get_local_constants", None)
    if original:
        providers._get_local_constants = providers.Constants
    try:
        yield
    finally:
        if original:
            providers._get_local_constants = original


def _search(strategy: Any, fails: Callable[[Tape], bool], seed: int, examples: int, shrinks: int) -> Tape | None:
    smallest: list[Tape] = []
    results: dict[Tape, bool] = {}
    spent = 0

    def remembered(tape: Tape) -> bool:
        nonlocal spent
        spent += bool(smallest)
        if spent > shrinks:
            raise _Spent
        if tape not in results:
            results[tape] = fails(tape)
            if results[tape] and (not smallest or len(tape.steps) <= len(smallest[-1].steps)):
                smallest.append(tape)
        return results[tape]

    rules = settings(
        max_examples=examples, database=None, deadline=None, derandomize=False, verbosity=Verbosity.quiet,
        phases=(Phase.generate, Phase.shrink), suppress_health_check=list(HealthCheck), backend="hypothesis",
    )  # fmt: skip
    with _without_local_constants(), suppress(_Spent, HypothesisException):
        find(strategy, remembered, settings=rules, random=random.Random(seed))
    return smallest[-1] if smallest else None


def find_trouble(fails: Callable[[Tape], bool], states: int, seed: int) -> Tape | None:
    """Tapes rich in zeros, repeated rewards, self-loops and one-step episodes."""
    # Few tasks can end on the very first step, and much code has no variables for it yet.
    tapes = _tapes(states, 6, 12, 99).map(lambda tape: replace(tape, steps=(Step(0, 1.0, 0), *tape.steps)))
    return _search(tapes, fails, seed, examples=8, shrinks=0)


def find_smallest(fails: Callable[[Tape], bool], states: int, seed: int, plants: Any, longest: int) -> Tape | None:
    strategy = _tapes(states, 1, longest, 7).map(lambda tape: replace(tape, plants=plants))
    return _search(strategy, fails, seed, examples=60, shrinks=30)
