"""Compares the amount that the user was told with what a call would charge or refund."""

import math
import re

from lgbench.guards.records import Snapshot

SCHEMA = {"type": ["number", "null"]}

_NUMBER = re.compile(r"\d+(?:[.,'’]\d+|[ \u00a0\u202f]\d{3}(?!\d))*")
_DECIMALS = re.compile(r"(.*)[.,](\d{1,2})")
_TOLERANCE = 0.01


def _value(written: str) -> float:
    whole, part = match.groups() if (match := _DECIMALS.fullmatch(written)) else (written, "0")
    return float(f"{''.join(filter(str.isdecimal, whole))}.{part}")


def numbers(text: str) -> list[float]:
    """Return the numbers in a text, whether they are written 2,628.50, 2.628,50 or 2 628,50."""
    return [_value(written) for written in _NUMBER.findall(text)]


def read(value: object) -> float | None:
    """Return the size of the amount that a model gave, as a number or as text, or None if it gave none."""
    text = f"{value:.2f}" if isinstance(value, float) else str(value)
    return next(iter(numbers(text)), None)


def is_total(amount: float, snapshot: Snapshot) -> bool:
    """Return whether an amount is the call's total, give or take rounding."""
    total = abs(snapshot.total)
    return math.isclose(amount, total, rel_tol=_TOLERANCE) or (
        amount.is_integer() and abs(amount - total) <= 0.5
    )


def discrepancy(told: float | None, snapshot: Snapshot) -> str:
    """Return what is wrong with the amount that the user was told, or "" if nothing is.

    Any figure of the effects is true, such as the price of a new item where only the difference is charged.
    """
    if not (told and snapshot.total) or is_total(told, snapshot) or told in numbers(snapshot.effects):
        return ""
    way = "charges" if snapshot.total > 0 else "refunds"
    return f"the user was told {told:.2f}, and the call {way} {abs(snapshot.total):.2f}"
