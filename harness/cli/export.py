"""`lgbench export`."""

import argparse
from pathlib import Path

from lgbench.guards.wording import agree, counted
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
        print(f"{path}: {counted(count, 'line[s]')}")
    found, taught = max(exported.files.values()), min(exported.files.values())
    if taught < found:
        print(
            f"No better turn is known for {found - taught} of {counted(found, 'denial[s]')}, so "
            f"{agree(found - taught, '[it is|those are]')} only in "
            "denials.jsonl: the agent did not recover, and there was no proved repair."
        )
    if exported.repeats:
        repeats = counted(exported.repeats, "more denial[s] repeat[s|]")
        print(f"{repeats} one of these, in another arm or later in an episode.")
    return done(exported.files, exported.problems + store.problems())


def main(args: argparse.Namespace) -> Done:
    if args.denials:
        return _denials(args)
    from lgbench.harness.benchmarks.tau2.export import export
    from lgbench.harness.store.folder import Store

    with Store(args.run) as store:
        exported = export(store, args.out or args.run / "export")
    for path, count in exported.files.items():
        print(f"{path}: {counted(count, 'simulation[s]')}")
    if exported.unjudged:
        unjudged = counted(exported.unjudged, "[has|have] no reward, since nobody has judged [it|them]")
        print(f"{unjudged}. Run `lgbench judge` first.")
    problems = [
        f"{counted(n, 'episode[s]')} with the status {s} {agree(n, '[has|have]')} no score. Skipped."
        for s, n in exported.unscored.items()
    ]
    return done(exported.files, problems + store.problems())
