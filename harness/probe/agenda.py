"""Shares a search's budget among the rules, however rare the states in which one of them matters."""

from collections import Counter, deque
from collections.abc import Awaitable, Callable, Hashable
from typing import NamedTuple

_MOST_WAITING = 64


class Job(NamedTuple):
    """Some work. Of the jobs that have the same `subject`, a queue takes only the first.

    `share` is the part of the budget that its topic gets. With `again`, the job may go otherwise next time.
    """

    do: Callable[[], Awaitable[None]]
    subject: Hashable = None
    share: int = 1
    again: bool = False


class Agenda:
    """Jobs that wait, by topic and by queue within it. The topic that is furthest below its share is next."""

    def __init__(self) -> None:
        self._waiting: dict[tuple[str, str], deque[Job]] = {}
        self._seen: set[Hashable] = set()
        self._costs: Counter[str | tuple[str, str]] = Counter()

    def add(self, topic: str, queue: str, job: Job) -> None:
        """Put a job at the head of its queue. A queue that is full forgets its last."""
        if (key := (topic, queue, job.subject)) not in self._seen or job.subject is None:
            self._seen.add(key)
            self._waiting.setdefault((topic, queue), deque(maxlen=_MOST_WAITING)).appendleft(job)

    def __bool__(self) -> bool:
        return any(self._waiting.values())

    async def do_next(self, spent: Callable[[], int]) -> None:
        """Do one job. `spent` returns how much of the budget has been used."""
        costs, ready = self._costs, [(key, queue) for key, queue in self._waiting.items() if queue]
        key, queue = min(ready, key=lambda each: (costs[each[0][0]] / each[1][0].share, costs[each[0]]))
        job, before = queue.popleft(), spent()
        if job.again:
            queue.append(job)
        await job.do()
        costs.update(dict.fromkeys((key, key[0]), spent() - before))
