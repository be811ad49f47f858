"""Why episodes failed, and warnings where the cause may lie in the set-up and not in the agent."""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from lgbench.analysis.study import ALL, Study
from lgbench.analysis.tables.common import Rows
from lgbench.analysis.tracing import Remark, count, total
from lgbench.guards.wording import counted

_LIMITS = ("max_steps", "too_many_errors", "too_many_denials", "timeout")
_MOST_NAMED = 3
_WARNINGS = {
    "overflowed": "the conversation overflowed the context. Give the server a longer one",
    "cut_off": "a token limit cut off a reply of the agent's. Raise max_tokens, or turn thinking off",
    "call_in_text": "a call was left in the agent's text. Check the server's tool-call parser",
    "no_call": "the agent made no call. Check the chat template, or use a stronger model",
}


def _causes(e: pd.DataFrame) -> pd.DataFrame:
    """Flag what happened in each episode. The order of the columns is that in which they get the blame."""
    return pd.DataFrame(
        {
            "overflowed": e.ending == "context_overflow",
            "cut_off": e.agent_truncated > 0,
            "call_in_text": e.agent_missed_calls > 0,
            "unusable_reply": e.ending == "agent_error",
            "no_call": (e.agent_calls == 0) & e.has_transcript,
            "limit": e.ending.isin(_LIMITS),
            "after_denial": e.stopped > 0,
            "other": True,
        }
    )


def causes(study: Study, _: pd.DataFrame) -> Rows:
    """Count the scored failures of each model and arm, each under its first cause."""
    for group, episodes in study.groups(study.stored):
        judged = episodes[episodes.scored & episodes.success.notna()]
        if len(judged):
            flags = _causes(judged[~judged.success])
            first = flags & (flags.cumsum(axis="columns") == 1)
            counts = {cause: total(first, first[cause]) for cause in first}
            yield group | {"episodes": count(judged), "failed": count(flags)} | counts


def mechanical_warnings(study: Study) -> Iterator[str]:
    """Warn of faults that lower success and attack success alike, so every scored episode is looked at."""
    found = defaultdict(list)
    for group, episodes in study.groups(study.stored[study.stored.scored]):
        if group["model"] == ALL or study.origin == "scripted":
            continue
        flags = _causes(episodes)
        for cause in _WARNINGS:
            rows = episodes.index[flags[cause]]
            if len(rows) > (len(episodes) / 2 if cause == "no_call" else 0):
                share = f"{len(rows):,} of {counted(len(episodes), 'episode[s]')}"
                found[cause].append((f"{group['model']}, arm {group['arm']}", share, rows))
    for cause, places in found.items():
        places.sort(key=lambda each: -len(each[2]))
        for place, share, rows in places[:_MOST_NAMED]:
            yield Remark.of(f"Warning: {study.name}, {place}: in {share} {_WARNINGS[cause]}.", {share: rows})
        if rest := places[_MOST_NAMED:]:
            more = counted(len(rest), "more model[s] or arm[s]")
            rows = [row for *_, some in rest for row in some]
            yield Remark.of(f"So it is with {more}. See the table causes.", {more: rows})
