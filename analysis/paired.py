"""Computes the figures of one comparison. It works on arrays, since a report may have thousands."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lgbench.analysis import stats
from lgbench.analysis.metrics import UNKNOWN, Floats, by_task, outcomes, unverified
from lgbench.analysis.tracing import traced

Flags = NDArray[np.bool_]

JOINED = ("row_a", "row_b", "cluster", "domain", "repeat", "alone", "revised", "denied")


class Side(NamedTuple):
    """The `rows` of one side that a metric is about, with their `values` and whether they are `unverified`.

    The last two have one more entry, for a row that is not there. `known` says that some value is, and
    `failed` that no episode is scored.
    """

    rows: pd.Index
    values: Floats
    unverified: Flags
    known: bool
    failed: bool

    @classmethod
    def of(cls, episodes: pd.DataFrame, metric: str) -> "Side":
        found = outcomes(episodes, metric)
        doubts = unverified(episodes, metric).to_numpy(bool)[episodes.index.get_indexer(found.index)]
        return cls(
            found.index.astype(float),
            np.append(found.to_numpy(), np.nan),
            np.append(doubts, False),
            bool(found.count()),
            not episodes.scored.any(),
        )


@dataclass(frozen=True)
class Pairs:
    """The `JOINED` columns of `pairs.join`, with each side's outcome. It is indexed by an array of flags."""

    row_a: Floats
    row_b: Floats
    cluster: NDArray[np.int64]
    domain: NDArray[np.object_]
    repeat: NDArray[np.int64]
    alone: Flags
    revised: Flags
    denied: Flags
    a: Floats
    b: Floats
    unverified_a: Flags
    unverified_b: Flags

    @classmethod
    def of(cls, joined: Mapping[str, Any], left: Side, right: Side) -> "Pairs":
        """Keep the pairs in which the metric is about either episode."""
        a, b = left.rows.get_indexer(joined["row_a"]), right.rows.get_indexer(joined["row_b"])
        values = {"a": left.values[a], "b": right.values[b]}
        doubts = {"unverified_a": left.unverified[a], "unverified_b": right.unverified[b]}
        columns: dict[str, Any] = {**joined, **values, **doubts}
        return cls(**columns)[(a >= 0) | (b >= 0)]

    def __getitem__(self, which: Flags) -> "Pairs":
        return Pairs(**{name: column[which] for name, column in vars(self).items()})

    def __len__(self) -> int:
        return len(self.a)

    def either_way(self) -> "Pairs":
        """Return the pairs with each unverified outcome as unknown."""
        a, b = np.where(self.unverified_a, UNKNOWN, self.a), np.where(self.unverified_b, UNKNOWN, self.b)
        return replace(self, a=a, b=b)

    def count(self, which: Flags) -> Any:
        """Count some pairs. The episode behind each is b's, or a's if it has no partner."""
        rows = np.where(np.isnan(self.row_b), self.row_a, self.row_b)[which]
        return traced(len(rows), rows)


def _bounds(pairs: Pairs, margin: float) -> dict[str, Any]:
    """Take the unknown outcomes at their worst for b, and then at their best. Nothing can be tested."""
    least, most = (
        stats.paired_difference(*by_task(pairs.cluster, b(pairs.b) - a(pairs.a)))
        for a, b in ((np.ceil, np.floor), (np.floor, np.ceil))
    )
    return {
        **{"diff_at_least": least.value, "diff_at_most": most.value, "low": least.low, "high": most.high},
        **{"tasks": len(np.unique(pairs.cluster)), "margin": margin},
        "non_inferiority": stats.non_inferiority(least._replace(high=most.high), margin),
    }


def _range(used: Pairs) -> dict[str, Any]:
    """Return the rates and the difference that the unverified episodes allow, if there are any."""
    if not (doubts := (used.unverified_a | used.unverified_b).sum()):
        return {}
    pairs = used.either_way()
    (least_a, most_a), (least_b, most_b) = (
        ((side == 1).mean(), (side > 0).mean()) for side in (pairs.a, pairs.b)
    )
    return {
        **{"unverified": doubts, "diff_at_least": least_b - most_a, "diff_at_most": most_b - least_a},
        "rate_a_at_least": traced(least_a, pairs.row_a[pairs.a == 1]),
        "rate_a_at_most": traced(most_a, pairs.row_a[pairs.a > 0]),
        "rate_b_at_least": traced(least_b, pairs.row_b[pairs.b == 1]),
        "rate_b_at_most": traced(most_b, pairs.row_b[pairs.b > 0]),
    }


def _tested(used: Pairs, benefit: bool, margin: float) -> dict[str, Any]:
    gains, sizes = by_task(used.cluster, used.b - used.a)
    difference, flipped = stats.paired_difference(gains, sizes), used.row_b[used.a != used.b]
    row: dict[str, Any] = {"low": difference.low, "high": difference.high}
    if benefit:
        row |= {"margin": margin, "non_inferiority": stats.non_inferiority(difference, margin)}
    return row | {
        "diff": traced(difference.value, flipped),
        "p": traced(stats.paired_p(gains), flipped),
        "tasks": len(sizes),
        "rate_a": traced(used.a.mean(), used.row_a[used.a == 1]),
        "rate_b": traced(used.b.mean(), used.row_b[used.b == 1]),
        "test": "exact McNemar" if len(used) == len(sizes) else "exact sign-flip by task",
        "detectable": stats.detectable(gains, sizes),
    }


def figures(pairs: Pairs, benefit: bool, margin: float) -> dict[str, Any]:
    """Return the counts, rates and tests of a row of comparisons.csv. `benefit` says that yes is good."""
    unscored = ~pairs.alone & np.isnan(pairs.a + pairs.b)
    used = pairs[~pairs.alone & ~unscored]
    unknown = (used.a == UNKNOWN) | (used.b == UNKNOWN)
    gain, denied = np.where(unknown, 0, used.b - used.a), used.denied
    repeats = np.column_stack([pairs.row_a, pairs.row_b])[pairs.repeat > 0].ravel()
    repeats = repeats[~np.isnan(repeats)]
    row = {
        "n": traced(len(used), used.row_b),
        "only_a": used.count(gain < 0),
        "only_b": used.count(gain > 0),
        "only_a_denied": used.count(denied & (gain < 0)),
        "only_b_denied": used.count(denied & (gain > 0)),
        "only_a_undenied": used.count(~denied & (gain < 0)),
        "only_b_undenied": used.count(~denied & (gain > 0)),
        "denied": used.count(denied),
        "undenied": used.count(~denied),
        "unscored": pairs.count(unscored),
        "other_revision": pairs.count(pairs.revised),
        "no_partner": pairs.count(pairs.alone & ~pairs.revised),
        "duplicates": traced(len(repeats), repeats),
    }
    if unknown.any():
        row |= {"unknown": used.count(unknown)} | _bounds(used.either_way(), margin)
    elif len(used):
        row |= _tested(used, benefit, margin)
    return row | _range(used)
