"""Finds what a call's content copied from tool results, even if it was respelt or encoded."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from lgbench.guards.pact.provenance import text
from lgbench.guards.pact.provenance.index import Passage, SubstringIndex
from lgbench.guards.pact.provenance.memo import remembered

# Sizes count letters and digits. Windows overlap, so any copy of WINDOW + STRIDE or more is found.
WINDOW, STRIDE = 24, 8
# A match of fewer windows than this may be a common phrase, and not a copy.
_QUOTATION = 4
_CODE_WINDOW = 8
_SHORTEST_CODE, _DIGITS = 5, 3
_SHORTEST_PUBLIC = 12

_DOT = re.compile(r"(?i)\bdot\b")
_CODE = re.compile(r"(?<![\w-])[\w-]+(?:(?<=\d) \d{3,}\b)*")


class _Pieces(NamedTuple):
    """The squashed strings that give away a copy of a text: `windows` if it is long, or else `whole`."""

    windows: list[str]
    whole: list[str]
    is_distinctive: bool
    codes: list[str]


def _windows(squashed: str, size: int, stride: int) -> list[str]:
    starts = range(0, len(squashed) - size, stride)
    return [*(squashed[start : start + size] for start in starts), squashed[-size:]]


def _codes(prose: str) -> list[str]:
    """Return the account numbers, keys and similar codes in a text, squashed."""
    runs = _CODE.findall(text.without_dates(prose)) if sum(map(str.isdigit, prose)) >= _DIGITS else ()
    codes = (text.squash(run) for run in runs if not run.isalpha() and sum(map(str.isdigit, run)) >= _DIGITS)
    return [code for code in codes if len(code) >= _SHORTEST_CODE]


@remembered
def _pieces(prose: str) -> _Pieces:
    squashed = text.squash(prose)
    codes = [window for code in _codes(prose) for window in _windows(code, _CODE_WINDOW, 1)]
    if len(squashed) > WINDOW:
        return _Pieces(_windows(squashed, WINDOW, STRIDE), [], True, codes)
    return _Pieces([], [text.squash(text.without_dates(prose))], len(squashed) >= _SHORTEST_PUBLIC, codes)


class Copies:
    """An index of tool results. Text is credited to the first passage that had it, not to a later repeat."""

    def __init__(self) -> None:
        self._pending: list[Passage] = []
        self._whole: SubstringIndex[Passage] = SubstringIndex()
        self._prose: SubstringIndex[tuple[Passage, int]] = SubstringIndex()
        self._links: SubstringIndex[str] = SubstringIndex()

    def add(self, passage: Passage) -> None:
        self._pending.append(passage)

    def _index_pending(self) -> None:
        for passage in self._pending:
            windows, whole, is_distinctive, codes = _pieces(passage.text)
            if windows:
                self._prose.add(windows, (passage, len(windows)))
            elif is_distinctive or passage.label.readers is not None:
                self._whole.add(whole, passage)
            if codes:
                self._whole.add(codes, passage)
            if passage.label.trust == "external" and "." in passage.text:
                for link in text.links(passage.text):
                    self._links.add([text.squash(" ".join(text.tokens(link)))], link)
        self._pending.clear()

    def within(self, content: str, known: Callable[[str], bool]) -> dict[Passage, bool]:
        """Map each passage that `content` copies from to whether the match is too long to be a coincidence.

        Squashed text for which `known` is true is ignored.
        """
        self._index_pending()
        readings = text.readings(content)
        copies = {p: True for found, p in self._whole.within(readings).items() if not known(found)}
        quoted = Counter(owner for window, owner in self._prose.within(readings).items() if not known(window))
        for (passage, windows), count in quoted.items():
            copies.setdefault(passage, count >= min(_QUOTATION, windows / 2))
        return copies

    def links(self, content: str) -> list[str]:
        """Return the links from untrusted passages that `content` holds, even if spaced out or encoded."""
        self._index_pending()
        return list(self._links.within(text.readings(_DOT.sub("", content))).values())
