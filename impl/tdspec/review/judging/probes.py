"""Runs from planted values, for cases that ordinary tapes seldom reach.

A learner may cache something that planting does not refresh, so a probe counts only when a named fault explains it.
"""

import math
from dataclasses import replace
from itertools import combinations, product

from tdspec.review.catalogue import FAULTS
from tdspec.review.catalogue.kinds import one_step
from tdspec.review.errors import Inconclusive
from tdspec.review.judging import behaviour, habits
from tdspec.review.judging.decisions import decisions, unlikely
from tdspec.review.judging.examination import Examination
from tdspec.review.judging.model import Model, Source
from tdspec.review.judging.patterns import row_faults
from tdspec.review.judging.replay import Fact, Replay
from tdspec.review.playing.tapes import TERMINAL, Rows, Step, Tape, random_tape
from tdspec.review.roles import role_of

_SHORTEST_LIMIT, _LONGEST_LIMIT = 35, 3000  # a shorter one shows on every tape
_AT_A_LIMIT = (
    "truncation-as-termination",
    "truncated-update-skipped",
    "n-step-tail-dropped-at-truncation",
    "traces-survive-truncation",
)
_ROWS = ((0, 0, 2.5, 0), (1, 4, 4, 2), (2, 6, 1, 3), (5, 1, 2, 3), (1, 2, 0, 7), (3, 3, 1, 2))
_START = ((1, 4, 2, 3), (7, 1, 5, 9), (-2, -6, -1, -4), (6, 8, 3, 2), (2, 3, 5, 4))
_OTHER_START = ((3, 1, 5, 2), (4, 8, 6, 2), (-5, -3, -7, -2), (1, 4, 9, 5), (6, 2, 1, 3))


def _widened(rows: Rows, exam: Examination) -> tuple[tuple[float, ...], ...]:
    width = len(exam.player.world.actions)
    return tuple(tuple(float(v) for v in (*row, *[min(row) - 1] * width)[:width]) for row in rows)


def neat_start(exam: Examination) -> tuple[tuple[int, tuple[Rows, ...]], ...]:
    """Small whole numbers with no ties, for arithmetic that a reader can follow."""
    return ((0, tuple(_widened(rows[: exam.states], exam) for rows in (_START, _OTHER_START))),)


def probe_rows(exam: Examination) -> behaviour.Conduct:
    """Rows with ties and with zeros, planted again before every step."""
    tape = random_tape(exam.states, (6,) * 100, exam.seed + 11)
    phases = [(_widened((_ROWS * 2)[start : start + exam.states], exam),) * 2 for start in range(len(_ROWS))]
    tape = replace(tape, plants=tuple((n, phases[n // 22 % len(phases)]) for n in range(len(tape.steps))))
    facts = exam.play(tape)
    if exam.diagnosis.mismatch is None and exam.refutes(facts[:100]):
        exam.add_evidence(tape, facts[:100])
    faults = row_faults(decisions(facts))
    broken = {fault: evidence for fault, evidence in faults.items() if fault != "greedy-action-missed"}
    return behaviour.Conduct(broken, habits.tie_rule(facts))


def _is_incomplete(row: tuple[float | None, ...]) -> bool:
    return None in row and set(row) != {None}


def _rows_grow(exam: Examination) -> bool:
    rows = (step.before[0][step.state] for recording in exam.recordings for step in recording.transitions[:40])
    return any(map(_is_incomplete, rows))


def probe_growing_rows(exam: Examination) -> None:
    """A row is incomplete only in a run's first steps, so one run seldom shows how its missing values are read."""
    steps = tuple(Step(0, -9.0, state % 2) for state in (1, 0, 0, 1, 1, 0))
    for seed in range(12 * _rows_grow(exam)):
        if exam.refutes(facts := exam.play(tape := Tape(steps, exam.seed + seed))):
            return exam.add_evidence(tape, facts)
    return None


def passes_over_untried_actions(exam: Examination) -> dict[str, str]:
    """Where a row grows an action at a time, the untried ones are best once all the others have been punished."""
    if exam.reading.initial != 0 or not _rows_grow(exam):
        return {}
    tried, chances = 0, []
    for seed in range(30):
        for step in exam.player.play(Tape((Step(0, -1.0, 0),) * 8, exam.seed + seed)).transitions:
            row = step.before[0][step.state]
            if step.legal is None and _is_incomplete(row) and all(v is None or v < 0 for v in row):
                tried += row[step.action] is not None
                chances.append(1 - row.count(None) / len(row))
    if tried > sum(chances) and unlikely(tried, chances):
        return {
            "untried-actions-never-best": f"It kept to actions below zero in {tried} of {len(chances)} such choices."
        }
    return {}


def softmax_overflows(exam: Examination) -> bool:
    steps = (Step(0, 0.0, 1),) * 30
    large = _widened([(9e4, 1e5)] * exam.states, exam)
    try:
        facts = exam.play(Tape(steps, exam.seed, tuple((n, (large, large)) for n in range(len(steps)))))
    except Inconclusive as failure:
        return failure.cause == "raised"
    # NaN weights may also pass in silence, as always the first action.
    return any(value != value for fact in facts for value in fact.changed.values()) or (
        len(facts) == len(steps) and all(f.step.action == 0 and f.step.before[0][1][1] > 9e4 for f in facts[2:])
    )


def empty_mask_gives_nan(exam: Examination) -> bool:
    """Only for an invented environment: a real one has shown what its last mask looks like."""
    world = exam.player.world
    if not (world.invented and any(fact.step.legal for fact in exam.long_run)):
        return False
    world.terminal = replace(world.samples[-1], legal=(False,) * len(world.actions))
    try:
        facts = exam.play(Tape((Step(0, 1.0, TERMINAL, terminated=True),), exam.seed))
    except Inconclusive:
        return False
    finally:
        world.terminal = None
    return any(math.isnan(value) for fact in facts for value in fact.changed.values())


def _into_terminal_row(exam: Examination) -> tuple[Tape, list[Fact]] | None:
    """Steps into the environment's own terminal state, with values planted there. None if that cannot be done."""
    is_located = TERMINAL in exam.player.tables[0].layout.rows
    if exam.player.world.terminal is None or not (is_located or exam.player.habits.ends_by_state):
        return None
    rows = _widened((*_START[: exam.states], _START[-1]), exam)
    steps = (Step(0, 1.0, 1), Step(0, 2.0, TERMINAL, terminated=True)) * 4
    tape = Tape(
        steps, exam.seed, tuple((n, (rows, rows)) for n in range(1, len(steps), 2)), None if is_located else 5.0
    )
    facts = exam.play(tape)
    return (tape, facts) if any(any(fact.step.before[0][TERMINAL]) for fact in facts) else None


def faults_at_own_step_limit(exam: Examination) -> dict[str, str]:
    """An episode that outlasts a limit in the learner's own loop, which is a truncation like any other."""
    numbers = [n for locator, n in exam.player.survey.numbers.items() if role_of(locator.last_name) == "steps"]
    limits = [int(n) for n in numbers if _SHORTEST_LIMIT < n <= _LONGEST_LIMIT]
    if not limits:
        return {}
    # The tape's own ending is left off.
    facts = exam.play(random_tape(exam.states, (2, min(limits) + 12), exam.seed + 13))[: min(limits) + 10]
    cuts = [fact.step for fact in facts if fact.step.last and not fact.step.terminated]
    if not cuts or not exam.refutes(facts):
        return {}
    cuts[0].truncated = True
    model, schedule = exam.diagnosis.model, exam.diagnosis.replay.schedule
    others = tuple(fault for fault in model.faults if fault.id not in _AT_A_LIMIT)
    suspects = [FAULTS[name] for name in _AT_A_LIMIT if FAULTS[name].applies(model.algorithm)]
    for faults in (*combinations(suspects, 1), *combinations(suspects, 2)):
        if not Replay(replace(model, faults=(*others, *faults)), schedule).mismatch(facts):
            evidence = f"It does so when its own loop stops an episode, after {cuts[0].number - 1} steps."
            return {fault.id: evidence for fault in faults if not model.has(fault.id)}
    return {}


def has_own_terminal_test(exam: Examination) -> bool:
    """Whether every update is right but for where the next value is dropped, which the states and action decide."""
    facts = [fact for fact in exam.long_run[:400] if fact.readable and not fact.step.is_at_an_end]
    known, model = exam.knowledge.known, exam.diagnosis.model
    algorithms = [a for a in exam.algorithms if one_step(a) and a.tables == model.algorithm.tables]
    for algorithm, alpha, gamma in product(algorithms, known.get("alpha", []), known.get("gamma", [])):
        replay = Replay(Model(algorithm, alpha, gamma, next(iter(known.get("epsilon", ())), Source())))
        dropped = [fact for fact in facts if replay.mismatch([fact])]
        places = {(fact.step.action, fact.step.next_state) for fact in dropped}
        alike = [fact for fact in facts if (fact.step.action, fact.step.next_state) in places]
        as_ends = [replace(fact, step=replace(fact.step, terminated=True)) for fact in alike]
        if 0 < len(alike) < len(facts) and not replay.mismatch(as_ends):
            return True
    return False


def probe_terminal_row(exam: Examination) -> None:
    """Where every episode must end on that state, its row of zeros hides a missing mask."""
    if (run := _into_terminal_row(exam)) and exam.refutes(run[1]):
        exam.add_evidence(*run)


def masks_by_state(exam: Examination) -> bool:
    """Whether it drops the next value at its environment's own terminal state."""
    if not (run := _into_terminal_row(exam)):
        return False
    facts = run[1]
    masked = exam.diagnosis.model.without("no-terminal-mask")
    return Replay(masked, exam.diagnosis.replay.schedule).mismatch(facts) is None
