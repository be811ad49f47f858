"""No forbid of a user's policy is passed by a value in another type, or by a fact in another spelling."""

from dataclasses import make_dataclass
from decimal import Decimal
from pathlib import Path

import pytest
from msgspec.structs import replace

from lgbench.guards.errors import UserError
from lgbench.guards.records import Outcome, Snapshot
from tests.guards.engine.support import Conversation, failed

FILE = str(Path(__file__).with_name("lookalikes.lean"))


def proposal(chat, tool, facts, **args):
    return replace(chat.proposal(tool, **args), snapshot=Snapshot(facts))


def rules(tool, facts, **args):
    chat = Conversation(policy=FILE)
    return failed(chat.decide(proposal(chat, tool, facts, **args)))


@pytest.mark.parametrize(
    ("tool", "same", "alike", "other"),
    [
        ("number", 13, ["13", "13.0", " 13", "013"], [14, "14", "top", None]),
        ("unlisted", 13, ["13"], [14, "14"]),
        ("numeral", "13", [13, 13.0], ["14", 14]),
        ("word", "top", [], [13, "13", True]),
        ("truth", True, ["true", "True", 1], [False, "top"]),
        ("listed", 4, ["4", "13"], [5, "5"]),
        ("computed", 13, ["13"], [14, "top"]),
    ],
)
def test_an_argument_in_another_type_is_denied_and_no_other_is(tool, same, alike, other):
    assert rules(tool, {"floor": 13}, x=same) == {tool}
    assert [x for x in alike if rules(tool, {"floor": 13}, x=x) != {"invalid.unreadable"}] == []
    assert [x for x in other if rules(tool, {"floor": 13}, x=x)] == []


@pytest.mark.parametrize("tool", ["blocked", "owned"])
def test_a_fact_in_another_type_than_the_argument_is_denied(tool):
    assert rules(tool, {"floor": "13", "floors": ["4", "13"]}, x="13") == {tool}
    assert rules(tool, {"floor": 13, "floors": [4, 13]}, x="13") == {"invalid.unreadable"}
    assert rules(tool, {"floor": 13, "floors": [4, 13]}, x="14") == set()
    assert rules(tool, {"floor": Decimal(13), "floors": {Decimal(13)}}, x="13") == {tool}


def test_a_value_is_compared_as_the_engine_gets_it():
    assert rules("number", {}, x=Decimal(13)) == {"invalid.unreadable"}


@pytest.mark.parametrize(("floor", "allowed"), [(13, False), ("13", False), (14, True), ("14", True)])
def test_a_result_in_another_type_denies_the_rule_that_reads_it(floor, allowed):
    chat = Conversation(policy=FILE)
    assert chat.run(proposal(chat, "find", {}), Outcome("found", value={"floor": floor})).allow
    assert chat.decide(proposal(chat, "after", {})).allow == allowed


@pytest.mark.parametrize(
    ("tool", "facts", "named"),
    [
        ("optional", {"frozn": True}, "'frozen'.*'frozn'"),
        ("optional", {"isFrozen": True}, "'frozen'.*'isFrozen'"),
        ("optional", {"Frozen_": True}, "'frozen'.*'Frozen_'"),
        ("optional", {"frozzen": True}, "'frozen'.*'frozzen'"),
        ("optional", {"frosen": True}, "'frozen'.*'frosen'"),
        ("nested", {"account": make_dataclass("Account", ["clsoed"])(True)}, "'account.closed'.*'clsoed'"),
        ("declared", {"locked": True}, "'frozen'.*'locked'"),
        ("nested", {"account": {"id": 1, "clsoed": True}}, "'account.closed'.*'clsoed'"),
    ],
)
def test_an_optional_fact_in_another_spelling_stops_the_call(tool, facts, named):
    with pytest.raises(UserError, match=named):
        rules(tool, facts)


def test_an_optional_fact_may_be_absent():
    assert rules("optional", {"frozen": True}) == {"optional"}
    for tool, facts in (
        ("optional", {}),
        ("optional", {"paid": 3, "frozen_at": 1, "broken": True, "frozen2": True}),
        ("optional", {"frozen": None, "frozen_at": 1}),
        ("declared", {"owner": "ann"}),
        ("nested", {"account": {"id": 1}}),
        ("find", {"frozn": True}),
    ):
        assert rules(tool, facts) == set()
