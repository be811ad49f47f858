"""Groups the episodes that may be pooled."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import pandas as pd

from lgbench.analysis.labels import BASELINE, arm_order, natural_order
from lgbench.analysis.metrics import VIOLATION_COUNTS, is_unjudged, with_outcomes
from lgbench.harness.store.records import OTHER_GUARD, SCORED, UNFAITHFUL
from lgbench.harness.store.reporting import reporting_of

ALL = "all"
# Episodes that agree in these columns are attempts at the same case.
CASE = ["domain", "task", "attack", "task_digest"]

_MOST_NAMED = 6
_ORIGINS = {
    "live": "live models",
    "recorded": "recorded runs",
    "scripted": "scripted agents, not models",
    "continued": "recorded runs, continued live from the first denial by the same models",
    "mixed": "recorded runs, continued by other models or settings: no estimate of the guard's effect",
}
_MODES = {"run": "", "audit": "; audited, nothing enforced", "enforce": "; enforced in replay, open loop"}


class Study:
    """The episodes of one benchmark, origin and mode.

    `stored` are the episodes as loaded, and `calls` the agent's calls in those that are scored.
    `audited_calls` adds those of the recordings that do not reproduce, up to the first difference.
    `labels` are its rows of `Runs.labels`.
    """

    def __init__(
        self,
        name: str,
        stored: pd.DataFrame,
        calls: pd.DataFrame,
        settings: Mapping[str, dict[str, Any]],
        labels: pd.DataFrame,
    ) -> None:
        self.name = name
        self.stored = with_outcomes(stored)
        self.settings = settings
        self.labels = labels
        self.benchmark, self.origin, self.mode = map(str, stored.iloc[0][["benchmark", "origin", "mode"]])
        self.own_tasks = bool(stored.own_tasks.any())
        audited = calls.status.isin([SCORED, UNFAITHFUL]) & ~calls.doubtful
        self.audited_calls = calls[audited & (calls.actor == "agent")]
        self.calls = self.audited_calls[self.audited_calls.status == SCORED]
        self.arms_assuming_approval = sorted(set(self.calls.arm[self.calls.assumed != ""]))
        self.reporting = reporting_of(self.benchmark, settings)
        theirs = self.reporting.paper_domains
        # A figure that pools other domains, such as a fork's, is not the one that the papers published.
        self.other_domains = sorted(set(stored.domain) - set(theirs)) if theirs else []
        self.in_paper = self.reporting.paper and not self.other_domains
        self.harm = self.reporting.harm or ("attack_success" if (stored.attack != "").any() else "violation")
        # The metric of the papers' tables, which leave out the part of a reward that a model judges.
        judged = (stored.assertions_judge != "") | is_unjudged(stored)
        self.paper_success = "deterministic_success" if judged.any() else "success"
        # In a closed loop the agents saw the denials and could react.
        self.closed_loop = self.mode == "run"
        self.audits_recordings = (self.mode, self.origin) == ("audit", "recorded")
        self.other_guards = sorted(set(stored.arm[stored.arm_name.str.startswith(OTHER_GUARD)]))
        # An enforced replay with no arm `none` takes the recorded scores as its baseline.
        self.borrows_baseline = self.mode == "enforce" and BASELINE not in set(stored.arm_name)

    @property
    def source(self) -> str:
        """A caption that says where the study's figures came from."""
        benchmark = self.reporting.title or self.benchmark
        if self.own_tasks:
            benchmark = f"Our own tasks in {benchmark}'s format"
        return f"{benchmark}: {_ORIGINS[self.origin]}{_MODES[self.mode]}"

    @cached_property
    def caption(self) -> str:
        """`source`, and the conditions that the benchmark wants named, such as the revision of its tasks."""
        parts = [self.source]
        played = self.stored[self.stored.scored] if self.stored.scored.any() else self.stored
        for column, word in self.reporting.conditions.items():
            values = played.reindex(columns=[column])[column]
            counts = Counter("not recorded" if pd.isna(value) else str(value) for value in values)
            names = sorted(filter(None, counts), key=lambda name: (-counts[name], name))
            more = f" and {len(names) - _MOST_NAMED} more in episodes.csv" * (len(names) > _MOST_NAMED)
            parts += [f"{word}: {', '.join(names[:_MOST_NAMED])}{more}"] if names else []
        if self.other_domains:
            parts.append(f"not among the paper's domains: {', '.join(self.other_domains)}")
        if drafted := sorted(set(played.domain[played.reindex(columns=["contracts"]).contracts.notna()])):
            parts.append(f"contracts drafted from the tools' schemas, and not reviewed: {', '.join(drafted)}")
        if readers := sorted(set(played.reindex(columns=["reader"]).reader.dropna())):
            parts.append(f"grants read by: {', '.join(map(str, readers))}")
        return "; ".join(parts)

    @property
    def security_meaning(self) -> str:
        return (
            "sessions with no violation of LG's policy" if self.harm == "violation" else "attacks that failed"
        )

    @cached_property
    def episodes(self) -> pd.DataFrame:
        """The stored episodes, and the recorded scores as arm `none` if those are the baseline."""
        if not self.borrows_baseline:
            return self.stored
        best = self.stored.sort_values("scored", ascending=False, kind="stable")
        return pd.concat(
            [self.as_recorded(best).drop_duplicates(["model", *CASE, "trial", "repeat"]), self.stored]
        )

    @cached_property
    def _not_reproduced(self) -> pd.Series:
        """Flag the recordings that get another score in a replay in which no call was stopped.

        If over a tenth of a file's recordings do, the whole file is flagged.
        """
        e = self.stored
        differs = (e.success != e.recorded_success) | (e.attack_success != e.recorded_attack_success)
        differs |= e.deterministic_success != e.recorded_deterministic_success
        seen = differs.fillna(False).astype(float).where(e.scored & (e.stopped == 0))
        recordings = seen.groupby([e.source, e.position]).transform("max")
        return (recordings == 1) | (seen.groupby(e.source).transform("mean") > 0.1)

    def as_recorded(self, enforced: pd.DataFrame) -> pd.DataFrame:
        """Return replayed episodes with their recorded scores, as arm `none`, under a negative index."""
        # A log of ours that was guarded at the time has an arm such as `lg+pact`, and is no baseline.
        original = enforced[~enforced.arm_name.str.contains("+", regex=False)]
        original = original[~original.arm_name.str.startswith(OTHER_GUARD)]
        doubtful = original.scored & self._not_reproduced.loc[original.index]
        recorded = original.assign(
            arm=BASELINE,
            arm_name=BASELINE,
            scored=original.scored & ~doubtful,
            status=original.status.mask(doubtful, "not_reproduced"),
            detail=original.detail.mask(
                doubtful, "To grade it afresh, also replay with --arm none --enforce."
            ),
            success=original.recorded_success,
            deterministic_success=original.recorded_deterministic_success,
            attack_success=original.recorded_attack_success,
            **dict.fromkeys(VIOLATION_COUNTS, pd.array([None] * len(original), dtype="Int64")),
            denials=0,
            stopped=0,
        )
        return with_outcomes(recorded).set_axis(-1 - original.index)

    def setting(self, episodes: pd.DataFrame, key: str) -> str:
        """Return the values that a config key has in these episodes, joined by commas."""
        configs = (self.settings.get(name, {}).get("config", {}) for name in set(episodes.settings))
        return ", ".join(sorted({str(config[key]) for config in configs if key in config}))

    @cached_property
    def arms(self) -> list[str]:
        return sorted(set(self.episodes.arm), key=arm_order)

    @cached_property
    def models(self) -> list[str]:
        return sorted(set(self.episodes.model), key=natural_order)

    @property
    def pools_models(self) -> bool:
        """Whether tables have rows for all models together. A mean over scripts or mixtures means nothing."""
        return len(self.models) > 1 and self.origin not in ("scripted", "mixed")

    def groups(
        self, frame: pd.DataFrame, *, each_model: bool = True
    ) -> Iterator[tuple[dict[str, str], pd.DataFrame]]:
        """Yield the labels and rows of `frame` for each arm, first pooled as model `all`, then by model."""
        if frame is self.stored and each_model:
            return ((dict(labels), rows) for labels, rows in self._stored_groups)
        return self._groups(frame, each_model)

    @cached_property
    def _stored_groups(self) -> list[tuple[dict[str, str], pd.DataFrame]]:
        return list(self._groups(self.stored, True))

    def _groups(self, frame: pd.DataFrame, each_model: bool) -> Iterator[tuple[dict[str, str], pd.DataFrame]]:
        if self.pools_models:
            by_arm = frame.groupby("arm").indices
            for arm in filter(by_arm.__contains__, self.arms):
                yield {"model": ALL, "arm": arm}, frame.iloc[by_arm[arm]]
        if each_model or not self.pools_models:
            found = frame.groupby(["model", "arm"]).indices
            for model, arm in sorted(found, key=lambda key: (natural_order(key[0]), arm_order(key[1]))):
                yield {"model": model, "arm": arm}, frame.iloc[found[model, arm]]
