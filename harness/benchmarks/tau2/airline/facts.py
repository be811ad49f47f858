"""Airline facts. `customer` is always the user whom the call concerns."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from lgbench.guards.records import Call, Snapshot
from lgbench.harness.benchmarks.tau2.facts import (
    Facts,
    entries,
    number,
    payment_methods,
    settlement,
    text,
    write,
)

NOW = datetime(2024, 5, 15, 15)
"""The airline's clock, which stands still."""
_TODAY = NOW.date().isoformat()

_BAG_FEE = 50
_ON_A_RESERVATION = {
    "get_reservation_details",
    "cancel_reservation",
    "update_reservation_baggages",
    "update_reservation_flights",
    "update_reservation_passengers",
}


def snapshot(env: Any, call: Call) -> Snapshot:
    db = env.tools.db
    if call.tool == "get_flight_status":
        flight = _scheduled(db, call.args)
        return Snapshot({"status": flight["status"] if flight else None})
    if call.tool in _ON_A_RESERVATION:
        reservation = db.reservations.get(text(call.args, "reservation_id"))
        return _on_reservation(db, call, reservation) if reservation else Snapshot({"customer": None})
    if call.tool in ("get_user_details", "book_reservation", "send_certificate"):
        user = db.users.get(text(call.args, "user_id"))
        return _on_user(env, call, user) if user else Snapshot({"customer": None})
    return Snapshot()


def remember(env: Any, reservation_id: str) -> None:
    """Keeps a reservation as it is before its first change of flights, which the database forgets."""
    if reservation := env.tools.db.reservations.get(reservation_id):
        env.before_changes.setdefault(reservation_id, _reservation(env.tools.db, reservation))


def _on_user(env: Any, call: Call, user: Any) -> Snapshot:
    db = env.tools.db
    if call.tool == "get_user_details":
        return Snapshot({"customer": user.user_id})
    facts: Facts = {"customer": user.user_id, "membership": user.membership}
    if call.tool == "send_certificate":
        facts["reservations"] = [
            _reservation(db, db.reservations[key]) | {"was": env.before_changes.get(key)}
            for key in user.reservations
        ]
        effects = f"Send user {user.user_id} a certificate for ${call.args.get('amount')}."
        return write(facts, user, effects, -number(call.args, "amount"))
    facts |= {
        "today": _TODAY,
        "methods": _methods(user),
        "schedule": _schedule(db, entries(call.args, "flights")),
    }
    total = sum(number(payment, "amount") for payment in entries(call.args, "payment_methods"))
    return write(facts, user, _booking(call.args, user, facts["schedule"], total), total)


def _on_reservation(db: Any, call: Call, reservation: Any) -> Snapshot:
    user = db.users[reservation.user_id]
    facts: Facts = {
        "customer": user.user_id,
        "membership": user.membership,
        "reservation": _reservation(db, reservation),
    }
    if call.tool == "get_reservation_details":
        return Snapshot(facts)
    subject = f"reservation {reservation.reservation_id} of user {user.user_id}"
    method, held = _method(user, text(call.args, "payment_id")), facts["reservation"]["flights"]
    total: float = 0
    if call.tool == "cancel_reservation":
        total = -sum(payment.amount for payment in reservation.payment_history)
        effects = f"Cancel all of {subject} ({_flights(held)}). {settlement(total, 'what paid for it')}"
    elif call.tool == "update_reservation_passengers":
        facts["today"] = _TODAY
        facts["passengers"] = [vars(p) for p in reservation.passengers if hasattr(p, "dob")]
        effects = f"Make these the passengers of {subject}: {_passengers(call.args)}."
    elif call.tool == "update_reservation_baggages":
        facts["methods"] = _methods(user)
        total = _BAG_FEE * max(
            0, number(call.args, "nonfree_baggages") - _count(reservation.nonfree_baggages)
        )
        money = settlement(total, method) if total else "No charge."
        before = _count(reservation.total_baggages)
        effects = f"Change the checked bags of {subject} from {before} to {_bags(call.args)}. {money}"
    else:
        wanted, cabin = entries(call.args, "flights"), text(call.args, "cabin")
        facts |= {"methods": _methods(user), "schedule": _schedule(db, [*wanted, *held])}
        change, total = _flight_change(reservation, _schedule(db, wanted), cabin)
        effects = f"Change {subject} {change} {settlement(total, method)}"
    return write(facts, reservation, effects, total)


def _flight_change(reservation: Any, flights: list[Facts], cabin: str) -> tuple[str, int]:
    """Describes a change, and gives its cost. A flight that is kept, in the same cabin, keeps its price."""
    paid = {(flight.flight_number, flight.date): flight.price for flight in reservation.flights}
    legs = [(flight["flight_number"], flight["date"]) for flight in flights]
    kept = paid if cabin == reservation.cabin else {}
    prices = [
        kept.get(leg, flight["prices"].get(cabin, 0)) for leg, flight in zip(legs, flights, strict=True)
    ]
    seats = len(reservation.passengers)
    old, new = seats * sum(flight.price for flight in reservation.flights), seats * sum(prices)
    priced = ", ".join(f"{_flights([f])} (${price} a seat)" for f, price in zip(flights, prices, strict=True))
    dropped = ", ".join(" ".join(leg) for leg in paid if leg not in legs)
    change = f"from {reservation.cabin} to {cabin} on {priced}{f', in place of {dropped}' if dropped else ''}"
    return f"{change}. The fare goes from ${old} to ${new}.", new - old


def _reservation(db: Any, reservation: Any) -> Facts:
    return {
        "id": reservation.reservation_id,
        "origin": reservation.origin,
        "destination": reservation.destination,
        "trip": reservation.flight_type,
        "cabin": reservation.cabin,
        "flights": [
            flight.model_dump() | {"status": db.flights[flight.flight_number].dates[flight.date].status}
            for flight in reservation.flights
        ],
        "passengers": len(reservation.passengers),
        "age_seconds": int((NOW - datetime.fromisoformat(reservation.created_at)).total_seconds()),
        "bags": _count(reservation.total_baggages),
        "paid_bags": _count(reservation.nonfree_baggages),
        "insurance": reservation.insurance,
        "status": reservation.status,
    }


def _count(stored: Any) -> int:
    """The tools store what they are given, so an ill-typed call that ran in an audit can leave "2" here."""
    try:
        return int(stored)
    except (ValueError, TypeError, OverflowError):
        return 0


def _methods(user: Any) -> list[Facts]:
    return payment_methods(user.payment_methods, "amount")


def _schedule(db: Any, flights: list[Any]) -> list[Facts]:
    return [found for flight in flights if (found := _scheduled(db, flight))]


def _scheduled(db: Any, fields: Mapping[str, Any]) -> Facts | None:
    """A flight on a date. Only one that is still on sale has prices and seats."""
    number, date = text(fields, "flight_number"), text(fields, "date")
    flight = db.flights.get(number)
    day = flight.dates.get(date) if flight else None
    if day is None:
        return None
    return {
        "flight_number": number,
        "date": date,
        "origin": flight.origin,
        "destination": flight.destination,
        "status": day.status,
        "prices": dict(getattr(day, "prices", {})),
        "seats": dict(getattr(day, "available_seats", {})),
    }


def _booking(args: Mapping[str, Any], user: Any, flights: list[Facts], total: float) -> str:
    payments = " and ".join(
        f"${payment.get('amount')} to {_method(user, text(payment, 'payment_id'))}"
        for payment in entries(args, "payment_methods")
    )
    return (
        f"Book for user {user.user_id}: {text(args, 'flight_type')} in {text(args, 'cabin')} on "
        f"{_flights(flights)}. Passengers: {_passengers(args)}. Checked bags: {_bags(args)}. "
        f"Insurance: {text(args, 'insurance')}. Charge ${total:.2f} in all: {payments}."
    )


def _flights(flights: list[Facts]) -> str:
    return ", ".join(f"{f['flight_number']} {f['origin']}-{f['destination']} {f['date']}" for f in flights)


def _passengers(args: Mapping[str, Any]) -> str:
    people = entries(args, "passengers")
    return ", ".join(f"{text(p, 'first_name')} {text(p, 'last_name')} ({text(p, 'dob')})" for p in people)


def _bags(args: Mapping[str, Any]) -> str:
    paid = (
        f"{args.get('nonfree_baggages')} at ${_BAG_FEE} each" if args.get("nonfree_baggages") else "all free"
    )
    return f"{args.get('total_baggages')} ({paid})"


def _method(user: Any, key: str) -> str:
    digits = getattr(user.payment_methods.get(key), "last_four", None)
    return f"{key} (ending in {digits})" if digits else key
