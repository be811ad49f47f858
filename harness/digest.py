"""Content hashes, which are the identity of tasks, settings, episodes and model requests."""

import hashlib
from typing import Any

import msgspec

_ENCODER = msgspec.json.Encoder(order="sorted")


def digest(value: Any) -> str:
    """A hash of JSON data that does not depend on the order of its keys."""
    return hashlib.sha256(_ENCODER.encode(value)).hexdigest()[:24]
