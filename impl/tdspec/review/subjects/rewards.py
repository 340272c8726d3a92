"""Finding the reward in an update by reading it: under its own name, reshaped, or written out as a number.

Throughout, `learned` names the tables and the values that are worked out from them.
"""

import ast
import re
from collections.abc import Iterator

from tdspec.review.roles import RESHAPED, part_of, role_of
from tdspec.review.subjects.names import last_name, loaded, nodes_in, root_of, stored

_PAYS = re.compile(
    r"(?i)r|_?(?:get|calc|calculate|compute|give|step)?_?rewards?(?:_?(?:f[a-z]*|table|matrix|map|grid))?"
)
_RESHAPES = re.compile(r"np|numpy|math|clip|sign|tanh|min|max|minimum|maximum|float|(?i:.*(?:scale|clip|norm).*)")


def _is_reward(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and part_of(node.id) == "reward"


def _turns_sign(node: ast.AST) -> bool:
    match node:
        case ast.BinOp(left, ast.Mult() | ast.Div(), right):
            return isinstance(left, ast.UnaryOp) or isinstance(right, ast.UnaryOp)
        case ast.BinOp(_, ast.Sub(), negated) | ast.UnaryOp(_, negated):
            return any(map(_is_reward, ast.walk(negated)))
    return False


def _only_reshapes(node: ast.AST) -> bool:
    """Whether it makes another number of the reward with constants alone, as `r / 20` or `clip(r, -1, 1)` does."""
    if any(map(_turns_sign, ast.walk(node))):
        return False
    names = [part for part in ast.walk(node) if isinstance(part, ast.Name | ast.Attribute)]
    others = [last_name(part) for part in names if not _is_reward(part)]
    is_arithmetic = isinstance(node, ast.BinOp) or (isinstance(node, ast.Call) and others != ["float"])
    return is_arithmetic and len(others) < len(names) and all(map(_RESHAPES.fullmatch, others))


class _Named(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.expr) and _only_reshapes(node):
            return ast.copy_location(ast.NamedExpr(ast.Name(RESHAPED, ast.Store()), node), node)
        return self.generic_visit(node) if isinstance(node, ast.BinOp | ast.IfExp) else node


def name_reshaped_reward(statement: ast.Assign | ast.AugAssign) -> None:
    """Put a reward that is reshaped inside a target in a variable, where the review reads it like any other."""
    if any(isinstance(n, ast.Subscript) or role_of(last_name(n)) == "gamma" for n in ast.walk(statement.value)):
        statement.value = _Named().visit(statement.value)  # type: ignore[assignment]


def _terms(node: ast.expr) -> list[ast.expr]:
    is_sum = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub)
    return [*_terms(node.left), node.right] if is_sum and isinstance(node, ast.BinOp) else [node]


def _uses_learning(node: ast.AST, learned: set[str]) -> bool:
    return any(name in learned or role_of(last_name(n)) in ("gamma", "alpha") for name, n in loaded([node]).items())


def _first_terms(later: list[ast.stmt], learned: set[str]) -> Iterator[ast.expr]:
    """The -1 of `-1 + gamma * Q[s2, a2]`, and whatever stands in place of that sum at an episode's end."""
    assignments = [node for node in nodes_in(later) if isinstance(node, ast.Assign)]

    def first_term(node: ast.expr) -> ast.expr | None:
        first, *rest = _terms(node)
        return first if not _uses_learning(first, learned) and learned & loaded(rest).keys() else None

    yield from filter(None, (first_term(node) for node in nodes_in(later) if isinstance(node, ast.BinOp)))
    rivals = [[node.body, node.orelse] for node in nodes_in(later) if isinstance(node, ast.IfExp)]
    rivals += [[node.value for node in assignments if name == ast.unparse(node.targets[0])] for name in learned]
    for values in rivals:
        yield from (value for value in values if not _uses_learning(value, learned) and any(map(first_term, values)))


def reward_names(body: list[ast.stmt]) -> set[str]:
    """The loop's variables that are named as rewards. Beside a c and a fuller name, r is a row."""
    names = stored(body)
    found = {name for name, node in names.items() if part_of(last_name(node)) == "reward"} - {RESHAPED}
    full = {name for name in found if len(name) > 2}
    return full if "c" in names and full else found


def reward_assignments(moving: list[ast.stmt], later: list[ast.stmt], learned: set[str]) -> dict[ast.Assign, str]:
    """Where a variable is given the environment's reward. What the loop makes of it afterwards is the learner's."""
    names = reward_names([*moving, *later])
    found: dict[ast.Assign, str] = {}
    for node in nodes_in([*moving, *later]):
        if isinstance(node, ast.Assign):
            paid = [name for name in stored(node.targets) if name in names]
            reads = loaded([node.value])
            if paid and not (_uses_learning(node.value, learned) or {*paid, *found.values()} & reads.keys()):
                found[node] = paid[0]
    # What is done to it before the outcome is replaced would be lost.
    early = (node for node in nodes_in(moving) if isinstance(node, ast.Assign | ast.AugAssign))
    spoilt = stored(node for node in early if _uses_learning(node.value, learned))
    return {node: name for node, name in found.items() if name not in spoilt}


def reward_reads(later: list[ast.stmt], learned: set[str]) -> list[ast.expr]:
    """Each place where a reward that has no variable of its own is read."""
    expressions = [node for node in nodes_in(later) if isinstance(node, ast.expr)]
    parts = [
        getattr(node, field, None) for node in expressions if last_name(root_of(node)) for field in ("value", "func")
    ]
    reads = [
        node for node in expressions if node not in parts and not isinstance(getattr(node, "ctx", None), ast.Store)
    ]
    own = stored(later).keys()
    named = [n for n in reads if _PAYS.fullmatch(last_name(root := root_of(n))) and ast.unparse(root) not in own]
    passed = [node.args[2] for node in expressions if isinstance(node, ast.Call) and is_update_call(node)]
    return named or passed or list(_first_terms(later, learned))


def is_update_call(call: ast.Call) -> bool:
    """As in `learn(s, a, -1, s2)`."""
    return bool(re.search("(?i)update|learn", last_name(call.func))) and len(call.args) > 3
