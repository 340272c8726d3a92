"""A step that returns one object with named fields, such as a dataclass, a named tuple or a dict."""

import copy
from dataclasses import dataclass
from typing import Any

from tdspec.review.roles import parts_by_name


@dataclass(frozen=True)
class Record:
    """`fields` gives the field of `example` that holds each part of a step."""

    example: Any
    fields: dict[str, str]

    def unpacked(self, result: Any) -> tuple[Any, ...]:
        return tuple(_items(result)[name] for name in self.fields.values())

    def packed(self, parts: tuple[Any, ...]) -> Any:
        values = dict(zip(self.fields.values(), parts, strict=True))
        if isinstance(self.example, dict):
            return {**self.example, **values}
        if isinstance(self.example, tuple):
            return self.example._replace(**values)  # type: ignore[attr-defined]
        made = copy.copy(self.example)
        for name, value in values.items():
            object.__setattr__(made, name, value)  # it may be frozen
        return made


def _items(result: Any) -> dict[str, Any]:
    if isinstance(result, dict):
        return result
    names = getattr(result, "_fields", None) or getattr(result, "__slots__", None) or getattr(result, "__dict__", ())
    return {name: getattr(result, name) for name in names}


def record_of(result: Any) -> Record | None:
    fields = {part: name for name, part in parts_by_name(_items(result)).items()}
    fields["state"] = fields.get("next_state") or fields.get("state", "")
    if "truncated" not in fields and "terminated" in fields:
        fields["done"] = fields.pop("terminated")
    known = {
        part: fields[part]
        for part in ("state", "reward", "done", "terminated", "truncated", "info")
        if fields.get(part)
    }
    return Record(result, known) if {"state", "reward"} <= known.keys() else None
