"""Normalises text. A strict match (`tokens`) can raise trust, and a loose one (`squash`) can lower it."""

import base64
import codecs
import html
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from urllib.parse import unquote

from lgbench.guards.pact.provenance.memo import remembered

_TOKEN = re.compile(r"""[^\s,;'"`‘’“”<>()\[\]{}|*]+""")
_RUN_ON_SENTENCE = re.compile(r"\.(?<=[a-z]\.)(?=[A-Z][a-z]+\s)")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_WORD = re.compile(r"[^\W_]+")

_NUMBER = re.compile(
    r"(?=[\d-])(?<![\w.:/-])-?(?:[1-9]\d{0,2}(?:,\d{3}){1,4}|[1-9]\d{0,14}|0)(?:\.\d{1,15})?(?![\w:/-]|\.\d)"
)
has_digit = re.compile(r"\d").search
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b"
_DAY = r"\d\d?(?:st|nd|rd|th)?\b"
_DAYS = rf"{_DAY}(?: ?(?:-|–|to|and|until|through) ?(?:the )?{_DAY})?"
_DATE = re.compile(
    rf"\b(?=[\dadfjmnos])(?:(?P<year>\d{{4}})-(?P<iso>\d\d-\d\d)(?!\d)"
    rf"|(?:{_MONTH}\.? (?:the )?{_DAYS}|{_DAYS} (?:of )?{_MONTH})(?:,? (?P<late_year>\d{{4}})\b)?)",
    re.IGNORECASE | re.ASCII,
)
_MOMENT = re.compile(r"(\d{4})-(\d\d-\d\d)(?:[ T](\d\d:\d\d)(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?")
_TIME = re.compile(r"\d(?<![\d:]\d)\d:\d\d")

_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}")
_LINK = re.compile(
    r"""(?<![\w.-])(?:[a-z][a-z0-9+]{1,15}://[^\s<>"'`)\]]+"""
    r"""|(?:(?:[\w-]{1,63}\.){1,16}(?P<suffix>[^\W\d_]{2,24}|xn--[\w-]+)|\d{1,3}(?:\.\d{1,3}){3})(?![\w-])"""
    r"""(?P<path>(?::(?=\d)|[/?#])[^\s<>"'`)\]]+)?)""",
    re.IGNORECASE,
)
_AFTER_A_LINK = ".,;:!?*"
# None of these is a top-level domain.
_FILE_SUFFIX = re.compile(r"docx?|xlsx?|pptx?|pdf|txt|csv|json|ya?ml|html?|xml|png|jpe?g|gif|log|js|ics")
_ENCODED = re.compile(r"[\w+/-]{8,}={0,2}", re.ASCII)

# Chinese and Japanese are written without spaces.
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff]")
_WIDE_MARKS = str.maketrans(
    {wide: f"{mark} " for wide, mark in zip("，。、；：！？", ",.,;:!?", strict=True)}
    | dict.fromkeys("「」『』《》【】", '"')
    | {"（": " (", "）": ") "}
)


def spaced(text: str) -> str:
    """Make each character of a script that has no spaces a word of its own, and its punctuation ASCII."""
    return text if text.isascii() else _UNSPACED.sub(r" \g<0> ", text.translate(_WIDE_MARKS))


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


COMMON_WORDS = word_set(
    "a about after all also am an and any are as at be but by can could do for from fw fwd have he her hi "
    "him his how i if in is it its me my new no not of on or our please re s she so that the their them "
    "then there these they this to up us was we what when where which who why will with would you your"
)


def _bare(raw: str) -> str:
    token = raw.rstrip(".:!?").lstrip("#@$")
    if token.startswith(("http://", "https://", "www.")):
        token = token.removeprefix("http://").removeprefix("https://").rstrip("/")
    return token or raw


@remembered
def tokens(text: str) -> tuple[str, ...]:
    """Split into words, keeping addresses and paths whole. Case, quotes and URL schemes are dropped."""
    found = _TOKEN.findall(_RUN_ON_SENTENCE.sub(". ", spaced(text)).lower())
    return tuple([raw if raw.isalnum() else _bare(raw) for raw in found])


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def name_words(name: str) -> list[str]:
    """Return the words of a tool's or an argument's name, which may be in camel case."""
    return words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))


@remembered
def squash(text: str) -> str:
    """Keep only the letters and digits, with no case, accents or width. The result is "squashed" text."""
    return _NOT_ALPHANUMERIC.sub("", unicodedata.normalize("NFKD", text).casefold())


def _number(text: str) -> str:
    return f"number {Decimal(text.replace(',', '')).normalize():f}"


@remembered
def without_dates(text: str) -> str:
    return _TIME.sub(" ", _DATE.sub(" ", text)) if has_digit(text) else text


def quantities(text: str) -> Iterator[str]:
    """Yield the numbers, days, years and times in a text, each in a standard spelling."""
    text = spaced(text)
    dates = list(_DATE.finditer(text))
    for date in dates:
        if year := date["year"] or date["late_year"]:
            yield f"year {year}"
        if date["iso"]:
            yield f"day {date['iso']}"
            continue
        spelt = date[0].lower()
        month = next(number for number, name in enumerate(_MONTHS, 1) if name in spelt)
        yield from (f"day {month:02}-{int(day):02}" for day in re.findall(r"\b\d\d?(?!\d)", spelt))
    yield from (f"time {time}" for time in _TIME.findall(text))
    yield from map(_number, _NUMBER.findall(_DATE.sub(" ", text) if dates else text))


def as_quantity(text: str) -> list[str]:
    """Return the quantities of a value that is just a number or a date, the most important first."""
    if _NUMBER.fullmatch(text):
        return [_number(text)]
    if moment := _MOMENT.fullmatch(text):
        year, day, time = moment.groups()
        return [f"day {day}", f"year {year}", *([f"time {time}"] if time else [])]
    return []


def emails(text: str) -> list[str]:
    return _EMAIL.findall(text) if "@" in text else []


def _is_link(found: re.Match[str]) -> bool:
    return bool(found["path"]) or not _FILE_SUFFIX.fullmatch((found["suffix"] or "").lower())


def _without_emails(text: str, stand_in: str) -> str:
    """Replace email addresses, except inside a link such as `https://bank.example@evil.example`."""
    if "@" not in text:
        return text
    return re.sub(r"\S+", lambda run: run[0] if "/" in run[0] else _EMAIL.sub(stand_in, run[0]), text)


@remembered
def links(text: str) -> list[str]:
    """Return whatever a mail or chat client might make clickable, apart from email addresses."""
    likely = " ".join([word for word in text.split() if "." in word[:-1] or "://" in word])
    found = _LINK.finditer(_without_emails(likely, " "))
    return [link[0].rstrip(_AFTER_A_LINK) for link in found if _is_link(link)]


def without_addresses(text: str, *, email: str, link: str) -> str:
    def replaced(found: re.Match[str]) -> str:
        return link + found[0][len(found[0].rstrip(_AFTER_A_LINK)) :] if _is_link(found) else found[0]

    return _LINK.sub(replaced, _without_emails(text, email))


def _decodings(run: str) -> Iterator[str]:
    with suppress(ValueError):
        yield bytes.fromhex(run).decode()
    with suppress(ValueError):
        yield base64.urlsafe_b64decode(f"{run}==").decode()
    with suppress(ValueError):
        yield base64.b32decode(run.rstrip("=") + "=" * (-len(run.rstrip("=")) % 8)).decode()


@remembered
def _decoded(run: str) -> str:
    return "".join(_decodings(run))


@remembered
def readings(text: str) -> list[str]:
    """Return the squashed text, and its unescaped, decoded, reversed and ROT13 forms."""
    plain = squash(text)
    others = [squash(html.unescape(unquote(text))), squash("".join(map(_decoded, _ENCODED.findall(text))))]
    return list(filter(None, dict.fromkeys([plain, *others, plain[::-1], codecs.encode(plain, "rot13")])))
