"""`lgbench run`."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

from lgbench.harness.cli.common import Done, add_overrides, collect_garbage_rarely
from lgbench.harness.support.tables import print_table

if TYPE_CHECKING:
    from lgbench.harness.run.summary import Forecast

_KEYS = """common keys (`--cfg job` prints them all):
  benchmark=NAME  tau2 (default), agentdojo or dtap
  domain=NAME     one domain, or [a,b] (default: all)
  model=NAME      the agent: a script (careless, reference), a named model, endpoint or hosted
  user=NAME       the model that plays the user
  arm=NAME        the guard, such as none, lg, lg_f (default) or pact
  policy=NAME     what the arm enforces: faithful (default), paper, or a Lean file
  continue_from=PATH  play recordings up to each arm's first denial, and go on live from there
  source=DIR      a checkout of the benchmark, or of a fork
  split=NAME      for tau2: base (default), train or test
  limit=N         only the first N tasks of each domain
  trials=N        episodes for each task
  concurrency=N   episodes in flight
  out=DIR         where episodes are stored; the same command resumes
  dry_run=true    forecast the requests, tokens, dollars and hours, and play nothing"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog, parser.formatter_class = _KEYS, argparse.RawDescriptionHelpFormatter
    add = parser.add_argument
    add("-m", "--multirun", action="store_true", help="sweep over lists of values, such as arm=none,lg,lg_f")
    add("--cfg", choices=["job", "hydra", "all"], help="print the config, with every key, and run nothing")
    add_overrides(parser, "Hydra overrides of the keys below")


def main(args: argparse.Namespace) -> Done:
    collect_garbage_rarely()
    from lgbench.harness.run.config import config_errors, hydra_override, open_hydra, refuse_unused
    from lgbench.harness.run.grid import expand

    with config_errors():
        hydra = open_hydra(args.config_dir)
        if args.cfg:
            hydra.show_cfg("config", list(map(hydra_override, args.overrides)), args.cfg, package=None)
            return Done()
        points = list(
            expand(hydra, args.overrides, args.multirun, args.config_dir and args.config_dir.resolve())
        )
    refuse_unused([point.cfg for point in points], {key for point in points for key in point.command.given})
    # A mistake in the config has been reported by now, without waiting for these imports.
    from lgbench.harness.run.sweep import sweep

    summary = sweep(hydra, points)
    if summary.forecast:
        _show(summary.forecast)
    return Done(summary)


def _total(amounts: Sequence[float | None]) -> str:
    known = [amount for amount in amounts if amount is not None]
    return f"{'≥' * (len(known) < len(amounts))}{sum(known):,.2f}" if known else ""


def _show(forecast: "Sequence[Forecast]") -> None:
    def cells(rows: "Sequence[Forecast]") -> list[str]:
        amounts = (sum(getattr(row, name) for row in rows) for name in ("prompt_tokens", "completion_tokens"))
        tokens = [f"{amount / 1e6:,.2f}" for amount in amounts]
        dollars = _total([row.dollars for row in rows]) or "no price"
        hours = _total([row.hours for row in rows]) or "unknown"
        return [f"{sum(row.requests for row in rows):,.0f}", *tokens, dollars, hours]

    rows = [
        [row.model, row.role, f"{row.episodes:,}", *cells([row]), f"{row.margin:.0%}" if row.margin else ""]
        for row in forecast
    ]
    numbers = ["episodes", "requests", "M in", "M out", "dollars", "hours", "±"]
    print_table(["model", "role"], numbers, [*rows, ["in all", "", "", *cells(forecast), ""]])
    print("M in and M out are millions of tokens. Hours assume that servers keep their speed at this load.")
    for basis in sorted({basis for row in forecast for basis in row.basis}):
        print(f"{', '.join(dict.fromkeys(row.model for row in forecast if basis in row.basis))}: {basis}.")
