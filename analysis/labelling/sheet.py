"""Reads labels from a CSV file, as a spreadsheet saves one."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from lgbench.guards.errors import UserError

MAX_BYTES = 256 << 20
# The columns that say which call is meant. All are columns of calls.csv.
KEYS = (
    *("recording_id", "domain", "task", "trial", "model", "episode", "source", "position", "arm"),
    *("call", "call_id", "tool"),
)

_ALIASES = {"expected": "expect", "label": "expect", "rule": "expect_rule", "id": "recording_id"}
_VERDICTS = {"allow": "allow", "allowed": "allow", "deny": "deny", "denied": "deny"}
_MOST_TITLE_LINES = 50
_WHOLE_NUMBER = re.compile(r"0*(\d+)(?:[.,]0+)?")


@dataclass(frozen=True)
class Label:
    """One label, as written at `place`. `keys` name the call, and `rules` must be among its grounds."""

    place: str
    keys: dict[str, str]
    expect: str
    rules: str = ""

    @property
    def verdict(self) -> str | None:
        """`allow` or `deny`, or None if `expect` says neither."""
        return _VERDICTS.get(plain(self.expect).lower().rstrip("."))

    @property
    def rule_ids(self) -> list[str]:
        return sorted(set(re.findall(r"[^;,\s]+", self.rules))) if self.verdict == "deny" else []


def plain(value: object) -> str:
    """Return a key without what a spreadsheet adds or drops, so that `'007` and `7.00` are both `7`."""
    text = unicodedata.normalize("NFKC", str(value)).strip().lstrip("'")
    return number[1] if (number := _WHOLE_NUMBER.fullmatch(text)) else text


def _column(header: str) -> str:
    return re.sub(r"[\s-]+", "_", header.strip(" \t\"'\r\n\xa0\ufeff").lower())


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from None
    if len(raw) > MAX_BYTES:
        raise UserError(f"{path}: over the limit of {MAX_BYTES >> 20} MiB. Keep only the labelled rows.")
    # A stray byte in a note does no harm, and one in a key makes the label match no call.
    return raw.decode(json.detect_encoding(raw), errors="replace")


def _header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """Find the header, below any title. Returns its index, its separator and its columns."""
    for index, line in enumerate(lines[:_MOST_TITLE_LINES]):
        for separator in ",;\t|":
            given = list(map(_column, line.split(separator)))
            names = [name if _ALIASES.get(name) in given else _ALIASES.get(name, name) for name in given]
            if "expect" in names and not set(KEYS).isdisjoint(names):
                if twice := [name for name in ("expect", "expect_rule", *KEYS) if names.count(name) > 1]:
                    raise UserError(f"{path}, line {index + 1}: the column `{twice[0]}` is there twice.")
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                renamed = dict(zip(given, names, strict=True))
                return index, separator, [renamed.get(name, name) for name in map(_column, cells)]
    raise UserError(
        f"{path}: it has no header with the column `expect` and one that names a call, such as "
        "`recording_id`. Add `expect` to a copy of calls.csv, fill in allow or deny, and save it as CSV."
    )


def _labels(path: Path, lines: list[str]) -> Iterator[Label]:
    above, separator, columns = _header(path, lines)
    reader = csv.reader(lines[above:], delimiter=separator, skipinitialspace=True, strict=True)
    place = f"{path}, line {above + 1}"
    try:
        header = next(reader)
        place = f"{path}, line {above + reader.line_num + 1}"
        for cells in reader:
            row = {name: cell.strip() for name, cell in zip(columns, cells, strict=False)}
            if any(map(str.strip, cells[len(columns) :])):
                raise UserError(
                    f"{place}: it has more cells than the header. Quote any `{separator}` in one."
                )
            if (row.get("expect") or row.get("expect_rule")) and cells != header:
                keys = {name: plain(row[name]) for name in KEYS if row.get(name)}
                yield Label(place, keys, row.get("expect", ""), row.get("expect_rule", ""))
            place = f"{path}, line {above + reader.line_num + 1}"
    except csv.Error as error:
        raise UserError(f"{place}: not CSV ({error}). Look for a stray quotation mark.") from None


def read_labels(path: Path) -> list[Label]:
    """Return a file's labels. A row with no `expect` is none. Raises `UserError` if there is none at all."""
    with ExitStack() as stack:
        # A copy of calls.csv may hold long arguments.
        stack.callback(csv.field_size_limit, csv.field_size_limit(MAX_BYTES))
        labels = list(_labels(path, io.StringIO(_text(path), newline="").readlines()))
    if not labels:
        raise UserError(f"{path}: no row has a label. Write allow or deny in the column `expect`.")
    return labels


class LabelledRecordings:
    """The ids of the recordings that a file labels. Raises `UserError` if a label has none."""

    def __init__(self, path: Path) -> None:
        labels = read_labels(path)
        if unnamed := [label.place for label in labels if "recording_id" not in label.keys]:
            raise UserError(f"{unnamed[0]}: --only needs the `recording_id` of each label.")
        self._ids = {label.keys["recording_id"] for label in labels}

    def __contains__(self, recording_id: object) -> bool:
        return plain(recording_id) in self._ids
