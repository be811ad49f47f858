"""Builds the guard that a user names: a policy, PACT contracts, a `Guard` class, or several of them."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from lgbench.guards.basic import AllOf
from lgbench.guards.errors import UserError
from lgbench.guards.guard import Context, Guard, GuardFactory
from lgbench.guards.lg import LeanGuard
from lgbench.guards.pact import contracts
from lgbench.guards.pact.guard import PactGuard
from lgbench.guards.pact.provenance import Tracker
from lgbench.guards.pact.tracing import TracingGuard

One = str | Path | GuardFactory
Choice = One | Sequence[One]

_CONTRACTS = (".yaml", ".yml", ".json")


def _factory(one: object) -> GuardFactory:
    if isinstance(one, str | os.PathLike):
        if (name := os.fspath(one)).lower().endswith(_CONTRACTS):
            return partial(PactGuard, contracts=name)
        return partial(LeanGuard, policy=name)
    if callable(one):
        return one
    raise UserError(f"{one!r:.100} is not a guard. Give a Lean file, a contracts file or a Guard class.")


def _is_ours(guard: Guard) -> bool:
    return type(guard) is LeanGuard or (type(guard) is PactGuard and type(guard.provenance) is Tracker)


class Chosen:
    """The chosen guard, and what is known of its needs.

    Attributes:
        guard: The guard, or all of them as one.
        self_contained: It is Lean policies only, which restore themselves and read no dialogue.
        ours: It is Lean policies and PACT only. They need no event loop.
        reads_results: It may read calls and their results from the dialogue.
        traces: It traces where values came from.
        policies: Its Lean policies.
        named_tools: The tools that its policies and contracts name.
    """

    def __init__(self, choice: Choice, context: Context, principal: str = "") -> None:
        several = isinstance(choice, Sequence) and not isinstance(choice, str)
        factories = [_factory(one) for one in (choice if several else [choice])]  # type: ignore[union-attr]
        if not factories:
            raise UserError("The list of guards is empty, so nothing would be guarded.")
        contracts.find.cache_clear()  # The user may have edited a file since this process last read it.
        parts = [_built(factory, context) for factory in factories]
        self.guard = parts[0] if len(parts) == 1 else AllOf(context, [partial(_same, part) for part in parts])
        self.self_contained = all(type(part) is LeanGuard for part in parts)
        self.ours = context.model is None and all(map(_is_ours, parts))
        self.reads_results = any(part.reads_results and not _is_ours(part) for part in parts)
        self.traces = any(isinstance(part, TracingGuard) for part in parts)
        self.policies = [part for part in parts if isinstance(part, LeanGuard)]
        self.named_tools: set[str] = set()
        for part in parts:
            if isinstance(part, LeanGuard):
                part.principal = principal or part.principal
                self.named_tools.update(tool.name for tool in part.policy.tools)
            elif isinstance(part, TracingGuard):
                self.named_tools.update(part.contracts.tools)


def _same(guard: Guard, context: Context) -> Guard:
    return guard


def _built(factory: GuardFactory, context: Context) -> Guard:
    try:
        guard = factory(context)
    except TypeError as error:
        raise UserError(
            f"{factory!r:.100} cannot be built from a context alone ({error}). Give it its settings with "
            "functools.partial."
        ) from error
    if not isinstance(guard, Guard):
        raise UserError(f"{factory!r:.100} gave {guard!r:.100}, which is not a Guard.")
    return guard
