"""Faults of traces and n-step returns. They span several updates, so the replay reads them by id."""

from tdspec.review.catalogue.kinds import cuts, n_step, traced, true_online
from tdspec.review.catalogue.update import Example, Fault

_CLEAR = "E[:] = 0"
_DECAY = "E *= gamma * lam"
_CUT = "E *= gamma * lam if Q[s2, a2] == Q[s2].max() else 0"
_FADE = "Multiply the traces by gamma * lambda once a step."
_TAIL = "while window and (len(window) == n or terminated or truncated):"
_FLUSH = "When an episode ends, for either reason, update every pair that is still waiting."

FAULTS = (
    Fault(
        "traces-not-reset", "trace-reset", "Traces leak from one episode into the next",
        "keeping the last episode's traces", "Set every trace to zero when an episode starts.",
        Example("sarsa-lambda", _CLEAR, "pass"), stage="end", applies=traced,
    ),
    Fault(
        "traces-survive-truncation", "trace-reset", "Traces leak into the next episode after a time limit",
        "keeping the last episode's traces", "Clear the traces after truncation as well as termination.",
        Example("sarsa-lambda", _CLEAR, "E *= not terminated"), stage="end", applies=traced,
    ),
    Fault(
        "trace-decay-without-gamma", "trace-update", "Traces fade by λ alone",
        "decaying by lambda", _FADE, Example("sarsa-lambda", _DECAY, "E *= lam"), applies=traced,
    ),
    Fault(
        "trace-decay-complement", "trace-update", "Traces keep the share that they should lose",
        "decaying by 1 - gamma * lambda", _FADE, Example("sarsa-lambda", _DECAY, "E *= 1 - gamma * lam"),
        applies=traced,
    ),
    Fault(
        "trace-decay-without-lambda", "trace-update", "Traces fade by γ alone",
        "decaying by gamma", _FADE, Example("sarsa-lambda", _DECAY, "E *= gamma"), applies=traced,
    ),
    Fault(
        "traces-never-decay", "trace-update", "Traces never fade",
        "leaving the traces as they are", _FADE, Example("sarsa-lambda", _DECAY, "pass"), applies=traced,
    ),
    Fault(
        "trace-decayed-before-use", "trace-marks", "The fresh mark fades before it is used",
        "decaying between the mark and the update", "Decay before marking, or after updating.",
        Example("sarsa-lambda", f"Q += alpha * error * E\n            {_DECAY}",
                f"{_DECAY}\n            Q += alpha * error * E"),
        applies=lambda algorithm: traced(algorithm) and not true_online(algorithm),
    ),
    Fault(
        "trace-updates-one-entry", "trace-update", "Only the visited pair is updated, so the traces carry nothing back",
        "updating Q(s, a) alone", "Update every pair in proportion to its trace.",
        Example("sarsa-lambda", "Q += alpha * error * E", "Q[s, a] += alpha * error * E[s, a]"), applies=traced,
    ),
    Fault(
        "watkins-cut-missing", "watkins-cut", "Traces are not cut after a non-greedy action",
        "keeping the traces", "Set the traces to zero when the next action is not greedy.",
        Example("q-lambda", _CUT, _DECAY), applies=cuts,
    ),
    Fault(
        "watkins-cut-wrong-action", "watkins-cut", "The cut looks at the action just taken, not the next one",
        "cutting one step late", "Cut when the next action is not greedy in the next state.",
        Example("q-lambda", _CUT, "E *= gamma * lam if Q[s, a] == Q[s].max() else 0"), applies=cuts,
    ),
    Fault(
        "true-online-drift-missing", "true-online-update", "The correction Q − Q_old is left out",
        "dutch traces with the plain update", "Add Q - Q_old to the error, and take alpha times it off Q[s, a].",
        Example("true-online-sarsa", "drift = Q[s, a] - old", "drift = 0"), applies=true_online,
    ),
    Fault(
        "true-online-old-value-wrong", "true-online-update", "Q_old keeps this step's value, not the next one's",
        "keeping Q(s, a) as Q_old", "Set Q_old to the Q(s', a') that this step bootstrapped from.",
        Example("true-online-sarsa", "old = future", "old = target - error"), applies=true_online,
    ),
    Fault(
        "true-online-old-value-stuck", "true-online-update", "Q_old stays at zero",
        "a Q_old of 0", "Set Q_old to the Q(s', a') that this step bootstrapped from.",
        Example("true-online-sarsa", "old = future", "pass"), applies=true_online,
    ),
    Fault(
        "true-online-trace-not-dutch", "true-online-update", "The traces accumulate where they should be dutch",
        "accumulating traces", "Mark with E[s, a] += 1 - alpha * E[s, a].",
        Example("true-online-sarsa", "E[s, a] += 1 - alpha * E[s, a]", "E[s, a] += 1"), applies=true_online,
    ),
    Fault(
        "n-step-tail-dropped", "n-step-tail", "The last pairs of an episode are never updated",
        "dropping the tail", _FLUSH, Example("n-step-sarsa", _TAIL, "while len(window) == n:"),
        stage="end", applies=n_step,
    ),
    Fault(
        "n-step-tail-dropped-at-truncation", "n-step-tail", "The last pairs before a time limit are never updated",
        "dropping the tail", _FLUSH,
        Example("n-step-sarsa", _TAIL, "while window and (len(window) == n or terminated):"),
        stage="end", applies=n_step,
    ),
    Fault(
        "n-step-short-episode-dropped", "n-step-tail", "Nothing is learned from an episode of fewer than n steps",
        "waiting for a full window", _FLUSH,
        Example("n-step-sarsa", _TAIL,
                "full = len(window) == n\n            " + _TAIL.replace("while", "while full and")),
        stage="end", applies=n_step,
    ),
    Fault(
        "n-step-bootstrap-discount", "n-step-target", "The bootstrap is discounted once, not n times",
        "gamma in place of gamma ** n", "Discount the next value by gamma to the power of the number of rewards.",
        Example("n-step-sarsa", "gamma ** len(window) * Q[s2, a2]", "gamma * Q[s2, a2]"), applies=n_step,
    ),
    Fault(
        "n-step-rewards-undiscounted", "n-step-target", "The rewards in the window are not discounted",
        "summing the rewards as they are", "Discount the reward k steps ahead by gamma ** k.",
        Example("n-step-sarsa", "gamma**k * reward", "reward"), applies=n_step,
    ),
    Fault(
        "n-step-last-reward-dropped", "n-step-target", "The return is one reward short",
        "leaving out the window's last reward", "Sum all n rewards; check the end of the range.",
        Example("n-step-sarsa", "enumerate(window)", "enumerate(window[:-1])"), applies=n_step,
    ),
    Fault(
        "n-step-first-reward-dropped", "n-step-target", "The return starts one reward late",
        "leaving out the window's first reward", "The book counts rewards from 1, and a list counts from 0.",
        Example("n-step-sarsa", "enumerate(window)", "enumerate(window[1:])"), applies=n_step,
    ),
)  # fmt: skip
