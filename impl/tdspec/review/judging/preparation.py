"""One short run, closely watched, to settle what must be read or set in all the others."""

from tdspec.review.judging.readings import shaped_rewards
from tdspec.review.playing.player import Player
from tdspec.review.playing.recording import Recording
from tdspec.review.playing.scope import Locator
from tdspec.review.playing.tapes import usual_rewards_tape
from tdspec.review.roles import role_of
from tdspec.review.subjects.values import PROBES

_HIGH_EPSILON = 0.9


def _values(recording: Recording, locator: Locator) -> list[float]:
    return [step.later_readings[locator] for step in recording.transitions if locator in step.later_readings]


def _follows_reward(recording: Recording, locator: Locator) -> bool:
    """Whether the reward alone decides its value in mid-episode."""
    pairs = {(step.reward, step.later_readings.get(locator)) for step in recording.transitions if not step.is_at_an_end}
    return len(pairs) == len(dict(pairs)) and len({value for _, value in pairs}) > 2


def prepare(player: Player, seed: int) -> None:
    named = player.watched
    others = [
        locator for locator in player.survey.numbers if not (locator.route or role_of(locator.name) or locator in named)
    ]
    player.looks_inside, player.watched = True, named + others
    recording = player.play(usual_rewards_tape(len(player.habits.states), seed), player.candidates)
    inner = dict.fromkeys(
        key for step in recording.transitions for key in step.later_readings if key not in player.watched
    )
    shaped = set(shaped_rewards(recording))
    # One that is steady in this short run may yet change with further visits, unless it is a known one passed on.
    known = {PROBES["alpha"], *(n for key, n in player.survey.numbers.items() if role_of(key.last_name) == "alpha")}
    step_sizes = [key for key in inner if role_of(key.name) == "alpha" and set(_values(recording, key)) - known]
    if any(key.name.lower() == "cost" for key in (*named, *inner)):
        player.notes["takes_costs"] = True
    player.looks_inside = bool(step_sizes or shaped & inner.keys())
    player.watched = named + step_sizes + [key for key in others if key in shaped and _follows_reward(recording, key)]
    # While ε is near 1, no greedy choice can be told from a random one.
    for locator in named:
        values = _values(recording, locator)
        if role_of(locator.last_name) == "epsilon" and values and _HIGH_EPSILON < values[-1] < values[0] <= 1:
            player.habits.settings[locator] = PROBES["epsilon"]
