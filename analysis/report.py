"""Writes the files of a report."""

import base64
import gc
import shlex
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from lgbench.analysis import formats
from lgbench.analysis.answer import answer
from lgbench.analysis.claims import assess
from lgbench.analysis.claims.tables import tested_table, untested_table
from lgbench.analysis.labelling.outcomes import AGREES
from lgbench.analysis.page import Page
from lgbench.analysis.pairs import MARGIN, By, compare_studies
from lgbench.analysis.runs import Runs, load
from lgbench.analysis.table import Table
from lgbench.analysis.tables import build_tables
from lgbench.analysis.tables.causes import mechanical_warnings
from lgbench.harness.support.files import publishing, replacing


@dataclass(frozen=True)
class Report:
    """The result of `write_report`. `tables` are by name, and `page` is the path of report.html.

    `claims` has the rows of claims.csv. `lead` is the table of those that were tested, if any were.
    `answers` has the sentences that the page opens with, by study.
    """

    runs: Runs
    comparisons: pd.DataFrame
    tables: dict[str, Table]
    page: Path
    claims: pd.DataFrame
    lead: Table | None
    answers: dict[str, str]

    @property
    def disagreements(self) -> pd.DataFrame:
        """The rows of `runs.labels` that the guard does not agree with. The command fails if there is one."""
        return self.runs.labels[self.runs.labels.outcome != AGREES]


@dataclass
class _Folder:
    """The folder in which a report is drafted."""

    root: Path

    def path(self, name: str) -> Path:
        return self.root / name

    def write(self, name: str, content: str | bytes) -> None:
        with replacing(self.path(name)) as draft:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def _collecting_rarely() -> Iterator[None]:
    """Nearly all that a report makes stays in use, so looking for garbage often is wasted."""
    before = gc.get_threshold()
    gc.set_threshold(50_000)
    try:
        yield
    finally:
        gc.set_threshold(*before)


def _has_report(folder: Path) -> bool:
    with suppress(OSError), (folder / "report.html").open("rb") as page:
        return b"<title>lgbench report</title>" in page.read(1 << 16)
    return False


def _write_tables(folder: _Folder, tables: Sequence[Table], command: str) -> None:
    for table in tables:
        folder.write(f"tables/{table.name}.md", formats.markdown(table, command))
        folder.write(f"tables/{table.name}.tex", formats.latex(table, command))
        folder.write(f"tables/{table.name}.csv", formats.csv(table))
    folder.write("tables/all.tex", formats.latex_document(tables))


def _write_figures(folder: _Folder, tables: Sequence[Table]) -> dict[str, dict[str, str]]:
    """Write the figures, and return each one's title and PNG by the name of its table."""
    from lgbench.analysis.figures import draw

    pictures = {}
    for plot in draw(tables):
        folder.write(f"figures/{plot.name}.png", png := plot.render("png"))
        folder.write(f"figures/{plot.name}.pdf", plot.render("pdf"))
        pictures[plot.table.name] = {"title": plot.title, "png": base64.b64encode(png).decode()}
    return pictures


def write_report(
    *folders: Path | str,
    out: Path | str | None = None,
    by: By | None = None,
    baseline: str | None = None,
    margin: float = MARGIN,
    judge: str | None = None,
    labels: Sequence[Path | str] = (),
    figures: bool = True,
) -> Report:
    """Write claims.csv, comparisons.csv, tables/, figures/ and report.html.

    Args:
        folders: The output folders of runs or replays.
        out: Where to write. The default is the first folder.
        by: What to compare: arms, models or replayed files. The default is arms, where there are any.
        baseline: The arm, model or file that the others are compared with. The default is arm `none`.
        margin: The loss of success that non-inferiority and the claims allow, as a proportion.
        judge: Which judge to show. The default is the one that judged the most episodes.
        labels: CSV files with the right verdicts on some calls. The default is each folder's labels.csv.
        figures: Whether to draw the figures.

    Returns:
        The loaded runs, the comparisons, the tables, the page's path, the claims and the disagreements.

    Raises:
        UserError: A folder holds no run, an option or a label does not fit the runs, or a file is in the way.
    """
    root = Path(out or next(iter(folders), ""))
    options = {"by": by, "baseline": baseline, "margin": None if margin == MARGIN else margin, "judge": judge}
    flags = (f"--{name}={value}" for name, value in options.items() if value is not None)
    command = shlex.join(
        ["lgbench", "report", *map(str, folders), *flags, *(f"--labels={path}" for path in labels)]
    )
    with _collecting_rarely(), tempfile.TemporaryFile("w+") as spool, ExitStack() as stack:
        page = Page(spool, [*folders, *labels])
        runs = load(*folders, judge=judge, labels=labels, visit=page.views.add)
        studies = list(runs.studies.values())
        runs.notes += [warning for study in studies for warning in mechanical_warnings(study)]
        traced = compare_studies(studies, by=by, baseline=baseline, margin=margin, trace=True)
        comparisons, named = traced.drop(columns="behind"), build_tables(studies, traced)
        tables, answers = list(named.values()), [answer(study, traced) for study in studies]
        drafts = publishing(root, "report", prune=("tables/*", "figures/*"), unlisted=_has_report(root))
        folder = _Folder(stack.enter_context(drafts))
        folder.write("comparisons.csv", formats.frame_csv(comparisons))
        assessed = assess(studies, margin, trace=True)
        claims = assessed.drop(columns="behind")
        folder.write("claims.csv", formats.frame_csv(claims))
        lead = tested_table(assessed, runs.studies, margin)
        _write_tables(folder, [lead, *tables] if lead else tables, command)
        of_claims = [lead, untested_table(claims)] if lead else []
        pictures = _write_figures(folder, tables) if figures else {}
        page.write(folder.path("report.html"), runs, traced, answers, tables, of_claims, pictures, command)
    return Report(
        runs, comparisons, named, root / "report.html", claims, lead, {a.study.name: a.text for a in answers}
    )
