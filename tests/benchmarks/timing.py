"""Race contestants in turn, so that a change in the machine's speed affects them alike."""

import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil

import tdspec


@contextmanager
def one_core():
    """Threads and processes that start in here stay on one core, where the system allows."""
    process = psutil.Process()
    if not hasattr(process, "cpu_affinity"):
        yield
        return
    cores = process.cpu_affinity()
    process.cpu_affinity(cores[-1:])
    try:
        yield
    finally:
        process.cpu_affinity(cores)


def race(contestants, rounds=7, clock=time.process_time, prepare=None):
    """Each contestant does some work, checks its answer and returns its steps. Gives the median steps a second.

    `prepare` is called, untimed, with a contestant's work before each of its timed turns.
    """
    rates = {name: [] for name in contestants}
    for lap in range(1 + rounds):
        for name, work in contestants.items():
            if prepare and lap:
                prepare(work)
            began = clock()
            steps = work()
            rates[name].append(steps / (clock() - began))
    return {name: statistics.median(values[1:]) for name, values in rates.items()}


def check_return(name, mean, expected, tolerance):
    assert abs(mean - expected) <= tolerance, f"{name} has a mean return of {mean}, not {expected} ± {tolerance}"


def training(algorithm, env, expected, tolerance, calls=1, **options):
    """A contestant that calls `tdspec.train`."""

    def work():
        results = [tdspec.train(algorithm, env, seed=seed, progress=False, **options) for seed in range(calls)]
        check_return(algorithm, sum(result.returns.mean() for result in results) / calls, expected, tolerance)
        return sum(result.lengths.sum() for result in results)

    return work


def shell(*arguments, exits=(0,)):
    """Run the command as an ordinary install does, with its bytecode cached."""
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    command = [sys.executable, "-m", "tdspec", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", env=variables)
    assert done.returncode in exits, done.stdout[-2000:] + done.stderr
    return done.stdout


def seconds(work, rounds=3):
    """The median wall time. With several rounds, one more goes first to warm the caches."""
    times = []
    for _ in range(rounds + (rounds > 1)):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times[-rounds:])


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def compared(work, ours, against, theirs, target=None, unit="M steps/s", scale=1e-6):
    """A line of a table. The target is the least ratio wanted."""
    ratio = ours / theirs
    return {
        "Work": work,
        f"Ours, {unit}": figure(ours * scale),
        "Against": against,
        "Theirs": figure(theirs * scale),
        "Ratio": figure(ratio),
        "Target": verdict(f"{target:g}", ratio >= target) if target else "",
    }


def verdict(target, met):
    return f"{target}: met" if met else f"{target}: **missed**"
