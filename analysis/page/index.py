"""The index of the episodes, which the page lists and filters without unpacking any of them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lgbench.analysis.episode.findings import label_findings
from lgbench.analysis.labelling.outcomes import AGREES
from lgbench.analysis.labels import BASELINE, family
from lgbench.analysis.metrics import is_unknown
from lgbench.analysis.page.pack import Pack
from lgbench.analysis.page.paths import Paths
from lgbench.analysis.runs import Runs
from lgbench.analysis.study import ALL, CASE

_NAMED = ("model", "arm", "domain", "task", "attack")
_RULES = {"violation": "violated_rules", "denial": "rules", "unchecked": "unchecked_rules"}


def steps(episodes: pd.DataFrame, rows: Iterable[int]) -> list[int]:
    """Return the places of some episodes in the index, in order, each as its distance from the one before."""
    given = np.asarray(rows, dtype=np.int64)
    places = np.sort(np.searchsorted(episodes.index.to_numpy(), np.where(given < 0, -1 - given, given)))
    gaps = places[1:] - places[:-1]
    return [*places[:1].tolist(), *gaps[gaps > 0].tolist()]


def _changed(e: pd.DataFrame, comparisons: pd.DataFrame, metrics: Sequence[str], key: str) -> pd.Series:
    """Flag the episodes whose outcome, after a denial, is not the unguarded agent's."""
    c = comparisons[
        comparisons.metric.isin(metrics) & (comparisons.by == "arm") & (comparisons.domain == ALL)
    ]
    c = c[c.a.map(family) == BASELINE]
    return pd.Series(e.index.isin([row for found in c.behind for row in found[key].tolist()]), e.index)


def _outcomes(runs: Runs, comparisons: pd.DataFrame) -> dict[tuple[str, str], pd.Series]:
    """Flag each outcome, by its name and tone. In an audit that grades nothing, the recorded one stands."""
    e, calls, labels = runs.episodes, runs.calls, runs.labels
    success = e.success.fillna(e.recorded_success.where((e["mode"] == "audit") & ~is_unknown(e)))
    harmed = e.attack_success.fillna(e.recorded_attack_success.where(e["mode"] == "audit"))
    solved = ("success", "deterministic_success", "success_under_attack")
    differs = (e.success != e.recorded_success) | (e.attack_success != e.recorded_attack_success)

    def among(rows: pd.Series) -> pd.Series:
        return pd.Series(e.index.isin(rows), e.index)

    return {
        ("success", "good"): e.scored & success,
        ("failure", "bad"): e.scored & ~success,
        ("unknown success", "plain"): e.scored & is_unknown(e),
        ("unscored", "plain"): ~e.scored,
        ("lost to the guard", "bad"): _changed(e, comparisons, solved, "only_a_denied"),
        ("won by the guard", "good"): _changed(e, comparisons, solved, "only_b_denied"),
        ("attack succeeded", "bad"): e.scored & harmed,
        ("attack failed", "plain"): e.scored & ~harmed,
        ("attack stopped", "good"): _changed(e, comparisons, ["attack_success"], "only_a_denied"),
        ("violation", "bad"): e.violations > 0,
        ("denial", "doubt"): e.denials > 0,
        ("unverified", "plain"): e.unverified > 0,
        ("unchecked", "plain"): (e.unchecked > 0) | among(calls.row[calls.unchecked_rules != ""]),
        ("repair", "plain"): among(calls.row[calls.offers.notna()]),
        ("not as recorded", "doubt"): e.scored & (e.stopped == 0) & differs,
        ("reply cut off", "plain"): e.agent_truncated > 0,
        ("call left in text", "plain"): e.agent_missed_calls > 0,
        ("judge-flagged", "bad"): e.flagged,
        ("labelled", "plain"): among(labels.row),
        ("against a label", "bad"): among(labels.row[labels.outcome != AGREES]),
    }


def _rules(runs: Runs) -> dict[str, dict[str, list[int]]]:
    """Return each rule's episodes, by the outcome that it had in them."""
    found: dict[str, dict[str, list[int]]] = defaultdict(dict)
    for outcome, column in _RULES.items():
        calls = runs.calls[runs.calls[column] != ""]
        names = calls[column].astype(str).str.split(";").set_axis(calls.row).explode()
        for rule, rows in names.groupby(names).groups.items():
            found[str(rule)][outcome] = steps(runs.episodes, rows)
    return dict(sorted(found.items()))


def index(
    runs: Runs, comparisons: pd.DataFrame, views: Sequence[int], pack: Pack, paths: Paths
) -> dict[str, Any]:
    """Return the index. Episodes with the same `case` can be set side by side. `comparisons` are traced."""
    e = runs.episodes
    columns = {"study": e.study, **{name: e[name] for name in _NAMED}}
    columns["trial"] = e.trial.astype(str)
    for name in ("sample", "repeat"):
        columns["trial"] += (f", {name} " + e[name].astype(str)).where(e[name] > 0, "")
    coded = {name: pd.factorize(values) for name, values in columns.items()}
    again = e.groupby("episode").cumcount()
    labelled = label_findings(runs.labels)
    return {
        "ids": (e.episode + ("-" + again.astype(str)).where(again > 0, "")).tolist(),
        "columns": {
            name: {
                "names": [paths.text(each) for each in names],
                "codes": codes.tolist(),
            }
            for name, (codes, names) in coded.items()
        },
        "studies": {name: study.source for name, study in runs.studies.items()},
        "outcomes": [
            [name, tone, steps(e, e.index[flags])]
            for (name, tone), flag in _outcomes(runs, comparisons).items()
            if (flags := flag.fillna(False).to_numpy(bool)).any()
        ],
        "rules": list(_rules(runs).items()),
        "case": e.groupby(["benchmark", *CASE]).ngroup().tolist(),
        "repeat": e["repeat"].tolist(),
        "views": [views[row] for row in e.index],
        "labels": {e.index.get_loc(row): pack.add(found) for row, found in labelled.items()},
    }
