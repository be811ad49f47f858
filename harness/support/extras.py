"""Optional parts of the install."""

from importlib.util import find_spec
from pathlib import Path

from lgbench.guards.errors import UserError


def require(module: str, extra: str) -> None:
    """Raise `UserError` with the command that installs `extra`, unless its top-level `module` is there."""
    spec = find_spec(module)
    # The working folder is importable, and a data folder in it may have the module's name.
    if spec is None or (
        not spec.origin and [*(spec.submodule_search_locations or ())] == [str(Path.cwd() / module)]
    ):
        raise UserError(
            f'This needs the `{extra}` extra. In a clone of leanguard-bench, run: pip install -e ".[{extra}]"'
        )


def require_mcp() -> None:
    """Raise `UserError` unless the MCP SDK is of a version that the `proxy` extra allows."""
    from importlib.metadata import version

    require("mcp", "proxy")
    if not (1, 30) <= tuple(map(int, (found := version("mcp")).split(".")[:2])) < (2, 0):
        raise UserError(
            f"This needs mcp 1.30 or a later 1.x, not {found}. In a clone of leanguard-bench, run: "
            'pip install -e ".[proxy]"'
        )
