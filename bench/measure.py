"""What every measurement shares."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
_BESIDE = ROOT.parent / "shared" / "data"
DATA = _BESIDE if _BESIDE.is_dir() else ROOT / "data"  # the latter is where `lgbench fetch` puts it
LGBENCH = (sys.executable, "-m", "harness")


@dataclass(frozen=True)
class Row:
    """One figure of ours, and the figure that it is held against, if any. The ratio is `theirs / ours`."""

    job: str
    ours: float
    unit: str
    peer: str = ""
    theirs: float | None = None
    target: str = ""


@dataclass(frozen=True)
class Cost:
    """Seconds and peak megabytes of a whole process, with the children that it waited for."""

    wall: float
    cpu: float
    memory: float
    output: str


def cost(command: Sequence[object], *, statuses: Sequence[int] = (0,), **options: Any) -> Cost:
    """Run a command to its end. `options` go to `subprocess.Popen`."""
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=log, stderr=log, **{"cwd": ROOT, **options}
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        output = log.read()
    if process.returncode not in statuses:
        raise RuntimeError(f"{command} ended with status {process.returncode}:\n{output[-2000:]}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)
