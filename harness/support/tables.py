"""Prints the tables of the harness's commands."""

from collections.abc import Iterable, Sequence


def print_table(
    labels: Sequence[str], numbers: Sequence[str], rows: Iterable[Sequence[object]], title: str = ""
) -> None:
    """Print rows under the column names `labels`, aligned left, and `numbers`, aligned right.

    The table takes its own width, so that no name or number is broken over lines.
    """
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(
        *labels,
        *(Column(name, justify="right") for name in numbers),
        title=title,
        title_justify="left",
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
        min_width=len(title),
    )
    for row in rows:
        table.add_row(*map(str, row))
    Console(markup=False, emoji=False, highlight=False, width=10**4, height=1).print(table, "")
