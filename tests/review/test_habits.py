"""Habits that a scripted environment could misread, each beside the fault that it resembles."""

import pytest

import tdspec
from tests.review.planting import edited, ids, written

pytestmark = pytest.mark.slow  # each is a whole review; CI runs them

LEARNER = """
    import gymnasium as gym, numpy as np
    env, other = gym.make("FrozenLake-v1"), gym.make("FrozenLake-v1")
    Q = np.zeros((env.observation_space.n, env.action_space.n))
    alpha, gamma, epsilon, steps = 0.1, 0.9, 0.1, 0
    def evaluate(env):
        for _ in range(3):
            s, over = env.reset()[0], False
            while not over:
                s, _, terminated, truncated, _ = env.step(Q[s].argmax())
                over = terminated or truncated
    for episode in range(10**6):
        s, _ = env.reset()
        while True:
            a = env.action_space.sample() if np.random.random() < epsilon else Q[s].argmax()
            s2, r, terminated, truncated, _ = env.step(a)
            Q[s, a] += alpha * (r + gamma * (not terminated) * Q[s2].max() - Q[s, a])
            if terminated or truncated:
                break
            s, steps = s2, steps + 1
"""
LAST_LINE = "s, steps = s2, steps + 1"
START_WRITTEN_OUT = ("s, _ = env.reset()", "env.reset(); s = 0")


def review(folder, *edits):
    text = LEARNER
    for right, wrong in edits:
        assert right in text
        text = text.replace(right, wrong)
    return tdspec.check(written(folder, text))


def evaluating(env, period):
    return LAST_LINE, f"{LAST_LINE}\n            if steps % {period} == 0: evaluate({env})"


def test_the_start_may_be_written_out_where_there_is_only_one(tmp_path):
    report = review(tmp_path, START_WRITTEN_OUT)
    assert report.verdict == "conforms"
    assert "start-assumed" in ids(report.conventions)


def test_the_start_may_not_be_written_out_where_it_varies(tmp_path):
    report = review(tmp_path, START_WRITTEN_OUT, ("FrozenLake-v1", "Taxi-v4"))
    assert (report.algorithm, ids(report.findings)) == ("q-learning", ["start-state-ignored"])


def test_the_pair_that_reset_returns_is_not_a_state(tmp_path):
    report = review(
        tmp_path,
        ("np.zeros((env.observation_space.n, env.action_space.n))", "defaultdict(lambda: np.zeros(4))"),
        ("as np", "as np; from collections import defaultdict"),
        ("s, _ = env.reset()", "s = repr(env.reset()) + '!'"),
        ("env.step(a)", "env.step(a); s2 = repr(s2) + '!'"),
        ("Q[s, a]", "Q[s][a]"),
    )
    assert ids(report.findings) == ["start-state-ignored"]


@pytest.mark.parametrize("period", [100, 50_000])
def test_an_evaluation_in_mid_episode_needs_an_environment_of_its_own(tmp_path, period):
    assert review(tmp_path, evaluating("other", period)).verdict == "conforms"
    assert ids(review(tmp_path, evaluating("env", period)).findings) == ["step-discarded"]


def test_the_training_loop_may_play_some_episodes_without_learning(tmp_path):
    report = review(tmp_path, ("Q[s, a] += alpha", "if episode % 5: Q[s, a] += alpha"))
    assert report.verdict == "conforms"
    assert "evaluation-episodes" in ids(report.conventions)


@pytest.mark.parametrize("reward", ["r / 20", "np.clip(r, -1, 1)", "2 * r - 1"])
def test_the_reward_may_be_reshaped_inside_the_target(tmp_path, reward):
    report = review(tmp_path, ("(r + gamma", f"({reward} + gamma"))
    assert report.verdict == "conforms"
    assert "reward-shaping" in ids(report.conventions)


@pytest.mark.parametrize("target", ["0.9 * r + ", "0.5 * r + ", "r + 0.9 + ", "-r + gamma * ", "-1 * r + gamma * "])
def test_a_discount_or_a_sign_on_the_reward_is_no_reshaping(tmp_path, target):
    assert review(tmp_path, ("r + gamma * ", target)).verdict == "fault"


def test_a_test_of_its_own_for_the_end_of_an_episode_is_no_accusation(tmp_path):
    report = review(tmp_path, ("(not terminated)", "(a != 0)"))
    assert (report.verdict, ids(report.findings)) == ("inconclusive", ["own-terminal-test"])


def test_costs_may_be_minimised(tmp_path):
    edits = ("s2, r,", "s2, cost,"), ("(r + ", "(cost + "), (".max()", ".min()"), (".argmax()", ".argmin()")
    assert review(tmp_path, *edits).verdict == "conforms"
    assert review(tmp_path, *edits[2:]).verdict == "fault"


def test_a_table_may_have_room_for_only_some_actions(tmp_path):
    edits = ("env.action_space.n", "3"), ("env.action_space.sample()", "np.random.randint(3)")
    assert review(tmp_path, *edits).verdict == "conforms"


def test_an_action_that_is_not_taken_still_shows_which_state_it_was_chosen_for(tmp_path):
    drawn = "Q[s2, np.random.randint(4) if np.random.random() < epsilon else Q[{}].argmax()]"
    assert ids(review(tmp_path, ("Q[s2].max()", drawn.format("s2"))).findings) == ["next-action-redrawn"]
    assert review(tmp_path, ("Q[s2].max()", drawn.format("s"))).findings[0].id == "action-from-old-state"


def test_an_update_that_always_credits_the_first_action_is_named(tmp_path):
    first = ("        while True:", "        first = None\n        while True:")
    credit = ("Q[s, a] += alpha", "first = a if first is None else first; a = first; Q[s, a] += alpha")
    assert "wrong-entry-updated" in ids(review(tmp_path, first, credit).findings)


def test_a_file_that_it_writes_can_be_found_again_and_stays_out_of_its_folder(tmp_path):
    log = "open('logs/a.csv', 'a').close(); __import__('os').path.getsize('logs/a.csv'); s, _ = env.reset()"
    assert review(tmp_path, ("s, _ = env.reset()", log)).verdict == "conforms"
    assert [path.name for path in tmp_path.iterdir()] == ["learner.py"]


def test_the_end_may_be_known_by_a_reward_that_is_paid_only_there(tmp_path):
    assert review(tmp_path, ("(not terminated)", "(r != 1)")).verdict == "conditional"


def test_random_rows_that_are_made_on_demand_are_not_excused_by_a_row_of_zeros(tmp_path):
    report = review(
        tmp_path,
        ("np.zeros((env.observation_space.n, env.action_space.n))", "{}"),
        ("s, _ = env.reset()", "s, _ = env.reset(); Q.setdefault(s, np.zeros(4))"),
        ("env.step(a)", "env.step(a); Q.setdefault(s2, np.random.rand(4))"),
        ("(not terminated) * ", ""),
        ("Q[s, a]", "Q[s][a]"),
    )
    assert ids(report.findings) == ["terminal-row-not-zero"]


@pytest.mark.parametrize(("first", "findings"), [("0.1", ["epsilon-ignored"]), ("0", []), ("1", [])])
def test_a_first_action_may_be_greedy_or_random_but_has_no_epsilon_of_its_own(tmp_path, first, findings):
    opening = "s, _ = env.reset()\n        a = choose(Q[s], {})"
    report = tdspec.check(edited(tmp_path, "sarsa", (opening.format("epsilon"), opening.format(first))))
    assert ids(report.findings) == findings


def test_annotations_that_cannot_be_evaluated_do_no_harm(tmp_path):
    text = """
    import random, numpy as np
    from typing import TYPE_CHECKING
    if TYPE_CHECKING:
        from numpy.typing import NDArray
    gamma: float = 0.9
    class Line:
        n_actions = 2
        def reset(self) -> State:
            self.x = 0
            return 0
        def step(self, action: Action) -> tuple[State, float, bool]:
            self.x = max(self.x + 2 * action - 1, 0)
            return self.x, -1.0, self.x == 7
    def train(env: Line, episodes: Count, alpha: float, epsilon: float) -> NDArray:
        Q = np.zeros((8, 2))
        for _ in range(episodes):
            s, done = env.reset(), False
            while not done:
                a = random.randrange(2) if random.random() < epsilon else Q[s].argmax()
                s2, r, done = env.step(a)
                Q[s, a] += alpha * (r + gamma * (not done) * Q[s2].max() - Q[s, a])
                s = s2
    """
    assert tdspec.check(written(tmp_path, text)).verdict == "conforms"


@pytest.mark.parametrize("seed", range(4))
def test_a_step_size_may_count_the_visits_of_one_episode(tmp_path, seed):
    text = """
    import numpy as np
    class Agent:
        def __init__(self, gamma):
            self.gamma, self.Q = gamma, np.zeros((16, 9))
        def reset_episode(self):
            self.visits = np.ones((16, 9))
        def update(self, state, action, reward, next_state, done):
            alpha = (1 + self.visits[state, action]) ** -0.7
            target = reward + self.gamma * (not done) * self.Q[next_state].max()
            self.Q[state, action] += alpha * (target - self.Q[state, action])
            self.visits[state, action] += 1
    """
    assert tdspec.check(written(tmp_path, text), seed=seed).verdict == "conforms"


def test_a_fault_in_mid_episode_is_named_beside_an_end_that_is_unexplained(tmp_path):
    report = review(tmp_path, ("(not terminated) * Q[s2].max()", "Q[s2].min() + terminated * Q[s].sum()"))
    assert ids(report.findings) == ["min-for-max", "unexplained"]


def test_no_line_is_blamed_for_what_code_from_exec_wrote(tmp_path):
    update = "Q[s, a] += alpha * (r + gamma * (not terminated) * Q[s2].max() - Q[s, a])"
    (finding,) = review(tmp_path, (update, f"exec({update.replace('max', 'min')!r})")).findings
    assert finding.id == "min-for-max"
    assert not finding.location


def test_a_start_that_is_written_out_for_an_unknown_environment_is_a_condition(tmp_path):
    report = tdspec.check(edited(tmp_path, "q-learning", START_WRITTEN_OUT))
    assert (report.verdict, ids(report.findings)) == ("conditional", ["start-state-ignored"])


@pytest.mark.parametrize("seed", range(3))
def test_a_first_state_that_is_encoded_wrongly_for_only_some_hands_is_found(tmp_path, seed):
    text = LEARNER.replace("FrozenLake-v1", "Blackjack-v1").replace("env.observation_space.n", "704")
    text = text.replace("env.step(a)", "env.step(a); s2 = 22 * s2[0] + 2 * s2[1] + s2[2]")
    for ace, findings in (("s[2]", []), ("0", ["start-state-ignored"])):
        opening = f"s, _ = env.reset(); s = 22 * s[0] + 2 * s[1] + {ace}"
        report = tdspec.check(written(tmp_path, text.replace("s, _ = env.reset()", opening)), seed=seed)
        assert ids(report.findings) == findings


def test_a_review_that_ran_out_of_time_says_so_whatever_failed_first(tmp_path):
    learner = "def train(env):\n    env.reset()\n    env.step(env.settle())\n"
    caller = "from learner import train\nwhile True:\n    pass\n"
    written(tmp_path, caller, "main.py")
    (finding,) = tdspec.check(written(tmp_path, learner), timeout=0.6).findings
    assert "--timeout" in finding.advice
