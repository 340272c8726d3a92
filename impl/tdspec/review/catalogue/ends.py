"""Faults at the end of an episode."""

from dataclasses import replace

from tdspec.review.catalogue.kinds import doubles, n_step, one_step
from tdspec.review.catalogue.update import Example, Fault, Update
from tdspec.review.report import Verdict

_TARGET = "target = r if terminated else r + gamma * future"
_MOVE = "Q[s, a] += alpha * (target - Q[s, a])"
_UNMASKED = "target = r + gamma * future"
_MASK = "When the episode has terminated, make the target the reward alone."
_BOOTSTRAP = "Drop the next value only when the episode has terminated."


def _cut_as_terminal(update: Update) -> Update:
    return replace(update, terminated=True) if update.truncated else update


def _from_restart(update: Update) -> Update:
    return (
        replace(update, next_row=update.restart_row, terminated=False, legal=None, next_policy=None)
        if update.restart_row
        else update
    )


FAULTS = (
    Fault(
        "no-terminal-mask", "td-target",
        "Bootstraps from the terminal state, which is right only while that state's values stay zero",
        "bootstrapping from {next}",
        f"{_MASK} As it is, it goes wrong wherever an episode ends on an observation that also occurs in play.",
        Example("q-learning", _TARGET, _UNMASKED),
        Verdict.CONDITIONAL, "end", reads=lambda u: replace(u, terminated=False) if u.terminated else u,
    ),
    Fault(
        "terminal-row-not-zero", "td-target", "Bootstraps from the terminal state, whose values do not start at zero",
        "bootstrapping from {next}", _MASK,
        Example("optimistic", _TARGET, _UNMASKED), stage="other",
    ),
    Fault(
        "nan-times-zero", "td-target", "The value becomes NaN when the terminal state has no legal action",
        "", "Branch on the flag. Multiplying by zero does not remove minus infinity or NaN.",
        Example("masked", f"future = Q[s2, legal(info)].max()\n            {_TARGET}",
                "target = r + gamma * (not terminated) * Q[s2, legal(info)].max(initial=-np.inf)"),
        stage="other",
    ),
    Fault(
        "truncation-as-termination", "truncation", "A time limit is treated as the end of the task",
        "dropping the next value", _BOOTSTRAP,
        Example("q-learning", _TARGET, "target = r if terminated or truncated else r + gamma * future"),
        stage="end", reads=_cut_as_terminal,
    ),
    Fault(
        "time-limit-ignored", "truncation", "Takes every done as termination, which is right only with no time limit",
        "dropping the next value", 'Keep the next value when info.get("TimeLimit.truncated") is true.',
        Example("old-gym", 'terminated = done and not info.get("TimeLimit.truncated")', "terminated = done"),
        Verdict.CONDITIONAL, "other",
    ),
    Fault(
        "truncation-hides-termination", "td-target", "Bootstraps when an episode terminates just at its time limit",
        "bootstrapping from {next}", _MASK,
        Example("q-learning", _TARGET, "target = r if terminated and not truncated else r + gamma * future"),
        stage="end", reads=lambda u: replace(u, terminated=False) if u.truncated else u,
    ),
    Fault(
        "end-flags-swapped", "truncation", "The flags terminated and truncated have changed places",
        "swapping the two flags", "step returns the observation, the reward, terminated, truncated and info.",
        Example("q-learning", "s2, r, terminated, truncated, _", "s2, r, truncated, terminated, _"),
        stage="end", reads=lambda u: replace(u, terminated=u.truncated, truncated=u.terminated),
    ),
    Fault(
        "last-update-skipped", "episode-boundary", "Nothing is learned from the last step of an episode",
        "skipping the update", "Update first, and leave the loop afterwards.",
        Example("q-learning", _MOVE, f"if not (terminated or truncated):\n                {_MOVE}"),
        stage="end", reads=lambda u: replace(u, alpha=0.0) if u.terminated or u.truncated else u,
    ),
    Fault(
        "terminal-update-skipped", "episode-boundary", "Nothing is learned from a step that terminates",
        "skipping the update", "Update towards the reward when the episode terminates.",
        Example("q-learning", _MOVE, f"if not terminated:\n                {_MOVE}"),
        stage="end", reads=lambda u: replace(u, alpha=0.0) if u.terminated else u,
    ),
    Fault(
        "truncated-update-skipped", "episode-boundary", "Nothing is learned from a step that hits the time limit",
        "skipping the update", "Update as usual when the episode is truncated.",
        Example("q-learning", _MOVE, f"if terminated or not truncated:\n                {_MOVE}"),
        stage="end", reads=lambda u: replace(u, alpha=0.0) if u.truncated and not u.terminated else u,
    ),
    Fault(
        "terminal-reward-twice", "td-target", "The last reward of an episode is counted twice",
        "adding the reward to itself", "At termination, the term that is added to the reward is 0.",
        Example("q-learning", _TARGET, "target = r + (r if terminated else gamma * future)"),
        stage="end", reads=lambda u: replace(u, reward=2 * u.reward) if u.terminated else u,
    ),
    Fault(
        "terminal-reward-dropped", "td-target", "The terminal mask removes the reward too",
        "a target of 0", "Mask the next value only.",
        Example("q-learning", _TARGET, "target = (r + gamma * future) * (not terminated)"),
        stage="end", reads=lambda u: replace(u, reward=0.0) if u.terminated else u,
    ),
    Fault(
        "terminal-value-overwritten", "td-update", "The last step sets the value to the reward, with no step size",
        "a step size of 1", "Move towards the reward by alpha, as on any other step.",
        Example("q-learning", _MOVE, "Q[s, a] += (1 if terminated else alpha) * (target - Q[s, a])"),
        stage="end", applies=one_step, move=lambda u, y: y if u.terminated else NotImplemented,
    ),
    Fault(
        "terminal-value-constant", "td-update", "The last step sets the value to a constant, whatever the reward",
        "", "Put any bonus or penalty into the reward, and move towards it by alpha.",
        Example("q-learning", _MOVE, f"{_MOVE}\n            if terminated:\n                Q[s, a] = -100"),
        stage="other",
    ),
    Fault(
        "terminal-row-written", "only-the-visited-entry", "The last step also changes a value of the terminal state",
        "", "No action is taken in a terminal state. Leave its values alone.",
        Example("q-learning", _MOVE, f"{_MOVE}\n            if terminated:\n                Q[s2, a] += alpha * r"),
        stage="other",
    ),
    Fault(
        "terminal-old-value-kept", "td-error", "The last step does not subtract the old value",
        "Q(s, a) + alpha * r", "Subtract Q[s, a] on the last step too.",
        Example("q-learning", _MOVE, "Q[s, a] += alpha * (r if terminated else target - Q[s, a])"),
        stage="end", applies=one_step, move=lambda u, y: u.value + u.alpha * y if u.terminated else NotImplemented,
    ),
    Fault(
        "learns-across-reset", "episode-boundary", "The last step bootstraps from the start of the next episode",
        "bootstrapping from the next episode's first state", "Update before calling reset.",
        Example("q-learning", "future = Q[s2].max()",
                "if terminated or truncated:\n                s2, terminated, truncated = env.reset()[0], False, True\n"
                "            future = Q[s2].max()"),
        stage="end", applies=lambda algorithm: not (doubles(algorithm) or n_step(algorithm)), reads=_from_restart,
    ),
    Fault(
        "time-limit-bootstraps-from-reset", "truncation", "At a time limit it bootstraps from the next episode's start",
        "bootstrapping from the next episode's first state", "Keep the last observation until the update is done.",
        Example("q-learning", "future = Q[s2].max()", "future = Q[env.reset()[0] if truncated else s2].max()"),
        stage="end", applies=lambda algorithm: one_step(algorithm) and not doubles(algorithm),
        reads=lambda u: u if u.terminated else _from_restart(u),
    ),
    Fault(
        "mask-by-bitwise-not", "td-target", "The mask is ~done, which is −1 or −2 for a Python bool",
        "multiplying by ~done", "Write `not done`, or `1 - done`.",
        Example("q-learning", _TARGET, "target = r + gamma * future * ~terminated"),
        target=lambda u, v: u.reward + u.gamma * v * ~int(u.terminated),
    ),
    Fault(
        "terminal-mask-inverted", "td-target", "Bootstraps only when the episode has terminated",
        "the mask the wrong way round", "Multiply the next value by 1 - terminated.",
        Example("q-learning", _TARGET, "target = r + gamma * future * terminated"),
        reads=lambda u: replace(u, terminated=not u.terminated),
    ),
)  # fmt: skip
