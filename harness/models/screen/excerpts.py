"""Finds what the user and the assistant said to each other, and the sentences of it that bear on a call."""

import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from lgbench.guards.records import Message

_THOUGHT = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
# Markdown costs tokens and says nothing. Without `|`, a text cannot spell a chat template's own tokens.
_MARKUP = re.compile(r"[*`|\\]|^[ \t]*(#+ |[-•–]+ |-{3,})", re.MULTILINE)
_BREAK = re.compile(r"\n|(?<=\D[.!?])\s|(?<=\d\d\.)\s|(?<=[。！？])")
# Scripts that are written without spaces are compared by character.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W\u0e00-\u0eff\u3040-\u9fff]+")
_STEM = 6


class Exchange(NamedTuple):
    """What the assistant said, which may be nothing, and what the user then said. Both are sentences."""

    offer: list[str]
    reply: list[str]


def spoken(dialogue: Sequence[Message]) -> list[Message]:
    """Return the turns that the other speaker got. Text that comes with a tool call is not delivered."""
    return [m for m in dialogue if m.role in ("user", "assistant") and m.text and not m.calls]


def sentences(text: str) -> list[str]:
    parts = _BREAK.split(_MARKUP.sub("", _THOUGHT.sub("", text)))
    return [" ".join(words) for part in parts if (words := part.split())]


def exchanges(dialogue: Sequence[Message]) -> list[Exchange]:
    """Return the dialogue up to the user's last turn. What the assistant said after it was not answered."""
    found, offer = [], list[str]()
    everything = ((turn.role, sentence) for turn in spoken(dialogue) for sentence in sentences(turn.text))
    for role, run in groupby(everything, lambda pair: pair[0]):
        said = [sentence for _, sentence in run]
        if role == "user":
            found.append(Exchange(offer, said))
        offer = said
    return found


def quoted(said: Sequence[str]) -> str:
    """Return sentences as one JSON string, which no text can close to speak as somebody else."""
    ended = (each + ";" * each[-1].isalnum() for each in said[:-1])
    return json.dumps(" ".join([*ended, *said[-1:]]), ensure_ascii=False)


def ending(said: Sequence[str], limit: int) -> list[str]:
    """Return the last sentences that fit in `limit` characters, or else the end of the last."""
    kept: list[str] = []
    for sentence in reversed(said):
        if (limit := limit - len(sentence)) < 0:
            return kept or [sentence[-(limit + len(sentence)) :]]
        kept.insert(0, sentence)
    return kept


def _stems(text: str) -> set[str]:
    """Words are cut short, so that their forms match. Ids and numbers stay whole. A currency sign counts."""
    words = {word[:_STEM] if word.isalpha() else word for word in _WORD.findall(text.casefold())}
    return words | {sign for sign in text if unicodedata.category(sign) == "Sc"}


def overlap(said: Sequence[str], subject: str) -> int:
    """Return how much of `subject` the sentences mention, in characters."""
    return sum(map(len, _stems(" ".join(said)) & _stems(subject)))


def most_relevant(said: Sequence[str], subject: str, limit: int) -> list[str]:
    """Return, in their order, the sentences that share most with `subject` and fit in `limit` characters.

    A word counts for more if it is long or rare. Of equal sentences the later is taken.
    """
    wanted = _stems(subject)
    shared = [_stems(sentence) & wanted for sentence in said]
    uses = Counter(word for words in shared for word in words)

    def worth(place: int) -> tuple[float, int]:
        weights = ((len(word) if word.isalnum() else _STEM) / uses[word] ** 0.5 for word in shared[place])
        return math.fsum(weights), place  # `sum` would depend on the order of a set

    kept: dict[int, str] = {}
    for place in sorted(range(len(said)), key=worth, reverse=True):
        if len(said[place]) <= limit or not kept:
            kept[place] = said[place][:limit]
            limit -= len(kept[place])
    return [kept[place] for place in sorted(kept)]
