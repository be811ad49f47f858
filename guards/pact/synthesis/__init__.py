"""Drafting contracts from tool schemas, by deterministic rules. A draft is for a person to review."""

from collections.abc import Sequence
from typing import Any

import yaml

from guards.pact.synthesis.actions import action_of
from guards.pact.synthesis.roles import role_of
from guards.pact.synthesis.schemas import parameters, read_tools
from guards.records import ToolSpec

__all__ = ["draft", "read_tools", "render"]

_HEADER = """\
# A draft, made from the tools' schemas alone. Before relying on it:
# - hold each `effect` against what the tool really does, since names mislead, and settle each `unknown`;
# - settle each argument that has a `trust` of its own: no rule knew it, so it is held to more than its role;
# - raise to `tool_output` the result fields that no outsider can write. Until then all are `external`.
"""


def draft(tools: Sequence[ToolSpec]) -> dict[str, Any]:
    """The data of a contracts file for these tools."""
    kinds: dict[str, list[str]] = {}
    contracts: dict[str, Any] = {}
    for tool in tools:
        action = action_of(tool)
        contract = contracts[tool.name] = {"effect": action.effect}
        if action.kind:
            contract["kind"] = action.kind
            kinds[action.kind] = list(action.words)
        roles = {parameter.name: role_of(parameter, action) for parameter in parameters(tool)}
        args: dict[str, Any] = {
            name: role or {"role": "content", "trust": "tool_output"} for name, role in roles.items()
        }
        extra: dict[str, Any] = {"args": args} if args else {}
        if action.effect == "send" and (audience := [name for name in roles if roles[name] == "target"]):
            extra["audience"] = audience
        contract.update(extra, output="external")
    return {"kinds": dict(sorted(kinds.items())), "tools": contracts}


def render(contracts: dict[str, Any]) -> str:
    """A draft as the text of its file."""
    return _HEADER + yaml.safe_dump(
        contracts, sort_keys=False, default_flow_style=None, allow_unicode=True, width=110
    )
