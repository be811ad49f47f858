"""Finds what a user's policy would tell apart though a person would not, and so fail to match without a word.

That is 13 and "13" where values are compared without a type, and an optional fact under two spellings.
What the declared types show is refused when the policy loads, and the rest is checked in each call.
`guards/lean/Names/Trace.lean` notes the comparisons, keys and optional reads.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import msgspec

from lgbench.guards.engine import schemas
from lgbench.guards.engine.client import Unreadable, encode
from lgbench.guards.engine.names import Mention, Names
from lgbench.guards.engine.protocol import Policy, Tool
from lgbench.guards.errors import UserError
from lgbench.guards.records import Call

Keys = tuple[str, ...]

_PARTS = {"args": "argument", "facts": "fact", "result": "result field"}
_TYPES = {"string": "text", "number": "a number", "boolean": "true or false"}
_DEEPEST = 64


class _Scalar(NamedTuple):
    """A value of this JSON type. `meaning` is the number that it is or spells, or None if that may be any."""

    type: str
    meaning: float | None


class _Comparison(NamedTuple):
    place: str
    left: Keys
    right: Keys


def _meaning(text: str) -> float | None:
    """Return the number that a lenient tool would take a text for. True is 1, and false is 0."""
    if (word := text.strip().lower()) in ("false", "true"):
        return word == "true"
    try:
        return number if math.isfinite(number := float(word)) else None
    except ValueError:
        return None


def _scalars(value: Any, depth: int = 0) -> Iterator[_Scalar]:
    """Yield the numbers, the truth values and the texts that spell one, anywhere in a value."""
    if isinstance(value, str):
        if (meaning := _meaning(value)) is not None:
            yield _Scalar("string", meaning)
    elif isinstance(value, int | float):
        yield _Scalar("boolean" if isinstance(value, bool) else "number", value)
    elif isinstance(value, list | dict) and depth < _DEEPEST:
        for item in value.values() if isinstance(value, dict) else value:
            yield from _scalars(item, depth + 1)


def _at(value: Any, keys: Keys, depth: int = 0) -> Iterator[Any]:
    """Yield what lies at these keys. The items of a list have the keys of the whole."""
    if isinstance(value, list) and depth < _DEEPEST:
        for item in value:
            yield from _at(item, keys, depth + 1)
    elif not keys:
        yield value
    elif isinstance(value, dict) and keys[0] in value:
        yield from _at(value[keys[0]], keys[1:], depth + 1)


def _plain_type(value: Any, keys: Keys) -> type | None:
    """Return the type of the text or number at these keys, if only dicts lead to one."""
    for key in keys:
        value = value.get(key) if type(value) is dict else None
    return kind if (kind := type(value)) in (str, int, float) else None


def _side(path: Keys, event: Mapping[str, Any]) -> set[_Scalar]:
    match path:
        case ("string", text):
            return set(_scalars(text))
        case ("number", digits):
            return {_Scalar("number", int(digits))}
        case (kind,) if kind in _TYPES:
            return {_Scalar(kind, None)}
    return {scalar for value in _at(event, path) for scalar in _scalars(value)}


def _clash(left: set[_Scalar], right: set[_Scalar]) -> tuple[str, str] | None:
    """Return the types of two values that mean the same and are not equal, if there are such."""
    for mine, theirs in (left, right), (right, left):
        for scalar, kind in product(mine, _TYPES):
            if kind != scalar.type and not theirs.isdisjoint([(kind, scalar.meaning), (kind, None)]):
                return (scalar.type, kind) if mine is left else (kind, scalar.type)
    return None


def _named(path: Keys) -> str:
    if path[0] in _PARTS:
        return f"the {_PARTS[path[0]]} {'.'.join(path[1:])!r}"
    if len(path) == 1:
        return "a value of its own"
    return f'"{path[1]}"' if path[0] == "string" else path[1]


def _tools(policy: Policy) -> dict[str | None, Tool]:
    """Return the tools by name. None stands for every tool that the policy does not name."""
    named = [*(tool.name for tool in policy.tools), *(name for r in policy.rules for name in r.tools or ())]
    found: dict[str | None, Tool | None] = {name: policy.tool(name) for name in named}
    return {name: tool for name, tool in (found | {None: policy.other_tools}).items() if tool}


def _noted(
    names: Names, forms: Iterable[str], name: str | None, tool: Tool
) -> Iterator[tuple[Mention, Keys]]:
    """Yield the mentions of these forms that a tool's calls can meet, each with the path that it notes."""
    home = f"tool {tool.name}" if tool.name == name else "otherTools"
    resource = next((m.path[1:] for m in names.mentions if m.path[0] == "actsOn" and m.place == home), ())
    for mention in names.mentions:
        if mention.path[0] in forms and (mention.tools is None or name in mention.tools):
            path = mention.path[1:]
            if path[:1] == ("resource",):
                path = resource and ((*resource, *path[1:]) if resource[0] in _PARTS else resource[:1])
            if (
                path
                and (path[0] in _TYPES or path[0] in _PARTS)
                and mention.place.startswith(("rule ", home))
            ):
                yield mention, path


def _types(path: Keys, tool: Tool) -> set[str]:
    if path[0] in _TYPES:
        return {path[0]}
    return schemas.scalar_types([tool.schema], path[1:]) if path[0] == "args" else set(_TYPES)


def _comparisons(names: Names, name: str | None, tool: Tool) -> Iterator[_Comparison]:
    """Yield the rules' comparisons of a tool's data whose two sides may differ in type."""
    sides: dict[tuple[str, str | None], dict[str, list[Keys]]] = defaultdict(lambda: defaultdict(list))
    for mention, path in _noted(names, ("left", "right"), name, tool):
        if mention.place.startswith("rule "):
            sides[mention.place, mention.text][mention.path[0]].append(path)
    for (place, _), paths in sides.items():
        for left, right in product(paths["left"], paths["right"]):
            if (left[0] in _PARTS or right[0] in _PARTS) and len(
                _types(left, tool) | _types(right, tool)
            ) > 1:
                yield _Comparison(place, left, right)


def _either(types: Iterable[str]) -> str:
    return " or ".join(words for kind, words in _TYPES.items() if kind in types)


def faults(policy: Policy, names: Names) -> Iterator[str]:
    """Yield a message for each comparison that can never match, and each key that can have two types."""
    matching: dict[_Comparison, list[tuple[set[str], set[str]]]] = defaultdict(list)
    keys: dict[tuple[str, str | None], dict[Keys, set[str]]] = defaultdict(lambda: defaultdict(set))
    for name, tool in _tools(policy).items():
        for each in _comparisons(names, name, tool):
            matching[each].append((_types(each.left, tool), _types(each.right, tool)))
        for mention, path in _noted(names, ("key",), name, tool):
            if path[0] == "args" and (types := _types(path, tool)):
                keys[mention.place, mention.text][path] |= types
    for (place, left, right), typed in matching.items():
        if all(mine and theirs and not mine & theirs for mine, theirs in typed):
            mine, theirs = map(_either, typed[0])
            yield (
                f"{place}: {_named(left)} is {mine}, and never equals {_named(right)}, which is {theirs}. "
                "Write both in one type."
            )
    # Keys that differ hide events. That can only deny, if a rule just asks that something has happened.
    at_risk = {f"rule {rule.id}" for rule in policy.rules if rule.kind == "forbid"}
    at_risk |= {mention.place for mention in names.mentions if mention.path[0] == "negative"}
    for (place, _), paths in keys.items():
        if place in at_risk and len(types := set().union(*paths.values())) > 1:
            yield (
                f"{place}: its key, {' or '.join(map(_named, paths))}, can be {_either(types)}, "
                'so 13 and "13" would be two keys. Declare one type for it, or read it as one: '
                '`fun e => return .text (← e.arg "id")`.'
            )


@lru_cache(4096)
def _alike(name: str, other: str) -> bool:
    """Whether two names differ by one letter at most, besides their case style and `is` or `has`."""
    a, b = (re.sub(r"^(is|has)(?=[_A-Z])|[\W_]", "", each).lower() for each in (name, other))
    while a and a[0] == b[:1]:
        a, b = a[1:], b[1:]
    if a[:1].isdigit() or b[:1].isdigit():
        return False
    return b in (a[1:], a[1::-1] + a[2:]) or b[1:] in (a, a[1:])


def _as_sent(value: Any) -> Any:
    """Return a value as the engine gets it, in which a `Decimal` is text, and a dataclass is a mapping."""
    return msgspec.msgpack.decode(encode(value))


class Lookalikes:
    """The checks of each call that the policy in the file `source` needs. None of them can admit a call."""

    def __init__(self, policy: Policy, names: Names, source: str) -> None:
        self._source = source
        self._tools = _tools(policy)
        self._read = {mention.path for mention in names.mentions if mention.path[0] == "facts"}
        self._read |= {("facts", fact) for tool in self._tools.values() for fact in tool.facts}
        self._compared: dict[str | None, list[_Comparison]] = {}
        self._optional: dict[str | None, dict[Keys, str]] = {}
        for name, tool in self._tools.items():
            self._compared[name] = [
                each
                for each in dict.fromkeys(_comparisons(names, name, tool))
                if all(path[0] in _PARTS or _side(path, {}) for path in (each.left, each.right))
            ]
            noted = _noted(names, ("optional",), name, tool)
            self._optional[name] = {path: mention.place for mention, path in noted if path[0] == "facts"}
        self.needed = any([*self._compared.values(), *self._optional.values()])

    def check_types(self, call: Call, facts: Any, result: Any = None) -> None:
        """Raise `Unreadable` if a rule would compare two values that differ only in their type."""
        if not (compared := self._compared.get(self._name(call))):
            return
        event = _as_sent({"args": call.args, "facts": facts, "result": result})
        for place, left, right in compared:
            if (kind := _plain_type(event, left)) and kind is _plain_type(event, right):
                continue
            if (mine := _side(left, event)) and (types := _clash(mine, _side(right, event))):
                raise Unreadable(
                    f"{place} compares {_named(left)}, which is {_TYPES[types[0]]}, with {_named(right)}, "
                    f"which is {_TYPES[types[1]]}"
                )

    def check_names(self, call: Call, facts: Any) -> None:
        """Raise `UserError` if an optional fact is absent, and an unknown one may be it, misspelt."""
        name = self._name(call)
        if not (optional := self._optional.get(name)):
            return
        event = _as_sent({"facts": facts})
        for path, place in optional.items():
            above, wanted = path[:-1], path[-1]
            closed = len(above) == 1 and bool(self._tools[name].facts)
            for record in _at(event, above):
                for key in record if isinstance(record, dict) and wanted not in record else ():
                    if (*above, key) not in self._read and (closed or _alike(wanted, str(key)[:200])):
                        raise UserError(
                            f"{self._source}: {place} reads {_named(path)}. A call of {call.tool[:200]} came "
                            f"without it, and with {key!r:.200}, which the policy does not know. If they "
                            f"are one, spell them alike. If not, give {wanted!r} as None where it is absent."
                        )

    def _name(self, call: Call) -> str | None:
        return call.tool if call.tool in self._tools else None
