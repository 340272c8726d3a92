"""Faults in the arithmetic of the update."""

import math
from dataclasses import replace

from tdspec.reference.rules import td_error, td_target, td_update
from tdspec.review.catalogue.kinds import n_step, one_step
from tdspec.review.catalogue.update import Example, Fault, Update

_TARGET = "target = r if terminated else r + gamma * future"
_MOVE = "Q[s, a] += alpha * (target - Q[s, a])"
_FORM = "Write Q[s, a] += alpha * (target - Q[s, a])."


def _target(wrong: str) -> Example:
    return Example("q-learning", _TARGET, f"target = r if terminated else {wrong}")


def _move(wrong: str) -> Example:
    return Example("q-learning", _MOVE, wrong)


def _aim(update: Update, value: float) -> float:
    return td_target(update.reward, value, update.gamma, update.terminated)


def _whole(value: float) -> float:
    return math.trunc(value) if math.isfinite(value) else value


FAULTS = (
    Fault(
        "discount-missing", "td-target", "The next value is not discounted",
        "leaving out gamma", "Multiply the next value by gamma.", _target("r + future"),
        reads=lambda u: replace(u, gamma=1.0),
    ),
    Fault(
        "alpha-used-as-gamma", "td-target", "The step size is used as the discount",
        "discounting by alpha", "Multiply the next value by gamma, not by alpha.", _target("r + alpha * future"),
        reads=lambda u: replace(u, gamma=u.alpha),
    ),
    Fault(
        "alpha-gamma-swapped", "td-update", "The step size and the discount have changed places",
        "swapping alpha and gamma", "Check the order of the arguments at each call.",
        Example("q-learning", "for _ in range(episodes):",
                "alpha, gamma = gamma, alpha\n    for _ in range(episodes):"),
        reads=lambda u: replace(u, alpha=u.gamma, gamma=u.alpha),
    ),
    Fault(
        "gamma-minus-next-value", "td-target", "The next value is subtracted from gamma, not multiplied by it",
        "gamma - {next}", "Write gamma * next value.", _target("r + gamma - future"),
        target=lambda u, v: u.reward if u.terminated else u.reward + u.gamma - v,
    ),
    Fault(
        "gamma-plus-next-value", "td-target", "The next value is added to gamma, not multiplied by it",
        "gamma + {next}", "Write gamma * next value.", _target("r + gamma + future"),
        target=lambda u, v: u.reward if u.terminated else u.reward + u.gamma + v,
    ),
    Fault(
        "next-value-subtracted", "td-target", "The discounted next value is subtracted from the reward",
        "r - gamma * {next}", "Add the discounted next value to the reward.", _target("r - gamma * future"),
        target=lambda u, v: _aim(u, -v),
    ),
    Fault(
        "bootstrap-missing", "td-target", "The target is the reward alone",
        "leaving out the next value", "Add the discounted next value unless the episode has terminated.", _target("r"),
        reads=lambda u: replace(u, gamma=0.0),
    ),
    Fault(
        "reward-missing", "td-target", "The reward is left out of the target",
        "leaving out the reward", "Add the reward to the discounted next value.", _target("gamma * future"),
        applies=lambda algorithm: not n_step(algorithm),
        target=lambda u, v: u.reward if u.terminated else u.gamma * v,
    ),
    Fault(
        "return-as-reward", "td-target", "The target uses the episode's running total, not this step's reward",
        "using the sum of the rewards so far", "Keep the total for the score, and learn from the step's own reward.",
        Example("q-learning", "s, _ = env.reset()\n        while True:\n            a = choose(Q[s], epsilon)\n"
                "            s2, r, terminated, truncated, _ = env.step(a)",
                "s, r = env.reset()[0], 0\n        while True:\n            a = choose(Q[s], epsilon)\n"
                "            s2, gain, terminated, truncated, _ = env.step(a)\n            r += gain"),
        applies=one_step, reads=lambda u: replace(u, reward=u.reward + u.earned),
    ),
    Fault(
        "reward-discounted", "td-target", "The reward is discounted along with the next value",
        "gamma * (r + {next})", "Discount only the next value.", _target("gamma * (r + future)"),
        target=lambda u, v: u.reward if u.terminated else u.gamma * (u.reward + v),
    ),
    Fault(
        "reward-and-discount-twice", "td-target", "The reward and the discount are applied twice",
        "r + gamma * (r + gamma * {next})", "Bootstrap from the next value, not from a finished target.",
        _target("r + gamma * (r + gamma * future)"),
        target=lambda u, v: _aim(u, _aim(u, v)),
    ),
    Fault(
        "discount-twice", "td-target", "The next value is discounted twice",
        "gamma * gamma * {next}", "Multiply by gamma once.", _target("r + gamma * gamma * future"),
        target=lambda u, v: _aim(u, u.gamma * v),
    ),
    Fault(
        "old-value-discounted", "td-error", "The old value is discounted along with the next one",
        "r + gamma * ({next} - Q(s, a))", "Close the bracket before subtracting Q[s, a].",
        _move("Q[s, a] += alpha * (r + gamma * ((not terminated) * future - Q[s, a]))"),
        target=lambda u, v: _aim(u, v) + (1 - u.gamma) * u.value,
    ),
    Fault(
        "td-error-sign", "td-error", "The value moves away from its target",
        "Q(s, a) - target as the error", _FORM, _move("Q[s, a] += alpha * (Q[s, a] - target)"),
        target=lambda u, v: u.value - td_error(u.value, _aim(u, v)),
    ),
    Fault(
        "old-value-not-subtracted", "td-error", "The old value is not subtracted from the target",
        "Q(s, a) + alpha * target", _FORM, _move("Q[s, a] += alpha * target"),
        target=lambda u, v: _aim(u, v) + u.value,
    ),
    Fault(
        "old-value-subtracted-twice", "td-update", "The two forms of the update are mixed",
        "(1 - alpha) * Q(s, a) + alpha * (target - Q(s, a))", _FORM,
        _move("Q[s, a] = (1 - alpha) * Q[s, a] + alpha * (target - Q[s, a])"),
        target=lambda u, v: _aim(u, v) - u.value,
    ),
    Fault(
        "old-value-is-best-value", "td-update", "The update starts from the state's best value, not the action's own",
        "max Q(s) in place of Q(s, a)", _FORM, _move("Q[s, a] = (1 - alpha) * Q[s].max() + alpha * target"),
        applies=one_step, move=lambda u, y: td_update(max(u.row), y, u.alpha),
    ),
    Fault(
        "error-from-best-value", "td-error", "The TD error subtracts the state's best value, not the action's own",
        "subtracting max Q(s)", _FORM, _move("Q[s, a] += alpha * (target - Q[s].max())"),
        applies=one_step, move=lambda u, y: u.value + u.alpha * td_error(max(u.row), y),
    ),
    Fault(
        "error-from-next-state", "td-error", "The TD error subtracts a value of the next state",
        "subtracting Q(s', a)", _FORM, _move("Q[s, a] += alpha * (target - Q[s2, a])"),
        applies=one_step, move=lambda u, y: u.value + u.alpha * td_error(u.next_row[u.action], y),
    ),
    Fault(
        "old-value-dropped", "td-update", "The step replaces the value and is not added to it",
        "= in place of +=", _FORM, _move("Q[s, a] = alpha * (target - Q[s, a])"),
        applies=one_step, move=lambda u, y: u.alpha * td_error(u.value, y),
    ),
    Fault(
        "old-value-added-twice", "td-update", "The finished update is added to the old value",
        "+= in place of =", _FORM, _move("Q[s, a] += Q[s, a] + alpha * (target - Q[s, a])"),
        applies=one_step, move=lambda u, y: u.value + td_update(u.value, y, u.alpha),
    ),
    Fault(
        "step-size-misses-old-value", "td-update", "The step size multiplies the target but not the old value",
        "Q(s, a) + alpha * target - Q(s, a)", _FORM, _move("Q[s, a] += alpha * target - Q[s, a]"),
        applies=one_step, move=lambda u, y: u.alpha * y,
    ),
    Fault(
        "step-size-on-reward-only", "td-update", "The step size multiplies only the reward",
        "alpha * r + gamma * next value - Q(s, a)", _FORM,
        _move("Q[s, a] += alpha * r + gamma * (not terminated) * future - Q[s, a]"),
        applies=one_step, move=lambda u, y: y - (1 - u.alpha) * u.reward,
    ),
    Fault(
        "step-size-reversed", "td-update", "The step size weights the old value and not the target",
        "alpha * Q(s, a) + (1 - alpha) * target", _FORM, _move("Q[s, a] = alpha * Q[s, a] + (1 - alpha) * target"),
        reads=lambda u: replace(u, alpha=1 - u.alpha),
    ),
    Fault(
        "step-size-missing", "td-update", "The value jumps to its target, whatever the step size",
        "a step size of 1", _FORM, _move("Q[s, a] = target"),
        reads=lambda u: replace(u, alpha=1.0),
    ),
    Fault(
        "first-visit-takes-reward", "initial-values", "A pair's first update stores the reward, and skips the TD rule",
        "storing the reward", "Read an unseen pair as the initial value, and update it like any other.",
        Example("pair-dict", "Q[s, a] = old + alpha * (target - old)",
                "Q[s, a] = old + alpha * (target - old) if (s, a) in Q else r"),
        applies=one_step, move=lambda u, y: u.reward if u.first_visit else NotImplemented,
    ),
    Fault(
        "integer-table", "td-update", "The table holds integers, so every update loses its fraction",
        "dropping the fraction", "Create the table with a floating-point type.",
        Example("q-learning", "Q = np.zeros(shape)", "Q = np.full(shape, 0)"),
        applies=one_step, move=lambda u, y: _whole(td_update(u.value, y, u.alpha)),
    ),
)  # fmt: skip
