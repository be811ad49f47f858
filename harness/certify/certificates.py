"""Certifies a run: its tables against its log, the log against a new execution, and its journals in Lean."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from lgbench.guards import journal
from lgbench.guards.engine import versions
from lgbench.guards.engine.certificates import (
    Certificate,
    Conversation,
    Part,
    Project,
    Rejection,
    conversations,
)
from lgbench.guards.engine.custom import PolicyFile, is_file, module
from lgbench.guards.errors import UserError
from lgbench.guards.hosts import transcript
from lgbench.guards.lg import describe
from lgbench.guards.wording import counted
from lgbench.harness.benchmarks.plugins import Plugins
from lgbench.harness.certify.crosscheck import check_arm, check_events, check_records
from lgbench.harness.certify.published import compare_tables
from lgbench.harness.certify.reexecution import Impossible, execute_again
from lgbench.harness.store.folder import Store
from lgbench.harness.support.files import publishing
from lgbench.harness.support.progress import progress_bar

# Starting Lean costs as much as a hundred decisions, and its memory grows with the file.
_DECISIONS_IN_A_FILE = 1000
_REASONS_SHOWN = 5


@dataclass
class Certified:
    """What was checked, and the `faults` that were found.

    Attributes:
        folder: Where the certificates are, if there is any decision.
        decisions: How many decisions Lean's kernel checked, with how many `repairs`.
        unproved: How many calls no Lean policy decided.
        episodes: How many episodes the log has. Of those, `executed` were executed again.
        rows: How many rows of the two tables were compared with the log.
        other_version: How many conversations another version of their policy or of the engine decided.
        gaps: What else a pass does not cover, in words.
    """

    folder: Path
    decisions: int = 0
    repairs: int = 0
    unproved: int = 0
    faults: list[str] = field(default_factory=list)
    episodes: int = 0
    executed: int = 0
    rows: int = 0
    gaps: list[str] = field(default_factory=list)
    other_version: int = 0


class _Files:
    """The user's policy files. Several may give their policy one name, and that may be a built-in one's."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.files = [PolicyFile.read(path) for path in paths]
        self._versions = [file.version for file in self.files]
        self._names = [describe(str(path)).name for path in paths]

    def is_current(self, monitor: Conversation) -> bool:
        """Say whether a monitor ran today's engine, and a policy as it is today."""
        return monitor.version in (self._versions if monitor.file else [versions.of_built_in(monitor.policy)])

    def module_of(self, monitor: Conversation, place: str) -> str:
        """Return the module of the file that a monitor ran, or nothing if it ran a built-in policy."""
        named = [number for number, name in enumerate(self._names) if name == monitor.policy]
        if monitor.file is None:
            return module(named[0]) if named else ""
        if not monitor.file:
            return ""
        same = [number for number in named if self._versions[number] == monitor.version]
        # A file that has been edited since is still known by its name.
        edited = [number for number in named if self.files[number].path.name == Path(monitor.file).name]
        # A journal of release 0.1.0 has no version.
        if not (found := same or edited or ([] if monitor.version else named)):
            raise UserError(f"{place} was decided by a policy file. Add --policy {monitor.file}")
        return module(found[0])


def check_run(store: Store, found: Certified, plugins: Plugins) -> Iterator[tuple[str, Conversation]]:
    """Make every check of a run but the kernel's, and yield each journal for that one, with its place."""
    impossible, unknown = Counter[str](), 0
    with store, asyncio.Runner() as runner:
        stored = store.settings()
        for episode in store.episodes():
            place = (
                f"{episode.source}: episode {episode.position} (task {episode.task.id}, arm {episode.arm})"
            )
            found.episodes += 1
            unknown += episode.settings not in stored
            settings, monitors, faults = stored.get(episode.settings, {}), [], list[str]()
            try:
                arm = (settings.get("identity") or {}).get("arm", {})
                monitors = conversations(episode.journal)
                faults, unproved = check_records(episode, monitors, arm)
                found.unproved += unproved
                faults += check_arm(episode, arm)
                faults += runner.run(execute_again(episode, settings, monitors, plugins))
                found.executed += 1
            except Impossible as reason:
                impossible[str(reason)] += 1
            except Exception as error:  # An altered log can break a benchmark's code in any way.
                faults.append(f"damaged ({type(error).__name__}: {error})")
            found.faults += [f"{place}, {fault}" for fault in faults]
            for monitor in monitors:
                # A journal of release 0.1.0 does not name its file.
                if monitor.file is None and is_file(episode.policy) and monitor is monitors[0]:
                    monitor.file = episode.policy
                yield place, monitor
        tables = compare_tables(store)
    found.rows = tables.rows
    found.faults += tables.faults + store.problems()
    reasons = impossible.most_common(_REASONS_SHOWN)
    if rest := impossible.total() - sum(count for _, count in reasons):
        reasons.append(("other reasons", rest))
    found.gaps += [
        f"{counted(count, 'episode[s] [was|were]')} not executed again: {reason}" for reason, count in reasons
    ]
    found.gaps += [f"the arms of {counted(unknown, 'episode[s]')}, whose settings are not there"] * bool(
        unknown
    )
    found.gaps += tables.gaps


def check_journal(path: Path, found: Certified) -> Iterator[tuple[str, Conversation]]:
    """Do as `check_run` does, for the journal of a toolbox or a proxy."""
    entries = list(journal.read(path))
    monitors = conversations(entries)
    try:
        faults, found.unproved = check_events(transcript.events(entries, str(path)), monitors)
    except (LookupError, TypeError) as error:
        faults = [f"damaged ({type(error).__name__}: {error})"]
    found.faults += [f"{path}, {fault}" for fault in faults]
    found.gaps.append("the calls were not executed again, since the tools are your own")
    yield from ((str(path), monitor) for monitor in monitors)


def certify(
    path: Path,
    policies: Sequence[Path] = (),
    jobs: int = 1,
    config_dir: Path | None = None,
    source: str | None = None,
) -> Certified:
    """Certify a run's folder, or a journal file. `policies` are the Lean files that decided, if any did.

    `config_dir` and `source` are where a benchmark is found that is not ours, or not the installed one.
    """
    own = _Files(policies)
    if path.is_file():
        found = Certified(path.with_name(f"{path.stem}-certificates"))
        monitors = check_journal(path, found)
    else:
        found = Certified(path / "certificates")
        monitors = check_run(Store(path), found, Plugins(config_dir, source))
    if (first := next(monitors, None)) is None:
        return found
    earlier = Project.is_in(found.folder)
    with publishing(found.folder, "certificate", prune=["Certified/*"], unlisted=earlier) as drafts:
        rejected = _prove(chain([first], monitors), drafts, own, jobs, found)
        found.faults += [fault.replace(str(drafts.resolve()), str(found.folder)) for fault in rejected]
    return found


def _prove(
    monitors: Iterator[tuple[str, Conversation]], folder: Path, own: _Files, jobs: int, found: Certified
) -> list[str]:
    """Write the certificates into `folder`, count them in `found`, and return what the kernel rejects.

    A conversation that comes again, as in arms that no guard told apart, is checked once.
    """
    rejected: list[Rejection] = []
    names: dict[tuple[str, bytes], str] = {}
    places = defaultdict[str, list[str]](list)
    with (
        closing(Project(folder, own.files)) as project,
        ThreadPoolExecutor(jobs) as pool,
        progress_bar() as progress,
    ):
        bar = progress.add_task("Checking", total=None)
        checks: list[tuple[Future[list[Rejection]], int]] = []

        def submit(part: Part) -> None:
            file = project.write(len(checks), part.lines)
            checks.append((pool.submit(list, project.check(file, part.about)), part.decisions))

        try:
            parts: dict[str, Part] = {}
            for number, (place, monitor) in enumerate(monitors):
                source, certificate = own.module_of(monitor, place), Certificate(monitor)
                found.other_version += not own.is_current(monitor)
                found.decisions += certificate.decisions
                found.repairs += certificate.repairs
                part = parts.setdefault(source, Part(source))
                name = names.setdefault((source, certificate.digest), f"conversation_{number}")
                if places[name]:
                    part.refer(name, place)
                else:
                    part.add(name, place, certificate)
                places[name].append(place)
                if part.decisions >= _DECISIONS_IN_A_FILE:
                    submit(parts.pop(source))
            for part in parts.values():
                submit(part)
            progress.update(bar, total=sum(decisions for _, decisions in checks))
            for check, decisions in checks:
                rejected += check.result()
                progress.update(bar, advance=decisions)
        finally:
            pool.shutdown(cancel_futures=True)
    return [
        f"{place}{'' if each.call is None else f', call {each.call}'}: {each.message}"
        for each in rejected
        for place in places.get(each.conversation, ["the certificates"])
    ]
