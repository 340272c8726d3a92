"""Where episodes end, in an environment whose step returns no flag to say so."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from tdspec.review.origin import is_own_object

_ENDING = re.compile(
    r"(?i)_?(?:is|at|check)?_?(?:terminal|terminated|goal|end|final|done|game_?over|target|finish(?:ed)?|exit)"
    r"(?:_?(?:state|pos|position|cell|loc|location))?s?"
)


def key_of(observation: Any) -> str:
    """The same for equal observations, whichever number types they are made of."""
    if isinstance(observation, tuple | list | np.ndarray) and np.iterable(observation):
        return str([key_of(part) for part in observation])
    if is_own_object(observation):
        return str(
            {name: str(value) if is_own_object(value) else key_of(value) for name, value in vars(observation).items()}
        )
    return str(observation)


def _endings(owners: Sequence[Any]) -> Iterator[Any]:
    for owner in owners:
        yield from (getattr(owner, name, None) for name in dir(owner) if _ENDING.fullmatch(name))


def _is_like(value: Any, state: Any) -> bool:
    if isinstance(state, tuple | list | np.ndarray):
        return isinstance(value, type(state)) and len(value) == len(state) and np.ndim(value[0]) == np.ndim(state[0])
    return type(value) is type(state)


def named_terminals(owners: Sequence[Any], like: Any) -> list[Any]:
    """The states that an environment or its module holds under a name such as GOAL or terminal_states."""
    found = []
    for value in _endings(owners):
        many = not _is_like(value, like) and isinstance(value, list | tuple | set | dict)
        found += [state for state in (value if many else [value]) if _is_like(state, like)]
    return found


def is_terminal(owners: Sequence[Any], state: Any, first: Any) -> bool:
    """By a sentinel such as None, by a test or a flag of the environment's own, or by a named state."""
    if isinstance(state, str | None) and not isinstance(first, str):
        return True
    for value in _endings([*owners, state] if is_own_object(state) else owners):
        if value is True:
            return True
        for arguments in ((state,), ()) if callable(value) else ():
            with suppress(Exception):
                return bool(value(*arguments))
    return key_of(state) in map(key_of, named_terminals(owners, state))
