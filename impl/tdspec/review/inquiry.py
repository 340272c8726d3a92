"""The review of one entry, from its first run to its report."""

import linecache
from collections.abc import Sequence
from dataclasses import dataclass, replace
from types import FrameType
from typing import Any

from tdspec.algorithms import ALGORITHMS, Algorithm
from tdspec.review.conventions import CONVENTIONS, convention
from tdspec.review.errors import ADAPTER_ADVICE, FATAL_CAUSES, Inconclusive, Overdue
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
from tdspec.review.playing.tapes import random_tape
from tdspec.review.playing.tracing import tracing
from tdspec.review.report import Finding, Report, Verdict, gravest
from tdspec.review.roles import algorithm_hint, role_of, sounds_out_of_scope
from tdspec.review.subjects.entries import Entry, Finder
from tdspec.review.subjects.failures import failure_of, place
from tdspec.review.subjects.outline import names_in, nested
from tdspec.review.subjects.switches import epsilon_switch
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
            if isinstance(error, Overdue) or not (last and (last.terminated or last.truncated)):
                raise failure_of(self.program.cause_of(error), self.guard) from None

    def _unbound(self, outcome: str) -> Inconclusive:
        names = list(self.values.guessed)
        message = f"No value could be found for {', '.join(map(repr, names))}. With a guess: {outcome}"
        flags = " ".join(f"--set {name}=VALUE" for name in names)
        return Inconclusive("unbound-parameter", message, f"Pass {flags}. {ADAPTER_ADVICE}")

    def calibrate(self) -> None:
        self.guard.stage.choices = self.choices
        try:
            self.player.calibrate(self.options.seed)
        except Inconclusive as failure:
            if self.values.guessed and failure.cause not in FATAL_CAUSES:
                raise self._unbound(failure.message) from None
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
        constants = [*self.player.survey.numbers.values(), *constants]
        watched = list(filter(is_its_own, self.player.watched))
        return gather(recording, {**self.values.declared, **self.values.passed}, watched, constants)

    def _refuse_switched_off_epsilon(self, findings: Sequence[Finding]) -> None:
        if not findings or findings[0].id not in ("never-explores", "behaviour-ignores-values"):
            return
        lines: set[int] = set()

        def note(frame: FrameType, event: str, argument: object) -> Any:
            lines.add(frame.f_lineno if event == "line" else 0)
            return note if self.program.source and frame.f_code.co_filename in self.program.source.texts else None

        self.player.looks_inside = False
        with tracing(note):
            self.player.play(random_tape(2, (20,), self.options.seed))
        if test := epsilon_switch(self.program.trees, lines):
            message = f"{findings[0].message}, but that may be meant: `{test}` chooses a policy with no ε."
            raise Inconclusive("exploration-switched-off", message, "Choose its ε-greedy policy with --set NAME=VALUE.")

    def _check_time(self) -> None:
        if self.guard.watchdog.expired:
            raise failure_of(Overdue(), self.guard)

    def _locate(self, finding: Finding, line: Line | None) -> Finding:
        if line:
            texts = self.program.source.texts if self.program.source else {}
            text = texts[line[0]].split("\n")[line[1] - 1] if line[0] in texts else linecache.getline(*line)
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

    def report(self) -> Report:
        """Call `calibrate` first."""
        self.entry.notes["out_of_scope"] = sounds_out_of_scope(self.name)
        self.entry.notes["owns_table"] = self.entry.kind != "update"
        exam = Examination(self.player, self._algorithms(), self._know, self.options.seed, self._check_time)
        judge = Judge(exam, ALGORITHMS.get(self.options.algorithm or ""), self._locate, self.values)
        findings = judge.findings()
        self._refuse_switched_off_epsilon(findings)
        # A guess could be what is wrong, unless a catalogued fault accounts for every update.
        doubtful = [
            f
            for f in findings[:1]
            if f.verdict.exit_code and (exam.diagnosis.mismatch or not f.trace or f.id.endswith("-ignored"))
        ]
        if doubtful and (exam.diagnosis.mismatch or self.values.guessed_a_setting) and self.values.guessed:
            raise self._unbound(f"{doubtful[0].message}.")
        clauses = tuple(clause_results(exam, judge.conduct, findings))
        unchecked = [result.clause for result in clauses if result.status == "unchecked"]
        if (policy := self.entry.notes.get("unplayed")) and gravest(f.verdict for f in findings).exit_code == 0:
            message = f"Its updates are right, but {policy} could not be called, so how it acts went unchecked"
            advice = f"Give it what it needs with --set NAME=VALUE. {ADAPTER_ADVICE}"
            findings.insert(0, Finding("policy-not-run", None, message, Verdict.INCONCLUSIVE, advice))
        elif unchecked and gravest(finding.verdict for finding in findings).exit_code == 0:
            message = f"Too little was exercised to check {', '.join(unchecked)}"
            advice = "If it stops early, give it more episodes with --set NAME=500. If its ε stays near 1, lower that"
            advice += f" with --set NAME=0.3. {ADAPTER_ADVICE}"
            findings.insert(0, Finding("too-few-steps", None, message, Verdict.INCONCLUSIVE, advice))
        names = {*conventions_of(exam), *judge.conventions, *judge.conduct.conventions}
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
        verdict = gravest(finding.verdict for finding in findings)
        recognised = (
            None if exam.diagnosis.mismatch and verdict is Verdict.INCONCLUSIVE else exam.diagnosis.model.algorithm.name
        )
        self.implements = exam.diagnosis.model.algorithm.name
        label = self.target.labelled(self.name if self.entry.method else self.target.name or self.name)
        return Report(
            label, self.options.algorithm or recognised, verdict,
            tuple(findings), tuple(convention(name) for name in CONVENTIONS if name in names), clauses, bindings,
            self.options.seed,
        )  # fmt: skip
