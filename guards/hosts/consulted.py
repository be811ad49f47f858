"""Wraps a guard's model so that a host sees each of its replies, or can ask it from any event loop."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, cast

from lgbench.guards.answers import Form, FormFiller
from lgbench.guards.guard import Chat
from lgbench.guards.records import Message, ToolSpec

Through = Callable[[Callable[[], Awaitable[Message]]], Awaitable[Message]]


@dataclass
class _Consulted:
    model: Chat
    through: Through

    async def __call__(
        self, messages: Sequence[Message], tools: Sequence[ToolSpec] = (), *, attempt: int = 0
    ) -> Message:
        return await self.through(lambda: self.model(messages, tools, attempt=attempt))


class _Filler(_Consulted):
    async def fill(self, messages: Sequence[Message], form: Form[Any]) -> Message:
        return await self.through(lambda: cast(FormFiller, self.model).fill(messages, form))


def consulted(model: Chat, through: Through) -> Chat:
    """Return a model that can do what `model` can, and makes each request by way of `through`."""
    return (_Filler if isinstance(model, FormFiller) else _Consulted)(model, through)


def on_this_loop(model: Chat) -> Chat:
    """Return a model that makes its requests on the running event loop, whichever loop asks it."""
    loop = asyncio.get_running_loop()

    async def request(ask: Callable[[], Awaitable[Message]]) -> Message:
        return await ask()

    return consulted(
        model, lambda ask: asyncio.wrap_future(asyncio.run_coroutine_threadsafe(request(ask), loop))
    )
