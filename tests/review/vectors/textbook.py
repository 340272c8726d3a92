"""Runners for the vectors, written from the textbook and sharing no code with the reference.

`slip` plants the catalogued fault of that id.
"""

import numpy as np


def n_step(q, alpha, gamma, n, episodes, slip=""):
    q, tables = np.array(q), []
    for states, actions, rewards, terminated, truncated in (episode.values() for episode in episodes):
        for t in range(len(rewards)):
            end = min(t + n, len(rewards))
            dropping = {"n-step-tail-dropped": True, "n-step-tail-dropped-at-truncation": not terminated and truncated}
            dropping["n-step-short-episode-dropped"] = len(rewards) < n
            if end < t + n and dropping.get(slip):
                continue
            window = rewards[t + (slip == "n-step-first-reward-dropped") : end - (slip == "n-step-last-reward-dropped")]
            target = sum(r * gamma ** (k * (slip != "n-step-rewards-undiscounted")) for k, r in enumerate(window))
            if not (terminated and end == len(rewards)):
                target += (
                    gamma ** (1 if slip == "n-step-bootstrap-discount" else end - t) * q[states[end], actions[end]]
                )
            q[states[t], actions[t]] += alpha * (target - q[states[t], actions[t]])
        tables.append(q.copy())
    return tables


def traced(rule, q, alpha, gamma, lam, episodes, trace="dutch", slip=""):
    q, z, tables = np.array(q), np.zeros(np.shape(q)), []
    fade = {"trace-decay-without-gamma": lam, "trace-decay-without-lambda": gamma, "traces-never-decay": 1}
    fade["trace-decay-complement"] = 1 - gamma * lam
    for states, actions, rewards, terminated, _ in (episode.values() for episode in episodes):
        old = q[states[0], actions[0]]
        for t, reward in enumerate(rewards):
            here, there = (states[t], actions[t]), (states[t + 1], actions[t + 1])
            judged = here if slip == "watkins-cut-wrong-action" else there
            cut = rule == "q-lambda" and q[judged] < q[judged[0]].max() and slip != "watkins-cut-missing"
            future = q[there[0]].max() if rule == "q-lambda" else q[there]
            error = reward + gamma * future * (not terminated or t < len(rewards) - 1) - q[here]
            value = q[here]
            drift = (value - old) * (trace == "dutch" and slip != "true-online-drift-missing")
            kept = {"accumulating": 1, "dutch": 1 - alpha * (slip != "true-online-trace-not-dutch")}.get(trace, 0)
            z[here[0]] *= trace != "clearing"
            z[here] = kept * z[here] + 1
            used = z * (gamma * lam if slip == "trace-decayed-before-use" else 1)
            if slip == "trace-updates-one-entry":
                q[here] += alpha * (error + drift) * used[here]
            else:
                q += alpha * (error + drift) * used
            q[here] -= alpha * drift
            z *= 0 if cut else fade.get(slip, gamma * lam)
            old = {"true-online-old-value-wrong": value, "true-online-old-value-stuck": 0}.get(slip, future)
        z *= slip == "traces-not-reset" or (slip == "traces-survive-truncation" and not terminated)
        tables.append(q.copy())
    return tables


def fuzzy(rule, sets, actions, theta, alpha, gamma, states, choices, rewards, terminated, truncated):
    theta, actions, thetas = np.array(theta), np.array(actions), []

    def activations(x):
        first, second = ([np.interp(x[i], shape, [0, 1, 1, 0]) for shape in sets[i]] for i in range(2))
        return np.kron(first, second) / np.kron(first, second).sum()

    def features(t):
        phi, peaks = activations(states[t]), np.eye(len(actions))
        if rule == "dfp-optd":
            return np.outer(phi, [np.interp(phi @ actions[choices[t]], actions, peak) for peak in peaks])
        return phi[:, None] * peaks[choices[t]]

    for t, reward in enumerate(rewards):
        future = activations(states[t + 1]) @ theta.max(1) if rule == "fuzzy-q" else np.sum(features(t + 1) * theta)
        error = reward + gamma * future * (not terminated or t < len(rewards) - 1) - np.sum(features(t) * theta)
        theta = theta + alpha * error * features(t)
        thetas.append(theta)
    return thetas


def tiled(active, weights, alpha, gamma, lam, trace, actions, rewards, terminated, **_):
    w, z = np.array(weights), np.zeros(np.shape(weights))
    for t, reward in enumerate(rewards):
        future = w[actions[t + 1], active[t + 1]].sum() * (not terminated or t < len(rewards) - 1)
        z[actions[t], active[t]] = z[actions[t], active[t]] * (trace == "accumulating") + 1
        w += alpha * (reward + gamma * future - w[actions[t], active[t]].sum()) * z
        z *= gamma * lam
    return w
