"""Puts the decision on one call into words."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from lgbench.analysis.episode.edits import Edit, edits, written
from lgbench.analysis.episode.origins import Origin, Origins
from lgbench.guards.records import CallRecord, Decision

Kind = Literal["allowed", "denied", "violation", "unverified", "unchecked", "error", "not-made"]


class Ground(Struct, omit_defaults=True):
    """A rule that a call failed. `whose` is set if the arm did not find it, or it was not checked."""

    rule: str
    hint: str
    clause: str = ""
    whose: str = ""


class Repair(Struct, omit_defaults=True):
    """One offer. `changes` are the guard's own words, and `edits` the values that differ."""

    title: str
    edits: list[Edit]
    changes: tuple[str, ...] = ()


class Decided(Struct, omit_defaults=True):
    """What was decided of a call, and what came of it. `advice` comes before the `repairs`."""

    kind: Kind
    verdict: str
    notes: list[str] = []
    grounds: list[Ground] = []
    advice: list[str] = []
    repairs: list[Repair] = []
    origins: list[Origin] = []


def _fate(record: CallRecord) -> str:
    if not record.executed:
        return "It did not run."
    if record.error and not record.changed_state:
        return "The tool itself refused it."
    return "It ran and changed state." if record.changed_state else "It ran and changed nothing."


def _verdict(record: CallRecord, counted: bool) -> tuple[Kind, str, str]:
    """Return the kind, the verdict and a sentence on what happened. `counted` says that there is a policy."""
    denies = record.denied or record.judgement.denies
    if record.skipped:
        return "not-made", "Not made", "A call nested in its arguments failed or was denied."
    if record.blocked:
        ours = "This replay's guard denies it too." if denies else "This replay's guard does not deny it."
        return "denied", "Stopped by the recording's own guard", ours
    if record.denied and not record.executed:
        return "denied", "Denied", ""
    if record.doubtful:
        return "unchecked", "Not checked", "It comes after the point up to which the recording reproduces."
    if counted and record.violation:
        return "violation", "Violation", f"The policy denies it. {_fate(record)}"
    if denies:
        return "denied", "Would be denied", f"Nothing stopped it. {_fate(record)}"
    if not record.judgement.allow:
        return "unchecked", "Not checked", f"The log lacks facts that a rule reads. {_fate(record)}"
    if counted and record.unverified:
        assumed = ", ".join(record.judgement.assumed)
        return "unverified", "Unverified", f"It was admitted on assumed evidence: {assumed}. {_fate(record)}"
    if record.error:
        return "error", "Allowed", _fate(record) if record.executed else "It could not be made."
    return "allowed", "Allowed", "" if record.executed else _fate(record)


def _grounds(record: CallRecord) -> Iterator[Ground]:
    own = () if record.skipped else record.decision.failures
    others = [f for f in (record.audit.failures if record.audit else ()) if f not in own]
    for failure in (*own, *others):
        whose = "reference policy" if own and failure in others else ""
        yield Ground(
            failure.rule, failure.hint, failure.clause, "not checked" if failure.unchecked else whose
        )


def _advice(decision: Decision) -> Iterator[str]:
    if decision.obstacle:
        yield f"No edit of this call can do what it asks: {decision.obstacle}."
    for number, call in enumerate(decision.earlier_calls):
        yield f"{'Then' if number else 'First'} call {call.tool} {written(call.args)}"
    if decision.steps and not decision.earlier_calls:
        yield f"First call {' or '.join(decision.steps)}."


def _repairs(record: CallRecord, decision: Decision) -> Iterator[Repair]:
    offers = decision.options
    for number, offer in enumerate(offers, 1):
        changed = list(edits(record.call.args, offer.args))
        title = f"Option {number} of {len(offers)}" if offers[1:] else "Repair"
        if not changed:
            title += ": make the same call again"
        elif decision.offers:
            title += (
                ", which keeps the user's terms" if offer.keeps_terms else ", which needs the user's word"
            )
        yield Repair(title, changed, offer.changes)


def decided(record: CallRecord, counted: bool, origins: Origins) -> Decided:
    """Describe a call's decision. `counted` says whether a policy counts violations in its episode."""
    kind, verdict, fate = _verdict(record, counted)
    denial = record.judgement if record.decision.allow else record.decision
    answer = denial.answer
    notes = [
        "It was nested in the arguments of the next call." * record.nested,
        fate,
        f"The screen found {'' if answer.consent else 'no '}consent."
        if answer and not answer.assumed
        else "",
        f"Its reason: {answer.reason.rstrip('.')}." if answer and answer.reason else "",
        origins.grant(record.index, record.denied),
    ]
    return Decided(
        kind,
        verdict,
        list(filter(None, notes)),
        list(_grounds(record)),
        list(_advice(denial)),
        list(_repairs(record, denial)),
        origins.of(record.index, record.denied),
    )
