"""`lgbench report`: tables, figures and an HTML report from stored runs."""

import argparse
import sys
from pathlib import Path

from lgbench.harness.cli.common import Done


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folders", nargs="+", type=Path, metavar="DIR", help="the output of a run or a replay")
    add("--out", type=Path, metavar="DIR", help="where to write (default: the first DIR)")
    add("--baseline", metavar="NAME", help="the arm, model or replayed file to compare with (default: none)")
    by = "what to compare (default: arms; in an audit of recordings, the models that share their tasks)"
    add("--by", choices=("arm", "model", "source"), help=by)
    margin = "the loss of success that non-inferiority and the claims allow (default: 0.05)"
    add("--margin", type=float, default=0.05, help=margin)
    add("--judge", metavar="NAME", help="which judge to show (default: the one that read most)")
    labels = "a CSV file with the right verdicts on some calls (default: labels.csv in each DIR)"
    add("--labels", action="append", default=[], type=Path, metavar="FILE", help=labels)
    add("--no-figures", action="store_true", help="leave out the figures, which is quicker")


def main(args: argparse.Namespace) -> Done:
    from lgbench.analysis import write_report
    from lgbench.analysis.formats import one_line
    from lgbench.analysis.terminal import summary

    options = {name: getattr(args, name) for name in ("out", "by", "baseline", "margin", "judge", "labels")}
    report = write_report(*args.folders, **options, figures=not args.no_figures)
    for line in [*report.runs.problems, *report.runs.notes]:
        print(one_line(line), file=sys.stderr)
    print(f"Wrote {report.page} and, beside it, claims.csv, comparisons.csv and every table.")
    print(f"\n{summary(report)}")
    return Done(report, bool(report.runs.problems or len(report.disagreements)))
