"""The files that import a learner's module, and so show how it is meant to be built and driven."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

_NOT_CALLERS = r"test_|conftest|setup\.py|\."
_MOST_BYTES = 2_000_000
_MOST_FILES = 500


def _import_of(parts: tuple[str, ...]) -> str:
    *packages, module = map(re.escape, parts)
    package = r"\.".join(packages)
    return rf"(?:from|import) +{package}\.?{module}\b|from +{package or '[.]'} +import .*\b{module}\b"


def callers(path: Path) -> Iterator[Path]:
    """Files beside it first, then those in or under the two folders above, which must import it by its package."""
    for depth, folder in enumerate(path.parents[:3]):
        statement = _import_of(path.with_suffix("").parts[-1 - depth :])
        patterns = [f"{'*/' * below}*.{kind}" for below in range(depth + 1) for kind in ("py", "ipynb")]
        found = islice((file for pattern in patterns for file in folder.glob(pattern)), _MOST_FILES)
        files = [file for file in found if not re.match(_NOT_CALLERS, file.name)]
        for file in sorted(files, key=lambda file: (not re.search("(?i)main|train|run", file.stem), str(file))):
            readable = (
                file != path and os.access(file, os.R_OK) and file.is_file() and file.stat().st_size < _MOST_BYTES
            )
            if readable and re.search(statement, file.read_text(encoding="utf-8", errors="replace")):
                yield file
