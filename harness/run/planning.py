"""Checks every job of a sweep and lists its episodes, before the first one is played."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from omegaconf import DictConfig

from lgbench.guards.errors import GuardError, Unavailable, UserError
from lgbench.harness.models.judge import judge_name
from lgbench.harness.run.batch import Work
from lgbench.harness.run.config import config_errors
from lgbench.harness.run.continuation import Recordings
from lgbench.harness.run.forecast import Past
from lgbench.harness.run.grid import Command
from lgbench.harness.run.job import Job
from lgbench.harness.run.objects import validate
from lgbench.harness.store.folder import Store


@contextmanager
def collecting(errors: list[str]) -> Iterator[None]:
    """Add the message of an error that users should read to `errors`, and go on."""
    try:
        with config_errors():
            yield
    except (UserError, GuardError, Unavailable, OSError) as error:
        errors.append(str(error))


class Planner:
    """Reads each output folder and each recording once, however many jobs name it."""

    def __init__(self) -> None:
        self.past = Past()
        self._statuses: dict[Path, dict[str, str]] = {}
        self._judges: dict[Path, dict[str, str]] = defaultdict(dict)
        self._taken: dict[Path, set[str]] = defaultdict(set)
        self._recordings = Recordings()

    def plan(self, cfg: DictConfig, command: Command) -> Iterator[Work]:
        """Yield the work of one config. An episode that an earlier job has too is left to that job."""
        validate(cfg)
        jobs = (
            self._recordings.jobs(cfg, command) if cfg.continue_from else [Job(cfg, command.several_agents)]
        )
        for job in jobs:
            job.identify_models()
            taken = self._taken[job.out]
            listed = list(job.plan())
            planned = [each for each in listed if each.id not in taken]
            if listed and not planned:
                continue
            taken.update(each.id for each in planned)
            stored = self._stored(job.out)
            if job.roles.judge and not cfg.continue_from:
                # Verdicts of two judges never mix. The conversations come from `responses/`, at no cost.
                judge, then = judge_name(job.roles.judge), self._judges[job.out]
                stored = {id: status for id, status in stored.items() if then.get(id, judge) == judge}
            yield Work(job, planned, stored)

    def _stored(self, out: Path) -> dict[str, str]:
        if out not in self._statuses:
            statuses = self._statuses[out] = {}
            if out.is_file():
                raise UserError(f"{out} is a file. The output must be a folder.")
            if Store.exists(out):
                with Store(out) as store:
                    settings = {}
                    with suppress(UserError):  # Only the forecast needs them.
                        settings = store.settings()
                    for episode in store.episodes():
                        statuses[episode.id] = episode.result.status
                        if episode.result.deterministic_success and (
                            episode.result.assertions_judge or episode.result.success is None
                        ):
                            self._judges[out][episode.id] = episode.result.assertions_judge
                        self.past.add(episode, settings.get(episode.settings, {}).get("identity", {}))
                for problem in store.problems():
                    print(problem, file=sys.stderr)
        return self._statuses[out]
