"""Makes the words of a message agree with a count."""

import re

_CHOICE = re.compile(r"\[(?:([^][|]*)\|)?([^][|]*)\]")


def agree(count: float, words: str) -> str:
    """Choose the singular or the plural in `words`, such as `call[s] [was|were] denied`.

    Brackets are read as markup, so `words` must be our own, and never a user's or a model's.
    """
    return _CHOICE.sub(lambda choice: (choice[1] or "") if count == 1 else choice[2], words)


def counted(count: int, words: str) -> str:
    """Return a count and the words that `agree` with it, such as `1 call` or `1,200 calls`."""
    return f"{count:,} {agree(count, words)}"
