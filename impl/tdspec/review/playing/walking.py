"""Walking a real environment, to see its actions, some of its states and the shape of its step."""

import copy
import pickle
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from enum import EnumType
from numbers import Integral, Real
from typing import Any

import gymnasium
import numpy as np

from tdspec.review.errors import ADAPTER_ADVICE, Inconclusive
from tdspec.review.playing.chart import Chart
from tdspec.review.playing.endings import is_terminal, key_of, named_terminals
from tdspec.review.playing.records import record_of
from tdspec.review.playing.worlds import BARE, GYMNASIUM, OLD_GYM, STATES, Sample, World, has_flag
from tdspec.review.roles import part_of, role_of

_WALK = 600
_MOST_STARTS = 60
_ENOUGH_ENDINGS = 20  # to give up looking for a state in which episodes only end
_LISTINGS = ("act", "action", "move", "moves", "dir", "direction", "directions")


def _is_listing(value: Any) -> bool:
    return isinstance(value, EnumType | dict | list | tuple)


def listed_actions(*owners: Any) -> Iterator[list[Any]]:
    """Each list of action labels that an environment, an agent or a module declares."""
    for owner in owners:
        for name in dir(owner):
            is_listing = name.lower() in _LISTINGS and _is_listing(getattr(owner, name, None))
            if is_listing or role_of(name) in ("actions", "action-count"):
                with suppress(Exception):
                    value = getattr(owner, name)
                    value = value() if callable(value) and not isinstance(value, type) else value
                    value = getattr(value, "n", value)
                    yield list(range(value) if isinstance(value, Integral) else value)


def actions_of(*owners: Any) -> list[Any]:
    return next(listed_actions(*owners), [])


def _legal(env: Any, observation: Any, info: dict[str, Any], actions: list[Any]) -> tuple[bool, ...] | None:
    if len(info.get("action_mask", ())) == len(actions):
        return tuple(map(bool, info["action_mask"]))
    for name in dir(type(env)):
        if "action" in name.lower() and (part_of(name) == "mask" or name in ("actions", "get_actions")):
            for arguments in ((observation,), ()):
                with suppress(Exception):
                    answer = list(getattr(env, name)(*arguments))
                    return tuple(map(bool, answer)) if "mask" in name else tuple(a in answer for a in actions)
    return None


def _current_state(env: Any) -> Any:
    """From an environment that has to be asked."""
    for name in dir(env):
        if re.fullmatch("(?i)(?:get|current|get_?current)?_?(?:state|observation)|observe", name):
            value = getattr(env, name)
            with suppress(TypeError):
                return value() if callable(value) else value
    return None


def _fields(env: Any) -> dict[str, bytes]:
    fields = {}
    for name, value in vars(env).items():
        # Restoring a generator would repeat its draws.
        if not any(word in type(value).__module__ for word in ("random", "gymnasium", "tdspec.")):
            with suppress(Exception):
                fields[name] = pickle.dumps(value)
    return fields


def _places(env: Any) -> dict[str, bytes]:
    """Where the agent is in a library's environment, for a learner that asks and does not observe."""
    return {name: pickle.dumps(value) for name, value in vars(env).items() if re.search("_(?:pos|dir|loc)", name)}


def _parts(result: Sequence[Any], first: Any, hinted: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
    """The meaning of each item that step returns: as the subject names them, or else by their types."""
    for parts in hinted:
        if len(parts) == len(result):
            return parts
    usual = {5: GYMNASIUM, 4: OLD_GYM, 3: BARE, 2: BARE[:2]}[len(result)]
    if isinstance(result[0], Real) and not (isinstance(first, Real) and isinstance(result[1], Real)):
        return ("reward", "state", *usual[2:])
    return (
        ("state", "reward", "terminated", "truncated") if isinstance(result[-1], bool) and usual == OLD_GYM else usual
    )


def _spread(samples: list[Sample]) -> list[Sample]:
    """Continuous observations are picked far apart, so that they fall in different bins."""
    if np.asarray(samples[0].observation, dtype=object).ndim != 1 or not isinstance(
        samples[0].observation[0], float | np.floating
    ):
        return samples[:STATES]
    points = np.array([sample.observation for sample in samples], dtype=float)
    points /= points.std(axis=0) + 1e-12
    chosen = [0]
    while len(chosen) < min(STATES, len(samples)):
        chosen.append(int(np.linalg.norm(points[:, None] - points[chosen], axis=2).min(axis=1).argmax()))
    return [samples[place] for place in chosen]


def _listed_terminals(env: Any) -> Iterator[tuple[Any, float]]:
    """A random walk seldom reaches a distant goal, but toy environments list their transitions."""
    with suppress(Exception):
        for row in getattr(env, "unwrapped", env).P.values():
            yield from ((state, gain) for outcomes in row.values() for _, state, gain, done in outcomes if done)


def walked_world(
    name: str, env: Any, step: Callable[[Any, Any], Any], reset: Callable[[], Any], actions: list[Any],
    hinted: Sequence[tuple[str, ...]] = (), owners: Sequence[Any] = (),
) -> World:  # fmt: skip
    """Walk a real environment at random and keep some of what it shows. `step` takes the state and the action.

    An environment of the subject's own has `owners`: the object and the module that define it.
    """
    if len(actions) < 2:
        raise Inconclusive(
            "environment-unknown", f"{name} has no finite set of actions that could be found.", ADAPTER_ADVICE
        )
    world, chart, own = World(name, [], actions), Chart(), bool(owners)
    world.has_time_limit = not own or isinstance(env, gymnasium.Wrapper) or bool(getattr(env, "spec", None))
    seen: dict[str, Sample] = {}
    starts: dict[str, Sample] = {}
    opening_info: dict[str, Any] = {}

    def sample(observation: Any, info: Any) -> Sample:
        # Any state may open an episode, so each shows what reset does.
        info = {**opening_info, **info} if isinstance(info, dict) else dict(opening_info)
        return Sample(
            copy.deepcopy(observation),
            _legal(env, observation, info, actions),
            info,
            {} if env is None else _fields(env) if own else _places(env.unwrapped),
        )

    over, endings = True, 0
    paid: dict[bool, set[float]] = {True: {gain for _, gain in _listed_terminals(env)}, False: set()}
    parts: tuple[str, ...] | None = None
    for turn in range(_WALK * 8):
        if turn > _WALK and (world.terminal or endings > _ENOUGH_ENDINGS or not own or len(seen) > _WALK / 2):
            break
        if over:
            first = reset()
            world.reset_has_info = isinstance(first, tuple) and len(first) == 2 and isinstance(first[1], dict)
            state, info = first if world.reset_has_info else (first, {})
            if isinstance(first, tuple) and isinstance(first[-1], bool) and isinstance(first[0], tuple | list):
                state, world.reset_extras = first[0], first[1:]
            if state is None or world.gives_only_reward:
                world.reset_hides_state |= key_of(state) != key_of(state := _current_state(env))
            opening_info, start = info, state
            if len(starts) < _MOST_STARTS and key_of(state) not in starts:
                starts[key_of(state)] = sample(state, info)
        if (key := key_of(state)) not in seen:
            seen[key] = sample(state, info)
        legal = seen[key].legal or [True] * len(actions)
        options = [number for number, allowed in enumerate(legal) if allowed]
        choice = chart.choose(key, options, is_lost=turn > _WALK)
        result = step(state, actions[choice])
        if isinstance(result, Real) and not world.gives_only_reward:
            # It has to be asked for its state, so what reset returned may have been something else.
            world.gives_only_reward, parts, over = True, BARE[:2], True
            seen.clear()
            starts.clear()
            continue
        result = (_current_state(env), result) if world.gives_only_reward else result
        if parts is None:
            world.record = record_of(result)
            parts = tuple(world.record.fields) if world.record else _parts(result, state, hinted)
        named = dict(zip(parts, world.record.unpacked(result) if world.record else result, strict=True))
        state, info = named["state"], named.get("info")
        world.has_time_limit |= isinstance(info, dict) and "TimeLimit.truncated" in info
        terminated = bool(named.get("terminated") or named.get("done"))
        terminated = terminated if has_flag(parts) else is_terminal(owners, state, start)
        endings += terminated
        paid[terminated].update([float(named["reward"])] if isinstance(named["reward"], Real) else [])
        chart.note(key, choice, key_of(state))
        over = terminated or bool(named.get("truncated"))
        world.ends_in_play |= bool(named.get("terminated")) and not own and key_of(state) in seen
        # A done flag may also be a step limit, which stops on an ordinary state.
        if terminated and not world.terminal and key_of(state) not in seen:
            world.terminal, world.terminal_reward = sample(state, info), named["reward"]
    if not world.terminal and (listed := next(_listed_terminals(env), None)):
        world.terminal, world.terminal_reward = Sample(listed[0]), listed[1]
    if parts and not has_flag(parts) and not world.terminal:
        world.terminal = next(map(Sample, named_terminals(owners, start)), None)
        if not world.terminal:
            message = f"The step of {name} returns no end flag, and no terminal state could be found."
            raise Inconclusive("environment-unknown", message, ADAPTER_ADVICE)
    world.samples = _spread([sample for key, sample in seen.items() if key != "None"])
    world.starts = list(starts.values())
    world.end_rewards = paid[True] - paid[False]
    world.parts = parts if own else None
    return world
