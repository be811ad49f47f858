"""What the proxy knows of the server's tools, and how it reads their results."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from lgbench.guards.errors import GuardError
from lgbench.guards.hosts.host import Host
from lgbench.guards.hosts.proxy.peer import Json, field
from lgbench.guards.hosts.transcript import as_json, from_json
from lgbench.guards.records import Failure, Outcome, ToolSpec


class Catalogue:
    """The server's tools. Sessions share it, so that reconnecting does not make a late tool an early one."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._first: frozenset[str] | None = None
        self._read_only: dict[str, bool] = {}

    def update(self, entries: Any, *, whole: bool = False) -> None:
        """Take note of a page of `tools/list`, or of the `whole` list."""
        tools = []
        for entry in entries if isinstance(entries, list) else ():
            if isinstance(name := field(entry, "name"), str):
                schema = schema if isinstance(schema := entry.get("inputSchema"), dict) else {}
                tools.append(ToolSpec(name, str(entry.get("description") or ""), schema))
                self._read_only[name] = field(entry, "annotations", "readOnlyHint") is True
        if whole and self._first is None:
            self._first = frozenset(tool.name for tool in tools)
            self._host.require_fit(tools)
        with suppress(GuardError):  # The journal is broken, so the next call fails and says so.
            self._host.describe(tools)

    def veto(self, tool: str) -> Failure | None:
        """Return the ground to deny a tool that nobody can have reviewed, whatever the policy admits."""
        if tool in self._host.chosen.named_tools or tool in (self._first or ()):
            return None
        hint = "the server did not list this tool when the proxy started, and the policy does not name it"
        return Failure("proxy.new_tool", "invalid", hint)

    def outcome(self, tool: str, result: Json) -> Outcome:
        """Read a `tools/call` result. No error says how far the tool got, so each may have changed state."""
        content, value = result.get("content"), result.get("structuredContent")
        texts = list(_texts(content if isinstance(content, list) else ()))
        text = "\n".join(texts)
        if result.get("isError") or (content is None and value is None):
            return Outcome(text, error=True, changed_state=True)
        if not isinstance(value, dict):
            value = None
        elif not texts:
            text = as_json(value)
        elif self._host.chosen.traces and not _says_the_same(texts, value):
            # The agent may read either form, so both are traced, as text that has no fields.
            text, value = text if value == {"result": text} else f"{text}\n{as_json(value)}", None
        return Outcome(text, changed_state=not self._read_only.get(tool), value=value)


def _says_the_same(texts: list[str], value: Json) -> bool:
    """Whether the texts are the value's JSON. SDKs put a list under `result`, with a text for each item."""
    parsed = [from_json(text) for text in texts]
    return None not in parsed and (
        parsed == [value] or {"result": parsed} == value or [value.get("result")] == parsed
    )


def _texts(blocks: Iterable[Any]) -> Iterable[str]:
    for block in blocks:
        found = [field(block, key) for key in ("text", "uri", "name", "title", "description")]
        found += [field(block, "resource", key) for key in ("uri", "text")]
        yield "\n".join(text for text in found if isinstance(text, str)) or f"[{field(block, 'type')}]"
