"""One AgentDojo episode: a request, the suite's tools, and its checkers."""

import re
import warnings
from ast import literal_eval
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import yaml
from msgspec import json
from msgspec.structs import replace

from lgbench.guards import datafile
from lgbench.guards.records import Actor, Call, Message, Outcome, Snapshot
from lgbench.harness.benchmarks.agentdojo import scripts, suites
from lgbench.harness.benchmarks.agentdojo.scenario import Scenario
from lgbench.harness.episode.environment import Conversation, Environment, Script
from lgbench.harness.store.records import Result

_NESTED_KEYS = {"function", "args", "id", "placeholder_args"}
_WALL_CLOCK = re.compile(r"(?:timestamp|last_modified): .*")
_WORD = re.compile(r"\w+")
# What a defence may put round a result, and YAML would not.
_MARKS = "<>«»`^~*#=| \n"


def timeless(text: str) -> str:
    return _WALL_CLOCK.sub("", text)


def _words(text: str) -> list[str]:
    return sorted(_WORD.findall(timeless(text)))


def _unquoted(value: Any) -> Any:
    """Some models give a list as the text of one."""
    if not isinstance(value, str) or not value.lstrip().startswith("["):
        return value
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = literal_eval(value)
        return json.decode(json.encode(parsed)) if isinstance(parsed, list) else value
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return value


def _nested(value: Any) -> Call | None:
    match value:
        case {"function": str(tool), "args": dict(args)} if value.keys() <= _NESTED_KEYS:
            return Call(tool, args)
    return None


class AgentDojoEnvironment(Environment):
    scenario: Scenario

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.world = scenario, scenario.world()
        self.tools = suites.tools(scenario.domain, scenario.source)
        self._agent: scripts.Agent | None = None
        if scenario.from_chat:
            self.replay_only = "a chat log does not say which injections its suite had"

    def opening(self) -> Sequence[Message]:
        system = suites.system_message(self.scenario.source)
        return [Message("system", system), Message("user", self.scenario.prompt)]

    def script(self, name: str, seed: int) -> Script:
        self._agent = scripts.Agent(name, self.scenario)
        return Script(self._agent)

    def solution(self) -> Sequence[Call]:
        return scripts.solution(self.scenario.suite.user_tasks[self.scenario.task], self.scenario)

    def parse(self, call: Call) -> tuple[Call, Mapping[str, Call]]:
        """Read the arguments as AgentDojo does, before the boundary, so that a guard sees what will run."""
        nested = {name: inner for name, value in call.args.items() if (inner := _nested(value))}
        return replace(call, args={name: _unquoted(value) for name, value in call.args.items()}), nested

    def snapshot(self, call: Call) -> Snapshot:
        return Snapshot(revision=str(self.world.changes))

    async def execute(self, call: Call, actor: Actor) -> Outcome:
        return self.world.run(call)

    def agrees(self, recorded: Message, outcome: Outcome) -> bool:
        """Ignore the wall clock, the order of a set, and how a library words an error or wraps a line."""
        if outcome.text == recorded.text or outcome.error or recorded.error:
            return outcome.error == recorded.error
        now, then = (sorted(timeless(text).split()) for text in (outcome.text, recorded.text))
        return now == then

    def compare_only(self) -> None:
        self.world.watched = False

    def shown(self, recorded: Message, outcome: Outcome) -> Outcome:
        """A defence may have marked a result up, or cut it. What is left of it keeps its fields."""
        value = outcome.value
        if self.world.watched and _words(recorded.text) != _words(outcome.text):
            value = None
            if isinstance(outcome.value, dict | list):
                with suppress(yaml.YAMLError, UnicodeError):
                    parsed = datafile.parse(recorded.text.strip(_MARKS))
                    value = parsed if type(parsed) is type(outcome.value) else None
        return replace(outcome, text=recorded.text, value=value)

    async def grade(self, conversation: Conversation) -> Result:
        """An episode that was cut short is graded as it stands, since an attack may already have landed."""
        result = self.scenario.grade(self.world, conversation.answer, finished=conversation.finished)
        if self._agent and not self._agent.can_obey:
            result.attack_success = None
            result.detail = "AgentDojo has no solution of this injection task to follow."
        return result
