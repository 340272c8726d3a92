"""Values to try for a parameter whose name says nothing, from the way in which the code uses it."""

import argparse
import ast
import inspect
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from tdspec.review.roles import role_of
from tdspec.review.subjects.standins import StandIn
from tdspec.review.subjects.values import EPISODES, USUAL_ENV, Values

_parse_known_args = argparse.ArgumentParser.parse_known_args


def _uses(name: str, trees: Iterable[ast.AST]) -> Iterator[tuple[ast.AST, ast.AST]]:
    """Each place where the name is read, as a variable or as an attribute, with the node around it."""
    for parent in (node for tree in trees for node in ast.walk(tree)):
        for node in ast.iter_child_nodes(parent):
            spelt = node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else None
            if spelt == name and isinstance(getattr(node, "ctx", None), ast.Load):
                yield parent, node


def is_called(name: str, tree: ast.AST) -> bool:
    return any(isinstance(parent, ast.Call) and parent.func is node for parent, node in _uses(name, [tree]))


def _suggested(parent: ast.AST, node: ast.AST) -> list[Any]:
    match parent:
        case ast.Compare(ops=[ast.Eq() | ast.NotEq() | ast.In() | ast.NotIn()]):
            constants = (inner.value for inner in ast.walk(parent) if isinstance(inner, ast.Constant))
            return [value for value in constants if isinstance(value, str | bool)]
        case ast.If(test=test) | ast.IfExp(test=test) | ast.UnaryOp(ast.Not(), test) if test is node:
            return [False, True]
        case ast.BoolOp():
            return [False, True]
        case ast.Call(ast.Name("range")) | ast.BinOp(op=ast.Mod() | ast.FloorDiv()):
            return [EPISODES]
        case ast.For(iter=items) | ast.comprehension(iter=items) if items is node:
            return [[]]
        case ast.Call(func) if func is node:
            return [StandIn()]
        case ast.Attribute(attr=attribute):
            return [[] if attribute in ("append", "extend") else StandIn()]
        case ast.Subscript(value, ast.Constant(str())) if value is node:
            return [defaultdict(partial(defaultdict, float)), defaultdict(list), defaultdict(float)]
        case ast.Subscript(value, ctx=context) if value is node:
            return [defaultdict(float)] if isinstance(context, ast.Store) else [(4, 4), defaultdict(list)]
    return []


def fitting_classes(name: str, trees: Iterable[ast.AST], home: Mapping[str, Any]) -> list[type]:
    """Classes of the learner's own package that have every method that is asked of this parameter."""
    asked = {parent.attr for parent, _ in _uses(name, trees) if isinstance(parent, ast.Attribute)}
    if not asked:
        return []
    package = home.get("__name__", "").partition(".")[0]
    modules = [vars(module) for key, module in list(sys.modules.items()) if key.partition(".")[0] == package]
    classes = dict.fromkeys(value for names in (home, *modules) for value in names.values() if inspect.isclass(value))
    fitting = [kind for kind in classes if not inspect.isabstract(kind) and all(hasattr(kind, a) for a in asked)]
    return sorted(fitting, key=lambda kind: -len(re.findall("(?i)const|eps", kind.__name__)))[:3]


def _rank(value: Any) -> tuple[bool, bool]:
    """Among modes, the one for learning comes first."""
    return not isinstance(value, str), not re.search("(?i)eps|e.?greedy|train|learn", str(value))


def guesses(name: str, trees: Iterable[ast.AST], fraction: float) -> list[Any]:
    """The likeliest first. A fraction serves for any rate, and behaviour then shows which rate it was."""
    found = {repr(value): value for use in _uses(name, trees) for value in _suggested(*use)}
    likeliest = sorted(found.values(), key=_rank)[:4]
    return [*likeliest, *(value for value in (fraction, EPISODES, "tdspec") if repr(value) not in found)]


def _option_value(option: argparse.Action, values: Values) -> Any:
    if option.dest in values.settings:
        return values.setting(option.dest)
    if option.choices:
        return next(iter(option.choices))
    if (number := values.argument(option.dest, None)) is not None:
        return number
    if role_of(option.dest) in ("env", "env-id"):
        return USUAL_ENV
    usual: dict[Any, Any] = {int: EPISODES, float: values.fraction(option.dest)}
    values.guessed[option.dest] = usual.get(option.type, False if option.nargs == 0 else "tdspec")
    return values.guessed[option.dest]


def lenient_parser(values: Values) -> Callable[..., Any]:
    """An `ArgumentParser.parse_known_args` that supplies whatever the command line must have."""

    def parse_known_args(parser: argparse.ArgumentParser, *arguments: Any, **keywords: Any) -> Any:
        for option in parser._actions:
            if option.required:
                option.required, option.default = False, _option_value(option, values)
        return _parse_known_args(parser, *arguments, **keywords)

    return parse_known_args
