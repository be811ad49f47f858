"""JSON as it is stored, and the content hashes that identify tasks, settings, episodes and requests."""

import hashlib
import json
from typing import Any, Literal

import msgspec


def encode(value: Any, order: Literal["sorted"] | None = None) -> bytes:
    """Compact UTF-8 JSON. Half a surrogate pair, which a model cut off mid-emoji leaves, becomes `?`."""
    try:
        return msgspec.json.encode(value, order=order)
    except UnicodeEncodeError:
        text = json.dumps(msgspec.to_builtins(value), ensure_ascii=False)
        return encode(json.loads(text.encode(errors="replace")), order)


def digest(value: Any) -> str:
    """A hash of JSON data that does not depend on the order of its keys."""
    return hashlib.sha256(encode(value, "sorted")).hexdigest()[:24]
