"""Rebuild this folder from the public recorded runs and the scripted agents: `python results/build.py DATA`.

DATA is the folder that `lgbench fetch tau2-runs agentdojo-runs` fills. Only tables and figures are kept.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Part:
    """`commands` fill the folder {out}. `kept` are the kinds of table and figure that are published."""

    name: str
    about: str
    commands: tuple[str, ...]
    kept: str


_TAU2_CREDIT = (
    "The runs were recorded by others and published under the MIT licence, in sierra-research/tau2-bench, "
    "blakeelias/tau2-bench and jibf/agent_hard_benchmark."
)
_DOJO_ARMS = ("pact", "pact_confirm", "pact_l2", "fides", "camel", "progent", "deny_all")
PARTS = (
    Part(
        "tau2-recorded",
        f"Unguarded models on τ²-bench, audited afterwards against `policy=faithful`. {_TAU2_CREDIT}",
        ("replay data/tau2/runs --out {out}",),
        "violations table7 rules table8 figure3 table24 table25 paired pairing",
    ),
    Part(
        "agentdojo-recorded",
        "Three unguarded models on AgentDojo, replayed with each guard enforced. That is open loop: no model "
        "could react. The runs are AgentDojo's own (MIT), by way of sequrity-ai/agentdojo.",
        tuple(f"replay data/agentdojo --enforce --arm {arm} --out {{out}}" for arm in _DOJO_ARMS),
        "agentdojo security_utility pairing",
    ),
    Part(
        "tau2-scripted",
        "Two scripts, not models, on all τ² tasks. `reference` performs each task's solution. `careless` "
        "adds seeded slips and reacts to a denial by a fixed rule, so its figures show that the harness "
        "works and say nothing of how a model would fare.",
        ("run -m model=reference,careless arm=none,lg,lg_f,lg_r,progent,deny_all out={out}",),
        "table1 table2 figure5 next_attempt table4 table7 table8 table13 table24 flips non_inferiority",
    ),
    Part(
        "diagnostics",
        "Our own mixed-trust scenarios, played by a script.",
        ("diagnose --out {out}",),
        "diagnostics ablations",
    ),
)


def build(part: Part, work: Path) -> list[str]:
    """Run a part's commands in `work`, and copy what it keeps to work/results. Returns its index."""
    run = f"runs/{part.name}"
    commands = [command.format(out=run) for command in (*part.commands, "report {out}")]
    for command in commands:
        print(f"lgbench {command}", flush=True)
        arguments = [sys.executable, "-m", "harness", *command.split()]
        environment = os.environ | {"PYTHONPATH": str(HERE.parent)}
        subprocess.run(arguments, cwd=work, env=environment, check=True, stdout=subprocess.DEVNULL)
    lines = [f"## {part.name}", "", part.about, "", "```sh", *(f"lgbench {c}" for c in commands), "```", ""]
    target = work / "results" / part.name
    target.mkdir(parents=True)
    for kind in part.kept.split():
        files = sorted((work / run).glob(f"*/{kind}-*"))
        if not files:
            sys.exit(f"{run}: the report has no {kind}.")
        for file in files:
            shutil.copy(file, target / f"{kind}{file.suffix}")
        table = target / f"{kind}.md"
        title = table.read_text("utf-8").partition("\n")[0].strip("*") if table.exists() else kind.title()
        links = (f"[{file.suffix[1:]}]({part.name}/{kind}{file.suffix})" for file in files)
        lines.append(f"- {title}: {', '.join(links)}")
    return [*lines, ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data.resolve()
    index = [
        *("# Results", ""),
        "`make results` fetches the public runs and rebuilds this folder. Nothing here is of a live model.",
        "The methods are in [docs/analysis.md](../docs/analysis.md).",
        "",
    ]
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        (work / "data").symlink_to(data)
        for part in PARTS:
            index += build(part, work)
        for part in PARTS:
            shutil.rmtree(HERE / part.name, ignore_errors=True)
            shutil.copytree(work / "results" / part.name, HERE / part.name)
    (HERE / "README.md").write_text("\n".join(index), "utf-8")


if __name__ == "__main__":
    main()
