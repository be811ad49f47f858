"""Tells when a recording was replayed twice, as when one file is a part of another."""

from lgbench.harness.store.records import RECORDED, Episode


class Copies:
    """Remembers the episodes that it is shown."""

    def __init__(self) -> None:
        self._first: dict[int, str] = {}

    def copy_of(self, episode: Episode) -> str:
        """Return the id of the first episode of which this one is a copy, or else "".

        A run's episodes are no copies, and nor are their replays, since two samples may well be the same.
        """
        extra = episode.result.extra
        if episode.mode == "run" or "decisions_changed" in extra:
            return ""
        labels = episode.benchmark, episode.task, episode.trial, episode.model, episode.arm, episode.settings
        stated = episode.origin, episode.expect, episode.expect_rule, *map(extra.get, RECORDED)
        first = self._first.setdefault(hash((labels, stated, episode.content)), episode.id)
        return "" if first == episode.id else first
