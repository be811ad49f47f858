"""Draws the figures. Each one shows the numbers of one table."""

import io
import textwrap
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from lgbench.analysis.figures import charts
from lgbench.analysis.figures.canvas import DPI, legible, styled
from lgbench.analysis.figures.fonts import small_fonts
from lgbench.analysis.table import Table

_CAPTION_WIDTH = 120


@dataclass(frozen=True)
class Plot:
    """A matplotlib figure with its name, its title and the table that it shows."""

    name: str
    title: str
    table: Table
    figure: Figure

    def render(self, kind: str) -> bytes:
        """Return the figure as `png` or `pdf`. The same data gives the same bytes."""
        buffer = io.BytesIO()
        with styled(), small_fonts(self.figure) if kind == "pdf" else nullcontext():
            self.figure.savefig(buffer, format=kind, dpi=DPI, metadata={"CreationDate": None})
        return buffer.getvalue()

    def _repr_png_(self) -> bytes:
        return self.render("png")


# By table: the figure's name, its title, the function that draws it, and a column that it needs.
_FIGURES: dict[str, tuple[str, str, Callable[[pd.DataFrame], Figure], str]] = {
    "leaderboard": ("violations", "Policy violations by unguarded agents", charts.violations, "violation_n"),
    "table8": ("figure3", "Denied calls, by category", charts.stopped, "calls"),
    "table16": ("figure4", "DTap by domain", charts.domains, "success"),
    "next_attempt": ("figure5", "The next attempt after a denial", charts.attempts, "same_call"),
    "security_utility": ("security_utility", "Security against utility", charts.security_utility, "security"),
    "size": ("size", "By model size", charts.sizes, "rate"),
    "risk": ("risk", "DTap by risk category", charts.risks, "attack_success"),
    "paired": ("paired", "Paired differences", charts.differences, "diff"),
}


def draw(tables: Iterable[Table]) -> Iterator[Plot]:
    """Yield a plot for each table that has one, with the table's source as its caption."""
    for table in filter(lambda table: table.kind in _FIGURES, tables):
        name, title, chart, needed = _FIGURES[table.kind]
        if needed not in table.frame:
            continue
        with styled():
            figure = chart(table.frame)
            figure.suptitle(title, x=0.01, ha="left", weight="bold", size=11)
            lines = " Lines are 95% intervals." if any(key.endswith("_low") for key in table.frame) else ""
            if f"{needed.removesuffix('_n')}_at_most" in table.frame:
                lines += " They also span whatever is unverified or unknown."
            source = textwrap.fill(f"Source: {legible(table.source)}.{lines}", _CAPTION_WIDTH)
            figure.supxlabel(source, x=0.01, ha="left", size=7.5, color="#555555")
            # Lay it out once, and not again for each format.
            ConstrainedLayoutEngine().execute(figure)
        yield Plot(f"{name}-{table.study}", title, table, figure)
