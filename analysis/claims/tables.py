"""Lays out the claims as tables."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

import pandas as pd

from lgbench.analysis.claims.verdict import UNTESTED, VERDICTS
from lgbench.analysis.study import Study
from lgbench.analysis.table import Column, Table
from lgbench.guards.wording import agree

_CITATION = "Paper: LEANGUARD is arXiv 2611.02332, and PACT is arXiv 2605.11039; not our measurement."


def _number(value: float, unit: str) -> str:
    if pd.isna(value):
        return ""
    return f"{value:+z.2f}" if unit == "count" else f"{100 * value:{'+' * (unit == 'difference')}z.1f}"


def _cells(row: Mapping[str, Any]) -> dict[str, Any]:
    paper, ours, low, high = (_number(row[key], row["unit"]) for key in ("paper", "ours", "low", "high"))
    if most := _number(row["ours_at_most"], row["unit"]):
        ours = f"{ours} to {most}"
    interval = f" [{low}, {high}]" if row["low"] != row["high"] else ""
    return {**row, "paper_figure": paper, "figure": ours + interval}


def _ranges(numbers: list[int]) -> str:
    """Write sorted numbers briefly, as in `1-3, 5`."""
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _fewer_models(tested: pd.DataFrame, studies: Mapping[str, Study]) -> Iterator[str]:
    """Yield a note for each study whose claims rest on only some of its models."""
    for name, lists in tested.groupby("study", sort=False).models:
        used = sorted({model for models in lists for model in models.split(";")})
        every = set(studies[str(name)].episodes.model)
        if set(used) < every:
            yield (
                f"The claims rest on {len(used)} of the {len(every)} models ({', '.join(used)}), "
                "so they can differ from the figures for all."
            )


def tested_table(claims: pd.DataFrame, studies: Mapping[str, Study], margin: float) -> Table | None:
    """Return the table of the tested claims, if any, with each difference as a footnote.

    `claims` are traced.
    """
    tested = claims[claims.verdict != UNTESTED]
    if tested.empty:
        return None
    footnotes: dict[str, int] = {}
    rows = []
    for row in tested.to_dict("records"):
        numbers = [footnotes.setdefault(line, len(footnotes) + 1) for line in row["differences"].split(";")]
        sizes = {"episodes": len(row.pop("behind")["episodes"]), "unscored": int(row["unscored"]) or None}
        rows.append(_cells(row) | {"differs": _ranges(sorted(numbers))} | sizes)
    columns = [
        *(Column("where", "Where", "text"), Column("says", "Claim", "text")),
        *(Column("paper_figure", "Paper: figure", "figure"), Column("figure", "Ours", "figure")),
        *(Column("unscored", "Unscored"), Column("verdict", "Verdict", "text"), Column("why", "Why", "text")),
        Column("differs", "We differ in", "text"),
    ]
    counts = ", ".join(f"{(claims.verdict == verdict).sum()} {verdict}" for verdict in VERDICTS)
    table = Table.of(
        rows,
        columns,
        f"Of {len(claims)} claims: {counts}. claims.csv says what the untested ones need.",
        "Rates are in %, and signed figures are differences. Brackets hold 95% intervals, clustered by task.",
        *_fewer_models(tested, studies),
        bool(tested.unscored.any())
        * "Those of a rate of episodes allow for any outcome of the unscored ones.",
        bool(tested.ours_at_most.count())
        * "A range runs from none of the unverified or unchecked calls being a violation to all.",
        f"The margin is {100 * margin:g} {agree(100 * margin, 'point[s]')}.",
        ("never" in set(tested.direction))
        * "LG enforces the policy that counts violations, so its 0 only shows that no call got round it.",
        _CITATION,
        "A verdict holds for our settings, which differ from the paper's as follows.",
    )
    source = ", and ".join(studies[name].caption for name in dict.fromkeys(tested.study))
    table = replace(table, behind=list(tested.behind))
    return replace(table, kind="claims", title="The papers' claims", source=source, footnotes=list(footnotes))


def untested_table(claims: pd.DataFrame) -> Table:
    """Return the table of the claims that the runs could not test, with what each needs."""
    rows = map(_cells, claims[claims.verdict == UNTESTED].to_dict("records"))
    columns = [Column("where", "Where", "text"), Column("says", "Claim", "text")]
    columns += [Column("paper_figure", "Paper: figure", "figure"), Column("why", "Why", "text")]
    table = Table.of(rows, columns, _CITATION)
    return replace(table, kind="untested_claims", title="Untested claims", source="The papers")
