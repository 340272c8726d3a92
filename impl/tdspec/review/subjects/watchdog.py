"""Interrupting code that runs too long, from any thread and on any platform."""

import ctypes
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from tdspec.review.errors import Overdue
from tdspec.review.playing.walking import walked_world

_TICK = 0.05


class Watchdog:
    """Raises `Overdue` in the reviewing thread, but only inside `watching`."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._cpu_deadline = time.process_time() + seconds
        # A busy machine must not change a verdict, so the clock on the wall is only a backstop.
        self._deadline = time.monotonic() + 10 * seconds
        self._cpu_limit: float | None = None
        self._armed = False
        self._reviewer = threading.get_ident()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> Watchdog:
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._armed = False
        self._done.set()
        self._thread.join()

    @property
    def expired(self) -> bool:
        return time.process_time() > self._cpu_deadline or time.monotonic() > self._deadline

    @property
    def is_half_spent(self) -> bool:
        return time.process_time() > self._cpu_deadline - self.seconds / 2

    @contextmanager
    def watching(self, cpu_seconds: float | None = None) -> Iterator[None]:
        """`cpu_seconds` is a further limit for this block, which imports and walks do not count against."""
        if self.expired:
            raise Overdue
        outer = self._armed, self._cpu_limit
        self._armed, self._cpu_limit = True, cpu_seconds and time.process_time() + cpu_seconds
        try:
            yield
        finally:
            self._armed, self._cpu_limit = outer

    def _is_setting_up(self) -> bool:
        frames = traceback.walk_stack(sys._current_frames()[self._reviewer])
        return any("importlib" in f.f_code.co_filename or f.f_code is walked_world.__code__ for f, _ in frames)

    def _watch(self) -> None:
        before = time.process_time()
        while not self._done.wait(_TICK):
            now = time.process_time()
            if self._cpu_limit and self._is_setting_up():
                self._cpu_limit += now - before
            before = now
            if (self.expired or (self._cpu_limit and now > self._cpu_limit)) and self._armed:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self._reviewer), ctypes.py_object(Overdue))
