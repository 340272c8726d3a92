"""The smallest trace that shows a fault, the arithmetic at its failing step, and the line that wrote the value."""

import math
from contextlib import suppress
from dataclasses import replace
from types import FrameType
from typing import Any

from tdspec.review.catalogue import Fault
from tdspec.review.errors import Inconclusive
from tdspec.review.explain import fault_finding, inputs_text, number, with_arithmetic
from tdspec.review.judging.examination import Examination
from tdspec.review.judging.generated import find_smallest
from tdspec.review.judging.identify import fault_sets
from tdspec.review.judging.model import Model
from tdspec.review.judging.probes import neat_start
from tdspec.review.judging.replay import Fact, Mismatch, Replay
from tdspec.review.origin import is_local
from tdspec.review.playing.tapes import Tape
from tdspec.review.playing.tracing import tracing
from tdspec.review.report import Finding, TraceStep

Line = tuple[str, int]
_LONGEST_TRACE = 12
_FROM_EXEC = "<string>"


def _mismatch(exam: Examination, model: Model, facts: list[Fact]) -> Mismatch | None:
    return Replay(model, exam.diagnosis.replay.schedule).mismatch(facts)


def _shrunk(exam: Examination, innocent: Model, fault: Fault | None) -> tuple[Tape, Mismatch] | None:
    """A smaller trace counts only if this fault explains it, and no rival that the long runs ruled out would."""
    guilty = exam.diagnosis.model
    stage = fault.stage if fault else ""
    rivals = [(*innocent.faults, *other) for other in fault_sets(guilty.algorithm, stage, 1) if other != (fault,)]
    rivals = [faults for faults in rivals if faults[-1].id != "next-action-redrawn"] if stage == "step" else []
    found: dict[Tape, Mismatch] = {}

    def shows_it(tape: Tape) -> bool:
        with suppress(Inconclusive):
            facts = exam.play(tape)
            mismatch = _mismatch(exam, innocent, facts)
            rival_fits = (not _mismatch(exam, replace(innocent, faults=faults), facts) for faults in rivals)
            if mismatch and not (fault and _mismatch(exam, guilty, facts)) and not any(rival_fits):
                found[tape] = mismatch
        return tape in found

    longest = 4 if guilty.algorithm.backup == "one-step" else 7
    tape = find_smallest(shows_it, exam.states, exam.seed, neat_start(exam), longest)
    return (tape, found[tape]) if tape else None


def _writing_line(exam: Examination, tape: Tape, step_number: int) -> Line | None:
    """Play the tape again a line at a time, and see after which line the table differs."""
    player = exam.player
    state: dict[str, Any] = {"line": None, "found": None}

    def trace(frame: FrameType, event: str, argument: Any) -> Any:
        # The methods that a dataclass generates run in the middle of the author's lines.
        code = frame.f_code
        if not is_local(code.co_filename) or (code.co_filename == _FROM_EXEC and code.co_name.startswith("__")):
            return None
        if player.stage.deck and len(player.deck.moves) == step_number + 1 and not state["found"]:
            if player.recorder.read(player.deck) != player.recorder.frames[-1][1]:
                state["found"] = state["line"]
            elif event == "line":
                state["line"] = frame.f_code.co_filename, frame.f_lineno
        return trace

    # Python has room for one tracer, and those numbers are not needed here.
    looks_inside, player.looks_inside = player.looks_inside, False
    with tracing(trace), suppress(Inconclusive):
        player.play(replace(tape, steps=tape.steps[: step_number + 1]))
    player.looks_inside = looks_inside
    line = state["found"] or (state["line"] if player.notes.get("conventions") else None)
    return None if line and line[0] == _FROM_EXEC else line


def _explained(finding: Finding, exam: Examination, model: Model, mismatch: Mismatch, fault: Fault | None) -> Finding:
    fact, step = mismatch.fact, mismatch.fact.step

    def gap(cell: tuple[int, int, int]) -> float:
        return abs(
            mismatch.expected.get(cell, step.before[cell[0]][cell[1]][cell[2]]) - step.after[cell[0]][cell[1]][cell[2]]
        )

    cell = max([*fact.changed, *mismatch.expected], key=gap, default=(0, step.state, step.action))
    update = model.update(step, next(iter(fact.changed), cell)[0], mismatch.fitted)
    inputs = inputs_text(model.algorithm, update, step.state, "terminal" if step.next_state < 0 else step.next_state)
    layer, state, action = cell
    old, observed = step.before[layer][state][action], step.after[layer][state][action]
    if model.algorithm.backup == "one-step" and (state, action) == (step.state, step.action):
        faults = (fault, *model.faults) if fault else ()
        return replace(with_arithmetic(finding, model.algorithm, update, observed, faults), inputs=inputs)
    expected = mismatch.expected.get(cell, float(old))
    change = f"stays at {number(old)}" if expected == old else f"goes from {number(old)} to {number(expected)}"
    extra = {"one-step": "", "n-step": f"  n={model.n}"}.get(model.algorithm.backup, f"  lambda={number(model.lam)}")
    cause = f", which is what {fault.cause.format(next='the next value')} gives" if fault and fault.cause else ""
    return replace(
        finding,
        inputs=inputs + extra,
        expected=expected if math.isfinite(expected) else None,
        observed=observed if math.isfinite(observed) else None,
        expected_text=f"Q({state}, {action}) {change}",
        observed_text=number(observed) + cause,
    )


def witnessed(
    exam: Examination, innocent: Model, fault: Fault | None, shown_as: Fault | None = None
) -> tuple[Finding, Line | None]:
    """The finding for `fault`, which is what tells the learner from the `innocent` model. None means unexplained."""
    finding = fault_finding(innocent.algorithm, shown_as or fault)
    smallest = None if exam.must_hurry() else _shrunk(exam, innocent, fault)
    if smallest is None:
        runs = [(recording.tape, exam.reading.facts(recording)) for recording in exam.recordings] + exam.further
        smallest = next(((tape, found) for tape, facts in runs if (found := _mismatch(exam, innocent, facts))), None)
    if smallest is None:
        return finding, None
    tape, mismatch = smallest
    steps = [fact.step for fact in mismatch.facts[: mismatch.place + 1]][-_LONGEST_TRACE:]
    trace = tuple(TraceStep(s.state, s.action, s.reward, s.next_state, s.terminated, s.truncated) for s in steps)
    finding = replace(_explained(finding, exam, innocent, mismatch, fault), trace=trace, step=len(trace))
    return finding, _writing_line(exam, tape, mismatch.fact.step.number)
