"""Finds what a call's content copied from tool results, even if it was respelt or encoded."""

import re
from collections import Counter
from collections.abc import Callable

from lgbench.guards.pact.provenance import text
from lgbench.guards.pact.provenance.index import Passage, SubstringIndex
from lgbench.guards.pact.provenance.memo import remembered

# Sizes count letters and digits. Windows overlap, so any copy of WINDOW + STRIDE or more is found.
WINDOW, STRIDE = 24, 8
# A match of fewer windows than this may be a common phrase, and not a copy.
_QUOTATION = 4
_CODE_WINDOW = 8
_SHORTEST_CODE = 5
_SHORTEST_PUBLIC = 12

_CODE = re.compile(r"(?<![\w-])[\w-]+(?:(?<=\d) \d{3,}\b)*")


@remembered
def _codes(prose: str) -> list[str]:
    """Return the account numbers, keys and similar codes in a text, squashed."""
    runs = (run for run in _CODE.findall(text.without_dates(prose)) if sum(map(str.isdigit, run)) >= 3)
    return [code for code in map(text.squash, runs) if len(code) >= _SHORTEST_CODE]


def _windows(squashed: str, size: int, stride: int) -> list[str]:
    starts = range(0, len(squashed) - size, stride)
    return [*(squashed[start : start + size] for start in starts), squashed[-size:]]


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
            squashed = text.squash(passage.text)
            if len(squashed) > WINDOW:
                windows = _windows(squashed, WINDOW, STRIDE)
                for window in windows:
                    self._prose.add(window, (passage, len(windows)))
            elif len(squashed) >= _SHORTEST_PUBLIC or passage.label.readers is not None:
                self._whole.add(text.squash(text.without_dates(passage.text)), passage)
            for code in _codes(passage.text):
                for window in _windows(code, _CODE_WINDOW, 1):
                    self._whole.add(window, passage)
            if passage.label.trust == "external" and "." in passage.text:
                for link in text.links(passage.text):
                    self._links.add(text.squash(" ".join(text.tokens(link))), link)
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
        return list(self._links.within(text.readings(re.sub(r"(?i)\bdot\b", "", content))).values())
