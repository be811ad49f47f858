"""Packs the page's bulky data, which the browser unpacks only when it is asked for."""

import base64
import hashlib
import zlib
from collections.abc import Iterator
from typing import IO, Any

from lgbench.guards.digest import encode

_CHUNK = 1 << 18


class Pack:
    """Numbers JSON values, and writes them to `spool` in compressed chunks, one on each line.

    `starts` has the number of each chunk's first value.
    """

    def __init__(self, spool: IO[str]) -> None:
        self.starts = [0]
        self._spool = spool
        self._known: dict[bytes, int] = {}
        self._pending: list[bytes] = []
        self._size = 0

    def add(self, value: Any) -> int:
        """Store a value, unless it is there already, and return its number."""
        encoded = encode(value)
        key = hashlib.blake2b(encoded, digest_size=16).digest()
        if key not in self._known:
            self._known[key] = len(self._known)
            self._pending.append(encoded)
            self._size += len(encoded)
            if self._size > _CHUNK:
                self._flush()
        return self._known[key]

    def chunks(self) -> Iterator[str]:
        """Yield the chunks, once every value has been added."""
        self._flush()
        self._spool.seek(0)
        yield from self._spool

    def _flush(self) -> None:
        packed = zlib.compress(b"[%b]" % b",".join(self._pending))
        print(base64.b64encode(packed).decode(), file=self._spool)
        self.starts.append(len(self._known))
        self._pending, self._size = [], 0
