"""Random histories on the real engine, compared with a direct Python version of the rules."""

import random
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest

from lgbench.guards.guard import refuse
from tests.guards.engine.support import DONE, FAILED, UNCERTAIN, Conversation, Screen, failed

OPERATORS = str(Path(__file__).with_name("operators.lean"))
KINDS = {DONE: "success", FAILED: "failure", UNCERTAIN: "uncertain"}


def true_formulas(history, probe):
    """The formulas of operators.lean that hold, and those that have an error. Events are oldest first."""

    def is_(event, tool, kind="success"):
        return (event.tool, event.kind) == (tool, kind)

    def recent(events, seconds, now=probe.time):
        return [event for event in events if now - event.time <= seconds]

    def last_success(events):
        return next((event.tool for event in reversed(events) if event.kind == "success"), None)

    def held(tool, seconds):
        dispatches = [event for event in recent(history, seconds) if is_(event, tool, "dispatch")]
        return [d for d in dispatches if not any(e.id == d.id and e.kind == "failure" for e in history)]

    own = [event for event in history if event.key == probe.key]
    numbered = list(enumerate(history))
    values = {
        "previous": any(is_(e, "p") for e in history[-1:]),
        "previous_within": any(is_(e, "p") for e in recent(history[-1:], 2)),
        "previous_twice": any(is_(e, "q", "dispatch") for e in history[-2:-1]),
        "once": any(is_(e, "p", "failure") for e in history),
        "once_within": any(is_(e, "q") for e in recent(history, 3)),
        "since": last_success(history) == "p",
        "since_within": last_success(recent(history, 4)) == "p",
        "nested": any(
            is_(e, "p") and recent([e], 5) and any(is_(f, "q") for f in recent(history[:i], 2, e.time))
            for i, e in numbered
        ),
        "either": any(e.kind == "success" for e in history[-1:]),
        "scoped": last_success(own) == "p",
        "scope_in_once": any(
            is_(e, "q") and recent([e], 6) and any(is_(f, "p") and f.key == e.key for f in history[:i])
            for i, e in numbered
        ),
        "among": last_success(history) == "q",
        "principal": any(is_(e, "p") and e.principal == probe.principal for e in recent(history, 3)),
        "seen": any(is_(e, "p") for e in recent(own, 6)),
        "other": any(is_(e, "q") and e.key != probe.key for e in history),
        "count": len(held("p", 5)) + 1 <= 3,
        "sum": sum(e.amount for e in held("q", 9) if e.key == probe.key) + probe.amount <= 8,
    }

    def checked(events):
        return any(is_(e, "p") and e.flag is True for e in events)

    def unreadable(events, kind="success"):
        return any(is_(e, "p", kind) and e.flag is None for e in events)

    after = [(e, recent(history[: i + 1], 2, e.time)) for i, e in numbered if recent([e], 3)]
    # Each formula's value, and whether it has an error.
    fallible = {
        "checked": (checked(recent(history, 3)), unreadable(recent(history, 3))),
        "checked_ever": (checked(history), unreadable(history)),
        "checked_last": (checked(recent(history[-1:], 1)), unreadable(recent(history[-1:], 1))),
        "checked_since": (
            any(is_(e, "q") and recent([e], 4) and not checked(history[i:]) for i, e in numbered),
            unreadable(recent(history, 4)),
        ),
        "checked_nested": (
            any(is_(e, "q") and checked(before) for e, before in after),
            any(unreadable(before) for _, before in after),
        ),
        "checked_key": (any(is_(e, "p") for e in recent(own, 4)), unreadable(recent(history, 4))),
        "checked_sum": (
            sum(e.amount for e in held("p", 3)) <= 4,
            unreadable(recent(history, 3), "dispatch"),
        ),
    }
    values |= {name: value and not error for name, (value, error) in fallible.items()}
    errors = {name for name, (_, error) in fallible.items() if error}
    return {name for name, value in values.items() if value}, errors


def test_every_operator_agrees_with_its_plain_reading():
    seen, broken, recovered, probes = Counter(), set(), set(), 0
    for seed in range(25):
        rng = random.Random(seed)
        chat = Conversation(policy=OPERATORS)
        history, running, before = [], [], set()
        for _ in range(60):
            chat.now += rng.choice([0, 0, 1, 2])
            chat.guard.principal = rng.choice(["ann", "bob"])
            args = {"key": rng.randrange(3), "amount": rng.randrange(6)}
            now = {"time": chat.now, "principal": chat.guard.principal, **args}
            decision = chat.decide(chat.proposal("probe", **args))
            errors = {failure.rule for failure in decision.failures if failure.error}
            holding = failed(decision) - errors - {"default_deny"}
            assert (holding, errors) == true_formulas(history, SimpleNamespace(**now)), seed
            broken, recovered, before = broken | errors, recovered | (before - errors), errors
            seen.update(holding)
            probes += 1
            if running and rng.random() < 0.55:
                proposal, event = running.pop(rng.randrange(len(running)))
                outcome = rng.choice([DONE, DONE, DONE, FAILED, UNCERTAIN])
                chat.guard.settle(proposal, outcome)
                history.append(SimpleNamespace(**{**vars(event), "kind": KINDS[outcome], "time": chat.now}))
            else:
                now["flag"] = rng.choice([True, True, True, False, False, None])
                proposal = chat.proposal(rng.choice("pq"), {"flag": now["flag"]}, **args)
                assert chat.run(proposal, None).allow
                event = SimpleNamespace(id=proposal.index, tool=proposal.call.tool, kind="dispatch", **now)
                history.append(event)
                running.append((proposal, event))
    formulas = [rule.id for rule in chat.guard.policy.rules if rule.tools == ("probe",)]
    assert all(0 < seen[name] < probes for name in formulas), "a formula never changed its value"
    assert len(broken) == 7 and broken - recovered == {"checked_ever"}


def test_consent_cannot_come_between_a_request_and_what_was_previous():
    chat = Conversation(screen := Screen(), OPERATORS)
    chat.run(chat.proposal("p", key=0, amount=0))
    chat.guard.approve(proposal := chat.proposal("not_after_p", key=0, amount=0))
    assert (failed(chat.decide(proposal)), screen.asked) == ({"not_after_p"}, [])


@pytest.mark.parametrize("seed", range(8))
def test_no_effect_repeats_no_budget_is_passed_and_no_approval_is_spent_twice(seed):
    rng = random.Random(seed)
    chat = Conversation(refuse).ready()
    approvals, running, effects, admitted = Counter(), [], {}, 0
    for step in range(250):
        chat.now += rng.choice([0, 1, 1, 60, 4000])
        call = f"invoice_{step // 20}_{rng.randrange(2)}", rng.choice([20, 45])
        chat.run(chat.proposal("read_invoice", invoice=call[0]))
        if rng.random() < 0.6:
            chat.guard.approve(chat.payment(*call))
            approvals[call] = 1
        if rng.random() < 0.1:
            chat.guard.revoke(chat.payment(*call))
            approvals[call] = 0
        if chat.run(payment := chat.payment(*call), None).allow:
            admitted += 1
            assert approvals.pop(call, 0) == 1
            assert call[0] not in effects
            effects[call[0]] = chat.now, call[1]
            assert sum(amount for time, amount in effects.values() if chat.now - time <= 86_400) <= 100
            running.append(payment)
        if running and rng.random() < 0.4:
            payment = running.pop(rng.randrange(len(running)))
            outcome = rng.choice([DONE, FAILED, FAILED, UNCERTAIN])
            chat.guard.settle(payment, outcome)
            if outcome is FAILED:
                del effects[payment.call.args["invoice"]]
    assert admitted > 5
