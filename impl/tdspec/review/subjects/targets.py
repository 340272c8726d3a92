"""From what the caller names, or passes, to a loaded program."""

import ast
import functools
import importlib
import inspect
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tdspec.errors import UsageError, unknown_name
from tdspec.review.subjects.guard import Guard
from tdspec.review.subjects.methods import update_methods
from tdspec.review.subjects.outline import code_of, step_shapes, tree_of
from tdspec.review.subjects.program import FileProgram, Program
from tdspec.review.subjects.source import read_source
from tdspec.review.subjects.values import Values

_MASKS = re.compile("action_mask|next_mask|(?:legal|valid|available)_actions")


@dataclass(frozen=True)
class Target:
    """One of `path`, `module` and `value` is set. `label` is how reports name it, before any `:name`."""

    label: str
    name: str | None = None
    path: Path | None = None
    module: str | None = None
    value: Any = None

    def labelled(self, name: str | None) -> str:
        return f"{self.label}:{name}" if name and (self.value is None or inspect.ismodule(self.value)) else self.label


def parse_target(subject: Any, entry: str | None) -> Target:
    if inspect.ismodule(subject):
        return Target(subject.__name__, entry, value=subject)
    if inspect.ismethod(subject) and subject.__name__ in update_methods(subject.__self__):
        subject = subject.__self__
    if not isinstance(subject, str | Path):
        if not (callable(subject) or hasattr(subject, "__dict__")):
            raise UsageError(f"{subject!r} cannot be reviewed. Pass a function, a class, an agent, a module or a path.")
        return Target(getattr(subject, "__name__", type(subject).__name__), value=subject)
    text, name = str(subject), entry
    head, _, tail = text.rpartition(":")
    if head and all(map(str.isidentifier, tail.split("."))) and not Path(text).exists():
        text, name = head, tail
    if Path(text).is_file():
        return Target(text, name, Path(text).resolve())
    if Path(text).is_dir() and not name:
        raise UsageError(f"{text} is a folder. Pass one file, or run: tdspec check {text}")
    if re.fullmatch(r"\w+(\.\w+)*", text) and not text.endswith((".py", ".ipynb")):
        return Target(text, name, module=text)
    raise UsageError(f"There is no file {text}. Check the path.")


def _imported(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise UsageError(f"There is no file or module {name}. Check the path, or install the package.") from None


def _home_of(value: Any) -> dict[str, Any]:
    function = inspect.unwrap(value.func if isinstance(value, functools.partial) else value)
    module = sys.modules.get(getattr(function, "__module__", ""))
    return getattr(function, "__globals__", None) or (vars(module) if module else {})


def load(target: Target, guard: Guard, values: Values) -> tuple[Program, dict[str, Any], str | None]:
    """The program, any object that was passed in under its name, and the name of the learner to review."""
    stage, given, name = guard.stage, {}, target.name and target.name.partition(".")[0]
    if target.path:
        source = read_source(target.path)
        stage.hinted_parts = step_shapes(statement.node for statement in source.statements)
        stage.masked = any(_MASKS.search(text) for text in source.texts.values())
        program: Program = FileProgram(target.path, source, guard, values)
        program.trees = [statement.node for statement in source.statements]
    else:
        with guard.watchdog.watching():
            value = _imported(target.module) if target.module else target.value
        if not inspect.ismodule(value):
            given, name = {target.label: value}, target.label
        program = Program(_home_of(value) if given else vars(value), guard, values)
        subject = value if given or not name else getattr(value, name, value)
        tree = tree_of(
            subject if inspect.isclass(subject) or inspect.ismodule(subject) or code_of(subject) else type(subject)
        )
        program.trees = [tree, *map(tree_of, getattr(subject, "__mro__", ())[1:])]
        stage.hinted_parts, stage.masked = step_shapes([tree]), bool(_MASKS.search(ast.unparse(tree)))
    broken = program.errors or (program.source and program.source.syntax_errors)
    if name and name not in given and name not in program.namespace:
        written = program.source and any(re.search(rf"\b{name}\b", text) for text in program.source.texts.values())
        if not (broken and written):
            known = [key for key, value in program.namespace.items() if inspect.isclass(value) or code_of(value)]
            raise unknown_name(f"name in {target.label}:", name, [key for key in known if not key.startswith("__")])
    if target.name and "." in target.name and (owner := program.namespace.get(name or "")):
        if not hasattr(owner, method := target.name.partition(".")[2]):
            raise unknown_name(f"method of {name}:", method, [key for key in dir(owner) if not key.startswith("__")])
        name = target.name
    return program, given, name
