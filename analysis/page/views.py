"""Packs the view of each episode, as the runs are read."""

from functools import lru_cache
from typing import Any

from msgspec import to_builtins

from lgbench.analysis.episode import view_of
from lgbench.analysis.episode.edits import written
from lgbench.analysis.page.pack import Pack
from lgbench.analysis.page.paths import Paths
from lgbench.harness.store.records import Episode, Judgement
from lgbench.harness.store.reporting import Reporting

_SHARED_TEXT = 256


class Views:
    """`numbers` has the number of each episode's view in the pack, by its row."""

    def __init__(self, pack: Pack, paths: Paths) -> None:
        self.numbers: list[int] = []
        self._pack, self._paths = pack, paths
        self._number_of = lru_cache(1024)(pack.add)

    def add(self, episode: Episode, judgement: Judgement | None, reporting: Reporting) -> None:
        self._paths.learn(episode.input)
        view = to_builtins(view_of(episode, judgement, reporting), str_keys=True)
        # What was said stays as it is. The rest is ours, and may name the author's files.
        view["title"] = self._paths.text(view["title"])
        view["facts"] = [
            [name, self._paths.text(value, numbered=False)] for name, value in view["facts"].items()
        ]
        for finding in view["findings"]:
            finding |= {
                key: self._paths.text(finding[key], numbered=False)
                for key in ("title", "reason")
                if key in finding
            }
        for turn in (*view["turns"], *view.get("recording", ())):
            self._share(turn, "text", "reasoning")
            for call in turn.get("calls", ()):
                self._share(call, "result")
                if isinstance(call["args"], dict):
                    # JavaScript would round a long integer, and reorder the keys that are numbers.
                    call["args"] = [[name, written(value)] for name, value in call["args"].items()]
        self.numbers.append(self._pack.add(view))

    def _share(self, holder: dict[str, Any], *keys: str) -> None:
        """Put a long text's number in its place, because most of them recur across arms and models."""
        for key in keys:
            if len(holder.get(key) or "") >= _SHARED_TEXT:
                holder[key] = self._number_of(holder[key])
