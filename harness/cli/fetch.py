"""`lgbench fetch`."""

import argparse
from pathlib import Path

from lgbench.guards.errors import UserError
from lgbench.harness.cli.common import Done


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "names",
        nargs="+",
        metavar="NAME",
        help="tau2-bench, tau2-tasks, tau2-runs, tau2-induced or agentdojo-runs",
    )
    add("--out", type=Path, default=Path("data"), metavar="DIR", help="where the data goes (default: data)")
    add("--mirror", metavar="URL", help="a server that stands in for GitHub (default: $LGBENCH_MIRROR)")


def main(args: argparse.Namespace) -> Done:
    from lgbench.harness.support.fetch import catalogue, fetch

    known = catalogue()
    if unknown := [name for name in args.names if name not in known]:
        raise UserError(f"there is no data named {unknown[0]!r}. The names are {', '.join(known)}.")
    for name in args.names:
        for path in fetch(known[name], args.out, args.mirror):
            print(path)
    return Done()
