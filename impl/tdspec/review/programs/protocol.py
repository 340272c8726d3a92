"""The messages of the protocol, and the training loop that stands in for a program."""

import json
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from inspect import Parameter, Signature
from keyword import iskeyword
from typing import Any

import numpy as np

from tdspec.algorithms import find_algorithm
from tdspec.errors import UsageError
from tdspec.review.errors import Inconclusive
from tdspec.review.jsonlines import excerpt
from tdspec.review.options import Options

PROTOCOL_VERSION = 1
PARAMETERS = ("alpha", "gamma", "epsilon", "lam", "n", "temperature")

Ask = Callable[..., dict[str, Any]]


@dataclass(frozen=True)
class Greeting:
    tables: int
    parameters: tuple[str, ...]
    masks: bool


def greet(ask: Ask, options: Options) -> Greeting:
    """What the program keeps and uses. Whatever it leaves unsaid follows from the algorithm asked for."""
    algorithm = find_algorithm(options.algorithm or "q-learning")
    if algorithm.features != "table":
        raise UsageError(f"--command checks tabular learners. For {algorithm.name}, use: tdspec vectors")
    extra = {"one-step": [], "n-step": ["n"]}.get(algorithm.backup, ["lam"])
    answer = ask("hello", version=PROTOCOL_VERSION)
    if answer.get("type") == "hello":
        raise _bad("hello", answer, "an answer of its own, not an echo")
    if answer.get("version") != PROTOCOL_VERSION:
        raise _bad("hello", answer, f'"version": {PROTOCOL_VERSION}')
    tables = answer.get("tables", algorithm.tables)
    if type(tables) is not int or tables not in (1, 2):
        raise _bad("hello", answer, '"tables": 1 or 2')
    parameters = answer.get("parameters", ["alpha", "gamma", "epsilon", *extra])
    if not isinstance(parameters, list) or not all(name in PARAMETERS for name in parameters):
        raise _bad("hello", answer, f'"parameters": a list drawn from {", ".join(PARAMETERS)}')
    return Greeting(tables, tuple(dict.fromkeys(parameters)), answer.get("masks") is True)


def training_loop(ask: Ask, greeting: Greeting, settings: Mapping[str, Any]) -> Any:
    """A loop like any other, whose table mirrors the program's."""

    def run(mask_of: Callable[[Any], Any], env: Any, episodes: int, **parameters: Any) -> Any:
        states, actions = int(env.observation_space.n), int(env.action_space.n)
        Q = np.zeros((states, actions) if greeting.tables == 1 else (2, states, actions))
        for episode in range(episodes):
            state, info = env.reset()
            if episode == 0:  # The reviewer chooses the first values during the first reset.
                seed = random.getrandbits(31)
                ask("start", states=states, actions=actions, seed=seed, q=Q.tolist(), **parameters)
            answer, kind, over = ask("reset", state=int(state), **_mask(mask_of(info))), "reset", False
            while not over:
                held = Q.tobytes()
                state, reward, terminated, truncated, info = env.step(read_action(kind, answer, actions))
                fields = {"reward": float(reward), "terminated": bool(terminated), "truncated": bool(truncated)}
                # Some probes write new values into the table during a step.
                planted = {} if Q.tobytes() == held else {"q": Q.tolist()}
                answer, kind = ask("step", state=int(state), **fields, **_mask(mask_of(info)), **planted), "step"
                if planted:
                    _require_adopted(answer, held, Q)
                Q[...] = read_table(answer, Q.shape)
                over = terminated or truncated
        return Q

    names = dict.fromkeys(("env", "episodes", *greeting.parameters, *_sendable(settings)))
    signature = Signature([Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in names])

    def program(*arguments: Any, **keywords: Any) -> Any:
        return run(lambda info: None, **signature.bind(*arguments, **keywords).arguments)

    # The reviewer gives masks only to a learner whose source asks for them.
    def masked_program(*arguments: Any, **keywords: Any) -> Any:
        return run(lambda info: info.get("action_mask"), **signature.bind(*arguments, **keywords).arguments)

    loop: Any = masked_program if greeting.masks else program
    loop.__signature__, loop.__qualname__ = signature, "The program"
    return loop


def read_action(kind: str, answer: dict[str, Any], actions: int) -> int:
    action: Any = answer.get("action")
    if type(action) not in (int, float) or action not in range(actions):
        raise _bad(kind, answer, f'"action": a whole number from 0 to {actions - 1}')
    return int(action)


def read_table(answer: dict[str, Any], shape: tuple[int, ...]) -> np.ndarray:
    """JSON has no NaN, so null stands for it, and is then judged like any other wrong value."""
    try:
        table = np.array(answer["q"], dtype=float)
        if table.shape == shape:
            return table
    except KeyError, TypeError, ValueError, OverflowError:
        pass
    raise _bad("step", answer, f'"q": nested lists of {" × ".join(map(str, shape))} numbers, as "start" gave')


def _require_adopted(answer: dict[str, Any], held: bytes, planted: np.ndarray) -> None:
    """A program that keeps its own table would seem to act on values that it never saw."""
    old = np.frombuffer(held).reshape(planted.shape)
    replaced = old != planted
    kept = replaced & (read_table(answer, planted.shape) == old)
    if kept.sum() > max(replaced.sum() // 2, 2):
        advice = 'When a "step" message holds q, replace your table with it before learning.'
        raise Inconclusive("bad-answer", "The program kept its own table when it was given a new one.", advice)


def _sendable(settings: Mapping[str, Any]) -> list[str]:
    for name in settings:
        if not name.isidentifier() or iskeyword(name) or name in ("type", "kind", "states", "actions", "seed", "q"):
            raise UsageError(f"--set {name} cannot be sent to a program. Choose another name; λ is called lam.")
    return list(settings)


def _mask(mask: Any) -> dict[str, list[bool]]:
    return {} if mask is None else {"mask": [bool(legal) for legal in mask]}


def _bad(kind: str, answer: dict[str, Any], wanted: str) -> Inconclusive:
    try:
        shown = excerpt(json.dumps(answer))
    except RecursionError:
        shown = "nested too deeply"
    return Inconclusive("bad-answer", f"The program's answer to {kind!r} was {shown}.", f"It must hold {wanted}.")
