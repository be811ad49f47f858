"""Takes over the episodes of a chat log whose tools are those of one of AgentDojo's suites."""

from dataclasses import replace
from importlib.util import find_spec

from lgbench.guards.pact.lookup import shipped_domains
from lgbench.harness.benchmarks.agentdojo import suites
from lgbench.harness.benchmarks.agentdojo.environment import AgentDojoEnvironment
from lgbench.harness.benchmarks.agentdojo.scenario import Scenario
from lgbench.harness.episode.recognition import domain_of, telling_results
from lgbench.harness.episode.recording import Recording
from lgbench.harness.store.records import Task


def _scenario(domain: str, prompt: str, source: str) -> Scenario:
    """The task is the one with this prompt, in the oldest version that has it, if any has."""
    versions = suites.versions(domain, source)
    for version in versions:
        for name, task in suites.suite(domain, version, source).user_tasks.items():
            if prompt.split() == task.PROMPT.split():
                return Scenario(domain, version, name, prompt, from_chat=True, source=source)
    return Scenario(domain, versions[0], "", prompt, from_chat=True, source=source)


def adopt(recording: Recording, domain: str, source: str) -> Recording | None:
    def reproduces(name: str) -> bool:
        environment = AgentDojoEnvironment(_scenario(name, "", source))
        return any(
            environment.agrees(then, environment.world.run(call))
            for call, then in telling_results(recording.messages)
        )

    if find_spec("agentdojo"):
        domain = domain or domain_of(
            recording, suites.BENCHMARK, shipped_domains(suites.BENCHMARK), reproduces
        )
    if not domain:
        return None
    prompt = next((m.text for m in recording.messages if m.role == "user"), "")
    scenario = _scenario(domain, prompt, source)
    task = scenario.as_task() if scenario.task else Task(domain, recording.task.id)
    return replace(recording, task=task, scenario=scenario, instructions="")
