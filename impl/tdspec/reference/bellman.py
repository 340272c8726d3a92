"""What a one-step target is on average, given the model that a learner never sees."""

from collections.abc import Sequence
from typing import NamedTuple

from tdspec.reference.rules import td_target
from tdspec.reference.values import Row, Value


class Outcome(NamedTuple):
    """One thing that can follow an action."""

    probability: Value
    reward: Value
    next_state: int
    terminated: bool


# The outcomes of each action in each state.
type Model = Sequence[Sequence[Sequence[Outcome]]]


def expected_target(outcomes: Sequence[Outcome], state_values: Row, gamma: Value) -> Value:
    """The mean target of one state and action."""
    return sum(o.probability * td_target(o.reward, state_values[o.next_state], gamma, o.terminated) for o in outcomes)


def bellman_backup(model: Model, state_values: Row, gamma: Value) -> list[list[Value]]:
    """The table of mean targets."""
    return [[expected_target(outcomes, state_values, gamma) for outcomes in actions] for actions in model]


def value_bound(highest_reward: Value, gamma: Value) -> Value:
    """The return of receiving the highest reward for ever."""
    return highest_reward / (1 - gamma)
