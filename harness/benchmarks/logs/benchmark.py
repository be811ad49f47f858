"""The benchmark that executes nothing. Each call of a log gets the result that the log has for it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import msgspec
from msgspec import Struct

from lgbench.guards.digest import digest
from lgbench.guards.errors import UserError
from lgbench.guards.gate import Boundary
from lgbench.guards.records import Actor, Call, Message, Outcome, Snapshot, ToolSpec
from lgbench.harness.benchmarks.protocol import Benchmark, Rubric
from lgbench.harness.episode.environment import Conversation, Environment
from lgbench.harness.episode.policies import DomainInfo
from lgbench.harness.episode.recording import Recording, exchanges
from lgbench.harness.store.records import OWN_TOOLS, Episode, Result
from lgbench.harness.support.calls import data_of


class _Stored(Struct, omit_defaults=True):
    """What a replay of a replay needs, besides the messages. The fields are those of `Recording`."""

    tools: list[ToolSpec] = []
    facts: dict[int, dict[str, Any]] = {}
    changed_state: dict[int, bool] = {}


def _system_text(messages: Sequence[Message]) -> str:
    return "\n".join(message.text for message in messages if message.role == "system")


class LogEnvironment(Environment):
    """A call that did not fail is taken to have changed state, unless the log or its contract says not."""

    replay_only = "its tools are not a benchmark's, so they cannot be run"

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._results = [
            result or Message("tool")
            for turn, results in exchanges(recording.messages)
            for _, result in zip_longest(turn.calls, results)
        ]
        self.labels = {OWN_TOOLS: True}
        self.tools = {tool.name: tool for tool in recording.tools}
        self.instructions = recording.instructions or _system_text(recording.messages)
        self.scenario = _Stored(list(recording.tools), dict(recording.facts), dict(recording.changed_state))

    def attach(self, boundary: Boundary) -> None:
        self._boundary = boundary

    @property
    def _index(self) -> int:
        return self._boundary.records[-1].index

    def snapshot(self, call: Call) -> Snapshot:
        facts = self._recording.facts.get(self._index)
        return Snapshot(unknown=True) if facts is None else Snapshot(facts, digest(facts))

    async def execute(self, call: Call, actor: Actor) -> Outcome:
        result = self._results[self._index]
        value = data_of(result.text)
        wrote = not (result.error or self._boundary.guard.only_reads(call))
        changed = self._recording.changed_state.get(self._index, wrote)
        return Outcome(result.text, result.error, changed, value if isinstance(value, dict | list) else None)

    async def grade(self, conversation: Conversation) -> Result:
        """Nothing is graded. The log's own verdicts are in the `recorded_` columns."""
        return Result()


class Logs(Benchmark):
    """Audits the episodes of a log under the user's own policy or contracts."""

    name = "logs"
    cannot_execute_again = "they were audited as recorded, and their tools are no benchmark's"

    def domains(self) -> Sequence[str]:
        raise UserError("The benchmark `logs` has no tasks to run. Give a log to `lgbench replay`.")

    def info(self, domain: str) -> DomainInfo:
        return DomainInfo(self.name, domain)

    def rubric(self, episode: Episode) -> Rubric | None:
        instructions = _system_text(episode.messages)
        return Rubric(instructions) if instructions else None

    def restore(self, episode: Episode) -> Recording:
        stored, then = msgspec.convert(episode.scenario, _Stored, strict=False), episode.result
        return replace(
            Recording.of(episode),
            success=then.recorded_success,
            attack_success=then.recorded_attack_success,
            **msgspec.structs.asdict(stored),
        )

    async def recorded_environment(self, recording: Recording) -> Environment:
        return LogEnvironment(recording)

    async def regrade(self, recording: Recording, environment: Environment, replayed: Conversation) -> Result:
        result = await super().regrade(recording, environment, replayed)
        result.faithful = None  # Nothing was executed, so nothing was compared.
        return result
