"""Tapes: scripted states, rewards and end flags, played whatever actions the learner takes."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

TERMINAL = -1  # the state in which the learner's own environment ends, where it has one


@dataclass(frozen=True)
class Step:
    """`start` is where an episode begins if the learner resets just before this step."""

    start: int
    reward: float
    next_state: int
    terminated: bool = False
    truncated: bool = False

    @property
    def ends_episode(self) -> bool:
        return self.terminated or self.truncated


Rows = Sequence[Sequence[float]]


@dataclass(frozen=True)
class Tape:
    """`plants` are tables, each a row per state, written into the learner before the step with that number."""

    steps: tuple[Step, ...]
    seed: int
    plants: tuple[tuple[int, Sequence[Rows]], ...] = ()
    elsewhere: float | None = None  # planted in all other rows, to reach a terminal one whose place is unknown


def calibration_tape(states: int, length: int, seed: int) -> Tape:
    """An episode of self-loops in each state, so that whatever changes in it belongs to that state."""
    steps = [
        Step(state, (1 if state % 3 == 1 else -1) * (40.37 + state + turn), state, terminated=turn == length - 1)
        for state in range(states)
        for turn in range(length)
    ]
    return Tape(tuple(steps), seed)


def random_tape(states: int, episode_lengths: Sequence[int], seed: int) -> Tape:
    """Episodes end in every way in turn, on states that also occur in play. Values swing from side to side of zero."""
    draw = random.Random(seed)
    steps: list[Step] = []
    for episode, length in enumerate(episode_lengths):
        start = draw.randrange(states)
        terminated, truncated = ((True, False), (False, True), (True, False), (True, True), (False, True))[episode % 5]
        for turn in range(length):
            centre = (-2, 1)[len(steps) // 150 % 2]
            reward = round(centre + draw.uniform(-5, 5), 2)
            last = turn == length - 1
            steps.append(Step(start, reward, draw.randrange(states), terminated and last, truncated and last))
    return Tape(tuple(steps), seed)


def usual_rewards_tape(states: int, seed: int) -> Tape:
    """The rewards that code looks out for, each in mid-episode and at each kind of end."""
    draw = random.Random(seed)
    ends = ((False, False), (True, False), (False, False), (False, True))
    rewards = (0.0, 1.0, -1.0, 2.0, -3.0, 10.0, 0.5, -10.0)
    return Tape(tuple(Step(0, reward, draw.randrange(states), *end) for reward in rewards for end in ends), seed)
