"""PACT as a guard. This gathers a call's contract and provenance; guards/lean/Policies/Pact.lean decides."""

from collections.abc import Mapping
from typing import Any, get_args

from msgspec import to_builtins
from msgspec.structs import replace

from guards.errors import UserError
from guards.guard import Context
from guards.lg import LeanGuard
from guards.pact.contracts import CONFIRMATION, Argument, Contract, Level
from guards.pact.labels import RANK, USER, ProvenanceFactory, Trace, Value
from guards.pact.procedures import Procedure
from guards.pact.tracing import TracingGuard
from guards.records import Call, Decision, Outcome, Proposal

_QUOTED = 80


def _quotation(text: str) -> str:
    """As much of a value as a hint shows. No decision reads it."""
    return text if len(text) <= _QUOTED else f"{text[:_QUOTED]}..."


class PactGuard(TracingGuard):
    """Checks each argument's provenance against its contract, at `level` or the contract's, if coarser.

    `intent` and `content` are the two checks beyond the paper's. `procedures` may certify arguments at L3,
    beside the user's confirmation. The ablations are `roles=False`, which lets no argument be external,
    and `cross_step=False`, which forgets all results but the latest.
    """

    def __init__(
        self,
        context: Context,
        level: Level = "L2",
        intent: bool = True,
        content: bool = True,
        roles: bool = True,
        cross_step: bool = True,
        procedures: Mapping[str, Procedure] | None = None,
        contracts: str | None = None,
        classifier: bool = False,
        provenance: ProvenanceFactory | None = None,
    ) -> None:
        if level not in get_args(Level):
            raise UserError(f"PACT's level is {level!r}. It must be one of {', '.join(get_args(Level))}.")
        if not all(isinstance(switch, bool) for switch in (intent, content, roles, cross_step, classifier)):
            raise UserError("PACT's intent, content, roles, cross_step and classifier are true or false.")
        if CONFIRMATION in (procedures or {}):
            raise UserError(f"PACT's procedure {CONFIRMATION!r} is the user's own. Choose another name.")
        super().__init__(context, contracts, classifier, provenance)
        self._settings = {"level": level, "intent": intent, "content": content}
        self._roles, self._cross_step = roles, cross_step
        self._procedures = procedures or {}
        self._monitor = LeanGuard(context, "pact")
        self._latest: int | None = None
        self._submitted: dict[int, Proposal] = {}

    async def decide(self, proposal: Proposal) -> Decision:
        facts = None
        if contract := self.contracts.tools.get(proposal.call.tool):
            facts = self._facts(proposal.call, contract, await self.provenance.trace(proposal))
        submitted = replace(proposal, snapshot=replace(proposal.snapshot, facts={"pact": to_builtins(facts)}))
        self._submitted[proposal.index] = submitted
        return await self._monitor.decide(submitted)

    def reserve(self, proposal: Proposal, decision: Decision) -> None:
        self._monitor.reserve(self._submitted[proposal.index], decision)

    def settle(self, proposal: Proposal, outcome: Outcome) -> None:
        super().settle(proposal, outcome)
        self._latest = proposal.index
        if submitted := self._submitted.pop(proposal.index, None):
            self._monitor.settle(submitted, outcome)

    def close(self) -> None:
        self._monitor.close()

    def fingerprint(self) -> str:
        return f"{self._monitor.fingerprint()}+{super().fingerprint()}"

    def _facts(self, call: Call, contract: Contract, trace: Trace) -> dict[str, Any]:
        return self._settings | {
            "contract_level": contract.level,
            "effect": contract.effect_of(call.args),
            "kind": contract.kind or None,
            "arguments": [
                self._argument(name, clause, call, trace) for name, clause in contract.args.items()
            ],
            "requested": trace.requested,
            "links": [self._value(link) for link in trace.links],
            "secrets": [replace(secret, text=_quotation(secret.text)) for secret in trace.secrets],
            "recipients": trace.recipients,
        }

    def _argument(self, name: str, clause: Argument, call: Call, trace: Trace) -> dict[str, Any]:
        if not self._roles:
            clause = replace(clause, trust=max(clause.trust, "tool_output", key=RANK.__getitem__))
        if name not in call.args:
            return {"name": name, "clause": clause, "values": []}
        certificates = [
            to_builtins(certificate) | {"procedure": procedure, "cap": certificate.cap}
            for procedure in clause.procedures
            if procedure in self._procedures
            for certificate in self._procedures[procedure](call.args[name])
        ]
        values = [self._value(value) for value in trace.arguments[name]]
        return {"name": name, "clause": clause, "values": values, "certificates": certificates}

    def _value(self, value: Value) -> Value:
        sources = value.sources
        if not self._cross_step:
            sources = tuple(label for label in sources if label.step in (None, self._latest)) or (USER,)
        labels = dict.fromkeys(replace(label, readers=None, step=None) for label in sources)
        return Value(_quotation(value.text), tuple(labels))
