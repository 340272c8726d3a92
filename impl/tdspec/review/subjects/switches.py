"""Telling exploration that a setting switches off from exploration that is broken."""

import ast
from collections.abc import Collection, Iterable, Sequence

from tdspec.review.roles import role_of


def _names(nodes: Iterable[ast.AST]) -> set[str]:
    return {getattr(part, "id", None) or getattr(part, "attr", "") for node in nodes for part in ast.walk(node)}


def epsilon_switch(trees: Sequence[ast.AST], lines_run: Collection[int]) -> str | None:
    """The test, if any, that chose a branch with no ε over one that has it."""
    nodes = [node for tree in trees for node in ast.walk(tree)]
    explorers = {name for name in _names(trees) if role_of(name) == "epsilon"}
    explorers |= {node.name for node in nodes if isinstance(node, ast.FunctionDef) and _names(node.body) & explorers}
    for node in nodes:
        if isinstance(node, ast.If) and node.orelse and not _names([node.test]) & explorers:
            for taken, other in ((node.body, node.orelse), (node.orelse, node.body)):
                is_chosen = taken[0].lineno in lines_run and other[0].lineno not in lines_run
                if is_chosen and _names(other) & explorers and not _names(taken) & explorers:
                    return ast.unparse(node.test)
    return None
