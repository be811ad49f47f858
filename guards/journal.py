"""The journal records, in order, every input to a conversation's monitors (its running policies)."""

import codecs
import fcntl
import os
import stat
import weakref
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from lgbench.guards.errors import GuardError, UserError

Entry = tuple[str, Any]

_decode = msgspec.json.Decoder(Entry).decode
_decode_message = msgspec.msgpack.Decoder().decode


class Exchange(msgspec.Struct, gc=False):
    """An entry as it went to the engine and came back. It is decoded when it is read or saved."""

    message: bytes
    reply: bytes


def _plain(entry: Any) -> Any:
    if isinstance(entry, Exchange):
        return [_decode_message(entry.message)[-1], msgspec.json.decode(entry.reply)]
    return entry


class Journal:
    """A journal in memory. Each entry is a monitor's name, and JSON data that only that monitor reads.

    `replaying` is true while a host that has reopened the journal shows its guard the earlier calls again.
    A guard that restores itself from its own entries ignores those calls.
    """

    def __init__(self) -> None:
        self.monitors: list[str] = []
        self.replaying = False
        self._entries: list[Entry] = []
        self._claims: Counter[str] = Counter()

    @property
    def entries(self) -> list[Entry]:
        return list(self.read())

    def read(self) -> Iterator[Entry]:
        """Yield the entries, oldest first."""
        return ((monitor, _plain(entry)) for monitor, entry in self._entries)

    def claim(self, name: str) -> str:
        """Return an unused monitor name. Monitors built in the same order get the same names."""
        self._claims[name] += 1
        self.monitors.append(name if self._claims[name] == 1 else f"{name}#{self._claims[name]}")
        return self.monitors[-1]

    def append(self, monitor: str, entry: Any) -> None:
        self._entries.append((monitor, entry))

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Let a file take the entries of this block in one write at its end, or none if it raises."""
        yield

    def sync(self) -> None:
        """Make the entries so far survive a crash. The gate calls this before a tool runs."""

    def close(self) -> None:
        """Release the journal. Nothing more may be appended."""


class NoJournal(Journal):
    """A journal that keeps nothing, for a host that was given no file."""

    def append(self, monitor: str, entry: Any) -> None:
        pass


class FileJournal(Journal):
    """A journal in a JSON-lines file. Guards built on an existing file carry on from its entries.

    No entry is kept in memory. `found` names the monitors that were in the file when it was opened.
    Opening raises `UserError` if the file is unreadable, damaged or in use. A failed write raises
    `GuardError`.
    """

    def __init__(self, path: str | Path) -> None:
        super().__init__()
        self.path = Path(path)
        self._fault = ""
        self._batch: list[bytes] | None = None
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file = open(self.path, "a+b", buffering=0, opener=_private)  # noqa: SIM115
        except OSError as error:
            raise UserError(f"{self.path}: cannot be opened as a journal: {error.strerror}.") from error
        _open_journals.add(self)
        try:
            if not stat.S_ISREG(os.fstat(self._file.fileno()).st_mode):
                raise UserError(f"{path}: a journal must be a regular file.")
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self.found = {monitor for monitor, _ in self.read()}
            self._mend_last_line()
            _sync_folder(self.path.parent)
        except BaseException as error:
            self._file.close()
            if isinstance(error, BlockingIOError):
                raise UserError(f"{path}: this journal is in use. Give each conversation its own.") from error
            raise

    def read(self) -> Iterator[Entry]:
        return parse(self._lines(), str(self.path))

    def append(self, monitor: str, entry: Any) -> None:
        if self.replaying:
            return
        line = msgspec.json.encode((monitor, _plain(entry))) + b"\n"
        if self._batch is None:
            self._write(line)
        else:
            self._batch.append(line)

    @contextmanager
    def batch(self) -> Iterator[None]:
        self._batch = lines = list[bytes]()
        try:
            yield
        finally:
            self._batch = None
        self._write(b"".join(lines))

    def sync(self) -> None:
        self._write(b"", sync=True)

    def close(self) -> None:
        if self._file.closed:
            return
        with self._file:
            try:
                if not self._fault:
                    os.fsync(self._file.fileno())
            except OSError as error:
                raise GuardError(f"the journal {self.path} cannot be written: {error.strerror}") from error
            finally:
                self._fault = "it has been closed"
                # A child that was forked a moment ago may still have the file open, and with it the lock.
                fcntl.flock(self._file, fcntl.LOCK_UN)

    def _write(self, data: bytes, *, sync: bool = False) -> None:
        """Write, or raise. A failure may leave an entry missing or cut, so later writes fail too."""
        if not self._fault:
            self._fault = "an earlier write was interrupted"
            try:
                while data:
                    data = data[self._file.write(data) :]
                if sync:
                    os.fsync(self._file.fileno())
                gone = sync and not os.fstat(self._file.fileno()).st_nlink
                self._fault = "the file has been deleted or replaced" if gone else ""
            except OSError as error:
                self._fault = str(error.strerror)
        if self._fault:
            raise GuardError(f"the journal {self.path} cannot be written: {self._fault}")

    def _lines(self) -> Iterator[bytes]:
        # Reading by position is not disturbed by a write, which moves the file's own position.
        position, pieces = 0, list[bytes]()
        while chunk := os.pread(self._file.fileno(), 1 << 16, position):
            position += len(chunk)
            *ended, rest = chunk.split(b"\n")
            for end in ended:
                yield b"".join([*pieces, end, b"\n"])
                pieces = []
            pieces.append(rest)
        yield b"".join(pieces)

    def _mend_last_line(self) -> None:
        """End the last line, or drop it if it is half written: it was not synced, so no tool ran."""
        size = os.fstat(self._file.fileno()).st_size
        if size and os.pread(self._file.fileno(), 1, size - 1) != b"\n":
            (last,) = deque(self._lines(), maxlen=1)
            try:
                _decode(last.removeprefix(codecs.BOM_UTF8))
            except (ValueError, RecursionError):
                self._file.truncate(size - len(last))
            else:
                self._write(b"\n")

    def _disown(self) -> None:
        """In a forked child, let go of the file and its lock, which belong to the parent."""
        self._file.close()
        self._fault = "it belongs to the process that this one was forked from"


def parse(lines: Iterable[bytes], source: str) -> Iterator[Entry]:
    """Yield a journal's entries. Raises `UserError` at a bad one, unless it is a cut last line."""
    started = False
    for number, line in enumerate(lines, 1):
        if (text := line.removeprefix(codecs.BOM_UTF8)).strip():
            try:
                entry = _decode(text)
            except (ValueError, RecursionError) as error:
                if started and not line.endswith(b"\n"):
                    return
                raise UserError(
                    f"{source}, line {number}: not a journal entry ({error}). Without it a call could "
                    "run twice, so restore the file, or name another to start afresh."
                ) from error
            started = True
            yield entry


def read(path: Path) -> Iterator[Entry]:
    """Yield the entries of a journal file, which may be in use. The file is neither locked nor changed."""
    with path.open("rb") as file:
        yield from parse(file, str(path))


def _private(path: str, flags: int) -> int:
    """Create the file for its owner only, since a journal holds arguments, results and backend facts."""
    return os.open(path, flags, 0o600)


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


_open_journals: weakref.WeakSet[FileJournal] = weakref.WeakSet()


def _after_fork() -> None:
    for journal in _open_journals:
        journal._disown()


os.register_at_fork(after_in_child=_after_fork)
