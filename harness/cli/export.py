"""`lgbench export`."""

import argparse
from pathlib import Path

from lgbench.harness.cli.common import Done, add_config_dir, done


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="DIR", help="the output folder of `lgbench run`")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="where to write (default: export/ in the run)"
    )
    denials = "write the denials of a run or a replay as training data, in place of τ²'s results"
    parser.add_argument("--denials", action="store_true", help=denials)
    add_config_dir(parser)


def _denials(args: argparse.Namespace) -> Done:
    from lgbench.harness.store.folder import Store
    from lgbench.harness.training.export import export_denials

    with Store(args.run) as store:
        exported = export_denials(store, args.out or args.run / "export", args.config_dir)
    for path, count in exported.files.items():
        print(f"{path}: {count} lines")
    found, taught = max(exported.files.values()), min(exported.files.values())
    if taught < found:
        print(
            f"No better turn is known for {found - taught} of {found} denials, so those are only in "
            "denials.jsonl: the agent did not recover, and there was no proved repair."
        )
    if exported.repeats:
        print(f"{exported.repeats} more denials repeat one of these, in another arm or later in an episode.")
    return done(exported.files, exported.problems + store.problems())


def main(args: argparse.Namespace) -> Done:
    if args.denials:
        return _denials(args)
    from lgbench.harness.benchmarks.tau2.export import export
    from lgbench.harness.store.folder import Store

    with Store(args.run) as store:
        exported = export(store, args.out or args.run / "export")
    for path, count in exported.files.items():
        print(f"{path}: {count} simulations")
    if exported.unjudged:
        print(f"{exported.unjudged} have no reward, since nobody has judged them. Run `lgbench judge` first.")
    problems = [
        f"{n} episodes with the status {s} have no score. Skipped." for s, n in exported.unscored.items()
    ]
    return done(exported.files, problems + store.problems())
