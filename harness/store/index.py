"""Chooses which attempt at each episode counts, and orders them. It works on disk, so memory stays flat."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from lgbench.guards.errors import UserError
from lgbench.harness.store.log import Place
from lgbench.harness.store.records import SCORED, Mode, Task, Withdrawal

_Count = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]

_TABLE = """
    PRAGMA cache_size = -512;
    CREATE TABLE best (id TEXT PRIMARY KEY, kept, finished, source, series, position, rest, file, line, start)
"""
_ADD = """
    REPLACE INTO best SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10
    WHERE NOT EXISTS (SELECT 1 FROM best WHERE id = ?1 AND (kept, finished) > (?2, ?3))
"""


class _Status(Struct):
    status: str = SCORED


class Head(Struct, gc=False):
    """The fields of an episode that are needed to choose among its attempts and to order it."""

    id: str
    source: str
    position: _Count
    benchmark: str
    task: Task
    trial: _Count
    model: str
    arm: str
    mode: Mode
    result: _Status
    settings: str = ""
    input: str = ""
    finished: float = 0.0


def _row(place: Place, head: Head) -> tuple[object, ...]:
    ran = head.mode == "run"
    series = "\0".join([head.benchmark, head.model, head.arm, head.settings, head.task.domain] if ran else [])
    order = series.encode(), head.position, head.trial if ran else head.settings
    kept = ran and head.result.status == SCORED
    return head.id, kept, head.finished, head.source, *order, bytes(place.path), place.line, place.offset


def counting(attempts: Iterable[tuple[Place, Head]], withdrawals: Iterable[Withdrawal]) -> Iterator[Place]:
    """Yield the place of each episode's latest attempt. In a run, a failure never replaces a score."""
    try:
        with closing(sqlite3.connect("", check_same_thread=False)) as index:
            index.executescript(_TABLE)
            index.executemany(_ADD, (_row(place, head) for place, head in attempts))
            index.executemany(
                "DELETE FROM best WHERE id = ? AND finished = ?",
                ((withdrawal.episode, withdrawal.finished) for withdrawal in withdrawals),
            )
            for file, line, start in index.execute(
                "SELECT file, line, start FROM best ORDER BY source, series, position, rest, id"
            ):
                yield Place(Path(os.fsdecode(file)), line, start)
    except sqlite3.OperationalError as error:
        raise UserError(f"The log cannot be indexed ({error}). Make room in the temporary folder.") from None
