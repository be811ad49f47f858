"""Handing jobs to Hydra, which sweeps them with the launcher of the user's choice."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from unittest.mock import patch

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig

from harness.config import config_errors, spelled_out, validate


@dataclass
class _Launch:
    """Hydra's task function. Ray and submitit pickle it."""

    overrides: Sequence[str]
    left: list[int] = field(default_factory=list)

    def __call__(self, cfg: DictConfig) -> None:
        validate(cfg)
        from harness.run import Job

        left = Job(cfg, self._several_agents()).run()
        if cfg.dry_run:
            self.left.append(left)

    def _several_agents(self) -> bool:
        grid = [f"{key}={value}" for key, value in (HydraConfig.get().sweeper.get("params") or {}).items()]
        last = {
            o.get_key_element(): o for o in OverridesParser.create().parse_overrides([*grid, *self.overrides])
        }
        return any(key in ("model", "model.name") and o.is_sweep_override() for key, o in last.items())


def sweep(arguments: Sequence[str]) -> None:
    """What `lgbench run` does, with the same arguments."""
    arguments = [spelled_out(argument) for argument in arguments]
    overrides = [argument for argument in arguments if "=" in argument and not argument.startswith("-")]
    # Hydra's parser takes the overrides only in one stretch.
    flags = [argument for argument in arguments if argument not in overrides]
    launch = _Launch(overrides)
    # Hydra reads its arguments from sys.argv, and prints a traceback unless it is told to raise.
    with (
        config_errors(),
        patch.object(sys, "argv", ["lgbench run", *overrides, *flags]),
        patch.dict(os.environ, HYDRA_FULL_ERROR="1"),
    ):
        hydra.main("pkg://conf", "config", version_base="1.3")(launch)()
    if len(launch.left) > 1:
        print(f"In all: {sum(launch.left)} episodes left to do")
