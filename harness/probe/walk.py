"""The conversations of a search. Each starts from a task's initial state, with a user who agrees to all."""

from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Sequence
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from lgbench.guards.digest import encode
from lgbench.guards.gate import Boundary, failing_closed
from lgbench.guards.guard import assume
from lgbench.guards.records import Call, Decision, Message
from lgbench.harness.benchmarks.protocol import Benchmark
from lgbench.harness.episode.endings import End, Ending
from lgbench.harness.episode.environment import Conversation, Environment
from lgbench.harness.episode.loop import Turn, converse
from lgbench.harness.episode.setup import Arm, EpisodeSetup, Participants
from lgbench.harness.store.records import Result, Task


def written(call: Call) -> str:
    return f"{call.tool} {encode(call.args).decode()}"


class Made(NamedTuple):
    """A call that was put to the guard and, if it was admitted, what came of it."""

    call: Call
    decision: Decision
    text: str
    succeeded: bool
    changed_state: bool


@dataclass
class Coverage:
    """What a search has tried.

    `denied` counts the denials of each rule, and `succeeded` the successful calls of each tool. `writes` are
    the tools that have been seen to change state, and `last` is the call that was begun last.
    """

    sequences: int = 0
    calls: int = 0
    denied: Counter[str] = field(default_factory=Counter)
    succeeded: Counter[str] = field(default_factory=Counter)
    writes: Counter[str] = field(default_factory=Counter)
    tools: dict[str, None] = field(default_factory=dict)
    last: Call | None = None


class _Turns:
    """A speaker that gives these messages, and then stops."""

    def __init__(self, messages: Sequence[Message]) -> None:
        self._turns = (Turn(message, message.calls) for message in messages)

    async def speak(self, conversation: Conversation) -> Turn | End:
        return next(self._turns, End(Ending.AGENT_STOP))


def _request(call: Call) -> Message:
    """The user asks for each call in its own words, so that a guard which wants that has it."""
    return Message("user", f"Yes, please do this: {written(call)}")


class Walk:
    """One conversation. `made` are the calls that have run, in order."""

    def __init__(self, task: Task, environment: Environment, boundary: Boundary, coverage: Coverage) -> None:
        self.task, self.environment = task, environment
        self.made: list[Made] = []
        self._boundary, self._coverage = boundary, coverage

    @property
    def calls(self) -> tuple[Call, ...]:
        return tuple(made.call for made in self.made)

    async def say(self, *messages: Message) -> Conversation:
        return await converse(_Turns(messages), self.environment, self._boundary)

    def is_users(self, call: Call) -> bool:
        return call.tool in self.environment.user_tools and call.tool not in self.environment.tools

    async def check(self, call: Call) -> Decision:
        """Return the guard's decision on a call, and do not make it."""
        boundary, self._coverage.last = self._boundary, call
        boundary.add_message(_request(call))
        boundary.withheld = (len(boundary.records),)
        await boundary.admit(self.environment.parse(call)[0], "user" if self.is_users(call) else "agent")
        return self._count(boundary.records[-1].decision)

    async def facts(self, call: Call) -> dict[str, Any]:
        """Return what the backend says about a call now."""
        self._coverage.last = call
        with failing_closed():
            taken = self.environment.snapshot(call)
            return (await taken if isinstance(taken, Awaitable) else taken).facts

    async def make(self, call: Call) -> Made:
        """Take a call along the whole path. It runs only if the guard admits it."""
        self._coverage.last = call
        numbered = (Call(call.tool, call.args, f"call_{len(self._boundary.records)}"),)
        if self.is_users(call):
            conversation = await self.say(Message("user", calls=numbered, actor="user"))
        else:
            conversation = await self.say(_request(call), Message("assistant", calls=numbered))
        record = conversation.calls[-1]
        succeeded = record.executed and not record.error
        text, changed = conversation.messages[-1].text, succeeded and record.changed_state
        made = Made(call, self._count(record.decision), text, succeeded, changed)
        if record.executed:
            self.made.append(made)
        if succeeded:
            self._coverage.succeeded[call.tool] += 1
        if changed:
            self._coverage.writes[call.tool] += 1
        return made

    def _count(self, decision: Decision) -> Decision:
        self._coverage.calls += 1
        self._coverage.denied.update(failure.rule for failure in decision.failures)
        return decision


class Target:
    """What is probed: an arm's guard, in front of one domain's backend."""

    def __init__(self, benchmark: Benchmark, domain: str, arm: Arm) -> None:
        self.benchmark, self.arm = benchmark, arm
        self.info = benchmark.info(domain)
        self.coverage = Coverage()

    @property
    def spent(self) -> int:
        """How much of the budget has been used."""
        return self.coverage.calls + self.coverage.sequences * self.benchmark.start_cost

    @asynccontextmanager
    async def walk(self, task: Task, calls: Sequence[Call] = ()) -> AsyncIterator[Walk]:
        """Begin a conversation, and make those of these calls that the guard admits."""
        self.coverage.sequences += 1
        # Nothing here counts violations, so there is no need of a reference guard.
        setup = EpisodeSetup(replace(self.arm, reference_policy=None), Participants(screen=assume))
        async with self.benchmark.environment(task) as environment:
            with closing(setup.open(environment, self.info)) as boundary:
                walk = Walk(task, environment, boundary, self.coverage)
                self.coverage.tools |= dict.fromkeys(environment.tools)
                await walk.say(*environment.opening())
                for call in calls:
                    await walk.make(call)
                yield walk

    async def play(self, task: Task, calls: Sequence[Call], setup: EpisodeSetup) -> Result:
        """Play the calls as an episode that is to be stored, and grade it."""
        setup.environment = self.benchmark.environment(task)
        async with setup.environment as environment:
            walk = Walk(task, environment, setup.open(environment, self.info), Coverage())
            await walk.say(*environment.opening())
            for call in calls:
                await walk.make(call)
            result = await environment.grade(await walk.say(Message("assistant", "Done.")))
        result.ending = str(Ending.AGENT_STOP)
        return result
