"""Recognising the functions and methods of a learner that has no loop of its own."""

import ast
import inspect
import re
from types import CodeType
from typing import Any

from tdspec.review.roles import part_of, parts_by_name, role_of
from tdspec.review.signatures import EMPTY, parameters_of
from tdspec.review.subjects.formulas import bundle_parameter, on_whole_states, state_components, value_parameters
from tdspec.review.subjects.outline import nested, tree_of

_UPDATES = "update|learn|train|observe|backup|step|fit|feedback|improve"
_ACTS = (
    "^(?:choose|select|get|pick|take|sample|decide|act$|action$|policy$|behav)|eps|e_?greedy|action|(?:^|_)act|policy"
)
_NOT_ACTS = (
    "best|prob|value|max|random|legal|valid|possible|optimal|update|^greedy|_greedy_action|exploit|predict|_q|check"
)
_NOT_BOUNDARIES = "^_|run|play|train|^get|(?:update|decay)_?(?:tr|el)"
_BOUNDARIES = "trace|elig|episode|decay|anneal|^(?:reset|start|begin|end|finish)$|(?:update|reduce|decrease)_?eps"


def transition_parts(function: Any) -> dict[str, str]:
    """Which part of a transition each parameter takes. Names that say nothing take what is left, in the usual order."""
    parameters = [entry for entry in parameters_of(function) if entry.name != "self"]
    parts = parts_by_name([entry.name for entry in parameters])
    unknown = [
        e.name for e in parameters if e.name not in parts and role_of(e.name) in (None, "n") and e.default is EMPTY
    ]
    free = [part for part in ("state", "action", "reward", "next_state") if part not in parts.values()]
    if free and len(unknown) >= len(free):
        spare = ["next_action", "done"] if len(unknown) - len(free) > 1 else ["done"]
        parts |= zip(unknown, free + spare, strict=False)
    if "next_state" not in parts.values() and "action" not in parts.values():
        parts = {name: "next_state" if part == "state" else part for name, part in parts.items()}
    return parts


def is_update(name: str, function: Any, is_method: bool) -> bool:
    if inspect.isroutine(function) and (bundle_parameter(function) or (value_parameters(function) and not is_method)):
        return True
    if components := state_components(function):
        function = on_whole_states(function, components, components.values())
    parts = set(transition_parts(function).values())
    named = {part_of(entry.name) for entry in parameters_of(function)}
    if is_method:
        return {"reward", "next_state"} <= parts and ("reward" in named or bool(re.search(_UPDATES, name.lower())))
    return {"state", "action", "reward", "next_state"} <= parts and len(named & {"state", "action", "reward"}) > 0


def defines_update(code: CodeType) -> bool:
    """Whether a function has another inside it that takes a reward."""
    return any("reward" in map(part_of, inner.co_varnames[: inner.co_argcount]) for inner in list(nested(code))[1:])


def as_agent(made: Any) -> Any:
    """An object whose methods are the functions that a factory returned."""
    items = made.values() if isinstance(made, dict) else made if isinstance(made, tuple | list) else [made]
    return type("Closures", (), {item.__name__: staticmethod(item) for item in items if inspect.isfunction(item)})()


def members(owner: Any) -> dict[str, Any]:
    """The functions of a class, an instance or a module."""
    kind = owner if inspect.isclass(owner) or inspect.ismodule(owner) else type(owner)
    names = [name for name in dir(kind) if not name.startswith("__") and inspect.isfunction(getattr(kind, name, None))]
    return {name: getattr(owner, name) for name in names}


def update_methods(owner: Any) -> list[str]:
    """The likeliest first."""
    found = {name: method for name, method in members(owner).items() if is_update(name, method, is_method=True)}
    return sorted(found, key=lambda name: (name.startswith("_"), not re.search(_UPDATES, name.lower()), len(name)))


def sounds_like_acting(name: str) -> bool:
    return bool(re.search(_ACTS, name.lower()))


def is_surely_a_policy(name: str) -> bool:
    return bool(re.search("(?:choose|select|get|sample|pick)_?action|^act$|^policy$|greedy", name.lower()))


def act_methods(owner: Any, keeps_state: bool) -> list[str]:
    """An agent that `keeps_state` need not be told where it is."""
    found = []
    for name, method in members(owner).items():
        parts = [
            part_of(entry.name) for entry in parameters_of(method) if entry.default is EMPTY and entry.name != "self"
        ]
        if (parts or keeps_state) and "action" not in parts and "reward" not in parts and sounds_like_acting(name):
            found.append(name)
    usable = [name for name in found if not re.search(_NOT_ACTS, name.lower()) or "eps" in name.lower()]
    return sorted(
        usable, key=lambda name: (name.startswith("_"), not re.search("eps|choose|select|sample|action", name.lower()))
    )


def start_method(owner: Any) -> str | None:
    """A method that is shown an episode's first state."""
    for name, method in members(owner).items():
        needed = [part_of(entry.name) for entry in parameters_of(method) if entry.default is EMPTY]
        if needed == ["state"] and re.search("reset|start|begin|first|new_?ep|init_?ep", name.lower()):
            return name
    return None


def boundary_methods(owner: Any) -> list[str]:
    """Methods that a loop would call between episodes."""
    return [
        name
        for name, method in members(owner).items()
        if re.search(_BOUNDARIES, name.lower())
        and not re.search(_NOT_BOUNDARIES, name.lower())
        and all(entry.default is not EMPTY for entry in parameters_of(method))
    ]


def sentinel_of(function: Any, parts: dict[str, str]) -> dict[str, Any]:
    """The constants, if any, that stand for the next state or action when the episode is over."""
    sentinels = {}
    for node in ast.walk(tree_of(function)):
        match node:
            case ast.Compare(ast.Name(name), [_], [ast.Constant(str() | None as value)]):
                if parts.get(name) in ("next_state", "next_action"):
                    sentinels[parts[name]] = value
    return sentinels
