"""One job of a sweep: a model under an arm, and the episodes that it is to play."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from omegaconf import DictConfig

from lgbench.guards.digest import digest
from lgbench.guards.errors import UserError
from lgbench.harness.episode.record import conclude
from lgbench.harness.episode.setup import EpisodeSetup, Limits
from lgbench.harness.models import Models, Roles, identity, roles
from lgbench.harness.models.config import missing_role_error
from lgbench.harness.models.revisions import identified
from lgbench.harness.models.secrets import from_environment
from lgbench.harness.run.config import plain
from lgbench.harness.run.objects import arm_of, benchmark_of, benchmark_settings
from lgbench.harness.store.identity import portable
from lgbench.harness.store.manifest import Manifest
from lgbench.harness.store.records import Episode, Measures, Origin, Result, Task


@dataclass(frozen=True)
class Planned:
    """An episode to play. `scope` identifies its task, trial and seed, which all arms and models share.

    `guards` are the versions that its id was made with. `columns` are added to its result, however it ends.
    """

    id: str
    scope: str
    guards: list[str]
    position: int
    task: Task
    trial: int
    play: Callable[[EpisodeSetup], Awaitable[Result]]
    columns: Measures = field(default_factory=dict)


class Job:
    """Building a job and listing its `plan` finds the mistakes in its config, and asks no model."""

    def __init__(self, cfg: DictConfig, several_agents: bool = False) -> None:
        self.cfg = cfg
        self.out = Path(cfg.out).expanduser()
        self.roles: Roles = roles(cfg, several_agents)
        self.arm = arm_of(cfg)
        self.benchmark, self.domains = benchmark_of(cfg)
        self.arm.check(map(self.benchmark.info, self.domains))
        self.limits = Limits(**plain(cfg.limits))
        self.name: str = cfg.benchmark.name
        self.shares_prefix: bool = cfg.share_prefix
        self._seed: int = cfg.seed
        self.model: str = cfg.model.name
        self.origin: Origin = "scripted" if cfg.model.script else "live"
        self.fingerprints = cache(self._fingerprints)
        if self.benchmark.simulates_user and not (self.roles.user or cfg.model.script):
            raise missing_role_error("user")

    @property
    def label(self) -> str:
        agent = f"{self.model} (scripted)" if self.origin == "scripted" else self.model
        return f"{self.name}, {agent}, arm {self.arm.name}"

    @cached_property
    def identity(self) -> dict[str, Any]:
        """The settings that affect an episode."""
        return {
            "benchmark": benchmark_settings(self.cfg),
            "roles": identity(self.roles),
            "arm": self.arm.settings,
            "limits": plain(self.cfg.limits),
            "seed": self.cfg.seed,
            "share_prefix": self.cfg.share_prefix,
        } | ({"reference_screen": True} if self._screens_for_reference() else {})

    def _screens_for_reference(self) -> bool:
        """Say whether a second guard counts a live agent's violations, and asks a model about consent.

        Stored episodes without this mark assumed consent. It does not depend on the domains that were chosen.
        """
        arm, screen = self.arm, self.roles.screen
        if self.cfg.model.script or screen is None or screen.script:
            return False
        if arm.by_policy and arm.policy == arm.reference_policy:
            return False
        domains = [*self.domains, *self.benchmark.domains()]
        return any(arm.policies(self.benchmark.info(domain))[1] for domain in domains)

    def identify_models(self) -> None:
        """Ask the servers which weights they have, before `plan`, since other weights make other episodes."""
        options = {"serve": self.cfg.serve, "dry_run": self.cfg.dry_run}
        self.roles = asyncio.run(identified(self.roles, self.out, **options))
        self.identity["roles"] = identity(self.roles)

    @property
    def settings(self) -> str:
        """The key of this job's settings file."""
        return digest(portable(self.identity))

    def scope(self, task: Task, trial: int) -> str:
        return digest([self.name, task, trial, self._seed])

    def plan(self) -> Iterator[Planned]:
        cfg, settings = self.cfg, self.settings
        for domain in self.domains:
            tasks = list(enumerate(self.benchmark.listed(domain)))[: cfg.limit][cfg.shard :: cfg.shards]
            guards = self.fingerprints(domain)
            for trial in range(cfg.trials):
                for position, task in tasks:
                    scope, play = self.scope(task, trial), partial(self.benchmark.play, task)
                    yield Planned(
                        digest([scope, settings, guards]), scope, guards, position, task, trial, play
                    )

    def _fingerprints(self, domain: str) -> list[str]:
        return [*self.arm.fingerprints(self.benchmark.info(domain)), self.benchmark.fingerprint(domain)]

    def setup(self, planned: Planned, models: Models) -> EpisodeSetup:
        seed = int(planned.scope, 16) % 2**31
        participants = models.participants(planned.scope, self.arm.name, seed, planned.id)
        return EpisodeSetup(self.arm, participants, seed, self.limits)

    def describe(self, manifest: Manifest) -> None:
        """Store the settings that this job's episodes refer to."""
        manifest.add_benchmark(self.name, plain(self.cfg.benchmark).get("report"))
        self._stored_as = manifest.add_settings(self.identity, plain(self.cfg), from_environment(self.cfg))

    async def play(self, planned: Planned, setup: EpisodeSetup) -> Episode:
        """Play an episode of the plan, after `describe`, and return its record."""
        episode = await conclude(
            planned.play(setup),
            setup,
            id=planned.id,
            source="run",
            position=planned.position,
            benchmark=self.name,
            task=planned.task,
            trial=planned.trial,
            model=self.model,
            arm=self.arm.name,
            origin=self.origin,
            mode="run",
            settings=self._stored_as,
        )
        if not setup.fingerprints.issubset(planned.guards):
            raise UserError(f"{self.label}: the policy changed during the run. Run the command again.")
        episode.result.extra = episode.result.extra | planned.columns
        return episode
