"""Numbers that know the episodes behind them, so that the page can lead from any figure to its episodes."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

# Rows of `Runs.episodes`. A recorded score that stands in as a baseline has its replay's row, as -1 - row.
Rows = npt.NDArray[np.int64]


class _Count(int):
    rows: Rows


class _Share(float):
    rows: Rows


class _Name(str):
    rows: Rows


class Listing(str):
    """Names with their counts, as in `a (3); b (1)`. `counts` are traced."""

    counts: list[int]

    @classmethod
    def of(cls, counts: Mapping[str, int]) -> "Listing":
        listing = cls("; ".join(f"{name} ({count:,})" for name, count in counts.items()))
        listing.counts = list(counts.values())
        return listing


def traced(value: Any, rows: Iterable[Any]) -> Any:
    """Return a number or a name that remembers these episodes. A missing one stays as it is."""
    if pd.isna(value):
        return value
    kind = _Name if isinstance(value, str) else _Share if isinstance(value, float) else _Count
    made = kind(value)
    made.rows = np.asarray(rows, dtype=np.int64)
    return made


def rows_of(frame: pd.DataFrame) -> pd.Series:
    """Return the episode of each line of a frame of episodes, calls or labels."""
    return frame["row"] if "row" in frame else frame.index.to_series()


def count(frame: pd.DataFrame) -> Any:
    """Count the lines of a frame of episodes, calls or labels."""
    return traced(len(frame), rows_of(frame))


def sessions(calls: pd.DataFrame) -> Any:
    """Count the episodes that some calls were made in."""
    return traced(calls.row.nunique(), calls.row)


def total(frame: pd.DataFrame, values: pd.Series, min_count: int = 0) -> Any:
    """Sum flags or counts, one for each line of `frame`. The episodes behind the sum are those above 0."""
    above = values.to_numpy(float, na_value=0) > 0
    return traced(values.sum(min_count=min_count), rows_of(frame).to_numpy()[above])


def behind(row: Mapping[str, Any]) -> dict[str, Rows]:
    """Return the episodes behind each traced value of a row. A listing's are KEY.0, KEY.1 and so on."""
    values = dict(row)
    for key, value in row.items():
        if isinstance(value, Listing):
            values |= {f"{key}.{place}": each for place, each in enumerate(value.counts)}
    return {key: value.rows for key, value in values.items() if isinstance(value, _Count | _Share | _Name)}


def retraced(record: Mapping[str, Any]) -> dict[str, Any]:
    """Trace a row of a DataFrame again. A DataFrame keeps only plain numbers, and the column `behind`."""
    row = dict(record)
    found = row.pop("behind", {})
    return row | {key: traced(row[key], rows) for key, rows in found.items() if key in row}


class Remark(str):
    """A warning or a note. `behind` has the episodes behind each count in it, by the words of that count."""

    behind: dict[str, Rows]

    @classmethod
    def of(cls, text: str, counts: Mapping[str, Any]) -> "Remark":
        """Those of the `counts` whose words are not in the text are left out."""
        remark = cls(text)
        remark.behind = {words: np.asarray(rows, np.int64) for words, rows in counts.items() if words in text}
        return remark
