"""`Toolbox` puts a guard in front of Python functions, for use in your own agent."""

import asyncio
import copy
import functools
import inspect
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, Self

import msgspec

from lgbench.guards.errors import GuardError, UserError
from lgbench.guards.feedback import Feedback
from lgbench.guards.guard import Chat
from lgbench.guards.hosts.admission import Facts, People
from lgbench.guards.hosts.callers import Caller, awaited, in_thread, is_async, is_pending, running_loop
from lgbench.guards.hosts.choice import Choice
from lgbench.guards.hosts.effects import Effect, NoEffect, as_text, failure
from lgbench.guards.hosts.host import Denied, Host
from lgbench.guards.hosts.signatures import defaults, specification
from lgbench.guards.lg import USER
from lgbench.guards.records import Answer, Call, Message, Proposal, Question

Tool = Callable[..., Any]
Confirm = Callable[[Call], bool | Awaitable[bool]]
Arguments = Mapping[str, Any] | str

_TEXTS = (str, list, tuple, dict)


class Toolbox(Mapping[str, Tool]):
    """Maps the names of one conversation's tools to guarded versions of them.

    `toolbox[name]` has the signature of the function, plain or async. It raises `Denied` if the guard denies
    the call, and `GuardError` if no decision could be made. Threads and tasks may share a toolbox: calls are
    decided one at a time, and run concurrently. Each callback may be plain or async.

    Args:
        policy: The guard: a Lean file, a built-in policy's name, a file of PACT contracts, a `Guard` class or
            a `functools.partial` of one. With a list of these, a call needs them all.
        tools: Functions, or a mapping from names to functions.
        facts: Returns what your backend knows about a call, for the policy to read.
        confirm: Asks the user to approve a call. Only `True` approves. `approvers` ask others, by name.
        ask: Returns the option that answers one of the policy's questions.
        journal: A file. A new toolbox with the same file carries on from it, even after a crash.
        feedback: How much a denial says: `plain`, `rules` or `repair`.
        shadow: Judge each call, but ask nobody and let denied calls run. Each denial is logged as a warning.
        instructions: The operator's instructions to the agent, for guards that read them.
        model: A chat model, for guards that consult one.
        principal: Who the agent acts for, as the policy's `perPrincipal` sees it.
        clock: Returns the time in seconds.

    Raises:
        UserError: The guard, the journal or a tool's signature cannot be used.
    """

    def __init__(
        self,
        policy: Choice,
        tools: Iterable[Tool] | Mapping[str, Tool],
        *,
        facts: Facts | None = None,
        confirm: Confirm | None = None,
        approvers: Mapping[str, Confirm] | None = None,
        ask: Callable[[Call, Question], str | Awaitable[str]] | None = None,
        journal: str | Path | None = None,
        feedback: Feedback = "repair",
        shadow: bool = False,
        instructions: str = "",
        model: Chat | None = None,
        principal: str = "",
        clock: Callable[[], float] = time.time,
    ) -> None:
        if model is not None and not callable(model):
            raise UserError(
                f"`model` must be an async function of (messages, tools) that gives a reply, not {model!r}."
            )
        self._tools = dict(tools) if isinstance(tools, Mapping) else _by_name(tools)
        self._defaults = {name: defaults(tool) for name, tool in self._tools.items()}
        self._guarded = {name: self._guard(name, tool) for name, tool in self._tools.items()}
        self._specifications = [specification(name, tool) for name, tool in self._tools.items()]
        self._ask, self._approvers = ask, {**(approvers or {}), USER: confirm}
        self._people = People(self._answer)
        self._host = Host(
            policy,
            tools=self._specifications,
            facts=facts,
            approvers=approvers or (),
            model=model,
            instructions=instructions,
            journal=journal,
            feedback=feedback,
            shadow=shadow,
            principal=principal,
            clock=clock,
        )
        # A guard sees the defaults as arguments. The operator wrote them, so the agent did not make them up.
        given = [v for each in self._defaults.values() for v in each.values() if isinstance(v, _TEXTS)]
        if self._host.chosen.traces and given:
            self.add_message("system", "\n".join(map(as_text, given)))

    def __getitem__(self, name: str) -> Tool:
        return self._guarded[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._guarded)

    def __len__(self) -> int:
        return len(self._guarded)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._host.close()

    def schemas(self) -> list[dict[str, Any]]:
        """Return the tools in the form of OpenAI's chat API, made from their signatures and docstrings."""
        return [{"type": "function", "function": msgspec.to_builtins(tool)} for tool in self._specifications]

    def add_message(self, role: Literal["system", "user", "assistant"], text: str) -> None:
        """Tell the guard of a turn of the dialogue. PACT trusts the user's turns and the system's.

        The toolbox sees calls and their results by itself. Raises `UserError` for any other role.
        """
        if role not in ("system", "user", "assistant") or not isinstance(text, str):
            raise UserError(
                f"A message has the role system, user or assistant, and a text, not {role!r:.50} and "
                f"{type(text).__name__}. The toolbox sees calls and their results by itself."
            )
        self._host.add_message(Message(role, text))

    def call(self, tool: str, args: Arguments) -> str:
        """Run a model's call, and return the result, the denial or the tool's error as text for the model.

        `args` may be the JSON text that the model wrote. Raises `GuardError` if no decision could be made,
        and `UserError` if the tool is async.
        """
        if is_async(self._tools.get(tool)):
            raise UserError(f"{tool} is async. Use `await toolbox.acall({tool!r}, args)`.")
        try:
            result = self._run(tool, _decoded(args), items_only=True)
            if is_pending(result) or inspect.isasyncgen(result):
                result = self._host.bridge.result(_completed(result))
            return as_text(list(result) if inspect.isgenerator(result) else result)
        except Exception as error:
            return _told(error)

    async def acall(self, tool: str, args: Arguments) -> str:
        """`call`, for async code. A plain tool runs in a thread, and goes on if the call is cancelled."""
        try:
            proposal = await self._admit(tool, _decoded(args))
            effect, function = self._effect(proposal, items_only=True)
            if _wraps_async(self._tools.get(tool)):
                return as_text(await _completed(effect.run(function)))
            return as_text(await _completed(await _run_in_thread(effect, function)))
        except Exception as error:
            return _told(error)

    def _guard(self, name: str, tool: Tool) -> Tool:
        signature, wraps_async = inspect.signature(tool), _wraps_async(tool)

        def named(args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
            signature.bind_partial(*args, **kwargs)
            return dict(zip(signature.parameters, args, strict=False)) | kwargs

        async def run_async(*args: Any, **kwargs: Any) -> Any:
            effect, function = self._effect(await self._admit(name, named(args, kwargs)))
            result = effect.run(function)
            return await result if inspect.isawaitable(result) else result

        def run(*args: Any, **kwargs: Any) -> Any:
            if wraps_async and running_loop():
                return run_async(*args, **kwargs)
            return self._run(name, named(args, kwargs))

        return functools.wraps(tool)(run_async if is_async(tool) else run)

    def _run(self, name: str, args: Arguments, items_only: bool = False) -> Any:
        host, call = self._host, self._call(name, args)
        host.check()
        admit = functools.partial(host.admit, call, people=self._people)
        proposal = host.bridge.run(admit, needs_loop=not host.chosen.ours)
        effect, function = self._effect(proposal, items_only)
        return effect.run(function)

    async def _admit(self, name: str, args: Arguments) -> Proposal:
        self._host.bridge.home = running_loop()
        return await self._host.admit(self._call(name, args), Caller(), self._people)

    def _call(self, name: str, args: Arguments) -> Call:
        # The guard sees what will run: defaults too, in a copy that no other thread can alter.
        if isinstance(args, Mapping):
            return Call(name, copy.deepcopy({**self._defaults.get(name, {}), **args}))
        return Call(name, {}, malformed=repr(args))

    def _effect(self, proposal: Proposal, items_only: bool = False) -> tuple[Effect, Callable[[], Any]]:
        def function() -> Any:
            if (name := proposal.call.tool) not in self._tools:
                raise NoEffect(f"there is no tool named {name!r}")
            return self._tools[name](**proposal.call.args)

        return Effect(functools.partial(self._host.settle, proposal), items_only=items_only), function

    async def _answer(
        self, approver: str, call: Call, questions: Sequence[Question], caller: Caller
    ) -> Answer:
        call, approves = copy.deepcopy(call), self._approvers.get(approver)
        evidence = {q.key: as_text(await caller.run(self._ask, call, q)) for q in questions if self._ask}
        return Answer(approves is not None and await caller.run(approves, call) is True, evidence)


def _by_name(tools: Iterable[Tool]) -> dict[str, Tool]:
    found: dict[str, Tool] = {}
    for tool in tools:
        if not hasattr(tool, "__name__") or found.setdefault(tool.__name__, tool) is not tool:
            raise UserError(f"{tool!r:.100} has no name of its own. Give the tools as a mapping, by name.")
    return found


def _wraps_async(tool: Tool | None) -> bool:
    """Whether a tool is async, or says with `functools.wraps` that it decorates an async function."""
    return tool is not None and is_async(inspect.unwrap(tool, stop=is_async))


def _decoded(args: Arguments) -> Arguments:
    if isinstance(args, str):
        with suppress(ValueError, RecursionError):
            return msgspec.json.decode(args.strip() or "{}", type=dict[str, Any])
    return args


def _told(error: Exception) -> str:
    """Return what the model is told of a denial or of a tool's error."""
    if isinstance(error, GuardError):
        raise error
    return str(error) if isinstance(error, Denied) else failure(error).text


async def _run_in_thread(effect: Effect, function: Callable[[], Any]) -> Any:
    def job() -> Any:
        result = effect.run(function)
        return list(result) if inspect.isgenerator(result) else result

    def abandon(done: Future[Any]) -> None:
        if done.cancelled():
            effect.fail(NoEffect("the call was cancelled before it started"))
        elif not done.exception() and inspect.iscoroutine(done.result()):
            done.result().close()
            effect.fail(asyncio.CancelledError())

    future = in_thread(job, daemon=False)
    try:
        return await asyncio.wrap_future(future)
    except asyncio.CancelledError:
        future.cancel()
        future.add_done_callback(abandon)
        raise


async def _completed(result: Any) -> Any:
    """Return what a result comes to. That of a generator is the list of its items."""
    result = await awaited(result)
    if inspect.isasyncgen(result):
        return [item async for item in result]
    return list(result) if inspect.isgenerator(result) else result
