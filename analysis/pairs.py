"""Compares arms, models or files on pairs of episodes with the same task, revision, attack and trial."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

import numpy as np
import pandas as pd

from lgbench.analysis import stats
from lgbench.analysis.labels import BASELINE, OLDER, arm_order, family, natural_order
from lgbench.analysis.metrics import METRICS
from lgbench.analysis.paired import JOINED, Pairs, Side, figures
from lgbench.analysis.study import ALL, CASE, Study
from lgbench.analysis.tracing import behind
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
    joined["revised"] = False
    if joined.row_a.hasnans and joined.row_b.hasnans:
        # Both sides have the task and the trial, yet no pair: the digests differ.
        alone = joined[joined.alone].groupby([name for name in key if name != "task_digest"])
        revised = (alone.row_a.transform("count") > 0) & (alone.row_b.transform("count") > 0)
        joined["revised"] = revised.reindex(joined.index, fill_value=False)
    joined["denied"] = (joined.stopped_a > 0) | (joined.stopped_b > 0)
    return joined


class _Sides:
    """Reads each side's outcomes once, though of thirty models each is a side of 29 comparisons."""

    def __init__(self) -> None:
        self._read: dict[tuple[int, str], tuple[pd.DataFrame, Side]] = {}

    def read(self, side: pd.DataFrame, metric: str) -> Side:
        if (key := (id(side), metric)) not in self._read:
            # The episodes are kept too, so that no others get their id.
            self._read[key] = side, Side.of(side, metric)
        return self._read[key][1]


def _rows(study: Study, contrast: _Contrast, margin: float, sides: _Sides) -> Iterator[dict[str, Any]]:
    joined = join(contrast.left, contrast.right, contrast.by)
    columns = {name: joined[name].to_numpy() for name in JOINED}
    for name, metric in METRICS.items():
        if name == "deterministic_success" != study.paper_success:
            continue  # It would repeat `success`.
        left, right = (sides.read(side, name) for side in (contrast.left, contrast.right))
        # A side that failed throughout is shown, with no pairs. One that the metric is not about is not.
        if not all(side.known or side.failed for side in (left, right)) or not (left.known or right.known):
            continue
        pairs = Pairs.of(columns, left, right)
        labels = {
            "metric": name,
            "by": contrast.by,
            "model": contrast.model,
            "a": contrast.a,
            "b": contrast.b,
        }
        whole = figures(pairs, metric.benefit, margin)
        yield labels | {"domain": ALL} | whole
        for domain in sorted(set(pairs.domain)):
            part = pairs[pairs.domain == domain]
            if not (np.isnan(part.row_a).all() or np.isnan(part.row_b).all()):
                row = whole if len(part) == len(pairs) else figures(part, metric.benefit, margin)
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
