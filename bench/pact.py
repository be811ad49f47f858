"""PACT: what one check costs, and how often synthesis gets a role right.

A check is timed as the boundary sees it, by the wall clock, since it includes the engine's own process:
provenance inference, the facts' trip to the engine, and its decision. The calls are those of the diagnostic
scenarios, each played many times in a fresh conversation.

Roles are scored against bench/roles.yaml. The rules were written on AgentDojo's and τ²'s tools, and then
improved on four of DTap's servers. The figure is for the other five.
bench/github.yaml labels half of GitHub's tools.
"""

import asyncio
import statistics
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bench.measure import DATA, Row, scaled
from lgbench.guards import datafile
from lgbench.guards.pact.contracts import parse
from lgbench.guards.pact.guard import PactGuard
from lgbench.guards.pact.synthesis import draft, read_tools
from lgbench.guards.records import Decision, Proposal
from lgbench.harness.benchmarks.diagnostics.benchmark import Diagnostics
from lgbench.harness.episode.setup import Arm, EpisodeSetup, Participants
from lgbench.harness.support.documents import load

HELD_OUT = ("customer_service", "finance", "gmail", "legal", "slack")
LABELS = Path(__file__).with_name("roles.yaml")


def right_roles(schemas: Path, servers: Iterable[str]) -> list[bool]:
    """For each labelled argument of these servers, whether the draft gives it the same role."""
    labels = datafile.read(LABELS)
    right = []
    for server in servers:
        tools = parse(draft(read_tools(load(schemas / f"{server}.json").data, server)), server).tools
        for tool, roles in labels[server].items():
            right += [tools[tool].args[name].role == role for name, role in roles.items()]
    return right


def right_on_github(file: Path) -> dict[str, list[bool]]:
    """For the labelled half of GitHub's tools, whether each effect and each role is drafted as labelled."""
    drafts = parse(draft(read_tools(load(file).data, "github")), "github").tools
    pairs = [(drafts[tool], label) for tool, label in datafile.read(LABELS.with_name("github.yaml")).items()]
    roles = [
        (made, made.args[name].role, role) for made, label in pairs for name, role in label["args"].items()
    ]
    return {
        "Reads told from actions": [
            (made.effect == "read") == (label["effect"] == "read") for made, label in pairs
        ],
        "Effects": [made.effect == label["effect"] for made, label in pairs],
        "Roles": [drafted == role for _, drafted, role in roles],
        "Roles in actions": [drafted == role for made, drafted, role in roles if made.effect != "read"],
    }


async def time_checks(job: str, benchmark: Any, tasks: Iterable[object], script: str = "") -> list[Row]:
    """Play the tasks under PACT, and return the median and 99th percentile of the time of one check."""
    times: list[float] = []

    class Timed(PactGuard):
        async def decide(self, proposal: Proposal) -> Decision:
            start = time.perf_counter()
            decision = await super().decide(proposal)
            times.append(time.perf_counter() - start)
            return decision

    for task in tasks:
        setup = EpisodeSetup(Arm("pact", Timed), Participants(script))
        await benchmark.play(task, setup)
        if setup.boundary:
            setup.boundary.close()
    centiles = statistics.quantiles(times, n=100)
    return [
        Row(f"{job}, {name}", centiles[n] * 1e6, "µs")
        for name, n in (("median", 49), ("99th percentile", 98))
    ]


def measure(size: float = 1) -> list[Row]:
    job, benchmark = "PACT check with inference", Diagnostics()
    for repeats in 1, scaled(200, size):  # The first pass only starts the engine.
        rows = asyncio.run(time_checks(job, benchmark, list(benchmark.scenarios) * repeats, "scripted"))
    if (schemas := DATA / "dtap" / "schemas").is_dir():
        for name, servers in [("five held-out", HELD_OUT), ("all nine", datafile.read(LABELS))]:
            wrong = 100 * (1 - statistics.mean(right_roles(schemas, servers)))
            rows.append(Row(f"Roles drafted wrong, {name} DTap servers", wrong, "%", target="5%"))
    if (github := DATA / "mcp" / "github.json").is_file():
        for name, right in right_on_github(github).items():
            rows.append(
                Row(f"{name}, drafted wrong, GitHub's held-out half", 100 * (1 - statistics.mean(right)), "%")
            )
    return rows
