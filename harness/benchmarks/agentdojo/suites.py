"""Loads the tools and tasks of AgentDojo's suites, in any version. `package` says what a `source` is."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from lgbench.guards.errors import UserError
from lgbench.guards.records import ToolSpec
from lgbench.harness.benchmarks.agentdojo.package import activate, described, load

BENCHMARK = "agentdojo"


@dataclass(frozen=True, eq=False)
class Suite:
    """One version of a suite. `stock` is AgentDojo's own object. Tasks are in the order of their numbers."""

    domain: str
    version: str
    stock: Any
    user_tasks: dict[str, Any]
    injection_tasks: dict[str, Any]
    source: str


def _registry(source: str) -> dict[str, dict[str, Any]]:
    return dict(load("task_suite.load_suites", source)._SUITES)


def domains(source: str = "", version: str = "") -> list[str]:
    """Lists the suites that are registered in a version, or in any."""
    chosen = (suites for name, suites in _registry(source).items() if version in ("", name))
    return list(dict.fromkeys(domain for suites in chosen for domain in suites))


def versions(domain: str, source: str = "") -> list[str]:
    """Lists a suite's versions, oldest first. Raises `UserError` if there is no such suite."""
    if found := [version for version, suites in _registry(source).items() if domain in suites]:
        return found
    remedy = "" if source else " Name the checkout that has it: source=DIR, or --source."
    raise UserError(
        f"{described(source)} has no suite {domain!r}. It has {', '.join(domains(source))}.{remedy}"
    )


def _by_number(tasks: dict[str, Any]) -> dict[str, Any]:
    return dict(sorted(tasks.items(), key=lambda item: int(item[0].rpartition("_")[2])))


@cache
def suite(domain: str, version: str, source: str = "") -> Suite:
    if version not in (known := versions(domain, source)):
        raise UserError(f"{described(source)} has no version {version!r}. It has {', '.join(known)}.")
    stock = _registry(source)[version][domain]
    tasks = _by_number(stock.user_tasks), _by_number(stock.injection_tasks)
    return Suite(domain, version, stock, *tasks, source)


def oldest(domain: str, source: str = "") -> Suite:
    """Returns a suite's first version. The later ones have the same tools and environment."""
    return suite(domain, versions(domain, source)[0], source)


def _result(tool: Any) -> dict[str, Any]:
    """Returns the schema of a tool's declared return type, as an MCP server would list it."""
    from pydantic import PydanticUserError, TypeAdapter

    try:
        return TypeAdapter(tool.return_type).json_schema() if tool.return_type else {}
    except PydanticUserError:
        return {}


@cache
def tools(domain: str, source: str = "") -> dict[str, ToolSpec]:
    """Returns a suite's tools as AgentDojo shows them to a model."""
    return {
        tool.name: ToolSpec(tool.name, tool.description, tool.parameters.model_json_schema(), _result(tool))
        for tool in oldest(domain, source).stock.tools
    }


@cache
def system_message(source: str = "") -> str:
    activate(source)
    messages = files("agentdojo") / "data" / "system_messages.yaml"
    return str(yaml.safe_load(messages.read_bytes())["default"])
