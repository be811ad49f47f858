"""Finds the recorded episodes under the paths that a user gives, in whichever format they are."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from lgbench.guards.digest import digest
from lgbench.guards.errors import UserError
from lgbench.guards.plugin import checked
from lgbench.guards.wording import counted
from lgbench.harness.benchmarks.plugins import Plugins
from lgbench.harness.benchmarks.protocol import LogFormat
from lgbench.harness.episode.recording import Recording
from lgbench.harness.recordings.adoption import SAMPLE, Adoption
from lgbench.harness.store.folder import Store
from lgbench.harness.store.records import Episode, Task
from lgbench.harness.store.verdicts import settled_episodes
from lgbench.harness.support.documents import Document, Input, inputs, is_data

# Workers split the input by file if files are small or many, and otherwise by episode.
_SMALL = 128 << 10
_PLENTY = 8

COPY = "a copy of what was read already"
NOT_DATA = "neither JSON, JSON Lines, an Inspect log nor a tar archive, by its name"


class Run(NamedTuple):
    """Episodes that were played together, and so had the same guard if any. `input` is their file, if one."""

    input: str
    model: str


@dataclass(frozen=True)
class Found:
    """One recorded episode. `input` is `source` as a full path. Our runs give `logged` and `settings`."""

    source: str
    input: str
    position: int
    benchmark: str
    recording: Recording
    logged: Episode | None = None
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def run(self) -> Run:
        return Run("" if self.recording.own_file else self.input, self.recording.model)


@dataclass(frozen=True)
class Finder:
    """Finds one worker's part of the episodes.

    It reports what it cannot read to `skip`, and goes on. `pass_over` gets the reason and the name of each
    file that it has no need to read.
    """

    out: Path
    plugins: Plugins
    skip: Callable[[str], None]
    worker: int = 0
    workers: int = 1
    pass_over: Callable[[tuple[str, str]], None] = lambda reason_and_name: None
    # Each content's turn. The copies of a file go to the same worker, which can then tell that they are.
    _turns: dict[bytes, int] = field(default_factory=dict)
    _seen: set[str] = field(default_factory=set)

    def find(self, paths: Sequence[Path]) -> Iterator[Found]:
        enough = _PLENTY * self.workers
        plenty = len(list(islice(self._walk_all(paths, lambda path: None), enough))) == enough
        for path in self._walk_all(paths, self._not_data):
            try:
                if path.is_dir():
                    yield from self._logged(Store(path))
                else:
                    for item in inputs(path, self._not_data):
                        yield from self._recorded(item, whole=plenty or item.size < _SMALL)
            except UserError as error:
                if self._mine(0):
                    self.skip(str(error))

    @cached_property
    def _formats(self) -> list[tuple[str, LogFormat]]:
        return self.plugins.formats()

    def _mine(self, turn: int) -> bool:
        return turn % self.workers == self.worker

    def _is_new(self, *key: Any) -> bool:
        known = len(self._seen)
        self._seen.add(digest(key))
        return len(self._seen) > known

    def _not_data(self, path: PurePath) -> None:
        if self._mine(0) and not path.name.startswith("."):
            self.pass_over((NOT_DATA, str(path)))

    def _walk_all(self, paths: Sequence[Path], other: Callable[[Path], None]) -> Iterator[Path]:
        return (found for given in paths for found in self._walk(given, other))

    def _walk(
        self, path: Path, other: Callable[[Path], None], above: frozenset[Path] = frozenset()
    ) -> Iterator[Path]:
        """Yield the data files, and the folders that are runs of ours, in the order of their names."""
        if not path.is_dir():
            yield path
        elif (real := path.resolve()) in above or (Store.exists(path) and real == self.out.resolve()):
            return
        elif Store.exists(path):
            yield path
        else:
            for child in sorted(path.iterdir()):
                if is_data(child) or (child.is_dir() and not child.name.startswith(".")):
                    yield from self._walk(child, other, above | {real})
                else:
                    other(child)

    def _recorded(self, item: Input, *, whole: bool) -> Iterator[Found]:
        turn, index = 0, -1
        try:
            with item.read() as content:
                turn = self._turns.setdefault(content.digest, len(self._turns))
                if whole and not self._mine(turn):
                    return
                document = content.parse()
                name, log_format = self._format_of(document)
                recordings = iter(log_format.recordings(document))
                first = list(islice(recordings, SAMPLE if log_format.any_tools else 1))
                if first and not self._is_new(content.digest, _labels(first[0], document)):
                    if self._mine(turn):
                        self.pass_over((COPY, item.source))
                    return
                if document.damaged and self._mine(turn):
                    self.skip(_damage(document))
                adopt = Adoption(self.plugins.adopters if log_format.any_tools else (), first)
                whole_path = str(item.path.resolve()) + item.source.removeprefix(str(item.path))
                for index, recording in enumerate(chain(first, recordings)):
                    if whole or self._mine(turn + index):
                        recording.task = checked(recording.task, Task, f"{item.source}: its log format")
                        yield Found(item.source, whole_path, index, *(adopt(recording) or (name, recording)))
        except UserError as error:
            if self._mine(turn):
                self.skip(str(error))
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            if self._mine(turn):
                part = f"more than its first {counted(index + 1, 'episode[s]')}" if index >= 0 else "it"
                self.skip(
                    f"{item.source}: its log format could not read {part} ({type(error).__name__}: {error})."
                )

    def _format_of(self, document: Document) -> tuple[str, LogFormat]:
        for name, log_format in self._formats:
            if (log_format.reads_binary or not document.binary) and log_format.recognises(document):
                return name, log_format
        names = ", ".join(self.plugins.format_names())
        raise UserError(f"{document.source}: not a recorded run in a known format ({names}).")

    def _logged(self, store: Store) -> Iterator[Found]:
        settings, whole_path, copies = store.settings(), str(store.folder.resolve()), 0
        with store:
            for position, episode in enumerate(settled_episodes(store)):
                self.plugins.require(episode.benchmark, store.folder)
                if not self._is_new(episode.id, episode.finished):
                    copies += 1
                elif self._mine(position):
                    then = settings.get(episode.settings, {})
                    place = str(store.folder), whole_path, position
                    yield Found(*place, episode.benchmark, Recording.of(episode), episode, then)
            if self._mine(0):
                if copies:
                    self.pass_over((COPY, f"{store.folder} ({counted(copies, 'episode[s]')})"))
                for problem in [*store.problems(), *store.lost()]:
                    self.skip(problem.removesuffix(" Skipped."))


def _labels(first: Recording, document: Document) -> list[Any]:
    """Return what tells apart two files of the same content, since a format may take labels from the path."""
    return [first.task, "" if first.model == document.stem else first.model, first.messages]


def _damage(document: Document) -> str:
    (line, cause), *others = document.damaged.items()
    more = f", like {counted(len(others), 'later line[s]')}" if others else ""
    return f"{document.source}, line {line}: not JSON, or cut short ({cause}){more}."
