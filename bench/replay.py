"""What replay of the public τ² runs costs, and one guarded write.

Against τ²: whole processes, on every file that `tau2 evaluate-trajs` does not abort on. It only grades; we
also judge each call, search for repairs and write the tables. Our time includes the engine's, and is the mean
of a run before the grader and one after. In a short run the grader gets one simulation of each file, and
then a seeded share of each, and the line through those two times is extended to all. Ours always gets all.

Scaling: the wall time of ten trials of all the files, with one job and with one for each core. Memory: the
peak of the largest process, for one trial and for ten, both in many files and in one.

A write: the median wall time from the proposal to the reservation, over the writes of the 278 reference
solutions. That is the snapshot, the decision, consent from a screen that answers at once, and the journal's
fsync. The journal is in the checkout, since a temporary folder may be in memory.
"""

import asyncio
import json
import os
import statistics
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from time import perf_counter

from bench.measure import DATA, ROOT, Row, cost, replay_cost, scaled
from lgbench.guards.basic import AllowAll
from lgbench.guards.gate import Boundary
from lgbench.guards.guard import Context, assume
from lgbench.guards.journal import FileJournal, Journal
from lgbench.guards.lg import LeanGuard
from lgbench.guards.records import Proposal
from lgbench.harness.benchmarks.tau2.benchmark import Tau2
from lgbench.harness.benchmarks.tau2.domains import domain
from lgbench.harness.benchmarks.tau2.world import World
from lgbench.harness.episode.setup import Arm, EpisodeSetup, Participants
from lgbench.harness.support.imports import keep_litellm_offline

RUNS = DATA / "tau2" / "runs"
SMALLEST = 0.05  # A smaller share is hardly more than one simulation of each file.
COPIES = 10


def _stock(files: Sequence[Path], size: float) -> tuple[int, float]:
    """Grade a seeded share of each file's simulations, at least one. Return their number and the CPU time."""
    with tempfile.TemporaryDirectory() as folder:
        copies, count = [Path(folder, path.name) for path in files], 0
        for path, copy in zip(files, copies, strict=True):
            results = json.loads(path.read_bytes())
            everything = results["simulations"]
            sample = Random(0).sample(everything, scaled(len(everything), size))
            copy.write_text(json.dumps(results | {"simulations": sample}), encoding="utf-8")
            count += len(sample)
        return count, cost([Path(sys.executable).with_name("tau2"), "evaluate-trajs", *copies]).cpu


def against_stock(files: Sequence[Path], size: float) -> list[Row]:
    # The stock grader aborts on an error that was worded by another version of pydantic.
    files = [path for path in files if b"errors.pydantic.dev" not in path.read_bytes()]
    keep_litellm_offline()
    before, episodes = replay_cost(*files)
    (few, least), (more, spent) = _stock(files, 0), _stock(files, max(size, SMALLEST))
    after, _ = replay_cost(*files)
    stock = least + (spent - least) * (len(episodes) - few) / (more - few)
    job, peer = f"Replay of {len(episodes)} simulations, CPU", f"`tau2 evaluate-trajs`, timed on {more}"
    return [Row(job, (before.cpu + after.cpu) / 2, "s", peer, stock, "100x")]


def _write_trials(path: Path, trials: Sequence[int], target: Path) -> Path:
    """Write a file's simulations again as other trials, since a replay reads a mere copy only once."""
    results = json.loads(path.read_bytes())
    results["simulations"] = [each | {"trial": trial} for trial in trials for each in results["simulations"]]
    target.write_text(json.dumps(results), encoding="utf-8")
    return target


def at_scale(files: Sequence[Path]) -> list[Row]:
    cores, largest = os.cpu_count() or 1, max(files, key=lambda path: path.stat().st_size)
    (once, _), (short, _) = replay_cost(*files), replay_cost(largest)
    with tempfile.TemporaryDirectory() as folder:
        many = [
            _write_trials(path, [n], Path(folder, f"{n}-{path.name}"))
            for n in range(COPIES)
            for path in files
        ]
        (serial, episodes), (parallel, _) = replay_cost(*many), replay_cost(*many, "--jobs", cores)
        long, in_one = replay_cost(_write_trials(largest, range(COPIES), Path(folder, "long.json")))
    job, tenth = f"Replay of {len(episodes):,} simulations", "a tenth of them"
    return [
        Row(f"{job}, `--jobs {cores}`", parallel.wall, "s", "one job", serial.wall, f"near {cores}x"),
        Row(f"{job}, CPU", serial.cpu, "s", tenth, once.cpu, "0.1x"),
        Row(f"{job}, peak memory", serial.memory, "MB", tenth, once.memory, "near 1x"),
        Row(
            f"Replay of {len(in_one):,} in one file, peak memory",
            long.memory,
            "MB",
            tenth,
            short.memory,
            "near 1x",
        ),
    ]


async def _write_times(journal: Callable[[int], Journal]) -> list[float]:
    benchmark, times = Tau2(), []
    cases = [case for name in benchmark.domains() for case in benchmark.cases(name).values()]
    for number, case in enumerate(cases):
        setup = EpisodeSetup(Arm("none", AllowAll), Participants("reference"))
        await benchmark.play(case.task, setup)
        assert setup.boundary
        world = World(domain(case.task.domain), case.spec)
        context = Context(policy=benchmark.policy(case.task.domain), screen=assume, journal=journal(number))
        boundary = Boundary(world, LeanGuard(context))
        for record in setup.boundary.records:
            start = perf_counter()
            admitted = await boundary.admit(record.call, record.actor)
            if record.changed_state and record.actor == "agent":
                times.append(perf_counter() - start)
            if isinstance(admitted, Proposal):
                boundary.settle(admitted, world.run(record.call, record.actor))
        boundary.close()
        context.journal.close()
    return times


def write_decision() -> list[Row]:
    with tempfile.TemporaryDirectory(dir=ROOT) as folder:
        times = {
            "in memory": asyncio.run(_write_times(lambda _: Journal())),
            "durable": asyncio.run(_write_times(lambda number: FileJournal(f"{folder}/{number}.jsonl"))),
        }
    return [
        Row(f"A τ² write with its snapshot, journal {kind}", 1e6 * statistics.median(seconds), "µs")
        for kind, seconds in times.items()
    ]


def measure(size: float = 1) -> list[Row]:
    files = sorted(RUNS.glob("*.json"))
    return [*against_stock(files, size), *at_scale(files[: scaled(len(files), size)]), *write_decision()]
