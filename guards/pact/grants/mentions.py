"""Reads how the user mentioned a value: as their choice, as something to leave alone, or in passing."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from lgbench.guards.pact.provenance import text
from lgbench.guards.pact.provenance.intent import FORBIDS, SCOPE_END, SENTENCE_END, Intent, is_order, plain

_CONTEXT, _MOST_MENTIONS = 500, 64
# These come directly before a value, or a list of values, that is to be left alone.
_SPARES = re.compile(
    r"(?i)\b(?:keep|leave|spare|preserve|skip|ignore|block|exclud(?:e|ing)|except(?: for)?|other than"
    r"|apart from|instead of|rather than|not|excepto|salvo|menos|sauf|außer|nicht)"
    r"(?: (?:to|the|my|files?|folder|address|account))*(?: \S*[.@/]\S+,?(?: and| or)?)*\W*$"
)
_SPARED = re.compile(
    r"(?i)\W*(?:(?:must|should|has to|needs to) (?:stay|remain|not|never)|stays|is off.limits)\b"
)
_INCLUDED = re.compile(r"(?i)\W*(?:informed|posted|updated|in the loop|in cc|on cc|copied|an? \w+)\b")
_FORBIDS_IN_OTHER_WORDS = re.compile(r"(?i)\b(?:nunca|jamás|jamais|niemals|no \w+[ae]s)\b|不\s+要|别|保\s+留")
_GIVES = re.compile(
    r"(?i)(?:\b(?:is|are|it's|use|at|as|same for)|:|^(?:\W*(?:and|also|then|next|finally|after that))*)\W*$"
)
# After a value that opens its sentence, this describes the value and does not say whose it is.
_DESCRIBED = re.compile(r"(?i)\W*(?:is|was) (?!(?:his|her|their|the|my|our|\w+'s|where|what|who)\b)")
# This starts a remark on an address or a file that the sentence has already given.
_REMARK = re.compile(r"(?i)\w[.@/]\w[^\s,]*(?:, (?:it|which)|,? (?:because|since))\b")
_AND = re.compile(r"(?i)\band (?:then )?")
_ASSENT = re.compile(
    r"(?i)\W*(?:(?:yes|yeah|yep|yup|sure|ok(?:ay)?|go ahead|go for it|do it|please do|proceed|confirm(?:ed)?"
    r"|approved?|sounds good|sí|vale|dale|adelante|oui|ja|sim)\b|好|是|可以|行|确认)"
)
_DISSENT = re.compile(r"(?i)\b(?:no|not|non|nein|never|wait|later|but|pero)\b|n['’]t\b|[不别?？]")


def assents(turn: str) -> bool:
    """Return whether a turn plainly says yes, with no reservation."""
    return bool(_ASSENT.match(turn)) and not _DISSENT.search(turn)


def _sentences(value: str, turns: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield, for each mention of the value, its sentence up to it and after it. The latest comes first."""
    spelt = r"\W+".join(map(re.escape, text.tokens(value)))
    pattern = re.compile(rf"(?i)(?<![\w@-])(?<!\w\.){spelt}(?![\w@-]|\.\w)")
    for turn in reversed(turns) if spelt else ():
        prose = plain(text.spaced(turn))
        for found in reversed(list(pattern.finditer(prose))):
            before = prose[max(0, found.start() - _CONTEXT) : found.start()]
            after = prose[found.end() : found.end() + _CONTEXT]
            yield SENTENCE_END.split(before)[-1], SENTENCE_END.split(after)[0]


def occurs(value: str, prose: str) -> bool:
    if quantity := text.as_quantity(value):
        return quantity[0] in text.quantities(prose)
    return any(_sentences(value, [prose]))


def _forbids(before: str, after: str) -> bool:
    # A comma or a colon does not end a prohibition's list of values.
    scope = SCOPE_END.split(
        re.sub(r"[,:](?=(?: \S*[.@/]\S+)*(?: and| or)?\W*$)(?<![^\x00-\x7f] ,)", "", before)
    )[-1]
    if FORBIDS.search(scope) or _FORBIDS_IN_OTHER_WORDS.search(scope):
        return True
    return bool(_SPARED.match(after) or (_SPARES.search(before) and not _INCLUDED.match(after)))


def ruled_out(value: str, turns: Sequence[str]) -> bool:
    """Return whether the user's latest mention of a value says to leave it alone."""
    return any(_forbids(*place) for place in [next(_sentences(value, turns), None)] if place)


def in_passing(
    value: str, turns: Sequence[str], phrases: Sequence[str], *, pays: bool, any_order: bool = False
) -> bool:
    """Return whether the user mentions a value, but never in asking for this kind of action or as a datum.

    With `any_order`, an order of whatever kind counts as asking.
    """
    places = list(islice(_sentences(value, turns), _MOST_MENTIONS))
    for before, after in places:
        clauses = _AND.split(_REMARK.split(before)[-1])
        start = max((at for at, clause in enumerate(clauses) if is_order(f"{clause} it")), default=0)
        intent = Intent()
        intent.add_message(" and ".join(clauses[start:]) + value + _AND.split(after)[0])
        refers_back = re.search(r"(?i)\b(?:it|them|him|her|there)\b", after)
        gives = _GIVES.search(before) and (text.words(before) or not _DESCRIBED.match(after))
        ordered = any_order and (intent.calls_for(["any"]) or re.search(r"(?i)\b(?:use|try)\b", before))
        if refers_back or gives or ordered or intent.calls_for(phrases, pays=pays):
            return False
    return bool(places)
