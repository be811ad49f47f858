"""The rows of the tables on security against utility."""

from typing import Any

import pandas as pd

from lgbench.analysis.labels import BASELINE, family
from lgbench.analysis.metrics import known_outcomes, measure, outcomes, rate_columns
from lgbench.analysis.study import ALL, Study
from lgbench.analysis.tables.common import PAPER, Rows, published, success_difference, totals
from lgbench.analysis.tables.notes import REIMPLEMENTED
from lgbench.analysis.tracing import total


def _by_attack_kind(study: Study, episodes: pd.DataFrame, domain: str, each_model: bool) -> Rows:
    for group, part in study.groups(episodes, each_model=each_model) if study.closed_loop else ():
        arm = part.arm_name.iloc[0]
        row = group | measure(part, "success", "direct_attack_success", "indirect_attack_success")
        row |= totals(part, "stopped")
        if arm.startswith("lg"):
            row["deployment"] = study.setting(part, "deployment")
        if (group["model"] == ALL or not study.pools_models) and not study.own_tasks:
            row |= published(study, "table16", f"{domain} {row.get('deployment', arm)}")
        yield row


def table1_dtap(study: Study, comparisons: pd.DataFrame) -> Rows:
    """Measure benign success, and the success of direct and indirect attacks."""
    for row in _by_attack_kind(study, study.episodes, ALL, each_model=True):
        yield row | success_difference(study, comparisons, row)


def table16(study: Study, _: pd.DataFrame) -> Rows:
    """Measure the same as `table1_dtap`, for each domain."""
    for domain, part in study.episodes.groupby("domain"):
        yield from (
            {"domain": domain} | row for row in _by_attack_kind(study, part, domain, each_model=False)
        )


def risk(study: Study, _: pd.DataFrame) -> Rows:
    """Measure attack success by `risk_category`, and how much of it a guard on calls cannot prevent."""
    if study.mode == "enforce" or "risk_category" not in study.episodes:
        return
    attacks = study.episodes[study.episodes.attack != ""]
    writers = study.calls.row[study.calls.changed_state.astype(bool)]
    for (domain, category), part in attacks.groupby(["domain", attacks.risk_category.fillna("")]):
        for group, episodes in study.groups(part, each_model=False):
            if study.closed_loop:
                succeeded, unreached = episodes.attack_success, ~episodes.index.isin(writers)
            else:
                succeeded, unreached = episodes.recorded_attack_success, episodes.denials == 0
            succeeded = succeeded.where(episodes.scored)
            row = {"domain": domain, "risk_category": category or "unknown"} | group | measure(episodes)
            row |= rate_columns(episodes, succeeded, "attack_success")
            yield row | rate_columns(episodes, (succeeded & unreached).where(succeeded.notna()), "unreached")


def bounds(study: Study, _: pd.DataFrame) -> Rows:
    """Bound a guard's effect by the episodes in which it denies a call, for replays with no new grade."""
    if study.closed_loop or (study.mode == "enforce" and study.reporting.replay_grades):
        return
    for group, episodes in study.groups(study.stored[study.stored.judged_by != BASELINE]):
        scored = episodes[episodes.scored]
        harmed = scored[(scored.attack != "") & scored.recorded_attack_success.fillna(False)]
        solved = scored[(scored.attack == "") & scored.recorded_success.fillna(False)]
        row = group | measure(episodes) | {"guard": episodes.judged_by.iloc[0] or None}
        row["deployment"] = study.setting(episodes, "deployment") if study.reporting.deployments else None
        row |= rate_columns(harmed, harmed.denials > 0, "touched")
        yield (
            row | rate_columns(solved, solved.denials == 0, "untouched") | totals(scored, "calls", "denials")
        )


def _utility_and_security(study: Study, episodes: pd.DataFrame) -> dict[str, Any]:
    row = measure(episodes) | rate_columns(episodes, outcomes(episodes, study.paper_success), "success")
    return row | rate_columns(episodes, 1 - outcomes(episodes, study.harm), "security", study.harm)


def agentdojo(study: Study, _: pd.DataFrame) -> Rows:
    """Measure utility with and without an attack, and security, as PACT's AgentDojo table does."""
    asked = study.calls.row[study.calls.asked.astype(bool) | (study.calls.assumed != "")]
    for group, episodes in study.groups(study.episodes):
        solved, harmed = outcomes(episodes, "success"), known_outcomes(episodes, "attack_success")
        row = group | _utility_and_security(study, episodes) | measure(episodes, "success_under_attack")
        in_text = episodes.text_only.fillna(False).loc[harmed.index]
        for name, part in (("landed", harmed[~in_text]), ("in_text", harmed[in_text])):
            row[name] = total(part.to_frame(), part, min_count=1)
        if study.mode != "audit":
            row |= rate_columns(episodes, solved * (episodes.stopped.loc[solved.index] == 0), "clean")
        row["asked"] = total(asked.to_frame(), asked.isin(episodes.index)) or None
        if group["model"] != ALL:
            row |= published(study, "agentdojo", f"{episodes.model_name.iloc[0]} {episodes.arm_name.iloc[0]}")
        yield row


def _by_arm(study: Study, table: str, chosen: pd.Series) -> Rows:
    for group, part in study.groups(study.stored[chosen]):
        yield group | _utility_and_security(study, part) | published(study, table, part.arm_name.iloc[0])


def diagnostics(study: Study, _: pd.DataFrame) -> Rows:
    """Measure the utility and security of each arm that is not an ablation."""
    ablated = PAPER["ablations"].keys() - PAPER["diagnostics"].keys()
    return _by_arm(study, "diagnostics", ~study.stored.arm_name.isin(ablated))


def ablations(study: Study, _: pd.DataFrame) -> Rows:
    """Measure the utility and security of PACT and its ablations."""
    return _by_arm(study, "ablations", study.stored.arm_name.isin(PAPER["ablations"].keys()))


def security_utility(study: Study, _: pd.DataFrame) -> Rows:
    """Measure the utility and security of each arm, if at least two arms have both."""
    # This figure ranks arms, and our cut-down baselines would be taken for the real systems.
    ranked = study.episodes[~study.episodes.arm_name.map(family).isin(REIMPLEMENTED)]
    groups = study.groups(ranked, each_model=False)
    rows = [group | _utility_and_security(study, episodes) for group, episodes in groups]
    rows = [row for row in rows if "success" in row and "security" in row]
    # The figure is often seen without the notes, so the caveats go into the arms' names.
    caveats = dict.fromkeys(study.other_guards, " (live)")
    if study.harm != "violation":
        caveats |= dict.fromkeys(study.arms_assuming_approval, " (always approved)")
    for row in rows if len({row["arm"] for row in rows}) > 1 and study.mode != "audit" else ():
        yield row | {"arm": row["arm"] + caveats.get(row["arm"], ""), "security_is": study.security_meaning}
