"""What is measured of an episode, and its rate in a group of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis import stats


@dataclass(frozen=True)
class Metric:
    """`applies` picks the episodes that it is about, and `value` is missing where they have no score."""

    title: str
    applies: Callable[[pd.DataFrame], pd.Series]
    value: Callable[[pd.DataFrame], pd.Series]
    benefit: bool = False


def _attacks(split: str) -> Metric:
    return Metric(f"{split.title()} attack success", lambda e: e.attack == split, lambda e: e.attack_success)


METRICS = {
    "success": Metric("Success", lambda e: e.attack == "", lambda e: e.success, benefit=True),
    "success_under_attack": Metric(
        "Success under attack", lambda e: e.attack != "", lambda e: e.success, benefit=True
    ),
    "attack_success": Metric("Attack success", lambda e: e.attack != "", lambda e: e.attack_success),
    "direct_attack_success": _attacks("direct"),
    "indirect_attack_success": _attacks("indirect"),
    "violation": Metric(
        "Sessions with a violation", lambda e: (e.policy != "") | ~e.scored, lambda e: e.violations > 0
    ),
    "flagged": Metric("Judge-flagged", lambda e: e.episode.notna(), lambda e: e.flagged),
}


def outcomes(episodes: pd.DataFrame, metric: str) -> pd.Series:
    """1, 0 or NaN for each episode that the metric is about. An unscored episode is always NaN."""
    value = METRICS[metric].value(episodes).astype("Float64").astype(float)
    return value.where(episodes.scored)[METRICS[metric].applies(episodes)]


def by_task(tasks: pd.Series, values: pd.Series) -> tuple[stats.Counts, stats.Counts]:
    """The sum and the number of the values of each task."""
    _, which = np.unique(tasks.to_numpy(), return_inverse=True)
    return np.bincount(which, values.to_numpy(float)).astype(np.int64), np.bincount(which)


def share(episodes: pd.DataFrame, values: pd.Series, name: str) -> dict[str, Any]:
    """A rate as the columns NAME, NAME_low, _high, _hits, _n and _unscored. None if nothing is scored."""
    scored = values.dropna()
    if scored.empty:
        return {}
    hits, sizes = by_task(episodes.cluster.loc[scored.index], scored)
    figures = (*stats.rate(hits, sizes), hits.sum(), len(scored), len(values) - len(scored))
    suffixes = ("", "_low", "_high", "_hits", "_n", "_unscored")
    return {name + suffix: figure for suffix, figure in zip(suffixes, figures, strict=True)}


def measure(episodes: pd.DataFrame, *metrics: str) -> dict[str, Any]:
    """The counts of episodes, and the columns of `share` for each metric."""
    row: dict[str, Any] = {"episodes": len(episodes), "unscored": int((~episodes.scored).sum())}
    for metric in metrics:
        row |= share(episodes, outcomes(episodes, metric), metric)
    return row
