"""What a tape must look like to pass for an environment: real observations, action labels and the shape of a step."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from tdspec.review.playing.records import Record

STATES = 6
GYMNASIUM = ("state", "reward", "terminated", "truncated", "info")
OLD_GYM = ("state", "reward", "done", "info")
BARE = ("state", "reward", "done")


def has_flag(parts: Sequence[str]) -> bool:
    return "done" in parts or "terminated" in parts


@dataclass(frozen=True)
class Sample:
    """One state, as the environment shows it."""

    observation: Any
    legal: tuple[bool, ...] | None = None
    info: dict[str, Any] = field(default_factory=dict)
    attributes: dict[str, bytes] = field(default_factory=dict)  # the environment's own fields, pickled


@dataclass
class World:
    """`parts` and `reset_has_info` are fixed by an environment of the subject's own, and otherwise found by trial."""

    name: str
    samples: list[Sample]
    actions: list[Any]
    terminal: Sample | None = None
    parts: tuple[str, ...] | None = None
    reset_has_info: bool = False
    reset_extras: tuple[Any, ...] = ()  # what follows the state, such as a reward of 0 and a flag
    reset_hides_state: bool = False  # reset returns nothing, or something else
    record: Record | None = None
    gives_only_reward: bool = False  # and is asked for its state
    terminal_reward: float | None = None
    end_rewards: set[float] = field(default_factory=set)  # those seen only at termination, which may stand for it
    has_time_limit: bool = True  # as any that is, or wraps, one of Gym's may have
    starts: list[Sample] = field(default_factory=list)  # some of the states that reset was seen to give
    invented: bool = False
    is_inline: bool = False  # it is written into the learner's loop
    ends_in_play: bool = False  # an episode was seen to terminate on an observation that also occurs in play

    @property
    def has_one_start(self) -> bool:
        """If so, it is the first sample."""
        return len(self.starts) < 2

    def varies(self, attribute: str) -> bool:
        return len({sample.attributes.get(attribute) for sample in (*self.samples, self.terminal) if sample}) > 1

    @property
    def ends_by_state(self) -> bool:
        """Whether nothing but the state says that an episode is over."""
        return bool(self.parts) and not has_flag(self.parts or ())

    @property
    def ends_on_sentinel(self) -> bool:
        """Whether episodes end on something that is no state at all, such as None."""
        end = self.terminal
        return bool(
            end and isinstance(end.observation, str | None) and not isinstance(self.samples[0].observation, str)
        )


def invented_world(actions: Sequence[Any], masked: bool, observations: Sequence[Any] = range(STATES)) -> World:
    """With masks, each state forbids one action."""
    samples = []
    for place, observation in enumerate(observations):
        legal = tuple(action != (place + 1) % len(actions) for action in range(len(actions))) if masked else None
        samples.append(Sample(observation, legal))
    return World("a plain tape", samples, list(actions), invented=True)
