"""Reading a function's parameters, and calling it with arguments by name."""

import inspect
from annotationlib import Format
from collections.abc import Mapping
from typing import Any

EMPTY: Any = inspect.Parameter.empty


def signature_of(function: Any) -> inspect.Signature:
    """An annotation may name what does not exist when the code runs, such as an import for type checkers."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def parameters_of(function: Any) -> list[inspect.Parameter]:
    """A constructor that takes **keywords is taken to hand them on to its base."""
    try:
        parameters = signature_of(function).parameters.values()
    except TypeError, ValueError:
        return []
    named = {entry.name: entry for entry in parameters if entry.kind not in (entry.VAR_POSITIONAL, entry.VAR_KEYWORD)}
    if inspect.isclass(function) and any(entry.kind is entry.VAR_KEYWORD for entry in parameters):
        named |= {entry.name: entry for entry in parameters_of(function.__mro__[1]) if entry.name not in named}
    return list(named.values())


def call(function: Any, arguments: Mapping[str, Any], parameters: list[inspect.Parameter]) -> Any:
    positional = [entry.name for entry in parameters if entry.kind is entry.POSITIONAL_ONLY and entry.name in arguments]
    return function(*map(arguments.get, positional), **{k: v for k, v in arguments.items() if k not in positional})
