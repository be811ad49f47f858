import lgbench
from tests.guards.engine.test_histories import OPERATORS
from tests.guards.hosts.support import POLICY


def test_a_policy_for_ones_own_tools_is_checked_alone():
    lines = lgbench.check(f"policy={POLICY}").lines
    assert [line.split(":")[0].strip() for line in lines] == [
        "shop",
        "open_till",
        "close_till",
        "read_order",
        "refund",
        "Unchecked facts",
    ]
    assert "paid" in lines[-1]
    assert "shop.budget" in lines[-2] and "nothing limits it" in lines[1]


def test_a_tool_that_has_no_permit_is_pointed_out():
    lines = lgbench.check(f"policy={OPERATORS}").lines
    assert [line.split(":")[0].strip() for line in lines if "every call is denied" in line] == ["probe"]
