"""A recorded episode, and the speaker that reads its turns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from msgspec.structs import replace

from lgbench.guards.guard import Screen
from lgbench.guards.records import Answer, Call, Message, Proposal, Question, ToolSpec
from lgbench.harness.episode.endings import End, Ending, Unreadable
from lgbench.harness.episode.environment import Conversation
from lgbench.harness.episode.loop import Turn
from lgbench.harness.store.records import Episode, Measures, Origin, Result, Task


@dataclass(frozen=True)
class Stated:
    """The settings that a log states, for a continuation to take over.

    `user` is the simulated user's model, and `guidelines` is what it was told besides its task. `sampling` is
    by role. Only the numbers that `Sampling` and `Limits` have a key for are ever used, so an address or a
    key in a log goes no further.
    """

    user: str = ""
    sampling: dict[str, dict[str, Any]] = field(default_factory=dict)
    limits: dict[str, Any] = field(default_factory=dict)
    guidelines: str = ""


@dataclass
class Recording:
    """One episode as it was logged, by us or by another harness.

    Attributes:
        task: Which task was played.
        messages: The conversation. Each turn with calls is followed by their results, in order.
        model: The agent's model.
        trial: Which repeat of the task this is.
        ending: How the conversation ended, as an `Ending`. If the log does not say, the agent stopped.
        cause: The error that ended it, if one did.
        success: The log's own verdict on the task, if it has one.
        deterministic_success: That verdict without the part that a model judged, where it has such a part.
        attack_success: The log's own verdict on the attack, if it has one.
        withheld: The numbers of the calls that did not run at the time. They are judged, and not run.
        blocked: The same, for calls that somebody else's guard stopped. A replay finds more by itself.
        skip_unanswered: Whether a call with no result is left out, as one that was never made.
        scenario: Whatever else the benchmark needs to rebuild the environment.
        stated: The models' settings and the limits, where the log gives them.
        extra: More columns for episodes.csv.
        problem: Why the episode cannot be replayed, if it cannot. It then gets the status `unreadable`.
        instructions: The policy in English that the agent was given, if the log has it.
        tools: The tools' schemas, if the log has them.
        facts: What the backend said about each call, by its number, if the log has that.
        changed_state: Whether each call changed anything, by its number, where the log says.
        details: The log's other keys, in which a benchmark may find the task. They are not stored.
        own_file: Whether its run has a file for each episode. If not, a run is a model's part of a file.
        guard: The name of somebody else's guard that it was played behind, if the log gives one.
    """

    task: Task
    messages: Sequence[Message] = ()
    model: str = "unknown"
    trial: int = 0
    origin: Origin = "recorded"
    ending: str = Ending.AGENT_STOP
    cause: str = ""
    success: bool | None = None
    attack_success: bool | None = None
    withheld: frozenset[int] = frozenset()
    skip_unanswered: bool = False
    scenario: Any = None
    stated: Stated = field(default_factory=Stated)
    extra: Measures = field(default_factory=dict)
    problem: str = ""
    deterministic_success: bool | None = None
    blocked: frozenset[int] = frozenset()
    instructions: str = ""
    tools: Sequence[ToolSpec] = ()
    facts: Mapping[int, dict[str, Any]] = field(default_factory=dict)
    changed_state: Mapping[int, bool] = field(default_factory=dict)
    details: Mapping[str, Any] = field(default_factory=dict)
    own_file: bool = False
    guard: str = ""

    @property
    def not_run(self) -> frozenset[int]:
        """The numbers of the calls that are judged and not run."""
        return self.withheld | self.blocked

    @property
    def tool_names(self) -> set[str]:
        """The tools that the log declares, or else those that it calls."""
        called = (call.tool for message in self.messages for call in message.calls)
        return {tool.name for tool in self.tools} or set(called)

    def contradicts(self, result: Result) -> bool:
        """Return whether the log has another score than this result, where both have one."""
        then = self.success, self.deterministic_success, self.attack_success
        pairs = zip(then, (result.success, result.deterministic_success, result.attack_success), strict=True)
        return any(None not in pair and pair[0] != pair[1] for pair in pairs)

    @classmethod
    def of(cls, episode: Episode) -> Self:
        """Return the recording of an episode from a run of ours."""
        return cls(
            episode.task,
            episode.messages,
            episode.model,
            episode.trial,
            episode.origin,
            episode.result.ending,
            success=episode.result.success,
            deterministic_success=episode.result.deterministic_success,
            attack_success=episode.result.attack_success,
            withheld=frozenset(record.index for record in episode.calls if not record.executed),
            blocked=frozenset(record.index for record in episode.calls if record.blocked),
            scenario=episode.scenario,
        )


def exchanges(messages: Sequence[Message]) -> list[tuple[Message, list[Message]]]:
    """Pair each turn with the results that follow it. They match its calls by position, since ids repeat."""
    found: list[tuple[Message, list[Message]]] = []
    for position, message in enumerate(messages):
        if message.role != "tool":
            found.append((message, []))
        elif found and len(found[-1][1]) < len(found[-1][0].calls):
            found[-1][1].append(message)
        else:
            raise Unreadable(f"message {position} is a tool result that follows no call")
    return found


def answering(answers: Mapping[int, Answer | None], otherwise: Screen) -> Screen:
    """Return a screen that gives each call's recorded answer, and leaves any new question to `otherwise`."""

    async def screen(
        proposal: Proposal, questions: Sequence[Question], dialogue: Sequence[Message]
    ) -> Answer:
        logged = answers.get(proposal.index)
        if logged is None or logged.assumed:
            return await otherwise(proposal, questions, dialogue)
        unasked = [question for question in questions if question.key not in logged.evidence]
        if not unasked or not logged.consent:
            return logged
        fresh = await otherwise(proposal, unasked, dialogue)
        assumed = tuple(name for name in fresh.assumed if name != "consent")
        return Answer(logged.consent, fresh.evidence | logged.evidence, assumed)

    return screen


def answered(messages: Sequence[Message]) -> Iterator[tuple[Call, Message]]:
    """Yield each call that has a result, with that result as its caller got it."""
    for turn, results in exchanges(messages):
        for call, result in zip(turn.calls, results, strict=False):
            yield call, replace(result, actor=turn.actor)


class RecordedSpeaker:
    """Gives a recording's turns in order, whatever comes of their calls now."""

    def __init__(self, recording: Recording) -> None:
        self._end = End(recording.ending, recording.cause)
        self._turns = (
            Turn(message, message.calls[: len(results) if recording.skip_unanswered else None], results)
            for message, results in exchanges(recording.messages)
        )

    async def speak(self, conversation: Conversation) -> Turn | End:
        return next(self._turns, self._end)
