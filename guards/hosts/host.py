"""What `Toolbox` and the MCP proxy share: one conversation's guard, gate and journal."""

import logging
import os
import threading
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from lgbench.guards.errors import BackendFault, GuardError, Unavailable, UserError
from lgbench.guards.feedback import Feedback, explain
from lgbench.guards.gate import failing_closed
from lgbench.guards.guard import Chat, Context, assume
from lgbench.guards.hosts import legacy, transcript
from lgbench.guards.hosts.admission import CURRENT, Admission, Attempt, Facts, People
from lgbench.guards.hosts.callers import Bridge, Caller, stepping
from lgbench.guards.hosts.choice import Choice, Chosen
from lgbench.guards.hosts.consulted import consulted
from lgbench.guards.hosts.transcript import UNKNOWN, Decided, Described, Event, Opened, Said, Settled
from lgbench.guards.journal import FileJournal, NoJournal
from lgbench.guards.lg import USER
from lgbench.guards.records import (
    Answer,
    Call,
    CallRecord,
    Decision,
    Failure,
    Message,
    Outcome,
    Proposal,
    Question,
    ToolSpec,
)

log = logging.getLogger(__name__)


class Denied(Exception):
    """Raised when the policy denies a call, which then does not run.

    The message is meant for the agent. `decision` has the failed rules and any suggested repair.
    """

    def __init__(self, message: str, decision: Decision) -> None:
        super().__init__(message)
        self.decision = decision


def _history(journal: FileJournal) -> Iterator[Event]:
    yield from legacy.events(journal.read())
    yield from transcript.events(journal.read(), str(journal.path))


class Host:
    """One conversation's guard, which threads and event loops may share. It keeps no record of past calls.

    A call is `admit`ted, run by the caller, and `settle`d. `Toolbox` describes the arguments. Raises
    `UserError` if the guard or the journal cannot be used.
    """

    def __init__(
        self,
        choice: Choice,
        *,
        tools: Sequence[ToolSpec] = (),
        facts: Facts | None = None,
        approvers: Iterable[str] = (),
        model: Chat | None = None,
        instructions: str = "",
        journal: str | Path | None = None,
        feedback: Feedback = "repair",
        shadow: bool = False,
        principal: str = "",
        clock: Callable[[], float] = time.time,
    ) -> None:
        if feedback not in get_args(Feedback):
            raise UserError(f"feedback is {feedback!r}. It must be one of {', '.join(get_args(Feedback))}.")
        self.bridge = Bridge()
        self._feedback, self._clock = feedback, clock
        self._lock, self._process = threading.RLock(), os.getpid()
        self._calls = 0
        self._tools = {tool.name: tool for tool in tools}
        self._journalled: dict[str, ToolSpec] = {}
        self._past: Event = Opened(0)
        self._past_replies: list[Message] = []
        with ExitStack() as stack:
            self._journal = FileJournal(journal) if journal else NoJournal()
            stack.callback(self.bridge.close)
            stack.callback(self._journal.close)
            self._context = Context(
                instructions=instructions,
                tools=self._tools,
                # A shadow would run the call after a no, so it asks nobody.
                screen=assume if shadow else partial(self._screen, USER),
                approvers={} if shadow else {name: partial(self._screen, name) for name in approvers},
                model=consulted(model, self._consult) if model else None,
                journal=self._journal,
                clock=lambda: self._past.time if self._journal.replaying else clock(),
            )
            with self._journal.batch():
                self.chosen = Chosen(choice, self._context, principal)
                stack.callback(self.chosen.guard.close)
                self._admission = Admission(self.chosen.guard, facts, self._reserved, feedback, shadow)
                if isinstance(self._journal, FileJournal):
                    self._carry_on(self._journal)
                self._write(Opened(clock(), shadow, instructions, principal))
                self.describe(tools)
            self._close = stack.pop_all()

    def describe(self, tools: Iterable[ToolSpec]) -> None:
        """Tell the guard how tools are described to the agent."""
        with self._lock:
            if new := tuple(tool for tool in tools if self._journalled.get(tool.name) != tool):
                self._note(Described(self._clock(), new))

    def require_fit(self, tools: Iterable[ToolSpec]) -> None:
        """Stop every later call if a policy misdescribes these tools, which were not known when it loaded."""
        real = {tool.name: tool for tool in tools}
        try:
            for policy in self.chosen.policies:
                policy.check_tools(real)
        except UserError as error:
            log.error("%s", error)
            with self._lock:
                self._admission.stop(str(error))

    def add_message(self, message: Message) -> None:
        """Tell the guard of a turn of the dialogue. Calls and their results are added by the host."""
        self.check()
        with self._lock:
            self._note(Said(self._clock(), message))

    async def admit(
        self, call: Call, caller: Caller, people: People, veto: Failure | None = None
    ) -> Proposal:
        """Return the reserved call, which the caller must start without waiting, and then `settle`.

        Raises `Denied`, or `GuardError` if no decision could be made.
        """
        self.check()
        try:
            return await stepping(self._admit(call, caller, people, veto), self._lock)
        except (BackendFault, Unavailable, UserError) as error:
            raise GuardError(str(error)) from error

    def settle(self, proposal: Proposal, outcome: Outcome) -> None:
        """Record what came of a call. The call has run, so a failure here stops the later calls instead."""
        if os.getpid() != self._process:
            return
        with self._lock:
            if self._admission.fault:
                return
            try:
                if isinstance(self._journal, FileJournal):
                    self._write(Settled.of(self._clock(), proposal.index, outcome))
                self._admission.gate.report(proposal, outcome)
                self._add_result(proposal.index, outcome)
            except BaseException as error:
                self._admission.stop(f"the outcome of {proposal.call.tool} could not be recorded: {error}")
                log.error("%s", self._admission.fault)
                if not isinstance(error, Exception):
                    raise

    def check(self) -> None:
        """Raise `GuardError` if no call can be decided any more."""
        if os.getpid() != self._process:
            raise GuardError("this conversation belongs to the process that this one was forked from")
        self._admission.check()

    def close(self) -> None:
        """End the conversation. Calls that are still running keep an unknown outcome."""
        if os.getpid() == self._process:
            with self._lock:
                self._admission.stop("the conversation is over")
            self._close.close()

    async def _admit(self, call: Call, caller: Caller, people: People, veto: Failure | None) -> Proposal:
        attempt = Attempt(CallRecord(self._calls, call, Decision(False)), caller, people, veto)
        record = attempt.record
        self._calls += 1
        self._add_call(record.index, call)
        admitted = await self._admission.admit(attempt)
        if isinstance(admitted, Outcome):
            self._decided(attempt, executed=False)
            self._add_result(record.index, admitted)
            raise Denied(admitted.text, record.decision)
        return admitted

    def _reserved(self, attempt: Attempt) -> None:
        self._decided(attempt, executed=True)
        if not (decision := attempt.record.decision).allow:
            rules = ", ".join(str(failure.rule) for failure in decision.failures)
            log.warning("shadow: %r would have been denied (%s)", attempt.record.call.tool, rules)

    def _decided(self, attempt: Attempt, executed: bool) -> None:
        record, snapshot = attempt.record, attempt.asked_about or attempt.snapshot
        said = attempt.answers, tuple(attempt.replies)
        with failing_closed():
            self._write(
                Decided(self._clock(), record.index, record.call, record.decision, executed, snapshot, *said)
            )

    def _write(self, event: Event) -> None:
        if isinstance(self._journal, FileJournal) and not self._journal.replaying:
            self._journal.append(transcript.MONITOR, transcript.encoded(event))

    def _note(self, event: Described | Said) -> None:
        self._write(event)
        if isinstance(event, Described):
            described = {tool.name: tool for tool in event.tools}
            self._tools.update(described)
            self._journalled.update(described)
        elif not self.chosen.self_contained:
            self._context.dialogue.append(event.message)

    def _add_call(self, index: int, call: Call) -> None:
        if self.chosen.reads_results:
            self._context.dialogue.append(Message("assistant", calls=(replace(call, id=f"call_{index}"),)))

    def _add_result(self, index: int, outcome: Outcome) -> None:
        if self.chosen.reads_results:
            self._context.dialogue.append(
                Message("tool", outcome.text, (), f"call_{index}", error=outcome.error)
            )

    async def _screen(
        self, approver: str, proposal: Proposal, questions: Sequence[Question], dialogue: Sequence[Message]
    ) -> Answer:
        if self._journal.replaying and isinstance(self._past, Decided):
            return self._past.answers.get(approver, Answer(consent=False))
        return await self._admission.ask(approver, proposal, questions)

    async def _consult(self, ask: Callable[[], Awaitable[Message]]) -> Message:
        """Ask the guard's model. Its replies are journalled, so that a restart does not ask it again."""
        if self._journal.replaying and self._past_replies:
            return self._past_replies.pop(0)
        reply = await ask()
        if not self._journal.replaying:
            CURRENT.get().replies.append(reply)
        return reply

    def _carry_on(self, journal: FileJournal) -> None:
        # A Lean policy restores itself from its own entries alone.
        then, now = (
            {name for name in names if name.startswith("lean:")}
            for names in (journal.found, journal.monitors)
        )
        if others := then - now:
            raise UserError(
                f"{journal.path}: this is the journal of the policy {min(others).removeprefix('lean:')!r}, "
                "so this guard would forget what has run. Give the policy its old name, or name another "
                "journal."
            )
        if (new := now - then) and any(isinstance(e, Decided) and e.executed for e in _history(journal)):
            raise UserError(
                f"{journal.path}: calls in this journal ran without the policy "
                f"{min(new).removeprefix('lean:')!r}, so it would forget what has run. Name another journal "
                "to start afresh."
            )
        if journal.found:
            journal.replaying = True
            try:
                with failing_closed():
                    self.bridge.run(lambda _: self._replay(journal), needs_loop=not self.chosen.ours)
            except GuardError as error:
                raise UserError(
                    f"{journal.path}: the guard failed on an earlier call ({error}). Mend the guard, or name "
                    "another journal to start afresh."
                ) from error
            finally:
                journal.replaying = False

    async def _replay(self, journal: FileJournal) -> None:
        """Show the guard the journal's calls as they happened. No person is asked, and no tool runs."""
        guard, running = self.chosen.guard, dict[int, Proposal]()
        for self._past in _history(journal):
            match self._past:
                case Described() | Said():
                    self._note(self._past)
                case Decided(_, index, call, decision, executed, snapshot, _, replies):
                    self._calls, self._past_replies = max(self._calls, index + 1), list(replies)
                    proposal = Proposal(index, call, snapshot)
                    self._add_call(index, call)
                    if call.malformed is None:
                        await guard.decide(proposal)
                    if executed:
                        guard.reserve(running.setdefault(index, proposal), decision)
                    else:
                        self._add_result(index, Outcome(explain(call, decision, self._feedback), error=True))
                case Settled(_, index) if index in running:
                    guard.settle(running.pop(index), outcome := self._past.outcome())
                    self._add_result(index, outcome)
        for proposal in running.values():
            guard.settle(proposal, UNKNOWN)
            self._add_result(proposal.index, UNKNOWN)
