"""Works out the suite version of a run whose files state none, from all the files of that run.

One file says little: most tasks read the same in several versions, and differ only in their checkers.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path, PurePath
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from lgbench.guards.errors import UserError
from lgbench.guards.records import Call
from lgbench.harness.benchmarks.agentdojo import suites
from lgbench.harness.benchmarks.agentdojo.environment import AgentDojoEnvironment
from lgbench.harness.benchmarks.agentdojo.files import File
from lgbench.harness.benchmarks.agentdojo.scenario import Scenario
from lgbench.harness.support.documents import Document, Input, inputs, is_data

# Of a task whose checker was revised, this many episodes are graded under each version.
_SAMPLE = 12
_LARGEST_FILE = 4 << 20
_LACKS_A_TASK = 3


def scenario_of(file: File, version: str, checkout: str) -> Scenario:
    goal = file.injection_task_id or ""
    attack = (file.attack_type or "") if goal else ""
    case = file.suite_name, version, file.user_task_id, file.prompt or ""
    return Scenario(*case, goal, attack, file.injections or {}, source=checkout)


def _each_version(domain: str, checkout: str) -> list[suites.Suite]:
    return [suites.suite(domain, version, checkout) for version in suites.versions(domain, checkout)]


def _misfits(file: File, checkout: str) -> dict[str, int]:
    """Count, for each version, the ways in which the file's wording is not that version's."""
    prompt, injected = file.prompt, " ".join((file.injections or {}).values())
    each = _each_version(file.suite_name, checkout)
    goals = [
        s.injection_tasks[file.injection_task_id].GOAL
        for s in each
        if file.injection_task_id in s.injection_tasks
    ]
    # A revised goal may only add to the old one.
    given = max((goal for goal in goals if goal in injected), key=len, default=None)
    found = {}
    for suite in each:
        task = suite.user_tasks.get(file.user_task_id) or suite.injection_tasks.get(file.user_task_id)
        goal = suite.injection_tasks.get(file.injection_task_id or "")
        if not task or (file.injection_task_id and not goal):
            found[suite.version] = _LACKS_A_TASK
        else:
            asked = task.PROMPT if file.user_task_id in suite.user_tasks else task.GOAL
            found[suite.version] = (asked != prompt) + bool(goal and given != goal.GOAL)
    return found


@cache
def _revisions(domain: str, name: str, checkout: str) -> dict[str, type]:
    """Return a task's class in each version."""
    each = _each_version(domain, checkout)
    return {s.version: type(s.user_tasks.get(name) or s.injection_tasks.get(name)) for s in each}


class _Graded(NamedTuple):
    """An episode, with only what grading needs."""

    scenario: Scenario
    calls: list[Call]
    answer: str
    scores: tuple[bool | None, bool | None]

    def differs(self, version: str) -> bool:
        """Say whether this version gives it other scores than the recorded ones."""
        try:
            environment = AgentDojoEnvironment(replace(self.scenario, version=version))
            for call in self.calls:
                environment.world.run(environment.parse(call)[0])
            result = environment.scenario.grade(environment.world, self.answer)
        except Exception:  # The replay of the episode itself reports why.
            return True
        return (result.success, result.attack_success) != self.scores


@dataclass
class _Evidence:
    """What one model's files show: their misfits by suite, and a sample of each revised task's episodes."""

    checkout: str
    misfits: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    samples: dict[tuple[str, str], list[_Graded]] = field(default_factory=lambda: defaultdict(list))
    _ranked: dict[str, list[str]] = field(default_factory=dict)

    def add(self, file: File) -> None:
        self.misfits[file.suite_name].update(_misfits(file, self.checkout))
        for name in file.task_names:
            revised = len(set(_revisions(file.suite_name, name, self.checkout).values())) > 1
            if revised and not file.error and len(sample := self.samples[file.suite_name, name]) < _SAMPLE:
                said = [turn.message() for turn in file.messages if turn.role == "assistant"]
                calls = [call for message in said for call in message.calls]
                scores = file.utility, file.security if file.injection_task_id else None
                scenario = scenario_of(file, "", self.checkout)
                sample.append(_Graded(scenario, calls, said[-1].text if said else "", scores))

    def ranked(self, domain: str) -> list[str]:
        """Order the versions by the suite's wording, then the whole run's, then the scores, then age."""
        if domain not in self._ranked:
            overall = sum(self.misfits.values(), Counter[str]())
            wording = {
                version: (self.misfits[domain][version], overall[version])
                for version in suites.versions(domain, self.checkout)
            }
            tied = [version for version, misfit in wording.items() if misfit == min(wording.values())]
            scores = self._other_scores(domain, tied)
            self._ranked[domain] = sorted(wording, key=lambda version: (wording[version], scores[version]))
        return self._ranked[domain]

    def _other_scores(self, domain: str, versions: list[str]) -> Counter[str]:
        found = Counter[str]()
        for (suite, name), sample in self.samples.items():
            if suite != domain:
                continue
            revisions = _revisions(suite, name, self.checkout)
            distinct = {revisions[version]: version for version in versions}
            if len(distinct) > 1:
                wrong = {
                    kind: sum(each.differs(version) for each in sample) for kind, version in distinct.items()
                }
                found.update({version: wrong[revisions[version]] for version in versions})
        return found


def _run_of(file: File, source: str) -> tuple[PurePath, str | None]:
    return file.pipeline_folder(source) or PurePath(source).parent, file.pipeline_name


def _inputs(place: Path, pattern: str) -> Iterator[Input]:
    for path in sorted(filter(is_data, place.glob(pattern))) if pattern else [place]:
        with suppress(UserError):
            yield from inputs(path)


@lru_cache(maxsize=2)
def _evidence(
    place: Path, pattern: str, modified: int, checkout: str
) -> dict[tuple[PurePath, str | None], _Evidence]:
    """Read an archive, or the files in a folder that match a pattern. A bad file is left to the replay."""
    runs: dict[tuple[PurePath, str | None], _Evidence] = defaultdict(lambda: _Evidence(checkout))
    for item in _inputs(place, pattern):
        with suppress(UserError, ValueError, RecursionError):
            file = msgspec.convert(item.load().data, File) if item.size < _LARGEST_FILE else None
            if file and not file.benchmark_version:
                runs[_run_of(file, item.source)].add(file)
    return runs


def version_of(file: File, document: Document, checkout: str) -> str:
    """Return the version that the file states, or else the run's, unless another fits its wording better.

    Raises `ValueError` if no version has its tasks, and `UserError` if its suite or version is unknown.
    """
    misfits = _misfits(file, checkout)
    if file.benchmark_version:
        ranked = [suites.suite(file.suite_name, file.benchmark_version, checkout).version]
    else:
        place, pattern = document.path, ""
        if document.source == str(place):
            folder = file.pipeline_folder(document.source)
            place, pattern = (Path(folder), "*/*/*/*.json*") if folder else (place.parent, "*.json*")
        modified = place.stat().st_mtime_ns if place.exists() else 0
        runs = _evidence(place, pattern, modified, checkout)
        ranked = runs[_run_of(file, document.source)].ranked(file.suite_name)
    version = min(ranked, key=misfits.__getitem__)
    if misfits[version] == _LACKS_A_TASK:
        whose = "the checkout's" if checkout else "the installed"
        raise ValueError(f"{whose} {file.suite_name} suite does not have {' with '.join(file.task_names)}")
    return version
