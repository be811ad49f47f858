"""One decision through the Python API, against regopy and cedarpy.

All three get the same ten rules, compiled beforehand, and the same requests as Python dictionaries. Their
verdicts are compared before any is timed. The figure is wall time for one decision: the median of rounds in
which the three take turns. Ours includes the journal entry and, for a denial, its grounds.
"""

import asyncio
import json
import random
import statistics
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bench.measure import Row, scaled
from lgbench.guards.guard import Context
from lgbench.guards.lg import LeanGuard
from lgbench.guards.records import Call, Proposal, Snapshot

Request = dict[str, Any]
Decider = Callable[[list[Request]], list[bool]]

POLICY = Path(__file__)
FAULTS = [
    ("facts", "owner", "someone_else"),
    ("facts", "status", "pending"),
    ("args", "amount", 0),
    ("args", "amount", 9999),
    ("args", "method", "paypal_0"),
    ("args", "reason", "bored"),
    ("facts", "age", 31),
    ("facts", "frozen", True),
    ("facts", "refunded", True),
]


def _request(rng: random.Random, *, faulty: bool) -> Request:
    customer = f"customer_{rng.randrange(10**4)}"
    methods = [f"credit_card_{rng.randrange(10**7)}", f"gift_card_{rng.randrange(10**7)}"]
    request: Request = {
        "tool": "refund",
        "args": {
            "order": f"#W{rng.randrange(10**7)}",
            "amount": rng.randint(1, 200),
            "method": rng.choice(methods),
            "reason": rng.choice(["damaged", "late", "unwanted"]),
        },
        "facts": {
            "customer": customer,
            "owner": customer,
            "status": "delivered",
            "total": rng.randint(200, 900),
            "methods": methods,
            "age": rng.randint(0, 30),
            "frozen": False,
            "refunded": False,
        },
    }
    if faulty:
        part, key, value = rng.choice(FAULTS)
        request[part][key] = value
    return request


def _ours(runner: asyncio.Runner) -> Decider:
    async def decide(requests: list[Request]) -> list[bool]:
        guard = LeanGuard(Context(), str(POLICY.with_suffix(".lean")))
        return [
            (await guard.decide(Proposal(i, Call(r["tool"], r["args"]), Snapshot(r["facts"])))).allow
            for i, r in enumerate(requests)
        ]

    return lambda requests: runner.run(decide(requests))


def _regopy() -> Decider:
    import regopy

    interpreter = regopy.Interpreter()
    interpreter.add_module("refunds.rego", POLICY.with_suffix(".rego").read_text())
    bundle = interpreter.build(None, ["refunds/allow"])

    def decide(request: Request) -> bool:
        interpreter.set_input(regopy.Input(request))
        output = interpreter.query_bundle_entrypoint(bundle, "refunds/allow")
        return bool(json.loads(str(output))["expressions"][0])

    return lambda requests: list(map(decide, requests))


def _cedarpy() -> Decider:
    import cedarpy

    policies = cedarpy.PolicySet.from_str(POLICY.with_suffix(".cedar").read_text())
    entities = cedarpy.Entities.from_json_str("[]")

    def decide(request: Request) -> bool:
        query = {
            "principal": {"type": "Agent", "id": "assistant"},
            "action": {"type": "Action", "id": request["tool"]},
            "resource": {"type": "Order", "id": request["args"]["order"]},
            "context": {"args": request["args"], "facts": request["facts"]},
        }
        return bool(cedarpy.is_authorized(query, policies, entities).allowed)

    return lambda requests: list(map(decide, requests))


def _microseconds(decide: Decider, requests: list[Request]) -> float:
    return timeit.timeit(lambda: decide(requests), "gc.enable()", number=1) / len(requests) * 1e6


def measure(size: float = 1) -> list[Row]:
    rng, rounds = random.Random(0), scaled(15, size)
    rows = []
    with asyncio.Runner() as runner:
        sides = {"ours": _ours(runner), "regopy": _regopy(), "cedarpy": _cedarpy()}
        for verdict, faulty in ("allowed", False), ("denied", True):
            job = f"One decision, ten rules, {verdict}"
            requests = [_request(rng, faulty=faulty) for _ in range(500)]
            for name, decide in sides.items():
                if decide(requests) != [not faulty] * len(requests):
                    raise RuntimeError(f"{name} gives a wrong verdict")
            times = [[_microseconds(decide, requests) for decide in sides.values()] for _ in range(rounds)]
            medians = dict(zip(sides, map(statistics.median, zip(*times, strict=True)), strict=True))
            ours = medians.pop("ours")
            rows += [Row(job, ours, "µs", peer, theirs, "2x") for peer, theirs in medians.items()]
    return rows
