"""A copy-on-write database: episodes share each row until one of them writes to it."""

from collections.abc import Callable, Iterator, MutableMapping
from functools import cached_property
from typing import Any, get_args

import msgspec

from lgbench.guards.digest import digest


def hashed(value: Any) -> str:
    """Hashes data that may hold rows. It tells 2 from 2.0, as τ²'s slower hash does for the reward.

    The tested domains' rows have no serialisers of their own, so `vars` gives what `model_dump` would.
    """
    return digest(msgspec.to_builtins(value, enc_hook=vars))


class Rows(dict[str, Any]):
    """A table as it is on the disk. Each row is parsed when first asked for, and is never changed."""

    def __init__(self, model: Any, stored: dict[str, msgspec.Raw]) -> None:
        self.stored = stored
        self._model = model
        self._hashes: dict[str, str] = {}

    def __missing__(self, key: str) -> Any:
        row = self[key] = self.fresh(key)
        return row

    @cached_property
    def whole(self) -> dict[str, Any]:
        """Every row, in the stored order."""
        return {key: self[key] for key in self.stored}

    def fresh(self, key: str) -> Any:
        return self._model.model_validate_json(bytes(self.stored[key]))

    def hash_of(self, key: str) -> str | None:
        if key not in self._hashes and key in self.stored:
            self._hashes[key] = hashed(self[key])
        return self._hashes.get(key)


class Table(MutableMapping[str, Any]):
    """One episode's view of a table. While it is `writable`, it hands out the episode's own rows."""

    def __init__(self, shared: Rows) -> None:
        self.writable = False
        self._shared = shared
        self._keys: dict[str, Any] = shared.stored
        self._own: dict[str, Any] = {}

    def __getitem__(self, key: str) -> Any:
        if key not in self._keys:
            raise KeyError(key)
        if key in self._own:
            return self._own[key]
        if not self.writable:
            return self._shared[key]
        row = self._own[key] = self._shared.fresh(key)
        return row

    def __setitem__(self, key: str, row: Any) -> None:
        self._keys = self._keys | {key: None}
        self._own[key] = row

    def __delitem__(self, key: str) -> None:
        self._keys = dict(self._keys)
        del self._keys[key]
        self._own[key] = None

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def values(self) -> Any:
        """Searches go through every row, so those that are shared come with no call of ours for each."""
        if self.writable or self._keys is not self._shared.stored:
            return super().values()
        return (self._shared.whole | self._own).values()

    @property
    def untouched(self) -> bool:
        """Whether no row has been handed out for writing, added or removed."""
        return not self._own

    def changes(self) -> dict[str, str | None]:
        """Returns the rows that differ from the stored ones. Views with equal changes are equal."""
        now = {key: row and hashed(row) for key, row in self._own.items()}
        return {key: mark for key, mark in now.items() if mark != self._shared.hash_of(key)}


def shared_database(model: Any, stored: bytes) -> Callable[[], Any]:
    """Returns a function that makes one episode's instance of τ²'s database class `model`, from its JSON."""
    tables = {
        name: Rows(get_args(model.model_fields[name].annotation)[1], rows)
        for name, rows in msgspec.json.decode(stored, type=dict[str, dict[str, msgspec.Raw]]).items()
    }
    return lambda: model.model_construct(**{name: Table(rows) for name, rows in tables.items()})
