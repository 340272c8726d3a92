"""The value of a formula. A formula is a Python expression, so the text that is typeset is the text that is proved."""

import ast
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from types import CodeType
from typing import Any

import sympy

from tdspec.proofs.kit.cases import Case


@dataclass
class Definition:
    """`name[indices] = body`. It counts as used once a check has evaluated it."""

    indices: tuple[str, ...]
    body: ast.expr
    used: bool = False


def parse(text: str) -> ast.expr:
    return ast.parse(f"({text})", mode="eval").body


def split_subscripts(node: ast.expr) -> tuple[ast.expr, list[ast.expr]]:
    """`Q[s][a]` as Q and [s, a]."""
    indices: list[ast.expr] = []
    while isinstance(node, ast.Subscript):
        indices.insert(0, node.slice)
        node = node.value
    return node, indices


def exact(value: Any) -> Any:
    """Decimal literals and fractions as SymPy rationals, also inside rows."""
    if isinstance(value, list | tuple):
        return [exact(item) for item in value]
    if isinstance(value, int | float | Fraction) and not isinstance(value, bool):
        return sympy.Rational(str(value))
    return value


def _over_arguments(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments: function(*(arguments[0] if len(arguments) == 1 else arguments))


_FUNCTIONS = {
    "max": _over_arguments(sympy.Max),
    "min": _over_arguments(sympy.Min),
    "sum": lambda terms: sum(terms, sympy.Integer(0)),
    "prod": lambda factors: math.prod(factors, start=sympy.Integer(1)),
    "len": lambda items: sympy.Integer(len(items)),
    "Sum": lambda term, limits: sympy.Sum(term, limits).doit(),
    "abs": sympy.Abs,
    "range": range,
    "_exact": exact,
    **{name: getattr(sympy, name) for name in ("exp", "log", "sin", "cos", "sqrt", "floor", "diff", "limit", "oo")},
    "Pi": sympy.pi,
}


class _ExactLiterals(ast.NodeTransformer):
    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        return ast.Call(ast.Name("_exact", ast.Load()), [node], [])


@cache
def _compiled(node: ast.expr) -> CodeType:
    tree = _ExactLiterals().visit(ast.parse(ast.unparse(node), mode="eval"))
    return compile(ast.fix_missing_locations(tree), "<formula>", "eval")


class Scope(dict[str, Any]):
    """The names of one case. Any other name is a definition, a function, or else a free real symbol."""

    def __init__(self, case: Case, definitions: Mapping[str, Definition]) -> None:
        super().__init__(case)
        self.case, self.definitions = case, definitions

    def __missing__(self, name: str) -> Any:
        if name in self.definitions:
            self[name] = self._defined(self.definitions[name], ())
            return self[name]
        return _FUNCTIONS[name] if name in _FUNCTIONS else sympy.Symbol(name, real=True)

    def __getattr__(self, name: str) -> Any:
        return self[name]

    def evaluate(self, node: ast.expr) -> Any:
        return eval(_compiled(node), self)

    def binding(self, names: Iterable[str], values: Iterable[Any]) -> Scope:
        return Scope({**self.case, **dict(zip(names, values, strict=True))}, self.definitions)

    def _defined(self, definition: Definition, indices: tuple[Any, ...]) -> Any:
        if len(indices) < len(definition.indices):
            return _Indexable(cache(lambda index: self._defined(definition, (*indices, index))))
        definition.used = True
        return (self.binding(definition.indices, indices) if indices else self).evaluate(definition.body)


@dataclass
class _Indexable:
    entry: Callable[[Any], Any]

    def __getitem__(self, index: Any) -> Any:
        return self.entry(index)
