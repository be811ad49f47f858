"""Running the engine on its caller's core.

The two never work at once, and waking an idle core takes longer than a decision does. So the engine follows
the caller from core to core, and the caller gives way to it instead of going to sleep. Only speed depends on
this.
"""

import ctypes
import os
from contextlib import suppress
from pathlib import Path

# A PyDLL call keeps the GIL, which is cheaper than letting go of it for so short a time.
_this_core = getattr(ctypes.PyDLL(None), "sched_getcpu", lambda: -1)


class Follower:
    def __init__(self, pid: int) -> None:
        self._threads = Path(f"/proc/{pid}/task")
        self._core = -1

    def follow(self) -> None:
        """Move the process to the core of the calling thread."""
        if (core := _this_core()) != self._core:
            self._core = core
            with suppress(OSError):
                for thread in self._threads.iterdir():
                    os.sched_setaffinity(int(thread.name), (core,))
