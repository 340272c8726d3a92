"""Searching for the simplest model that explains every recorded step."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations, pairwise, product, takewhile
from typing import get_args

from tdspec.algorithms import Algorithm
from tdspec.review.catalogue import FAULTS, Fault
from tdspec.review.catalogue.kinds import averages, n_step, one_step, traced, true_online
from tdspec.review.judging.model import Clock, Model, Source, Spread
from tdspec.review.judging.replay import Fact, Mismatch, Replay

Runs = Sequence[Sequence[Fact]]
_SPREADS: tuple[Spread, ...] = ("all", "non-greedy", "inverted")
_CLOCKS = [Source(clock=clock) for clock in get_args(Clock)]
_COUNTED = [Source(counted=True)]
_LONGEST_WINDOW = 10
_MOST_EFFORT = 120_000  # steps replayed, which unlike seconds is the same on every machine
_MOST_EFFORT_ON_FAULTS = 40_000  # less, so that the search for them cannot cost a correct learner its account


@dataclass(frozen=True)
class Knowledge:
    """The values that each role is known to have, and the other constants in the code."""

    known: Mapping[str, list[Source]]
    constants: Sequence[float]

    def guesses(self, role: str, always: bool = False) -> list[Source]:
        known = self.known.get(role, [])
        values = [value for value in (1.0, *self.constants) if 0 < value <= 1] if always or not known else []
        return known + [Source(value, guessed=True) for value in dict.fromkeys(values)]


@dataclass(frozen=True)
class Diagnosis:
    """With a `mismatch`, nothing explains the runs, and the model is the one that got furthest."""

    replay: Replay
    mismatch: Mismatch | None = None

    @property
    def model(self) -> Model:
        return self.replay.model


def _variants(algorithm: Algorithm, knowledge: Knowledge, alpha: Source, gamma: Source) -> Iterator[Model]:
    models = [Model(algorithm, alpha, gamma)]
    if averages(algorithm):
        policies = [(e, s) for s in _SPREADS for e in knowledge.guesses("epsilon") if not (e.guessed and e.value == 1)]
        policies += [(source, "softmax") for source in knowledge.known.get("temperature") or [Source(1.0)]]
        policies += [] if alpha.clock else [(clock, "all") for clock in _CLOCKS]
        models = [replace(models[0], epsilon=source, spread=spread) for source, spread in policies]
    if traced(algorithm):
        marks = ("dutch",) if true_online(algorithm) else ("accumulating", "replacing", "clearing")
        lambdas = dict.fromkeys(source.value for source in knowledge.guesses("lam"))
        models = [replace(model, lam=lam, marks=mark) for model in models for lam in lambdas for mark in marks]
        if not true_online(algorithm) and (alpha.clock == "visit" or alpha.locator):
            models += [replace(model, rate_per_pair=True) for model in models]
    if n_step(algorithm):
        sizes = dict.fromkeys(
            [*(int(source.value) for source in knowledge.known.get("n", ())), *range(2, _LONGEST_WINDOW + 1)]
        )
        models = [replace(model, n=n, delay=delay) for delay in (0, 1) for model in models for n in sizes if n > 0]
    yield from models


def fault_sets(algorithm: Algorithm, stage: str, size: int) -> Iterator[tuple[Fault, ...]]:
    """Two faults cannot replace the same stage of the update."""
    faults = [fault for fault in FAULTS.values() if fault.stage == stage and fault.applies(algorithm)]
    for chosen in combinations(faults, size):
        hooks = [hook for fault in chosen for hook in fault.hooks - {"reads"}]
        if len(hooks) == len(set(hooks)):
            yield chosen


def _opening(facts: Sequence[Fact]) -> list[Fact]:
    return list(takewhile(lambda fact: not fact.step.is_at_an_end, facts))


def _is_sound(replay: Replay) -> bool:
    """A fitted schedule counts only if other steps confirmed it, and it never rises."""
    model, values = replay.model, [value for _, (value, _) in sorted(replay.schedule.items())]
    if model.epsilon.clock and (not values or max(values) < 5e-3 or min(values) > 0.999):
        return False  # that is the maximum, or the plain mean
    rises = any(later > earlier + 2e-3 for earlier, later in pairwise(values))
    return replay.confirmed > 0 and not rises and not (values and values[0] < 1e-4)


class Search:
    """Faults of the step are found on the first episode of each run, and those of the episode's end on the rest."""

    def __init__(self, runs: Runs, algorithms: Sequence[Algorithm], knowledge: Knowledge, most_faults: int) -> None:
        self.runs, self.knowledge, self.most_faults = runs, knowledge, most_faults
        # Only traces and returns change cells other than the visited one.
        spreads = (
            sum(
                any(cell[1:] != (f.step.state, f.step.action) for cell in f.changed)
                for f in runs[-1][:60]
                if not f.step.last
            )
            > 2
        )
        self.openings = [_opening(facts) for facts in runs]
        if sum(fact.readable for facts in self.openings for fact in facts) < 20 and not spreads:
            self.openings = [[replace(fact, readable=fact.readable and not fact.step.last) for fact in runs[-1][:200]]]
        self.algorithms = [a for a in algorithms if a.backup != "one-step"] if spreads else list(algorithms)
        self.algorithms = self.algorithms or list(algorithms)
        self.multi_step = spreads
        self.best: Diagnosis | None = None
        self._progress, self._effort = -1, 0

    def _plans(self) -> Iterator[tuple[Algorithm, int, Source, Source]]:
        """Simpler accounts first: known parameters before fitted ones, and fewer faults before more."""
        alphas, gammas = self.knowledge.known.get("alpha", []), self.knowledge.guesses("gamma")
        others = self.knowledge.guesses("gamma", always=True)[len(gammas) :]
        rounds = [
            (0, alphas, gammas),
            (1, alphas, gammas),
            (0, _CLOCKS, gammas),
            (0, alphas, others),
            (1, _CLOCKS, gammas[:6]),
        ]
        if not self.knowledge.known.get("gamma"):
            rounds[1:3] = rounds[2], rounds[1]
        constants = [source for source in self.knowledge.guesses("alpha", always=True) if source.guessed]
        rounds.insert(len(rounds) - (not alphas), (1, constants[1:], gammas[:6]))
        if self.runs[-1][0].step.counts:
            rounds.insert(1 if self.multi_step else len(rounds), (0, _COUNTED, gammas))
            rounds.append((1, _COUNTED, gammas[:2]))
        rounds += [(2, alphas[:1], gammas[:2]), (0, _CLOCKS, others)]
        # With no faults allowed the tolerance is coarse, and then a fitted step size could hide anything.
        for size, alpha_sources, gamma_sources in rounds if self.most_faults else rounds[:1]:
            for rank, algorithm in enumerate(self.algorithms if size <= self.most_faults else ()):
                if size == 0 or self.multi_step or algorithm.backup == "one-step" or (rank == 0 and size == 1):
                    yield from ((algorithm, size, *pair) for pair in product(alpha_sources, gamma_sources))

    def _last_plans(self) -> Iterator[tuple[Algorithm, int, Source, Source]]:
        """A fault that shows only now and then lets many accounts open well, and those use up the effort."""
        is_cut_short = self._effort > _MOST_EFFORT_ON_FAULTS and self.most_faults and not self.multi_step
        if is_cut_short and self.best and (model := self.best.model).clock in (None, "constant"):
            self.openings = [[fact for fact in facts if not fact.step.is_at_an_end] for facts in self.runs]
            self._effort = 0
            yield from ((algorithm, 1, model.alpha, model.gamma) for algorithm in filter(one_step, self.algorithms))

    def _models(self) -> Iterator[Model]:
        for algorithm, size, alpha, gamma in chain(self._plans(), self._last_plans()):
            if self._effort > (_MOST_EFFORT_ON_FAULTS if size else _MOST_EFFORT):
                continue
            sets = list(fault_sets(algorithm, "step", size))
            variants = [m for m in _variants(algorithm, self.knowledge, alpha, gamma) if not (size and m.epsilon.clock)]
            for model in variants[: (None, 12, 1 + 2 * traced(algorithm))[size]]:
                for table in (None, 0, 1) if size == 1 and algorithm.tables == 2 else (None,):
                    yield from (replace(model, faults=faults, faulty_table=table) for faults in sets)

    def _note(self, replay: Replay, mismatch: Mismatch, opened: bool) -> None:
        model = replay.model
        progress = opened * 10**6 + (0 if model.clock and not opened else replay.confirmed)
        if progress > self._progress and (opened or not model.faults):
            self.best, self._progress = Diagnosis(replay, mismatch), progress

    def _completed(self, model: Model) -> Replay | None:
        """Add faults of the episode's end for as long as they carry the replay further."""
        queue: list[tuple[tuple[Fault, ...], int]] = [((), -1)]
        for added, reached in queue:
            replay = Replay(replace(model, faults=model.faults + added))
            mismatch = replay.first_mismatch(self.runs)
            self._effort += replay.replayed
            if mismatch is None:
                return replay if _is_sound(replay) else None
            if not added:
                self._note(replay, mismatch, opened=True)
            if self._effort > _MOST_EFFORT:
                break
            # Two faults may first show on the same step, so one alone is allowed to make no headway.
            if (replay.confirmed > reached or len(added) == 1) and len(added) < 3:
                ends = [fault for (fault,) in fault_sets(model.algorithm, "end", 1) if fault not in added]
                # Only a fault that is remembered, such as a leaking trace, can show in mid-episode.
                suspects = [fault for fault in ends if mismatch.fact.step.is_at_an_end or not fault.hooks]
                queue += [((*added, fault), replay.confirmed) for fault in suspects]
        return None

    def diagnose(self, check_time: Callable[[], None]) -> Diagnosis | None:
        for number, model in enumerate(self._models()):
            if number % 200 == 0:
                check_time()
            replay = Replay(model)
            if mismatch := replay.first_mismatch(self.openings):
                self._note(replay, mismatch, opened=False)
            elif (not model.clock or _is_sound(replay) or not replay.confirmed) and (whole := self._completed(model)):
                return Diagnosis(whole)
            self._effort += replay.replayed
        return self.best
