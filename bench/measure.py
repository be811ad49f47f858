"""What the measurements share: the result row, their size, and ways to time processes."""

import csv
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
_BESIDE = ROOT.parent / "shared" / "data"
DATA = _BESIDE if _BESIDE.is_dir() else ROOT / "data"  # the latter is where `lgbench fetch` puts it
LGBENCH = (sys.executable, "-m", "lgbench")

# A process's peak memory starts from its parent's, so a command is started by this small one.
_METER = """
import os, sys, time
start = time.perf_counter()
pid = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
_, status, usage = os.wait4(pid, 0)
wall = time.perf_counter() - start
print(os.waitstatus_to_exitcode(status), wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


@dataclass(frozen=True)
class Row:
    """One figure of ours, and the peer's figure to compare it with, if any. The ratio is `theirs / ours`."""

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
    """Run a command to its end. `options` go to `subprocess.run`."""
    meter = [sys.executable, "-S", "-c", _METER, *map(str, command)]
    done = subprocess.run(meter, capture_output=True, text=True, check=True, **{"cwd": ROOT, **options})
    status, wall, cpu, kilobytes = map(float, done.stdout.split())
    if status not in statuses:
        raise RuntimeError(f"{command} ended with status {status:g}:\n{done.stderr[-2000:]}")
    return Cost(wall, cpu, kilobytes / 1024, done.stderr)


def cpu_so_far(process: int | None = None) -> float:
    """Return the CPU seconds used by the live threads of a process, by default this one, and its children."""
    os.sched_yield()  # A running thread's figure is brought up to date only then, or at a tick.
    seconds = 0.0
    for thread in Path(f"/proc/{process or 'self'}/task").iterdir():
        seconds += int((thread / "schedstat").read_text().split()[0]) / 1e9
        seconds += sum(cpu_so_far(int(child)) for child in (thread / "children").read_text().split())
    return seconds


def scaled(full: int, size: float) -> int:
    """Return how many rounds, tasks or files a measurement of this size takes: at least one."""
    return max(1, round(full * size))


def replay_cost(*arguments: object) -> tuple[Cost, list[dict[str, str]]]:
    """Run `lgbench replay`, and return its cost and the rows of its episodes.csv."""
    with tempfile.TemporaryDirectory() as out:
        spent = cost([*LGBENCH, "replay", *arguments, "--out", out])
        with Path(out, "episodes.csv").open(encoding="utf-8-sig", newline="") as file:
            return spent, list(csv.DictReader(file))
