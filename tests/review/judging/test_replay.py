"""One-step replays, with α = 1/4 and γ = 1/2. The default step's Q-learning value is 1 + (2 + 8/2 − 1)/4 = 2.25."""

from dataclasses import replace
from math import inf, nan

import pytest

from tdspec.review.judging import replay
from tdspec.review.judging.model import Source
from tests.review.judging.steps import END, TABLE, ending, facts, fits, mismatch, model, step, table_with

VISITED = (0, 0, 0)
RIGHT = {VISITED: 2.25}
TOLERANCE = 32 * 2**-23 * (8 + 2)  # single precision, on the largest value plus the reward
CLEARED = {(0, END, 0): 0.0, (0, END, 1): 0.0}
RIGHT_AT_END = {VISITED: 1.25}
ABSENT_NEXT_ROW = table_with({(0, 1, 0): None, (0, 1, 1): None})


def test_right_steps_are_confirmed():
    judge = replay.Replay(model())
    assert judge.mismatch(facts(step(RIGHT), step(RIGHT, truncated=True), ending(RIGHT_AT_END))) is None
    assert (judge.confirmed, judge.schedule) == (3, {})


def test_a_mismatch_gives_the_first_wrong_step_and_the_right_value():
    found = mismatch(model(), step(RIGHT), step({VISITED: 9.0}), step({VISITED: 7.0}))
    assert (found.place, found.expected, found.fact.changed) == (1, RIGHT, {VISITED: 9.0})


def test_every_run_is_replayed():
    right, wrong = facts(step(RIGHT)), facts(step({}))
    assert replay.Replay(model()).first_mismatch([right, right]) is None
    assert replay.Replay(model()).first_mismatch([right, wrong, right]).facts is wrong


@pytest.mark.parametrize(("share", "accepted"), [(0.99, True), (-0.99, True), (1, True), (1.01, False), (-1.01, False)])
def test_rounding_is_allowed_and_no_more(share, accepted):
    assert fits(model(), step({VISITED: 2.25 + share * TOLERANCE})) == accepted


@pytest.mark.parametrize("cell", [(0, 0, 1), (0, 1, 0), (0, 2, 1), (0, END, 0)])
@pytest.mark.parametrize("value", [0.0, 2.001, nan, inf])
def test_a_write_to_another_cell_is_refused(cell, value):
    assert not fits(model(), step({**RIGHT, cell: value}))


@pytest.mark.parametrize("value", [nan, inf, -inf, 1e30])
def test_a_meaningless_value_is_refused_and_shown_the_right_one(value):
    assert mismatch(model(), step({VISITED: value})).expected == RIGHT


@pytest.mark.parametrize("mark", [-inf, -1e9, -1e8])
def test_the_mark_of_an_illegal_action_does_not_widen_the_tolerance(mark):
    before = table_with({(0, 1, 0): mark})
    assert fits(model(), step(RIGHT, before))
    assert not fits(model(), step({VISITED: 2.251}, before))


def test_a_step_with_no_ordinary_value_has_only_its_reward_for_a_scale():
    [fact] = facts(step({}, (((-inf, -inf),) * 2,), reward=-10.0))
    assert fact.tolerance == TOLERANCE


@pytest.mark.parametrize(("value", "kept"), [(9e6, 2), (1e7, 1), (-1e7, 1), (nan, 1)])
def test_a_run_is_read_up_to_the_step_that_diverges(value, kept):
    assert len(facts(step({**RIGHT, (0, 2, 0): value}), step(RIGHT))) == kept


def test_each_step_starts_from_the_table_that_was_recorded():
    first = step(RIGHT)
    assert fits(model(), first, step({VISITED: 3.1875}, first.after), step(RIGHT))


def test_an_absent_cell_holds_the_initial_value():
    before = table_with({VISITED: None, (0, 1, 1): None})
    assert fits(model(), step({VISITED: 9.25}, before), initial=10.0)  # 10 + (2 + 5 − 10)/4
    assert not fits(model(), step({VISITED: 9.25}, before), initial=0.0)


def test_a_cell_may_come_into_being_only_at_the_initial_value():
    before = table_with({(0, 2, 0): None})
    assert fits(model(), step({**RIGHT, (0, 2, 0): 10.0}, before), initial=10.0)
    assert not fits(model(), step({**RIGHT, (0, 2, 0): 9.0}, before), initial=10.0)


def test_a_step_that_reads_an_unknown_value_tells_nothing():
    judge, unknown = replay.Replay(model()), step({VISITED: 50.0}, ABSENT_NEXT_ROW)
    assert judge.mismatch(facts(unknown, step(RIGHT), initial=nan)) is None
    assert judge.confirmed == 1
    assert mismatch(model(), unknown, step({}), initial=nan).place == 1


def test_an_unknown_value_elsewhere_neither_excuses_nor_accuses():
    before = table_with({(0, 2, 0): None, (0, 2, 1): None})
    assert fits(model(), step({**RIGHT, (0, 2, 0): 0.3}, before), initial=nan)
    assert mismatch(model(), step(RIGHT, before), step({}, before), initial=nan).place == 1


def test_a_nan_in_the_table_is_not_an_unknown_value():
    assert not fits(model("sarsa"), step(RIGHT, table_with({(0, 1, 1): nan}), next_action=1))


def test_absent_cells_are_noted_for_the_faults_that_read_them():
    half, own_row = table_with({(0, 1, 1): None}), table_with({VISITED: None, (0, 0, 1): None})
    noted = facts(
        step(RIGHT),
        step(RIGHT, half),
        step(RIGHT, ABSENT_NEXT_ROW),
        step(RIGHT, own_row, next_state=0),
        step({**RIGHT, (0, 0, 1): 0.0}, own_row, next_state=0),  # reading s made the whole row
    )
    assert [fact.step.absent for fact in noted] == [(), (False, True), (True, True), (True, True), ()]
    assert [fact.step.first_visit for fact in noted] == [False, False, False, True, True]


def test_the_terminal_row_may_be_cleared():
    assert fits(model(), ending({**RIGHT_AT_END, **CLEARED}), step(RIGHT), step(RIGHT), step(RIGHT))


@pytest.mark.parametrize(
    "wrong",
    [
        ending(CLEARED),
        ending({**RIGHT_AT_END, **CLEARED, (0, 2, 0): 0.0}),
        step({**RIGHT, (0, 1, 0): 0.0}),
        step({**RIGHT, (0, 1, 0): 0.0}, truncated=True),
    ],
)
def test_clearing_the_terminal_row_excuses_nothing_else(wrong):
    assert mismatch(model(), ending({**RIGHT_AT_END, **CLEARED}), wrong).place == 1


def test_any_other_write_to_the_terminal_row_is_refused():
    assert not fits(model(), ending({**RIGHT_AT_END, (0, END, 0): 2.0}))


@pytest.mark.parametrize(("clears", "accepted"), [(3, False), (4, True)])
def test_clearing_must_be_a_habit(clears, accepted):
    steps = [ending({**RIGHT_AT_END, **CLEARED})] * clears + [ending(RIGHT_AT_END)] * (10 - clears)
    assert fits(model(), *steps) == accepted


def test_zeros_written_elsewhere_are_not_that_habit():
    [_, fact] = facts(step({(0, 1, 0): 0.0}), ending({VISITED: 0.0}))
    assert not fact.zeroed


@pytest.mark.parametrize(("taken", "allowed"), [(0, [1.75]), (1, [2.25]), (None, [1.75, 2.25])])
def test_sarsa_may_use_any_next_action_only_when_none_was_seen(taken, allowed):
    values = [1.75, 2.0, 2.25]
    assert [v for v in values if fits(model("sarsa"), step({VISITED: v}, next_action=taken))] == allowed


@pytest.mark.parametrize(("observed", "nearest"), [(1.8, 1.75), (2.2, 2.25)])
def test_a_mismatch_shows_the_nearest_hidden_choice(observed, nearest):
    assert mismatch(model("sarsa"), step({VISITED: observed})).expected == {VISITED: nearest}


def test_the_target_reads_legal_actions_only():
    masked = step({VISITED: 1.75}, next_legal=(True, False))
    assert fits(model(), masked)
    assert not fits(model(), replace(masked, after=table_with(RIGHT)))


def test_expected_sarsa_weighs_the_next_row():
    account = model("expected-sarsa", epsilon=Source(0.5))
    assert fits(account, step({VISITED: 2.125}))  # the next state is worth 4/4 + 3·8/4 = 7
    assert not fits(account, step(RIGHT))


# The first table picks action 1, which the second values at 2. The second picks action 0, which the first values at 4.
TWINS = (TABLE, ((3.0, 0.0), (6.0, 2.0), (0.0, 0.0), (0.0, 0.0)))
FIRST, SECOND = {VISITED: 1.5}, {(1, 0, 0): 3.25}


def test_double_q_updates_either_table_and_only_one():
    assert fits(model("double-q"), step(FIRST, TWINS), step(SECOND, TWINS))
    assert not fits(model("double-q"), step({**FIRST, **SECOND}, TWINS))
    assert not fits(model("double-q"), step({}, TWINS))


def test_a_slip_may_be_in_one_of_the_two_tables():
    steps = step(RIGHT, TWINS), step(SECOND, TWINS)
    accounts = {table: model("double-q", "double-max-of-own", faulty_table=table) for table in (None, 0, 1)}
    assert [table for table, account in accounts.items() if fits(account, *steps)] == [0]


def test_a_fault_at_the_end_of_an_episode_is_in_both_tables():
    account = model("double-q", "double-max-of-own", "truncation-as-termination", faulty_table=0)
    assert fits(account, step({(1, 0, 0): 2.75}, TWINS, truncated=True))


@pytest.mark.parametrize("written", [99.0, nan])
def test_the_habit_of_clearing_excuses_only_zeros(written):
    assert not fits(model(), ending({**RIGHT_AT_END, **CLEARED}), ending({**RIGHT_AT_END, (0, END, 0): written}))


def test_true_online_is_not_accused_after_a_step_that_read_an_unknown_value():
    first = step({VISITED: 2.25, (0, 1, 0): 4.0, (0, 1, 1): 8.0}, ABSENT_NEXT_ROW, next_action=1)
    for value, accepted in [(6.5, True), (6.0, False)]:
        second = ending({VISITED: 1.65, (0, 1, 1): value}, first.after, state=1, action=1)
        assert fits(model("true-online-sarsa", lam=0.8), first, second, initial=nan) == accepted


def test_an_update_that_changes_nothing_is_counted_for_neither_table():
    both, per_visit = (TABLE, TABLE), model("double-q", alpha=Source(clock="visit"))
    schedule = step({(0, 2, 0): 6.0}, both, state=2), step({(0, 2, 0): 4.5}, both, state=2)
    assert fits(per_visit, *schedule, step({}, both, reward=-3.0), step({VISITED: 6.0}, both))
    assert not fits(per_visit, *schedule, step({}, both))


def test_a_learner_with_no_mask_may_still_know_an_end_by_its_reward():
    unmasked, masked = model("q-learning", "no-terminal-mask"), {(0, 0, 0): 1.25}
    assert fits(unmasked, ending(masked, pays_for_ending=True))
    assert fits(unmasked, ending({(0, 0, 0): 2.125}, pays_for_ending=True))
    assert not fits(unmasked, ending(masked))
    assert not fits(model("q-learning"), ending({(0, 0, 0): 2.125}, pays_for_ending=True))
