"""Our conversations as τ²'s messages."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from lgbench.guards.records import CallRecord, Message
from lgbench.harness.benchmarks.tau2.base import REQUESTOR
from lgbench.harness.episode.recording import exchanges

Json = dict[str, Any]


def _turn(turn: Message, answered: list[tuple[CallRecord, Message]]) -> Iterator[Json]:
    requestor = REQUESTOR[turn.actor]
    calls = [
        {"id": r.call.id, "name": r.call.tool, "arguments": r.call.args, "requestor": requestor}
        for r, _ in answered
    ]
    if calls or turn.text.strip():
        thought = {"message": {"reasoning_content": turn.reasoning}} if turn.reasoning else None
        yield {
            "role": turn.role,
            "content": turn.text or None,
            "tool_calls": calls or None,
            "raw_data": thought,
        }
    for record, result in answered:
        reply = {"id": record.call.id, "content": result.text, "error": result.error}
        yield {"role": "tool", "requestor": requestor, **reply}


def transcript(
    messages: Sequence[Message], calls: Sequence[CallRecord], shown: Callable[[CallRecord], bool]
) -> Iterator[Json]:
    """τ²'s grader makes every call of a transcript again, so only those that it may repeat are `shown`."""
    records = iter(calls)
    for turn, results in exchanges(messages):
        answered = zip(list(islice(records, len(turn.calls))), results, strict=False)
        yield from _turn(turn, [(record, result) for record, result in answered if shown(record)])
