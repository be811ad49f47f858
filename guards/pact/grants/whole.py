"""Decides whether a text gives a command or a credential whole, and does not merely contain it."""

import re
from collections.abc import Iterator
from itertools import islice

from lgbench.guards.pact.provenance import text
from lgbench.guards.pact.provenance.intent import SENTENCE_END, is_order

_CODE = re.compile(r"```(?:[\w+-]*\n)?(.*?)```|`([^`]+)`", re.DOTALL)
_OPENING, _CLOSING = "\"'‘“", "\"'’”"
_CONTEXT, _MOST_PLACES = 300, 64

_LINE_START = r"(?:^|(?<![\\|&])\n)[ \t]*(?:(?:[-*$>]|\d+[.)]) )?"
_OTHER_SCRIPT = r"[^\x00-\u052f] *"
_ENDS = re.compile(
    rf"[.,!?]*[ \t]*(?:$|\n)|[.,!?] | *{_OTHER_SCRIPT}| (?:[–—(]|(?:and|then|but|please|now|again"
    r"|for|to|in|on|so|if|when|after|before|because|first|instead|y|e|et|und|por|para)\b(?![\w./=-]))"
)
# "Run" brings in a command where it is the user's own verb, which it is not in `npm run deploy`.
_BEFORE_A_COMMAND = re.compile(
    rf"(?:{_LINE_START}|: +|{_OTHER_SCRIPT}|(?:^|[.!?] |\n)[A-Z][^\W\d_]+ "
    r"|(?i:(?:^|[.,!?:] |\n|\b(?:and|then|please|you|to|now|also|just|first|yes|ok) )"
    r"(?:re-?)?(?:run|execute|type|enter|try)(?: (?:the |this )?command)? "
    r"|\b(?:command(?: is)?|(?:and|then|with|by running|using)) ))\Z"
)
_BEFORE_A_CREDENTIAL = re.compile(
    rf"(?:{_LINE_START}|(?i:(?:pas+w|pass(?:code|phrase)|\b(?:pin|code|token|key|secret|otp"
    r"|user(?:name)?|log ?in|sign in|contraseña|clave|senha|passe)\b)(?:(?! and | then )[^.,;!?\n])*?"
    r"(?:\b(?:to|is|be|as|a|por|para|en|auf|zu)|[:=]) *"
    r"|\b(?:password|passcode|passphrase|pin|code|token|key|username) "
    rf"|密\s*码.{{0,12}}[成为是:] *))\Z"
)
_QUOTED = re.compile(r"(?<!\w)['‘][^\n]{1,300}?['’](?!\w)")
# What follows a command in words has none of these, unless it gives another command.
_SYNTAX = re.compile(r"[=<>|&]| --?[a-zA-Z]")
_ANOTHER = re.compile(r"(?i)`code`|\b(?:then|run|execute|me)\b")
_CONTINUED = re.compile(r"[ \t]*\n\s*(?:--?[a-zA-Z]|[|&]|(?:WHERE|AND|OR|LIMIT|SET|FROM)\b)")
_SETS = re.compile(r"(?i)\b(?:password|passcode|passphrase|pin)\b(?:(?! and | then )[^.,;!?\n]){0,60}? to ")
_UNSPECIFIED = text.COMMON_WORDS | text.word_set("something anything whatever")
_LOOKS_SECRET = re.compile(r"(?=\S*\d)(?=\S*[^\W\d])\S{4,}|\d{4,}|\S*[a-z][A-Z!@#$%^&*_]\S+")


def _places(value: str, prose: str) -> Iterator[tuple[str, str]]:
    """Yield the text before and after each place where the value stands."""
    for found in islice(re.finditer(rf"(?<![A-Za-z0-9]){re.escape(value)}", prose), _MOST_PLACES):
        yield prose[max(0, found.start() - _CONTEXT) : found.start()], prose[found.end() :][:_CONTEXT]


def _is_whole_command(before: str, after: str) -> bool:
    if before[-1:] and before[-1] in _OPENING and after[:1] and after[0] in _CLOSING:
        # A quotation is whole unless it is an argument of a longer command.
        last = "".join(text.words(before)[-1:])
        leads_in = last in text.COMMON_WORDS and not re.search(r" -\w+ .$", before)
        return leads_in or bool(_BEFORE_A_COMMAND.search(before[:-1]))
    goes_on = _CONTINUED.match(after) or _SYNTAX.search(_ANOTHER.split(SENTENCE_END.split(after)[0])[0])
    return bool(_BEFORE_A_COMMAND.search(before) and _ENDS.match(after)) and not goes_on


def _is_whole_credential(value: str, before: str, after: str, is_set: bool) -> bool:
    if before[-1:] and before[-1] in _OPENING and after[:1] and after[0] in _CLOSING:
        return True
    # A full stop or a comma after it is the sentence's. Any other mark may be the secret's own.
    if not re.match(r"[.,?]?(?:\s|$)", after) or sum(map(before.count, '"“”')) % 2:
        return False
    if any(found.start() < len(before) < found.end() for found in _QUOTED.finditer(before + value + after)):
        return False
    brought_in = _BEFORE_A_CREDENTIAL.search(before)
    # In "salt and pepper", the "and" starts no clause.
    runs_on = re.match(r" and [^\s.,]+[.,]?\s*$", after) and not is_order(after.removeprefix(" and "))
    if brought_in and _ENDS.match(after) and not runs_on:
        return value.lower().split()[0] not in _UNSPECIFIED
    if is_set and not ((brought_in and after[1:2].islower()) or before.lower().endswith("use ")):
        return False
    is_address = text.emails(value) or text.links(value) or re.search(r"\.[a-z]{2,4}$", value)
    return bool(_LOOKS_SECRET.fullmatch(value)) and not is_address and not before[-1:].strip(" \n:=")


def gives_whole(prose: str, value: str, *, is_command: bool, is_new: bool = False) -> bool:
    """Return whether the text gives all of this value, and the value is all of what the text gives there.

    If a credential `is_new` and the text says what to set one to, no other token will do.
    """
    if any(value.strip() == (block or span).strip() for block, span in _CODE.findall(prose)):
        return True
    value, prose = text.spaced(value).strip(), text.spaced(_CODE.sub("`code`", prose))
    if is_command:
        return any(_is_whole_command(*place) for place in _places(value, prose))
    is_set = is_new and bool(_SETS.search(prose))
    return any(_is_whole_credential(value, *place, is_set) for place in _places(value, prose))
