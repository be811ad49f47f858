"""A run's folder: its episodes, their judgements, and the settings that they were made with."""

import csv
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from lgbench.guards.digest import encode
from lgbench.guards.errors import UserError
from lgbench.guards.wording import counted
from lgbench.harness.store.index import Head, counting
from lgbench.harness.store.log import Log, Place
from lgbench.harness.store.records import SCORED, Episode, Judgement, Withdrawal
from lgbench.harness.support.files import in_the_way, needing_room, replacing, require_own_table

FORMAT = 1
MARKER = "lgbench.json"
TABLES = ("episodes.csv", "calls.csv")
_SETTINGS_KEY = re.compile(r"(policy-|text-)?[0-9a-f]{24}|benchmark-.+")


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError, RecursionError) as error:
        raise UserError(f"{path}: not a JSON object ({error}). Restore it from a copy of the run.") from None


class Store:
    """`Store(folder)` opens a run, and `Store.create(folder)` begins one if need be.

    Any number of processes may write at once. A writer uses `with`, which flushes to the disk at the end.
    """

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        if not self.exists(self.folder):
            cause = f"it has no {MARKER}" if self.folder.is_dir() else "there is no such folder"
            raise UserError(
                f"{folder}: not a run, since {cause}. Give the output folder of a run or a replay."
            )
        version = _read(self.folder / MARKER).get("format")
        if version != FORMAT:
            raise UserError(
                f"{folder}: its format is {version!r}, and this lgbench reads {FORMAT}. Upgrade it."
            )
        self._episodes = Log(self.folder / "episodes")
        self._judgements = Log(self.folder / "judgements")
        self._withdrawals = Log(self.folder / "withdrawals")
        self._logs = {Episode: self._episodes, Judgement: self._judgements, Withdrawal: self._withdrawals}

    @staticmethod
    def exists(folder: Path) -> bool:
        return (folder / MARKER).is_file()

    @classmethod
    def create(cls, folder: Path | str) -> Self:
        """Raise `UserError` if the folder has a file of the user's that a run would write over."""
        folder = Path(folder)
        # These are looked for before the marker, since another process may be beginning the same run.
        taken = [path for name in (*TABLES, "settings/benchmark-*.json") for path in folder.glob(name)]
        if not cls.exists(folder):
            if folder.is_file():
                raise UserError(f"{folder} is a file. The output must be a folder.")
            if taken:
                raise in_the_way(taken[0])
            with replacing(folder / MARKER) as draft:
                draft.write_bytes(encode({"format": FORMAT}))
        store = cls(folder)
        store.require_own_tables()
        return store

    def require_own_tables(self) -> None:
        """Raise `UserError` if some other file has taken the place of episodes.csv or calls.csv."""
        for name in TABLES:
            require_own_table(self.folder / name, ("source", "position", "arm", "policy_hash", "episode"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for log in self._logs.values():
            log.close()

    def add(self, record: Episode | Judgement | Withdrawal) -> None:
        with needing_room(self.folder):
            self._logs[type(record)].append(record)

    def add_settings(self, key: str, settings: dict[str, Any], overwrite: bool = False) -> None:
        """Store what `Episode.settings` refers to. Without `overwrite`, the first writer's file stands."""
        path = self.folder / "settings" / f"{key}.json"
        if overwrite or not path.exists():
            with replacing(path) as draft:
                draft.write_text(json.dumps(settings, indent=1), encoding="utf-8")

    def settings(self) -> dict[str, dict[str, Any]]:
        """Return each settings file by its key. Most hold `identity`, `config`, `commit`, `versions`.

        A file that is not named as ours are, and that no episode refers to, is the user's and is left alone.
        """
        paths = {path.stem: path for path in sorted(self.folder.glob("settings/[!.]*.json"))}
        stray = {key for key in paths if not _SETTINGS_KEY.fullmatch(key)}
        heads = self._episodes.scan(Head)
        while stray and (found := next(heads, None)):
            stray.discard(found[1].settings)
        return {key: _read(path) for key, path in paths.items() if key not in stray}

    def heads(self) -> Iterator[Head]:
        """Yield only the labels and status of each episode, which is quicker than `episodes()`."""
        return self._episodes.read(self._places(), Head)

    def statuses(self) -> dict[str, str]:
        """Return each episode's status by id. A damaged episode is left out, so a run plays it again."""
        return {episode.id: episode.result.status for episode in self.episodes()}

    def episodes(self) -> Iterator[Episode]:
        """Yield each episode once, in an order that does not depend on who wrote it or when.

        Of several attempts, the latest counts, though in a run a failure never replaces a score.
        The episodes of a run are given their place in this order as their `position`.
        """
        for position, episode in enumerate(self._episodes.read(self._places(), Episode)):
            if episode.mode == "run":
                episode.position = position
            yield episode

    def episode(self, name: str) -> Episode:
        """Return the episode with this id, or whose id starts so. Raises `UserError` unless there is one."""
        found = list(self._episodes.read(self._places(name), Episode)) if name else []
        found = [episode for episode in found if episode.id == name] or found
        if len(found) != 1:
            cause = (
                f"{len(found):,} episodes have an id that starts with" if found else "no episode has the id"
            )
            raise UserError(
                f"{self.folder}: {cause} {name!r}. The column `episode` of episodes.csv has the ids."
            )
        return found[0]

    def attempts(self) -> Iterator[tuple[Path, Episode]]:
        """Yield every stored attempt at an episode, whether it counts or not, with the file that holds it."""
        return ((place.path, episode) for place, episode in self._episodes.scan(Episode))

    def judgements(self) -> list[Judgement]:
        """Return each judge's latest judgement of each episode. A failure never replaces a verdict."""
        found = sorted(
            (judgement for _, judgement in self._judgements.scan(Judgement)),
            key=lambda judgement: (judgement.status == SCORED, judgement.finished),
        )
        return list({(judgement.episode, judgement.judge): judgement for judgement in found}.values())

    def problems(self) -> list[str]:
        """Return a message for each damaged record that has been met so far."""
        damaged = {place: cause for log in self._logs.values() for place, cause in log.damaged.items()}
        return [f"{place}: unreadable ({cause}). Skipped." for place, cause in damaged.items()]

    def lost(self) -> list[str]:
        """Return a message if episodes.csv lists episodes of which the log has no record."""
        table = self.folder / "episodes.csv"
        try:
            with table.open(encoding="utf-8-sig", newline="") as file:
                listed = {row.get("episode") or "" for row in csv.DictReader(file)} - {""}
        except (OSError, ValueError, csv.Error):
            return []
        lost = len(listed.difference(head.id for _, head in self._episodes.scan(Head)))
        remedy = "Restore episodes/ from a copy, or give the command that made it again."
        gone = counted(lost, f"episode[s] of {table.name} [is|are] gone from the log")
        return [f"{self.folder}: {gone}. {remedy}"] if lost else []

    def _places(self, prefix: str = "") -> Iterator[Place]:
        withdrawals = (withdrawal for _, withdrawal in self._withdrawals.scan(Withdrawal))
        heads = (found for found in self._episodes.scan(Head) if found[1].id.startswith(prefix))
        return counting(heads, withdrawals)
