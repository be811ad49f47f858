"""Lays out a table for the page, with a link from each figure to its episodes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import pandas as pd

from lgbench.analysis.answer import Phrase
from lgbench.analysis.table import Column, Table
from lgbench.analysis.tracing import Remark, Rows

_LONGEST_NAME = 24
_RANGE = re.compile(r"(\S+)( to )(\S+)")
_FRACTION = re.compile(r"\(([\d,]+)(/| to [\d,]+ of )([\d,]*\d)(.*)")


class Cell(NamedTuple):
    """`figure` is the cell's main text, and `interval` and `counts` are its small print. A rate has a `bar`.

    `order` is what the column is sorted by, if that is not its text. The `shape` of a text is `name` if it is
    not to be broken, or `listing` if each phrase has a line.
    """

    figure: Sequence[Phrase]
    interval: str = ""
    counts: Sequence[Phrase] = ()
    order: float | None = None
    bar: tuple[float, float] | None = None
    shape: str = ""


def _known(row: Mapping[str, Any], key: str) -> list[float]:
    values = (row.get(key + end) for end in ("", "_at_least", "_at_most"))
    return [float(value) for value in values if isinstance(value, int | float) and pd.notna(value)]


def span(row: Mapping[str, Any], key: str) -> tuple[float, float] | None:
    """Return the least and the most that a figure may be, if anything is known of it."""
    return (min(known), max(known)) if (known := _known(row, key)) else None


def _name(key: str, text: str, behind: Mapping[str, Rows]) -> Cell:
    if f"{key}.0" not in behind:
        return Cell([Phrase(text, behind.get(key))], shape="name" * (len(text) <= _LONGEST_NAME))
    return Cell(
        [Phrase(item, behind.get(f"{key}.{place}"), item) for place, item in enumerate(text.split("; "))],
        shape="listing",
    )


def _cell(column: Column, row: Mapping[str, Any], behind: Mapping[str, Rows]) -> Cell:
    key, text = column.key, column.show(row)
    if column.kind == "text" or not text:
        return _name(key, text, behind)
    # A figure that counts no episodes of its own, such as a mean or a test, leads to those of its row.
    of_row = (
        None if key.startswith("paper_") else behind.get("episodes", behind.get("n", behind.get("denials")))
    )
    head, bracket, rest = text.partition(" [")
    own = behind.get(key)
    figure = [Phrase(head, own if own is not None and (len(own) or not row[key]) else of_row)]
    if ends := _RANGE.fullmatch(head):
        least, most = (behind.get(key + end, figure[0].rows) for end in ("_at_least", "_at_most"))
        figure = [Phrase(ends[1], least, "the least"), Phrase(ends[2]), Phrase(ends[3], most, "the most")]
    interval, _, rest = rest.partition("]")
    counts = [Phrase(rest := rest.strip("; "))] if rest else []
    if parts := _FRACTION.fullmatch(rest):
        counted, every = (
            Phrase(parts[1], figure[0].rows),
            Phrase(parts[3], behind.get(f"{key}_n"), "all that count"),
        )
        counts = [Phrase("("), counted, Phrase(parts[2]), every, Phrase(parts[4])]
    bar = span(row, key) if column.kind in ("rate", "fraction") else None
    return Cell(figure, bracket and f"[{interval}]", counts, next(iter(_known(row, key)), None), bar)


def linked(text: str) -> list[Phrase]:
    """Split a warning or a note, so that each count in it leads to its episodes."""
    if not (isinstance(text, Remark) and text.behind):
        return [Phrase(text)]
    parts = re.split(f"({'|'.join(map(re.escape, text.behind))})", text)
    return [Phrase(part, text.behind.get(part), part) for part in parts]


def sections(table: Table) -> Iterator[tuple[str, list[tuple[int, list[Cell]]]]]:
    """Yield each heading with the number and the cells of its rows. A table with no groups has one, empty."""
    columns = table.ungrouped().columns
    behind = table.behind or [{}] * len(table.frame)
    rows = [
        (number, [_cell(column, row, behind[number]) for column in columns])
        for number, row in enumerate(table.records())
    ]
    headings = table.headings()
    for heading, group in groupby(rows, lambda row: headings[row[0]]):
        yield heading, list(group)
