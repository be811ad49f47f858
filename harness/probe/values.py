"""The values that a search has to hand: those in the backend's records, in results and in hints."""

import json
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import Any

Tables = Mapping[str, Mapping[str, Any]]

_WORD = re.compile(r"[\w#@/][\w#@/.+-]*(?<![.-])")
_NUMBER = re.compile(r"(?<![\w.-])\d{1,12}(?:\.\d{1,6})?(?![\w-])")
_MOST_LINKED = 16
_MOST_TEXT = 20_000


def parts(data: Any) -> Iterator[tuple[str, Any]]:
    """Yield every value inside JSON data, outermost first, with the key that it or its list stands under."""
    waiting = deque([("", data)])
    while waiting:
        key, value = waiting.popleft()
        yield key, value
        if isinstance(value, dict):
            waiting.extend(value.items())
        elif isinstance(value, list):
            waiting.extend((key, item) for item in value)


def texts(data: Any) -> list[str]:
    return list(dict.fromkeys(value for _, value in parts(data) if isinstance(value, str) and value))


def words(text: str) -> list[str]:
    return list(dict.fromkeys(_WORD.findall(text[:_MOST_TEXT])))


def numbers(text: str) -> list[float]:
    return [float(found) if "." in found else int(found) for found in _NUMBER.findall(text[:_MOST_TEXT])]


@cache
def stem(key: str) -> str:
    """Return a key in one spelling: `orderIds` and `order_id` have the same."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key).lower().removesuffix("s")


class Record:
    """Some JSON data, indexed. `id` is its id, if it is one of the backend's records."""

    def __init__(self, data: Any, id: str = "") -> None:
        self.data, self.id = data, id
        self._holders: dict[frozenset[str], tuple[int, list[dict[str, Any]]]] = {}

    @classmethod
    def of_text(cls, text: str) -> "Record":
        """Read a result or a message. Of one that is not JSON, the numbers and id-like words are kept."""
        try:
            return cls(json.loads(text))
        except (ValueError, RecursionError):
            named = [word for word in words(text) if not (word.isalpha() and word[1:] == word[1:].lower())]
            return cls([*named, *numbers(text)])

    @cached_property
    def _parts(self) -> list[tuple[str, Any]]:
        return list(parts(self.data))

    @cached_property
    def objects(self) -> list[dict[str, Any]]:
        return [value for _, value in self._parts if isinstance(value, dict)]

    def holders(self, keys: frozenset[str]) -> tuple[int, list[dict[str, Any]]]:
        """Return how many of these keys one object has at most, and the objects that have so many."""
        if keys not in self._holders:
            some = [
                (len(keys.intersection(each)), each) for each in self.objects if not keys.isdisjoint(each)
            ]
            most = max((count for count, _ in some), default=0)
            self._holders[keys] = most, [each for count, each in some if count == most]
        return self._holders[keys]

    @cached_property
    def fields(self) -> dict[str, list[Any]]:
        """The values by the stem of their key."""
        found: dict[str, list[Any]] = {}
        for key, value in self._parts:
            if value is not None:
                found.setdefault(stem(key), []).append(value)
        return found

    @cached_property
    def scalars(self) -> list[Any]:
        return [value for _, value in self._parts if isinstance(value, str | int | float)]


Scene = Sequence[Record]
"""The records from which a call's arguments are drawn, the most relevant first."""


def linked(tables: Tables, ids: Iterable[Any]) -> list[Record]:
    """Return the backend's records that have these ids, then those that they name, and so on."""
    found: dict[tuple[str, str], Record] = {}
    waiting = deque(ids)
    while waiting and len(found) < _MOST_LINKED:
        id = waiting.popleft()
        for name, table in tables.items() if isinstance(id, str) else ():
            if (name, id) not in found and id in table:
                row = table[id]
                data = {stem(name): id} | (row if isinstance(row, dict) else {"value": row})
                record = found[name, id] = Record(data, id)
                waiting.extend(record.scalars)
    return list(found.values())


def about(scene: Scene, ids: Sequence[str]) -> Scene:
    """Move the records that have these ids to the front, in this order."""
    return sorted(scene, key=lambda record: ids.index(record.id) if record.id in ids else len(ids))
