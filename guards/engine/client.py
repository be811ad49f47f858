"""Talks to the engine process, which conversations share. `guards/lean/Engine/Serve.lean` is the server."""

import os
import select
import struct
import subprocess
import threading
import weakref
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from subprocess import PIPE
from typing import Any, TypeVar

import msgspec

from lgbench.guards.engine import build
from lgbench.guards.engine.affinity import CoreFollower
from lgbench.guards.engine.protocol import Policy
from lgbench.guards.errors import GuardError, UserError

T = TypeVar("T")

MAX_MESSAGE = 8 << 20
MAX_REPLY = 64 << 20
_HEADER = struct.Struct(">II")
_pack = _HEADER.pack
_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.json.Decoder().decode


class Unreadable(GuardError):
    """A message is not JSON data within the engine's limits. The engine's state is unchanged."""


def encode(message: Any) -> bytes:
    try:
        body = _encode(message)
    except UnicodeEncodeError as error:
        raise Unreadable("some text is not valid Unicode") from error
    except OverflowError as error:
        raise Unreadable("a number is beyond 64 bits") from error
    except RecursionError as error:
        raise Unreadable("values are nested too deep") from error
    except (TypeError, ValueError) as error:
        raise Unreadable("a value is not JSON data") from error
    if len(body) > MAX_MESSAGE:
        raise Unreadable(f"it is over the limit of {MAX_MESSAGE >> 20} MiB")
    return body


class Engine:
    """One engine process. Once it has died, hung or sent an invalid reply, every use raises `GuardError`."""

    def __init__(self, command: Sequence[str | Path], *, timeout: float = 60) -> None:
        try:
            # It gets its own session, so that Ctrl-C does not reach it. It ends when its input closes.
            self.process = subprocess.Popen(
                command, bufsize=0, stdin=PIPE, stdout=PIPE, env=_environment(), start_new_session=True
            )
        except OSError as error:
            raise GuardError(f"the engine {command[0]} did not start: {error.strerror}") from error
        assert self.process.stdin and self.process.stdout
        self._input, self._output = self.process.stdin, self.process.stdout
        for pipe in self._input, self._output:
            os.set_blocking(pipe.fileno(), False)
        self._writable, self._readable = select.poll(), select.poll()
        self._writable.register(self._input, select.POLLOUT)
        self._readable.register(self._output, select.POLLIN)
        self._stop = weakref.finalize(self, _stop, self.process)
        follower = CoreFollower(self.process)
        self._follow, self._give_way = follower.follow, follower.give_way
        self._timeout = timeout
        self._lock = threading.Lock()
        self._serial = 0
        self.fault = ""
        self._slots = count()
        self._free: list[int] = []
        self._names: list[str] = []
        self._policies: dict[str, Policy] = {}
        _engines.add(self)

    @property
    def alive(self) -> bool:
        return not self.fault and self.process.poll() is None

    def exchange(self, body: bytes) -> Any:
        """Send an encoded message, and return the reply as JSON data."""
        reply = self.decoded(self.transfer(body), _decode)
        if isinstance(reply, dict) and reply.get("verdict") == "refused":
            raise Unreadable(str(reply.get("reason")))
        return reply

    def transfer(self, body: bytes) -> bytes:
        """Send an encoded message, and return the encoded reply."""
        with self._lock:
            if self.fault:
                raise GuardError(self.fault)
            self._serial = serial = (self._serial + 1) & 0xFFFFFFFF
            try:
                self._follow()
                frame = _pack(serial, len(body)) + body
                if (written := self._input.write(frame) or 0) < len(frame):
                    self._write(memoryview(frame)[written:])
                self._give_way()
                data = self._output.read(4096) or self._read(4096)
                answer = data[_HEADER.size :]
                if data.startswith(_pack(serial, len(answer))):
                    return answer
                return self._rest_of_frame(serial, bytearray(data))
            except TimeoutError as error:
                raise self.fail(f"gave no answer in {self._timeout:g} s") from error
            except OSError as error:
                raise self.fail("has died") from error
            except ValueError as error:
                raise self.fail(f"answered nonsense ({error})") from error
            except BaseException:
                self.fail("was interrupted in the middle of a message")
                raise

    def decoded(self, answer: bytes, decode: Callable[[bytes], T]) -> T:
        try:
            return decode(answer)
        except (ValueError, RecursionError) as error:
            raise self.fail(f"answered nonsense ({error})") from error

    def _rest_of_frame(self, serial: int, data: bytearray) -> bytes:
        while len(data) < _HEADER.size:
            data += self._read(_HEADER.size - len(data))
        echo, size = _HEADER.unpack_from(data)
        if echo != serial or size > MAX_REPLY or len(data) > _HEADER.size + size:
            raise ValueError("the frame is not a reply to this message")
        while missing := _HEADER.size + size - len(data):
            data += self._read(min(missing, 1 << 16))
        return bytes(data[_HEADER.size :])

    def _write(self, data: bytes | memoryview) -> None:
        while (written := self._input.write(data) or 0) < len(data):
            data = memoryview(data)[written:]
            if not self._writable.poll(self._timeout * 1000):
                raise TimeoutError

    def _read(self, most: int) -> bytes:
        data = None
        while data is None:
            if not self._readable.poll(self._timeout * 1000):
                raise TimeoutError
            data = self._output.read(most)
        if not data:
            raise BrokenPipeError
        return data

    def expect(self, reply: Any, kind: type[T]) -> T:
        try:
            return msgspec.convert(reply, kind)
        except msgspec.ValidationError as error:
            raise self.fail(f"answered nonsense ({error})") from error

    def fail(self, what: str) -> GuardError:
        """Stop the process for good, and return the error to raise."""
        self.fault = self.fault or f"the engine {what}"
        self._stop()
        return GuardError(self.fault)

    def close(self) -> None:
        self.fail("has been closed")

    def take_slot(self) -> int:
        """Return a free slot, which holds one conversation's state. Opening a conversation resets it."""
        try:
            return self._free.pop()
        except IndexError:
            return next(self._slots)

    def free_slot(self, slot: int) -> None:
        self._free.append(slot)

    def policies(self) -> list[str]:
        self._names = self._names or self.expect(self.exchange(encode(["policies"])), list[str])
        return list(self._names)

    def describe(self, name: str) -> Policy:
        if name not in self._policies:
            if name not in (names := self.policies()):
                raise UserError(f"There is no policy named {name!r}. The engine has: {', '.join(names)}.")
            self._policies[name] = self.expect(self.exchange(encode(["policy", name])), Policy)
        return self._policies[name]

    def _disown(self) -> None:
        """In a forked child, let go of the process and its pipes, which belong to the parent."""
        self._stop.detach()
        self._input.close()
        self._output.close()
        self._lock = threading.Lock()
        self.fault = "the engine belongs to the process that this one was forked from"


def _environment() -> dict[str, str]:
    """Return the engine's environment, which has no secrets. A larger malloc cache makes it faster."""
    loader = {name: value for name, value in os.environ.items() if name.startswith(("LD_", "DYLD_"))}
    return {**loader, "GLIBC_TUNABLES": "glibc.malloc.tcache_count=4096"}


def _stop(process: subprocess.Popen[bytes]) -> None:
    with process:
        process.kill()


_engines: weakref.WeakSet[Engine] = weakref.WeakSet()
_shared: dict[Path | None, Engine] = {}
_starting = threading.Lock()


def shared(executable: Path | None = None) -> Engine:
    """Return this process's engine. It is built and started on first use, and replaced if it has failed."""
    with _starting:
        if executable not in _shared or not _shared[executable].alive:
            _shared[executable] = Engine([executable or build.executable()])
        return _shared[executable]


def _after_fork() -> None:
    global _starting
    _starting = threading.Lock()
    for engine in _engines:
        engine._disown()


os.register_at_fork(after_in_child=_after_fork)
