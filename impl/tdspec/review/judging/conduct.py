"""The tests of how a learner acts, in the order in which their findings explain one another."""

from contextlib import suppress
from dataclasses import dataclass, replace

from tdspec.review.catalogue import kinds
from tdspec.review.errors import Inconclusive
from tdspec.review.judging import behaviour, habits, patterns, probes, readings
from tdspec.review.judging.behaviour import Conduct
from tdspec.review.judging.decisions import decisions, unlikely
from tdspec.review.judging.examination import Examination
from tdspec.review.judging.model import Source
from tdspec.review.judging.replay import Fact
from tdspec.review.judging.starts import misread_starts
from tdspec.review.playing.tapes import random_tape
from tdspec.review.subjects.values import Values

_PATIENCE = 3000  # episodes


@dataclass
class ConductTests:
    """`passed` holds the roles that went in as arguments, and `values` what the next run will be given."""

    exam: Examination
    passed: dict[str, float]
    values: Values

    def run(self) -> Conduct:
        exam, facts = self.exam, self.exam.long_run
        if exam.forgets:
            return Conduct({"table-reset-each-episode": "What it had learned was gone after the first episode."})
        if exam.diagnosis.mismatch and readings.misplaced_writes(facts):
            return Conduct()
        conduct = Conduct()
        if exam.player.notes.get("acts", True):
            conduct = Conduct(faults) if (faults := habits.plain_faults(facts)) else self._policy()
        elif exam.player.notes.get("asks_for_actions"):
            conduct = Conduct(habits.plain_faults(facts))
        elif kinds.averages(exam.diagnosis.model.algorithm):
            probes.probe_rows(exam)
        if exam.diagnosis.model.has("next-action-redrawn") and not exam.diagnosis.mismatch:
            conduct.faults |= habits.bootstraps_by_old_state(facts, exam.diagnosis)
        if probes.empty_mask_gives_nan(exam):
            conduct.faults["nan-times-zero"] = "NaN, after a terminal step whose mask allows nothing."
        if not exam.diagnosis.mismatch:
            conduct.faults |= probes.faults_at_own_step_limit(exam)
        if (site := exam.player.habits.discarding_site) and (
            exam.player.habits.interrupts or not exam.diagnosis.mismatch
        ):
            conduct.faults["step-discarded"] = f"After the step at line {site[0][1]}, it learns as if it had not moved."
        elif self.values.has_long_period and not exam.diagnosis.mismatch:
            conduct.faults |= self._periodic_faults()
        is_plain = not exam.diagnosis.mismatch and "updates-a-step-late" not in exam.reading.conventions
        if is_plain and kinds.one_step(exam.diagnosis.model.algorithm) and len(exam.player.tables) == 1:
            conduct.faults |= misread_starts(exam.player, exam.seed)
        if len(exam.player.tables) == 2:
            conduct.faults |= habits.coin_faults(facts)
        return conduct

    def _periodic_faults(self) -> dict[str, str]:
        """An evaluation that falls in mid-episode leaves training to go on in an environment that has moved."""
        player, self.values.shortens_periods = self.exam.player, True
        try:
            with suppress(Inconclusive):
                player.play(random_tape(self.exam.states, (9,) * 12, self.exam.seed))
        finally:
            self.values.shortens_periods = False
        if site := player.habits.discarding_site:
            return {
                "step-discarded": f"Now and then it steps at line {site[0][1]}, then learns as if it had not moved."
            }
        return {}

    def _policy(self) -> Conduct:
        exam = self.exam
        conduct = behaviour.judge_policy(exam.long_run, exam.knowledge)
        warmed_up = False
        if not conduct.policy and behaviour.starts_blind(exam.long_run):
            # It may explore wholly at first, or let ε fall only slowly.
            late = behaviour.judge_policy(self._late_in_a_longer_run(), exam.knowledge)
            warmed_up = bool(late.detail) and not late.faults and "uniform-behaviour" not in late.conventions
            conduct = late if late.detail else conduct
        if conduct.needs_more and conduct.faults.keys() <= {"explores-too-often", "exploration-uneven"}:
            conduct = behaviour.judge_policy(exam.long_run + exam.further_long_runs(), exam.knowledge)
        is_softmax = "softmax-behaviour" in conduct.conventions
        if not is_softmax:
            rows = probes.probe_rows(exam)
            conduct.conventions |= set() if conduct.faults else rows.conventions
            conduct.faults = rows.faults or conduct.faults or probes.passes_over_untried_actions(exam)
        elif probes.softmax_overflows(exam):
            conduct.faults["softmax-overflow"] = "It fails on the values [90000, 100000]."
        if is_softmax and not (conduct.faults or exam.knowledge.known.get("temperature")):
            conduct.faults = probes.probe_rows(exam).faults  # with no temperature, it may only resemble a softmax
        has_epsilon = warmed_up or (conduct.policy and conduct.policy.source != Source(0.0))
        if conduct.faults.keys() <= {"explores-too-often"} and not has_epsilon and self._ignores_epsilon():
            conduct.faults = {"epsilon-ignored": "With the same seed, it takes the same actions whatever ε is."}
        if conduct.policy and not conduct.faults:
            conduct.faults = self._first_action_ignores_epsilon()
        if "uniform-behaviour" in conduct.conventions and kinds.samples(exam.diagnosis.model.algorithm):
            conduct.faults = conduct.faults or patterns.misread_order(decisions(exam.long_run))
        if "greedy-behaviour" in conduct.conventions and not conduct.faults and self._never_explores():
            conduct.faults["never-explores"] = f"It took the best action in all {conduct.detail}."
        if "epsilon-is-greedy-probability" in conduct.conventions and self._is_not_inverted(conduct):
            conduct.conventions.remove("epsilon-is-greedy-probability")
            conduct.faults["explores-too-often"] = "Its rate of exploration is neither ε nor 1 − ε."
        model, policy = exam.diagnosis.model, conduct.policy
        if not kinds.samples(model.algorithm) and kinds.one_step(model.algorithm):
            conduct.conventions |= habits.timing(exam.long_run)
        is_known = kinds.averages(model.algorithm) and not exam.diagnosis.mismatch and not model.epsilon.clock
        if policy and is_known and (policy.source.value, policy.spread) != (model.epsilon.value, model.spread):
            conduct.conventions.add("target-policy-differs")
        return conduct

    def _late_in_a_longer_run(self) -> list[Fact]:
        usual, self.values.episodes = self.values.episodes, _PATIENCE
        try:
            facts = self.exam.play(random_tape(self.exam.states, (2,) * _PATIENCE, self.exam.seed))
        finally:
            self.values.episodes = usual
        return facts[len(facts) * 2 // 3 :]

    def _play_at(self, epsilon: float, lengths: tuple[int, ...] = (40,) * 5) -> list[Fact]:
        usual, self.values.probes["epsilon"] = self.values.probes["epsilon"], epsilon
        try:
            return self.exam.play(random_tape(self.exam.states, lengths, self.exam.seed))
        finally:
            self.values.probes["epsilon"] = usual

    def _ignores_epsilon(self) -> bool:
        """No statistics are needed: with the same draws, an ε that is in use changes some action."""
        if "epsilon" not in self.passed:
            return False

        def actions(epsilon: float, episodes: int) -> list[int]:
            return [fact.step.action for fact in self._play_at(epsilon, (2,) * episodes)]

        return all(actions(0.1, episodes) == actions(0.9, episodes) for episodes in (12, 300))

    def _first_action_ignores_epsilon(self) -> dict[str, str]:
        """A first action may be greedy, or wholly random. One that explores at another rate was given another ε."""
        if "epsilon" not in self.passed or not patterns.opens_timidly(decisions(self.exam.long_run), only_a_hint=True):
            return {}
        evidence = patterns.opens_timidly(decisions(self._play_at(0.9, (2,) * 300)))
        return {"epsilon-ignored": f"With ε = 0.9, {evidence}"} if evidence else {}

    def _never_explores(self) -> bool:
        """An ε that fades fast still shows in the first steps of many fresh runs."""
        exam = self.exam
        if all(source.value != self.values.probes["epsilon"] for source in exam.knowledge.known.get("epsilon", ())):
            return False
        tapes = (replace(random_tape(exam.states, (5,), seed), plants=probes.neat_start(exam)) for seed in range(80))
        group = [decision for tape in tapes for decision in decisions(exam.play(tape))]
        return len(group) > 150 and not any(decision.explored for decision in group)

    def _is_not_inverted(self, conduct: Conduct) -> bool:
        """If ε really is the greedy probability, raising it all but stops exploration."""
        policy = conduct.policy
        if not policy or policy.source.value != self.values.probes["epsilon"] or policy.source.locator:
            return False
        group = decisions(self._play_at(0.9))
        explored = sum(decision.explored for decision in group)
        return explored > 0.1 * len(group) and unlikely(explored, [0.1] * len(group))
