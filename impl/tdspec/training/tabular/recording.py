"""A run's transitions, read from the learner's memory after each step, so that recording changes no compiled code."""

import numpy as np

from tdspec.training.tabular.memory import Memory
from tdspec.training.tabular.settings import Settings
from tdspec.training.tabular.targets import chooses_first

# `next_action` is −1 where none was chosen. `value` is the visited entry of table `table` after the step.
TRANSITION = np.dtype(
    [(name, np.int64) for name in ("episode", "state", "action")]
    + [("reward", float), ("next_state", np.int64), ("next_action", np.int64)]
    + [("terminated", bool), ("truncated", bool), ("table", np.int64), ("value", float)]
)


class Recorder:
    def __init__(self, settings: Settings) -> None:
        self._chooses_first = chooses_first(settings.plan.algorithm)
        self._episode = 0
        self._steps: list[tuple] = []

    def note(self, memory: Memory) -> None:
        lanes = memory.lanes[0]

        def lane(name: str) -> int:
            return lanes[name].item(0)

        over, terminated = lane("episode") > self._episode, bool(lane("terminated"))
        state, action, table = lane("last_state"), lane("last_action"), lane("table_offset") // int(memory.states)
        reached = (lane("final_state"), lane("final_action")) if over else (lane("state"), lane("action"))
        if terminated or (over and not self._chooses_first):
            reached = (reached[0], -1)
        row, column = (state, action) if memory.homes is None else memory.homes[state, action].tolist()
        value = memory.q[table * int(memory.states) + row, column]
        ends = (terminated, over and not terminated)
        self._steps.append((self._episode, state, action, lane("reward"), *reached, *ends, table, value))
        self._episode += over

    def transitions(self) -> np.ndarray:
        return np.array(self._steps, TRANSITION)
