"""What `lgbench report` prints: each study's answer, the claims, and the headline tables in brief."""

import textwrap
from collections.abc import Iterator

from lgbench.analysis.formats import one_line, plain
from lgbench.analysis.report import Report
from lgbench.analysis.tables import brief, headlines
from lgbench.guards.wording import counted


def _paragraphs(report: Report) -> Iterator[str]:
    for name, answer in report.answers.items():
        yield f"{one_line(report.runs.studies[name].source)}\n{textwrap.fill(one_line(answer), 110)}"
    if report.lead:
        yield plain(report.lead)
    yield from (plain(brief(table)) for table in headlines(report.tables.values()))
    if labels := len(report.runs.labels):
        agreed = labels - len(report.disagreements)
        yield f"{agreed:,} of {counted(labels, 'verdict[s] [agrees with its|agree with their] label[s]')}."


def summary(report: Report) -> str:
    return "\n\n".join(_paragraphs(report))
