"""`lgbench certify` against one `decide +kernel` for each decision, on string-keyed facts.

Ours is the CPU time of the whole command on the replay of all recorded τ² runs, Lean's start-up included.
The baseline is the same policies, rebuilt with `String` for every key and text (bench/strings), and
proves the same statements one at a time. It is slow, so it gets every 25th conversation, and Lean's start-up
is taken off its time. Ours is also given for just those conversations, on the same terms.
Neither side's time includes building the library, which for ours has the policies' inlined copies.
"""

import re
import shutil
import tempfile
from pathlib import Path

from bench.measure import DATA, LGBENCH, Row, cost, scaled
from lgbench.guards.engine import build, toolchain
from lgbench.guards.engine.certificates import Certificate, Part, Project, conversations
from lgbench.harness.store.folder import Store

_EVERY = 25


def _with_strings(project: Path) -> None:
    here = Path(__file__).with_name("strings")
    text = project / "Language" / "Text.lean"
    rest = text.read_text("utf-8").partition("instance : ToString Text")
    source = here.joinpath("Text.lean").read_text("utf-8") + rest[1] + rest[2]
    source = re.sub(r"    let chunks ←.*\n", "", source)
    text.write_text(source.replace("$chunks", "$(Syntax.mkStrLit literal.getString)"), "utf-8")
    (project / "Certificate" / "Text.lean").write_text(
        "import Lean.Expr\nimport Language.Text\nopen Lean in\n"
        "def LeanGuard.Text.toExpr (text : LeanGuard.Text) : Expr :=\n"
        "  mkApp (mkConst ``LeanGuard.Text.mk) (mkStrLit text.string)\n"
    )
    (project / "Policies" / "All.lean").write_text(
        "import Policies.Tau2\ndef Policies.all := Tau2.policies\n"
    )
    shutil.copyfile(here / "Prove.lean", project / "Certificate" / "Prove.lean")
    build.lake_build(project, "Certificate.Command", "Policies.All")


def _per_decision(project: Project, part: Part) -> float:
    """Milliseconds of CPU for each decision, less Lean's start-up."""
    lean = toolchain.binaries() / "lake", "env", "lean"
    whole = cost([*lean, project.write(0, part.lines)], cwd=project.folder).cpu
    empty = cost([*lean, project.write(0, Part().lines)], cwd=project.folder).cpu
    return 1000 * (whole - empty) / part.decisions


def measure(size: float = 1) -> list[Row]:
    files = sorted((DATA / "tau2" / "runs").glob("*.json"))
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "replay")
        cost([*LGBENCH, "replay", *files[: scaled(len(files), size)], "--out", out])
        sample, project = Part(), Project(Path(scratch, "sample"))
        whole = cost([*LGBENCH, "certify", out])
        for number, episode in enumerate(Store(out).episodes()):
            for conversation in conversations(episode.journal) if number % _EVERY == 0 else ():
                sample.add(f"conversation_{number}", "", Certificate(conversation))
        ours = _per_decision(project, sample)
        _with_strings(project.folder)
        theirs = _per_decision(project, sample)
    decisions = int(re.findall(r"all ([\d,]+) decisions", whole.output)[0].replace(",", ""))
    peer = "`decide +kernel` on strings"
    return [
        Row(f"A decision, of all {decisions:,}", 1000 * whole.cpu / decisions, "ms CPU", peer, theirs),
        Row(f"A decision, of the baseline's {sample.decisions}", ours, "ms CPU", peer, theirs, "32x"),
        Row("The whole command", whole.wall, "s"),
    ]
