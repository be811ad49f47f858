"""Runs the jobs of a command: checks them all, and then hands them to the launcher that each one names."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hydra._internal.callbacks import Callbacks
from hydra._internal.hydra import Hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from lgbench.guards.digest import digest
from lgbench.guards.errors import UserError
from lgbench.guards.wording import counted
from lgbench.harness.run import batch
from lgbench.harness.run.batch import Work
from lgbench.harness.run.forecast import forecast
from lgbench.harness.run.grid import Command, Point
from lgbench.harness.run.planning import Planner, collecting
from lgbench.harness.run.progress import SweepProgress
from lgbench.harness.run.summary import RunSummary
from lgbench.harness.store.folder import Store
from lgbench.harness.support.imports import importable

# How often the folders are read for progress, while jobs run elsewhere.
_POLL_SECONDS = 30

Launched = Sequence[tuple[Point, list[Work]]]


class _Played(NamedTuple):
    """What a job of Hydra's returns: the `summaries` that are still to be printed, and the `errors`."""

    summaries: list[str]
    errors: list[str]


def _print(lines: Iterable[str]) -> None:
    for line in lines:
        print(line, flush=True)


def _play(works: Sequence[Work], progress: SweepProgress, tell: Callable[[Iterable[str]], None]) -> list[str]:
    """Play the jobs here, `tell` their summaries, and return their errors. A failure stops no other model."""
    errors: list[str] = []
    for together in batch.batches(works):
        with collecting(errors):
            batch.play(together, progress)
            tell(work.summary() for work in together)
            errors += filter(None, (work.failure() for work in together))
    return errors


@dataclass
class _Remote:
    """Hydra's task function for Ray and submitit, which pickle it and call it in another process."""

    commands: list[Command]

    def __call__(self, cfg: DictConfig) -> _Played:
        (summaries, errors), command = _Played([], []), self.commands[HydraConfig.get().job.num]
        importable(command.config_dir)
        with collecting(errors):
            works = list(Planner().plan(cfg, command))
            errors += _play(works, SweepProgress(sum(len(work.left) for work in works)), summaries.extend)
        return _Played(summaries, errors)


def _launch(hydra: Hydra, points: Sequence[Point], task: Callable[[DictConfig], _Played]) -> list[str]:
    """Have the first point's launcher call `task` for each. Print the summaries, and return the errors."""
    whole = points[0].whole
    callbacks, size = Callbacks(whole), whole.hydra.sweeper.max_batch_size or len(points)
    callbacks.on_multirun_start(config=whole, config_name="config")
    context = HydraContext(hydra.config_loader, callbacks)
    launcher = Plugins.instance().instantiate_launcher(context, task, whole)
    # Hydra repeats the overrides of its own keys for each job.
    own = list(whole.hydra.overrides.hydra)
    overrides = [[each for each in point.overrides if each not in own] for point in points]
    jobs = [
        job for at in range(0, len(points), size) for job in launcher.launch(overrides[at : at + size], at)
    ]
    callbacks.on_multirun_end(config=whole, config_name="config")
    _print(line for job in jobs for line in job.return_value.summaries)
    return [error for job in jobs for error in job.return_value.errors]


def _run_here(hydra: Hydra, launched: Launched, progress: SweepProgress) -> list[str]:
    """All the jobs are one job to Hydra, so that arms can be played together."""
    works = [work for _, some in launched for work in some]
    return _launch(hydra, [launched[0][0]], lambda _: _Played([], _play(works, progress, _print)))


def _run_elsewhere(hydra: Hydra, launched: Launched, progress: SweepProgress) -> list[str]:
    works = [work for _, some in launched for work in some]
    left = {
        (work.job.out, planned.id): work.stored.get(planned.id) for work in works for planned in work.left
    }

    def poll() -> None:
        for out in filter(Store.exists, {out for out, _ in left}):
            with Store(out) as store:
                for episode in store.episodes():
                    if left.get((out, episode.id), episode.result.status) != episode.result.status:
                        del left[out, episode.id]
                        progress.add(episode.usage)

    with progress.shown(poll, _POLL_SECONDS):
        return _launch(
            hydra, [point for point, _ in launched], _Remote([point.command for point, _ in launched])
        )


def _way_of_launch(point: Point) -> str:
    node = point.whole.hydra
    settings = [OmegaConf.to_container(part) for part in (node.launcher, node.job.env_set, node.callbacks)]
    return digest(settings)


def _raise(errors: Sequence[str]) -> None:
    if errors:
        raise UserError("\n\n".join(dict.fromkeys(errors)))


def sweep(hydra: Hydra, points: Sequence[Point]) -> RunSummary:
    """Run every job. Raises `UserError` with all mistakes at the start, or all failures at the end."""
    planner, errors = Planner(), list[str]()
    planned: list[tuple[Point, list[Work]]] = []
    for point in points:
        with collecting(errors):
            planned.append((point, list(planner.plan(point.cfg, point.command))))
    _raise(errors)
    dry = [work for point, works in planned if point.cfg.dry_run for work in works]
    for work in dry:
        episodes = counted(len(work.planned), "episode[s]")
        print(f"{work.job.label}: {len(work.left):,} of {episodes} left to do")
    if len(dry) > 1:
        print(f"In all: {counted(sum(len(work.left) for work in dry), 'episode[s]')} left to do")
    groups: dict[str, list[tuple[Point, list[Work]]]] = defaultdict(list)
    for point, works in planned:
        if not point.cfg.dry_run:
            groups[_way_of_launch(point)].append((point, works))
    progress = SweepProgress(
        sum(len(work.left) for group in groups.values() for _, some in group for work in some)
    )
    for launched in groups.values():
        here = launched[0][0].whole.hydra.launcher._target_.endswith(".BasicLauncher")
        with collecting(errors):
            errors += (_run_here if here else _run_elsewhere)(hydra, launched, progress)
    _raise(errors)
    works = [work for _, some in planned for work in some]
    folders = list(dict.fromkeys(work.job.out for work in works))
    counts = sum(len(work.planned) for work in works), sum(len(work.left) for work in works)
    return RunSummary(folders, *counts, forecast(dry, planner.past))
