"""Prepares imports: of the user's own modules, and of libraries that do too much as they load."""

import os
import sys
from pathlib import Path

from lgbench.guards.errors import UserError


def importable(config_dir: Path | None) -> None:
    """Let this process import modules from `config_dir` and from the working folder.

    Both go last on `sys.path`, so that a file of the user's never replaces an installed package.
    """
    if config_dir and not config_dir.is_dir():
        raise UserError(f"--config-dir {config_dir}: there is no such folder.")
    for folder in filter(None, (config_dir, Path.cwd())):
        if str(folder.resolve()) not in sys.path:
            sys.path.append(str(folder.resolve()))


def keep_litellm_offline() -> None:
    """Call before litellm is imported. It would fetch price lists and headers from GitHub, and read .env."""
    for table in ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS"):
        os.environ[f"LITELLM_LOCAL_{table}"] = "True"
    os.environ["LITELLM_MODE"] = "PRODUCTION"
