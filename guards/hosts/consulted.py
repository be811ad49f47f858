"""Wraps a guard's model so that a host sees each of its replies."""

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
