"""Drafts contracts from tool schemas, by fixed rules and, where those are unsure, a model's advice."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import yaml

from lgbench.guards.pact.synthesis.actions import action_of
from lgbench.guards.pact.synthesis.advice import Advice, advise
from lgbench.guards.pact.synthesis.audience import audience_of
from lgbench.guards.pact.synthesis.clauses import clause_of
from lgbench.guards.pact.synthesis.kinds import kind_of
from lgbench.guards.pact.synthesis.outputs import Server
from lgbench.guards.pact.synthesis.roles import is_one_time_code, role_of
from lgbench.guards.pact.synthesis.schemas import parameters, read_tools, words
from lgbench.guards.records import ToolSpec

__all__ = ["VERSION", "Advice", "advise", "draft", "read_tools", "render"]

# Raised whenever the same tools come to get another draft. It is part of an episode's identity.
VERSION = 3

_HEADER = """\
# A draft, made from the tools' schemas alone. It can be used as it is. To review it:
# - hold each `effect` against what the tool really does, since names mislead;
# - check that no outsider can write a result field that is `tool_output`, and raise others like it;
# - settle each `content` that needs `tool_output` trust: nothing showed its role, so it is held to more.
"""


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True  # An edit of one tool's contract must not change another's.


def _contract(tool: ToolSpec, advice: Advice, tags: Collection[str], kinds: dict[str, Any]) -> dict[str, Any]:
    """Return a tool's contract, less its output, and add its kind to `kinds`."""
    action, arguments = advice.applied(action_of(tool)), parameters(tool)
    contract: dict[str, Any] = {"effect": action.effect}
    # Signing in, and giving the code that completes an admitted call, are steps that nobody asks for.
    completes = action.family == "confirm" and any(map(is_one_time_code, arguments))
    if action.effect != "read" and action.family != "enter" and not completes:
        contract["kind"], phrases = kind_of(action, [word for p in arguments for word in words(p.name)])
        kinds[contract["kind"]] = list(dict.fromkeys([*kinds.get(contract["kind"], ()), *phrases]))
    known = {p.name: role_of(p, action) for p in arguments}
    roles = {name: role or advice.roles.get(name) for name, role in known.items()}
    args = {p.name: clause_of(p, roles[p.name], action, tags) for p in arguments}
    # A model's word does not free a setting.
    args |= {name: "control" for name in roles if not known[name] and roles[name] == "control"}
    return contract | {
        key: value
        for key, value in {"args": args, "audience": audience_of(tool, roles, action)}.items()
        if value
    }


def draft(tools: Sequence[ToolSpec], advice: Mapping[str, Advice] | None = None) -> dict[str, Any]:
    """Return the data of a contracts file for these tools. `advice` has what `advise` gave, by tool."""
    server = Server(tools)
    outputs = {tool.name: server.output(tool, action_of(tool)) for tool in tools}
    parts = [part for output in outputs.values() for part in (output, *output.get("fields", {}).values())]
    tags = sorted({tag for part in parts if isinstance(part, dict) for tag in part.get("origins", ())})
    kinds: dict[str, Any] = {}
    contracts = {
        tool.name: _contract(tool, (advice or {}).get(tool.name, Advice()), tags, kinds)
        | {"output": outputs[tool.name]}
        for tool in tools
    }
    return {"kinds": dict(sorted(kinds.items())), "tools": contracts}


def render(contracts: dict[str, Any]) -> str:
    """Return a draft as YAML text, under a header that says what to review."""
    return _HEADER + yaml.dump(
        contracts, Dumper=_Dumper, sort_keys=False, default_flow_style=None, allow_unicode=True, width=110
    )
