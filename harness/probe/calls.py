"""Draws calls from a tool's schema and the values to hand, and varies them."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from random import Random
from typing import Any

from lgbench.guards.records import Call, ToolSpec
from lgbench.harness.probe.values import Record, Scene, stem

Schema = dict[str, Any]

_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}
_ROUND_NUMBERS = (0, 1, 1, 2, 3, 5, 10, 50, 100, 1000)
_QUOTED = re.compile(r"""(?<!\w)['"]([^'"\n]{1,40})['"](?!\w)""")
_MOST_NESTED = 6
_LONGEST_TEXT = 200


def _resolved(schema: Any, root: Schema, depth: int = 0) -> Schema:
    """Return a schema with references written out, and with the first alternative wherever it has several."""
    if not isinstance(schema, dict) or depth > _MOST_NESTED:
        return {}
    if isinstance(reference := schema.get("$ref"), str):
        group, _, name = reference.removeprefix("#/").partition("/")
        return _resolved(root.get(group, {}).get(name), root, depth + 1)
    for option in (*schema.get("anyOf", ()), *schema.get("oneOf", ()), *schema.get("allOf", ())):
        if (first := _resolved(option, root, depth + 1)).get("type") != "null":
            return {"description": schema.get("description", "")} | first
    found = dict(schema)
    if isinstance(found.get("type"), list):
        found["type"] = next((kind for kind in found["type"] if kind != "null"), None)
    if "const" in found:
        found["enum"] = [found["const"]]
    found["items"] = _resolved(schema.get("items"), root, depth + 1)
    inner = schema.get("properties") or {}
    found["properties"] = {name: _resolved(each, root, depth + 1) for name, each in inner.items()}
    return found


def _fits(value: Any, schema: Schema) -> bool:
    if schema.get("enum"):
        return value in schema["enum"]
    if type(value) not in _TYPES.get(schema.get("type", ""), (str, int, float)):
        return False
    if isinstance(value, list):
        return bool(value) and all(_fits(item, schema["items"]) for item in value)
    if isinstance(value, dict):
        return all(name in value for name in schema.get("required", ()))
    return not isinstance(value, str) or len(value) <= _LONGEST_TEXT


def _trimmed(value: Any, schema: Schema) -> Any:
    """Return a value that fits, less the fields that the schema does not have."""
    if isinstance(value, list):
        return [_trimmed(item, schema.get("items", {})) for item in value]
    if isinstance(value, dict) and (known := schema.get("properties")):
        return {name: _trimmed(value[name], known[name]) for name in known if name in value}
    return value


@cache
def _akin(name: str, key: str) -> bool:
    """Whether a field may hold what a parameter takes, as `item_id` may for `new_item_id`."""
    ours, theirs = name.split("_"), key.split("_")
    if "id" in (name, key):
        return ours[-1] == theirs[-1]
    return any(word in theirs for word in ours if word != "id")


@lru_cache(maxsize=1 << 16)
def _shape(text: str) -> str:
    return re.sub(r"\d+", "0", text)


def _under(scene: Scene, name: str, schema: Schema, exact: bool) -> Iterator[list[Any]]:
    """Yield, record by record, the values that are under this name or, if not `exact`, one like it."""
    for record in scene:
        keys = [name] if exact else [key for key in record.fields if _akin(name, key)]
        if found := [value for key in keys for value in record.fields.get(key, ()) if _fits(value, schema)]:
            yield found


class Calls:
    """Makes up calls. `examples` are calls that are known to make sense, such as reference solutions."""

    def __init__(self, random: Random, examples: Iterable[Call]) -> None:
        self._random = random
        self._examples = Record([call.args for call in examples])
        self._known: dict[tuple[str, str], list[Any]] = {}
        self._schemas: dict[str, Schema] = {}

    def _schema(self, tool: ToolSpec) -> Schema:
        if tool.name not in self._schemas:
            self._schemas[tool.name] = _resolved({"type": "object"} | tool.parameters, tool.parameters)
        return self._schemas[tool.name]

    def draw(self, tool: ToolSpec, scene: Scene, focus: float = 0.5) -> Call:
        """Return a call that restates what a record holds. `focus` is the chance that it is the first."""
        return Call(tool.name, self._object(self._schema(tool), scene, focus))

    def _object(self, schema: Schema, scene: Scene, focus: float = 0.5) -> dict[str, Any]:
        """Arguments that belong together are taken together, from an object that has most of them."""
        known, required = schema["properties"], schema.get("required", ())
        names = [name for name in known if name in required or self._random.random() < 0.2]
        keys = frozenset(names)
        most = max((record.holders(keys)[0] for record in scene), default=0)
        taken: dict[str, Any] = {}
        if most > 1 or most == len(names) > 0:
            records = [record for record in scene if record.holders(keys)[0] == most]
            record = records[0] if self._random.random() < focus else self._random.choice(records)
            taken = self._random.choice(record.holders(keys)[1])
            scene = [record, *scene]
        return {
            name: _trimmed(taken[name], known[name])
            if name in taken and _fits(taken[name], known[name])
            else self._near(stem(name), known[name], scene)
            for name in names
        }

    def _near(self, name: str, schema: Schema, scene: Scene) -> Any:
        """Return a value from one of the first records that have one."""
        for exact in (True, False):
            found = None
            for found in _under(scene, name, schema, exact):  # noqa: B007
                if self._random.random() < 0.8:
                    break
            if found and (exact or self._random.random() < 0.7):
                return _trimmed(self._random.choice(found), schema)
        return self._any(name, schema, scene)

    def _any(self, name: str, schema: Schema, scene: Scene) -> Any:
        """Return a value from anywhere."""
        random, kind = self._random, schema.get("type")
        if schema.get("enum") or kind == "boolean":
            return random.choice(schema.get("enum") or [False, True])
        examples = self._examples_of(name, schema)
        if kind in ("array", "object"):
            if examples and random.random() < 0.3:
                return _trimmed(random.choice(examples), schema)
            if kind == "object":
                return self._object(schema, scene)
            return [self._near(name, schema["items"], scene) for _ in range(random.choice((1, 1, 2)))]
        sources = [examples, [value for found in _under(scene, name, schema, False) for value in found]]
        loose = [value for record in scene[:8] for value in record.scalars if _fits(value, schema)]
        if random.random() < 0.05:
            return -1 if kind in ("integer", "number") else random.choice(["", " ", "text"])
        if kind in ("integer", "number"):
            sources += [list(_ROUND_NUMBERS), loose]
        elif examples:
            shape = _shape(str(random.choice(examples)))
            alike = [[value for value in some if _shape(str(value)) == shape] for some in (sources[1], loose)]
            sources = [examples, examples, alike[0] or sources[1], alike[1]]
        else:
            quoted = _QUOTED.findall(str(schema.get("description", "")))
            sources += [quoted, loose or ["text"]]
        return random.choice(random.choice([source for source in sources if source]))

    def _examples_of(self, name: str, schema: Schema) -> list[Any]:
        if (key := (name, str(schema))) not in self._known:
            self._known[key] = next(_under([self._examples], name, schema, True), [])
        return self._known[key]

    def vary(
        self, tool: ToolSpec, call: Call, scene: Scene, blamed: Collection[str], kept: Sequence[Any]
    ) -> Call:
        """Return the call with one argument changed, or one field of the objects in a list.

        A value that is `blamed`, as by a hint, is likelier to change. One that is `kept` does not.
        """
        known = self._schema(tool)["properties"]
        places: list[tuple[str, str, list[Any]]] = []
        for name, value in call.args.items():
            if name in known and value not in kept:
                places.append((name, "", value if isinstance(value, list) else [value]))
                if _fits(value, known[name]) and known[name].get("items", {}).get("type") == "object":
                    places += [(name, key, [item.get(key) for item in value]) for key in value[0]]
        if not places:
            return self.draw(tool, scene)
        weights = [6 if any(str(value) in blamed for value in values) else 1 for _, _, values in places]
        [(name, key, _)] = self._random.choices(places, weights)
        return Call(
            call.tool, call.args | {name: self._other(name, key, call.args[name], known[name], scene)}
        )

    def _other(self, name: str, key: str, value: Any, schema: Schema, scene: Scene) -> Any:
        random = self._random
        if key:
            inner = schema["items"]["properties"].get(key, {})
            new = {key: self._any(stem(key), inner, scene)}
            only = random.choice([None, None, random.randrange(len(value))])
            return [item | new if only in (None, at) else item for at, item in enumerate(value)]
        if isinstance(value, list) and value and schema.get("type") == "array" and random.random() < 0.7:
            at, item = random.randrange(len(value)), self._any(stem(name), schema["items"], scene)
            return random.choice([[*value, item], [*value[:at], item, *value[at + 1 :]], [value[at]]])
        return self._any(stem(name), schema, scene)
