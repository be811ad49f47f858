"""Builds the tables of each study. A function computes a table's rows, and catalogue.yaml lays them out."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import msgspec
import pandas as pd

from lgbench.analysis.study import ALL, Study
from lgbench.analysis.table import Column, Table
from lgbench.analysis.tables import (
    attacks,
    causes,
    denials,
    general,
    labelled,
    policy,
    ranking,
    recordings,
    worth,
)
from lgbench.analysis.tables.common import Rows
from lgbench.analysis.tables.notes import note_counts, study_notes
from lgbench.analysis.tables.own import own_table
from lgbench.analysis.tracing import Remark
from lgbench.guards.wording import counted
from lgbench.harness.store.reporting import COMMON_TABLES


class Layout(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An entry of catalogue.yaml. `paper_note` and `citation` are shown only beside published figures."""

    title: str
    columns: list[Column]
    notes: list[str] = []
    number: int = 0  # of the table in LEANGUARD
    supply: str = ""  # a command that gives the table some data
    only_if_varied: list[str] = []  # columns that are hidden if all their values are equal
    grouped_by: list[str] = []  # columns whose values become headings
    not_in_terminal: list[str] = []
    most_in_terminal: int | None = None  # rows
    terse_in_terminal: bool = False  # only ranked rows, rates with no intervals, and the first note
    paper_note: str = ""
    citation: str = (
        "Paper: Sankar et al. 2026, arXiv 2611.02332, on five live Qwen models; not our measurement."
    )

    @property
    def numbered_title(self) -> str:
        return f"Table {self.number}. {self.title}" if self.number else self.title


_MOST_PAIRS, _MOST_ROWS = 12, 24
CATALOGUE = msgspec.convert(
    msgspec.yaml.decode(Path(__file__).with_name("catalogue.yaml").read_bytes())["tables"], dict[str, Layout]
)
# Each table's rows come from the function of its name, which takes a study and the study's comparisons.
_ROWS: dict[str, Callable[[Study, pd.DataFrame], Rows]] = {
    kind: getattr(module, kind)
    for module in (attacks, causes, denials, general, labelled, policy, ranking, recordings, worth)
    for kind in CATALOGUE.keys() & vars(module)
}


def _study_tables(study: Study, comparisons: pd.DataFrame) -> Iterator[Table]:
    sentences, counts = study_notes(study, comparisons), note_counts(study)
    for kind in dict.fromkeys((*study.reporting.tables, *COMMON_TABLES)):
        layout, rows = CATALOGUE[kind], list(_ROWS[kind](study, comparisons))
        hidden = [key for key in layout.only_if_varied if len({row[key] for row in rows}) < 2]
        columns = [
            Column(c.key, c.header.format_map(sentences), c.kind)
            for c in layout.columns
            if c.key not in hidden
        ]
        notes: list[str] = [Remark.of(note.format_map(sentences), counts) for note in layout.notes]
        if any(key.startswith("paper_") for row in rows for key in row):
            notes += [layout.paper_note, layout.citation]
        title = layout.numbered_title if study.in_paper else layout.title
        yield replace(Table.of(rows, columns, *notes), kind=kind, title=title, grouped_by=layout.grouped_by)
    for kind, declared in study.reporting.own_tables.items():
        yield replace(own_table(study, declared, sentences), kind=kind, title=declared.title or kind)


def _with_headlines(study: Study, tables: list[Table]) -> Iterator[Table]:
    """Rank the headline tables. `paired` is not one of them if another already shows the differences.

    Of several recorded models, the leaderboard takes the place of the tables that pool their domains.
    """
    kinds = list(study.reporting.headline or ("summary", "bounds", *study.reporting.own_tables, "paired"))
    if any(c.kind == "points" for t in tables if t.kind in set(kinds) - {"paired"} for c in t.columns):
        kinds = [kind for kind in kinds if kind != "paired"]
    if len(study.models) > 1 and any(table.kind == "leaderboard" for table in tables):
        few = sum(len(table.frame) for table in tables if table.kind == "paired") <= _MOST_PAIRS
        replaced = ("violations", "summary", *(() if few else ("paired",)))
        kinds = ["leaderboard", *(kind for kind in kinds if kind not in replaced)]
    kinds += ["other_guard", "unchecked", "labelled_rules", "labelled_episodes", "disagreements"]
    for table in tables:
        rank = kinds.index(table.kind) + 1 if table.kind in kinds else 0
        yield replace(table, study=study.name, source=study.caption, headline=rank)


def build_tables(studies: Iterable[Study], comparisons: pd.DataFrame) -> dict[str, Table]:
    """Return the tables by name: the catalogue's in its order, and a benchmark's own first if they headline.

    If the papers measured one of the benchmarks, a table of theirs with no data names a command to run.
    """
    studies, tables = list(studies), list[Table]()
    for study in studies:
        built = _study_tables(study, comparisons[comparisons.study == study.name])
        tables += _with_headlines(study, [table for table in built if len(table.frame)])
    filled = {table.kind for table in tables}
    for kind, layout in CATALOGUE.items():
        if layout.supply and kind not in filled and any(study.in_paper for study in studies):
            note = f"These runs have no data for it. To supply some: {layout.supply}"
            tables.append(Table(pd.DataFrame(), [], [note], kind, layout.numbered_title))
    places = {kind: place for place, kind in enumerate(CATALOGUE)}
    tables.sort(key=lambda table: places.get(table.kind, -1 if table.headline else len(places)))
    return {table.name: table for table in tables}


def headlines(tables: Iterable[Table]) -> list[Table]:
    """Return the headline tables, study by study."""
    return sorted((t for t in tables if t.headline), key=lambda table: (table.study, table.headline))


def brief(table: Table) -> Table:
    """Shorten a table for the terminal: drop the lesser columns, and all but a long one's pooled rows."""
    if not (layout := CATALOGUE.get(table.kind)):
        return table
    frame = table.frame
    if (
        "model" in frame
        and (frame.model == ALL).any()
        and (table.kind == "paired" or len(frame) > _MOST_ROWS)
    ):
        frame = frame[frame.model == ALL]
    columns = [column for column in table.columns if column.key not in layout.not_in_terminal]
    notes = table.notes
    if layout.terse_in_terminal:
        frame = frame[frame["rank"].notna()] if "rank" in frame else frame
        columns = [Column(c.key, c.header, "percent") if c.kind == "rate" else c for c in columns]
        notes = notes[:1]
    shown = frame[: layout.most_in_terminal]
    more = [f"tables/{table.name}.csv has all {counted(len(table.frame), 'row[s]')}."] * (
        len(shown) < len(table.frame)
    )
    return replace(table, frame=shown, columns=columns, notes=[*more, *notes], behind=())
