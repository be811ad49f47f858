"""Finds the conversations in a chat log: whole ones, or the requests and responses that make them up."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from lgbench.guards.digest import digest
from lgbench.guards.errors import UserError
from lgbench.guards.records import ToolSpec
from lgbench.harness.benchmarks.logs.dialects import holds_call, is_item, transcript_of, unknown_form
from lgbench.harness.benchmarks.protocol import LogFormat
from lgbench.harness.episode.endings import Ending
from lgbench.harness.episode.recording import Recording
from lgbench.harness.store.records import Task
from lgbench.harness.support.calls import data_of
from lgbench.harness.support.documents import Document
from lgbench.harness.support.jsonstream import is_list

DOMAIN = "log"

_MESSAGE_KEYS = ("messages", "input", "traj", "trajectory", "conversation", "conversations", "history")
_ID_KEYS = ("task_id", "id", "custom_id", "conversation_id")
_RESPONSE_KEYS = ("response", "completion", "output", "result", "reply")
_SESSION_KEYS = ("session_id", "sessionId", "conversation_id", "conversationId", "thread_id", "chat_id")
# A file is recognised by its first entries.
_HEAD = 20


def _are_items(value: Any) -> bool:
    return is_list(value) and any(map(is_item, value[:_HEAD]))


def _inner(data: dict[str, Any], *keys: str) -> dict[str, Any]:
    """Return the object under the first of these keys, less the `body` that a batch file puts round it."""
    found: dict[str, Any] = next((data[key] for key in keys if isinstance(data.get(key), dict)), {})
    return _inner(found, "body") or found if found else {}


def _reply(response: dict[str, Any]) -> list[Any]:
    match response:
        case {"choices": [{"message": dict(message)}, *_]}:
            return [message]
        case {"output": output} if _are_items(output):
            return list(output)
    return [response] if "role" in response and is_item(response) else []


def _response(data: dict[str, Any]) -> dict[str, Any]:
    """Return an entry's response. A bare message under a key of another name may be an expected answer."""
    marked = (key for key, value in data.items() if isinstance(value, dict) and "choices" in value)
    found = (_inner(data, key) for key in (*_RESPONSE_KEYS, *marked))
    return next(filter(_reply, found), None) or _inner(data, "response") or data


@dataclass
class _Entry:
    """One conversation, or one request with its response. `fields` are all its keys, however nested."""

    fields: dict[str, Any]
    sent: Sequence[Any]
    reply: list[Any]
    response_id: Any
    # The conversation that the Responses API keeps it in, if any, and the places of its earlier entries.
    stored_in: str = ""
    earlier: Sequence[int] = ()

    @classmethod
    def of(cls, data: Any) -> Self | None:
        if not isinstance(data, dict):
            return cls({}, data, [], None) if _are_items(data) else None
        response = _response(data)
        fields = _inner(data, "metadata") | {"model": response.get("model")} | _inner(data, "request", "body")
        fields |= {key: value for key, value in data.items() if value is not None}
        sent: Any = next((fields[key] for key in _MESSAGE_KEYS if _are_items(fields.get(key))), [])
        reply = _reply(response)
        if reply and sent[-len(reply) :] == reply:  # The loop added its reply before it wrote the line.
            sent = sent[: -len(reply)]
        if not sent and reply and isinstance(fields.get("input"), str):
            sent = [{"role": "user", "content": fields["input"]}]
        stored = (fields.get("conversation") or response.get("conversation")) if "input" in fields else None
        stored = stored.get("id") if isinstance(stored, dict) else stored
        stored_in = stored if reply and isinstance(stored, str) else ""
        return cls(fields, sent, reply, response.get("id"), stored_in) if sent or reply else None

    @property
    def unread(self) -> list[str]:
        """The keys of responses that have calls in a form which is not read, such as a stream's chunks."""
        held = {key: self.fields.get(key) for key in _RESPONSE_KEYS if not self._answered}
        return [k for k, v in held.items() if holds_call(data_of(v) if isinstance(v, str) else v)]

    @property
    def is_request(self) -> bool:
        """Whether it is one step of a conversation, which a later entry may carry further."""
        return bool(self.reply) or (bool(self.fields.get("model")) and not self._answered)

    @property
    def _answered(self) -> bool:
        last = self.sent[-1] if self.sent else None
        return bool(self.reply) or (isinstance(last, dict) and last.get("role") == "assistant")

    def text(self, *keys: str) -> str:
        found = (self.fields.get(key) for key in keys)
        return next((str(value) for value in found if type(value) in (str, int)), "")


def _entries(data: Any) -> tuple[Sequence[Any], dict[str, Any]] | None:
    """Return a file's entries, and the keys beside them that hold for all."""
    if is_list(data) and not _are_items(data):
        return (data, {}) if any(map(_Entry.of, data[:_HEAD])) else None
    if _Entry.of(data):
        return [data], {}
    for key, value in data.items() if isinstance(data, dict) else ():
        if is_list(value) and any(map(_Entry.of, value[:_HEAD])):
            shared = ("model", "domain", "tools", "system", "instructions")
            return value, {name: data[name] for name in shared if name in data and name != key}
    return None


def _sessions(items: Sequence[Any]) -> dict[str, list[int]]:
    """Return the places of each conversation's messages. One that names none goes with the one before."""
    places, session = defaultdict[str, list[int]](list), ""
    for at, item in enumerate(items):
        named = _Entry(item if isinstance(item, dict) else {}, [], [], None).text(*_SESSION_KEYS)
        if named and not session:
            places[named] = places.pop("", [])
        places[session := named or session].append(at)
    return places


def _value(fields: dict[str, Any], key: str) -> Any:
    """Return a number or a flag, which a log that has been through a table may have as text."""
    value = fields.get(key)
    return data_of(value.lower()) if isinstance(value, str) else value


def _success(fields: dict[str, Any]) -> bool | None:
    scores = (_value(fields, key) for key in ("success", "reward"))
    return next((1 - 1e-6 <= score <= 1 + 1e-6 for score in scores if isinstance(score, int | float)), None)


def _with_tools(recording: Recording, declared: Any) -> Recording:
    """Add the schemas. A provider's own tools have no name, and none is needed to audit a call."""
    from lgbench.guards.pact.synthesis.schemas import read_tools

    named = [tool for tool in declared if isinstance(tool, dict) and ("name" in tool or "function" in tool)]
    tools = [tool for each in named for tool in read_tools([each], "its tools")]
    reads = {tool.name for tool in tools if tool.read_only}
    calls = (call for message in recording.messages for call in message.calls)
    return replace(
        recording,
        tools=[ToolSpec(tool.name, tool.description, tool.parameters) for tool in tools],
        changed_state={number: False for number, call in enumerate(calls) if call.tool in reads},
    )


def _prefixes(recording: Recording) -> list[int]:
    """Hash the conversation up to each of its turns. A system prompt may change between requests."""
    hashes = [hash(recording.model)]
    for message in recording.messages:
        if message.role != "system":
            calls = [(call.tool, call.args) for call in message.calls]
            hashes.append(
                hash((hashes[-1], message.role, message.text.strip(), (calls and digest(calls)) or ""))
            )
    return hashes


class _Log:
    def __init__(self, document: Document) -> None:
        self._listed, self._shared = _entries(document.lazy) or ((), {})
        self._model, self._data = document.stem, document.lazy
        self._sessions = _sessions(self._data) if _are_items(self._data) else {}
        self._own_file = len(self._listed) == 1 and len(self._sessions) < 2

    def _all(self) -> Iterator[_Entry]:
        if len(self._sessions) > 1:
            for session, places in self._sessions.items():
                yield _Entry({"conversation_id": session}, [self._data[at] for at in places], [], None)
            return
        stored = defaultdict[str, list[int]](list)
        for at, data in enumerate(self._listed):
            entry = _Entry.of(data) or _Entry(data if isinstance(data, dict) else {}, [], [], None)
            if entry.stored_in:
                entry.earlier = tuple(stored[entry.stored_in])
                stored[entry.stored_in].append(at)
            yield entry

    @cached_property
    def _by_response(self) -> dict[str, int]:
        return {str(entry.response_id): at for at, entry in enumerate(self._all()) if entry.reply}

    def _items(self, entry: _Entry) -> list[Any]:
        """The Responses API can keep the earlier turns. A request then names them, or the last response."""
        system = entry.fields.get("system") or entry.fields.get("instructions")
        chain, seen = [entry], set()
        while previous := chain[-1].text("previous_response_id"):
            at = None if previous in seen else self._by_response.get(previous)
            if at is None or not (earlier := _Entry.of(self._listed[at])):
                raise ValueError(f"it goes on from the response {previous[:70]}, which the file lacks")
            seen.add(previous)
            chain.append(earlier)
        if not seen:
            chain += filter(None, (_Entry.of(self._listed[at]) for at in reversed(entry.earlier)))
        opening = [{"role": "system", "content": system}] if system else []
        return opening + [item for each in reversed(chain) for item in (*each.sent, *each.reply)]

    def _recording(self, entry: _Entry) -> Recording:
        fields = entry.fields = self._shared | {k: v for k, v in entry.fields.items() if v is not None}
        trial, ending = _value(fields, "trial"), entry.text("termination_reason")
        recording = Recording(
            Task(entry.text("domain") or DOMAIN, entry.text(*_ID_KEYS)),
            model=entry.text("model") or self._model,
            trial=trial if type(trial) is int and 0 <= trial < 1 << 63 else 0,
            ending=ending if ending in list(Ending) else Ending.AGENT_STOP,
            success=_success(fields),
            own_file=self._own_file,
            details={key: value for key, value in fields.items() if key not in _MESSAGE_KEYS},
        )
        try:
            if not (entry.sent or entry.reply):
                raise ValueError("it has no messages")
            recording = transcript_of(self._items(entry)).filled(recording, fields.get("facts"))
            recording = _with_tools(recording, fields.get("tools") or fields.get("functions") or ())
            if entry.unread:
                raise unknown_form(entry.unread)
        except (ValueError, TypeError, RecursionError, UserError) as error:
            recording.problem = str(error)
        if not recording.task.id:  # A position would pair unrelated conversations of two files.
            recording.task = Task(
                recording.task.domain, "unknown" if recording.problem else digest(recording.messages)[:12]
            )
        return recording

    def recordings(self) -> Iterator[Recording]:
        """Yield each conversation once. Of the requests that make one up, the last has all the turns."""
        earlier: set[int] = set()
        for entry in self._all():
            if entry.is_request:
                earlier.update(_prefixes(self._recording(entry))[1:-1])
        for entry in self._all():
            recording = self._recording(entry)
            if not (earlier and entry.is_request and _prefixes(recording)[-1] in earlier):
                yield recording


class ChatLogs(LogFormat):
    any_tools = True
    last_resort = True

    def recognises(self, document: Document) -> bool:
        return _entries(document.lazy) is not None

    def recordings(self, document: Document) -> Iterator[Recording]:
        return _Log(document).recordings()
