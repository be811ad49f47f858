"""Asks one model for a reply. It retries what the server may recover from, and mends what it refuses."""

import asyncio
import math
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from email.utils import mktime_tz, parsedate_tz
from functools import reduce
from typing import Any

import tenacity

from lgbench.conf.models import ModelConfig
from lgbench.guards.errors import ContextOverflow, ModelFailure, Unavailable
from lgbench.guards.records import Message, ToolSpec, Usage
from lgbench.harness.models import dialects, wire
from lgbench.harness.models.config import KEYS, sampling_of
from lgbench.harness.models.dialects import Mend, Request
from lgbench.harness.models.faults import LOST, MODELS_OWN, TIMED_OUT, UNREACHABLE, Fault, classify
from lgbench.harness.models.inquiry import Facts, Inquiry, short_name
from lgbench.harness.models.load import Load, Ticket
from lgbench.harness.models.prices import configured_price
from lgbench.harness.models.secrets import Secrets
from lgbench.harness.models.servers.process import Server
from lgbench.harness.models.transport import Direct, Hosted, Reply, Transport
from lgbench.harness.store.hidden import shown_address

_LONGEST_BACKOFF = 60.0
_LONGEST_WAIT = 900.0
_FIRST_CONTACT_RETRIES = 2
_CAUSES = {Fault.OVERFLOW: "maximum context length exceeded", Fault.UNPARSED_CALL: "error parsing tool call"}


def model_failure(message: str) -> ModelFailure:
    """Return the exception for a model's own failure. Its message, which may be a stored one, says which."""
    return (ContextOverflow if classify(400, message) is Fault.OVERFLOW else ModelFailure)(message)


def _retry_after(headers: Mapping[str, str]) -> float:
    """Return the seconds to wait. The Retry-After header gives either seconds or a date."""
    value = headers.get("retry-after", "")
    try:
        date = parsedate_tz(value)
        seconds = mktime_tz(date) - time.time() if date else float(value)
    except (ValueError, OverflowError):
        return 0.0
    return seconds if math.isfinite(seconds) else 0.0


class _Refused(Exception):
    """The server would not take a request, and `mend` may help."""

    def __init__(self, mend: Mend, explanation: str) -> None:
        super().__init__(explanation)
        self.mend = mend


class Endpoint:
    """The client of one model. `loads` are by server, and keep at most `concurrency` requests in flight.

    `server` is given if we serve the model ourselves. It is started when a request needs it. `slots` is how
    many requests the server works on at once, if that is known.
    """

    def __init__(
        self,
        model: ModelConfig,
        secrets: Secrets,
        concurrency: int,
        loads: dict[str, Load],
        server: Server | None = None,
    ) -> None:
        self.model = model = replace(model, api_base=server.address) if server else model
        self.server, self.slots = server, server.slots if server else None
        self.secrets = secrets
        self._transport: Transport = Hosted(model) if model.provider else Direct(model)
        self._inquiry = Inquiry(model)
        place = model.api_base.rstrip("/") or f"{model.provider}/{model.name}"
        self._load = loads.setdefault(place, Load(concurrency, self._inquiry.finished))
        self._load.cap(self.slots or concurrency)
        self._mends: list[Mend] = []
        self._facts: Facts = {}
        self._confirm: Callable[[Facts], None] = lambda facts: None
        self._described, self._describing = False, asyncio.Lock()

    def __str__(self) -> str:
        return f"{self.model.name} at {shown_address(self.model.api_base) or self.model.provider}"

    async def close(self) -> None:
        await self._transport.close()
        await self._inquiry.aclose()

    async def describe(self, has_answered: bool = False) -> None:
        """Ask the server what it serves and how much it can take, unless it cannot have changed."""
        async with self._describing:
            if not (self._described or self.server):
                described = await self._inquiry.describe()
                self._described = described.reached or has_answered
                self._facts |= described.facts
                if described.slots:
                    self.slots = described.slots
                    self._load.cap(described.slots)

    def watch(self, confirm: Callable[[Facts], None], known: Facts) -> None:
        """Show `confirm` what is `known` of the model and what its server says, now and with each answer."""
        self._confirm, self._facts = confirm, self._facts | known
        confirm(self._facts)

    async def complete(
        self,
        role: str,
        conversation: Request,
        tools: Sequence[ToolSpec],
        seed: int,
        schema: dict[str, Any] | None = None,
        one_token: bool = False,
    ) -> tuple[Message, Usage]:
        """Return the reply and its usage. Raises `ModelFailure`, or `Unavailable` if the server failed.

        With `one_token`, a server that can do so gives only the first token, and the chances of others.
        """
        model, sampling = self.model, sampling_of(self.model, role)
        fields = {"model": model.name, "seed": seed} | conversation | wire.constraint(schema)
        first_token = dialects.first_token(model, sampling) if one_token else {}
        fields |= dialects.settings(model, sampling) | first_token
        request: Request = {key: value for key, value in fields.items() if value is not None}
        answer, cost, seconds = await self._request_with_mends(role, request)
        await self.describe(has_answered=True)
        self._facts |= {"answers as": short_name(answer.model)} if answer.model else {}
        self._confirm(self._facts)
        tokens = answer.usage or wire.Tokens()
        prompt, completion = tokens.prompt_tokens or 0, tokens.completion_tokens or 0
        cost = configured_price(model, prompt, completion) or cost
        finish = answer.finish(request.get("max_completion_tokens") or request.get("max_tokens"))
        finish = "stop" if first_token else finish
        seconds = round(answer.seconds or seconds, 3)
        usage = Usage(role, prompt, completion, cost, seconds, False, answer.cached_tokens, finish)
        return wire.message(answer, tools, f"call_{seed:x}_", model.name, finish), usage

    async def _request_with_mends(self, role: str, request: Request) -> tuple[wire.Completion, float, float]:
        """A mend is kept for later requests only once it has got an answer."""
        mends = list(self._mends)
        while True:
            try:
                mended = reduce(lambda each, mend: mend.apply(each), mends, request)
                answered = await self._request_with_retries(role, mended)
                break
            except _Refused as refusal:
                if refusal.mend in mends:
                    raise Unavailable(str(refusal)) from None
                mends.append(refusal.mend)
        for mend in mends:
            if mend not in self._mends:
                self._mends.append(mend)
                print(f"{self} refuses our usual request, so {mend.notice}.", file=sys.stderr)
        return answered

    async def _request_with_retries(
        self, role: str, request: Request
    ) -> tuple[wire.Completion, float, float]:
        load, wait, free = self._load, 0.0, False
        # Half of each back-off is fixed, and the other half is random.
        half: dict[str, Any] = {"multiplier": self.model.backoff / 2, "max": _LONGEST_BACKOFF / 2}
        backoff = tenacity.wait_exponential(**half) + tenacity.wait_random_exponential(**half)
        attempts = tenacity.AsyncRetrying(
            asyncio.sleep, retry=tenacity.retry_never, wait=lambda state: max(wait, 0) + backoff(state)
        )
        answers, silences, fault = load.answers, load.silences, Fault.OUTAGE
        async for attempt in attempts:
            # Being turned away uses up no retry while we can still send less, or while others get through.
            attempt.retry_state.attempt_number -= free or (fault is Fault.OVERLOAD and load.answers > answers)
            with attempt:
                answers = load.answers
                async with load.turn():
                    # Requests that wait behind a hung server do not each have to find that out.
                    silences = load.silences if load.answers > answers else silences
                    if load.silences - silences > self.model.retries:
                        raise Unavailable(self._explain(role, self._silence()))
                    reply, ticket = await self._send(request)
                    if reply.status == 200:
                        try:
                            answer = wire.completion(reply.body)
                            seconds = load.answered(ticket, self.model.timeout)
                            break
                        except wire.NoCompletion as error:
                            reply = Reply(error.status, str(error))
                    fault, wait = classify(reply.status, reply.body), _retry_after(reply.headers)
                    free = self._learn(fault, reply, ticket)
                self._raise_if_final(role, request, fault, reply, attempt.retry_state.attempt_number - free)
                # Retry-After applies to the whole client, so the other requests wait too.
                load.paused_until = max(load.paused_until, time.monotonic() + wait)
                raise tenacity.TryAgain
        return answer, reply.cost, seconds

    async def _send(self, request: Request) -> tuple[Reply, Ticket]:
        while (pause := self._load.paused_until - time.monotonic()) > 0:
            await asyncio.sleep(pause)
        if self.server:
            await self.server.start()
        reply, ticket = await self._load.send(self._transport.send(request), self.model.timeout)
        return reply or self._silence(), ticket

    def _silence(self) -> Reply:
        return Reply(TIMED_OUT, f"no answer in {self.model.timeout:g} s")

    def _learn(self, fault: Fault, reply: Reply, ticket: Ticket) -> bool:
        """Note what a failure says of the server. Returns whether our other requests may have caused it."""
        if fault in MODELS_OWN:
            self._load.answered(ticket, self.model.timeout)
        elif reply.status in (UNREACHABLE, LOST, 502, 503):
            self._described = False  # It may come back with other weights.
        if fault not in (Fault.OVERLOAD, Fault.CACHE_FULL):
            return False
        self._load.overloaded(ticket, silent=reply.status == TIMED_OUT, for_good=fault is Fault.CACHE_FULL)
        return ticket.company > 1

    def _raise_if_final(self, role: str, request: Request, fault: Fault, reply: Reply, attempts: int) -> None:
        """Raise the error for a failed request, unless it should be sent again as it is."""
        if fault in MODELS_OWN:
            error = self.secrets.clean_error(reply.body)
            raise model_failure(f"{self.model.name}: {_CAUSES[fault]}: {error}")
        # llama-server answers 500 when its chat template refuses a conversation.
        if reply.status in (400, 422, 500, 501) and (
            mend := dialects.mend_for(request, reply.body, refused=reply.status != 500)
        ):
            raise _Refused(mend, self._explain(role, reply))
        retries = self.model.retries
        if reply.status == UNREACHABLE and not self._load.answers:
            retries = min(retries, _FIRST_CONTACT_RETRIES)
        if fault is Fault.REFUSAL or attempts > retries or _retry_after(reply.headers) > _LONGEST_WAIT:
            raise Unavailable(self._explain(role, reply))

    def _explain(self, role: str, reply: Reply) -> str:
        key, model = KEYS[role], self.model
        variable = model.key_env or (model.provider and "the provider's usual variable")
        unkeyed = f"No key was sent: set {key}.key_env to the variable that holds this server's."
        refused = f"Check the key in {variable}." if variable else unkeyed
        start = "Start it with `lgbench serve`, add serve=true," if model.vllm.flags else "Start the server,"
        remedies = {
            UNREACHABLE: f"{start} or correct {key}.api_base.",
            TIMED_OUT: f"Raise {key}.timeout.",
            401: refused,
            403: refused,
            404: f"Check {key}.name and {key}.api_base, which usually ends in /v1.",
            429: "Check the account's quota.",
        }
        status = f"HTTP {reply.status}: " if reply.status > 0 else ""
        cause = self.secrets.clean_error(reply.body).rstrip(".")
        return f"{self}: {status}{cause}. {remedies.get(reply.status, '')}".rstrip()
