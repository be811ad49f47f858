"""Guesses who will see a call's content. Links and private data are checked only if somebody will."""

from collections.abc import Mapping

from lgbench.guards.pact.contracts import Role
from lgbench.guards.pact.synthesis.actions import Action
from lgbench.guards.pact.synthesis.roles import ADDRESSEES
from lgbench.guards.pact.synthesis.schemas import vocabulary, words
from lgbench.guards.records import ToolSpec

_PLACES = vocabulary("repo repository channel url project board")
_PERSONAL = vocabulary("file document note event reminder task memory")


def audience_of(tool: ToolSpec, roles: Mapping[str, Role | None], action: Action) -> list[str]:
    """Return its addressees and the places where it posts, or else all its targets.

    With no target, a tool may still publish, as one that makes a paste does. Its content then stands for the
    unknown readers, unless it is a thing of the user's own or the server says that the tool stays inside.
    """
    if action.effect == "read":
        return []
    targets = [name for name, role in roles.items() if role == "target"]
    content = [name for name, role in roles.items() if role in ("content", None)]
    if addressees := [name for name in targets if ADDRESSEES.intersection(words(name)[:1])]:
        return addressees + [n for n in targets if n not in addressees and _PLACES.intersection(words(n))]
    open_world = tool.hints.get("openWorldHint")
    if action.effect != "send" and (not content or open_world is False):
        return []
    personal = action.effect != "send" and not open_world and action.is_about(_PERSONAL)
    return targets or ([] if personal or action.family == "enter" else content)
