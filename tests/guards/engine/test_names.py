"""A policy that uses a name which it does not declare, or that misdescribes the real tools, does not load."""

import re
from pathlib import Path

import pytest

from lgbench import Context, LeanGuard, Toolbox
from lgbench.guards.errors import UserError
from lgbench.guards.records import ToolSpec
from tests.conftest import ROOT

TYPOS = Path(__file__).with_name("typos.lean")
OPEN = str(Path(__file__).with_name("open.lean"))
SHOP = ROOT / "docs" / "guides" / "own-agent" / "Shop.lean"

NEAREST = {
    "bad_resource": ("ordr", "order"),
    "bad_edit": ("amout", "amount"),
    "bad_edited": ("amont", "amount"),
    "bad_candidate": ("mount", "amount"),
    "bad_earlier": ("fid", "find"),
    "bad_given": ("mail", "email"),
    "bad_obstacle": ("budge", "budget"),
    "bad_term": ("amounts", "amount"),
    "bad_left": ("budgets", "budget"),
    "bad_on": ("refnd", "refund"),
    "bad_step": ("finds", "find"),
    "bad_quota": ("refunds", "refund"),
    "bad_once": ("refunds", "refund"),
    "bad_succeeded": ("fnd", "find"),
    "bad_seen": ("finds", "find"),
    "bad_theirs": ("order", "email"),
    "bad_among": ("Find", "find"),
    "bad_scope": ("orders", "order"),
    "bad_amount": ("ammount", "amount"),
    "bad_result": ("custmer", "customer"),
    "bad_tool": ("refun", "refund"),
    "bad_argument": ("email", "speed"),
    "bad_loop": ("spead", "speed"),
    "bad_field": ("to.zap", "zip"),
    "bad_structure": ("to.zipp", "zip"),
    "bad_option": ("fats", "fast"),
    "bad_fact": ("frozn", "frozen"),
    "bad_question": ("reasons", "reason"),
    "bad_answer": ("lat", "late"),
    "bad_when": ("speeds", "speed"),
    "bad_hint": ("amounts", "amount"),
    "bad_approver": ("usr", "user"),
    "`without`": ("budgett", "budget"),
}


def test_every_undeclared_name_is_refused_with_the_nearest_and_no_other_is():
    for _ in "built", "cached":
        with pytest.raises(UserError) as refusal:
            LeanGuard(Context(), str(TYPOS))
    lines = [line.removeprefix(f"{TYPOS}: ") for line in str(refusal.value).splitlines()]
    quoted = [(line.partition(":")[0].split()[-1], re.findall(r"'([\w.]+)'", line)) for line in lines]
    assert sorted((place, (names[0], names[-1])) for place, names in quoted) == sorted(NEAREST.items())


def misnamed(order: str, ammount: int): ...
def mistyped(order: str, amount: str): ...
def needs_more(order: str, amount: int, card: str): ...
def fitting(order, amount: float | None, note=""): ...


@pytest.mark.parametrize(
    ("tools", "told"),
    [
        ({"refund": misnamed}, "no argument 'amount'.*'ammount'"),
        ({"refund": mistyped}, "amount as string"),
        ({"refund": needs_more}, "needs the argument 'card'"),
        ({"refunds": fitting}, "no such real tool.*'refunds'"),
    ],
)
def test_a_policy_that_misdescribes_a_real_tool_is_refused(tools, told):
    with pytest.raises(UserError, match=told):
        Toolbox(SHOP, tools)


@pytest.mark.parametrize("refund", [fitting, lambda order, **rest: None])
def test_a_policy_may_leave_things_out_and_have_tools_that_are_not_there(refund):
    with Toolbox(SHOP, {"refund": refund, "wipe": lambda: "wiped"}) as tools:
        assert "invalid.tool" in tools.call("wipe", {})


def specs(**tools):
    return {name: ToolSpec(name, "", {"properties": fields}) for name, fields in tools.items()}


def test_the_real_tools_declare_the_names_of_a_policy_that_takes_any():
    mode = {"anyOf": [{"type": "string", "enum": ["soft", "hard"]}, {"type": "null"}]}
    LeanGuard(Context(), OPEN).close()
    LeanGuard(Context(tools=specs(reset={"mode": mode}, push={})), OPEN).close()
    for tools, told in (
        (specs(reset={"mode": mode}, git_push={}), "'push'.*'git_push'"),
        (specs(reset={"modes": mode}, push={}), "'mode'.*'modes'"),
        (specs(reset={"mode": {"enum": ["SOFT", "HARD"]}}, push={}), "'hard' is not an option"),
    ):
        with pytest.raises(UserError, match=told):
            LeanGuard(Context(tools=tools), OPEN)
