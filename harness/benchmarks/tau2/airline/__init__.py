"""τ²'s airline domain."""

from collections.abc import Iterator, Sequence
from typing import Any

from lgbench.guards.records import Call
from lgbench.harness.benchmarks.tau2.airline.facts import remember, snapshot
from lgbench.harness.benchmarks.tau2.airline.slips import SLIPS
from lgbench.harness.benchmarks.tau2.base import Domain
from lgbench.harness.benchmarks.tau2.facts import text
from lgbench.harness.benchmarks.tau2.plans import owner


class Airline(Domain):
    has_solo_mode = False
    family = "airline"
    tested_code = "90a4a826d13657630e0122f2"
    database_model = "FlightDB"
    snapshot = staticmethod(snapshot)
    slips = SLIPS

    def environment(self, task: Any = None, shared: bool = True, **variant: bool) -> Any:
        env = super().environment(task, shared, **variant)
        env.before_changes = {}
        return env

    def before_write(self, env: Any, call: Call) -> None:
        if call.tool == "update_reservation_flights":
            remember(env, text(call.args, "reservation_id"))

    def identify(self, env: Any, calls: Sequence[Call]) -> tuple[str, Call] | None:
        id = owner(calls, reservation_id=env.tools.db.reservations, user_id=env.tools.db.users)
        return (id, Call("get_user_details", {"user_id": id})) if id else None

    def lookups(self, db: Any, write: Call) -> Iterator[Call]:
        """A reservation that the agent has just booked is not read."""
        match write.tool, write.args:
            case _, {"reservation_id": str(reservation)} if reservation in db.reservations:
                yield Call("get_reservation_details", {"reservation_id": reservation})
            case "send_certificate", {"user_id": str(user)} if user in db.users:
                for reservation in db.users[user].reservations:
                    yield Call("get_reservation_details", {"reservation_id": reservation})
                    for flight in db.reservations[reservation].flights:
                        yield Call("get_flight_status", flight.model_dump(include={"flight_number", "date"}))
