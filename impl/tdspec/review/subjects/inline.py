"""Rewriting a loop whose environment is written into it, so that it reports each move and can be told the outcome."""

import ast
from collections.abc import Iterator
from typing import Any

from tdspec.review.playing.inline import INLINE_HOOK
from tdspec.review.subjects.loops import Loop, LoopShape, shape_of
from tdspec.review.subjects.names import last_name, loaded, stored


def _blocks(node: ast.AST) -> Iterator[list[ast.stmt]]:
    """The innermost first."""
    for inner in reversed(list(ast.walk(node))):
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
    states = loaded([ast.parse(_joined([*shape.states, *shape.next_states]))]).keys()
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


def _rewrite(block: list[ast.stmt], loop: Loop, shape: LoopShape) -> None:
    moving = loop.body[: shape.moved]
    kept = {ast.unparse(shape.action), *loaded([ast.parse(_joined(shape.states))])}
    names = [name for name, node in stored(moving).items() if isinstance(node, ast.Name) and name not in kept]
    in_reach = sorted({name for name, node in loaded([loop]).items() if isinstance(node, ast.Name)}.union(names) - kept)
    hook = f"{INLINE_HOOK}({loop.lineno}, {(*names,)}, {(*in_reach,)})"
    restore = "".join(f"\n if {hook}.has({name!r}): {name} = {hook}.get({name!r})" for name in names)
    state, next_state = _joined(shape.states), _joined(shape.next_states)
    step = f"if {hook}.step({state}, {ast.unparse(shape.action)}, {next_state}):{restore}\n pass"
    later = map(_Passed(f"{hook}.reward", shape.rewards).visit, loop.body[shape.moved :])
    loop.body = [*moving, _written(step, moving[-1]), *later]
    reset = f"if {hook}.reset():{restore}\n {state} = {hook}.observation()"
    block[: block.index(loop)] = _opening(block[: block.index(loop)], shape, hook, _written(reset, loop))


def with_inline_environments(tree: ast.Module) -> ast.Module:
    for block in _blocks(tree):
        for loop in [node for node in block if isinstance(node, Loop) and block is not tree.body]:
            is_done = any(last_name(node) == INLINE_HOOK for node in ast.walk(loop))
            if not (is_done or _steps_a_gym(loop)) and (shape := shape_of(loop)):
                _rewrite(block, loop, shape)
    return tree
