"""Looking at a learner's variables from inside its call to the environment."""

import sys
from array import array
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Real
from types import FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np

from tdspec.review.origin import is_local, is_local_module
from tdspec.review.playing.cells import is_array

Site = tuple[tuple[str, int], ...]  # the function and line of each call that led to a step, innermost first
_DEPTH = 4
_OPAQUE = ("numpy", "pandas", "jax", "torch", "gymnasium", "logging", "threading", "builtins", "tdspec.review.playing",
           "tdspec.review.subjects", "_pytest", "typing", "pathlib", "scipy")  # fmt: skip
_NEUTRAL = ("value", "val", "current", "current_value")
_PLUMBING = ("tdspec.review.playing.", "gymnasium.core", "gymnasium.wrappers.")


@dataclass(frozen=True)
class Locator:
    """The way to a value: a function on the stack, one of its variables, then attributes and items."""

    function: str
    is_global: bool
    name: str
    route: tuple[tuple[str, Any], ...] = ()

    def then(self, kind: str, key: Any) -> Locator:
        return Locator(self.function, self.is_global, self.name, (*self.route, (kind, key)))

    @property
    def last_name(self) -> str:
        """The last name on the way that says anything: epsilon.value is an ε."""
        names = (key for _, key in reversed(self.route) if isinstance(key, str) and key.strip("_") not in _NEUTRAL)
        return next(names, self.name)

    def __str__(self) -> str:
        return self.name + "".join(
            f"[{key!r}]" if kind in ("item", "slice") else f".{key}" for kind, key in self.route if kind != "rows"
        )


def _follow(value: Any, kind: str, key: Any) -> Any:
    if kind == "closure":
        return value.__closure__[value.__code__.co_freevars.index(key)].cell_contents
    if kind == "slice":
        return np.moveaxis(np.asarray(value), key[0], 0)[key[1]]
    if kind == "rows":
        return np.asarray(value).reshape(-1, key)
    if kind == "item":
        return value.get(key) if isinstance(value, Mapping) else value[key]
    return getattr(value, key)


def _is_flat_table(value: Any, actions: int) -> bool:
    return len(value) % actions == 0 and len(value) >= 4 * actions and (is_array(value) or isinstance(value[0], Real))


def _parts(value: Any, actions: int) -> Iterator[tuple[str, Any]]:
    """The routes from a value to whatever it holds that might be a table or a hyperparameter."""
    kind = type(value)
    if kind is FunctionType:
        if is_local(value.__code__.co_filename):
            yield from (("closure", name) for name in value.__code__.co_freevars)
    elif kind is ModuleType:
        if is_local_module(value):
            yield from (("attribute", name) for name in vars(value) if not name.startswith("__"))
    elif isinstance(value, tuple) and hasattr(kind, "_fields"):
        yield from (("attribute", name) for name in kind._fields)
    elif isinstance(value, list | array) and _is_flat_table(value, actions):
        yield "rows", actions
    elif isinstance(value, list | tuple):
        yield from (("item", place) for place in range(2) if len(value) == 2)
    elif isinstance(value, Mapping):
        if len(value) == 2 or (len(value) < 40 and all(isinstance(key, str) for key in value)):
            yield from (("item", key) for key in value)
    elif is_array(value):
        if len(value.shape) == 1 and _is_flat_table(value, actions):
            yield "rows", actions
        if len(value.shape) > 2:
            yield from (("slice", (axis, half)) for axis in (0, 1, -1) if value.shape[axis] == 2 for half in (0, 1))
    elif isinstance(value, type):
        if value.__module__ in sys.modules and is_local_module(sys.modules[value.__module__]):
            yield from (("attribute", name) for name, entry in vars(value).items() if isinstance(entry, int | float))
    elif not kind.__module__.startswith(_OPAQUE):
        shared = [name for name, entry in vars(kind).items() if isinstance(entry, int | float | dict | np.ndarray)]
        names = [*getattr(value, "__dict__", ()), *getattr(kind, "__slots__", ()), *shared]
        yield from (("attribute", name) for name in names if not name.startswith("__"))


class Scope:
    """Keeps the latest frame of each function, whose variables stay readable after it returns."""

    def __init__(self, boundary: FrameType) -> None:
        self._boundary = boundary
        self.frames: dict[str, FrameType] = {}

    def enter(self, frame: FrameType | None) -> Site:
        site = []
        while frame is not None and frame is not self._boundary:
            if not frame.f_globals.get("__name__", "").startswith(_PLUMBING):
                name = frame.f_code.co_qualname
                self.frames[name] = frame
                site.append((name, frame.f_lineno))
            frame = frame.f_back
        return tuple(site)

    def resolve(self, locator: Locator) -> Any:
        """The value, or None while there is none."""
        try:
            frame = self.frames[locator.function]
            value = (frame.f_globals if locator.is_global else frame.f_locals)[locator.name]
            for kind, key in locator.route:
                value = _follow(value, kind, key)
        except LookupError, AttributeError, TypeError, ValueError:
            return None
        return value

    def assign(self, locator: Locator, value: float) -> None:
        """Set an attribute or a global. A function's own variables are out of reach."""
        if locator.route and locator.route[-1][0] == "attribute":
            with suppress(AttributeError):
                setattr(self.resolve(replace(locator, route=locator.route[:-1])), locator.route[-1][1], value)
        elif locator.is_global and not locator.route and locator.function in self.frames:
            self.frames[locator.function].f_globals[locator.name] = value

    def variables(self, actions: int) -> Iterator[tuple[Locator, Any]]:
        """Everything in reach, breadth first. An object is opened once, under the first name that it is met by."""
        queue: list[tuple[Locator, Any]] = []
        for function, frame in self.frames.items():
            # Arguments and locals are listed in the order in which the function first mentions them.
            if frame.f_locals is not frame.f_globals:
                queue += [(Locator(function, False, name), value) for name, value in frame.f_locals.items()]
        for function, frame in {id(f.f_globals): (n, f) for n, f in self.frames.items()}.values():
            if is_local(frame.f_code.co_filename):
                names = [name for name in frame.f_globals if not name.startswith("__")]
                queue += [(Locator(function, True, name), frame.f_globals[name]) for name in names]
        opened = set()
        for locator, value in queue:
            yield locator, value
            if len(locator.route) < _DEPTH and id(value) not in opened and not isinstance(value, int | float | str):
                opened.add(id(value))
                if not (locator.route and locator.route[-1][0] == "slice"):
                    inner = [locator.then(kind, key) for kind, key in _parts(value, actions)]
                    queue += [(route, self.resolve(route)) for route in inner]
