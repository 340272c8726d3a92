"""Learners whose environments, parameters and callers are of their authors' own design."""

import pytest

import tdspec
from tdspec.review import Options, check_all
from tests.review.planting import edited, ids, written

pytestmark = pytest.mark.slow  # each is a whole review; CI runs them

POLICY = """
    import random, numpy as np
    def choose(row, epsilon=0.3):
        return random.randrange(len(row)) if random.random() < epsilon else int(np.argmax(row))
"""
A_FUNCTION_WITH_NO_FLAG = """
    START, GOAL, ACTIONS, alpha, gamma = [0, 0], [2, 2], [0, 1, 2, 3], 0.5, 1
    def step(state, action):
        down, right = ((1, 0), (-1, 0), (0, 1), (0, -1))[action]
        return [min(max(state[0] + down, 0), 2), min(max(state[1] + right, 0), 2)], -1
    Q = np.zeros((3, 3, 4))
    for episode in range(10**6):
        s = START
        while s != GOAL:
            a = choose(Q[s[0], s[1]])
            s2, r = step(s, a)
            Q[s[0], s[1], a] += alpha * (r + gamma * (s2 != GOAL) * Q[s2[0], s2[1]].max() - Q[s[0], s[1], a])
            s = s2
"""
A_MODEL_WITH_RANDOM_STARTS = """
    class Ring:
        n_actions = 3
        def transition(self, state, action):
            following = (state + action - 1) % 12
            return following, -1.0, following == 0
    ring, Q, alpha, gamma = Ring(), np.zeros((12, 3)), 0.1, 0.9
    for episode in range(10**6):
        s, done = random.randrange(1, 12), False
        while not done:
            a = choose(Q[s])
            s2, r, done = ring.transition(s, a)
            Q[s, a] += alpha * (r + gamma * (not done) * Q[s2].max() - Q[s, a])
            s = s2
"""
A_STEP_THAT_RETURNS_A_RECORD = """
    from dataclasses import dataclass
    @dataclass(frozen=True)
    class Result:
        reward: float
        done: bool
        next_state: int
    class Line:
        moves, n_actions = None, 2
        def reset(self):
            self.place = 0
            return 0
        def step(self, action):
            self.place = max(self.place + 2 * action - 1, 0)
            return Result(-1, self.place == 7, self.place)
    def train(env, alpha, gamma):
        Q = np.zeros((8, 2))
        while True:
            s, result = env.reset(), None
            while not (result and result.done):
                result = env.step(a := choose(Q[s]))
                Q[s, a] += alpha * (result.reward + gamma * (not result.done) * Q[result.next_state].max() - Q[s, a])
                s = result.next_state
"""
AN_OLD_WRAPPER_AND_SOME_OF_THE_ACTIONS = """
    import argparse, gym
    class Counted(gym.Wrapper):
        def step(self, action):
            observation, reward, done, info = self.env.step(action)
            return observation, reward, done, info
    parser = argparse.ArgumentParser()
    parser.add_argument("--gamma", type=float, required=True)
    gamma, env = parser.parse_args().gamma, Counted(gym.make("FrozenLake-v0"))
    Q = np.zeros((env.nrow * env.ncol, 3))
    for episode in range(10**6):
        s, done = env.reset(), False
        while not done:
            a = int(np.array([choose(Q[s])]))
            s2, r, done, info = env.step((3, 1, 0)[a])
            terminal = done and not info.get("TimeLimit.truncated")
            Q[s, a] += 0.1 * (r + gamma * (not terminal) * Q[s2].max() - Q[s, a])
            s = s2
"""
COORDINATES_AND_NAMED_ACTIONS = """
    class Agent:
        def __init__(self, alpha, gamma):
            self.alpha, self.gamma, self.Q = alpha, gamma, np.zeros((5, 5, 2))
        def choose_action(self, x, y):
            return ("wait", "go")[choose(self.Q[x, y])]
        def update(self, x, y, action, reward, new_x, new_y, done):
            cell, gamma = (x, y, int(action == "go")), self.gamma
            self.Q[cell] += self.alpha * (reward + gamma * (not done) * self.Q[new_x, new_y].max() - self.Q[cell])
"""
AN_AGENT_THAT_REMEMBERS = """
    class Base:
        def __init__(self, alpha, gamma):
            self.alpha, self.gamma = alpha, gamma
    class Agent(Base):
        def __init__(self, n_states, n_actions, **rest):
            super().__init__(**rest)
            self.Q = np.zeros((n_states, n_actions))
        def reset(self, state):
            self.pair = state, choose(self.Q[state])
            return self.pair[1]
        def step(self, next_state, reward, done):
            Q, gamma = self.Q, self.gamma
            Q[self.pair] += self.alpha * (reward + gamma * (not done) * Q[next_state].max() - Q[self.pair])
            return self.reset(next_state)
"""
BINS_AND_A_TUPLE = """
    class Agent:
        def __init__(self, env, alpha, gamma):
            self.alpha, self.gamma, self.Q = alpha, gamma, np.zeros((21, 21, env.action_space.n))
            self.edges = np.linspace(env.observation_space.low, env.observation_space.high, 20).T
        def row(self, state):
            return self.Q[np.digitize(state[0].item(), self.edges[0]), np.digitize(state[1], self.edges[1])]
        def update(self, happened):
            action, state, next_state, reward, done = happened
            row, gamma = self.row(state), self.gamma
            row[action] += self.alpha * (reward + gamma * (not done) * self.row(next_state).max() - row[action])
"""
PARAMETERS_THAT_SAY_NOTHING = """
    def run(env, zeta, gamma, style, anneal, stats, policy):
        Q = np.zeros((16, 4))
        if anneal or style not in ("plain", "fancy"):
            raise ValueError(style)
        for episode in range(400):
            s, over = env.reset()[0], False
            while not over:
                s2, r, terminated, truncated, _ = env.step(a := policy(Q, s))
                stats["returns"][episode] += r
                Q[s, a] += zeta * (r + gamma * (not terminated) * Q[s2].max() - Q[s, a])
                s, over = s2, terminated or truncated
"""
A_STEP_THAT_RETURNS_ONLY_THE_REWARD = """
    class Corridor:
        moves = [-1, 0, 1]
        def reset(self):
            self.place = 0
        def state(self):
            return self.place
        def done(self):
            return self.place == 5
        def step(self, action):
            self.place = max(self.place + self.moves[action], 0)
            return -1
    def train(env, alpha, gamma):
        Q = [0.0] * 18
        while True:
            env.reset()
            while not env.done():
                s = 3 * env.state()
                r, s2 = env.step(a := choose(Q[s : s + 3])), 3 * env.state()
                Q[s + a] += alpha * (r + gamma * (not env.done()) * max(Q[s2 : s2 + 3]) - Q[s + a])
"""
A_TRANSITION_OF_ITS_OWN_CLASS = """
    from typing import NamedTuple
    class Experience(NamedTuple):
        s_tm1: int
        a_tm1: int
        r_t: float
        done: bool
        s_t: int
    def update(Q, exp: Experience, alpha, gamma):
        pair = exp.s_tm1, exp._asdict()["a_tm1"]
        Q[pair] += alpha * (exp.r_t + gamma * (not exp.done) * Q[exp.s_t].max() - Q[pair])
"""
COSTS_AND_A_STEP_SIZE_FROM_INSIDE = """
    class Agent:
        def __init__(self, env, gamma):
            self.gamma, self.Q = gamma, np.zeros((env.state_size(), len(env.action_space)))
        def update(self, s, a, cost, s2, done):
            alpha, gamma = random.uniform(0.1, 0.5), self.gamma
            self.Q[s, a] += alpha * (cost + gamma * (not done) * self.Q[s2].min() - self.Q[s, a])
"""
AN_END_WITH_NO_LEGAL_ACTION = """
    class Agent:
        def __init__(self, get_legal_actions, alpha, gamma):
            self.legal, self.alpha, self.gamma, self.Q = get_legal_actions, alpha, gamma, {}
        def update(self, s, a, r, s2):
            old, gamma = self.Q.get((s, a), 0), self.gamma
            best = max((self.Q.get((s2, b), 0) for b in self.legal(s2)), default=0)
            self.Q[s, a] = old + self.alpha * (r + gamma * best - old)
"""
SHAPES = {name.lower(): POLICY + text for name, text in dict(globals()).items() if name.isupper() and name != "POLICY"}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_passes_when_right_and_fails_without_its_discount(tmp_path, shape):
    report = tdspec.check(written(tmp_path, SHAPES[shape]))
    assert (report.algorithm, report.verdict) == ("q-learning", "conforms")
    broken = tdspec.check(written(tmp_path, SHAPES[shape].replace("gamma * ", "")))
    assert ids(broken.findings) == ["discount-missing"]


@pytest.mark.parametrize("seed", range(3))
def test_what_is_learned_from_a_start_that_is_not_on_the_tape_is_not_held_against_it(tmp_path, seed):
    text = SHAPES["a_model_with_random_starts"].replace("randrange(1, 12)", "randrange(12)")
    assert tdspec.check(written(tmp_path, text), seed=seed).verdict == "conforms"


def test_a_missing_mask_is_seen_although_every_episode_ends_on_a_row_of_zeros(tmp_path):
    text = SHAPES["a_function_with_no_flag"].replace("(s2 != GOAL) * ", "")
    assert ids(tdspec.check(written(tmp_path, text)).findings) == ["no-terminal-mask"]


def test_guesses_are_reported_and_never_make_an_unexplained_fault(tmp_path):
    text = SHAPES["parameters_that_say_nothing"]
    assert tdspec.check(written(tmp_path, text)).bindings["guessed style"] == "'plain'"
    path = written(
        tmp_path,
        text.replace("(r + ", "(r + bonus * Q[s2].min() + ").replace("zeta,", "alpha, bonus,").replace("zeta", "alpha"),
    )
    (finding,) = tdspec.check(path).findings
    assert (finding.id, "--set bonus=VALUE" in finding.advice) == ("unbound-parameter", True)
    assert tdspec.check(path, settings={"bonus": 0}).verdict == "conforms"


def test_a_learner_that_ends_its_episodes_by_the_reward_is_played_that_way(tmp_path):
    training = "return Q\n\n\nimport gymnasium\nrun(gymnasium.make('Taxi-v4'), 10**6, 0.1, 0.9, 0.1)"
    edits = ("if terminated or truncated:", "if r == 20:"), ("r if terminated", "r if r == 20"), ("return Q", training)
    assert tdspec.check(edited(tmp_path, "q-learning", *edits)).verdict == "conforms"


TWO_RULES = """
    class Agent:
        def __init__(self, alpha, gamma):
            self.alpha, self.gamma, self.Q = alpha, gamma, np.zeros((16, 4))
        def sarsa_update(self, s, a, r, s2, a2, done):
            self.Q[s, a] += self.alpha * (r + self.gamma * (not done) * self.Q[s2, a2] - self.Q[s, a])
        def q_learning_update(self, s, a, r, s2, done):
            self.Q[s, a] += self.alpha * (r + self.gamma * (not done) * self.Q[s2].argmax() - self.Q[s, a])
"""


def test_each_rule_in_a_class_is_reviewed_and_can_be_named(tmp_path):
    path = written(tmp_path, POLICY + TWO_RULES)
    found = {report.target.rpartition(":")[2]: ids(report.findings) for report in check_all(path, Options())}
    assert found == {"Agent.sarsa_update": [], "Agent.q_learning_update": ["argmax-as-value"]}
    assert tdspec.check(f"{path}:Agent.sarsa_update").verdict == tdspec.check(path, "sarsa").verdict == "conforms"
    with pytest.raises(tdspec.UsageError, match="Did you mean 'sarsa_update'"):
        tdspec.check(f"{path}:Agent.sarsa_updat")


NEEDY_AGENT = """
    class Agent:
        def __init__(self, explorer, alpha=0.1, gamma=0.9):
            self.explorer, self.alpha, self.gamma, self.Q = explorer, alpha, gamma, np.zeros((16, 4))
        def choose_action(self, state):
            return self.explorer.pick(self.Q[state])
        def update(self, s, a, r, s2, done):
            self.Q[s, a] += self.alpha * (r + self.gamma * (not done) * self.Q[s2].max() - self.Q[s, a])
"""
ITS_CALLER = """
    from needy import Agent, choose
    class Explorer:
        epsilon = 0.1
        def pick(self, row):
            return choose({row}, self.epsilon)
    explorer = Explorer()
    agent = Agent(explorer)
"""


def test_a_policy_that_cannot_be_called_is_no_pass_until_the_file_that_builds_it_is_there(tmp_path):
    path = written(tmp_path, POLICY + NEEDY_AGENT, "needy.py")
    assert ids(tdspec.check(path).findings) == ["policy-not-run"]
    written(tmp_path, ITS_CALLER.format(row="row"), "main.py")
    report = tdspec.check(path)
    assert (report.verdict, report.bindings["run from"], report.target) == ("conforms", "main.py", f"{path}:Agent")
    written(tmp_path, ITS_CALLER.format(row="-row"), "main.py")
    assert ids(tdspec.check(path).findings) == ["greedy-is-worst"]


def test_a_right_update_does_not_excuse_a_loop_that_crashes(tmp_path):
    loop = """
    def train(env):
        agent, (s, _) = Agent(0.1, 0.9), env.reset()
        s2, r, done, _, _ = env.step(0)
        agent.sarsa_update(s, 0, r, s2, 0, done)
        raise KeyError("oops")
    """
    report = tdspec.check(written(tmp_path, POLICY + TWO_RULES.partition("        def q_")[0] + loop))
    assert (report.verdict, "KeyError" in report.findings[0].message) == ("inconclusive", True)


def test_a_name_that_failed_to_import_is_reported_by_its_cause(tmp_path):
    path = edited(
        tmp_path,
        "q-learning",
        ("import numpy as np", "import numpy as np\nfrom math import best"),
        ("Q[s2].max()", "best(Q[s2])"),
    )
    assert "ImportError" in tdspec.check(path).findings[0].message


SLOW_DECAY = ("for _ in range(episodes):", "for k in range(episodes):\n        epsilon = 1 - k / 10**6")
RUNNING_MAX = "return max([0, *(b for b in range(len(row)) if row[b] > row[0])])"


def test_a_step_limit_of_its_own_is_a_truncation(tmp_path):
    limit = ("epsilon, n):", "epsilon, n, max_steps=200):"), ("while True:", "for _ in range(max_steps):")
    assert ids(tdspec.check(edited(tmp_path, "n-step-sarsa", *limit)).findings) == ["n-step-tail-dropped-at-truncation"]
    limit = ("gamma, epsilon):", "gamma, epsilon, max_steps=200):"), limit[1]
    assert tdspec.check(edited(tmp_path, "q-learning", *limit)).verdict == "conforms"


def test_a_loop_that_asks_its_callers_policy_about_the_wrong_state_is_caught(tmp_path):
    edits = ("gamma, epsilon):", "gamma, policy):"), ("choose(Q[s], epsilon)", "policy(Q, s)")
    right, wrong = (("choose(Q[s2], epsilon)", f"policy(Q, {state})") for state in ("s2", "s"))
    assert tdspec.check(edited(tmp_path, "sarsa", *edits, right)).verdict == "conforms"
    assert ids(tdspec.check(edited(tmp_path, "sarsa", *edits, wrong)).findings) == ["action-from-old-state"]


def test_exploration_that_a_setting_switches_off_is_neither_passed_nor_accused(tmp_path):
    switch = "\n            ".join(["if uniform:", "  a = np.random.choice(4)", "else:", "  a = choose(Q[s], epsilon)"])
    path = edited(
        tmp_path,
        "q-learning",
        ("gamma, epsilon):", "gamma, epsilon, uniform=True):"),
        ("a = choose(Q[s], epsilon)", switch),
    )
    assert ids(tdspec.check(path).findings) == ["exploration-switched-off"]
    assert tdspec.check(path, settings={"uniform": False}).verdict == "conforms"


def test_a_terminal_row_that_is_set_by_hand_makes_a_missing_mask_a_fault(tmp_path):
    text = SHAPES["a_function_with_no_flag"].replace("(s2 != GOAL) * ", "").replace("4))\n", "4)); Q[2, 2] = 1\n")
    assert ids(tdspec.check(written(tmp_path, text)).findings) == ["terminal-row-not-zero"]


@pytest.mark.parametrize("opening", ["env.action_space.seed(0)", "env = __import__('gymnasium').make('FrozenLake-v1')"])
def test_an_action_space_that_is_seeded_or_made_in_every_episode_explores_every_action(tmp_path, opening):
    edits = [
        ("s, _ = env.reset()", f"{opening}\n        s, _ = env.reset()"),
        ("a = choose(Q[s], epsilon)", "a = env.action_space.sample() if np.random.rand() < epsilon else Q[s].argmax()"),
        ("if terminated or truncated:", "if terminated or truncated or np.random.rand() < 0.5:"),
    ]
    assert tdspec.check(edited(tmp_path, "q-learning", *edits)).verdict == "conforms"


@pytest.mark.parametrize("seed", range(3))
def test_a_fault_that_shows_only_while_a_row_is_incomplete_is_found_on_every_seed(tmp_path, seed):
    edits = [
        ("Q, actions = {},", "import collections\n    Q, actions = collections.defaultdict(lambda: 2.0),"),
        ("row = [Q.get((s, b), 0.0) for b in actions]", "pass"),
        ("else row.index(max(row))", "else max(actions, key=lambda b: Q[s, b])"),
        ("max(Q.get((s2, b), 0.0) for b in actions)", "max((Q[s2, b] for b in actions if (s2, b) in Q), default=2.0)"),
        ("old = row[a]", "old = Q[s, a]"),
    ]
    report = tdspec.check(edited(tmp_path, "pair-dict", *edits), seed=seed)
    assert ids(report.findings) == ["untried-actions-skipped"]


def test_a_warm_up_of_random_episodes_is_no_fault(tmp_path):
    edits = (
        ("for _ in range(episodes):", "for k in range(episodes):"),
        ("Q[s], epsilon)", "Q[s], 1 if k < 450 else epsilon)"),
    )
    assert tdspec.check(edited(tmp_path, "q-learning", *edits)).verdict == "conforms"


def test_a_softmax_that_overflows_in_silence_is_caught(tmp_path):
    text = (
        POLICY
        + TWO_RULES.partition("        def q_")[0]
        + """
        def act(self, state):
            weights = np.exp(self.Q[state])
            return int(np.argmax(random.random() < np.cumsum(weights / weights.sum())))
    """
    )
    assert ids(tdspec.check(written(tmp_path, text)).findings) == ["softmax-overflow"]


def test_a_policy_that_was_never_seen_to_be_greedy_does_not_pass(tmp_path):
    report = tdspec.check(edited(tmp_path, "q-learning", SLOW_DECAY, ("gamma, epsilon):", "gamma):")))
    assert (report.verdict, ids(report.findings)) == ("inconclusive", ["too-few-steps"])


def test_an_epsilon_that_starts_at_one_in_another_file_is_lowered(tmp_path):
    written(tmp_path, "class Schedule:\n    def __init__(self):\n        self.epsilon = 1.0\n", "schedule.py")
    edits = [
        ("Q = np.zeros(shape)", "from schedule import Schedule\n    Q, plan = np.zeros(shape), Schedule()"),
        ("gamma, epsilon):", "gamma):"),
        ("a = choose(Q[s], epsilon)", "plan.epsilon -= 1e-6\n            a = choose(Q[s], plan.epsilon)"),
    ]
    assert tdspec.check(edited(tmp_path, "q-learning", *edits)).verdict == "conforms"


@pytest.mark.parametrize(
    ("greedy", "fault"),
    [
        (RUNNING_MAX, "greedy-action-missed"),
        ("return row.argmax() if np.random.rand() > epsilon else np.random.randint(4)", "explores-too-often"),
    ],
)
def test_a_policy_that_is_only_somewhat_off_is_caught(tmp_path, greedy, fault):
    edit = "return np.random.choice(np.flatnonzero(row == row.max()))", greedy
    assert ids(tdspec.check(edited(tmp_path, "q-learning", edit)).findings) == [fault]
