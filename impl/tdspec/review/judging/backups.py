"""What one step does to the table under each kind of backup, for every choice that cannot be seen from outside.

Each function yields the cells that change and what the learner must remember for the next step.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product
from typing import Any

from tdspec.reference import returns, rules, traces
from tdspec.review.catalogue.update import Update, misread, moved, next_values, outcomes, targets
from tdspec.review.judging.model import Model, sample_mean_rate
from tdspec.review.playing.recording import Transition

Cells = dict[tuple[int, int, int], float]  # by table, state and action
Futures = Iterator[tuple[Cells, Any]]
Traces = dict[tuple[int, int], float]


def _one_step(model: Model, step: Transition, memory: Any, fitted: float) -> Futures:
    for layer in range(len(step.before)):
        faults = model.faults if model.faulty_table in (None, layer) else [f for f in model.faults if f.stage == "end"]
        for value in outcomes(model.algorithm, model.update(step, layer, fitted), faults):
            yield {(layer, step.state, step.action): value}, None


def _marked(model: Model, old: Traces, step: Transition, alpha: float) -> Traces:
    visited = step.state, step.action
    marked = {visited: 0.0, **old}
    if model.algorithm.backup == "true-online":
        overlap = 0.0 if model.has("true-online-trace-not-dutch") else marked[visited]
        marked[visited] = traces.dutch_trace(marked[visited], 1.0, overlap, alpha)
    elif model.marks == "clearing":
        return {
            pair: traces.clearing_trace(trace, float(pair == visited), pair[0] == step.state)
            for pair, trace in marked.items()
        }
    else:
        mark = traces.replacing_trace if model.marks == "replacing" else traces.accumulating_trace
        marked[visited] = mark(marked[visited], 1.0)
    return marked


def _decayed(model: Model, old: Traces, gamma: float, over: bool) -> Traces:
    still = model.has("traces-never-decay")
    gamma = 1.0 if still or model.has("trace-decay-without-gamma") else gamma
    lam = 1.0 if still or model.has("trace-decay-without-lambda") else model.lam
    if model.has("trace-decay-complement"):
        gamma, lam = 1 - gamma * lam, 1.0
    return {pair: new for pair, trace in old.items() if (new := traces.decayed_trace(trace, gamma, lam, over))}


def _keeps_traces(model: Model, step: Transition, update: Update) -> set[bool]:
    """Whether Watkins's traces survive. The test may look at the row before or after the update, and a tie may cut."""
    if model.algorithm.backup != "watkins" or model.has("watkins-cut-missing"):
        return {True}
    late = model.has("watkins-cut-wrong-action")
    action = step.action if late else step.next_action
    if action is None:
        return {True, False}
    verdicts = set()
    states = (step.state, step.next_state) if late else (step.next_state,)
    for row in (tables[0][state] for tables in (step.before, step.after) for state in states):
        choices = list(row if late else update.allowed(row))
        verdicts.add(bool(traces.watkins_trace(1.0, row[action], max(choices))))
        verdicts |= {False} if choices.count(max(choices)) > 1 else set()
    return verdicts


def _counted_rates(step: Transition, marked: Traces) -> list[Traces]:
    """The counts were read at the next step, whose own pair may or may not have been counted before the update."""
    next_state = step.restart if step.last else step.next_state
    return [
        {(s, a): sample_mean_rate((step.counts[s][a] or 0) - ((s, a) == late)) for s, a in marked}
        for late in (None, *(pair for pair in marked if pair[0] == next_state))
    ]


def _traced(model: Model, step: Transition, memory: Any, fitted: float) -> Futures:
    old, last_next_value, rates = memory or ({}, None, {})
    table, visited = step.before[0], (step.state, step.action)
    update = misread(model.update(step, 0, fitted), model.faults)
    leaks = model.has("traces-not-reset") or (model.has("traces-survive-truncation") and not step.terminated)
    over = step.last and not leaks
    marked = _marked(model, old, step, update.alpha)
    rates = {pair: rates[pair] for pair in old} | {visited: update.alpha} if model.rate_per_pair else {}
    kept = _decayed(model, marked, update.gamma, over)
    if model.has("trace-decayed-before-use"):
        marked = _decayed(model, marked, update.gamma, False)
    if model.has("trace-updates-one-entry"):
        marked = {visited: marked.get(visited, 0.0)}
    # A value that was unknown had no trace, so the last update cannot have moved it.
    if last_next_value is None or math.isnan(last_next_value) or model.has("true-online-drift-missing"):
        last_next_value = update.value
    drift = update.value - (0.0 if model.has("true-online-old-value-stuck") else last_next_value)
    is_true_online = model.algorithm.backup == "true-online"
    next_value = (
        next_values(model.algorithm, update)[0] * (not update.terminated) if is_true_online and not over else None
    )
    if model.has("true-online-old-value-wrong") and not step.last:
        next_value = update.value
    all_rates = _counted_rates(step, marked) if model.alpha.counted else [rates]
    for target, used_rates in product(targets(model.algorithm, update, model.faults), all_rates):
        error = rules.td_error(update.value, target)
        cells = {
            (0, s, a): traces.true_online_update(table[s][a], error, drift, trace, (s, a) == visited, update.alpha)
            if is_true_online
            else traces.trace_update(table[s][a], error, trace, used_rates.get((s, a), update.alpha))
            for (s, a), trace in marked.items()
        }
        for keeps in _keeps_traces(model, step, update):
            yield cells, (kept if keeps else {}, next_value, rates)
            # Q_old may start afresh although the traces do not.
            if is_true_online and step.last and leaks:
                yield cells, (kept, 0.0, rates)


def _n_step_target(model: Model, rewards: list[float], update: Update) -> float:
    if model.has("n-step-last-reward-dropped"):
        update = replace(update, reward=0.0)
    if model.has("n-step-first-reward-dropped"):
        update, rewards = replace(update, reward=0.0), [*rewards, update.reward][1:]
    if model.has("n-step-bootstrap-discount") and update.gamma:
        update = replace(update, next_row=[value / update.gamma ** len(rewards) for value in update.next_row])
    if model.has("n-step-rewards-undiscounted"):
        update, rewards = replace(update, reward=0.0), [*rewards, update.reward]
        future = returns.n_step_target(
            [0.0] * (len(rewards) - 1), targets(model.algorithm, update, model.faults)[0], update.gamma
        )
        return sum(rewards) + future
    return returns.n_step_target(rewards, targets(model.algorithm, update, model.faults)[0], update.gamma)


def _n_step(model: Model, step: Transition, memory: Any, fitted: float) -> Futures:
    window = (*(memory or ()), (step.state, step.action, step.reward))
    dropped = model.has("n-step-tail-dropped") or (
        model.has("n-step-tail-dropped-at-truncation") and not step.terminated
    )
    dropped |= model.has("n-step-short-episode-dropped") and len(window) < model.n
    due = len(window) if step.last and not dropped else int(len(window) == model.n + model.delay)
    base = misread(model.update(step, 0, fitted), model.faults)
    actions = range(len(base.next_row)) if base.next_action is None and not base.terminated else [base.next_action]
    # The tail may be flushed from either end, and its bootstrap read once or at each update.
    manners = [(True, 1), (False, 1), (False, -1), (True, -1)][: 4 if due > 1 else 1]
    for action, (rereads, direction) in product(actions, manners):
        cells: Cells = {}
        for place, (s, a, _) in list(enumerate(window[:due]))[::direction]:
            row = [cells.get((0, step.next_state, b), v) if rereads else v for b, v in enumerate(base.next_row)]
            value: float = cells.get((0, s, a), float(step.before[0][s][a]))
            update = replace(base, row=[value], action=0, next_row=row, next_action=action)
            *rewards, last_reward = (reward for _, _, reward in window[place : place + model.n])
            for s2, a2, _ in window[place + model.n :][:1]:  # a late update bootstraps from a pair that was played
                row = [cells.get((0, s2, b), v) for b, v in enumerate(step.before[0][s2])]
                update = replace(update, reward=last_reward, next_row=row, next_action=a2, terminated=False, legal=None)
            target = _n_step_target(model, rewards, update)
            cells[0, s, a] = moved(update, target, model.faults)
        yield cells, () if step.last else window[due:]


BACKUPS: dict[str, Callable[[Model, Transition, Any, float], Futures]] = {
    "one-step": _one_step,
    "n-step": _n_step,
    "trace": _traced,
    "watkins": _traced,
    "true-online": _traced,
}
