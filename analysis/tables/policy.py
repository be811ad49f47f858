"""The rows of the tables on what a policy guard prevents, and what it costs."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from lgbench.analysis.labels import BASELINE
from lgbench.analysis.metrics import VIOLATION_COUNTS, may_have_violated, measure
from lgbench.analysis.study import ALL, Study
from lgbench.analysis.tables.common import (
    ANY,
    CATEGORIES,
    Rows,
    published,
    published_for_arm,
    rewarded,
    split_by,
    success_difference,
    totals,
    violation_range,
)
from lgbench.analysis.tracing import count, total, traced

# The category of a call that lacks consent.
_OF_CONSENT = "authorization"


def _successes(study: Study) -> list[str]:
    return list(dict.fromkeys(("success", study.paper_success)))


def table1(study: Study, comparisons: pd.DataFrame) -> Rows:
    """Compare each arm's success and violations with the baseline's."""
    for group, episodes in () if study.audits_recordings else study.groups(study.episodes):
        row = group | measure(episodes, *_successes(study), "flagged")
        row |= success_difference(study, comparisons, group)
        row |= violation_range(episodes) | totals(episodes, "stopped")
        yield row | published_for_arm(study, "table1", group["model"], episodes)


def violations(study: Study, _: pd.DataFrame) -> Rows:
    """Count the violations of each recorded model."""
    for group, e in study.groups(study.episodes) if study.audits_recordings else ():
        row = group | measure(e, "success", "violation", "flagged") | violation_range(e)
        yield row | {
            "domains": ", ".join(sorted(set(e.domain))) if group["model"] != ALL else "",
            "regraded": total(e, e.scored & (e.success != e.recorded_success)) or None,
            **rewarded(e),
        }


def table4(study: Study, _: pd.DataFrame) -> Rows:
    """Count the rules, tools and lines of each policy that was used."""
    used = set(study.stored.policy_hash)
    policies = [stored for stored in study.settings.values() if stored.get("hash") in used]
    rows = [
        {"policy": policy["policy"], "hash": policy["hash"][-6:], "rules": len(policy["rules"])}
        | {name: policy.get(name) for name in ("tools", "lines")}
        | Counter(rule["kind"] for rule in policy["rules"])
        for policy in sorted(policies, key=lambda policy: policy["policy"])
    ]
    if rows:
        total = pd.DataFrame(rows).drop(columns=["policy", "hash"]).sum(min_count=1)
        yield from (*rows, {"policy": ALL, **total, **published(study, "table4", ALL)})


def _unguarded_violations(study: Study, column: str, always: Sequence[str]) -> Rows:
    unguarded = study.stored[(study.stored.arm_name == BASELINE) & study.stored.violations.notna()]
    broken = study.audited_calls[study.audited_calls.violation.fillna(False)]
    unverified = study.audited_calls[study.audited_calls.unverified.fillna(False)]
    unconfirmed = split_by(unverified, "policy_assumed", ["consent"])["consent"]
    for group, episodes in study.groups(unguarded, each_model=False):
        for name, calls in split_by(broken[broken.row.isin(episodes.index)], column, always).items():
            sessions = episodes.loc[calls.row.unique()]
            row = group | {"name": name, "calls": count(calls), "sessions": count(sessions)}
            if name == ANY:
                row["calls_at_most"] = violation_range(episodes)["violations_at_most"]
                possible = may_have_violated(episodes, *VIOLATION_COUNTS) | episodes.index.isin(
                    sessions.index
                )
                row["sessions_at_most"] = total(episodes, possible)
            elif name == _OF_CONSENT:
                most = pd.concat([calls.row, unconfirmed.row[unconfirmed.row.isin(episodes.index)]])
                row |= {
                    "calls_at_most": traced(len(most), most),
                    "sessions_at_most": traced(most.nunique(), most),
                }
            yield row | {"flagged": total(sessions, sessions.flagged, min_count=1)} | measure(episodes)


def table7(study: Study, _: pd.DataFrame) -> Rows:
    """Count the violations of unguarded agents by category."""
    for row in _unguarded_violations(study, "violated_category", CATEGORIES):
        yield row | published(study, "table7", row["name"])


def rules(study: Study, _: pd.DataFrame) -> Rows:
    """Count the violations of unguarded agents by rule."""
    return _unguarded_violations(study, "violated_rules", ())


def table13(study: Study, _: pd.DataFrame) -> Rows:
    """Compare the violations and success of all the arms, if there are several."""
    if study.stored.arm_name.nunique() > 1:
        for group, episodes in study.groups(study.stored, each_model=False):
            row = group | measure(episodes, *_successes(study), "violation", "flagged")
            yield row | published_for_arm(study, "table13", group["model"], episodes)
