"""The tapes that every learner is played, and the model that accounts for them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, pairwise

from tdspec.algorithms import Algorithm
from tdspec.review.errors import ADAPTER_ADVICE, Inconclusive
from tdspec.review.judging import readings
from tdspec.review.judging.identify import Diagnosis, Knowledge, Search
from tdspec.review.judging.preparation import prepare
from tdspec.review.judging.readings import Reading
from tdspec.review.judging.replay import OPERATIONS, Fact, Replay, facts_of
from tdspec.review.playing.player import Player
from tdspec.review.playing.recording import Recording
from tdspec.review.playing.survey import Table
from tdspec.review.playing.tapes import Step, Tape, random_tape
from tdspec.review.roles import role_of

_SHORT = (36, 3, 5, 1, 4, 6, 2, 5, 4, 3, 5)
_LONG = (36, *(1, 4, 6, 2, 7, 3, 5, 8) * 40)
_LEAST_STEPS = 40
_ENOUGH_CHOICES = 700
_MOST_REPEATS = 16


@dataclass(frozen=True)
class _Account:
    """One choice of tables and of reading, and how well it is explained."""

    tables: list[Table]
    recordings: list[Recording]
    reading: Reading
    runs: list[list[Fact]]
    diagnosis: Diagnosis
    knowledge: Knowledge

    @property
    def is_final(self) -> bool:
        """No other reading could do better: a missing or misplaced terminal mask is there in all of them."""
        masks = {"no-terminal-mask", "truncation-as-termination"}
        return self.diagnosis.mismatch is None and all(fault.id in masks for fault in self.diagnosis.model.faults)

    @property
    def step_faults(self) -> int:
        return sum(fault.stage == "step" for fault in self.diagnosis.model.faults)

    @property
    def cost(self) -> tuple[bool, int]:
        return (True, 0) if self.diagnosis.mismatch else (False, len(self.diagnosis.model.faults))


class Examination:
    """`runs` holds the facts of every tape played from the learner's own start values. The long one is `long_run`."""

    def __init__(
        self, player: Player, algorithms: Sequence[Algorithm], know: Callable[[Recording], Knowledge], seed: int,
        check_time: Callable[[], None],
    ) -> None:  # fmt: skip
        self.player, self.algorithms, self.seed, self.check_time = player, algorithms, seed, check_time
        self.states = len(player.habits.states)
        self.must_hurry: Callable[[], bool] = lambda: False
        self.moves_two_tables = False  # at every step
        prepare(player, seed)
        best = self._best_account(know)
        player.tables, self.recordings, self.reading = best.tables, best.recordings, best.reading
        self.runs, self.diagnosis, self.knowledge = best.runs, best.diagnosis, best.knowledge
        self.further: list[tuple[Tape, list[Fact]]] = []
        self.long_run = list(self.runs[-1])
        # A learner that stops early is run again, until there are enough choices to test.
        for number in range(0 if self.forgets or self.diagnosis.mismatch else _MOST_REPEATS):
            if len(self.long_run) < _ENOUGH_CHOICES:
                self.long_run += self._long_run(number)

    def _long_run(self, number: int) -> list[Fact]:
        recording = self.player.play(random_tape(self.states, _LONG, self.seed * 100 + 50 + number))
        return self.reading.facts(_until_restart(recording))

    def further_long_runs(self) -> list[Fact]:
        return [fact for number in range(4) for fact in self._long_run(_MOST_REPEATS + number)]

    def _best_account(self, know: Callable[[Recording], Knowledge]) -> _Account:
        accounts: list[_Account] = []
        for tables in self._table_choices():
            self.player.tables = tables
            recordings = self._record()
            self.knowledge = know(recordings[-1])
            for reading in self._readings(recordings[-1]):
                explained = [account for account in accounts if account.diagnosis.mismatch is None]
                if not any(reading.sees_less_than(account.reading) for account in explained):
                    runs = [reading.facts(recording) for recording in recordings]
                    # The more unusual the reading, the less is gained by searching it for faults.
                    most_faults = 0 if reading.is_lenient else 1 if reading.conventions else 2
                    # Only an account with fewer faults can beat one that fits already.
                    most_faults = min([most_faults, *(max(account.step_faults - 1, 0) for account in explained)])
                    if not (most_faults or self.knowledge.known.get("alpha")):
                        continue
                    diagnosis = self._diagnose(runs, most_faults)
                    if reading.needs_discount and diagnosis.model.gamma.value == 1:
                        continue
                    accounts.append(_Account(tables, recordings, reading, runs, diagnosis, self.knowledge))
                    if accounts[-1].is_final:
                        break
            if any(account.diagnosis.mismatch is None for account in accounts):
                break
        return min(accounts, key=lambda account: account.cost)

    def play(self, tape: Tape) -> list[Fact]:
        return self.reading.facts(self.player.play(tape))

    def is_refuted_by(self, tape: Tape) -> bool:
        """A reward that is changed only in rare cases is no fault, and from then on is read as the learner has it."""
        recording = self.player.play(tape)
        if not self.refutes(self.reading.facts(recording)):
            return False
        for locator in readings.shaped_rewards(recording):
            reading = self.reading.with_rewards_in(locator)
            if not self.refutes(reading.facts(recording)):
                self.reading = reading
                return False
        return True

    def add_evidence(self, tape: Tape, facts: list[Fact]) -> None:
        """Diagnose again with a further run. One from planted values is dropped unless a named fault explains it."""
        diagnosis = self._diagnose([facts, *self.runs])
        # Counts of visits, and rows that get cleared, cannot always be followed on a tape with many zeros.
        is_plain = not (tape.plants or self.diagnosis.model.clock or any(fact.zeroed for fact in self.long_run))
        if diagnosis.mismatch is None or is_plain:
            self.runs, self.diagnosis = [facts, *self.runs], diagnosis
            self.further.append((tape, facts))

    def refutes(self, facts: list[Fact]) -> bool:
        return Replay(self.diagnosis.model, self.diagnosis.replay.schedule).mismatch(facts) is not None

    def _table_choices(self) -> Iterator[list[Table]]:
        """Double Q's tables are two of which exactly one changes at each step. A sum of them is a decoy."""
        candidates = [
            table
            for table in self.player.candidates
            if table.follows_reward == self.player.candidates[0].follows_reward
        ]
        if len(candidates) > 1:
            facts = facts_of(self.player.play(random_tape(self.states, _SHORT, self.seed), candidates), 0.0)
            layers = [{cell[0] for cell in fact.changed} for fact in facts if not fact.step.last]
            for pair in combinations(range(len(candidates)), 2):
                alone = [sum(changed & set(pair) == {layer} for changed in layers) for layer in pair]
                self.moves_two_tables |= sum(changed >= set(pair) for changed in layers) > 0.8 * len(layers) and all(
                    role_of(candidates[layer].locator.last_name) == "table" for layer in pair
                )
                # A copy that is refreshed between episodes never changes by itself in the middle of one.
                if sum(alone) > 0.6 * len(layers) and min(alone) > 1:
                    if self.algorithms[0].tables == 1 and _take_turns_by_episode(facts, set(pair)):
                        message = "It trains several tables, an episode at a time, so it holds several learners."
                        raise Inconclusive("several-learners", message, f"Name one with FILE:NAME. {ADAPTER_ADVICE}")
                    yield [candidates[layer] for layer in pair]
                    break
        yield from ([table] for table in candidates[:2])

    def _record(self) -> list[Recording]:
        recordings: list[Recording] = []
        habits, known = self.player.habits, self.player.habits.distractions
        for number, lengths in enumerate((_SHORT, _SHORT, _LONG)):
            tape = random_tape(self.states, lengths, self.seed * 10 + number)
            recording = self.player.play(tape)
            if habits.distractions != known or (
                self.player.deck.overran and habits.end_more_plainly(self.player.world)
            ):
                return self._record()
            recordings.append(_until_restart(recording))
        if self.player.world.has_one_start and not habits.assumes_start and readings.assumes_start(recordings[-1]):
            habits.assumes_start = True
            return self._record()
        if self.player.adopt_columns(recordings[-1]):
            return self._record()
        cut_at_once = len(recordings[-1].transitions) == _LONG[0] - 1 < len(recording.transitions) - _LEAST_STEPS
        self.forgets = cut_at_once and not self.player.notes.get("one_episode")
        if len(recordings[-1].transitions) < _LEAST_STEPS and not self.forgets:
            message = (
                f"It learned from only {len(recordings[-1].transitions)} steps before it stopped or started afresh."
            )
            raise Inconclusive("too-few-steps", message, f"Give it more episodes with --set NAME=500. {ADAPTER_ADVICE}")
        return recordings

    def _left_by(self, step: Step) -> list[float]:
        steps = self.player.play(Tape((step,), self.seed)).transitions
        return [value for step in steps for table in step.after for row in table for value in row if value]

    def _initials(self) -> list[float]:
        """Where absent cells are read with a default, one terminal step with no reward shows what it is."""
        initial = self.player.tables[0].initial
        if initial is not None:
            return [initial]
        left = self._left_by(Step(0, 0.0, 1, terminated=True))
        # What is left may be a penalty of the learner's own for ending the episode.
        left = left if left and self._left_by(Step(0, 0.0, 1)) else []
        if len(left) > 1:  # the rest of a row came into being beside the visited cell
            return [*{value for value in left if left.count(value) > 1}, math.nan]
        alphas = [source.value for source in self.knowledge.known.get("alpha", ()) if source.value < 1]
        return [*(round(left[0] / (1 - alpha), 6) for alpha in alphas[:1]), math.nan] if left else [0.0]

    def _readings(self, long: Recording) -> Iterator[Reading]:
        *guessed, plain = map(Reading, self._initials())
        # Exploration alone that ignores a mask is a fault. A learner that never looks at one is not.
        if readings.ignores_masks(long, self.player.stage.masked):
            *guessed, plain = (replace(r, adjust=partial(readings.with_legality, legal={})) for r in (*guessed, plain))
        if self.player.notes.get("takes_costs"):
            yield replace(plain, initial=-plain.initial).then(readings.with_costs_negated, "minimises-cost")
        yield from guessed
        yield plain
        if len(self.player.tables) == 1 and readings.updates_late(long):
            yield plain.then(readings.with_updates_on_time, "updates-a-step-late")
        if legal := readings.legality_in_use(long):
            yield plain.then(partial(readings.with_legality, legal=legal))
        for locator in readings.shaped_rewards(long):
            yield plain.with_rewards_in(locator)
        yield replace(plain, conventions=frozenset({"ties-within-tolerance"}))
        yield replace(plain, conventions=frozenset({"coarse-precision"}), operations=128 * OPERATIONS)

    def _diagnose(self, runs: Sequence[Sequence[Fact]], most_faults: int = 2) -> Diagnosis:
        suited = [algorithm for algorithm in self.algorithms if algorithm.tables == len(self.player.tables)]
        suited = (
            suited[:1]
            if readings.misplaced_writes(runs[-1])
            and suited[0].backup == "one-step"
            and not readings.learns_only_at_ends(runs[-1][:3])
            else suited
        )
        diagnosis = Search(runs, suited, self.knowledge, most_faults).diagnose(self.check_time)
        if diagnosis is None:
            raise Inconclusive("too-few-steps", "Too few of its updates could be read to judge them.", ADAPTER_ADVICE)
        return diagnosis


def _take_turns_by_episode(facts: Sequence[Fact], layers: set[int]) -> bool:
    moved = [({cell[0] for cell in fact.changed} & layers, fact.step) for fact in facts if not fact.step.last]
    return all(one == other or step.first or not (one and other) for (one, _), (other, step) in pairwise(moved))


def _until_restart(recording: Recording) -> Recording:
    """Code that averages over several runs starts its table afresh. Only the first run is kept."""
    steps = recording.transitions
    for number, step in enumerate(steps):
        if step.last and number > 1 and step.before != step.after:
            old, new = (
                [value for table in tables for row in table for value in row] for tables in (step.before, step.after)
            )
            if len({value for value in new if value}) <= 1 and len(set(old)) > 3:
                return replace(recording, transitions=steps[:number])
    return recording
