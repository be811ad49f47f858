"""A decision under temporal rules through the Python API, against dogwood-py's native authorizer.

Both get the same four rules, compiled beforehand, and the same seeded conversations, and must give the same
verdicts. Dogwood adds every request to its history, allowed or not, so ours runs as an audit, which does too.
The figure is the CPU time for a call, in all processes: the median of rounds in which the two take turns.
Ours decides, reserves and settles the call, journals all three, and gives the grounds of a denial.
"""

import asyncio
import random
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench.measure import Row, cpu_so_far, scaled
from lgbench.guards.guard import Context
from lgbench.guards.lg import LeanGuard
from lgbench.guards.records import Call, Outcome, Proposal, Snapshot

POLICY = Path(__file__)
LENGTHS = (20, 100, 400)

Play = Callable[[], list[bool]]


def conversation(rng: random.Random, length: int) -> list[Call]:
    """Invoices are read and paid. Now and then a step is left out, or an invoice comes again."""
    calls = [Call("log_in", {})]
    while len(calls) < length:
        invoice = f"invoice_{len(calls) - 2 * (rng.random() < 0.05)}"
        steps = [Call("read_invoice", {"invoice": invoice})] * (rng.random() > 0.05)
        steps.append(Call("pay", {"invoice": invoice, "amount": rng.randint(1, 8)}))
        calls += [Call("log_out", {}), *steps, Call("log_in", {})] if rng.random() < 0.05 else steps
    return calls[:length]


def _ours(runner: asyncio.Runner, conversations: list[list[Call]]) -> Play:
    guards = [LeanGuard(Context(), str(POLICY.with_suffix(".lean"))) for _ in conversations]

    async def play() -> list[bool]:
        verdicts = []
        for guard, calls in zip(guards, conversations, strict=True):
            for index, call in enumerate(calls):
                decision = await guard.decide(proposal := Proposal(index, call, Snapshot()))
                guard.reserve(proposal, decision)
                guard.settle(proposal, Outcome("done"))
                verdicts.append(decision.allow)
        return verdicts

    return lambda: runner.run(play())


def _dogwood(conversations: list[list[Call]]) -> Play:
    from dogwood.native import NativeAuthorizer

    sources = [POLICY.with_suffix(suffix).read_text() for suffix in (".dw", ".cedarschema")]
    authorizers = [NativeAuthorizer(*sources) for _ in conversations]
    who = 'Bills::Assistant::"assistant"', 'Bills::Account::"account"'
    return lambda: [
        authorizer.authorize_request(f"Bills::Action::{call.tool}", *who, call.args) == "Allow"
        for authorizer, calls in zip(authorizers, conversations, strict=True)
        for call in calls
    ]


def _timed(play: Play) -> tuple[list[bool], float]:
    start = cpu_so_far()
    verdicts = play()
    return verdicts, (cpu_so_far() - start) / len(verdicts) * 1e6


def measure(size: float = 1) -> list[Row]:
    rng, rows = random.Random(0), []
    with asyncio.Runner() as runner:
        for length in LENGTHS:
            times, allowed = [], []
            for _ in range(scaled(15, size)):
                calls = [conversation(rng, length) for _ in range(2 * max(LENGTHS) // length)]
                verdicts, spent = zip(
                    *(_timed(side(calls)) for side in (partial(_ours, runner), _dogwood)), strict=True
                )
                if verdicts[0] != verdicts[1]:
                    raise RuntimeError("dogwood-py's verdicts are not ours")
                times.append(spent)
                allowed += verdicts[0]
            ours, theirs = map(statistics.median, zip(*times, strict=True))
            job = f"A call in a conversation of {length}, {1 - statistics.mean(allowed):.0%} denied"
            rows.append(Row(job, ours, "µs of CPU", "dogwood-py", theirs, "2x"))
    return rows
