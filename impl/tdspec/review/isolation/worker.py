"""The caller's end of a supervisor."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from threading import Lock
from typing import Any, Self

from tdspec.errors import UsageError
from tdspec.review.isolation.limits import Limits, Stopped

# One thread each, since jobs run side by side; no windows; and one order for sets, so that a seed fixes the verdict.
_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "MPLBACKEND": "agg",
    "SDL_VIDEODRIVER": "dummy",
    "PYTHONHASHSEED": "0",
    "PYTHONIOENCODING": "utf-8:replace",
}


class Worker:
    """Calls `function`, named as `module:name`, on one job at a time. Arguments and answers are JSON values.

    `preload` names further modules to import once rather than in every job.
    """

    def __init__(self, function: str, limits: Limits, preload: Sequence[str] = ()) -> None:
        self._setup = json.dumps({"function": function, "limits": asdict(limits), "preload": list(preload)})
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False
        self._lock = Lock()

    def run(self, **arguments: Any) -> Any:
        """The function's answer. Raises `Stopped` if there was none, and passes on a `UsageError`."""
        with self._lock:
            if self._closed:
                raise Stopped("interrupted", "The check was interrupted.")
            if self._process is None or self._process.poll() is not None:
                self._process = self._start()
            process = self._process
            assert process.stdin and process.stdout
            with suppress(OSError):
                process.stdin.write(json.dumps(arguments).encode() + b"\n")
                process.stdin.flush()
        line = process.stdout.readline()
        if not line.endswith(b"\n"):
            raise Stopped("crashed", f"The process that watched it ended, with status {process.wait()}.")
        reply = json.loads(line)
        if "usage" in reply:
            raise UsageError(reply["usage"])
        if "stopped" in reply:
            raise Stopped(*reply["stopped"])
        return reply["answer"]

    def close(self) -> None:
        """End any job under way and wait until its processes are gone. Safe from another thread."""
        with self._lock:
            self._closed = True
            if self._process and self._process.stdin:
                with suppress(OSError):
                    self._process.stdin.close()
                self._process.wait()

    def _start(self) -> subprocess.Popen[bytes]:
        # -P keeps a submission called random.py in the current folder from shadowing the library.
        # A session of its own keeps Ctrl-C for the caller, who then closes the worker in good order.
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "tdspec.review.isolation.supervisor", self._setup],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ENVIRONMENT,
            start_new_session=True,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
