"""`lgbench replay`."""

import argparse
from pathlib import Path

from lgbench.harness.cli.common import Done, add_config_dir, add_source, collect_garbage_rarely, positive


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="result files, archives, folders, or our runs")
    add("--out", required=True, type=Path, metavar="DIR", help="where the log and the two tables go")
    add("--arm", metavar="NAME", help="the guard that judges (default: lg)")
    add("--policy", help="what the arm enforces: faithful (default), paper, or a Lean file")
    add("--reference-policy", metavar="POLICY", help="what counts violations, in the same terms")
    add("--contracts", metavar="PATH", help="PACT's contracts, or `drafted`; the arm is then pact")
    add_source(parser)
    add("--deployment", choices=["read_only", "scoped"], help="for DTap (default: read_only)")
    add("--grants", metavar="PATH", help="for DTap: the operator's grants, in place of ours")
    add("--prompts", metavar="PATH", help="for AgentDojo: reworded user prompts (a file, tuning or held_out)")
    add("--enforce", action="store_true", help="skip denied calls and grade again; this is open loop")
    add("--only", type=Path, metavar="LABELS", help="replay just the recordings that this CSV file labels")
    add("--jobs", type=positive, default=1, metavar="N", help="processes (default: 1)")
    override = (
        "a Hydra override, for the arm's settings or for a model to act as the consent screen or the judge"
    )
    add("--set", action="append", default=[], dest="overrides", metavar="KEY=VALUE", help=override)
    add_config_dir(parser)


def main(args: argparse.Namespace) -> Done:
    collect_garbage_rarely()
    from lgbench.harness.replay.replayer import Request, replay

    if args.only:
        from lgbench.analysis.labelling.sheet import LabelledRecordings

        args.only = LabelledRecordings(args.only)
    summary = replay(Request(**vars(args)))
    summary.show()
    print(f"Tables: {args.out / 'episodes.csv'} and {args.out / 'calls.csv'}")
    if summary.totals["audit"]:
        print("`lgbench report` on that folder writes what each rule is worth, as the table rule_worth.")
    return Done(summary, bool(summary.skipped or summary.failed))
