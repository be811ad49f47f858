"""The progress of a whole sweep: episodes, spend and time left. It is a bar on a terminal, and else lines."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from lgbench.guards.records import Usage
from lgbench.guards.wording import counted
from lgbench.harness.support.progress import progress_bar

# With no terminal, a line is printed after each tenth of the episodes, and at least this often.
_SECONDS_A_LINE = 60


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def _spend(usage: Iterable[Usage]) -> list[float]:
    """Return the requests, tokens, dollars and unpriced requests that were not reused from another arm."""
    own = [use for use in usage if not use.shared]
    return [
        len(own),
        sum(use.prompt_tokens + use.completion_tokens for use in own),
        sum(use.cost for use in own),
        sum(bool(use.prompt_tokens) and not use.cost for use in own),
    ]


class SweepProgress:
    """Counts the `total` episodes that a command has to play. Spend includes those that are under way."""

    def __init__(self, total: int) -> None:
        self._total, self._done, self._spent = total, 0, _spend([])
        self._under_way: dict[int, list[Usage]] = {}
        self._seconds, self._since = 0.0, time.monotonic()
        self._printed = (0, time.monotonic())

    @contextmanager
    def episode(self, usage: list[Usage]) -> Iterator[None]:
        """Count an episode while it is played. `usage` grows as it goes."""
        self._under_way[id(usage)] = usage
        try:
            yield
        finally:
            del self._under_way[id(usage)]
        self.add(usage)

    def add(self, usage: Iterable[Usage]) -> None:
        """Count a finished episode."""
        self._done += 1
        self._spent = [sum(pair) for pair in zip(self._spent, _spend(usage), strict=True)]

    def _status(self) -> str:
        under_way = _spend(use for usage in list(self._under_way.values()) for use in usage)
        requests, tokens, dollars, unpriced = map(sum, zip(self._spent, under_way, strict=True))
        parts = [f"{counted(int(requests), 'request[s]')}, {counted(int(tokens), 'token[s]')}"] * bool(
            requests
        )
        parts += [f"{'at least ' * bool(unpriced)}${dollars:,.2f}"] * bool(dollars)
        if 0 < self._done < self._total:
            seconds = self._seconds + time.monotonic() - self._since
            parts.append(f"about {duration(seconds / self._done * (self._total - self._done))} left")
        return ", ".join(parts)

    def _print(self, last: bool) -> None:
        done, when = self._printed
        tenth = 10 * self._done // self._total > 10 * done // self._total
        if tenth or (last and self._done > done) or time.monotonic() - when >= _SECONDS_A_LINE:
            self._printed = (self._done, time.monotonic())
            share = f"{self._done:,} of {counted(self._total, 'episode[s]')}"
            line = ", ".join(filter(None, [share, self._status()]))
            print(f"Progress: {line}", file=sys.stderr, flush=True)

    @contextmanager
    def shown(self, refresh: Callable[[], None] = lambda: None, seconds: float = 1) -> Iterator[None]:
        """Show the progress during the block, calling `refresh` every so many `seconds`."""
        over, bar = threading.Event(), progress_bar()
        task = bar.add_task("", total=self._total, completed=self._done)

        def show() -> None:
            last = False
            while not last:
                last = over.wait(seconds)
                refresh()
                bar.update(task, completed=self._done, description=self._status())
                if bar.disable:
                    self._print(last)

        self._since, thread = time.monotonic(), threading.Thread(target=show, daemon=True)
        thread.start()
        try:
            with bar:
                yield
        finally:
            over.set()
            thread.join()
            self._seconds += time.monotonic() - self._since
