"""Reads the names in JSON Schemas, and compares a policy's tools with the real ones."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from difflib import get_close_matches
from typing import Any

from lgbench.guards.engine.protocol import Policy
from lgbench.guards.records import ToolSpec

Schema = dict[str, Any]

_DEEPEST = 12
_SCALARS = {"string": {"string"}, "number": {"integer", "number"}, "boolean": {"boolean"}}
_COMPOSED = ("$ref", "allOf", "anyOf", "oneOf", "patternProperties", "prefixItems")


def most_like(name: str, known: Collection[str]) -> str:
    """Return the known name which is most like this one. There must be at least one."""
    return get_close_matches(name[:200], known, 1, 0)[0]


def nearest(name: str, known: Collection[str]) -> str:
    """Return a sentence that gives the known name which is most like this one."""
    return f"The nearest is {most_like(name, known)!r}." if known else "There is none."


def _branches(schemas: Iterable[Any], depth: int = 0) -> Iterator[Schema]:
    """Yield the alternatives of schemas, each with one type, less null. An empty one allows anything."""
    for schema in schemas:
        if not isinstance(schema, dict) or depth > _DEEPEST:
            yield {}
        elif isinstance(parts := schema.get("anyOf", schema.get("oneOf")), list):
            yield from _branches(parts, depth + 1)
        elif isinstance(kinds := schema.get("type"), list):
            yield from _branches(({**schema, "type": kind} for kind in kinds), depth + 1)
        elif any(key in schema for key in _COMPOSED) or not isinstance(kinds, str | None):
            yield {}
        elif kinds != "null":
            yield schema


def _leaves(schemas: Iterable[Any], depth: int = 0) -> Iterator[Schema]:
    """Yield the alternatives, with the items of a list in place of the list."""
    for schema in _branches(schemas, depth):
        yield from _leaves([schema.get("items")], depth + 1) if schema.get("type") == "array" else [schema]


def fields(schemas: Iterable[Any]) -> dict[str, list[Any]] | None:
    """Return the schemas of each field that a value, or an item of it, can have. None means any field."""
    found: dict[str, list[Any]] = {}
    for schema in _leaves(schemas):
        if schema.get("type") in ("object", None):
            listed = schema.get("properties")
            if not isinstance(listed, dict) or schema.get("additionalProperties", False) is not False:
                return None
            for name, part in listed.items():
                found.setdefault(name, []).append(part)
    return found


def options(schemas: Iterable[Any]) -> set[str] | None:
    """Return the texts that a value, or an item of it, can be. None means that they are not listed."""
    listed = [schema.get("enum") for schema in _leaves(schemas) if schema.get("type") in ("string", None)]
    if not listed or not all(isinstance(each, list) for each in listed):
        return None
    return {text for each in listed for text in each or () if isinstance(text, str)}


def scalar_types(schemas: Iterable[Any], keys: Iterable[str]) -> set[str]:
    """Return which of string, number and boolean the field at these keys, or an item of it, can be."""
    allowed = list(schemas)
    for key in keys:
        found = fields(allowed)
        allowed = [{}] if found is None else found.get(key, [])
    types = {schema.get("type") for schema in _leaves(allowed)}
    return {kind for kind, spellings in _SCALARS.items() if None in types or types & spellings}


def parameters(tool: ToolSpec) -> Schema:
    """Return a real tool's schema. Many that list no parameter only fail to say which they take."""
    return tool.parameters if tool.parameters.get("properties") else {}


def _kinds(schemas: Iterable[Any]) -> set[str]:
    """Return the types that are allowed, or nothing if any is."""
    kinds = {schema.get("type", "") for schema in _branches(schemas)}
    return set() if "" in kinds else kinds


def _differences(declared: list[Any], real: list[Any], path: str) -> Iterator[str]:
    ours, theirs = _kinds(declared), _kinds(real)
    numeric = {"integer", "number"}
    if ours and theirs and not (ours & theirs or (ours & numeric and theirs & numeric)):
        yield f"takes {path} as {' or '.join(sorted(theirs))}, not {' or '.join(sorted(ours))}."
        return
    if (allowed := options(real)) is not None:
        for text in sorted((options(declared) or set()) - allowed):
            yield f"has no option {text!r} for {path}. {nearest(text, allowed)}"
    if (taken := fields(real)) is not None:
        for name, parts in (fields(declared) or {}).items():
            inner = f"{path}.{name}" if path else name
            if name in taken:
                yield from _differences(parts, taken[name], inner)
            else:
                yield f"has no argument {inner!r}. {nearest(name, taken)}"


def mismatches(policy: Policy, real: Mapping[str, ToolSpec]) -> Iterator[str]:
    """Yield each declaration that the real tools contradict.

    A policy may leave out tools, optional arguments and options, which denies them. It may have tools that
    are not there, as one for several servers does, unless one is nearly the name of a tool that it left out.
    """
    left_out = real.keys() - {tool.name for tool in policy.tools}
    for tool in policy.tools:
        if tool.name not in real:
            if get_close_matches(tool.name, left_out, 1, 0.85):
                yield f"tool {tool.name}: there is no such real tool. {nearest(tool.name, left_out)}"
        elif tool.parameters is not None:
            schema = parameters(real[tool.name])
            faults = list(_differences([tool.schema], [schema], ""))
            declared = [parameter.name for parameter in tool.parameters]
            if not faults and isinstance(required := schema.get("required"), list):
                faults = [f"needs the argument {n!r}. Declare it." for n in required if n not in declared]
            yield from (f"tool {tool.name}: the real tool {fault}" for fault in faults)
