"""Settings in the form that is hashed into an episode's identity."""

import pkgutil
import sys
from functools import cache
from typing import Any

from lgbench.guards.guard import Guard
from lgbench.harness.store.sources import source_hash

# A class of ours is identified by its name, wherever it lies. These keep the ids that they have in stored
# runs. The ids are not import paths, and never change.
_STORED_IDS = {
    stored.rpartition(".")[2]: stored
    for stored in (
        *("guards.basic.AllowAll", "guards.basic.DenyAll", "guards.basic.AllOf", "guards.lg.LeanGuard"),
        *(
            "guards.pact.guard.PactGuard",
            "guards.pact.baselines.FidesGuard",
            "guards.pact.baselines.CamelGuard",
        ),
        *("guards.progent.ProgentGuard", "guards.toolsafe.ToolSafe", "harness.tau2.benchmark.Tau2"),
        *("harness.agentdojo.benchmark.AgentDojo", "harness.dtap.benchmark.Dtap"),
    )
}
# Keys of our classes that stored runs lack. They are no part of an identity while they are null.
_ADDED_KEYS = ("source", "retrieval", "reader", "threshold")


def _is_imported(target: str) -> bool:
    module = target.rpartition(".")[0]
    return module in sys.modules or hasattr(sys.modules.get(module.rpartition(".")[0]), module.split(".")[-1])


@cache
def _code(target: str) -> str:
    """Return the hash of a user's class, and the version of each guard of ours that it is or extends."""
    try:
        made = pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError):
        return ""
    lineage = getattr(made, "__mro__", ())
    ours = [base for base in lineage if base.__module__.startswith("lgbench.") and issubclass(base, Guard)]
    versions = [f"v{vars(base)['version']}" for base in ours if vars(base).get("version", 1) != 1]
    module = getattr(made, "__module__", None) or target
    return "+".join(versions if module.startswith("lgbench.") else [source_hash([module]), *versions])


def portable(settings: Any) -> Any:
    """Return `settings` with each `_target_` identified by what it does, and not by where it lies.

    One of ours becomes an id that survives moving the class. `_code_` is added where the code has a hash, or
    a version above 1. The classes must have been imported: stored settings never choose code to run.
    """
    if isinstance(settings, list):
        return [portable(item) for item in settings]
    if not isinstance(settings, dict):
        return settings
    result = {key: portable(value) for key, value in settings.items()}
    target = str(result.get("_target_", ""))
    if target and "_code_" not in result and _is_imported(target) and (code := _code(target)):
        result["_code_"] = code
    if target.startswith("lgbench."):
        name = target.rpartition(".")[2]
        result["_target_"] = _STORED_IDS.get(name, name)
        result = {key: value for key, value in result.items() if key not in _ADDED_KEYS or value is not None}
        result.pop("split", None)  # Like `limit`, it only chooses among the tasks.
    return result
