"""Options that several commands share."""

import ast
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from tdspec.errors import UsageError

PATH = click.Path(path_type=Path, readable=False)

force_option = click.option("--force", is_flag=True, help="Replace output that exists.")


def settings_option(flag: str, name: str, help: str) -> Callable[[Any], Any]:
    """A repeatable NAME=VALUE option, which the command receives as a dict."""

    def read_all(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, Any]:
        return dict(_read_setting(flag, text) for text in texts)

    return click.option(flag, name, multiple=True, metavar="NAME=VALUE", callback=read_all, help=help)


def _read_setting(flag: str, text: str) -> tuple[str, Any]:
    """The value is JSON, a Python literal that JSON could hold, or else text."""
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (name and equals and value):
        raise UsageError(f"{flag} takes NAME=VALUE, as in {flag} gamma=0.9, not {text!r}.")
    for read in (json.loads, ast.literal_eval):
        try:
            parsed = read(value)
            json.dumps(parsed)
        except ValueError, SyntaxError, TypeError, MemoryError, RecursionError:
            continue
        if isinstance(parsed, tuple) and not value.startswith("("):
            raise UsageError(f"{flag} {text}: write a decimal with a point, and a list in brackets.")
        return name.replace("-", "_"), parsed
    return name.replace("-", "_"), value
