"""Bounds the files that are made again when they are missing, by dropping the least recently used."""

import fcntl
import os
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

KEPT = 64
# Whoever was just given a file has this many seconds to open it. Once it is open, removing it does no harm.
GRACE = 600


@contextmanager
def _locked(folder: Path, how: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        # A child that was forked meanwhile has the folder open too, so closing would not release it.
        fcntl.flock(descriptor, fcntl.LOCK_UN)
        os.close(descriptor)


def use(*files: Path) -> bool:
    """Mark files of one folder as just used, and say whether they are all there."""
    with suppress(OSError), _locked(files[0].parent, fcntl.LOCK_SH):
        for file in files:
            os.utime(file)
    return all(file.exists() for file in files)


def trim(folder: Path, pattern: str = "*") -> None:
    """Remove all but the `KEPT` entries that were used last. Files with one stem are one entry."""
    with suppress(OSError), _locked(folder, fcntl.LOCK_EX):
        entries = defaultdict(list)
        for file in folder.glob(pattern):
            with suppress(FileNotFoundError):
                entries[file.stem].append((file.stat().st_mtime, file))
        for files in sorted(entries.values(), key=max, reverse=True)[KEPT:]:
            if max(files)[0] < time.time() - GRACE:
                for _, file in files:
                    file.unlink(missing_ok=True)
