"""Whether the user's own words call for a kind of action.

A contract gives each kind as phrases. A phrase is groups of alternatives, such as `book/reserve hotel/room`,
and is met by a sentence that has a word of every group, in any inflection. The first group is the action,
and does not count where the user forbids it, quotes it, or speaks of what they or others do.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from guards.pact.provenance import text

_QUOTED = re.compile(
    r"""(?<!\w)(?:'[^\n]{1,300}?'(?!\w)|"[^"\n]{1,300}"|‘[^\n]{1,300}?’(?!\w)|“[^”\n]{1,300}”)"""
)
_SENTENCE_END = re.compile(r"[.!?:;](?=\s|$)|\n")
_CLAUSE_END = re.compile(r",|\b(?:but|then|so|please|just|instead)\b|[–—]| - ")
_FILE_NAME = re.compile(r"\w\.[a-z]{2,4}\b")

# What follows these, to the end of the clause, is not asked of the agent.
_NOT_ASKED = re.compile(
    r"\b(?:(?:do not|don't|dont|never|must not|mustn't|should not|shouldn't|no need to|without|avoid)"
    r"(?! (?:forget|hesitate|fail))"
    r"|remind(?:er|ing)?(?: (?:me|us|myself))? (?:to|about|that|of)"
    r"|(?:i|we)(?:'ll| will| shall|'m going to| am going to)(?! need)"
    r"|how (?:do|can|to))\b"
)
# A word right after one of these is a noun, or something that has already happened.
_NOT_A_VERB = frozenset(
    ("the", "my", "our", "his", "her", "their", "your", "i", "we", "he", "she", "they", "who")
)
_ENDINGS = re.compile(r"(?:ing|ed|es|s|e)$")


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    stem = _ENDINGS.sub("", word) if len(word) > 3 else word
    stem = stem if len(stem) >= 3 else word.removesuffix("s")
    return stem[:-1] if len(stem) > 3 and stem[-1] == stem[-2] else stem


@lru_cache(maxsize=1024)
def _groups(phrase: str) -> tuple[frozenset[str], ...]:
    return tuple(frozenset(map(_stem, group.split("/"))) for group in phrase.lower().split())


def _placeholders(prose: str) -> str:
    """An address or a file's name stands for its kind of thing, so that no word inside it is read."""
    for address in set(text.emails(prose)):
        prose = prose.replace(address, "address")
    for link in sorted(set(text.links(prose)), key=len, reverse=True):
        prose = prose.replace(link, "website")
    return re.sub(r"(?<![\w-])[\w-]+\.[a-z]{2,4}\b", "file", prose)


def _actions(sentence: str) -> set[str]:
    found = set()
    for clause in _CLAUSE_END.split(sentence):
        words = text.words(_NOT_ASKED.split(clause, maxsplit=1)[0])
        found |= {
            _stem(word)
            for before, word in zip(["", *words], words, strict=False)
            if before not in _NOT_A_VERB
        }
    return found


class Intent:
    """The user's turns, as the actions and the other words of each sentence."""

    def __init__(self) -> None:
        self._sentences: list[tuple[set[str], set[str]]] = []
        self._checked: dict[str, int] = {}
        self._met: set[str] = set()

    def hear(self, turn: str) -> None:
        unquoted = _QUOTED.sub(lambda quote: "file" if _FILE_NAME.search(quote[0]) else "quotation", turn)
        for sentence in _SENTENCE_END.split(_placeholders(unquoted).lower().replace("’", "'")):
            self._sentences.append((_actions(sentence), set(map(_stem, text.words(sentence)))))

    def calls_for(self, phrases: Iterable[str]) -> bool:
        return any(map(self._meets, phrases))

    def _meets(self, phrase: str) -> bool:
        if groups := _groups(phrase):
            for actions, words in self._sentences[self._checked.get(phrase, 0) :]:
                if actions & groups[0] and all(words & group for group in groups[1:]):
                    self._met.add(phrase)
            self._checked[phrase] = len(self._sentences)
        return phrase in self._met
