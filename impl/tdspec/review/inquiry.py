"""The review of one entry, from its first run to its report."""

import linecache
from dataclasses import dataclass, replace

from tdspec.algorithms import ALGORITHMS, Algorithm
from tdspec.review import doubts
from tdspec.review.conventions import CONVENTIONS, convention
from tdspec.review.errors import FATAL_CAUSES, Inconclusive, Overdue
from tdspec.review.judging.examination import Examination
from tdspec.review.judging.identify import Knowledge
from tdspec.review.judging.knowledge import gather
from tdspec.review.judging.ledger import clause_results, conventions_of
from tdspec.review.judging.verdict import Judge
from tdspec.review.judging.witness import Line
from tdspec.review.options import Options
from tdspec.review.playing.choices import Choices
from tdspec.review.playing.player import Player
from tdspec.review.playing.recording import Recording
from tdspec.review.playing.scope import Locator
from tdspec.review.report import Finding, Report, Verdict, gravest
from tdspec.review.roles import algorithm_hint, role_of, sounds_out_of_scope
from tdspec.review.subjects.entries import Entry, Finder
from tdspec.review.subjects.failures import failure_of, place
from tdspec.review.subjects.outline import names_in, nested
from tdspec.review.subjects.targets import Target

_SHORTEST_TRAINING = 80


@dataclass
class Inquiry:
    entry: Entry
    finder: Finder
    target: Target
    options: Options

    def __post_init__(self) -> None:
        self.program = self.finder.program
        self.guard, self.values = self.program.guard, self.program.values
        self.choices = Choices()
        tables = self.options.table.replace(" ", "").split(",") if self.options.table else ()
        self.player = Player(self.guard.stage, self._run, self.entry.notes, tables)

    def _run(self, seed: int) -> None:
        self.guard.seed(seed)
        self.values.withheld, self.values.guessed, self.values.passed = set(), {}, {}
        try:
            with self.guard.watchdog.watching():
                self.entry.start(self.entry)
        except (Exception, SystemExit, Overdue) as error:
            deck = self.guard.stage.deck
            # What follows a finished training, such as a plot, is none of the review's business.
            last = deck.moves[-1].step if deck and len(deck.moves) > _SHORTEST_TRAINING else None
            if isinstance(error, Overdue) or not (last and last.ends_episode):
                raise failure_of(self.program.cause_of(error), self.guard) from None

    def calibrate(self) -> None:
        self.guard.stage.choices = self.choices
        try:
            self.player.calibrate(self.options.seed)
        except Inconclusive as failure:
            if self.values.guessed and failure.cause not in FATAL_CAUSES:
                raise doubts.unbound(self.values, failure.message) from None
            raise
        self.functions = {function for site in self.player.candidates[0].sites for function, _ in site}
        locator = self.player.candidates[0].locator
        owners = [replace(locator, route=locator.route[:depth]) for depth in range(len(locator.route))]
        self.owners = {kind.__name__ for owner in owners if (kind := self.player.survey.owners.get(owner))}

    @property
    def name(self) -> str:
        return self.entry.label or next((name for name in self.owners if name in self.finder.defined), "")

    @property
    def stands_for(self) -> str | None:
        """The algorithm that it is meant as, where its class holds several."""
        return algorithm_hint(self.entry.method) if self.entry.method else self.implements

    def _algorithms(self) -> list[Algorithm]:
        """Where two accounts fit equally, the one that is claimed, or that the names suggest, is given."""
        names = [self.name, self.entry.function, *sorted(self.functions), self.target.label.rpartition("/")[2]]
        hints = [self.options.algorithm, *map(algorithm_hint, names), "q-learning"]
        tabular = [algorithm for algorithm in ALGORITHMS.values() if algorithm.features == "table"]
        return sorted(
            tabular, key=lambda algorithm: hints.index(algorithm.name) if algorithm.name in hints else len(hints)
        )

    def _know(self, recording: Recording) -> Knowledge:
        source = self.program.source
        codes = [statement.code for statement in source.statements] if source else self.finder.outline.codes
        elsewhere = {name for code in self.finder.outline.codes for name in names_in(code)} - self.entry.reach

        def is_its_own(locator: Locator) -> bool:
            """A global that only other functions use says nothing about this learner."""
            is_setting = not locator.route or role_of(locator.name) == "config"
            unused = source is not None and locator.name not in elsewhere and self.entry.kind != "update"
            return not locator.is_global or locator.name in self.entry.reach or (unused and is_setting)

        constants = [
            value for code in codes for inner in nested(code) for value in inner.co_consts if type(value) is float
        ]
        constants = [*self.values.substitutes, *self.player.survey.numbers.values(), *constants]
        # Some take 1 - λ for the weight of the next value.
        constants += [round(1 - self.values.passed["lam"], 9)] if "lam" in self.values.passed else []
        watched = list(filter(is_its_own, self.player.watched))
        return gather(recording, {**self.values.declared, **self.values.passed}, watched, constants)

    def _check_time(self) -> None:
        if self.guard.watchdog.expired:
            raise failure_of(Overdue(), self.guard)

    def _locate(self, finding: Finding, line: Line | None) -> Finding:
        if line:
            texts = self.program.source.texts if self.program.source else {}
            # Code that was made by exec may claim a line that the file does not have.
            lines = texts[line[0]].split("\n") if line[0] in texts else linecache.getlines(line[0])
            text = "".join(lines[line[1] - 1 : line[1]])
            finding = replace(finding, location=place(*line), source_line=text.strip())
        subject = repr(self.target.labelled(self.entry.label)) if self.target.value is None else self.target.label
        given = {
            "algorithm": self.options.algorithm,
            "settings": dict(self.options.settings),
            "table": self.options.table,
        }
        keywords = "".join(f", {name}={value!r}" for name, value in given.items() if value)
        return replace(
            finding, reproduction=f"import tdspec; print(tdspec.check({subject}{keywords}, seed={self.options.seed}))"
        )

    def _bindings(self, exam: Examination) -> dict[str, str]:
        bindings = {"entry": self.entry.function, "environment": self.player.world.name}
        if self.entry.kind != "update":  # A bare update is handed the review's own table.
            bindings["table"] = ", ".join(str(table.locator) for table in self.player.tables)
        bindings |= {
            role: f"{sources[0].locator or sources[0].value}"
            for role, sources in exam.knowledge.known.items()
            if sources and role != "n"
        }
        bindings |= {f"guessed {name}": repr(value) for name, value in self.values.guessed.items()}
        if unused := [
            name for name in self.values.settings.keys() - self.values.used if role_of(name) not in self.values.declared
        ]:
            bindings["--set had no effect on"] = ", ".join(sorted(unused))
        if (hint := algorithm_hint(self.name)) and hint != exam.diagnosis.model.algorithm.name:
            bindings["its name suggests"] = f"{hint} (pass --algorithm {hint} to hold it to that)"
        return bindings

    def report(self) -> Report:
        """Call `calibrate` first."""
        self.entry.notes["out_of_scope"] = sounds_out_of_scope(self.name)
        self.entry.notes["owns_table"] = self.entry.kind != "update"
        exam = Examination(self.player, self._algorithms(), self._know, self.options.seed, self._check_time)
        exam.must_hurry = lambda: self.guard.watchdog.is_half_spent
        judge = Judge(exam, ALGORITHMS.get(self.options.algorithm or ""), self._locate, self.values)
        findings = judge.findings()
        doubts.refuse_switched_off_epsilon(findings, self.player, self.program)
        doubts.refuse_guesswork(findings, exam.diagnosis.mismatch is None, self.values)
        clauses = tuple(clause_results(exam, judge.conduct, findings))
        findings = [*doubts.withheld_pass(findings, clauses, self.entry.notes.get("unplayed")), *findings]
        names = {*conventions_of(exam), *judge.conventions, *judge.conduct.conventions}
        verdict = gravest(finding.verdict for finding in findings)
        recognised = (
            None if exam.diagnosis.mismatch and verdict is Verdict.INCONCLUSIVE else exam.diagnosis.model.algorithm.name
        )
        self.implements = exam.diagnosis.model.algorithm.name
        label = self.target.labelled(self.name if self.entry.method else self.target.name or self.name)
        return Report(
            label, self.options.algorithm or recognised, verdict,
            tuple(findings), tuple(convention(name) for name in CONVENTIONS if name in names), clauses,
            self._bindings(exam), self.options.seed,
        )  # fmt: skip
