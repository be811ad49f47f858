"""Writes the message that an agent gets when its call is denied."""

from collections.abc import Iterator
from typing import Any, Literal

import msgspec

from lgbench.guards.records import Call, Decision

Feedback = Literal["plain", "rules", "repair"]

DENIED = "The policy guard denied this call, so it was not executed."


def explain(call: Call, decision: Decision, feedback: Feedback) -> str:
    """Word a denial. `plain` is a fixed sentence, `rules` adds rule ids and hints, `repair` a suggestion."""
    lines = [DENIED]
    if feedback != "plain":
        lines += [f"- {failure.rule}: {failure.hint}" for failure in decision.failures]
    if feedback == "repair":
        lines += _advice(call, decision)
    return "\n".join(lines)


def _written(tool: str, args: dict[str, Any]) -> str:
    return f"{tool} {msgspec.json.encode(args).decode()}"


def _advice(call: Call, decision: Decision) -> Iterator[str]:
    offers = decision.options
    if decision.obstacle:
        yield f"No edit of this call can do what it asks: {decision.obstacle}. Tell the user."
    elif decision.earlier_calls:
        earlier = ", then ".join(_written(step.tool, step.args) for step in decision.earlier_calls)
        again = ", and then make this call again" if offers[0].args == call.args else ""
        yield f"Suggestion: first call {earlier}{again}."
        if again:
            return
    elif decision.steps and not offers:
        which = "whichever you need of " if len(decision.steps) > 1 else ""
        yield f"Suggestion: first call {which}{', '.join(decision.steps)}."
        yield "Change nothing that the user has not asked for."
    if len(offers) > 1:
        yield "The user has a choice. Put these options to them, and make only the one that they approve."
    for number, offer in enumerate(offers, 1):
        lead = (
            f"Option {number}" if offers[1:] else "Suggestion, to be made only if the user approves it afresh"
        )
        yield f"{lead}: {_written(call.tool, offer.args)}"
        if offer.changes:
            kind = "It keeps the user's terms" if offer.keeps_terms else "Tell the user how it differs"
            yield f"  {kind}: {'; '.join(offer.changes)}."
