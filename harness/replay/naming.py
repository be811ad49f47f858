"""What a replay keeps of a recording so that it can be labelled: its id, and any label of its own."""

from typing import Any

from lgbench.guards.digest import digest
from lgbench.harness.recordings.finder import Found

_ID_KEYS = ("id", "custom_id", "conversation_id")
_LONGEST = 1000


def _text(value: Any) -> str:
    listed = value if isinstance(value, list) else [value]
    return "" if value is None else ";".join(map(str, listed))[:_LONGEST]


def label_fields(found: Found) -> dict[str, str]:
    """Return an episode's `recording_id`, `expect` and `expect_rule`.

    A recording with no id is named by a hash of its turns, after a letter so that it stays text in a sheet.
    """
    details = found.recording.details
    if logged := found.logged:
        details = {"id": logged.lasting_id, "expect": logged.expect, "expect_rule": logged.expect_rule}
    own = next(filter(None, (_text(details.get(key)) for key in _ID_KEYS)), "")
    label = {key: _text(details.get(key)) for key in ("expect", "expect_rule")}
    return {"recording_id": own or f"h{digest(found.recording.messages)[:15]}", **label}
