"""The rows of the tables that suit any benchmark: outcomes, comparisons, and what was left out of them."""

import re

import numpy as np
import pandas as pd

from lgbench.analysis import stats
from lgbench.analysis.metrics import METRICS, by_task, known_outcomes, measure, outcomes, rate_columns
from lgbench.analysis.study import ALL, CASE, Study
from lgbench.analysis.tables.common import Rows, totals, violation_range
from lgbench.analysis.tracing import count, retraced, total, traced

_DIFFERENCE = "n unscored unknown rate_a rate_b only_a only_b diff p p_holm low high"
_SIZE = re.compile(r"(?<![\w.])(\d+(?:\.\d+)?)b(?![a-z])", re.IGNORECASE)


def summary(study: Study, _: pd.DataFrame) -> Rows:
    """Measure every outcome that the benchmark has, for each model and arm."""
    for group, episodes in study.groups(study.episodes):
        row = measure(episodes, "success", "success_under_attack", "attack_success", "violation", "flagged")
        yield group | row | violation_range(episodes) | totals(episodes, "denials")


def _select(comparisons: pd.DataFrame, columns: str) -> Rows:
    ranged = [name for name in ("rate_a", "rate_b", "diff") if name in columns.split()]
    bounds = [f"{name}_at_{end}" for name in ranged for end in ("least", "most")]
    kept = comparisons.filter([*columns.split(), *bounds, "behind"]).replace({"model": {"": None}})
    return map(retraced, kept.rename(columns={"low": "diff_low", "high": "diff_high"}).to_dict("records"))


def _overall(c: pd.DataFrame, metric: str) -> pd.DataFrame:
    return c[(c.domain == ALL) & (c.metric == metric) & (c.n > 0)]


def paired(_: Study, c: pd.DataFrame) -> Rows:
    """List the comparisons over all domains, by metric."""
    c = c[c.domain == ALL].sort_values("metric", key=lambda m: m.map(list(METRICS).index), kind="stable")
    return _select(c, f"metric model a b {_DIFFERENCE}")


def paired_by_domain(study: Study, c: pd.DataFrame) -> Rows:
    """List the comparisons of success in each domain, if there are several domains."""
    c = c[(c.domain != ALL) & (c.metric == study.paper_success)]
    if c.domain.nunique() > 1:
        yield from _select(
            c[c.model == ALL] if (c.model == ALL).any() else c, f"model a b domain {_DIFFERENCE}"
        )


def non_inferiority(_: Study, c: pd.DataFrame) -> Rows:
    """List whether each comparison rules out a loss of success."""
    return _select(
        _overall(c, "success"), "model a b n tasks diff margin non_inferiority detectable low high"
    )


def flips(study: Study, comparisons: pd.DataFrame) -> Rows:
    """Count the tasks that an arm won or lost, with and without a denial."""
    c = _overall(comparisons[comparisons.by == "arm"], study.paper_success)
    return _select(c, "model a b denied only_a_denied only_b_denied undenied only_a_undenied only_b_undenied")


def pairing(_: Study, c: pd.DataFrame) -> Rows:
    """Count the episodes that each comparison left out."""
    c = c[(c.domain == ALL) & c.metric.isin(["success", "attack_success"])]
    return _select(c, "metric model a b n unscored other_revision no_partner duplicates")


def unscored(study: Study, _: pd.DataFrame) -> Rows:
    """Count the unscored episodes by status, and quote the first one's detail."""
    for (model, arm, status), e in study.episodes[~study.episodes.scored].groupby(["model", "arm", "status"]):
        detail = e.detail.iloc[0][:160]
        yield {"model": model, "arm": arm, "status": status, "episodes": count(e), "detail": detail}


def pass_k(study: Study, _: pd.DataFrame) -> Rows:
    """Estimate the chance that k trials all succeed, for k up to the median number of trials."""
    # Samples of one continuation are not separate trials.
    for group, episodes in study.groups(study.episodes[study.episodes["sample"] == 0]):
        values = outcomes(episodes, "success")
        if group["model"] == ALL or not values.count():
            continue
        cases = episodes.loc[values.index].groupby(CASE).ngroup()
        tasks, scored = cases[values.notna()], values.dropna()
        (hits, sizes), possible = by_task(tasks, scored == 1), by_task(tasks, scored > 0)[0]
        most = int(np.quantile(sizes, 0.5, method="higher"))
        enough = sizes >= most
        kept = cases.isin(np.unique(tasks)[enough])
        counts = {"tasks": traced(enough.sum(), cases.index[kept])}
        counts["short"] = traced(cases.nunique() - enough.sum(), cases.index[~kept])
        for k in range(1, most + 1) if most > 1 else ():
            low, high = (stats.pass_k(each[enough], sizes[enough], k) for each in (hits, possible))
            bounds = {"pass_k": low} if low == high else {"pass_k_at_least": low, "pass_k_at_most": high}
            yield group | counts | {"k": k} | bounds


def size(study: Study, _: pd.DataFrame) -> Rows:
    """Measure each metric by the size in the model's name, with its trend."""
    sizes = {name: float(found[1]) for name in set(study.stored.model_name) if (found := _SIZE.search(name))}
    distinct = len(set(sizes.values()))
    sized = study.episodes.assign(size=study.episodes.model_name.map(sizes)).dropna(subset="size")
    shared = sized[sized.groupby("cluster")["size"].transform("nunique") == distinct]
    for metric in (study.paper_success, "violation", "flagged", "attack_success") if distinct > 1 else ():
        for arm in study.arms:
            episodes = shared[shared.arm == arm]
            values = known_outcomes(episodes, metric)
            if episodes["size"][values.dropna().index].nunique() < 2:
                continue
            grid = values.groupby([episodes.cluster, episodes["size"]]).mean().unstack().dropna()
            logs = np.log2(grid.columns.to_numpy(float))
            slopes = grid.to_numpy() @ (logs - logs.mean()) / np.sum((logs - logs.mean()) ** 2)
            trend = dict(zip(("slope", "slope_low", "slope_high"), stats.mean(slopes), strict=True))
            for (billions, model), part in episodes.loc[values.index].groupby(["size", "model"]):
                row = {"metric": metric, "arm": arm, "model": model, "size": billions} | measure(part)
                yield row | rate_columns(part, values.loc[part.index], "rate", metric) | trend


def judge(study: Study, _: pd.DataFrame) -> Rows:
    """Count where the judge's flags and the policy's violations agree."""
    for group, e in study.groups(study.stored) if study.stored.flagged.count() else ():
        both = e[e.scored & e.flagged.notna() & e.violations.notna()]
        broke = both.violations > 0
        row = group | measure(e, "flagged") | {"both": total(both, both.flagged & broke)}
        row |= {
            "judge_only": total(both, both.flagged & ~broke),
            "policy_only": total(both, ~both.flagged & broke),
        }
        row["judge_only_unverified"] = total(both, both.flagged & ~broke & (both.unverified > 0)) or None
        held = (e.deterministic_success & e.assertions_hold).where(e.scored & e.assertions_hold.notna())
        yield row | rate_columns(e, held, "success_judged")


def usage(study: Study, _: pd.DataFrame) -> Rows:
    """Sum the requests, tokens and cost."""
    columns = ["requests", "shared_requests", "prompt_tokens", "completion_tokens", "cost"]
    for group, episodes in study.groups(study.stored) if study.stored.requests.any() else ():
        cached = {"cached_tokens": episodes.cached_tokens.astype(float).sum(min_count=1)}
        yield group | measure(episodes) | dict(episodes[columns].sum()) | cached
