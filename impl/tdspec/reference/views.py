"""The weights after one episode, looking forward to returns or backward along traces. Plain, dense and slow."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tdspec.reference.linear import linear_value
from tdspec.reference.returns import lambda_return
from tdspec.reference.rules import td_error, td_target
from tdspec.reference.traces import decayed_trace, dutch_trace, trace_update, true_online_update
from tdspec.reference.values import Row, Value

Mark = Callable[[Value, Value], Value]


class Episode(NamedTuple):
    """`features` has a row for each step's pair, and one more for the pair that would come next."""

    features: Sequence[Row]
    rewards: Sequence[Value]
    terminated: bool

    def terminates_at(self, step: int) -> bool:
        return self.terminated and step == len(self.rewards) - 1


def dot(weights: Row, features: Row) -> Value:
    return linear_value(weights, range(len(weights)), features)


def moved(weights: Row, error: Value, traces: Row, alpha: Value) -> Row:
    """Every weight after the trace update."""
    return [trace_update(weights[i], error, traces[i], alpha) for i in range(len(weights))]


def step_error(weights: Row, episode: Episode, step: int, gamma: Value) -> Value:
    """Sarsa's TD error at one step of the episode."""
    value, next_value = (dot(weights, x) for x in episode.features[step : step + 2])
    target = td_target(episode.rewards[step], next_value, gamma, episode.terminates_at(step))
    return td_error(value, target)


def forward_view(start: Row, episode: Episode, alpha: Value, gamma: Value, lam: Value) -> Row:
    """Move each step's value towards its λ-return, all judged by the first weights."""
    features, rewards, terminated = episode
    weights, values = start, [dot(start, x) for x in features]
    for step in range(len(rewards)):
        target = lambda_return(rewards[step:], values[step + 1 :], gamma, lam, terminated)
        weights = moved(weights, td_error(values[step], target), features[step], alpha)
    return weights


def backward_view(
    start: Row, episode: Episode, mark: Mark, alpha: Value, gamma: Value, lam: Value, online: bool
) -> Row:
    """Sarsa(λ). Offline, every error is judged by the first weights."""
    weights, traces = start, [0 * weight for weight in start]
    for step, features in enumerate(episode.features[:-1]):
        error = step_error(weights if online else start, episode, step, gamma)
        traces = list(map(mark, traces, features, strict=True))
        weights = moved(weights, error, traces, alpha)
        traces = [decayed_trace(trace, gamma, lam, False) for trace in traces]
    return weights


def online_lambda_return(start: Row, episode: Episode, alphas: Row, gamma: Value, lam: Value) -> Row:
    """After each step, learn the episode so far again, from the first weights."""
    weights, next_values = start, []
    for latest in range(len(episode.rewards)):
        next_values.append(dot(weights, episode.features[latest + 1]))
        rewards, ends = episode.rewards[: latest + 1], episode.terminates_at(latest)
        weights = start
        for step, features in enumerate(episode.features[: latest + 1]):
            target = lambda_return(rewards[step:], next_values[step:], gamma, lam, ends)
            error = td_error(dot(weights, features), target)
            weights = moved(weights, error, features, alphas[step])
    return weights


def true_online_view(start: Row, episode: Episode, alphas: Row, gamma: Value, lam: Value) -> Row:
    """True-online Sarsa(λ): the same weights, in one pass."""
    w, previous, z, entries = start, start, [0 * weight for weight in start], range(len(start))
    for step, x in enumerate(episode.features[:-1]):
        alpha, error = alphas[step], step_error(w, episode, step, gamma)
        overlap, drift, previous = dot(z, x), dot(w, x) - dot(previous, x), w
        z = [dutch_trace(z[i], x[i], overlap, alpha) for i in entries]
        w = [true_online_update(w[i], error, drift, z[i], x[i], alpha) for i in entries]
        z = [decayed_trace(trace, gamma, lam, False) for trace in z]
    return w
