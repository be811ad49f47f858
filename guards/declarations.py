"""Drafts a Lean policy file from tool schemas. It declares the tools, and leaves the rules to the user."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

from lgbench.guards.engine.certificates import string_literal
from lgbench.guards.records import ToolSpec

_SCALARS = {"string": ".text", "integer": ".int", "number": ".number", "boolean": ".bool"}
_ANY, _OBJECT, _NULL = ".any", ".object", ".optional (.oneOf [])"
# Past these limits a part of a schema becomes `.any`. References can make a small schema a huge type.
_DEEPEST, _MOST_PARTS = 12, 2000
_WIDTH = 110

_TEMPLATE = """\
import LeanGuard
open LeanGuard

-- Drafted from the tools' schemas. `perResource` and `oneShot` need to know what a call acts on, so give
-- such a tool a resource, as in `tool "pay" [("invoice", .text)] (resource := (·.arg "invoice"))`.
def tools : List Tool := [
{tools}]

-- The tools that say of themselves that they only read. Check this list before a rule relies on it.
def readOnly : List Text := {read_only}

def policy : Policy where
  name := {name}
  tools := tools
  -- A call needs a permit, so all are denied until you write a rule, such as
  -- `permit "reads" (on := readOnly) (clause := "The agent may read.")`.
  rules := []
"""


def _applied(constructor: str, *types: str) -> str:
    return " ".join([constructor, *(f"({each})" if " " in each else each for each in types)])


def _optional(type: str) -> str:
    return type if type.startswith(".optional") else _applied(".optional", type)


def _union(types: Sequence[str]) -> str:
    others = [each for each in dict.fromkeys(types) if each != _NULL]
    if not types or _ANY in others:
        return _ANY
    union = reduce(lambda rest, each: _applied(".either", each, rest), reversed(others or [_NULL]))
    return _optional(union) if _NULL in types else union


class _Schema:
    """Translates one tool's JSON Schema. What Lean's types cannot say, such as a pattern, is left out."""

    def __init__(self, root: dict[str, Any]) -> None:
        self._root, self._parts = root, 0

    def fields(self, schema: Any, depth: int = 0) -> list[str] | None:
        """Return an object's fields, or None if it may have others."""
        schema = self._merged(schema, depth)
        properties, required = schema.get("properties"), schema.get("required")
        # JSON Schema allows unlisted fields by default. A guard does not, unless a nested object lists none.
        others = schema.get("additionalProperties", depth > 0 and not properties)
        branches = schema.get("anyOf", schema.get("oneOf"))
        for branch in branches if isinstance(branches, list) else ():
            others = others is not False or "properties" in self._merged(branch, depth + 1)
        if others is not False or "patternProperties" in schema:
            return None
        fields = []
        for name, part in properties.items() if isinstance(properties, dict) else ():
            type = self._type(part, depth + 1)
            needed = isinstance(required, list) and name in required
            fields.append(f"({string_literal(name)}, {type if needed else _optional(type)})")
        return fields

    def _merged(self, schema: Any, depth: int) -> dict[str, Any]:
        """Return a schema with what its `$ref` and its `allOf` say put into it."""
        self._parts += 1
        if not isinstance(schema, dict) or depth > _DEEPEST or self._parts > _MOST_PARTS:
            return {"additionalProperties": True}
        parts = list(schema["allOf"]) if isinstance(schema.get("allOf"), list) else []
        if isinstance(reference := schema.get("$ref"), str):
            target: Any = self._root if reference.split("/")[0] == "#" else None
            for key in reference.split("/")[1:]:
                key = key.replace("~1", "/").replace("~0", "~")
                target = target.get(key) if isinstance(target, dict) else None
            parts.append(target)
        merged = {key: value for key, value in schema.items() if key not in ("allOf", "$ref")}
        for part in parts:
            for key, theirs in self._merged(part, depth + 1).items():
                ours = merged.setdefault(key, theirs)
                if key == "properties" and isinstance(ours, dict) and isinstance(theirs, dict):
                    merged[key] = theirs | ours
                elif key == "required" and isinstance(ours, list) and isinstance(theirs, list):
                    merged[key] = ours + theirs
        return merged

    def _type(self, given: Any, depth: int) -> str:
        schema = self._merged(given, depth)
        options = [schema["const"]] if "const" in schema else schema.get("enum")
        kinds = schema.get("type", "object" if "properties" in schema else None)
        branches = schema.get("anyOf", schema.get("oneOf"))
        if isinstance(options, list) and options and all(isinstance(each, str | None) for each in options):
            texts = ", ".join(string_literal(each) for each in options if each is not None)
            types = [f".oneOf [{texts}]", *([_NULL] if None in options else [])]
        elif kinds is None and isinstance(branches, list):
            types = [self._type(branch, depth + 1) for branch in branches]
        else:
            types = [
                self._kind(kind, schema, depth) for kind in (kinds if isinstance(kinds, list) else [kinds])
            ]
        return _union([*types, _NULL] if schema.get("nullable") is True else types)

    def _kind(self, kind: Any, schema: dict[str, Any], depth: int) -> str:
        if kind == "array":
            items = None if "prefixItems" in schema else schema.get("items")
            return _applied(".list", self._type(items, depth + 1))
        if kind == "object":
            fields = self.fields(schema, depth)
            return _OBJECT if fields is None else f".record [{', '.join(fields)}]"
        return _NULL if kind == "null" else _SCALARS.get(str(kind), _ANY)


def _listed(start: str, items: Sequence[str], indent: str) -> str:
    """Write `start` and a Lean list, on as many lines as it needs."""
    lines = [f"{start}["]
    for number, item in enumerate(items):
        item += "," * (number < len(items) - 1)
        if number and len(lines[-1]) + len(item) + 3 > _WIDTH:
            lines.append(indent + item)
        else:
            lines[-1] += " " * bool(number) + item
    return "\n".join(lines) + "]"


def _declaration(tool: ToolSpec) -> str:
    name, fields = string_literal(tool.name), _Schema(tool.parameters).fields(tool.parameters)
    if fields is None:
        return f"  {{ name := {name}, signature := {_OBJECT} }}"
    return _listed(f"  tool {name} ", fields, "    ")


def draft(tools: Sequence[ToolSpec], name: str) -> str:
    """Return the text of a policy with this name, which declares the tools and has no rule."""
    return _TEMPLATE.format(
        tools=",\n".join(map(_declaration, tools)),
        read_only=_listed("\n  ", [string_literal(tool.name) for tool in tools if tool.read_only], "    "),
        name=string_literal(name),
    ).replace(":= \n", ":=\n")
