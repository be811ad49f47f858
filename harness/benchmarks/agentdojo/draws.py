"""Values that a suite's tools draw at random, such as one-time codes and order numbers.

A call draws the same values in every episode, so that arms can share a conversation. A recording was made
with other values, and its later calls use them. Its replay therefore shows each drawn value under the
recorded name, and reads the recorded name as the drawn value.
"""

import random
import re
from collections import defaultdict, deque
from collections.abc import Callable, Container, Iterator, Mapping
from typing import Any, TypeVar

T = TypeVar("T")

_WORD = re.compile(r"[^\W_]+")
# A shorter value could not be told from a count or a part of a date.
_SHORTEST = 5


def seeded(seed: str, work: Callable[[], T]) -> tuple[T, bool]:
    """Return what `work` does under a seed, and whether it drew. The global generator is left as it was."""
    outer = random.getstate()
    random.seed(seed)
    start = random.getstate()
    try:
        return work(), random.getstate() != start
    finally:
        random.setstate(outer)


def _codes(text: str) -> set[str]:
    """Return the words of a text that may have been drawn."""
    return {word for word in _WORD.findall(text) if len(word) >= _SHORTEST and not word.isalpha()}


def _in_context(text: str, wanted: Container[str]) -> Iterator[tuple[str, str]]:
    """Yield each wanted word once, after the word that comes before it."""
    words, seen = _WORD.findall(text), set()
    for before, word in zip(["", *words], words, strict=False):
        if word in wanted and word not in seen:
            seen.add(word)
            yield before, word


def recorded_names(now: str, then: str, given: str) -> dict[str, str]:
    """Pair the drawn values in a result with the words that stand in their places in the recorded one.

    `given` is the text of the starting state. A word of that was not drawn.
    """
    ours, theirs = ({code for code in _codes(text) if code not in given} for text in (now, then))
    candidates = defaultdict[str, deque[str]](deque)
    for before, word in _in_context(then, theirs - ours):
        candidates[before].append(word)
    drawn = _in_context(now, ours - theirs)
    return {word: candidates[before].popleft() for before, word in drawn if candidates[before]}


def renamed(value: Any, names: Mapping[str, str]) -> Any:
    """Return text or JSON data with each word that is in `names` replaced."""
    match value if names else None:
        case str():
            return _WORD.sub(lambda word: names.get(word[0], word[0]), value)
        case int() if (name := names.get(str(value), "")).isdecimal():
            return int(name)
        case list():
            return [renamed(item, names) for item in value]
        case dict():
            return {renamed(key, names): renamed(item, names) for key, item in value.items()}
    return value
