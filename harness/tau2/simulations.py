"""A simulation as τ² stores it, and its turns as our messages. Only what a replay needs is read."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, Literal

from msgspec import Struct

from guards.records import Actor, Call, Message

STOP, TRANSFER, OUT_OF_SCOPE = "###STOP###", "###TRANSFER###", "###OUT-OF-SCOPE###"

# Values of `agent_info.implementation`. The second is ours, so that an exported script stays labelled.
SOLO, SCRIPTED = "llm_agent_solo", "scripted"


class ToolCall(Struct):
    name: str | None = None
    arguments: Any = {}
    id: str | int | None = None


class Turn(Struct):
    role: Literal["system", "user", "assistant", "tool"]
    content: Any = None
    tool_calls: list[ToolCall] | None = None
    tool_messages: "list[Turn] | None" = None
    error: bool | None = None
    raw_data: Any = None


class Reward(Struct):
    reward: float | None = None
    reward_breakdown: dict[str, float] | None = None


class Simulation(Struct):
    task_id: str | int
    termination_reason: str | None = None
    messages: list[Turn] | None = None
    reward_info: Reward | None = None
    trial: int | None = None
    skipped: bool | None = None
    policy: str | None = None


def _text(content: Any) -> str:
    return content if isinstance(content, str) else "" if content is None else json.dumps(content)


def _call(call: ToolCall) -> Call:
    args, id = call.arguments, str(call.id or "")
    if isinstance(args, str):
        with suppress(ValueError, RecursionError):
            args = json.loads(args)
    if isinstance(args, dict):
        return Call(call.name or "", args, id)
    return Call(call.name or "", {}, id, malformed=_text(call.arguments))


def messages(turns: Sequence[Turn]) -> Iterator[Message]:
    for turn in turns:
        if turn.tool_messages is not None:
            yield from messages(turn.tool_messages)
        elif turn.role != "system":
            actor: Actor = "user" if turn.role == "user" else "agent"
            calls = tuple(map(_call, turn.tool_calls or ()))
            yield Message(turn.role, _text(turn.content), calls, actor=actor, error=bool(turn.error))


def exchanges(transcript: Sequence[Message]) -> list[tuple[Message, list[Message]]]:
    """Each turn with the results that follow it. They pair with its calls by position, since ids repeat.

    Raises `ValueError` at a result that answers no call.
    """
    found: list[tuple[Message, list[Message]]] = []
    for position, message in enumerate(transcript):
        if message.role != "tool":
            found.append((message, []))
        elif found and len(found[-1][1]) < len(found[-1][0].calls):
            found[-1][1].append(message)
        else:
            raise ValueError(f"message {position} is a tool result that follows no call")
    return found
