"""The training loop that the reviewer supplies for an agent, or a bare update function, that has none."""

import random
import re
from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np

from tdspec.review.errors import ADAPTER_ADVICE, Inconclusive
from tdspec.review.playing.cells import changes, contents, write_cell
from tdspec.review.playing.deck import plain_action
from tdspec.review.playing.walking import actions_of
from tdspec.review.playing.worlds import GYMNASIUM
from tdspec.review.roles import part_of, role_of
from tdspec.review.signatures import EMPTY, call, parameters_of
from tdspec.review.subjects import methods
from tdspec.review.subjects.arguments import DEAD_END, Binder, Config
from tdspec.review.subjects.formulas import on_whole_states, standard_form, state_components
from tdspec.review.subjects.outline import code_of, names_in
from tdspec.review.subjects.values import PROBES

ZERO_DISCOUNTS = {"discount_t", "gamma_t"}


class Call:
    """A function whose other arguments are bound, ready for the parts of a transition."""

    def __init__(self, function: Any, parts: dict[str, str], binder: Binder) -> None:
        self.function, self.parts, self.parameters = function, parts, parameters_of(function)
        self.bound = binder.arguments(function, tuple(parts))

    def __call__(self, transition: dict[str, Any], tables: dict[str, Any] | None = None) -> Any:
        given = {
            name: transition[part] for name, part in self.parts.items() if transition.get(part, EMPTY) is not EMPTY
        }
        # The discount of one transition is zero where the episode has terminated.
        given |= {name: 0.0 for name in ZERO_DISCOUNTS & self.bound.keys() if transition.get("terminated")}
        return call(self.function, self.bound | given | (tables or {}), self.parameters)


def _act_parts(function: Any) -> dict[str, str]:
    names = [entry.name for entry in parameters_of(function) if entry.default is EMPTY or part_of(entry.name) == "mask"]
    parts = {name: f"next_{part}" for name in names if (part := part_of(name)) in ("state", "mask", "info", "episode")}
    return parts if "next_state" in parts.values() else parts | dict.fromkeys(names[:1], "next_state")


def _mask(name: str, info: dict[str, Any], count: int) -> Any:
    mask = info.get("action_mask", np.ones(count, dtype=np.int8)).astype(bool)
    return mask if "mask" in name.lower() else np.flatnonzero(mask).tolist()


class Driver:
    """Calls the learner as its author's loop would. `notes` says what this shows about the learner."""

    def __init__(self, binder: Binder, agent: Any, update: Callable[..., Any], notes: dict[str, Any]) -> None:
        self.binder, self.agent, self.notes = binder, agent, notes
        self.components = state_components(update)
        update = standard_form(update, binder.stage.choices)
        parts = methods.transition_parts(update)
        if "mask" in parts and not {"done", "terminated"} & set(parts.values()):
            parts["mask"] = "continuing"  # with no end flag beside it, the word means 1 - done
        self.learn = Call(update, parts, binder)
        notes["takes_costs"] = any(part == "reward" and "cost" in name.lower() for name, part in parts.items())
        self.takes = set(parts.values())
        # A method named for acting that also takes a reward has to see the first state too.
        self.remembers = methods.sounds_like_acting(getattr(update, "__name__", ""))
        self.sentinel = methods.sentinel_of(update, parts)
        self.act = None
        if agent is not None and (names := methods.act_methods(agent, "state" not in self.takes)):
            name = binder.stage.choices.pick("policy", [*names[:3], None])
            notes["unplayed"] = None if name else next(filter(methods.is_surely_a_policy, names), None)
            act = name and getattr(agent, name)
            if act and self.components:
                act = on_whole_states(act, [entry.name for entry in parameters_of(act)][: len(self.components)])
            self.act = act and Call(act, _act_parts(act), binder)
        if notes.get("unplayed") and "action" not in self.takes and not self.remembers:
            message = f"It learns about the action that {notes['unplayed']} chose, and that could not be called."
            raise Inconclusive(
                "policy-not-run", message, f"Give it what it needs with --set NAME=VALUE. {ADAPTER_ADVICE}"
            )
        self.start = getattr(agent, start) if (start := agent is not None and methods.start_method(agent)) else None
        self.episode = 0
        self.boundaries = (
            [getattr(agent, name) for name in methods.boundary_methods(agent)] if agent is not None else []
        )
        self.mask_name = next(
            (name for c in (self.learn, self.act) if c for name, p in c.parts.items() if "mask" in p), ""
        )
        if (
            self.act
            and self.takes & {"mask", "next_mask"}
            and not {"next_mask", "next_info"} & set(self.act.parts.values())
        ):
            self.act = None  # only its caller can keep it to the legal actions
        binder.stage.masked = bool(self.mask_name) or (binder.stage.masked and "info" in self.takes)
        self.table_names = [name for name in self.learn.bound if role_of(name) == "table"]
        # A Double Q update with no coin of its own leaves it to its caller to swap the tables.
        code = code_of(update)
        has_coin = "coin" in self.takes or (
            code
            and any(re.search("rand|choice|rng|flip|coin", name) for name in names_in(code) | set(code.co_varnames))
        )
        self.needs_coin = len(self.table_names) == 2 and not has_coin
        self.draw = random.Random(binder.stage.seed + 3)
        notes.update(
            acts=bool(self.act), sees_ends=bool(self.takes & {"done", "terminated", "continuing"} or self.boundaries)
        )
        notes["conventions"] = {"terminal-by-state"} if self.sentinel else set()

    def choose(self, state: Any, info: dict[str, Any]) -> Any:
        actions = self.binder.actions
        if self.act:
            mask = _mask(self.mask_name, info, len(actions))
            return self.act({"next_state": state, "next_info": info, "next_mask": mask, "next_episode": self.episode})
        return actions[self.draw.choice(_mask("", info, len(actions)))]

    def first_action(self, state: Any, info: dict[str, Any]) -> Any:
        """An agent with one method, which both learns and acts, is shown the first state with no reward."""
        if self.act and not self.act.parts:
            vars(self.agent).update({name: state for name in vars(self.agent) if part_of(name) == "state"})
        if self.start and (action := self.start(state)) is not None:
            self.notes["acts"] |= not self.takes & {"state", "action"}
            return action
        if (self.act and not self.remembers) or self.takes & {"state", "action"}:
            return self.choose(state, info)
        self.notes["acts"] = True
        flags = dict.fromkeys(("done", "terminated", "truncated"), False)
        opening = {"next_state": state, "reward": 0.0, "info": info, "continuing": True, "episode": self.episode}
        return self.learn(opening | flags)

    def _tables(self) -> dict[str, Any]:
        held = {
            name: value
            for name, value in getattr(self.agent, "__dict__", {}).items()
            if role_of(name) == "table" or name.lstrip("_")[:1] in ("q", "Q")
        }
        return held | {name: self.learn.bound[name] for name in self.table_names}

    def _picture(self) -> list[Any]:
        return [contents(table) for table in self._tables().values()]

    def _changed(self, before: list[Any]) -> bool:
        pairs = [
            (old, new) for old, new in zip(before, self._picture(), strict=False) if not (old is None or new is None)
        ]
        moved = [changes(*sides) for pair in pairs for sides in (pair, pair[::-1])]
        return any(old is not None or new for cells in moved for old, new in cells.values())

    def between_episodes(self) -> None:
        """A `reset` may mean a new episode or a new run. One that is seen to wipe the table is not called again."""
        self.episode += 1
        # Traces that are passed in belong to the caller, who clears them.
        for name in filter(lambda name: role_of(name) == "traces", self.learn.bound):
            self.learn.bound[name] = self.binder.new_table()
        for method in self.boundaries:
            if method.__name__ != "reset" or self.binder.stage.choices.pick("reset", (True, False)):
                before = self._picture()
                method()
                if self._changed(before) and method.__name__ == "reset":
                    raise RuntimeError("reset() clears the table")

    def update(self, transition: dict[str, Any]) -> Any:
        """Apply the update, and store what it returns if it stores nothing itself."""
        before = None if self.notes.get("in_place") else self._picture()
        heads = self.draw.random() < 0.5
        names = self.table_names[:: -1 if heads and self.needs_coin else 1]
        tables = {name: self.learn.bound[held] for name, held in zip(self.table_names, names, strict=True)}
        result = self.learn(transition | {"coin": heads, "episode": self.episode}, tables)
        if not before or result is None:
            return result
        items = list(result) if isinstance(result, tuple) else [result]
        returned = [item for item in items if contents(item) is not None]
        if self._changed(before):
            self.notes["in_place"] = not returned
        if returned:
            self.learn.bound.update(zip(names, returned, strict=False))
            self.notes["conventions"].add("returns-table")
        elif not self.notes.get("in_place") and np.ndim(items[0]) == 0 and not isinstance(items[0], Integral):
            self._store(float(items[0]), transition["state"], transition["action"], names)
        return result

    def _store(self, number: float, state: Any, action: Any, names: list[str]) -> None:
        name = (names or list(self._tables()))[0]
        table = self._tables()[name]
        path = ((state, action),) if isinstance(table, dict) and (state, action) in table else (state, action)
        kind = "value"
        if "alpha" not in self.binder.values.passed and self.agent is None:
            kind = "target" if "target" in self.learn.function.__name__ else "error"
            old = float(table[path[0]] if len(path) == 1 else table[state][action])
            number = old + PROBES["alpha"] * (number - old if kind == "target" else number)
        self.notes["conventions"].add(f"returns-{kind}")
        if hasattr(table, "at") and not hasattr(table, "loc"):
            self.learn.bound[name] = table.at[path].set(number)
        else:
            write_cell(table, path, number)

    def ending(self) -> dict[str, Any]:
        """What stands for the next state or action when the episode has terminated."""
        is_asking = self.binder.was_asked_for_actions and not (self.sentinel or self.notes["sees_ends"])
        if is_asking and "next_action" not in self.takes and self.binder.stage.choices.pick("dead end", (True, False)):
            self.notes["conventions"].add("terminal-by-state")
            return {"next_state": DEAD_END}
        return self.sentinel

    def chose_next(self, result: Any) -> bool:
        """Whether the update returned the action to take next."""
        is_label = isinstance(result, Integral | str) and not isinstance(result, bool)
        return is_label and "next_action" not in self.takes and plain_action(result) in self.binder.actions


def stepwise_loop(binder: Binder, agent: Any, update: Callable[..., Any], notes: dict[str, Any], module: Any) -> None:
    """The reviewer finds the table through this function's variables, `module` among them."""
    binder.stage.dialect = GYMNASIUM
    own_actions = actions_of(agent) if agent is not None else []
    if own_actions and own_actions != binder.actions and len(own_actions) > 1:
        binder.stage.invented_actions = own_actions
        del binder.env
    driver = Driver(binder, agent, update, notes)
    env = binder.tape_env(len(driver.components))
    given = driver.learn.bound  # noqa: F841
    binder.stage.begin()
    # With one flag, what to pass at a time limit is the caller's choice and not the learner's.
    binder.stage.deck.habits.hears_truncation = notes["hears_truncation"] = "truncated" in driver.takes  # type: ignore[union-attr]
    while True:
        driver.between_episodes()
        state, info = env.reset()
        action, over = driver.first_action(state, info), False
        while not over:
            count = len(binder.actions)
            next_state, gain, terminated, truncated, info = env.step(action)
            over = terminated or truncated
            step = {"state": state, "action": action, "reward": gain, "next_state": next_state, "info": info}
            step |= {"terminated": terminated, "done": terminated, "truncated": truncated, "continuing": not terminated}
            step["mask"] = step["next_mask"] = _mask(driver.mask_name, info, count)
            if "next_action" in driver.takes:
                step["next_action"] = driver.choose(next_state, info)
            if terminated:
                step |= driver.ending()
            result = driver.update(step)
            if not over:
                state = next_state
                action = result if driver.chose_next(result) else step.get("next_action", EMPTY)
                action = driver.choose(state, info) if action is EMPTY else action


def glue_loop(binder: Binder, agent: Any, prefix: str, notes: dict[str, Any]) -> None:
    """For agents with start, step and end methods, in the manner of RL-Glue."""
    binder.stage.dialect = GYMNASIUM
    notes.update(acts=True, sees_ends=True, hears_truncation=False, conventions=set())
    if setup := getattr(agent, f"{prefix}init", None):
        names = [entry.name for entry in parameters_of(setup)]
        setup(**({names[0]: Config(binder)} if len(names) == 1 else binder.arguments(setup)))
    start, step, end = (getattr(agent, prefix + name) for name in ("start", "step", "end"))
    reward_first = part_of(parameters_of(step)[0].name) == "reward"
    env = binder.tape_env(0)
    binder.stage.begin()
    binder.stage.deck.habits.hears_truncation = False  # type: ignore[union-attr]
    while True:
        action = start(env.reset()[0])
        while not (outcome := env.step(action))[2]:
            action = step(*outcome[1::-1] if reward_first else outcome[:2])
        end(outcome[1])
