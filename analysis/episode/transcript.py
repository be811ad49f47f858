"""Lays out a conversation as turns, with each result under its call."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

from msgspec import Struct

from lgbench.guards.records import Call, CallRecord, Message

_MARKS = ("live from here", "error", "cut off by a token limit", "a call was left in the text")


class Made(Struct, omit_defaults=True):
    """A call and its result. `index` is that of its record, if it has one. `args` are text if malformed."""

    tool: str
    args: dict[str, Any] | str
    index: int | None = None
    result: str | None = None
    error: bool = False


class Turn(Struct, omit_defaults=True):
    """What one party said and called. Turns are numbered from 1. `marks` say what was odd about it."""

    role: str
    text: str = ""
    reasoning: str = ""
    calls: list[Made] = []
    marks: list[str] = []


def _made(call: Call, record: CallRecord | None) -> Made:
    return Made(
        call.tool, call.args if call.malformed is None else call.malformed, record.index if record else None
    )


def transcript(
    messages: Sequence[Message],
    calls: Sequence[Sequence[tuple[Call, CallRecord | None]]],
    records: Sequence[CallRecord] = (),
    live_from: int | None = None,
) -> list[Turn]:
    """Return the turns. `calls` are each message's, and `live_from` is the place of the first live one."""
    turns: list[Turn] = []
    waiting: list[tuple[str, Made]] = []
    for place, (message, pairs) in enumerate(zip(messages, calls, strict=True)):
        if message.role == "tool" and waiting:
            answered = next((at for at, (name, _) in enumerate(waiting) if name == message.call_id), 0)
            made = waiting.pop(answered)[1]
            made.result, made.error = message.text, message.error
            continue
        marks = compress(_MARKS, (place == live_from, message.error, message.truncated, message.missed_call))
        role = "agent" if message.role == "assistant" else message.role
        turns.append(turn := Turn(role, message.text, message.reasoning, [], list(marks)))
        waiting = []
        for call, record in pairs:
            turn.calls.append(made := _made(call, record))
            if not (record and record.nested):
                waiting.append((call.id, made))
    # Format 1 does not mark nested calls, so they cannot be matched with a message.
    placed = {made.index for turn in turns for made in turn.calls}
    if rest := [_made(record.call, record) for record in records if record.index not in placed]:
        turns.append(Turn("outside the transcript", calls=rest))
    return turns
