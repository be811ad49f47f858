"""Plays jobs that have the same models together, task by task.

The arms of a task run one after another. A later arm then finds the shared turns in `responses/`, and the
server still has the conversation in its prefix cache when that arm goes its own way.
"""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field

from lgbench.guards.digest import digest
from lgbench.guards.wording import agree, counted
from lgbench.harness.episode.record import unscored, while_answered
from lgbench.harness.models import open_models
from lgbench.harness.run.job import Job, Planned
from lgbench.harness.run.progress import SweepProgress
from lgbench.harness.store.folder import Store
from lgbench.harness.store.manifest import Manifest
from lgbench.harness.store.records import FINAL, NOT_CONTINUED, SCORED, Result
from lgbench.harness.store.tables import write_tables
from lgbench.harness.support.pool import work_through

_OPTIONS = ("share_prefix", "preflight", "serve", "concurrency")


@dataclass
class Work:
    """A job and its plan. `stored` has the status of each episode in its folder, by id."""

    job: Job
    planned: list[Planned]
    stored: dict[str, str]
    results: list[Result] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.left = [planned for planned in self.planned if self.stored.get(planned.id) not in FINAL]

    @property
    def models(self) -> str:
        """Jobs for which this is the same can be played together."""
        job = self.job
        return digest([str(job.out), asdict(job.roles), [job.cfg[key] for key in _OPTIONS]])

    def summary(self) -> str:
        statuses = [self.stored.get(planned.id) for planned in self.planned]
        before = statuses.count(SCORED)
        scored = before + sum(result.status == SCORED for result in self.results)
        episodes = counted(len(self.planned), "episode[s]")
        line = f"{scored:,} of {episodes} scored, {before} of them already in {self.job.out}"
        passed = statuses.count(NOT_CONTINUED) + sum(
            result.status == NOT_CONTINUED for result in self.results
        )
        why = f". {passed} cannot be continued, and the column `detail` says why" if passed else ""
        return f"{self.job.label}: {line}{why}"

    def failure(self) -> str:
        """Say which episodes failed, if any did."""
        failures = [result for result in self.results if result.status not in FINAL]
        if not (missing := len(self.left) - len(self.results) + len(failures)):
            return ""
        first = f" ({unscored(failures)}).\nThe first: {failures[0].detail}" if failures else "."
        again = agree(missing, "The same command tries [it|them] again.")
        return f"{self.job.label}: {counted(missing, 'episode[s] [has|have]')} no score{first}\n{again}"


Step = tuple[Work, Planned]


def in_order(batch: Iterable[Work]) -> list[list[Step]]:
    """Group the episodes that are left by task and trial. Those that failed before go last."""
    groups: dict[str, list[Step]] = defaultdict(list)
    for work in batch:
        for planned in work.left:
            groups[planned.scope].append((work, planned))
    return sorted(groups.values(), key=lambda steps: any(each.id in work.stored for work, each in steps))


def play(batch: Sequence[Work], progress: SweepProgress) -> None:
    """Play what is left of the jobs, and write their folder's tables."""
    with Store.create(batch[0].job.out) as store:
        try:
            if any(work.left for work in batch):
                asyncio.run(_play(batch, store, progress))
        finally:
            write_tables(store)


async def _play(batch: Sequence[Work], store: Store, progress: SweepProgress) -> None:
    first, results = batch[0].job, list[Result]()

    async def play_task(steps: list[Step]) -> None:
        for work, planned in while_answered(steps, results):
            setup = work.job.setup(planned, models)
            with progress.episode(setup.participants.usage):
                episode = await work.job.play(planned, setup)
            manifest.add_policy(setup.reference_guard)
            store.add(episode)
            results.append(episode.result)
            work.results.append(episode.result)

    async with open_models(first.roles, first.out, **{key: first.cfg[key] for key in _OPTIONS}) as models:
        manifest = Manifest(store)
        for work in batch:
            work.job.describe(manifest)
        with progress.shown():
            at_once = models.episodes_at_once(first.cfg.concurrency)
            await work_through(while_answered(in_order(batch), results), play_task, at_once)


def batches(works: Iterable[Work]) -> Iterator[list[Work]]:
    """Group the jobs that can be played together, in the order of their first mention."""
    groups: dict[str, list[Work]] = defaultdict(list)
    for work in works:
        groups[work.models].append(work)
    return iter(groups.values())
