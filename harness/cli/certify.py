"""`lgbench certify`."""

import argparse
import os
import sys
from pathlib import Path

from lgbench.guards.errors import UserError
from lgbench.guards.wording import agree, counted
from lgbench.harness.cli.common import Done, add_config_dir, add_source, positive

_FAULTS_SHOWN = 100
_OLDER = "To check them against their own version, use the lgbench and the policy files that made them."


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, metavar="DIR", help="the folder of a run or a replay, or a toolbox's journal file")
    own = "a Lean file of your own that decided; repeat it for each"
    add("--policy", type=Path, action="append", default=[], metavar="FILE", help=own)
    add("--jobs", type=positive, metavar="N", help="Lean processes (default: one for each core, at most 8)")
    add_config_dir(parser)
    add_source(parser)


def main(args: argparse.Namespace) -> Done:
    from lgbench.harness.certify.certificates import certify

    jobs = args.jobs or min(os.cpu_count() or 1, 8)
    found = certify(args.path, args.policy, jobs, args.config_dir, args.source)
    for fault in found.faults[:_FAULTS_SHOWN]:
        print(fault, file=sys.stderr)
    other = counted(found.other_version, "conversation[s] [was|were] decided by another version")
    other += " of the engine or the policy"
    faults = counted(len(found.faults), "fault[s]")
    if found.faults and found.other_version:
        raise UserError(
            f"{args.path} is not certified: {faults}. But {other}, and this lgbench can "
            f"only check them against today's, so a fault need not mean that anything was altered. {_OLDER}"
        )
    if found.faults:
        raise UserError(
            f"{args.path} is not certified: {faults}. Either it was altered, or it was "
            "made with another version of the policy, the benchmark or lgbench."
        )
    if not (found.decisions or found.episodes):
        raise UserError(
            f"{args.path}: it has no episode or decision in Lean, so there is nothing to certify."
        )
    if found.rows:
        print(f"Every cell in the {counted(found.rows, 'row[s]')} of the tables is as in the log.")
    if found.executed:
        print(
            f"{found.executed:,} of the log's {counted(found.episodes, 'episode[s]')} "
            f"{agree(found.executed, '[was|were]')} executed again, with the same calls, effects and scores."
        )
    if found.decisions:
        decisions, repairs = counted(found.decisions, "decision[s]"), counted(found.repairs, "repair[s]")
        print(f"Lean's kernel accepts {agree(found.decisions, '[the|all]')} {decisions} and {repairs}.")
        print(f"To check them again with Lean alone, run `lake build` in {found.folder}")
    if found.other_version:
        print(f"Not covered: {other}. The theorems say that today's decides them in the same way. {_OLDER}")
    if found.unproved:
        calls = counted(found.unproved, "call[s]")
        print(f"Not covered: the decisions on {calls}, which no Lean monitor made.")
    for gap in found.gaps:
        print(f"Not covered: {gap.rstrip('.')}.")
    print(
        "A pass shows that the files agree. It does not show who wrote the turns, or that none was left out."
    )
    return Done(found)
