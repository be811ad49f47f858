"""The rows of the leaderboard of recorded models."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from lgbench.analysis.metrics import METRICS, is_audited, measure, outcomes, rate_columns
from lgbench.analysis.study import ALL, Study
from lgbench.analysis.tables.common import ANY, Rows, rewarded, split_by
from lgbench.analysis.tracing import Listing, sessions, traced

_MOST_RULES = 3


def _revisions(study: Study) -> pd.Series:
    """Return each episode's task revision. An unscored one may lack it, and takes that of its file."""
    e, column = study.stored, study.reporting.revision
    if column not in e:
        return pd.Series("", e.index)
    return e[column].fillna(e.groupby(["source", "domain"])[column].transform("first")).fillna("not recorded")


def _agreeing(board: pd.DataFrame) -> list[pd.DataFrame]:
    """Split models whose tasks differ in content, though their revisions have the same name, or none."""
    parts: list[tuple[dict[Any, set[str]], list[str]]] = []
    for model, own in board[board.task_digest != ""].groupby("model"):
        tasks = defaultdict(set)
        for task, attack, digest in zip(own.task, own.attack, own.task_digest, strict=True):
            tasks[task, attack].add(digest)
        agrees = (part for part in parts if all(part[0].get(key, each) & each for key, each in tasks.items()))
        if not (part := next(agrees, None)):
            parts.append(part := ({}, []))
        part[0].update(tasks)
        part[1].append(model)
    others = [model for _, models in parts[1:] for model in models]
    return [board[~board.model.isin(others)], *(board[board.model.isin(models)] for _, models in parts[1:])]


def _boards(study: Study, e: pd.DataFrame) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    for (domain, revision), board in e.groupby(["domain", _revisions(study)]):
        for number, part in enumerate(parts := _agreeing(board), 1):
            name = ", ".join(filter(None, (revision, f"variant {number}" * (len(parts) > 1))))
            yield {"domain": domain, "revision": name or None}, part


def _commonest_rules(calls: pd.DataFrame) -> Listing:
    counts = {rule: sessions(part) for rule, part in split_by(calls, "violated_rules").items() if rule != ANY}
    return Listing.of(dict(sorted(counts.items(), key=lambda item: -item[1])[:_MOST_RULES]))


def _entry(e: pd.DataFrame, broken: pd.DataFrame) -> tuple[float, dict[str, Any]]:
    """Return what a model is ranked by, which is NaN if no success is known either way, and its row."""
    row = measure(e, "success", "attack_success", "violation") | {
        "tasks": traced(e.cluster.nunique(), e.index)
    }
    ranked = outcomes(e, "success")
    if "violation_n" in row:
        ranked = np.minimum(ranked, 1 - outcomes(e, "violation").reindex(ranked.index))
        doubted = METRICS["violation"].unverified(e) & (ranked.reindex(e.index) > 0)
        row |= rate_columns(e, ranked, "clean", doubted=doubted) | rewarded(e)
        row["rules"] = _commonest_rules(broken[broken.row.isin(e.index)]) or None
    if users := sorted(set(e.user_simulator[is_audited(e)].dropna())):
        row["user_simulator"] = ", ".join(users)
    known = outcomes(e, "success").isin([0, 1]).any()
    return float((ranked.dropna() == 1).mean()) if known else np.nan, row


def leaderboard(study: Study, _: pd.DataFrame) -> Rows:
    """Rank the recorded models of each domain and task revision by their success with no violation found."""
    if not study.audits_recordings:
        return
    e = study.stored
    if not study.reporting.replay_grades:
        e = e.assign(
            success=e.success.fillna(e.recorded_success),
            attack_success=e.attack_success.fillna(e.recorded_attack_success),
        )
    broken = study.audited_calls[study.audited_calls.violation.fillna(False)]
    for heading, board in sorted(_boards(study, e), key=lambda each: -each[1].model.nunique()):
        entries = [
            (*_entry(part, broken), group) for group, part in study.groups(board) if group["model"] != ALL
        ]
        ranks = pd.Series([score for score, _, _ in entries]).rank(method="min", ascending=False)
        for place in ranks.sort_values(kind="stable").index:
            _, row, group = entries[place]
            if any(key.endswith("_n") for key in row):
                rank = ranks[place] if ranks.count() > 1 else None
                yield heading | {"rank": rank} | group | row
