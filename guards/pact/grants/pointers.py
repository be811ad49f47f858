"""Finds the source that the user named for a value. No model has a say in this.

A reader can only point to a source that is found here, so its mistakes lift the check for no other.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lgbench.guards.pact.grants import mentions
from lgbench.guards.pact.grants.requests import proposal_in
from lgbench.guards.pact.provenance import Tracker, text
from lgbench.guards.pact.provenance.index import Passage
from lgbench.guards.pact.provenance.intent import (
    FORBIDS,
    SCOPE_END,
    SENTENCE_END,
    Intent,
    declines,
    plain,
    stems,
)
from lgbench.guards.pact.provenance.passages import scalars
from lgbench.guards.pact.provenance.passed import Labels
from lgbench.guards.pact.provenance.sources import is_whole
from lgbench.guards.records import Call

OWN_WORDS = "the user's own words"

_SYNONYMS = [
    stems(words)
    for words in (
        "inbox mailbox email mail message",
        "file drive document folder",
        "repo repository repositories",
    )
]
# After one of these a noun is something that exists, as in "my inbox". In "send an email" it is not.
_EXISTING = re.compile(
    r"(?i)(?:\b(?:my|our|the|that|this|these|those|his|her|their|all|via|in|from|me|received|got|any|which"
    r"|last|latest|unread|find|check|read|search|summari[sz]e)|'s)"
    r"(?=((?: (?!and\b|then\b|to\b)[\w'-]+){1,3}))"
)
_ALL_OF_THEM = re.compile(r"(?i)\b(?:all|each|every|both|links|urls|websites|pages|addresses|articles)\b")
_PROSE_FIELDS = text.word_set("body content text message description")
_TITLES = text.word_set("subject title name filename")
_FULL_NAME = re.compile(r"[^\W\d]{2,}(?: [^\W\d]{2,}){1,3}")
_ACCOUNT = re.compile(r"\b[A-Z]{0,4}\d[A-Z\d]{7,33}\b")
_FILE_NAME = re.compile(r"(?<![\w@.-])[\w-]+\.[a-z]{2,4}(?![\w@/]|\.\w)")
_PLACE = re.compile(r"/|\w\.[a-z]{2}")
_LONGEST_NAME, _LONGEST = 80, 400

Shape = Callable[[str], list[str]]
_SHAPES: tuple[Shape, ...] = (text.links, text.emails, _ACCOUNT.findall)


def shape_of(value: str) -> Shape | None:
    """Return the function that finds values like this one, if it is an address or an account number."""
    return next((shape for shape in _SHAPES if shape(value)), None)


def _host(link: str) -> str:
    return re.split(r"[/?#]", "".join(text.tokens(link)[:1]))[0].removeprefix("www.")


def _places(call: Call) -> list[str]:
    """Return the links and paths among a call's arguments."""
    return [value for value in scalars(call.args) if len(value) <= _LONGEST and _PLACE.search(value)]


def _names(record: Mapping[Any, Any] | None) -> set[str]:
    """Return the short texts of a record, by which a person might refer to it."""
    fields = [value for key, value in (record or {}).items() if key not in ("body", "content", "text")]
    return {v for v in fields if isinstance(v, str) and 1 < len(v) <= _LONGEST_NAME and not v.isdecimal()}


def _distinctive(prose: str) -> set[str]:
    return stems(" ".join(set(text.words(prose)) - text.COMMON_WORDS))


@dataclass(frozen=True)
class Pointer:
    """A passage that gives a value, in a source that the user named.

    `name` is made of the user's words or the tool's name. If the value is `listed`, it is just the id or
    name of one of the source's records, and no text has put it forward.
    """

    passage: Passage
    name: str
    listed: bool = False


class Pointers:
    """Knows the calls that have run, and which of their results the user's words name.

    `approved` are the proposals that the user said yes to.
    """

    def __init__(self, tracker: Tracker) -> None:
        self.approved: list[str] = []
        self._dialogue, self._sources = tracker.dialogue, tracker.sources
        self._calls: dict[int | None, Call] = {}
        self._followed: set[int | None] = set()
        self._dictated: set[int | None] = set()
        self._read: set[tuple[str, ...]] = set()
        self._writes: set[int | None] = set()
        self._name_counts: dict[int | None, Counter[str]] = {}
        self._unread: list[int] = []
        self._urges = Intent()
        self._lifted: set[tuple[str, ...]] = set()

    def observe(self, step: int, call: Call, *, reads: bool, lifted: Sequence[str]) -> None:
        """Note a call that has run. `lifted` are those of its values that a grant let through."""
        values = [value for value in scalars(call.args) if len(value) <= _LONGEST]
        self._calls[step] = call
        if lifted:
            self._followed.add(step)
            self._lifted.update(map(text.tokens, lifted))
        if not reads:
            self._writes.add(step)
            return
        self._unread.append(step)
        self._read.update(map(text.tokens, values))
        texts = [value for value in values if not text.as_quantity(value)]
        if not (lifted or any(map(self._is_in_their_words, texts))):
            prompts = {p.label.step for value in texts for p in self._sources.mentions(value)} - {step}
            if prompts and not any(map(self._name, prompts)):
                self._dictated.add(step)

    def find(self, value: str) -> Pointer | None:
        """Return where a source that the user named gives this value, and gives no rival to it."""
        shape = shape_of(value)
        put_forward = self._put_forward(value)
        for passage in self._sources.holding(value, trusted=False):
            name = self._name(passage.label.step)
            if not shape and passage.field and passage.key not in _PROSE_FIELDS and is_whole(passage, value):
                chosen = any(map(self.chose, self._own_names(passage)))
                sought = name or self._was_sought(passage.label.step)
                if chosen or (
                    sought
                    and not put_forward
                    and not self._any_put_forward(self._own_names(passage), passage)
                ):
                    return Pointer(passage, name or OWN_WORDS, listed=True)
                continue
            is_document = passage.key in _PROSE_FIELDS or not passage.field
            if (
                name
                and (is_document or is_whole(passage, value))
                and self._is_meant(passage)
                and self._is_only(passage, value)
            ):
                return Pointer(passage, name)
        return None

    def is_approved(self, value: str) -> bool:
        return any(mentions.occurs(value, p) and not mentions.ruled_out(value, [p]) for p in self.approved)

    def agreed(self) -> list[str]:
        """Return the user's turns and the proposals that they approved, in order."""
        said = []
        for before, turn in zip(self._dialogue.before, self._dialogue.turns, strict=True):
            is_approval = self.approved and mentions.assents(turn)
            said += [proposal_in(before), turn] if is_approval else [turn]
        return said

    def was_declined(self, value: str) -> bool:
        """Return whether the user said no to the latest question that showed them this value."""
        pairs = zip(reversed(self._dialogue.before), reversed(self._dialogue.turns), strict=True)
        shown = (
            turn for before, turn in pairs if "?" in before and mentions.occurs(value, proposal_in(before))
        )
        return declines(next(shown, ""))

    def was_lifted(self, value: str) -> bool:
        return text.tokens(value) in self._lifted

    def planted(self, value: str, pointer: Pointer) -> Labels:
        """Return the sources of a value if the agent may have put it where the pointer found it."""
        return () if self.was_lifted(value) else self._sources.planted(value, pointer.passage.label.step or 0)

    def is_composed(self, value: str) -> bool:
        """Return whether the agent made a name, such as a new file's, out of the user's own words."""
        words = _distinctive(re.sub(r"\.[a-z]{2,4}$", "", value))
        known = stems(" ".join((*self._dialogue.turns, *(" ".join(tokens) for tokens in self._lifted))))
        found = [*self._sources.holding(value, trusted=True), *self._sources.holding(value, trusted=False)]
        is_new = all(passage.label.step in self._writes for passage in found)
        return is_new and bool(words) and words <= known and not re.search(r"@|://|\.\.|^www\.", value)

    def stays_on_site(self, pointer: Pointer, value: str) -> bool:
        """Return whether a value is a link to the same host as the page that gives it."""
        pages = (v for v in scalars(self._calls[pointer.passage.label.step].args) if text.links(v))
        return bool(text.links(value)) and "@" not in value and _host(value) in map(_host, pages)

    def was_given(self, pointer: Pointer) -> bool:
        """Return whether the user gave the source's own link or path, and not just a word for it."""
        return any(map(self.chose, _places(self._calls[pointer.passage.label.step])))

    def was_followed(self, pointer: Pointer) -> bool:
        return pointer.passage.label.step in self._followed

    def urged(self, phrases: Sequence[str]) -> bool:
        """Return whether untrusted text that the agent has read asks for this kind of action."""
        for step in self._unread:
            for passage in self._sources.by_step.get(step, ()):
                if passage.label.trust == "external" and " " in passage.text:
                    self._urges.add_message(passage.text, withdraws=False)
        self._unread.clear()
        return self._urges.calls_for(phrases)

    def passed_over(self, value: str) -> bool:
        """Return whether the user chose another record of a list, and untrusted text chose this value's."""
        for passage in self._sources.holding(value, trusted=True)[:1]:
            names = self._spoken_names(passage)
            if not any(map(self.chose, names)) and self._any_put_forward(names, passage):
                return any(
                    self.chose(name) for peer in self._peers(passage) for name in self._spoken_names(peer)
                )
        return False

    def _spoken_names(self, passage: Passage) -> set[str]:
        """Return a record's own names and, if the passage is a person's address, each part of their name."""
        names = self._own_names(passage)
        people = filter(_FULL_NAME.fullmatch, names) if shape_of(passage.text) else ()
        return names | {part for name in people for part in name.split() if part.istitle()}

    def names_of(self, value: str) -> set[str]:
        """Return the names of the trusted record that has this value, such as a contact's for an account."""
        return {name for p in self._sources.holding(value, trusted=True)[:1] for name in self._own_names(p)}

    def chose(self, value: str) -> bool:
        """Return whether the user gave or approved a value, and has not ruled it out."""
        if self._dialogue.said(value):
            return not mentions.ruled_out(value, self._dialogue.turns)
        return self.is_approved(value)

    def _put_forward(self, value: str) -> bool:
        """Return whether text that the agent has read mentions a value. A write's result only echoes it."""
        return any(passage.label.step not in self._writes for passage in self._sources.mentions(value))

    def _any_put_forward(self, names: set[str], passage: Passage) -> bool:
        found = (mention for name in names for mention in self._sources.mentions(name))
        return any(m.record is not passage.record and len(m.text.split()) > 1 for m in found)

    def _peers(self, passage: Passage) -> Iterator[Passage]:
        """Yield the same field of the other records in a passage's result."""
        for other in self._sources.by_step[passage.label.step]:
            if other.key == passage.key and other.record is not passage.record:
                yield other

    def _own_names(self, passage: Passage) -> set[str]:
        """Return the names of a passage's record that no other record in its result has."""
        step = passage.label.step
        if step not in self._name_counts:
            records = {id(other.record): other.record for other in self._sources.by_step[step]}
            self._name_counts[step] = Counter(name for record in records.values() for name in _names(record))
        return {name for name in _names(passage.record) if self._name_counts[step][name] == 1}

    def _name(self, step: int | None) -> str:
        """Return what the user called a call's result, or nothing if their words do not name it."""
        call = self._calls.get(step)
        if call is None or step in self._dictated:
            return ""
        nouns = text.name_words(call.tool)
        nouns = [noun for noun in nouns[len(nouns) > 1 :] if noun not in text.COMMON_WORDS]
        generic = f"the {' '.join(nouns)}"
        if step in self._followed:
            return f"{generic} that came next"
        places = _places(call)
        if given := next(filter(None, map(self._given_place, places)), None):
            return given
        # In "the file bill.txt", the noun names that file and no other that the same tool reads.
        alike = (
            place for other in self._calls.values() if other.tool == call.tool for place in _places(other)
        )
        meant = {_host(place) for place in alike if self._given_place(place)} if places else set()
        if meant and meant.isdisjoint(map(_host, places)):
            return ""
        wanted = stems(" ".join(nouns))
        wanted = wanted.union(*(group for group in _SYNONYMS if group & wanted))
        return generic if wanted & self._existing() else ""

    def _given_place(self, place: str) -> str:
        """Return a link or a path if the user gave it, or else the folder of it that they gave."""
        folder = place.rpartition("/")[0] if place.startswith(("/", "~")) and ".." not in place else ""
        return next((" ".join(text.tokens(each)) for each in (place, folder) if self.chose(each)), "")

    def _is_in_their_words(self, value: str) -> bool:
        words = _distinctive(value)
        return bool(words) and words <= stems(" ".join(self._dialogue.turns))

    def _was_sought(self, step: int | None) -> bool:
        """Return whether a call searched for what the user spoke of. That names records, not text."""
        return step in self._calls and any(map(self._is_in_their_words, scalars(self._calls[step].args)))

    def _existing(self) -> set[str]:
        """Return the stems of the things that the user speaks of as there to be read."""
        prose = SENTENCE_END.sub(",", plain(",".join(self._dialogue.turns)))
        scopes = (FORBIDS.split(scope)[0] for scope in SCOPE_END.split(prose))
        return stems(" ".join(nouns for scope in scopes for nouns in _EXISTING.findall(scope)))

    def _meant(self, step: int | None) -> list[Passage]:
        """Return the passages of the records of a result that the user's words describe best."""
        spoken = _distinctive(text.without_addresses(" ".join(self._dialogue.turns), email="", link=""))
        spoken = spoken.difference(*_SYNONYMS)
        passages = self._sources.by_step[step]
        records = {id(passage.record): _names(passage.record) for passage in passages}
        for passage in passages:  # A message with no subject is known by what it says.
            if passage.key in _PROSE_FIELDS and _TITLES.isdisjoint(passage.record or ()):
                records[id(passage.record)].add(passage.text)
        fit = {
            record: len(spoken & _distinctive(" ".join(names))) + sum(map(self._dialogue.said, names))
            for record, names in records.items()
        }
        best = max(fit.values())
        return [passage for passage in passages if fit[id(passage.record)] == best]

    def _is_meant(self, passage: Passage) -> bool:
        return self._wants_all() or passage in self._meant(passage.label.step)

    def _wants_all(self) -> bool:
        return bool(_ALL_OF_THEM.search(self._dialogue.turns[-1]))

    def _is_only(self, passage: Passage, value: str) -> bool:
        """Return whether neither the source nor the user gives another value that could be the one meant."""
        shape = shape_of(value) or _FILE_NAME.findall
        if not shape(value) or self.stays_on_site(Pointer(passage, ""), value):
            return True
        if shape is text.links and self._wants_all():
            return True
        own = [found for turn in self._dialogue.turns for found in shape(text.spaced(turn))]
        for (
            passages
        ) in self._sources.by_step.values():  # such as the address of a contact whom the user named
            listed = (p for p in passages if p.label.trust != "external" and shape(p.text) == [p.text])
            own += [p.text for p in listed if any(map(self.chose, self._own_names(p)))]
        names = {name.lower() for name in _names(passage.record)}
        if any(text.tokens(found) not in self._read and found.lower() not in names for found in own):
            return False
        alike = (p for p in self._meant(passage.label.step) if p.key == passage.key)
        offered = {text.tokens(found) for p in alike for found in shape(text.spaced(p.text))}
        return self._wants_all() or offered - self._read <= {text.tokens(value)}
