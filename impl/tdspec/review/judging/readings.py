"""Other ways to read the same recording, tried when the plain reading explains nothing."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

from tdspec.review.judging.model import Source
from tdspec.review.judging.replay import OPERATIONS, Fact, facts_of
from tdspec.review.playing.recording import Recording, Snapshot, Transition
from tdspec.review.playing.scope import Locator
from tdspec.review.roles import RESHAPED, role_of

_TIE_TOLERANCE = 0.011
Legality = dict[int, tuple[bool, ...] | None]


@dataclass(frozen=True)
class Reading:
    """How recordings are turned into facts."""

    initial: float
    adjust: Callable[[Recording], Recording] = lambda recording: recording
    conventions: frozenset[str] = frozenset()
    operations: int = OPERATIONS
    needs_discount: bool = False  # or the constant that was taken to reshape the reward may be a misplaced γ

    def facts(self, recording: Recording) -> list[Fact]:
        facts = facts_of(self.adjust(recording), self.initial, self.operations)
        return without_near_ties(facts) if "ties-within-tolerance" in self.conventions else facts

    def then(self, adjust: Callable[[Recording], Recording], *conventions: str) -> Reading:
        named = self.conventions.union(conventions)
        return replace(self, adjust=lambda recording: adjust(self.adjust(recording)), conventions=named)

    def with_rewards_in(self, locator: Locator) -> Reading:
        reading = self.then(partial(with_rewards, locator=locator), "reward-shaping")
        return replace(reading, needs_discount=locator.name == RESHAPED)

    @property
    def is_lenient(self) -> bool:
        return bool(self.conventions & {"coarse-precision", "ties-within-tolerance"})

    def sees_less_than(self, other: Reading) -> bool:
        return self.is_lenient or math.isnan(self.initial) > math.isnan(other.initial)


def with_legality(recording: Recording, legal: Legality) -> Recording:
    steps = [replace(s, legal=legal.get(s.state), next_legal=legal.get(s.next_state)) for s in recording.transitions]
    return replace(recording, transitions=steps)


def legality_in_use(recording: Recording) -> Legality:
    """The actions that each state has in the table by the end of a long run, if some never appear."""
    final = recording.transitions[-1].after[0]
    legal = {state: tuple(value is not None for value in row) for state, row in enumerate(final)}
    return {state: mask for state, mask in legal.items() if any(mask) and not all(mask)}


def ignores_masks(recording: Recording, mentions_masks: bool) -> bool:
    """Whether it also takes illegal actions greedily, as a learner does that has never heard of the mask."""
    if not mentions_masks:
        return any(step.legal and not step.legal[step.action] for step in recording.transitions)
    tempted = []
    for step in recording.transitions:
        row = [-math.inf if value is None else value for value in step.before[0][step.state]]
        if step.legal and row.count(max(row)) == 1 and not step.legal[best := row.index(max(row))]:
            tempted.append(step.action == best)
    return len(tempted) > 5 and sum(tempted) > 0.4 * len(tempted)


def shaped_rewards(recording: Recording) -> Iterator[Locator]:
    """Watched variables that may be the reward, but hold neither the tape's nor a running total of it."""
    for locator in dict.fromkeys(locator for step in recording.transitions for locator in step.later_readings):
        if not (locator.route or role_of(locator.name)):
            seen = [
                (step.later_readings[locator], step) for step in recording.transitions if locator in step.later_readings
            ]
            changed = [(value, step) for value, step in seen if value != step.reward]
            totals = sum(math.isclose(value, step.reward + step.earned) for value, step in changed)
            if totals < len(changed) / 2:
                yield locator


def with_rewards(recording: Recording, locator: Locator) -> Recording:
    steps = [replace(step, reward=step.later_readings.get(locator, step.reward)) for step in recording.transitions]
    return replace(recording, transitions=steps)


def with_costs_negated(recording: Recording) -> Recording:
    def negated(tables: Snapshot) -> Snapshot:
        return tuple(tuple(tuple(value and -value for value in row) for row in table) for table in tables)

    steps = [
        replace(s, reward=-s.reward, earned=-s.earned, before=negated(s.before), after=negated(s.after))
        for s in recording.transitions
    ]
    return replace(recording, transitions=steps)


def without_near_ties(facts: list[Fact]) -> list[Fact]:
    """Where two next values nearly tie for best, a learner may count either as best, so the step tells nothing."""
    for fact in facts:
        for table in fact.step.before:
            row = table[fact.step.next_state]
            fact.readable &= not any(0 < max(row) - value <= _TIE_TOLERANCE * (1 + abs(value)) for value in row)
    return facts


def updates_late(recording: Recording) -> bool:
    """Whether the first step of an episode never teaches it anything at once."""
    openers = [step for step in recording.transitions[100:] if step.first and not step.last]
    return len(openers) > 10 and all(step.before == step.after for step in openers[len(openers) // 2 :])


def assumes_start(recording: Recording) -> bool:
    """Whether each episode's first update goes to the first state, wherever the episode began."""
    openers = [step for step in recording.transitions[100:] if step.first and step.state and not step.last]
    moved = [
        {
            state
            for old, new in zip(step.before, step.after, strict=True)
            for state in (0, step.state)
            if old[state] != new[state]
        }
        for step in openers
    ]
    return moved.count({0}) > 0.8 * len(moved) > 5


def with_updates_on_time(recording: Recording) -> Recording:
    """Sarsa may wait until A′ has been played before it updates. Then an episode's last two updates come together."""
    steps = []
    for step, following in pairwise(recording.transitions):
        if step.first and step.last:
            steps.append(step)
        elif not following.last and not step.last:
            steps.append(replace(step, before=following.before, after=following.after))
        elif not step.last and (step.state, step.action) != (following.state, following.action):
            rows = [list(row) for row in following.before[0]]
            rows[step.state][step.action] = following.after[0][step.state][step.action]
            between = (tuple(map(tuple, rows)),)
            steps += [replace(step, before=following.before, after=between), replace(following, before=between)]
    return replace(recording, transitions=steps)


def misplaced_writes(facts: Sequence[Fact]) -> str | None:
    """The fault, if the cells that change are not those that a TD update could change."""
    kinds: Counter[str] = Counter()
    episode: list[Transition] = []
    later_actions = 0  # those that differ from the first of their episode
    for fact in facts:
        step = fact.step
        episode = [step] if step.first else [*episode, step]
        cells = {cell[1:] for cell in fact.changed}
        later_actions += step.action != episode[0].action
        if cells and len(episode) > 1 and (step.state, step.action) not in cells:
            kinds["state-not-advanced"] += cells == {(episode[0].state, step.action)}
            kinds["wrong-entry-updated"] += len(cells) == 1 and min(cells)[0] in (step.state, step.next_state)
        if len(cells) > 1 and step.first:
            values = set(fact.changed.values())
            kinds["other-entries-change"] += 4 * (len(values) == 1 or {state for state, _ in cells} == {step.state})
        if cells == {(step.state, episode[0].action)} and step.action != episode[0].action:
            kinds["first-action-credited"] += 1
        wiped = {cell[1] for cell, value in fact.changed.items() if not value and cell[1:] != (step.state, step.action)}
        kinds["row-initialised-again"] += 3 * bool(wiped & {step.state, step.next_state} and not step.is_at_an_end)
    if kinds.pop("first-action-credited", 0) > max(0.9 * later_actions, 20):
        return "wrong-entry-updated"
    fault, count = (kinds.most_common(1) or [("", 0)])[0]
    return fault if count > 0.4 * len(facts) else _misplaced_openings(facts)


def _misplaced_openings(facts: Sequence[Fact]) -> str | None:
    """The fault, if it is only an episode's first update that goes astray."""
    astray = [f for f in facts if not f.step.last and (f.step.state, f.step.action) not in {c[1:] for c in f.changed}]
    openers = [fact for fact in astray if fact.step.first]
    if len(openers) < 20 or len(astray) - len(openers) > 0.02 * len(facts):
        return None
    in_its_row = sum(any(cell[1] == fact.step.state for cell in fact.changed) for fact in openers)
    return "wrong-entry-updated" if in_its_row > len(openers) / 2 else "start-state-ignored"


def ends_on_a_constant(facts: Sequence[Fact]) -> bool:
    values = [fact.step.after[0][fact.step.state][fact.step.action] for fact in facts if fact.step.terminated]
    return len(values) > 20 and len(set(values)) == 1 and any(fact.changed for fact in facts if fact.step.terminated)


def writes_terminal_row(facts: Sequence[Fact]) -> bool:
    ends = [fact for fact in facts if fact.step.terminated and fact.step.state != fact.step.next_state]
    written = sum(any(cell[1] == f.step.next_state and value for cell, value in f.changed.items()) for f in ends)
    return written > 0.9 * len(ends) > 20 and all(len(fact.changed) < 2 for fact in facts if not fact.step.is_at_an_end)


def step_size_swings(facts: Sequence[Fact], known: Mapping[str, list[Source]]) -> bool:
    """Whether it rises as well as falls, as one does that belongs to a pair."""
    pairs = list(pairwise(fact.step for fact in facts))
    return any(
        source.at(a) < source.at(b) for source in known.get("alpha", ()) for a, b in pairs if a.number < b.number
    )


def learns_only_at_ends(facts: Sequence[Fact]) -> bool:
    return not any(fact.changed for fact in facts if not fact.step.last)
