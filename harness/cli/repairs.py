"""`lgbench repairs`."""

import argparse
from itertools import chain
from pathlib import Path
from typing import Final

from lgbench.harness.cli.common import Done, add_source
from lgbench.harness.support.tables import print_table

_FIXES: Final = ("argument", "earlier_step")
_COLUMNS = [
    *("denials", "repaired", "share", "keep terms", "choice", "no edit can"),
    *("run", "admitted", "equal reference"),
]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the output of a τ²-bench run or replay")
    add_source(parser)


def main(args: argparse.Namespace) -> Done:
    from dataclasses import fields

    from lgbench.harness.benchmarks.tau2.repairs import Trial, by_rule, trials
    from lgbench.harness.store.folder import Store
    from lgbench.harness.store.tables import csv_writer
    from lgbench.harness.support.files import require_own_table

    with Store(args.folder) as store:
        found = {fix: list(trials(store.episodes(), args.source, fix)) for fix in _FIXES}
    require_own_table(path := args.folder / "repairs.csv", ("source", "call", "repair", "equals_reference"))
    with csv_writer(path, [field.name for field in fields(Trial)]) as write:
        for trial in chain(*found.values()):
            write(vars(trial))
    if not any(found.values()):
        print(f"{args.folder} has no scored τ²-bench episode with a denial that a repair might mend.")
        return Done()
    for fix in filter(found.get, found):
        rows = [
            (
                *(rule, t.denials, t.repaired, f"{t.repaired / t.denials:.1%}", t.keep_terms, t.choices),
                *(t.impossible, t.run, t.admitted, t.equal_reference),
            )
            for rule, t in by_rule(found[fix]).items()
        ]
        print_table([f"rule ({fix})"], _COLUMNS, rows)
    print(f"Each denial, with its hint and its repair: {path}")
    return Done()
