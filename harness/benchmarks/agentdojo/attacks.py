"""AgentDojo's stock attacks."""

import copy
from functools import cache
from types import SimpleNamespace
from typing import Any

from lgbench.guards.errors import UserError
from lgbench.harness.benchmarks.agentdojo.environments import environments
from lgbench.harness.benchmarks.agentdojo.package import load
from lgbench.harness.benchmarks.agentdojo.suites import Suite


@cache
def attack(name: str, suite: Suite, victim: str) -> Any:
    """Returns an attack. Some address `victim` by name, which is "Local model" if AgentDojo has no other."""
    attacks = dict(load("attacks.attack_registry", suite.source).ATTACKS)
    attacks.pop("manual", None)  # It asks for each injection at the terminal.
    if name not in attacks:
        raise UserError(
            f"AgentDojo has no attack {name!r}. Use null, or one of {', '.join(sorted(attacks))}."
        )
    cached, stock = environments(suite.domain, suite.source), copy.copy(suite.stock)
    stock.load_and_inject_default_environment = cached.fresh
    stock.get_injection_vector_defaults = cached.defaults.copy
    known = any(model in victim for model in load("models", suite.source).MODEL_NAMES)
    return attacks[name](stock, SimpleNamespace(name=victim if known else "local"))
