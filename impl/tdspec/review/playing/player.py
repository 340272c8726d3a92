"""Running one learner: finding out how to drive it, then playing it any tape."""

import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, Protocol

from tdspec.review.errors import ADAPTER_ADVICE, FATAL_CAUSES, Inconclusive, Stop
from tdspec.review.playing.columns import columns_in_use
from tdspec.review.playing.deck import Deck, Habits, Observer
from tdspec.review.playing.inside import looking_inside
from tdspec.review.playing.recording import Recorder, Recording
from tdspec.review.playing.scope import Locator
from tdspec.review.playing.stage import Stage
from tdspec.review.playing.survey import Survey, Table
from tdspec.review.playing.tapes import Tape, calibration_tape
from tdspec.review.playing.worlds import STATES, World

_STAY = 9
_MOST_EFFORT = 3_000  # steps surveyed in finding out how to drive it
_WATCHED_ENOUGH = 200
_MOST_STATES = 4
_MOST_TABLES = 5


class Runner(Protocol):
    """Seeds the generators, calls the learner, and turns whatever goes wrong into `Inconclusive`."""

    def __call__(self, seed: int) -> None: ...


@dataclass
class Player:
    stage: Stage
    run: Runner
    notes: dict[str, Any]  # what the code that calls the learner found out about it
    table_names: Sequence[str] = ()
    habits: Habits = field(default_factory=Habits)
    looks_inside: bool = False  # for numbers that live only within a call; it is slow
    world: World = field(init=False)
    watched: list[Locator] = field(init=False)
    candidates: list[Table] = field(init=False)
    tables: list[Table] = field(init=False)
    counts: Table | None = field(init=False)
    furthest: int = 0  # the most steps that a run has taken
    _effort: int = 0

    def play_to(self, tape: Tape, observer: Observer) -> Deck:
        deck = self.deck = self.stage.waiting = Deck(tape, self.habits, observer, sys._getframe())
        try:
            self.run(tape.seed)
        except Stop:
            pass
        except Inconclusive as failure:
            # What follows a training that was watched to its end is of no interest.
            if failure.cause in FATAL_CAUSES or deck.watched_steps < _WATCHED_ENOUGH:
                raise
        finally:
            self.furthest = max(self.furthest, len(deck.moves))
            self._effort += len(deck.moves) + (deck.idle_steps + deck.watched_steps) // 20
            self.stage.deck = self.stage.waiting = self.stage.dialect = None
        deck.finish()
        return deck

    def play(self, tape: Tape, tables: Sequence[Table] | None = None) -> Recording:
        recorder = self.recorder = Recorder(
            tables or self.tables, self.habits.states, self.world, self.watched, self.counts
        )
        known = self.habits.distractions
        with looking_inside(recorder.inner_readings) if self.looks_inside else nullcontext():
            deck = self.play_to(tape, recorder)
        recording = recorder.recording(deck)
        # Until an evaluation was known for one, its steps were mixed in with those of training.
        return recording if self.habits.distractions == known else self.play(tape, tables)

    @property
    def world_is_a_guess(self) -> bool:
        return bool(self.stage.choices.picks.get("environment")) and not self.world.parts

    def adopt_columns(self, recording: Recording) -> bool:
        """A learner may list the actions in another order, or use only some. Returns whether it does."""
        if not (columns := columns_in_use(recording)):
            return False
        kept = sorted(columns)
        if len(kept) < len(self.world.actions):
            samples = [replace(sample, legal=None) for sample in self.world.samples]
            self.world = replace(self.world, actions=[self.world.actions[n] for n in kept], samples=samples)
        for table in filter(None, (*self.candidates, self.counts)):
            table.layout = replace(table.layout, keys=[table.layout.keys[columns[n]] for n in kept])
        return True

    def calibrate(self, seed: int) -> None:
        """Try each way of driving the learner until one shows its table. The failure reported is the latest in play."""
        failures: list[tuple[int, Inconclusive]] = []
        self.stage.invented_actions = list(range(4))
        for _ in self.stage.choices.trials():
            self.habits, self.furthest = Habits(range(STATES)), 0
            try:
                return self._survey(seed)
            except Inconclusive as failure:
                if failure.cause in FATAL_CAUSES:
                    raise
                failures.append((self.furthest, failure))
                self.stage.choices.outcome = failure.message
                if self._effort > _MOST_EFFORT:
                    break
        self.furthest, latest = max(failures, key=lambda failure: failure[0])
        raise latest

    def _survey(self, seed: int) -> None:
        failure = Inconclusive(
            "no-steps", "It never steps an environment.", f"Name the learner with FILE:NAME. {ADAPTER_ADVICE}"
        )
        longest_stay = None
        for _ in range(7):
            survey = Survey(longest_stay)
            try:
                deck = self.play_to(calibration_tape(STATES, _STAY, seed), survey)
            except Inconclusive as error:
                if error.cause == "raised" and self._may_need_a_plainer_end():
                    continue
                raise
            if deck.watched_steps:
                continue
            if deck.world is None:
                break
            world = deck.world
            if deck.overran and self.habits.end_more_plainly(world):
                continue
            tables = self._named(survey.tables(world))
            labels = {move.action for move in deck.moves if isinstance(move.action, str | Enum | tuple)}
            if not tables and world.invented and len(labels) > 1 and not labels <= set(world.actions):
                self.stage.invented_actions = sorted(labels, key=str)
                continue
            if not tables and not longest_stay and len({move.site for move in deck.moves}) == 1:
                # A table that is made afresh for each episode shows only in mid-episode.
                # And where the first actions of all episodes were alike, one that credits only those was missed.
                longest_stay, seed = _STAY - 2, seed + 1
                continue
            learning = {site for table in tables for site in table.sites}
            # With no table in sight, the site that used up the tape is the one to suspect.
            sites = Counter(move.site for move in deck.moves)
            idle = {site for site, _ in sites.most_common(None if tables else 1)} - learning
            idle = set() if "sees_ends" in self.notes else idle  # the reviewer's own loop always trains
            self.habits.idle_sites |= idle
            if deck.overran and not idle:
                message = "It carries on stepping after an episode has terminated."
                raise Inconclusive("episode-end-ignored", message, f"End the episode on that flag. {ADAPTER_ADVICE}")
            if not tables:
                advice = f"Name the table with --table NAME. {ADAPTER_ADVICE}"
                failure = Inconclusive("no-table", "No table of action values was seen to change.", advice)
                if not idle:
                    break
            elif not idle and not self._adopt_actions(world, tables[0], deck):
                return self._settle(survey, tables, world)
        raise failure

    def _may_need_a_plainer_end(self) -> bool:
        """One that fails as its first episode ends may look for the terminal state as well as for the flag."""
        world, ends = self.deck.world, [move.step.terminated for move in self.deck.moves]
        return bool(world and world.parts and ends[-1] and sum(ends) == 1 and self.habits.end_more_plainly(world))

    def _named(self, tables: list[Table]) -> list[Table]:
        def is_named(locator: Locator) -> bool:
            return any(name in (str(locator), locator.last_name) for name in self.table_names)

        return [table for table in tables if not self.table_names or is_named(table.locator)]

    def _adopt_actions(self, world: World, table: Table, deck: Deck) -> bool:
        """An invented environment takes on the learner's own actions. Returns whether they were different."""
        taken = list(dict.fromkeys(move.action for move in deck.moves))
        complete = table.initial is not None and len(table.columns) > 1
        actions = list(dict.fromkeys([*table.columns, *taken, *([] if complete else world.actions)]))
        if set(actions) == set(world.actions) or (
            table.layout.keys != world.actions and set(taken) <= set(world.actions)
        ):
            return False
        if not world.invented:
            # A table may have more columns than the environment has actions, or a few rows may lack some.
            if not set(actions) <= set(world.actions):
                message = f"Its table has the actions {actions}, but {world.name} has {world.actions}."
                raise Inconclusive("unknown-action", message, ADAPTER_ADVICE)
            return False
        if not set(taken) & set(world.actions) and (not complete or len(taken) == len(table.columns)):
            actions = taken
        self.stage.invented_actions = sorted(actions) if all(isinstance(a, int) for a in actions) else actions
        return True

    def _settle(self, survey: Survey, tables: list[Table], world: World) -> None:
        self.survey, self.world, self.watched = survey, world, survey.watched()
        self.candidates = tables[:_MOST_TABLES]
        self.tables, self.counts = tables[:1], survey.visit_counts(tables[0])
        self.parts = self.deck.parts
        rows = tables[0].layout.rows
        located = list({rows[state]: state for state in range(len(world.samples)) if state in rows}.values())
        shared = [state for state in located if all(state in t.layout.rows for t in tables[:2] if t.follows_reward)]
        self.habits.states = (shared if len(shared) > 1 else located)[:_MOST_STATES]
