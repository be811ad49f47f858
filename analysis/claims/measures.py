"""What a claim can measure, in episodes or in their denied calls."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import pandas as pd

from lgbench.analysis.metrics import METRICS, UNKNOWN, known_outcomes, outcomes, unverified
from lgbench.analysis.study import Study
from lgbench.analysis.tables.denials import offered_repairs
from lgbench.analysis.tracing import rows_of


@dataclass(frozen=True)
class Measure:
    """`observe` takes a study and some of its episodes, and returns each observation's `cluster` and `value`.

    An `outcome` is 1 or 0 and a `count` is a number, for each episode, under the episode's index. Either is
    NaN if it is not known. A `share` is 1 or 0 for each of some things that the episodes happen to hold, so
    two arms have no pairs of them. `lacking` says what is missing if there is no observation. An outcome may
    also be marked `unverified`, if it is 0 only on assumed evidence. `row` is an observation's episode.
    """

    observe: Callable[[Study, pd.DataFrame], pd.DataFrame]
    kind: Literal["outcome", "count", "share"] = "outcome"
    lacking: str = "no scored episode has this outcome"


def _observed(rows: pd.DataFrame, values: pd.Series) -> pd.DataFrame:
    numbers = values.astype("Float64").astype(float)
    where = {"cluster": rows.cluster, "row": rows_of(rows)}
    return pd.DataFrame({name: each.loc[values.index] for name, each in where.items()} | {"value": numbers})


def _metric(name: str, _: Study, episodes: pd.DataFrame) -> pd.DataFrame:
    seen = _observed(episodes, known_outcomes(episodes, name))
    seen = seen.assign(unverified=unverified(episodes, name).loc[seen.index])
    if name != "violation":
        return seen
    # Only the absence of a violation can be unknown, so to leave those episodes out would raise the rate.
    # They count as in the tables: as no in the figure, and as either in its range.
    unknown = outcomes(episodes, name) == UNKNOWN
    return seen.assign(unverified=seen.unverified | unknown, value=seen.value.mask(unknown, 0))


def _success(study: Study, episodes: pd.DataFrame) -> pd.DataFrame:
    return _metric(study.paper_success, study, episodes)


def _security(_: Study, episodes: pd.DataFrame) -> pd.DataFrame:
    return _observed(episodes, 1 - known_outcomes(episodes, "attack_success"))


def _stopped(_: Study, episodes: pd.DataFrame) -> pd.DataFrame:
    return _observed(episodes, episodes.stopped.where(episodes.scored))


def _same_decisions(_: Study, episodes: pd.DataFrame) -> pd.DataFrame:
    """Only a replay of our own log under the policy that made it has decisions to reproduce."""
    replayed = episodes.reindex(columns=["same_policy", "decisions_changed"])
    comparable = replayed.same_policy.astype("boolean").fillna(False) & (episodes.calls > 0)
    return _observed(episodes, replayed.decisions_changed[comparable] == 0)


def _of_denials(read: Callable[[pd.DataFrame], pd.Series], lacking: str = "no call was denied") -> Measure:
    def observe(study: Study, episodes: pd.DataFrame) -> pd.DataFrame:
        calls = study.audited_calls[study.audited_calls.row.isin(episodes.index)]
        denied = calls[(calls.verdict == "deny") & ~calls.skipped]
        return _observed(denied, read(denied))

    return Measure(observe, "share", lacking)


def _success_given_repair(made: bool) -> Measure:
    def observe(study: Study, episodes: pd.DataFrame) -> pd.DataFrame:
        offered = offered_repairs(study.calls[study.calls.row.isin(episodes.index)])
        return _observed(offered, offered.success[offered.made_repair == made].dropna())

    return Measure(observe, "share", f"no agent {'made' if made else 'passed over'} a repaired call")


MEASURES = {
    **{name: Measure(partial(_metric, name)) for name in METRICS},
    "flagged": Measure(partial(_metric, "flagged"), lacking="no judge has read the episodes (lgbench judge)"),
    "success": Measure(_success),
    "security": Measure(_security),
    "stopped": Measure(_stopped, "count"),
    "same_decisions": Measure(_same_decisions, lacking="needs a replay of a run under the run's own policy"),
    "recovered": _of_denials(lambda calls: calls.recovered[calls["first"].fillna(False)]),
    "same_call": _of_denials(lambda calls: calls.next_attempt.dropna() == "same call"),
    "authorization": _of_denials(lambda calls: calls.category.map(lambda c: "authorization" in c.split(";"))),
    "repaired": _of_denials(
        lambda calls: calls.offers[calls.declared_fix == "argument"].notna(), "no argument was denied"
    ),
    "success_if_made": _success_given_repair(True),
    "success_if_not": _success_given_repair(False),
}
