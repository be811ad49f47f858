"""Probes each domain that a config names, stores the findings, and holds them against the intended ones."""

import asyncio
from collections.abc import Hashable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lgbench.guards.digest import digest
from lgbench.guards.errors import BackendFault, GuardError, UserError
from lgbench.guards.guard import Context, assume
from lgbench.harness.episode.policies import READINGS, chosen
from lgbench.harness.episode.setup import EpisodeSetup, Participants
from lgbench.harness.probe.findings import Finding
from lgbench.harness.probe.intended import Intended
from lgbench.harness.probe.search import Search
from lgbench.harness.probe.summary import DomainSummary, ProbeSummary, Stored
from lgbench.harness.probe.walk import Target, written
from lgbench.harness.run.config import compose, refuse_unused
from lgbench.harness.run.job import Job, Planned
from lgbench.harness.run.objects import validate
from lgbench.harness.store.folder import Store
from lgbench.harness.store.manifest import Manifest
from lgbench.harness.store.records import SCORED
from lgbench.harness.store.tables import write_tables

MODEL = "probe"
_DEFAULTS = ("arm=lg_f", "out=runs/probe")
# The keys of a run that would do nothing here, since no model takes part and the search picks its own tasks.
_OF_RUNS = (
    *("model", "user", "screen", "judge", "guard_model", "experiment", "continue_from", "live_steps"),
    *("trials", "limits", "shards", "shard", "dry_run", "serve"),
)


def _job(overrides: Sequence[str], config_dir: Path | None) -> Job:
    keys = [override.partition("=")[0].lstrip("+~") for override in overrides]
    for key in keys:
        if key.partition(".")[0] in _OF_RUNS:
            raise UserError(f"{key}: a probe does not use this key. `--budget N` sets its length.")
    defaults = [default for default in _DEFAULTS if default.partition("=")[0] not in keys]
    cfg = compose([*defaults, *overrides], config_dir)
    validate(cfg)
    refuse_unused([cfg], keys)
    if cfg.arm.shadow:
        raise UserError("arm.shadow: a guard that stops nothing has no way round it. Leave this out.")
    if "reference_policy" not in keys:  # A replay then judges the recordings by the policy that was probed.
        cfg.reference_policy = cfg.arm.policy
    job = Job(cfg)
    job.model = MODEL
    if cfg.domain is None and cfg.arm.policy not in READINGS:
        job.domains = [name for name in job.domains if chosen(cfg.arm.policy, job.benchmark.info(name))]
    return job


@dataclass
class _Domain:
    """A domain whose guard, tasks and list of intended findings have been loaded."""

    job: Job
    name: str
    path: Path | None

    def __post_init__(self) -> None:
        job = self.job
        self.target = Target(job.benchmark, self.name, job.arm)
        self.tasks = job.benchmark.listed(self.name)[: job.cfg.limit]
        if not self.tasks:
            raise UserError(f"domain={self.name}: it has no tasks, and a probe starts from a task's state.")
        self.versions = job.fingerprints(self.name)
        self.policy = job.arm.policies(self.target.info)[0] if job.arm.reads_policy else ""
        with closing(job.arm.guard(Context(job.name, self.name, self.policy))) as guard:
            self.rules = list(guard.rule_ids())
        self.intended = Intended.of(self.policy, self.path)

    def _identify(self, finding: Finding) -> Hashable:
        """Findings that differ only in their last tool are one, unless just one of them is intended."""
        return finding.kind, finding.rule, finding.by, self.intended.entry(finding) is None

    async def probe(self, budget: int, store: Store, problems: list[str]) -> DomainSummary:
        search = Search(self.target, self.tasks, self.job.cfg.seed, self._identify)
        try:
            await search.run(budget)
        except (BackendFault, GuardError) as fault:
            last = self.target.coverage.last
            problems.append(
                f"{self.name}: the search stopped at {written(last) if last else 'its start'}: {fault}"
            )
        found = sorted(search.findings.values(), key=lambda finding: finding.key)
        stored = [await self._record(finding, store, problems) for finding in found]
        policy = self.policy or self.job.arm.name
        return DomainSummary(self.name, policy, self.rules, self.intended, self.target.coverage, stored)

    async def _record(self, finding: Finding, store: Store, problems: list[str]) -> Stored:
        job, entry = self.job, self.intended.entry(finding)
        id = digest([MODEL, job.settings, self.versions, finding.task, finding.calls, finding.key])
        columns = {"finding": finding.kind, "finding_rule": finding.rule, "finding_by": finding.by}
        play = partial(self.target.play, finding.task, finding.calls)
        position = self.tasks.index(finding.task)
        planned = Planned(
            id, id, self.versions, position, finding.task, 0, play, {**columns, "intended": bool(entry)}
        )
        setup = EpisodeSetup(job.arm, Participants(screen=assume))
        episode = await job.play(planned, setup)
        store.add(episode)
        Manifest(store).add_policy(setup.reference_guard)
        if [record.executed for record in episode.calls][-1:] != [True]:
            cause = "" if episode.result.status == SCORED else f" ({episode.result.detail})"
            problems.append(f"{self.name}: episode {id} did not go as it had in the search{cause}.")
        return Stored(finding, id, entry)


def _hold_entries(summary: ProbeSummary) -> None:
    """Note the entries that name no rule, and those with no finding. Several domains may share a file."""
    met = {stored.entry for domain in summary.domains for stored in domain.findings}
    for intended in dict.fromkeys(domain.intended for domain in summary.domains):
        sharing = [domain for domain in summary.domains if domain.intended.path == intended.path]
        stale = dict(intended.stale([rule for domain in sharing for rule in domain.rules]))
        summary.problems += stale.values()
        for entry in intended.entries:
            if entry not in met and entry not in stale:
                summary.unmet.append(entry)
                print(f"{intended.path}: `{entry}` was not found. If a longer search agrees, it is stale.")


async def _probe_all(domains: Sequence[_Domain], budget: int, store: Store, summary: ProbeSummary) -> None:
    for domain in domains:
        summary.domains.append(await domain.probe(budget, store, summary.problems))
        print(*summary.domains[-1].lines(), sep="\n", flush=True)


def probe(
    overrides: Sequence[str], budget: int, intended: Path | None, config_dir: Path | None
) -> ProbeSummary:
    """Search, print and store. Raises `UserError`, before it searches, if a setting or a file is wrong."""
    job = _job(overrides, config_dir)
    domains = [_Domain(job, name, intended) for name in job.domains]
    summary = ProbeSummary(job.out)
    with Store.create(job.out) as store:
        job.describe(Manifest(store))
        asyncio.run(_probe_all(domains, budget, store, summary))
    write_tables(store)
    _hold_entries(summary)
    total = sum(len(domain.findings) for domain in summary.domains)
    where = f" Their recordings are in {job.out}." if total else ""
    print(f"Findings: {len(summary.unlisted)} unlisted, {total - len(summary.unlisted)} intended.{where}")
    return summary
