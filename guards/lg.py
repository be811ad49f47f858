"""The LEANGUARD guard. The verified Lean engine makes all of its decisions."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from lgbench.guards.engine import client, custom, versions
from lgbench.guards.engine.client import Engine, Unreadable
from lgbench.guards.engine.protocol import Ask, Deny, Policy
from lgbench.guards.engine.session import Session
from lgbench.guards.errors import GuardError, UserError
from lgbench.guards.guard import Context, Guard, Screen, assume, refuse
from lgbench.guards.records import ALLOW, Answer, Decision, Failure, Outcome, Proposal, ToolSpec

USER = "user"


def policies() -> list[str]:
    """Return the names of the built-in policies."""
    return client.shared().policies()


def describe(policy: str) -> Policy:
    """Return the tools and rules of a built-in policy or a Lean file. Raises `UserError` if there is none."""
    return LeanGuard(Context(), policy).policy


class LeanGuard(Guard):
    """Sends a conversation's calls, facts, approvals and outcomes to the engine, and returns its verdicts.

    `policy` is a built-in name or the path of a Lean file, and defaults to the context's. `principal` and
    `session` are what a policy's scopes of those names see, and may be changed between calls.

    Raises `UserError` if the policy is unknown, does not build or fails `check_tools` on the context's tools,
    and `GuardError` if the engine fails.
    """

    def __init__(
        self,
        context: Context,
        policy: str | None = None,
        *,
        principal: str = "",
        session: str = "",
        engine: Engine | None = None,
    ) -> None:
        super().__init__(context)
        name = policy or context.policy
        if not name:
            where = f" for {context.domain}" if context.domain else ""
            raise UserError(
                f"{context.benchmark or 'This deployment'} has no Lean policy{where}. "
                "Give one with policy=FILE (--policy in a replay), or choose another arm."
            )
        self.principal = principal
        self.session = session
        self._file = file = custom.PolicyFile.read(name) if custom.is_file(name) else None
        if file:
            engine = client.shared(file.executable())
            name = engine.policies()[0]
        self._engine = engine or client.shared()
        self.policy = self._engine.describe(name)
        self.check_tools(context.tools)
        self._lookalikes = file.call_checks(self.policy) if file else None
        self._version = file.version if file else versions.of_built_in(name)
        without = [rule.id for rule in self.policy.rules if rule.id in context.without]
        source = {"file": str(file.path) if file else "", "version": self._version}
        self._monitor = Session(self._engine, name, context.journal, without, source)
        self._proposed: int | None = None
        self._running: set[int] = set()
        self._unused_approvals: list[str] = []

    def check_tools(self, tools: Mapping[str, ToolSpec]) -> None:
        """Raise `UserError` if a policy file uses an undeclared name, or misdescribes these tools."""
        if self._file:
            self._file.check(self.policy, tools)

    def facts(self, proposal: Proposal) -> Mapping[str, Any]:
        """Return the facts that the policy gets about a call. A subclass may override this."""
        return proposal.snapshot.facts

    async def decide(self, proposal: Proposal) -> Decision:
        reply = self.context.journal.replaying or self._propose(proposal)
        if reply is True:
            return ALLOW
        if isinstance(reply, Ask):
            return await self._ask(proposal, reply)
        return self._denial(proposal, reply)

    def reserve(self, proposal: Proposal, decision: Decision) -> None:
        if self.context.journal.replaying:
            return
        if proposal.index != self._proposed:
            raise GuardError(f"call {proposal.index} is not the one that was last decided")
        if not decision.allow:
            self._monitor.post(["force", self._now()])
        elif (reply := self._monitor.reserve(self._now())) is not True:
            rules = ", ".join(failure.rule for failure in self._engine.expect(reply, Deny).failures)
            raise GuardError(f"{proposal.call.tool} is no longer admitted, because of {rules}")
        self._proposed = None
        self._unused_approvals.clear()
        self._running.add(proposal.index)

    def settle(self, proposal: Proposal, outcome: Outcome) -> None:
        if self.context.journal.replaying:
            return
        if proposal.actor == "user":
            self._send_call("observe", proposal)
        elif proposal.index in self._running:
            self._running.remove(proposal.index)
        else:
            raise GuardError(f"call {proposal.index} has an outcome, but is not running")
        status = "success" if not outcome.error else "uncertain" if outcome.changed_state else "failure"
        settled = ["settle", self._now(), proposal.index, status]
        if outcome.value is not None and (result := self._result(proposal, outcome)):
            # A result that cannot be read is left out, and a rule that needs it then denies.
            with suppress(Unreadable):
                if self._lookalikes:
                    self._lookalikes.check_types(proposal.call, self._known_facts(proposal), result)
                self._monitor.send([*settled, result])
                return
        self._monitor.post([*settled, None])

    def approve(self, proposal: Proposal, approver: str = USER) -> None:
        """Record an approval that was given ahead of the call, and not through a screen."""
        self._propose(proposal)
        self._monitor.send(["approve", self._now(), approver])

    def revoke(self, proposal: Proposal, approver: str = USER) -> None:
        """Withdraw an unused approval of this call."""
        self._propose(proposal)
        self._monitor.send(["revoke", self._now(), approver])

    def close(self) -> None:
        self._monitor.close()

    def rule_ids(self) -> Sequence[str]:
        return [rule.id for rule in self.policy.rules]

    def fingerprint(self) -> str:
        return f"{self.policy.name}@{self._version}"

    def _now(self) -> int:
        return int(self.context.clock() * 1000)

    def _propose(self, proposal: Proposal) -> Any:
        # An approval from a screen is for one attempt. If that attempt did not run, it is withdrawn.
        while self._unused_approvals:
            self._monitor.post(["revoke", self._now(), self._unused_approvals.pop()])
        self._proposed = proposal.index
        return self._send_call("propose", proposal)

    def _send_call(self, tag: str, proposal: Proposal) -> Any:
        call, facts, revision = proposal.call, self._known_facts(proposal), proposal.snapshot.revision
        now, who = self._now(), (self.principal, self.session)
        try:
            if self._lookalikes:
                self._lookalikes.check_names(call, facts)
                self._lookalikes.check_types(call, facts)
            return self._monitor.send([tag, now, proposal.index, call.tool, call.args, facts, revision, *who])
        except Unreadable as error:
            # The engine denies a call whose arguments are not an object, and gives them as the reason.
            tool = call.tool[:200].encode(errors="backslashreplace").decode()
            return self._monitor.send([tag, now, proposal.index, tool, str(error), {}, "", *who])

    async def _ask(self, proposal: Proposal, ask: Ask) -> Decision:
        """Ask the user and then the other approvers, until one says no, and decide again."""
        tool, dialogue = self.policy.tool(proposal.call.tool), self.context.dialogue
        answers: dict[str, Answer] = {}
        if USER in ask.approvers or ask.questions:
            # One answer can make another question matter, so all are asked if any is.
            questions = tool.questions if tool and ask.questions else ()
            answers[USER] = await self.context.screen(proposal, questions, dialogue)
        for approver in ask.approvers:
            if approver != USER:
                answers[approver] = await self._screen_of(approver)(proposal, (), dialogue)
            if answers[approver].consent is not True:
                break
        if proposal.index != self._proposed:
            raise GuardError(f"another call was proposed while call {proposal.index} awaited consent")
        self._unused_approvals = [approver for approver, answer in answers.items() if answer.consent is True]
        for approver in self._unused_approvals:
            self._monitor.post(["approve", self._now(), approver])

        answer = answers.get(USER)
        assumed = [key for key in ask.questions if answer and key in answer.assumed]
        if any("consent" in answers[approver].assumed for approver in ask.approvers if approver in answers):
            assumed.insert(0, "consent")
        reply = self._monitor.send(["answer", self._now(), answer.evidence if answer else {}])
        if reply is True:
            return Decision(True, assumed=tuple(assumed), answer=answer)
        return self._denial(proposal, reply, tuple(assumed), answer)

    def _denial(
        self, proposal: Proposal, reply: Any, assumed: tuple[str, ...] = (), answer: Answer | None = None
    ) -> Decision:
        deny = reply if isinstance(reply, Deny) else self._engine.expect(reply, Deny)
        failures = deny.failures
        if proposal.snapshot.unknown and self._known_facts(proposal) is None:
            failures = _with_unchecked(failures, self.policy)
        if offers := deny.offers:
            offers = tuple(replace(offer, args=_ordered(offer.args, proposal.call.args)) for offer in offers)
        repair = None if deny.repair is None else offers[0].args
        return Decision(
            False,
            failures,
            deny.fix,
            repair,
            deny.steps,
            assumed,
            answer,
            offers,
            deny.earlier_calls,
            deny.obstacle,
        )

    def _known_facts(self, proposal: Proposal) -> Mapping[str, Any] | None:
        """Return None if the facts are unknown, so that reading even an optional one is an error."""
        facts = self.facts(proposal)
        return None if proposal.snapshot.unknown and not facts else facts

    def _screen_of(self, approver: str) -> Screen:
        """Return an approver's screen. One who is not configured says yes in an offline audit, else no."""
        return self.context.approvers.get(approver, assume if self.context.screen is assume else refuse)

    def _result(self, proposal: Proposal, outcome: Outcome) -> dict[str, Any]:
        if outcome.error or not isinstance(outcome.value, Mapping):
            return {}
        tool = self.policy.tool(proposal.call.tool)
        return {key: outcome.value[key] for key in tool.results if key in outcome.value} if tool else {}


def _ordered(args: dict[str, Any], like: Mapping[str, Any]) -> dict[str, Any]:
    """The engine sorts keys. The agent is shown them in its own order."""
    return {key: args[key] for key in (*like, *args) if key in args}


def _with_unchecked(failures: Sequence[Failure], policy: Policy) -> tuple[Failure, ...]:
    """Mark the failures that the facts of a call might have prevented, had they been known.

    They are the errors that are not about an argument, and every permit if one permit has such an error.
    """
    lacking = {f.rule for f in failures if f.error and not f.hint.partition(": ")[2].startswith("argument ")}
    permits = {rule.id for rule in policy.rules if rule.kind == "permit"}
    unchecked = lacking | permits if lacking & permits else lacking
    return tuple(replace(failure, unchecked=failure.rule in unchecked) for failure in failures)
