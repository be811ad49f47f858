"""`lgbench draft`: start a Lean policy from a server's tools."""

import argparse
from pathlib import Path

from lgbench.guards.wording import counted
from lgbench.harness.cli.common import Done
from lgbench.harness.cli.drafting import add_source_and_out, deliver, tools_of


def configure(parser: argparse.ArgumentParser) -> None:
    add_source_and_out(parser)
    parser.add_argument("--name", help="the policy's name (default: that of the new file, or `draft`)")


def main(args: argparse.Namespace) -> Done:
    from lgbench.guards.declarations import draft

    tools = tools_of(args)
    text = draft(tools, args.name or (args.out or Path("draft")).stem.lower())
    declared = counted(len(tools), "tool[s]")
    return deliver(text, args.out, f"Declared {declared} in {args.out}. Now write its rules.")
