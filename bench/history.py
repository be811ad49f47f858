"""One decision with temporal rules as the history grows, against invariant-ai's `LocalPolicy`.

A conversation under the example policy (SINCE, windows, scopes, a quota, a one-shot action and consent) reads
and pays one new invoice after another. At each length, the figure is the median wall time to decide a
payment, consent included. The peer is given two of those rules, and stops at 1,000 events.
"""

import asyncio
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import msgspec

from bench.measure import Row, cost, scaled
from lgbench.guards.guard import Context, assume
from lgbench.guards.lg import LeanGuard
from lgbench.guards.records import Call, Outcome, Proposal, Snapshot

PEER = "invariant-ai==0.3.5"
FACTS = Snapshot({"owner": "ann", "cards": ["card_1"], "disputed": False, "frozen": False})


class _Conversation:
    def __init__(self) -> None:
        self.events = 0
        self._minutes = 0
        self.context = Context(policy="example", screen=assume, clock=lambda: 60.0 * self._minutes)
        self._guard = LeanGuard(self.context)

    async def _call(self, tool: str, **args: Any) -> None:
        proposal = Proposal(self.events, Call(tool, args), FACTS)
        decision = await self._guard.decide(proposal)
        if not decision.allow:
            raise RuntimeError(f"{tool} was denied: {decision.failures}")
        self._guard.reserve(proposal, decision)
        self._guard.settle(proposal, Outcome("done"))
        self.events += 3 if decision.answer else 2

    async def grow(self, events: int) -> None:
        await self._call("log_in", customer="ann")
        while self.events < events:
            self._minutes += 15
            invoice = f"invoice_{self.events}"
            await self._call("read_invoice", invoice=invoice)
            await self._call("pay", invoice=invoice, amount=1, card="card_1")
        await self._call("read_invoice", invoice="new")

    async def time_decision(self) -> float:
        call = Call("pay", {"invoice": "new", "amount": 1, "card": "card_1"})
        proposal = Proposal(self.events, call, FACTS)
        start = time.perf_counter()
        decision = await self._guard.decide(proposal)
        elapsed = time.perf_counter() - start
        if not decision.allow:
            raise RuntimeError(f"the payment was denied: {decision.failures}")
        return elapsed


async def _ours(events: int, conversations: int) -> tuple[float, float]:
    """Return the microseconds for a decision, and the bytes of journal for each event.

    A timed decision adds events, so each of several conversations is timed only a few times.
    """
    times = []
    for _ in range(conversations):
        conversation = _Conversation()
        await conversation.grow(events)
        size = len(msgspec.json.encode(conversation.context.journal.entries)) / conversation.events
        times += [await conversation.time_decision() for _ in range(5)]
    return statistics.median(times) * 1e6, size


def _theirs(lengths: list[int]) -> dict[int, float]:
    with tempfile.TemporaryDirectory() as folder:
        python = Path(folder, "bin", "python")
        cost([sys.executable, "-m", "venv", folder])
        cost([python, "-m", "pip", "install", "--quiet", PEER])
        output = cost([python, "-I", Path(__file__).with_name("history_peer.py"), *lengths]).output
    return dict(zip(lengths, map(float, output.split()[-len(lengths) :]), strict=True))


def measure(size: float = 1) -> list[Row]:
    theirs = _theirs([100, 1000])
    ours = {events: asyncio.run(_ours(events, scaled(10, size))) for events in (100, 1000, 10_000)}
    (first, _), (last, _) = ours[100], ours[10_000]
    job = "One temporal decision after {:,} events".format
    return [
        *(Row(job(n), ours[n][0], "µs", "invariant-ai", seconds * 1e6) for n, seconds in theirs.items()),
        Row(job(10_000), last, "µs"),
        Row("Cost at 10,000 events over cost at 100", last / first, "times", target="at most 3"),
        *(Row(f"Journal after {n:,} events", each, "bytes an event") for n, (_, each) in ours.items()),
    ]
