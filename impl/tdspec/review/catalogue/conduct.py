"""Faults that no single value shows: in how actions are chosen, and in what a learner does with its parameters."""

from functools import partial

from tdspec.review.catalogue.kinds import doubles, samples
from tdspec.review.catalogue.update import Example, Fault
from tdspec.review.report import Verdict

_GREEDY = "return np.random.choice(np.flatnonzero(row == row.max()))"
_EXPLORE = "if np.random.random() < epsilon:"
_CHOOSE = "a = choose(Q[s], epsilon)"
_COIN = "np.random.random() < 0.5"
_Conduct = partial(Fault, cause="", stage="other")

FAULTS = (
    _Conduct(
        "wrong-algorithm", "target", "It implements another algorithm than the one it is said to be",
        advice="Change the update, or pass the --algorithm that was meant.",
        example=Example("sarsa", "future = Q[s2, a2]", "future = Q[s2].max()"),
    ),
    _Conduct(
        "step-size-ignored", "td-update", "The step size that was passed in is not the one that is used",
        advice="Pass the step size on to the update.",
        example=Example("q-learning", "Q[s, a] += alpha *", "Q[s, a] += 0.1 *"),
    ),
    _Conduct(
        "discount-ignored", "td-target", "The discount that was passed in is not the one that is used",
        advice="Pass the discount on to the update.", example=Example("q-learning", "gamma * future", "0.99 * future"),
    ),
    _Conduct(
        "other-entries-change", "only-the-visited-entry", "An update changes entries that were not visited",
        advice="Write to Q[s, a] only, and give each state a row of its own: [[0] * n] * m repeats one list.",
        example=Example("q-learning", "Q[s, a] += alpha *", "Q[s] += alpha *"),
    ),
    _Conduct(
        "row-initialised-again", "only-the-visited-entry", "A state's values are wiped when it is met again",
        advice="Make a row only if it is missing, and look for it under the key that it is stored by.",
        example=Example("q-learning", "future = Q[s2].max()", "Q[s2] = 0\n            future = Q[s2].max()"),
    ),
    _Conduct(
        "wrong-entry-updated", "only-the-visited-entry", "The update is written to another entry than the visited one",
        advice="Update the state and action that the step started from, before moving on to the next.",
        example=Example("q-learning", "Q[s, a] += alpha * (target - Q[s, a])",
                        "Q[s2, a] += alpha * (target - Q[s2, a])"),
    ),
    _Conduct(
        "state-not-advanced", "episode-boundary", "The state is never moved on, so every update goes to the first one",
        advice="Set the state to the next state at the end of each step.",
        example=Example("q-learning", "s = s2", "pass"),
    ),
    _Conduct(
        "start-state-ignored", "episode-boundary", "An episode's first update is not for the state that it started in",
        advice="Take the first state from the environment after every reset.",
        example=Example("q-learning", "s, _ = env.reset()", "s = (env.reset()[0] + 1) % 4"),
    ),
    _Conduct(
        "step-discarded", "episode-boundary", "A step's result is thrown away, so the next update is for a stale state",
        advice="Take the state from every call of step. Evaluate between episodes, or on another environment.",
        example=Example("q-learning", "s, _ = env.reset()", "s, _ = env.reset()\n        env.step(0)"),
    ),
    _Conduct(
        "action-not-advanced", "sarsa-next-action", "The action is never moved on, so the first one is always repeated",
        applies=samples,
        advice="Set the action to the next action at the end of each step.",
        example=Example("sarsa", "s, a = s2, a2", "s = s2"),
    ),
    _Conduct(
        "table-reset-each-episode", "episode-boundary", "The table starts afresh in each episode",
        advice="Create the table once, before the loop over episodes.",
        example=Example("q-learning", "s, _ = env.reset()", "Q = np.zeros(shape)\n        s, _ = env.reset()"),
    ),
    _Conduct(
        "explores-too-often", "epsilon-greedy", "It explores more often than its ε allows",
        advice="Compare ε with one uniform draw from [0, 1). randn draws from a normal distribution.",
        example=Example("q-learning", _EXPLORE, "if np.random.randn() < epsilon:"),
    ),
    _Conduct(
        "never-explores", "epsilon-greedy", "It never explores, although ε is well above zero",
        advice="Make the generator once. One that is seeded at each choice gives the same draw every time.",
        example=Example("q-learning", _EXPLORE, "if np.random.default_rng(42).random() < epsilon:"),
    ),
    _Conduct(
        "explores-only-sometimes", "epsilon-greedy", "It explores only as an episode starts, or only in one state",
        advice="Compare ε with a fresh uniform draw from [0, 1) for every action that is taken.",
        example=Example("q-learning", _CHOOSE, "a = choose(Q[s], epsilon * (s == 0))"),
    ),
    _Conduct(
        "action-from-old-state", "greedy-action", "The next action is chosen from a state that has been left",
        advice="Choose the next action from the next state's values.",
        example=Example("sarsa", "a2 = choose(Q[s2], epsilon)", "a2 = choose(Q[s], epsilon)"),
    ),
    _Conduct(
        "epsilon-ignored", "epsilon-greedy", "The ε that was passed in has no effect on the actions",
        advice="Pass ε on to the policy.", example=Example("q-learning", _CHOOSE, "a = choose(Q[s], 0.05)"),
    ),
    _Conduct(
        "epsilon-schedule-ignored", "schedules", "A decaying ε is computed, but the policy keeps a constant one",
        advice="Give the policy the decayed ε.",
        example=Example("q-learning", "for _ in range(episodes):",
                        "for episode in range(episodes):\n        current_epsilon = epsilon * 0.98**episode"),
    ),
    _Conduct(
        "behaviour-ignores-values", "epsilon-greedy", "The best action is taken no more often than any other",
        advice="With probability 1 - ε, take the action with the highest value in the current state.",
        example=Example("q-learning", _GREEDY, "return np.random.randint(len(row))"),
    ),
    _Conduct(
        "greedy-is-worst", "greedy-action", "The policy favours the worst action",
        advice="Take the argmax.", example=Example("q-learning", _GREEDY, "return row.argmin()"),
    ),
    _Conduct(
        "exploration-misses-action", "epsilon-greedy", "Exploration never picks one of the actions",
        advice="Draw from all the actions. NumPy's randint leaves out its upper bound.",
        example=Example("q-learning", "np.random.randint(len(row))", "np.random.randint(len(row) - 1)"),
    ),
    _Conduct(
        "exploration-uneven", "epsilon-greedy", "Exploration picks one action more often than the others",
        advice="Draw uniformly. Python's random.randint includes its upper bound.", verdict=Verdict.DEVIATES,
        example=Example("q-learning", "np.random.randint(len(row))", "np.random.randint(len(row) + 1) % len(row)"),
    ),
    _Conduct(
        "untried-actions-never-best", "greedy-action", "The greedy choice leaves out actions that are not in the table",
        advice="Read an untried action as the initial value, in the policy too.",
        example=Example("pair-dict", "else row.index(max(row))",
                        "else max([b for b in actions if (s, b) in Q] or actions, key=row.__getitem__)"),
    ),
    _Conduct(
        "policy-max-from-zero", "greedy-action", "The best action is missed when every value is negative",
        advice="Start the running maximum at minus infinity, or call argmax.",
        example=Example("q-learning", _GREEDY, "return np.maximum(row, 0).argmax()"),
    ),
    _Conduct(
        "action-zero-as-false", "greedy-action", "Action 0 is passed over when it is the best",
        advice="Test the action with `is None`: 0 counts as false.",
        example=Example("q-learning", _GREEDY, "return row.argmax() or np.random.randint(len(row))"),
    ),
    _Conduct(
        "broken-tie-test", "greedy-action", "A row with a clear best action is treated as a tie",
        advice="Compare each value with the row's maximum. A test such as row.all() == 0 holds if any value is 0.",
        example=Example("q-learning", _EXPLORE, "if np.random.random() < epsilon or row.all() == 0:"),
    ),
    _Conduct(
        "greedy-action-missed", "greedy-action", "The best action is passed over in some rows",
        advice="With probability 1 - ε, take an action with the highest value, whichever it is.",
        example=Example("q-learning", _GREEDY, "return row[:-1].argmax()"),
    ),
    _Conduct(
        "mask-ignored-in-policy", "legal-actions", "The policy takes illegal actions",
        advice="Mask both greedy and exploring choices. An index into the legal actions is not yet an action.",
        example=Example("masked", "a = np.random.choice(actions)", "a = env.action_space.sample()"),
    ),
    _Conduct(
        "softmax-overflow", "softmax-policy", "The softmax overflows on large values",
        advice="Subtract the row's maximum before taking exp.",
        example=Example("softmax", "np.exp((row - row.max()) / temperature)", "np.exp(row / temperature)"),
    ),
    _Conduct(
        "double-tables-aliased", "double-q-target", "The two tables are one object, so this is plain Q-learning",
        applies=doubles,
        advice="Create each table by a call of its own.",
        example=Example("double-q", "Q1, Q2 = np.zeros(shape), np.zeros(shape)", "Q1 = Q2 = np.zeros(shape)"),
    ),
    _Conduct(
        "double-updates-both", "double-q-coin", "Both tables learn from every step, so they are not independent",
        applies=doubles,
        advice="Update one table at each step, chosen by a fair coin.",
        example=Example("double-q", "learner[s, a] += alpha * (target - learner[s, a])",
                        "for table in (Q1, Q2):\n                table[s, a] += alpha * (target - table[s, a])"),
    ),
    _Conduct(
        "double-coin-biased", "double-q-coin", "One table is updated more often than the other",
        applies=doubles,
        advice="Choose the table with a fair coin at each step.",
        example=Example("double-q", _COIN, "np.random.random() < 0.8"),
    ),
    _Conduct(
        "double-coin-not-random", "double-q-coin", "The tables are updated in a pattern, not by a coin at each step",
        applies=doubles,
        advice="Choose the table with a fair coin at each step.", verdict=Verdict.DEVIATES,
        example=Example("double-q", _COIN, "(episodes := episodes + 1) % 2"),
    ),
    _Conduct(
        "double-acts-on-one-table", "double-q-behaviour", "Actions are chosen from one table only",
        applies=doubles,
        advice="Act on the sum of the two tables.", verdict=Verdict.DEVIATES,
        example=Example("double-q", "choose(Q1[s] + Q2[s], epsilon)", "choose(Q1[s], epsilon)"),
    ),
)  # fmt: skip
