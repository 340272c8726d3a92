"""Random stochastic MDPs whose tables do not fit in the processor's caches."""

import time
import tracemalloc

import numpy as np

from tdspec import FiniteMDP, train
from tests.benchmarks.jax_peer import jax_training
from tests.benchmarks.timing import compared, race, training, verdict

WORK = {"alpha": 0.1, "episodes": 1500}
RUNS = 64
# A virtual machine may hand free memory back to its host within seconds, and getting it again is slow. So each
# contestant is timed both ways, and none inherits the pages that another has just freed.
PREPARATIONS = {"called again at once": lambda work: work(), "after a pause": lambda _: time.sleep(4)}


def random_mdp(states, actions=8, outcomes=4):
    """Each pair has four random successors, and one outcome in a hundred ends the episode."""
    random, shape = np.random.default_rng(0), (states, actions, outcomes)
    return FiniteMDP(
        random.dirichlet(np.ones(outcomes), shape[:2]),
        random.normal(size=shape[:2]),
        next_states=random.integers(states, size=shape),
        terminated=random.random(shape) < 0.01,
        gamma=0.95,
    )


def peak_bytes(states):
    tracemalloc.start()
    train("q-learning", random_mdp(states), runs=RUNS, episodes=10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def rows():
    for states in (10_000, 100_000):
        mdp = random_mdp(states)
        # No closed form gives a learning curve, so each contestant must agree with a run from another seed.
        means = train("q-learning", mdp, runs=RUNS, seed=99, **WORK).returns.mean(axis=1)
        answer = means.mean(), 4.5 * means.std() * (2 / RUNS) ** 0.5
        contestants = {"ours": training("q-learning", mdp, *answer, runs=RUNS, **WORK)}
        for batch in (16, 64):
            contestants[batch] = jax_training("q-learning", mdp, *answer, batch=batch, batches=RUNS // batch, **WORK)
        for when, prepare in PREPARATIONS.items():
            rate = race(contestants, rounds=3, prepare=prepare)
            yield compared(f"{states:,} states, {when}", rate.pop("ours"), "rlax on JAX", max(rate.values()), 2)
    small, large = peak_bytes(10_000), peak_bytes(100_000)
    line = compared("Peak memory in MB, 100,000 states", large, "10,000 states", small)
    yield line | {"Target": verdict("at most 10.5", large <= 10.5 * small)}
