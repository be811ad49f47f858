"""`--set guard_model=CONFIG`, for commands that consult a model and have no run to keep its answers in."""

import argparse
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from lgbench.guards.errors import UserError
from lgbench.harness.cli.common import add_config_dir

if TYPE_CHECKING:
    from lgbench.harness.models.chat import RoleChat


def add_guard_model(parser: argparse.ArgumentParser, purpose: str) -> None:
    text = f"a model {purpose}, such as guard_model=local; can be repeated"
    parser.add_argument(
        "--set", action="append", default=[], dest="overrides", metavar="KEY=VALUE", help=text
    )
    add_config_dir(parser)


@asynccontextmanager
async def guard_model(args: argparse.Namespace, name: str) -> AsyncIterator["RoleChat"]:
    """Connect to the model. Its answers are kept in the cache's folder `name`, so nothing is asked twice."""
    from lgbench.guards.engine.toolchain import cache_folder
    from lgbench.harness.models import open_models, roles
    from lgbench.harness.run.config import compose, config_errors

    cfg = compose(args.overrides, args.config_dir)
    with config_errors():
        given = roles(cfg)
    if "guard" not in dict(given.live()):
        raise UserError("--set names no model to ask. Add --set guard_model=CONFIG, such as local.")
    (store := cache_folder() / name).mkdir(parents=True, exist_ok=True)
    async with open_models(given, store, preflight=cfg.preflight, serve=cfg.serve, only=["guard"]) as models:
        yield models.chat("guard", name, name, 0, [])
