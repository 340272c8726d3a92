"""The protocol: how a fuzzy learner is built and driven."""

import random
from collections.abc import Callable, Mapping
from inspect import Parameter
from typing import Any

import numpy as np

from tdspec.errors import unknown_name
from tdspec.review.errors import Inconclusive
from tdspec.review.fuzzy.episodes import ACTIONS, CENTRES, RULES, Episode, Point, Script, Setup, Weights
from tdspec.review.signatures import signature_of

ENTRY = "fuzzy_learner"
_OFFERED = ("sets", "centres", "actions", "theta", "alpha", "gamma", "epsilon")
_ADVICE = (
    f"Define {ENTRY}(sets, actions, theta, alpha, gamma, epsilon), with centres in place of sets for triangular "
    "partitions. It returns an object with theta, activations(x), start(x) and step(reward, x, terminated, truncated)."
)


class FuzzySubject:
    """A maker of learners. `inverted` is set once its ε proves to be the probability of acting greedily."""

    def __init__(self, maker: Any, settings: Mapping[str, Any], rng: random.Random) -> None:
        if not callable(maker):
            raise Inconclusive("no-learner", f"There is no function or class called {ENTRY}.", _ADVICE)
        self._maker: Callable[..., Any] = maker
        self._parameters = signature_of(maker).parameters
        self._settings = {name: value for name, value in settings.items() if name not in _OFFERED}
        self._rng = rng
        self.takes_any_sets = "sets" in self._parameters
        self.inverted = False
        missing = [name for name in _OFFERED[2:] if name not in self._parameters]
        if missing or not (self.takes_any_sets or "centres" in self._parameters):
            raise Inconclusive("no-learner", f"It takes no {', '.join(missing) or 'sets or centres'}.", _ADVICE)
        for name in self._settings.keys() - self._parameters.keys():
            raise unknown_name("setting", name, self._parameters)
        for name, parameter in self._parameters.items():
            variadic = parameter.kind in (Parameter.VAR_KEYWORD, Parameter.VAR_POSITIONAL)
            if parameter.default is Parameter.empty and not variadic and name not in (*_OFFERED, *settings):
                raise Inconclusive("unbound-parameter", f"Nothing gives {name} a value.", f"Pass --set {name}=VALUE.")

    def build(self, setup: Setup) -> Any:
        seed = self._rng.getrandbits(32)
        random.seed(seed)
        np.random.seed(seed)
        offered = {
            "sets": [list(axis) for axis in setup.sets],
            "centres": [np.array(axis) for axis in CENTRES],
            "actions": np.array(ACTIONS),
            "theta": np.array(setup.theta),
            "alpha": setup.alpha,
            "gamma": setup.gamma,
            "epsilon": 1 - setup.epsilon if self.inverted else setup.epsilon,
            "seed": seed,
        }
        learner = self._maker(**{name: offered[name] for name in offered if name in self._parameters} | self._settings)
        if missing := [name for name in ("theta", "activations", "start", "step") if not hasattr(learner, name)]:
            raise Inconclusive("no-learner", f"The learner has no {', '.join(missing)}.", _ADVICE)
        if not np.allclose(_weights(learner), setup.theta):
            raise Inconclusive("no-table", "The learner's theta is not the theta that it was given.", _ADVICE)
        return learner

    def play(self, setup: Setup, scripts: list[Script]) -> list[Episode]:
        """One learner meets all the scripts, so that anything it carries across a reset shows."""
        learner = self.build(setup)
        episodes = [Episode(setup, script) for script in scripts]
        for episode in episodes:
            states = episode.script.states
            episode.thetas.append(_weights(learner))
            answer = learner.start(np.array(states[0]))
            for t, reward in enumerate(episode.script.rewards):
                episode.actions.append(number(answer, "The action"))
                answer = learner.step(reward, np.array(states[t + 1]), *episode.flags(t))
                episode.thetas.append(_weights(learner))
        return episodes

    def first_actions(self, setup: Setup, x: Point, count: int) -> list[float]:
        learner = self.build(setup)
        return [number(learner.start(np.array(x)), "The action") for _ in range(count)]

    def activations(self, setup: Setup, points: list[Point]) -> list[list[float]]:
        learner = self.build(setup)
        return [_numbers(learner.activations(np.array(x)), RULES, "activations(x)") for x in points]

    def values(self, setup: Setup, pairs: list[tuple[Point, float]]) -> list[float]:
        """Empty if the learner does not offer value(x, u)."""
        learner = self.build(setup)
        if not callable(getattr(learner, "value", None)):
            return []
        return [number(learner.value(np.array(x), action), "value(x, u)") for x, action in pairs]


def number(answer: Any, what: str) -> float:
    return _numbers(answer, 1, what)[0]


def _numbers(answer: Any, count: int, what: str) -> list[float]:
    try:
        numbers = None if answer is None else np.asarray(answer, dtype=float).ravel()
    except TypeError, ValueError:
        numbers = None
    if numbers is None or numbers.size != count:
        wanted = "one number" if count == 1 else f"{count} numbers"
        raise Inconclusive("bad-answer", f"{what} should be {wanted}, but was {str(answer)[:80]}.", _ADVICE)
    return numbers.tolist()


def _weights(learner: Any) -> Weights:
    flat = _numbers(learner.theta, RULES * len(ACTIONS), "theta")
    return [flat[start : start + len(ACTIONS)] for start in range(0, len(flat), len(ACTIONS))]
