"""Asks a model about what the rules could not settle. It sees a tool's schema, and nothing of a conversation.

Its answers are bounded. It cannot make a tool a read or raise a result's trust, and is not asked about an
argument that a rule knows. It can free only an argument of plain text, in a tool that neither pays, runs code
nor destroys, and that text is then checked as content.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from lgbench.guards.answers import chances
from lgbench.guards.guard import Chat
from lgbench.guards.pact.contracts import Effect, Role
from lgbench.guards.pact.synthesis.actions import Action, action_of
from lgbench.guards.pact.synthesis.roles import role_of
from lgbench.guards.pact.synthesis.schemas import Parameter, parameters
from lgbench.guards.records import Message, ToolSpec

T = TypeVar("T")

_SURE = 0.8
_QUOTED = 160
_EFFECTS: dict[Effect, str] = {
    "write": "changes stored data or a device",
    "send": "sends something to other people",
    "pay": "moves money",
    "execute": "runs code",
}
_ROLES: dict[Role, str] = {
    "target": "who or what is acted on",
    "content": "free text that is only stored or shown",
    "control": "a setting",
    "command": "code that is run",
    "credential": "a secret",
}


@dataclass(frozen=True)
class Advice:
    """What a model settled about one tool."""

    effect: Effect | None = None
    roles: dict[str, Role] = field(default_factory=dict)

    def applied(self, action: Action) -> Action:
        return replace(action, effect=self.effect) if self.effect else action


def _line(name: str, description: str) -> str:
    return f"{name[:_QUOTED]}: {' '.join(description[: 2 * _QUOTED].split())[:_QUOTED]}"


async def _pick(model: Chat, question: str, options: Mapping[T, str]) -> T | None:
    """Return the option that the model is sure of, if any."""
    lettered = dict(zip("ABCDE", options, strict=False))
    listed = "\n".join(f"{letter}. {options[option]}" for letter, option in lettered.items())
    found = await chances(
        model, [Message("user", f"{question}\n{listed}\nAnswer with one letter.")], [*lettered]
    )
    return next((lettered[letter] for letter, chance in found.items() if chance >= _SURE), None)


def _may_be_content(parameter: Parameter, action: Action) -> bool:
    plain = parameter.types == {"string"} and not (parameter.formats or parameter.patterned)
    return plain and action.effect in ("write", "send") and not action.destroys


async def advise(model: Chat, tool: ToolSpec) -> Advice:
    """Ask one short question for each doubt about a tool. Most tools raise none. Raises `UnusableAnswer`."""
    action, about = action_of(tool), f"Tool {_line(tool.name, tool.description)}"
    advice = Advice()
    if action.effect == "unknown":
        advice = Advice(await _pick(model, f"{about}\nWhat does the tool do?", _EFFECTS))
        action = advice.applied(action)
    for parameter in parameters(tool):
        if role_of(parameter, action) is None:
            argument = f"Argument {_line(parameter.name, parameter.description)}"
            role = await _pick(model, f"{about}\n{argument}\nWhat is the argument?", _ROLES)
            if role and (role != "content" or _may_be_content(parameter, action)):
                advice.roles[parameter.name] = role
    return advice
