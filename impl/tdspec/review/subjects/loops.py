"""Reading a training loop whose environment is written into it: where it moves, and which variables hold what."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from tdspec.review.roles import part_of, parts_by_name, role_of, timing_of
from tdspec.review.subjects.names import last_name, loaded, nodes_in, root_of, stored
from tdspec.review.subjects.rewards import is_update_call, reward_assignments, reward_names, reward_reads

Loop = ast.For | ast.While
_COPIES = ("copy", "deepcopy", "list", "tuple", "array")
_KEEPS_RECORDS = ("print", "append", "format")
_FORWARD = re.compile(r"(?i)^(?:next|new)_?|_?(?:next|new|prime|2)$")


@dataclass(frozen=True)
class LoopShape:
    """`moved` counts the statements of the body up to the one that settles the next state."""

    moved: int
    states: list[ast.expr]
    next_states: list[ast.expr]
    action: ast.expr
    rewards: dict[ast.Assign, str]  # where the reward is put in a variable
    reward_reads: list[ast.expr]  # or else each place after the move where it is read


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
    for node in nodes_in(body):
        match node:
            case ast.AugAssign(ast.Subscript() as cell) | ast.Assign([ast.Subscript() as cell], ast.BinOp()):
                cells.append(cell)
            case ast.Assign([ast.Subscript() as cell]) if role_of(last_name(root_of(cell))) == "table":
                cells.append(cell)
    return [cell for cell in cells if len(_indices(cell)) > 1 or role_of(last_name(root_of(cell))) == "table"]


def _pairs(body: list[ast.stmt]) -> list[tuple[ast.expr, ast.expr]]:
    """Each variable that is handed the value of another from step to step, with that other."""
    names = stored(body)
    assignments = [node for node in nodes_in(body) if isinstance(node, ast.Assign)]
    pairs = [pair for node in assignments for pair in _copies(node.targets[0], node.value)]
    return [(old, new) for old, new in pairs if _names(new) <= names.keys()]


def _named_pairs(body: list[ast.stmt]) -> list[tuple[ast.expr, ast.expr]]:
    """For a loop that asks for its state anew at each step."""
    names = stored(body)
    by_part = {part: names[name] for name, part in parts_by_name(names).items()}
    if {"state", "next_state"} <= by_part.keys():
        return [(by_part["state"], by_part["next_state"])]
    stems = {name: stem for name in names if (stem := _FORWARD.sub("", name)) != name}
    return [(names[old], names[name]) for name, stem in stems.items() for old in (stem, f"{stem}1") if old in names]


class _Body:
    def __init__(self, body: list[ast.stmt]) -> None:
        self.body, cells = body, _updated_cells(body)
        self.tables = {ast.unparse(root_of(cell)) for cell in cells}
        self.tables |= {name for name, node in loaded(body).items() if role_of(last_name(node)) == "table"}
        names, self.rewards = stored(body), reward_names(body)
        self.actions = {name for name, node in names.items() if part_of(last_name(node)) == "action"}
        calls = [node for node in nodes_in(body) if isinstance(node, ast.Call) and is_update_call(node)]
        places = [*(index for cell in cells for index in _indices(cell)[1:][-1:]), *(call.args[1] for call in calls)]
        self.actions |= {name for name in loaded(places) if name in names and part_of(name) != "state"}
        self.actions |= {name for name, node in names.items() if re.search("(?i)action", last_name(node))}
        pairs = _pairs(body)
        self.actions |= {ast.unparse(new) for old, new in pairs if ast.unparse(old) in self.actions}
        self.pairs = list(filter(self._is_of_states, pairs)) or list(filter(self._is_of_states, _named_pairs(body)))

    def _is_of_states(self, pair: tuple[ast.expr, ast.expr]) -> bool:
        names = [part for side in pair for part in getattr(side, "elts", [side])]
        return not any(
            ast.unparse(node) in self.actions | self.tables | self.rewards
            or part_of(last_name(node)) not in (None, "state", "reward")
            or re.search("(?i)(?:^|_)q|value|prob|best|max", last_name(node))
            for node in names
        )

    def updates(self, statement: ast.stmt) -> bool:
        calls = (node for node in ast.walk(statement) if isinstance(node, ast.Call))
        return bool(_updated_cells([statement])) or any(map(self._passes_a_transition, calls))

    def _passes_a_transition(self, call: ast.Call) -> bool:
        names = loaded([*call.args, *call.keywords])
        has_reward = bool(self.rewards & names.keys()) and len(names) > 3 and last_name(call.func) not in _KEEPS_RECORDS
        return bool(self.actions & names.keys()) and (has_reward or is_update_call(call))

    def looks_ahead(self, statement: ast.stmt) -> bool:
        """Whether it updates, reads the table or chooses an action."""
        uses = self.tables & loaded([statement]).keys() or self.actions & stored([statement]).keys()
        return bool(uses) or self.updates(statement)

    def learned(self, statements: list[ast.stmt]) -> set[str]:
        """The tables, and the values that these statements work out from them. An action is no value."""
        learned = set(self.tables)
        for node in nodes_in(statements):
            if isinstance(node, ast.Assign) and learned & loaded([node.value]).keys():
                learned |= stored([node]).keys() - self.actions
        return learned

    def moved(self) -> int | None:
        """The statements that settle the next state follow one that uses the action, and come before any learning."""
        wanted = {name for _, new in self.pairs for name in _names(new)}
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
    moving, later = loop.body[:moved], loop.body[moved:]
    known = stored(moving).keys()
    at_hand = {*known, *loaded([*moving, getattr(loop, "test", loop.body[0])])}
    indexed = loaded(cell for cell in nodes_in(later) if isinstance(cell, ast.Subscript | ast.Call)).keys()
    # Other copies only unpack the next state, or keep it for the record.
    pairs = [
        (old, new) for old, new in body.pairs
        if _names(new) <= known and not _is_later(old) and (_names(old) <= at_hand or _names(old) <= indexed)
    ]  # fmt: skip
    pairs.sort(key=lambda pair: _names(pair[0]) <= at_hand)
    pairs = list({ast.unparse(new): (old, new) for old, new in pairs}.values())
    used = [node for statement in moving for name, node in loaded([statement]).items() if name in body.actions]
    rewards = reward_assignments(moving, later, body.learned(later))
    reads = [] if body.rewards else reward_reads(later, body.learned(later))
    if not (pairs and used and (rewards or reads)):
        return None
    # The action that is taken is the one that the move reads, whichever is credited.
    action = max(reversed(used), key=lambda node: part_of(last_name(node)) == "action")
    return LoopShape(moved, [old for old, _ in pairs], [new for _, new in pairs], action, rewards, reads)


def _names(variables: ast.expr) -> set[str]:
    return set(map(ast.unparse, getattr(variables, "elts", [variables])))


def _is_later(old: ast.expr) -> bool:
    return all(timing_of(last_name(part)) > 0 for part in getattr(old, "elts", [old]))
