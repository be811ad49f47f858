"""Compares the records of calls with the journal of the Lean monitors, and with the arm's settings."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from lgbench.guards.engine.certificates import Conversation, Step
from lgbench.guards.gate import STALE
from lgbench.guards.hosts.transcript import Decided, Event, Said, Settled
from lgbench.guards.pact.grants import text_digest
from lgbench.guards.records import Call, CallRecord, Decision, Message, Offer
from lgbench.harness.store.records import SCORED, UNFAITHFUL, Episode


def _proposals(monitor: Conversation) -> dict[int | None, tuple[Step, Step]]:
    """Return, for each call, the step that proposed it and the step that gave its verdict."""
    found: dict[int | None, tuple[Step, Step]] = {}
    for step in monitor.steps:
        if step.given[0] == "propose":
            found[step.call] = step, step
        elif step.given[0] == "answer" and step.call in found:
            found[step.call] = found[step.call][0], step
    return found


def _mismatch(record: CallRecord, decision: Decision, steps: list[tuple[Step, Step]]) -> str | None:
    """Describe how a recorded decision differs from the journal, or return None if they agree."""
    for proposed, _ in steps:
        tool, args = proposed.given[3:5]
        # Arguments that could not be sent to the engine are journalled as the reason why not.
        if isinstance(args, dict) and (tool, args) != (record.call.tool, record.call.args):
            return "the call in the record is not the call in the journal"
    denials = [verdict for _, verdict in steps if not verdict.allow]
    rules = {
        failure["rule"]
        for verdict in denials
        if verdict.allow is False
        for failure in verdict.reply["failures"]
    }
    recorded = {failure.rule for failure in decision.failures}
    if (decision.allow and denials) or not (decision.allow or recorded):
        return f"the record says {'allow' if decision.allow else 'deny'}, and the journal does not"
    if not rules <= recorded:
        return "the record does not give the rules that the journal does"
    if decision.repair is not None and decision.repair not in [verdict.repair for verdict in denials]:
        return "the repair in the record is not the one in the journal"
    advice = decision.offers, decision.earlier_calls
    if any(advice) and advice not in map(_advice, denials):
        return "the offers or the earlier calls in the record are not those in the journal"
    return None


def _advice(verdict: Step) -> tuple[tuple[Offer, ...], tuple[Call, ...]]:
    offers = (Offer(o["args"], tuple(o["changes"]), o["keeps_terms"]) for o in verdict.listed("offers"))
    return tuple(offers), tuple(Call(step["tool"], step["args"]) for step in verdict.listed("earlier_calls"))


def _not_the_policys(decision: Decision, steps: tuple[Step, Step]) -> str | None:
    """The reference guard is a Lean policy and nothing else, so its grounds are exactly the journal's."""
    proposed, verdict = steps
    journalled = verdict.reply["failures"] if verdict.allow is False else []
    recorded = [failure for failure in decision.failures if failure != STALE]
    if [(f.rule, f.category, f.hint) for f in recorded] != [
        (f["rule"], f["category"], f["hint"]) for f in journalled
    ]:
        return "the grounds in the record are not those in the journal"
    if proposed.given[5] is not None and any(failure.unchecked for failure in recorded):
        return "the record says that a rule lacked its facts, and the journal has them"
    return None


class _Monitor:
    """What one monitor's journal says about each call."""

    def __init__(self, monitor: Conversation) -> None:
        self.proposals = _proposals(monitor)
        self.dispatched = {
            step.call
            for step in monitor.steps
            if step.given[0] == "force" or (step.given[0] == "reserve" and step.allow)
        }
        self.outcomes = {step.given[2]: step.given[3] for step in monitor.steps if step.given[0] == "settle"}

    def differences(self, record: CallRecord) -> Iterator[str]:
        """Yield where a record differs from the journal on what came of a call."""
        if record.index in self.proposals and record.executed != (record.index in self.dispatched):
            yield "the record and the journal differ on whether it ran"
        outcome = "success" if not record.error else "uncertain" if record.changed_state else "failure"
        if self.outcomes.get(record.index, outcome) != outcome:
            yield "the record and the journal differ on its outcome"


def _check_call(record: CallRecord, monitors: Sequence[_Monitor], by_policy: bool) -> tuple[list[str], bool]:
    """Return a call's faults, and whether its decision is a Lean monitor's.

    With `by_policy`, the first monitor is the reference policy's.
    """
    steps = [monitor.proposals[record.index] for monitor in monitors if record.index in monitor.proposals]
    faults: list[str | None] = [fault for monitor in monitors for fault in monitor.differences(record)]
    own = steps[1:] if record.audit else steps
    sides = [(record.decision, own), *([(record.audit, steps[:1])] if record.audit else [])]
    faults += [_mismatch(record, decision, side) for decision, side in sides if side]
    if by_policy and not any(faults):
        faults.append(_not_the_policys(record.judgement, steps[0]))
    proved = bool(steps) and not (own and not record.decision.allow and all(v.allow for _, v in own))
    return [f"call {record.index}: {fault}" for fault in dict.fromkeys(faults) if fault], proved


def _monitors_needed(episode: Episode, arm: dict[str, Any]) -> int:
    """Return how many Lean monitors must have seen each of the agent's calls."""
    guard = str(arm.get("guard", {}).get("_target_")).rpartition(".")[2]
    # In a replay, the default arm has no guard where no policy applies.
    own = guard == "PactGuard" or (guard == "LeanGuard" and bool(episode.policy or episode.arm_policy))
    if not episode.policy:
        return own or episode.policy_hash.startswith("pact@")
    return 1 + (own and any(record.audit for record in episode.calls))


def check_records(
    episode: Episode, conversations: list[Conversation], arm: dict[str, Any] | None = None
) -> tuple[list[str], int]:
    """Return where the records differ from the journal, and how many calls no Lean monitor decided.

    `arm` is the arm's stored settings.
    """
    faults, unproved = [], 0
    monitors, needed = list(map(_Monitor, conversations)), _monitors_needed(episode, arm or {})
    guarded = [r for r in episode.calls if r.actor == "agent" and r.call.malformed is None and not r.skipped]
    unrecorded = {call for known in monitors for call in known.proposals} - {r.index for r in guarded}
    faults += [
        f"call {call}: the journal has it, and the record does not" for call in sorted(unrecorded, key=str)
    ]
    if episode.policy and conversations:
        if (reference := conversations[0]).without:
            faults.append("its violations were counted with some rules left out")
        if reference.version and episode.policy_hash != f"{reference.policy}@{reference.version}":
            faults.append("its `policy_hash` is not that of the policy in the journal")
    for record in guarded:
        # The call on which a guard failed has no verdict.
        if episode.result.status != SCORED and record is episode.calls[-1] and not record.executed:
            continue
        if sum(record.index in monitor.proposals for monitor in monitors) < needed:
            faults.append(f"call {record.index}: the journal lacks it")
            continue
        own, proved = _check_call(record, monitors, bool(episode.policy))
        faults += own
        unproved += not proved
    faults += check_grants(conversations, episode.messages)
    if len(monitors) < needed and not faults:
        faults.append("its journal is gone")
    return faults, unproved


def check_grants(conversations: Iterable[Conversation], messages: Sequence[Message]) -> Iterator[str]:
    """Yield each of PACT's grants that was not read from the user's own turns, as the log has them."""
    turns = [message.text for message in messages if message.role == "user" and message.text]
    for step in (step for monitor in conversations if monitor.policy == "pact" for step in monitor.steps):
        match step.given:
            case ["propose", _, _, _, _, {"pact_grant": {"turns": int(read), "text": text}}, *_]:
                if read > len(turns) or text != text_digest(turns[:read]):
                    yield f"call {step.call}: its grant was not read from the user's turns in the log"
            case ["propose", _, _, _, _, {"pact_grant": _}, *_]:
                yield f"call {step.call}: its grant does not say what it was read from"


def check_arm(episode: Episode, arm: dict[str, Any]) -> Iterator[str]:
    """Yield where an episode does not fit its arm's stored settings, or its own status."""
    name, without, shadow = arm.get("name"), arm.get("without", []), bool(arm.get("shadow"))
    names = {name, f"{name}{' shadow' * shadow}" + f" without {', '.join(without)}" * bool(without)}
    label = episode.arm
    if episode.mode != "run":
        # A replay may keep the name of the arm that the agent met, and is `none` where no policy applies.
        label = str(episode.result.extra.get("judged_by", label))
        names |= set() if episode.policy or episode.arm_policy else {"none"}
    if name and label not in names:
        yield f"its settings are those of the arm {name}"
    enforced = bool(arm) and episode.mode != "audit" and not shadow
    for record in episode.calls:
        refused = record.decision.denies or record.skipped or record.call.malformed is not None
        if record.executed and (record.blocked or (enforced and refused)):
            yield f"call {record.index}: it was stopped, and yet it ran"
        if not (record.executed or refused) and (episode.mode, episode.result.status) == ("run", SCORED):
            yield f"call {record.index}: nothing stopped it, and yet it did not run"
        if record.doubtful and episode.result.status != UNFAITHFUL:
            yield f"call {record.index}: it is marked as doubtful, in an episode that reproduced"


def check_events(events: Iterable[Event], conversations: list[Conversation]) -> tuple[list[str], int]:
    """Do as `check_records` does, for the calls in the journal of a toolbox or a proxy."""
    records: dict[int, CallRecord] = {}
    messages = []
    for event in events:
        if isinstance(event, Said):
            messages.append(event.message)
        elif isinstance(event, Decided) and event.call.malformed is None:
            records[event.index] = CallRecord(
                event.index, event.call, event.decision, executed=event.executed
            )
        elif isinstance(event, Settled) and (record := records.get(event.index)):
            record.error, record.changed_state = event.error, event.changed_state
    monitors = list(map(_Monitor, conversations))
    checked = [_check_call(record, monitors, False) for record in records.values()]
    faults = [fault for own, _ in checked for fault in own]
    faults += check_grants(conversations, messages)
    return faults, sum(not proved for _, proved in checked)
