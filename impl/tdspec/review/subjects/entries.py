"""The ways into a program: its training loops, its top-level training, its agents and its update functions."""

import inspect
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from types import CodeType
from typing import Any, Literal

from tdspec.review.playing.envs import STEP_NAMES, step_method
from tdspec.review.roles import algorithm_hint, role_of
from tdspec.review.signatures import EMPTY, call, parameters_of
from tdspec.review.subjects import methods
from tdspec.review.subjects.arguments import Binder
from tdspec.review.subjects.outline import Outline, code_of, methods_of, steps_itself
from tdspec.review.subjects.program import FileProgram, Program
from tdspec.review.subjects.stepwise import glue_loop, stepwise_loop

_NOT_TRAINING = ("eval", "test", "render", "plot", "show", "watch", "demo", "record", "visual", "anim")


@dataclass
class Entry:
    """`name` is what FILE:NAME would select. `reach` holds the names that its code uses."""

    name: str
    kind: Literal["loop", "wrapper", "script", "agent", "update"]
    start: Callable[[Entry], None]
    reach: set[str]
    function: str = ""  # the qualified name of its loop or update
    agent: str = ""
    method: str = ""  # set where the class holds several learners, or one was named
    notes: dict[str, Any] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return f"{self.name}.{self.method}" if self.method else self.name


def _is_agent(value: Any) -> bool:
    kind = value if inspect.isclass(value) else type(value)
    return not step_method(kind) and bool(methods.update_methods(kind))


def _takes_agent(function: Any) -> bool:
    return any(role_of(entry.name) == "agent" and entry.default is EMPTY for entry in parameters_of(function))


def _takes_env(value: Any) -> bool:
    return inspect.isfunction(value) and any(role_of(entry.name) == "env" for entry in parameters_of(value))


def _told_apart(entries: Iterable[Entry]) -> list[Entry]:
    """Methods of one class that are named for different algorithms are different learners."""
    named = [(entry, entry.function.rpartition(".")[2] if "." in entry.function else "") for entry in entries]
    several = len({algorithm_hint(method) for _, method in named} - {None}) > 1
    return [replace(entry, method=method) if several and algorithm_hint(method) else entry for entry, method in named]


class Finder:
    """`given` holds objects that were passed in, which are used as they are and not looked up again."""

    def __init__(self, program: Program, given: dict[str, Any]) -> None:
        self.program, self.given = program, given
        self.namespace = {**program.namespace, **given}
        self.outline = Outline(self.namespace)
        own = program.namespace.get("__name__")
        self.defined = {
            name: value
            for name, value in self.namespace.items()
            if (inspect.isclass(value) or code_of(value)) and getattr(value, "__module__", None) == own
        }

    def _binder(self, entry: Entry, agent: str = "", stepwise: bool = False) -> Binder:
        """Load the program afresh, as far as the place where its own code first trains with this entry."""
        program = self.program
        first = next((training.index for training in program.trainings if entry.function in training.calls), None)
        # A compiled function holds no state, and would be compiled again if it were loaded again.
        compiled = entry.kind == "update" and not inspect.isroutine(self.namespace[entry.name])
        namespace = self.namespace if compiled else program.fresh(first)
        if not {entry.name, agent or entry.name} <= {*namespace, *self.given} or self._redefined(namespace, entry):
            namespace = program.fresh()
        binder = Binder(program, namespace, self._lookup(namespace, agent) if agent else None, stepwise)
        for name in entry.reach:
            if name in namespace and role_of(name) == "env":
                program.set_global(name, program.taped(namespace[name]))
            elif name in namespace and (value := program.values.adjusted(name, namespace[name])) is not namespace[name]:
                program.set_global(name, value)
        if "env" in entry.reach and "env" not in namespace and not stepwise and program.source:
            program.set_global("env", binder.env)
        return binder

    def _redefined(self, namespace: dict[str, Any], entry: Entry) -> bool:
        return entry.name not in self.given and code_of(namespace.get(entry.name)) is not code_of(
            self.namespace[entry.name]
        )

    def _lookup(self, namespace: dict[str, Any], name: str) -> Any:
        return self.given[name] if name in self.given else namespace[name]

    def _repeat(self, entry: Entry, binder: Binder, function: Any) -> None:
        """A function that plays one episode is called again and again."""
        arguments, parameters = binder.arguments(function), parameters_of(function)
        self.program.values.withheld |= set(self.program.values.passed)
        entry.notes.update({"acts": False, "asks_for_actions": True} if binder.supplied_policy else {})
        binder.stage.begin()
        deck = binder.stage.deck
        while deck and not deck.exhausted:
            played, watched = len(deck.moves), deck.watched_steps
            if inspect.isgenerator(result := call(function, arguments, parameters)):
                deque(result, maxlen=0)
            if deck.watched_steps > watched:
                continue
            if sum(move.fresh for move in deck.moves[played:]) != 1:
                return
            entry.notes["one_episode"] = True

    def _loop(self, name: str, function: Any, agent: str = "") -> Entry:
        def start(entry: Entry) -> None:
            binder = self._binder(entry, agent)
            self._repeat(entry, binder, self._lookup(binder.namespace, name))

        code = code_of(function)
        codes = [code] if code else []
        reach = self.outline.reach(codes + (list(methods_of(self._class(agent)).values()) if agent else []))
        kind: Any = "loop" if code is None or self._steps(code) else "wrapper"
        return Entry(agent or name, kind, start, reach, getattr(function, "__qualname__", name), agent)

    def _class(self, name: str) -> type:
        value = self.namespace[name]
        return value if inspect.isclass(value) else type(value)

    def _steps(self, code: CodeType) -> bool:
        return steps_itself(code, self.program.transitions)

    def _trains(self, code: CodeType) -> bool:
        reach = self.outline.reach([code])
        plays = ("reset" in reach and not reach.isdisjoint(STEP_NAMES)) or reach & self.program.transitions
        return bool(plays) and not any(word in code.co_name.lower() for word in _NOT_TRAINING)

    def _method_loops(self, name: str) -> Iterator[Entry]:
        codes = methods_of(self._class(name))
        loops = [method for method, code in codes.items() if method != "__init__" and self._trains(code)]
        for method in sorted(loops, key=lambda method: not self._steps(codes[method])):

            def start(entry: Entry, method: str = method) -> None:
                binder = self._binder(entry)
                self._repeat(entry, binder, getattr(binder.build(self._lookup(binder.namespace, name)), method))

            reach = self.outline.reach([codes[method], *(code for key, code in codes.items() if "init" in key)])
            kind: Any = "loop" if self._steps(codes[method]) else "wrapper"
            yield Entry(name, kind, start, reach, codes[method].co_qualname, name)

    def _agents(self, name: str) -> Iterator[Entry]:
        codes = methods_of(self._class(name))
        reach = self.outline.reach(codes.values())
        prefixes = [
            prefix for prefix in ("agent_", "") if all(prefix + part in codes for part in ("start", "step", "end"))
        ]
        for method in prefixes[:1] or methods.update_methods(self._class(name)):

            def start(entry: Entry, method: str = method) -> None:
                binder = self._binder(entry, stepwise=True)
                agent = binder.build(self._lookup(binder.namespace, name))
                if prefixes:
                    return glue_loop(binder, agent, method, entry.notes)
                return stepwise_loop(binder, agent, getattr(agent, method), entry.notes, self.program.module)

            yield Entry(name, "agent", start, reach, f"{name}.{method or 'step'}", name)

    def _update(self, name: str, function: Any) -> Entry:
        def start(entry: Entry) -> None:
            binder = self._binder(entry, stepwise=True)
            stepwise_loop(binder, None, self._lookup(binder.namespace, name), entry.notes, self.program.module)

        code = code_of(function)
        return Entry(name, "update", start, self.outline.reach([code] if code else []), name)

    def _factory(self, name: str, code: CodeType) -> Entry:
        """For a function that returns an agent's methods as closures."""

        def start(entry: Entry) -> None:
            binder = self._binder(entry, stepwise=True)
            factory = self._lookup(binder.namespace, name)
            agent = methods.as_agent(call(factory, binder.arguments(factory), parameters_of(factory)))
            for method in methods.update_methods(agent)[:1]:
                stepwise_loop(binder, agent, getattr(agent, method), entry.notes, self.program.module)

        return Entry(name, "agent", start, self.outline.reach([code]), name)

    def scripts(self) -> Iterator[Entry]:
        program = self.program
        if not isinstance(program, FileProgram):
            return
        for training in program.trainings:

            def start(entry: Entry, index: int = training.index) -> None:
                program.fresh(index)
                program.guard.stage.begin()
                program.execute(index)

            statement = program.source.statements[training.index]
            entry = Entry("", "script", start, self.outline.reach([statement.code]), f"line {statement.node.lineno}")
            entry.notes["calls"] = training.calls - {"<module>"}
            yield entry

    def _entries_of(self, name: str, named: bool) -> Iterator[Entry]:
        value = self.namespace[name]
        code = code_of(value)
        if inspect.isclass(value) or not (code or (callable(value) and not _is_agent(value))):
            yield from self._method_loops(name)
            if _is_agent(value):
                for loop, function in self.defined.items():
                    if (inner := code_of(function)) and _takes_agent(function) and self._trains(inner):
                        yield self._loop(loop, function, name)
                yield from self._agents(name)
        elif methods.is_update(name, value, is_method=False) and not (code and self._trains(code)):
            yield self._update(name, value)
        elif _takes_agent(value) and (
            agents := [k for k, v in self.namespace.items() if inspect.isclass(v) and _is_agent(v)]
        ):
            yield from (
                self._loop(name, value, agent)
                for agent in agents
                if named or (agent not in self.defined and code and self._trains(code))
            )
        elif code and methods.defines_update(code) and not self._trains(code) and not self._steps(code):
            yield self._factory(name, code)
        elif named or (code and self._trains(code)) or (name == "run" and _takes_env(value)):
            yield self._loop(name, value)

    def entries(self, name: str | None) -> list[Entry]:
        """Each way in, in the order in which they are worth trying."""
        name, _, method = (name or "").partition(".")
        names = [key for key, value in self.defined.items() if not (inspect.isclass(value) and step_method(value))]
        found = [
            entry for key in ([name] if name else names) for entry in _told_apart(self._entries_of(key, bool(name)))
        ]
        if method:
            found = [replace(entry, method=method) for entry in found if entry.function.endswith(f".{method}")]
            return found + [entry for entry in self.scripts() if f"{name}.{method}" in entry.notes["calls"]]
        if not (name and [entry.kind for entry in found] == ["update"]):
            found += self.scripts()
        # An unfinished loop never reaches a step, and only running it shows why.
        found = found or [self._loop(key, value) for key, value in self.defined.items() if _takes_env(value)]
        return sorted(found, key=lambda entry: ("loop", "wrapper", "script", "agent", "update").index(entry.kind))
