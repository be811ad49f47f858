"""An arm: its guard, the policy that it enforces, and the policy by which its violations are counted."""

from collections.abc import Collection, Iterable
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from lgbench.guards.engine.schemas import most_like
from lgbench.guards.errors import UserError
from lgbench.guards.feedback import Feedback
from lgbench.guards.guard import Context, GuardFactory
from lgbench.guards.lg import LeanGuard
from lgbench.harness.episode.policies import DEFAULT, READINGS, DomainInfo, chosen
from lgbench.harness.store.identity import portable

POLICY_GUARD = {"_target_": "lgbench.guards.lg.LeanGuard"}
_NO_GUARD = {"_target_": "lgbench.guards.basic.AllowAll"}


def _reads_policy(config: Any) -> bool:
    """Say whether a config has a LeanGuard that names no policy, or a user's class, which may use one."""
    if isinstance(config, list):
        return any(map(_reads_policy, config))
    if not isinstance(config, dict):
        return False
    target = config.get("_target_", "lgbench.")
    lean = target.endswith(".LeanGuard") and not config.get("policy")
    return lean or not target.startswith("lgbench.") or _reads_policy(list(config.values()))


@dataclass(frozen=True)
class Arm:
    """A guard, and what its denials tell the agent.

    Attributes:
        settings: The arm's config, as it goes into an episode's identity.
        without: The ids of the rules that the guard is to leave out.
        shadow: Whether denied calls run all the same.
        policy: What the guard enforces: a reading, such as `faithful`, or a Lean file.
        reference_policy: What counts violations, in the same terms. With None, the guard itself does.
        known_to_fit: A Lean file that is used in every domain, as a stored episode shows that it was.
    """

    name: str
    guard: GuardFactory
    feedback: Feedback = "plain"
    settings: dict[str, Any] = field(default_factory=dict)
    without: tuple[str, ...] = ()
    shadow: bool = False
    policy: str = DEFAULT
    reference_policy: str | None = None
    known_to_fit: str = ""

    def _guard_is(self, config: dict[str, str]) -> bool:
        return bool(portable(self.settings.get("guard")) == portable(config))

    @cached_property
    def by_policy(self) -> bool:
        """Whether the guard is a Lean policy, whole and with nothing beside it."""
        return self._guard_is(POLICY_GUARD) and not self.without

    @cached_property
    def reads_policy(self) -> bool:
        """Whether `policy` can affect the guard."""
        return "guard" not in self.settings or _reads_policy(self.settings["guard"])

    def under(self, policy: str, reference_policy: str) -> Self:
        """Return the arm with these policies. If its guard ignores `policy`, its episodes' ids do too."""
        policy = policy if self.reads_policy else reference_policy
        settings = {key: value for key, value in self.settings.items() if key != "policy"}
        settings |= {"policy": policy} if policy != reference_policy else {}
        return replace(self, settings=settings, policy=policy, reference_policy=reference_policy)

    def ablated(self, without: Collection[str], shadow: bool, *, rename: bool = True) -> Self:
        """Return the arm less these rules, or as a shadow. An arm with no guard stays as it is."""
        if self._guard_is(_NO_GUARD):
            return self
        rules = sorted(set(without))
        name = self.name + " shadow" * shadow + f" without {', '.join(rules)}" * bool(rules)
        settings = self.settings | {key: on for key, on in {"without": rules, "shadow": shadow}.items() if on}
        name = name if rename else self.name
        return replace(self, name=name, settings=settings, without=tuple(rules), shadow=shadow)

    def _chosen(self, choice: str, info: DomainInfo) -> str:
        return choice if choice == self.known_to_fit else chosen(choice, info)

    def policies(self, info: DomainInfo) -> tuple[str, str]:
        """Return the arm's policy and the reference policy. Where a choice has none, the domain's is used."""
        counted_by = self.reference_policy or DEFAULT
        reference = (counted_by != DEFAULT and self._chosen(counted_by, info)) or info.policy
        if self.policy == counted_by:
            return reference, reference
        return self._chosen(self.policy, info) or info.policy, reference

    def needs_reference(self, enforced: str, reference: str) -> bool:
        """Say whether, under these two policies, violations need a guard of their own to count them."""
        return bool(reference and self.reference_policy) and not (self.by_policy and enforced == reference)

    def fingerprints(self, info: DomainInfo) -> list[str]:
        """Return the versions of the guards of a domain's episodes. Raises `UserError` if one fails."""
        enforced, reference = self.policies(info)
        if self._guard_is(POLICY_GUARD) and not enforced and self.policy not in READINGS:
            raise UserError(
                f"policy={self.policy} is not about the tools of {info.domain}, which has no policy of its "
                "own. Leave that domain out."
            )
        guards = [self.guard(Context(info.benchmark, info.domain, enforced, without=self.without))]
        if self.needs_reference(enforced, reference):
            guards.append(LeanGuard(Context(info.benchmark, info.domain, reference)))
        found = [guard.fingerprint() for guard in guards]
        for guard in guards:
            guard.close()
        return found

    def check(self, domains: Iterable[DomainInfo]) -> None:
        """Raise `UserError` if a chosen policy, or a rule to leave out, is in none of the domains.

        It reads no more of `domains` than it must.
        """
        asked = {"reference_policy": self.reference_policy or DEFAULT, "policy": self.policy}
        unused = {key: choice for key, choice in asked.items() if choice != DEFAULT}
        rules: set[str] = set()
        seen: list[str] = []
        for info in domains if unused or self.without else ():
            seen.append(info.domain)
            unused = {key: choice for key, choice in unused.items() if not self._chosen(choice, info)}
            if self.without:
                context = Context(info.benchmark, info.domain, self.policies(info)[0])
                with closing(self.guard(context)) as guard:
                    rules.update(guard.rule_ids())
            if not unused and rules.issuperset(self.without):
                return
        where = ", ".join(dict.fromkeys(seen))
        for key, choice in unused.items() if seen else ():
            cause = "there is no such reading for" if choice in READINGS else "it is not about the tools of"
            raise UserError(f"{key}={choice}: {cause} {where}. Choose another policy or domain.")
        if seen:
            raise UserError(_unknown_rule(min(set(self.without) - rules), rules, where))


def _unknown_rule(rule: str, known: Collection[str], where: str) -> str:
    if not known:
        return f"arm.without={rule}: this guard lists no rules. Define `rule_ids` in its class to list them."
    short = [each for each in sorted(known) if each.rpartition(".")[2] == rule.rpartition(".")[2]]
    nearest = short[0] if short else most_like(rule, known)
    return f"arm.without={rule}: this guard has no such rule in {where}. The nearest is {nearest}."
