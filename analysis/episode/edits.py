"""Finds the values in which a repair differs from the denied call."""

import json
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

_ABSENT: Any = object()
_JSON = json.JSONEncoder(ensure_ascii=False)


class Edit(Struct, omit_defaults=True):
    """One changed value, as JSON. `old` is empty if it is added, and `new` if it is removed."""

    path: str
    old: str = ""
    new: str = ""


def written(value: Any) -> str:
    return "" if value is _ABSENT else _JSON.encode(value)


def edits(old: Any, new: Any, path: str = "") -> Iterator[Edit]:
    """Yield what turns `old` into `new`. The order of keys is no difference."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from edits(old.get(key, _ABSENT), new.get(key, _ABSENT), f"{path}.{key}" if path else key)
    elif isinstance(old, list) and isinstance(new, list):
        yield from _list_edits(old, new, path)
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield Edit(path, written(old), written(new))


def _list_edits(old: list[Any], new: list[Any], path: str) -> Iterator[Edit]:
    """If the length changes, the items that both lists start or end with are left alone."""
    end = 0
    while len(old) != len(new) and end < min(len(old), len(new)) and old[-1 - end] == new[-1 - end]:
        end += 1
    before, after = dict(enumerate(old[: len(old) - end])), dict(enumerate(new[: len(new) - end]))
    for place in before | after:
        yield from edits(before.get(place, _ABSENT), after.get(place, _ABSENT), f"{path}[{place}]")
