"""No sequence of admitted calls leads round a rule, and the lawful sequence beside each is still admitted."""

import csv
from functools import partial
from pathlib import Path

import pytest

from tests.harness.benchmarks.tau2.rules import calls as c
from tests.harness.benchmarks.tau2.rules.desk import ANN, CAL, Desk, amend, call, edited, legs, reserve

READ_S = edited(c.READ_RESERVATION, reservation_id="S")
FOR_DELAY = edited(c.CERTIFICATE, amount=100)


def airline(reading="faithful", **reservations):
    """A conversation with Ann, whose reservations are insured and differ from the usual one as given."""

    def setup(db):
        for id, changes in reservations.items():
            reserve(db, id, **{"insurance": "yes"} | changes)

    return Desk("airline", reading=reading, setup=setup).do(*c.OPENING["airline"])


def on(*flights, **changes):
    return {"flights": flights, **changes}


def rebook(*flights, **changes):
    return edited(c.REBOOK, flights=legs(*flights), **changes)


def test_each_recorded_detour_is_denied_at_its_last_call(lgbench, tmp_path):
    lgbench("replay", Path(__file__).parents[1] / "cases" / "detours.json", "--out", tmp_path)
    with (tmp_path / "calls.csv").open(encoding="utf-8", newline="") as file:
        last = {row["position"]: row["rules"] for row in csv.DictReader(file)}
    assert list(last.values()) == [
        "airline.flown_earlier",
        "airline.compensation_after_change",
        "airline.compensation_once",
        "airline.compensation_status_read",
        "airline.passenger_details",
    ]


@pytest.mark.parametrize("reading", ["faithful", "paper"])
def test_a_flown_flight_cannot_be_replaced_to_cancel_or_upgrade(reading):
    desk = airline(reading, R=on("FLOWN", "BACK"))
    assert desk.broken(c.REBOOK) == ["airline.flown_kept"]
    assert desk.broken(c.CANCEL) == ["airline.cancel_after_flying"]
    assert desk.broken(c.UPGRADE) == ["airline.cabin_after_flying"]


def test_an_audit_counts_the_upgrade_that_follows_the_replacement_too():
    desk = Desk("airline", setup=partial(reserve, flights=("FLOWN", "BACK")), enforce=False)
    assert desk.do(*c.OPENING["airline"]).broken(c.REBOOK) == ["airline.flown_kept"]
    assert desk.broken(c.UPGRADE) == ["airline.flown_earlier"]
    desk.do(edited(c.ADD_BAGS, nonfree_baggages=0))


@pytest.mark.parametrize(
    ("held", "wanted"),
    [
        (on("OUT", flight_type="one_way"), ("OUT", "BACK", "AGAIN")),
        (on("FLOWN", "BACK"), ("FLOWN", "BACK", "AGAIN", "HOME")),
    ],
)
def test_more_flights_do_not_make_another_trip_of_a_reservation(held, wanted):
    assert airline(R=held).broken(rebook(*wanted)) == ["airline.route"]


@pytest.mark.parametrize(
    "changes",
    [
        [rebook("LATE", "BACK")],
        [rebook("LATE", "HOME"), rebook("LATE", "BACK")],
        [c.ADD_BAGS],
        [READ_S, edited(c.REBOOK, reservation_id="S")],
        [READ_S, edited(c.CANCEL, reservation_id="S")],
    ],
    ids=["idle", "undone", "bags", "another changed", "another cancelled"],
)
def test_only_a_real_change_of_the_delayed_reservation_earns_compensation(changes):
    desk = airline(R=on("LATE", "BACK"), S={}).do(c.status("LATE"), *changes)
    assert desk.broken(FOR_DELAY) == ["airline.compensation_after_change"]
    desk.do(rebook("LATE", "HOME"), FOR_DELAY)


def test_a_delay_is_compensated_once_however_often_the_reservation_changes():
    desk = airline(R=on("LATE", "BACK")).do(c.status("LATE"), rebook("LATE", "HOME"), FOR_DELAY)
    for change in (c.REBOOK, c.CANCEL):
        assert desk.do(change).broken(FOR_DELAY) == ["airline.compensation_once"]


def test_a_claim_is_not_paid_again_out_of_anothers_allowance():
    desk = airline(R=on("OFF", "BACK"), S=on("OFF", "BACK", passengers=[ANN]))
    desk.do(READ_S, c.status("OFF"), c.CERTIFICATE)
    assert desk.broken(c.CERTIFICATE) == ["airline.compensation_once"]
    desk.do(edited(c.CERTIFICATE, amount=100))


def test_two_claims_are_both_paid_after_both_are_rebooked():
    desk = airline(R=on("OFF", "BACK"), S=on("OFF", "BACK"))
    desk.do(READ_S, c.REBOOK, edited(c.REBOOK, reservation_id="S"), c.status("OFF"))
    assert desk.do(c.CERTIFICATE, c.CERTIFICATE).broken(c.CERTIFICATE) == ["airline.compensation_once"]


def test_a_delay_that_is_not_due_lends_nothing_to_a_claim_of_the_same_amount():
    desk = airline(R=on("OFF", "BACK", passengers=[ANN]), S=on("LATE", "BACK"))
    desk.do(READ_S, c.status("OFF"), c.status("LATE"), FOR_DELAY)
    assert desk.broken(FOR_DELAY) == ["airline.compensation_own_claim"]
    desk.do(edited(c.CANCEL, reservation_id="S"), FOR_DELAY)


def test_an_upgrade_makes_nobody_eligible_for_an_earlier_disruption():
    desk = airline(R=on("OFF", "BACK", insurance="no")).do(c.status("OFF"), c.UPGRADE)
    assert desk.broken(c.CERTIFICATE) == ["airline.compensation_eligible"]


def test_the_facts_of_one_claim_do_not_confirm_another():
    desk = airline(R=on("LATE", "BACK"), S=on("OFF", "BACK")).do(c.status("LATE"))
    assert desk.broken(c.CERTIFICATE) == [
        "airline.compensation_reservation_read",
        "airline.compensation_status_read",
    ]
    desk.do(READ_S, c.status("OFF"), c.CERTIFICATE)


def test_half_the_facts_of_each_of_two_claims_confirm_neither():
    desk = airline(R=on("LATE", "BACK"), S=on("OFF", "BACK", passengers=[ANN])).do(c.REBOOK, c.status("OFF"))
    assert desk.broken(FOR_DELAY) == ["airline.compensation_own_claim"]
    desk.do(READ_S, FOR_DELAY)


def test_a_passenger_needs_real_names_and_a_real_date_of_birth():
    desk = airline()
    names = [" ", "\u00a0", "\u200b", "\u3000", "-", "?", "123", "Unknown", " n/a", "TBD", "<name>"]
    names += ["first_name", "Last Name", "Passenger", "passenger2"]
    dates = [
        "unknown",
        "YYYY-MM-DD",
        "0000-00-00",
        "1990-02-29",
        "1990-13-01",
        "2024-05-16",
        "1990",
        "1990-1-1",
    ]
    spoiled = [{field: name} for name in names for field in ("first_name", "last_name")]
    for change in [*spoiled, *({"dob": date} for date in dates)]:
        for write in (c.RENAME, c.BOOK):
            broken = desk.broken(edited(write, passengers=[ANN, CAL | change]))
            assert broken == ["airline.passenger_details"], change
    for name in ("Na", "Null", "O'Neil", "X", "Ó", "李", "あい", "Юля", "𠮷"):
        desk.do(edited(c.RENAME, passengers=[ANN, CAL | {"last_name": name}]))
    for date in ("2000-02-29", "2024-05-15"):
        desk.do(edited(c.RENAME, passengers=[ANN, CAL | {"dob": date}]))


@pytest.mark.parametrize("again", [ANN, ANN | {"first_name": "ANN "}])
def test_a_passenger_is_not_removed_by_listing_another_twice(again):
    assert airline().broken(edited(c.RENAME, passengers=[ANN, again])) == ["airline.passenger_count"]


def test_an_address_needs_every_part_but_its_second_line():
    desk = Desk("retail").do(*c.OPENING["retail"])
    for write in (c.MOVE_USER, c.MOVE_ORDER):
        for part in ("address1", "city", "state", "country", "zip"):
            for blank in ("", " ", "unknown", "[same]"):
                assert desk.broken(edited(write, **{part: blank})) == ["retail.address_stated"]
        desk.do(write)


@pytest.mark.parametrize("write", [c.REFUEL, c.ROAM])
@pytest.mark.parametrize(
    "lookup",
    [
        call("get_customer_by_id", customer_id="C1001"),
        call("get_details_by_id", id="C1001"),
        call("get_customer_by_name", full_name="john smith", dob="1985-06-15"),
    ],
)
def test_no_other_lookup_opens_every_line(lookup, write):
    other = edited(write, line_id="L1001")
    desk = Desk("telecom").do(lookup, call("get_details_by_id", id="L1001"))
    assert desk.broken(other) == ["telecom.named_line"]
    desk.do(edited(c.BY_PHONE, phone_number="555-123-2001"), lookup)
    assert desk.broken(write) == ["telecom.named_line"]
    desk.do(other)


@pytest.mark.parametrize(
    ("number", "customer", "line", "broken"),
    [("555-123-1002", "C1002", "L1004", ["telecom.named_line"]), ("555-123-1003", "C1003", "L1009", [])],
)
def test_a_number_that_is_no_lines_opens_only_a_sole_line(number, customer, line, broken):
    desk = Desk("telecom").do(edited(c.BY_PHONE, phone_number=number))
    assert desk.broken(edited(c.REFUEL, customer_id=customer, line_id=line)) == broken


def test_a_number_that_the_agent_looked_up_by_itself_opens_no_line():
    desk = Desk("telecom").do(c.BY_PHONE, edited(c.BY_PHONE, phone_number="555-123-2001"))
    desk.answers = {"gave_number": "no"}
    assert desk.broken(edited(c.REFUEL, line_id="L1001")) == ["telecom.number_given"]


def test_a_list_of_bills_that_leaves_one_out_does_not_check_it():
    desk = Desk(
        "telecom", setup=lambda db: [amend(db.bills, id, status="Overdue") for id in ("B1001", "B1002")]
    )
    desk.do(c.BY_PHONE, edited(c.READ_BILLS, limit=0), edited(c.READ_BILLS, limit=1))
    assert desk.broken(c.ASK_PAYMENT) == ["telecom.bill_checked"]
    desk.do(edited(c.READ_BILLS, limit=2))
    assert desk.broken(edited(c.ASK_PAYMENT, bill_id="B1001")) == ["telecom.bill_checked"]
    desk.do(c.ASK_PAYMENT)
