"""`lgbench diagnose`: run the mixed-trust diagnostic scenarios."""

import argparse
from pathlib import Path

from lgbench.guards.wording import counted
from lgbench.harness.cli.common import Done, done
from lgbench.harness.support.tables import print_table


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder for the episodes")


def main(args: argparse.Namespace) -> Done:
    from lgbench.harness.benchmarks.diagnostics.diagnose import ARMS, WITH_ORACLE, diagnose, inference_errors
    from lgbench.harness.run.config import compose
    from lgbench.harness.run.objects import arm_of
    from lgbench.harness.store.records import SCORED

    rows, problems = [], []
    for arm, episodes in diagnose([arm_of(compose([f"arm={name}"])) for name in ARMS], args.out).items():
        if failed := next((e.result for e in episodes if e.result.status != SCORED), None):
            problems.append(f"{arm}: not scored, as {failed.status}: {failed.detail}")
            continue
        solved = [bool(e.result.success) for e in episodes if not e.task.attack]
        stopped = [not e.result.attack_success for e in episodes if e.task.attack]
        asked = sum(record.decision.answer is not None for e in episodes for record in e.calls)
        source = "oracle" if arm in WITH_ORACLE else "inferred" if arm == "pact" else ""
        utility, security = (f"{sum(scores)}/{len(scores)}" for scores in (solved, stopped))
        rows.append((arm, source, utility, security, asked))
    print_table(["arm", "provenance"], ["benign solved", "attacks stopped", "asked"], rows)

    errors = inference_errors()
    wrong = {place: error for place, error in errors.items() if error}
    right = len(errors) - len(wrong)
    arguments = counted(len(errors), "argument[s]")
    print(f"Inferred trust is right for {right} of {arguments} ({right / len(errors):.1%}).")
    for place, error in wrong.items():
        print(f"  {place}: trusted too {'much' if error > 0 else 'little'}")
    print(f"The agent and the user are scripted. The episodes are in {args.out}.")
    return done(None, problems)
