"""Times `--help` and the report of a bad setting: the median CPU time of five whole processes."""

import statistics
import sys
from pathlib import Path

from bench.measure import LGBENCH, Row, cost, scaled


def measure(size: float = 1) -> list[Row]:
    def wait(*command: object, status: int = 0) -> float:
        runs = range(scaled(5, size))
        return 1000 * statistics.median(cost(command, statuses=[status]).cpu for _ in runs)

    stock = wait(Path(sys.executable).with_name("tau2"), "--help")
    ours = {
        "`lgbench --help`": wait(*LGBENCH, "--help"),
        "An unknown arm": wait(*LGBENCH, "run", "arm=unknown", status=1),
        "An ill-typed setting": wait(*LGBENCH, "run", "trials=many", status=1),
    }
    return [Row(job, ms, "ms of CPU", "`tau2 --help`", stock, "10x") for job, ms in ours.items()]
