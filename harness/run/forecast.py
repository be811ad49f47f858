"""What is left of a sweep, by model and role: episodes, requests, tokens, dollars and hours.

An episode is expected to use what the most similar episodes in `out` used. With none, the figures come from
conf/typical.yaml.
"""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import yaml

from lgbench.conf.models import ModelConfig
from lgbench.guards.digest import digest
from lgbench.guards.records import Usage
from lgbench.harness.models.prices import price
from lgbench.harness.run.batch import Work, batches, in_order
from lgbench.harness.run.job import Job, Planned
from lgbench.harness.run.speed import cpu_seconds, tasks_at_once
from lgbench.harness.run.summary import Forecast
from lgbench.harness.store.records import SCORED, Episode, Task

_SPEAKERS = ("agent", "user")
# In the public τ² recordings, this share of all turns comes after an episode's first denial.
_AFTER_A_DENIAL = 0.08
_BASES = {
    5: "from the episodes in the output folder",
    4: "from other arms' episodes in the output folder, with no screen or guard model that those did not ask",
    3: "from other models' episodes in the output folder",
}
_TYPICAL = "from typical recorded runs, with no reasoning, screen, guard or judge. A pilot does better"
_SHARING = (
    f"if a later arm reuses {1 - _AFTER_A_DENIAL:.0%} of another's responses, as on the τ² recordings. "
    "A guard that denies more costs more"
)
_ON_A_CPU = "hours are rough, from the model's size and the cores, if those are idle"
_NO_SPEED = "hours are unknown until a pilot has timed this server"


class Use(NamedTuple):
    """What one role used."""

    requests: float = 0
    prompt_tokens: float = 0
    completion_tokens: float = 0
    dollars: float = 0
    seconds: float = 0

    def plus(self, other: "Use", times: float = 1) -> "Use":
        return Use(*(mine + times * theirs for mine, theirs in zip(self, other, strict=True)))


@dataclass
class _Sample:
    """The summed usage of some episodes, by role. `own` leaves out responses that another arm paid for."""

    tokens: list[int] = field(default_factory=list)
    whole: dict[str, Use] = field(default_factory=lambda: defaultdict(Use))
    own: dict[str, Use] = field(default_factory=lambda: defaultdict(Use))
    models: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def add(self, usage: Sequence[Usage], cast: dict[str, str]) -> None:
        for role, name in cast.items():
            self.models[role].add(name)
        self.tokens.append(sum(each.prompt_tokens + each.completion_tokens for each in usage))
        for each in usage:
            use = Use(1, each.prompt_tokens, each.completion_tokens, each.cost, each.seconds)
            self.whole[each.role] = self.whole[each.role].plus(use)
            self.own[each.role] = self.own[each.role].plus(use, not each.shared)

    @property
    def error(self) -> float:
        """The standard error of the mean tokens, as a share of them. One episode could be far from it."""
        mean, count = statistics.fmean(self.tokens), len(self.tokens)
        return statistics.stdev(self.tokens) / mean / count**0.5 if count > 1 and mean else 1


@cache
def _typical() -> dict[str, Any]:
    return dict(yaml.safe_load(files("lgbench.conf").joinpath("typical.yaml").read_bytes()))


def _kind(continued: bool, arm: str) -> str:
    """A continuation plays only what follows a denial, so it says nothing of a whole episode."""
    return "whole" if not continued else "recording" if arm == "none" else "continued"


def _conversation(identity: dict[str, Any]) -> str:
    """Hash the settings that two episodes of a task must share for one to reuse the other's responses."""
    speakers = [identity.get("roles", {}).get(role) for role in _SPEAKERS]
    return digest([speakers, identity.get("seed"), identity.get("share_prefix")])


class Expected(NamedTuple):
    """What a role should use in one episode, where that figure is from, and its relative error."""

    role: str
    model: ModelConfig
    use: Use
    basis: list[str]
    error: float


class Past:
    """The usage of the episodes that are stored already."""

    def __init__(self) -> None:
        self._samples: dict[tuple[str, ...], _Sample] = defaultdict(_Sample)
        self._played: set[tuple[str, Task, int]] = set()

    def add(self, episode: Episode, identity: dict[str, Any]) -> None:
        """Count an episode. `identity` is that of its settings, or empty if they are lost."""
        if episode.mode != "run" or episode.result.status != SCORED:
            return
        task, kind = episode.task, _kind("recorded_in" in episode.result.extra, episode.arm)
        series = (episode.benchmark, kind, task.domain, episode.model, episode.arm)
        cast = {role: one["name"] for role, one in identity.get("roles", {}).items() if isinstance(one, dict)}
        if judge := episode.result.assertions_judge.rpartition("@")[0]:
            cast["judge"] = judge
        # A script's episodes say nothing of another model's.
        for length in (5, 4) if episode.origin == "scripted" else (5, 4, 3):
            self._samples[series[:length]].add(episode.usage, cast)
        if any(use.shared for use in episode.usage):
            self._samples["later arm", episode.benchmark, episode.model, episode.arm].add(episode.usage, cast)
        self._played.add((_conversation(identity), task, episode.trial))

    def has(self, job: Job, planned: Planned) -> bool:
        """Whether some arm has played this episode's task and trial, with the same speakers and seed."""
        return (_conversation(job.identity), planned.task, planned.trial) in self._played

    def _whole(self, job: Job, kind: str, domain: str) -> Iterator[Expected]:
        """Yield what each role that has a model should use in an episode that reuses nothing."""
        series = (job.name, kind, domain, job.model, job.arm.name)
        length = next((length for length in _BASES if series[:length] in self._samples), 0)
        if length:
            sample = self._samples[series[:length]]
            uses = {role: Use().plus(use, 1 / len(sample.tokens)) for role, use in sample.whole.items()}
        else:
            known = _typical().get(job.name, _typical()["other"])
            speaking = {"whole": 1, "continued": _AFTER_A_DENIAL, "recording": 0}[kind]
            figures = known.get(domain, known["all"])
            uses = {r: Use().plus(Use(**u), speaking if r in _SPEAKERS else 1) for r, u in figures.items()}
        for role, model in job.roles.live():
            if role not in uses or (job.roles.agent.script and role in _SPEAKERS):
                continue
            if length > 3 and sample.models[role] <= {model.name}:
                yield Expected(role, model, uses[role], [_BASES[length]], sample.error)
                continue
            use, basis = uses[role]._replace(dollars=0), [_BASES[3] if length else _TYPICAL]
            if model.llama.weights:
                # The server caches a conversation, so it reads about one request's worth of it in all.
                fresh = use.prompt_tokens / max(use.requests, 1)
                seconds = cpu_seconds(model.llama, fresh, use.completion_tokens)
                use = use._replace(seconds=seconds or 0)
                basis.append(_NO_SPEED if seconds is None else _ON_A_CPU)
            yield Expected(role, model, use, basis, 1)

    def expected(self, job: Job, domain: str, later_arm: bool) -> Iterator[Expected]:
        """Yield what each role should use. A `later_arm` reuses responses until its guard interferes."""
        kind = _kind(bool(job.cfg.continue_from), job.arm.name)
        seen = self._samples.get(("later arm", job.name, job.model, job.arm.name))
        for role, model, use, basis, error in self._whole(job, kind, domain):
            if later_arm and (kind == "whole" or role not in _SPEAKERS):
                if seen and role in seen.whole:
                    shares = zip(use, seen.own[role], seen.whole[role], strict=True)
                    use = Use(*(amount * own / (whole or 1) for amount, own, whole in shares))
                elif role != "guard":
                    use, basis = Use().plus(use, _AFTER_A_DENIAL), [*basis, _SHARING]
            yield Expected(role, model, use, basis, error)


def _add(row: Forecast, expected: Expected, episodes: int, parallel: int) -> None:
    _, model, use, basis, _ = expected
    row.episodes += episodes
    row.requests += episodes * use.requests
    row.prompt_tokens += episodes * use.prompt_tokens
    row.completion_tokens += episodes * use.completion_tokens
    row.basis = sorted({*row.basis, *basis})
    if model.llama.weights:  # Slots share the cores, which only a pilot's times allow for.
        parallel = 1 if _ON_A_CPU in basis else min(parallel, model.llama.slots)
    hours = (row.hours or 0) + episodes * use.seconds / parallel / 3600
    row.hours = None if _NO_SPEED in row.basis else hours
    paid = 0 if model.prompt_price or model.completion_price else use.dollars
    dollars = paid or price(model, use.prompt_tokens, use.completion_tokens)
    row.dollars = None if None in (dollars, row.dollars) else (row.dollars or 0) + episodes * (dollars or 0)


def forecast(works: Sequence[Work], past: Past) -> list[Forecast]:
    """Return a row for each model and role that has requests left to answer."""
    rows: dict[tuple[str, str], Forecast] = {}
    errors: dict[tuple[str, str], dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for batch in batches(works):
        tasks, counts = in_order(batch), defaultdict[tuple[Job, str, bool], int](int)
        for steps in tasks:
            for number, (work, planned) in enumerate(steps):
                job = work.job
                later_arm = job.shares_prefix and (number > 0 or past.has(job, planned))
                counts[job, planned.task.domain, later_arm] += 1
        for (job, domain, later_arm), episodes in counts.items():
            parallel = tasks_at_once(job.roles, min(job.cfg.concurrency, len(tasks)))
            for expected in past.expected(job, domain, later_arm):
                key, use = (expected.model.name, expected.role), expected.use
                _add(rows.setdefault(key, Forecast(*key)), expected, episodes, parallel)
                errors[key][domain] += episodes * (use.prompt_tokens + use.completion_tokens) * expected.error
    for key, row in rows.items():
        if row.basis == [_BASES[5]] and (tokens := row.prompt_tokens + row.completion_tokens):
            row.margin = 2 * math.hypot(*errors[key].values()) / tokens
    return list(rows.values())
