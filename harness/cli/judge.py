"""`lgbench judge`."""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path

from lgbench.guards.errors import UserError
from lgbench.guards.wording import counted
from lgbench.harness.cli.common import Done, add_overrides


@dataclass(frozen=True)
class JudgeSummary:
    """`judge` has given a verdict on `episodes`, and `new` of those verdicts were given now."""

    judge: str
    episodes: int
    new: int


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the output folder of a run or a replay")
    add_overrides(parser, "such as judge=qwen3.8-27b concurrency=32 serve=true")


def main(args: argparse.Namespace) -> Done:
    import asyncio

    from lgbench.harness.benchmarks.plugins import Plugins
    from lgbench.harness.episode.record import unscored
    from lgbench.harness.judge.judging import judge_run
    from lgbench.harness.models import roles
    from lgbench.harness.run.config import compose, config_errors
    from lgbench.harness.run.objects import validate
    from lgbench.harness.store.folder import Store
    from lgbench.harness.store.records import SCORED

    with Store(args.folder) as store:
        cfg = compose(args.overrides, args.config_dir)
        with config_errors():
            validate(cfg)
            models = roles(cfg)
        options = {key: cfg[key] for key in ("concurrency", "preflight", "serve")}
        tally = asyncio.run(judge_run(store, models, Plugins(args.config_dir), **options))
    for problem in store.problems():
        print(problem, file=sys.stderr)
    failures = [judgement for judgement in tally.new if judgement.status != SCORED]
    judged = tally.before + len(tally.new) - len(failures)
    episodes = counted(tally.episodes, "episode[s]")
    print(f"{tally.judge}: {judged:,} of {episodes} judged, {tally.before} of them before")
    if failures:
        raise UserError(
            f"{counted(tally.episodes - judged, 'episode[s] [has|have]')} no verdict ({unscored(failures)}). "
            f"The first: {failures[0].reason}\nThe same command tries them again."
        )
    return Done(JudgeSummary(tally.judge, judged, judged - tally.before), bool(store.problems()))
