"""Decides whether the user's own words ask for a kind of action.

A contract gives each kind as phrases. A phrase is groups of alternatives, in any inflection:

- `delete/remove file/document` needs one of the verbs, and a word of each other group in its sentence.
- `any calendar/event` needs an order to do more than look, in whatever verb, and the words in the same turn.

No list of verbs is complete, so actions that can be undone use the second form, and the rest the first.
A verb does not count where the user forbids it, quotes it, or speaks of what they or others do. A request
no longer counts once they take it back.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache

from lgbench.guards.pact.provenance import text
from lgbench.guards.pact.provenance.memo import remembered

_ANY_ACT = "any"

_QUOTED = re.compile(
    r"""(?<!\w)(?:'[^\n]{1,300}?'(?!\w)|"[^"\n]{1,300}"|‘[^\n]{1,300}?’(?!\w)|“[^”\n]{1,300}”)"""
)
_FILE_NAME = re.compile(r"(?<![\w-])[\w-]+\.[a-z]{2,4}\b")
SENTENCE_END = re.compile(r"[.!?;](?=\s|$)|\n")
SCOPE_END = re.compile(r"(?i),(?! or\b)|:(?!\d)|\b(?:but|then|so|please|just|instead)\b|[–—(]| - ")
_AND = re.compile(r"(?i)\band\b")

# What follows these, to the end of their scope, is not asked of the agent.
_NOT_ASKED = re.compile(
    r"(?i)\b(?:(?:do not|don't|dont|never|must not|mustn't|should not|shouldn't|no need to|without|avoid)"
    r"(?! (?:forget|hesitate|fail))"
    r"|(?<=remind )(?:me|us) (?:to|about|that|of)|(?<=reminder )(?:to|about)"
    r"|(?:i|we)(?:'ll| will| shall|'m going to| am going to)(?! need)"
    r"|how (?:do|can|to)|(?<!\w )(?:(?:did|have) you|(?:did|should) i))\b"
)
# An aside, as in "do not, for any reason, pay", does not end a prohibition.
_INTERRUPTED = re.compile(
    r"(?i)\b(not|don't|never) ?[,(–—] ?(?:under|for|in|on|at|ever|whatever|no matter|i repeat|please)\b"
    r"[^,.()–—\n]{0,60}[,)–—]"
)
_OFFER = re.compile(r"(?i)\b(?:(?:shall|should|may|can) I|(?:want|like) me to) ([^?\n]{1,300})\?")
# These ask for an answer, or announce what the user is about to say.
_FOR_THE_USER = re.compile(
    r"(?i)\b(?:(?:tell|give|show|get|find|provide|let|bring) (?:me|us)(?: know)?"
    r"|(?:need|want|like) to (?:know|see)|(?:take|have) a look|do me a favou?r"
    r"|\w+ (?:the following|these) (?:\w+ )?(?:tasks|steps|things|instructions|actions))\b"
)
_LEAD_IN = re.compile(
    r"(?i)(?:\W*\b(?:also|first|second|next|now|finally|lastly|afterwards|after that|kindly|go ahead|simply"
    r"|(?:can|could|would|will) you(?: mind)?|help (?:me|us)|your (?:task|job) is to|let's"
    r"|(?:make sure|be sure|remember|(?:do not|don't) forget) to)\b)*"
)
_WISH = re.compile(r"(?i)\b(?:should|must|ought|needs?|wants?|ha(?:s|ve) to|(?:'d|would) (?:like|love))\b")
_READ_ONLY_VERBS = text.word_set(
    "read look check find search see show list count describe summarize summarise sum explain name review "
    "recommend suggest compare calculate open visit fetch retrieve identify locate dig choose pick thanks "
    "thank use include mention according based"
)
# An order is a word that is not a common one, followed by a name, a number or one of these.
_OBJECTS = text.word_set(
    "a an the my our his her their it them him me us that this those these each every all both some "
    "everyone everybody everything whatever whoever what exactly up in out over off back down through "
    "together care rid one two three quotation file mailbox website"
)
_PRONOUNS = text.word_set("it them that those one there")
# A word right after one of these is a noun, or something that somebody else does.
_NOT_A_VERB = text.word_set("a an the my our his their your i we he she they")
_TAKEN_BACK = re.compile(
    r"(?i)\b(?:never ?mind|(?:forget|scratch|scrap|cancel|ignore|disregard|skip) (?:about )?(?:it|that)"
    r"|changed my mind|on second thoughts?|hold off|take (?:it|that) back|no need|not any ?more"
    r"|(?:do not|don't)(?: bother| do (?:it|that))?)(?: for now| please)?\s*(?:$|[,:–—]| - )"
    r"|^\W*(?:(?:no|wait)\W+)*stop\W*$"
)
FORBIDS = re.compile(
    r"(?i)(?<!\bi )(?<!\bwe )(?<!\bthey )(?<!\bif you )(?<!\bwhy )"
    r"\b(?:do not|don't|dont|never|must not|mustn't|should not|shouldn't|no need to|avoid)\b"
    r"(?! (?:forget|hesitate|fail|mind|worry))|\b(?:do not|don't) want (?:you )?to\b"
)
_NO = re.compile(
    r"(?i)\W*(?:no|nope|nah|not now|not yet|non|nein|não|不|不要|不用)"
    r"(?:\W+(?:thanks|thank you|not now|not yet|gracias|merci|danke))?\W*"
)
_FILLERS = text.word_set("yet now anything anymore more today just actually")
# Signs that a request is for several calls.
_SEVERAL = re.compile(
    r"(?i:\b(?:all|each|every\w*|both|them|these|those|twice|two|three|four|five|six|whatever|list)\b)"
    r"|(?:,|\band) (?:(?:the|my|to|a|an|another|one|mailbox|file|website|quotation)\b|(?!I\b)[A-Z\d])"
    r"|\b(?!(?:euro|dollar|pound|franc|cent|buck|thank|doe|alway)s)[a-z]{2,}[a-hj-rtv-z]s\b"
)
# These do not say how many calls: what a sum is for, and "all" as a figure of speech.
_NO_COUNT = re.compile(
    r"(?i)(?:(?<=\d)|(?<=\d euros)|(?<=\d dollars)) for (?:(?!\b(?:and|each|every)\b)[^,])*"
    r"|\b(?:that's|that is|at|after|first of) all\b"
)
# These verbs ask for a payment only where the sentence speaks of money.
_NOT_ONLY_MONEY = "send return cover give forward move make"
_MONEY = re.compile(
    r"(?i)[$€£¥]|\b(?:\d|(?:eur|usd|gbp|chf)\d"
    r"|(?:money|funds?|cash|payment|amount|rent|euros?|dollars?|pounds?|half)\b)"
)
# What follows a message in its clause is what the message is about.
_MESSAGE = re.compile(
    r"(?i)\b(?:an?|the) (?:[\w-]+ ){0,2}(?:note|message|e?mail|reminder|receipt|details)\b(?:(?! and ).)*"
)
_ENDINGS = re.compile(r"(?:ing|ed|es|s|e)$")


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    stem = _ENDINGS.sub("", word) if len(word) > 3 else word
    stem = stem if len(stem) >= 3 else word.removesuffix("s")
    return stem[:-1] if len(stem) > 3 and stem[-1] == stem[-2] else stem


@remembered
def stems(prose: str) -> set[str]:
    return set(map(_stem, text.words(re.sub(r"(?i)\b(e|to)-(?=mail|do)", r"\1", prose))))


@lru_cache(maxsize=1024)
def _patterns(phrases: tuple[str, ...]) -> tuple[list[list[set[str]]], set[str]]:
    """Return each phrase as groups of stems, and all of those stems."""
    patterns = [list(map(stems, groups)) for phrase in phrases if (groups := phrase.split())]
    return patterns, {stem for groups in patterns for group in groups for stem in group}


def _with_placeholders(prose: str) -> str:
    """Replace each address and file name with a generic noun, so that no word inside it is read."""
    return _FILE_NAME.sub("file", text.without_addresses(prose, email="mailbox", link="website"))


@remembered
def plain(turn: str) -> str:
    """Return a turn with straight apostrophes, and with no aside inside a prohibition."""
    return _INTERRUPTED.sub(r"\1", turn.replace("’", "'"))


@remembered
def is_order(clause: str) -> bool:
    verb, following, *_ = (*re.findall(r"[^\W_]+", _LEAD_IN.sub("", clause, count=1)), "", "")
    verb = verb.lower()
    if not verb.isalpha() or verb in _READ_ONLY_VERBS or (verb in text.COMMON_WORDS and verb != "do"):
        return False
    return following in _OBJECTS or following[:1].isupper() or following.isdigit()


def _verbs(sentence: str) -> set[str]:
    """Return the stems of the verbs that may be requests, and `any` if some action is requested."""
    found = set()
    for scope in SCOPE_END.split(sentence):
        asked = _FOR_THE_USER.sub("show", _NOT_ASKED.split(scope, maxsplit=1)[0])
        for clause in _AND.split(asked):
            acts = bool(_WISH.search(clause)) or is_order(clause)
            words = text.words(clause.replace("e-mail", "email"))
            for before, word in zip(["", *words], words, strict=False):
                inflected = word.endswith(("ed", "s"))
                if before not in _NOT_A_VERB and word != _ANY_ACT and (acts or not inflected):
                    found.add(_stem(word))
            found |= {_ANY_ACT} if acts else set()
    return found


@dataclass(frozen=True)
class _Sentence:
    """Verbs that may be requests, and the words that they may apply to. For `any` it is a whole turn."""

    turn: int
    verbs: set[str]
    words: set[str]
    text: str


@dataclass(frozen=True)
class _Withdrawal:
    """The stems of a prohibition. With none, it takes back whatever was asked."""

    turn: int
    words: set[str]


@remembered
def _clauses_and_signs(sentence: str) -> tuple[list[str], list[str]]:
    """Return a sentence's clauses, and its signs of a request for several calls."""
    signs = [sign.lower() for sign in _SEVERAL.findall(_NO_COUNT.sub("", sentence))]
    return _AND.split(SENTENCE_END.sub(" and ", sentence)), signs


@dataclass
class Requests:
    """The standing requests for one kind of action.

    `uses` maps a turn to the number of calls that it asks for, or to None for several.
    `withdrawn` is the latest turn in which one was taken back.
    """

    uses: dict[int, int | None] = field(default_factory=dict)
    withdrawn: int | None = None
    _words: set[str] = field(default_factory=set)
    read: int = 0

    def add(self, sentence: _Sentence, verbs: set[str]) -> None:
        so_far = self.uses.get(sentence.turn, 0)
        clauses, signs = _clauses_and_signs(sentence.text)
        if so_far is None or (set(signs) - {"twice"} and not (so_far and _ANY_ACT in verbs)):
            self.uses[sentence.turn] = None
        elif _ANY_ACT in verbs:
            self.uses[sentence.turn] = max(1, so_far, sum(map(is_order, clauses)) + signs.count("twice"))
        else:
            asking = max(1, sum(bool(stems(c) & verbs) for c in clauses))
            self.uses[sentence.turn] = so_far + asking + len(signs)
        self._words |= sentence.words

    def take_back(self, withdrawal: _Withdrawal, vocabulary: set[str]) -> None:
        """A prohibition takes a request back if it is of this kind, and is about nothing else."""
        words = withdrawal.words
        if self.uses and (not words or (words & vocabulary and words <= vocabulary | self._words)):
            self.uses, self.withdrawn, self._words = {}, withdrawal.turn, set()


def declines(turn: str) -> bool:
    """Return whether a turn says no, and nothing else."""
    return bool(_NO.fullmatch(turn))


def _withdrawals(turn: int, sentence: str) -> Iterator[_Withdrawal]:
    if _TAKEN_BACK.search(sentence):
        yield _Withdrawal(turn, set())
    for scope in SCOPE_END.split(sentence):
        words = set(text.words("".join(FORBIDS.split(scope, maxsplit=1)[1:]))) - text.COMMON_WORDS - _FILLERS
        # A prohibition that gives an address or a file rules out just that value.
        if words and words.isdisjoint(("mailbox", "website", "file", "quotation")):
            yield _Withdrawal(turn, stems(" ".join(words)))


@remembered
def _said_in(turn: str) -> list[_Sentence | _Withdrawal]:
    """Return what a turn asks for and takes back, as if it were the first."""
    turn = _with_placeholders(turn)
    unquoted = _QUOTED.sub(lambda quote: "file" if quote[0][1:-1] == "file" else "quotation", turn)
    said: list[_Sentence | _Withdrawal] = []
    previous: set[str] = set()
    last_act = None
    for sentence in SENTENCE_END.split(plain(unquoted)):
        verbs, words = _verbs(sentence), stems(sentence)
        refers_back = not _PRONOUNS.isdisjoint(text.words(sentence))
        said += _withdrawals(0, sentence)
        about = words | previous if refers_back else words
        said.append(_Sentence(0, verbs - {_ANY_ACT}, about, sentence))
        last_act = len(said) if _ANY_ACT in verbs else last_act
        previous = words or previous
    if last_act is not None:
        scopes = SCOPE_END.split(SENTENCE_END.sub(",", plain(turn)))
        topics = [_FOR_THE_USER.sub("", _NOT_ASKED.split(scope, maxsplit=1)[0]) for scope in scopes]
        said.insert(last_act, _Sentence(0, {_ANY_ACT}, stems(" ".join(topics)), unquoted))
    return said


class Intent:
    """Stores what the user's turns ask for and take back, in order."""

    def __init__(self) -> None:
        self._said: list[_Sentence | _Withdrawal] = []
        self._requests: dict[tuple[tuple[str, ...], bool], Requests] = {}
        self._turns = 0

    def add_message(self, turn: str, *, withdraws: bool = True) -> None:
        said = (each for each in _said_in(turn) if withdraws or isinstance(each, _Sentence))
        self._said += (replace(each, turn=self._turns) for each in said)
        self._turns += 1

    def decline(self, answer: str) -> None:
        """Take the coming turn's no to "Shall I pay?" as "do not pay". The offer itself grants nothing."""
        for offer in _OFFER.findall(_with_placeholders(answer))[-1:]:
            self._said += _withdrawals(self._turns, f"do not {offer}")

    def calls_for(self, phrases: Iterable[str], *, pays: bool = False) -> bool:
        return bool(self.requests(phrases, pays=pays).uses)

    def requests(self, phrases: Iterable[str], *, pays: bool = False) -> Requests:
        """Return the standing requests for a kind of action. `pays` means that the action is a payment."""
        phrases = tuple(phrases)
        found = self._requests.setdefault((phrases, pays), Requests())
        if unread := self._said[found.read :]:
            patterns, vocabulary = _patterns(phrases)
            for said in unread:
                if isinstance(said, _Withdrawal):
                    found.take_back(said, vocabulary)
                elif verbs := _asking(said, patterns, pays):
                    found.add(said, verbs)
            found.read = len(self._said)
        return found


def _asking(sentence: _Sentence, patterns: list[list[set[str]]], pays: bool) -> set[str]:
    """Return the verbs by which a sentence meets any of the phrases."""
    met = (groups for groups in patterns if all(sentence.words & group for group in groups[1:]))
    verbs = {verb for groups in met for verb in sentence.verbs & groups[0]}
    if pays and verbs:
        nouns = {stem for groups in patterns for group in groups[1:] for stem in group}
        if not (_MONEY.search(_MESSAGE.sub("", sentence.text)) or sentence.words & nouns):
            return verbs - stems(_NOT_ONLY_MONEY)
    return verbs
