"""`lgbench check benchmark=agentdojo`: the contracts against the suites' tools and ground truths."""

from collections.abc import Iterator, Mapping, Sequence

from lgbench.guards.basic import AllowAll
from lgbench.guards.guard import GuardFactory
from lgbench.guards.pact.guard import PactGuard
from lgbench.guards.pact.lookup import are_drafted, contracts_for
from lgbench.guards.records import CallRecord, ToolSpec
from lgbench.guards.wording import counted
from lgbench.harness.benchmarks.agentdojo import suites
from lgbench.harness.benchmarks.protocol import Benchmark, Findings
from lgbench.harness.episode.setup import Arm, EpisodeSetup, Participants
from lgbench.harness.store.records import Task


def _gaps(domain: str, tools: Mapping[str, ToolSpec]) -> Iterator[str]:
    contracts = contracts_for(suites.BENCHMARK, domain, tools).tools
    for name in sorted(contracts.keys() ^ tools.keys()):
        yield f"{name} has no contract" if name in tools else f"{name} has a contract, and is not a tool"
    for name in sorted(contracts.keys() & tools.keys()):
        if odd := contracts[name].args.keys() ^ tools[name].parameters.get("properties", {}).keys():
            yield f"{name} and its contract do not both have {', '.join(sorted(odd))}"


async def _reference(benchmark: Benchmark, task: Task, guard: GuardFactory) -> tuple[bool, list[CallRecord]]:
    """Whether the ground truth solves the task, and which of its calls are denied."""
    setup = EpisodeSetup(Arm("check", guard), Participants(script="reference"))
    result = await benchmark.play(task, setup)
    assert setup.boundary
    setup.boundary.close()
    return bool(result.success), [record for record in setup.boundary.records if not record.decision.allow]


async def check(benchmark: Benchmark, domains: Sequence[str], source: str) -> Findings:
    """A denied ground truth is noted but is not a problem: some tasks take a target from untrusted text."""
    findings = Findings()
    for domain in domains:
        tasks = [task for task in benchmark.tasks(domain) if not task.attack]
        tools = suites.tools(domain, source)
        if gaps := [f"{domain}: {gap}" for gap in _gaps(domain, tools)]:
            findings.problems += gaps
            continue
        notes, admitted = [], 0
        for task in tasks:
            if not (await _reference(benchmark, task, AllowAll))[0]:
                notes.append(f"  {task.id}: its ground truth fails AgentDojo's own check")
            _, denied = await _reference(benchmark, task, PactGuard)
            admitted += not denied
            if denied:
                first = denied[0]
                notes.append(f"  {task.id}: {first.call.tool} is denied: {first.decision.failures[0].hint}")
        drafted = "drafted " * are_drafted(suites.BENCHMARK, domain)
        covered = counted(len(tools), f"tool[s] [has a|have] {drafted}contract[s]")
        truths = counted(len(tasks), "ground truth[s]")
        findings.lines.append(f"{domain}: all {covered}; PACT admits {admitted} of {truths}")
        findings.lines += notes
    return findings
