"""`lgbench show`: one episode with its decisions."""

import argparse
from pathlib import Path

from lgbench.harness.cli.common import Done


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="the output of a run or a replay")
    add("episode", metavar="EPISODE", help="the column `episode` of episodes.csv, or the start of it")
    add("--full", action="store_true", help="do not shorten instructions, reasoning and results")


def main(args: argparse.Namespace) -> Done:
    from lgbench.analysis.episode.lookup import look_up
    from lgbench.analysis.episode.text import as_text

    episode, view = look_up(args.folder, args.episode)
    print(as_text(view, args.full))
    return Done(episode)
