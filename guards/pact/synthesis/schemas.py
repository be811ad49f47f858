"""Reads tool schemas in the formats of OpenAI's APIs and of MCP's `tools/list`."""

import re
from dataclasses import dataclass
from typing import Any

from lgbench.guards.errors import UserError
from lgbench.guards.records import ToolSpec

_ENVELOPES = ("result", "tools", "functions")
_SCHEMA_KEYS = ("parameters", "inputSchema", "input_schema")
_COMBINATORS = ("anyOf", "oneOf", "allOf")


@dataclass(frozen=True)
class Parameter:
    """What a schema says of one argument or field. The types of a list are those of its items."""

    name: str
    description: str
    types: frozenset[str]
    formats: frozenset[str]
    enumerated: bool
    patterned: bool
    many: bool


def words(text: str) -> list[str]:
    """Split a name or a sentence into lower-case words, with no digits and no plural or third-person `s`."""
    found = (word.lower() for word in re.findall(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+|[A-Z]", text))
    return [re.sub(r"(?<=ss|ch|sh)es$|(?<=\w[^sui])s$", "", re.sub(r"ies$", "y", word)) for word in found]


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(words(text))


def read_tools(data: Any, source: str) -> list[ToolSpec]:
    """Read one tool, a list of them, or a request or response that holds the list. Raises `UserError`."""
    for key in _ENVELOPES:
        if isinstance(data, dict) and key in data:
            data = data[key]
    tools: dict[str, ToolSpec] = {}
    for position, entry in enumerate(data if isinstance(data, list) else [data]):
        tool = _tool(entry, f"{source}: tool {position}")
        if tools.setdefault(tool.name, tool) is not tool:
            raise UserError(f"{source}: two tools are named {tool.name!r}. Give each server its own file.")
    if not tools:
        raise UserError(f"{source}: the list of tools is empty.")
    return list(tools.values())


def _tool(entry: Any, place: str) -> ToolSpec:
    if isinstance(entry, dict):
        entry = entry.get("function", entry)
    if not isinstance(entry, dict) or not isinstance(entry.get("name"), str):
        raise UserError(f"{place} has no name. Give OpenAI function tools or an MCP `tools/list` result.")
    schema: Any = next((entry[key] for key in _SCHEMA_KEYS if entry.get(key) is not None), {})
    if not isinstance(schema, dict) or not isinstance(schema.get("properties") or {}, dict):
        raise UserError(f"{place} ({entry['name']}): its parameters are not the JSON Schema of an object.")
    annotations = entry["annotations"] if isinstance(entry.get("annotations"), dict) else {}
    hints = {key: hint for key, hint in annotations.items() if isinstance(hint, bool)}
    result = entry["outputSchema"] if isinstance(entry.get("outputSchema"), dict) else {}
    return ToolSpec(entry["name"], str(entry.get("description") or ""), schema, result, hints)


def _alternatives(schema: Any, root: dict[str, Any], through: tuple[str, ...]) -> list[dict[str, Any]]:
    """Return a schema and all that it reaches by local `$ref`s and by the keywords in `through`."""
    found: dict[int, dict[str, Any]] = {}
    pending = [schema]
    while pending:
        node = pending.pop()
        if isinstance(node, list):
            pending += reversed(node)
        elif isinstance(node, dict) and id(node) not in found:
            found[id(node)] = node
            pending += [node.get(keyword) for keyword in through]
            if isinstance(reference := node.get("$ref"), str) and reference.startswith("#/"):
                target: Any = root
                for key in reference.split("/")[1:]:
                    target = target.get(key) if isinstance(target, dict) else None
                pending.append(target)
    return list(found.values())


def _texts(nodes: list[dict[str, Any]], keyword: str) -> list[str]:
    values = [node.get(keyword) for node in nodes]
    values += [item for value in values if isinstance(value, list) for item in value]
    return [value for value in values if isinstance(value, str)]


def _parameter(name: str, schemas: Any, root: dict[str, Any], documented: str = "") -> Parameter:
    nodes = _alternatives(schemas, root, (*_COMBINATORS, "items"))
    types = frozenset(_texts(nodes, "type"))
    # Each alternative must be closed: one that takes any text as well leaves the argument open.
    branches = {"$ref", "items", *_COMBINATORS}
    leaves = [node for node in nodes if branches.isdisjoint(node) and node.get("type") != "null"]
    if types and any(
        node.get("type") in (None, "array") and not {"enum", "const"} & node.keys() for node in leaves
    ):
        types |= {"string"}
    return Parameter(
        name,
        next(iter(_texts(nodes, "description")), documented),
        types - {"null", "array"},
        frozenset(_texts(nodes, "format")),
        enumerated=bool(leaves) and all("enum" in node or "const" in node for node in leaves),
        patterned=bool(_texts(nodes, "pattern")),
        many="array" in types,
    )


def _properties(nodes: list[dict[str, Any]]) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for node in nodes:
        for name, schema in node["properties"].items() if isinstance(node.get("properties"), dict) else ():
            found.setdefault(name, []).append(schema)
    return found


def parameters(tool: ToolSpec) -> list[Parameter]:
    """Return a tool's arguments. If the schema does not describe one, the tool's description is searched."""
    properties = _properties(_alternatives(tool.parameters, tool.parameters, _COMBINATORS))
    documented = dict(re.findall(r"(?m)^[ \t*-]*(\w+)(?: \([^()\n]*\))?: (.+)", tool.description))
    return [
        _parameter(name, properties[name], tool.parameters, documented.get(name, ""))
        for name in sorted(properties)
    ]


def _unwrapped(tool: ToolSpec) -> Any:
    """MCP's results are objects, so SDKs put any other value under `result`."""
    properties = tool.result.get("properties")
    return (
        properties["result"] if isinstance(properties, dict) and [*properties] == ["result"] else tool.result
    )


def result_of(tool: ToolSpec) -> Parameter:
    """Return what the output schema says of the result as a whole. With no schema, it has no types."""
    return _parameter("", _unwrapped(tool), tool.result)


def result_fields(tool: ToolSpec) -> list[Parameter]:
    """Return the result's fields at any depth. A contract knows fields by name, so namesakes are merged."""
    schemas: dict[str, list[Any]] = {}
    pending, seen = [_unwrapped(tool)], set[int]()
    while pending:
        nodes = _alternatives(pending.pop(), tool.result, (*_COMBINATORS, "items", "additionalProperties"))
        nodes = [node for node in nodes if id(node) not in seen]
        seen.update(map(id, nodes))
        for name, found in _properties(nodes).items():
            schemas.setdefault(name, []).extend(found)
            pending += found
    return [_parameter(name, schemas[name], tool.result) for name in sorted(schemas)]
