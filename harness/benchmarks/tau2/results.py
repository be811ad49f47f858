"""Compares a recorded result with a replayed one, in what matters to the audit and the grade."""

import math
from typing import Any

from lgbench.guards.records import Message, Outcome
from lgbench.harness.support.calls import data_of

# How every version of τ² begins the result of a call that failed.
_ERROR = "Error: "
# τ-bench v1 left a reservation's cabin as it was when its flights were changed.
_STALE_IN_FIRST_VERSION = "cabin"


def _same(then: Any, now: Any, first_version: bool) -> bool:
    if isinstance(then, dict) and isinstance(now, dict):
        shared = then.keys() & now.keys()
        # A version may add a field. A key with a digit is the id of a record, which must be on both sides.
        added = {key: value for key, value in (then | now).items() if key not in shared and value is not None}
        if added and not (first_version and shared and all(key.replace("_", "").isalpha() for key in added)):
            return False
        compared = shared - {_STALE_IN_FIRST_VERSION} if first_version else shared
        return all(_same(then[key], now[key], first_version) for key in compared)
    if isinstance(then, list) and isinstance(now, list):
        return len(then) == len(now) and all(
            _same(*pair, first_version) for pair in zip(then, now, strict=True)
        )
    if isinstance(then, int | float) and isinstance(now, int | float):
        return math.isclose(then, now, abs_tol=1e-6)
    return bool(then == now)


def agrees(recorded: Message, outcome: Outcome, first_version: bool = False) -> bool:
    """Say whether the results hold the same data, or are both errors, however a version words them."""
    then, now = recorded.text, outcome.text
    if then == now:
        return True
    if outcome.error:
        # What a write did before it failed depends on where it failed, which the first line shows.
        cause = now.partition("\n")[0].removeprefix(_ERROR).casefold()
        same_place = bool(cause) and cause in then.casefold()
        return same_place or (str(data_of(then)).startswith(_ERROR) and not outcome.changed_state)
    try:
        return _same(data_of(then), data_of(now), first_version)
    except (RecursionError, OverflowError):
        return False
