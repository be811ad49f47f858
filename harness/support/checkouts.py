"""Remembers the checkouts that the user has named as `source`.

A stored run may be anybody's, and a checkout is code. So its `source` is used only if it is one of these.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from lgbench.guards.digest import digest
from lgbench.guards.engine.toolchain import cache_folder


def _mark(source: str | Path) -> Path:
    return cache_folder() / "checkouts" / digest(str(Path(source).expanduser().resolve()))


def files_digest(root: Path, paths: Iterable[Path]) -> str:
    """Hash files with their names under `root`, so that a copy elsewhere has the same hash."""
    return digest({path.relative_to(root).as_posix(): path.read_bytes() for path in paths})


def remember(source: str | Path) -> None:
    with suppress(OSError):
        (mark := _mark(source)).parent.mkdir(parents=True, exist_ok=True)
        mark.touch()


def is_remembered(source: object) -> bool:
    """Return whether `source` is the path of a folder that the user has named before."""
    with suppress(OSError, ValueError, RuntimeError):
        return isinstance(source, str) and _mark(source).exists() and Path(source).expanduser().is_dir()
    return False
