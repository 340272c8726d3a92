"""The policy for a loop that leaves the choice of action to its caller."""

import random
from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np

from tdspec.reference.policies import epsilon_greedy_policy
from tdspec.review.subjects.values import PROBES


def supplied_policies(actions: list[Any]) -> tuple[Callable[..., Any], ...]:
    """One that returns an action, and one that returns probabilities.

    Where it is handed a table and a state it is ε-greedy, so that being handed the wrong state shows.
    """

    def chances(*arguments: Any, **keywords: Any) -> np.ndarray:
        given = [*arguments, *keywords.values()]
        tables = [value for value in given if isinstance(value, np.ndarray) and value.shape[1:] == (len(actions),)]
        states = [value for value in given if isinstance(value, Integral)]
        row = tables[0][int(states[0])] if tables and states else np.zeros(len(actions))
        return np.array(epsilon_greedy_policy(row.tolist(), PROBES["epsilon"]))

    def action(*arguments: Any, **keywords: Any) -> Any:
        return random.choices(actions, chances(*arguments, **keywords).tolist())[0]

    return action, chances
