"""Remembers what was worked out from a text, since a run's episodes read the same records again and again."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

T = TypeVar("T")

_TEXTS = _LONGEST = 2048


def remembered(function: Callable[[str], T]) -> Callable[[str], T]:
    """Keep a pure function's results for the latest short texts. Callers must not change a result."""
    cached = lru_cache(maxsize=_TEXTS)(function)

    @wraps(function)
    def recall(text: str) -> T:
        return cached(text) if len(text) <= _LONGEST else function(text)

    return recall
