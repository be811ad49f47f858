"""Runs τ²'s own tools on one episode's copy of the database."""

import ast
import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from lgbench.guards.records import Actor, Call, Outcome, Snapshot
from lgbench.harness.benchmarks.tau2.base import Domain
from lgbench.harness.benchmarks.tau2.rows import Table
from lgbench.harness.episode.endings import Unreadable

_ARITHMETIC = frozenset("0123456789+-*/(). ")
_MAX_BITS = 1 << 16
_MOST_READS = 2048
# By the class of the tools, which each package has its own of, and by the call.
_first_reads: dict[tuple[type, Actor, str, str], Outcome] = {}


def _is_too_large(expression: object) -> bool:
    """Whether the expression holds a power so large that the `calculate` tool might never return."""
    if not isinstance(expression, str) or "**" not in expression or not _ARITHMETIC.issuperset(expression):
        return False
    nodes = []
    with suppress(SyntaxError, RecursionError, MemoryError):
        nodes = list(ast.walk(ast.parse(expression.strip(), mode="eval")))
    for node in reversed(nodes):  # Inner powers come first, so each side is known to be cheap.
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow):
            with suppress(ArithmeticError, TypeError, RecursionError):
                base, power = (eval(ast.unparse(side), {}) for side in (node.left, node.right))
                if type(base) is type(power) is int and (base.bit_length() - 1) * power > _MAX_BITS:
                    return True
    return False


def _structured(text: str) -> Any:
    with suppress(ValueError):
        return json.loads(text)
    return None


class BrokenTask(Unreadable):
    """This τ² cannot set a task up, or cannot make its assertions."""


class World:
    """A τ² environment in a task's initial state, as a `Backend`. `env` is τ²'s own object.

    `variant` rebuilds the environment of a recorded run: see `Domain.variants`. Raises `BrokenTask`.
    """

    def __init__(self, domain: Domain, task: Any, **variant: bool) -> None:
        start = task.initial_state
        data = start and start.initialization_data
        self.domain = domain
        self.env = domain.environment(task, shared=not (data and data.agent_data), **variant)
        self._tables = [
            table for table in getattr(self.db, "__dict__", {}).values() if isinstance(table, Table)
        ]
        self._state: Any = None
        with self.following("initial_state"):
            self.env.set_state(data, start and start.initialization_actions, [])

    @property
    def db(self) -> Any:
        """The agent's side of the database. Outside `writing`, its rows are shared: do not change them."""
        return self.env.tools.db

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Any code that may change the state must run inside this context."""
        self._state = None
        self.domain.package.activate()
        for table in self._tables:
            table.writable = True
        try:
            yield
        finally:
            for table in self._tables:
                table.writable = False

    @contextmanager
    def following(self, part: str) -> Iterator[None]:
        """Runs a part of the task. Any error becomes `BrokenTask`, since it may be for another τ² version."""
        try:
            with self.writing():
                yield
        except Exception as error:
            raise BrokenTask(f"its task's {part} cannot be run on {self.domain.package} ({error})") from error

    def state(self) -> Any:
        """Returns a value that is equal for two worlds of a task exactly when τ²'s database hashes are."""
        if self._state is None:
            self._state = [table.changes() for table in self._tables] or self.domain.hashes(self.env)
        return self._state

    def snapshot(self, call: Call) -> Snapshot:
        self.domain.package.activate()
        return self.domain.snapshot(self.env, call)

    async def execute(self, call: Call, actor: Actor) -> Outcome:
        return self.run(call, actor)

    def run(self, call: Call, actor: Actor = "agent") -> Outcome:
        """Makes a call without asking any guard. A write that fails may still have changed the state."""
        if call.tool not in self.domain.writes:
            return self._read(call, actor)
        before = self.state()
        self.domain.before_write(self.env, call)
        with self.writing():
            outcome = self._respond(call, actor)
        return Outcome(outcome.text, outcome.error, self.state() != before, _structured(outcome.text))

    def _read(self, call: Call, actor: Actor) -> Outcome:
        """Until their first write, all of a domain's episodes get the same answer to the same call."""
        if not (self._tables and all(table.untouched for table in self._tables)):
            return self._respond(call, actor)
        key = type(self.env.tools), actor, call.tool, repr(call.args)
        if (outcome := _first_reads.get(key)) is None:
            if len(_first_reads) >= _MOST_READS:
                _first_reads.clear()
            outcome = _first_reads[key] = self._respond(call, actor)
        return outcome

    def _respond(self, call: Call, actor: Actor) -> Outcome:
        self.domain.package.activate()
        # Tools store ill-typed arguments unchecked, and pydantic warns each time that it meets one.
        with warnings.catch_warnings(action="ignore"):
            if call.tool == "calculate" and _is_too_large(call.args.get("expression")):
                return Outcome("Error: the result is out of range", error=True)
            return self.domain.respond(self.env, call, actor)
