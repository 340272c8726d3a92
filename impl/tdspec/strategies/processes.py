"""Finite MDPs, and the trajectories that they can produce."""

from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from hypothesis import strategies as st
from hypothesis.strategies import SearchStrategy

from tdspec.reference.bellman import Model, Outcome
from tdspec.reference.rules import episode_over
from tdspec.strategies.numbers import DISCOUNTS, VALUES, require_positive

if TYPE_CHECKING:
    from tdspec.envs import FiniteMDP

_MOST_OUTCOMES = 3


@dataclass(frozen=True)
class ExactMDP:
    """An MDP in fractions. `model[state][action]` lists the outcomes, and episodes start in state 0."""

    model: Model
    gamma: Fraction

    @property
    def states(self) -> int:
        return len(self.model)

    @property
    def actions(self) -> int:
        return len(self.model[0])

    # Quoted, so that its signature can be read without that import.
    def finite(self) -> "FiniteMDP":  # noqa: UP037
        """The same MDP in floats, for `tdspec.train`, `tdspec.envs.solve` and `tdspec.envs.FiniteMDPEnv`."""
        from tdspec.envs import FiniteMDP

        most = max(len(outcomes) for actions in self.model for outcomes in actions)
        fields = np.zeros((self.states, self.actions, most, len(Outcome._fields)))
        for state, action in np.ndindex(self.states, self.actions):
            fields[state, action, : len(self.model[state][action])] = self.model[state][action]
        chances, rewards, following, terminated = np.moveaxis(fields, -1, 0)
        return FiniteMDP(chances, rewards, next_states=following, terminated=terminated, gamma=float(self.gamma))


class Step(NamedTuple):
    """One transition. Within an episode, the next step starts from `next_state` and takes `next_action`."""

    state: int
    action: int
    reward: Fraction
    next_state: int
    next_action: int
    terminated: bool
    truncated: bool


class Trajectory(NamedTuple):
    """Whole episodes, one after another, and the MDP that they came from."""

    mdp: ExactMDP
    steps: list[Step]


@st.composite
def mdps(
    draw: st.DrawFn,
    max_states: int = 4,
    max_actions: int = 3,
    rewards: SearchStrategy[Fraction] = VALUES,
    gammas: SearchStrategy[Fraction] = DISCOUNTS,
) -> ExactMDP:
    """Small MDPs in which each action has 1 to 3 outcomes, any of which may terminate the episode.

    A terminating outcome still names an ordinary state, so code that bootstraps from it is caught. An MDP need not
    have one, so limit the steps of any episode that you run.
    """
    require_positive(max_states=max_states, max_actions=max_actions)
    states, actions = draw(st.integers(1, max_states)), draw(st.integers(1, max_actions))
    # One draw for the three small choices, because Hypothesis pays by the draw.
    shapes = st.sampled_from(
        [(weight, state, ends) for ends in (False, False, False, True) for weight in (1, 3) for state in range(states)]
    )

    def outcomes() -> list[Outcome]:
        drawn: list[Any] = [(*draw(shapes), draw(rewards)) for _ in range(draw(st.integers(1, _MOST_OUTCOMES)))]
        total = Fraction(sum(weight for weight, *_ in drawn))
        return [Outcome(weight / total, reward, state, ends) for weight, state, ends, reward in drawn]

    return ExactMDP([[outcomes() for _ in range(actions)] for _ in range(states)], draw(gammas))


@st.composite
def trajectories(
    draw: st.DrawFn, mdp: ExactMDP | SearchStrategy[ExactMDP] | None = None, max_steps: int = 8, episodes: int = 1
) -> Trajectory:
    """Episodes of 1 to `max_steps` steps under arbitrary actions. Each ends terminated, truncated or both.

    `mdp` is one MDP or a strategy for them. The default has few states, so that pairs are often revisited.
    """
    require_positive(max_steps=max_steps, episodes=episodes)
    source = mdp if isinstance(mdp, ExactMDP) else draw(mdps(3, 2) if mdp is None else mdp)
    actions, steps = st.integers(0, source.actions - 1), []
    for _ in range(episodes):
        # Counted down from the limit, because Hypothesis favours small numbers and long episodes show more.
        state, action, limit = 0, draw(actions), max_steps - draw(st.integers(0, max_steps - 1))
        for length in range(1, limit + 1):
            outcome: Any = draw(st.sampled_from([o for o in source.model[state][action] if o.probability]))
            step = Step(
                state, action, outcome.reward, outcome.next_state, draw(actions), outcome.terminated, length == limit
            )
            steps.append(step)
            if episode_over(step.terminated, step.truncated):
                break
            state, action = step.next_state, step.next_action
    return Trajectory(source, steps)
