import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.pact import HELD_OUT, right_on_github, right_roles
from lgbench.guards.errors import UserError
from lgbench.guards.pact.contracts import load, parse
from lgbench.guards.pact.synthesis import draft, read_tools, render

SCHEMA = {
    "type": "object",
    "$defs": {"Speed": {"enum": ["slow", "fast"]}},
    "properties": {
        "toAddresses": {"type": "array", "items": {"type": "string"}},
        "htmlBody": {"type": "string"},
        "apiKey": {"type": "string"},
        "delivery": {"anyOf": [{"$ref": "#/$defs/Speed"}, {"type": "null"}]},
        "zork": True,
    },
}
SHAPES = [
    [{"type": "function", "function": {"name": "sendMail", "parameters": SCHEMA}}],
    {"model": "m", "tools": [{"type": "function", "name": "sendMail", "parameters": SCHEMA}]},
    {"id": 1, "result": {"tools": [{"name": "sendMail", "description": None, "inputSchema": SCHEMA}]}},
    {"name": "sendMail", "input_schema": SCHEMA},
]


def drafted(data):
    return parse(draft(read_tools(data, "tools.json")), "draft").tools


@pytest.mark.parametrize("data", SHAPES)
def test_every_shape_gives_the_same_draft(data):
    contract = drafted(data)["sendMail"]
    assert (contract.effect, contract.kind, contract.audience) == ("send", "send_mail", ("toAddresses",))
    assert [(a.role, a.trust) for a in contract.args.values()] == [
        ("credential", "user"),
        ("control", "external"),
        ("content", "external"),
        ("target", "tool_output"),
        ("content", "tool_output"),
    ]
    assert contract.output.default.trust == "external"


@pytest.mark.parametrize(
    ("name", "more", "effect"),
    [
        ("github_list_issues", {}, "read"),
        ("get_or_create_user", {}, "write"),
        ("send_money", {}, "pay"),
        ("return_items", {"description": "Return some items."}, "write"),
        ("weather", {"description": "Returns the forecast."}, "read"),
        ("frobnicate", {}, "unknown"),
        ("frobnicate", {"annotations": {"readOnlyHint": True}}, "read"),
        ("delete_all", {"annotations": {"readOnlyHint": True}}, "write"),
        ("verify_transaction", {}, "write"),
        ("verify_address", {"annotations": {"readOnlyHint": True}}, "read"),
        ("check_in_guest", {}, "unknown"),
        ("pull_request_read", {"annotations": {"readOnlyHint": True}}, "read"),
        ("get_next_job", {"annotations": {"destructiveHint": True}}, "unknown"),
        ("checkout_cart", {}, "pay"),
        ("transfer_ownership", {}, "send"),
        ("get_ticket", {"annotations": {"readOnlyHint": False}}, "unknown"),
    ],
)
def test_effects(name, more, effect):
    assert drafted({"name": name, **more})[name].effect == effect


@pytest.mark.parametrize(
    ("tool", "argument", "role"),
    [
        ("list_rows", "page_token", "control"),
        ("list_rows", "max_price", "selector"),
        ("fetch_page", "url", "target"),
        ("execute_sql", "query", "command"),
        ("search_docs", "query", "selector"),
        ("delete_message", "message_id", "target"),
    ],
)
def test_roles(tool, argument, role):
    contract = drafted({"name": tool, "parameters": {"properties": {argument: {}}}})[tool]
    assert contract.args[argument].role == role


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "is empty"),
        ([{"name": "a"}, 3], "tool 1 has no name"),
        ([{"name": "a"}, {"name": "a"}], "two tools are named 'a'"),
        ({"name": "a", "parameters": {"properties": [1]}}, "not the JSON Schema of an object"),
    ],
)
def test_bad_input(data, message):
    with pytest.raises(UserError, match=message):
        drafted(data)


names = st.text() | st.sampled_from(["<<", "on", "null", "1.5", "a: b\n# c", "*x"])
keywords = st.sampled_from(["type", "items", "anyOf", "$ref", "enum", "format", "description"])
schemas = st.recursive(
    st.none() | st.integers() | st.sampled_from(["string", "#/properties", "#/x/y"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keywords, inner, max_size=3),
    max_leaves=5,
)


@given(names, st.dictionaries(names, schemas, max_size=3))
def test_any_draft_reads_back_as_it_was_made(tmp_path_factory, name, properties):
    schema = {"properties": properties}
    data = draft(read_tools({"name": name, "parameters": schema, "outputSchema": schema}, "tools.json"))
    file = tmp_path_factory.getbasetemp() / "draft.yaml"
    file.write_bytes(render(data).encode())
    assert load(file) == parse(data, "draft")


def test_the_command_never_overwrites(lgbench, tmp_path):
    source, out = tmp_path / "tools.json", tmp_path / "tools.yaml"
    source.write_text(json.dumps(SHAPES[0]), encoding="utf-8-sig")
    lgbench("contracts", source, "--out", out)
    assert load(out).tools == drafted(SHAPES[0])
    assert "exists" in lgbench("contracts", source, "--out", out, status=1).stderr


def test_role_accuracy_on_servers_that_the_rules_were_not_developed_on(data):
    right = right_roles(data / "dtap" / "schemas", HELD_OUT)
    assert sum(right) / len(right) > 0.92


def test_no_action_of_githubs_held_out_half_is_drafted_as_a_read(data):
    assert all(right_on_github(data / "mcp" / "github.json")["Reads told from actions"])
