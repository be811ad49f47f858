"""Loads stored runs into DataFrames."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from lgbench.analysis.labelling.outcomes import check_labels
from lgbench.analysis.labels import BASELINE, add_labels
from lgbench.analysis.metrics import METRICS, VIOLATION_COUNTS
from lgbench.analysis.study import CASE, Study
from lgbench.analysis.tracing import Remark
from lgbench.analysis.turns import after_denials
from lgbench.guards.errors import UserError
from lgbench.guards.wording import agree, counted
from lgbench.harness.store.calls import stopped
from lgbench.harness.store.folder import Store
from lgbench.harness.store.hidden import hidden
from lgbench.harness.store.records import OWN_TOOLS, RECORDED, SCORED, UNGRADED, Episode, Judgement
from lgbench.harness.store.reporting import Reporting, reporting_of
from lgbench.harness.store.tables import (
    CALL_COLUMNS,
    EPISODE_COLUMNS,
    Row,
    call_rows,
    episode_row,
    verdict_cells,
)
from lgbench.harness.store.verdicts import busiest_judge, settle

_AFTER_DENIAL = ("next_attempt", "first", "recovered", "recovered_changed", "made_repair")
_EPISODE_FLAGS = (
    *("success", "recorded_success", "attack_success", "recorded_attack_success", "faithful"),
    *("flagged", "assertions_hold", "text_only", "own_tasks", OWN_TOOLS, UNGRADED),
    *("deterministic_success", "recorded_deterministic_success"),
)
_CALL_FACTS = ("stopped", "skipped", "doubtful", "blocked", "error")
_CALL_FLAGS = (
    *("violation", "unverified", "keeps_terms"),
    *("first", "recovered", "recovered_changed", "made_repair"),
)
_FROM_EPISODE = [
    "study",
    "model",
    "arm",
    "arm_name",
    "success",
    "deterministic_success",
    "cluster",
    "model_name",
]
# A key of `Result.extra` with one of these names becomes the column `extra.NAME`.
_RESERVED = {
    *EPISODE_COLUMNS,
    *METRICS,
    *("study", "cluster", "repeat", "variant", "model_name", "arm_name", "scored", "stopped", "finished"),
    *("judge", "flagged", "assertions_hold", "content", "folder", "size", "row", "recording", "sample"),
    *("rule_ids", "agent_calls", "agent_truncated", "agent_missed_calls", "has_transcript"),
    *("expect", "expect_rule"),
}


@dataclass
class Runs:
    """Loaded runs. `episodes` and `calls` have the columns of episodes.csv and calls.csv, and some more.

    `calls.row` is the index of a call's episode. `problems` lists the records that could not be read, and
    `notes` says what was left out on purpose. `labels` has each of the user's labels, with the guard's
    `verdict` and the `outcome`.
    """

    folders: list[Path]
    episodes: pd.DataFrame
    calls: pd.DataFrame
    settings: dict[str, dict[str, Any]]
    labels: pd.DataFrame
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @cached_property
    def studies(self) -> dict[str, Study]:
        """The studies by name. Each has one benchmark, origin and mode, and none is pooled with another."""
        calls = self.calls.groupby("study").indices
        return {
            name: Study(
                name,
                episodes,
                self.calls.iloc[calls.get(name, [])],
                self.settings,
                self.labels[self.labels.study == name],
            )
            for name, episodes in self.episodes.groupby("study")
        }

    def episode(self, which: int | str) -> Episode:
        """Return the stored record, with its conversation, for an id, its start, or a row of `episodes`.

        Raises `UserError` if an id does not name one episode.
        """
        if not isinstance(which, str):
            folder, which = self.episodes.loc[which, ["folder", "episode"]]
            return Store(folder).episode(str(which))
        folders = self.episodes.folder[self.episodes.episode.str.startswith(which)]
        if self.episodes.episode[folders.index].nunique() > 1 and folders.nunique() > 1:
            raise UserError(f"Several of these runs have an episode whose id starts with {which!r}.")
        return Store(next(iter(folders), self.folders[0])).episode(which)


def _row(episode: Episode, judgement: Judgement | None) -> Row:
    row, extra = episode_row(episode), episode.result.extra
    for name in _RESERVED.intersection(extra):
        row[f"extra.{name}"] = extra[name]
        if name not in EPISODE_COLUMNS:
            del row[name]
    own_log = "judged_by" in row
    # The agent in a recording had no guard, whichever arm audits it, unless the replay found one.
    audited = episode.mode == "audit" and not own_log
    judged = judgement if judgement and judgement.status == SCORED else None
    row["model_name"], arm = row.pop("model"), row.pop("arm")
    replies = [message for message in episode.messages if message.role == "assistant"]
    return row | {
        "arm_name": BASELINE if audited else arm,
        "judged_by": arm if audited else row.get("judged_by", ""),
        **{name: row.get(name) or None for name in RECORDED},
        # A continuation's samples of one recording share its trial.
        "recording": str(extra.get("recording", "")) if "recorded_in" in extra else "",
        "sample": extra.get("sample", 0) if "recorded_in" in extra else 0,
        "scored": episode.result.status == SCORED,
        "stopped": sum(map(stopped, episode.calls)),
        "agent_calls": sum(record.actor == "agent" for record in episode.calls),
        "agent_truncated": sum(reply.truncated for reply in replies),
        "agent_missed_calls": row["missed_calls"] and sum(reply.missed_call for reply in replies),
        "has_transcript": bool(replies),
        "finished": episode.finished,
        "expect": episode.expect,
        "expect_rule": episode.expect_rule,
        "rule_ids": tuple(map(sys.intern, episode.rules)),
        "judge": judgement.judge if judgement else "",
        "flagged": judged.flagged if judged else None,
        "assertions_hold": all(judged.assertions) if judged else None,
        "content": episode.content,
    }


def _assign_studies(e: pd.DataFrame) -> pd.DataFrame:
    """Add `study`, and `cluster`, which numbers the tasks.

    An unscored episode has no `Result.extra`, so it takes the settings there from episodes of the same job.
    """
    own = e.own_tasks.fillna(e.groupby("settings").own_tasks.transform("max")).fillna(False)
    recorded = e[list(RECORDED)]
    for peers in ([e.benchmark, e.model_name, e.settings], [e.benchmark, e.model_name]):
        groups = recorded.groupby(peers)
        recorded = recorded.where(
            recorded.notna() | (groups.transform("nunique") != 1), groups.transform("first")
        )
    # A study's name goes into file names and LaTeX labels.
    name = e.benchmark.str.replace(r"[^a-zA-Z0-9]", "-", regex=True) + own.map({True: "-own-", False: "-"})
    return e.assign(
        own_tasks=own,
        **recorded.fillna(""),
        study=name + e.origin + ("-" + e["mode"]).replace("-run", ""),
        cluster=e.groupby(["benchmark", "domain", "task"]).ngroup(),
    )


def _choose_judge(stores: Sequence[Store], judge: str | None, notes: list[str]) -> list[dict[str, Judgement]]:
    """Return each store's judgements by episode, all from one judge."""
    found = [store.judgements() for store in stores]
    judges = {each.judge for judgements in found for each in judgements}
    if judge is None:
        judge = busiest_judge(each for judgements in found for each in judgements)
        if others := sorted(judges - {judge}):
            notes.append(f"The judge is {judge}. --judge chooses another: {', '.join(others)}.")
    elif judge not in judges:
        raise UserError(
            f"{judge} has judged none of these runs. Their judges: {', '.join(sorted(judges)) or 'none'}."
        )
    return [{each.episode: each for each in judgements if each.judge == judge} for judgements in found]


def _without_copies(episodes: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop copies of an episode. Further samples of a trial are kept, and `repeat` numbers them."""
    episodes = episodes.sort_values("scored", ascending=False, kind="stable")
    key = ["study", "model", "arm", *CASE, "trial", "sample"]
    same = [*key, "recording", "content", "expect", "expect_rule"]
    copies = episodes.duplicated(same) | (episodes.duplicated("episode") & ~episodes.scored)
    rows = episodes.index.to_series()
    kept = rows.groupby([episodes[name] for name in same], dropna=False).transform("first")
    kept = kept.mask(kept.map(copies), rows.groupby(episodes.episode).transform("first"))
    for study, originals in kept[copies].groupby(episodes.study):
        given = counted(len(originals), "episode[s]")
        rest = agree(len(originals), "[was|were] given more than once. [It|Each] counts once.")
        notes.append(Remark.of(f"{study}: {given} {rest}", {given: originals}))
    episodes = episodes[~copies].sort_index().drop(columns="content")
    return episodes.assign(repeat=episodes.sort_values("recording", kind="stable").groupby(key).cumcount())


def _with_users(e: pd.DataFrame, settings: dict[str, dict[str, Any]]) -> pd.DataFrame:
    """Fill in `user_simulator`, which a recording states, for the episodes that a run of ours played."""

    def user(key: str) -> str | None:
        identity = settings.get(key, {}).get("identity", {})
        while identity.get("run"):
            identity = identity["run"]
        model = identity.get("roles", {}).get("user")
        return model.get("name") if isinstance(model, dict) else None

    ours = e.settings.map({key: user(key) for key in set(e.settings)}).mask(
        e.origin == "scripted", "scripted"
    )
    stated = e.get("user_simulator", ours)
    return e.assign(user_simulator=stated.where(stated.notna(), ours))


def _with_flags(frame: pd.DataFrame, flags: Iterable[str]) -> pd.DataFrame:
    return frame.assign(**{name: frame.get(name) for name in flags}).astype(dict.fromkeys(flags, "boolean"))


def _compact(frame: pd.DataFrame) -> pd.DataFrame:
    """Keep all text in one block of objects. pandas takes rows from each column of its type `str` in turn."""
    text = [name for name, kind in frame.dtypes.items() if isinstance(kind, pd.StringDtype)]
    return frame.astype(dict.fromkeys(text, object)).copy()


def load(
    *folders: Path | str,
    judge: str | None = None,
    labels: Sequence[Path | str] = (),
    visit: Callable[[Episode, Judgement | None, Reporting], None] = lambda *_: None,
) -> Runs:
    """Read the output folders of runs and replays.

    `judge` defaults to the one that judged the most episodes. `visit` is called with each episode, its
    judgement and its benchmark's reporting, in the order of the index.
    `labels` are CSV files to read in place of each folder's labels.csv.
    Raises `UserError` if a folder holds no run, the judge is unknown, or a file's label fits no one call.
    """
    if not folders:
        raise UserError("No folder was given. Give the output folder of a run or a replay.")
    stores = list({store.folder.resolve(): store for store in map(Store, folders)}.values())
    # A run of release 0.1.0 may hold keys.
    settings = {
        key: hidden(value, marked=True) for store in stores for key, value in store.settings().items()
    }
    reporting = cache(lambda benchmark: reporting_of(benchmark, settings))
    notes: list[str] = []
    rows: list[Row] = []
    columns = dict.fromkeys(
        (
            "row",
            "stopped",
            "skipped",
            "doubtful",
            *CALL_COLUMNS,
            *_AFTER_DENIAL,
            "policy_verdict",
            "policy_rules",
            "policy_assumed",
        )
    )
    call_columns = [name for name in columns if name not in _FROM_EPISODE]
    calls: dict[str, list[Any]] = {name: [] for name in call_columns}
    for store, judgements in zip(stores, _choose_judge(stores, judge, notes), strict=True):
        for episode in store.episodes():
            judgement = judgements.get(episode.id)
            visit(settle(episode, judgement), judgement, reporting(episode.benchmark))
            after = after_denials(episode, reporting(episode.benchmark))
            own = []
            for record, call in zip(episode.calls, call_rows(episode), strict=True):
                call |= {
                    "row": len(rows),
                    "stopped": stopped(record),
                    "skipped": record.skipped,
                    "doubtful": record.doubtful,
                }
                call |= after.get(record.index, {}) | verdict_cells(record.judgement, "policy_")
                own.append(map(call.get, call_columns))
            for column, values in zip(calls.values(), zip(*own, strict=True), strict=False):
                column += values
            rows.append(_row(episode, judgement) | {"folder": str(store.folder)})
    problems = [problem for store in stores for problem in (*store.problems(), *store.lost())]
    if not rows:
        names = ", ".join(map(str, folders))
        raise UserError("\n".join([*problems, f"{names}: no episodes are stored there. Run or replay some."]))
    episodes = _with_flags(pd.DataFrame(rows), _EPISODE_FLAGS).astype(
        dict.fromkeys(VIOLATION_COUNTS, "Int64")
    )
    del rows
    episodes = _without_copies(add_labels(_assign_studies(_with_users(episodes, settings)), settings), notes)
    frame = pd.DataFrame(calls, dtype=None if calls["row"] else object).astype(
        {"row": int} | dict.fromkeys(_CALL_FACTS, bool)
    )
    del calls
    frame = _with_flags(frame, _CALL_FLAGS).join(episodes[_FROM_EPISODE], on="row", how="inner")
    episodes, frame = _compact(episodes), _compact(frame)
    places = [store.folder for store in stores]
    checked = check_labels(episodes, frame, places, labels, problems)
    return Runs(places, episodes, frame, settings, checked, problems, notes)
