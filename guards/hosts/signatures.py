"""Reads a Python function's signature as that of a tool."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec

from lgbench.guards.errors import UserError
from lgbench.guards.hosts.transcript import storable
from lgbench.guards.records import ToolSpec


def defaults(tool: Callable[..., Any]) -> dict[str, Any]:
    """Return the arguments that have a default. Raises `UserError` if an argument has no name."""
    try:
        parameters = inspect.signature(tool).parameters.values()
    except (TypeError, ValueError) as error:
        raise UserError(f"{tool!r:.100} cannot be a tool: {error}.") from None
    if any(p.kind in (p.POSITIONAL_ONLY, p.VAR_POSITIONAL) for p in parameters):
        raise UserError(
            f"{tool}: a policy knows arguments by name, so each must have one. If this is a decorator's "
            "wrapper, give it functools.wraps."
        )
    return {p.name: p.default for p in parameters if p.default is not p.empty}


def specification(name: str, tool: Callable[..., Any]) -> ToolSpec:
    """Return a function's docstring, and a JSON Schema with the types that its annotations give."""
    every = inspect.signature(tool).parameters.values()
    parameters = [p for p in every if p.kind != p.VAR_KEYWORD]
    hints: dict[str, Any] = {}
    with suppress(Exception):
        hints = inspect.get_annotations(inspect.unwrap(tool), eval_str=True)
    properties = {
        p.name: _schema(hints.get(p.name, Any)) | ({} if p.default is p.empty else {"default": p.default})
        for p in parameters
    }
    required = [p.name for p in parameters if p.default is p.empty]
    schema = storable({"type": "object", "properties": properties, "required": required})
    if len(parameters) < len(every):
        schema["additionalProperties"] = True
    return ToolSpec(name, (inspect.isroutine(tool) and inspect.getdoc(tool)) or "", schema)


def _schema(annotation: Any) -> dict[str, Any]:
    with suppress(Exception):
        if "$defs" not in (schema := msgspec.json.schema(annotation)):
            return schema
    return {}
