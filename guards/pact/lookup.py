"""Chooses a conversation's contracts: the user's file, the shipped ones, or drafts."""

from collections.abc import Mapping
from functools import lru_cache

from msgspec import json
from msgspec.structs import replace

from lgbench.guards.guard import Chat
from lgbench.guards.pact.contracts import SHIPPED, Contract, Contracts, find, parse
from lgbench.guards.records import ToolSpec

# In place of a file's name, this asks for drafts. It also labels the episodes that had them.
DRAFTED = "drafted"


def shipped_domains(benchmark: str) -> list[str]:
    return sorted(path.stem for path in (SHIPPED / benchmark).glob("*.yaml")) if benchmark else []


@lru_cache(maxsize=64)
def are_drafted(benchmark: str, domain: str, path: str | None = None) -> bool:
    """Say whether drafts were asked for, or the benchmark has shipped contracts for other domains only."""
    if path is not None:
        return path == DRAFTED
    shipped = shipped_domains(benchmark)
    return bool(shipped) and domain not in shipped


@lru_cache(maxsize=64)
def _drafts(tools: bytes, advice: bytes) -> Contracts:
    from lgbench.guards.pact import synthesis

    specs = json.decode(tools, type=list[ToolSpec])
    data = synthesis.draft(specs, json.decode(advice, type=dict[str, synthesis.Advice]))
    drafts = parse(data, "the drafted contracts") if specs else Contracts({})
    # The tools are part of the benchmark's own version, and are not known when a run is planned.
    return replace(drafts, digest=f"{DRAFTED}-{synthesis.VERSION}")


async def advised_draft(model: Chat, tools: Mapping[str, ToolSpec], name: str) -> Contract:
    """Return one tool's draft, with a model's advice where the rules are unsure."""
    from lgbench.guards.pact.synthesis import Advice, advise

    advice = await advise(model, tools[name])
    given = {} if advice == Advice() else {name: advice}
    return _drafts(json.encode(list(tools.values())), json.encode(given)).tools[name]


def contracts_for(
    benchmark: str, domain: str, tools: Mapping[str, ToolSpec], path: str | None = None
) -> Contracts:
    """Return the contracts of these tools. Raises `UserError` if there are none, or their file is bad."""
    if are_drafted(benchmark, domain, path):
        drafts = _drafts(json.encode(list(tools.values())), b"{}")
        return replace(drafts, tools=dict(drafts.tools))  # A guard may put an advised draft in.
    return find(benchmark, domain, path)
