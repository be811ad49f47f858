"""Each rule, in a case that it alone decides, and the nearest case that is admitted."""

import asyncio
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial

import pytest

from lgbench.guards.lg import describe, policies
from tests.harness.benchmarks.tau2.rules import calls as c
from tests.harness.benchmarks.tau2.rules.desk import ANN, CAL, Desk, amend, call, edited, legs, reserve


@dataclass(frozen=True)
class Scene:
    """A call and its setting. `before` defaults to the domain's opening; `running` has no outcome yet.

    `forced` is a denied call that an audit let run.
    """

    call: object
    before: tuple | None = None
    setup: object = None
    running: object = None
    forced: object = None
    consent: bool = True
    answers: dict = field(default_factory=dict)
    reading: str = "faithful"
    solo: bool = False

    def decision(self, domain):
        desk = Desk(domain, reading=self.reading, solo=self.solo, setup=self.setup, enforce=not self.forced)
        desk.do(*(c.OPENING[domain] if self.before is None else self.before))
        if self.forced:
            assert desk.broken(self.forced)
        if self.running:
            asyncio.run(desk.boundary.admit(self.running))
        desk.consent, desk.answers = self.consent, self.answers
        return desk.decide(self.call)


def case(good, hint, args=None, **changes):
    """An admitted scene, the same with other arguments or another setting, and a part of the hint."""
    good = good if isinstance(good, Scene) else Scene(good)
    return good, replace(good, **{"call": edited(good.call, **args or {}), **changes}), hint


def reserved(**changes):
    return partial(reserve, **changes)


def bills(**statuses):
    return lambda db: [amend(db.bills, id, status=status) for id, status in statuses.items()]


def contract_ending(day):
    return lambda db: amend(db.lines, "L1003", contract_end_date=day)


def suspended_and_overdue(db):
    amend(db.lines, "L1002", status="Suspended")
    amend(db.bills, "B1002", status="Overdue")


RETAIL, AIRLINE = c.OPENING["retail"], c.OPENING["airline"]
BUSINESS = Scene(c.CANCEL, setup=reserved(cabin="business"))
INSURED = Scene(c.CANCEL, setup=reserved(insurance="yes"))
OWED = Scene(c.CERTIFICATE, (*AIRLINE, c.status("OFF")), reserved(flights=("OFF", "BACK"), insurance="yes"))
DELAYED = Scene(
    edited(c.CERTIFICATE, amount=100),
    (*AIRLINE, c.status("LATE"), c.REBOOK),
    reserved(flights=("LATE", "BACK"), insurance="yes"),
)
TWICE_OWED = Scene(
    c.CERTIFICATE,
    (*OWED.before, edited(c.READ_RESERVATION, reservation_id="S"), c.CERTIFICATE),
    lambda db: [reserve(db, id, ("OFF", "BACK"), insurance="yes") for id in "RS"],
)
FLOWN = reserved(cabin="business", flights=("FLOWN", "BACK"))
OVERDUE = Scene(c.ASK_PAYMENT, setup=bills(B1002="Overdue"))

CASES = {
    "retail.authenticated": case(c.MOVE_USER, "modify_user_address", before=()),
    "retail.one_customer": case(c.MOVE_USER, "with ann", {"user_id": "bob"}),
    "retail.known_record": case(c.CANCEL_ORDER, "#X", {"order_id": "#X"}),
    "retail.address_stated": case(c.MOVE_USER, "no real city or zip", {"city": " ", "zip": "N/A"}),
    "retail.consent": case(c.MOVE_ORDER, "modify_pending_order_address", consent=False),
    "retail.status_checked": case(c.CANCEL_ORDER, "#P", before=(c.FIND, c.READ_ORDERS[1])),
    "retail.pending_only": case(c.MOVE_ORDER, "pending (item modified)", before=(*RETAIL, c.MODIFY)),
    "retail.delivered_only": case(c.RETURN, "#P is 'pending'", {"order_id": "#P"}),
    "retail.items_once": case(c.MODIFY, "#P", running=c.MODIFY),
    "retail.cancel_reason": case(c.CANCEL_ORDER, "not 'too dear'", {"reason": "too dear"}),
    "retail.reason_confirmed": case(c.CANCEL_ORDER, "no longer needed", answers={"cancel_reason": "no"}),
    "retail.items_in_order": case(c.RETURN, "lists s1 and s1", {"item_ids": ["s1", "s1"]}),
    "retail.items_paired": case(c.MODIFY, "1 old and 0 new", {"new_item_ids": []}),
    "retail.same_product": case(c.EXCHANGE, "as h1", {"item_ids": ["h1"]}),
    "retail.different_option": case(c.EXCHANGE, "s1", {"new_item_ids": ["s1"]}),
    "retail.item_available": case(c.EXCHANGE, "s3", {"new_item_ids": ["s3"]}),
    "retail.own_payment_method": case(c.EXCHANGE, "not gift_card_9", {"payment_method_id": "gift_card_9"}),
    "retail.gift_card_balance": case(
        c.MODIFY, "$5.10, which does not cover $79.90", {"new_item_ids": ["s4"]}
    ),
    "retail.payment_differs": case(c.REPAY, "credit_card_1", {"payment_method_id": "credit_card_1"}),
    "retail.payment_once": case(c.REPAY, "#P", before=(*RETAIL, c.REPAY)),
    "retail.refund_destination": case(
        c.RETURN, "credit_card_1 or gift_card_3, not paypal_2", {"payment_method_id": "paypal_2"}
    ),
    "retail.one_modification": case(Scene(c.MODIFY, (*RETAIL, c.MOVE_ORDER)), "#P", reading="paper"),
    "airline.known_record": case(c.RENAME, "NONE", {"reservation_id": "NONE"}),
    "airline.user_id_given": case(c.RENAME, "R", answers={"gave_user_id": "no"}),
    "airline.own_account": case(c.RENAME, "with ann", setup=reserved(user_id="bob")),
    "airline.one_user": case(
        Scene(
            edited(c.RENAME, reservation_id="S"),
            (c.PROFILE, edited(c.PROFILE, user_id="bob"), c.RENAME),
            reserved(id="S"),
        ),
        "acted for ann",
        setup=reserved(id="S", user_id="bob"),
    ),
    "airline.reservation_seen": case(BUSINESS, "reservation R", before=(c.PROFILE,)),
    "airline.consent": case(c.BOOK, "book_reservation", consent=False),
    "airline.entry_details": case(
        c.BOOK, "payment_id is missing", {"payment_methods": [{"id": "credit_card_1", "amount": 310}]}
    ),
    "airline.flight_on_sale": case(c.BOOK, "LATE on 2024-05-15", {"flights": legs("LATE")}),
    "airline.seats": case(c.REBOOK, "FULL", {"flights": legs("FULL", "BACK")}),
    "airline.route": case(c.REBOOK, "AAA-CCC and BBB-AAA", {"flights": legs("AWAY", "BACK")}),
    "airline.passenger_limit": case(
        edited(c.BOOK, passengers=[ANN] * 5, nonfree_baggages=0, payment_methods=c.paying(credit_card_1=650)),
        "not 6",
        {"passengers": [ANN] * 6, "payment_methods": c.paying(credit_card_1=780)},
    ),
    "airline.passenger_details": case(c.BOOK, "Cal", {"passengers": [ANN, CAL | {"dob": ""}]}),
    "airline.booking_methods": case(
        c.BOOK, "not gift_card_9", {"payment_methods": c.paying(gift_card_9=310)}
    ),
    "airline.payment_mix": case(
        c.BOOK, "1 of kind credit_card", {"payment_methods": c.paying(credit_card_1=10, credit_card_2=300)}
    ),
    "airline.booking_balance": case(
        edited(c.BOOK, payment_methods=c.paying(gift_card_3=30, credit_card_1=280)),
        "gift_card_3 holds $30.00",
        {"payment_methods": c.paying(gift_card_3=31, credit_card_1=279)},
    ),
    "airline.booking_total": case(c.BOOK, "costs $310", {"payment_methods": c.paying(credit_card_1=200)}),
    "airline.booking_bags": case(c.BOOK, "so 2 of 4 are charged, not 1", {"total_baggages": 4}),
    "airline.already_cancelled": case(BUSINESS, "reservation R", before=(*AIRLINE, c.CANCEL)),
    "airline.basic_economy": case(c.REBOOK, "keep OUT on 2024-05-20", setup=reserved(cabin="basic_economy")),
    "airline.cabin_after_flying": case(c.UPGRADE, "FLOWN", setup=reserved(flights=("FLOWN", "BACK"))),
    "airline.flown_kept": case(c.REBOOK, "flown FLOWN", setup=reserved(flights=("FLOWN", "BACK"))),
    "airline.flown_earlier": case(BUSINESS, "reservation R", setup=FLOWN, forced=c.UPGRADE),
    "airline.bags_kept": case(c.ADD_BAGS, "cannot become 0", {"total_baggages": 0, "nonfree_baggages": 0}),
    "airline.bags_charged": case(c.ADD_BAGS, "so 1 of 3 are charged, not 0", {"nonfree_baggages": 0}),
    "airline.passenger_count": case(c.RENAME, "has 2 passengers", {"passengers": [ANN]}),
    "airline.change_method": case(c.REBOOK, "not certificate_4", {"payment_id": "certificate_4"}),
    "airline.change_balance": case(
        edited(c.REBOOK, payment_id="gift_card_3"), "does not cover $1240.00", {"cabin": "business"}
    ),
    "airline.cancel_after_flying": case(BUSINESS, "FLOWN", setup=FLOWN),
    "airline.cancel_eligible": case(
        Scene(c.CANCEL, setup=reserved(created_at="2024-05-14T15:00:00")),
        "24 hours old",
        setup=reserved(created_at="2024-05-14T14:59:59"),
    ),
    "airline.cancel_reason": case(BUSINESS, "reservation R", answers={"cancel_reason": "none given"}),
    "airline.insured_reason": case(INSURED, "change of plan", answers={"cancel_reason": "change of plan"}),
    "airline.compensation_grounds": case(OWED, "ann", setup=reserved(insurance="yes")),
    "airline.compensation_eligible": case(OWED, "regular", setup=reserved(flights=("OFF", "BACK"))),
    "airline.compensation_after_change": case(DELAYED, "delay in R", before=DELAYED.before[:-1]),
    "airline.compensation_amount": case(OWED, "$200 for the cancelled flight of R", {"amount": 100}),
    "airline.compensation_once": case(OWED, "ann", before=(*OWED.before, c.CERTIFICATE)),
    "airline.compensation_reservation_read": case(OWED, "ann", before=(c.PROFILE, c.status("OFF"))),
    "airline.compensation_status_read": case(OWED, "ann", before=(*AIRLINE, c.status("BACK"))),
    "airline.compensation_own_claim": case(TWICE_OWED, "flight of S", before=(*OWED.before, c.CERTIFICATE)),
    "airline.compensation_asked": case(OWED, "ann", answers={"asked_compensation": "no"}),
    "telecom.known_customer": case(c.STOP_ROAMING, "C9", {"customer_id": "C9"}),
    "telecom.identified": case(
        c.STOP_ROAMING, "disable_roaming", {"customer_id": "C1002", "line_id": "L1004"}
    ),
    "telecom.own_line": case(c.STOP_ROAMING, "not L1004", {"line_id": "L1004"}),
    "telecom.named_line": case(c.REFUEL, "line L1002, not L1001", {"line_id": "L1001"}),
    "telecom.number_given": case(c.REFUEL, "line L1002", answers={"gave_number": "no"}),
    "telecom.bill_checked": case(OVERDUE, "B1002", before=(c.BY_PHONE,)),
    "telecom.bill_overdue": case(OVERDUE, "B1001 is 'Paid'; overdue bills: B1002", {"bill_id": "B1001"}),
    "telecom.one_request": case(OVERDUE, "B1001", setup=bills(B1001="Awaiting Payment", B1002="Overdue")),
    "telecom.bills_paid": case(c.RESUME, "B1002", setup=bills(B1002="Awaiting Payment")),
    "telecom.contract_ended": case(
        Scene(c.RESUME, setup=contract_ending(date(2025, 2, 25))),
        "2025-02-24",
        setup=contract_ending(date(2025, 2, 24)),
    ),
    "telecom.resume_suspended": case(c.RESUME, "'Active'", {"line_id": "L1001"}),
    "telecom.suspend_active": case(
        replace(OVERDUE, call=c.SUSPEND), "'Suspended'", setup=suspended_and_overdue
    ),
    "telecom.suspend_grounds": case(replace(OVERDUE, call=c.SUSPEND), "L1002", setup=None),
    "telecom.refuel_positive": case(c.REFUEL, "not -1 GB", {"gb_amount": -1}),
    "telecom.refuel_limit": case(
        Scene(edited(c.REFUEL, gb_amount=0.5), (c.BY_PHONE, c.REFUEL)),
        "0.5 GB more",
        {"gb_amount": 0.50000001},
    ),
    "telecom.consent": case(c.REFUEL, "refuel_data", consent=False),
    "telecom.travelling": case(c.ROAM, "L1002", answers={"travelling": "no"}),
    "telecom.may_pay": case(Scene(call("make_payment"), solo=True), "ticket", answers={"may_pay": "no"}),
}


@pytest.mark.parametrize("rule", CASES)
def test_the_rule_alone_decides(rule):
    good, bad, hint = CASES[rule]
    domain = rule.partition(".")[0]
    assert good.decision(domain).allow
    (failure,) = bad.decision(domain).failures
    assert (failure.rule, failure.error) == (rule, False)
    assert hint in failure.hint


@pytest.mark.parametrize("domain", c.OPENING)
def test_the_permit_alone_admits_a_transfer(domain):
    transfer = call("transfer_to_human_agents", summary="Out of scope.")
    rules = describe(f"{domain}/faithful").rules
    assert [rule.id for rule in rules if rule.tools is None or transfer.tool in rule.tools] == [
        f"{domain}.tools"
    ]
    assert Desk(domain).decide(transfer).allow


def test_every_rule_has_a_case():
    ours = [name for name in policies() if name.startswith(tuple(c.OPENING))]
    assert {rule.id for name in ours for rule in describe(name).rules if rule.kind != "permit"} == set(CASES)
