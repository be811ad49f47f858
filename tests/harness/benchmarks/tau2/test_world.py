import json
import warnings
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lgbench.guards.digest import digest
from lgbench.guards.records import Call
from lgbench.harness.benchmarks.tau2.base import REQUESTOR
from lgbench.harness.benchmarks.tau2.domains import DOMAINS, Domain, domain
from lgbench.harness.benchmarks.tau2.package import INSTALLED
from lgbench.harness.benchmarks.tau2.rows import Table, hashed
from lgbench.harness.benchmarks.tau2.tasks import case
from lgbench.harness.benchmarks.tau2.world import World
from tests.harness.benchmarks.tau2.support import benchmark, play

BLANK = {"id": "blank", "user_scenario": {"instructions": "Say hello."}}


def blank(name, **start):
    return World(domain(name), case(domain(name), BLANK | {"initial_state": start}).spec)


def stock_hash(db):
    tables = {name: dict(table) if isinstance(table, Table) else table for name, table in vars(db).items()}
    return type(db).model_construct(**tables).get_hash()


@pytest.mark.parametrize("name", DOMAINS)
def test_results_and_hashes_are_those_of_a_stock_environment(name):
    """The references of many tasks, one after another, so that many of their calls fail."""
    tasks = Random(1).sample(benchmark().tasks(name), 25)
    start = benchmark().cases(name)[tasks[0].id].spec
    world, stock = World(domain(name), start), INSTALLED.load(f"domains.{name}.environment").get_environment()
    untouched = stock.get_db_hash()
    if stock.user_tools:
        stock.user_tools.default_vpn_details = world.env.user_tools.default_vpn_details.model_copy()
    stock.set_state(None, start.initial_state and start.initial_state.initialization_actions, [])
    for record in (record for task in tasks for record in play(task).calls):
        call, requestor = record.call, REQUESTOR[record.actor]
        request = INSTALLED.load("data_model.message").ToolCall(
            name=call.tool, arguments=call.args, requestor=requestor
        )
        theirs, ours = stock.get_response(request), world.run(call, record.actor)
        assert (ours.text, ours.error) == (theirs.content, theirs.error)
    assert stock_hash(world.db) == stock.get_db_hash() != untouched
    assert stock_hash(blank(name).db) == untouched


def test_a_write_that_changes_nothing_is_told_from_one_that_does():
    world = blank("retail")
    user = next(iter(world.db.users.values()))
    args = {"user_id": user.user_id, **user.address.model_dump()}
    assert not world.run(Call("modify_user_address", args)).changed_state
    assert world.run(Call("modify_user_address", args | {"city": "Łódź"})).changed_state
    assert world.run(Call("modify_user_address", args)).changed_state
    assert world.state() == blank("retail").state()


def test_a_read_sees_its_own_episodes_writes_and_no_others():
    world = blank("retail")
    user = next(iter(world.db.users.values()))
    find = Call("find_user_id_by_name_zip", user.name.model_dump() | {"zip": user.address.zip})
    assert world.run(find).text == user.user_id
    world.run(Call("modify_user_address", {"user_id": user.user_id, **user.address.model_dump(), "zip": "0"}))
    assert world.run(find).error
    assert world.run(Call(find.tool, find.args | {"zip": "0"})).text == user.user_id
    assert blank("retail").run(find).text == user.user_id
    assert blank("retail").run(find, "user").error and blank("airline").run(find).error


@pytest.mark.parametrize("name", DOMAINS)
def test_a_row_is_hashed_by_all_that_the_reward_sees_of_it(name):
    env = blank(name).env
    for kit in filter(None, (env.tools, env.user_tools)):
        for table in vars(kit.db).values():
            rows = (
                table.values() if isinstance(table, Table) else table if isinstance(table, list) else [table]
            )
            for row in list(rows)[:40]:
                assert hashed(row) == digest(row.model_dump())


def test_a_number_of_another_type_is_a_change_as_it_is_for_the_reward():
    world = blank("airline")
    held = next(iter(world.db.reservations.values()))
    args = {"reservation_id": held.reservation_id, "nonfree_baggages": held.nonfree_baggages}
    args["payment_id"] = next(id for id in world.db.users[held.user_id].payment_methods if "card" in id)
    for bags in (held.total_baggages, float(held.total_baggages)):
        before = stock_hash(world.db) if isinstance(bags, float) else None
        changed = world.run(
            Call("update_reservation_baggages", args | {"total_baggages": bags})
        ).changed_state
        assert changed == (before is not None)
    with warnings.catch_warnings(action="ignore"):
        assert stock_hash(world.db) != before


def test_a_booking_that_fails_half_way_has_changed_state():
    world = blank("airline")
    number, date, price = next(
        (flight.flight_number, date, day.prices["economy"])
        for flight in world.db.flights.values()
        for date, day in flight.dates.items()
        if day.status == "available" and day.available_seats["economy"]
    )
    user, certificate = next(
        (user.user_id, id)
        for user in world.db.users.values()
        for id, method in user.payment_methods.items()
        if method.source == "certificate" and method.amount >= price
    )
    booking = {
        "user_id": user,
        "origin": "AAA",
        "destination": "BBB",
        "flight_type": "one_way",
        "cabin": "economy",
        "flights": [{"flight_number": number, "date": date}],
        "passengers": [{"first_name": "A", "last_name": "B", "dob": "2000-01-01"}],
        "payment_methods": [{"payment_id": certificate, "amount": amount} for amount in (price - 1, 1)],
        "total_baggages": 0,
        "nonfree_baggages": 0,
        "insurance": "no",
    }
    outcome = world.run(Call("book_reservation", booking))
    assert outcome.error and outcome.changed_state
    assert certificate in blank("airline").db.users[user].payment_methods


def test_a_new_bill_has_the_same_id_in_every_world():
    def bills():
        world = blank("telecom")
        drafts = {bill.customer_id for bill in world.db.bills if bill.status == "Draft"}
        customer = next(c for c in world.db.customers if c.line_ids and c.customer_id not in drafts)
        who, before = {"customer_id": customer.customer_id}, len(customer.bill_ids)
        world.run(Call("refuel_data", who | {"line_id": customer.line_ids[0], "gb_amount": 1.0}))
        listed = json.loads(world.run(Call("get_bills_for_customer", who)).text)
        assert len(listed) == before + 1
        return listed

    assert bills() == bills()


def test_breaking_one_vpn_leaves_the_next_alone():
    broken = blank(
        "telecom", initialization_actions=[{"env_type": "user", "func_name": "break_vpn", "arguments": {}}]
    )
    world = blank("telecom")
    for each in (broken, world):
        each.run(Call("connect_vpn", {}), "user")
    speeds = [each.env.user_tools.device.vpn_details.server_performance for each in (broken, world)]
    assert speeds == ["poor", "excellent"]


def test_initialization_data_reaches_only_its_own_world():
    user = next(iter(blank("retail").db.users))
    world = blank(
        "retail", initialization_data={"agent_data": {"users": {user: {"email": "new@example.com"}}}}
    )
    lookup = Call("find_user_id_by_email", {"email": "new@example.com"})
    assert world.run(lookup).text == user
    assert blank("retail").run(lookup).error


def test_retail_has_upstreams_item_tool():
    world = blank("retail")
    id, variant = next(iter(next(iter(world.db.products.values())).variants.items()))
    assert json.loads(world.run(Call("get_item_details", {"item_id": id})).text) == variant.model_dump()
    assert world.run(Call("get_item_details", {"item_id": "0"})).error
    assert sum(len(domain(name).tools) for name in DOMAINS) == 43


@pytest.mark.parametrize(
    ("expression", "answer"),
    [
        ("2 ** 10", "1024.0"),
        ("10**400 / 10**399", "10.0"),
        ("1 / 0 ** 2", "Error: division by zero"),
        ("9**9**9**9", "Error: the result is out of range"),
        ("9**((10**30 + 10**12) - 10**30) + 1/0", "Error: the result is out of range"),
    ],
)
def test_calculate_always_returns(expression, answer):
    assert blank("retail").run(Call("calculate", {"expression": expression})).text == answer


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=120)
@given(st.data())
def test_a_spoiled_argument_reaches_no_other_world(data):
    name = data.draw(st.sampled_from(DOMAINS))
    spec = data.draw(st.sampled_from([each.spec for each in benchmark().cases(name).values()]))
    world = World(domain(name), spec)
    start = world.state()
    for action in spec.evaluation_criteria.actions or []:
        key = data.draw(st.sampled_from([*action.arguments, "requestor"]))
        call, before = Call(action.name, action.arguments | {key: data.draw(VALUES)}), world.state()
        outcome = world.run(call, "user" if action.requestor == "user" else "agent")
        assert outcome.changed_state == (world.state() != before)
    assert World(domain(name), spec).state() == start


def test_a_domain_with_no_folder_of_ours_gets_the_defaults():
    mock = Domain("mock")
    task = case(mock, BLANK).spec
    world, create = World(mock, task), Call("create_task", {"user_id": "user_1", "title": "Write"})
    assert "create_task" in mock.writes & mock.tools.keys() and mock.instructions
    assert world.snapshot(create).facts["users[user_id]"]["tasks"] == ["task_1"]
    assert world.run(create).changed_state and world.state() != World(mock, task).state()
