"""A τ² database as plain data, by table and id."""

from collections.abc import Iterator, Mapping
from typing import Any


class _PlainRows(Mapping[str, Any]):
    """Converts a row only when it is read."""

    def __init__(self, rows: Mapping[str, Any]) -> None:
        self._rows = rows

    def __getitem__(self, key: str) -> Any:
        row = self._rows[key]
        return row.model_dump(mode="json", warnings=False) if hasattr(row, "model_dump") else row

    def __contains__(self, key: object) -> bool:
        return key in self._rows

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)


def plain_tables(db: Any) -> dict[str, Mapping[str, Any]]:
    """Returns the tables that have rows. In one that is a list, a row's first field is its id."""
    tables: dict[str, Mapping[str, Any]] = {}
    for name, table in getattr(db, "__dict__", {}).items():
        rows = getattr(table, "data", table)
        if isinstance(rows, list):
            rows = {str(next(iter(vars(row).values()), "")): row for row in rows if hasattr(row, "__dict__")}
        if isinstance(rows, Mapping) and rows:
            tables[name] = _PlainRows(rows)
    return tables
