"""Lays out a table for LaTeX, which would otherwise have to shrink a wide one until nobody could read it."""

import re
from itertools import chain
from typing import NamedTuple

from lgbench.analysis.table import Table

# What a page of the class `article` holds at full size, in characters and in lines, with room for the notes.
_LINE, _PAGE = 70, 32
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


def _width(rows: list[list[Cell]]) -> int:
    return sum(2 + max(map(len, chain(*column))) for column in zip(*rows, strict=True))


def lay_out(table: Table) -> tuple[list[Cell], list[list[Row]]]:
    """Return the header and the rows of each page. The cells of a wide table run over several lines."""
    headings, table = table.headings(), table.ungrouped()
    texts, kinds = table.cells(), [column.kind for column in table.columns]
    header, rows = [[column.header] for column in table.columns], [[[text] for text in row] for row in texts]
    if _width([header, *rows]) > _LINE:
        header = [_wrapped(column.header, _LONGEST_HEADER, r"(?= [^%])") for column in table.columns]
        rows = [list(map(_stacked, row, kinds)) for row in texts]
    room = _PAGE * max(1, _width([header, *rows]) / _LINE)
    pages: list[list[Row]] = [[]]
    used, above = 0, ""
    for heading, cells in zip(headings, rows, strict=True):
        height = max(map(len, cells), default=1) + (heading != above)
        if pages[-1] and used + height > room:
            pages.append([])
            used, above = 0, ""
        pages[-1].append(Row(heading * (heading != above), cells))
        used, above = used + height, heading
    return header, pages
