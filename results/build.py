"""Rebuild this folder from the public recorded runs and the scripted agents: `python results/build.py DATA`.

DATA is the folder that `lgbench fetch tau2-runs agentdojo-runs` fills. Only tables and figures are kept.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path

import msgspec
from replies import write_replies

HERE = Path(__file__).resolve().parent


class Part(msgspec.Struct, forbid_unknown_fields=True):
    """An entry of parts.yaml."""

    name: str
    about: str
    commands: list[str]
    kept: list[str]
    live: bool = False
    replies: bool = False

    @property
    def script(self) -> list[str]:
        return [command.format(out=f"runs/{self.name}") for command in (*self.commands, "report {out}")]


_OPENING = """# Results

`make results` fetches the public runs and rebuilds this folder, but for the parts `live` and `continued`.
Every other figure is of recorded runs or of scripts.
The methods are in [Statistics](../docs/reference/statistics.md).
"""
PARTS = msgspec.yaml.decode((HERE / "parts.yaml").read_bytes(), type=list[Part])


def build(part: Part, data: Path) -> None:
    """The part's folder is replaced only once all its commands have succeeded."""
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        (work / "data").symlink_to(data)
        if part.live:
            (runs := HERE.parent / "runs").mkdir(exist_ok=True)
            (work / "runs").symlink_to(runs)
        for command in part.script:
            print(f"lgbench {command}", flush=True)
            arguments = [sys.executable, "-m", "lgbench", *command.split()]
            environment = os.environ | {"PYTHONPATH": str(HERE.parent / "src")}
            if subprocess.run(arguments, cwd=work, env=environment, stdout=subprocess.DEVNULL).returncode:
                sys.exit(f"That command failed, so results/{part.name} is as it was.")
        kept = {kind: list(work.glob(f"runs/{part.name}/*/{kind}-*")) for kind in part.kept}
        if missing := [kind for kind, files in kept.items() if not files]:
            sys.exit(f"The report on {part.name} lacks {', '.join(missing)}.")
        shutil.rmtree(HERE / part.name, ignore_errors=True)
        (HERE / part.name).mkdir()
        for kind, files in kept.items():
            for file in files:
                shutil.copy(file, HERE / part.name / f"{kind}{file.suffix}")
        if part.replies:
            write_replies(work / "runs" / part.name, HERE / part.name / "replies.csv")


def index(part: Part) -> Iterator[str]:
    yield from (f"## {part.name}", "", textwrap.fill(part.about, 115), "")
    yield from ("```sh", *(f"lgbench {command}" for command in part.script), "```", "")
    for kind in part.kept:
        table = HERE / part.name / f"{kind}.md"
        heading = table.read_text("utf-8") if table.exists() else kind.replace("figure", "Figure ")
        title = heading.partition("\n")[0].strip("*")
        files = sorted(table.parent.glob(f"{kind}.*"))
        yield f"- {title}: " + ", ".join(f"[{file.suffix[1:]}]({part.name}/{file.name})" for file in files)
    if part.replies:
        yield f"- The first reply after each denial: [csv]({part.name}/replies.csv)"
    yield ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("data"))
    parser.add_argument("--only", nargs="+", choices=[part.name for part in PARTS])
    args = parser.parse_args()
    for part in PARTS:
        if part.name in args.only if args.only else not part.live:
            build(part, args.data.resolve())
    sections = (line for part in PARTS if (HERE / part.name).is_dir() for line in index(part))
    (HERE / "README.md").write_text("\n".join([_OPENING, *sections]), "utf-8")


if __name__ == "__main__":
    main()
