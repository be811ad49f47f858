"""Chooses the arm that judges each recording, with its policy and the reference policy."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from lgbench.guards.basic import AllowAll
from lgbench.guards.engine.custom import is_file
from lgbench.guards.guard import Context, Guard
from lgbench.guards.lg import LeanGuard
from lgbench.harness.episode.arm import POLICY_GUARD, Arm
from lgbench.harness.episode.policies import DEFAULT
from lgbench.harness.recordings.finder import Found


def by_policy(context: Context) -> Guard:
    return LeanGuard(context) if context.policy else AllowAll(context)


DEFAULT_ARM = Arm("lg", by_policy, "plain", {"name": "lg", "guard": POLICY_GUARD, "feedback": "plain"})


def _logged_arm(found: Found) -> dict[str, Any]:
    return dict((found.settings.get("identity") or {}).get("arm", {}))


def _logged_policies(found: Found) -> tuple[str, str]:
    """Return a log's two policies. Replays, and runs of release 0.1.0, call the reference one `policy`."""
    then = found.settings.get("config", {})
    reference = then.get("reference_policy") or then.get("policy", DEFAULT)
    return _logged_arm(found).get("policy", reference), reference


@dataclass
class Arms:
    """What was asked for. For a log of ours, what was not asked for is as it was in the run.

    `named` says that the user chose `arm` by name. `overrides` are Hydra's.
    """

    named: bool = False
    policy: str | None = None
    reference_policy: str | None = None
    config_dir: Path | None = None
    arm: Arm = DEFAULT_ARM
    overrides: tuple[str, ...] = ()
    _of_logs: dict[tuple[str, ...], Arm] = field(default_factory=dict)

    def _guard(self, found: Found) -> Arm:
        """If the benchmark has no policy, a log is judged by the guard that made it."""
        logged = found.logged
        if self.named or not logged or logged.policy or not logged.policy_hash:
            return self.arm
        then = _logged_arm(found)
        name, without = then.get("name", logged.arm), then.get("without", [])
        if (key := (name, *without)) not in self._of_logs:
            from lgbench.harness.run.config import compose
            from lgbench.harness.run.objects import arm_of

            cfg = compose([f"arm={name}", *self.overrides], self.config_dir)
            cfg.arm.without = without if cfg.arm.without is None else cfg.arm.without
            self._of_logs[key] = arm_of(cfg)
        return self._of_logs[key]

    def _under(self, arm: Arm, policy: str, reference: str) -> Arm:
        own, counted_by = (None if name == DEFAULT else name for name in (arm.policy, arm.reference_policy))
        return arm.under(self.policy or own or policy, self.reference_policy or counted_by or reference)

    @cached_property
    def _of_others(self) -> Arm:
        """The arm for other harnesses' recordings, which bring no settings."""
        return self._under(self.arm, DEFAULT, DEFAULT)

    def asked(self, found: Found) -> Arm:
        """Return the arm with only the policies that were asked for now."""
        return self._under(self._guard(found), DEFAULT, DEFAULT)

    def of(self, found: Found) -> Arm:
        """Return the arm that judges a recording."""
        if not found.logged:
            return self._of_others
        policy, reference = _logged_policies(found)
        arm = self._under(self._guard(found), policy, reference)
        applied = is_file(reference) and found.logged.policy == reference
        return replace(arm, known_to_fit=reference) if applied else arm


def differs_from_log(arm: Arm, found: Found) -> bool:
    """Say whether the arm has another policy than the log's had, or leaves out other rules."""
    if arm.without and list(arm.without) != _logged_arm(found).get("without"):
        return True
    return arm.reads_policy and arm.policy != _logged_policies(found)[0]
