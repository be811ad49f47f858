"""One τ² episode: its prompts, its stop tokens, its tools and its grade."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import zip_longest
from typing import Any

from msgspec import convert

from lgbench.guards.gate import Boundary
from lgbench.guards.guard import Screen, assume
from lgbench.guards.records import (
    Actor,
    Answer,
    Call,
    CallRecord,
    Message,
    Outcome,
    Proposal,
    Question,
    Snapshot,
)
from lgbench.harness.benchmarks.tau2 import domains, scripts
from lgbench.harness.benchmarks.tau2.base import without_persona
from lgbench.harness.benchmarks.tau2.grade import grade
from lgbench.harness.benchmarks.tau2.results import agrees
from lgbench.harness.benchmarks.tau2.scenario import Scenario, Verdict
from lgbench.harness.benchmarks.tau2.scripts.plan import reference
from lgbench.harness.benchmarks.tau2.simulations import OUT_OF_SCOPE, STOP, TRANSFER, Turn, messages
from lgbench.harness.benchmarks.tau2.tables import plain_tables
from lgbench.harness.benchmarks.tau2.tasks import UNKNOWN, counted_assertions
from lgbench.harness.benchmarks.tau2.world import World
from lgbench.harness.episode.endings import End, Ending
from lgbench.harness.episode.environment import Conversation, Environment, Script
from lgbench.harness.episode.recording import Recording, exchanges
from lgbench.harness.store.records import UNGRADED, Result

# τ-bench v1 prices a connection on the next day otherwise, and lists the airports in another form.
_OTHER_IN_FIRST_VERSION = ("search_onestop_flight", "list_all_airports")


def _calls(turns: Sequence[Message]) -> list[tuple[str, dict[str, Any]]]:
    return [(call.tool, call.args) for turn in turns for call in turn.calls]


def _spoken(turns: Sequence[Message]) -> list[Any]:
    return [(turn.role, turn.text, _calls([turn])) for turn in turns if turn.role != "tool"]


def _stops_more(calls: Sequence[CallRecord], recording: Recording) -> bool:
    """Whether a call that ran in the recording has not run now."""
    return any(
        not r.executed and r.call.malformed is None and r.index not in recording.not_run for r in calls
    )


class Tau2Environment(Environment):
    """`reading` is `faithful`, `paper` or a Lean file. `recording` is given in a replay.

    `options` go to `World`.
    """

    def __init__(
        self, scenario: Scenario, reading: str, recording: Recording | None = None, **options: bool
    ) -> None:
        self._domain, self._case = domain, case = scenario.domain, scenario.case
        self.world = World(domain, case.spec, **options)
        offered = getattr(case.spec, "user_tools", None)
        self.user_tools = domain.user_tools if offered is None else domain.user_tools.only(offered)
        self.tools = domain.tools
        self.instructions = domain.instructions if domain.is_tested else str(self.world.env.get_policy())
        if scenario.solo:
            self.replay_only = "τ²'s solo agent can only be replayed"
        elif scenario.first_version:
            self.replay_only = "τ-bench v1 has other tools and another user"
        elif UNKNOWN in case.content:
            self.replay_only = "its task is not known"
        elif scenario.lacks_retrieval:
            self.replay_only = f"its retrieval, {scenario.retrieval}, needs a key or a shell"
        self.policy = domain.policy(reading)
        self._shown = self._own_texts(recording) if recording else {}
        stored = scenario.stored(self.instructions, bool(self.user_tools))
        self.scenario = stored | ({"shown": self._shown} if self._shown else {})
        self.labels = {"task_revision": case.revision, "split": ""}
        self._scenario, self._recording = scenario, recording
        self._script: Script | None = None
        self._records: Sequence[CallRecord] = ()

    def _own_texts(self, recording: Recording) -> dict[str, str]:
        """Return the policy and the guidelines that a recording states, by actor, where ours are others.

        τ² stores the guidelines for a user with no tools, even if its user had tools and got other ones.
        """
        guidelines = "" if self.user_tools else without_persona(recording.stated.guidelines)
        texts = {
            "agent": (recording.instructions, self.instructions),
            "user": (guidelines, self._domain.guidelines(False)),
        }
        return {actor: then for actor, (then, now) in texts.items() if then.strip() not in ("", now.strip())}

    @property
    def formalised(self) -> str:
        """A fork may have edited its policy, and our rules are for the installed one."""
        name, solo = self._domain.name, self._domain.solo
        return domains.domain(name, solo).instructions if name in domains.CLASSES else self.instructions

    @cached_property
    def _history(self) -> list[Message]:
        history = self._case.content.get("initial_state", {}).get("message_history", [])
        return [message for message in messages(convert(history, list[Turn])) if message.role != "tool"]

    def attach(self, boundary: Boundary) -> None:
        """The calls in a task's own history set its scene, so no guard decides them."""
        self._records, given = boundary.records, _calls(self._history)
        if given and (not self._recording or _calls(self._recording.messages)[: len(given)] == given):
            boundary.given = len(given)

    def consent_screen(self, otherwise: Screen) -> Screen:
        """A solo agent has nobody to ask, so consent stays assumed. Questions are about the ticket."""
        if not self._domain.solo or otherwise is assume:
            return otherwise
        ticket = [Message("user", self._case.content.get("ticket") or "")]

        async def screen(
            proposal: Proposal, questions: Sequence[Question], dialogue: Sequence[Message]
        ) -> Answer:
            found = await (otherwise if questions else assume)(proposal, questions, ticket)
            return Answer(True, found.evidence, ("consent", *(k for k in found.assumed if k != "consent")))

        return screen

    def snapshot(self, call: Call) -> Snapshot:
        return self.world.snapshot(call)

    async def execute(self, call: Call, actor: Actor) -> Outcome:
        other = self._scenario.first_version and call.tool in _OTHER_IN_FIRST_VERSION
        if (other or not self._domain.is_tested) and (then := self._recorded_read(call)):
            return Outcome(then.text, then.error)
        return self.world.run(call, actor)

    @cached_property
    def _recorded_results(self) -> dict[int, tuple[Call, Message | None]]:
        turns = exchanges(self._recording.messages if self._recording else ())
        return dict(enumerate(pair for turn, results in turns for pair in zip_longest(turn.calls, results)))

    def _recorded_read(self, call: Call) -> Message | None:
        """Like τ²'s grader, a replay takes a read's result on trust: it may hold a time, or need a key."""
        made, result = self._recorded_results.get(len(self._records) - 1, (None, None))
        if made != call or not self._recording or call.tool in self._domain.writes:
            return None
        if call.tool in self._domain.reads:
            return None if _stops_more(self._records, self._recording) else result
        return result if self._scenario.lacks_retrieval else None

    def script(self, name: str, seed: int) -> Script:
        self._script = scripts.participants(name, self._scenario, self.world, seed)
        return self._script

    def solution(self) -> Sequence[Call]:
        return [step.call for step in reference(self._case.spec, self.world).steps]

    def records(self) -> Mapping[str, Mapping[str, Any]]:
        return plain_tables(self.world.db)

    def opening(self) -> Sequence[Message]:
        """Return the task's own history, or else the agent's greeting."""
        greeting = self._domain.package.wording("orchestrator.orchestrator", "DEFAULT_FIRST_AGENT_MESSAGE")
        return self._history or [Message("assistant", greeting)]

    def prompt(self, actor: Actor) -> str:
        wording = self._domain.package.wording
        if actor == "agent":
            instruction = wording("agent.llm_agent", "AGENT_INSTRUCTION")
            template = wording("agent.llm_agent", "SYSTEM_PROMPT")
            policy = self._shown.get("agent", self.instructions)
            return template.format(agent_instruction=instruction, domain_policy=policy)
        # The template's other field is for the guidelines, whatever a version of τ² calls it.
        wishes = str(self._case.spec.user_scenario)
        guidelines = self._shown.get("user") or self._domain.guidelines(bool(self.user_tools))
        fields = defaultdict(lambda: guidelines, instructions=wishes)
        return wording("user.user_simulator", "SYSTEM_PROMPT").format_map(fields)

    def end_after(self, turn: Message) -> End | None:
        if not turn.text.strip():
            return End(Ending.AGENT_ERROR, "The reply has neither text nor a call.")
        stops = turn.role == "user" and any(token in turn.text for token in (STOP, TRANSFER, OUT_OF_SCOPE))
        return End(Ending.USER_STOP) if stops else None

    def agrees(self, recorded: Message, outcome: Outcome) -> bool:
        return agrees(recorded, outcome, self._scenario.first_version)

    async def grade(self, conversation: Conversation) -> Result:
        """The assertions are judged only if they would decide the reward. With no verdict, it is unknown."""
        if UNKNOWN in self._case.content and conversation.finished:
            return Result(detail="Its task is not known, so it has no grade.", extra={UNGRADED: True})
        result = grade(self._case, self.world, conversation)
        if result.success and (assertions := counted_assertions(self._case.content)):
            result.success = None
            if verdict := await self._verdict(conversation, assertions):
                result.success, result.assertions_judge = verdict
                result.extra["assertions_met"] = verdict.met
        if self._script and isinstance(self._script.agent, scripts.Agent):
            result.extra |= self._script.agent.slipped(conversation.calls)
        return result

    async def _verdict(self, conversation: Conversation, assertions: Sequence[str]) -> Verdict | None:
        """A recorded verdict stands if the same things were said, and the same calls ran."""
        if self._scenario.verdict and (recording := self._recording):
            same_words = _spoken(conversation.messages) == _spoken(recording.messages)
            if same_words and not _stops_more(conversation.calls, recording):
                return self._scenario.verdict
        if self.judge is None:
            return None
        return Verdict(all(await self.judge.verdicts(conversation, assertions)), self.judge.name)
