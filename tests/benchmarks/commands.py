"""Each command from the shell, small and large, and the review through Python: wall time with warm caches."""

import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import tdspec
from tests.benchmarks.timing import check_return, figure, seconds, shell, verdict
from tests.review.batch.submissions import write_class
from tests.review.logs.recording import write_large_log

LEARNER = Path(__file__).parents[2] / "docs" / "examples" / "class" / "01_right.py"


def line(work, run, target=None, rounds=5):
    taken = seconds(run, rounds)
    return {
        "Work": work,
        "Seconds": figure(taken),
        "Target": verdict(f"under {target}", taken < target) if target else "",
    }


def prints(text, *arguments):
    def run():
        assert text in shell(*arguments)

    return run


def train_on_the_cliff(runs):
    def run():
        printed = shell("train", "q-learning", "cliff-walking", "--alpha", 0.5, "--runs", runs)
        late = float(re.search(r"last 50\s+(\S+)", printed)[1])
        check_return("tdspec train", late, -50, 1 + 50 / runs**0.5)

    return run


def verify():
    """Stale pages do not change the work, so only a failed proof counts as a wrong answer."""
    assert re.search(r"^\d+ hold(, \d+ stale)?$", shell("verify", exits=(0, 1)), re.M)


def check_in_python():
    assert tdspec.check(LEARNER).verdict == "conforms"


def grade(folder, due):
    results = json.loads(shell("check", folder, "--format", "json", exits=(1,)))["results"]
    assert {Path(result["target"].split(".py")[0] + ".py").name: result["verdict"] for result in results} == due


def rows():
    yield line("`tdspec --help`", prints("check", "--help"), 0.3)
    yield line("`tdspec explain`", prints("best", "explain", "q-learning-target"), 0.3)
    yield line("`tdspec train`, 1 run on the cliff", train_on_the_cliff(1), 1)
    yield line("`tdspec train`, 10,000 runs", train_on_the_cliff(10_000), rounds=3)
    yield line("`tdspec train`, FrozenLake", prints("steps", "train", "sarsa", "FrozenLake-v1", "--episodes", 100), 1)
    yield line("`tdspec train`, the pendulum", prints("steps", "train", "dfp-optd", "pendulum", "--episodes", 100), 1)
    yield line("`tdspec verify`", verify, 20, rounds=1)
    yield line("`tdspec.check()`, one learner", check_in_python, rounds=3)
    yield line("`tdspec check`, one learner", lambda: shell("check", LEARNER), rounds=3)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        due = write_class(folder / "class", 200)
        yield line(
            "`tdspec check`, a folder of 200, some of which hang", lambda: grade(folder / "class", due), rounds=1
        )
        for size in (1_000, 1_000_000):
            log = write_large_log(folder / f"{size}.csv", size)
            audit = prints("q-learning", "check", log, "-a", "q-learning", "--set", "alpha=0.3", "--set", "gamma=0.9")
            yield line(f"`tdspec check`, a log of {size:,} rows", audit, rounds=1)
        yield line("`tdspec vectors`", lambda: shell("vectors", "--out", folder / "vectors"), rounds=1)
        quick = prints("Wrote", "reproduce", "cliff-walking", "--quick", "--force", "--out", folder)
        yield line("`tdspec reproduce cliff-walking --quick`", quick, rounds=2)
