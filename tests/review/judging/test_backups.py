"""Multi-step replays, against textbook learners and against steps worked out by hand (α = 1/4, γ = 1/2)."""

from math import nan

import pytest

from tdspec.review.catalogue import backups
from tdspec.review.judging import replay
from tdspec.review.judging.model import Source
from tests.review.judging import textbook
from tests.review.judging.steps import ending, facts, fits, mismatch, model, step, table_with
from tests.review.judging.textbook import LAMBDA, recorded

LEARNERS = {
    "sarsa-lambda": textbook.sarsa_lambda,
    "q-lambda": textbook.q_lambda,
    "true-online-sarsa": textbook.true_online_sarsa,
    "n-step-sarsa": textbook.n_step_sarsa,
}
MARKS = ["accumulating", "replacing", "clearing"]
VISITED = (0, 0, 0)


def account(name, *faults, **fields):
    return model(name, *faults, **{"lam": LAMBDA, "n": 3, **fields})


@pytest.mark.parametrize("name", LEARNERS)
def test_a_textbook_learner_fits_its_own_algorithm_and_no_other(name):
    steps = recorded(LEARNERS[name])
    assert [other for other in LEARNERS if fits(account(other), *steps)] == [name]


@pytest.mark.parametrize("name", LEARNERS)
def test_its_step_size_can_be_fitted(name):
    judge = replay.Replay(account(name, alpha=Source(clock="constant")))
    assert judge.mismatch(facts(*recorded(LEARNERS[name]))) is None
    assert judge.schedule[1][0] == pytest.approx(0.25)


@pytest.mark.parametrize("marks", MARKS)
def test_each_kind_of_trace_is_told_from_the_others(marks):
    steps = recorded(textbook.sarsa_lambda, marks=marks)
    assert [other for other in MARKS if fits(account("sarsa-lambda", marks=other), *steps)] == [marks]


@pytest.mark.parametrize("n", [1, 2, 3, 9])
def test_each_length_of_window_is_told_from_the_others(n):
    steps = recorded(textbook.n_step_sarsa, n=n)
    assert [other for other in (1, 2, 3, 9) if fits(account("n-step-sarsa", n=other), *steps)] == [n]


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("rereads", [False, True])
def test_a_tail_may_be_flushed_from_either_end_and_read_its_bootstrap_once_or_each_time(backwards, rereads):
    cut_short = [([(0, 1, 2), (1, 1, -1), (0, 1, 3), (1, 1, 5)], 1)]
    steps = recorded(textbook.tail_only_sarsa, cut_short, backwards=backwards, rereads=rereads)
    assert fits(account("n-step-sarsa", n=9), *steps)


def test_a_late_update_is_told_from_a_longer_window():
    steps = recorded(textbook.late_n_step_sarsa)
    options = [(n, delay) for n in (1, 2, 3) for delay in (0, 1)]
    assert [pair for pair in options if fits(account("n-step-sarsa", n=pair[0], delay=pair[1]), *steps)] == [(2, 1)]


def test_a_step_size_for_each_pair_is_told_from_one_for_the_step():
    steps = recorded(textbook.counting_sarsa_lambda)
    accounts = [account("sarsa-lambda", alpha=Source(clock="visit"), rate_per_pair=own) for own in (False, True)]
    assert [fits(one, *steps) for one in accounts] == [False, True]


@pytest.mark.parametrize("fault", backups.FAULTS, ids=lambda fault: fault.id)
def test_a_slip_fits_its_fault_and_only_a_slip_does(fault):
    name = fault.example.algorithm
    right, wrong = recorded(LEARNERS[name]), recorded(LEARNERS[name], slip=fault.id)
    assert fits(account(name, fault.id), *wrong)
    assert not fits(account(name), *wrong)
    assert not fits(account(name, fault.id), *right)


@pytest.mark.parametrize("keeps_old", [False, True])
def test_true_online_traces_may_leak_with_or_without_the_old_value(keeps_old):
    steps = recorded(textbook.true_online_sarsa, slip="traces-not-reset", keeps_old=keeps_old)
    # The next action at a time limit is hidden, so the old value is known only after a termination.
    assert fits(account("true-online-sarsa", "traces-not-reset"), *steps[: 10 if keeps_old else None])


def test_the_old_value_is_not_forgotten_within_an_episode():
    steps = recorded(textbook.true_online_sarsa, slip="true-online-old-value-stuck")
    assert mismatch(account("true-online-sarsa"), *steps).place == 1


def watkins_choices(first):
    """Whether the first pair's trace may be kept, cut, or either. The second step's error is 4."""
    options = {"kept": {(0, 2, 0): 4.0, VISITED: 1.4}, "cut": {(0, 2, 0): 4.0}}
    return [
        option
        for option, writes in options.items()
        if fits(account("q-lambda"), first, ending(writes, first.before, state=2, reward=7.0))
    ]


@pytest.mark.parametrize(
    ("first", "allowed"),
    [
        (step({VISITED: 2.25}, next_action=1), ["kept"]),
        (step({VISITED: 2.25}, next_action=0), ["cut"]),
        (step({VISITED: 2.25}, next_action=None), ["kept", "cut"]),
        (step({VISITED: 2.25}, table_with({(0, 1, 0): 8.0}), next_action=1), ["kept", "cut"]),
        (step({VISITED: 1.75}, next_action=0, next_legal=(True, False)), ["kept"]),
        (step({VISITED: 2.25}, next_state=0, next_action=0, reward=5.0), ["kept", "cut"]),
        (step({VISITED: 2.25}, truncated=True), ["cut"]),
    ],
    ids=["greedy", "exploring", "unseen", "tied", "best legal", "greedy only after the update", "episode over"],
)
def test_watkins_cuts_after_an_action_that_is_not_greedy(first, allowed):
    assert watkins_choices(first) == allowed


@pytest.mark.parametrize(("row", "allowed"), [((4.0, 8.0, 4.0), ["kept"]), ((4.0, 8.0, 8.0), ["kept", "cut"])])
def test_only_a_tie_for_the_best_action_may_cut(row, allowed):
    table = ((1.0, 2.0, 0.0), row, (3.0, -6.0, 0.0), (0.0, 0.0, 0.0))
    assert watkins_choices(step({VISITED: 2.25}, (table,), next_action=1)) == allowed


@pytest.mark.parametrize(("value", "accepted"), [(2.0, True), (2.03125, True), (2.02, False)])
def test_a_tail_may_read_its_bootstrap_once_or_at_each_update(value, accepted):
    """The first update takes Q(0, 0) from 1 to 1.25, and the second bootstraps from that same cell."""
    first = step({}, reward=1.0, action=0, next_state=0, next_action=1)
    last = step({VISITED: 1.25, (0, 0, 1): value}, action=1, reward=1.5, next_state=0, next_action=0, truncated=True)
    assert fits(account("n-step-sarsa"), first, last) == accepted


@pytest.mark.parametrize(("taken", "allowed"), [(0, [1.75]), (1, [2.25]), (None, [1.75, 2.25])])
@pytest.mark.parametrize("name", ["n-step-sarsa", "sarsa-lambda", "true-online-sarsa"])
def test_any_next_action_is_allowed_only_when_none_was_seen(name, taken, allowed):
    steps = {value: step({VISITED: value}, truncated=True, next_action=taken) for value in (1.75, 2.0, 2.25)}
    assert [value for value, last in steps.items() if fits(account(name), last)] == allowed


def test_a_tail_bootstraps_from_one_action_throughout():
    first, last = step({}, state=2, next_state=0, next_action=0), {(0, 2, 0): 3.25}  # 3 + (2 + 1 + 4/4 − 3)/4
    assert fits(account("n-step-sarsa"), first, step({**last, VISITED: 1.75}, truncated=True))
    assert not fits(account("n-step-sarsa"), first, step({**last, VISITED: 2.25}, truncated=True))


def test_a_step_that_cannot_be_read_still_leaves_its_trace():
    unknown = step({VISITED: 50.0}, table_with({(0, 1, 1): None}), next_action=1)
    judge = replay.Replay(account("sarsa-lambda"))
    assert (
        judge.mismatch(facts(unknown, ending({(0, 2, 0): 4.0, VISITED: 1.4}, state=2, reward=7.0), initial=nan)) is None
    )
    assert judge.confirmed == 1
    assert (
        mismatch(account("sarsa-lambda"), unknown, ending({(0, 2, 0): 4.0}, state=2, reward=7.0), initial=nan).place
        == 1
    )


@pytest.mark.parametrize(
    ("next_step", "error", "allowed"),
    [
        ({"next_state": 0, "next_action": 0}, 2 + 3.5 / 2 - 8, [3, 4]),
        ({"next_state": 2, "next_action": 0}, 2 + 3 / 2 - 8, [4]),
        ({"next_state": 3, "terminated": True, "restart": 0}, 2 - 8, [3, 4]),
    ],
    ids=["it comes next", "another pair comes next", "it opens the next episode"],
)
def test_a_traced_pair_moves_by_its_own_count_which_may_include_the_coming_visit(next_step, error, allowed):
    first = step({VISITED: 3.5}, first=True, next_action=1, counts=((2, 0), (0, 0), (0, 0), (0, 0)))

    def second(visits):
        writes = {(0, 1, 1): 8 + error, VISITED: 3.5 + error * LAMBDA / 2 / visits}
        return step(writes, first.after, state=1, action=1, counts=((4, 0), (0, 1), (0, 0), (0, 0)), **next_step)

    counted = account("sarsa-lambda", alpha=Source(counted=True))
    assert [visits for visits in range(1, 7) if fits(counted, first, second(visits))] == allowed
