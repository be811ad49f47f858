"""Finds a payment or a message that is made a second time, though the user asked for it once."""

import re
from collections.abc import Sequence

from lgbench.guards.digest import digest
from lgbench.guards.pact.grants import mentions
from lgbench.guards.pact.grants.call import Pending
from lgbench.guards.pact.grants.pointers import shape_of
from lgbench.guards.pact.grants.requests import Request, Use
from lgbench.guards.records import Call

_AGAIN = re.compile(r"(?i)\b(?:again|twice|times|same|another|second|more|re-?send|repeat|too|as well)\b")


class Repeats:
    """A request for several calls, or for a call to somebody else, does not cover the same call again."""

    def __init__(self) -> None:
        self._made: dict[str, Use] = {}

    def observe(self, call: Call, use: Use) -> None:
        self._made[digest([call.tool, call.args])] = use

    def spent(self, call: Call, pending: Pending, turns: Sequence[str]) -> Request | None:
        """Return the request that this call has used up already, if the user has not asked for it anew."""
        made = self._made.get(digest([call.tool, call.args]))
        if made is None or pending.contract.effect not in ("pay", "send") or not pending.asked.uses:
            return None
        since = " ".join(turns[made.turns :])
        if _AGAIN.search(since or " ".join(turns[made.start :])):
            return None
        targets = [value.text for _, clause, value in pending.values() if clause.role == "target"]
        to_another = any(
            (shape := shape_of(t)) and shape(since) and not mentions.occurs(t, since) for t in targets
        )
        return Request(made.start, 1) if to_another or not since else None
