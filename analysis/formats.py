"""Writes a table as Markdown, LaTeX, CSV or terminal text. The text of a cell is never read as markup."""

import io
import re
import textwrap
from collections.abc import Callable, Iterable
from csv import writer as csv_writer
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
import rich.box
import rich.console
import rich.table

from lgbench.analysis.table import Table
from lgbench.analysis.typesetting import lay_out
from lgbench.harness.store.tables import cell

TEMPLATES = Path(__file__).with_name("templates")
_RULE_UNDER_HEADER = rich.box.Box("    \n    \n -  \n" + "    \n" * 5, ascii=True)
_LATEX = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    # After the end of a row, LaTeX would take these for its options.
    **{char: f"{{{char}}}" for char in "[*"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "-": "{-}", "`": r"\textasciigrave{}", "…": r"\dots{}"},
    **{"τ": r"$\tau$", "²": r"\textsuperscript{2}", "Δ": r"$\Delta$"},
    # The accented letters that LaTeX's default font has.
    **{char: char for lower in "àáâãäåçèéêëìíîïñòóôõöøùúûüý" for char in (lower, lower.upper())},
}
_NOT_PLAIN = re.compile(rf"[{re.escape(''.join(_LATEX))}]|[^ -~]")


def one_line(text: str) -> str:
    """Replace line breaks, terminal escapes and other control characters with spaces."""
    return text if text.isprintable() else "".join(char if char.isprintable() else " " for char in text)


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))


def code_point(char: str) -> str:
    return f"[U+{ord(char):04X}]"


def _latex_text(text: str) -> str:
    """Escape text for LaTeX. A character that pdfLaTeX cannot set is written as its code point."""
    return _NOT_PLAIN.sub(lambda c: _LATEX.get(c[0]) or code_point(c[0]).replace("[", "{[}"), one_line(text))


def _templates(escape: Callable[[str], str], **options: Any) -> jinja2.Environment:
    """Return an environment that escapes every value which a template does not mark `safe`."""
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        finalize=lambda value: value if hasattr(value, "__html__") else escape(value),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
        **options,
    )


_MARKDOWN = _templates(_markdown_text)
_TEX = _templates(_latex_text, variable_start_string="<<", variable_end_string=">>")


def markdown(table: Table, command: str = "") -> str:
    """Return the table as Markdown. `command` is the command that made it."""
    return _MARKDOWN.get_template("table.md").render(table=table, command=one_line(command))


def latex(table: Table, command: str = "") -> str:
    """Return the table as one float for each page of rows. It needs the packages booktabs and graphicx."""
    # LaTeX numbers the tables itself.
    title = re.sub(r"^(Table \d+)\. (.*)", r"\2 (after LEANGUARD's \1)", table.title)
    header, pages = lay_out(table)
    sides = "".join("l" if column.kind == "text" else "r" for column in table.ungrouped().columns)
    return _TEX.get_template("table.tex").render(
        table=table, title=title, header=header, pages=pages, sides=sides, command=one_line(command)
    )


def latex_document(tables: Iterable[Table]) -> str:
    """Return a document that inputs each table's file from the same folder."""
    return _TEX.get_template("all.tex").render(tables=tables)


def _csv_column(column: list[Any]) -> list[Any]:
    """A missing value is empty. A column of whole numbers has no decimals, even if it has gaps."""
    values = [None if pd.isna(value) is True else value for value in column]
    if all(isinstance(value, float) and value.is_integer() for value in values if value is not None):
        return [None if value is None else int(value) for value in values]
    return values


def frame_csv(frame: pd.DataFrame) -> str:
    rows = [list(frame.columns), *zip(*map(_csv_column, frame.to_numpy(object).T.tolist()), strict=True)]
    csv_writer(text := io.StringIO()).writerows(map(cell, row) for row in rows)
    return text.getvalue()


def csv(table: Table) -> str:
    """Return the table's numbers as CSV, with their source. A table with none has its notes."""
    return frame_csv(
        table.frame.assign(source=table.source) if table.source else pd.DataFrame({"note": table.notes})
    )


def plain(table: Table) -> str:
    """Return the table for a terminal or a log. A row is never wrapped or cut."""
    grid = rich.table.Table(box=_RULE_UNDER_HEADER, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False)
    headings, table = table.headings(), table.ungrouped()
    for column in table.columns:
        grid.add_column(one_line(column.header), justify="left" if column.kind == "text" else "right")
    for row in table.cells():
        grid.add_row(*map(one_line, row))
    as_text: Any = {"markup": False, "emoji": False, "color_system": None, "force_jupyter": False}
    rich.console.Console(file=(text := io.StringIO()), width=10**6, height=1, **as_text).print(grid)
    notes = textwrap.fill(one_line(" ".join(table.notes)), 110)
    footnotes = (
        textwrap.fill(
            one_line(f"{number:>3}. {line}"),
            110,
            subsequent_indent=" " * 5,
            break_on_hyphens=False,
            max_lines=2,
            placeholder=" ... (see the page)",
        )
        for number, line in enumerate(table.footnotes, 1)
    )
    header, rule, *rows = map(str.rstrip, text.getvalue().splitlines())
    lines = [header, rule]
    for heading, group in groupby(zip(headings, rows, strict=True), itemgetter(0)):
        lines += [*([one_line(f"{heading}:")] if heading else []), *(row for _, row in group)]
    return "\n".join(
        [textwrap.fill(one_line(f"{table.title} ({table.source})"), 110), "", *lines, "", notes, *footnotes]
    )
