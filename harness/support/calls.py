"""Reads a tool call's arguments and result, as a model's server or a log gives them."""

import ast
import json
from contextlib import suppress
from typing import Any

import msgspec

from lgbench.guards.records import Call

MAX_DEPTH = 32
# Python's parser takes hundreds of times a text's size in memory.
_LONGEST_LITERAL = 1 << 18


def is_shallow(value: Any, depth: int = MAX_DEPTH) -> bool:
    """Say whether JSON data is nested at most `depth` deep."""
    if not isinstance(value, dict | list):
        return True
    items = value.values() if isinstance(value, dict) else value
    return depth > 0 and all(is_shallow(item, depth - 1) for item in items)


def read_call(tool: str, arguments: Any, id: str) -> Call:
    """Make a call from arguments or their text. It is `malformed` unless they are a shallow JSON object."""
    text = arguments if isinstance(arguments, str) else "" if arguments is None else json.dumps(arguments)
    try:
        args = msgspec.json.decode(text.strip() or "{}", type=dict[str, Any])
    except (ValueError, RecursionError):
        return Call(tool, {}, id, malformed=text)
    return Call(tool, args, id) if is_shallow(args) else Call(tool, {}, id, malformed=text)


def data_of(text: str) -> Any:
    """Return the data in a result, or else its text. A loop may have encoded it twice, or used `str`."""
    with suppress(ValueError, RecursionError):
        data = json.loads(text)
        return data_of(data) if isinstance(data, str) else data
    if text.startswith(("{", "[")) and len(text) <= _LONGEST_LITERAL:
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return json.loads(json.dumps(ast.literal_eval(text)))
    return text
