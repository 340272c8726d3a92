"""Update functions that see no table, only values or rows, and those that take a transition as one object."""

import ast
import dataclasses
import functools
import inspect
import re
import sys
from collections.abc import Collection
from typing import Any

import numpy as np

from tdspec.reference.policies import epsilon_greedy_policy
from tdspec.review.playing.choices import Choices
from tdspec.review.roles import algorithm_hint, part_of, parts_by_name, role_of, timing_of
from tdspec.review.signatures import EMPTY, parameters_of
from tdspec.review.subjects.outline import tree_of

_VALUE = re.compile(r"(?i)(?:^|_)(?:q|qs|qsa|qvals?|v|values?|vals?|row|estimate|old|current)(?:\d|_|$)")
_SELECTOR = re.compile("(?i)select|online")
_CHANCES = re.compile("(?i)prob|policy|^pi(?:_|$)")
_BUNDLE = re.compile("(?i)transition|experience|exp|sample|sars[ad]*|step|t|tr")
_TIMING = re.compile(r"(?i)^(?:next|new|old|prev|curr?|current|last)_?|_?(?:next|new|old|prev|prime|\d)$|_$|^n(?=.$)")
_ORDERS = (
    ("state", "action", "reward", "next_state", "done"),
    ("state", "action", "reward", "next_state", "next_action", "done"),
    ("state", "action", "reward", "next_state"),
    ("state", "action", "reward", "next_state", "done", "truncated"),
)


def _signed(wrapper: Any, function: Any, parts: tuple[str, ...], replaced: set[str]) -> Any:
    """Give the wrapper the parameters `parts`, then those of the function that it does not fill itself."""
    kept = [entry for entry in parameters_of(function) if entry.name not in replaced]
    added = [inspect.Parameter(part, inspect.Parameter.KEYWORD_ONLY) for part in parts]
    functools.update_wrapper(wrapper, function)
    wrapper.__signature__ = inspect.Signature(added + [entry.replace(kind=entry.KEYWORD_ONLY) for entry in kept])
    return wrapper


def value_parameters(function: Any) -> tuple[str, str] | None:
    """The names under which a function takes the current and the next value, if it takes those and no states."""
    names = [entry.name for entry in parameters_of(function) if entry.default is EMPTY]
    values = [name for name in names if _VALUE.search(name) and not part_of(name) and role_of(name) in (None, "table")]
    parts = {part_of(name) for name in names}
    values = [name for name in values if len(values) < 3 or not _SELECTOR.search(name)]
    if len(values) != 2 or "reward" not in parts or "state" in parts:
        return None
    current, following = sorted(values, key=lambda name: timing_of(name) + ("max" in name.lower()))
    return current, following


def on_a_table(function: Any, choices: Choices) -> Any:
    """The function as an update of a table. Whether the next value is a row or a number is found by trial."""
    current, following = value_parameters(function) or ("", "")
    names = [entry.name for entry in parameters_of(function)]
    actions = sorted((name for name in names if part_of(name) == "action"), key=timing_of)
    reads_row = any(timing_of(name) <= 0 for name in actions)
    is_row = choices.pick("next value", (True, False))
    greedy = bool(re.search("max|best", following)) or algorithm_hint(function.__name__) == "q-learning"
    told = any(part_of(name) in ("done", "terminated", "continuing") for name in names)
    chances = [name for name in names if _CHANCES.search(name) and role_of(name) != "epsilon"][:1]
    selectors = [name for name in names if _SELECTOR.search(name) and name not in (current, following)][:1]
    extra = ("Q2",) * len(selectors) + ("epsilon",) * bool(chances and "epsilon" not in names)

    def update(
        Q: Any, state: int, action: int, next_state: int, next_action: int, is_terminal: bool, **rest: Any
    ) -> Any:
        next_value = Q[next_state].max() if greedy else Q[next_state, next_action]
        # A function that is given one number, and no flag, leaves the terminal case to its caller.
        rest[following] = Q[next_state].copy() if is_row else float(next_value) * (told or not is_terminal)
        rest[current] = Q[state].copy() if reads_row else float(Q[state, action])
        rest |= dict(zip(actions, map(np.int32, (action, next_action) if reads_row else (next_action,)), strict=False))
        for name in chances:
            epsilon = rest.pop("epsilon") if "epsilon" in extra else rest["epsilon"]
            rest[name] = np.array(epsilon_greedy_policy(Q[next_state].tolist(), epsilon))
        for name in selectors:
            rest[name], rest[following] = Q[next_state].copy(), rest.pop("Q2")[next_state].copy()
        result = function(**rest)
        result = result[0] if isinstance(result, tuple) else result
        return float(result[action] if reads_row and np.ndim(result) else result)

    parts = ("Q", "state", "action", "next_state", "next_action", "is_terminal")
    return _signed(update, function, parts + extra, {current, following, *actions, *chances, *selectors})


class _Bundle(tuple[Any, ...]):
    """A transition that can be unpacked, or read by attribute or by key."""

    fields: dict[str, Any]

    def __getattr__(self, name: str) -> Any:
        part = {"terminated": "done"}.get(part_of(name) or "", part_of(name))
        key = f"next_{part}" if timing_of(name) > 0 else part
        if key not in self.fields:
            raise AttributeError(name)
        return self.fields[key]

    def __getitem__(self, key: Any) -> Any:
        return getattr(self, key) if isinstance(key, str) else super().__getitem__(key)


def bundle_parameter(function: Any) -> str | None:
    names = [entry.name for entry in parameters_of(function)]
    if any(part_of(name) == "reward" for name in names) or not re.search(
        "(?i)update|learn|observe|sarsa|td_|backup", function.__name__
    ):
        return None
    return next((name for name in names if _BUNDLE.fullmatch(name) or _unpacked(function, name)), None)


def _unpacked(function: Any, name: str) -> tuple[str, ...]:
    """The parts that the function unpacks from this parameter, if its own names say what they are."""
    for node in ast.walk(tree_of(function)):
        match node:
            case ast.Assign([ast.Tuple(targets) | ast.List(targets)], ast.Name(source)) if source == name:
                names = [getattr(target, "id", "") for target in targets]
                parts = parts_by_name(names)
                if len(set(parts.values())) == len(names) > 3 and "reward" in parts.values():
                    return tuple(parts[name] for name in names)
    return ()


def _on_fields(function: Any, name: str, kind: Any) -> Any:
    # A discount that comes with the transition is zero where the episode has terminated.
    fields = {
        "discount_t" if role_of(entry.name) == "gamma" else entry.name: entry.name for entry in parameters_of(kind)
    }

    def update(**given: Any) -> Any:
        transition = kind(**{field: given.pop(part) for part, field in fields.items()})
        return function(**given, **{name: transition})

    return _signed(update, function, tuple(fields), {name})


def on_parts(function: Any, choices: Choices) -> Any:
    """The function as one that takes the parts of the transition separately."""
    name = bundle_parameter(function) or ""
    kind = next(entry.annotation for entry in parameters_of(function) if entry.name == name)
    kind = vars(sys.modules[function.__module__]).get(kind) if isinstance(kind, str) else kind
    if hasattr(kind, "_fields") or dataclasses.is_dataclass(kind):
        return _on_fields(function, name, kind)
    order = _unpacked(function, name) or choices.pick("transition", _ORDERS)

    def update(**given: Any) -> Any:
        fields = {part: given.pop(part) for part in order}
        bundle = _Bundle(fields.values())
        bundle.fields = fields
        return function(**given, **{name: bundle})

    return _signed(update, function, order, {name})


def state_components(function: Any) -> dict[str, str]:
    """For an update that takes a state as several numbers, such as x, y, next_x and next_y: each name's successor."""
    names = [entry.name for entry in parameters_of(function) if entry.default is EMPTY and not role_of(entry.name)]
    alike: dict[str, list[str]] = {}
    for name in names:
        if part_of(name) in (None, "state"):
            alike.setdefault(_TIMING.sub("", name), []).append(name)
    pairs = [sorted(pair, key=timing_of) for pair in alike.values() if len(pair) == 2]
    return dict(pairs) if len(pairs) > 1 else {}


def on_whole_states(function: Any, names: Collection[str], later: Collection[str] = ()) -> Any:
    """The function as one that takes `state`, and `next_state` if it has `later` names, as tuples."""

    def whole(state: Any, next_state: Any = (), **rest: Any) -> Any:
        return function(**dict(zip(names, state, strict=True)), **dict(zip(later, next_state, strict=True)), **rest)

    return _signed(whole, function, ("state", "next_state")[: 1 + bool(later)], {*names, *later})


def standard_form(function: Any, choices: Choices) -> Any:
    if value_parameters(function):
        return on_a_table(function, choices)
    if components := state_components(function):
        return on_whole_states(function, components, components.values())
    return on_parts(function, choices) if bundle_parameter(function) else function
