"""Correct learners pass, however they are written, and their choices are named."""

import pytest

import tdspec
from tdspec.algorithms import ALGORITHMS, Algorithm
from tdspec.reference.rules import td_target
from tests.review.planting import EXAMPLES, edited, ids, learner_path

MOVE = "Q[s, a] += alpha * (target - Q[s, a])"
GREEDY = "return np.random.choice(np.flatnonzero(row == row.max()))"
LOOP = "for _ in range(episodes):"
STEP = "s2, r, terminated, truncated, _ = env.step(a)"
EVALUATION = "done, _ = False, env.reset()\n        while not done:\n            done = any(env.step(0)[2:4])\n"
SOFTMAX_TARGET = "weights = np.exp(row - row.max())\n            future = weights @ row / weights.sum()"
LATE_BOOTSTRAP = "if len(window) > n: target += gamma**n * Q[window[n][:2]]"

VARIANTS = {
    "ties-first": ("q-learning", (GREEDY, "return row.argmax()")),
    "ties-within-tolerance": (
        "double-q",
        ("learner[s2].argmax()", "np.flatnonzero(np.isclose(learner[s2], learner[s2].max(), rtol=0.01))[-1]"),
    ),
    "epsilon-non-greedy": (
        "q-learning",
        ("np.random.randint(len(row))", "(row.argmax() + np.random.randint(1, len(row))) % len(row)"),
    ),
    "epsilon-is-greedy-probability": ("sarsa", ("random() < epsilon", "random() > epsilon")),
    "epsilon-decays": ("expected-sarsa", (LOOP, "for k in range(episodes):\n        epsilon = 1 / (k + 1)")),
    "step-size-per-episode": ("sarsa", (LOOP, "for k in range(episodes):"), ("+= alpha", "+= alpha / (1 + k / 50)")),
    "step-size-sample-mean": (
        "q-learning",
        ("Q = np.zeros(shape)", "Q, N = np.zeros(shape), np.zeros(shape)"),
        (MOVE, "N[s, a] += 1\n            Q[s, a] += (target - Q[s, a]) / N[s, a]"),
    ),
    "step-size-per-visit": (
        "sarsa-lambda",
        ("Q = np.zeros(shape)", "Q, N = np.zeros(shape), np.ones(shape)"),
        ("Q += alpha * error * E", "N[s, a] += 1\n            Q += error * E / N"),
    ),
    "float32": ("q-learning", ("np.zeros(shape)", "np.zeros(shape, np.float32)")),
    "initial-random": ("q-learning", ("np.zeros(shape)", "np.random.rand(*shape)")),
    "reward-shaping": ("q-learning", (STEP, f"{STEP}\n            r = -10 if terminated else r")),
    "runs-past-truncation": ("q-learning", ("if terminated or truncated:", "if terminated:")),
    "evaluation-episodes": ("q-learning", ("s, _ = env.reset()", f"{EVALUATION}        s, _ = env.reset()")),
    "traces-accumulating": ("q-lambda",),
    "traces-replacing": ("sarsa-lambda", ("E[s, a] += 1", "E[s, a] = 1")),
    "traces-clearing": ("sarsa-lambda", ("E[s, a] += 1", "E[s] = np.arange(shape[1]) == a")),
    "traces-dutch": ("true-online-sarsa",),
    "updates-a-step-late": (
        "n-step-sarsa",
        ("len(window) == n or", "len(window) > n or"),
        ("enumerate(window)", "enumerate(window[:n])"),
        ("if not terminated:", f"{LATE_BOOTSTRAP}\n                elif not terminated:"),
    ),
    "step-size-constant": ("n-step-sarsa",),
    "target-policy-softmax": ("expected-sarsa", ("future = policy @ row", SOFTMAX_TARGET)),
    "double-q-acts-on-sum": ("double-q", ("other = (Q1, Q2) if", "other = Q1, Q2 = (Q1, Q2) if")),
    "softmax-behaviour": ("softmax",),
    "action-masks": ("masked",),
    "initial-constant": ("optimistic",),
    "initial-zero": ("pair-dict",),
    "step-4-tuple": ("old-gym",),
}


def assert_conforms(folder, convention, seed):
    name, *edits = VARIANTS[convention]
    report = tdspec.check(edited(folder, name, *edits), seed=seed)
    assert (report.verdict, report.findings) == ("conforms", ())
    assert report.algorithm == (name if name in ALGORITHMS else "q-learning")
    assert {result.status for result in report.clauses} <= {"held", "not-applicable"}
    return ids(report.conventions)


@pytest.mark.parametrize("convention", VARIANTS)
def test_a_convention_is_named_and_is_no_fault(tmp_path, convention):
    assert convention in assert_conforms(tmp_path, convention, seed=0)


@pytest.mark.slow
@pytest.mark.parametrize("convention", VARIANTS)
def test_no_seed_accuses_a_correct_learner(tmp_path, convention):
    for seed in range(1, 21):
        assert_conforms(tmp_path, convention, seed)


SHAPERS = {
    "in a rare case": (STEP, f"{STEP}\n            if terminated and r == 0:\n                r = -1"),
    "under another name": (
        "target = r if terminated else r +",
        "pay = r - 0.05\n            target = pay if terminated else pay +",
    ),
    "by a function": ("r if terminated else r +", "shaped(r) if terminated else shaped(r) +"),
}


@pytest.mark.parametrize("manner", SHAPERS)
def test_a_reward_that_is_changed_on_purpose_is_no_fault(tmp_path, manner):
    shaper = "def choose", "def shaped(r):\n    return min(r, 1)\n\n\ndef choose"
    report = tdspec.check(edited(tmp_path, "q-learning", shaper, SHAPERS[manner]))
    assert report.verdict == "conforms"
    assert "reward-shaping" in ids(report.conventions)


def test_a_new_registry_entry_is_reviewable(tmp_path, monkeypatch):
    def cautious_target(reward, next_row, gamma, terminated):
        return td_target(reward, (max(next_row) + min(next_row)) / 2, gamma, terminated)

    monkeypatch.setitem(ALGORITHMS, "cautious", Algorithm("cautious", "Cautious", "td-target", cautious_target))
    report = tdspec.check(edited(tmp_path, "q-learning", ("Q[s2].max()", "(Q[s2].max() + Q[s2].min()) / 2")))
    assert (report.algorithm, report.verdict) == ("cautious", "conforms")
    assert ids(tdspec.check(learner_path("q-learning"), "cautious").findings) == ["wrong-algorithm"]


@pytest.mark.peer
@pytest.mark.parametrize(
    ("target", "algorithm"),
    [
        ("rlax:expected_sarsa", "expected-sarsa"),
        ("rlax:double_q_learning", "double-q"),
        ("table_rl.learners:SARSA", "sarsa"),
    ],
)
def test_a_published_library_conforms_with_no_adapter(target, algorithm):
    report = tdspec.check(target, timeout=120)
    assert (report.algorithm, report.verdict) == (algorithm, "conforms")


@pytest.mark.peer
@pytest.mark.parametrize("library", ["table_rl", "rlax"])
@pytest.mark.parametrize("algorithm", ["sarsa", "q-learning", "expected-sarsa", "double-q"])
def test_a_published_library_conforms_through_its_adapter(library, algorithm):
    adapter = EXAMPLES / "adapters" / f"{library}_{algorithm.replace('-', '_')}.py"
    assert len(adapter.read_text(encoding="utf-8").splitlines()) <= 15
    report = tdspec.check(adapter, timeout=120)
    assert (report.algorithm, report.verdict) == (algorithm, "conforms")
