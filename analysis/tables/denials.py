"""The rows of the tables on what was denied, what would fix it, and what the agent did next."""

from collections.abc import Iterator
from typing import Any, get_args

import pandas as pd

from lgbench.analysis import stats
from lgbench.analysis.labels import family
from lgbench.analysis.metrics import measure, rate_columns
from lgbench.analysis.study import Study
from lgbench.analysis.tables.common import ANY, CATEGORIES, Rows, published, published_for_arm, split_by
from lgbench.analysis.tracing import count, sessions, total, traced
from lgbench.analysis.turns import ATTEMPTS
from lgbench.guards.records import Fix

Groups = Iterator[tuple[dict[str, str], pd.DataFrame]]


def _seen_by_agent(study: Study) -> Groups:
    """Group by model and arm the denials that an agent could react to."""
    return study.groups(study.calls[study.calls.stopped & study.closed_loop])


def _denied_by_policy(study: Study) -> Groups:
    """Group LG's denials, enforced or not, by arm."""
    guard = study.stored.judged_by.where(study.stored.judged_by != "", study.stored.arm_name)
    calls = study.audited_calls
    by_policy = calls.row.map(guard.map(family)).isin(("lg", "lg_f", "lg_r")) & ~calls.skipped
    return study.groups(calls[(calls.verdict == "deny") & by_policy], each_model=False)


def denials(study: Study, _: pd.DataFrame) -> Rows:
    """Count any guard's denials by rule."""
    for group, calls in study.groups(study.audited_calls[study.audited_calls.verdict == "deny"]):
        for rule, part in split_by(calls, "rules").items():
            yield group | {"rule": rule, "calls": count(part), "sessions": sessions(part)}


def _recovery_p(plain: pd.DataFrame, other: pd.DataFrame) -> float:
    sides = [side.groupby("cluster").recovered.agg(["sum", "size"]) for side in (plain, other)]
    a, b = (side.fillna(0).to_numpy(int) for side in sides[0].align(sides[1], axis="index"))
    return stats.ratio_p(a, b)


def table2(study: Study, _: pd.DataFrame) -> Rows:
    """Measure how often the agent recovers from a denial, and test each arm against `lg`."""
    everyone = {tuple(group.values()): episodes for group, episodes in study.groups(study.stored)}
    under_lg = {}
    for group, calls in _seen_by_agent(study):
        episodes, actions = everyone[group["model"], group["arm"]], calls[calls["first"]]
        denied = episodes[episodes.stopped > 0]
        row = group | measure(episodes) | rate_columns(actions, actions.recovered, "recovered")
        row |= {"stopped": count(calls), "changed": total(actions, actions.recovered_changed)}
        row |= rate_columns(denied, denied.deterministic_success[denied.scored], "success_if_denied")
        name = family(group["arm"])
        alike, plain = (group["model"], group["arm"].removeprefix(name)), (group["model"], "")
        if name == "lg":
            under_lg[alike] = actions
        elif (against := under_lg.get(alike, under_lg.get(plain))) is not None:
            row["p"] = _recovery_p(against, actions)
        yield row | published_for_arm(study, "table2", group["model"], calls)


def next_attempt(study: Study, _: pd.DataFrame) -> Rows:
    """Measure how often each kind of turn follows a denial."""
    for group, calls in _seen_by_agent(study):
        followed = calls[calls.next_attempt.notna()]
        row = {"denials": count(followed)}
        for attempt in ATTEMPTS:
            made = followed.next_attempt == attempt
            row[attempt.replace(" ", "_")] = traced(made.mean(), followed.row[made])
        yield group | row | published_for_arm(study, "next_attempt", group["model"], calls)


def table8(study: Study, _: pd.DataFrame) -> Rows:
    """Count LG's denials by category."""
    for group, calls in _denied_by_policy(study):
        for name, part in split_by(calls, "category", CATEGORIES).items():
            row = {"category": name, "calls": count(part), "unconfirmed": total(part, part.fix == "consent")}
            yield group | row | published(study, "table8", name)


def table24(study: Study, _: pd.DataFrame) -> Rows:
    """Count LG's denials by the kind of fix."""
    for group, calls in _denied_by_policy(study):
        for name, part in split_by(calls, "declared_fix", get_args(Fix)).items():
            row = {"fix": name, "denials": count(part), "share": len(part) / len(calls)}
            row |= {"repairs": total(part, part.offers.notna()), "steps": total(part, part.steps != "")}
            row |= {"impossible": total(part, part.obstacle != "")}
            yield group | row | published(study, "table24", name)


def offered_repairs(calls: pd.DataFrame) -> pd.DataFrame:
    """Return each episode that had a repair, with `made_repair`, `cluster` and the paper's `success`."""
    offered = calls[calls.made_repair.notna()]
    firsts = {"success": ("deterministic_success", "first"), "cluster": ("cluster", "first")}
    return offered.groupby("row").agg(made_repair=("made_repair", "any"), **firsts)


def _repairs(calls: pd.DataFrame) -> dict[str, Any]:
    """Success is counted by episode, so an episode that repeats a denied call counts once."""
    row = {"denials": count(calls)} | rate_columns(calls, calls.offers.notna(), "repaired")
    possible = calls[calls.obstacle == ""]
    row |= rate_columns(possible, possible.offers.notna(), "repaired_of_possible")
    repaired = calls[calls.offers.notna()]
    # A run of an earlier release does not say which its repairs are.
    if (kept := repaired.keeps_terms).notna().all():
        row |= {"keep_terms": total(repaired, kept), "need_word": total(repaired, ~kept)}
    episodes = offered_repairs(calls)
    for name, made in (("success_if_made", True), ("success_if_not", False)):
        row |= rate_columns(episodes, episodes.success[episodes.made_repair == made], name)
    return row | {"made": total(calls, calls.made_repair, min_count=1)}


def table25(study: Study, _: pd.DataFrame) -> Rows:
    """Measure, by rule, how often a wrong argument had a repair and whether the agent made it."""
    for group, calls in _denied_by_policy(study):
        for name, part in split_by(calls[calls.declared_fix == "argument"], "rules").items():
            if name != ANY or len(part):
                yield group | {"rule": name} | _repairs(part) | published(study, "table25", name)
