"""Lays out a table for LaTeX, which would otherwise have to shrink a wide one until nobody could read it."""

import re
from functools import reduce
from typing import NamedTuple

from lgbench.analysis.table import Table

# What a page of the class `article` holds at full size: characters in a row and in a note, and lines.
_LINE, _NOTE_LINE, _PAGE = 84, 90, 43
_FEWEST_LINES = 10
_LONGEST_TEXT, _LONGEST_HEADER = 26, 9

Cell = list[str]


class Row(NamedTuple):
    """`heading` is that of the group, on its first row of a page. Each cell is a list of lines."""

    heading: str
    cells: list[Cell]


def _wrapped(text: str, width: int, breaks: str) -> Cell:
    """Fill lines, which may end only where the pattern `breaks` matches."""
    lines = [""]
    for piece in re.split(breaks, text):
        if lines[-1] and len((lines[-1] + piece).strip()) > width:
            lines.append("")
        lines[-1] += piece
    return [line.strip() for line in lines]


def _stacked(text: str, kind: str) -> Cell:
    if kind == "text":
        return _wrapped(text, _LONGEST_TEXT, r"(?<=[/:])(?! )|(?= [^(])")
    return re.split(r" (?=[\[(])|(?<=;) ", text)


class _Size(NamedTuple):
    """The `widths` of some rows' columns, in characters, and the number of their `lines`."""

    widths: list[int]
    lines: float = 0

    def plus(self, row: Row) -> "_Size":
        widths = [max(width, *map(len, cell)) for width, cell in zip(self.widths, row.cells, strict=True)]
        return _Size(widths, self.lines + max(map(len, row.cells), default=1) + 1.5 * bool(row.heading))

    @property
    def shrinkage(self) -> float:
        """How many times smaller the rows must be set, to fit the width of the page."""
        return max(1, sum(width + 2 for width in self.widths) / _LINE)


def lay_out(table: Table) -> tuple[list[Cell], list[list[Row]]]:
    """Return the header and the rows of each page. The cells of a wide table run over several lines."""
    headings, table = table.headings(), table.ungrouped()
    texts, kinds = table.cells(), [column.kind for column in table.columns]
    header, rows = [[column.header] for column in table.columns], [[[text] for text in row] for row in texts]
    empty = _Size([0] * len(kinds))
    if reduce(_Size.plus, (Row("", cells) for cells in (header, *rows)), empty).shrinkage > 1:
        header = [_wrapped(column.header, _LONGEST_HEADER, r"(?= [^%])") for column in table.columns]
        rows = [list(map(_stacked, row, kinds)) for row in texts]
    room = max(_PAGE - len(table.footer) / _NOTE_LINE, _FEWEST_LINES)
    pages: list[list[Row]] = [[]]
    size = top = empty.plus(Row("", header))
    above = ""
    for heading, cells in zip(headings, rows, strict=True):
        size = size.plus(row := Row(heading * (heading != above), cells))
        if pages[-1] and size.lines / size.shrinkage > room:
            size = top.plus(row := Row(heading, cells))
            pages.append([])
        pages[-1].append(row)
        above = heading
    return header, pages
