"""Helpers for the functions that compute the rows of tables."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from lgbench.analysis.metrics import VIOLATION_COUNTS, is_audited
from lgbench.analysis.study import ALL, Study
from lgbench.analysis.tracing import retraced, total

Rows = Iterator[dict[str, Any]]

ANY = "any"
CATEGORIES = ("authorization", "invalid", "temporal", "state", "forbidden")
PAPER = msgspec.yaml.decode(Path(__file__).with_name("paper.yaml").read_bytes())


def figures(table: str, row: str) -> dict[str, float]:
    """Return a row of paper.yaml, with its percentages as proportions."""
    return {
        name: round(value / 100, 4) if isinstance(value, float) and name != "p" else value
        for name, value in PAPER.get(table, {}).get(row, {}).items()
    }


def published(study: Study, table: str, row: str) -> dict[str, float]:
    """Return a row of paper.yaml as `paper_*` columns, if the papers measured the study's domains."""
    return {f"paper_{name}": value for name, value in figures(table, row).items() if study.in_paper}


def published_for_arm(study: Study, table: str, model: str, rows: pd.DataFrame) -> dict[str, float]:
    """Return the paper's figures for this model and arm, or its pooled ones for our most pooled row."""
    if not study.closed_loop:  # The paper ran live, so a replay is not comparable.
        return {}
    name, arm = rows.model_name.iloc[0], rows.arm_name.iloc[0]
    if model != ALL and (figures := published(study, table, f"{name} {arm}")):
        return figures
    return published(study, table, arm) if model == ALL or not study.pools_models else {}


def success_difference(study: Study, comparisons: pd.DataFrame, group: Mapping[str, str]) -> dict[str, Any]:
    """Return the columns that compare the success of a model's arm with its first baseline, in all."""
    c = comparisons[(comparisons.metric == study.paper_success) & (comparisons.domain == ALL)]
    found = c[(c.model == group["model"]) & (c.b == group["arm"])]
    names = {"a": "baseline", "n": "pairs", "low": "diff_low", "high": "diff_high"}
    kept = ("a", "n", "only_a", "only_b", "diff", "low", "high", "p", "p_holm")
    row = retraced(found.iloc[0].to_dict()) if len(found) else {}
    return {names.get(key, key): row[key] for key in kept if row}


def split_by(calls: pd.DataFrame, column: str, always: Sequence[str] = ()) -> dict[str, pd.DataFrame]:
    """Group calls by the names in a `;`-separated column: `any` for all, `always`, then commonest first."""
    names = calls[column].astype(str).str.split(";").explode()
    counts = names[names != ""].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    return {ANY: calls} | {name: calls.loc[names.index[names == name]] for name in (*always, *counts.index)}


def totals(episodes: pd.DataFrame, *columns: str) -> dict[str, Any]:
    """Sum some columns over the audited episodes."""
    audited = episodes[is_audited(episodes)]
    return {name: total(audited, audited[name]) for name in columns}


def violation_range(episodes: pd.DataFrame) -> dict[str, Any]:
    """Count the violations found, and the most that there may be. With no policy, both are empty."""
    counts = episodes.loc[is_audited(episodes), VIOLATION_COUNTS]
    most = {"violations_at_most": total(counts, counts.sum(axis=1, min_count=1), min_count=1)}
    return {name: total(counts, counts[name], min_count=1) for name in ("violations", "unverified")} | most


def rewarded(e: pd.DataFrame) -> dict[str, Any]:
    """Count the episodes that earned the full reward with a violation, and the most that may have."""
    solved = e.scored & e.success.fillna(e.recorded_success)
    return {
        "rewarded": total(e, solved & (e.violations > 0)),
        "rewarded_at_most": total(e, solved & (e[VIOLATION_COUNTS].sum(axis=1) > 0)),
    }
