"""What a review exercised, and the conventions that it saw."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from tdspec.reference.schedules import harmonic
from tdspec.review.catalogue import kinds
from tdspec.review.clauses import clauses_of
from tdspec.review.judging.behaviour import Conduct
from tdspec.review.judging.decisions import decisions
from tdspec.review.judging.examination import Examination
from tdspec.review.report import ClauseResult, Finding, Verdict

_CLOCKS = {
    "episode": "per-episode",
    "visit": "per-visit",
    "shared-visit": "per-visit",
    "state-visit": "per-visit",
    "step": "per-step",
}


def _step_size(exam: Examination) -> str:
    model, schedule = exam.diagnosis.model, exam.diagnosis.replay.schedule
    if model.alpha.locator:
        steps = [fact.step for fact in exam.long_run]
        within = any(model.alpha.at(a) != model.alpha.at(b) for a, b in pairwise(steps) if not b.first)
        return "per-step" if within else "per-episode"
    is_harmonic = all(abs(value - harmonic(count - 1)) < 2e-3 for count, (value, _) in schedule.items())
    if model.alpha.clock == "visit" and is_harmonic:
        return "sample-mean"
    if model.alpha.counted:
        return "per-visit"
    return _CLOCKS.get(model.alpha.clock or "", "constant")


def conventions_of(exam: Examination) -> Iterator[str]:
    model, player, facts = exam.diagnosis.model, exam.player, exam.long_run
    yield from exam.reading.conventions
    yield from player.notes.get("conventions", ())
    if "acts" not in player.notes:
        yield (
            "step-own"
            if player.world.parts
            else {5: "step-5-tuple", 4: "step-4-tuple"}.get(len(player.parts), "step-own")
        )
    initial = exam.reading.initial
    if player.notes.get("owns_table", True) and not (math.isnan(initial) and player.tables[0].initial is None):
        yield "initial-random" if math.isnan(initial) else "initial-constant" if initial else "initial-zero"
    values = [value for fact in facts[:200] for value in fact.changed.values()]
    yield from ["float32"] * (
        any(value % 1 for value in values) and all(float(np.float32(value)) == value for value in values)
    )
    yield from ["evaluation-episodes"] * bool(exam.recordings[-1].evaluates or player.habits.idle_sites)
    yield from ["terminal-by-state"] * player.habits.ends_by_state
    yield from ["start-assumed"] * (player.habits.assumes_start and not player.world.invented)
    yield from ["terminal-row-zeroed"] * any(fact.zeroed for fact in facts)
    tape = exam.recordings[-1].tape.steps
    if (
        "truncated" in player.parts
        and player.habits.hears_truncation
        and any(tape[f.step.number].truncated and not f.step.last for f in facts)
    ):
        yield "runs-past-truncation"
    if exam.diagnosis.mismatch:
        return
    yield f"step-size-{_step_size(exam)}"
    yield from ["updates-a-step-late"] * model.delay
    yield from ["undiscounted"] * (model.gamma.value == 1)
    yield from [f"traces-{model.marks}"] * kinds.traced(model.algorithm)
    yield from ["target-policy-softmax"] * (model.spread == "softmax")
    masked = [fact.step for fact in facts if fact.step.legal and not all(fact.step.legal)]
    yield from ["action-masks"] * (bool(masked) and all(step.legal and step.legal[step.action] for step in masked))


def _within_bound(exam: Examination) -> bool:
    gamma = exam.diagnosis.model.gamma.value
    first = [abs(v) for table in exam.long_run[0].step.before for row in table for v in row if abs(v) < 1e8]
    bound = max([max(abs(fact.step.reward) for fact in exam.long_run) / (1 - gamma), *first])
    return all(abs(value) <= bound + fact.tolerance for fact in exam.long_run for value in fact.changed.values())


def clause_results(exam: Examination, conduct: Conduct, findings: Sequence[Finding]) -> Iterator[ClauseResult]:
    model, notes = exam.diagnosis.model, exam.player.notes
    steps = [fact.step for facts in exam.runs for fact in facts if fact.readable]
    ends, cuts = sum(step.terminated for step in steps), sum(step.truncated and not step.terminated for step in steps)
    softmax = "softmax-behaviour" in conduct.conventions
    acts = notes.get("acts", True)
    policy = (conduct.detail, "" if acts or notes.get("unplayed") else "it does not choose actions")
    special = {
        "td-target": (ends and f"{len(steps)} updates, {ends} at termination", ""),
        "truncation": (
            cuts and f"{cuts} truncations",
            "" if cuts else "it is never told of a truncation",
        ),
        "legal-actions": (
            "masked states",
            "" if any(s.legal and not all(s.legal) for s in steps) else "it uses no action masks",
        ),
        "greedy-action": (
            conduct.detail,
            policy[1] or "it acts at random" * ("uniform-behaviour" in conduct.conventions),
        ),
        "double-q-behaviour": policy,
        "epsilon-greedy": (
            conduct.detail,
            policy[1]
            or (
                "it acts by a softmax"
                if softmax
                else ""
                if conduct.policy or not conduct.detail
                else "it has no ε that sets its exploration"
            ),
        ),
        "softmax-policy": (conduct.detail, "" if softmax else "it does not act by a softmax"),
        "sarsa-next-action": (f"{len(decisions(exam.long_run))} next actions", ""),
        "value-bound": (
            model.gamma.value < 1 and _within_bound(exam) and f"{len(exam.long_run)} updates",
            "γ = 1" * (model.gamma.value >= 1),
        ),
    }
    failed = {finding.clause: finding for finding in findings}
    for clause in dict.fromkeys([*clauses_of(model.algorithm), *filter(None, failed)]):
        detail, exemption = special.get(clause, (f"{len(steps)} updates", ""))
        if clause in failed:
            condition = "only conditionally: " * (failed[clause].verdict is Verdict.CONDITIONAL)
            yield ClauseResult(clause, "failed", condition + failed[clause].id)
        elif exemption:
            yield ClauseResult(clause, "not-applicable", exemption)
        elif exam.diagnosis.mismatch and clause not in ("greedy-action", "epsilon-greedy", "softmax-policy"):
            yield ClauseResult(clause, "unchecked", "the update could not be explained")
        else:
            yield (
                ClauseResult(clause, "held", detail)
                if detail
                else ClauseResult(clause, "unchecked", "too few such steps were seen")
            )
