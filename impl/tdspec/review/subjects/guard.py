"""Running somebody's code in this process, and leaving the process as it was. This is no security sandbox."""

import builtins
import contextlib
import io
import logging
import os
import random
import re
import shutil
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from tdspec.review.errors import Overdue
from tdspec.review.origin import is_local, is_local_module
from tdspec.review.playing.stage import Stage
from tdspec.review.subjects.retired import retired_attributes
from tdspec.review.subjects.standins import importer
from tdspec.review.subjects.watchdog import Watchdog

_ABSENT = object()
_set_data = SourceFileLoader.set_data
_LARGEST_DATA = 5_000_000
_OUTPUT_LIMIT = 50_000_000


class Flood(Overdue):
    """The subject prints without end."""


class _Sink(io.TextIOBase):
    encoding = "utf-8"
    written = 0

    def write(self, text: str) -> int:
        self.written += len(text) + 50
        if self.written > _OUTPUT_LIMIT:
            self.written = 0
            raise Flood
        return len(text)

    def reconfigure(self, **options: Any) -> None:
        pass


def _no_input(prompt: str = "") -> str:
    raise EOFError("input() waits for a person, and a review has none")


def _store_bytecode(loader: Any, path: str, *arguments: Any, **keywords: Any) -> None:
    """Leave no __pycache__ beside the subject."""
    if not is_local(loader.path):
        _set_data(loader, path, *arguments, **keywords)


class Guard:
    """What is patched for the length of one review."""

    def __init__(self, stage: Stage, watchdog: Watchdog, scratch: Path, undo: contextlib.ExitStack) -> None:
        self.stage, self.watchdog, self.scratch, self._undo = stage, watchdog, scratch, undo
        self.missing: set[str] = set()
        self.home: Path | None = None
        self._patched: set[tuple[int, str]] = set()

    def patch(self, owner: Any, name: str, value: Any) -> None:
        """Set an attribute until the review ends."""
        if (id(owner), name) not in self._patched:
            self._patched.add((id(owner), name))
            old = vars(owner).get(name, _ABSENT)
            self._undo.callback(lambda: delattr(owner, name) if old is _ABSENT else setattr(owner, name, old))
        setattr(owner, name, value)

    def patch_item(self, namespace: dict[str, Any], name: str, value: Any) -> None:
        old = namespace.get(name, _ABSENT)
        self._undo.callback(lambda: namespace.pop(name) if old is _ABSENT else namespace.update({name: old}))
        namespace[name] = value

    def seed(self, seed: int) -> None:
        """Seed the global generators, and every generator that will be made without a seed."""
        random.seed(seed)
        np.random.seed(seed % 2**32)
        self.patch(np.random.bit_generator, "randbits", random.Random(seed + 1).getrandbits)
        self.stage.reseed(seed)

    def restore_retired_names(self) -> None:
        for owner, name, value in retired_attributes():
            if name not in vars(owner):
                self.patch(owner, name, value)

    def move_in(self, path: Path, text: str) -> None:
        """Let a file import its neighbours and read the data beside it."""
        self.home = path.parent
        # np.loadtxt and its like look for a file before they open it.
        for name in set(re.findall(r"""["']([\w -]+\.(?:txt|csv|dat|map))["']""", text)):
            with contextlib.suppress(OSError):
                if (self.home / name).stat().st_size < _LARGEST_DATA:
                    shutil.copyfile(self.home / name, self.scratch / name)
        # At the end, so that a classmate's random.py shadows nothing.
        sys.path += map(str, path.parents[:3])
        sys.argv = [str(path)]
        for name, module in list(sys.modules.items()):
            neighbour = self.home / name.partition(".")[0]
            if _is_local(module) and (neighbour.is_dir() or neighbour.with_suffix(".py").exists()):
                del sys.modules[name]

    def opener(self) -> Callable[..., Any]:
        """An `open` that keeps the subject's writes in the scratch folder, so that no saved result is overwritten."""
        real = builtins.open

        def subject_open(file: Any, mode: str = "r", *arguments: Any, **keywords: Any) -> Any:
            if isinstance(file, str | Path) and file != os.devnull and _called_by_subject():
                if set(mode) & set("wax+"):
                    is_within = (place := Path(file).resolve()).is_relative_to(self.scratch.resolve())
                    file = place if is_within else self.scratch / place.name
                    file.parent.mkdir(parents=True, exist_ok=True)
                elif self.home and not os.path.exists(file):
                    file = self.home / file
            return real(file, mode, *arguments, **keywords)

        return subject_open


def _called_by_subject() -> bool:
    """Directly, or through a function such as np.save, but not while a library is being imported."""
    frame: Any = sys._getframe(2)
    for _ in range(8):
        if frame is None or "importlib" in frame.f_code.co_filename:
            return False
        if is_local(frame.f_code.co_filename):
            return True
        frame = frame.f_back
    return False


def _is_local(module: Any) -> bool:
    if type(module) is not type(sys) or module.__name__ == "__main__":
        return False
    # A package with no __init__.py has folders but no file.
    return is_local_module(module) or any(map(is_local, getattr(vars(module).get("__path__"), "_path", ())))


def _restore_mapping(mapping: Any, saved: dict[str, Any]) -> None:
    for key in mapping.keys() - saved.keys():
        del mapping[key]
    mapping.update(saved)


def _restore_modules(before: dict[str, Any]) -> None:
    """Libraries stay loaded, because extension modules cannot be imported twice."""
    for name in [name for name in sys.modules if name not in before and _is_local(sys.modules[name])]:
        del sys.modules[name]
    sys.modules.update(before)


@contextlib.contextmanager
def guarded(stage: Stage, seconds: float) -> Iterator[Guard]:
    with contextlib.ExitStack() as undo:
        scratch = Path(undo.enter_context(tempfile.TemporaryDirectory(prefix="tdspec-", ignore_cleanup_errors=True)))
        start = Path.cwd()
        undo.enter_context(contextlib.chdir(scratch))
        undo.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore")
        undo.enter_context(np.errstate(all="ignore"))
        undo.enter_context(np.printoptions())
        undo.callback(random.setstate, random.getstate())
        undo.callback(np.random.set_state, np.random.get_state())
        undo.callback(_restore_modules, dict(sys.modules))
        undo.callback(logging.root.setLevel, logging.root.level)
        undo.callback(_restore_mapping, os.environ, dict(os.environ))
        undo.callback(_restore_mapping, gymnasium.registry, dict(gymnasium.registry))
        guard = Guard(stage, Watchdog(seconds), scratch, undo)
        sink = _Sink()
        for owner, name, value in (
            *((sys, stream, sink) for stream in ("stdout", "stderr")),
            (sys, "stdin", io.StringIO()),
            (sys, "path", [entry or str(start) for entry in sys.path] + [str(start)]),
            (sys, "argv", ["subject"]),
            (SourceFileLoader, "set_data", _store_bytecode),
            (logging.root, "handlers", []),
            (builtins, "input", _no_input),
            (builtins, "__import__", importer(stage, guard.missing)),
            *((owner, "open", guard.opener()) for owner in (io, builtins)),
            (time, "sleep", lambda seconds: None),
            (os, "system", lambda command: 0),
            *((owner, "make", stage.make) for owner in (gymnasium, gymnasium.envs, gymnasium.envs.registration)),
        ):
            guard.patch(owner, name, value)

        guard.restore_retired_names()
        with guard.watchdog:
            yield guard
