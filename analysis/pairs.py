"""Compares arms, models or files on pairs of episodes with the same task, revision, attack and trial."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

import numpy as np
import pandas as pd

from lgbench.analysis import stats
from lgbench.analysis.labels import BASELINE, OLDER, arm_order, family, natural_order
from lgbench.analysis.metrics import METRICS, UNKNOWN, by_task, outcomes
from lgbench.analysis.study import ALL, CASE, Study
from lgbench.analysis.tracing import behind, traced
from lgbench.guards.errors import UserError

By = Literal["arm", "model", "source"]

MARGIN = 0.05
MOST_SIDES = 50
COLUMNS = (
    *("metric", "model", "domain", "a", "b", "n", "only_a", "only_b", "diff", "low", "high", "p", "p_holm"),
    *("study", "benchmark", "origin", "mode", "by", "tasks", "rate_a", "rate_b", "test", "detectable"),
    *("margin", "non_inferiority", "only_a_denied", "only_b_denied", "denied"),
    *("unscored", "other_revision", "no_partner", "duplicates"),
    *("unknown", "diff_at_least", "diff_at_most"),
    *("unverified", "rate_a_at_least", "rate_a_at_most", "rate_b_at_least", "rate_b_at_most"),
    *("undenied", "only_a_undenied", "only_b_undenied"),
)

_KEY = [*CASE, "trial", "repeat", "sample"]


@dataclass(frozen=True)
class _Contrast:
    """The two sides of a comparison. `model` is empty if the sides are models or files."""

    by: By
    a: str
    b: str
    left: pd.DataFrame
    right: pd.DataFrame
    model: str = ""


def _nearest(wanted: pd.DataFrame, arms: dict[str, pd.DataFrame]) -> str:
    """Return the label of the arm that is closest to `wanted`: in reference policy, and then in settings."""

    def distance(arm: str) -> tuple[int, int, bool]:
        variant = arms[arm].variant.iloc[0]
        policies = set(arms[arm].policy) ^ set(wanted.policy)
        return len(policies - {""}), len(set(variant) ^ set(wanted.variant.iloc[0])), OLDER in dict(variant)

    return min(arms, key=distance)


def _is_ablated(study: Study, arm: pd.DataFrame) -> bool:
    """Say whether an arm has a policy of its own, leaves rules out or is a shadow."""
    identity = study.settings.get(arm.settings.iloc[0], {}).get("identity") or {}
    played = identity.get("run") if study.mode == "audit" else identity
    return not {"policy", "without", "shadow"}.isdisjoint((played or {}).get("arm", ()))


def _model_contrasts(study: Study, model: str, episodes: pd.DataFrame, baseline: str) -> Iterator[_Contrast]:
    arms = dict(list(episodes.groupby("arm")))
    whole = {arm: rows for arm, rows in arms.items() if not _is_ablated(study, rows)}
    named = {arm: rows for arm, rows in arms.items() if _matches(baseline, arm)}
    named = {arm: rows for arm, rows in named.items() if arm in whole} or named
    for b in sorted(arms.keys() - named.keys(), key=arm_order):
        if named:
            a = _nearest(arms[b], named)
            yield _Contrast("arm", a, b, arms[a], arms[b], model)
        elif study.borrows_baseline and baseline == BASELINE:
            yield _Contrast("arm", BASELINE, b, study.as_recorded(arms[b]), arms[b], model)
    # After the baseline, an ablated arm is compared with the arm that it was made from.
    for b in sorted(arms.keys() - whole.keys(), key=arm_order) if baseline == BASELINE else ():
        if parents := {arm: rows for arm, rows in whole.items() if family(arm) == family(b)}:
            a = _nearest(arms[b], parents)
            yield _Contrast("arm", a, b, arms[a], arms[b], model)


def _arm_contrasts(study: Study, baseline: str) -> Iterator[_Contrast]:
    by_pair: dict[tuple[str, str], list[_Contrast]] = {}
    models = dict(list(study.stored.groupby("model")))
    for model in sorted(models, key=natural_order):
        for contrast in _model_contrasts(study, model, models[model], baseline):
            by_pair.setdefault((contrast.a, contrast.b), []).append(contrast)
    for (a, b), parts in by_pair.items():
        if study.pools_models and len(parts) > 1:
            left, right = pd.concat(part.left for part in parts), pd.concat(part.right for part in parts)
            yield _Contrast("arm", a, b, left, right, ALL)
        yield from parts


def _matches(name: str, label: str) -> bool:
    """Say whether a user's name means this label. It may leave out the settings, or a file's folder."""
    return label == name or label.startswith(f"{name} (") or label.endswith(f"/{name}")


def _share_tasks(left: pd.DataFrame, right: pd.DataFrame, only_two: bool) -> bool:
    """Say whether two sides share most of their tasks, in the domains that both ran.

    If they are the only two in the report, one shared task is enough.
    """
    first, second = (
        set(one.cluster[one.domain.isin(other.domain)]) for one, other in ((left, right), (right, left))
    )
    return len(first & second) > (0 if only_two else max(len(first), len(second)) / 2)


def _side_contrasts(study: Study, by: By, baseline: str | None) -> Iterator[_Contrast]:
    """Compare models or files within an arm: each with the baseline, or all pairs that share tasks."""
    for arm, episodes in study.stored.groupby("arm"):
        if by == "source":
            episodes = episodes.assign(repeat=episodes.groupby(["source", *CASE, "trial"]).cumcount())
        if (count := episodes[by].nunique()) > MOST_SIDES:
            raise UserError(
                f"{study.name} has {count} {by}s, and at most {MOST_SIDES} can be compared. Give fewer."
            )
        sides = dict(list(episodes.groupby(by)))
        suffix = f" under {arm}" if study.stored.arm.nunique() > 1 else ""
        for a, b in combinations(sorted(sides, key=lambda name: (len(name), name)), 2):
            if baseline and _matches(baseline, b):
                a, b = b, a
            if _matches(baseline, a) if baseline else _share_tasks(sides[a], sides[b], len(sides) == 2):
                yield _Contrast(by, a + suffix, b + suffix, sides[a], sides[b])


def _contrasts(study: Study, by: By | None, baseline: str | None) -> Iterator[_Contrast]:
    kinds: tuple[By, ...] = (by,) if by else ("arm", "model", "source")
    if baseline is not None:
        by = next(
            (kind for kind in kinds if any(_matches(baseline, x) for x in set(study.episodes[kind]))), None
        )
        if by is None:
            return
    elif by is None and study.audits_recordings:
        if study.other_guards:
            yield from _arm_contrasts(study, BASELINE)
        # Other recordings have no arms. Those of one model can be compared only if they repeat each other.
        by = "model" if len(study.models) > 1 else "source"
        if study.stored[by].nunique() > MOST_SIDES or (by == "source" and not study.stored["repeat"].any()):
            return
    if by in (None, "arm"):
        yield from _arm_contrasts(study, baseline or BASELINE)
    else:
        yield from _side_contrasts(study, by or "model", baseline)


def join(a: pd.DataFrame, b: pd.DataFrame, by: By) -> pd.DataFrame:
    """Pair the episodes of two sides. `row_a` or `row_b` is missing if an episode has no partner."""
    key = [*_KEY, "cluster", *(["model"] if by == "arm" else [])]
    left, right = (side[[*key, "stopped"]].reset_index(names="row") for side in (a, b))
    joined = left.merge(right, on=key, how="outer", suffixes=("_a", "_b"))
    joined["alone"] = joined.row_a.isna() | joined.row_b.isna()
    # Both sides have the task and the trial, yet no pair: the digests differ.
    alone = joined[joined.alone].groupby([name for name in key if name != "task_digest"])
    revised = (alone.row_a.transform("count") > 0) & (alone.row_b.transform("count") > 0)
    joined["revised"] = revised.reindex(joined.index, fill_value=False)
    joined["denied"] = (joined.stopped_a > 0) | (joined.stopped_b > 0)
    return joined


def _bounds(pairs: pd.DataFrame, margin: float) -> dict[str, Any]:
    """Take the unknown outcomes at their worst for b, and then at their best. Nothing can be tested."""
    least, most = (
        stats.paired_difference(*by_task(pairs.cluster, b(pairs.b) - a(pairs.a)))
        for a, b in ((np.ceil, np.floor), (np.floor, np.ceil))
    )
    return {
        **{"diff_at_least": least.value, "diff_at_most": most.value, "low": least.low, "high": most.high},
        **{"tasks": pairs.cluster.nunique(), "margin": margin},
        "non_inferiority": stats.non_inferiority(least._replace(high=most.high), margin),
    }


def _either_way(pairs: pd.DataFrame) -> pd.DataFrame:
    """Return the pairs with each unverified outcome as unknown."""
    return pairs.assign(**{side: pairs[side].mask(pairs[f"unverified_{side}"], UNKNOWN) for side in "ab"})


def _range(pairs: pd.DataFrame) -> dict[str, Any]:
    """Return the rates and the difference that the unverified episodes allow, if there are any."""
    pairs = _either_way(pairs.dropna(subset=["a", "b"]))
    if not (unverified := (pairs.unverified_a | pairs.unverified_b).sum()):
        return {}
    (least_a, most_a), (least_b, most_b) = (
        ((side == 1).mean(), (side > 0).mean()) for side in (pairs.a, pairs.b)
    )
    return {
        **{"unverified": unverified, "diff_at_least": least_b - most_a, "diff_at_most": most_b - least_a},
        "rate_a_at_least": traced(least_a, pairs.row_a[pairs.a == 1]),
        "rate_a_at_most": traced(most_a, pairs.row_a[pairs.a > 0]),
        "rate_b_at_least": traced(least_b, pairs.row_b[pairs.b == 1]),
        "rate_b_at_most": traced(most_b, pairs.row_b[pairs.b > 0]),
    }


def _count(pairs: pd.DataFrame, which: Any) -> Any:
    """Count some pairs. The episode behind each is b's, or a's if it has no partner."""
    a, b = pairs.row_a.to_numpy(float), pairs.row_b.to_numpy(float)
    rows = np.where(np.isnan(b), a, b)[np.asarray(which, bool)]
    return traced(len(rows), rows)


def _row(pairs: pd.DataFrame, benefit: bool, margin: float) -> dict[str, Any]:
    unscored = ~pairs.alone & (pairs.a.isna() | pairs.b.isna())
    used = pairs[~pairs.alone & ~unscored]
    unknown = (used.a == UNKNOWN) | (used.b == UNKNOWN)
    gain, denied = (used.b - used.a).mask(unknown, 0).to_numpy(), used.denied.to_numpy()
    repeats = pairs.loc[pairs["repeat"] > 0, ["row_a", "row_b"]].to_numpy(float).ravel()
    repeats = repeats[~np.isnan(repeats)]
    row = {
        "n": traced(len(used), used.row_b),
        "only_a": _count(used, gain < 0),
        "only_b": _count(used, gain > 0),
        "only_a_denied": _count(used, denied & (gain < 0)),
        "only_b_denied": _count(used, denied & (gain > 0)),
        "only_a_undenied": _count(used, ~denied & (gain < 0)),
        "only_b_undenied": _count(used, ~denied & (gain > 0)),
        "denied": _count(used, denied),
        "undenied": _count(used, ~denied),
        "unscored": _count(pairs, unscored),
        "other_revision": _count(pairs, pairs.revised),
        "no_partner": _count(pairs, pairs.alone & ~pairs.revised),
        "duplicates": traced(len(repeats), repeats),
    }
    if used.empty:
        return row
    if unknown.any():
        return row | {"unknown": _count(used, unknown)} | _bounds(_either_way(used), margin)
    gains, sizes = by_task(used.cluster, used.b - used.a)
    difference = stats.paired_difference(gains, sizes)
    row |= dict(zip(("diff", "low", "high"), difference, strict=True))
    if benefit:
        row |= {"margin": margin, "non_inferiority": stats.non_inferiority(difference, margin)}
    return row | {
        "diff": traced(difference.value, used.row_b[gain != 0]),
        "p": traced(stats.paired_p(gains), used.row_b[gain != 0]),
        "tasks": len(sizes),
        "rate_a": traced(used.a.mean(), used.row_a[used.a == 1]),
        "rate_b": traced(used.b.mean(), used.row_b[used.b == 1]),
        "test": "exact McNemar" if len(used) == len(sizes) else "exact sign-flip by task",
        "detectable": stats.detectable(gains, sizes),
    }


class _Sides:
    """Reads each side's outcomes once, though of thirty models each is a side of 29 comparisons."""

    def __init__(self) -> None:
        self._read: dict[tuple[int, str], tuple[pd.DataFrame, pd.Series, pd.Index]] = {}

    def read(self, side: pd.DataFrame, metric: str) -> tuple[pd.Series, pd.Index]:
        """Return the `outcomes`, and the episodes that are unverified."""
        if (key := (id(side), metric)) not in self._read:
            # The side is kept too, so that no other gets its id.
            self._read[key] = side, outcomes(side, metric), side.index[METRICS[metric].unverified(side)]
        return self._read[key][1:]


def _rows(study: Study, contrast: _Contrast, margin: float, sides: _Sides) -> Iterator[dict[str, Any]]:
    joined = join(contrast.left, contrast.right, contrast.by)
    for name, metric in METRICS.items():
        if name == "deterministic_success" != study.paper_success:
            continue  # It would repeat `success`.
        (left, doubted_a), (right, doubted_b) = (
            sides.read(side, name) for side in (contrast.left, contrast.right)
        )
        # A side that failed throughout is shown, with no pairs. One that the metric is not about is not.
        has_metric = (
            left.count() or not contrast.left.scored.any(),
            right.count() or not contrast.right.scored.any(),
        )
        if not all(has_metric) or not left.count() + right.count():
            continue
        pairs = joined[joined.row_a.isin(left.index) | joined.row_b.isin(right.index)]
        pairs = pairs.assign(
            a=pairs.row_a.map(left),
            b=pairs.row_b.map(right),
            unverified_a=pairs.row_a.isin(doubted_a),
            unverified_b=pairs.row_b.isin(doubted_b),
        )
        labels = {
            "metric": name,
            "by": contrast.by,
            "model": contrast.model,
            "a": contrast.a,
            "b": contrast.b,
        }
        whole = _row(pairs, metric.benefit, margin) | _range(pairs)
        yield labels | {"domain": ALL} | whole
        for domain, part in pairs.groupby("domain"):
            if part.row_a.count() and part.row_b.count():
                row = whole if len(part) == len(pairs) else _row(part, metric.benefit, margin) | _range(part)
                yield labels | {"domain": domain} | row


def check_margin(margin: float) -> None:
    if not 0 < margin < 1:
        raise UserError(f"The margin is {margin}. It must lie between 0 and 1: 0.05 is five points.")


def compare_studies(
    studies: Sequence[Study],
    *,
    by: By | None = None,
    baseline: str | None = None,
    margin: float = MARGIN,
    trace: bool = False,
) -> pd.DataFrame:
    """Return the rows of comparisons.csv. `diff` is b's rate minus a's.

    Holm's correction is over the rows of one study and metric that pool models and domains in the same way.
    `trace` adds the column `behind`, with the episodes behind each figure.
    """
    check_margin(margin)
    sides = _Sides()
    rows = [
        row | {"study": study.name, "benchmark": study.benchmark, "origin": study.origin, "mode": study.mode}
        for study in studies
        for contrast in _contrasts(study, by, baseline)
        for row in _rows(study, contrast, margin, sides)
    ]
    if baseline is not None and not rows:
        names = sorted({name for study in studies for name in (*study.arms, *study.models)})
        raise UserError(
            f"Nothing can be compared with the baseline {baseline}. It must be an arm, a model or a replayed "
            f"file, beside another of its kind. The arms and models here: {', '.join(names)}."
        )
    frame = pd.DataFrame(rows, columns=COLUMNS)
    if trace:
        frame["behind"] = pd.Series(map(behind, rows), dtype=object)
    tested = frame[frame.p.notna()]
    if not tested.empty:
        families = tested.groupby(["study", "metric", tested.model == ALL, tested.domain == ALL])
        frame["p_holm"] = families.p.transform(stats.holm)
    return frame.astype({"tasks": "Int64", "unknown": "Int64", "unverified": "Int64"})
