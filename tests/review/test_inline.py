"""Loops whose environment is written into them, or is an object with no reset and step."""

import textwrap

import pytest

import tdspec
from tests.review.planting import ids, written

pytestmark = pytest.mark.slow  # each is a whole review; CI runs them

POLICY = """
    import copy, random, numpy as np
    alpha, gamma, epsilon = 0.5, 0.9, 0.1
    def choose(row):
        return random.randrange(len(row)) if random.random() < epsilon else int(np.argmax(row))
"""
A_GRID = """
    START, GOAL, MOVES = (0, 0), (3, 3), [(1, 0), (-1, 0), (0, 1), (0, -1)]
    Q = np.zeros((4, 4, 4))
    for episode in range(10**6):
        a = choose(Q[START])
        s = START
        while s != GOAL:
            s2 = tuple(min(max(s[n] + MOVES[a][n], 0), 3) for n in (0, 1))
            r = 5 if s2 == GOAL else -1
            a2 = choose(Q[s2])
            Q[s][a] += alpha * (r + gamma * (s2 != GOAL) * Q[s2][a2] - Q[s][a])
            s, a = s2, a2
"""
A_REWARD_WRITTEN_OUT = """
    def train(episodes=10**6):
        Q = np.zeros((8, 2))
        for _ in range(episodes):
            x = random.randrange(7)
            while x < 7:
                a = choose(Q[x])
                y = max(x + 2 * a - 1, 0)
                if y == 7:
                    target = 10
                else:
                    target = -1 + gamma * Q[y].max()
                Q[x, a] += alpha * (target - Q[x, a])
                x = y
"""
AN_OBJECT_THAT_KEEPS_ITS_PLACE = """
    class Corridor:
        def __init__(self):
            self.cell, self.moves = 0, 0
        def walk(self, way):
            self.cell, self.moves = max(self.cell + {"on": 1, "back": -1, "wait": 0}[way], 0), self.moves + 1
            return -1
        def game_over(self):
            return self.cell == 7
    WAYS, Q = ["wait", "on", "back"], np.zeros((80, 3))
    for episode in range(10**6):
        world = Corridor()
        while not world.game_over():
            state = world.cell
            action = choose(Q[10 * state])
            reward = world.walk(WAYS[action])
            next_state = world.cell
            future = 0 if world.game_over() else Q[10 * next_state].max()
            Q[10 * state, action] += alpha * (reward + gamma * future - Q[10 * state, action])
"""
A_GAME_WITH_STATES_AS_OBJECTS = """
    class Hand:
        def __init__(self, total):
            self.total, self.finished = total, False
    def step(state, action):
        hand = Hand(state.total + action * random.randint(1, 3))
        hand.finished = not action or hand.total > 9
        return hand, hand.total * (not action)
    lam, Q, N = 0.5, np.zeros((13, 2)), np.zeros((13, 2))
    for episode in range(10**6):
        E, s = np.zeros((13, 2)), Hand(random.randint(1, 6))
        a = choose(Q[s.total])
        N[s.total, a] += 1
        while not s.finished:
            s2, r = step(s, a)
            a2 = choose(Q[s2.total])
            N[s2.total, a2] += not s2.finished
            delta = r + (0 if s2.finished else gamma * Q[s2.total, a2]) - Q[s.total, a]
            E[s.total, a] += 1
            Q += delta * E / np.maximum(N, 1)
            E *= gamma * lam
            s, a = s2, a2
"""


def review(folder, text, *edits):
    for right, wrong in edits:
        assert text.count(right) == 1
        text = text.replace(right, wrong)
    return tdspec.check(written(folder, POLICY + text))


@pytest.mark.parametrize(
    ("text", "algorithm"),
    [
        (A_GRID, "sarsa"),
        (A_REWARD_WRITTEN_OUT, "q-learning"),
        (AN_OBJECT_THAT_KEEPS_ITS_PLACE, "q-learning"),
        (A_GAME_WITH_STATES_AS_OBJECTS, "sarsa-lambda"),
    ],
    ids=["grid", "reward written out", "object", "states as objects"],
)
def test_a_correct_loop_conforms(tmp_path, text, algorithm):
    report = review(tmp_path, text)
    assert (report.algorithm, report.verdict) == (algorithm, "conforms")
    assert "written into the loop" in report.bindings["environment"]


@pytest.mark.parametrize(
    ("text", "right", "wrong", "fault"),
    [
        (A_GRID, "s, a = s2, a2", "s, a = s2, choose(Q[s2])", "next-action-redrawn"),
        (A_GRID, "a2 = choose(Q[s2])", "a2 = choose(Q[s])", "action-from-old-state"),
        (A_REWARD_WRITTEN_OUT, "gamma * Q[y].max()", "gamma * Q[y].min()", "min-for-max"),
        (AN_OBJECT_THAT_KEEPS_ITS_PLACE, "0 if world.game_over() else ", "", "no-terminal-mask"),
    ],
    ids=lambda value: value if " " not in value else "",
)
def test_a_fault_in_such_a_loop_is_named(tmp_path, text, right, wrong, fault):
    assert ids(review(tmp_path, text, (right, wrong)).findings) == [fault]


def test_the_line_that_is_blamed_is_the_authors(tmp_path):
    (finding,) = review(tmp_path, A_GRID, ("r + gamma * (s2 != GOAL)", "r - gamma * (s2 != GOAL)")).findings
    lines = textwrap.dedent(POLICY + A_GRID).split("\n")
    assert lines[int(finding.location.rpartition(":")[2]) - 1].strip().startswith("Q[s][a] +=")


def test_a_right_agent_does_not_excuse_the_loop_that_drives_it(tmp_path):
    agent = """
    class Agent:
        def __init__(self):
            self.Q = np.zeros((8, 2))
        def get_action(self, state):
            return choose(self.Q[state])
        def update(self, state, action, reward, next_state, next_action, done):
            target = reward + gamma * (not done) * self.Q[next_state, next_action]
            self.Q[state, action] += alpha * (target - self.Q[state, action])
    agent = Agent()
    for episode in range(10**6):
        state = 0
        while state != 7:
            action = agent.get_action(state)
            next_state, reward = max(state + 2 * action - 1, 0), -1
            agent.update(state, action, reward, next_state, agent.get_action(next_state), next_state == 7)
            state = next_state
    """
    assert ids(review(tmp_path, agent).findings) == ["next-action-redrawn"]


def test_a_loop_in_a_neighbour_is_reviewed_through_the_file_that_builds_its_world(tmp_path):
    learner = """
    def solve(board):
        Q = np.zeros((board.length + 1, 2))
        for episode in range(10**6):
            s = 0
            while s != board.length:
                a = choose(Q[s])
                s2, r = board.after(s, a), board.toll
                Q[s, a] += alpha * (r + gamma * Q[s2].max() - Q[s, a])
                s = s2
    """
    caller = """
    from agents.tabular import solve
    class Board:
        length, toll = 7, -1
        def after(self, cell, forward):
            return max(cell + 2 * forward - 1, 0)
    solve(Board())
    """
    for folder in ("agents", "experiments"):
        (tmp_path / folder).mkdir()
    written(tmp_path / "experiments", caller, "main.py")
    report = tdspec.check(written(tmp_path / "agents", POLICY + learner, "tabular.py"))
    assert (ids(report.findings), report.bindings["run from"]) == (["no-terminal-mask"], "main.py")
    assert not list(tmp_path.rglob("__pycache__"))


def test_a_reward_that_cannot_be_wholly_replaced_is_no_accusation(tmp_path):
    report = review(tmp_path, A_GRID, ("(r + gamma", "(r + 0.3 * s2[0] + gamma"))
    assert (report.verdict, ids(report.findings)) == ("inconclusive", ["not-recognised"])


def test_a_world_with_no_end_says_so(tmp_path):
    report = review(tmp_path, A_GRID, ("while s != GOAL", "while True"))
    assert report.verdict == "inconclusive"
    assert "did not show a terminal state" in report.findings[0].message


UPDATE = "Q[s][a] += alpha * (r + gamma * (s2 != GOAL) * Q[s2][a2] - Q[s][a])"
INDENT = "\n            "


@pytest.mark.parametrize(
    "update",
    [
        "R = r + gamma * (s2 != GOAL) * Q[s2][a2]; Q[s][a] += alpha * (R - Q[s][a])",
        "r += gamma * (s2 != GOAL) * Q[s2][a2]; Q[s][a] += alpha * (r - Q[s][a])",
    ],
)
def test_a_target_may_be_named_like_a_reward(tmp_path, update):
    assert review(tmp_path, A_GRID, (UPDATE, update)).verdict == "conforms"


@pytest.mark.parametrize(
    "edits",
    [
        [("r = 5 if", "r = r + (5 if"), ("else -1", "else -1)"), ("s = START", "s, r = START, 0")],
        [("r = 5 if s2 == GOAL else -1", "pass"), ("s, a = s2, a2", "r = -1; s, a = s2, a2"),
         ("s = START", "s = START; r = 0")],
        [("        s = START\n", ""), ("    for episode", "    s = START\n    for episode")],
    ],
    ids=["running total", "the last step's reward", "no restart"],
)  # fmt: skip
def test_replacing_the_environment_hides_no_fault(tmp_path, edits):
    assert review(tmp_path, A_GRID, *edits).verdict in ("fault", "inconclusive")


def test_r_may_be_a_row(tmp_path):
    edits = [
        ("s2 = tuple(min(max(s[n] + MOVES[a][n], 0), 3) for n in (0, 1))",
         f"r, c = s{INDENT}s2 = min(max(r + MOVES[a][0], 0), 3), min(max(c + MOVES[a][1], 0), 3)"),
        ("r = 5 if", "reward = 5 if"), ("Q[s][a] += alpha * (r +", "Q[r, c, a] += alpha * (reward +"),
    ]  # fmt: skip
    assert review(tmp_path, A_GRID, *edits).verdict == "conforms"


@pytest.mark.parametrize("line", ["visits[s] = 1", "global moves; moves += 1", "if done: last = s2"])
def test_a_loop_with_an_ordinary_environment_keeps_its_meaning(tmp_path, line):
    text = """
    class Line:
        n_actions = 2
        def reset(self):
            self.x = 0
            return 0
        def step(self, action):
            self.x = max(self.x + 2 * action - 1, 0)
            return self.x, -1.0, self.x == 7
    env, Q, visits, moves = Line(), np.zeros((8, 2)), {}, 0
    def train(episodes=10**6):
        for _ in range(episodes):
            s, done = env.reset(), False
            while not done:
                a = choose(Q[s])
                BEFORE
                s2, r, done = env.step(a)
                Q[s, a] += alpha * (r + gamma * (not done) * Q[s2].max() - Q[s, a])
                AFTER
                s = s2
    """
    before, after = ("pass", line) if "s2" in line else (line, "pass")
    assert review(tmp_path, text, ("BEFORE", before), ("AFTER", after)).verdict == "conforms"
