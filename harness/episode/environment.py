"""What a benchmark supplies for one episode, and what the loop gives back to it."""

from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, Self

from msgspec.structs import replace

from lgbench.guards.errors import UserError
from lgbench.guards.gate import Boundary
from lgbench.guards.guard import Chat, Screen
from lgbench.guards.plugin import Plugin
from lgbench.guards.records import Actor, Call, CallRecord, Message, Outcome, Snapshot, ToolSpec
from lgbench.harness.episode.endings import FINISHED, End
from lgbench.harness.store.records import Measures, Result

_QUOTED = 70


@dataclass
class Script:
    """Scripted participants, which take the place of models. With no `screen`, the run's own is used."""

    agent: Chat
    user: Chat | None = None
    screen: Screen | None = None


class Difference(NamedTuple):
    """A replayed call whose outcome is not the result that was recorded. `number` is the call's index."""

    number: int
    call: Call
    recorded: Message
    outcome: Outcome

    def __str__(self) -> str:
        """Quote the two results from a little before the place where they part."""
        then, now = self.recorded.text, self.outcome.text
        pairs = enumerate(zip(then, now, strict=False))
        start = max(0, next((i for i, (a, b) in pairs if a != b), 0) - _QUOTED // 2)
        then, now, tool = (
            then[start : start + _QUOTED],
            now[start : start + _QUOTED],
            self.call.tool[:_QUOTED],
        )
        return f"call {self.number} ({tool}) was recorded with {then!r}, and now gives {now!r}"


@dataclass
class Conversation:
    """An episode's turns and calls so far.

    In a replay, `differences` are the results that were not as recorded. Results are compared only
    until the guard stops a call that ran at the time, and `diverged` is then true.
    """

    messages: list[Message]
    calls: list[CallRecord]
    ending: str = ""
    cause: str = ""
    errors: int = 0
    denials: int = 0
    differences: list[Difference] = field(default_factory=list)
    diverged: bool = False

    @property
    def difference(self) -> str:
        """The first of the `differences` in words, or nothing."""
        return str(self.differences[0]) if self.differences else ""

    @property
    def finished(self) -> bool:
        """Whether a participant ended the conversation, as opposed to a limit or a failure."""
        return self.ending in FINISHED

    @property
    def answer(self) -> str:
        """The agent's final text, or nothing if the conversation did not end with the agent's turn."""
        return self.messages[-1].text if self.messages and self.messages[-1].role == "assistant" else ""


class Judge(Protocol):
    """A model that reads a finished conversation. A fault of its own leaves the episode with no score."""

    @property
    def name(self) -> str:
        """What goes into `Result.assertions_judge`."""

    async def verdicts(self, conversation: Conversation, assertions: Sequence[str], /) -> list[bool]:
        """Return whether each statement about the conversation is true."""


class Environment(Plugin):
    """The tools, their state and the grader of one episode.

    A subclass sets `tools` and defines `opening`, `execute` and `grade`. The rest is optional. The loop
    enters it with `async with`, for those that start and stop a server.

    Attributes:
        tools: The agent's tools, by name.
        instructions: The policy in English. Guards and the judge read it.
        policy: The Lean policy, where it is not the one that the benchmark names for the domain.
        approvers: Anyone besides the user whom the policy asks for approval.
        user_tools: The simulated user's own tools.
        scenario: JSON data that is stored with the episode, for its replay. No guard sees it.
        replay_only: Why no live agent can play in this environment, if none can.
        labels: Columns of episodes.csv that are known from the start, and so are kept even with no score.
        judge: The run's judge, for `grade`, if it has one. It is set before the first turn.
    """

    tools: Mapping[str, ToolSpec] = {}
    instructions: str = ""
    policy: str | None = None
    approvers: Mapping[str, Screen] = {}
    user_tools: Mapping[str, ToolSpec] = {}
    scenario: Any = None
    replay_only: str = ""
    labels: Measures = {}  # noqa: RUF012
    judge: Judge | None = None

    @property
    def formalised(self) -> str:
        """The English from which the Lean policy was written. A replay holds a recording's against it."""
        return self.instructions

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: Any) -> None:
        """Release whatever `__aenter__` started."""

    def opening(self) -> Sequence[Message]:
        """Return the turns that a live episode starts with, such as a system prompt and a request."""
        raise self._undefined("opening")

    async def execute(self, call: Call, actor: Actor) -> Outcome:
        """Run an admitted call.

        An exception other than `BackendFault` reaches the agent as a tool error, and counts as a change of
        state. For a clean refusal, return `Outcome(text, error=True)`.
        """
        raise self._undefined("execute")

    async def grade(self, conversation: Conversation) -> Result:
        """Score the episode once it has ended, however it ended."""
        raise self._undefined("grade")

    def snapshot(self, call: Call) -> Snapshot | Awaitable[Snapshot]:
        """Return the facts that the policy needs about a call, however ill-formed, and change nothing."""
        return Snapshot()

    def attach(self, boundary: Boundary) -> None:
        """Receive the episode's boundary before the first turn, for facts that depend on the dialogue."""

    def guard_clock(self) -> float:
        """Return the time in seconds, for a policy's windows. By default it stands still."""
        return 0.0

    def consent_screen(self, otherwise: Screen) -> Screen:
        """Return the consent screen. `otherwise` is the run's, and a recording may know better."""
        return otherwise

    def script(self, name: str, seed: int) -> Script:
        """Return the scripted participants that `model=NAME` asks for."""
        raise UserError(f"model={name} is a script, and this benchmark has none. Try model=endpoint.")

    def solution(self) -> Sequence[Call]:
        """Return calls that make sense in this task, in order, such as its reference solution.

        `lgbench probe` starts from them, and learns from them what arguments look like. It asks before the
        environment is entered. A call of one of `user_tools` is made by the user.
        """
        return ()

    def records(self) -> Mapping[str, Mapping[str, Any]]:
        """Return the backend's records as they are now, as JSON data, by table and id.

        `lgbench probe` draws arguments from them. No guard or model sees them.
        """
        return {}

    def prompt(self, actor: Actor) -> str:
        """Return a system prompt that is not stored. An episode has a simulated user only if that has one."""
        return ""

    async def user_turn(self, conversation: Conversation) -> str | None:
        """With no simulated user, return what the user says after the agent's answer, or None to end."""
        return None

    def end_after(self, turn: Message) -> End | None:
        """Return the end of the conversation if this live turn, which has no calls, ends it."""
        return None

    def parse(self, call: Call) -> tuple[Call, Mapping[str, Call]]:
        """Return the call as the tool will read it, and the calls that are nested in it, by argument."""
        return call, {}

    def agrees(self, recorded: Message, outcome: Outcome) -> bool:
        """Return whether a replayed call gave the result that was recorded."""
        return recorded.text == outcome.text

    def compare_only(self) -> None:
        """Learn that results will only be compared with a recording's, so that other work can be saved.

        Nothing will be graded, no guard will see an outcome, and `changed_state` will not be read.
        """

    def shown(self, recorded: Message, outcome: Outcome) -> Outcome:
        """Return a replayed call's outcome as the agent saw it, if the recorded text is not the same."""
        return replace(
            outcome, text=recorded.text, value=outcome.value if self.agrees(recorded, outcome) else None
        )
