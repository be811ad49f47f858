"""Encodes a call's contract and provenance for guards/lean/Policies/Pact/Facts.lean."""

from collections.abc import Mapping
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace

from lgbench.guards.pact.contracts import Argument, Contract, Level
from lgbench.guards.pact.labels import Grant, Trace, Value
from lgbench.guards.pact.procedures import Procedure
from lgbench.guards.records import Call

_QUOTED = 80


def _quotation(text: str) -> str:
    """Shorten a value for a hint. A grant that excludes one value excludes all that begin alike."""
    return text if len(text) <= _QUOTED else f"{text[:_QUOTED]}..."


def _value(value: Value) -> Value:
    labels = dict.fromkeys(replace(label, readers=None, step=None) for label in value.sources)
    return Value(_quotation(value.text), tuple(labels))


def _argument(
    name: str, clause: Argument, call: Call, trace: Trace, procedures: Mapping[str, Procedure]
) -> dict[str, Any]:
    if name not in call.args:
        return {"name": name, "clause": clause, "values": []}
    certificates = [
        to_builtins(certificate) | {"procedure": procedure, "cap": certificate.cap}
        for procedure in clause.procedures
        if procedure in procedures
        for certificate in procedures[procedure](call.args[name])
    ]
    values = [_value(value) for value in trace.arguments[name]]
    amount = {"amount": trace.amounts[name]} if name in trace.amounts else {}
    return {"name": name, "clause": clause, "values": values, "certificates": certificates} | amount


def grant_fact(grant: Grant) -> Any:
    """Return the fact `pact_grant`, for a call that is made under a grant."""
    terms = (replace(term, excluded=tuple(map(_quotation, term.excluded))) for term in grant.terms)
    return to_builtins(replace(grant, terms=tuple(terms)))


def facts(
    call: Call,
    contract: Contract,
    trace: Trace,
    *,
    level: Level = "L2",
    intent: bool = True,
    content: bool = True,
    procedures: Mapping[str, Procedure] | None = None,
) -> Any:
    """Return the fact `pact`, which PACT's rules read. For a tool with no contract that fact is None."""
    arguments = [_argument(name, arg, call, trace, procedures or {}) for name, arg in contract.args.items()]
    stated = {
        "level": level,
        "intent": intent,
        "content": content,
        "contract_level": contract.level,
        "effect": contract.effect_of(call.args),
        "kind": contract.kind or None,
        "arguments": arguments,
        "requested": trace.requested,
        "links": [_value(link) for link in trace.links],
        "secrets": [replace(secret, text=_quotation(secret.text)) for secret in trace.secrets],
        "recipients": trace.recipients,
    }
    return to_builtins(stated)
