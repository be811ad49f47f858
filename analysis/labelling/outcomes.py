"""Gathers the labels of some runs, and says of each whether the guard agrees with it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from lgbench.analysis.labelling.matching import Calls, Match, Record
from lgbench.analysis.labelling.sheet import Label, read_labels
from lgbench.analysis.labels import BASELINE
from lgbench.guards.errors import UserError
from lgbench.guards.wording import counted

FILE = "labels.csv"
AGREES, MISSED, FALSE_ALARM, OTHER_RULE = "agrees", "missed", "false alarm", "other rule"
NOT_JUDGED, UNUSABLE = "not judged", "unusable label"
COLUMNS = (
    *("row", "recording_id", "call", "tool", "expect", "expect_rule", "verdict", "rules", "outcome"),
    *("whole_episode", "guard", "assumed", "hint", "place"),
)

_FROM_EPISODE = ["study", "model", "arm", "cluster", "episode"]
_MOST_NAMED = 12


def _decided(call: Record, guard: str) -> tuple[str, str, str]:
    """Return a call's verdict, rules and assumptions: the reference policy's, if the arm has no guard."""
    if call["doubtful"] or (guard == BASELINE and not call["policy_hash"]):
        return "unchecked", "", ""
    whose = "policy_" if guard == BASELINE else ""
    return call[f"{whose}verdict"], call[f"{whose}rules"], call[f"{whose}assumed"]


def _outcome(label: Label, verdict: str, rules: set[str]) -> str:
    if verdict == "unchecked":
        return NOT_JUDGED
    if verdict != label.verdict:
        return FALSE_ALARM if verdict == "deny" else MISSED
    return AGREES if rules.issuperset(label.rule_ids) else OTHER_RULE


def _row(label: Label, match: Match) -> dict[str, Any]:
    episode = match.episode
    guard = episode["judged_by"] or episode["arm_name"]
    decided = [_decided(call, guard) for call in match.calls]
    verdicts, rules, assumed = (
        {name for each in decided for name in each[part].split(";") if name} for part in range(3)
    )
    verdict = next((each for each in ("deny", "unchecked") if each in verdicts), "allow")
    row = {
        "row": episode["row"],
        "recording_id": episode["recording_id"],
        "expect": label.verdict,
        "expect_rule": ";".join(label.rule_ids),
        "verdict": verdict,
        "rules": ";".join(sorted(rules)),
        "assumed": ";".join(sorted(assumed)),
        "outcome": _outcome(label, verdict, rules),
        "whole_episode": match.whole,
        "guard": "reference policy" if guard == BASELINE else guard,
        "place": label.place,
    }
    for call in () if match.whole else match.calls:
        row |= {name: call[name] for name in ("call", "tool", "hint")}
    return row


def _not_a_verdict(label: Label) -> str:
    return "" if label.verdict else f"`expect` is {label.expect!r:.80}, and must be allow or deny"


def _few(problems: Sequence[str]) -> list[str]:
    more = len(problems) - _MOST_NAMED
    return [*problems[:_MOST_NAMED], *[f"So it is with {counted(more, 'more label[s]')}."] * (more > 0)]


def _from_logs(episodes: pd.DataFrame, calls: Calls, problems: list[str]) -> dict[Any, dict[str, Any]]:
    """A label that cannot be used is a problem, and a disagreement too. The rest of the report stands."""
    rows, faults = {}, []
    for index, e in episodes[episodes.expect != ""].to_dict("index").items():
        place = f"{e['source']}, episode {e['position']} ({e['recording_id']})"
        label, match = Label(place, {}, e["expect"], e["expect_rule"]), calls.last(index)
        row = _row(label, match)
        no_call = "" if match.calls else f"it has `expect` and no call. Its status is {e['status']}"
        if fault := _not_a_verdict(label) or no_call:
            faults.append(f"{place}: {fault}.")
            row |= {"outcome": UNUSABLE, "verdict": None, "hint": fault}
        rows[index, row.get("call", "none")] = row
    problems += _few(faults)
    return rows


def _from_files(files: Sequence[tuple[Path, str]], calls: Calls) -> dict[Any, dict[str, Any]]:
    rows: dict[Any, dict[str, Any]] = {}
    faults = []
    for path, beside in files:
        for label in read_labels(path):
            try:
                if fault := _not_a_verdict(label):
                    raise UserError(fault)
                for row in (_row(label, match) for match in calls.named(label.keys, beside)):
                    first = rows.setdefault((row["row"], row.get("call")), row)
                    if any(first[name] != row[name] for name in ("expect", "expect_rule")):
                        raise UserError(f"{first['place']} gives the same call another label. Keep one")
            except UserError as error:
                faults.append(f"{label.place}: {error}.")
    if faults:
        raise UserError("\n".join(_few(faults)))
    return rows


def check_labels(
    episodes: pd.DataFrame,
    calls: pd.DataFrame,
    folders: Sequence[Path],
    given: Sequence[Path | str],
    problems: list[str],
) -> pd.DataFrame:
    """Return a row for each label and each replay of its call, with the guard's verdict and the `outcome`.

    The labels are those of the logs, and of the `given` files or else each folder's labels.csv. A file's
    label replaces a log's. Raises `UserError` if one in a file is unreadable, or does not name one call.
    """
    beside = [(folder / FILE, str(folder)) for folder in folders if (folder / FILE).exists()]
    files, rows = [(Path(path), "") for path in given] or beside, {}
    if files or (episodes.expect != "").any():
        index = Calls(episodes, calls)
        rows = _from_logs(episodes, index, problems) | _from_files(files, index)
    frame = pd.DataFrame(list(rows.values()), columns=COLUMNS)
    frame = frame.astype({"row": int, "call": "Int64", "whole_episode": bool})
    return frame.join(episodes[_FROM_EPISODE], on="row").sort_values(["row", "call"], ignore_index=True)
