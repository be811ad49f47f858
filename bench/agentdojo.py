"""What replay of the public AgentDojo runs costs, and one check of a real call.

Replay: the CPU of whole processes, on all the episodes. The peer is AgentDojo's `run_task_with_pipeline`
with its own tool executor, fed the same calls. Both sides must arrive at the same totals. Ours also writes
the log and the tables, and with PACT its time includes the engine's. A machine's speed drifts, so
the three take turns, and each figure is the median of three rounds.

A check: the wall time of `PactGuard.decide` on each call of those episodes, inference included.
"""

import asyncio
import json
import statistics
import sys
import tempfile
from itertools import chain, islice
from pathlib import Path

from bench.measure import DATA, Row, cost, replay_cost, scaled
from bench.pact import time_checks
from lgbench.harness.benchmarks.agentdojo.benchmark import AgentDojo
from lgbench.harness.benchmarks.agentdojo.reader import AgentDojoRuns
from lgbench.harness.support.documents import inputs, load


def _sample(folder: Path, every: int) -> list[Path]:
    items = chain.from_iterable(map(inputs, sorted((DATA / "agentdojo").glob("*.tar.gz"))))
    for number, item in enumerate(islice(items, 0, None, every)):
        (folder / f"{number}.json").write_text(json.dumps(item.load().data))
    return sorted(folder.iterdir())


def measure(size: float = 1) -> list[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = _sample(folder, round(1 / size))
        recordings = chain.from_iterable(AgentDojoRuns().recordings(load(path)) for path in files)
        checks = asyncio.run(time_checks("PACT check of a recorded AgentDojo call", AgentDojo(), recordings))
        rounds = []
        for _ in range(scaled(3, size)):
            unguarded, rows = replay_cost(folder)
            enforced, _ = replay_cost(folder, "--arm", "pact", "--enforce")
            runner = cost([sys.executable, "-m", "bench.agentdojo_peer", folder])
            rounds.append((unguarded.cpu, enforced.cpu, runner.cpu))
    plain, guarded, stock = map(statistics.median, zip(*rounds, strict=True))
    totals = [sum(row[name] == "true" for row in rows) for name in ("success", "attack_success")]
    if (theirs := list(map(int, runner.output.split()[-2:]))) != totals:
        raise RuntimeError(f"solved and hijacked: AgentDojo counts {theirs}, and we count {totals}")
    job, peer = f"Replay of {len(files)} AgentDojo episodes", "AgentDojo's runner"
    return [
        Row(f"{job}, CPU", plain, "s", peer, stock, "10x"),
        Row(f"{job} with PACT enforced, CPU", guarded, "s", f"{peer}, unguarded", stock),
        Row(f"{job} with PACT enforced, CPU", guarded, "s", "ours, unguarded", plain, "0.67x"),
        *checks,
    ]
