"""`lgbench check`."""

import argparse

from lgbench.harness.cli.common import Done, add_overrides, done


def configure(parser: argparse.ArgumentParser) -> None:
    add_overrides(parser, "benchmark=, domain=, policy=, deployment=, tasks=, source= or split=")


def main(args: argparse.Namespace) -> Done:
    from lgbench.harness.run.check import findings_of
    from lgbench.harness.run.config import compose
    from lgbench.harness.run.objects import validate

    cfg = compose(args.overrides, args.config_dir)
    validate(cfg)
    named = {override.lstrip("+").partition("=")[0].partition(".")[0] for override in args.overrides}
    findings = findings_of(cfg, benchmark_named=bool(named - {"policy"}))
    for line in findings.lines:
        print(line)
    return done(findings, findings.problems)
