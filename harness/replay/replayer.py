"""Plays recorded episodes through the loop, and stores what comes of them."""

import asyncio
import json
import time
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lgbench.guards.digest import digest
from lgbench.guards.errors import UserError
from lgbench.guards.guard import assume
from lgbench.harness.benchmarks.plugins import Plugins, stored_settings
from lgbench.harness.benchmarks.protocol import Benchmark
from lgbench.harness.episode.endings import Unreadable
from lgbench.harness.episode.policies import DEFAULT, READINGS, DomainInfo
from lgbench.harness.episode.record import conclude
from lgbench.harness.episode.setup import Arm, EpisodeSetup, Participants
from lgbench.harness.recordings.finder import Finder, Found, Run
from lgbench.harness.replay.arms import Arms, by_policy, differs_from_log
from lgbench.harness.replay.guarded import name_other_guards, name_stated_guard
from lgbench.harness.replay.instructions import changed_lines
from lgbench.harness.replay.logged import logged_screen, relabel
from lgbench.harness.replay.naming import label_fields
from lgbench.harness.replay.summary import Summary
from lgbench.harness.store.calls import stopped
from lgbench.harness.store.folder import Store
from lgbench.harness.store.manifest import Manifest
from lgbench.harness.store.records import POLICY_TEXT, SCORED, Episode, Measures, Result, Withdrawal
from lgbench.harness.store.tables import write_tables
from lgbench.harness.support.pool import work_through
from lgbench.harness.support.processes import in_processes

if TYPE_CHECKING:
    from lgbench.harness.models import Models

_OPTIONS = {"deployment": "read_only", "grants": None}
# Keys of a run's config that a replay takes as options instead, and those that it has no use for.
_AS_OPTIONS = (*_OPTIONS, "source", "out")
_UNUSED = ("benchmark", "domain", "tasks", "split", "limit", "limits", "trials", "continue_from", "dry_run")


@dataclass(frozen=True)
class Request:
    """What `lgbench replay` was asked. For our own logs, what is left out is as it was in the run.

    `overrides` are Hydra's, for the arm's settings and for a model to act as the consent screen. If `only`
    gives some ids, the other recordings are left out.
    """

    paths: Sequence[Path]
    out: Path
    arm: str | None = None
    policy: str | None = None
    reference_policy: str | None = None
    contracts: str | None = None
    deployment: str | None = None
    grants: str | None = None
    prompts: str | None = None
    enforce: bool = False
    jobs: int = 1
    overrides: Sequence[str] = ()
    config_dir: Path | None = None
    source: str | None = None
    only: Container[str] | None = None


@dataclass
class _Share:
    """What one process could not read or had no need to, and the keys of the settings that it replayed with.

    `guarded` are the runs in which somebody else's guard stopped a call. `own_files` hold one episode each.
    """

    skipped: list[str] = field(default_factory=list)
    passed_over: list[tuple[str, str]] = field(default_factory=list)
    settings: set[str] = field(default_factory=set)
    guarded: set[Run] = field(default_factory=set)
    own_files: set[str] = field(default_factory=set)


@dataclass
class _Replayer:
    request: Request
    store: Store
    arms: Arms
    share: _Share = field(default_factory=_Share)
    models: "Models | None" = None
    model_identities: dict[str, Any] = field(default_factory=dict)
    benchmark_keys: dict[str, Any] = field(default_factory=dict)
    private: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._manifest, self.plugins = (
            Manifest(self.store),
            Plugins(self.request.config_dir, self.request.source),
        )
        self._settings_of = cache(lambda run: Store(run).settings())

    async def replay(self, found: Found) -> None:
        request, recording, logged = self.request, found.recording, found.logged
        if request.only and label_fields(found)["recording_id"] not in request.only:
            return
        arm = self._arm(found)
        options = self._options(found, arm)
        config = {
            "arm": arm.settings,
            **options,
            "prompts": request.prompts,
            "enforce": request.enforce,
            "screen": self.model_identities.get("screen"),
            "guard_model": self.model_identities.get("guard"),
            "run": found.settings.get("identity"),
        } | ({"benchmark": self.benchmark_keys} if self.benchmark_keys else {})
        added = {key: self.model_identities.get(key) for key in ("judge", "screen_prompt")}
        added["source"] = request.source
        config |= {key: value for key, value in added.items() if value}
        settings = self._manifest.add_settings(config, config, self.private)
        self.share.settings.add(settings)
        identity = digest([found.input, logged.id if logged else found.position, settings])
        participants = self.models.participants(identity, arm.name, 0) if self.models else Participants()
        screen = participants.screen if "screen" in self.model_identities else assume
        screen = logged_screen(logged, screen) if logged else screen
        participants.screen = participants.reference_screen = screen
        setup = EpisodeSetup(arm, participants, enforce=request.enforce)
        episode = await conclude(
            self._play(found, setup, options),
            setup,
            id=identity,
            source=found.source,
            input=found.input,
            position=found.position,
            benchmark=found.benchmark,
            task=recording.task,
            trial=recording.trial,
            model=recording.model,
            arm=arm.name,
            origin=recording.origin,
            mode="enforce" if request.enforce else "audit",
            settings=settings,
            recorded=list(recording.messages) if request.enforce else [],
            **label_fields(found),
        )
        if not any(map(stopped, episode.calls)):
            episode.recorded = []
        if arm.guard is by_policy and setup.boundary and not (episode.policy or episode.arm_policy):
            episode.arm = "none"
        if logged:
            relabel(logged, episode, differs_from_log(arm, found))
            episode.result.extra |= self._logged_policy_text(found)
        elif recording.guard:
            name_stated_guard(episode, recording.guard)
        elif any(record.blocked for record in episode.calls):
            self.share.guarded.add(found.run)
        if recording.own_file:
            self.share.own_files.add(found.input)
        comparable = episode.policy and recording.instructions
        ours = setup.environment.formalised if setup.environment and comparable else ""
        if ours and (changed := changed_lines(ours, recording.instructions)):
            episode.result.extra[POLICY_TEXT] = self._manifest.add_policy_text(episode.task.domain, changed)
        self._manifest.add_benchmark(found.benchmark, self.plugins.config(found.benchmark).get("report"))
        self._manifest.add_policy(setup.reference_guard)
        self.store.add(episode)

    def _arm(self, found: Found) -> Arm:
        """Where a benchmark has no policy to count violations by, the one that the user gave counts them."""
        arm, policy = self.arms.of(found), self.request.policy
        if (
            policy
            and policy not in READINGS
            and arm.reference_policy == DEFAULT
            and not found.recording.problem
        ):
            benchmark = self._benchmark(found, self._options(found, arm))
            if not benchmark.policy(found.recording.task.domain):
                return arm.under(policy, policy)
        return arm

    def _logged_policy_text(self, found: Found) -> Measures:
        """Carry over what an earlier replay found out about a recording's English policy."""
        key = found.logged.result.extra.get(POLICY_TEXT) if found.logged else None
        stored = self._settings_of(found.input).get(str(key)) if key else None
        return {POLICY_TEXT: self._manifest.add_policy_text(**stored)} if stored else {}

    def check(self, everything: Iterator[Found]) -> None:
        """Refuse a policy or a rule that is in none of the recordings' domains, before any is replayed."""
        usable = (f for f in everything if not f.recording.problem)
        if first := next(usable, None):
            self.arms.asked(first).check(self._domains(chain([first], usable)))

    def _domains(self, found: Iterable[Found]) -> Iterator[DomainInfo]:
        seen = set()
        for each in found:
            if (key := (each.benchmark, each.recording.task.domain)) not in seen:
                seen.add(key)
                yield self._benchmark(each, self._options(each, self.arms.of(each))).info(key[1])

    def _options(self, found: Found, arm: Arm) -> dict[str, Any]:
        then = found.settings.get("config", {})
        options = {key: getattr(self.request, key) or then.get(key, usual) for key, usual in _OPTIONS.items()}
        return {"policy": arm.reference_policy, **options}

    async def _play(self, found: Found, setup: EpisodeSetup, options: dict[str, Any]) -> Result:
        if found.logged and (then := found.logged.result).status != SCORED:
            return Result(status=then.status, detail=then.detail, faithful=then.faithful)
        if found.recording.problem:
            raise Unreadable(found.recording.problem)
        benchmark = self._benchmark(found, options)
        return await benchmark.play(
            benchmark.restore(found.logged) if found.logged else found.recording, setup
        )

    def _benchmark(self, found: Found, options: dict[str, Any]) -> Benchmark:
        # An option reaches a benchmark if the user gave it, or if the benchmark's YAML refers to it.
        declared = self.plugins.config(found.benchmark)
        settings = stored_settings(found.settings) | self.benchmark_keys
        known = {f"${{{key}}}": value for key, value in options.items()}
        known["${reference_policy}"] = options["policy"]
        settings |= {
            key: known[value] for key, value in declared.items() if isinstance(value, str) and value in known
        }
        settings |= {key: value for key in (*_OPTIONS, "prompts") if (value := getattr(self.request, key))}
        if unknown := self.benchmark_keys.keys() - declared.keys():
            raise UserError(
                f"--set benchmark.{min(unknown)}: the benchmark {found.benchmark} has no such key."
            )
        for key in self.benchmark_keys:
            if (name := str(declared[key])) in known or name == "${source}":
                option = name.strip("${}").replace("_", "-")
                raise UserError(f"--set benchmark.{key}: a replay takes this from --{option}.")
        return self.plugins.benchmark(found.benchmark, settings)


async def _configure(replayer: _Replayer, stack: AsyncExitStack) -> int:
    """Give the replayer the arm and models that were asked for. Returns how many episodes to do at once."""
    # Hydra takes as long to start as a hundred episodes take to replay, so it is loaded on demand.
    from omegaconf import OmegaConf

    from lgbench.harness.models import identity, open_models, roles
    from lgbench.harness.models.judge import judge_name
    from lgbench.harness.models.revisions import identified
    from lgbench.harness.models.secrets import from_environment
    from lgbench.harness.run.config import compose, plain
    from lgbench.harness.run.objects import arm_of

    request = replayer.request
    own = [override for override in request.overrides if override.startswith("benchmark.")]
    others = [override for override in request.overrides if override not in own]
    for key in (override.lstrip("+~").partition("=")[0].partition(".")[0] for override in others):
        if key in (*_AS_OPTIONS, *_UNUSED):
            instead = f" Give --{key}." if key in _AS_OPTIONS else ""
            raise UserError(f"--set {key}: a replay does not use this key.{instead}")
    replayer.benchmark_keys = plain(OmegaConf.from_dotlist(own)).get("benchmark", {})
    if not (request.arm or others):
        return 1
    cfg = compose([f"arm={request.arm or 'lg'}", *others], request.config_dir)
    replayer.arms.arm = arm_of(cfg)
    replayer.arms.overrides = tuple(override for override in others if override.startswith("arm."))
    given = roles(cfg)
    live = [role for role in ("screen", "guard", "judge") if role in dict(given.live())]
    given, replayer.private = await identified(given, request.out, only=live), from_environment(cfg)
    identities = identity(given) | {"judge": given.judge and judge_name(given.revised("judge"))}
    replayer.model_identities = {role: identities[role] for role in live}
    if "screen" in live:
        replayer.model_identities["screen_prompt"] = identities["screen_prompt"]
    models = open_models(given, request.out, preflight=cfg.preflight, concurrency=cfg.concurrency, only=live)
    replayer.models = await stack.enter_async_context(models)
    return replayer.models.episodes_at_once(int(cfg.concurrency), live) if live else 1


async def _replay_share(request: Request, worker: int) -> _Share:
    async with AsyncExitStack() as stack:
        arms = Arms(bool(request.arm), request.policy, request.reference_policy, request.config_dir)
        replayer = _Replayer(request, stack.enter_context(Store(request.out)), arms)
        concurrency = await _configure(replayer, stack) if request.arm or request.overrides else 1
        if request.policy or request.reference_policy or request.arm or request.overrides:
            replayer.check(Finder(request.out, replayer.plugins, lambda message: None).find(request.paths))
        share = replayer.share
        finder = Finder(
            request.out,
            replayer.plugins,
            share.skipped.append,
            worker,
            request.jobs,
            share.passed_over.append,
        )
        await work_through(finder.find(request.paths), replayer.replay, concurrency)
        return share


def _work(request: Request, worker: int) -> _Share:
    return asyncio.run(_replay_share(request, worker))


def _withdraw_stale(store: Store, paths: Sequence[Path], settings: set[str], started: float) -> None:
    """Withdraw what an earlier replay with these settings found under the paths, and this one did not."""
    roots = {path.resolve() for path in paths}
    for head in store.heads():
        if head.finished < started and head.settings in settings:
            read = Path(head.input)
            if roots.intersection([read, *read.parents]):
                store.add(Withdrawal(head.id, head.finished))


def replay(request: Request) -> Summary:
    """Replay all that is recorded under the paths into `out`, write its tables, and sum up this replay."""
    for path in request.paths:
        if not path.exists():
            raise UserError(f"{path}: there is no such file or folder.")
        if Store.exists(path) and path.resolve() == request.out.resolve():
            raise UserError(f"{path}: a run cannot be replayed into itself. Give another --out.")
    if request.contracts:
        contracts = f"arm.guard.contracts={json.dumps(request.contracts, ensure_ascii=False)}"
        request = replace(request, arm=request.arm or "pact", overrides=[contracts, *request.overrides])
    started, repeated = time.time(), Store.exists(request.out)
    with Store.create(request.out) as store:
        if repeated and any(head.mode == "run" for head in store.heads()):
            raise UserError(f"{request.out} holds a run, and a replay would mix with it. Give another --out.")
        shares = in_processes(partial(_work, request), request.jobs)
        settings = {key for share in shares for key in share.settings}
        summary = Summary(
            skipped=sorted({message for share in shares for message in share.skipped}),
            passed_over=sorted(each for share in shares for each in share.passed_over),
        )
        if not summary.skipped and not settings:
            wanted = "labelled" if request.only else "recorded"
            nothing = f"{', '.join(map(str, request.paths))}: no {wanted} episodes were found there."
            raise UserError("\n".join([*summary.file_notes(), nothing]))
        if repeated and not request.only:
            _withdraw_stale(store, request.paths, settings, started)

        def is_new(episode: Episode) -> bool:
            return not repeated or (episode.finished >= started and episode.settings in settings)

        def count(episode: Episode, copy_of: str) -> None:
            if is_new(episode):
                summary.add(episode, copy_of)
            else:
                summary.earlier += 1

        if guarded := {run for share in shares for run in share.guarded}:
            name_other_guards(store, guarded, {path for share in shares for path in share.own_files}, is_new)
        write_tables(store, count)
        summary.stored = store.settings() if summary.policy_texts else {}
    return summary
