"""Tests and intervals for yes/no outcomes. The unit is the task, because its trials are correlated.

Every function takes one entry for each task. Intervals are two-sided, at 95%.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

ALPHA = 0.05
POWER = 0.8
RESAMPLES = 9999

Counts = NDArray[np.int64]

_Z = float(stats.norm.isf(ALPHA / 2))


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


UNKNOWN = Estimate(math.nan, math.nan, math.nan)


def rate(hits: Counts, sizes: Counts) -> Estimate:
    """Return a rate and its Clopper-Pearson interval, at Korn and Graubard's sample size if tasks repeat."""
    total, tasks = int(sizes.sum()), len(sizes)
    if not total:
        return UNKNOWN
    value = float(hits.sum() / total)
    effective = float(total)
    if total > tasks:
        # The effective size if the outcomes of a task always agree.
        effective = total**2 / float(np.sum(sizes**2))
        if tasks > 1 and 0 < value < 1:
            # Add one task with only the rarer outcome, because the sample may have missed such a task.
            spread = np.sum((hits - value * sizes) ** 2) + (max(value, 1 - value) * total / tasks) ** 2
            variance = spread * tasks / (tasks - 1) / total**2
            loss = (stats.t.isf(ALPHA / 2, total - 1) / stats.t.isf(ALPHA / 2, tasks - 1)) ** 2
            effective = max(effective, min(total, value * (1 - value) / variance * loss))
    low, high = proportion_confint(value * effective, effective, ALPHA, method="beta")
    return Estimate(value, float(low) if value > 0 else 0.0, float(high) if value < 1 else 1.0)


def paired_p(gains: Counts) -> float:
    """Return the exact two-sided p-value for no difference. `gains` is each task's b wins minus a wins.

    Under the null hypothesis a task's two arms can be swapped, so its gain is as likely negative as
    positive. With gains of at most one that is McNemar's exact test.
    """
    if np.abs(gains).max(initial=0) <= 1:
        return float(mcnemar([[0, np.sum(gains < 0)], [np.sum(gains > 0), 0]], exact=True).pvalue)
    mass = np.ones(1)
    for size, tasks in zip(*np.unique(np.abs(gains[gains != 0]), return_counts=True), strict=True):
        spaced = np.zeros(size * tasks + 1)
        spaced[::size] = stats.binom.pmf(np.arange(tasks + 1), tasks, 0.5)
        mass = np.convolve(mass, spaced)
    rarer = min(gains[gains > 0].sum(), -gains[gains < 0].sum())
    return min(1.0, 2 * float(mass[: rarer + 1].sum()))


def paired_difference(gains: Counts, sizes: Counts) -> Estimate:
    """Return b's rate minus a's, where `sizes` counts each task's pairs.

    Both intervals add one task that b wins and one that it loses, so a sample with no flips does not claim
    certainty. With one pair for each task that is Bonett and Price's interval. Otherwise it is a percentile
    bootstrap of tasks, with Hesterberg's widening for small samples.
    """
    total, tasks = int(sizes.sum()), len(sizes)
    if not total:
        return UNKNOWN
    value = float(gains.sum() / total)
    if total == tasks:
        centre, flips = gains.sum() / (total + 2), (np.abs(gains).sum() + 2) / (total + 2)
        half = _Z * math.sqrt((flips - centre**2) / (total + 2))
        return Estimate(value, max(-1.0, float(centre - half)), min(1.0, float(centre + half)))
    size, tasks = total / tasks, tasks + 2
    padded = np.vstack([np.column_stack([gains, sizes]), [[size, size], [-size, size]]])
    # Resample the counts of identical tasks, so that the cost does not grow with the number of tasks.
    kinds, counts = np.unique(padded, axis=0, return_counts=True)
    draws = np.random.default_rng(0).multinomial(tasks, counts / tasks, RESAMPLES)
    gained, paired = np.einsum("dk,kc->cd", draws, kinds)
    tail = stats.norm.sf(math.sqrt(tasks / (tasks - 1)) * stats.t.isf(ALPHA / 2, tasks - 1))
    low, high = np.quantile(gained / paired, [tail, 1 - tail])
    return Estimate(value, float(low), float(high))


def mean_difference(gains: Counts, sizes: Counts) -> Estimate:
    """Return the mean paired difference of a count, with Student's interval over the tasks.

    As in `paired_difference`, the interval adds one task that gains 1 and one that loses 1.
    """
    value, size = float(gains.sum() / sizes.sum()), float(sizes.mean())
    _, low, high = mean(np.append((gains - value * sizes) / size + value, [1.0, -1.0]))
    return Estimate(value, low, high)


def difference(a: Estimate, b: Estimate) -> Estimate:
    """Return b less a for two rates that have no pairs, with Newcombe's interval from theirs."""
    value = b.value - a.value
    below, above = (
        math.hypot(b.value - b.low, a.high - a.value),
        math.hypot(b.high - b.value, a.value - a.low),
    )
    return Estimate(value, value - below, value + above)


def detectable(gains: Counts, sizes: Counts) -> float:
    """Return the smallest difference that the paired test would find with 80% power, given these flips.

    An effect of k net flips adds k to the variance of the chance flips, so k = z * sqrt(noise + k).
    """
    noise = float(np.sum(gains**2) - abs(gains.sum()))
    z2 = (_Z + float(stats.norm.ppf(POWER))) ** 2
    flips = (z2 + math.sqrt(z2**2 + 4 * z2 * noise)) / 2 + 1
    # Flips that all fall in a few tasks prove nothing, so the test also needs about z² tasks.
    return flips / int(sizes.sum()) if flips <= sizes.sum() and len(sizes) >= z2 else math.nan


def non_inferiority(difference: Estimate, margin: float) -> str:
    """Say whether b loses less than `margin`. This is a one-sided test at 2.5%."""
    if difference.low > -margin:
        return "non-inferior"
    return "inferior" if difference.high < -margin else "inconclusive"


def holm(p: Sequence[float]) -> list[float]:
    """Return the p-values as Holm adjusts them. statsmodels would collect all garbage for each family."""
    order = np.argsort(values := np.asarray(p, float))
    adjusted = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return list(map(float, adjusted.clip(max=1)[np.argsort(order)]))


def pass_k(hits: Counts, sizes: Counts, k: int) -> float:
    """Return the chance that k trials of a task all succeed. Every task must have at least k trials."""
    return float(np.mean(stats.hypergeom.pmf(k, sizes, hits, k)))


def ratio_p(a: Counts, b: Counts) -> float:
    """Test two pooled ratios by swapping the arms within tasks. A row is a task's (hits, total)."""
    kinds, counts = np.unique(np.hstack([a, b]), axis=0, return_counts=True)
    swaps = np.random.default_rng(0).binomial(counts, 0.5, (RESAMPLES, len(counts)))
    moved = np.vstack([np.zeros_like(counts), swaps]) @ (kinds[:, 2:] - kinds[:, :2])
    first, second = a.sum(axis=0) + moved, b.sum(axis=0) - moved
    gaps = np.abs(first[:, 0] / first[:, 1].clip(1) - second[:, 0] / second[:, 1].clip(1))
    return float(np.mean(gaps >= gaps[0] - 1e-12))


def mean(values: NDArray[np.float64]) -> Estimate:
    """Return the mean of one value for each task, with Student's interval."""
    if len(values) < 2:
        return UNKNOWN
    value, half = float(values.mean()), float(stats.t.isf(ALPHA / 2, len(values) - 1) * stats.sem(values))
    return Estimate(value, value - half, value + half)
