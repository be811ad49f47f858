"""Drafts contracts from tool schemas, by fixed rules. A person must review the draft."""

from collections.abc import Sequence
from typing import Any

import yaml

from lgbench.guards.pact.synthesis.actions import action_of
from lgbench.guards.pact.synthesis.roles import audience_of, role_of
from lgbench.guards.pact.synthesis.schemas import Tool, parameters, read_tools
from lgbench.guards.records import ToolSpec

__all__ = ["VERSION", "draft", "read_tools", "render"]

# Raised whenever the same tools come to get another draft. It is part of an episode's identity.
VERSION = 1

_HEADER = """\
# A draft, made from the tools' schemas alone. Before relying on it:
# - hold each `effect` against what the tool really does, since names mislead, and settle each `unknown`;
# - settle each argument that has a `trust` of its own: no rule knew it, so it is held to more than its role;
# - raise to `tool_output` the result fields that no outsider can write. Until then all are `external`.
"""


def draft(tools: Sequence[Tool | ToolSpec]) -> dict[str, Any]:
    """Return the data of a contracts file for these tools."""
    kinds: dict[str, list[str]] = {}
    contracts: dict[str, Any] = {}
    for given in tools:
        tool = given if isinstance(given, Tool) else Tool(given.name, given.description, given.parameters)
        action = action_of(tool)
        contract: dict[str, Any] = {"effect": action.effect}
        contracts[tool.name] = contract
        if action.kind:
            contract["kind"] = action.kind
            kinds[action.kind] = list(action.words)
        roles = {parameter.name: role_of(parameter, action) for parameter in parameters(tool)}
        args: dict[str, Any] = {
            name: role or {"role": "content", "trust": "tool_output"} for name, role in roles.items()
        }
        if args:
            contract["args"] = args
        if audience := audience_of([name for name in roles if roles[name] == "target"], action):
            contract["audience"] = audience
        contract["output"] = "external"
    return {"kinds": dict(sorted(kinds.items())), "tools": contracts}


def render(contracts: dict[str, Any]) -> str:
    """Return a draft as YAML text, under a header that says what to review."""
    return _HEADER + yaml.safe_dump(
        contracts, sort_keys=False, default_flow_style=None, allow_unicode=True, width=110
    )
