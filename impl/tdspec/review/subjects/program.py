"""A file, or the module behind a live object, as a namespace that can be had afresh for each run."""

import argparse
import ast
import builtins
import inspect
import sys
import traceback
from collections.abc import Collection
from dataclasses import dataclass
from enum import EnumType
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

import gymnasium

from tdspec.review.errors import Inconclusive, Overdue, Stop
from tdspec.review.origin import is_local, is_local_module
from tdspec.review.playing.envs import TapeEnv, step_method, taped_methods
from tdspec.review.playing.inline import INLINE_HOOK, InlineEnvs
from tdspec.review.playing.transitions import is_transition_function, taped_function
from tdspec.review.subjects.guard import Guard
from tdspec.review.subjects.guesses import lenient_parser
from tdspec.review.subjects.outline import returns_reward, steps_itself, tree_of
from tdspec.review.subjects.retired import scalar
from tdspec.review.subjects.rewriting import PERIOD_HOOK, SCALAR_HOOK, neighbour_code
from tdspec.review.subjects.source import LITERAL_HOOK, Source
from tdspec.review.subjects.values import Values, is_number

_MODULE_NAME = "tdspec_subject"
_STATEMENT_SECONDS = 0.7


@dataclass(frozen=True)
class Training:
    """A top-level statement that steps an environment, with the functions that led there."""

    index: int
    calls: set[str]


class Program:
    """The namespace of objects that are already loaded."""

    source: Source | None = None

    def __init__(self, namespace: dict[str, Any], guard: Guard, values: Values) -> None:
        self.namespace, self.guard, self.values = namespace, guard, values
        self.module = sys.modules.get(namespace.get("__name__", ""))
        self.trainings: list[Training] = []
        self.transitions: set[str] = set()  # the functions that are environments
        self.calls: list[tuple[str, dict[str, Any]]] = []  # each function that was interrupted, with its variables
        self.errors: dict[int, BaseException] = {}  # by top-level statement
        self.trees: list[ast.AST] = []  # the learner's source, as far as it can be had
        guard.stage.tape_class = lambda kind: self._tape_environments([kind])
        self._tape_environments(namespace.values())

    def fresh(self, before: int | None = None) -> dict[str, Any]:
        return self.namespace

    def set_global(self, name: str, value: Any) -> None:
        self.guard.patch_item(self.namespace, name, value)

    def cause_of(self, error: BaseException) -> BaseException:
        """A name may be missing only because the statement that defines it failed."""
        return error

    def taped(self, env: Any) -> Any:
        """A library's environment is replaced. The subject's own has been patched already."""
        if isinstance(env, gymnasium.Env) and not isinstance(env.unwrapped, TapeEnv) and not _is_own(type(env)):
            return self.guard.stage.stand_in_for(env, str(env))
        return env

    def _tape_environments(self, values: Collection[Any]) -> None:
        modules = list(filter(_is_local_module, values))
        for value in [*values, *(inner for module in modules for inner in vars(module).values())]:
            kind = value if inspect.isclass(value) else type(value)
            name = _is_own(kind) and step_method(kind)
            if name and not hasattr(vars(kind).get(name), "__wrapped__"):
                for method, replacement in taped_methods(self.guard.stage, kind, name).items():
                    self.guard.patch(kind, method, replacement)


def _is_own(kind: type) -> bool:
    """Whether an environment class has to be patched: any but Gymnasium's wrappers, which pass steps on."""
    return not issubclass(kind, gymnasium.Wrapper) or not kind.__module__.startswith("gymnasium")


def _is_local_module(value: Any) -> bool:
    return type(value) is ModuleType and is_local_module(value)


def _holds_transitions(value: Any) -> bool:
    """A class with reset and step is played as an environment, whatever else it has."""
    return inspect.isclass(value) and _is_local_module(sys.modules.get(value.__module__)) and not step_method(value)


def _frames(error: BaseException) -> list[FrameType]:
    return [frame for frame, _ in traceback.walk_tb(error.__traceback__) if is_local(frame.f_code.co_filename)]


class FileProgram(Program):
    """Runs a statement at a time. One that trains is stopped at its first step, and one that fails is passed over."""

    source: Source

    def __init__(self, path: Path, source: Source, guard: Guard, values: Values) -> None:
        super().__init__({}, guard, values)
        self.path, self.source = path, source
        self._skipped: set[int] = set()
        self._enums: dict[int, EnumType] = {}
        guard.move_in(path, "".join(source.texts.values()))
        guard.patch(argparse.ArgumentParser, "parse_known_args", lenient_parser(values))
        guard.patch(SourceFileLoader, "get_code", neighbour_code)
        hooks = {LITERAL_HOOK: values.adjusted, SCALAR_HOOK: scalar, PERIOD_HOOK: values.period}
        for name, hook in (*hooks.items(), (INLINE_HOOK, InlineEnvs(guard.stage))):
            guard.patch(builtins, name, hook)
        self._modules_seen = set(sys.modules)
        self._package = ""
        if (path.parent / "__init__.py").exists():
            self._package = path.parent.name
        self._start()
        for index in range(len(source.statements)):
            self._try(index)
        self.loaded = self.namespace

    def _start(self) -> None:
        self.module = sys.modules[_MODULE_NAME] = ModuleType(_MODULE_NAME)
        self.namespace = vars(self.module)
        self.namespace.update(__file__=str(self.path), __package__=self._package)

    def execute(self, index: int) -> None:
        statement = self.source.statements[index]
        exec(statement.code, self.namespace)
        # Actions and states that were noted on one run must still equal those of the next.
        if isinstance(statement.node, ast.ClassDef) and isinstance(
            kind := self.namespace[statement.node.name], EnumType
        ):
            self.namespace[statement.node.name] = self._enums.setdefault(index, kind)
        if isinstance(statement.node, ast.FunctionDef):
            self._tape_transitions(self.module, [statement.node.name])
        if isinstance(statement.node, ast.ClassDef | ast.Import | ast.ImportFrom | ast.Try):
            imported = [module for name, module in sys.modules.items() if name not in self._modules_seen]
            self._modules_seen.update(sys.modules)
            self._tape_environments([*self.namespace.values(), *imported])
            self.guard.restore_retired_names()
            modules = [self.module, *(module for module in imported if _is_local_module(module))]
            classes = [value for module in modules for value in vars(module).values() if _holds_transitions(value)]
            for owner in (*modules, *classes):
                self._tape_transitions(owner, list(vars(owner)))
            for module in modules[1:]:
                vars(module).update({k: self.values.adjusted(k, v) for k, v in vars(module).items() if is_number(v)})

    def _tape_transitions(self, owner: Any, names: list[str]) -> None:
        for name in names:
            function = vars(owner)[name]
            if (
                is_transition_function(function)
                and not hasattr(function, "__wrapped__")
                and self._gives_reward(function)
            ):
                self.transitions.add(name)
                self.guard.patch(owner, name, taped_function(self.guard.stage, function))

    def _gives_reward(self, function: Any) -> bool:
        # The file's own source may be a notebook's cell, which inspect cannot read.
        own = [
            node
            for s in self.source.statements
            for node in ast.walk(s.node)
            if getattr(node, "name", "") == function.__name__
        ]
        return is_local(function.__code__.co_filename) and any(map(returns_reward, own or [tree_of(function)]))

    def _try(self, index: int) -> None:
        is_import = isinstance(self.source.statements[index].node, ast.Import | ast.ImportFrom)
        try:
            with self.guard.watchdog.watching(None if is_import else _STATEMENT_SECONDS):
                self.execute(index)
        except (Exception, SystemExit, Overdue, Stop) as error:
            if self.guard.watchdog.expired and not isinstance(error, Stop):
                raise
            self._note_ending(index, error, [] if is_import else _frames(error))

    def _note_ending(self, index: int, error: BaseException, frames: list[FrameType]) -> None:
        calls = {frame.f_code.co_qualname: dict(frame.f_locals) for frame in frames}
        self.calls += calls.items()
        if not isinstance(error, Stop):
            self.errors[index] = error
        if isinstance(error, Overdue | MemoryError | Inconclusive):
            self._skipped.add(index)
        # A loop may have failed only on the first guess at what reset returns.
        elif isinstance(error, Stop) or any(steps_itself(frame.f_code, self.transitions) for frame in frames):
            self.trainings.append(Training(index, set(calls)))

    def cause_of(self, error: BaseException) -> BaseException:
        for index, earlier in self.errors.items():
            code = self.source.statements[index].code
            if isinstance(error, NameError) and error.name in code.co_names and not steps_itself(code):
                return earlier
        return error

    def fresh(self, before: int | None = None) -> dict[str, Any]:
        self._start()
        for index in range(len(self.source.statements))[:before]:
            if index not in self._skipped:
                try:
                    self.execute(index)
                except Exception, SystemExit, Stop:
                    continue
        return self.namespace

    def set_global(self, name: str, value: Any) -> None:
        self.namespace[name] = value
