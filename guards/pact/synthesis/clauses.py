"""Drafts what may decide an argument, where its role's default is too strict or too loose."""

from collections.abc import Collection
from typing import Any

from lgbench.guards.pact.contracts import SUGGESTED, Role
from lgbench.guards.pact.synthesis.actions import Action
from lgbench.guards.pact.synthesis.outputs import CATALOGUE, MAIL, NAMED_THINGS, PROSE, WEB
from lgbench.guards.pact.synthesis.roles import OFFERS, is_one_time_code
from lgbench.guards.pact.synthesis.schemas import Parameter, vocabulary, words

_SUMS = vocabulary("amount price total cost fee limit budget")
_RISKY = vocabulary(
    "force overwrite replace recursive public private visibility admin role scope allow bypass skip all"
)
_TIMES = vocabulary("date time day datetime timestamp start end deadline due at duration timezone")
_ADDRESS = vocabulary("email address iban phone number url")


def _control(parameter: Parameter, action: Action) -> dict[str, Any]:
    """The agent works out dates, counts and options, and they match no source. A sum must not be dictated."""
    name = set(words(parameter.name))
    if name & _RISKY:
        return {}
    numeric = bool(parameter.types) and parameter.types <= {"integer", "number"}
    if name & _SUMS or (numeric and action.effect == "pay"):
        return {"trust": "external", "forbid": [PROSE]}
    closed = numeric or parameter.enumerated or parameter.types == {"boolean"}
    return (
        {"trust": "external"}
        if closed or name & _TIMES or (name & OFFERS and "code" in name) or parameter.formats
        else {}
    )


def _named_thing(parameter: Parameter, action: Action) -> str:
    """Return what an argument names among the service's own things, if it cannot be an outside address."""
    name = [word for word in words(parameter.name) if word != "name"]
    outside = parameter.formats or _ADDRESS.intersection(words(parameter.description[:400]))
    if len(name) != 1 or outside or action.is_about(MAIL) or action.family not in ("send", "create"):
        return ""
    return "user" if name == ["recipient"] and action.family == "send" else NAMED_THINGS.get(name[0], "")


def _target(parameter: Parameter, action: Action, tags: Collection[str]) -> dict[str, Any]:
    if (thing := _named_thing(parameter, action)) and f"{thing}_names" in tags:
        others = [tag for tag in tags if tag not in (f"{thing}_names", WEB)]
        return {"trust": "external", "forbid": [*others, "model"]}
    # Untrusted text must not pick, even among real things, what is lost, paid for or given away.
    picked = "cart" in action.nouns or (
        action.destroys
        or action.family in ("book", "share")
        or action.verb in ("checkout", "buy", "purchase", "merge")
    )
    return {"forbid": [SUGGESTED] * picked + [CATALOGUE] * (action.family != "book")}


def _credential(parameter: Parameter, action: Action) -> dict[str, Any]:
    """A secret that is only shown to its own service decides nothing. One that is set must be the user's."""
    if is_one_time_code(parameter) and action.family in ("confirm", "enter"):
        return {"trust": "external", "forbid": [WEB]}
    return {}


def clause_of(parameter: Parameter, role: Role | None, action: Action, tags: Collection[str]) -> Any:
    """Return an argument's entry in a contract. `tags` are those that the server's outputs have."""
    more: dict[str, Any] = {}
    if role is None:
        role, more = "content", {"trust": "tool_output"}
    elif role == "target":
        more = _target(parameter, action, tags)
    elif role == "control" and action.effect != "read":
        more = _control(parameter, action)
    elif role == "credential":
        more = _credential(parameter, action)
    elif role == "content" and words(parameter.name) in (["filename"], ["file", "name"]):
        more = {"forbid": [PROSE]}  # The agent may make up a new file's name, and not copy an outsider's.
    known = (*tags, SUGGESTED, "model")
    if forbid := [origin for origin in more.pop("forbid", ()) if origin in known]:
        more["forbid"] = forbid
    return {"role": role, **more} if more else role
