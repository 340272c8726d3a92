"""Telling the subject's files from those of Python, its libraries and tdspec."""

import sys
import sysconfig
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Any

_PACKAGE = str(Path(__file__).parents[1])
_STANDARD = sysconfig.get_path("stdlib")


def is_ours(filename: str) -> bool:
    return filename.startswith(_PACKAGE)


@cache
def is_local(filename: str | None) -> bool:
    if not filename or filename.endswith(".pyx") or filename.startswith(("<frozen", _STANDARD)) or is_ours(filename):
        return False
    return not {"site-packages", "dist-packages"} & set(Path(filename).parts)


def is_local_module(module: Any) -> bool:
    return is_local(vars(module).get("__file__"))


def is_own_object(value: Any) -> bool:
    """Whether it is an instance, with fields, of one of the subject's classes."""
    module = sys.modules.get(type(value).__module__)
    return module is not None and hasattr(value, "__dict__") and not isinstance(value, Enum) and is_local_module(module)
