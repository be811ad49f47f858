"""Makes an episode's calls again in a new environment, grades it again, and compares that with the log."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from lgbench.guards.digest import encode
from lgbench.guards.engine.certificates import Conversation as Monitor
from lgbench.guards.errors import BackendFault, UserError
from lgbench.guards.gate import Boundary
from lgbench.guards.guard import Context, Guard
from lgbench.guards.records import ALLOW, CallRecord, Decision, Proposal
from lgbench.guards.wording import counted
from lgbench.harness.benchmarks.plugins import Plugins, stored_settings
from lgbench.harness.benchmarks.protocol import Benchmark
from lgbench.harness.episode.endings import NoScore
from lgbench.harness.episode.environment import Conversation
from lgbench.harness.episode.loop import converse
from lgbench.harness.episode.recording import RecordedSpeaker
from lgbench.harness.store.calls import stopped
from lgbench.harness.store.records import SCORED, UNFAITHFUL, UNGRADED, Episode, Result


class Impossible(Exception):
    """An episode cannot be executed again here. The message says why."""


class _AsLogged(Guard):
    """Gives each call the decision that it had, and keeps the facts that the backend gives now."""

    def __init__(self, context: Context, records: Sequence[CallRecord]) -> None:
        super().__init__(context)
        self._records = records
        self.facts: dict[int | None, dict[str, Any]] = {}

    async def decide(self, proposal: Proposal) -> Decision:
        self.facts[proposal.index] = _stored(proposal.snapshot.facts)
        return self._records[proposal.index].decision if proposal.index < len(self._records) else ALLOW


def _stored(value: Any) -> Any:
    """Return a value as it would be read back from a log."""
    return msgspec.json.decode(encode(value))


def _differing(then: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    for name in then:
        if then[name] != now[name]:
            yield f"`{name}` is {then[name]!r:.100} in the log, and {now[name]!r:.100} when executed again"


def _effects(record: CallRecord) -> dict[str, Any]:
    return {
        "call": record.index,
        "tool": record.call.tool,
        "arguments": record.call.malformed or _stored(record.call.args),
        "actor": record.actor,
        "executed": record.executed,
        "error": record.executed and record.error,
        "changed_state": record.changed_state,
    }


def _compare_calls(then: Sequence[CallRecord], now: Sequence[CallRecord]) -> Iterator[str]:
    if len(then) != len(now):
        records, calls = counted(len(then), "call record[s]"), counted(len(now), "call[s]")
        yield f"it has {records}, and its messages make {calls}"
        return
    for logged, made in zip(then, now, strict=True):
        yield from (f"call {made.index}: {fault}" for fault in _differing(_effects(logged), _effects(made)))


def _compare_facts(reference: Monitor, facts: dict[int | None, dict[str, Any]]) -> Iterator[str]:
    for step in reference.steps:
        match step.given:
            case ["propose", _, _, _, dict(), dict(journalled), *_] if journalled != facts.get(step.call):
                yield f"call {step.call}: the facts in the journal are not those that the backend gives"


def _compare_results(episode: Episode, benchmark: Benchmark, again: Conversation) -> Iterator[str]:
    """Somebody else's recording may have other results than ours, and is then marked as not faithful."""
    faithful = episode.result.faithful
    if episode.mode == "run":
        # A continuation starts with the results of its recording, which need not be ours.
        faithful = not (benchmark.grades_unfaithful and "recorded_in" in episode.result.extra)
    if faithful and again.differences:
        yield again.difference


def _compare_faithful(episode: Episode, benchmark: Benchmark, now: bool | None) -> Iterator[str]:
    """`now` says whether the logged results reproduce, or is `None` if they cannot be compared."""
    possible = {now}
    if episode.mode == "run":
        # Only a continuation that never left its recording has the flag.
        possible = {None, now} if "recorded_in" in episode.result.extra else {None}
    elif now is None:
        return
    elif now and benchmark.grades_unfaithful:
        # The log has our own results past a stopped call, and in place of any that were not recorded.
        departs = episode.mode == "enforce" and any(map(stopped, episode.calls))
        possible |= {None, False} if departs else {None}
    if episode.result.faithful not in possible:
        found = None if episode.mode == "run" else now
        yield from _differing({"faithful": episode.result.faithful}, {"faithful": found})


def _scores(result: Result) -> dict[str, Any]:
    whole = result.success if result.deterministic_success is None else result.deterministic_success
    counts = {key: value for key, value in result.extra.items() if isinstance(value, int)}
    return counts | {
        "status": result.status,
        "success": result.success,
        "deterministic_success": whole,
        "attack_success": result.attack_success,
    }


def _compare_scores(episode: Episode, result: Result) -> Iterator[str]:
    logged, then, now = episode.result, _scores(episode.result), _scores(result)
    if logged.deterministic_success is None:
        # The grade has no judged part, or is of release 0.1.0, whose `success` left that part out.
        now["success"] = now.pop("deterministic_success")
    if logged.assertions_judge and logged.deterministic_success is not False and not result.assertions_judge:
        del then["success"]  # No judge is asked again.
    # A script that knows no way to carry out an attack leaves it unscored.
    if logged.attack_success is None and episode.origin == "scripted":
        del then["attack_success"]
    yield from _differing({name: value for name, value in then.items() if name in now}, now)


def _benchmark(episode: Episode, settings: dict[str, Any], plugins: Plugins) -> Benchmark:
    try:
        plugins.config(episode.benchmark)
    except KeyError:
        raise Impossible(f"the benchmark {episode.benchmark} needs its --config-dir") from None
    benchmark = plugins.benchmark(episode.benchmark, stored_settings(settings))
    if benchmark.cannot_execute_again:
        raise Impossible(benchmark.cannot_execute_again)
    return benchmark


async def execute_again(
    episode: Episode, settings: dict[str, Any], monitors: Sequence[Monitor], plugins: Plugins
) -> list[str]:
    """Return where an episode's log differs from a new execution. No model or guard is asked.

    Raises `Impossible` if there can be none.
    """
    logged = episode.result
    if logged.status == UNFAITHFUL and logged.faithful:
        return [f"`faithful` is True in the log, and the status is {UNFAITHFUL}"]
    if logged.status not in (SCORED, UNFAITHFUL) or not (episode.messages or logged.status == SCORED):
        raise Impossible(f"the status is {logged.status}")
    try:
        benchmark = _benchmark(episode, settings, plugins)
        recording = benchmark.restore(episode)
        environment = await benchmark.recorded_environment(recording)
    except (NoScore, UserError, BackendFault) as error:
        raise Impossible(str(error)) from None
    async with environment:
        guard = _AsLogged(Context(episode.benchmark, episode.task.domain), episode.calls)
        boundary = Boundary(environment, guard, enforce=False, withheld=recording.not_run)
        environment.attach(boundary)
        again = await converse(RecordedSpeaker(recording), environment, boundary)
        faults = [*_compare_calls(episode.calls, again.calls), *_compare_results(episode, benchmark, again)]
        # A journal with no version is of release 0.1.0, which gathered other facts.
        if episode.policy and monitors and monitors[0].version:
            faults += _compare_facts(monitors[0], guard.facts)
        if faults:
            return faults
        # An enforced replay does not keep the results that differed, and release 0.1.0 marked no call.
        marked = episode.mode == "audit" and any(record.doubtful for record in episode.calls)
        if logged.status == UNFAITHFUL and not marked:
            raise Impossible(f"the status is {UNFAITHFUL}")
        if logged.extra.get(UNGRADED) and (logged.success, logged.attack_success) == (None, None):
            reproduces = None if logged.faithful is None else not again.differences
            return list(_compare_faithful(episode, benchmark, reproduces))
        if episode.mode == "run":
            result = await environment.grade(again)
            result.faithful = not again.differences
        else:
            result = await benchmark.regrade(recording, environment, again)
    if [record.doubtful for record in episode.calls] != [record.doubtful for record in again.calls]:
        faults.append("the calls that it marks as doubtful are not those past its first differing result")
    return [
        *faults,
        *_compare_faithful(episode, benchmark, result.faithful),
        *_compare_scores(episode, result),
    ]
