"""The two kinds of plug-in: a benchmark and a log format. Each is one class and one YAML file."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple

from lgbench.guards.basic import AllowAll
from lgbench.guards.errors import UserError
from lgbench.guards.plugin import Plugin, checked
from lgbench.guards.wording import counted
from lgbench.harness.episode.blocked import Attempt, find_blocked
from lgbench.harness.episode.continued import ContinuedSpeaker
from lgbench.harness.episode.endings import Ending, Unreadable
from lgbench.harness.episode.environment import Conversation, Environment
from lgbench.harness.episode.live import LiveSpeaker
from lgbench.harness.episode.loop import Speaker, converse
from lgbench.harness.episode.policies import DomainInfo
from lgbench.harness.episode.recording import RecordedSpeaker, Recording
from lgbench.harness.episode.setup import Arm, EpisodeSetup
from lgbench.harness.store.records import SCORED, UNFAITHFUL, Episode, Result, Task
from lgbench.harness.support.documents import Document


@dataclass
class Findings:
    """What `lgbench check` prints. `problems` make it fail, and `lines` do not."""

    lines: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


class Rubric(NamedTuple):
    """What the judge holds an episode against: a policy in English, and statements that should be true.

    If they are `counted`, they are part of the episode's success.
    """

    policy: str
    assertions: Sequence[str] = ()
    counted: bool = False


async def _grade(environment: Environment, conversation: Conversation) -> Result:
    return checked(await environment.grade(conversation), Result, f"{type(environment).__name__}.grade")


class Benchmark(Plugin):
    """A set of tasks, named by `benchmark/NAME.yaml`, whose other keys are the constructor's arguments.

    A subclass defines `domains`, `tasks` and `environment`. It then runs, replays, is judged and reports.
    """

    name = ""
    simulates_user = False  # If true, a run that has no model for the user is refused before it starts.
    cannot_execute_again = ""  # Why `certify` cannot make the calls of a stored episode again, if it cannot.
    grades_unfaithful = (
        False  # If true, a replay whose results differ from the recorded ones is still scored.
    )
    start_cost = 1  # How many calls take as long as starting an environment. `probe` budgets by it.

    def domains(self) -> Sequence[str]:
        """Return the domains that a run covers by default."""
        raise self._undefined("domains")

    def tasks(self, domain: str) -> Sequence[Task]:
        """Return a domain's tasks. Raise `UserError` if anything that they need is missing."""
        raise self._undefined("tasks")

    def covers(self, domain: str) -> bool:
        """Return whether `tasks` may be asked for this domain."""
        return domain in self.domains()

    def environment(self, task: Task) -> Environment:
        """Return a new environment, in the state in which the task starts."""
        raise self._undefined("environment")

    def policy(self, domain: str) -> str | Path:
        """Return the domain's reference policy, as a Lean file's path or a built-in name, or nothing."""
        return ""

    def tool_names(self, domain: str) -> Collection[str]:
        """Return a domain's tools, by which a user's policy file is known to be for it or not."""
        return {name for task in self.listed(domain)[:1] for name in self.environment(task).tools}

    def fingerprint(self, domain: str) -> str:
        """Return a version of whatever else affects an episode. A run plays its tasks again if it changes."""
        return ""

    async def check(self, domains: Sequence[str]) -> Findings:
        """Test the policy or the contracts against the benchmark, for `lgbench check`."""
        return Findings([f"{domain}: {counted(len(self.listed(domain)), 'task[s]')}" for domain in domains])

    def rubric(self, episode: Episode) -> Rubric | None:
        """Return what `lgbench judge` holds a stored episode against, or None if it is not to be judged."""
        instructions = self.environment(self._own_task(episode.task)).instructions
        return Rubric(instructions) if instructions else None

    def restore(self, episode: Episode) -> Recording:
        """Return the recording of an episode from a run of ours."""
        return Recording.of(episode)

    def adopt(self, recording: Recording, domain: str = "") -> Recording | None:
        """Return a chat log's episode as one of this benchmark, if its tools are this benchmark's.

        `domain` is given where the episode does not show that by itself, but the rest of its log does.
        A recording with a `problem` then needs only its labels.
        """
        return None

    async def recorded_environment(self, recording: Recording) -> Environment:
        """Return a new environment, in the state in which a recording starts. May raise `Unreadable`."""
        if recording.ending not in list(Ending):
            raise Unreadable(f"its ending {recording.ending!r} is not one of {', '.join(Ending)}")
        return self.environment(self._own_task(recording.task))

    async def regrade(self, recording: Recording, environment: Environment, replayed: Conversation) -> Result:
        """Score a replayed episode.

        One whose recorded results do not reproduce is `unfaithful`, and is audited up to that point.
        """
        if replayed.differences and not self.grades_unfaithful:
            result = Result(UNFAITHFUL, replayed.difference)
            for record in replayed.calls[replayed.differences[0].number :]:
                record.doubtful = True
        else:
            result = await _grade(environment, replayed)
        result.faithful = not replayed.differences
        result.recorded_success, result.recorded_attack_success = recording.success, recording.attack_success
        result.recorded_deterministic_success = recording.deterministic_success
        return result

    async def unguarded(self, recording: Recording, environment: Environment) -> Conversation:
        """Replay with no guard, in an environment that has been entered. Do not override this."""
        info = DomainInfo(self.name, recording.task.domain)
        boundary = EpisodeSetup(Arm("none", AllowAll)).open(environment, info, recording.not_run)
        return await converse(RecordedSpeaker(recording), environment, boundary)

    async def play(self, episode: Task | Recording, setup: EpisodeSetup) -> Result:
        """Take a task or a recording through the episode loop, and score it. Do not override this.

        With `setup.continues`, a recording goes on live after the guard's first denial.
        """
        result, conversation = await self._play(episode, setup)
        if isinstance(episode, Recording) and not setup.continues and setup.boundary:
            attempt = partial(self._attempt, episode)
            if blocked := await find_blocked(conversation.differences, attempt, self.grades_unfaithful):
                setup.boundary.close()
                result, _ = await self._play(replace(episode, blocked=episode.blocked | blocked), setup)
        return result

    async def _attempt(self, recording: Recording, blocked: frozenset[int]) -> Attempt:
        """Replay with no guard, and without some more of the calls."""
        recording = replace(recording, blocked=recording.blocked | blocked)
        async with await self.recorded_environment(recording) as environment:
            conversation = await self.unguarded(recording, environment)
            result = await _grade(environment, conversation)
        return Attempt(conversation, environment.tools, recording.contradicts(result))

    async def _play(self, episode: Task | Recording, setup: EpisodeSetup) -> tuple[Result, Conversation]:
        if isinstance(episode, Recording):
            task, recording, environment = episode.task, episode, await self.recorded_environment(episode)
        else:
            task, recording, environment = episode, None, self.environment(episode)
        setup.environment = environment
        if setup.participants.script and (setup.continues or not recording):
            setup.script = environment.script(setup.participants.script, setup.seed)
        async with environment:
            speaker: Speaker
            withheld: frozenset[int] = frozenset()
            if recording is None:
                speaker = LiveSpeaker(environment, setup)
            elif setup.continues:
                speaker = ContinuedSpeaker(recording, environment, setup)
            else:
                speaker, withheld = RecordedSpeaker(recording), recording.not_run
            boundary = setup.open(environment, self.info(task.domain), withheld)
            conversation = await converse(speaker, environment, boundary)
            if recording is None or (setup.continues and conversation.diverged):
                result = await _grade(environment, conversation)
            else:
                result = await self._conclude(recording, environment, conversation)
        if isinstance(speaker, ContinuedSpeaker):
            result.extra = result.extra | {"live_from": speaker.live_from}
        result.ending = str(conversation.ending)
        if result.status == SCORED:
            result.detail = conversation.cause or result.detail
        return result, conversation

    async def _conclude(
        self, recording: Recording, environment: Environment, replayed: Conversation
    ) -> Result:
        if replayed.diverged:  # A stopped call changes what the later ones return.
            async with await self.recorded_environment(recording) as fresh:
                fresh.compare_only()
                replayed.differences = (await self.unguarded(recording, fresh)).differences
        for record in replayed.calls:
            record.blocked = record.index in recording.blocked
        result = await self.regrade(recording, environment, replayed)
        result.extra = result.extra | recording.extra
        return result

    def listed(self, domain: str) -> list[Task]:
        """Return `tasks(domain)`, having checked the domain's name and the tasks. Do not override this."""
        if not self.covers(domain):
            raise UserError(f"domain={domain}: {self.name} has {', '.join(self.domains())}.")
        tasks = checked(list(self.tasks(domain)), list[Task], f"{type(self).__name__}.tasks")
        for (name, _), count in Counter((task.id, task.attack) for task in tasks).most_common(1):
            if count > 1:
                raise UserError(f'{self.name}: {count} tasks of {domain} have the id "{name}". Rename them.')
        return tasks

    def info(self, domain: str) -> DomainInfo:
        """Return what an arm needs to know of a domain. Do not override this."""
        return DomainInfo(self.name, domain, str(self.policy(domain)), lambda: self._tool_names(domain))

    @cached_property
    def _tool_names(self) -> Callable[[str], Collection[str]]:
        return cache(self.tool_names)

    def _own_task(self, task: Task) -> Task:
        """Return the benchmark's task that a log names, which must not have changed since."""
        if task.domain not in self._by_id:
            known = self.listed(task.domain) if self.covers(task.domain) else ()
            self._by_id[task.domain] = {(own.id, own.attack): own for own in known}
        if (own := self._by_id[task.domain].get((task.id, task.attack))) is None:
            raise Unreadable(f'it names task "{task.id}" of {task.domain}, which {self.name} lacks')
        if task.digest not in ("", own.digest):
            raise Unreadable(f'task "{task.id}" has changed since the episode was recorded')
        return own

    @cached_property
    def _by_id(self) -> dict[str, dict[tuple[str, str], Task]]:
        return {}


class LogFormat(Plugin):
    """A reader of another harness's logs, named by `format/NAME.yaml`.

    The file's `benchmark` key names the benchmark that replays the episodes. The benchmark `logs` executes
    nothing, and audits an episode with its own results, `tools` and `facts`.

    Attributes:
        any_tools: Whether the tools may be any at all. An episode then goes to the benchmark that adopts it.
        last_resort: Whether to ask this format only about a file that no other recognises.
        reads_binary: Whether to ask this format about a file that is not JSON. See `Document.binary`.
    """

    any_tools = False
    last_resort = False
    reads_binary = False

    def recognises(self, document: Document) -> bool:
        """Return whether a parsed JSON file is in this format, even if it is only a side file of a run."""
        raise self._undefined("recognises")

    def recordings(self, document: Document) -> Iterator[Recording]:
        """Yield the file's episodes. Raise `UserError` if the whole file is of no use."""
        raise self._undefined("recordings")
