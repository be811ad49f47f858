"""What `lgbench check` finds: a benchmark's own check, or that of a policy for somebody's own tools."""

import asyncio
from contextlib import suppress

from omegaconf import DictConfig

from lgbench.guards.engine.custom import PolicyFile, is_file
from lgbench.guards.engine.names import unlisted_facts
from lgbench.guards.engine.protocol import Policy
from lgbench.guards.errors import UserError
from lgbench.guards.lg import describe
from lgbench.guards.wording import counted
from lgbench.harness.benchmarks.protocol import Findings
from lgbench.harness.episode.policies import DEFAULT, fits
from lgbench.harness.run.objects import benchmark_of


def findings_of(cfg: DictConfig, *, benchmark_named: bool) -> Findings:
    """Check the config's policy. A file is checked alone, unless a benchmark is named or has its tools."""
    if is_file(cfg.policy) and not benchmark_named and not _is_for(policy := describe(cfg.policy), cfg):
        return _coverage(policy, unlisted_facts(policy, PolicyFile.read(cfg.policy).used()))
    if cfg.policy != DEFAULT:  # A benchmark checks the policy that it is given.
        cfg.reference_policy = cfg.policy
    benchmark, domains = benchmark_of(cfg)
    return asyncio.run(benchmark.check(domains))


def _is_for(policy: Policy, cfg: DictConfig) -> bool:
    with suppress(UserError):  # A benchmark need not be installed to guard one's own tools.
        benchmark, domains = benchmark_of(cfg)
        named = policy.tools or any(rule.tools for rule in policy.rules)
        return bool(named) and any(fits(policy, benchmark.info(domain).tools()) for domain in domains)
    return False


def _coverage(policy: Policy, facts: list[str]) -> Findings:
    """List each tool's rules. The policy has loaded, so it declares every name that it uses."""
    lines = [
        f"{policy.name}: {counted(len(policy.rules), 'rule[s]')} on "
        f"{counted(len(policy.tools), 'tool[s]')}. Its names are declared."
    ]
    names = [tool.name for tool in policy.tools] + [
        name for rule in policy.rules for name in rule.tools or ()
    ]
    for name in [*dict.fromkeys(names), *[None] * bool(policy.other_tools)]:
        rules = [rule for rule in policy.rules if rule.tools is None or name in rule.tools]
        limits = [rule.id for rule in rules if rule.kind != "permit"]
        if len(limits) == len(rules):
            said = "no rule permits it, so every call is denied"
        else:
            said = (
                ", ".join(limits) or f"nothing limits it but its permits ({', '.join(r.id for r in rules)})"
            )
        lines.append(f"  {name or 'any other tool'}: {said}")
    if facts:
        lines.append(
            f"Unchecked facts: {', '.join(facts)}. List them in each tool's `facts` to have them checked."
        )
    ids = [rule.id for rule in policy.rules]
    shared = [id for id in dict.fromkeys(ids) if ids.count(id) > 1]
    return Findings(lines, [f"{policy.name}: several rules have the id {id!r}. Rename one." for id in shared])
