"""The changes made to the subject's source, and to its neighbours', before it is compiled. No line moves."""

import ast
from importlib.machinery import SourceFileLoader
from types import CodeType

from tdspec.review.origin import is_local
from tdspec.review.subjects.inline import with_inline_environments
from tdspec.review.subjects.rewards import name_reshaped_reward

SCALAR_HOOK = "__tdspec_scalar__"
PERIOD_HOOK = "__tdspec_period__"
_get_code = SourceFileLoader.get_code


def _through(hook: str, value: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name(hook, ast.Load()), [value], []), value)


def _hook_periods(test: ast.expr) -> None:
    """What is done once in so many steps, as under `if t % 2500 == 0`, can then be brought within a tape."""
    for node in ast.walk(test):
        match node:
            case ast.Compare(ast.BinOp(op=ast.Mod()) as remainder, [ast.Eq()]):
                remainder.right = _through(PERIOD_HOOK, remainder.right)
            case ast.UnaryOp(ast.Not(), ast.BinOp(op=ast.Mod()) as remainder):
                remainder.right = _through(PERIOD_HOOK, remainder.right)


def rewritten(tree: ast.Module) -> ast.Module:
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign | ast.AugAssign):
            name_reshaped_reward(node)
    for node in ast.walk(with_inline_environments(tree)):
        match node:
            case ast.Call(ast.Name("int" | "float"), [value]) if not isinstance(value, ast.Constant | ast.Starred):
                node.args = [_through(SCALAR_HOOK, value)]
            case ast.If(test):
                _hook_periods(test)
    return ast.fix_missing_locations(tree)


def neighbour_code(loader: SourceFileLoader, name: str) -> CodeType | None:
    """In place of `SourceFileLoader.get_code`."""
    if not is_local(loader.path):
        return _get_code(loader, name)
    tree = ast.parse(loader.get_data(loader.path), loader.path)
    return compile(rewritten(tree), loader.path, "exec", dont_inherit=True)
