"""Making up the arguments of a learner's functions and constructors."""

import copy
import inspect
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import numpy as np

from tdspec.review.errors import Inconclusive
from tdspec.review.origin import is_own_object
from tdspec.review.playing.envs import TapeEnv, step_method
from tdspec.review.playing.spaces import INVENTED_STATES
from tdspec.review.playing.walking import actions_of
from tdspec.review.roles import part_of, role_of
from tdspec.review.signatures import EMPTY, call, parameters_of
from tdspec.review.subjects.guesses import fitting_classes, guesses, is_called
from tdspec.review.subjects.policy import supplied_policies
from tdspec.review.subjects.program import Program
from tdspec.review.subjects.values import USUAL_ENV, is_number

DEAD_END = "terminal"  # the state with no legal action, for an agent that is given a function to list them
_STEP_BUDGET = 5000
_USUAL_TASKS = ("MountainCar-v0", "CartPole-v1", "Blackjack-v1", USUAL_ENV)
_TABLE_FORMS: tuple[Callable[[int, list[Any]], Any], ...] = (
    lambda states, actions: np.zeros((states, len(actions))),
    lambda states, actions: defaultdict(lambda: np.zeros(len(actions))),
    lambda states, actions: {(state, action): 0.0 for state in range(states) for action in actions},
    lambda states, actions: defaultdict(lambda: dict.fromkeys(actions, 0.0)),
    lambda states, actions: [[0.0] * len(actions) for _ in range(states)],
    lambda states, actions: defaultdict(float),
    lambda states, actions: sys.modules.get("jax.numpy", np).zeros((states, len(actions))),
)


class Config:
    """Stands for a dict or namespace of settings, and answers each request by its name."""

    def __init__(self, binder: Binder) -> None:
        self._binder = binder

    def get(self, name: str, default: Any = None) -> Any:
        value = self._binder.value(name, default)
        return default if value is EMPTY else value

    def __getitem__(self, name: str) -> Any:
        return self._binder.required(name, "its settings")

    def __contains__(self, name: str) -> bool:
        return self._binder.value(name) is not EMPTY

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]


class Binder:
    """Holds what is made for one run, so that an agent and its loop get the same environment."""

    def __init__(self, program: Program, namespace: dict[str, Any], agent: Any = None, stepwise: bool = False) -> None:
        self.program, self.namespace, self.stage = program, namespace, program.guard.stage
        self.values, self.agent, self.stepwise = program.values, agent, stepwise
        self.supplied_policy = self.was_asked_for_actions = False

    def _plays(self, kind: type) -> bool:
        return bool(step_method(kind)) or any(hasattr(kind, name) for name in self.program.transitions)

    def _is_env(self, value: Any) -> bool:
        return isinstance(value, TapeEnv) or self._plays(type(value))

    def _objects(self) -> list[Any]:
        """The file's globals, then the variables of each call that was interrupted as it loaded."""
        used = (value for _, variables in self.program.calls for value in variables.values())
        return [*self.namespace.values(), *used]

    def _envs(self) -> Iterator[Callable[[], Any]]:
        """The subject's own environments come first, since it may rely on their particulars."""
        values = list(self.namespace.values())
        found = [value for value in (self.namespace.get("env"), *self._objects()) if self._is_env(value)]
        # An environment that is written into the loop is known only by its name.
        named = [self.namespace, *(variables for _, variables in self.program.calls)]
        found += [v for scope in named for k, v in scope.items() if role_of(k) == "env" and is_own_object(v)]
        # An agent with no loop only asks it for sizes, so there anything called env will do.
        found += [self.namespace["env"]] if self.stepwise and "env" in self.namespace else []
        # Code may reach its environment as a global as well, and each run loads the globals afresh.
        shared = [v for v in found[:1] if self.program.source and not self._is_env(v) and any(v is g for g in values)]
        own = [lambda v=v: v if shared else self.program.taped(copy.deepcopy(v)) for v in found[:1]]
        classes = [v for v in values if inspect.isclass(v) and not found]
        classes = [v for v in classes if self._plays(v)] or [v for v in classes if role_of(v.__name__) == "env"]
        own += [lambda v=v: self.build(v) for v in classes[:2]]
        comes_first = self.program.source and not self.stepwise
        yield from own if comes_first else ()
        yield self.stage.plain_env
        yield lambda: self.stage.plain_env(state_size=2)
        yield from () if comes_first else own
        yield from (partial(self.stage.make, name) for name in _USUAL_TASKS)

    @cached_property
    def env(self) -> Any:
        self.env = self.stage.plain_env()  # for an environment whose own constructor asks how many actions there are
        return self.stage.choices.pick("environment", list(self._envs()))()

    @property
    def actions(self) -> list[Any]:
        return (
            list(self.env._world.actions) if isinstance(self.env, TapeEnv) else actions_of(self.env) or list(range(4))
        )

    @property
    def state_count(self) -> int:
        sizes = [getattr(self.env, name) for name in dir(self.env) if role_of(name) == "state-count"]
        sizes.append(getattr(getattr(self.env, "observation_space", None), "n", INVENTED_STATES))
        return next((int(size) for size in sizes if isinstance(size, int | np.integer)), INVENTED_STATES)

    def tape_env(self, state_size: int) -> TapeEnv:
        """For the reviewer's own loop: the states of the environment that the agent was built for, where known."""
        env = self.env
        if isinstance(env, TapeEnv):
            is_pair = isinstance(env.reset()[0], tuple)
            return env if env.is_real else self.stage.plain_env(state_size or 2 * is_pair)
        with suppress(Inconclusive):
            if step_method(type(env)):
                env.reset()
                self.env = TapeEnv(self.stage, self.stage.latest_world)  # type: ignore[arg-type]
                return self.env
        return self.stage.plain_env(state_size or self.stage.choices.pick("states", (0, 2)))

    def new_table(self) -> Any:
        return self.stage.choices.pick("table", _TABLE_FORMS)(self.state_count, self.actions)

    def _seen(self, name: str, owner: str) -> Any:
        """The value that the file's own code gives to this name."""
        calls = [call for call in self.program.calls if name in call[1]]
        own = [variables for function, variables in calls if function == owner]
        own += [
            vars(v) for v in self._objects() if type(v).__qualname__ == owner and name in getattr(v, "__dict__", ())
        ]
        if not own and self.program.source and (known := {name, name.upper()} & self.namespace.keys()):
            return self.namespace[max(known)]
        for variables in own or [variables for function, variables in calls if function != "<module>"]:
            with suppress(Exception):
                return copy.deepcopy(variables[name])
        return EMPTY

    def _config(self, name: str, owner: str, annotation: Any) -> Any:
        kind = self.namespace.get(annotation) if isinstance(annotation, str) else annotation
        ways: list[Callable[[], Any]] = [lambda: Config(self)]
        if inspect.isclass(kind) and kind.__module__ == self.namespace.get("__name__"):
            ways.insert(0, lambda: self.build(kind))
        if (seen := self._seen(name, owner)) is not EMPTY:
            ways.insert(0, lambda: seen)
        return self.stage.choices.pick("settings", ways)()

    def _legal(self, items: list[Any], state: Any = None) -> list[Any]:
        self.was_asked_for_actions = True
        return [] if state is DEAD_END else items

    def _space(self, role: str, default: Any, seen: Any) -> Any:
        """A list, a Gymnasium space, a count or a function: the name alone does not say which."""
        items = self.actions if role == "actions" else list(range(self.state_count))
        space = getattr(self.env, "action_space" if role == "actions" else "observation_space", items)
        if isinstance(default, list | tuple):
            return EMPTY
        own = [seen] if isinstance(seen, list | tuple) and not self.stepwise else []
        return self.stage.choices.pick("spaces", [*own, items, space, len(items), partial(self._legal, items)])

    def value(self, name: str, default: Any = EMPTY, owner: str = "", annotation: Any = EMPTY) -> Any:
        """EMPTY where the default should stand, or nothing is known."""
        if name in self.values.settings:
            if (role := role_of(name)) in self.values.declared:
                self.values.passed[role] = self.values.declared[role]
            return self.values.setting(name)
        role, open_ended = role_of(name), default is EMPTY or default is None
        seen = self._seen(name, owner) if default is EMPTY else default
        if role in self.values.probes and _is_schedule(seen):
            return seen
        # A default of None may stand for a schedule of the learner's own.
        if default is None and role in self.values.probes and self.stage.choices.pick("keep None", (False, True)):
            return EMPTY
        # A λ of 0 that a caller passes is only the first of a sweep.
        hint = seen if (is_number(seen) and role != "lam") or default is not EMPTY else None
        if (number := self.values.argument(name, hint)) is not None:
            return number
        if role == "env" or (open_ended and "Env" in str(annotation)):
            return self.env
        if role == "state-count":
            return self.state_count
        if role == "action-count":
            return len(self.actions)
        if role in ("actions", "states"):
            return self._space(role, default, seen)
        if role == "config" and default is EMPTY:
            return self._config(name, owner, annotation)
        if role == "training":
            return True
        if role == "agent" and self.agent is not None:
            return self.build(self.agent)
        if default is not EMPTY:
            return EMPTY
        if role in ("table", "traces"):
            ways = [lambda: seen] * (seen is not EMPTY and not self.stepwise) + [self.new_table]
            return self.stage.choices.pick("own table", ways)()
        if seen is not EMPTY:
            return seen
        if role == "policy" and any(is_called(name, tree) for tree in self.program.trees):
            self.supplied_policy = True
            return self.stage.choices.pick("policy form", supplied_policies(self.actions))
        if role == "rng":
            return np.random.default_rng()
        usual = {
            "steps": _STEP_BUDGET,
            "seed": self.stage.seed,
            "quiet": False,
            "planning": 0,
            "env-id": USUAL_ENV,
        }
        decay = 0.002 if "rate" in name else 0.995
        return {**usual, "floor": 0.05, "epsilon-decay": decay, "alpha-decay": decay}.get(role or "", EMPTY)

    def required(self, name: str, owner: str, annotation: Any = EMPTY) -> Any:
        value = self.value(name, EMPTY, owner, annotation)
        if value is EMPTY:
            options = guesses(name, self.program.trees, self.values.fraction(name))
            classes = fitting_classes(name, self.program.trees, self.namespace)
            classes = [kind for kind in classes if kind.__qualname__ != owner]
            value = self.values.guessed[name] = self.stage.choices.pick(f"value of {name}", [*classes, *options])
            value = self.build(value) if inspect.isclass(value) else value
        return value

    def arguments(self, function: Any, taken: tuple[str, ...] = ()) -> dict[str, Any]:
        """A value for each parameter that needs one, other than those `taken` by the caller."""
        owner, arguments = getattr(function, "__qualname__", str(function)), {}
        parameters = [entry for entry in parameters_of(function) if entry.name not in taken]
        for entry in parameters:
            if entry.default is not EMPTY:
                value = self.value(entry.name, entry.default, owner, entry.annotation)
            elif (
                entry is parameters[0]
                and not (taken or role_of(entry.name) or part_of(entry.name))
                and not inspect.isclass(function)
                and not inspect.ismethod(function)
            ):
                value = self.value(entry.name, EMPTY, owner)
                value = self.env if value is EMPTY or self._is_env(value) else value
            else:
                value = self.required(entry.name, owner, entry.annotation)
            if value is not EMPTY:
                arguments[entry.name] = value
        return arguments

    def build(self, subject: Any) -> Any:
        """An instance of a class, or a copy of an instance, with its hyperparameters set."""
        if inspect.isclass(subject):
            made = call(subject, self.arguments(subject), parameters_of(subject))
        else:
            made = copy.deepcopy(subject)
            for name, value in list(getattr(made, "__dict__", {}).items()):
                vars(made)[name] = self.program.taped(self.values.adjusted(name, value))
        for name in self.values.settings.keys() - self.values.used:
            if hasattr(made, name):
                setattr(made, name, self.values.setting(name))
        return made


def _is_schedule(value: Any) -> bool:
    return value is not EMPTY and (callable(value) or hasattr(value, "__dict__"))
