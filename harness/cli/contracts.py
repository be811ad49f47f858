"""`lgbench contracts`: draft PACT contracts from tool schemas."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

from lgbench.guards.errors import GuardError, Unavailable, UserError
from lgbench.harness.cli.common import Done, add_config_dir
from lgbench.harness.cli.drafting import add_source_and_out, deliver, tools_of

if TYPE_CHECKING:
    from lgbench.guards.pact.synthesis import Advice
    from lgbench.guards.records import ToolSpec


def configure(parser: argparse.ArgumentParser) -> None:
    add_source_and_out(parser)
    text = "a model to ask where the rules are unsure, such as guard_model=local; can be repeated"
    parser.add_argument(
        "--set", action="append", default=[], dest="overrides", metavar="KEY=VALUE", help=text
    )
    add_config_dir(parser)


async def _advice(tools: "Sequence[ToolSpec]", args: argparse.Namespace) -> "dict[str, Advice]":
    """Ask the guard model. Its answers are kept in the cache, so drafting again asks nothing."""
    from lgbench.guards.engine.toolchain import cache_folder
    from lgbench.guards.pact.synthesis import advise
    from lgbench.harness.models import open_models, roles
    from lgbench.harness.run.config import compose, config_errors

    cfg = compose(args.overrides, args.config_dir)
    with config_errors():
        given = roles(cfg)
    if "guard" not in dict(given.live()):
        raise UserError("--set names no model to ask. Add --set guard_model=CONFIG, such as local.")
    (store := cache_folder() / "drafts").mkdir(parents=True, exist_ok=True)
    async with open_models(given, store, preflight=cfg.preflight, serve=cfg.serve, only=["guard"]) as models:
        model = models.chat("guard", "drafts", "drafts", 0, [])
        try:
            return {tool.name: await advise(model, tool) for tool in tools}
        except (GuardError, Unavailable) as error:
            raise UserError(f"{error}\nNo draft was made. Try again, or leave out --set.") from None


def main(args: argparse.Namespace) -> Done:
    import asyncio

    from lgbench.guards.pact.synthesis import draft, render

    tools = tools_of(args)
    advice = asyncio.run(_advice(tools, args)) if args.overrides else {}
    note = f"Drafted {len(tools)} contracts in {args.out}. Its first lines say what to review."
    return deliver(render(draft(tools, advice)), args.out, note)
