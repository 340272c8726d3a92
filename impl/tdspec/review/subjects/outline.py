"""What can be told about a program without running it: which names each function reaches."""

import ast
import inspect
import textwrap
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from types import CodeType, ModuleType
from typing import Any

from tdspec.review.origin import is_local, is_local_module
from tdspec.review.playing.envs import STEP_NAMES, step_method
from tdspec.review.roles import part_of


def code_of(function: Any) -> CodeType | None:
    if (
        isinstance(function, staticmethod | classmethod)
        or inspect.isroutine(function)
        or hasattr(type(function), "lower")
    ):
        return getattr(inspect.unwrap(function), "__code__", None)
    return None


def nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


def names_in(code: CodeType) -> set[str]:
    return {name for inner in nested(code) for name in inner.co_names}


def steps_itself(code: CodeType, transitions: Collection[str] = ()) -> bool:
    """`transitions` names the functions that are environments."""
    return not names_in(code).isdisjoint([*STEP_NAMES, *transitions])


def returns_reward(tree: ast.AST) -> bool:
    """Whether a function returns two or three things, of which one may be a reward."""
    results = [node.value for node in ast.walk(tree) if isinstance(node, ast.Return)]
    items = [result.elts for result in results if isinstance(result, ast.Tuple) and len(result.elts) in (2, 3)]
    return any(part_of(item.id) == "reward" if isinstance(item, ast.Name) else True for row in items for item in row)


def methods_of(kind: type) -> dict[str, CodeType]:
    members = {name: member for base in reversed(kind.__mro__[:-1]) for name, member in vars(base).items()}
    return {name: code for name, member in members.items() if (code := code_of(member))}


def tree_of(function: Any) -> ast.AST:
    with suppress(OSError, TypeError, SyntaxError):
        return ast.parse(textwrap.dedent(inspect.getsource(function)))
    return ast.Module([], [])


def step_shapes(trees: Iterable[ast.AST]) -> list[tuple[str, ...]]:
    """What the code unpacks from each call of step, where the names or their number make that clear."""
    usual = {5: ("state", "reward", "terminated", "truncated", "info"), 4: ("state", "reward", "done", "info")}
    shapes = []
    for node in (node for tree in trees for node in ast.walk(tree)):
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Call(ast.Attribute(attr=name) | ast.Name(name))) if (
                name in STEP_NAMES
            ):
                parts = [part_of(getattr(target, "id", getattr(target, "attr", ""))) or "" for target in targets]
                if len(parts) == 4 and parts[3] == "truncated":
                    shapes.append(usual[5][:4])
                elif len(parts) in usual and parts[0] != "reward":
                    shapes.append(usual[len(parts)])
                elif len(parts) in (2, 3, 4) and {"state", "reward"} <= set(parts[:3]):
                    named = [part if part in ("state", "reward") else "done" for part in parts[:3]]
                    shapes.append((*named, "info")[: len(parts)])
    return shapes


class Outline:
    """An index from names to the subject's functions and methods."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._codes: dict[str, list[CodeType]] = defaultdict(list)
        modules = [value for value in namespace.values() if type(value) is ModuleType and is_local_module(value)]
        for name, value in [*namespace.items(), *(item for module in modules for item in vars(module).items())]:
            if inspect.isclass(value) and not step_method(value):
                for method, code in methods_of(value).items():
                    self._add(name if method in ("__init__", "__post_init__", "__call__") else method, code)
            elif own := code_of(value):
                self._add(name, own)

    def _add(self, name: str, code: CodeType) -> None:
        if is_local(code.co_filename):
            self._codes[name].append(code)

    @property
    def codes(self) -> list[CodeType]:
        return [code for codes in self._codes.values() for code in codes]

    def reach(self, codes: Iterable[CodeType]) -> set[str]:
        """The global and attribute names used by these code objects, and by whatever they might call."""
        names: set[str] = set()
        queue = list(codes)
        for code in queue:
            for name in names_in(code) - names:
                names.add(name)
                queue += self._codes.get(name, ())
        return names
