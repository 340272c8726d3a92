"""Cliff walking on one core, against rlax on JAX and against C."""

import statistics
import subprocess
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from shutil import which
from tempfile import TemporaryDirectory

from tdspec.envs import cliff_walking
from tests.benchmarks.timing import check_return, compared, race, training

WORK = {"alpha": 0.5, "episodes": 500}
# Over all 500 episodes. One run's mean has a standard deviation of 3 to 7.
MEAN_RETURN = {"q-learning": -55.96, "expected-sarsa": -28.06, "sarsa": -36.48, "double-q": -42.27}


def ours(algorithm, runs, calls=1, **options):
    tolerance = 0.1 + 30 / (runs * calls) ** 0.5
    return training(algorithm, "cliff-walking", MEAN_RETURN[algorithm], tolerance, calls, runs=runs, **WORK, **options)


def peer(algorithm, batch, batches):
    from tests.benchmarks.jax_peer import jax_training

    tolerance = 0.1 + 30 / (batch * batches) ** 0.5
    return jax_training(
        algorithm, cliff_walking(), MEAN_RETURN[algorithm], tolerance, batch=batch, batches=batches, **WORK
    )


@contextmanager
def c_program():
    """A function that runs so many copies of the C limit at once and gives each one's steps and CPU seconds.

    It is None without GCC.
    """
    if not which("gcc"):
        print("The limit in C was not measured: it needs GCC 12 or later.")
        yield None
        return
    with TemporaryDirectory() as folder:
        program, flags = Path(folder, "limit"), ["-O3", "-march=native", "-fno-strict-aliasing"]
        subprocess.run(["gcc", *flags, Path(__file__).with_name("limit.c"), "-o", program], check=True)

        def run(copies):
            processes = [subprocess.Popen(program, stdout=subprocess.PIPE) for _ in range(copies)]
            printed = [list(map(float, process.communicate()[0].split())) for process in processes]
            check_return("C", printed[0][2], MEAN_RETURN["q-learning"], 0.3)
            return [(steps, seconds) for steps, seconds, _ in printed]

        yield run


def c_limit():
    """Steps a second, or None without GCC."""
    with c_program() as run:
        return run and statistics.median(steps / seconds for _ in range(7) for steps, seconds in run(1))


def rows():
    contestants = {name: ours(name, 2048) for name in MEAN_RETURN}
    contestants |= {("jax", name): peer(name, 256, 8) for name in ("q-learning", "expected-sarsa")}
    for runs, calls in {10: 50, 1: 100}.items():
        contestants |= {runs: ours("q-learning", runs, calls), ("jax", runs): peer("q-learning", runs, calls // 4)}
    rate, limit = race(contestants, rounds=21), c_limit()

    def against_jax(work, key, target):
        return compared(work, rate[key], "rlax on JAX", rate["jax", key], target)

    against_ours = partial(compared, against="our Q-learning", theirs=rate["q-learning"])
    yield against_jax("Q-learning, 2,048 runs", "q-learning", 2)
    yield against_jax("Expected Sarsa, 2,048 runs", "expected-sarsa", 2)
    yield against_ours("Sarsa, 2,048 runs", rate["sarsa"], target=0.8)
    yield against_ours("Double Q, 2,048 runs", rate["double-q"], target=0.6)
    yield against_jax("Q-learning, 10 runs", 10, 5)
    yield against_jax("Q-learning, 1 run", 1, 20)
    if limit:
        yield compared("Q-learning, 2,048 runs", rate["q-learning"], "the limit, in C", limit)
