"""Indexes that find a value in earlier text without scanning all of that text again."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from lgbench.guards.pact.labels import Label
from lgbench.guards.pact.provenance import text

T = TypeVar("T")

_GROUPED = re.compile(r"\b[A-Z0-9+]{2,6}(?:[ -][A-Z0-9]{1,6}\b){2,9}")
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True, eq=False, slots=True)
class Passage:
    """Text with one label. `key` is its field's name. `named` means that the user named its record.

    `record` is the innermost object that holds it. `field` means that it is a value in a structured result.
    """

    text: str
    label: Label
    key: str = ""
    named: bool = False
    record: Mapping[Any, Any] | None = None
    field: bool = False


class Index:
    """Finds the passages that have a value's tokens together and in order, oldest first.

    A passage is tokenised once, at the first search after it is added.
    """

    def __init__(self) -> None:
        self._pending: list[Passage] = []
        self._places: defaultdict[str, list[tuple[Passage, tuple[str, ...], int]]] = defaultdict(list)
        self._quantities: defaultdict[str, list[Passage]] = defaultdict(list)
        self._pending_quantities: list[Passage] = []

    def add(self, passage: Passage) -> None:
        self._pending.append(passage)
        self._pending_quantities.append(passage)

    def containing(self, value: str) -> Iterator[Passage]:
        for passage in self._pending:
            # An account or phone number that is written in groups is also known without the gaps.
            joined = [(re.sub("[ -]", "", group).lower(),) for group in _GROUPED.findall(passage.text)]
            for tokens in (text.tokens(passage.text), *joined):
                for position, token in enumerate(tokens):
                    self._places[token].append((passage, tokens, position))
        self._pending.clear()
        wanted = text.tokens(value)
        if not wanted:
            return
        rarest = min(range(len(wanted)), key=lambda at: len(self._places.get(wanted[at], ())))
        for passage, tokens, position in self._places.get(wanted[rarest], ()):
            start = position - rarest
            if start >= 0 and tokens[start : start + len(wanted)] == wanted:
                yield passage

    def with_quantity(self, quantity: str) -> Sequence[Passage]:
        for passage in self._pending_quantities:
            if _DIGIT.search(passage.text):
                for found in set(text.quantities(passage.text)):
                    self._quantities[found].append(passage)
        self._pending_quantities.clear()
        return self._quantities.get(quantity, ())


class SubstringIndex(Generic[T]):
    """Finds which of many squashed strings occur in a text. Each maps to the first owner given for it."""

    SHORTEST = 4

    def __init__(self) -> None:
        self._owners: dict[str, T] = {}
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)

    def add(self, needle: str, owner: T) -> None:
        if len(needle) >= self.SHORTEST:
            self._owners.setdefault(needle, owner)
            self._lengths[needle[: self.SHORTEST]].add(len(needle))

    def within(self, haystacks: Sequence[str]) -> dict[str, T]:
        found = {}
        for haystack in haystacks if self._owners else ():
            for start in range(len(haystack)):
                for length in self._lengths.get(haystack[start : start + self.SHORTEST], ()):
                    if (needle := haystack[start : start + length]) in self._owners:
                        found[needle] = self._owners[needle]
        return found
