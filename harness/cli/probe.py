"""`lgbench probe`."""

import argparse
from pathlib import Path

from lgbench.harness.cli.common import Done, add_overrides, done, positive

BUDGET = 30_000


def configure(parser: argparse.ArgumentParser) -> None:
    add_overrides(parser, "benchmark=, domain=, policy=, arm.without=, seed=, out= (runs/probe) and others")
    text = f"how many calls to judge in each domain (default: {BUDGET})"
    parser.add_argument("--budget", type=positive, default=BUDGET, metavar="N", help=text)
    text = "the list of intended findings (default: NAME.intended.yaml, beside the policy's NAME.lean)"
    parser.add_argument("--intended", type=Path, metavar="FILE", help=text)


def main(args: argparse.Namespace) -> Done:
    from lgbench.harness.probe.command import probe

    summary = probe(args.overrides, args.budget, args.intended, args.config_dir)
    return done(summary, [*summary.problems, *summary.advice()])
