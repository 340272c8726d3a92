"""Trying each way into a loaded program, and choosing which reports stand."""

import re
from dataclasses import dataclass, field, replace

from tdspec.review.errors import ADAPTER_ADVICE, FATAL_CAUSES, Inconclusive
from tdspec.review.inquiry import Inquiry
from tdspec.review.options import Options
from tdspec.review.report import Report, Verdict
from tdspec.review.roles import algorithm_hint, sounds_out_of_scope
from tdspec.review.subjects.entries import Entry, Finder
from tdspec.review.subjects.failures import failure_of
from tdspec.review.subjects.program import Program
from tdspec.review.subjects.targets import Target

_OUR_DOING = "StandIn|TapeEnv|the review's environment"
_UNINFORMATIVE = ("no-steps", "no-table", "not-td")


@dataclass
class Session:
    """Tries each entry in turn, passing over those whose learner has been judged through another."""

    finder: Finder
    target: Target
    options: Options
    name: str | None
    judged: list[tuple[Inquiry, Report]] = field(default_factory=list)
    failed: list[tuple[Entry, Report]] = field(default_factory=list)
    crashed: list[tuple[Entry, Report]] = field(default_factory=list)  # training loops that fail in mid-run

    def _is_covered(self, entry: Entry) -> bool:
        for done, _ in self.judged:
            short = {function.rpartition(".")[2] for function in done.functions}
            if entry.method:
                if entry.function in done.functions or algorithm_hint(entry.method) == done.stands_for:
                    return True
                continue
            if self.name or entry.agent in {*done.owners, done.entry.agent} - {""}:
                return True
            if entry.kind == "script" and entry.notes["calls"] & done.functions:
                return True
            if entry.kind == "update" and entry.name in done.entry.reach:
                return True
            if entry.kind == "agent" and entry.agent in done.entry.reach and not done.owners:
                return True
            if (
                entry.kind in ("loop", "wrapper")
                and not entry.agent
                and (entry.function in done.functions or entry.reach & short)
            ):
                return True
        return False

    def _runs_another_file(self, inquiry: Inquiry) -> bool:
        """Whether the loop that a script trains with is one that it has imported, as for a comparison."""
        loops = {site[0][0].partition(".")[0] for site in inquiry.player.candidates[0].sites}
        return loops.isdisjoint({*self.finder.defined, "<module>"})

    def _fail(self, entry: Entry, failure: Inconclusive) -> None:
        label = self.target.labelled(entry.label if entry.method else self.name or entry.name)
        report = Report.inconclusive(label, self.options.algorithm, failure.cause, failure.message, failure.advice)
        self.failed.append((entry, report))

    def _review(self, entry: Entry, postponed: list[Entry] | None) -> None:
        inquiry = Inquiry(entry, self.finder, self.target, self.options)
        try:
            inquiry.calibrate()
            # What happens between episodes is up to the caller, so the file's own caller is tried first.
            if postponed is not None and entry.notes.get("one_episode"):
                postponed.append(entry)
                return
            short = {function.rpartition(".")[2] for function in inquiry.functions}
            if entry.kind == "script" and self.name and self.name not in {*inquiry.owners, *inquiry.functions, *short}:
                return
            if entry.kind == "script" and self.judged and self._runs_another_file(inquiry):
                return
            report = inquiry.report()
        except Inconclusive as failure:
            self._fail(entry, failure)
            is_its_own = failure.cause in ("raised", "exited") and not re.search(_OUR_DOING, failure.message)
            if is_its_own and inquiry.player.furthest and entry.kind in ("loop", "script"):
                self.crashed.append(self.failed[-1])
        except Exception as error:
            # Nothing that a learner does may end the review of its classmates.
            message = f"tdspec could not make sense of this learner: {error!r}."
            self._fail(entry, Inconclusive("not-understood", message, ADAPTER_ADVICE))
        else:
            if report.verdict is Verdict.INCONCLUSIVE:
                self.failed.append((entry, report))
            else:
                self.judged.append((inquiry, report))

    def run(self) -> list[Report]:
        entries = self.finder.entries(self.name)
        entries = [entry for entry in entries if self.name or not sounds_out_of_scope(entry.label)] or entries
        postponed: list[Entry] = []
        stepwise = [entry for entry in entries if entry.kind in ("agent", "update")]
        for batch, later in (
            ([entry for entry in entries if entry not in stepwise], postponed),
            (postponed, None),
            (stepwise, None),
        ):
            for entry in batch:
                if not self._is_covered(entry) and not self.finder.program.guard.watchdog.expired:
                    self._review(entry, later)
        return self._reports()

    def _with_its_loop(self, done: Inquiry, report: Report) -> Report:
        """An update that is right does not excuse the file's own loop if that crashes, nor speak for it."""
        update = done.entry.function.rpartition(".")[2]
        loops = [pair for pair in self.failed if update in pair[0].reach and pair[0].kind in ("loop", "script")]
        if done.entry.kind not in ("agent", "update") or not loops:
            return report
        if report.verdict.exit_code == 0 and (crashes := [pair for pair in loops if pair in self.crashed]):
            return crashes[0][1]
        loop, failure = loops[0]
        return replace(
            report, bindings={**report.bindings, f"not judged, {loop.function}": failure.findings[0].message}
        )

    def _reports(self) -> list[Report]:
        claimed = self.options.algorithm
        wanted = [
            (done, report)
            for done, report in self.judged
            if claimed and claimed in (done.implements, algorithm_hint(done.name))
        ]
        # A learner that could not be run must not hide behind another that could.
        missed = {
            entry.label: report
            for entry, report in reversed(self.failed)
            if (hint := algorithm_hint(entry.label)) and claimed in (None, hint) and not self._is_covered(entry)
            and entry.kind != "wrapper" and report.findings[0].id not in _UNINFORMATIVE
        }  # fmt: skip
        if self.judged:
            chosen = wanted if wanted or (claimed and missed) else self.judged
            return [self._with_its_loop(*pair) for pair in chosen] + ([] if wanted else list(missed.values()))
        failures = [report for _, report in self.failed]
        failures.sort(
            key=lambda report: (
                report.findings[0].id not in FATAL_CAUSES,
                not report.clauses,
                report.findings[0].id in _UNINFORMATIVE,
            )
        )
        if failures and failures[0].findings[0].id not in _UNINFORMATIVE:
            return failures[:1]
        raise_load_failure(self.finder.program)
        if failures:
            return failures[:1]
        source = self.finder.program.source
        if source and not source.statements:
            raise Inconclusive("no-learner", "The file holds no code.", "Check that the right file was saved.")
        advice = f"Name it with FILE:NAME. {ADAPTER_ADVICE}"
        raise Inconclusive("no-learner", "No training loop, agent or update function was found.", advice)


def raise_load_failure(program: Program) -> None:
    for error in [*(program.source.syntax_errors if program.source else ()), *program.errors.values()]:
        raise failure_of(error, program.guard)
