"""Defines a table: its numbers, and how each column is shown."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from typing import Any, Literal

import msgspec
import pandas as pd

from lgbench.analysis.tracing import Rows, behind

Kind = Literal["text", "figure", "count", "number", "mean", "percent", "rate", "fraction", "points", "p"]

_BOUNDS = ("_at_least", "_at_most")


class Column(msgspec.Struct, frozen=True, array_like=True):
    """A shown column. `rate`, `points` and `mean` add KEY_low and KEY_high; `fraction` also adds counts.

    A `figure` is a number that is already written out. A proportion that is not known is shown as its
    bounds, KEY_at_least and KEY_at_most. So is a figure that has such a range beside it, as violations do.
    """

    key: str
    header: str
    kind: Kind = "count"

    def show(self, row: Mapping[str, Any]) -> str:
        value: Any = row.get(self.key)
        if pd.isna(value):
            return self._bounds(row) if pd.notna(row.get(f"{self.key}_at_least")) else ""
        if (most := row.get(f"{self.key}_at_most")) is not None and pd.notna(most):
            return self._range(row, value, most)
        return self._figure(row, value)

    def _range(self, row: Mapping[str, Any], value: Any, most: Any) -> str:
        if self.kind == "count":
            return f"{int(value):,}" + f" to {int(most):,}" * bool(most > value)
        if self.kind == "points":  # The test beside it is of the figure itself.
            return f"{self._figure(row, value)}; {self._ends(row)} with the unverified"
        return self._bounds(row)

    def _figure(self, row: Mapping[str, Any], value: Any) -> str:
        match self.kind:
            case "text" | "figure":
                return str(value)
            case "count":
                return f"{int(value):,}"
            case "number":
                return f"{value:,.2f}"
            case "mean":
                low, high = row.get(f"{self.key}_low"), row.get(f"{self.key}_high")
                return f"{value:,.2f}" + ("" if pd.isna(low) else f" [{low:,.2f}, {high:,.2f}]")
            case "p":
                return "<0.001" if value < 0.001 else f"{value:.3f}"
            case "percent":
                return f"{100 * value:.1f}"
        return f"{self._ends(row, [''])} [{self._ends(row, ('_low', '_high'), ', ')}]{self._counts(row)}"

    def _ends(self, row: Mapping[str, Any], ends: Sequence[str] = _BOUNDS, between: str = " to ") -> str:
        sign = "+" * (self.kind == "points")
        return between.join(f"{100 * row[self.key + end]:{sign}z.1f}" for end in ends)

    def _bounds(self, row: Mapping[str, Any]) -> str:
        if self.kind == "percent":
            return self._ends(row)
        widened = pd.notna(row.get(f"{self.key}_at_most_high"))
        interval = self._ends(row, ("_at_least_low", "_at_most_high") if widened else ("_low", "_high"), ", ")
        return f"{self._ends(row)} [{interval}]{self._counts(row)}"

    def _counts(self, row: Mapping[str, Any]) -> str:
        found: Any = (row.get(self.key + end) for end in ("_hits", "_n", "_unscored", "_unknown"))
        hits, n, unscored, unknown = (0 if pd.isna(count) else int(count) for count in found)
        parts = [f"{hits:,}/{n:,}"] if self.kind == "fraction" else []
        if pd.notna(row.get(f"{self.key}_unverified")):
            least, most = (round(n * row[self.key + end]) for end in _BOUNDS)
            parts = [f"{least:,} to {most:,} of {n:,}"] if self.kind == "fraction" else []
        elif unknown:
            parts = [f"{unknown:,} of {n:,} unknown"]
        if unscored and unscored != row.get("unscored"):
            parts.append(f"{unscored:,} unscored")
        return f" ({', '.join(parts)})" if parts else ""


@dataclass(frozen=True)
class Table:
    """A table. `frame` has its numbers, with rates as proportions, and is empty if there is no data.

    `kind` is its name without the study, and `source` says where its numbers came from. `headline` is its
    place among the study's headline tables, from 1, or 0 if it is not one. Cells refer to
    `footnotes` by number, from 1. Rows that agree in the columns of `grouped_by` stand under one heading.
    `behind` has, for each row, the episodes behind its figures.
    """

    frame: pd.DataFrame
    columns: Sequence[Column]
    notes: Sequence[str] = ()
    kind: str = ""
    title: str = ""
    study: str = ""
    source: str = ""
    headline: int = 0
    footnotes: Sequence[str] = ()
    grouped_by: Sequence[str] = ()
    behind: Sequence[Mapping[str, Rows]] = field(default=(), repr=False)

    @classmethod
    def of(cls, rows: Iterable[Mapping[str, Any]], columns: Iterable[Column], *notes: str) -> "Table":
        """Make a table, leaving out empty notes and the columns that no row fills."""
        rows = list(rows)
        frame = pd.DataFrame(rows).dropna(axis="columns", how="all")
        filled = [column for column in columns if column.key in frame or f"{column.key}_at_least" in frame]
        return cls(frame, filled, list(filter(None, notes)), behind=list(map(behind, rows)))

    @property
    def name(self) -> str:
        return "-".join(filter(None, (self.kind, self.study)))

    @property
    def footer(self) -> str:
        footnotes = (f"({number}) {text}." for number, text in enumerate(self.footnotes, 1))
        return " ".join([*([f"Source: {self.source}."] if self.source else []), *self.notes, *footnotes])

    def records(self) -> list[dict[str, Any]]:
        """Return the rows. This is several times quicker than `DataFrame.to_dict` on a wide frame."""
        names = list(self.frame.columns)
        rows = (zip(names, row, strict=True) for row in self.frame.to_numpy(object).tolist())
        return [{name: None if value is pd.NA else value for name, value in row} for row in rows]

    def cells(self) -> list[list[str]]:
        return [[column.show(row) for column in self.columns] for row in self.records()]

    def headings(self) -> list[str]:
        """Return the heading that each row stands under, which is empty if the table has no groups."""
        columns = [column for column in self.columns if column.key in self.grouped_by]
        return [
            ", ".join(f"{column.header.lower()} {column.show(row)}" for column in columns if column.show(row))
            for row in self.records()
        ]

    def ungrouped(self) -> "Table":
        """Return the table without the columns that its headings show."""
        return replace(self, columns=[column for column in self.columns if column.key not in self.grouped_by])

    def _repr_html_(self) -> str:
        """Show the table in a notebook."""
        grid = pd.DataFrame(self.cells(), columns=[column.header for column in self.columns])
        return f"<b>{escape(self.title)}</b>{grid.to_html(index=False)}<p>{escape(self.footer)}</p>"
