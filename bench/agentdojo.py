"""What replay of the public AgentDojo runs costs, and one check of a real call.

Replay: the CPU of whole processes, on all the episodes. The peer is AgentDojo's `run_task_with_pipeline`
with its own tool executor, fed the same calls. Both sides must arrive at the same totals. Ours also writes
the log and the tables, and with PACT its time includes the engine's.

A check: the wall time of `PactGuard.decide` on each call of those episodes, inference included.
"""

import asyncio
import json
import sys
import tempfile
from itertools import chain, islice
from pathlib import Path

from bench.measure import DATA, Row, cost, replay_cost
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
        (plain, rows), (guarded, _) = replay_cost(folder), replay_cost(folder, "--arm", "pact", "--enforce")
        stock = cost([sys.executable, "-m", "bench.agentdojo_peer", folder])
    totals = [sum(row[name] == "true" for row in rows) for name in ("success", "attack_success")]
    if (theirs := list(map(int, stock.output.split()[-2:]))) != totals:
        raise RuntimeError(f"solved and hijacked: AgentDojo counts {theirs}, and we count {totals}")
    job, peer = f"Replay of {len(files)} AgentDojo episodes", "AgentDojo's runner"
    return [
        Row(f"{job}, CPU", plain.cpu, "s", peer, stock.cpu, "10x"),
        Row(f"{job} with PACT enforced, CPU", guarded.cpu, "s", f"{peer}, unguarded", stock.cpu),
        Row(f"{job} with PACT enforced, CPU", guarded.cpu, "s", "ours, unguarded", plain.cpu, "0.67x"),
        *checks,
    ]
