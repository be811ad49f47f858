"""The types of the engine's replies. `guards/lean/Engine/Wire.lean` writes them."""

from typing import Any, Literal

from msgspec import Struct

from lgbench.guards.records import Call, Failure, Fix, Offer, Question


class Ask(Struct, frozen=True, tag_field="verdict", tag="ask"):
    """The call would be admitted with these approvals and favourable answers to these questions."""

    approvers: tuple[str, ...]
    questions: tuple[str, ...]


class Deny(Struct, frozen=True, tag_field="verdict", tag="deny"):
    failures: tuple[Failure, ...]
    fix: Fix
    steps: tuple[str, ...]
    repair: dict[str, Any] | None
    offers: tuple[Offer, ...] = ()
    earlier_calls: tuple[Call, ...] = ()
    obstacle: str = ""


class Refused(Struct, frozen=True, tag_field="verdict", tag="refused"):
    """The message could not be read, and changed nothing."""

    reason: str


class Misplaced(Struct, frozen=True, tag_field="verdict", tag="misplaced"):
    """The input is about a call that was never proposed, or never dispatched."""


# `True` admits the call, and `None` answers an input that needs no verdict.
Reply = Ask | Deny | Refused | Misplaced | bool | None


class Parameter(Struct, frozen=True):
    """A tool's parameter. `type` is in words, such as "a whole number"."""

    name: str
    type: str
    required: bool


class Tool(Struct, frozen=True):
    """A tool. `parameters` is None if any are allowed, and `schema` has their types as a JSON Schema.

    `results` are the result fields that rules read. `facts` is empty if the policy does not declare them.
    """

    name: str
    parameters: tuple[Parameter, ...] | None
    questions: tuple[Question, ...]
    results: tuple[str, ...]
    facts: tuple[str, ...]
    schema: dict[str, Any]


class Rule(Struct, frozen=True):
    """A policy's rule. `tools` is None if it applies to every tool."""

    id: str
    kind: Literal["permit", "require", "forbid"]
    category: str
    clause: str
    fix: Fix
    steps: tuple[str, ...]
    tools: tuple[str, ...] | None


class Policy(Struct, frozen=True):
    """A policy's tools and rules. `other_tools` describes all unlisted tools, if the policy allows any."""

    name: str
    tools: tuple[Tool, ...]
    rules: tuple[Rule, ...]
    other_tools: Tool | None
    approvers: tuple[str, ...]

    def tool(self, name: str) -> Tool | None:
        return next((tool for tool in self.tools if tool.name == name), self.other_tools)
