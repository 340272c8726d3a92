"""Code in each shape that people write it, and code that cannot be run."""

import os
import random
import sys

import numpy as np
import pytest

import tdspec
from tdspec.review import Options, Report, check_all
from tests.review.planting import EXAMPLES, edited, ids, learner_path, written

OWN_ENVIRONMENT = """
    import random
    class Rooms:
        actions = ["west", "east", "wait"]
        def reset(self):
            self.place = 0
            return self.place, "floor"
        def step(self, action):
            self.place = max(0, self.place + {"west": -1, "east": 1, "wait": 0}[action])
            return -1, (self.place, "floor"), self.place == 7
    config = {"lr": 0.1, "discount": 1.0, "eps": 0.1}
    world, Q = Rooms(), {}
    for episode in range(10**7):
        state, done = world.reset(), False
        while not done:
            row = Q.setdefault(state, dict.fromkeys(world.actions, 0.0))
            action = random.choice(world.actions) if random.random() < config["eps"] else max(row, key=row.get)
            reward, next_state, done = world.step(action)
            best = 0 if done else max(Q.get(next_state, {0: 0}).values())
            row[action] += config["lr"] * (reward + config["discount"] * best - row[action])
            state = next_state
"""
BINNED_SCRIPT = """
    import argparse, gym, numpy as np, not_installed, matplotlib.pyplot as plt
    parser = argparse.ArgumentParser()
    parser.add_argument("--gamma", type=float, default=1.0)
    args = parser.parse_args()
    env = gym.make("CartPole-v0")
    table = np.zeros((8, 8, 2))
    def cell(observation):
        return tuple(np.digitize(observation[2:] * [8, 1], np.linspace(-1.5, 1.5, 7)))
    for episode in range(10**7):
        s, done = cell(env.reset()[0]), False
        while not done:
            a = env.action_space.sample() if np.random.rand() < 0.2 else table[s].argmax()
            observation, r, terminated, truncated, _ = env.step(a)
            table[s][a] += 0.15 * (r + args.gamma * (not terminated) * table[cell(observation)].max() - table[s][a])
            s, done = cell(observation), terminated or truncated
    plt.show()
"""
ON_NUMBERS = """
    def q_learning_update(q, reward, max_next_q, done, alpha, gamma):
        return q + alpha * (reward + gamma * (not done) * max_next_q - q)
"""
ON_A_TRANSITION = """
    def learn(Q, transition, alpha, gamma):
        s, a, r, s2, done = transition
        Q[s, a] += alpha * (r + gamma * (not done) * Q[s2].max() - Q[s, a])
"""
CLOSURES = """
    def make_agent(n_actions, alpha=0.1, gamma=0.9):
        Q = {}
        def learn(s, a, r, s2, done):
            best = 0 if done else max(Q.get((s2, b), 0) for b in range(n_actions))
            Q[s, a] = (1 - alpha) * Q.get((s, a), 0) + alpha * (r + gamma * best)
        return learn, Q
"""
SHAPES = {
    "closures": CLOSURES,
    "own": OWN_ENVIRONMENT,
    "binned": BINNED_SCRIPT,
    "numbers": ON_NUMBERS,
    "transition": ON_A_TRANSITION,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_passes_when_right_and_fails_without_its_discount(tmp_path, shape):
    report = tdspec.check(written(tmp_path, SHAPES[shape]))
    assert (report.algorithm, report.verdict) == ("q-learning", "conforms")
    broken = SHAPES[shape].replace('config["discount"] * ', "").replace("args.gamma * ", "").replace("gamma * ", "")
    assert ids(tdspec.check(written(tmp_path, broken)).findings) == ["discount-missing"]


def test_a_finding_shows_the_smallest_trace_the_sums_and_the_line():
    report = tdspec.check(EXAMPLES / "agent.py")
    (finding,) = report.findings
    assert (finding.id, finding.clause, len(finding.trace)) == ("max-over-one-cell", "q-learning-target", 1)
    sums, _, result = finding.expected_text.partition(" = ")
    assert eval(sums) == pytest.approx(float(result)) == pytest.approx(finding.expected)
    assert finding.source_line.startswith("Q[state, action] +=")
    assert finding.location == "agent.py:20"
    assert Report.from_dict(report.to_dict()) == report
    assert tdspec.check(EXAMPLES / "agent.py") == report


def test_an_unknown_fault_is_unexplained(tmp_path):
    report = tdspec.check(edited(tmp_path, "q-learning", ("Q[s2].max()", "Q[s2].max() + 0.37")))
    assert (report.verdict, ids(report.findings)) == ("fault", ["unexplained"])
    assert "held" not in {result.status for result in report.clauses if result.clause.startswith("td-")}


def test_each_learner_in_a_file_is_reported_and_a_claim_selects_one(tmp_path):
    texts = [learner_path(name).read_text().replace("def run", f"def {name}") for name in ("sarsa", "q_learning")]
    path = written(tmp_path, "\n".join(texts))
    assert [report.algorithm for report in check_all(path, Options())] == ["sarsa", "q-learning"]
    assert [report.target for report in check_all(path, Options("sarsa"))] == [f"{path}:sarsa"]


def test_a_learner_whose_name_says_nothing_does_not_hide_the_others(tmp_path):
    wrong = learner_path("sarsa").read_text().replace("def run", "def sarsa").replace("gamma * ", "")
    path = written(tmp_path, wrong + learner_path("q_learning").read_text())
    assert [report.verdict for report in check_all(path, Options())] == ["fault", "conforms"]


def test_a_live_function_is_reviewed_and_the_process_is_left_as_it_was():
    namespace = {}
    exec(compile(learner_path("sarsa").read_text(), "sarsa.py", "exec"), namespace)

    def state():
        return random.getstate(), np.random.get_state()[1].tolist(), os.getcwd(), list(sys.path), sys.stdout, open

    before = state()
    assert tdspec.check(namespace["run"], "sarsa").verdict == "conforms"
    assert state() == before


def test_neighbours_are_imported_then_forgotten_and_no_file_is_touched(tmp_path):
    results = written(tmp_path, "precious", "results.txt")
    written(tmp_path, "def best(row):\n    return row.max()\n", "my_helpers.py")
    header = f"import numpy as np\nfrom my_helpers import best\nopen({str(results)!r}, 'w').close()"
    path = edited(tmp_path, "q-learning", ("import numpy as np", header), ("Q[s2].max()", "best(Q[s2])"))
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert tdspec.check(path).verdict == "conforms"
    assert results.read_text() == "precious"
    assert sorted(os.listdir(tmp_path)) == ["learner.py", "my_helpers.py", "results.txt"]
    assert "my_helpers" not in sys.modules


def test_data_beside_the_file_can_be_loaded_and_is_left_alone(tmp_path):
    data = written(tmp_path, "16 4", "shape.txt")
    loading = "tuple(np.loadtxt('shape.txt', dtype=int))\n    np.savetxt('shape.txt', shape, '%d')"
    path = edited(tmp_path, "q-learning", ("env.observation_space.n, env.action_space.n", loading))
    assert tdspec.check(path).verdict == "conforms"
    assert data.read_text() == "16 4"


def test_an_unbound_parameter_says_what_to_pass(tmp_path):
    path = edited(
        tmp_path, "q-learning", ("gamma, epsilon):", "gamma, epsilon, flavour):\n    assert flavour * 7 == 7")
    )
    assert "--set flavour=VALUE" in tdspec.check(path).findings[0].advice
    assert tdspec.check(path, settings={"flavour": 1}).verdict == "conforms"


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("1 / 0", "raised"),
        ("input()", "raised"),
        ("raise SystemExit", "exited"),
        ("while True: pass", "timeout"),
        ("while True: print('x' * 10**5)", "output-flood"),
        ("print 'two'", "syntax-error"),
    ],
)
def test_a_subject_that_cannot_run_is_inconclusive_with_its_cause(tmp_path, statement, cause):
    report = tdspec.check(edited(tmp_path, "q-learning", ("s = s2", statement)), timeout=1)
    assert (report.verdict, ids(report.findings)) == ("inconclusive", [cause])
    assert "learner.py:" in report.findings[0].message


@pytest.mark.parametrize("target", ["missing.py", "missing.module:run", f"{EXAMPLES / 'agent.py'}:trian"])
def test_what_does_not_exist_is_a_usage_error(target):
    with pytest.raises(tdspec.UsageError, match=r"missing|Did you mean 'train'"):
        tdspec.check(target)


@pytest.mark.parametrize(
    ("algorithm", "parameters", "future"),
    [
        ("q-learning", "not_done", "not_done * Q[s2].max()"),
        ("q-learning", "done, next_mask", "(not done) * Q[s2][next_mask].max()"),
        ("sarsa", "a2", "(0 if a2 is None else Q[s2, a2])"),
        ("double-q", "done, Q2", "(not done) * Q2[s2, Q[s2].argmax()]"),
    ],
)
def test_a_bare_update_is_called_as_its_parameters_ask(tmp_path, algorithm, parameters, future):
    body = f"Q[s, a] += alpha * (r + gamma * {future} - Q[s, a])"
    report = tdspec.check(written(tmp_path, f"def update(Q, s, a, r, s2, {parameters}, alpha, gamma):\n    {body}\n"))
    assert (report.algorithm, report.verdict) == (algorithm, "conforms")


def test_a_reset_that_clears_the_table_is_not_called_between_episodes(tmp_path):
    agent = """
        from collections import defaultdict
        class Agent:
            def __init__(self, alpha, gamma):
                self.alpha, self.gamma = alpha, gamma
                self.reset()
            def reset(self):
                self.q = defaultdict(float)
            def learn(self, s, a, r, s2, a2, done):
                self.q[s, a] += self.alpha * (r + self.gamma * (not done) * self.q[s2, a2] - self.q[s, a])
    """
    assert tdspec.check(written(tmp_path, agent)).verdict == "conforms"


@pytest.mark.parametrize(("name", "verdict"), [("Taxi-v4", "conditional"), ("Blackjack-v1", "fault")])
def test_a_missing_mask_is_a_fault_where_episodes_end_on_live_observations(tmp_path, name, verdict):
    """Taxi also offers action masks, which a learner is free to ignore."""
    training = f"return Q\n\n\nimport gymnasium\nrun(gymnasium.make({name!r}), 10**6, 0.1, 0.9, 0.1)"
    edits = ("r if terminated else ", ""), ("5.0", "0.0"), ("return Q", training)
    report = tdspec.check(edited(tmp_path, "optimistic", *edits))
    assert (report.verdict, ids(report.findings)) == (verdict, ["no-terminal-mask"])


def test_a_slip_in_one_branch_of_double_q_is_named(tmp_path):
    slip = "learner[s2].argmax()", "learner[s if learner is Q2 else s2].argmax()"
    assert ids(tdspec.check(edited(tmp_path, "double-q", slip)).findings) == ["double-argmax-at-s"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("raise NotImplementedError('to do')", "NotImplementedError at unfinished.py:2: to do"),
        ("while True: pass", "ran out of time"),
        ("raise SystemExit(4)", "sys.exit(4)"),
    ],
)
def test_a_loop_that_never_reaches_a_step_is_run_for_its_cause(tmp_path, body, words):
    path = tmp_path / "unfinished.py"
    path.write_text(f"def run(env, episodes, alpha, gamma, epsilon):\n    {body}\n")
    report = tdspec.check(path, timeout=1)
    assert report.verdict == "inconclusive"
    assert words in report.findings[0].message


def test_a_file_with_no_code_is_called_that(tmp_path):
    (tmp_path / "blank.py").write_text("# to do\n")
    assert tdspec.check(tmp_path / "blank.py").findings[0].message == "The file holds no code."
