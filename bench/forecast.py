"""How far a forecast from a pilot of a tenth of the tasks is from what the rest of the sweep then uses.

The sweep is that of `bench.sweep`. Each pilot is a part of its episodes: the first tenth of each domain, as
`limit` gives, or every tenth task, as each of ten shards gives.
"""

import contextlib
import io
import math
import statistics
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from bench.endpoint import Server, obliging
from bench.measure import LGBENCH, Row, cost, scaled
from bench.sweep import RECORDINGS, SWEEP, with_own_tasks
from lgbench.harness.cli import call
from lgbench.harness.store.folder import Store
from lgbench.harness.store.records import Episode


def _errors(command: Sequence[str], pilot: list[Episode], rest: list[Episode]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as out, contextlib.redirect_stdout(io.StringIO()):
        with Store.create(out) as store:
            for episode in pilot:
                store.add(episode)
        rows = vars(call([*command, "dry_run=true", f"out={out}"]))["forecast"]
    used = [use for episode in rest for use in episode.usage if not use.shared]
    forecast, real = (
        sum(each.prompt_tokens + each.completion_tokens for each in some) for some in (rows, used)
    )
    ratios = {"requests": sum(row.requests for row in rows) / len(used), "tokens": forecast / real}
    return {name: 100 * abs(ratio - 1) for name, ratio in ratios.items()}


def _rows(model: str) -> list[Row]:
    with tempfile.TemporaryDirectory() as tasks, tempfile.TemporaryDirectory() as out:
        with Server(obliging(with_own_tasks(RECORDINGS[model], Path(tasks))), keep=False) as server:
            command = ["run", *SWEEP, *server.overrides, "preflight=false", f"tasks={tasks}"]
            cost([*LGBENCH, *command, f"out={out}"])
        episodes = list(Store(out).episodes())
        counts, place = Counter[str](), {}
        for task in dict.fromkeys(episode.task for episode in episodes):
            place[task] = counts[task.domain]
            counts[task.domain] += 1
        pilots = [{task for task in place if place[task] < math.ceil(counts[task.domain] / 10)}]
        pilots += [{task for task in place if place[task] % 10 == shard} for shard in range(10)]
        first, *shards = (
            _errors(
                command,
                [e for e in episodes if e.task in pilot],
                [e for e in episodes if e.task not in pilot],
            )
            for pilot in pilots
        )
    return [
        Row(f"Error in {name}, {model}'s {len(place)} conversations, {pilot}", error, "%", target="20%")
        for name in first
        for pilot, error in {
            "first tenth": first[name],
            "median shard": statistics.median(each[name] for each in shards),
            "worst shard": max(each[name] for each in shards),
        }.items()
    ]


def measure(size: float = 1) -> list[Row]:
    return [row for model in list(RECORDINGS)[: scaled(len(RECORDINGS), size)] for row in _rows(model)]
