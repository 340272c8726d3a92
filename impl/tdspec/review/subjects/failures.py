"""Plain words for the ways in which somebody's code fails to run."""

import traceback
from pathlib import Path

from tdspec.review.errors import ADAPTER_ADVICE, Inconclusive, Overdue
from tdspec.review.origin import is_local
from tdspec.review.subjects.guard import Flood, Guard


def place(filename: str, line: int | None) -> str:
    return f"{Path(filename).name}:{line}"


def failure_of(error: BaseException, guard: Guard) -> Inconclusive:
    if isinstance(error, Inconclusive):
        return error
    lines = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    local = [place(filename, line) for filename, line in lines if is_local(filename) and line]
    where = f" at {local[-1]}" if local else ""
    if isinstance(error, SyntaxError):
        message = f"There is a syntax error at {place(error.filename or '', error.lineno)}: {error.msg}."
        return Inconclusive("syntax-error", message, "Correct it. The code must be Python 3.")
    if isinstance(error, Flood):
        return Inconclusive("output-flood", f"It prints a flood of output{where}.", "Look for a loop that never ends.")
    if isinstance(error, Overdue):
        advice = f"Look for a loop that never ends. If it is only slow, pass a longer --timeout. {ADAPTER_ADVICE}"
        return Inconclusive("timeout", f"It ran out of time, and was still running{where}.", advice)
    if isinstance(error, MemoryError):
        return Inconclusive("out-of-memory", f"It ran out of memory{where}.", "Look for a table that is far too large.")
    if isinstance(error, SystemExit):
        return Inconclusive("exited", f"It calls sys.exit({error.code!r}){where}.", "Name the learner with FILE:NAME.")
    missing = f"These modules are missing: {', '.join(sorted(guard.missing))}. " if guard.missing else ""
    advice = f"{missing}Correct the error, or give a value with --set NAME=VALUE. {ADAPTER_ADVICE}"
    return Inconclusive("raised", f"It raised {type(error).__name__}{where}: {str(error)[:300]}", advice)
