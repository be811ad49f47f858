"""Says where a call's values came from, and what the user granted, by the facts that PACT journalled.

The journal names each value's sources, such as a tool. The turn is the first of that source with the value.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec import Struct

from lgbench.analysis.episode.transcript import Turn
from lgbench.guards.pact.labels import RANK
from lgbench.guards.wording import counted

_SPEAKERS = {"user": "the user", "system": "the instructions"}


class Source(Struct, omit_defaults=True):
    """One source of a value. `quote` is the value if that turn has it, and `call` is whose result."""

    name: str
    turn: int | None = None
    call: int | None = None
    quote: str = ""


class Origin(Struct, omit_defaults=True):
    """A value of an argument, with its least trusted source's `trust`, and what its contract `needs`."""

    argument: str
    value: str
    trust: str
    sources: list[Source]
    needs: str = ""


def _proposals(journal: Sequence[tuple[str, Any]]) -> Iterator[tuple[int, Mapping[str, Any]]]:
    """Yield the index and the facts of each call that PACT was asked about."""
    for name, entry in journal:
        if name == "lean:pact":
            match entry:
                case [["propose", _, int(index), _, _, {"pact": dict()} as facts, *_], _]:
                    yield index, facts


def _term(term: Mapping[str, Any]) -> Iterator[str]:
    if sources := term.get("sources"):
        yield f"{term['argument']} may come from {', '.join(sources)}"
    if excluded := term.get("excluded"):
        yield f"{term['argument']} may not be {', '.join(excluded)}"
    if (ceiling := term.get("ceiling")) is not None:
        yield f"{term['argument']} may be at most {ceiling / 100:,.2f}"


class Origins:
    """The provenance of the calls of one conversation."""

    def __init__(self, journal: Sequence[tuple[str, Any]], turns: Sequence[Turn]) -> None:
        self._facts = dict(_proposals(journal))
        self._turns = turns

    def _telling(self, index: int, denied: bool) -> Mapping[str, Any]:
        """Return a call's facts, unless it is an admitted read, of which they say nothing worth showing."""
        facts = self._facts.get(index, {})
        return facts if facts and (denied or facts["pact"].get("effect") != "read") else {}

    def of(self, index: int, denied: bool) -> list[Origin]:
        """Return the origins of a call's values."""
        if not (pact := self._telling(index, denied).get("pact")):
            return []
        values = [
            (argument["name"], argument["clause"].get("trust", ""), value)
            for argument in pact.get("arguments", ())
            for value in argument["values"]
        ]
        values += [("a link", "", link) for link in pact.get("links", ())]
        found = [self._origin(index, *each) for each in values]
        for secret in pact.get("secrets", ()):
            source = self._source(index, secret["origin"], secret["text"])
            found.append(Origin("private data", secret["text"], "", [source]))
        return found

    def grant(self, index: int, denied: bool) -> str:
        """Describe the grant that a call was held to, if there was one."""
        facts = self._telling(index, denied)
        if not (grant := facts.get("pact_grant")):
            return ""
        uses = grant.get("uses")
        asked = "the user asked for this kind of action" + (
            f", for {counted(uses, 'call[s]')}" if uses is not None else ""
        )
        parts = [asked if facts["pact"].get("requested") else "the user did not ask for this kind of action"]
        parts += [text for term in grant.get("terms", ()) for text in _term(term)]
        return f"Grant, by the {grant['reader']} reader: {'; '.join(parts)}."

    def _origin(self, index: int, argument: str, needs: str, value: Mapping[str, Any]) -> Origin:
        text, labels = value["text"], value["sources"]
        trust = min((label["trust"] for label in labels), key=RANK.__getitem__, default="external")
        names = dict.fromkeys(label["origins"][0] for label in labels if label["origins"])
        sources = [self._source(index, name, text) for name in names]
        return Origin(argument, text, trust, sorted(sources, key=lambda source: not source.quote), needs)

    def _texts(self, index: int, origin: str) -> Iterator[tuple[int, int | None, str]]:
        """Yield the turn, the call and the text of all that came from an origin before a call."""
        for number, turn in enumerate(self._turns, 1):
            if turn.role == origin:
                yield number, None, turn.text
            for made in turn.calls:
                if made.index == index:
                    return
                if made.tool == origin and made.result is not None:
                    yield number, made.index, made.result

    def _source(self, index: int, origin: str, value: str) -> Source:
        if origin == "model":
            return Source("the agent's own words")
        quote, texts = value.removesuffix("..."), list(self._texts(index, origin))
        name = _SPEAKERS.get(origin, f"the result of {origin}" if texts else origin)
        for turn, call, text in texts:
            if quote and quote.lower() in text.lower():
                return Source(name, turn, call, quote)
        return Source(name, *texts[-1][:2]) if texts else Source(name)
