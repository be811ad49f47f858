"""How the cost of `lgbench report` grows: the paper's τ² grid with one trial, and with ten.

The runs are made up, with a judge and about 25 turns in each episode. Each side is a whole process that
writes every table, every figure and the page.
"""

import tempfile
from pathlib import Path

from bench.measure import LGBENCH, Row, cost
from tests.analysis.synthetic import save, sweep


def measure(limit: int | None = None) -> list[Row]:
    """`limit` keeps only the first tasks of each domain."""
    sides = []
    for trials in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            run = save(Path(folder), sweep(trials=trials, limit=limit))
            spent = cost([*LGBENCH, "report", run])
            sides.append((spent.cpu, spent.memory, (run / "report.html").stat().st_size / 2**20))
    names = (("CPU", "s"), ("peak memory", "MB"), ("size of the page", "MB"))
    return [
        Row(f"report on 4,170 episodes: {name}", small, unit, "41,700 episodes", large, "at most about 10x")
        for (name, unit), small, large in zip(names, *sides, strict=True)
    ]
