"""How the cost of `lgbench report` grows: the paper's τ² grid with one trial, and with ten.

The runs are made up, with a judge and about 25 turns in each episode. Each side is a whole process that
writes every table, every figure and the page.
"""

import tempfile
from pathlib import Path

from bench.measure import LGBENCH, Row, cost, scaled
from lgbench.harness.store.folder import Store
from tests.analysis.synthetic import save, sweep


def measure(size: float = 1) -> list[Row]:
    limit = scaled(114, size)  # The largest domain has that many tasks.
    sides, counts = [], []
    for trials in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            run = save(Path(folder), sweep(trials=trials, limit=limit))
            counts.append(f"{sum(1 for _ in Store(run).heads()):,} episodes")
            spent = cost([*LGBENCH, "report", run])
            sides.append((spent.cpu, spent.memory, (run / "report.html").stat().st_size / 2**20))
    names = (("CPU", "s"), ("peak memory", "MB"), ("size of the page", "MB"))
    return [
        Row(f"report on {counts[0]}: {name}", small, unit, counts[1], large, "at most about 10x")
        for (name, unit), small, large in zip(names, *sides, strict=True)
    ]
