"""Guards for tool-using agents. Importing this loads no benchmark.

`Toolbox` guards the functions of an agent of one's own. `Guard` is the base of a new kind of guard.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from guards.errors import GuardError
    from guards.guard import Context, Guard
    from guards.records import ALLOW, Call, Decision, Failure, Proposal
    from guards.toolbox import Denied, NoEffect, Toolbox

__all__ = [
    "ALLOW",
    "Call",
    "Context",
    "Decision",
    "Denied",
    "Failure",
    "Guard",
    "GuardError",
    "NoEffect",
    "Proposal",
    "Toolbox",
]


def __getattr__(name: str) -> Any:
    """Each name is imported when first used, so that `lgbench --help` does not wait for the engine."""
    if name in __all__:
        for module in ("errors", "records", "guard", "toolbox"):
            if hasattr(found := import_module(f"{__name__}.{module}"), name):
                return getattr(found, name)
    raise AttributeError(name)
