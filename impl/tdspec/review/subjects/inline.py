"""Rewriting a loop whose environment is written into it, so that it reports each move and can be told the outcome."""

import ast
from collections.abc import Iterator
from typing import Any

from tdspec.review.playing.inline import INLINE_HOOK
from tdspec.review.subjects.loops import Loop, LoopShape, shape_of
from tdspec.review.subjects.names import last_name, loaded, nodes_in, stored


def _blocks(node: ast.AST) -> Iterator[list[ast.stmt]]:
    for inner in ast.walk(node):
        yield from (block for field in ("body", "orelse") if isinstance(block := getattr(inner, field, None), list))


def _steps_a_gym(loop: Loop) -> bool:
    return any(
        isinstance(node, ast.Assign) and len(getattr(node.targets[0], "elts", ())) > 3
        and isinstance(node.value, ast.Call) and last_name(node.value.func) == "step"
        for node in ast.walk(loop)
    )  # fmt: skip


def _written(text: str, place: ast.AST) -> Any:
    """The code, made to stand on an existing line so that no line number changes."""
    node = ast.parse(text).body[0]
    for inner in ast.walk(node):
        ast.copy_location(inner, place)
    return node


def _joined(parts: list[ast.expr]) -> str:
    return f"({', '.join(map(ast.unparse, parts))})"


def _state_names(shape: LoopShape) -> set[str]:
    return set(loaded([ast.parse(_joined([*shape.states, *shape.next_states]))]))


class _Passed(ast.NodeTransformer):
    """Pass some expressions through a function."""

    def __init__(self, function: str, chosen: list[ast.expr]) -> None:
        self.function, self.chosen = function, chosen

    def visit(self, node: ast.AST) -> Any:
        if node in self.chosen:
            return _written(f"{self.function}({ast.unparse(node)})", node).value
        return self.generic_visit(node)


def _opening(before: list[ast.stmt], shape: LoopShape, hook: str, reset: ast.stmt) -> list[ast.stmt]:
    """The episode starts after its first state is set, but always before its first action is chosen."""
    states = _state_names(shape)
    setters = [statement for statement in before if states & stored([statement]).keys()]
    acts = [place for place, statement in enumerate(before) if ast.unparse(shape.action) in stored([statement])]
    place = min([before.index(setters[-1]) + 1 if setters else len(before), *acts[-1:]])
    rest = before[place:]
    if setters and setters[-1] in rest and isinstance(setters[-1], ast.Assign):
        # As in `action = choose(START); state = START`.
        start = ast.dump(setters[-1].value)
        uses = [
            node for line in rest for node in ast.walk(line) if isinstance(node, ast.expr) and ast.dump(node) == start
        ]
        rest = list(map(_Passed(f"{hook}.observation", uses).visit, rest))
    return [*before[:place], reset, *rest]


def _bound(statements: list[ast.stmt]) -> list[str]:
    """The plain variables that they assign to."""
    private = stored(node.target for node in nodes_in(statements) if isinstance(node, ast.comprehension))
    names = (node.id for node in nodes_in(statements) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    return [name for name in dict.fromkeys(names) if name not in private]


def _with_taped_rewards(loop: Loop, shape: LoopShape, hook: str) -> list[ast.stmt]:
    """The statements that follow the move."""
    early = list(nodes_in(loop.body[: shape.moved]))
    later = ast.Module(loop.body[shape.moved :], [])
    for assignment, name in shape.rewards.items():
        replacement = _written(f"{name} = {hook}.reward({name})", assignment)
        if assignment in early:
            later.body.insert(0, replacement)
        for block in [block for block in _blocks(later) if assignment in block]:
            block.insert(block.index(assignment) + 1, replacement)
    return list(map(_Passed(f"{hook}.reward", shape.reward_reads).visit, later.body))


def _rewrite(block: list[ast.stmt], loop: Loop, shape: LoopShape) -> None:
    moving, before = loop.body[: shape.moved], block[: block.index(loop)]
    state, next_state = _joined(shape.states), _joined(shape.next_states)
    kept = {ast.unparse(shape.action), *shape.rewards.values(), *loaded([ast.parse(state)])}
    moved_in_place = [name for name in _bound(before) if name in loaded([ast.parse(next_state)])]
    names = [name for name in dict.fromkeys([*_bound(moving), *moved_in_place]) if name not in kept]
    in_reach = sorted({name for name, node in loaded([loop]).items() if isinstance(node, ast.Name)}.union(names) - kept)
    hook = f"{INLINE_HOOK}({loop.lineno}, {(*names,)}, {(*in_reach,)})"
    step = f"if {hook}.is_needed: {hook}.step({state}, {ast.unparse(shape.action)}, {next_state})"
    loop.body = [*moving, _written(step, moving[-1]), *_with_taped_rewards(loop, shape, hook)]
    reset = f"if {hook}.reset(): {state} = {hook}.observation()"
    block[: len(before)] = _opening(before, shape, hook, _written(reset, loop))


def _forgets_to_restart(episodes: ast.AST, loop: Loop, shape: LoopShape) -> bool:
    """Whether the state is carried from one episode into the next. To start each afresh would hide that."""
    names = _state_names(shape)
    is_read_anew = any(
        names & stored([statement]).keys() and not names & loaded([statement]).keys()
        for statement in loop.body[: shape.moved - 1]
    )
    others = [statement for statement in getattr(episodes, "body", ()) if statement is not loop]
    is_plain = all(isinstance(node, ast.Name | ast.Tuple) for node in shape.states)
    return isinstance(episodes, Loop) and is_plain and not is_read_anew and not names & stored(others).keys()


def _may_be_rewritten(loop: Loop) -> bool:
    return not _steps_a_gym(loop) and not any(
        last_name(node) == INLINE_HOOK or isinstance(node, ast.Global | ast.Nonlocal) for node in ast.walk(loop)
    )


def with_inline_environments(tree: ast.Module) -> ast.Module:
    for outer in reversed(list(ast.walk(tree))[1:]):
        block = getattr(outer, "body", None)
        for loop in [node for node in block if isinstance(node, Loop)] if isinstance(block, list) else ():
            if _may_be_rewritten(loop) and (shape := shape_of(loop)) and not _forgets_to_restart(outer, loop, shape):
                _rewrite(block, loop, shape)  # type: ignore[arg-type]
    return tree
