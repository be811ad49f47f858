"""Judges a repair's payment methods from τ²'s own database and tools, with nothing from the policy."""

from itertools import combinations

from lgbench.guards.records import Call
from lgbench.harness.benchmarks.tau2.package import INSTALLED
from lgbench.harness.benchmarks.tau2.scenario import Scenario
from lgbench.harness.benchmarks.tau2.world import World

_KEYS = ("payment_id", "payment_method_id", "id")
_MOST = {"certificate": 1, "gift_card": 3, "credit_card": 1}


def methods_of(args):
    payments = args.get("payment_methods", [args])
    return {entry[key] for entry in payments for key in _KEYS if key in entry}


def _world_before(episode, index):
    scenario = Scenario.of(episode, INSTALLED)
    world = World(scenario.domain, scenario.case.spec)
    for record in episode.calls[:index]:
        if record.executed and record.call.tool in scenario.domain.writes:
            world.run(record.call, record.actor)
    return world


def _can_book(wallet, named, price):
    own = [wallet[id] for id in named if id in wallet]
    mixes = (mix for size in range(1, 6) for mix in combinations(own, size))
    lawful = (
        mix for mix in mixes if all(sum(m.source == kind for m in mix) <= n for kind, n in _MOST.items())
    )
    return any(sum(getattr(method, "amount", price) for method in mix) >= price for mix in lawful)


def needless(episode, record, args):
    """Whether the offer `args` uses a method that the call did not name, though the named ones would do."""
    named, tool = methods_of(record.call.args), record.call.tool
    if methods_of(args) <= named:
        return False
    world = _world_before(episode, record.index)
    if tool == "book_reservation":
        price = sum(payment["amount"] for payment in args["payment_methods"])
        return _can_book(world.db.users[args["user_id"]].payment_methods, named, price)
    # The other tools refuse a method that cannot serve.
    (id,) = named
    return not world.run(Call(tool, args | {key: id for key in _KEYS if key in args})).error
