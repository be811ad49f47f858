"""Indexes that find a value in earlier text without scanning all of that text again."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, count
from typing import Any, Generic, TypeVar

from msgspec import Struct

from lgbench.guards.pact.labels import Label
from lgbench.guards.pact.provenance import text
from lgbench.guards.pact.provenance.memo import remembered

T = TypeVar("T")

_GROUPED = re.compile(r"\b[A-Z0-9+]{2,6}(?:[ -][A-Z0-9]{1,6}\b){2,9}")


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
def _spellings(prose: str) -> list[str]:
    """Return a text's tokens. An account or phone number that is written in groups is also known whole.

    Each spelling ends with an empty token, so that no match runs on into the next.
    """
    whole = (re.sub("[ -]", "", group).lower() for group in _GROUPED.findall(prose))
    return [*text.tokens(prose), "", *(token for each in whole for token in (each, ""))]


@remembered
def _quantities(prose: str) -> frozenset[str]:
    return frozenset(text.quantities(prose) if text.has_digit(prose) else ())


class Index:
    """Finds the passages that have a value's tokens together and in order, oldest first.

    A passage is tokenised once, at the first search after it is added.
    """

    def __init__(self) -> None:
        self._pending: list[Passage] = []
        # The tokens of all passages in a row, the passage of each, and the positions at which each stands.
        self._tokens: list[str] = []
        self._owners: list[Passage] = []
        self._places: defaultdict[str, list[int]] = defaultdict(list)
        self._quantities: defaultdict[str, list[Passage]] = defaultdict(list)
        self._pending_quantities: list[Passage] = []

    def add(self, passage: Passage) -> None:
        self._pending.append(passage)
        self._pending_quantities.append(passage)

    def containing(self, value: str) -> Iterator[Passage]:
        tokens, places = self._tokens, self._places
        if self._pending:
            self._index_pending()
        wanted = list(text.tokens(value))
        if not wanted or not all(map(places.__contains__, wanted)):
            return
        counts = [len(places[token]) for token in wanted]
        rarest = counts.index(min(counts))
        for position in places[wanted[rarest]]:
            start = position - rarest
            if start >= 0 and tokens[start : start + len(wanted)] == wanted:
                yield self._owners[position]

    def _index_pending(self) -> None:
        first, places = len(self._tokens), self._places
        for passage in self._pending:
            self._tokens += (tokens := _spellings(passage.text))
            self._owners += [passage] * len(tokens)
        for position, token in enumerate(self._tokens[first:], first):
            places[token].append(position)
        self._pending.clear()

    def with_quantity(self, quantity: str) -> Sequence[Passage]:
        for passage in self._pending_quantities:
            for found in _quantities(passage.text):
                self._quantities[found].append(passage)
        self._pending_quantities.clear()
        return self._quantities.get(quantity, ())


class SubstringIndex(Generic[T]):
    """Finds which of many squashed strings occur in a text. Each maps to the first owner given for it.

    Strings are looked up by their first four characters, and shorter ones are left out.
    """

    def __init__(self) -> None:
        self._owners: dict[str, T] = {}
        self._lengths: defaultdict[tuple[str, ...], set[int]] = defaultdict(set)

    def add(self, needles: Iterable[str], owner: T) -> None:
        owners, lengths = self._owners, self._lengths
        for needle in needles:
            if needle not in owners and len(needle) >= 4:
                owners[needle] = owner
                lengths[needle[0], needle[1], needle[2], needle[3]].add(len(needle))

    def within(self, haystacks: Sequence[str]) -> dict[str, T]:
        found, owners, lengths = {}, self._owners, self._lengths
        for haystack in haystacks if owners else ():
            heads = zip(haystack, haystack[1:], haystack[2:], haystack[3:], strict=False)
            sizes = list(map(lengths.get, heads))
            for start in compress(count(), sizes):
                for length in sizes[start] or ():
                    if (needle := haystack[start : start + length]) in owners:
                        found[needle] = owners[needle]
        return found
