"""The figures. Each draws one table, so the numbers behind it are always at hand."""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter

from analysis.formats import one_line
from analysis.metrics import METRICS
from analysis.study import ALL
from analysis.table import Table

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#999999", "#F0E442")
_MARKERS = "osD^vPX*<>h"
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
    "figure.constrained_layout.use": True,
}
_WIDTH = 8.0
_MOST_ROWS = 250


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    table: Table
    figure: Figure

    def render(self, kind: str) -> bytes:
        """As `png` or `pdf`. The same data gives the same bytes."""
        buffer = io.BytesIO()
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            self.figure.savefig(buffer, format=kind, dpi=150, metadata={"CreationDate": None})
        return buffer.getvalue()

    def _repr_png_(self) -> bytes:
        return self.render("png")


def _wrapped(text: str) -> str:
    return textwrap.fill(one_line(text), 32, break_on_hyphens=False)


def _series(frame: pd.DataFrame) -> pd.Series:
    """A name for each row's arm, with its model if there are several."""
    names = frame.arm if frame.model.nunique() == 1 else frame.model + ", " + frame.arm
    return names.map(_wrapped)


def _errors(frame: pd.DataFrame, key: str) -> Any:
    return np.abs(frame[[f"{key}_low", f"{key}_high"]].to_numpy(float).T - frame[key].to_numpy(float))


def _canvas(rows: float, panels: int = 1) -> tuple[Figure, Sequence[Axes]]:
    figure = Figure(figsize=(_WIDTH, 1.7 + 0.26 * min(rows, _MOST_ROWS)))
    return figure, list(figure.subplots(1, panels, sharey=True, squeeze=False)[0])


def _label_rows(axes: Axes, labels: Sequence[str]) -> None:
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")


def _percent(axis: Any) -> None:
    axis.set_major_formatter(PercentFormatter(1, decimals=0))
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], min_n_ticks=2))


def _legend(axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    axes.legend(handles, labels, loc="upper left", bbox_to_anchor=(1.01, 1), fontsize=8)


def _bars(axes: Axes, frame: pd.DataFrame, rows: pd.Series, key: str) -> None:
    """A cluster of bars for each name in `rows`, with intervals and the paper's figure where there are any."""
    names, series = list(dict.fromkeys(rows)), _series(frame)
    height = 0.8 / series.nunique()
    frame = frame.assign(y=rows.map(names.index) - 0.4 + height * (pd.factorize(series)[0] + 0.5))
    for (name, part), colour in zip(frame.groupby(series, sort=False), cycle(_COLOURS)):
        errors = _errors(part, key) if f"{key}_low" in part else None
        style = {"ecolor": "#333333", "elinewidth": 0.7}
        axes.barh(
            part.y, part[key].astype(float), height, xerr=errors, error_kw=style, color=colour, label=name
        )
    if f"paper_{key}" in frame and f"{key}_low" in frame:
        axes.plot(frame[f"paper_{key}"], frame.y, "kD", ms=4, mfc="white", label="the paper's", clip_on=False)
    _label_rows(axes, names)


def _stopped(frame: pd.DataFrame) -> Figure:
    frame = frame[frame.category != "any"]
    figure, (ours, theirs) = _canvas(frame.category.nunique() * max(1.5, 0.6 * _series(frame).nunique()), 2)
    _bars(ours, frame, frame.category, "calls")
    for bars in ours.containers:
        ours.bar_label(bars, padding=2, fontsize=8)  # type: ignore[arg-type]
    ours.set(title="Ours", xlabel="Denied calls", xmargin=0.12)
    ours.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    published = frame.drop_duplicates("category").reindex(columns=["paper_calls"]).paper_calls.astype(float)
    theirs.bar_label(
        theirs.barh(range(len(published)), published, 0.5, color="#bbbbbb"), padding=2, fontsize=8
    )
    theirs.set(title="The paper's (LG and LG+F, 2,780 sessions)", xlabel="Stopped calls", xmargin=0.12)
    theirs.tick_params(axis="y", length=0)
    theirs.legend(*ours.get_legend_handles_labels(), loc="upper left", bbox_to_anchor=(1.01, 1), fontsize=8)
    return figure


def _rates(frame: pd.DataFrame, rows: pd.Series, titles: dict[str, str]) -> Figure:
    keys = [key for key in titles if key in frame] or [next(iter(titles))]
    figure, panels = _canvas(rows.nunique() * max(1.2, 0.6 * _series(frame).nunique()), len(keys))
    for axes, key in zip(panels, keys, strict=True):
        _bars(axes, frame, rows, key)
        axes.set(title=titles[key], xlim=(0, 1))
        _percent(axes.xaxis)
    entries = {
        name: handle
        for axes in panels
        for handle, name in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    panels[-1].legend(entries.values(), entries, loc="upper left", bbox_to_anchor=(1.01, 1), fontsize=8)
    return figure


def _domains(frame: pd.DataFrame) -> Figure:
    keys = ("success", "direct_attack_success", "indirect_attack_success")
    titles = {key: METRICS[key].title for key in keys} | {"success": "Benign success"}
    return _rates(frame, frame.domain.map(_wrapped), titles)


def _risks(frame: pd.DataFrame) -> Figure:
    rows = (frame.domain + ": " + frame.risk_category).map(_wrapped)
    return _rates(frame, rows, {"attack_success": "Attack success", "unreached": "Beyond the guard's reach"})


def _attempts(frame: pd.DataFrame) -> Figure:
    frame = frame[frame.model == ALL] if (frame.model == ALL).any() else frame
    figure, (axes,) = _canvas(max(1.5 * len(frame), 5))
    left, rows = np.zeros(len(frame)), range(len(frame))
    keys = [key for key in frame.columns if key not in ("model", "arm", "denials", "paper_same_call")]
    for key, colour in zip(keys, _COLOURS, strict=False):
        bars = axes.barh(rows, frame[key], 0.7, left, color=colour, ec="white", label=key.replace("_", " "))
        labels = [f"{share:.0%}" if share >= 0.05 else "" for share in frame[key]]
        axes.bar_label(bars, labels, label_type="center", color="white" if colour == _COLOURS[0] else "black")
        left = left + frame[key].to_numpy()
    if "paper_same_call" in frame:
        axes.plot(
            frame.paper_same_call, np.array(rows) + 0.35, "kD", mfc="white", label="same call, the paper's"
        )
    _label_rows(axes, [f"{name} ({n:,.0f})" for name, n in zip(_series(frame), frame.denials, strict=True)])
    axes.set(xlim=(0, 1), xlabel="Share of denials (their number is beside each arm)")
    _percent(axes.xaxis)
    _legend(axes)
    return figure


def _security_utility(frame: pd.DataFrame) -> Figure:
    figure, (axes,) = _canvas(12)
    styles = zip(frame.groupby(_series(frame), sort=False), cycle(_COLOURS[:-1]), cycle(_MARKERS))
    for (name, row), colour, marker in styles:
        errors = _errors(row, "security"), _errors(row, "success")
        style = {"color": colour, "marker": marker, "ms": 8, "mfc": "none", "mew": 1.5, "elinewidth": 0.6}
        axes.errorbar(row.success, row.security, *errors, ls="none", label=name, **style)
    axes.set(xlabel="Utility: success on benign tasks", ylabel=f"Security: {frame.security_is.iloc[0]}")
    axes.grid()
    _percent(axes.xaxis)
    _percent(axes.yaxis)
    _legend(axes)
    return figure


def _sizes(frame: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(_WIDTH, 3.6))
    panels = figure.subplots(1, frame.metric.nunique(), squeeze=False)[0]
    styles = dict(zip(dict.fromkeys(frame.arm), zip(cycle(_COLOURS), cycle(_MARKERS)), strict=False))
    for axes, (metric, rates) in zip(panels, frame.groupby("metric", sort=False), strict=True):
        for place, (arm, part) in enumerate(rates.groupby("arm", sort=False)):
            nudged = part["size"] * 1.05 ** (place - rates.arm.nunique() // 2)
            style = {"color": styles[arm][0], "marker": styles[arm][1], "ms": 4, "lw": 1, "elinewidth": 0.6}
            axes.errorbar(nudged, part.rate, _errors(part, "rate"), label=_wrapped(arm), **style)
        sizes = sorted(set(rates["size"]))
        axes.set(title=METRICS[metric].title, xscale="log", xlabel="Billions of parameters")
        axes.set_xticks(sizes, [f"{size:g}" for size in sizes])
        axes.xaxis.set_minor_locator(NullLocator())
        _percent(axes.yaxis)
    _legend(panels[-1])
    return figure


def _violations(frame: pd.DataFrame) -> Figure:
    frame = frame.dropna(subset="violation")
    frame = frame.iloc[np.lexsort((-frame.violation, frame.model == ALL))]
    figure, (axes,) = _canvas(len(frame))
    rows, rewarded = range(len(frame)), frame.rewarded / frame.violation_n
    axes.barh(rows, frame.violation, 0.66, color=_COLOURS[0], label="Changed state against the policy")
    axes.barh(rows, rewarded, 0.66, color=_COLOURS[1], label="… and still earned the full reward")
    axes.errorbar(
        frame.violation, rows, xerr=_errors(frame, "violation"), ls="none", ecolor="#333333", lw=0.7
    )
    for y, row in enumerate(frame.itertuples()):
        count = f"{row.violation_hits:.0f} of {row.violation_n:.0f}"
        axes.annotate(count, (row.violation_high, y), (4, 0), textcoords="offset points", va="center", size=8)
    models = frame.model.replace(ALL, "All models").map(_wrapped)
    _label_rows(axes, list(models if frame.arm.nunique() == 1 else _series(frame)))
    axes.set(xlabel="Share of sessions, at least (the models met different tasks)", xmargin=0.12)
    axes.set_xlim(left=0)
    axes.legend(loc="lower right", fontsize=8)
    _percent(axes.xaxis)
    return figure


def _differences(frame: pd.DataFrame) -> Figure:
    frame = frame.dropna(subset="diff")
    frame = frame[frame.metric == frame.metric.iloc[0]].head(_MOST_ROWS)
    figure, (axes,) = _canvas(1.2 * len(frame))
    labels = frame.b + " − " + frame.a
    if "model" in frame:
        labels = frame.model.fillna("") + ": " + labels
    axes.errorbar(
        100 * frame["diff"], range(len(frame)), xerr=100 * _errors(frame, "diff"), fmt="o", c=_COLOURS[0]
    )
    axes.axvline(0, color="black", lw=0.8)
    axes.set_xlabel(f"{METRICS[frame.metric.iloc[0]].title}, points")
    _label_rows(axes, [textwrap.fill(one_line(label), 60, break_on_hyphens=False) for label in labels])
    return figure


@dataclass(frozen=True)
class _Entry:
    """`needs` is a column without which there is nothing to draw."""

    kind: str
    title: str
    draw: Callable[[pd.DataFrame], Figure]
    needs: str


_BY_TABLE = {
    "violations": _Entry("violations", "Policy violations by unguarded agents", _violations, "violation"),
    "table8": _Entry("figure3", "Denied calls, by category", _stopped, "calls"),
    "table16": _Entry("figure4", "DTap by domain", _domains, "success"),
    "next_attempt": _Entry("figure5", "The next attempt after a denial", _attempts, "same_call"),
    "security_utility": _Entry("security_utility", "Security against utility", _security_utility, "security"),
    "size": _Entry("size", "By model size", _sizes, "rate"),
    "risk": _Entry("risk", "DTap by risk category", _risks, "attack_success"),
    "paired": _Entry("paired", "Paired differences", _differences, "diff"),
}


def draw(tables: Iterable[Table]) -> Iterator[Plot]:
    """A plot for each table that has one. Each says where its figures came from."""
    for table in tables:
        entry = _BY_TABLE.get(table.kind)
        if entry is None or entry.needs not in table.frame:
            continue
        with matplotlib.rc_context(_STYLE):
            figure = entry.draw(table.frame)
            figure.suptitle(entry.title, x=0.01, ha="left", weight="bold", size=11)
            lines = " Lines are 95% intervals." if any(key.endswith("_low") for key in table.frame) else ""
            source = f"Source: {one_line(table.source)}.{lines}"
            figure.supxlabel(source, x=0.01, ha="left", size=7.5, color="#555555")
        yield Plot(f"{entry.kind}-{table.study}", entry.title, table, figure)
