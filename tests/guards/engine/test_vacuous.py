"""A policy does not load if one of its conditions cannot mean what it seems to."""

from pathlib import Path

import pytest

from lgbench import Context, LeanGuard
from lgbench.guards.errors import UserError

FILE = Path(__file__).with_name("vacuous.lean")

NAMED = {
    "bad_numeral": 'never equals "13"',
    "bad_number": "never equals 13",
    "bad_loose": "two keys",
    "bad_item": "two keys",
    "bad_seen": "two keys",
    "bad_scoped": "two keys",
    "bad_request": "'wire' has no `resource`",
    "bad_past": "'peek' has no `resource`",
    "bad_mixed": "'wire' has no `resource`",
    "bad_quota": "'wire'",
    "bad_once": "'pay'",
    "bad_window": "seconds 600",
    "bad_previous": "seconds 5",
    "bad_start": "'acid'",
    "bad_equal": "'ACID'",
    "bad_member": "'b'",
    "bad_word": "'delete'",
    "bad_part": "'.com'",
}


def test_every_vacuous_condition_is_refused_with_its_cause_and_no_other_is():
    with pytest.raises(UserError) as refusal:
        LeanGuard(Context(), str(FILE))
    told = [line.removeprefix(f"{FILE}: rule ").partition(": ") for line in str(refusal.value).splitlines()]
    assert sorted(rule for rule, _, _ in told) == sorted(NAMED), refusal.value
    assert [message for rule, _, message in told if NAMED[rule] not in message] == []
