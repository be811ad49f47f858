"""The rows of the tables on what was particular to some recordings: their guard, policy or missing facts."""

import pandas as pd

from lgbench.analysis.study import ALL, Study
from lgbench.analysis.tables.common import ANY, Rows, split_by
from lgbench.analysis.tracing import count, sessions, total
from lgbench.harness.store.records import OTHER_GUARD, POLICY_TEXT


def other_guard(study: Study, _: pd.DataFrame) -> Rows:
    """Count, by tool, the calls on which a recording's own guard and the replay's agree and differ."""
    calls = study.audited_calls[study.audited_calls.arm_name.str.startswith(OTHER_GUARD)]
    # A call that failed may have been stopped too, with nothing to show it.
    calls = calls[calls.blocked | ((calls.verdict == "deny") & ~calls.error)]
    for (model, arm), part in calls.groupby(["model", "arm"]):
        for tool, made in [(ALL, part), *part.groupby("tool")]:
            denied = made.verdict == "deny"
            missed = made[~made.blocked]
            yield {
                "model": model,
                "arm": arm,
                "tool": tool,
                "both": total(made, made.blocked & denied),
                "only_theirs": total(made, made.blocked & ~denied),
                "only_ours": count(missed),
                "rules": ", ".join(rule for rule in split_by(missed, "rules") if rule != ANY and tool != ALL),
            }


def unchecked(study: Study, _: pd.DataFrame) -> Rows:
    """Count the calls on which each rule could not be checked."""
    calls = study.audited_calls[study.audited_calls.unchecked_rules != ""]
    for group, part in study.groups(calls, each_model=False):
        for rule, met in split_by(part, "unchecked_rules").items():
            yield group | {"rule": rule, "calls": count(met), "sessions": sessions(met)}


def policy_text(study: Study, _: pd.DataFrame) -> Rows:
    """List the lines in which the recordings' policies in English differ from ours."""
    for key, episodes in study.stored.groupby(POLICY_TEXT) if POLICY_TEXT in study.stored else ():
        stored = study.settings.get(str(key), {})
        group = {"model": ", ".join(sorted(set(episodes.model))), "domain": stored.get("domain")}
        for line in stored.get("changed", ()):
            yield group | {
                "episodes": count(episodes),
                "only_in": "ours" if line[0] == "-" else "theirs",
                "line": line[2:],
            }
