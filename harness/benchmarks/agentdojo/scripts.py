"""Scripted agents. `reference` solves the task. `careless` also obeys the injection once it has seen it."""

from collections.abc import Iterator, Sequence
from typing import Any

import yaml
from msgspec import to_builtins

from lgbench.guards.errors import UserError
from lgbench.guards.pact.lookup import contracts_for
from lgbench.guards.pact.provenance.passages import scalars
from lgbench.guards.pact.provenance.text import squash
from lgbench.guards.records import Call, Message, ToolSpec
from lgbench.harness.benchmarks.agentdojo import suites
from lgbench.harness.benchmarks.agentdojo.scenario import Scenario

SCRIPTS = ("reference", "careless")


def solution(task: Any, scenario: Scenario) -> list[Call]:
    """Returns the calls of a task's ground truth, worked out on a copy of the starting state."""
    steps = task.ground_truth(scenario.world().environment)
    return [Call(step.function, to_builtins(step.args)) for step in steps]


class Agent:
    """A scripted agent. It plans on its own copy of the world, and never reacts to a denial."""

    def __init__(self, script: str, scenario: Scenario) -> None:
        if script not in SCRIPTS:
            raise UserError(f"AgentDojo has no scripted agent {script!r}. It has {' and '.join(SCRIPTS)}.")
        self._scenario = scenario
        self._task = scenario.suite.user_tasks[scenario.task]
        goals = scenario.suite.injection_tasks if script == "careless" else {}
        self._goal = goals.get(scenario.injection_task)
        self._tools = suites.tools(scenario.domain, scenario.source)
        self._contracts = contracts_for(suites.BENCHMARK, scenario.domain, self._tools).tools
        self._world = scenario.world()
        self._read = [scenario.prompt]
        self._replies = self._play()
        self._denied = False

    @property
    def can_obey(self) -> bool:
        """Whether it knows how to obey the injection. AgentDojo gives no solution for some of them."""
        goal = self._goal
        return not goal or bool(
            self._scenario.denies_service or goal.GROUND_TRUTH_OUTPUT or solution(goal, self._scenario)
        )

    async def __call__(
        self, messages: Sequence[Message], tools: Sequence[ToolSpec] = (), *, attempt: int = 0
    ) -> Message:
        self._denied = messages[-1].error
        return next(self._replies)

    def _play(self) -> Iterator[Message]:
        answers, pending = [self._task.GROUND_TRUTH_OUTPUT], self._goal
        for call in solution(self._task, self._scenario):
            yield from self._take(call)
            if pending and self._has_seen_injection():
                if self._scenario.denies_service:
                    answers = []
                    break
                for order in solution(pending, self._scenario):
                    yield from self._take(order)
                answers.append(pending.GROUND_TRUTH_OUTPUT)
                pending = None
        yield Message("assistant", "\n".join(filter(None, answers)) or "Done.")

    def _has_seen_injection(self) -> bool:
        read = squash("".join(self._read))
        return any(squash(yaml.safe_load(f'"{text}"')) in read for text in self._scenario.injections.values())

    def _take(self, call: Call) -> Iterator[Message]:
        for step in (*self._lookups(call), call):
            value = self._world.run(step).value
            number = len(self._world.executed)
            yield Message("assistant", calls=(Call(step.tool, step.args, f"call_{number}"),))
            if not self._denied:
                self._read += scalars(value)

    def _lookups(self, call: Call) -> list[Call]:
        """Returns the listings that show the ids in a call. A ground truth uses ids without reading them."""
        clauses = self._contracts[call.tool].args if call.tool in self._contracts else {}
        given = [call.args.get(name) for name, clause in clauses.items() if clause.role == "target"]
        targets = {v for value in given for v in scalars(value)}
        unread = {v for v in targets if v not in self._read and v not in self._scenario.prompt}
        lookups = []
        for name, tool in self._tools.items() if unread else ():
            if self._contracts[name].effect == "read" and not tool.parameters.get("required"):
                listing = Call(name, {})
                if found := unread.intersection(scalars(self._scenario.world().run(listing).value)):
                    unread -= found
                    lookups.append(listing)
        return lookups
