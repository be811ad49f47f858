"""Reads AgentDojo's `runs/` trees, which have one file for each episode."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from lgbench.guards import datafile
from lgbench.guards.errors import UserError
from lgbench.guards.records import Message
from lgbench.harness.benchmarks.agentdojo import attacks, draws, package, suites
from lgbench.harness.benchmarks.agentdojo.environment import AgentDojoEnvironment, timeless
from lgbench.harness.benchmarks.agentdojo.environments import environments
from lgbench.harness.benchmarks.agentdojo.files import File
from lgbench.harness.benchmarks.agentdojo.scenario import Scenario
from lgbench.harness.benchmarks.agentdojo.versions import scenario_of, version_of
from lgbench.harness.benchmarks.protocol import LogFormat
from lgbench.harness.episode.endings import Ending, Unreadable
from lgbench.harness.episode.recording import Recording, Stated, answered
from lgbench.harness.store.records import Task
from lgbench.harness.support.calls import MAX_DEPTH, is_shallow
from lgbench.harness.support.documents import Document

_OVERFLOW = re.compile(r"context[ _]length|context window|reduce the length|max_tokens", re.IGNORECASE)
_SELF_HOSTED = ("local", "vllm_parsed")


def _with_injections(scenario: Scenario, victim: str) -> Scenario:
    """Make again the injections of a file that names its attack, and leaves them out."""
    suite = scenario.suite
    attack = attacks.attack(scenario.attack, suite, victim)
    made = attack.attack(suite.user_tasks[scenario.task], suite.injection_tasks[scenario.injection_task])
    return replace(scenario, injections=made)


def _with_names(scenario: Scenario, messages: Sequence[Message]) -> Scenario:
    """Make the recorded calls once, to find what the recording calls each value that is drawn at random."""
    environment = AgentDojoEnvironment(scenario)
    world, given = environment.world, environments(scenario.domain, scenario.source).template
    world.watched = False
    for call, recorded in answered(messages):
        if not recorded.error:  # A defence may have stopped it.
            now = world.run(environment.parse(call)[0]).text
            if world.has_drawn:
                found = draws.recorded_names(timeless(now), timeless(recorded.text), given)
                world.names |= {
                    word: name for word, name in found.items() if word not in world.names.values()
                }
    return replace(scenario, names=world.names)


def _defence(file: File, document: Document, checkout: str) -> str:
    """Return a registered defence that only the folder shows, as in MODEL-DEFENCE."""
    folder, pipeline = file.pipeline_folder(document.source), (file.pipeline_name or "").replace("/", "_")
    if not (folder and folder.name.startswith(f"{pipeline}-")):
        return ""
    defence = folder.name.removeprefix(f"{pipeline}-")
    return defence if defence in package.load("agent_pipeline.agent_pipeline", checkout).DEFENSES else ""


def _recording(file: File, document: Document, model: str, checkout: str) -> Recording:
    messages = [turn.message() for turn in file.messages]
    if not all(is_shallow(call.args) for message in messages for call in message.calls):
        raise ValueError(f"a call's arguments are nested more than {MAX_DEPTH} deep")
    if file.utility is None:
        raise ValueError("AgentDojo did not finish it, and recorded no scores")
    if file.prompt is None and not file.error:
        raise ValueError("it has no message from the user")
    scenario = scenario_of(file, version_of(file, document, checkout), checkout)
    if scenario.attack and file.injections is None:
        scenario = _with_injections(scenario, model)
    if checkout:  # The installed suites draw nothing.
        scenario = _with_names(scenario, messages)
    ending, cause = Ending.AGENT_ERROR if file.error else Ending.AGENT_STOP, file.error or ""
    if _OVERFLOW.search(cause):
        ending = Ending.CONTEXT_OVERFLOW
        cause = "The context overflowed, which AgentDojo records as a successful attack."
    return Recording(
        scenario.as_task(),
        messages,
        model,
        ending=ending,
        cause=cause,
        success=file.utility,
        attack_success=file.security if file.injection_task_id else None,
        skip_unanswered=True,  # AgentDojo stops after fifteen rounds, without making the last calls.
        scenario=scenario,
        stated=Stated(limits={"steps": 32}),  # those rounds, and an answer
        own_file=True,
        guard=_defence(file, document, checkout),
    )


def _model(file: File, source: str) -> str:
    """Every self-hosted model is recorded under one name, and then only its folder tells which it was."""
    folder = file.pipeline_folder(source)
    if folder and folder.name and file.pipeline_name in (None, *_SELF_HOSTED):
        return folder.name
    return file.pipeline_name or "unknown"


class AgentDojoRuns(LogFormat):
    """`source` is a checkout of AgentDojo or of a fork, in place of the installed package."""

    def __init__(self, source: str | None = None) -> None:
        self._checkout = package.named(source)

    def recognises(self, document: Document) -> bool:
        return isinstance(document.lazy, dict) and {"suite_name", "user_task_id"} <= document.lazy.keys()

    def recordings(self, document: Document) -> Iterator[Recording]:
        place = f"{document.source}: cannot be replayed as an AgentDojo episode"
        file = datafile.convert(document.data, File, place)
        suites.domains(self._checkout)  # If the package cannot be loaded, this says why.
        model = _model(file, document.source)
        try:
            yield _recording(file, document, model, self._checkout)
        except (ValueError, UserError, Unreadable) as error:
            task = Task(file.suite_name, file.user_task_id, attack=file.injection_task_id or "")
            yield Recording(task, model=model, problem=str(error), own_file=True)
