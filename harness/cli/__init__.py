"""The `lgbench` command. Each subcommand is a module here, imported only when it is used."""

import argparse
import atexit
import gc
import io
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn, cast

from lgbench.guards.errors import GuardError, Unavailable, UserError
from lgbench.harness.cli.common import Done, parse
from lgbench.harness.support.terminal import print_only_text, printable

COMMANDS = {
    "run": "play a benchmark's tasks under an arm, or sweep with -m",
    "replay": "re-execute recorded runs, judge each call and grade again",
    "report": "make tables, figures and an HTML report from stored runs",
    "show": "print one episode with its decisions",
    "check": "check a policy against its benchmark",
    "probe": "search for ways round a policy, on the real backend",
    "certify": "have Lean's kernel check each decision and repair of a run",
    "repairs": "try each proved repair of a τ²-bench run on the real tool, and count them by rule",
    "judge": "have a model read a run's episodes against the English policy",
    "export": "write a run in τ²-bench's results format, or its denials as training data",
    "serve": "start vLLM or llama.cpp for a model, with the right flags",
    "fetch": "download pinned public data",
    "proxy": "put a guard in front of an MCP server",
    "draft": "start a Lean policy from an MCP server's tools, or from tool schemas",
    "contracts": "draft PACT contracts from tool schemas",
    "diagnose": "run the mixed-trust diagnostic scenarios",
}


class _RaisingParser(argparse.ArgumentParser):
    def exit(self, status: int = 0, message: str | None = None) -> NoReturn:
        raise UserError((message or "Nothing was run.").strip())


def _execute(argv: Sequence[str], parser_class: type[argparse.ArgumentParser]) -> Done:
    parser = parser_class(
        prog="lgbench",
        description="Measure whether a guard makes a tool-using agent safer, and at what cost.",
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary, description=summary)
    if not argv or argv[0] not in COMMANDS:
        from importlib.metadata import version

        parser.add_argument("--version", action="version", version=f"lgbench {version('leanguard-bench')}")
        parser.parse_args(argv[:1])
    module, command = import_module(f"{__name__}.{argv[0]}"), commands.choices[argv[0]]
    module.configure(command)
    try:
        return cast(Done, module.main(parse(command, argv[1:])))
    except (GuardError, Unavailable, OSError) as error:
        raise UserError(str(error)) from error


def call(argv: Sequence[str]) -> object:
    """Run a command for the Python API, and return its result. Bad usage raises `UserError` too."""
    try:
        return _execute(argv, _RaisingParser).result
    except UserError as error:
        raise UserError(printable(str(error))) from None


def main(argv: Sequence[str] | None = None) -> int:
    """The exit status is 0 if all was done, 1 if something failed or was skipped, and 2 for bad usage."""
    argv = sys.argv[1:] if argv is None else argv
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    print_only_text()
    atexit.register(gc.freeze)  # Looking for garbage at the exit is wasted.
    try:
        return int(_execute(argv, argparse.ArgumentParser).failed)
    except UserError as error:
        print(f"lgbench {argv[0]}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"lgbench {argv[0]}: interrupted. What was stored is kept.", file=sys.stderr)
        return 130
