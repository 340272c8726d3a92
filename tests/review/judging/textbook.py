"""Multi-step learners in their textbook forms, sharing nothing with reference/. A `slip` names a mistake."""

from dataclasses import replace

import numpy as np

from tests.review.judging.steps import ALPHA, END, GAMMA, TABLE, step

LAMBDA = 0.8

# (s, a, r) for each step, then the last state. An episode that ends outside END was truncated.
EPISODES = (
    ([(0, 0, 2), (1, 1, -1), (0, 1, 3), (0, 1, 1), (2, 1, 4), (1, 0, -2)], END),
    ([(2, 0, 1), (0, 0, -3), (1, 1, 2), (1, 1, 5)], 2),
    ([(1, 0, 3), (2, 0, -2)], END),
    ([(0, 1, -1), (2, 0, 2)], END),
)


def recorded(learner, episodes=EPISODES, **settings):
    """Each learner is a generator that is sent one step at a time and changes Q in place."""
    q, steps = np.array(TABLE), []
    learning = learner(q, **settings)
    next(learning)
    for moves, end in episodes:
        for place, (s, a, r) in enumerate(moves):
            last = place == len(moves) - 1
            s2, a2 = (end, 1) if last else moves[place + 1][:2]
            before = (tuple(map(tuple, q.tolist())),)
            learning.send((s, a, r, s2, a2, s2 == END, last))
            made = step(
                {}, before, state=s, action=a, reward=r, next_state=s2, next_action=None if last else a2,
                terminated=s2 == END, truncated=last and s2 != END, first=place == 0,
            )  # fmt: skip
            steps.append(replace(made, after=(tuple(map(tuple, q.tolist())),)))
    return steps


def _decay(slip):
    slips = {"trace-decay-without-gamma": LAMBDA, "trace-decay-without-lambda": GAMMA, "traces-never-decay": 1}
    slips["trace-decay-complement"] = 1 - GAMMA * LAMBDA
    return slips.get(slip, GAMMA * LAMBDA)


def _resets(slip, terminated, last):
    return {"traces-not-reset": False, "traces-survive-truncation": terminated}.get(slip, last)


def sarsa_lambda(q, slip=None, marks="accumulating"):
    e = np.zeros_like(q)
    while True:
        s, a, r, s2, a2, terminated, last = yield
        error = r + GAMMA * q[s2, a2] * (not terminated) - q[s, a]
        if marks == "clearing":
            e[s] = 0
        e[s, a] = e[s, a] + 1 if marks == "accumulating" else 1
        if slip == "trace-updates-one-entry":
            q[s, a] += ALPHA * error * e[s, a]
        else:
            q += ALPHA * error * e * (GAMMA * LAMBDA if slip == "trace-decayed-before-use" else 1)
        e *= 0 if _resets(slip, terminated, last) else _decay(slip)


def q_lambda(q, slip=None):
    e = np.zeros_like(q)
    while True:
        s, a, r, s2, a2, terminated, last = yield
        greedy = q[s, a] == q[s].max() if slip == "watkins-cut-wrong-action" else q[s2, a2] == q[s2].max()
        e[s, a] += 1
        q += ALPHA * (r + GAMMA * q[s2].max() * (not terminated) - q[s, a]) * e
        e *= GAMMA * LAMBDA if not last and (greedy or slip == "watkins-cut-missing") else 0


def true_online_sarsa(q, slip=None, keeps_old=False):
    z, old = np.zeros_like(q), 0.0
    while True:
        s, a, r, s2, a2, terminated, last = yield
        value, future = q[s, a], q[s2, a2] * (not terminated)
        drift = 0 if slip == "true-online-drift-missing" else value - old
        z[s, a] += 1 if slip == "true-online-trace-not-dutch" else 1 - ALPHA * z[s, a]
        q += ALPHA * (r + GAMMA * future - value + drift) * z
        q[s, a] -= ALPHA * drift
        z *= 0 if _resets(slip, terminated, last) else _decay(slip)
        old = value if slip == "true-online-old-value-wrong" else future
        if (last and not keeps_old) or slip == "true-online-old-value-stuck":
            old = 0.0


def n_step_sarsa(q, slip=None, n=3):
    window = []
    while True:
        s, a, r, s2, a2, terminated, last = yield
        window.append((s, a, r))
        flushes = {"n-step-tail-dropped": False, "n-step-tail-dropped-at-truncation": terminated}.get(slip, last)
        flushes &= len(window) == n or slip != "n-step-short-episode-dropped"
        while len(window) == n or (window and flushes):
            counted = {"n-step-last-reward-dropped": window[:-1], "n-step-first-reward-dropped": window[1:]}.get(
                slip, window
            )
            fade = 1 if slip == "n-step-rewards-undiscounted" else GAMMA
            target = sum(fade**k * reward for k, (_, _, reward) in enumerate(counted))
            target += (
                GAMMA ** (1 if slip == "n-step-bootstrap-discount" else len(window)) * q[s2, a2] * (not terminated)
            )
            pair = window.pop(0)[:2]
            q[pair] += ALPHA * (target - q[pair])
        if last:
            window.clear()


def late_n_step_sarsa(q, n=2):
    """Each update waits until the pair that it bootstraps from has been played."""
    window = []
    while True:
        s, a, r, s2, a2, terminated, last = yield
        window.append((s, a, r))
        while len(window) > n or (window and last):
            counted = window[:n]
            future = q[window[n][:2]] if len(window) > n else q[s2, a2] * (not terminated)
            target = sum(GAMMA**k * reward for k, (_, _, reward) in enumerate(counted)) + GAMMA ** len(counted) * future
            pair = window.pop(0)[:2]
            q[pair] += ALPHA * (target - q[pair])


def counting_sarsa_lambda(q):
    e, visits = np.zeros_like(q), np.ones_like(q)
    while True:
        s, a, r, s2, a2, terminated, last = yield
        e[s, a] += 1
        visits[s, a] += 1
        q += (r + GAMMA * q[s2, a2] * (not terminated) - q[s, a]) * e / visits
        e *= GAMMA * LAMBDA * (not last)


def tail_only_sarsa(q, backwards, rereads):
    """n-step Sarsa whose n outlasts the episode, so that every update belongs to the tail."""
    window = []
    while True:
        s, a, r, s2, a2, _, last = yield
        window.append((s, a, r))
        first_reading = q[s2, a2]
        for place in sorted(range(len(window) * last), reverse=backwards):
            rest = window[place:]
            target = sum(GAMMA**k * reward for k, (_, _, reward) in enumerate(rest))
            target += GAMMA ** len(rest) * (q[s2, a2] if rereads else first_reading)
            q[rest[0][:2]] += ALPHA * (target - q[rest[0][:2]])
