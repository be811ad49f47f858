"""Chooses the episodes that test a claim. The choice goes by settings and counts, never by outcomes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from lgbench.analysis.claims import settings
from lgbench.analysis.claims.catalogue import Claim, Experiment, Side
from lgbench.analysis.claims.settings import Difference
from lgbench.analysis.labels import BASELINE, OLDER, natural_order
from lgbench.analysis.pairs import join
from lgbench.analysis.study import Study

# The origins that can test a claim, best first. A recording continued by other models can test none.
ORIGINS = ("live", "continued", "recorded", "scripted")


class Untestable(Exception):
    """The runs cannot test a claim. The message says what they lack."""


class _Group(NamedTuple):
    """The `rows` of one model under one variant of a guard, with the settings of their `jobs`."""

    model: str
    model_name: str
    guard: str
    older: bool
    rows: pd.Index
    jobs: list[settings.Settings]


class Candidates:
    """The episodes of a study that may test an experiment's claims. Claims share them, so they are kept."""

    def __init__(self, study: Study, experiment: Experiment) -> None:
        self.study, self.experiment = study, experiment
        self.groups = cache(self._groups)

    def _groups(self, arm: str, domains: tuple[str, ...]) -> list[_Group]:
        """Return each model's episodes under the arm or its stand-in, for each variant."""
        e, found = self.study.stored, []
        # A replay's guard is the one that judged it, and not the one that the agent met.
        guards = e.arm_name if arm == BASELINE else e.judged_by.where(e.judged_by != "", e.arm_name)
        wanted = guards.isin([arm, self.experiment.stand_ins.get(arm)]) & e.domain.isin(domains)
        for (model, guard, variant), episodes in e[wanted].groupby(["model", guards, "variant"]):
            played = settings.as_played(self.study, episodes, self.experiment)
            jobs = [settings.settings_of(self.study, key) | played for key in sorted(set(episodes.settings))]
            name = episodes.model_name.iloc[0]
            found.append(_Group(model, name, guard, OLDER in dict(variant), episodes.index, jobs))
        return found


@dataclass(frozen=True)
class _Condition:
    """A group under one arm. `arm` is the arm that its episodes stand for in the claim."""

    group: _Group
    arm: str
    differences: set[Difference]


def _distance(conditions: Sequence[_Condition]) -> tuple[bool, bool, int, int]:
    """Return a key that sorts first the paper's own arms, its nearest settings, and the most episodes."""
    keys = {difference.key for condition in conditions for difference in condition.differences}
    size = sum(len(condition.group.rows) for condition in conditions)
    return "arm" in keys, any(condition.group.older for condition in conditions), len(keys), -size


@dataclass(frozen=True)
class Sample:
    """The episodes of each side of a claim. With two sides, `pairs` has their rows that belong together."""

    study: Study
    sides: list[pd.DataFrame]
    pairs: pd.DataFrame
    differences: set[Difference]
    papers_models: bool

    @cached_property
    def episodes(self) -> pd.DataFrame:
        return self.study.stored.loc[pd.unique(np.concatenate([side.index for side in self.sides]))]

    @property
    def models(self) -> list[str]:
        return sorted(set(self.episodes.model_name), key=natural_order)

    @property
    def distance(self) -> tuple[int, ...]:
        """A key that sorts first the sample that is nearest to the paper's experiment."""
        keys = {difference.key for difference in self.differences}
        kind = not self.papers_models, ORIGINS.index(self.study.origin), self.study.mode != "run"
        return *kind, "arm" in keys, len(keys), -len(self.episodes)


class _Selector:
    def __init__(self, candidates: Candidates, claim: Claim) -> None:
        self.study, self.experiment, self.groups = candidates.study, candidates.experiment, candidates.groups
        self.claim, self.unmet = claim, ""

    def _conditions(self, side: Side, arm: str) -> Iterator[_Condition]:
        """Yield each of the side's groups whose variant is that guard."""
        for group in self.groups(arm, tuple(self.experiment.domains(self.claim))):
            guard, jobs = group.guard, group.jobs
            if side.models and group.model_name not in side.models:
                continue
            if unmet := max(settings.unmet_need(job, guard, self.experiment, self.claim) for job in jobs):
                self.unmet = unmet
                continue
            found = {Difference("arm", guard, arm)} if guard != arm else set()
            for job in jobs:
                found |= settings.differences(job, guard, self.study.origin, self.experiment, self.claim)
            yield _Condition(group, arm, found)

    def _by_model(self, side: Side) -> dict[str, list[_Condition]]:
        """Return, by the label of a model, its nearest condition for each of the side's arms."""
        chosen: dict[str, list[_Condition]] = {}
        for arm in side.arms:
            nearest: dict[str, _Condition] = {}
            for condition in sorted(self._conditions(side, arm), key=lambda one: _distance([one])):
                nearest.setdefault(condition.group.model, condition)
            for model, condition in nearest.items():
                chosen.setdefault(model, []).append(condition)
        return chosen

    def _one_label_each(self, sides: list[dict[str, list[_Condition]]]) -> list[list[_Condition]]:
        """Keep the models that all these sides have, each under its nearest settings."""
        labels = {label: [c for side in sides for c in side.get(label, ())] for label in sides[0]}
        nearest: dict[str, str] = {}
        for label in sorted(labels, key=lambda label: (_distance(labels[label]), label)):
            if all(label in side for side in sides):
                nearest.setdefault(labels[label][0].group.model_name, label)
        names = [name for name in nearest if name in self.experiment.models] or list(nearest)
        return [[condition for name in names for condition in side[nearest[name]]] for side in sides]

    def sample(self) -> Sample:
        claim = self.claim
        by_model = [self._by_model(side) for side in claim.sides]
        same_models = len({side.models for side in claim.sides}) == 1
        groups = [by_model] if same_models else [[side] for side in by_model]
        chosen = [side for group in groups for side in self._one_label_each(group)]
        if not all(chosen):
            raise Untestable(self.unmet or needs(self.experiment, claim))
        rows = (np.concatenate([c.group.rows for c in side]) for side in chosen)
        sides, pairs = [self.study.stored.loc[each] for each in rows], pd.DataFrame()
        if len(sides) == 2:
            pairs = join(sides[1], sides[0], "arm" if same_models else "model")
            pairs = pairs[~pairs.alone]
            sides[1] = sides[1][sides[1].index.isin(pairs.row_a)]
            if claim.less:  # A rate keeps all its episodes, since any of them may be an exception.
                sides[0] = sides[0][sides[0].index.isin(pairs.row_b)]
            if pairs.empty:
                raise Untestable("its two sides share no task")
        differences = {difference for side in chosen for c in side for difference in c.differences}
        return Sample(
            self.study, sides, pairs, differences, sides[0].model_name.iloc[0] in self.experiment.models
        )


def needs(experiment: Experiment, claim: Claim) -> str:
    """Say which episodes a claim needs."""
    arms = " and ".join(dict.fromkeys(" or ".join(side.arms) for side in reversed(claim.sides)))
    models = " and ".join(dict.fromkeys(" or ".join(side.models) for side in claim.sides if side.models))
    parts = [models and f"of {models}", claim.domains and f"in {' or '.join(claim.domains)}"]
    return " ".join(
        [f"needs {experiment.benchmark} episodes under arm {arms}", *map(str, filter(None, parts))]
    )


def select(candidates: Candidates, claim: Claim) -> Sample:
    """Return the episodes of a study that test a claim. Raises `Untestable` if it has none."""
    study = candidates.study
    if claim.about == "model" and study.origin == "scripted":
        raise Untestable("a script can test no claim about a model")
    if study.origin not in ORIGINS:
        raise Untestable("the conversations were begun by one model and continued by another")
    if study.own_tasks:
        raise Untestable("needs the benchmark's tasks, not our own")
    if study.mode not in claim.modes:
        replay = "needs a run, since no agent can react to a replay"
        raise Untestable(replay if "run" in claim.modes else "needs a replay of a run (lgbench replay)")
    return _Selector(candidates, claim).sample()
