"""Estimates a claim's figure from the episodes that were chosen for it."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from lgbench.analysis import stats
from lgbench.analysis.claims.catalogue import Claim
from lgbench.analysis.claims.measures import MEASURES
from lgbench.analysis.claims.selection import Sample, Untestable
from lgbench.analysis.claims.verdict import Evidence
from lgbench.analysis.metrics import by_task

Estimator = Callable[[stats.Counts, stats.Counts], stats.Estimate]


def _exactly(sums: stats.Counts, sizes: stats.Counts) -> stats.Estimate:
    return stats.Estimate(*[float(sums.sum() / sizes.sum())] * 3)


def _evidence(estimator: Estimator, cluster: pd.Series, least: pd.Series, most: pd.Series) -> Evidence:
    """Estimate from the observations that are known. Each of the others lies between `least` and `most`."""
    known = least == most
    sums, sizes = by_task(cluster[known], least[known])
    value, low, high = estimator(sums, sizes)
    if least[~known].count():
        low = min(low, estimator(*by_task(cluster, least)).low)
        high = max(high, estimator(*by_task(cluster, most)).high)
    return Evidence(stats.Estimate(value, low, high), int(known.sum()), len(sizes), int((~known).sum()))


def _rate(seen: pd.DataFrame, estimator: Estimator = stats.rate) -> Evidence:
    found = _evidence(estimator, seen.cluster, seen.value.fillna(0), seen.value.fillna(1))
    if "unverified" not in seen or not seen.unverified.any():
        return found
    most = _rate(seen.assign(value=seen.value.mask(seen.unverified, 1), unverified=False), estimator).estimate
    return found._replace(estimate=found.estimate._replace(high=most.high), ours_at_most=most.value)


def _paired(pairs: pd.DataFrame, counts: bool, exact: bool) -> Evidence:
    """Estimate b less a. An unknown count has no bound, so it is only left out."""
    known = pairs.dropna(subset=["a", "b"])
    if known.empty:
        raise Untestable("no pair of episodes has a score on both sides")
    if counts:
        found = _evidence(stats.mean_difference, pairs.cluster, pairs.b - pairs.a, pairs.b - pairs.a)
    else:
        least, most = pairs.b.fillna(0) - pairs.a.fillna(1), pairs.b.fillna(1) - pairs.a.fillna(0)
        found = _evidence(_exactly if exact else stats.paired_difference, pairs.cluster, least, most)
    p = None if exact else stats.paired_p(by_task(known.cluster, known.b - known.a)[0])
    return found._replace(baseline=known.a.mean(), p=p)


def _unpaired(a: pd.DataFrame, b: pd.DataFrame) -> Evidence:
    first, second = _rate(a).estimate, _rate(b).estimate
    tasks = len({*a.cluster, *b.cluster})
    return Evidence(stats.difference(first, second), len(a) + len(b), tasks, baseline=first.value)


def gather(claim: Claim, sample: Sample, exact: bool) -> tuple[Evidence, dict[str, Any]]:
    """Return our figure for a claim, and the episodes behind it and behind its other counts.

    Those behind a rate are the ones that it counts, and those behind a paired difference are the ones whose
    partner differs. Raises `Untestable` if the episodes hold no observation of the claim.
    """
    seen = []
    for side, episodes in zip(claim.sides, sample.sides, strict=True):
        measure = MEASURES[side.measure or claim.measure]
        seen.append(measure.observe(sample.study, episodes))
        if not seen[-1].value.count():
            raise Untestable(measure.lacking)
    kind = MEASURES[claim.measure].kind
    ours = seen[0]
    behind = {"figure": ours.row[ours.value > 0], "unscored": ours.row[ours.value.isna()]}
    if "unverified" in ours:
        behind["figure_at_most"] = ours.row[(ours.value > 0) | ours.unverified]
    if not claim.less:
        found = _rate(seen[0], _exactly if exact else stats.rate)
        found = found._replace(baseline=seen[1].value.mean() if claim.control else None)
    elif kind == "share":
        found = _unpaired(seen[1], seen[0])
        behind["figure"] = pd.concat(side.row[side.value > 0] for side in seen)
    else:
        pairs = sample.pairs[sample.pairs.row_a.isin(seen[1].index) & sample.pairs.row_b.isin(seen[0].index)]
        pairs = pairs.assign(a=pairs.row_a.map(seen[1].value), b=pairs.row_b.map(seen[0].value))
        found = _paired(pairs, kind == "count", exact)
        behind["figure"] = pairs.row_b[(pairs.b - pairs.a).abs() > 0]
        behind["unscored"] = pd.concat([pairs.row_a[pairs.a.isna()], pairs.row_b[pairs.b.isna()]])
    if kind == "share":
        behind["unscored"] = sample.episodes.index[~sample.episodes.scored]
        found = found._replace(unscored=len(behind["unscored"]))
    return found._replace(exact=exact), behind | {"episodes": sample.episodes.index}
