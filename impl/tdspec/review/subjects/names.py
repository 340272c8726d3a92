"""Which variables a piece of source reads and writes."""

import ast
from collections.abc import Iterable, Iterator


def nodes_in(trees: Iterable[ast.AST]) -> Iterator[ast.AST]:
    return (node for tree in trees for node in ast.walk(tree))


def last_name(node: ast.AST) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")


def root_of(node: ast.expr) -> ast.expr:
    """What is indexed or called."""
    while isinstance(node, ast.Subscript | ast.Call):
        node = node.value if isinstance(node, ast.Subscript) else node.func
    return node


def stored(trees: Iterable[ast.AST]) -> dict[str, ast.expr]:
    """The variables and attributes that are assigned to, or of which an item is."""
    targets = (n for n in nodes_in(trees) if isinstance(n, ast.expr) and isinstance(getattr(n, "ctx", None), ast.Store))
    return {ast.unparse(root): root for root in map(root_of, targets) if last_name(root)}


def loaded(trees: Iterable[ast.AST]) -> dict[str, ast.expr]:
    nodes = (node for node in nodes_in(trees) if isinstance(node, ast.Name | ast.Attribute))
    return {ast.unparse(node): node for node in nodes if isinstance(node.ctx, ast.Load)}
