"""What the domains share: reading untrusted arguments without raising, and the snapshot of a write."""

from collections.abc import Mapping
from typing import Any

from guards.records import Snapshot
from harness.digest import digest

Facts = dict[str, Any]


def text(fields: Mapping[str, Any], name: str) -> str:
    """A field that should be text. Anything else is the empty text, which names no record."""
    value = fields.get(name)
    return value if isinstance(value, str) else ""


def items(fields: Mapping[str, Any], name: str, kind: type) -> list[Any]:
    """The items of the expected kind, in a field that should be a list."""
    value = fields.get(name)
    return [item for item in value if isinstance(item, kind)] if isinstance(value, list) else []


def write(facts: Facts, record: Any, effects: str) -> Snapshot:
    """The snapshot of a call that would change `record`. Its revision covers that and the facts."""
    return Snapshot(facts, digest([facts, record.model_dump_json()]), effects)
