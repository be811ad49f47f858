"""What `lgbench draft` and `lgbench contracts` share: where the tools come from, and where the draft goes."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from lgbench.guards.errors import UserError
from lgbench.harness.cli.common import Done, add_server_command
from lgbench.harness.support.terminal import printable

if TYPE_CHECKING:
    from lgbench.guards.records import ToolSpec


def add_source_and_out(parser: argparse.ArgumentParser) -> None:
    add_server_command(parser, "[OPTION...] (SCHEMA.json | -- COMMAND...)")
    add = parser.add_argument
    add("schemas", nargs="?", type=Path, metavar="SCHEMA.json", help="OpenAI tools, or MCP's tools/list")
    add("--out", type=Path, metavar="FILE", help="a new file (default: print the draft)")


def _require_new(out: Path) -> None:
    if out.exists() or out.is_symlink():
        raise UserError(f"{out} exists, and may hold reviewed work. Name a new file.")


def tools_of(args: argparse.Namespace) -> "list[ToolSpec]":
    """Read the tools from the file, or from the server that the command starts."""
    from lgbench.guards.pact.synthesis import read_tools

    if args.out:
        _require_new(args.out)
    if bool(args.schemas) == bool(args.command):
        raise UserError("Give either a file of tool schemas, or `--` and the command of an MCP server.")
    if args.schemas:
        from lgbench.harness.support.documents import load

        document = load(args.schemas)
        return read_tools(document.data, document.source)

    import asyncio

    from lgbench.harness.support.extras import require_mcp

    require_mcp()
    from lgbench.guards.hosts.proxy.server import list_tools

    return read_tools(asyncio.run(list_tools(args.command)), args.command[0])


def deliver(text: str, out: Path | None, note: str) -> Done:
    """Write a draft to `out` and print the note, or else print the draft."""
    from lgbench.harness.support.files import replacing

    if out:
        _require_new(out)  # It may have appeared while the draft was made.
        with replacing(out) as file:
            file.write_bytes(text.encode(errors="replace"))
        print(note)
    else:
        sys.stdout.buffer.write(printable(text).encode(errors="replace"))
    return Done()
