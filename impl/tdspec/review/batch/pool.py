"""Share targets among workers, and give every target a result whatever happens to it."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from queue import LifoQueue
from threading import Event
from typing import Any

from tdspec.errors import UsageError
from tdspec.review.batch.targets import Target
from tdspec.review.isolation import Limits, Stopped, Worker
from tdspec.review.options import Options
from tdspec.review.report import Report, Verdict

_JOB = "tdspec.review.batch.job:review_target"
_PRELOAD = ("tdspec.review.reviewing",)


@dataclass(frozen=True)
class Batch:
    """The reports in the targets' order. After Ctrl-C, each unfinished target is inconclusive."""

    reports: list[Report]
    interrupted: bool = False


def check_targets(
    targets: Sequence[Target],
    options: Options,
    limits: Limits,
    jobs: int | None = None,
    on_finish: Callable[[], object] = lambda: None,
) -> Batch:
    count = min(jobs or _processors(), len(targets))
    workers = [Worker(_JOB, limits, _PRELOAD) for _ in range(count)]
    idle: LifoQueue[Worker] = LifoQueue()
    for worker in workers:
        idle.put(worker)
    stopping = Event()

    def check_one(target: Target) -> list[Report] | None:
        worker = idle.get()
        try:
            reports = _review(target, options, worker, stopping)
        finally:
            idle.put(worker)
        return None if stopping.is_set() else reports

    futures: dict[Target, Future[list[Report] | None]] = {}
    interrupted = False
    with ThreadPoolExecutor(count) as pool:
        try:
            for target in targets:
                futures[target] = pool.submit(check_one, target)
            for future in as_completed(futures.values()):
                future.result()
                on_finish()
        except KeyboardInterrupt:
            interrupted = True
        finally:
            stopping.set()
            pool.shutdown(wait=False, cancel_futures=True)
            for worker in workers:
                worker.close()
    finished = {target: future.result() for target, future in futures.items() if not future.cancelled()}
    reports = [report for target in targets for report in finished.get(target) or [_unfinished(target, options)]]
    return Batch(reports, interrupted)


def _review(target: Target, options: Options, worker: Worker, stopping: Event) -> list[Report]:
    try:
        if target.kind == "log":
            # A log is data, and may be of any length: it needs neither a process nor a time limit.
            from tdspec.review.logs import check_log

            return [check_log(Path(target.label), options, stopping.is_set)]
        answers = worker.run(
            kind=target.kind, source=target.source, name=target.name, options=asdict(options), home=os.getcwd()
        )
    except Stopped as error:
        label = f"{target.label}:{target.name}" if target.name else target.label
        return [Report.inconclusive(label, options.algorithm, error.cause, error.message, error.advice)]
    except UsageError as error:
        message = _relabelled(str(error), target)
        if not target.in_folder:
            raise UsageError(message) from error
        return [Report.inconclusive(target.label, options.algorithm, "not-loaded", message)]
    reports = [Report.from_dict(_relabelled(answer, target)) for answer in answers]
    return [_one_result(reports, target)] if target.in_folder else reports


def _one_result(reports: list[Report], target: Target) -> Report:
    """A submission is one row of a gradebook: its gravest learner, with a note of the others."""
    gravest = max(reports, key=lambda report: list(Verdict).index(report.verdict))
    names = [report.target.removeprefix(target.label).lstrip(":") for report in reports]
    notes = {"learner": names[reports.index(gravest)]}
    if len(reports) > 1:
        notes["learners"] = ", ".join(f"{name} ({report.verdict})" for name, report in zip(names, reports, strict=True))
    notes = {key: note for key, note in notes.items() if note}
    return replace(gravest, target=target.label, bindings={**notes, **gravest.bindings})


def _relabelled(data: Any, target: Target) -> Any:
    """Show the path as the user wrote it."""
    if isinstance(data, dict):
        return {key: _relabelled(value, target) for key, value in data.items()}
    if isinstance(data, list):
        return [_relabelled(value, target) for value in data]
    return data.replace(target.source, target.label) if isinstance(data, str) else data


def _unfinished(target: Target, options: Options) -> Report:
    message = "The run was interrupted before this was checked."
    return Report.inconclusive(target.label, options.algorithm, "interrupted", message, "Run the command again.")


def _processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
