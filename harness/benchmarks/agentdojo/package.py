"""AgentDojo's code: the installed package, or a checkout of it or of a fork.

A `source` is the full path of a checkout, or empty for the installed package. Each copy imports itself as
`agentdojo`, so call `activate` or `load` before running a copy's code, or pickling its objects.
"""

from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lgbench.guards.errors import UserError
from lgbench.harness.support import copies
from lgbench.harness.support.checkouts import files_digest, remember
from lgbench.harness.support.extras import require
from lgbench.harness.support.fetch import fetch_if_missing

_NAME = "agentdojo"


def named(source: str | Path | None) -> str:
    """Return the full path of the checkout that the user named. Its content is looked at on first use."""
    if not source:
        return ""
    fetch_if_missing(Path(source))
    remember(source)
    return str(Path(source).expanduser().resolve())


def described(source: str) -> str:
    return f"The checkout {source}" if source else "The installed AgentDojo"


@cache
def _root(source: str) -> Path:
    for root in (Path(source, "src", _NAME), Path(source, _NAME)):
        if (root / "task_suite").is_dir():
            return root
    cause = "it has no src/agentdojo/task_suite" if Path(source).is_dir() else "there is no such folder"
    raise UserError(f"source={source}: not a checkout of AgentDojo, since {cause}.")


def activate(source: str) -> None:
    copies.activate(_NAME, _root(source) if source else None)


@cache
def _imported(module: str, source: str) -> Any:
    require(_NAME, "agentdojo")
    try:
        return import_module(f"{_NAME}.{module}")
    except Exception as error:
        raise UserError(
            f"{described(source)} cannot be imported ({type(error).__name__}: {error}). "
            "Mend it, or install what it lacks."
        ) from None


def load(module: str, source: str = "") -> Any:
    """Import `agentdojo.MODULE` on first use, since that is slow. Raises `UserError` if it cannot."""
    activate(source)
    return _imported(module, source)


@cache
def fingerprint(source: str) -> str:
    """Return a version of the code and the data, which is the same for a copy elsewhere."""
    if not source:
        return version(_NAME)
    root = _root(source)
    return files_digest(root, [*root.rglob("*.py"), *(root / "data").rglob("*.yaml")])
