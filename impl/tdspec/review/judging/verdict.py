"""From an examination to findings."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import takewhile

from tdspec.algorithms import Algorithm
from tdspec.review.catalogue import FAULTS, Fault, kinds
from tdspec.review.errors import ADAPTER_ADVICE, Inconclusive
from tdspec.review.explain import fault_finding, number
from tdspec.review.judging import behaviour, probes, readings
from tdspec.review.judging.conduct import ConductTests
from tdspec.review.judging.examination import Examination
from tdspec.review.judging.generated import find_trouble
from tdspec.review.judging.model import Model, Source
from tdspec.review.judging.replay import Replay
from tdspec.review.judging.witness import Line, witnessed
from tdspec.review.playing.tapes import TERMINAL, usual_rewards_tape
from tdspec.review.report import Finding, Verdict
from tdspec.review.subjects.values import Values

_WHOLE_OPENING = 30  # steps


class Judge:
    """`passed` holds the roles that went in as arguments, and `values` what the next run will be given."""

    def __init__(
        self, exam: Examination, claimed: Algorithm | None,
        locate: Callable[[Finding, Line | None], Finding], values: Values,
    ) -> None:  # fmt: skip
        self.exam, self.claimed, self.locate, self.values = exam, claimed, locate, values
        self.passed = dict(values.passed)
        self.conventions: set[str] = set()
        self.conduct = behaviour.Conduct()

    @property
    def model(self) -> Model:
        return self.exam.diagnosis.model

    def findings(self) -> list[Finding]:
        exam = self.exam
        if exam.diagnosis.mismatch is None and not exam.forgets:
            # This only settles how the reward is read.
            exam.is_refuted_by(usual_rewards_tape(exam.states, exam.seed))
            tape = find_trouble(exam.is_refuted_by, exam.states, exam.seed)
            if tape:
                exam.add_evidence(tape, exam.play(tape))
        if exam.diagnosis.mismatch is None and not exam.forgets:
            probes.probe_growing_rows(exam)
        if exam.diagnosis.mismatch is None and exam.player.habits.ends_by_state:
            probes.probe_terminal_row(exam)
        if exam.moves_two_tables and len(exam.player.tables) == 1 and exam.algorithms[0].tables == 2:
            finding = fault_finding(exam.algorithms[0], FAULTS["double-updates-both"])
            return [self.locate(replace(finding, observed_text="Two tables change at every step."), None)]
        self.conduct = ConductTests(exam, self.passed, self.values).run()
        updates = list(self._unexplained() if exam.diagnosis.mismatch else self._named())
        if any(finding.id == "not-recognised" for finding in updates):
            # What was taken for its table may be something else, and only this fault is found without one.
            self.conduct.faults = {k: v for k, v in self.conduct.faults.items() if k == "epsilon-ignored"}
        conduct = [
            replace(fault_finding(self.model.algorithm, FAULTS[fault]), observed_text=evidence)
            for fault, evidence in self.conduct.faults.items()
        ]
        if exam.player.habits.assumes_start and exam.player.world.invented:
            finding = fault_finding(self.model.algorithm, FAULTS["start-state-ignored"])
            evidence = "It takes every episode to start in state 0, which is right only if they all do."
            conduct.append(replace(finding, verdict=Verdict.CONDITIONAL, observed_text=evidence))
        found = [*updates, *(self.locate(finding, None) for finding in conduct)]
        return sorted(found, key=lambda finding: -list(Verdict).index(finding.verdict))

    def _witnessed(self, innocent: Model, fault: Fault | None, shown_as: Fault | None = None) -> Finding:
        return self.locate(*witnessed(self.exam, innocent, fault, shown_as))

    def _unexplained(self) -> Iterator[Finding]:
        exam, model = self.exam, self.model
        if "step-discarded" in self.conduct.faults:
            return  # which is why its updates are not for the states on the tape
        if readings.learns_only_at_ends(exam.long_run):
            raise Inconclusive("not-td", "It learns only when an episode ends, so it is no temporal-difference method.")
        # A trace remembers the steps that led onto the tape, which the replay knows nothing of.
        is_unseen = exam.player.habits.takes_detours and any(len(fact.changed) > 1 for fact in exam.long_run)
        fault = readings.misplaced_writes(exam.long_run)
        # An environment that was only tried for size may answer reset in another form than the learner expects.
        is_unseen |= fault == "start-state-ignored" and exam.player.world_is_a_guess
        if fault and not is_unseen:
            yield self._witnessed(model, None, FAULTS[fault])
            return
        if (
            readings.writes_terminal_row(exam.long_run)
            and not kinds.n_step(exam.algorithms[0])
            and not exam.knowledge.known.get("n")
        ):
            yield self._witnessed(model, None, FAULTS["terminal-row-written"])
            return
        if readings.ends_on_a_constant(exam.long_run):
            yield self._witnessed(model, None, FAULTS["terminal-value-constant"])
            return
        if probes.has_own_terminal_test(exam):
            message = "It tells for itself where an episode ends, and the tapes do not keep to its environment's rules."
            raise Inconclusive("own-terminal-test", message, f"Mask on the flag that step returns. {ADAPTER_ADVICE}")
        finding = self._witnessed(model, None)
        known = exam.knowledge.known
        unknown = [role for role in ("alpha", "gamma") if not known.get(role)]
        unknown += ["epsilon"] * (kinds.averages(model.algorithm) and not known.get("epsilon"))
        replays = any(len(fact.changed) > 1 for fact in exam.long_run if fact.step.first) and not known.get("lam")
        # With traces, each pair may have its own step size, counted in a way that the replay does not follow.
        unknown += ["alpha"] * (kinds.traced(model.algorithm) and readings.step_size_swings(exam.long_run, known))
        # Parameters that account for whole openings of episodes are known well enough to judge how they end.
        mismatch = exam.diagnosis.mismatch
        if mismatch and mismatch.fact.step.is_at_an_end and exam.diagnosis.replay.confirmed >= _WHOLE_OPENING:
            unknown = []
        # Several entries change, yet nothing suggests traces or n steps: the likelier error is in how it was read.
        expected = known.get("lam") or known.get("n") or not kinds.one_step(exam.algorithms[0])
        replays |= not (kinds.one_step(model.algorithm) or expected)
        # Part of the reward may be worked out where the review cannot replace it.
        is_unseen |= exam.player.world.is_inline
        if (
            unknown
            or replays
            or is_unseen
            or exam.player.notes.get("out_of_scope")
            or not exam.player.tables[0].follows_reward
        ):
            advice = " ".join(f"Pass --set {role}=VALUE if it has a constant {role}." for role in unknown)
            message = "Its updates match no specified algorithm, but too little is known of it to call that a fault"
            finding = replace(
                finding,
                id="not-recognised",
                verdict=Verdict.INCONCLUSIVE,
                message=message,
                clause=None,
                advice=f"{advice} {ADAPTER_ADVICE}".strip(),
            )
        else:
            yield from self._named_in_mid_episode()
        yield finding

    def _named_in_mid_episode(self) -> Iterator[Finding]:
        """Where only the ends of episodes are unexplained, the faults that account for all other steps still stand."""
        model = self.model
        if kinds.one_step(model.algorithm) and not model.clock:
            facts = [fact for fact in self.exam.long_run if not fact.step.is_at_an_end]
            for fault in model.faults if not Replay(model).mismatch(facts) else ():
                if Replay(innocent := model.without(fault.id)).mismatch(facts):
                    yield self._witnessed(innocent, fault)

    def _named(self) -> Iterator[Finding]:
        model = self.model
        if self.exam.algorithms[0].tables > model.algorithm.tables and model.has("bootstrap-missing"):
            finding = fault_finding(self.exam.algorithms[0], FAULTS["double-coin-biased"])
            yield self.locate(replace(finding, observed_text="Only one table ever changes."), None)
            return
        for fault in model.faults:
            if shown_as := self._in_context(fault):
                yield self._witnessed(model.without(fault.id), fault, shown_as)
        if "gamma" in self.passed and model.gamma.guessed:
            yield self._ignored(
                "discount-ignored", replace(model, gamma=Source(self.passed["gamma"])), model.gamma.value
            )
        if "alpha" in self.passed and (model.alpha.clock == "constant" or model.alpha.guessed):
            used = model.alpha.value or self.exam.diagnosis.replay.schedule[1][0]
            yield self._ignored("step-size-ignored", replace(model, alpha=Source(self.passed["alpha"])), used)
        table = self.exam.player.tables[0].locator
        twins = self.exam.player.survey.aliases.get(table, set()) | {table.last_name}
        if self.exam.algorithms[0].tables > model.algorithm.tables and sum(name[-1] in "12abAB" for name in twins) > 1:
            finding = fault_finding(self.exam.algorithms[0], FAULTS["double-tables-aliased"])
            yield self.locate(replace(finding, observed_text=f"{' and '.join(sorted(twins))} are the same table"), None)
        elif "lam" in self.passed and kinds.one_step(model.algorithm) and (meant := self._meant_with_traces()):
            finding = fault_finding(meant, FAULTS["trace-updates-one-entry"])
            yield self.locate(replace(finding, observed_text=f"λ sets no trace: this is {model.algorithm.title}"), None)
        elif self.claimed and self.claimed != model.algorithm:
            yield self._wrong_algorithm(self.claimed)

    def _meant_with_traces(self) -> Algorithm | None:
        """The algorithms that are claimed, or that a name suggests, are those listed ahead of the default."""
        algorithms = self.exam.algorithms
        suggested = algorithms[:1] if self.claimed else takewhile(lambda a: a.name != "q-learning", algorithms)
        return next(filter(kinds.traced, suggested), None)

    def _ignored(self, fault: str, innocent: Model, used: float) -> Finding:
        finding = self._witnessed(innocent, None, FAULTS[fault])
        return replace(finding, observed_text=f"{finding.observed_text}, which is what using {number(used)} gives")

    def _wrong_algorithm(self, claimed: Algorithm) -> Finding:
        actual = self.model.algorithm
        finding = self.locate(fault_finding(claimed, FAULTS["wrong-algorithm"]), None)
        if claimed.tables == actual.tables and claimed.backup in (actual.backup, "one-step"):
            epsilon = next(iter(self.exam.knowledge.known.get("epsilon", ())), Source(0.1))
            innocent = replace(self.model, algorithm=claimed, faults=(), epsilon=epsilon, spread="all")
            finding = self._witnessed(innocent, None, FAULTS["wrong-algorithm"])
            finding = replace(finding, observed_text=f"{finding.observed_text}, which is what {actual.title} gives")
        return replace(finding, message=f"It implements {actual.title}, not {claimed.title}")

    def _in_context(self, fault: Fault) -> Fault | None:
        """How grave a fault is can depend on the interface and on the start values. None means that it is no fault."""
        player = self.exam.player
        if fault.id == "truncation-as-termination" and "truncated" not in player.parts:
            return FAULTS["time-limit-ignored"]
        if fault.id == "next-action-redrawn" and "action-not-advanced" in self.conduct.faults:
            return None
        if fault.id == "traces-not-reset" and not player.notes.get("sees_ends", True):
            advice = "It is never told that an episode has ended, so it is right only if its caller clears the traces."
            return replace(fault, verdict=Verdict.CONDITIONAL, advice=advice)
        if fault.id != "no-terminal-mask":
            return fault
        if probes.masks_by_state(self.exam):
            self.conventions.add("terminal-by-state")
            return None
        if player.world.ends_in_play:
            title = f"Bootstraps from the last observation, which in {player.world.name} also occurs in play"
            return replace(fault, title=title, verdict=Verdict.FAULT, advice=FAULTS["terminal-row-not-zero"].advice)
        initial = self.exam.reading.initial
        # Where rows are made on demand, a row of zeros says nothing of the one that an episode ends in.
        table = player.tables[0]
        starts_nonzero = initial != 0 and (table.initial is None or not table.has_zero_row)
        starts_nonzero |= any(value for value in self.exam.recordings[-1].transitions[0].before[0][TERMINAL])
        return FAULTS["terminal-row-not-zero"] if starts_nonzero else fault
