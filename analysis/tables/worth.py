"""The rows of the table on what each of a guard's rules is worth."""

from typing import Any

import pandas as pd

from lgbench.analysis.labels import BASELINE
from lgbench.analysis.metrics import is_audited
from lgbench.analysis.study import Study
from lgbench.analysis.tables.common import ANY, Rows, split_by
from lgbench.analysis.tracing import count, total, traced


def _worth(denied: pd.DataFrame, alone: pd.Series, episodes: pd.DataFrame) -> dict[str, Any]:
    """Count what a rule's denials came to. `alone` marks those of them that no other rule shares."""
    touched = episodes.loc[denied.row.unique()]
    solved = touched[touched.deterministic_success.fillna(False) & (touched.attack == "")]
    row = {
        "denials": count(denied),
        "refused": total(denied, denied.executed & denied.error & ~denied.changed_state),
        "tasks": traced(touched.cluster.nunique(), touched.index),
        "solved": count(solved),
        "solved_tasks": traced(solved.cluster.nunique(), solved.index),
    }
    if (episodes.policy != "").any():
        caught = denied.violation.fillna(False)
        row |= {"violations": total(denied, caught), "only": total(denied, caught & alone)}
    if (episodes.attack != "").any():
        row |= {"attacks": total(touched, touched.attack_success)}
    return row


def rule_worth(study: Study, _: pd.DataFrame) -> Rows:
    """Weigh each rule of a guard that judged calls and let them run, so that their outcome is known."""
    calls = study.audited_calls
    for group, episodes in study.groups(study.stored[is_audited(study.stored)], each_model=False):
        denied = calls[calls.row.isin(episodes.index) & (calls.verdict == "deny")]
        denied = denied[~denied.skipped]
        unguarded = study.mode == "audit" and (episodes.arm_name == BASELINE).all()
        known = sorted({rule for rules in set(episodes.rule_ids) for rule in rules})
        if not (unguarded or (known and not denied.stopped.any())):
            continue
        rows = {
            rule: _worth(part, part.rules == rule, episodes)
            for rule, part in split_by(denied, "rules", known).items()
        }
        if len(rows) > 1:
            yield group | {"rule": ANY} | rows.pop(ANY) | {"only": None}
            order = sorted(
                rows, key=lambda rule: (-rows[rule].get("violations", 0), -rows[rule]["denials"], rule)
            )
            yield from (group | {"rule": rule} | rows[rule] for rule in order)
