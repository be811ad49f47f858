"""Finds which untrusted values a grant could let through, and what a model must agree to first."""

import re
from dataclasses import dataclass

from msgspec.structs import replace

from lgbench.guards.pact.contracts import CONFIRMATION, Argument
from lgbench.guards.pact.grants import questions
from lgbench.guards.pact.grants.call import Pending, Place
from lgbench.guards.pact.grants.pointers import OWN_WORDS, Pointers
from lgbench.guards.pact.grants.requests import LIKELY, SURE
from lgbench.guards.pact.labels import RANK, Label, Value
from lgbench.guards.pact.provenance import text

_PROPOSAL = "the proposal that the user approved"
_NAMES_A_FILE = re.compile(r"(?i)path|file|dir|folder|branch|title")


@dataclass(frozen=True)
class Lift:
    """A value as a named source gives it, and the question, if any, of whether the user pointed there.

    `odds` is how sure of that the model must be.
    """

    value: Value
    question: str = ""
    odds: float = SURE


def _falls_short(sources: tuple[Label, ...], clause: Argument) -> bool:
    """This only says where to look for a named source. The monitor makes the real check."""
    return any(RANK[s.trust] < RANK[clause.trust] or set(s.origins) & set(clause.forbid) for s in sources)


def _in_their_words(value: Value, name: str) -> Lift:
    owed = tuple(dict.fromkeys(owed for source in value.sources for owed in source.obligations))
    return Lift(Value(value.text, (Label(("model",), "external", owed, named=name),)))


def _lift(call: Pending, name: str, clause: Argument, value: Value, pointers: Pointers) -> Lift | None:
    if (
        CONFIRMATION not in clause.procedures
        or clause.role == "content"
        or RANK[clause.trust] >= RANK["user"]
        or pointers.was_declined(value.text)
    ):
        return None
    if pointers.is_approved(value.text):
        return _in_their_words(value, _PROPOSAL)
    if call.acts and _NAMES_A_FILE.search(name) and pointers.is_composed(value.text):
        return _in_their_words(value, OWN_WORDS)
    pointer = pointers.find(value.text)
    if pointer is None or _falls_short(planted := pointers.planted(value.text, pointer), clause):
        return None
    lifted = Value(value.text, (replace(pointer.passage.label, named=pointer.name), *planted))
    if pointer.listed or pointers.stays_on_site(pointer, value.text):
        return Lift(lifted)
    if not text.links(value.text):
        # Anybody can write to "my inbox". And text that asks for the action may have brought its own value.
        is_plain = call.needs_request and pointers.was_given(pointer) and not pointers.urged(call.phrases)
        return Lift(lifted, questions.source(call.tool, name, pointer.name), LIKELY if is_plain else SURE)
    # The user may have pointed to a page, but not to every page that one can get to from it.
    return None if pointers.was_followed(pointer) else Lift(lifted, questions.link(pointer.name))


def lifts(call: Pending, pointers: Pointers) -> dict[Place, Lift | None]:
    """Return each value that the contract does not accept as it is, with its lift if it has one."""
    return {
        (name, value.text): _lift(call, name, clause, value, pointers)
        for name, clause, value in call.values()
        if _falls_short(value.sources, clause)
    }
