"""`lgbench contracts`: draft PACT contracts from tool schemas."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

from lgbench.guards.errors import GuardError, Unavailable, UserError
from lgbench.guards.wording import counted
from lgbench.harness.cli.common import Done
from lgbench.harness.cli.drafting import add_source_and_out, deliver, tools_of
from lgbench.harness.cli.guard_model import add_guard_model, guard_model

if TYPE_CHECKING:
    from lgbench.guards.pact.synthesis import Advice
    from lgbench.guards.records import ToolSpec


def configure(parser: argparse.ArgumentParser) -> None:
    add_source_and_out(parser)
    add_guard_model(parser, "to ask where the rules are unsure")


async def _advice(tools: "Sequence[ToolSpec]", args: argparse.Namespace) -> "dict[str, Advice]":
    from lgbench.guards.pact.synthesis import advise

    async with guard_model(args, "drafts") as model:
        try:
            return {tool.name: await advise(model, tool) for tool in tools}
        except (GuardError, Unavailable) as error:
            raise UserError(f"{error}\nNo draft was made. Try again, or leave out --set.") from None


def main(args: argparse.Namespace) -> Done:
    import asyncio

    from lgbench.guards.pact.synthesis import draft, render

    tools = tools_of(args)
    advice = asyncio.run(_advice(tools, args)) if args.overrides else {}
    contracts = counted(len(tools), "contract[s]")
    note = f"Drafted {contracts} in {args.out}. Its first lines say what to review."
    return deliver(render(draft(tools, advice)), args.out, note)
