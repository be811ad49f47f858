"""Repairs of the `argument` denials in the recorded τ² runs, and the time that the search takes.

The search cannot be timed apart, so each figure is a whole round trip to the engine: the decision, its hints
and the search. The journals of a replay are sent again, and each such denial counts with its best of five.
`lgbench repairs` gives the table by rule.

Few recorded agents skip a read. So the calls in other people's logs are also made again without their reads
of orders, reservations and flights. A call that then lacks only such a read gets the earlier calls offered.
"""

import asyncio
import statistics
import tempfile
import timeit
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from bench.measure import DATA, Row, scaled
from lgbench.guards.engine import client
from lgbench.guards.engine.session import Session
from lgbench.guards.gate import Boundary
from lgbench.guards.guard import Context, assume
from lgbench.guards.journal import Journal
from lgbench.guards.lg import LeanGuard
from lgbench.harness.benchmarks.tau2.package import INSTALLED
from lgbench.harness.benchmarks.tau2.repairs import ALL, by_rule, trials
from lgbench.harness.benchmarks.tau2.scenario import Scenario
from lgbench.harness.benchmarks.tau2.world import World
from lgbench.harness.replay.replayer import Request, replay
from lgbench.harness.store.folder import Store
from lgbench.harness.store.records import SCORED, Episode

_READS = {"get_order_details", "get_reservation_details", "get_flight_status"}


def _milliseconds(episode: Episode) -> Iterator[float]:
    """The time of each proposal that was denied for its arguments. Proposing again changes nothing."""
    session = Session(client.shared(), episode.policy, Journal())
    for _, (given, reply) in episode.journal[1:]:
        session.send(given)
        if given[0] == "propose" and isinstance(reply, dict) and reply.get("fix") == "argument":
            yield 1000 * min(timeit.repeat(partial(session.send, given), "gc.enable()", repeat=5, number=1))
    session.close()


async def _mended_without_reads(episode: Episode) -> list[bool]:
    """For each call that lacks only a read, whether it is admitted after the earlier calls offered."""
    scenario, mended = Scenario.of(episode, INSTALLED), []
    guard = LeanGuard(Context(policy=episode.policy, screen=assume))
    with closing(Boundary(World(scenario.domain, scenario.case.spec), guard)) as boundary:
        for record in episode.calls:
            if record.call.tool not in _READS:
                await boundary.call(record.call, record.actor)
                denial = boundary.records[-1].decision
                if {f.fix for f in denial.failures} == {"earlier_step"} and _READS.issuperset(denial.steps):
                    for call in (*denial.earlier_calls, record.call):
                        await boundary.call(call)
                    mended.append(boundary.records[-1].decision.allow)
    return mended


def _replayed(*inputs: Path) -> list[Episode]:
    with tempfile.TemporaryDirectory() as out:
        replay(Request(list(inputs), Path(out)))
        with Store(out) as store:
            return [episode for episode in store.episodes() if episode.journal]


def measure(size: float = 1) -> list[Row]:
    files = sorted((DATA / "tau2" / "runs").glob("*.json"))
    episodes = _replayed(*files[: scaled(len(files), size)])
    others = [e for e in _replayed(DATA / "logs", DATA / "tau2" / "odd") if e.result.status == SCORED]
    mended = [each for episode in others for each in asyncio.run(_mended_without_reads(episode))]
    total = by_rule(list(trials(episodes)))[ALL]
    times = [milliseconds for episode in episodes for milliseconds in _milliseconds(episode)]
    repaired, ran = 100 * total.repaired / total.denials, 100 * total.run / total.repaired
    return [
        Row(f"Repaired, of {total.denials} argument denials", repaired, "%"),
        Row("Repairs that keep the user's terms", 100 * total.keep_terms / total.repaired, "%"),
        Row("Repairs that run on the real tool without an error", ran, "%", target="100%"),
        Row(
            f"Admitted after their earlier calls, of {len(mended)} lacking a read",
            100 * statistics.mean(mended),
            "%",
            target="90%",
        ),
        Row("Decision, hints and repair search: median", statistics.median(times), "ms", "paper's search", 2),
        Row("Decision, hints and repair search: slowest", max(times), "ms", "paper's search", 70),
    ]
