import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tdspec import FiniteMDP, UsageError, train
from tdspec.algorithms import ALGORITHMS, Algorithm
from tdspec.envs import solve, tic_tac_toe
from tdspec.reference.policies import softmax_policy
from tdspec.reference.rules import td_target
from tdspec.reference.tables import afterstate_row
from tests.training.tabular.problems import random_mdp

TABULAR = [name for name, entry in ALGORITHMS.items() if entry.features == "table"]


def same(first, second, runs=slice(None)):
    return all(np.array_equal(getattr(first, n)[runs], getattr(second, n)) for n in ("returns", "lengths", "tables"))


@pytest.mark.parametrize("algorithm", TABULAR)
def test_the_defaults_learn(algorithm):
    result = train(algorithm, "windy-gridworld", runs=8, episodes=1000)
    assert result.lengths[:, -50:].mean() < 25 < result.lengths[:, :50].mean()


@pytest.mark.parametrize(
    ("algorithm", "env"),
    [
        *((name, "cliff-walking") for name in TABULAR),
        ("q-learning", random_mdp()),
        ("double-q", random_mdp(masked=False, actions=7)),
        pytest.param("sarsa", random_mdp(masked=False, actions=1), marks=pytest.mark.slow),
        pytest.param("expected-sarsa", random_mdp(masked=False, states=40, actions=16), marks=pytest.mark.slow),
    ],
)
def test_a_run_depends_on_its_seed_and_number_alone(algorithm, env):
    """Many runs, a few and one alone each go through the stages in their own way."""

    def run(**options):
        return train(algorithm, env, **{"episodes": 20, "runs": 70, "seed": 5, **options})

    whole = run()
    assert same(whole, run(workers=3))
    assert same(whole, run(workers=70))
    assert same(whole, run(runs=9), slice(9))
    with ThreadPoolExecutor(2) as pool:
        assert same(whole, run(executor=pool))
    assert not same(whole, run(seed=6))
    assert len({tuple(row) for row in whole.returns}) == 70


def test_outcomes_and_starts_follow_their_probabilities():
    mdp = random_mdp()
    steps = train("q-learning", mdp, epsilon=1, episodes=2500, max_steps=3, record=True).transitions
    counts = np.zeros((mdp.legal.size, mdp.states))
    np.add.at(counts, (steps["state"] * mdp.actions + steps["action"], steps["next_state"]), 1)
    seen = counts[mdp.outcomes.pair, mdp.outcomes.next_state]
    due = counts.sum(axis=1)[mdp.outcomes.pair] * mdp.outcomes.probability
    assert (abs(seen - due) < 4.5 * np.sqrt(due + 1)).all()
    starts = np.bincount(steps["state"][np.unique(steps["episode"], return_index=True)[1]], minlength=mdp.states)
    assert (abs(starts - 2500 * mdp.start) <= 4.5 * np.sqrt(2500 * mdp.start)).all()


def test_q_learning_converges_to_the_exact_solution():
    mdp = random_mdp()
    result = train("q-learning", mdp, alpha="polynomial:1,0.8", epsilon=1, episodes=40_000, runs=4)
    assert result.q.mean(axis=0) == pytest.approx(solve(mdp).q, abs=0.03)
    assert mdp.legal[np.arange(mdp.states), result.greedy_policy].all()


@pytest.mark.clause("sample-mean")
def test_a_harmonic_step_size_averages_each_pairs_targets():
    result = train("q-learning", random_mdp(), alpha="harmonic", gamma=0, initial=9, episodes=50, record=True)
    steps = result.transitions
    for state, action in set(zip(steps["state"], steps["action"], strict=True)):
        rewards = steps["reward"][(steps["state"] == state) & (steps["action"] == action)]
        assert result.q[0, state, action] == pytest.approx(rewards.mean())


@pytest.mark.clause("schedules", "glie")
@pytest.mark.parametrize(
    ("schedule", "due"),
    [
        ("harmonic", [1, 1 / 2, 1 / 3]),
        ("harmonic@step", [1 / 2, 1 / 4, 1 / 6]),
        ("linear:1,0.2,2", [1, 0.6, 0.2]),
        ("exponential:1,0,0.5", [1, 0.5, 0.25]),
    ],
)
def test_exploration_follows_its_schedule(schedule, due):
    # In the second of two states, the worse action pays 1, and only exploration takes it.
    legal, rewards, ends = [[1, 0], [1, 1]], [[0, 0], [0, 1]], [[0, 0], [1, 1]]
    mdp = FiniteMDP(np.full((2, 2, 2), 0.5), rewards, next_states=np.ones((2, 2, 2)), terminated=ends, legal=legal)
    result = train("q-learning", mdp, epsilon=schedule, initial=[[0, 0], [9, 0]], episodes=3, runs=20_000)
    assert result.returns.mean(axis=0) == pytest.approx(np.array(due) / 2, abs=0.016)


@pytest.mark.clause("softmax-policy")
@pytest.mark.parametrize("row", [[0, 1, 2, -1], [1e90, 1e90, 0, -1e90]])
def test_softmax_behaviour_takes_each_action_in_proportion(row):
    bandit = FiniteMDP.deterministic([[0] * 4], [range(4)], terminated=True)
    result = train("expected-sarsa", bandit, temperature=1.5, initial=[row], episodes=1, runs=10_000)
    shares = np.bincount(result.returns[:, 0].astype(int), minlength=4) / 10_000
    assert shares == pytest.approx(softmax_policy(row, 1.5), abs=0.022)


@pytest.mark.clause("afterstate-value")
def test_moves_that_leave_the_same_board_share_one_value():
    mdp = tic_tac_toe()
    result = train("q-learning", mdp, afterstates=True, alpha=0.5, episodes=300, record=True)
    boards = np.unique(mdp.afterstates, return_inverse=True)[1].reshape(mdp.legal.shape)
    values = np.zeros(boards.max() + 1)
    for step in result.transitions:
        following = afterstate_row(values, boards[step["next_state"]][mdp.legal[step["next_state"]]])
        board = boards[step["state"], step["action"]]
        values[board] += 0.5 * (step["reward"] + (0 if step["terminated"] else max(following)) - values[board])
    assert np.array_equal(result.q[0][mdp.legal], values[boards[mdp.legal]])


def test_a_stalled_episode_is_cut_counted_and_reported():
    result = train("double-q", "cliff-walking", alpha=0.5, gamma=0.9, episodes=120, runs=8)
    assert result.lengths.max() == 100_000
    assert result.cut.sum() == (result.lengths == 100_000).sum()
    assert f"{result.cut.sum()} of 960 episodes" in result.summary()


def test_divergence_is_reported_and_never_returned():
    loop = FiniteMDP.deterministic([[0] * 4], 1, gamma=0.5)
    with pytest.raises(UsageError, match="diverged"):
        train("sarsa-lambda", FiniteMDP.deterministic([[0] * 4], [[1, -1, 2, 0]], gamma=1), alpha=1, lam=1, epsilon=1)
    assert train("sarsa-lambda", loop, episodes=1, epsilon=1, max_steps=5000).q == pytest.approx(2)


def midrange(row):
    return (max(row) + min(row)) / 2


def midrange_target(terminated, next_row, gamma, reward):
    return td_target(reward, midrange(next_row), gamma, terminated)


def test_a_new_algorithm_needs_only_its_function_and_its_entry(monkeypatch):
    monkeypatch.setitem(ALGORITHMS, "midrange", Algorithm("midrange", "Midrange", "td-target", midrange_target))
    result = train("midrange", "cliff-walking", alpha=0.5, gamma=0.9, episodes=3, max_steps=300, record=True)
    q = np.zeros((48, 4))
    for step in result.transitions:
        target = midrange_target(step["terminated"], q[step["next_state"]], 0.9, step["reward"])
        q[step["state"], step["action"]] += 0.5 * (target - q[step["state"], step["action"]])
    assert np.array_equal(result.q[0], q)


@pytest.mark.slow
@pytest.mark.parametrize("backup", ["one-step", "n-step", "trace", "watkins"])
def test_a_new_entry_takes_any_backup_and_either_driver(monkeypatch, backup):
    from tdspec.reference.rules import any_policy_target

    monkeypatch.setitem(ALGORITHMS, "new", Algorithm("new", "New", "any-policy-target", any_policy_target, backup))
    for env in ("cliff-walking", "tdspec/CliffWalking-v0"):
        assert train("new", env, alpha=0.3, episodes=400).returns[0, -100:].mean() > -40


def test_a_target_with_an_unknown_parameter_is_refused(monkeypatch):
    monkeypatch.setitem(ALGORITHMS, "odd", Algorithm("odd", "Odd", "td-target", lambda rewards: rewards))
    with pytest.raises(UsageError, match="Did you mean 'reward'"):
        train("odd", "cliff-walking")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("policy", "message"), [(lambda row: row * 0, "sum to 1"), (lambda row: row.best(), "compile")]
)
def test_an_unusable_policy_function_is_refused(policy, message):
    with pytest.raises(UsageError, match=message):
        train("expected-sarsa", "cliff-walking", target_policy=policy)


@pytest.mark.parametrize(
    ("algorithm", "options", "message"),
    [
        *(("sarsa", {"alpha": bad}, "alpha must be") for bad in (0, -0.1, 1.1, math.nan, "fast", True, [0.1])),
        *(("sarsa", {"gamma": bad}, "gamma must be") for bad in (-1, 1.01, math.nan, "1")),
        *(("sarsa", {name: bad}, f"{name} must be") for name in ("episodes", "runs", "workers") for bad in (0, 1.5)),
        ("sarsa", {"epsilon": 2}, "epsilon must be"),
        ("sarsa", {"seed": -1}, "seed must be"),
        ("sarsa", {"max_steps": math.inf}, "max_steps must be"),
        ("sarsa", {"initial": math.nan}, "initial must be"),
        ("sarsa", {"initial": np.zeros((4, 48))}, "initial must be"),
        ("sarsa", {"temperature": 0}, "temperature must be"),
        ("sarsa", {"temperature": 1, "epsilon": 0.1}, "epsilon does not apply"),
        ("sarsa", {"lam": 0.5}, "lam does not apply"),
        ("sarsa", {"target_epsilon": 0}, "target_epsilon does not apply"),
        ("sarsa", {"use_mask": False}, "use_mask does not apply"),
        ("sarsa", {"afterstates": True}, "afterstates needs"),
        ("sarsa", {"alhpa": 0.5}, "Did you mean 'alpha'"),
        ("sarsa", {"record": True, "runs": 2}, "one local run"),
        ("sarsa", {"executor": 4}, "Executor"),
        ("sarsa", {"runs": 10**7, "episodes": 10**7}, "GB of memory"),
        ("sarsa-lambda", {"lam": 1.5}, "lam must be"),
        ("sarsa-lambda", {"trace": "replace"}, "Did you mean 'replacing'"),
        ("true-online-sarsa", {"trace": "replacing"}, "trace does not apply"),
        ("n-step-sarsa", {"n": 0}, "n must be"),
        ("expected-sarsa", {"target_policy": [0.5] * 4}, "sums to 2"),
        ("expected-sarsa", {"target_policy": "best"}, "target_policy must be"),
        ("expected-sarsa", {"target_epsilon": 0, "target_temperature": 1}, "one of them"),
        ("q", {}, "Unknown algorithm"),
    ],
)
def test_bad_options_are_refused(algorithm, options, message):
    with pytest.raises(UsageError, match=message):
        train(algorithm, "cliff-walking", **options)
