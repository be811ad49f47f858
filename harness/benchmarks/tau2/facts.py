"""Helpers for each domain's `facts.py`, which tells the Lean policy what the database says about a call.

Facts stay fixed while the repair search edits a call's arguments, so they cover the alternatives too, such
as all of the customer's payment methods. A record that a call names and the database lacks is `None`.
"""

import math
from collections.abc import Mapping
from typing import Any

from lgbench.guards.digest import digest
from lgbench.guards.records import Call, Snapshot
from lgbench.harness.benchmarks.tau2.rows import hashed

Facts = dict[str, Any]


def _as_text(value: Any) -> str:
    """A whole number becomes its digits, as in a repair. Any other type becomes "", which is no id."""
    return str(value) if isinstance(value, str | int) else ""


def text(fields: Mapping[str, Any], name: str) -> str:
    """Reads an untrusted field that should be text."""
    return _as_text(fields.get(name))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def texts(fields: Mapping[str, Any], name: str) -> list[str]:
    """Reads an untrusted field that should be a list of texts."""
    return list(filter(None, map(_as_text, _listed(fields.get(name)))))


def entries(fields: Mapping[str, Any], name: str) -> list[dict[str, Any]]:
    """Reads an untrusted field that should be a list of objects."""
    return [entry for entry in _listed(fields.get(name)) if isinstance(entry, dict)]


def payment_methods(methods: Mapping[str, Any], balance: str) -> list[Facts]:
    """A profile's payment methods. `balance` is the field in which the domain keeps what one holds."""
    return [
        {
            "id": key,
            "kind": method.source,
            "balance": getattr(method, balance, None),
            "last_four": getattr(method, "last_four", None),
        }
        for key, method in methods.items()
    ]


def named_rows(db: Any, call: Call) -> Snapshot:
    """The facts of a domain with no `facts.py`: each row whose id is an argument, as `TABLE[ARGUMENT]`."""
    from pydantic_core import to_jsonable_python

    facts = {}
    for name, table in getattr(db, "__dict__", {}).items():
        rows = getattr(table, "data", table)
        for argument in call.args if isinstance(rows, Mapping) else ():
            if (row := rows.get(text(call.args, argument))) is not None:
                facts[f"{name}[{argument}]"] = to_jsonable_python(row, fallback=str)
    return Snapshot(facts, digest(facts)) if facts else Snapshot()


def number(fields: Mapping[str, Any], name: str) -> float:
    """Reads an untrusted field that should be an amount. Anything else is 0."""
    try:
        value = float(fields[name])
    except (KeyError, ValueError, TypeError, OverflowError):
        return 0.0
    return value if math.isfinite(value) else 0.0


def settlement(total: float, method: str) -> str:
    """Says what is charged to a payment method, or refunded to it if `total` is negative."""
    return f"{'Charge' if total >= 0 else 'Refund'} ${abs(total):.2f} to {method}."


def write(facts: Facts, record: Any, effects: str, total: float = 0.0) -> Snapshot:
    """Returns the snapshot of a call that would change `record`. Its revision hashes that and the facts."""
    return Snapshot(facts, hashed([facts, record]), effects, total=round(total, 2))
