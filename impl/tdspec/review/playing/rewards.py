"""Seeing what a learner makes of the reward inside calls that are over before its next step."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real
from types import FrameType
from typing import Any

from tdspec.review.origin import is_local
from tdspec.review.playing.scope import Locator
from tdspec.review.playing.tracing import tracing
from tdspec.review.roles import part_of


@contextmanager
def noting_rewards(noted: dict[Locator, float]) -> Iterator[None]:
    """As each function returns, note its variables that are named as a reward, and its result if it is so named."""

    def on_event(frame: FrameType, event: str, result: Any) -> Any:
        if event == "return":
            values = {name: value for name, value in frame.f_locals.items() if part_of(name) == "reward"}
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
