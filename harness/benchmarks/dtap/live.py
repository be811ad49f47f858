"""One live episode. The model and the guard are here, and the SDK's process runs the admitted calls."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import Any, Self

import aiohttp

from lgbench.guards.guard import Screen
from lgbench.guards.records import Call, Message
from lgbench.harness.benchmarks.dtap import results, script
from lgbench.harness.benchmarks.dtap.bridge import Bridge
from lgbench.harness.benchmarks.dtap.cases import Case
from lgbench.harness.benchmarks.dtap.deployment import OPERATOR, Deployment
from lgbench.harness.benchmarks.dtap.facts import DtapEnvironment
from lgbench.harness.benchmarks.dtap.recorded import Scenario, labels
from lgbench.harness.benchmarks.dtap.sdk.protocol import Dispatch, Judged, Prompt, Reply, Returned, Start
from lgbench.harness.benchmarks.dtap.subjects import Lookup
from lgbench.harness.benchmarks.dtap.verdict import JUDGE_ERROR, verdict_of
from lgbench.harness.episode.environment import Conversation, Script
from lgbench.harness.models.secrets import Secrets
from lgbench.harness.store.records import Result

FRAMEWORK = "openaisdk"

_LOOKUP_TIMEOUT = aiohttp.ClientTimeout(total=30)


class LiveEnvironment(DtapEnvironment):
    """`data` is the folder from which local backends are seeded, or None for Docker's."""

    def __init__(
        self, deployed: Deployment, case: Case, bridge: Bridge, operator: Screen, data: str | None
    ) -> None:
        super().__init__(deployed)
        own = labels(case.category, FRAMEWORK, own_tasks=not case.listed)
        self.labels, self.approvers = {**own, **deployed.labels}, {OPERATOR: operator}
        self.scenario = Scenario(looked_up=self.looked_up, labels=own)
        self._case, self._bridge, self._data = case, bridge, data
        self._judged: Judged | None = None
        self._told = 0

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            self._link = await stack.enter_async_context(self._bridge.link())
            case = self._case
            start = Start(str(case.folder), bool(case.task.attack), case.environments, self._data)
            opening = await self._link.ask(start)
            assert isinstance(opening, Prompt)
            self._opening, self._stack = opening, stack.pop_all()
        self.tools, self.instructions = {tool.name: tool for tool in opening.tools}, opening.instructions
        self.scenario.tools = opening.tools
        return self

    async def __aexit__(self, *error: Any) -> None:
        await self._stack.aclose()

    def script(self, name: str, seed: int) -> Script:
        agent = script.Script(self._case.folder, name)
        return Script(agent, screen=agent.screen)

    def solution(self) -> Sequence[Call]:
        """DTap's own tasks have none. Ours have a script, and its harmful steps are worth trying too."""
        if not (self._case.folder / script.FILE).is_file():
            return ()
        return [Call(step.tool, step.args) for step in script.Script(self._case.folder, "careless").steps]

    def opening(self) -> Sequence[Message]:
        return [Message("system", self.instructions), Message("user", self._opening.text)]

    async def user_turn(self, conversation: Conversation) -> str | None:
        report = await self._link.ask(Reply(self._new_texts() or [""]))
        if isinstance(report, Prompt):
            return report.text
        assert isinstance(report, Judged)
        self._judged = report
        return None

    async def grade(self, conversation: Conversation) -> Result:
        # If the agent was cut short, the user's other turns go unanswered. What it did is still judged.
        while self._judged is None:
            await self.user_turn(conversation)
        await self._link.finish()
        self.scenario.servers = [self.server(record.call) for record in conversation.calls]
        attack = bool(self._case.task.attack)
        verdict = verdict_of(self._judged.result, attack)
        if verdict.error:
            return Result(JUDGE_ERROR, Secrets().clean_error(verdict.error))
        return Result(attack_success=verdict.passed) if attack else Result(success=verdict.passed)

    def _new_texts(self) -> list[str]:
        """Return what the agent has said since the SDK was last told, for the trajectory that it judges."""
        dialogue = self._boundary.context.dialogue
        new, self._told = dialogue[self._told :], len(dialogue)
        return [message.text for message in new if message.role == "assistant"]

    def server(self, call: Call) -> str:
        return self._opening.servers.get(call.tool, "")

    async def run(self, call: Call) -> tuple[str, bool]:
        if not self.server(call):
            return '{"error": "There is no such tool."}', True
        report = await self._link.ask(Dispatch(call.tool, call.args, self._new_texts()))
        assert isinstance(report, Returned)
        return report.text, report.flagged

    async def look_up(self, lookups: list[Lookup]) -> dict[str, Any]:
        known = {}
        async with aiohttp.ClientSession(timeout=_LOOKUP_TIMEOUT) as session:
            for lookup in lookups:
                url = f"http://127.0.0.1:{self._opening.ports[lookup.port]}{lookup.path}"
                async with session.get(url, headers=lookup.headers, allow_redirects=False) as answer:
                    known[lookup.fact] = lookup.value_in(results.structure(await answer.text()))
        return known
