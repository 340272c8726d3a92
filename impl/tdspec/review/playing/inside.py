"""Seeing what a learner makes of the reward and the step size inside calls that are over before its next step."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real
from types import FrameType
from typing import Any

from tdspec.review.origin import is_local
from tdspec.review.playing.scope import Locator
from tdspec.review.playing.tracing import tracing
from tdspec.review.roles import part_of, role_of


def _is_of_interest(name: str) -> bool:
    return part_of(name) == "reward" or role_of(name) == "alpha"


@contextmanager
def looking_inside(noted: dict[Locator, float]) -> Iterator[None]:
    """As each function returns, note its variables that are named as either, and a result that is a reward."""

    def on_event(frame: FrameType, event: str, result: Any) -> Any:
        if event == "return":
            values = {name: value for name, value in frame.f_locals.items() if _is_of_interest(name)}
            values |= {"shaped_reward": result} if re.search("(?i)reward|shap", frame.f_code.co_name) else {}
            for name, value in values.items():
                if isinstance(value, Real):
                    noted[Locator(frame.f_code.co_qualname, False, name)] = float(value)
        return on_event

    def on_call(frame: FrameType, event: str, argument: Any) -> Any:
        frame.f_trace_lines = False
        return on_event if is_local(frame.f_code.co_filename) else None

    with tracing(on_call):
        yield
