import json
import random

import pytest

from lgbench import Toolbox, UserError
from lgbench.guards.declarations import draft
from lgbench.guards.records import ToolSpec
from lgbench.harness import cli

ODD = 'a"\\\n-/ -- \u202e{ü}'
SCHEMA = {
    "$defs": {
        "tree": {
            "type": "object",
            "properties": {"kids": {"type": "array", "items": {"$ref": "#/$defs/tree"}}},
        }
    },
    "properties": {
        "n": {"type": "integer", "minimum": 5},
        "mode": {"enum": ["fast", ODD, None]},
        "id": {"anyOf": [{"type": "string"}, {"type": "number"}, {"type": "null"}]},
        "tags": {"type": ["array", "boolean"], "items": {"type": "string"}},
        "tree": {"allOf": [{"$ref": "#/$defs/tree"}]},
        "map": {"type": "object"},
        "far": {"$ref": "other.json#/x"},
        ODD: True,
    },
    "required": ["n"],
}
VALID = [
    {"mode": ODD, "id": 1.5, "tags": ["a"], ODD: [{}]},
    {"mode": None, "id": "x", "tags": True, "tree": {"kids": [{"kids": []}]}, "map": {"k": 1}, "far": 0},
]
INVALID = [
    {"n": "1"},
    {"n": None},
    {"mode": "slow"},
    {"id": []},
    {"tags": [1]},
    {"tree": {"kids": [1]}},
    {"x": 1},
]


def test_a_draft_builds_and_checks_arguments_as_the_schema_does(tmp_path):
    tools = [
        {"name": ODD, "inputSchema": SCHEMA, "annotations": {"readOnlyHint": True}},
        {
            "name": "open",
            "inputSchema": {"additionalProperties": True},
            "annotations": {"readOnlyHint": True},
        },
        {"name": "write", "inputSchema": {"type": "object"}},
    ]
    (tmp_path / "tools.json").write_text(json.dumps({"tools": tools}))
    command = ["draft", str(tmp_path / "tools.json"), "--out", str(policy := tmp_path / "My.lean")]
    cli.call(command)
    with pytest.raises(UserError, match="exists"):
        cli.call(command)
    text = policy.read_text("utf-8")
    policy.write_text(text.replace("rules := []", 'rules := [permit "reads" readOnly "Read."]'), "utf-8")
    with Toolbox(policy, {tool["name"]: lambda **args: "ran" for tool in tools}) as toolbox:
        assert [toolbox.call(ODD, {"n": 1} | args) for args in VALID] == ["ran", "ran"]
        assert all("invalid.arguments" in toolbox.call(ODD, {"n": 1} | args) for args in INVALID)
        assert toolbox.call("open", {"any": 1}) == "ran"
        assert "default_deny" in toolbox.call("write", {})


KEYS = ["type", "properties", "required", "items", "anyOf", "allOf", "$ref", "enum", "additionalProperties"]
LEAVES = [None, True, 1, "#", "#/properties", "object", "array", "null", "string"]


def nonsense(rng, depth):
    if not depth or rng.random() < 0.3:
        return rng.choice(LEAVES)
    parts = {key: nonsense(rng, depth - 1) for key in rng.sample(KEYS, rng.randrange(5))}
    return parts if rng.random() < 0.7 else list(parts.values())


def test_any_schema_gives_a_draft_of_bounded_size():
    rng = random.Random(0)
    for schema in [
        {"$ref": "#"},
        *({key: nonsense(rng, 3) for key in rng.sample(KEYS, 3)} for _ in range(200)),
    ]:
        text = draft(
            [ToolSpec("t", "", schema), ToolSpec("u", "", {"properties": dict.fromkeys("abcd", schema)})], "p"
        )
        assert len(text) < 200_000
        assert (text.count("("), text.count("[")) == (text.count(")"), text.count("]"))


@pytest.mark.parametrize(
    ("words", "message"),
    [([], "either"), (["a.json", "--", "true"], "either"), (["--", "true"], "did not list")],
)
def test_a_bad_source_is_named(words, message):
    with pytest.raises(UserError, match=message):
        cli.call(["draft", *words])
