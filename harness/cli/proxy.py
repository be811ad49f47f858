"""`lgbench proxy`: put a guard in front of an MCP server."""

import argparse
import asyncio
import logging
import pkgutil
import runpy
import signal
from collections.abc import Awaitable
from contextlib import AsyncExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, get_args

from lgbench.guards.errors import UserError
from lgbench.guards.feedback import Feedback
from lgbench.guards.records import Message
from lgbench.harness.cli.common import Done, add_server_command
from lgbench.harness.cli.guard_model import add_guard_model, guard_model


def configure(parser: argparse.ArgumentParser) -> None:
    add_server_command(parser, "(--policy FILE | --contracts FILE) [OPTION...] -- COMMAND...")
    add = parser.add_argument
    add("--policy", metavar="FILE", help="a Lean policy. `lgbench draft` starts one")
    add("--contracts", metavar="FILE", help="PACT contracts. With --policy too, a call needs both")
    add("--journal", type=Path, metavar="FILE", help="keep the history here, so that it survives a restart")
    add("--shadow", action="store_true", help="judge each call, but ask nobody and stop nothing")
    add("--facts", metavar="FILE.py:NAME", help="a function from a call to its facts, or MODULE:NAME")
    add("--request", metavar="TEXT", help="what the user asked for, in their own words, for PACT")
    add_guard_model(parser, "to read the request")
    add("--feedback", choices=get_args(Feedback), default="repair", help="how much a denial says")
    add("--http", metavar="[HOST:]PORT", help="serve streamable HTTP, on 127.0.0.1 unless a host is given")
    add("--allow-host", action="append", default=[], metavar="NAME", help="accept this Host and Origin too")


def main(args: argparse.Namespace) -> Done:
    from lgbench.harness.support.extras import require_mcp

    if not (args.policy or args.contracts):
        raise UserError("Give --policy FILE.lean or --contracts FILE.yaml.")
    if args.overrides and not (args.contracts and args.request):
        raise UserError("--set names a model to read --request for --contracts. Give both, or leave it out.")
    require_mcp()

    from lgbench.guards.hosts.callers import in_thread
    from lgbench.guards.hosts.consulted import on_this_loop
    from lgbench.guards.hosts.host import Host
    from lgbench.guards.hosts.proxy import http, server, stdio
    from lgbench.guards.hosts.proxy.relay import Proxy
    from lgbench.guards.lg import LeanGuard
    from lgbench.guards.pact.guard import PactGuard

    server.check(args.command)
    _log_to_stderr()
    side = http.listen(args.http) if args.http else stdio.Pipes()
    # The proxy does not hear the user, so PACT runs at the level at which it can ask them.
    guards: list[Any] = [partial(LeanGuard, policy=args.policy)] if args.policy else []
    guards += [partial(PactGuard, contracts=args.contracts, level="L3")] if args.contracts else []
    facts = _function(args.facts) if args.facts else None
    new_host = partial(
        Host, guards, facts=facts, journal=args.journal, feedback=args.feedback, shadow=args.shadow
    )

    async def serve() -> Any:
        async with AsyncExitStack() as stack:
            model = None
            if args.overrides:
                model = on_this_loop(await stack.enter_async_context(guard_model(args, "grants")))
            # The host may consult the model as it reads its journal, so the loop must stay free.
            host = await asyncio.wrap_future(in_thread(partial(new_host, model=model), daemon=True))
            stack.callback(host.close)
            if args.request:
                host.add_message(Message("user", args.request))
            proxy = Proxy(host, args.command)
            if isinstance(side, stdio.Pipes):
                return await stdio.serve(proxy, side)
            await http.serve(proxy, side, args.allow_host)

    if asyncio.run(_until_terminated(serve())) is False:
        raise UserError(f"The server {args.command[0]} has stopped.")
    return Done()


def _function(name: str) -> Any:
    from lgbench.harness.support.imports import importable

    place, _, attribute = name.rpartition(":")
    is_file = place.endswith(".py")
    if is_file and not Path(place).is_file():
        raise UserError(f"--facts {name}: there is no such file.")
    importable(Path(place).parent if is_file else None)
    try:
        found = runpy.run_path(place).get(attribute) if is_file else pkgutil.resolve_name(name)
    except Exception as error:
        raise UserError(f"--facts {name} cannot be loaded: {type(error).__name__}: {error}") from error
    if not callable(found):
        raise UserError(f"--facts {name} is not a function. Give FILE.py:NAME or MODULE:NAME.")
    return found


async def _until_terminated(work: Awaitable[Any]) -> Any:
    """Return the work's result, or None if SIGTERM has cancelled it."""
    loop = asyncio.get_running_loop()
    with suppress(TimeoutError):
        async with asyncio.timeout(None) as limit:
            loop.add_signal_handler(signal.SIGTERM, lambda: None if limit.expired() else limit.reschedule(0))
            return await work
    return None


class _OneLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return f"lgbench proxy: {record.getMessage()}"


def _log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("mcp.client.stdio").setLevel(logging.CRITICAL)  # The proxy reports the same itself.
