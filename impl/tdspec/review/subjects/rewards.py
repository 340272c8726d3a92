"""Finding the reward in an update by reading it: under its own name, reshaped, or written out as a number."""

import ast
import re
from collections.abc import Iterator

from tdspec.review.roles import part_of, role_of
from tdspec.review.subjects.names import last_name, loaded, nodes_in, root_of, stored

_PAYS = re.compile(
    r"(?i)r|_?(?:get|calc|calculate|compute|give|step)?_?rewards?(?:_?(?:f[a-z]*|table|matrix|map|grid))?"
)
_RESHAPES = re.compile(r"np|numpy|math|clip|sign|tanh|min|max|minimum|maximum|float|(?i:.*(?:scale|clip|norm).*)")
_SHAPED = "_shaped_reward"


def _is_reward(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and part_of(node.id) == "reward"


def _only_reshapes(node: ast.AST) -> bool:
    """Whether it makes another number of the reward with constants alone, as `r / 20` or `clip(r, -1, 1)` does."""
    match node:
        case ast.BinOp(ast.Constant(float(factor)), ast.Mult()) | ast.BinOp(_, ast.Mult(), ast.Constant(float(factor))):
            if 0.5 < factor < 1:
                return False  # more likely a discount in the wrong place
    names = [part for part in ast.walk(node) if isinstance(part, ast.Name | ast.Attribute)]
    others = [last_name(part) for part in names if not _is_reward(part)]
    is_arithmetic = isinstance(node, ast.BinOp) or (isinstance(node, ast.Call) and others != ["float"])
    return is_arithmetic and len(others) < len(names) and all(map(_RESHAPES.fullmatch, others))


class _Named(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.expr) and _only_reshapes(node):
            return ast.copy_location(ast.NamedExpr(ast.Name(_SHAPED, ast.Store()), node), node)
        return self.generic_visit(node) if isinstance(node, ast.BinOp | ast.IfExp) else node


def name_reshaped_reward(statement: ast.Assign | ast.AugAssign) -> None:
    """Put a reward that is reshaped inside a target in a variable, where the review reads it like any other."""
    if any(isinstance(n, ast.Subscript) or role_of(last_name(n)) == "gamma" for n in ast.walk(statement.value)):
        statement.value = _Named().visit(statement.value)  # type: ignore[assignment]


def _terms(node: ast.expr) -> list[ast.expr]:
    is_sum = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub)
    return [*_terms(node.left), node.right] if is_sum and isinstance(node, ast.BinOp) else [node]


def _first_terms(later: list[ast.stmt], tables: set[str]) -> Iterator[ast.expr]:
    """The -1 of `-1 + gamma * Q[s2, a2]`, and whatever stands in place of that sum at an episode's end."""
    assignments = [node for node in nodes_in(later) if isinstance(node, ast.Assign)]
    learned = set(tables)
    for node in assignments:
        learned |= stored([node]).keys() if learned & loaded([node.value]).keys() else set()

    def is_learned(node: ast.expr) -> bool:
        return any(name in learned or role_of(name) in ("gamma", "alpha") for name in loaded([node]))

    def first_term(node: ast.expr) -> ast.expr | None:
        first, *rest = _terms(node)
        return first if not is_learned(first) and learned & loaded(rest).keys() else None

    yield from filter(None, (first_term(node) for node in nodes_in(later) if isinstance(node, ast.BinOp)))
    rivals = [[node.body, node.orelse] for node in nodes_in(later) if isinstance(node, ast.IfExp)]
    rivals += [[node.value for node in assignments if name in stored([node])] for name in learned - tables]
    for values in rivals:
        yield from (value for value in values if not is_learned(value) and any(map(first_term, values)))


def reward_reads(body: list[ast.stmt], later: list[ast.stmt], tables: set[str]) -> list[ast.expr]:
    """Each place in the `later` statements of a loop's body where the reward is read."""
    assigned = [node for node in nodes_in(body) if isinstance(node, ast.Assign | ast.AnnAssign)]
    own = {name for name, node in stored(assigned).items() if part_of(last_name(node)) == "reward"} - {_SHAPED}
    expressions = [node for node in nodes_in(later) if isinstance(node, ast.expr)]
    parts = [
        getattr(node, field, None) for node in expressions if last_name(root_of(node)) for field in ("value", "func")
    ]
    reads = [
        node for node in expressions if node not in parts and not isinstance(getattr(node, "ctx", None), ast.Store)
    ]
    if own:
        return [node for node in reads if last_name(node) and ast.unparse(node) in own]
    named = [node for node in reads if _PAYS.fullmatch(last_name(root_of(node)))]
    passed = [node.args[2] for node in expressions if isinstance(node, ast.Call) and is_update_call(node)]
    return named or passed or list(_first_terms(later, tables))


def is_update_call(call: ast.Call) -> bool:
    """As in `learn(s, a, -1, s2)`."""
    return bool(re.search("(?i)update|learn", last_name(call.func))) and len(call.args) > 3
