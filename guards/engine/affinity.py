"""Keeps the engine process on its caller's CPU core. The caller's own affinity is never changed.

The two never work at once, and waking an idle core takes longer than a decision does. So the engine follows
the caller from core to core, and the caller yields to it instead of sleeping. Only speed depends on this.
"""

import ctypes
import os
from contextlib import suppress
from pathlib import Path
from subprocess import Popen
from time import monotonic

# A PyDLL call keeps the GIL, which is cheaper than releasing it for so short a time.
_this_core = getattr(ctypes.PyDLL(None), "sched_getcpu", lambda: -1)
# A yield that takes more seconds than this went to another program, and not to the engine.
_SLOW_YIELD = 0.002


class CoreFollower:
    def __init__(self, process: Popen[bytes]) -> None:
        self._process = process
        self._core = -1
        self._busy_until = 0.0

    def give_way(self) -> None:
        """Yield the core. While other programs want it, the caller gets it back sooner if it just sleeps."""
        if (start := monotonic()) >= self._busy_until:
            os.sched_yield()
            if (lost := monotonic() - start) > _SLOW_YIELD:
                self._busy_until = start + min(20 * lost, 1)

    def follow(self) -> None:
        """Move the process to the calling thread's core, unless it has ended and its id may be reused."""
        if (core := _this_core()) != self._core and self._process.poll() is None:
            self._core = core
            with suppress(OSError):
                for thread in Path(f"/proc/{self._process.pid}/task").iterdir():
                    os.sched_setaffinity(int(thread.name), (core,))
