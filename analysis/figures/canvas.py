"""The style and the drawing helpers that the figures share."""

import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ticker import MaxNLocator, PercentFormatter

from lgbench.analysis.formats import code_point, one_line

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#999999", "#F0E442")
MARKERS = "osD^vPX*<>h"
_STYLE: Any = {
    "font.size": 9,
    "text.parse_math": False,
    "text.usetex": False,
    "pdf.fonttype": 42,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 9,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
}
WIDTH = 8.0
DPI = 150
MOST_ROWS = 250


@contextmanager
def styled() -> Iterator[None]:
    """Apply our style inside the block only."""
    with matplotlib.rc_context(_STYLE):
        yield


def legible(text: str) -> str:
    """Return a text on one line. A character that no font of the style has is written as its code point."""
    if (text := one_line(text)).isascii():
        return text
    fonts = [get_font(findfont(FontProperties(family=[name]))) for name in matplotlib.rcParams["font.family"]]
    return "".join(
        char if any(font.get_char_index(ord(char)) for font in fonts) else code_point(char) for char in text
    )


def wrapped(text: str) -> str:
    return textwrap.fill(legible(text), 34, break_on_hyphens=False)


def series_names(frame: pd.DataFrame) -> pd.Series:
    """Return a name for each row: its arm, with its model if there are several."""
    names = frame.arm if frame.model.nunique() == 1 else frame.model + ", " + frame.arm
    return names.map(wrapped)


def error_bars(frame: pd.DataFrame, key: str) -> Any:
    """Return the lengths of each figure's two lines. They span its range too, if it has one."""
    ends = ("_low", "_high", "_at_least", "_at_most", "_at_least_low", "_at_most_high")
    reach = frame.reindex(columns=[key + end for end in ends]).astype(float)
    return np.abs(np.array([reach.min(axis=1), reach.max(axis=1)]) - frame[key].to_numpy(float))


def canvas(rows: float, panels: int = 1) -> tuple[Figure, Sequence[Axes]]:
    figure = Figure(dpi=DPI, figsize=(WIDTH, 1.7 + 0.26 * min(rows, MOST_ROWS)))
    return figure, list(figure.subplots(1, panels, sharey=True, squeeze=False)[0])


def label_rows(axes: Axes, labels: Sequence[str]) -> None:
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")


def as_percent(axis: Any) -> None:
    axis.set_major_formatter(PercentFormatter(1, decimals=0))
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], min_n_ticks=2))


def legend(*panels: Axes) -> None:
    """Put one legend for all the panels to the right of the last."""
    entries = {name: h for axes in panels for h, name in zip(*axes.get_legend_handles_labels(), strict=True)}
    panels[-1].legend(entries.values(), entries, loc="upper left", bbox_to_anchor=(1.01, 1), fontsize=8)


def clustered_bars(axes: Axes, frame: pd.DataFrame, rows: pd.Series, key: str) -> None:
    """Draw a cluster of bars for each name in `rows`, with any intervals and published figures."""
    names, series = list(dict.fromkeys(rows)), series_names(frame)
    height = 0.8 / series.nunique()
    frame = frame.assign(y=rows.map(names.index) - 0.4 + height * (pd.factorize(series)[0] + 0.5))
    for (name, part), colour in zip(frame.groupby(series, sort=False), cycle(COLOURS)):
        errors = error_bars(part, key) if f"{key}_low" in part else None
        style = {"ecolor": "#333333", "elinewidth": 0.7}
        axes.barh(
            part.y, part[key].astype(float), height, xerr=errors, error_kw=style, color=colour, label=name
        )
    if f"paper_{key}" in frame and f"{key}_low" in frame:
        axes.plot(frame[f"paper_{key}"], frame.y, "kD", ms=4, mfc="white", label="the paper's", clip_on=False)
    label_rows(axes, names)
