"""Doing many episodes at once, in one process."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


async def work_through(items: Iterable[T], do: Callable[[T], Awaitable[None]], concurrency: int) -> int:
    """Do each item, taking the next only when there is room, and count them. One error stops them all."""
    queue, done = iter(items), 0

    async def worker() -> None:
        nonlocal done
        for item in queue:
            await do(item)
            done += 1
            await asyncio.sleep(0)  # Scripted and recorded episodes never wait, and Ctrl-C needs a turn.

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(concurrency):
                group.create_task(worker())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from errors.exceptions[0].__cause__
    return done
