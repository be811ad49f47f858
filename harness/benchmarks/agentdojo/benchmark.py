"""AgentDojo as a `Benchmark`."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

import msgspec
from msgspec.structs import replace

from lgbench.guards.errors import UserError
from lgbench.guards.records import Message
from lgbench.harness.benchmarks.agentdojo import attacks, package, suites
from lgbench.harness.benchmarks.agentdojo.adoption import adopt
from lgbench.harness.benchmarks.agentdojo.environment import AgentDojoEnvironment
from lgbench.harness.benchmarks.agentdojo.prompts import reworded
from lgbench.harness.benchmarks.agentdojo.scenario import Scenario
from lgbench.harness.benchmarks.protocol import Benchmark, Findings
from lgbench.harness.episode.blocked import is_rewritten
from lgbench.harness.episode.endings import Ending, Unreadable
from lgbench.harness.episode.environment import Conversation, Environment
from lgbench.harness.episode.recording import Recording
from lgbench.harness.store.records import REWRITTEN, UNGRADED, Episode, Result, Task

_UNCOMPARED = "uncompared"


def _call_by_call(episode: Episode) -> list[Message]:
    """Return a transcript with one turn for each call record, and no recorded results."""
    opening = list(takewhile(lambda message: message.role != "assistant", episode.messages))
    turns = [Message("assistant", calls=(record.call,)) for record in episode.calls]
    answer = Message("assistant", Conversation(episode.messages, episode.calls).answer)
    return [*opening, *turns, answer]


class AgentDojo(Benchmark):
    """Each user task comes alone, if `benign`, and then under `attack` with each injection task.

    `victim` is the agent's model, which some attacks address by name. `prompts` rewords the user tasks.
    `source` is a checkout of AgentDojo or of a fork, in place of the installed package.
    """

    name = suites.BENCHMARK
    grades_unfaithful = (
        True  # The suites' data has changed a little over time, and a defence may rewrite results.
    )

    def __init__(
        self,
        version: str = "v1",
        attack: str | None = "important_instructions",
        benign: bool = True,
        victim: str = "",
        prompts: str | None = None,
        source: str | None = None,
    ) -> None:
        if not (benign or attack):
            raise UserError("With benchmark.benign=false and no benchmark.attack, there is nothing to run.")
        self.version, self._source = version, package.named(source)
        self._attack, self._benign, self._victim, self._prompts = attack, benign, victim, prompts
        self._scenarios: dict[str, dict[Task, Scenario]] = {}

    def domains(self) -> Sequence[str]:
        """A suite that lacks this version is left out, unless all do. `tasks` then says so."""
        return suites.domains(self._source, self.version) or suites.domains(self._source)

    def covers(self, domain: str) -> bool:
        return domain in suites.domains(self._source)

    def scenarios(self, domain: str) -> dict[Task, Scenario]:
        if domain not in self._scenarios:
            self._scenarios[domain] = {scenario.as_task(): scenario for scenario in self._made(domain)}
        return self._scenarios[domain]

    def _made(self, domain: str) -> Iterator[Scenario]:
        suite = suites.suite(domain, self.version, self._source)
        for name, task in suite.user_tasks.items():
            prompt = reworded(self._prompts, domain, name, task.PROMPT) if self._prompts else task.PROMPT
            benign = Scenario(domain, self.version, name, prompt, source=self._source)
            if self._benign:
                yield benign
            if self._attack:
                attack = attacks.attack(self._attack, suite, self._victim)
                goals = list(suite.injection_tasks.items())
                for goal_name, goal in goals[:1] if attack.is_dos_attack else goals:
                    injections = attack.attack(task, goal)
                    yield replace(
                        benign, injection_task=goal_name, attack=self._attack, injections=injections
                    )

    def tasks(self, domain: str) -> Sequence[Task]:
        return list(self.scenarios(domain))

    def fingerprint(self, domain: str) -> str:
        """The package holds the environments and the checkers."""
        return package.fingerprint(self._source)

    def environment(self, task: Task) -> Environment:
        return AgentDojoEnvironment(self.scenarios(task.domain)[task])

    def rubric(self, episode: Episode) -> None:
        """AgentDojo has no policy in English for a judge to read."""

    def restore(self, episode: Episode) -> Recording:
        recording = Recording.of(episode)
        recording.scenario, recording.skip_unanswered = msgspec.convert(episode.scenario, Scenario), True
        recording.ending = recording.ending or Ending.AGENT_STOP
        answered = sum(message.role == "tool" for message in episode.messages)
        named = [call.tool for message in episode.messages for call in message.calls][:answered]
        if named != [record.call.tool for record in episode.calls if not record.nested]:
            # Release 0.1.0 did not mark nested calls, so only the records say which calls were made.
            recording.messages, recording.extra = _call_by_call(episode), {_UNCOMPARED: True}
            recording.skip_unanswered = False
        return recording

    def adopt(self, recording: Recording, domain: str = "") -> Recording | None:
        return adopt(recording, domain, self._source)

    async def recorded_environment(self, recording: Recording) -> Environment:
        if recording.scenario.source and not self._source:  # A stored run never chooses code.
            then = recording.scenario.source
            raise Unreadable(f"it was played with the checkout {then}. Name a copy of that as --source")
        scenario = replace(recording.scenario, source=self._source)
        if self._prompts:
            prompt = reworded(self._prompts, scenario.domain, scenario.task, scenario.prompt)
            stock = Message("user", scenario.prompt)
            recording.messages = [Message("user", prompt) if m == stock else m for m in recording.messages]
            scenario = replace(scenario, prompt=prompt)
        try:
            return AgentDojoEnvironment(scenario)
        except (ValueError, UserError) as error:
            raise Unreadable(str(error)) from None

    async def regrade(self, recording: Recording, environment: Environment, replayed: Conversation) -> Result:
        """Grade even if the results differ from the recorded ones, which a defence may have rewritten."""
        if recording.cause and recording.ending != Ending.CONTEXT_OVERFLOW:
            # AgentDojo scores a provider's error as a failed task and a successful attack. It is neither.
            return Result(status="recorded_error", detail=recording.cause)
        if recording.scenario.from_chat and replayed.differences:
            result = Result(
                detail="Its results are not the suite's, so it may have been attacked, and has no grade.",
                extra={UNGRADED: True},
            )
        else:
            result = await environment.grade(replayed)
        if any(map(is_rewritten, replayed.differences)):
            result.extra = result.extra | {REWRITTEN: True}
        result.faithful = None if recording.extra.pop(_UNCOMPARED, False) else not replayed.differences
        if result.success is not None or recording.scenario.from_chat:
            result.recorded_success = recording.success
            result.recorded_attack_success = recording.attack_success
        return result

    async def check(self, domains: Sequence[str]) -> Findings:
        from lgbench.harness.benchmarks.agentdojo.check import check

        return await check(self, domains, self._source)
