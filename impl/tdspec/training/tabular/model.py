"""A finite MDP laid out for compiled code."""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from tdspec.envs import FiniteMDP
from tdspec.errors import UsageError
from tdspec.training.intrinsics import zero_unless
from tdspec.training.runner import aligned_zeros
from tdspec.training.tabular.settings import LARGEST_VALUE

# Side by side, so that a step in a large MDP waits for memory as seldom as it can.
_CERTAIN = np.dtype([("reward", float), ("arrival", np.uint64)], align=True)
_UNCERTAIN = np.dtype([*_CERTAIN.descr, ("threshold", float)], align=True)


class Model(NamedTuple):
    """The start of an episode counts as one more pair, after the last. `threshold` is the chance of an earlier outcome.

    `arrival` is twice the next state, plus 1 if the episode terminates.
    `offsets` is None if each pair has one outcome, at its own index. `noise` is None if no reward has any.
    """

    outcomes: np.ndarray
    offsets: Any
    noise: Any


_models: WeakKeyDictionary[FiniteMDP, Model] = WeakKeyDictionary()


def model_of(mdp: FiniteMDP) -> Model:
    if mdp not in _models:
        _models[mdp] = _lay_out(mdp)
    return _models[mdp]


def unpack_arrival(arrival: np.uint64) -> tuple[np.uint64, np.uint64]:
    return arrival >> np.uint64(1), arrival & np.uint64(1)


def sample_outcome(model: Model, pair: np.uint64, draw: float) -> np.uint64:
    """The last of the pair's outcomes whose threshold the draw reaches, by bisection with no branch on the draw."""
    index = np.uint64(model.offsets[pair])
    count = model.offsets[pair + np.uint64(1)] - index
    while count > 1:
        half = count >> np.uint64(1)
        index += zero_unless(model.outcomes[index + half].threshold <= draw, half)
        count -= half
    return index


def _lay_out(mdp: FiniteMDP) -> Model:
    listed, starts = mdp.outcomes, np.flatnonzero(mdp.start)
    if max(abs(listed.reward).max(), listed.reward_sd.max()) > LARGEST_VALUE:
        raise UsageError(f"Rewards beyond ±{LARGEST_VALUE:g} could overflow. Scale them down.")
    offsets = np.append(mdp.offsets, len(listed.pair) + len(starts))
    counts = np.diff(offsets)
    single = counts.max() == 1
    where = np.append(listed.pair, mdp.legal.size) if single else np.arange(offsets[-1])
    steps, beginnings = where[: len(listed.pair)], where[len(listed.pair) :]

    outcomes = aligned_zeros((where[-1] + 1,), _CERTAIN if single else _UNCERTAIN)
    outcomes["reward"][steps] = listed.reward
    outcomes["arrival"][steps], outcomes["arrival"][beginnings] = 2 * listed.next_state + listed.terminated, 2 * starts
    if not single:
        outcomes["threshold"] = _thresholds(np.append(listed.probability, mdp.start[starts]), offsets[:-1], counts)
    noise = None
    if listed.reward_sd.any():
        noise = np.zeros(len(outcomes))
        noise[steps] = listed.reward_sd
    return Model(outcomes, None if single else offsets.astype(np.uint32), noise)


def _thresholds(probabilities: np.ndarray, firsts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Sum within each pair, since one running sum over a large MDP would lose small probabilities."""
    thresholds = np.zeros(len(probabilities))
    for count in np.flatnonzero(np.bincount(counts)):
        earlier = firsts[counts == count, None] + np.arange(count - 1)
        thresholds[earlier + 1] = probabilities[earlier].cumsum(axis=1)
    return thresholds
