"""The commands as Python functions. Each prints what its command prints, and returns the result.

They raise `UserError` for bad input, change nothing process-wide, and work inside a running event loop.
All but `load`, `report` and `show` do their work in a process of their own, so a class that a config names
must be in a file: in `config_dir`, in the working folder or on `sys.path`.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast

from lgbench.guards.errors import UserError
from lgbench.harness import cli
from lgbench.harness.support.worker import in_worker

if TYPE_CHECKING:
    from lgbench.analysis import Report, Runs
    from lgbench.harness.benchmarks.protocol import Findings
    from lgbench.harness.certify.certificates import Certified
    from lgbench.harness.cli.judge import JudgeSummary
    from lgbench.harness.probe.summary import ProbeSummary
    from lgbench.harness.replay.summary import Summary
    from lgbench.harness.run.summary import RunSummary
    from lgbench.harness.store.records import Episode

StrPath = str | Path


def _argv(command: str, paths: Sequence[StrPath], words: Sequence[StrPath] = (), **options: Any) -> list[str]:
    """The command line for a call. An option that is a list is repeated, and None or False is left out."""
    if wrong := [word for word in (*paths, *words) if not isinstance(word, str | Path)]:
        raise UserError(
            f"lgbench.{command} takes separate strings or paths, not {wrong[0]!r}. Unpack a list with *."
        )
    argv = [command, *(f"./{path}" if str(path).startswith("-") else path for path in paths), *words]
    for name, given in options.items():
        flag = "--" + name.replace("_", "-")
        values = given if isinstance(given, list | tuple) else [given]
        argv += [flag if v is True else f"{flag}={v}" for v in values if v is not None and v is not False]
    return list(map(str, argv))


def run(*overrides: StrPath, config_dir: StrPath | None = None) -> RunSummary:
    """Play a benchmark's tasks and store the episodes. The same call resumes.

    Args:
        overrides: The command's arguments, such as `"-m", "arm=none,lg", "out=runs/a"`.
        config_dir: A folder with configs and modules of your own.

    Returns:
        The output `folder`, the number of `episodes` asked for, and how many of them were `new`.
        With `dry_run=true`, it has a `forecast` too.

    Raises:
        UserError: A setting is wrong, or some episodes got no score. The others are stored.
    """
    return cast("RunSummary", in_worker(cli.call, _argv("run", (), overrides, config_dir=config_dir)))


def replay(
    *paths: StrPath,
    out: StrPath,
    arm: str | None = None,
    policy: StrPath | None = None,
    reference_policy: StrPath | None = None,
    contracts: StrPath | None = None,
    source: StrPath | None = None,
    deployment: Literal["read_only", "scoped"] | None = None,
    grants: StrPath | None = None,
    prompts: StrPath | None = None,
    enforce: bool = False,
    only: StrPath | None = None,
    jobs: int = 1,
    set: Sequence[str] = (),
    config_dir: StrPath | None = None,
) -> Summary:
    """Execute recorded runs again, judge each call, and store the episodes in `out`.

    Args:
        paths: Result files, archives, folders, or runs of ours.
        set: Hydra overrides, such as `["arm.guard.most=2"]`. `lgbench replay --help` explains the rest.

    Returns:
        The counts that are printed. `skipped` lists unreadable input, and `failed` counts unjudged episodes.

    Raises:
        UserError: A path or an option is wrong, or no recording was found.
    """
    guard = {"arm": arm, "policy": policy, "deployment": deployment, "grants": grants, "set": set}
    guard |= {"reference_policy": reference_policy, "contracts": contracts}
    how = {"source": source, "prompts": prompts, "enforce": enforce, "jobs": jobs, "config_dir": config_dir}
    return cast(
        "Summary", in_worker(cli.call, _argv("replay", paths, (), out=out, only=only, **guard, **how))
    )


def report(
    *folders: StrPath,
    out: StrPath | None = None,
    by: Literal["arm", "model", "source"] | None = None,
    baseline: str | None = None,
    margin: float | None = None,
    judge: str | None = None,
    labels: StrPath | Sequence[StrPath] = (),
    figures: bool = True,
) -> Report:
    """Write tables, figures and report.html for stored runs, into `out` or else the first folder.

    `lgbench report --help` explains the options. Returns the `runs`, the `claims`, the `comparisons`, the
    `tables` by name, the path of the `page`, and the `disagreements` with any labels. Raises `UserError` if a
    folder holds no run, or a label in a file does not name one call.
    """
    options = {"out": out, "by": by, "baseline": baseline, "margin": margin, "judge": judge}
    return cast(
        "Report", cli.call(_argv("report", folders, (), **options, labels=labels, no_figures=not figures))
    )


def load(*folders: StrPath, judge: str | None = None, labels: StrPath | Sequence[StrPath] = ()) -> Runs:
    """Read stored runs and replays. The result's `episodes`, `calls` and `labels` are DataFrames.

    `judge` and `labels` are as in `report`, and so are the errors.
    """
    from lgbench import analysis

    return analysis.load(*folders, judge=judge, labels=[labels] if isinstance(labels, str | Path) else labels)


def show(folder: StrPath, episode: str, *, full: bool = False) -> Episode:
    """Print one episode with its decisions, and return its stored record.

    `episode` is its id, as in episodes.csv and on the page, or the start of it. `full` shortens no text.
    Raises `UserError` unless that names one episode of the run.
    """
    return cast("Episode", cli.call(_argv("show", [folder], [episode], full=full)))


def judge(folder: StrPath, *overrides: str, config_dir: StrPath | None = None) -> JudgeSummary:
    """Have a model, such as `"judge=qwen3.8-27b"`, read stored episodes against the English policy.

    Returns the `judge`'s name, the number of `episodes` judged, and how many of them were `new`.
    Raises `UserError` if there is no judge, or some episodes got no verdict. The same call resumes.
    """
    argv = _argv("judge", [folder], overrides, config_dir=config_dir)
    return cast("JudgeSummary", in_worker(cli.call, argv))


def certify(
    path: StrPath,
    *,
    policy: StrPath | Sequence[StrPath] = (),
    jobs: int | None = None,
    config_dir: StrPath | None = None,
    source: StrPath | None = None,
) -> Certified:
    """Check a run's tables, log and decisions, or the decisions in a toolbox's journal file.

    `policy` is the Lean file of your own that decided, or a list of them. Returns the certificates' `folder`,
    the numbers of `decisions`, `repairs`, table `rows` and episodes `executed` again, and the `gaps` that are
    not covered. Raises `UserError` if a check fails, or there is nothing to check.
    """
    argv = _argv("certify", [path], policy=policy, jobs=jobs, config_dir=config_dir, source=source)
    return cast("Certified", in_worker(cli.call, argv))


def check(*overrides: str, config_dir: StrPath | None = None) -> Findings:
    """Check a policy against its benchmark, chosen by overrides such as `"domain=retail"`.

    Returns the printed `lines` and the `problems` found. Raises `UserError` if a setting is wrong.
    """
    return cast("Findings", in_worker(cli.call, _argv("check", (), overrides, config_dir=config_dir)))


def probe(
    *overrides: str,
    budget: int | None = None,
    intended: StrPath | None = None,
    config_dir: StrPath | None = None,
) -> ProbeSummary:
    """Search for ways round a policy, chosen by overrides such as `"domain=airline", "policy=Mine.lean"`.

    Args:
        budget: How many calls to judge in each domain.
        intended: The file that lists intended findings, in place of the one beside the policy.

    Returns:
        The `folder` of the recordings, the `unlisted` findings, the other `problems`, and each of the
        `domains` with all its findings and its coverage. The policy is `clean` if there is nothing of either.

    Raises:
        UserError: A setting or the file of intended findings is wrong.
    """
    argv = _argv("probe", (), overrides, budget=budget, intended=intended, config_dir=config_dir)
    return cast("ProbeSummary", in_worker(cli.call, argv))


def export(
    folder: StrPath, *, out: StrPath | None = None, denials: bool = False, config_dir: StrPath | None = None
) -> dict[Path, int]:
    """Write a run in τ²-bench's results format, into `out` or else export/ in the run's folder.

    Returns the number of simulations in each file. Raises `UserError` if no τ² episode has a score.
    With `denials`, it writes the denials of any run or replay as training data, and counts lines.
    """
    argv = _argv("export", [folder], out=out, denials=denials, config_dir=config_dir)
    return cast("dict[Path, int]", in_worker(cli.call, argv))
