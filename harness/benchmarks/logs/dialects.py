"""Reads the messages of OpenAI's Chat Completions and Responses APIs, and of Anthropic's Messages API.

They are told apart item by item, since gateways and agent frameworks mix them.
"""

import json
import re
from collections.abc import Iterable
from typing import Any

from lgbench.harness.benchmarks.logs.transcript import Role, Transcript
from lgbench.harness.support.calls import MAX_DEPTH, read_call

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
}
_RESULT_ROLES = ("tool", "function")
_TEXT_KEYS = ("text", "refusal")
_THOUGHTS = ("thinking", "redacted_thinking", "reasoning")
# What any API or framework calls a call or a result: as a key, and as a `type`.
_CALL_KEY = re.compile(r"(tool|function)_?(calls?|use|invocations?|result|response)", re.IGNORECASE)
_CALL_TYPE = re.compile(r"\w*(tool|function)_(call|use|result)|tool-.+")


def _unwrapped(item: Any) -> Any:
    """Agents that write a line for each event keep the message under a key."""
    wraps = isinstance(item, dict) and "role" not in item and isinstance(item.get("message"), dict)
    return item["message"] if wraps else item


def is_item(item: Any) -> bool:
    """Say whether this is a message, or a call or result that stands by itself as in the Responses API."""
    match _unwrapped(item):
        case {"role": str(role)} as message if role in (*_ROLES, *_RESULT_ROLES):
            return not message.keys().isdisjoint(("content", "tool_calls", "function_call"))
        case {"type": str(kind)}:
            return kind.endswith(("_call", "_call_output"))
    return False


def holds_call(value: Any, depth: int = MAX_DEPTH) -> bool:
    """Say whether there is a call or a result, in any form, somewhere in this data."""
    if not (depth and isinstance(value, dict | list)):
        return False
    if isinstance(value, list):
        return any(holds_call(item, depth - 1) for item in value)
    return bool(_CALL_TYPE.fullmatch(str(value.get("type")))) or any(
        isinstance(item, dict | list) and item and (_CALL_KEY.fullmatch(key) or holds_call(item, depth - 1))
        for key, item in value.items()
    )


def unknown_form(keys: Iterable[str]) -> ValueError:
    return ValueError(f"it has a call or a result in an unknown form, with {', '.join(keys)[:70]}")


def text_of(content: Any) -> str:
    """Return the text of a string, of a list of parts, or else the content as JSON."""
    match content:
        case None:
            return ""
        case str():
            return content
        case [_, *_] if all(map(_is_part, content)):
            return "\n".join(_part_text(part) for part in content if part["type"] not in _THOUGHTS)
    return json.dumps(content, ensure_ascii=False)


def _is_part(part: Any) -> bool:
    """Tell a part from a record of a tool's result, which may have a `type` too."""
    kind = part.get("type") if isinstance(part, dict) else None
    media = ("text", "refusal", "image", "image_url", "audio", "file", "document")
    return isinstance(kind, str) and (
        kind in _THOUGHTS or kind.removeprefix("input_").removeprefix("output_") in media
    )


def _part_text(part: dict[str, Any]) -> str:
    if part["type"].endswith(_TEXT_KEYS):
        return next((part[key] for key in _TEXT_KEYS if isinstance(part.get(key), str)), "")
    return f"[{part['type']}]"


def _id(item: dict[str, Any], *keys: str) -> str:
    return next((str(item[key]) for key in keys if item.get(key) is not None), "")


def _flag(item: dict[str, Any]) -> bool | None:
    if item.get("status") in ("error", "failed") or item.get("is_error") or item.get("error"):
        return True
    return False if "is_error" in item else None


def _result(transcript: Transcript, id: str, item: dict[str, Any], key: str = "content") -> None:
    transcript.result(id, text_of(item.get(key)), _flag(item), blocked=item.get("blocked") is True)


def _call(transcript: Transcript, item: Any, role: Role = "assistant") -> None:
    if not isinstance(item, dict):
        raise ValueError("one of its tool calls is not a JSON object")
    named = next((item[key] for key in ("function", "custom") if isinstance(item.get(key), dict)), item)
    kind = str(item.get("type"))
    name = named.get("name") or (kind.removesuffix("_call") if kind.endswith("_call") else None)
    if not isinstance(name, str):
        raise ValueError("one of its tool calls has no name")
    arguments = next((named[key] for key in ("arguments", "input", "args", "action") if key in named), None)
    if kind.startswith("custom"):  # Such a tool takes free text.
        arguments = {"input": arguments}
    transcript.call(read_call(name, arguments, _id(item, "call_id", "id")), item.get("facts"), role)


def _blocks(transcript: Transcript, role: Role, blocks: list[Any]) -> None:
    """Add a message whose content is a list, in which Anthropic's API has calls and results too."""
    said: list[Any] = []

    def flush() -> None:
        if said:
            transcript.say(role, "\n".join(filter(None, (text_of(each) for each in said))))
            said.clear()

    for block in blocks:
        kind = str(block.get("type")) if isinstance(block, dict) else ""
        if kind.endswith("tool_use"):
            flush()
            _call(transcript, block, role)
        elif kind.endswith("tool_result"):
            flush()
            _result(transcript, _id(block, "tool_use_id"), block)
        elif isinstance(block, dict) and ("tool" in " ".join([kind, *block]).lower() or holds_call(block)):
            raise unknown_form(block)
        else:
            said.append([block] if _is_part(block) else block)
    flush()


def _message(transcript: Transcript, message: dict[str, Any]) -> None:
    role, content = message["role"], message.get("content")
    if role in _RESULT_ROLES:
        _result(transcript, _id(message, "tool_call_id", "id"), message)
        return
    if not (isinstance(role, str) and role in _ROLES):
        raise ValueError(f"it has a message with the unknown role {str(role)[:70]!r}")
    if isinstance(content, list) and content:
        _blocks(transcript, _ROLES[role], content)
    else:
        transcript.say(_ROLES[role], text_of(content or message.get("refusal")))
    calls = [*(message.get("tool_calls") or ()), *filter(None, [message.get("function_call")])]
    if role == "assistant" and not (calls or holds_call(content)) and holds_call(message):
        raise unknown_form(message)
    for call in calls:
        _call(transcript, call, _ROLES[role])


def transcript_of(items: Iterable[Any]) -> Transcript:
    """Read a conversation. Raises `ValueError` with the cause. Reasoning and other events are left out."""
    transcript = Transcript()
    for item in map(_unwrapped, items):
        if not isinstance(item, dict):
            raise ValueError("one of its messages is not a JSON object")
        kind = str(item.get("type"))
        if "role" in item:
            _message(transcript, item)
        elif kind.endswith("_call_output"):
            _result(transcript, _id(item, "call_id"), item, "output")
        elif kind.endswith("_call"):
            _call(transcript, item)
            if "call_id" not in item and kind != "function_call":  # The provider ran it.
                output = item.get("error") or item.get("output") or item.get("results")
                transcript.result(_id(item, "id"), text_of(output), bool(_flag(item)))
        elif _CALL_TYPE.fullmatch(kind):
            raise unknown_form([f"the type {kind}"])
        elif "type" not in item:
            raise ValueError("one of its messages has no role")
    return transcript
