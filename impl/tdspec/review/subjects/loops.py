"""Reading a training loop whose environment is written into it: where it moves, and which variables hold what."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tdspec.review.roles import part_of, parts_by_name, role_of, timing_of

Loop = ast.For | ast.While
_COPIES = ("copy", "deepcopy", "list", "tuple", "array")
_FORWARD = re.compile(r"(?i)^(?:next|new)_?|_?(?:next|new|prime|2)$")
_PAYS = re.compile(
    r"(?i)r|_?(?:get|calc|calculate|compute|give|step)?_?rewards?(?:_?(?:f[a-z]*|table|matrix|map|grid))?"
)


@dataclass(frozen=True)
class LoopShape:
    """`moved` counts the statements of the body up to the one that settles the next state."""

    moved: int
    states: list[ast.expr]
    next_states: list[ast.expr]
    action: ast.expr
    rewards: list[ast.expr]  # each place after the move where the reward is read


def _nodes(trees: Iterable[ast.AST]) -> Iterator[ast.AST]:
    return (node for tree in trees for node in ast.walk(tree))


def last_name(node: ast.AST) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")


def _root(node: ast.expr) -> ast.expr:
    """What is indexed or called."""
    while isinstance(node, ast.Subscript | ast.Call):
        node = node.value if isinstance(node, ast.Subscript) else node.func
    return node


def stored(statements: Iterable[ast.stmt]) -> dict[str, ast.expr]:
    """The variables and attributes that these statements assign to, or to an item of."""
    targets = (node for node in _nodes(statements) if isinstance(getattr(node, "ctx", None), ast.Store))
    return {ast.unparse(root): root for node in targets if last_name(root := _root(node))}  # type: ignore[arg-type]


def loaded(statements: Iterable[ast.AST]) -> dict[str, ast.expr]:
    nodes = (node for node in _nodes(statements) if isinstance(node, ast.Name | ast.Attribute))
    return {ast.unparse(node): node for node in nodes if isinstance(node.ctx, ast.Load)}


def _copies(target: ast.expr, value: ast.expr) -> Iterator[tuple[ast.expr, ast.expr]]:
    match target, value:
        case _, ast.Call(func, [copied]) | ast.Call(ast.Attribute(copied) as func, []) if last_name(func) in _COPIES:
            yield from _copies(target, copied)
        case ast.Tuple(targets), ast.Tuple(values) if len(targets) == len(values):
            yield from (pair for parts in zip(targets, values, strict=True) for pair in _copies(*parts))
        case _ if all(last_name(part) for side in (target, value) for part in getattr(side, "elts", [side])):
            yield target, value


def _indices(node: ast.expr) -> list[ast.expr]:
    if not isinstance(node, ast.Subscript):
        return []
    return [*_indices(node.value), *getattr(node.slice, "elts", [node.slice])]


def _updated_cells(body: list[ast.stmt]) -> list[ast.Subscript]:
    """Each Q[s][a] that is given a value which is worked out, and not merely copied."""
    cells = []
    for node in _nodes(body):
        match node:
            case ast.AugAssign(ast.Subscript() as cell) | ast.Assign([ast.Subscript() as cell], ast.BinOp()):
                cells.append(cell)
            case ast.Assign([ast.Subscript() as cell]) if role_of(last_name(_root(cell))) == "table":
                cells.append(cell)
    return [cell for cell in cells if len(_indices(cell)) > 1 or role_of(last_name(_root(cell))) == "table"]


def _pairs(body: list[ast.stmt]) -> list[tuple[ast.expr, ast.expr]]:
    """Each variable that is handed the value of another from step to step, with that other."""
    names = stored(body)
    assignments = [node for node in _nodes(body) if isinstance(node, ast.Assign)]
    pairs = [pair for node in assignments for pair in _copies(node.targets[0], node.value)]
    return [(old, new) for old, new in pairs if all(ast.unparse(p) in names for p in getattr(new, "elts", [new]))]


def _named_pairs(body: list[ast.stmt]) -> list[tuple[ast.expr, ast.expr]]:
    """For a loop that asks for its state anew at each step."""
    names = stored(body)
    by_part = {part: names[name] for name, part in parts_by_name(names).items()}
    if {"state", "next_state"} <= by_part.keys():
        return [(by_part["state"], by_part["next_state"])]
    stems = {name: stem for name in names if (stem := _FORWARD.sub("", name)) != name}
    return [(names[old], names[name]) for name, stem in stems.items() for old in (stem, f"{stem}1") if old in names]


def _rewards(body: list[ast.stmt], later: list[ast.stmt]) -> list[ast.expr]:
    """A variable of the loop if there is one, or else a constant, a lookup or a call."""
    assigned = [node for node in _nodes(body) if isinstance(node, ast.Assign | ast.AnnAssign | ast.NamedExpr)]
    own = {name for name, node in stored(assigned).items() if part_of(last_name(node)) == "reward"}  # type: ignore[arg-type]
    reads = [
        n for n in _nodes(later) if isinstance(n, ast.expr) and isinstance(getattr(n, "ctx", ast.Load()), ast.Load)
    ]
    inner = {
        id(getattr(node, field, None))
        for node in _nodes(later)
        if isinstance(node, ast.expr)
        for field in ("value", "func")
    }
    whole = [node for node in reads if id(node) not in inner]
    if own:
        return [node for node in whole if last_name(node) and ast.unparse(node) in own]
    return [node for node in whole if _PAYS.fullmatch(last_name(_root(node)))]


class _Body:
    def __init__(self, body: list[ast.stmt]) -> None:
        self.body, cells = body, _updated_cells(body)
        self.tables = {ast.unparse(_root(cell)) for cell in cells}
        names = stored(body)
        self.actions = {name for name, node in names.items() if part_of(last_name(node)) == "action"}
        self.actions |= {name for cell in cells for name in loaded(_indices(cell)[1:][-1:]) if name in names}
        self.actions |= {name for name, node in names.items() if re.search("(?i)action", last_name(node))}
        pairs = _pairs(body)
        self.actions |= {ast.unparse(new) for old, new in pairs if ast.unparse(old) in self.actions}
        self.pairs = list(filter(self._is_of_states, pairs)) or list(filter(self._is_of_states, _named_pairs(body)))

    def _is_of_states(self, pair: tuple[ast.expr, ast.expr]) -> bool:
        names = [part for side in pair for part in getattr(side, "elts", [side])]
        return not any(
            ast.unparse(node) in self.actions | self.tables
            or part_of(last_name(node)) not in (None, "state")
            or re.search("(?i)(?:^|_)q|value|prob|best|max", last_name(node))
            for node in names
        )

    def updates(self, statement: ast.stmt) -> bool:
        calls = (node for node in ast.walk(statement) if isinstance(node, ast.Call))
        told = [
            loaded([*call.args, *call.keywords]) for call in calls if last_name(call.func) not in ("print", "append")
        ]
        return bool(_updated_cells([statement])) or any(
            self.actions & names.keys() and "reward" in map(part_of, names) and len(names) > 3 for names in told
        )

    def looks_ahead(self, statement: ast.stmt) -> bool:
        """Whether it updates, reads the table or chooses an action."""
        reads = loaded([statement])
        has_table = any(name in self.tables or role_of(last_name(node)) == "table" for name, node in reads.items())
        return has_table or self.updates(statement) or bool(self.actions & stored([statement]).keys())

    def moved(self) -> int | None:
        """The statements that settle the next state follow one that uses the action, and come before any learning."""
        wanted = {ast.unparse(part) for _, new in self.pairs for part in getattr(new, "elts", [new])}
        moved = None
        for place, statement in enumerate(self.body):
            moves = wanted & stored([statement]).keys() and self.actions & loaded(self.body[: place + 1]).keys()
            if (moves and self.updates(statement)) or (moved and self.looks_ahead(statement)):
                break
            moved = place + 1 if moves else moved
        return moved


def shape_of(loop: Loop) -> LoopShape | None:
    """None unless the body plainly takes one step and learns from it."""
    body = _Body(loop.body)
    if not (body.pairs and any(map(body.updates, loop.body)) and (moved := body.moved())):
        return None
    known = stored(loop.body[:moved]).keys()
    pairs = [(old, new) for old, new in body.pairs if all(ast.unparse(p) in known for p in getattr(new, "elts", [new]))]
    # A copy that is taken after the move only unpacks the next state, unless it is the loop's last word on it.
    pairs = list({ast.unparse(new): (old, new) for old, new in pairs if not _is_later(old, new)}.values())
    used = [
        node for statement in loop.body[:moved] for name, node in loaded([statement]).items() if name in body.actions
    ]
    rewards = _rewards(loop.body, loop.body[moved:])
    if not (pairs and used and rewards):
        return None
    # The action that is taken is the one that the move reads, whichever is credited.
    action = max(reversed(used), key=lambda node: part_of(last_name(node)) == "action")
    return LoopShape(moved, [old for old, _ in pairs], [new for _, new in pairs], action, rewards)


def _is_later(old: ast.expr, new: ast.expr) -> bool:
    return all(timing_of(last_name(part)) > 0 for part in getattr(old, "elts", [old]))
