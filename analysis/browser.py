"""Packs the episodes for the HTML report, which unpacks a conversation only when it is opened."""

import base64
import hashlib
import zlib
from collections.abc import Iterator
from typing import IO, Any

import pandas as pd

from lgbench.analysis.metrics import is_unknown
from lgbench.analysis.runs import Runs
from lgbench.guards.digest import encode
from lgbench.harness.store.calls import calls_by_turn
from lgbench.harness.store.records import Episode

_CHUNK = 1 << 18
_SHARED_TEXT = 256


class Transcripts:
    """Numbers the conversations and writes them to `spool` in compressed chunks, one on each line.

    A long text is stored once and referred to by number, because most recur across arms and models.
    """

    def __init__(self, spool: IO[str]) -> None:
        self.numbers: list[int] = []
        self.starts = [0]
        self._spool = spool
        self._known: dict[bytes, int] = {}
        self._pending: list[bytes] = []
        self._size = 0

    def add(self, episode: Episode) -> None:
        turns: list[dict[str, Any]] = []
        placed: set[int] = set()
        for message, made in zip(episode.messages, calls_by_turn(episode), strict=True):
            calls = [record or {"call": call} for call, record in made]
            placed.update(record.index for _, record in made if record)
            marks = {
                "error": message.error,
                "cut off": message.truncated,
                "call not parsed": message.missed_call,
            }
            turn = {"role": message.role, "calls": calls, "marks": [mark for mark in marks if marks[mark]]}
            turns.append(
                turn | {"text": self._text(message.text), "reasoning": self._text(message.reasoning)}
            )
        # Format 1 does not mark nested calls, so they cannot be matched with a message.
        if rest := [record for record in episode.calls if record.index not in placed]:
            turns.append({"role": "outside the transcript", "calls": rest, "text": "", "reasoning": ""})
        self.numbers.append(self._store({"turns": turns, "result": episode.result, "source": episode.source}))

    def chunks(self) -> Iterator[str]:
        self._flush()
        self._spool.seek(0)
        return iter(self._spool)

    def _text(self, text: str) -> str | int:
        if len(text) < _SHARED_TEXT:
            return text
        key = hashlib.sha256(text.encode()).digest()
        if key not in self._known:
            self._known[key] = self._store(text)
        return self._known[key]

    def _store(self, value: Any) -> int:
        number = self.starts[-1] + len(self._pending)
        self._pending.append(encode(value))
        self._size += len(self._pending[-1])
        if self._size > _CHUNK:
            self._flush()
        return number

    def _flush(self) -> None:
        packed = zlib.compress(b"[%b]" % b",".join(self._pending))
        print(base64.b64encode(packed).decode(), file=self._spool)
        self.starts.append(self.starts[-1] + len(self._pending))
        self._pending, self._size = [], 0


def _as_codes(values: pd.Series) -> dict[str, Any]:
    codes, names = pd.factorize(values, sort=True)
    return {"names": list(names), "codes": codes.tolist()}


def index(runs: Runs, transcripts: Transcripts) -> dict[str, Any]:
    """Return the columns that the page filters by. Episodes with the same `case` can be compared."""
    e, calls = runs.episodes, runs.calls
    named = calls.loc[(calls.rules != "") | (calls.violated_rules != ""), ["row", "rules", "violated_rules"]]
    rules: dict[str, set[int]] = {}
    for place, *lists in zip(e.index.get_indexer(named.row), named.rules, named.violated_rules, strict=True):
        for rule in filter(None, ";".join(lists).split(";")):
            rules.setdefault(rule, set()).add(int(place))
    success = e.success.fillna(e.recorded_success.where(e["mode"] == "audit"))
    harmed = e.attack_success.fillna(e.recorded_attack_success.where(e["mode"] == "audit"))
    outcomes = {
        "success": e.scored & success,
        "failure": e.scored & ~success,
        "unknown success": e.scored & is_unknown(e) & success.isna(),
        "unscored": ~e.scored,
        "attack succeeded": e.scored & harmed,
        "violation": e.violations > 0,
        "denial": e.denials > 0,
        "repair": pd.Series(e.index.isin(calls.row[calls.offers.notna()])),
        "judge-flagged": e.flagged,
    }
    sources = e.study.map({name: study.source for name, study in runs.studies.items()})
    columns = {"source": sources, **{name: e[name] for name in ("model", "arm", "domain", "task", "attack")}}
    return {
        "columns": {
            name: _as_codes(values) for name, values in (columns | {"trial": e.trial.astype(str)}).items()
        },
        "outcomes": {
            name: flag.fillna(False).to_numpy(bool).nonzero()[0].tolist() for name, flag in outcomes.items()
        },
        "rules": {rule: sorted(rules[rule]) for rule in sorted(rules)},
        "case": e.groupby(["benchmark", "domain", "task", "attack", "task_digest"]).ngroup().tolist(),
        "transcript": [transcripts.numbers[row] for row in e.index],
        "starts": transcripts.starts,
    }
