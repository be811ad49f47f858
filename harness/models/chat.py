"""One role's model as one episode sees it. Each reply is sampled once, and shared with the other arms."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from lgbench.guards.answers import Form, OneWord, insist
from lgbench.guards.digest import digest
from lgbench.guards.errors import ModelFailure, Unavailable, UnusableAnswer
from lgbench.guards.records import Message, ToolSpec, Usage
from lgbench.harness.models import wire
from lgbench.harness.models.cache import Response, Responses
from lgbench.harness.models.config import missing_role_error, sampling_of
from lgbench.harness.models.endpoint import Endpoint, model_failure
from lgbench.harness.models.faults import MODELS_OWN, classify
from lgbench.harness.models.preflight import check_tool_calling

_TRIES_OF_USER = 4


@dataclass
class Preflight:
    """The models whose tool calling is still to be tested."""

    untested: set[Endpoint] = field(default_factory=set)
    _testing: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def test(self, endpoint: Endpoint, role: str) -> None:
        async with self._testing:
            if endpoint in self.untested:
                await check_tool_calling(endpoint, role)
                self.untested.remove(endpoint)


@dataclass
class RoleModel:
    """The model of one role. `identity` is a digest of the role and of all that affects its replies."""

    endpoint: Endpoint
    responses: Responses
    preflight: Preflight
    identity: str


@dataclass
class RoleChat:
    """A `Chat`. Episodes with the same `scope`, `owner` and `seed` get the same reply to the same request.

    Each reply adds to `usage`, and also to `fresh` if it was sampled just now. It is `shared` if another
    `payer` asked first.
    """

    role: str
    connected: RoleModel | None
    scope: str
    owner: str | None
    payer: str
    seed: int
    usage: list[Usage]
    fresh: list[Usage] = field(default_factory=list)
    _asked: set[str] = field(default_factory=set)
    _latest: Usage = field(init=False)

    def __bool__(self) -> bool:
        """Whether any model has this role."""
        return self.connected is not None

    @property
    def _model(self) -> RoleModel:
        if self.connected is None:
            raise missing_role_error(self.role)
        return self.connected

    async def __call__(
        self, messages: Sequence[Message], tools: Sequence[ToolSpec] = (), *, attempt: int = 0
    ) -> Message:
        async def sample(seed: int) -> Message:
            if tools:
                await self._model.preflight.test(self._model.endpoint, self.role)
            for offset in range(_TRIES_OF_USER):
                reply = await self._complete(conversation, tools, seed + offset)
                if self._is_reply(reply):
                    return reply
            advice = "Raise its max_tokens, or turn its thinking off."
            if reply.truncated:
                raise ModelFailure(f"its reply was cut off, {_TRIES_OF_USER} times. {advice}")
            endpoint = self._model.endpoint
            raise Unavailable(
                f"{endpoint}: the user simulator said nothing, {_TRIES_OF_USER} times. {advice}"
            )

        conversation = self._conversation(messages, tools)
        return await self._shared(conversation, attempt, sample, self._is_reply)

    async def fill(self, messages: Sequence[Message], form: Form[Any]) -> Message:
        """Return a reply that `form` accepts. No other is stored, so a resumed run asks again."""

        async def sample(seed: int) -> Message:
            async def constrained(
                messages: Sequence[Message], tools: Sequence[ToolSpec] = (), *, attempt: int = 0
            ) -> Message:
                one_token = isinstance(form, OneWord) and not attempt
                conversation, schema = self._conversation(messages), None if one_token else form.schema
                return await self._complete(conversation, (), seed + attempt, schema, one_token)

            try:
                return await insist(constrained, messages, form)
            except (UnusableAnswer, ModelFailure) as error:
                raise UnusableAnswer(f"The {self.role} model, {self._model.endpoint}: {error}") from None

        # At temperature 0, a guard's question of one word has the same answer in every episode.
        fixed = self.role == "guard" and sampling_of(self._model.endpoint.model, self.role).temperature == 0
        run_wide = fixed and isinstance(form, OneWord)
        return await self._shared(self._conversation(messages), 0, sample, form.accepts, run_wide)

    def _is_reply(self, reply: Message) -> bool:
        """A simulated user who is silent or cut off has not replied, even with a word that means stop."""
        return self.role != "user" or (not reply.truncated and bool(reply.calls or reply.text.strip()))

    def _conversation(self, messages: Sequence[Message], tools: Sequence[ToolSpec] = ()) -> dict[str, Any]:
        return wire.conversation(messages, tools, self._model.endpoint.model.name)

    async def _complete(
        self,
        conversation: dict[str, Any],
        tools: Sequence[ToolSpec],
        seed: int,
        schema: dict[str, Any] | None = None,
        one_token: bool = False,
    ) -> Message:
        endpoint = self._model.endpoint
        reply, usage = await endpoint.complete(self.role, conversation, tools, seed, schema, one_token)
        self.usage.append(usage)
        self.fresh.append(usage)
        self._latest = usage
        return reply

    async def _shared(
        self,
        conversation: dict[str, Any],
        attempt: int,
        sample: Callable[[int], Awaitable[Message]],
        usable: Callable[[Message], bool],
        run_wide: bool = False,
    ) -> Message:
        """Return the stored reply, or else `sample` one. Of failures, only the agent's own are stored."""
        model = self._model
        scope, seed, payer = self.scope, self.seed, self.payer
        if run_wide:
            scope, seed, payer = "questions", 0, f"{scope} {payer}"
        key = digest([scope, self.owner, seed, model.identity, attempt, conversation])
        sampled = False

        async def respond() -> Response:
            nonlocal sampled
            try:
                # The seed comes from the key, or independent arms would sample the same replies.
                reply = await sample(int(key, 16) % 2**30)
            except ModelFailure as failure:
                if self.role != "agent":
                    raise
                return Response(Message("assistant"), Usage(self.role, finish="error"), payer, str(failure))
            sampled = True
            return Response(reply, self._latest, payer)

        def is_sound(stored: Response) -> bool:
            """Release 0.1.0 also stored useless answers, and some faults of servers."""
            return classify(400, stored.failure) in MODELS_OWN if stored.failure else usable(stored.message)

        config = model.endpoint.model
        patience = config.timeout * (config.retries + 1)
        response = await model.responses.get(scope, key, respond, patience, is_sound)
        if not sampled:
            # An arm's guard and the reference guard may put the same question.
            shared = response.payer != payer or key in self._asked
            self.usage.append(replace(response.usage, shared=shared))
        self._asked.add(key)
        if response.failure:
            raise model_failure(response.failure)
        return response.message
