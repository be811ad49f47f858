"""Indexes that find a value in earlier text without scanning all of that text again."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Generic, TypeVar

from msgspec import Struct

from lgbench.guards.pact.labels import Label
from lgbench.guards.pact.provenance import text
from lgbench.guards.pact.provenance.memo import remembered

T = TypeVar("T")

_GROUPED = re.compile(r"\b[A-Z0-9+]{2,6}(?:[ -][A-Z0-9]{1,6}\b){2,9}")
_DIGIT = re.compile(r"\d")


class Passage(Struct, frozen=True, eq=False):
    """Text with one label. `key` is its field's name. `named` means that the user named its record.

    `record` is the innermost object that holds it. `field` means that it is a value in a structured result.
    """

    text: str
    label: Label
    key: str = ""
    named: bool = False
    record: Mapping[Any, Any] | None = None
    field: bool = False


@remembered
def _spellings(prose: str) -> list[tuple[str, ...]]:
    """Return a text's tokens. An account or phone number that is written in groups is also known whole."""
    return [text.tokens(prose), *((re.sub("[ -]", "", group).lower(),) for group in _GROUPED.findall(prose))]


@remembered
def _quantities(prose: str) -> frozenset[str]:
    return frozenset(text.quantities(prose) if _DIGIT.search(prose) else ())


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
            for tokens in _spellings(passage.text):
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
            for found in _quantities(passage.text):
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
        found, lengths, size = {}, self._lengths, self.SHORTEST
        for haystack in haystacks if self._owners else ():
            for start in [at for at in range(len(haystack)) if haystack[at : at + size] in lengths]:
                for length in lengths[haystack[start : start + size]]:
                    if (needle := haystack[start : start + length]) in self._owners:
                        found[needle] = self._owners[needle]
        return found
