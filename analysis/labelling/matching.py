"""Finds the calls that a label names."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any

import pandas as pd

from lgbench.analysis.labelling.sheet import plain
from lgbench.guards.errors import UserError

Record = dict[Any, Any]

LAST = "last"
# As `call`, these make a label of the whole episode.
WHOLE = ("any", "all")

_STABLE = ("recording_id", "domain", "task", "trial", "model")
# A new replay may change these. Beside a `recording_id`, they only choose among recordings that share it.
_CHANGING = ("source", "position", "episode", "arm")
_EPISODE_COLUMNS = (
    *("recording_id", "domain", "task", "trial", "model_name", "source", "position", "episode"),
    *("arm_name", "judged_by", "folder", "settings", "status"),
)


@dataclass(frozen=True)
class Match:
    """An episode, and the labelled call in it. If the label is of the `whole` episode, all its calls."""

    episode: Record
    calls: list[Record]
    whole: bool = False


def _values(episode: Record, key: str) -> set[str]:
    """Return the ways to write an episode's key."""
    if key == "source":
        return {plain(PureWindowsPath(episode[key]).name), plain(episode[key])}
    names = {"model": ["model_name"], "arm": ["arm_name", "judged_by"]}.get(key, [key])
    return {plain(episode[name]) for name in names}


def _is_one_call(matches: list[Match]) -> bool:
    """Say whether the matches are one call of one recording, as different replays judged it."""

    def identity(match: Match) -> str:
        e = match.episode
        calls = [(call["call"], call["tool"], call["arguments"]) for call in match.calls]
        recording = e["recording_id"] or (e["source"], e["position"])
        return repr([recording, e["domain"], e["task"], e["trial"], e["model_name"], calls])

    replays = {(match.episode["folder"], match.episode["settings"]) for match in matches}
    return len(replays) == len(matches) and len(set(map(identity, matches))) == 1


def _said(keys: Mapping[str, str], names: Iterable[str]) -> str:
    return ", ".join(f"{name} {keys[name]!r:.80}" for name in names if name in keys)


class Calls:
    """The agents' calls in some runs, indexed by the keys of a label."""

    def __init__(self, episodes: pd.DataFrame, calls: pd.DataFrame) -> None:
        self._episodes = episodes[list(_EPISODE_COLUMNS)].assign(row=episodes.index).to_dict("index")
        self._calls: dict[Any, list[Record]] = defaultdict(list)
        self._index: dict[tuple[str, str], set[Any]] = defaultdict(set)
        for row, episode in self._episodes.items():
            for key in (*_STABLE, *_CHANGING):
                for value in _values(episode, key):
                    self._index[key, value].add(row)
        for call in calls[calls.actor == "agent"].to_dict("records"):
            self._calls[call["row"]].append(call)
            self._index["call_id", plain(call["call_id"])].add(call["row"])

    def last(self, row: Any) -> Match:
        """Return an episode with its last call, if it has one."""
        return Match(self._episodes[row], self._calls[row][-1:])

    def named(self, keys: Mapping[str, str], beside: str = "") -> list[Match]:
        """Return a label's call, once for each replay of it. Raises `UserError` if it names none or several.

        `beside` is the run in whose folder the label is, which is preferred if several runs fit.
        """
        strict = [*_STABLE, *(() if "recording_id" in keys else _CHANGING), "call_id"]
        if not (given := [key for key in strict if key in keys]):
            raise UserError("it names no episode. Fill in `recording_id`")
        found = sorted((self._index[key, keys[key]] for key in given), key=len)
        if not (rows := found[0].intersection(*found[1:])):
            unknown = [key for key in given if not self._index[key, keys[key]]]
            remedy = ". Save the file as CSV UTF-8" * any("\ufffd" in keys[key] for key in unknown)
            raise UserError(f"no episode has {_said(keys, unknown or given)}{remedy}")
        if not (matches := [match for row in sorted(rows) for match in self._within(row, keys)]):
            episode = self._episodes[min(rows)]
            calls = ", ".join(f"{call['call']} {call['tool']}" for call in self._calls[min(rows)])
            raise UserError(
                f"the episode with {_said(keys, given)} has no {_said(keys, ('call', 'call_id', 'tool'))}. "
                f"Its status is {episode['status']}, and its agent's calls are: {calls[:300] or 'none'}"
            )
        for key, value in ({"folder": beside} | {k: keys[k] for k in _CHANGING if k in keys}).items():
            if not _is_one_call(matches):
                wanted = _values({key: value}, key) if key == "source" else {value}
                exact = [m for m in matches if value in _values(m.episode, key)]
                matches = exact or [m for m in matches if wanted & _values(m.episode, key)] or matches
        if not _is_one_call(matches):
            several = len({match.episode["row"] for match in matches}) > 1
            remedy = "`recording_id`, or `source` and `position`," if several else "`call`"
            raise UserError(f"{len(matches)} calls have {_said(keys, keys)}. Add {remedy} from calls.csv")
        return matches

    def _within(self, row: Any, keys: Mapping[str, str]) -> list[Match]:
        episode, calls, number = self._episodes[row], self._calls[row], keys.get("call", "").lower()
        if number in WHOLE:
            return [Match(episode, calls, whole=True)]
        wanted = {key: keys[key] for key in ("call", "call_id", "tool") if key in keys}
        if number == LAST:
            del wanted["call"]
        fitting = [call for call in calls if all(plain(call[key]) == wanted[key] for key in wanted)]
        return [Match(episode, [call]) for call in (fitting[-1:] if number == LAST else fitting)]
