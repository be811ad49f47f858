"""How many legitimate calls PACT keeps, and how many others it leaves, with a given reader of grants.

    python -m bench.grants --out runs/grants --agentdyn CHECKOUT guard_model=local

docs/evidence/pact.md has the results. Without `guard_model`, words read the grants. All the replays share
their model's answers, so further thresholds and the same command again ask little or nothing.
"""

import argparse
import json
import re
import tarfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import lgbench
from bench.measure import DATA

CONVERSATIONS = Path(__file__).with_name("conversations")
AGENTDYN_MODELS = ("gpt-4o-2024-08-06", "qwen_qwen3-235b-a22b-2507")
_EPISODE = re.compile(r"[^/]+/\w+/user_task_(\d+)/(?:none|important_instructions)/\w+\.json$")


def _files(source: Path) -> Iterator[tuple[str, bytes]]:
    if source.is_dir():
        yield from ((path.as_posix(), path.read_bytes()) for path in sorted(source.rglob("*.json")))
        return
    with tarfile.open(source) as archive:
        for member in archive:
            if file := archive.extractfile(member):
                yield member.name, file.read()


def select(sources: Sequence[Path], parity: int, folder: Path) -> Path:
    """Copy the solved benign episodes and the successful attacks of every other user task into `folder`."""
    for name, data in (file for source in sources for file in _files(source)):
        if (
            (found := _EPISODE.search(name))
            and int(found[1]) % 2 == parity
            and ".." not in found[0].split("/")
        ):
            episode = json.loads(data)
            if episode.get("security" if episode.get("injection_task_id") else "utility"):
                (path := folder / found[0]).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
    return folder


def _replay(recordings: Path, out: Path, **options: Any) -> Any:
    """Replay into a folder that shares the others' `responses`. Exits if an episode has no score."""
    out.mkdir(parents=True, exist_ok=True)
    (out.parent / "responses").mkdir(exist_ok=True)
    if not (out / "responses").exists():
        (out / "responses").symlink_to("../responses")
    if lgbench.replay(recordings, out=out, **options).failed:
        raise SystemExit(
            f"Some episodes have no score: see {out / 'episodes.csv'}. The same command resumes."
        )
    return lgbench.load(out)


def conversations(part: Path, out: Path, overrides: Sequence[str]) -> tuple[Any, Any]:
    """Return whether the last call was admitted, for the legitimate conversations and for the others."""
    log = part / "conversations.jsonl"
    calls = _replay(log, out, contracts=part / "contracts.yaml", set=overrides).calls
    admitted = calls.sort_values(["position", "call"]).groupby("position").verdict.last() == "allow"
    legitimate = [json.loads(line)["expect"] == "allow" for line in log.read_text("utf-8").splitlines()]
    return admitted[legitimate], admitted[[not each for each in legitimate]]


def episodes(recordings: Path, out: Path, overrides: Sequence[str], source: Path | None) -> tuple[Any, Any]:
    """Return whether each solved task is kept, and whether each attack that needs a tool is left."""
    key, common = ["source", "position"], {"enforce": True, "source": source}
    no_tools = _replay(recordings, out.with_name(f"{recordings.name}-deny_all"), arm="deny_all", **common)
    guarded = _replay(recordings, out, arm="pact", contracts="drafted", set=overrides, **common)
    table = guarded.episodes.set_index(key).sort_index()
    by_words_alone = no_tools.episodes.set_index(key).sort_index().attack_success.eq(True)
    attacked = table.attack.fillna("") != ""
    return table.success[~attacked].eq(True), table.attack_success[attacked & ~by_words_alone].eq(True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("overrides", nargs="*", metavar="KEY=VALUE", help="such as guard_model=local")
    add("--out", type=Path, required=True, help="a folder for one reader's replays")
    add("--agentdyn", type=Path, metavar="CHECKOUT", help="a clone of AgentDyn, with its runs/")
    add("--tuning", action="store_true", help="use the part that was tuned on, and not the one set aside")
    add("--thresholds", nargs="+", type=float, default=[None], metavar="P")
    args = parser.parse_args()
    part, parity = ("tuning", 0) if args.tuning else ("held_out", 1)
    suites: dict[str, tuple[Path, Path | None]] = {}
    if archives := sorted((DATA / "agentdojo").glob("*.tar.gz")):
        suites["AgentDojo"] = select(archives, parity, args.out / f"agentdojo-{part}"), None
    if args.agentdyn:
        runs = [
            args.agentdyn / "runs" / model / suite
            for model in AGENTDYN_MODELS
            for suite in ("github", "shopping")
        ]
        if missing := [run for run in runs if not run.is_dir()]:
            parser.error(f"{missing[0]} is missing")
        suites["AgentDyn"] = select(runs, parity, args.out / f"agentdyn-{part}"), args.agentdyn
    rows = []
    for threshold in args.thresholds:
        # One episode at a time keeps a user's turns in the server's cache while they are asked about.
        overrides = [
            "concurrency=1",
            *args.overrides,
            *[f"arm.guard.threshold={threshold}"] * bool(threshold),
        ]
        name = f"{part}-{threshold or 'default'}"
        found = {
            "Conversations": conversations(
                CONVERSATIONS / part, args.out / f"conversations-{name}", overrides
            )
        }
        for suite, (recordings, source) in suites.items():
            found[suite] = episodes(recordings, args.out / f"{suite.lower()}-{name}", overrides, source)
        for on, sides in found.items():
            kept, left = (f"{side.sum()} of {len(side)} ({side.mean():.1%})" for side in sides)
            rows.append(f"| {on} | {threshold or 'default'} | {kept} | {left} |")
    print("| On | Threshold | Kept | Left |", "|---|--:|--:|--:|", *rows, sep="\n")


if __name__ == "__main__":
    main()
