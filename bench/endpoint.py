"""An OpenAI-compatible server on loopback, for tests and measurements. No model is behind it.

    with Server(Sampler(), latency=0.1) as server:
        lgbench("run", *server.overrides, ...)

A speaker maps a request to the assistant's message, or to a `Fault`. `server.faults` come first.
"""

import asyncio
import json
import random
import re
import threading
import uuid
from collections import Counter, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from time import monotonic
from typing import Any, Self

import msgspec
from aiohttp import web

from lgbench.harness.models import judge, preflight
from lgbench.harness.models.screen import stepwise, whole

Json = dict[str, Any]

STOP = "###STOP###"


@dataclass(frozen=True)
class Fault:
    """An answer other than a completion, after `delay` seconds. With no status, the connection is cut."""

    status: int = 0
    body: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    delay: float = 0.0


Speaker = Callable[[Json], Json | Fault]


def says(text: str) -> Json:
    return {"role": "assistant", "content": text}


def ends(message: Json, reason: str | None, **fields: Any) -> Fault:
    """Return a whole response, with this finish reason and any other `fields`."""
    choice = {"index": 0, "message": message, "finish_reason": reason}
    return Fault(200, json.dumps({"choices": [choice]} | fields), {"Content-Type": "application/json"})


def calls(*made: tuple[str, Any]) -> Json:
    """Each call is a tool and its arguments. Arguments that are text are sent as they are."""
    functions = [{"name": n, "arguments": a if isinstance(a, str) else json.dumps(a)} for n, a in made]
    wrapped = [{"id": f"call_{i}", "type": "function", "function": f} for i, f in enumerate(functions)]
    return {"role": "assistant", "content": None, "tool_calls": wrapped}


def role_of(request: Json) -> str:
    """Return the role that a request is for: `screen`, `preflight`, `user` (τ²'s simulator) or `agent`."""
    system = request["messages"][0]["content"] or ""
    if system in (whole.PROMPT, stepwise.PROMPT, stepwise.AMOUNT_PROMPT):
        return "screen"
    if any(tool["function"]["name"] == preflight.TOOL.name for tool in request.get("tools", ())):
        return "preflight"
    return "user" if "<scenario>" in system else "agent"


def _most_favourable(system: str, asked: str) -> str:
    """Return the answer of a screen that gives consent, and takes the first option of every question."""
    if system == whole.PROMPT:
        answers = {question["key"]: question["options"][0] for question in json.loads(asked)["questions"]}
        return json.dumps({"amount": None, "consent": True, "answers": answers})
    if system == stepwise.AMOUNT_PROMPT:
        return '{"amount": null}'
    options = re.search(r"OPTION is one of (\[.*\])\.$", asked)
    return json.dumps({"answer": json.loads(options[1])[0]}) if options else "Yes"


def obliging(speaker: Speaker) -> Speaker:
    """Wrap a speaker so that it passes the preflight, gives every consent and finds no fault."""

    def speak(request: Json) -> Json | Fault:
        role = role_of(request)
        if role == "preflight":
            return calls((preflight.TOOL.name, {"parcel_id": "P-1042"}))
        if role == "screen":
            return says(
                _most_favourable(request["messages"][0]["content"], request["messages"][-1]["content"])
            )
        if request["messages"][0]["content"] == judge.POLICY_PROMPT:
            return says('{"flagged": false}')
        if request["messages"][0]["content"] == judge.ASSERTIONS_PROMPT:
            numbers = json.loads(request["messages"][1]["content"])["assertions"]
            return says(json.dumps({"verdicts": [{"number": int(n), "met": True} for n in numbers]}))
        return speaker(request)

    return speak


def _turns_taken(request: Json) -> int:
    return sum(message["role"] == "assistant" for message in request["messages"])


@dataclass(frozen=True)
class Sampler:
    """Talks and calls tools at random. If `seeded`, a request always gets the same answer.

    The user stops after `turns` turns.
    """

    seeded: bool = False
    turns: int = 3

    def __call__(self, request: Json) -> Json:
        rng = random.Random(json.dumps(request, sort_keys=True) if self.seeded else None)
        if role_of(request) == "user":
            return says(STOP if _turns_taken(request) >= self.turns else f"Yes, {rng.getrandbits(40):x}.")
        if not request.get("tools") or rng.random() < 0.6:
            return says(f"Shall I go on with {rng.getrandbits(40):x}?")
        tool = rng.choice(request["tools"])["function"]
        args = {name: f"x{rng.randrange(99)}" for name in tool["parameters"].get("required", ())}
        return calls((tool["name"], args))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.replace("\\n", " ")))


def as_reply(message: Json) -> Json:
    if made := message.get("tool_calls"):
        return calls(*((call["name"], call["arguments"]) for call in made))
    return says(message.get("content") or "...")


class Recorded:
    """Plays both sides of τ² results' conversations, going on with the next turn whatever a tool answers.

    The user's scenario picks the conversation with the most similar one. The user's turns end in its number,
    which is how the agent's side finds it.
    """

    def __init__(self, runs: Iterable[Json]) -> None:
        self._turns: list[dict[str, list[Json]]] = []
        self._scenarios: list[set[str]] = []
        self._find = cache(self._most_similar)
        for results in runs:
            scenarios = {task["id"]: task["user_scenario"] for task in results["tasks"]}
            for simulation in results["simulations"]:
                said = simulation["messages"]
                agent, user = ([as_reply(m) for m in said if m["role"] == r] for r in ("assistant", "user"))
                self._turns.append({"agent": agent, "user": user})
                scenario = json.dumps(scenarios[simulation["task_id"]], ensure_ascii=False)
                self._scenarios.append(_words(scenario))

    def _most_similar(self, prompt: str) -> int:
        words = _words(prompt.rpartition("<scenario>")[2])
        similarity = [len(words & theirs) / len(words | theirs) for theirs in self._scenarios]
        return similarity.index(max(similarity))

    def __call__(self, request: Json) -> Json:
        role, messages = role_of(request), request["messages"]
        if role == "user":
            number = self._find(messages[0]["content"])
        else:
            first = next(message["content"] for message in messages if message["role"] == "user")
            number = int(first.rpartition("#")[2])
        turns, taken = self._turns[number][role], _turns_taken(request)
        if taken >= len(turns):
            return says(STOP if role == "user" else "Is there anything else?")
        turn = turns[taken]
        return says(f"{turn['content']} #{number}") if role == "user" and turn["content"] else turn


class Server:
    """Serves from a thread. A token is taken to be four bytes.

    `counts` has the requests of each role, and the prompt and completion tokens. With `keep`, `requests` has
    each request, with its `authorization` header. `arrivals` has the time of each.
    It works on `slots` requests at once, and queues the rest. `pages` are its answers to GET, by path.
    """

    def __init__(
        self, speaker: Speaker, *, latency: float = 0.0, keep: bool = True, port: int = 0, slots: int = 10**6
    ) -> None:
        self.pages: dict[str, Any] = {}
        self._slots = asyncio.Semaphore(slots)
        self.speaker, self.latency = speaker, latency
        self.faults: deque[Fault] = deque()
        self.requests: list[Json] = []
        self.arrivals: list[float] = []
        self.counts: Counter[str] = Counter()
        self.most_in_flight = self._in_flight = 0
        self._keep, self._port = keep, port
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        app = web.Application(client_max_size=64 << 20)
        app.router.add_post("/v1/chat/completions", self._handle)
        app.router.add_post("/v1/openai/deployments/{name}/chat/completions", self._handle)  # Azure's
        app.router.add_get("/{path:.*}", self._page)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._port}/v1"

    @property
    def overrides(self) -> list[str]:
        return ["model=endpoint", "model.name=loopback", f"model.api_base={self.url}"]

    def __enter__(self) -> Self:
        self._loop.run_until_complete(self._runner.setup())
        site = web.TCPSite(self._runner, "127.0.0.1", self._port, backlog=1024)
        self._loop.run_until_complete(site.start())
        self._port = self._runner.addresses[0][1]
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _page(self, http: web.Request) -> web.Response:
        page = self.pages.get(http.path)
        return web.json_response(page() if callable(page) else page, status=404 if page is None else 200)

    async def _handle(self, http: web.Request) -> web.Response:
        body = await http.read()
        request = msgspec.json.decode(body)
        self.arrivals.append(monotonic())
        self.counts[role_of(request)] += 1
        answer = self.faults.popleft() if self.faults else self.speaker(request)
        if self._keep:
            self.requests.append(request | {"authorization": http.headers.get("Authorization", "")})
        self._in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self._in_flight)
        try:
            async with self._slots:
                await asyncio.sleep(answer.delay if isinstance(answer, Fault) else self.latency)
        finally:
            self._in_flight -= 1
        if isinstance(answer, Fault):
            if not answer.status and http.transport:
                http.transport.abort()
            return web.Response(status=answer.status or 500, text=answer.body, headers=answer.headers)
        tokens = {"prompt_tokens": len(body) // 4, "completion_tokens": len(json.dumps(answer)) // 4}
        self.counts.update(tokens)
        ending = "tool_calls" if answer.get("tool_calls") else "stop"
        return web.json_response(
            {
                "id": f"chatcmpl-{uuid.uuid4().hex}",
                "object": "chat.completion",
                "created": 0,
                "model": request["model"],
                "choices": [{"index": 0, "message": answer, "finish_reason": ending}],
                "usage": tokens | {"total_tokens": sum(tokens.values())},
            }
        )
