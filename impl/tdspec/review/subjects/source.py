"""Reading a script or a notebook into top-level statements, with its hyperparameters made adjustable."""

import __future__

import ast
import importlib.util
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import CodeType
from typing import Any

from tdspec.review.errors import Inconclusive
from tdspec.review.subjects.rewriting import rewritten

LITERAL_HOOK = "__tdspec_literal__"
_SIZE_LIMIT = 50_000_000
_PYTHON_CELL_MAGICS = ("%%time", "%%capture", "%%prun", "%%writefile")
# Installing a package, or killing the kernel to restart it.
_HOUSEKEEPING = re.compile(r"""["'](?:.* )?(?:pip3?|apt|apt-get|conda)\b.*\binstall\b|^os.kill\(os.getpid\(\), 9""")


@dataclass(frozen=True)
class Statement:
    node: ast.stmt
    code: CodeType


@dataclass(frozen=True)
class Source:
    """`texts` holds the file, or each cell of a notebook, under the file name that its code objects carry."""

    texts: dict[str, str]
    statements: list[Statement]
    syntax_errors: list[SyntaxError]


def _without_magics(cell: str) -> str:
    """The cell as Python, line for line. IPython's own transformer would double the start-up time."""
    if cell.lstrip().startswith("%%") and not cell.lstrip().startswith(_PYTHON_CELL_MAGICS):
        return ""
    cell = re.sub(r"(?m)^([ \t]*)%time(?:it)? +(?:-\w ?\d+ +)*", r"\1", cell)
    return re.sub(
        r"(?m)^([ \t]*)(?:%%?[a-zA-Z]|!(?!=)|\?|pip3? install |\w+ *= *[!%]|[\w.]+\?+$)(?:.*\\\n)*.*", _blank, cell
    )


def _blank(magic: re.Match[str]) -> str:
    return f"{magic[1]}pass" + "\n" * magic[0].count("\n")


def _cells(path: Path) -> dict[str, str]:
    notebook = json.loads(path.read_bytes())
    cells = notebook["cells"] if "cells" in notebook else notebook["worksheets"][0]["cells"]
    return {
        f"{path}, cell {number}": "".join(cell.get("source", cell.get("input", "")))
        for number, cell in enumerate(cells, 1)
        if cell["cell_type"] == "code"
    }


def _parse(text: str, filename: str) -> ast.Module:
    try:
        return ast.parse(text, filename)
    except SyntaxError:
        # Scripts exported from notebooks keep their magics too.
        return ast.parse(_without_magics(text), filename)


def _is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) in ("__name__ == '__main__'", "'__main__' == __name__")


def _flattened(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        if isinstance(node, ast.If) and _is_main_guard(node):
            yield from node.body
        else:
            yield node


def _is_literal(node: ast.expr | None) -> bool:
    kinds = (ast.Constant, ast.UnaryOp, ast.BinOp, ast.unaryop, ast.operator)
    return node is not None and all(isinstance(part, kinds) for part in ast.walk(node))


class _Adjustable(ast.NodeTransformer):
    """Pass each named literal through a hook. One inside a loop or a branch is logic, not a setting, and stays."""

    def _hooked(self, name: object, value: Any) -> Any:
        if not (isinstance(name, str) and _is_literal(value)):
            return value
        call = ast.Call(ast.Name(LITERAL_HOOK, ast.Load()), [ast.Constant(name), value], [])
        return ast.fix_missing_locations(ast.copy_location(call, value))

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.For | ast.While | ast.If):
            return node
        self.generic_visit(node)
        if isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if isinstance(target, ast.Tuple) and isinstance(node.value, ast.Tuple):
                for place, part in enumerate(target.elts[: len(node.value.elts)]):
                    node.value.elts[place] = self._hooked(_name_of(part), node.value.elts[place])
            else:
                node.value = self._hooked(_name_of(target), node.value)
        elif isinstance(node, ast.Dict):
            node.values = [
                self._hooked(getattr(k, "value", None), v) for k, v in zip(node.keys, node.values, strict=True)
            ]
        elif isinstance(node, ast.Call):
            flags = [part.value for part in node.args if isinstance(part, ast.Constant) and isinstance(part.value, str)]
            for keyword in node.keywords:
                is_option = keyword.arg == "default" and flags
                name = max(flags, key=len).lstrip("-").replace("-", "_") if is_option else keyword.arg
                keyword.value = self._hooked(name, keyword.value)
        return node


def _name_of(target: ast.expr) -> str | None:
    return getattr(target, "id", None) or getattr(target, "attr", None)


def read_source(path: Path) -> Source:
    if path.stat().st_size > _SIZE_LIMIT:
        raise Inconclusive("unreadable", f"{path.name} is over {_SIZE_LIMIT // 10**6} MB.", "Clear its stored output.")
    try:
        is_notebook = path.suffix.lower() == ".ipynb"
        texts = _cells(path) if is_notebook else {str(path): importlib.util.decode_source(path.read_bytes())}
    except (ValueError, LookupError, TypeError, SyntaxError, RecursionError) as error:
        advice = "Save it again as a notebook, or as a UTF-8 Python file."
        raise Inconclusive("unreadable", f"{path.name} cannot be read: {error}", advice) from error
    source = Source(texts, [], [])
    flags = 0
    for filename, text in texts.items():
        try:
            for node in _flattened(rewritten(_parse(text, filename)).body):
                if (
                    isinstance(node, ast.Expr)
                    and isinstance(node.value, ast.Call)
                    and _HOUSEKEEPING.search(ast.unparse(node))
                ):
                    continue
                module = ast.Module([_Adjustable().visit(node)], [])
                code = compile(module, filename, "exec", flags, dont_inherit=True)
                flags |= code.co_flags & __future__.annotations.compiler_flag
                source.statements.append(Statement(node, code))
        except SyntaxError as error:
            source.syntax_errors.append(error)
        except (ValueError, RecursionError, MemoryError) as error:
            source.syntax_errors.append(SyntaxError(str(error), (filename, 1, 1, "")))
    return source
