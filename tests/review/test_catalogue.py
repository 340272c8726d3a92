"""Every entry of the catalogue is planted in a correct learner, and must be named."""

import pytest

import tdspec
from tdspec.algorithms import ALGORITHMS
from tdspec.review.catalogue import FAULTS as ALL_FAULTS
from tdspec.review.catalogue import GROUPS, Update, outcomes
from tdspec.review.explain import judge_update
from tests.review.gallery import PAGE, gallery
from tests.review.planting import edited, ids

FAULTS = [fault for group, faults in GROUPS.items() if group != "Fuzzy learners" for fault in faults]
# A sixth run by default, taken from every group.
PLANTED = [pytest.param(f, id=f.id, marks=[pytest.mark.slow] * bool(n % 6)) for n, f in enumerate(FAULTS)]
WORKED = {"row": [2, 0], "action": 0, "reward": 1, "next_row": [1, 3], "next_action": 0, "epsilon": 0.2}
WORKED |= {"other_row": [0, 0], "other_next_row": [5, 2], "alpha": 0.5, "gamma": 0.9}


def review_planted(folder, fault):
    example = fault.example
    claimed = example.algorithm if example.algorithm in ALGORITHMS else None
    return tdspec.check(edited(folder, example.algorithm, (example.right, example.wrong)), claimed)


@pytest.mark.parametrize("fault", PLANTED)
def test_a_planted_fault_is_named(tmp_path, fault):
    report = review_planted(tmp_path, fault)
    assert ids(report.findings) == [fault.id]
    assert report.verdict == fault.verdict
    assert report.findings[0].clause in [result.clause for result in report.clauses if result.status == "failed"]


@pytest.mark.clause("episode-boundary", "truncation", "sarsa-next-action", "double-q-behaviour", "n-step-tail")
@pytest.mark.clause("trace-reset", "watkins-cut")
@pytest.mark.parametrize(
    ("fault", "clause"),
    [
        ("last-update-skipped", "episode-boundary"),
        ("truncation-as-termination", "truncation"),
        ("next-action-redrawn", "sarsa-next-action"),
        ("double-acts-on-one-table", "double-q-behaviour"),
        ("n-step-tail-dropped", "n-step-tail"),
        ("traces-not-reset", "trace-reset"),
        ("watkins-cut-missing", "watkins-cut"),
    ],
)
def test_a_learner_that_breaks_a_clause_fails_it(tmp_path, fault, clause):
    report = review_planted(tmp_path, ALL_FAULTS[fault])
    assert [result.clause for result in report.clauses if result.status == "failed"] == [clause]


@pytest.mark.parametrize(
    ("algorithm", "fault", "right", "wrong"),
    [
        ("sarsa", "gamma-minus-next-value", 1.95, 1.45),
        ("sarsa", "discount-missing", 1.95, 2.0),
        ("q-learning", "td-error-sign", 2.85, 1.15),
        ("q-learning", "alpha-used-as-gamma", 2.85, 2.25),
        ("q-learning", "old-value-not-subtracted", 2.85, 3.85),
        ("q-learning", "integer-table", 2.85, 2),
        ("q-learning", "max-over-one-cell", 2.85, 1.95),
        ("expected-sarsa", "epsilon-not-divided", 2.76, 2.94),
        ("double-q", "reward-and-discount-twice", 2.4, 2.76),
        ("double-q", "double-argmax-at-s", 2.4, 3.75),
    ],
)
def test_the_worked_input_gives_the_values_worked_by_hand(algorithm, fault, right, wrong):
    update = Update(**WORKED)
    assert outcomes(ALGORITHMS[algorithm], update) == [pytest.approx(right)]
    assert outcomes(ALGORITHMS[algorithm], update, [ALL_FAULTS[fault]]) == [pytest.approx(wrong)]


def test_one_update_names_a_fault_only_when_no_other_gives_the_same_value():
    q_learning, update = ALGORITHMS["q-learning"], Update([0, 4, 2], 2, 1, [7, 1, 5])
    assert judge_update(q_learning, update, 4.65, 1e-9) is None
    assert judge_update(q_learning, update, 3.75, 1e-9).id == "max-over-one-cell"
    assert judge_update(q_learning, Update(**WORKED), 1.95, 1e-9).id == "unexplained"


def test_the_gallery_is_fresh():
    assert PAGE.read_text(encoding="utf-8") == gallery(), "run: python -m tests.review.gallery"
