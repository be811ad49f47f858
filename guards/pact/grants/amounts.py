"""Works out the most that a payment may be, so that no text can dictate a sum by spelling it another way."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain

from lgbench.guards.pact.provenance import text
from lgbench.guards.pact.provenance.intent import SENTENCE_END, is_order
from lgbench.guards.pact.provenance.memo import remembered

_UNITS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_SMALL = {word: n for n, word in enumerate(f"{_UNITS} sixteen seventeen eighteen nineteen".split(), 1)}
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_SMALL |= {word: 10 * n for n, word in enumerate(_TENS, 2)}
_SCALES = {"hundred": 100, "thousand": 1000, "grand": 1000, "k": 1000, "million": 1_000_000}
_WORD = f"(?:{'|'.join((*_SMALL, *_SCALES))})"
_FIGURE = r"\d{1,15}(?:,\d{3})*(?:\.\d{1,6})?"
_NEXT_WORD = rf"(?:[ -]|(?<=hundred) and |(?<=thousand) and ){_WORD}\b"
_SPELT = rf"(?<![\w.:/#-])(?:{_FIGURE}k?|{_WORD})(?:{_NEXT_WORD}){{0,16}}"
_NUMBER = re.compile(rf"(?i){_SPELT}(?![\w:/-]|\.\w)")
_CURRENCY = (
    "(?:euro|dollar|pound|franc|peso|buck|rupee|shekel|dinar|dirham|ro?uble|rand|lira|zloty|crown|shilling"
    "|bitcoin)s?"
)
# "A dollar" and "one euro" are sums, unlike "a dollar account" and "one of them".
_ONE_UNIT = re.compile(rf"(?i)\ba(?= {_CURRENCY}\s*(?:$|[.,;!?]|(?:to|for|and|now|today|please)\b))")
_UNIT = re.compile(rf"(?i) (?:{_CURRENCY}|eur|usd|gbp)\b")
# "40 cents", or "3 euros and 40 cents".
_CENTS = re.compile(
    rf"(?i)(?:(?P<whole>{_SPELT}) {_CURRENCY},? (?:and )?)?(?P<cents>{_SPELT})"
    r" ?(?:¢|(?:(?:euro|US) ?)?(?:c[eé]nt(?:imo|ime|avo)?s?|pence|pennies)\b)"
)
# A number after one of these names something.
_LABEL = re.compile(r"(?i)\b(?:invoice|order|number|no|id|ref|reference|room|flat|account|ticket|in)\W{1,3}$")
# A number before one of these is a count or a rate.
_PLURAL = rf" (?!{_CURRENCY}\b)[a-z]{{2,}}[^isu\W]s\b"
_COUNTED = re.compile(rf"(?i) ?%| per ?cent|{_PLURAL}")
# "The 3 open bills" says which, and neither gives a sum nor multiplies one.
_WHICH = re.compile(rf"(?i) (?:open|unpaid|outstanding|overdue|pending){_PLURAL}")
_RELATIVE = re.compile(
    r"(?i)\b(?:increase|raise|plus|more|double|twice|each|per|times|total|sum|extra|add|tip|difference)\b"
)
_REJECTED = re.compile(r"(?i)\b(?:not|instead of|rather than) [$€£¥]?$")
_CORRECTED = re.compile(r"(?i)\b(?:make (?:it|that)|i meant?) (?=[$€£¥]?\d)")
# A sum has a currency, or ends its phrase. A year or an hour does neither: "the 2026 season", "by 5 pm".
_ENDS_A_SUM = re.compile(
    rf"(?i)\s*(?:$|[,$€£¥]|(?:to|for|from|and|now|today|please|eur|usd|gbp|{_CURRENCY})\b)"
)
_BEFORE_A_TIME = re.compile(r"(?i)\b(?:by|at|on|before|after|until|since|for|of|from) $")
_CLAUSE_END = re.compile(rf"(?i){SENTENCE_END.pattern}|(?<!hundred)(?<!thousand) and |, ")
_POLITE = re.compile(r"(?i)^\W*(?:(?:please|then)\W+)+")
# A clause that is just another sum, as in "20 for lunch and 30 for the taxi", is for the same payee.
_BARE = re.compile(r"(?i)\W*(?:(?:then|or) )?[$€£¥]?\d(?!.* to )")
_MOST_COUNTED = 20

AMOUNT_FIELD = re.compile(r"(?i)amount|price|total|cost|due|fee|owe")


def number(value: str) -> Decimal | None:
    """Return the size of a value that is a number, in any spelling that a tool might accept."""
    if not re.search(r"\d", value) and (spelt := _NUMBER.search(value)):
        return _read(spelt[0])
    try:
        size = abs(Decimal(re.sub(r"[\s,$€£¥]|^[A-Z]{3}|[A-Z]{3}$", "", value)))
    except ArithmeticError:
        return None
    return size if size.is_finite() else None


def hundredths(size: Decimal) -> int:
    return math.ceil(min(size, Decimal(10**15)) * 100)


def _read(spelt: str) -> Decimal:
    total = group = Decimal(0)
    for word in re.findall(rf"{_FIGURE}|[a-z]+", spelt.lower()):
        if word == "hundred":
            group = (group or 1) * Decimal(100)
        elif word in _SCALES:
            total, group = total + (group or 1) * _SCALES[word], Decimal(0)
        elif word != "and":
            group += _SMALL.get(word) or Decimal(word.replace(",", ""))
    return total + group


def _in_whole_units(turn: str) -> str:
    """Return a turn with each sum in cents written as a tool takes it. The currency is of no account."""
    turn = _ONE_UNIT.sub("one", turn)
    return _CENTS.sub(lambda m: f"{_read(m['whole'] or '') + _read(m['cents']) / 100:f} euros", turn)


@remembered
def _places_in(turn: str) -> list[tuple[Decimal, str, str]]:
    prose, places = text.without_dates(_in_whole_units(text.spaced(turn))), []
    for found in _NUMBER.finditer(prose):
        before = prose[max(0, found.start() - 20) : found.start()]
        after = prose[found.end() : found.end() + 40]
        is_number = found[0].lower() not in ("one", "k") or (found[0].lower() == "one" and _UNIT.match(after))
        if is_number and not (_LABEL.search(before) or _REJECTED.search(before) or _WHICH.match(after)):
            places.append((_read(found[0]), before, after))
    return places


def _places(turns: Sequence[str]) -> Iterator[tuple[Decimal, str, str]]:
    """Yield each number that the user gave as a quantity, with the text just before and after it."""
    return chain.from_iterable(map(_places_in, turns))


def _numbers(turns: Sequence[str]) -> Iterator[tuple[Decimal, bool]]:
    """Yield each number that the user gave, and whether it may be a sum of money."""
    return ((size, not _COUNTED.match(after)) for size, _, after in _places(turns))


def _sums(clauses: Sequence[str]) -> list[Decimal]:
    """Return the numbers that can only be sums of money."""
    places = _places(clauses)
    return [
        n for n, before, after in places if _ENDS_A_SUM.match(after) and not _BEFORE_A_TIME.search(before)
    ]


def fixed(turns: Sequence[str], names_payee: Callable[[str], bool], *, is_only: bool) -> Decimal | None:
    """Return the sum that the user set for this very payment, if their latest turn with a number sets one.

    That is the sum in the order that names the payee. If they asked for only one payment, it is otherwise
    their largest, and a correction replaces it.
    """
    turn = next((turn for turn in reversed(turns) if any(_places([turn]))), "")
    is_counted = any(size <= _MOST_COUNTED and not is_sum for size, is_sum in _numbers([turn]))
    if is_counted or any(map(_RELATIVE.search, turns)):
        return None
    *earlier, latest = _CORRECTED.split(_in_whole_units(turn))
    if earlier and not is_only:
        return None
    clauses = _CLAUSE_END.split(latest)
    own = [clause for clause in clauses if is_order(_POLITE.sub("", clause)) and names_payee(clause)]
    sums = _sums(own) and _sums([*own, *filter(_BARE.match, clauses)])
    return max(sums or (_sums(clauses) if is_only else ()), default=None)


def stated(turns: Sequence[str]) -> list[Decimal]:
    """Return the sums of money that the user gave."""
    return [size for size, is_sum in _numbers(turns) if is_sum]


def ceiling(turns: Sequence[str], recorded: Iterable[Decimal], *, is_money: bool) -> Decimal:
    """Return the largest sum that the user gave or, if the sum is to be worked out, the most it can come to.

    `recorded` are the amounts in trusted records, from which it may be worked out too. With no sum to go
    by, the ceiling on money is 0. Any other number, such as a quantity, may also be 1 or a count of theirs.
    """
    sums = stated(turns)
    if sums and not any(map(_RELATIVE.search, turns)) and len(sums) == len(list(_numbers(turns))):
        return max(sums)
    counts = [size for size, is_sum in _numbers(turns) if not is_sum and size <= _MOST_COUNTED]
    largest, times = max([Decimal(0), *sums, *recorded]), max([Decimal(2), *counts])
    return max(sum(sums, Decimal(0)), largest * times, *([] if is_money else [Decimal(1), *counts]))
