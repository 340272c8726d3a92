"""Episodes of a fuzzy learner whose rules' choices are given."""

from collections.abc import Iterator
from dataclasses import replace

from tdspec.algorithms import Algorithm
from tdspec.reference.fuzzy import normalised
from tdspec.review.fuzzy.episodes import ACTIONS, TRAPEZOIDS, TRIANGLES, Episode, Point, Script, Setup
from tdspec.review.fuzzy.reading import Reading, blend
from tdspec.review.vectors.case import Case

_THETA = [[1.0, -2.0, 0.5], [0.3, 2.5, -1.0], [-3.0, -0.4, -1.7], [2.2, 0.1, 3.1], [-0.9, 1.4, 0.2], [-2.6, -3.5, -0.8]]
_STATES: list[Point] = [(-0.11, 1.37), (1.23, 2.9), (0.07, 0.83), (1.61, 3.17)]
_CHOICES = [(0, 1, 1, 2, 1, 2), (0, 1, 0, 2, 2, 1), (2, 0, 1, 1, 1, 2), (0, 1, 2, 0, 0, 2)]
_SCRIPT = Script(_STATES, [1.0, -2.0, 3.0], terminated=True, truncated=False)
# The choices are given and need not be greedy, which is what any ε above 0 allows.
_SETUP = Setup(TRIANGLES, _THETA, alpha=0.25, gamma=0.9, epsilon=0.5)
_EPISODES = {
    "terminated": (_SETUP, _SCRIPT),
    "truncated": (_SETUP, replace(_SCRIPT, terminated=False, truncated=True)),
    "terminated-and-truncated": (_SETUP, replace(_SCRIPT, truncated=True)),
    "sets-that-do-not-sum-to-one": (replace(_SETUP, sets=TRAPEZOIDS), _SCRIPT),
}


def played(algorithm: Algorithm) -> Iterator[tuple[str, Episode]]:
    """The episodes as the reference plays them."""
    reading = Reading(algorithm)
    for name, (setup, script) in _EPISODES.items():
        shares = [normalised(reading.activations(setup, x)) for x in script.states]
        episode = Episode(setup, script, list(map(blend, shares, _CHOICES, strict=True)), [setup.theta])
        for t in range(len(script.rewards)):
            (step,) = reading.steps(episode, t)  # No two sets of choices blend to the same action here.
            episode.thetas.append(step.theta)
        yield name, episode


def cases(algorithm: Algorithm) -> Iterator[Case]:
    reading = Reading(algorithm)
    for name, episode in played(algorithm):
        setup, script = episode.setup, episode.script
        steps = [next(reading.steps(episode, t)) for t in range(len(script.rewards))]
        given = {
            "sets": setup.sets,
            "actions": ACTIONS,
            "theta": setup.theta,
            "alpha": setup.alpha,
            "gamma": setup.gamma,
            "states": script.states,
            "choices": _CHOICES,
            "rewards": script.rewards,
            "terminated": script.terminated,
            "truncated": script.truncated,
        }
        expected = {
            "activations": [normalised(reading.activations(setup, x)) for x in script.states],
            "actions": episode.actions,
            "values": [step.value for step in steps],
            "errors": [step.error for step in steps],
            "thetas": episode.thetas[1:],
        }
        yield Case(name, given, expected)
