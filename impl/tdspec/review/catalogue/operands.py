"""Faults in what the target bootstraps from."""

import math
from collections.abc import Sequence
from dataclasses import replace

from tdspec.reference.policies import epsilon_greedy_policy, epsilon_greedy_value, greedy_action
from tdspec.review.catalogue.kinds import averages, doubles, maximises, samples
from tdspec.review.catalogue.update import Example, Fault, Update
from tdspec.review.report import Verdict

_MAX = "future = Q[s2].max()"
_SAMPLE = "future = Q[s2, a2]"
_SHARE = "policy = np.full(len(row), epsilon / len(row))"
_BONUS = "policy[best] += (1 - epsilon) / best.sum()"
_EVALUATE = "future = other[s2, learner[s2].argmax()]"
_WEIGHTS = "Give every action epsilon / n, and share a further 1 - epsilon among the best."
_ROLES = "Select the action at s' with the table being updated, and read its value from the other table."


def _first_best(row: Sequence[float]) -> int:
    return min(greedy_action(row, 0.0), len(row) - 1)  # a row with NaN in it has no best action


def _mean(update: Update) -> float:
    return epsilon_greedy_value(update.choices, update.epsilon)


def _share(update: Update) -> float:
    return update.epsilon / len(update.choices)


def _further_ties(update: Update) -> float:
    """The summed value of the best actions after the first."""
    best = max(update.choices)
    return best * (list(update.choices).count(best) - 1)


def _unseen_as_zero(update: Update) -> Update:
    absent = update.absent or [False] * len(update.next_row)
    return replace(update, next_row=[0.0 if gone else v for v, gone in zip(update.next_row, absent, strict=True)])


def _greedy_among_the_tried(update: Update) -> Update:
    if not update.absent or all(update.absent):
        return update
    tried = [-math.inf if gone else value for value, gone in zip(update.next_row, update.absent, strict=True)]
    return replace(update, next_policy=epsilon_greedy_policy(update.allowed(tried), update.epsilon))


FAULTS = (
    Fault(
        "max-over-one-cell", "target", "Bootstraps from the action just taken, not the best one",
        "using Q(s', a) = {next}", "Take the maximum over the whole row of the next state.",
        Example("q-learning", _MAX, "future = np.max(Q[s2, a])"),
        applies=maximises, next_value=lambda u: u.next_row[u.action],
    ),
    Fault(
        "argmax-as-value", "target", "Bootstraps from the best action's index, not its value",
        "using argmax = {next}", "Use max, not argmax.", Example("q-learning", _MAX, "future = Q[s2].argmax()"),
        applies=maximises, next_value=lambda u: _first_best(u.next_row),
    ),
    Fault(
        "min-for-max", "target", "Bootstraps from the worst next action",
        "using min Q(s') = {next}", "Use the maximum. If the rewards are costs, negate them.",
        Example("q-learning", _MAX, "future = Q[s2].min()"),
        applies=maximises, next_value=lambda u: min(u.choices),
    ),
    # Before the next one, which it resembles when illegal actions keep the value 0.
    Fault(
        "mask-ignored-in-target", "legal-actions", "The target counts actions that are illegal in the next state",
        "using every action at s'", "Apply the next state's mask in the target as well as in the policy.",
        Example("masked", 'future = Q[s2, legal(info)].max()', _MAX),
        applies=lambda algorithm: not samples(algorithm), reads=lambda u: replace(u, legal=None, next_policy=None),
    ),
    Fault(
        "target-max-from-zero", "target", "The running maximum starts at 0, so negative values are missed",
        "using a maximum of {next}", "Start the running maximum at minus infinity, or call max.",
        Example("q-learning", _MAX, "future = max(0, *Q[s2])"),
        applies=maximises, next_value=lambda u: max(0.0, *u.choices),
    ),
    Fault(
        "argmax-at-s", "target", "The next action is the best one in the current state",
        "using Q(s', argmax Q(s)) = {next}", "Take the argmax in the next state.",
        Example("q-learning", _MAX, "future = Q[s2, Q[s].argmax()]"),
        applies=maximises, next_value=lambda u: u.next_row[_first_best(u.row)],
    ),
    Fault(
        "bootstrap-at-s", "target", "Bootstraps from the current state, not the next one",
        "reading Q(s) in place of Q(s')", "Index the target with the next state.",
        Example("q-learning", _MAX, "future = Q[s].max()"),
        reads=lambda u: replace(u, next_row=u.row, other_next_row=u.other_row),
    ),
    Fault(
        "sarsa-same-action", "sarsa-target", "Bootstraps from the action just taken, not the next one",
        "using Q(s', a) = {next}", "Index the next state with the next action.",
        Example("sarsa", _SAMPLE, "future = Q[s2, a]"),
        applies=samples, next_value=lambda u: u.next_row[u.action],
    ),
    Fault(
        "epsilon-not-divided", "epsilon-greedy-value", "Each action is weighted by ε, not by ε / n",
        "a total weight above 1", _WEIGHTS,
        Example("expected-sarsa", _SHARE, "policy = np.full(len(row), epsilon)"),
        applies=averages, next_value=lambda u: _mean(u) + (u.epsilon - _share(u)) * sum(u.choices),
    ),
    Fault(
        "greedy-share-missing", "epsilon-greedy-value", "The best action is denied its share of ε",
        "a total weight below 1", _WEIGHTS,
        Example("expected-sarsa", _BONUS, "policy[row.argmax()] = 1 - epsilon"),
        applies=averages, next_value=lambda u: _mean(u) - _share(u) * max(u.choices),
    ),
    Fault(
        "ties-counted-twice", "epsilon-greedy-value", "Every tied best action is weighted by the whole of 1 − ε",
        "a total weight above 1", _WEIGHTS, Example("expected-sarsa", _BONUS, "policy[best] += 1 - epsilon"),
        applies=averages, next_value=lambda u: _mean(u) + (1 - u.epsilon) * _further_ties(u),
    ),
    Fault(
        "expectation-uniform", "target", "The next values are averaged equally, whatever the policy",
        "the plain mean {next}", _WEIGHTS, Example("expected-sarsa", "future = policy @ row", "future = row.mean()"),
        applies=averages, next_value=lambda u: epsilon_greedy_value(u.choices, 1.0),
    ),
    Fault(
        "expectation-policy-at-s", "target", "The next values are weighted by the current state's policy",
        "the policy at s", "Compute the probabilities from the next state's values.",
        Example("expected-sarsa", "best = row == row.max()", "best = np.arange(len(row)) == Q[s].argmax()"),
        applies=averages,
        next_value=lambda u: _mean(u) + (1 - u.epsilon) * (u.next_row[_first_best(u.row)] - max(u.choices)),
    ),
    Fault(
        "double-argmax-at-s", "target", "The next action is selected in the current state",
        "selecting at s, with value {next},", _ROLES,
        Example("double-q", _EVALUATE, "future = other[s2, learner[s].argmax()]"),
        applies=doubles, reads=lambda u: replace(u, next_row=u.row),
    ),
    Fault(
        "double-max-of-other", "target", "The other table both selects and evaluates",
        "the other table's maximum {next}", _ROLES, Example("double-q", _EVALUATE, "future = other[s2].max()"),
        applies=doubles, reads=lambda u: replace(u, next_row=u.other_next_row),
    ),
    Fault(
        "double-max-of-own", "target", "The table being updated both selects and evaluates",
        "its own maximum {next}", _ROLES, Example("double-q", _EVALUATE, "future = learner[s2].max()"),
        applies=doubles, reads=lambda u: replace(u, other_next_row=u.next_row),
    ),
    Fault(
        "double-roles-swapped", "target", "The other table selects, and the one being updated evaluates",
        "swapping the roles, with value {next},", _ROLES,
        Example("double-q", _EVALUATE, "future = learner[s2, other[s2].argmax()]"),
        applies=doubles, reads=lambda u: replace(u, next_row=u.other_next_row, other_next_row=u.next_row),
    ),
    Fault(
        "double-selects-on-sum", "target", "The next action is selected with both tables together",
        "selecting on the sum, with value {next},", _ROLES,
        Example("double-q", _EVALUATE, "future = other[s2, (learner[s2] + other[s2]).argmax()]"),
        applies=doubles,
        reads=lambda u: replace(u, next_row=[x + y for x, y in zip(u.next_row, u.other_next_row, strict=True)]),
    ),
    Fault(
        "double-error-from-other", "td-error", "The TD error subtracts the other table's value",
        "subtracting the other table's Q(s, a)", "Subtract the value that is being updated.",
        Example("double-q", "(target - learner[s, a])", "(target - other[s, a])"),
        applies=doubles, move=lambda u, y: u.value + u.alpha * (y - u.other_row[u.action]),
    ),
    Fault(
        "mask-from-s", "legal-actions", "The target uses the mask of the current state, not the next one",
        "using the actions that are legal at s", "Take the mask from the info that step has just returned.",
        Example("masked", "future = Q[s2, legal(info)].max()", "future = Q[s2, actions].max()"),
        applies=lambda algorithm: not samples(algorithm),
        reads=lambda u: replace(u, legal=u.legal_here, next_policy=None) if u.legal_here else u,
    ),
    Fault(
        "unseen-read-as-zero", "initial-values", "A state that is not in the table yet is read as 0",
        "reading the unseen state as 0", "Read an unseen state as the initial value.",
        Example("optimistic", "future = max(Q[s2])", "future = max(Q[s2]) if s2 in Q else 0"),
        reads=_unseen_as_zero,
    ),
    Fault(
        "untried-actions-skipped", "initial-values", "The maximum leaves out actions that are not in the table yet",
        "using only the actions already tried", "Read an untried action as the initial value, in the target too.",
        Example("pair-dict", "max(Q.get((s2, b), 0.0) for b in actions)",
                "max((Q[s2, b] for b in actions if (s2, b) in Q), default=0.0)"),
        applies=maximises,
        reads=lambda u: replace(u, legal=[not gone for gone in u.absent]) if u.absent and not all(u.absent) else u,
    ),
    Fault(
        "untried-actions-never-greedy", "initial-values", "The expectation favours the best of the tried actions only",
        "giving the greedy share to a tried action", "Read an untried action as the initial value, in the target too.",
        Example("pair-dict", "max(Q.get((s2, b), 0.0) for b in actions)",
                "(1 - epsilon) * max((Q[s2, b] for b in actions if (s2, b) in Q), default=0.0) \\\n"
                "                + epsilon * sum(Q.get((s2, b), 0.0) for b in actions) / len(actions)"),
        applies=averages, reads=_greedy_among_the_tried,
    ),
    # Last, because it allows any action and so covers several of the faults above.
    Fault(
        "next-action-redrawn", "sarsa-next-action", "Bootstraps from one next action, then takes another",
        "bootstrapping from an action that was not taken", "Draw A′ once, and carry it into the next step.",
        Example("sarsa", "s, a = s2, a2", "s, a = s2, choose(Q[s2], epsilon)"),
        Verdict.DEVIATES, applies=samples, reads=lambda u: replace(u, next_action=None),
    ),
)  # fmt: skip
