"""The rows of the tables that hold a guard's verdicts against a user's labels."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from lgbench.analysis.labelling.outcomes import AGREES, UNUSABLE
from lgbench.analysis.metrics import UNKNOWN, rate_columns
from lgbench.analysis.study import Study
from lgbench.analysis.tables.common import ANY, Rows, split_by
from lgbench.analysis.tracing import count, traced


def _groups(study: Study) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Yield each guard's usable labels. `denied` is 1, 0, or `UNKNOWN` if the call was not judged."""
    labels = study.labels[study.labels.outcome != UNUSABLE]
    labels = labels.assign(denied=labels.verdict.map({"deny": 1.0, "allow": 0.0, "unchecked": UNKNOWN}))
    for group, part in study.groups(labels, each_model=False):
        for guard, own in part.groupby("guard"):
            yield group | {"guard": guard}, own


def labelled_rules(study: Study, _: pd.DataFrame) -> Rows:
    """Measure precision and recall over the labelled calls: of the whole guard, and of each rule."""
    for group, labels in _groups(study):
        calls = labels[~labels.whole_episode]
        fired = split_by(calls[calls.verdict == "deny"], "rules")
        named = split_by(calls[calls.expect == "deny"], "expect_rule")
        for rule in fired | named if len(calls) else ():
            denied, due = fired.get(rule, calls[:0]), named.get(rule, calls[:0])
            found = due.denied.mask((due.denied == 1) & ~due.index.isin(denied.index), 0)
            row = group | {"rule": rule, "labels": count(calls) if rule == ANY else None}
            row |= rate_columns(denied, denied.expect == "deny", "precision")
            yield row | rate_columns(due, found, "recall")


def labelled_episodes(study: Study, _: pd.DataFrame) -> Rows:
    """Measure how many violating episodes the guard finds, and how many clean ones it flags."""
    for group, labels in _groups(study):
        episodes = labels.groupby("row")[["cluster"]].first()
        found = labels[labels.expect == "deny"].groupby("row").denied.max()
        flagged = labels[~labels.row.isin(found.index)].groupby("row").denied.max()
        row = group | {"episodes": count(episodes)} | rate_columns(episodes, found, "found")
        yield row | rate_columns(episodes, flagged, "flagged")


def disagreements(study: Study, _: pd.DataFrame) -> Rows:
    """List the labels that the guard does not agree with."""
    listed = study.labels[study.labels.outcome != AGREES]
    shown = listed.drop(columns=["row", "study", "cluster"])
    for episode, row in zip(listed.row, shown.mask(shown.isin([""])).to_dict("records"), strict=True):
        yield row | {"recording_id": traced(row["recording_id"], [episode])}
