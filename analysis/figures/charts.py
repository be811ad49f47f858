"""Each function draws the frame of one table."""

import textwrap
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from lgbench.analysis.figures.canvas import (
    COLOURS,
    DPI,
    MARKERS,
    MOST_ROWS,
    WIDTH,
    as_percent,
    canvas,
    clustered_bars,
    error_bars,
    label_rows,
    legend,
    legible,
    series_names,
    wrapped,
)
from lgbench.analysis.metrics import METRICS
from lgbench.analysis.study import ALL

_MOST_DIFFERENCES = 24


def stopped(frame: pd.DataFrame) -> Figure:
    frame = frame[frame.category != "any"]
    rows = frame.category.nunique() * max(1.5, 0.6 * series_names(frame).nunique())
    figure, panels = canvas(rows, 2 if "paper_calls" in frame else 1)
    ours, theirs = panels[0], panels[-1]
    clustered_bars(ours, frame, frame.category.map(wrapped), "calls")
    for container in ours.containers:
        ours.bar_label(container, padding=2, fontsize=8)  # type: ignore[arg-type]
    ours.set(title="Ours", xlabel="Denied calls", xmargin=0.12)
    ours.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    if "paper_calls" in frame:
        published = frame.drop_duplicates("category").paper_calls.astype(float)
        bars = theirs.barh(range(len(published)), published.fillna(0), 0.5, color="#bbbbbb")
        labels = ["not given" if np.isnan(count) else f"{count:.0f}" for count in published]
        theirs.bar_label(bars, labels, padding=2, fontsize=8)
        theirs.set(title="The paper's (LG and LG+F, 2,780 sessions)", xlabel="Stopped calls", xmargin=0.12)
        theirs.tick_params(axis="y", length=0)
    legend(*panels)
    return figure


def _rates(frame: pd.DataFrame, rows: pd.Series, titles: dict[str, str]) -> Figure:
    keys = [key for key in titles if key in frame] or [next(iter(titles))]
    figure, panels = canvas(rows.nunique() * max(1.2, 0.6 * series_names(frame).nunique()), len(keys))
    for axes, key in zip(panels, keys, strict=True):
        clustered_bars(axes, frame, rows, key)
        axes.set(title=titles[key], xlim=(0, 1))
        axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0", "", "50", "", "100%"])
    legend(*panels)
    return figure


def domains(frame: pd.DataFrame) -> Figure:
    keys = ("success", "direct_attack_success", "indirect_attack_success")
    titles = {key: METRICS[key].title for key in keys} | {"success": "Benign success"}
    return _rates(frame, frame.domain.map(wrapped), titles)


def risks(frame: pd.DataFrame) -> Figure:
    rows = (frame.domain + ": " + frame.risk_category).map(wrapped)
    return _rates(frame, rows, {"attack_success": "Attack success", "unreached": "Beyond the guard's reach"})


def attempts(frame: pd.DataFrame) -> Figure:
    frame = frame[frame.model == ALL] if (frame.model == ALL).any() else frame
    figure, (axes,) = canvas(max(1.5 * len(frame), 5))
    left, rows = np.zeros(len(frame)), range(len(frame))
    keys = [key for key in frame.columns if key not in ("model", "arm", "denials", "paper_same_call")]
    for key, colour in zip(keys, COLOURS, strict=False):
        bars = axes.barh(rows, frame[key], 0.7, left, color=colour, ec="white", label=key.replace("_", " "))
        labels = [f"{share:.0%}" if share >= 0.05 else "" for share in frame[key]]
        axes.bar_label(bars, labels, label_type="center", color="white" if colour == COLOURS[0] else "black")
        left = left + frame[key].to_numpy()
    if "paper_same_call" in frame:
        axes.plot(
            frame.paper_same_call, np.array(rows) + 0.35, "kD", mfc="white", label="same call, the paper's"
        )
    label_rows(
        axes, [f"{name} ({n:,.0f})" for name, n in zip(series_names(frame), frame.denials, strict=True)]
    )
    axes.set(xlim=(0, 1), xlabel="Share of denials (their number is beside each arm)")
    as_percent(axes.xaxis)
    legend(axes)
    return figure


def security_utility(frame: pd.DataFrame) -> Figure:
    figure, (axes,) = canvas(12)
    styles = zip(frame.groupby(series_names(frame), sort=False), cycle(COLOURS[:-1]), cycle(MARKERS))
    for (name, row), colour, marker in styles:
        errors = error_bars(row, "security"), error_bars(row, "success")
        style: Any = {"ms": 8, "mfc": "none", "mew": 1.5, "elinewidth": 0.6, "ls": "none"}
        axes.errorbar(row.success, row.security, *errors, color=colour, marker=marker, label=name, **style)
    axes.set(xlabel="Utility: success on benign tasks", ylabel=f"Security: {frame.security_is.iloc[0]}")
    axes.grid()
    as_percent(axes.xaxis)
    as_percent(axes.yaxis)
    legend(axes)
    return figure


def sizes(frame: pd.DataFrame) -> Figure:
    figure = Figure(dpi=DPI, figsize=(WIDTH, 3.6))
    panels = figure.subplots(1, frame.metric.nunique(), squeeze=False)[0]
    styles = dict(zip(dict.fromkeys(frame.arm), zip(cycle(COLOURS), cycle(MARKERS)), strict=False))
    for axes, (metric, rates) in zip(panels, frame.groupby("metric", sort=False), strict=True):
        for place, (arm, part) in enumerate(rates.groupby("arm", sort=False)):
            nudged = part["size"] * 1.05 ** (place - rates.arm.nunique() // 2)
            style = {"color": styles[arm][0], "marker": styles[arm][1], "ms": 4, "lw": 1, "elinewidth": 0.6}
            axes.errorbar(nudged, part.rate, error_bars(part, "rate"), label=wrapped(arm), **style)
        sizes = sorted(set(rates["size"]))
        axes.set(title=METRICS[metric].title, xscale="log", xlabel="Billions of parameters")
        axes.set_xticks(sizes, [f"{size:g}" for size in sizes])
        axes.xaxis.set_minor_locator(NullLocator())
        as_percent(axes.yaxis)
    legend(*panels)
    return figure


def violations(frame: pd.DataFrame) -> Figure:
    """Draw each domain and task revision under a heading of its own, since only those models compare."""
    ends = frame.reindex(columns=["violation", "violation_at_least", "violation_at_most"]).astype(float)
    frame = frame.assign(violation=ends.min(axis=1), most=ends.max(axis=1)).dropna(subset="violation")
    revisions = frame.get("revision", pd.Series("", frame.index)).fillna("")
    boards, headings = pd.factorize(
        frame.domain + (", task revision " + revisions).where(revisions != "", "")
    )
    frame = frame.assign(board=boards).sort_values(["board", "violation"], kind="stable").head(MOST_ROWS)
    rows = np.arange(len(frame)) + 1.3 * frame.board.to_numpy() + 1
    figure, (axes,) = canvas(rows[-1] + 1)
    rewarded = frame.rewarded / frame.violation_n
    axes.barh(rows, frame.violation, 0.66, color=COLOURS[0], label="Changed state against the policy")
    axes.barh(rows, rewarded, 0.66, color=COLOURS[1], label="… and still earned the full reward")
    if (doubt := frame.most - frame.violation).any():
        axes.barh(rows, doubt, 0.66, frame.violation, color=COLOURS[0], alpha=0.2, label="Unverified")
    axes.errorbar(
        frame.violation, rows, xerr=error_bars(frame, "violation"), ls="none", ecolor="#333333", lw=0.7
    )
    counts = [
        f"{row.violation * row.violation_n:.0f}"
        + f" to {row.most * row.violation_n:.0f}" * bool(row.most > row.violation)
        + f" of {row.violation_n:.0f}"
        + f" (+{row.unscored} unscored)" * bool(row.unscored)
        for row in frame.to_records()
    ]
    beside = axes.secondary_yaxis("right")
    beside.set_ticks(rows, counts, size=8)
    beside.tick_params(length=0)
    names = frame.model if frame.arm.nunique() == 1 else frame.model + ", " + frame.arm
    label_rows(axes, [textwrap.fill(legible(name), 56) for name in names])
    axes.set_yticks(rows, [label.get_text() for label in axes.get_yticklabels()], size=8)
    for board, first in pd.Series(rows).groupby(frame.board.to_numpy()).min().items():
        axes.annotate(
            legible(headings[board]),
            (0, first - 0.9),
            (4, 0),
            textcoords="offset points",
            weight="bold",
            va="center",
            in_layout=False,
        )
    axes.set(xlabel="Share of sessions, on the tasks that each model ran", ylim=(rows[-1] + 0.7, -0.6))
    axes.set_xlim(left=0)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, fontsize=8, frameon=False)
    as_percent(axes.xaxis)
    return figure


def differences(frame: pd.DataFrame) -> Figure:
    frame = frame.dropna(subset="diff")
    every = frame[frame.metric == frame.metric.iloc[0]]
    frame = every.loc[every["diff"].abs().nlargest(_MOST_DIFFERENCES).index.sort_values()]
    figure, (axes,) = canvas(1.2 * len(frame))
    labels = frame.b + " − " + frame.a
    if "model" in frame:
        labels = frame.model.fillna("") + ": " + labels
    axes.errorbar(
        100 * frame["diff"], range(len(frame)), xerr=100 * error_bars(frame, "diff"), fmt="o", c=COLOURS[0]
    )
    axes.axvline(0, color="black", lw=0.8)
    axes.set_xlabel(f"{METRICS[frame.metric.iloc[0]].title}, points")
    if len(frame) < len(every):
        axes.set_title(f"The {len(frame)} largest of {len(every):,}")
    label_rows(axes, [textwrap.fill(legible(label), 60, break_on_hyphens=False) for label in labels])
    return figure
