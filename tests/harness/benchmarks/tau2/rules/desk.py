"""The real tools and the real engine, with a few small records of our own in each database."""

import asyncio
from types import SimpleNamespace

from lgbench.guards.gate import Boundary
from lgbench.guards.guard import Context
from lgbench.guards.lg import LeanGuard
from lgbench.guards.records import Answer, Call
from lgbench.harness.benchmarks.tau2.domains import domain
from lgbench.harness.benchmarks.tau2.package import INSTALLED
from lgbench.harness.benchmarks.tau2.world import World

ADDRESS = {
    "address1": "1 Elm St",
    "address2": "",
    "city": "Ames",
    "state": "IA",
    "country": "USA",
    "zip": "50010",
}


def call(tool, **args):
    return Call(tool, args)


def edited(original, **args):
    return Call(original.tool, original.args | args)


def _person(id, methods, **more):
    cards = {"brand": "visa", "last_four": "4242"}
    return {
        "user_id": id,
        "name": {"first_name": id.title(), "last_name": "Test"},
        "address": ADDRESS,
        "email": f"{id}@example.com",
        "payment_methods": {
            key: {"id": key, "source": key.rpartition("_")[0], "balance": held, "amount": held, **cards}
            for key, held in methods.items()
        },
        **more,
    }


def _stock_retail(db):
    model = INSTALLED.load("domains.retail.data_model")
    prices = {"shirt": {"s1": 20.1, "s2": 25.2, "s3": 22, "s4": 100}, "shoe": {"h1": 50, "h2": 45}}
    for product, variants in prices.items():
        db.products[product] = model.Product(
            name=product,
            product_id=product,
            variants={
                id: {"item_id": id, "options": {"size": id}, "available": id != "s3", "price": price}
                for id, price in variants.items()
            },
        )
    wallets = {"ann": {"credit_card_1": 0, "paypal_2": 0, "gift_card_3": 5.1}, "bob": {"gift_card_9": 500}}
    for id, methods in wallets.items():
        db.users[id] = model.User(**_person(id, methods, orders=[]))
    for id, owner, status in [("#P", "ann", "pending"), ("#D", "ann", "delivered"), ("#B", "bob", "pending")]:
        db.orders[id] = model.Order(
            order_id=id,
            user_id=owner,
            address=ADDRESS,
            status=status,
            fulfillments=[],
            items=[
                {
                    "name": name,
                    "product_id": name,
                    "item_id": item,
                    "price": prices[name][item],
                    "options": {},
                }
                for name, item in [("shirt", "s1"), ("shoe", "h1")]
            ],
            payment_history=[
                {
                    "transaction_type": "payment",
                    "amount": 70.1,
                    "payment_method_id": next(iter(wallets[owner])),
                }
            ],
        )


# Each flight's route, date and status. FULL has one seat in each cabin.
FLIGHTS = {
    "OUT": ("AAA", "BBB", "2024-05-20", "available"),
    "LATER": ("AAA", "BBB", "2024-05-21", "available"),
    "FULL": ("AAA", "BBB", "2024-05-21", "available"),
    "BACK": ("BBB", "AAA", "2024-05-25", "available"),
    "AGAIN": ("AAA", "BBB", "2024-05-26", "available"),
    "HOME": ("BBB", "AAA", "2024-05-27", "available"),
    "AWAY": ("AAA", "CCC", "2024-05-20", "available"),
    "FLOWN": ("AAA", "BBB", "2024-05-10", "landed"),
    "LATE": ("AAA", "BBB", "2024-05-15", "delayed"),
    "OFF": ("AAA", "BBB", "2024-05-14", "cancelled"),
}
FARES = {"basic_economy": 50, "economy": 100, "business": 400}
ANN = {"first_name": "Ann", "last_name": "Test", "dob": "1990-01-01"}
CAL = {"first_name": "Cal", "last_name": "Smith", "dob": "1992-02-02"}


def legs(*numbers):
    return [{"flight_number": number, "date": FLIGHTS[number][2]} for number in numbers]


def reserve(db, id="R", flights=("OUT", "BACK"), **changes):
    """An uninsured economy round trip for two with one bag, booked by Ann two weeks ago."""
    held = [
        leg | {"origin": FLIGHTS[number][0], "destination": FLIGHTS[number][1], "price": 90}
        for number, leg in zip(flights, legs(*flights), strict=True)
    ]
    fields = {
        "reservation_id": id,
        "user_id": "ann",
        "origin": "AAA",
        "destination": "BBB",
        "flight_type": "round_trip",
        "cabin": "economy",
        "flights": held,
        "passengers": [ANN, CAL],
        "payment_history": [{"payment_id": "credit_card_1", "amount": 360}],
        "created_at": "2024-05-01T09:00:00",
        "total_baggages": 1,
        "nonfree_baggages": 0,
        "insurance": "no",
    }
    db.reservations[id] = INSTALLED.load("domains.airline.data_model").Reservation(**fields | changes)
    owner = db.users[db.reservations[id].user_id]
    owner.reservations = list(dict.fromkeys([*owner.reservations, id]))


def _stock_airline(db):
    model = INSTALLED.load("domains.airline.data_model")
    times = {
        f"{kind}_{end}_time_est": "12:00:00"
        for kind in ("scheduled", "actual", "estimated")
        for end in ("departure", "arrival")
    }
    for number, (origin, destination, date, status) in FLIGHTS.items():
        seats = dict.fromkeys(FARES, 1 if number == "FULL" else 9)
        day = {"status": status, "prices": FARES, "available_seats": seats, **times}
        db.flights[number] = model.Flight(
            flight_number=number, origin=origin, destination=destination, dates={date: day}, **times
        )
    wallet = {
        "credit_card_1": 0,
        "credit_card_2": 0,
        "gift_card_3": 30,
        "certificate_4": 150,
        "certificate_5": 100,
    }
    for id, methods in {"ann": wallet, "bob": {"gift_card_9": 5000}}.items():
        more = {"dob": "1990-01-01", "saved_passengers": [], "membership": "regular", "reservations": []}
        db.users[id] = model.User(**_person(id, methods, **more))
    reserve(db)


def amend(records, id, **changes):
    """Change one of telecom's lines or bills."""
    record = next(r for r in records if id in (getattr(r, "line_id", None), getattr(r, "bill_id", None)))
    for name, value in changes.items():
        setattr(record, name, type(record.status)(value) if name == "status" else value)


class Desk:
    """One conversation. The user says yes, and answers favourably except as in `answers`."""

    def __init__(self, name, *, reading="faithful", solo=False, setup=None, enforce=True):
        self.consent, self.answers = True, {}
        self.world = World(domain(name, solo), SimpleNamespace(initial_state=None))
        with self.world.writing():
            for prepare in filter(
                None, [{"retail": _stock_retail, "airline": _stock_airline}.get(name), setup]
            ):
                prepare(self.world.db)
        context = Context(policy=self.world.domain.policy(reading), screen=self._screen)
        self.boundary = Boundary(self.world, LeanGuard(context), enforce=enforce)

    async def _screen(self, proposal, questions, dialogue):
        return Answer(self.consent, {q.key: self.answers.get(q.key, q.options[0]) for q in questions})

    def decide(self, proposed):
        """Take a call along the whole path, and give the decision."""
        asyncio.run(self.boundary.call(proposed))
        return self.boundary.records[-1].decision

    def broken(self, proposed):
        return [failure.rule for failure in self.decide(proposed).failures]

    def do(self, *calls):
        """Make calls that must be admitted, and must work."""
        for proposed in calls:
            assert self.broken(proposed) == []
            assert not self.boundary.records[-1].error
        return self
