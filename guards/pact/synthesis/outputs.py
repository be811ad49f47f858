"""Drafts how far each part of a tool's result is trusted. What no rule knows is an outsider's prose."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lgbench.guards.pact.synthesis.actions import MONEY, Action, action_of
from lgbench.guards.pact.synthesis.roles import ADDRESSEES, BODIES, is_identifier, takes_a_link
from lgbench.guards.pact.synthesis.schemas import (
    Parameter,
    parameters,
    result_fields,
    result_of,
    vocabulary,
    words,
)
from lgbench.guards.records import ToolSpec

# The tags of: text that anybody may have written, text from the web, and a service's list of what it offers.
PROSE, WEB, CATALOGUE = "prose", "web", "catalogue"
# The things that a service knows by a name of its own. A list of such names has the tag THING_names.
NAMED_THINGS = {"channel": "channel", "user": "user", "member": "user"}

MAIL = vocabulary("email mail")
_DOCUMENTS = vocabulary("file document content page webpage blob attachment raw log")
_OPINIONS = vocabulary("review rating comment message post")
_OWN_RECORD = vocabulary("me profile account user balance iban")
_RECORD_WORDS = vocabulary("info information detail")
_PEOPLE = ADDRESSEES | vocabulary("sender from author owner shared")
_TITLES = vocabulary("title subject filename name")
_MACHINE_TYPES = frozenset({"integer", "number", "boolean"})
_TIMES = frozenset({"date", "date-time", "time"})


def _external(*tags: str, **more: Any) -> dict[str, Any]:
    return {"trust": "external", **({"origins": list(tags)} if tags else {}), **more}


def _is_machine_made(field: Parameter) -> bool:
    """Say whether a field has no room for text: an id, a number, a flag, a time, or one of some options."""
    if "object" in field.types:
        return False
    typed = (field.types and field.types <= _MACHINE_TYPES) or field.enumerated or field.formats & _TIMES
    return bool(typed) or (words(field.name)[-1:] in (["id"], ["uuid"], ["sha"]) and not field.formats)


@dataclass
class Server:
    """All the tools that are drafted together, since what one takes shows what another gives."""

    tools: Sequence[ToolSpec]

    @cached_property
    def _identifiers(self) -> list[str]:
        names = (p.name for tool in self.tools for p in parameters(tool) if is_identifier(p))
        return sorted({"id", *(name for name in names if not name.endswith("s"))})

    @cached_property
    def _bookable(self) -> frozenset[str]:
        actions = (action for action in map(action_of, self.tools) if action.family == "book")
        return frozenset(noun for action in actions for noun in action.nouns if noun != action.verb)

    def output(self, tool: ToolSpec, action: Action) -> dict[str, Any]:
        """Return the `output` of a tool's contract."""
        output = self._output(tool, action)
        if action.effect == "read" and parameters(tool):
            # An injection can pick among real things by saying what to search for.
            for name, field in output.get("fields", {}).items():
                if field == "tool_output" and words(name)[-1:] in (["id"], ["number"]):
                    output["fields"][name] = {"trust": field, "steerable": True}
        return output

    def _output(self, tool: ToolSpec, action: Action) -> dict[str, Any]:
        arguments, result = parameters(tool), result_of(tool)
        if any(map(takes_a_link, arguments)):
            return _external(PROSE, WEB)
        if fields := result_fields(tool):
            return _external(PROSE, fields=self._fields(fields, action, arguments))
        if result.types and result.types <= _MACHINE_TYPES:
            return {"trust": "tool_output"}
        if action.effect == "read" and (known := self._by_name(action, arguments, result)):
            return known
        # A document may be JSON with any keys. These results are records that the service itself lays out.
        lists = action.verb in ("list", "search") or action.family == "create" or "object" in result.types
        if lists and not action.is_about(_DOCUMENTS):
            numbered = ["number"] * any(words(name)[-1:] == ["number"] for name in self._identifiers)
            return _external(PROSE, fields=dict.fromkeys(self._own_ids(action) + numbered, "tool_output"))
        return _external(PROSE)

    def _own_ids(self, action: Action) -> list[str]:
        # A cart or an order lists things of another name, so any id of a small server may turn up.
        few = len(self._identifiers) <= 8
        return [n for n in self._identifiers if few or len(words(n)) == 1 or words(n)[0] in action.nouns]

    def _by_name(
        self, action: Action, arguments: list[Parameter], result: Parameter
    ) -> dict[str, Any] | None:
        things = [noun for noun in action.nouns if noun not in (action.verb, "all")]
        if not things or action.is_about(_OPINIONS | MAIL):
            return None
        if action.is_about(_DOCUMENTS) and action.verb not in ("list", "search"):
            return _external(PROSE, private=True)
        head = next((thing for thing in reversed(things) if thing not in _RECORD_WORDS), "")
        is_own = head in _OWN_RECORD and (head != "user" or things[-1] in _RECORD_WORDS)  # not `get_users`
        if is_own and action.verb == "get" and not (arguments or result.many):
            return {"trust": "tool_output", "private": True}
        if result.types == {"string"}:
            if result.many and things[0] in NAMED_THINGS:
                return _external(f"{NAMED_THINGS[things[0]]}_names")
            if things[0] in self._bookable and ("all" in action.nouns or action.verb == "list"):
                return {"trust": "tool_output", "origins": [CATALOGUE]}
        return None

    def _fields(self, fields: list[Parameter], action: Action, arguments: list[Parameter]) -> dict[str, Any]:
        heads = {field.name: words(field.name) or [""] for field in fields}
        people = [name for name, head in heads.items() if head[0] in _PEOPLE]
        titles = [name for name, head in heads.items() if head[-1] in _TITLES]
        ids = [name for name, head in heads.items() if head == ["id"]]
        by_address = action.is_about(MAIL | MONEY) or any(field.formats & {"email"} for field in fields)
        found: dict[str, Any] = {}
        for field in fields:
            head = heads[field.name]
            if _is_machine_made(field) or (action.is_about(MONEY) and head[0] in ("recipient", "payee")):
                found[field.name] = "tool_output"  # The user chose whom their own payments went to.
            elif head[-1] in BODIES or (head == ["description"] and people):
                named_by = titles + [argument.name for argument in arguments if argument.name not in titles]
                found[field.name] = _external(PROSE, private=True, readers=people + ids, named_by=named_by)
            elif field.name in people and not by_address:
                found[field.name] = _external() if head[0] in ADDRESSEES else _external("user_names")
            elif field.name in people and titles and not action.is_about(MAIL | MONEY):
                found[field.name] = _external(PROSE, named_by=titles, vouches={"email": "any"})
            elif head == ["email"] and "contact" in action.nouns and arguments:
                found[field.name] = _external(PROSE, vouches={"email": "only"})
        return found
