"""Policies over a row of action values. Each draw is a uniform number in [0, 1) that the caller supplies."""

from collections.abc import Iterable

from tdspec.reference import elementary
from tdspec.reference.values import Row, Value


def legal_actions(mask: Iterable[bool]) -> list[int]:
    """The actions that the mask allows, in order."""
    return [action for action, allowed in enumerate(mask) if allowed]


def legal_values(row: Row, mask: Iterable[bool]) -> list[Value]:
    """The row that every policy and target sees: legal actions only."""
    return [row[action] for action in legal_actions(mask)]


def pick_action(row: Row, explore: bool, draw: Value) -> int:
    """Uniform over all actions when exploring, and otherwise over the best ones."""
    # `not <` in place of `==`, so that a row of NaN still has a candidate.
    best, candidates = max(row), 0
    for value in row:
        candidates += explore | (not value < best)
    rank, seen, action = int(draw * candidates), 0, 0
    for value in row:
        seen += explore | (not value < best)
        action += seen <= rank
    return action


def greedy_action(row: Row, draw: Value) -> int:
    """A best action, with ties broken uniformly."""
    return pick_action(row, False, draw)


def epsilon_greedy_action(row: Row, epsilon: Value, explore_draw: Value, pick_draw: Value) -> int:
    """Any action with probability epsilon, and otherwise a best one."""
    return pick_action(row, bool(explore_draw < epsilon), pick_draw)


def epsilon_greedy_policy(row: Row, epsilon: Value) -> list[Value]:
    """Every action gets an equal share of epsilon, and the best ones share the rest."""
    best = max(row)
    ties = sum([value == best for value in row])
    return [epsilon / len(row) + ((1 - epsilon) / ties if value == best else 0) for value in row]


def expected_value(row: Row, policy: Row) -> Value:
    """The row's mean under the policy's probabilities."""
    total: Value = 0
    for action in range(len(row)):
        total += policy[action] * row[action]
    return total


def row_sum(row: Row) -> Value:
    """Added from left to right. `sum` rounds differently from compiled code."""
    total: Value = 0
    for value in row:
        total += value
    return total


def epsilon_greedy_value(row: Row, epsilon: Value) -> Value:
    """The row's mean under the ε-greedy policy, in closed form."""
    return (1 - epsilon) * max(row) + epsilon * row_sum(row) / len(row)


def softmax_weight(value: Value, best: Value, temperature: Value) -> Value:
    """An action's unnormalised probability. The exponent is never positive, so it cannot overflow."""
    return elementary.exp((value - best) / temperature)


def softmax_policy(row: Row, temperature: Value) -> list[Value]:
    """Probabilities in proportion to exp(value / temperature)."""
    best = max(row)
    weights = [softmax_weight(value, best, temperature) for value in row]
    total = sum(weights)
    return [weight / total for weight in weights]


def sample_action(policy: Row, draw: Value) -> int:
    """The action whose share of [0, 1) holds the draw."""
    total = row_sum(policy)
    cumulative: Value = 0
    action = 0
    for probability in policy:
        cumulative += probability
        action += cumulative <= draw * total
    return action
