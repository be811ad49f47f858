"""Compares every cell of episodes.csv and calls.csv with the log."""

import csv
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lgbench.guards.wording import counted
from lgbench.harness.store.copies import Copies
from lgbench.harness.store.folder import TABLES, Store
from lgbench.harness.store.records import Episode
from lgbench.harness.store.tables import CALL_COLUMNS, EPISODE_COLUMNS, Row, call_rows, cell, episode_row
from lgbench.harness.store.verdicts import settled_episodes

_DECIMAL = re.compile(r"-?\d{1,20}(\.\d+([eE][-+]?\d+)?|[eE]-\d+)")
_LINE_END = re.compile(r"\r+\n?")


def _plain(text: str) -> str:
    """Return a cell without what a spreadsheet may change when it saves the file again."""
    if text in ("TRUE", "FALSE", "True", "False"):
        return text.lower()
    if _DECIMAL.fullmatch(text):
        return str(int(number)) if (number := float(text)).is_integer() else f"{number:.12g}"
    return _LINE_END.sub("\n", text).lstrip("'")


def _text(value: Any) -> str:
    return "" if value is None else _plain(str(cell(value)))


class _Table:
    """A published table. Each row is kept as its line number and a hash of each cell, to save memory."""

    def __init__(self, path: Path, ours: Sequence[str], keys: Sequence[str]) -> None:
        self.path, self.known, self._keys = path, set(ours), keys
        self.columns: list[str] = []
        self.faults: list[str] = []
        self.rows: dict[tuple[str, ...], array[int]] = {}
        with path.open(encoding="utf-8-sig", newline="") as file, ExitStack() as stack:
            stack.callback(csv.field_size_limit, csv.field_size_limit(2**31 - 1))
            reader = csv.reader(file)
            try:
                self.columns = list(map(_plain, next(reader, [])))
                places = [self.columns.index(name) for name in keys]
                for cells in filter(any, reader):
                    texts = [_plain(text) for text, _ in zip(cells, self.columns, strict=True)]
                    if (key := tuple(texts[place] for place in places)) in self.rows:
                        self.faults.append(f"{path}, line {reader.line_num}: the row is there twice")
                    self.rows.setdefault(key, array("q", [reader.line_num, *map(hash, texts)]))
            except (ValueError, csv.Error) as error:
                self.faults.append(f"{path}, line {reader.line_num}: not as lgbench writes it ({error})")

    def key(self, row: Row) -> tuple[str, ...]:
        return tuple(_text(row[name]) for name in self._keys)

    def differences(self, row: Row) -> Iterator[tuple[str, str]]:
        """Yield each column in which the table does not have this row of the log, with a message."""
        if (found := self.rows.get(key := self.key(row))) is None:
            named = ", ".join(f"{name} {text}" for name, text in zip(self._keys, key, strict=True))
            yield "", f"{self.path} lacks the row of {named}"
            return
        texts = {_text(column): _text(value) for column, value in row.items()}
        self.known.update(texts)
        for column, published in zip(self.columns, found[1:], strict=True):
            if hash(logged := texts.get(column, "")) != published:
                yield column, f"{self.path}, line {found[0]}: `{column}` is {logged!r:.100} in the log"


@dataclass
class Compared:
    """`rows` is the number of rows that were compared. `gaps` say what the comparison does not cover."""

    rows: int = 0
    faults: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)


def _rows(episode: Episode, table: _Table, copy_of: str = "") -> Iterable[Row]:
    return [episode_row(episode, copy_of)] if table.path.name == TABLES[0] else call_rows(episode)


def _differences(
    episode: Episode, copy_of: str, tables: Sequence[_Table]
) -> Iterator[tuple[_Table, str, str]]:
    for table in tables:
        for row in _rows(episode, table, copy_of):
            yield from ((table, column, message) for column, message in table.differences(row))


def _listed(store: Store, tables: Sequence[_Table]) -> set[str]:
    """Return the ids of the episodes that the tables must have.

    That is all of them, unless whole files joined the log after the tables were made, as in a merge.
    """
    everything = {head.id for head in store.heads()}
    if len(tables) < len(TABLES) or everything <= (listed := {key[0] for key in tables[0].rows}):
        return everything
    files = defaultdict[Path, set[str]](set)
    for path, episode in store.attempts():
        files[path] |= {episode.id} & everything
    explained = {id for ids in files.values() if ids <= listed for id in ids}
    return explained if explained == listed & everything else everything


def compare_tables(store: Store) -> Compared:
    """Compare the tables of a run with its log. Rows and columns may be in any order."""
    found, tables = Compared(), []
    shapes = (EPISODE_COLUMNS, ["episode"]), (CALL_COLUMNS, ["episode", "call"])
    for name, shape in zip(TABLES, shapes, strict=True):
        if (store.folder / name).exists():
            tables.append(_Table(store.folder / name, *shape))
        else:
            found.gaps.append(f"{name}, which is not there")
    listed, unlisted, copies = _listed(store, tables), 0, Copies()
    differing: dict[str, list[tuple[_Table, str, str]]] = {}
    positions: dict[str, int] = {}
    met: dict[str, list[tuple[_Table, tuple[str, ...]]]] = {}

    def compare(episode: Episode) -> list[tuple[_Table, str, str]]:
        if episode.mode == "run":
            episode.position = positions[episode.id]
        return list(_differences(episode, copies.copy_of(episode), tables))

    def accept(episode: Episode) -> None:
        met[episode.id] = [(table, table.key(row)) for table in tables for row in _rows(episode, table)]

    for episode in settled_episodes(store):
        if episode.id not in listed:
            unlisted += 1
            continue
        positions[episode.id] = len(positions)
        differing[episode.id] = compare(episode)
        accept(episode)
    differing = {id: kept for id, each in differing.items() if (kept := _in_our_columns(each))}

    # A merge or a resume may bring a later attempt at an episode, or a verdict, after the tables were made.
    outdated = 0
    for _, episode in store.attempts() if differing else ():
        if episode.id in differing and not _in_our_columns(compare(episode)):
            del differing[episode.id]
            accept(episode)
            outdated += 1

    messages = defaultdict[tuple[_Table, str], list[str]](list)
    for table, column, message in (each for own in differing.values() for each in own):
        messages[table, column].append(message)
    logged = {row for rows in met.values() for row in rows}
    for table in tables:
        found.rows += len(table.rows)
        messages[table, " damaged"] = table.faults
        messages[table, " extra"] = [
            f"{table.path}, line {row[0]}: the log has no such {'call' if key[1:] else 'episode'}"
            for key, row in table.rows.items()
            if (table, key) not in logged
        ]
        if others := [column for column in table.columns if column not in table.known]:
            found.gaps.append(f"the columns of {table.path.name} that the log lacks: {', '.join(others)}")
        if absent := sorted(table.known.difference(table.columns)):
            found.gaps.append(f"the log's columns that {table.path.name} lacks: {', '.join(absent)}")
    for first, *rest in filter(None, messages.values()):
        found.faults.append(first + f" (and {counted(len(rest), 'more row[s]')})" * bool(rest))
    if unlisted or outdated:
        found.gaps.append(
            f"the tables are older than the log. They lack {counted(unlisted, 'episode[s]')}, and show "
            f"{outdated} in an earlier state. Give the run's command again to renew them"
        )
    return found


def _in_our_columns(differences: Iterable[tuple[_Table, str, str]]) -> list[tuple[_Table, str, str]]:
    return [each for each in differences if not each[1] or each[1] in each[0].known]
