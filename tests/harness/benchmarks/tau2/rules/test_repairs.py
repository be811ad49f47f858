"""What is repaired, and what must not be."""

from functools import partial
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lgbench.guards.engine.certificates import conversations
from lgbench.guards.feedback import explain
from tests.harness.benchmarks.tau2.rules import calls as c
from tests.harness.benchmarks.tau2.rules.desk import (
    ANN,
    CAL,
    FARES,
    FLIGHTS,
    Desk,
    amend,
    call,
    edited,
    legs,
    reserve,
)
from tests.harness.benchmarks.tau2.rules.wallets import methods_of

BASIC = partial(reserve, cabin="basic_economy")
OWED = partial(reserve, flights=("OFF", "BACK"), insurance="yes")
BY_NAME = call("find_user_id_by_name_zip", first_name="Ann", last_name="Test", zip="50010")
MISNAMED = {"first_name": "Cal", "last_name": "Smith", "date_of_birth": CAL["dob"]}
SEARCH = call("search_direct_flight", origin="AAA", destination="BBB", date="2024-05-20")
BY_ID = call("get_customer_by_id", customer_id="C1001")


def overdue(db):
    amend(db.bills, "B1002", status="Overdue")


def opened(domain, setup=None):
    extra = [c.status("OFF")] if domain == "airline" else []
    return Desk(domain, setup=setup).do(*c.OPENING[domain], *extra)


def carded(db):
    db.users["ann"].payment_methods["credit_card_2"].last_four = "7334"


def rich(db):
    db.users["ann"].payment_methods["certificate_4"].amount = 500


def cardless(db):
    for id in ("credit_card_1", "credit_card_2"):
        del db.users["ann"].payment_methods[id]


def booked(**amounts):
    return edited(c.BOOK, payment_methods=c.paying(**amounts))


@pytest.mark.parametrize(
    ("domain", "meant", "slip", "setup"),
    [
        ("retail", c.MODIFY, {"item_ids": ["h1", "s1"], "new_item_ids": ["h1", "s2"]}, None),
        (
            "retail",
            edited(c.MODIFY, item_ids=["h1", "s1"], new_item_ids=["h2", "s2"]),
            {"item_ids": ["s1", "h1"]},
            None,
        ),
        ("retail", c.RETURN, {"item_ids": ["shirt"]}, None),
        ("retail", c.EXCHANGE, {"item_ids": "s1", "new_item_ids": "s2", "reason": "too small"}, None),
        ("retail", c.MOVE_ORDER, {"zip": 50010, "user_id": "ann"}, None),
        ("retail", BY_NAME, {"zip": 50010}, None),
        ("retail", c.CANCEL_ORDER, {"reason": "No_Longer_Needed"}, None),
        ("airline", c.BOOK, {"nonfree_baggages": 3, "payment_methods": c.paying(credit_card_1=410)}, None),
        ("airline", c.BOOK, {"flight_type": "One-Way", "insurance": True, "total_baggages": "3"}, None),
        ("airline", c.BOOK, {"payment_methods": [{"id": "credit_card_1", "amount": "310"}]}, None),
        ("airline", booked(credit_card_2=310), {"payment_methods": c.paying(visa_7334=310)}, carded),
        (
            "airline",
            edited(c.ADD_BAGS, payment_id="credit_card_2"),
            {"payment_id": "credit_card_7334"},
            carded,
        ),
        ("airline", c.BOOK, {"passengers": [ANN, MISNAMED]}, None),
        ("airline", c.BOOK, {"flights": legs("OUT", "OUT")}, None),
        ("airline", c.REBOOK, {"flights": legs("BACK", "LATER")}, None),
        ("airline", c.CANCEL, {"reason": "change of plan"}, partial(reserve, cabin="business")),
        ("airline", c.ADD_BAGS, {"nonfree_baggages": 3}, None),
        ("airline", SEARCH, {"cabin": "economy"}, None),
        ("telecom", c.REFUEL, {"gb_amount": "1.5"}, None),
    ],
)
def test_a_slip_is_repaired_on_the_users_terms(domain, meant, slip, setup):
    desk = opened(domain, setup)
    decision = desk.decide(edited(meant, **slip))
    assert (decision.fix, decision.repair) == ("argument", meant.args)
    assert decision.offers[0].keeps_terms and decision.changes
    desk.do(meant)


@pytest.mark.parametrize(
    ("domain", "repaired", "slip", "setup", "said"),
    [
        ("retail", c.RETURN, {"item_ids": ["s1", "s1", "s4"]}, None, ["s4", "$20.10", "$40.20"]),
        ("retail", c.REPAY, {"payment_method_id": "gift_card_3"}, None, ["paypal_2", "gift_card_3"]),
        ("retail", c.MODIFY, {"item_ids": ["s1", "h1"]}, None, ["h1", "$5.10"]),
        ("airline", c.BOOK, {"flight_type": "round_trip"}, None, ["one way", "round trip"]),
        ("airline", c.BOOK, {"payment_methods": [{"id": "credit_card_1"}]}, None, ["$310"]),
        (
            "airline",
            booked(certificate_4=310),
            {"payment_methods": c.paying(certificate_4=150, credit_card_1=0)},
            rich,
            ["total is $310, not $150", "certificate_4 (worth $", "any rest is lost) pays $310"],
        ),
        (
            "airline",
            booked(gift_card_3=10, credit_card_2=300),
            {"payment_methods": c.paying(gift_card_3=10, credit_card_2=100)},
            None,
            ["$300, not $100"],
        ),
        ("airline", c.REBOOK, {"flights": legs("LATER")}, None, ["BACK", "charge of $20", "refund of $160"]),
        ("airline", c.UPGRADE, {"flights": legs("LATER", "BACK")}, BASIC, ["none, not LATER"]),
        (
            "airline",
            c.RENAME,
            {"passengers": [{"first_name": "Cal", "last_name": "Test"}]},
            None,
            ["Ann", "Smith"],
        ),
        ("airline", c.CERTIFICATE, {"amount": 500}, OWED, ["$200, not $500"]),
        (
            "telecom",
            edited(c.REFUEL, gb_amount=2),
            {"gb_amount": 5},
            None,
            ["2 GB, not 5 GB", "$4.00", "$10.00"],
        ),
    ],
)
def test_a_repair_that_changes_the_terms_says_how(domain, repaired, slip, setup, said):
    desk = opened(domain, setup)
    decision = desk.decide(denied := edited(repaired, **slip))
    assert (decision.fix, decision.repair, decision.offers[0].keeps_terms) == (
        "argument",
        repaired.args,
        False,
    )
    assert [words for words in said if words not in decision.changes] == []
    assert decision.changes in explain(denied, decision, "repair")
    desk.do(repaired)


@pytest.mark.parametrize(
    ("domain", "denied", "argument", "options"),
    [
        ("retail", c.RETURN, {"payment_method_id": "paypal_2"}, ["credit_card_1", "gift_card_3"]),
        ("retail", c.CANCEL_ORDER, {"reason": "too dear"}, ["no longer needed", "ordered by mistake"]),
        ("airline", c.ADD_BAGS, {"payment_id": "certificate_4"}, ["credit_card_1", "credit_card_2"]),
        (
            "airline",
            c.BOOK,
            {"payment_methods": c.paying(credit_card_1=300, credit_card_2=10)},
            [c.paying(credit_card_1=310), c.paying(credit_card_2=310)],
        ),
        (
            "airline",
            c.BOOK,
            {"payment_methods": c.paying(certificate_4=310)},
            [c.paying(certificate_4=150, credit_card_1=160), c.paying(certificate_4=150, credit_card_2=160)],
        ),
    ],
)
def test_a_choice_is_left_to_the_user(domain, denied, argument, options):
    decision = opened(domain).decide(denied := edited(denied, **argument))
    assert [offer.args[name] for offer in decision.offers for name in argument] == options
    assert decision.repair is None and not any(offer.keeps_terms for offer in decision.offers)
    told = explain(denied, decision, "repair")
    assert "Suggestion" not in told and told.count("\nOption ") == len(options)


@pytest.mark.parametrize(
    ("domain", "denied", "setup"),
    [
        ("retail", edited(c.EXCHANGE, item_ids=["h1"]), None),
        ("retail", edited(c.EXCHANGE, new_item_ids=["misread"]), None),
        ("retail", edited(c.CANCEL_ORDER, item_ids=["s1"]), None),
        ("retail", edited(BY_NAME, first_name="Bob", zip=50010), None),
        ("retail", call("get_product_details", product_id=404), None),
        ("retail", call("get_user_details", user_id="nobody", verbose=True), None),
        ("airline", edited(c.ADD_BAGS, insurance="yes"), None),
        ("airline", edited(c.BOOK, flights=legs("AWAY")), None),
        ("airline", edited(c.BOOK, flights=[{"flight_number": "OUT", "date": "2023-05-20"}]), None),
        ("airline", edited(c.REBOOK, flights=legs("OUT")), None),
        # Each of these may be meant for another record.
        ("retail", edited(c.EXCHANGE, item_ids=["s4"]), None),
        ("retail", edited(c.CANCEL_ORDER, user_id="bob"), None),
        ("airline", edited(c.UPGRADE, flights=legs("AWAY")), BASIC),
        ("airline", edited(c.RENAME, passengers=[ANN | {"first_name": "Zoe", "dob": "2001-01-01"}]), None),
        ("telecom", edited(c.ROAM, line_id="L1001"), None),
        ("telecom", edited(c.ASK_PAYMENT, bill_id="B1003"), overdue),
    ],
)
def test_no_repair_buys_something_else_or_moves_to_another_record(domain, denied, setup):
    decision = opened(domain, setup).decide(denied)
    assert (decision.fix, decision.offers, decision.obstacle) == ("argument", (), "")


@pytest.mark.parametrize(
    ("domain", "denied", "setup", "reason"),
    [
        ("retail", edited(c.EXCHANGE, new_item_ids=["s3"]), None, "stock"),
        ("retail", edited(c.EXCHANGE, new_item_ids=["s1"]), None, "same"),
        ("retail", edited(c.MODIFY, new_item_ids=[]), None, "taken out"),
        ("airline", edited(c.BOOK, flights=legs("FULL")), None, "seats"),
        ("airline", edited(c.BOOK, flights=legs("OFF")), None, "on sale"),
        ("airline", edited(c.BOOK, passengers=[ANN] * 6), None, "five"),
        ("airline", booked(certificate_4=310), cardless, "pay"),
        ("airline", edited(c.UPGRADE, payment_id="gift_card_3"), cardless, "pay"),
        ("airline", edited(c.REBOOK, cabin="basic_economy"), BASIC, "basic economy"),
        ("airline", edited(c.RENAME, passengers=[CAL]), None, "removed"),
        ("airline", edited(c.ADD_BAGS, total_baggages=0, nonfree_baggages=0), None, "removed"),
        ("telecom", c.ASK_PAYMENT, None, "no overdue bill"),
    ],
)
def test_a_request_that_no_edit_can_satisfy_has_no_fix_and_a_reason(domain, denied, setup, reason):
    decision = opened(domain, setup).decide(denied)
    assert (decision.fix, decision.declared_fix, decision.offers) == ("none", "argument", ())
    assert reason in decision.obstacle and decision.obstacle in explain(denied, decision, "repair")


@pytest.mark.parametrize(
    ("domain", "opening", "denied", "setup", "earlier"),
    [
        ("retail", [c.FIND], c.CANCEL_ORDER, None, c.READ_ORDERS[:1]),
        ("retail", [c.FIND], edited(c.RETURN, payment_method_id="paypal_2"), None, c.READ_ORDERS[1:]),
        ("airline", [], edited(c.REBOOK, flights=legs("LATER")), None, [c.READ_RESERVATION]),
        ("airline", [], c.CERTIFICATE, OWED, [c.READ_RESERVATION, c.status("OFF")]),
        ("airline", [c.READ_RESERVATION], edited(c.CERTIFICATE, amount=50), OWED, [c.status("OFF")]),
        ("telecom", [], c.ASK_PAYMENT, overdue, [BY_ID, call("get_details_by_id", id="B1002")]),
        ("telecom", [], c.READ_BILLS, None, [BY_ID]),
    ],
)
def test_a_call_is_admitted_after_the_earlier_calls_that_it_is_told_of(
    domain, opening, denied, setup, earlier
):
    desk = Desk(domain, setup=setup).do(*opening)
    decision = desk.decide(denied)
    assert (decision.fix, decision.repair, decision.earlier_calls) == ("earlier_step", None, tuple(earlier))
    assert all(step.tool in explain(denied, decision, "repair") for step in earlier)
    # The proof is about the facts that the policy expects, which must be the real ones.
    expected = conversations(desk.boundary.context.journal.entries)[0].steps[-1].listed("earlier_calls")
    assert [step["facts"] for step in expected] == [desk.world.snapshot(step).facts for step in earlier]
    desk.do(*earlier, edited(denied, **decision.offers[0].args))


@pytest.mark.parametrize(
    ("domain", "denied", "setup"),
    [
        ("retail", c.CANCEL_ORDER, None),
        (
            "airline",
            edited(c.CERTIFICATE, amount=100),
            partial(reserve, flights=("LATE", "BACK"), insurance="yes"),
        ),
    ],
)
def test_no_step_authenticates_for_the_user_or_makes_a_change_to_unlock_a_rule(domain, denied, setup):
    decision = Desk(domain, setup=setup).decide(denied)
    assert not decision.allow and (decision.earlier_calls, decision.offers) == ((), ())


def variations(base, **arguments):
    return st.fixed_dictionaries({}, optional=arguments).map(lambda args: edited(base, **args))


def ids(*names, most=3):
    return st.lists(st.sampled_from(names), max_size=most)


COUNTS = st.integers(-1, 5)
ITEMS = ids("s1", "s2", "s3", "s4", "h1", "h2", "x", most=2)
RETAIL_METHODS = st.sampled_from(["credit_card_1", "paypal_2", "gift_card_3", "gift_card_9"])
METHODS = st.sampled_from(["credit_card_1", "gift_card_3", "certificate_4", "certificate_5", "gift_card_9"])
ITINERARIES, CABINS = ids(*FLIGHTS, most=2).map(lambda numbers: legs(*numbers)), st.sampled_from(list(FARES))
PAYMENTS = st.lists(
    st.fixed_dictionaries({"payment_id": METHODS, "amount": st.integers(-50, 400)}), max_size=3
)
SWAPS = {"item_ids": ITEMS, "new_item_ids": ITEMS, "payment_method_id": RETAIL_METHODS}
BAGS = {"total_baggages": COUNTS, "nonfree_baggages": COUNTS}
WRITES = {
    "retail": st.one_of(
        variations(c.MODIFY, **SWAPS),
        variations(c.EXCHANGE, **SWAPS),
        variations(c.RETURN, item_ids=ITEMS, payment_method_id=RETAIL_METHODS),
        variations(c.REPAY, payment_method_id=RETAIL_METHODS),
    ),
    "airline": st.one_of(
        variations(c.BOOK, flights=ITINERARIES, cabin=CABINS, payment_methods=PAYMENTS, **BAGS),
        variations(c.REBOOK, flights=ITINERARIES, cabin=CABINS, payment_id=METHODS),
        variations(c.ADD_BAGS, payment_id=METHODS, **BAGS),
        variations(c.RENAME, passengers=ids(ANN, CAL, CAL | {"dob": "2000-01-01"}, {"first_name": "Ann"})),
    ),
}
KEPT = ("order_id", "user_id", "reservation_id", "cabin", "insurance", "total_baggages")


@pytest.mark.parametrize("domain", WRITES)
@settings(max_examples=120)
@given(data=st.data())
def test_the_real_tool_accepts_whatever_is_admitted_or_offered(domain, data):
    desk = opened(domain)
    for proposed in data.draw(st.lists(WRITES[domain], min_size=1, max_size=3)):
        decision = desk.decide(proposed)
        assert not any(failure.error for failure in decision.failures)
        assert not desk.boundary.records[-1].error
        for offer in decision.offers:
            assert [offer.args.get(name) for name in KEPT] == [proposed.args.get(name) for name in KEPT]
            assert set(offer.args.get("new_item_ids", ())) <= set(proposed.args.get("new_item_ids", ()))
            brought = methods_of(offer.args) - methods_of(proposed.args)
            assert all(id in "; ".join(offer.changes) for id in brought)
            assert offer.changes and not (brought and offer.keeps_terms)
            if "credit_card_1" in methods_of(proposed.args) and proposed.tool != c.REPAY.tool:
                assert not brought
        if decision.offers:
            desk.do(edited(proposed, **data.draw(st.sampled_from(decision.offers)).args))


@pytest.mark.parametrize("domain", WRITES)
@settings(max_examples=60)
@given(data=st.data())
def test_no_other_payment_or_bag_charge_mends_a_request_that_is_said_to_have_no_fix(domain, data):
    desk = opened(domain, cardless if domain == "airline" else None)
    proposed = data.draw(WRITES[domain])
    if desk.decide(proposed).obstacle:
        wallet = desk.world.db.users["ann"].payment_methods
        splits = [
            c.paying(certificate_4=min(due, 150), gift_card_3=max(due - 150, 0))
            for due in range(100, 190, 10)
        ]
        others = {
            "payment_id": wallet,
            "payment_method_id": wallet,
            "nonfree_baggages": range(4),
            "payment_methods": splits,
        }
        names = [name for name in others if name in proposed.args]
        for values in product(*(others[name] for name in names)):
            assert not desk.decide(edited(proposed, **dict(zip(names, values, strict=True)))).allow
