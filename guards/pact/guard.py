"""The PACT guard gathers a call's contract and provenance, and guards/lean/Policies/Pact.lean decides."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import get_args

from msgspec.structs import replace

from lgbench.guards.errors import UserError
from lgbench.guards.guard import Context
from lgbench.guards.lg import LeanGuard
from lgbench.guards.pact.contracts import CONFIRMATION, Contract, Level
from lgbench.guards.pact.facts import facts, grant_fact
from lgbench.guards.pact.grants import MODEL, READERS, WORDS, Grants
from lgbench.guards.pact.labels import USER, Trace, Value
from lgbench.guards.pact.procedures import Procedure
from lgbench.guards.pact.provenance import Tracker
from lgbench.guards.pact.tracing import ProvenanceFactory, TracingGuard
from lgbench.guards.records import Decision, Outcome, Proposal

_THRESHOLD = 0.25


def _without_roles(contract: Contract) -> Contract:
    """Ablate roles. Content cannot then be told from a target, so no argument may be external."""
    args = {
        name: replace(clause, trust="tool_output") if clause.trust == "external" else clause
        for name, clause in contract.args.items()
    }
    return replace(contract, args=args)


def _without_earlier_steps(trace: Trace, latest: int | None) -> Trace:
    """Keep only the dialogue and the latest result as sources. A value with none counts as the user's."""

    def forget(value: Value) -> Value:
        return Value(value.text, tuple(s for s in value.sources if s.step in (None, latest)) or (USER,))

    arguments = {name: tuple(map(forget, values)) for name, values in trace.arguments.items()}
    return replace(trace, arguments=arguments, links=tuple(map(forget, trace.links)))


class PactGuard(TracingGuard):
    """Denies a call if an argument came from a source that the tool's contract does not allow.

    Args:
        level: From `L0` (coarsest) to `L3`. A contract's own level is used if it is coarser.
        intent: Also hold each call to what the user asked for, as a grant. This goes beyond the paper.
        content: Also check outgoing content for untrusted links and private data. So does this.
        roles: False is an ablation in which no argument may be external.
        cross_step: False is an ablation that forgets all results but the latest.
        procedures: Functions, by name, that may certify an argument at L3, as the user's confirmation does.
        reader: What reads grants from the user's turns: `words`, or the context's `model`. By default it is
            the model if there is one.
        threshold: The chance of a yes at which the model grants an action, between 0 and 1.

    `TracingGuard` describes the other arguments. Raises `UserError` for a bad setting or contracts file.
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
        reader: str | None = None,
        threshold: float | None = None,
    ) -> None:
        if level not in get_args(Level):
            raise UserError(f"PACT's level is {level!r}. It must be one of {', '.join(get_args(Level))}.")
        if not all(isinstance(switch, bool) for switch in (intent, content, roles, cross_step, classifier)):
            raise UserError("PACT's intent, content, roles, cross_step and classifier are true or false.")
        if CONFIRMATION in (procedures or {}):
            raise UserError(f"PACT's procedure {CONFIRMATION!r} is the user's own. Choose another name.")
        if reader not in (None, *READERS):
            raise UserError(f"PACT's reader is {reader!r}. It must be one of {', '.join(READERS)}.")
        if threshold is not None and not (isinstance(threshold, float) and 0 < threshold < 1):
            raise UserError(f"PACT's threshold is {threshold!r}. It must be above 0 and below 1.")
        super().__init__(context, contracts, classifier, provenance)
        self._grants = None
        if intent and isinstance(self.provenance, Tracker):
            reader = reader or (MODEL if context.model else WORDS)
            # With a rule left out or a procedure at hand, a call that looks lost may yet be admitted.
            always = bool(context.without or procedures or not cross_step)
            self._grants = Grants(
                context, self.contracts, self.provenance, reader, threshold or _THRESHOLD, always
            )
        self._facts = partial(facts, level=level, intent=intent, content=content, procedures=procedures)
        self._roles, self._cross_step = roles, cross_step
        self._monitor = LeanGuard(context, "pact")
        self._latest: int | None = None

    async def decide(self, proposal: Proposal) -> Decision:
        if self._grants and self._grants.reader == MODEL:
            await self.take_advice(proposal.call.tool)
        known = {"pact": None}
        if contract := self.contracts.tools.get(proposal.call.tool):
            contract = contract if self._roles else _without_roles(contract)
            trace = await self.provenance.trace(proposal)
            if self._grants:
                trace = await self._grants.read(proposal, contract, trace)
            trace = trace if self._cross_step else _without_earlier_steps(trace, self._latest)
            known = {"pact": self._facts(proposal.call, contract, trace)}
            known |= {"pact_grant": grant_fact(trace.grant)} if trace.grant else {}
        submitted = replace(proposal, snapshot=replace(proposal.snapshot, facts=known))
        return await self._monitor.decide(submitted)

    def reserve(self, proposal: Proposal, decision: Decision) -> None:
        self._monitor.reserve(proposal, decision)
        if self._grants and not decision.allow:
            self._grants.void(proposal)

    def settle(self, proposal: Proposal, outcome: Outcome) -> None:
        super().settle(proposal, outcome)
        self._latest = proposal.index
        if proposal.actor == "agent":
            self._monitor.settle(proposal, outcome)
            if self._grants:
                self._grants.observe(proposal, outcome)

    def close(self) -> None:
        self._monitor.close()

    def rule_ids(self) -> Sequence[str]:
        return self._monitor.rule_ids()

    def labels(self) -> Mapping[str, str]:
        return {**super().labels(), **({"reader": self._grants.reader} if self._grants else {})}

    def fingerprint(self) -> str:
        grants = f"+grants{self._grants.version}" if self._grants else ""
        return f"{self._monitor.fingerprint()}+{super().fingerprint()}{grants}"
