"""Two workers against one, by the wall clock."""

import time

from tests.benchmarks.cliff import c_program, ours
from tests.benchmarks.timing import compared, race


def rows():
    contestants = {workers: ours("q-learning", 8192, workers=workers) for workers in (1, 2)}
    with c_program() as run:
        if run:  # A control: processes that share nothing show what the second core is worth.
            contestants |= {("C", n): lambda n=n: sum(steps for steps, _ in run(n)) for n in (1, 2)}
        rate = race(contestants, rounds=41, clock=time.perf_counter)
    yield compared("Two workers, 8,192 runs", rate[2], "one worker", rate[1], 1.8)
    if run:
        yield compared("Control: two copies of the C limit", rate["C", 2], "one copy", rate["C", 1])
