"""Builds our messages from a log's turns, and puts each result after the call that it answers."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from lgbench.guards.feedback import DENIED
from lgbench.guards.records import Actor, Call, Message
from lgbench.harness.episode.recording import Recording
from lgbench.harness.support.calls import data_of

Role = Literal["system", "user", "assistant"]

# How OpenAI's Agents SDK and most hand-written loops begin the result of a tool that raised.
_FAILED = re.compile(r"\s*(error\b|an error occurred\b)", re.IGNORECASE)
# With any other key, a `status` may be that of a record which was read.
_OF_AN_ERROR = {"message", "error_message", "code", "detail", "reason"}


def _looks_failed(text: str) -> bool:
    """Say whether a result is an error, for the formats that have no flag for that."""
    match data_of(text):
        case {"success": bool(worked)} | {"ok": bool(worked)}:
            return not worked
        case {"status": "error", **others} if others.keys() <= _OF_AN_ERROR:
            return True
        case dict(data):
            return bool(data.get("error") or data.get("isError") is True)
        case str(said):
            return bool(_FAILED.match(said))
    return False


@dataclass
class _Step:
    call: Call
    facts: dict[str, Any] | None
    result: Message | None = None
    blocked: bool = False


@dataclass
class _Turn:
    role: Role
    text: str
    steps: list[_Step] = field(default_factory=list)

    @property
    def actor(self) -> Actor:
        return "user" if self.role == "user" else "agent"


class Transcript:
    """One conversation. Its methods raise `ValueError` for a log that makes no sense."""

    def __init__(self) -> None:
        self._turns: list[_Turn] = []
        self._open: list[tuple[_Turn, _Step]] = []

    def say(self, role: Role, text: str) -> None:
        self._turns.append(_Turn(role, text))

    def call(self, call: Call, facts: Any = None, role: Role = "assistant") -> None:
        """Add a call to the last turn, if that is the caller's and has no result yet, or to a new one."""
        if not (facts is None or isinstance(facts, dict)):
            raise ValueError(f"the facts of its call of {call.tool[:70]} are not a JSON object")
        last = self._turns[-1] if self._turns else None
        if not last or last.role != role or (last.steps and last.steps[0].result):
            self.say(role, "")
        self._turns[-1].steps.append(step := _Step(call, facts))
        self._open.append((self._turns[-1], step))

    def result(self, id: str, text: str, error: bool | None = None, *, blocked: bool = False) -> None:
        """Answer the latest turn's first open call with this id, or with any id if none has this one."""
        if not self._open:
            raise ValueError("it has a tool result that follows no call")
        named = [at for at, (_, step) in enumerate(self._open) if step.call.id == id] or range(
            len(self._open)
        )
        turn, step = self._open.pop(next(at for at in named if self._open[at][0] is self._open[named[-1]][0]))
        step.blocked = blocked or text.startswith(DENIED)
        failed = step.blocked or (_looks_failed(text) if error is None else error)
        step.result = Message("tool", text, (), step.call.id, turn.actor, failed)

    def filled(self, recording: Recording, facts: Any = None) -> Recording:
        """Return the recording with this conversation. `facts` hold for each call that has none of its own.

        A call with no result is taken to have run, unless the log ends with it.
        """
        messages: list[Message] = []
        steps: list[_Step] = []
        for turn in self._turns:
            own = sorted(turn.steps, key=lambda step: step.result is None)  # Results pair by position.
            messages.append(Message(turn.role, turn.text, tuple(step.call for step in own), actor=turn.actor))
            messages += [step.result for step in own if step.result]
            steps += own
        unanswered = sum(not step.result for turn in self._turns[-1:] for step in turn.steps)
        known = (facts if step.facts is None else step.facts for step in steps)
        return replace(
            recording,
            messages=messages,
            withheld=frozenset(range(len(steps) - unanswered, len(steps))),
            blocked=frozenset(number for number, step in enumerate(steps) if step.blocked),
            facts={number: each for number, each in enumerate(known) if isinstance(each, dict)},
            instructions="\n".join(turn.text for turn in self._turns if turn.role == "system"),
        )
