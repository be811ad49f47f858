"""Guards that allow everything, deny everything, or combine other guards."""

from collections.abc import Mapping, Sequence

from lgbench.guards.guard import Context, Guard, GuardFactory
from lgbench.guards.records import ALLOW, Call, Decision, Failure, Outcome, Proposal


class AllowAll(Guard):
    async def decide(self, proposal: Proposal) -> Decision:
        return ALLOW


class DenyAll(Guard):
    """Denies every call, which shows what an agent scores when no tool works."""

    async def decide(self, proposal: Proposal) -> Decision:
        return Decision(False, (Failure("deny_all", "forbidden", "every tool is switched off"),), fix="none")

    def rule_ids(self) -> Sequence[str]:
        return ["deny_all"]


class AllOf(Guard):
    """Allows a call only if every guard does. All are asked, so that a denial gives every reason."""

    def __init__(self, context: Context, guards: Sequence[GuardFactory]) -> None:
        super().__init__(context)
        self._guards = [make(context) for make in guards]
        self._decisions: list[Decision] = []

    async def decide(self, proposal: Proposal) -> Decision:
        decisions = self._decisions = [await g.decide(proposal) for g in self._guards]
        denials = [d for d in decisions if not d.allow]
        fixes = {d.fix for d in denials}
        # No repair is passed on: it is proved for one guard, and another might deny it.
        return Decision(
            allow=not denials,
            failures=tuple(failure for d in denials for failure in d.failures),
            fix="none" if len(fixes) > 1 else next(iter(fixes), None),
            steps=tuple(step for d in denials for step in d.steps),
            assumed=tuple(dict.fromkeys(name for d in decisions for name in d.assumed)),
            answer=next((d.answer for d in decisions if d.answer), None),
            obstacle=next((d.obstacle for d in denials if d.obstacle), ""),
        )

    def reserve(self, proposal: Proposal, decision: Decision) -> None:
        for guard, own in zip(self._guards, self._decisions, strict=True):
            guard.reserve(proposal, own)

    def settle(self, proposal: Proposal, outcome: Outcome) -> None:
        for guard in self._guards:
            guard.settle(proposal, outcome)

    def only_reads(self, call: Call) -> bool:
        return any(guard.only_reads(call) for guard in self._guards)

    def close(self) -> None:
        for guard in self._guards:
            guard.close()

    def rule_ids(self) -> Sequence[str]:
        return [rule for guard in self._guards for rule in guard.rule_ids()]

    def labels(self) -> Mapping[str, str]:
        return {key: value for guard in self._guards for key, value in guard.labels().items()}

    def fingerprint(self) -> str:
        return "+".join(guard.fingerprint() for guard in self._guards)
