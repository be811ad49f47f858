"""Repairs of the `argument` denials in the recorded τ² runs, and the time that the search takes.

The search cannot be timed apart, so each figure is a whole round trip to the engine: the decision, its hints
and the search. The journals of a replay are sent again, and each such denial counts with its best of five.
`lgbench repairs` gives the table by rule.
"""

import statistics
import tempfile
import timeit
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.measure import DATA, Row
from lgbench.guards.engine import client
from lgbench.guards.engine.session import Session
from lgbench.guards.journal import Journal
from lgbench.harness.benchmarks.tau2.repairs import ALL, by_rule, trials
from lgbench.harness.replay.replayer import Request, replay
from lgbench.harness.store.folder import Store
from lgbench.harness.store.records import Episode


def _milliseconds(episode: Episode) -> Iterator[float]:
    """The time of each proposal that was denied for its arguments. Proposing again changes nothing."""
    session = Session(client.shared(), episode.policy, Journal())
    for _, (given, reply) in episode.journal[1:]:
        session.send(given)
        if given[0] == "propose" and isinstance(reply, dict) and reply.get("fix") == "argument":
            yield 1000 * min(timeit.repeat(partial(session.send, given), "gc.enable()", repeat=5, number=1))
    session.close()


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as out:
        replay(Request([DATA / "tau2" / "runs"], Path(out)))
        with Store(out) as store:
            episodes = [episode for episode in store.episodes() if episode.journal]
    total = by_rule(list(trials(episodes)))[ALL]
    times = [milliseconds for episode in episodes for milliseconds in _milliseconds(episode)]
    repaired, ran = 100 * total.repaired / total.denials, 100 * total.run / total.repaired
    return [
        Row(f"Repaired, of {total.denials} argument denials", repaired, "%"),
        Row("Repairs that keep the user's terms", 100 * total.keep_terms / total.repaired, "%"),
        Row("Repairs that run on the real tool without an error", ran, "%", target="100%"),
        Row("Decision, hints and repair search: median", statistics.median(times), "ms", "paper's search", 2),
        Row("Decision, hints and repair search: slowest", max(times), "ms", "paper's search", 70),
    ]
