"""Following a learner from call to call, without disturbing a debugger or a coverage tool for good."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def tracing(trace: Callable[..., Any]) -> Iterator[None]:
    outer = sys.gettrace()
    sys.settrace(trace)
    try:
        yield
    finally:
        sys.settrace(outer)
