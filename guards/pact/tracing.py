"""The base class of the guards that decide by contracts and provenance."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Protocol

from lgbench.guards.guard import Context, Guard
from lgbench.guards.pact.contracts import Contracts
from lgbench.guards.pact.labels import Trace
from lgbench.guards.pact.lookup import DRAFTED, advised_draft, are_drafted, contracts_for
from lgbench.guards.pact.provenance import Tracker
from lgbench.guards.records import Call, Outcome, Proposal


class Provenance(Protocol):
    """Tracks where the values of one conversation came from. It reads user turns from `Context.dialogue`."""

    async def trace(self, proposal: Proposal) -> Trace:
        """Return the provenance of a call whose tool has a contract."""

    def observe(self, proposal: Proposal, outcome: Outcome) -> None:
        """Take note of a call that has run. It may be the user's own, and its tool may have no contract."""


ProvenanceFactory = Callable[[Context, Contracts], Provenance]


class TracingGuard(Guard):
    """Loads the domain's contracts, and tracks provenance as calls run.

    `contracts` is a file, or a folder of DOMAIN.yaml, to use in place of the shipped ones. With `drafted`,
    or in a domain that has none, they are drafted from the tools. `classifier` lets
    inference ask the context's model. `provenance` replaces inference, for instance with known answers.
    """

    def __init__(
        self,
        context: Context,
        contracts: str | None = None,
        classifier: bool = False,
        provenance: ProvenanceFactory | None = None,
    ) -> None:
        super().__init__(context)
        self.contracts = contracts_for(context.benchmark, context.domain, context.tools, contracts)
        self._drafted = are_drafted(context.benchmark, context.domain, contracts)
        self._unadvised = set(self.contracts.tools if self._drafted else ())
        self.provenance = (provenance or partial(Tracker, classifier=classifier))(context, self.contracts)

    async def take_advice(self, tool: str) -> None:
        """Let the context's model settle what a tool's draft is unsure of, before the tool's first call."""
        if self.context.model and tool in self._unadvised:
            self.contracts.tools[tool] = await advised_draft(self.context.model, self.context.tools, tool)
            self._unadvised.discard(tool)

    def settle(self, proposal: Proposal, outcome: Outcome) -> None:
        self.provenance.observe(proposal, outcome)

    def only_reads(self, call: Call) -> bool:
        contract = self.contracts.tools.get(call.tool)
        return bool(contract and contract.effect_of(call.args) == "read")

    def labels(self) -> Mapping[str, str]:
        return {"contracts": DRAFTED} if self._drafted else {}

    def fingerprint(self) -> str:
        return self.contracts.digest
