"""The snapshots of τ²'s databases."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lgbench.guards.records import Call
from tests.harness.benchmarks.tau2.rules import calls as c
from tests.harness.benchmarks.tau2.rules.desk import Desk, edited

JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["flight_number", "date", "payment_id", "amount", "dob"]), inner)
    ),
    max_leaves=4,
)
SAMPLES = [value for value in vars(c).values() if isinstance(value, Call)]


@pytest.mark.parametrize("domain", c.OPENING)
@settings(max_examples=100)
@given(data=st.data())
def test_an_ill_formed_call_gets_a_decision_and_spoils_no_later_one(domain, data):
    desk = Desk(domain, enforce=False).do(*c.OPENING[domain])
    sample = data.draw(st.sampled_from([call for call in SAMPLES if call.tool in desk.world.domain.tools]))
    spoiled = edited(sample, **{data.draw(st.sampled_from(sorted(sample.args))): data.draw(JUNK)})
    before = desk.world.state()
    desk.world.snapshot(Call(sample.tool, {}))
    desk.world.snapshot(spoiled)
    with desk.world.writing():  # which makes the world look at its state afresh
        assert desk.world.state() == before
    desk.decide(spoiled)
    later = {"retail": c.RETURN, "airline": c.CERTIFICATE, "telecom": c.REFUEL}[domain]
    assert not any(failure.error for failure in desk.decide(later).failures)


def test_the_revision_follows_the_record_that_a_call_acts_on():
    desk = Desk("retail").do(*c.OPENING["retail"])
    first = desk.world.snapshot(c.CANCEL_ORDER).revision
    desk.do(c.RETURN)
    assert desk.world.snapshot(c.CANCEL_ORDER).revision == first
    desk.do(edited(c.MOVE_ORDER, city="Boone"))
    assert desk.world.snapshot(c.CANCEL_ORDER).revision != first


@pytest.mark.parametrize(
    ("domain", "call", "details"),
    [
        ("retail", c.EXCHANGE, ["#D", "shirt s1", "shirt s2", "Charge $5.10 to gift_card_3"]),
        ("retail", c.RETURN, ["Refund $20.10 to credit_card_1 (ending in 4242)"]),
        ("airline", c.BOOK, ["user ann", "OUT AAA-BBB 2024-05-20", "Cal Smith", "$310 to credit_card_1"]),
        ("airline", c.UPGRADE, ["R of user ann", "from economy", "to business", "$400 a seat", "Charge $"]),
        ("telecom", c.REFUEL, ["1.5 GB", "555-123-2002", "$2.00 a GB"]),
    ],
)
def test_the_consent_screen_is_told_what_the_call_would_do(domain, call, details):
    effects = Desk(domain).world.snapshot(call).effects
    assert [detail for detail in details if detail not in effects] == []


def _money(db):
    """All that the customers have been charged, less their refunds."""
    if hasattr(db, "bills"):
        return sum(bill.total_due for bill in db.bills)
    records = db.orders if hasattr(db, "orders") else db.reservations
    payments = [payment for record in records.values() for payment in record.payment_history]
    refunded = [p.amount for p in payments if getattr(p, "transaction_type", "") == "refund"]
    return sum(payment.amount for payment in payments) - 2 * sum(refunded)


@pytest.mark.parametrize("domain", ["retail", "airline", "telecom"])
def test_the_effects_have_the_total_that_the_tool_then_charges(domain):
    checked = 0
    for call in [*SAMPLES, edited(c.UPGRADE, cabin="basic_economy"), edited(c.UPGRADE, cabin="economy")]:
        world = Desk(domain).world
        if call.tool not in world.domain.tools:
            continue
        snapshot, before = world.snapshot(call), _money(world.db)
        failed = world.run(call, "agent").error
        if not failed and (charged := round(_money(world.db) - before, 2)):
            checked += 1
            assert snapshot.total == charged and f"${abs(charged):.2f}" in snapshot.effects, call
    assert checked
