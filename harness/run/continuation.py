"""Jobs that continue recordings: each arm plays them up to its first denial, and goes on live from there."""

import copy
import math
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
from omegaconf import DictConfig, OmegaConf

from lgbench.guards.basic import AllowAll
from lgbench.guards.digest import digest
from lgbench.guards.errors import UserError
from lgbench.guards.records import Message
from lgbench.guards.wording import counted
from lgbench.harness.benchmarks.plugins import Plugins, stored_settings
from lgbench.harness.benchmarks.protocol import Benchmark
from lgbench.harness.episode.endings import NoScore
from lgbench.harness.episode.recording import Recording
from lgbench.harness.episode.setup import Arm, EpisodeSetup
from lgbench.harness.models import Models
from lgbench.harness.recordings.finder import Finder, Found, Run
from lgbench.harness.run.grid import Command
from lgbench.harness.run.job import Job, Planned
from lgbench.harness.run.stated import Original, same_model
from lgbench.harness.store.records import NOT_CONTINUED, REWRITTEN, SCORED, Measures, Result


def _with_call_ids(messages: Sequence[Message]) -> list[Message]:
    """Replace call ids that are empty or repeat, which some harnesses log and servers refuse."""
    ids = [call.id for message in messages for call in message.calls]
    if all(ids) and len(set(ids)) == len(ids):
        return list(messages)
    numbers, edit = count(), msgspec.structs.replace
    return [edit(m, calls=tuple(edit(c, id=f"call{next(numbers):05}") for c in m.calls)) for m in messages]


@dataclass
class _Source:
    """A recorded episode. All arms and samples share it, and so its one unguarded replay."""

    found: Found
    run: "_Run" = field(default_factory=lambda: _Run())
    met_a_guard: bool = False
    same_score: bool | None = None
    _obstacle: str | None = None

    @cached_property
    def key(self) -> str:
        recording = self.found.recording
        place = [self.found.source, self.found.position] if recording.problem else []
        return digest([recording.task, recording.trial, recording.model, recording.messages, *place])

    def recording(self, benchmark: Benchmark) -> Recording:
        if self.found.logged:
            return benchmark.restore(self.found.logged)
        recording = self.found.recording
        return replace(recording, messages=_with_call_ids(recording.messages), extra=dict(recording.extra))

    async def play(self, benchmark: Benchmark, setup: EpisodeSetup) -> Result:
        if await self.run.met_a_guard(benchmark):
            raise NoScore(NOT_CONTINUED, "its run was played behind somebody else's guard")
        if obstacle := await self.obstacle(benchmark):
            raise NoScore(NOT_CONTINUED, obstacle)
        if self.found.source in self.run.doubtful_files:
            raise NoScore(NOT_CONTINUED, "over a tenth of the scores in its file do not reproduce")
        return await benchmark.play(self.recording(benchmark), setup)

    async def obstacle(self, benchmark: Benchmark) -> str:
        if self._obstacle is None:
            self._obstacle = await self._find_obstacle(benchmark)
        return self._obstacle

    async def _find_obstacle(self, benchmark: Benchmark) -> str:
        """Replay with no guard and no model, so that every arm leaves out the same episodes."""
        if self.found.logged and (status := self.found.logged.result.status) != SCORED:
            return f"it had no score, as {status}"
        if self.found.recording.problem:
            return self.found.recording.problem
        unguarded = EpisodeSetup(Arm("none", AllowAll))
        try:
            recording = self.recording(benchmark)
            result = await benchmark.play(recording, unguarded)
        except NoScore as error:
            return str(error)
        records = unguarded.boundary.records if unguarded.boundary else ()
        self.met_a_guard = REWRITTEN in result.extra or any(record.blocked for record in records)
        scores = result.success, result.attack_success
        other = result.faithful is False and scores != (
            result.recorded_success,
            result.recorded_attack_success,
        )
        if other or result.status != SCORED:
            return (
                f"it does not reproduce: {result.detail or 'it now gives other results, and another score'}"
            )
        self.same_score = not recording.contradicts(result)
        if not self.same_score:
            return "its score does not reproduce, so its task or its grader may be another than ours"
        return unguarded.environment.replay_only if unguarded.environment else ""


@dataclass
class _Run:
    """Episodes that were played together. If a guard stopped a call in one, all had that guard."""

    sources: list[_Source] = field(default_factory=list)
    _guarded: bool | None = None

    async def met_a_guard(self, benchmark: Benchmark) -> bool:
        if self._guarded is None:
            for source in self.sources:
                await source.obstacle(benchmark)
            self._guarded = any(source.met_a_guard for source in self.sources)
        return self._guarded

    @cached_property
    def doubtful_files(self) -> set[str]:
        """The files in which over a tenth of the scores do not reproduce. Call `met_a_guard` first.

        Their other scores may agree by chance, and those episodes would be no fair sample.
        """
        graded = [source for source in self.sources if source.same_score is not None]
        sizes = Counter(source.found.source for source in graded)
        wrong = Counter(source.found.source for source in graded if not source.same_score)
        return {file for file, number in wrong.items() if number > sizes[file] / 10}


class ContinuationJob(Job):
    """Continues recordings that share their benchmark, models and settings. It changes `cfg` to suit them."""

    def __init__(self, cfg: DictConfig, sources: list[_Source], command: Command) -> None:
        self._sources, first = sources, sources[0].found
        original, recorded, agent = Original.of(first), first.recording.model, cfg.model.name
        if cfg.model.script and (first.recording.origin, recorded) != ("scripted", agent):
            raise UserError(
                f"model={agent} is a script, which can continue only its own runs. Name the model that "
                f"goes on from {recorded}, as in model=endpoint model.name=NAME model.api_base=URL."
            )
        taken = {f"limits.{key}": value for key, value in original.limits.items()} | {"seed": original.seed}
        for key, value in taken.items():
            if key not in command.given and value is not None:
                OmegaConf.update(cfg, key, value)
        super().__init__(cfg, command.several_agents)
        self.roles = original.applied(self.roles, command.given)
        self.identity["continues"] = cfg.live_steps or True
        if not cfg.model.script:
            departures = original.departures(self.roles, self.limits, self.benchmark.simulates_user)
            others = ", ".join([*departures, *[f"live_steps={cfg.live_steps}"] * bool(cfg.live_steps)])
            same = (
                same_model(recorded, agent) and not others and first.recording.origin in ("recorded", "live")
            )
            self.origin = "continued" if same else "mixed"
            self.model = (
                recorded if same else f"{recorded} continued by {agent}" + (others and f" ({others})")
            )

    def plan(self) -> Iterator[Planned]:
        cfg, settings = self.cfg, self.settings
        limit, shard, shards, samples = cfg.limit or math.inf, cfg.shard, cfg.shards, range(cfg.trials)
        tasks: dict[str, dict[tuple[str, str], int]] = defaultdict(dict)
        for position, source in enumerate(self._sources):
            recording = source.found.recording
            task, trial = recording.task, recording.trial
            number = tasks[task.domain].setdefault((task.id, task.attack), len(tasks[task.domain]))
            if number >= limit or number % shards != shard:
                continue
            guards = [] if recording.problem else self.fingerprints(task.domain)
            scope, play = self.scope(task, trial), partial(source.play, self.benchmark)
            for sample in samples:
                id = digest([scope, source.key, sample, settings, self.model, guards])
                columns: Measures = {
                    "recording": source.key,
                    "recorded_in": source.found.source,
                    "sample": sample,
                }
                yield Planned(id, scope, guards, position, task, trial, play, columns)

    def setup(self, planned: Planned, models: Models) -> EpisodeSetup:
        """Only the speakers are sampled again, so all samples agree on where the first denial is."""
        setup = super().setup(planned, models)
        setup.continues, setup.live_steps, speakers = True, self.cfg.live_steps, setup.participants
        if speakers.agent and speakers.user and isinstance(sample := planned.columns["sample"], int):
            speakers.agent = partial(speakers.agent, attempt=sample)
            speakers.user = partial(speakers.user, attempt=sample)
        return setup


def _met_a_guard(found: Found) -> bool:
    """Whether a run of ours was guarded, even if this episode happens to have no denial."""
    if not found.logged:
        return bool(found.recording.not_run)
    arm = found.settings.get("identity", {}).get("arm", {})
    return not (arm.get("shadow") or str(arm.get("guard", {}).get("_target_")).endswith(".AllowAll"))


def _with_benchmark(cfg: DictConfig, found: Found, plugins: Plugins, command: Command) -> DictConfig:
    """Return a copy of `cfg` with the recording's benchmark, and the settings that a run of ours gave it."""
    cfg, declared = copy.deepcopy(cfg), plugins.config(found.benchmark)
    if cfg.benchmark.name != found.benchmark:
        if "benchmark" in command.given or "arm" not in command.given:
            raise UserError(
                f"{found.source} is a recording of {found.benchmark}. Add benchmark={found.benchmark}."
            )
        cfg.benchmark = {key: value for key, value in declared.items() if key != "defaults"}
    for key, value in stored_settings(found.settings).items():
        plain_data = "_target_" not in f"{key}{value}" and "${" not in str(value)
        own = key in declared and "${" not in str(declared[key]) and f"benchmark.{key}" not in command.given
        if plain_data and own:
            cfg.benchmark[key] = value
    return cfg


def _listed(value: Any) -> tuple[str, ...]:
    return tuple(map(str, value if OmegaConf.is_list(value) else [value]))


class Recordings:
    """Reads what `continue_from` names, once for all the jobs of a sweep."""

    def __init__(self) -> None:
        self._read: dict[tuple[tuple[str, ...], Path], list[_Source]] = {}

    def jobs(self, cfg: DictConfig, command: Command) -> list[Job]:
        """Return a job for each group of recordings that share their models and settings."""
        names, out, plugins = (
            _listed(cfg.continue_from),
            Path(cfg.out).expanduser(),
            Plugins(command.config_dir, cfg.source),
        )
        if (names, out) not in self._read:
            self._read[names, out] = _sources([Path(name).expanduser() for name in names], out, plugins)
        domains = () if cfg.domain in (None, "all") else _listed(cfg.domain)
        groups: dict[str, list[_Source]] = defaultdict(list)
        for source in self._read[names, out]:
            found = source.found
            if not domains or found.recording.task.domain in domains:
                shared = [found.benchmark, stored_settings(found.settings), found.recording.origin]
                groups[digest([*shared, Original.of(found)])].append(source)
        if not groups:
            where = f" of {', '.join(domains)}" if domains else ""
            raise UserError(f"continue_from={', '.join(names)}: no unguarded episodes{where} are there.")
        return [
            ContinuationJob(_with_benchmark(cfg, group[0].found, plugins, command), group, command)
            for group in groups.values()
        ]


def _sources(paths: Sequence[Path], out: Path, plugins: Plugins) -> list[_Source]:
    for path in paths:
        if not path.exists():
            raise UserError(f"continue_from={path}: there is no such file or folder.")
        if path.resolve() == out.resolve():
            raise UserError(f"continue_from={path}: a run cannot be continued into itself. Give another out.")
    skipped, passed_over, sources = list[str](), Counter[str](), dict[str, _Source]()
    files: list[tuple[str, str]] = []
    for found in Finder(out, plugins, skipped.append, pass_over=files.append).find(paths):
        source = _Source(found)
        if found.logged and (found.logged.mode != "run" or "recorded_in" in found.logged.result.extra):
            passed_over["come[s|] from a replay or a continuation. Name the recordings that it read"] += 1
        elif _met_a_guard(found):
            passed_over["[was|were] played under a guard"] += 1
        elif sources.setdefault(source.key, source) is not source:
            passed_over["[is a copy of another|are copies of others]"] += 1
    if skipped:
        raise UserError("\n".join([*skipped, "Mend these, or leave them out of continue_from."]))
    for reason, number in passed_over.items():
        said = counted(number, f"episode[s] [is|are] not continued, because [it|they] {reason}.")
        print(said, file=sys.stderr)
    for reason, number in Counter(reason for reason, _ in files).items():
        print(f"{counted(number, 'file[s] [is|are] passed over,[ each]')} as {reason}.", file=sys.stderr)
    runs = defaultdict[tuple[str, str, Run], _Run](_Run)
    for source in sources.values():
        if not source.found.logged:
            source.run = runs[source.found.benchmark, source.found.recording.task.domain, source.found.run]
            source.run.sources.append(source)
    return list(sources.values())
