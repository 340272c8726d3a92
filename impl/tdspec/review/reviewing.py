"""One review, from a subject to a report on each learner in it."""

import sys
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from tdspec.algorithms import find_algorithm
from tdspec.errors import UsageError
from tdspec.review import fuzzy
from tdspec.review.errors import Inconclusive, Overdue, Stop
from tdspec.review.options import Options
from tdspec.review.playing.stage import Stage
from tdspec.review.report import Report, Verdict
from tdspec.review.session import Session, raise_load_failure
from tdspec.review.subjects.callers import callers
from tdspec.review.subjects.entries import Finder
from tdspec.review.subjects.failures import failure_of
from tdspec.review.subjects.guard import guarded
from tdspec.review.subjects.targets import Target, load, parse_target
from tdspec.review.subjects.values import Values

_MOST_CALLERS = 2
_NEEDS_CONTEXT = (
    "raised",
    "unbound-parameter",
    "no-table",
    "environment-unknown",
    "no-steps",
    "unknown-action",
    "not-recognised",
    "policy-not-run",
)


def _through_a_caller(alone: Session, failures: list[Report]) -> list[Report]:
    """A learner that cannot be built from its own file is tried with what the file that imports it provides."""
    path, guard, options = alone.target.path, alone.finder.program.guard, alone.options
    names = [alone.name] if alone.name else list(dict.fromkeys(entry.name for entry, _ in alone.failed if entry.name))
    if not (path and names) or failures[0].findings[0].id not in _NEEDS_CONTEXT:
        return []
    for caller in islice(callers(path), _MOST_CALLERS):
        with suppress(Inconclusive, Overdue):
            guard.stage.forget_worlds()
            program, _, _ = load(Target(caller.name, path=caller), guard, Values(options.settings))
            module = next(
                (m for m in list(sys.modules.values()) if getattr(m, "__dict__", {}).get("__file__") == str(path)), None
            )
            reports = []
            for name in names:
                if learner := getattr(module, head := name.partition(".")[0], None):
                    session = Session(Finder(program, {head: learner}), alone.target, options, name)
                    with suppress(Inconclusive):
                        reports += [r for r in session.run() if session.judged]
            if reports:
                return [replace(r, bindings={**r.bindings, "run from": caller.name}) for r in reports]
    return []


def _with_advice_on_time(report: Report) -> Report:
    """The first way in may have failed for another reason, while a later one only needed longer."""
    first, *others = report.findings
    if first.id == "timeout":
        return report
    advice = f"The review ran out of time: pass a longer --timeout. {first.advice}"
    return replace(report, findings=(replace(first, advice=advice), *others))


def _review(target: Target, options: Options) -> list[Report]:
    values = Values(options.settings)
    with guarded(Stage(), options.timeout) as guard:
        guard.seed(options.seed)
        try:
            program, given, name = load(target, guard, values)
        except UsageError:
            raise
        except (Exception, SystemExit, Overdue, Stop) as error:
            raise failure_of(error, guard) from None
        if name and name.partition(".")[0] not in {*given, *program.namespace}:
            raise_load_failure(program)
        is_fuzzy = (
            find_algorithm(options.algorithm).features != "table"
            if options.algorithm
            else (name or fuzzy.ENTRY) == fuzzy.ENTRY and fuzzy.ENTRY in {**program.namespace, **given}
        )
        if is_fuzzy:
            try:
                with guard.watchdog.watching():
                    return [fuzzy.check_fuzzy({**program.namespace, **given}, name, target.labelled(name), options)]
            except UsageError:
                raise
            except (Exception, Overdue, SystemExit) as error:
                raise failure_of(error, guard) from None
        session = Session(Finder(program, given), target, options, name)
        reports = session.run()
        is_unsettled = all(report.verdict is Verdict.INCONCLUSIVE for report in reports)
        if is_unsettled and (through_a_caller := _through_a_caller(session, reports)):
            return through_a_caller
        return list(map(_with_advice_on_time, reports)) if is_unsettled and guard.watchdog.expired else reports


def review_subject(subject: Any, options: Options) -> list[Report]:
    if options.algorithm:
        find_algorithm(options.algorithm)
    target = parse_target(subject, options.entry)
    try:
        reports = _review(target, options)
    except Inconclusive as failure:
        label = target.labelled(target.name)
        reports = [Report.inconclusive(label, options.algorithm, failure.cause, failure.message, failure.advice)]
    return [replace(report, seed=options.seed) for report in reports]
