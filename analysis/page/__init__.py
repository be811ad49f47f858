"""Writes report.html: one file that works offline, from the templates in ../templates/page."""

import base64
import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any

import jinja2
import pandas as pd
from markupsafe import Markup

from lgbench.analysis import formats
from lgbench.analysis.answer import Answer, percent
from lgbench.analysis.metrics import METRICS
from lgbench.analysis.page.cells import linked, sections, span
from lgbench.analysis.page.index import index, steps
from lgbench.analysis.page.pack import Pack
from lgbench.analysis.page.paths import Paths
from lgbench.analysis.page.terms import explain
from lgbench.analysis.page.views import Views
from lgbench.analysis.runs import Runs
from lgbench.analysis.table import Column, Table
from lgbench.analysis.tables import headlines
from lgbench.analysis.tracing import behind
from lgbench.guards.wording import counted
from lgbench.harness.support.files import replacing

_TEMPLATES = formats.TEMPLATES / "page"
# They are joined in this order, and share one scope.
_SCRIPTS = (
    "dom",
    "data",
    "address",
    "tables",
    "export",
    "filters",
    "list",
    "call",
    "turns",
    "episode",
    "main",
)
_STYLES = ("base", "overview", "tables", "list", "episode")


def _joined(folder: str, names: Sequence[str], suffix: str) -> str:
    return "\n".join((_TEMPLATES / folder / f"{name}{suffix}").read_text("utf-8") for name in names)


class Page:
    """Give `views.add` to `load`, which shows it each episode, and then `write` the page.

    `spool` is a temporary file, and `named` are the paths that the user gave.
    """

    def __init__(self, spool: IO[str], named: Sequence[Path | str]) -> None:
        self._pack, self._paths = Pack(spool), Paths()
        self.views = Views(self._pack, self._paths)
        for path in named:
            self._paths.learn(path)

    def _provenance(self, runs: Runs) -> Iterator[dict[str, Any]]:
        for (study, key), episodes in runs.episodes.groupby(["study", "settings"]):
            stored = runs.settings.get(key, {})
            yield {
                "source": runs.studies[study].source,
                "models": sorted(set(episodes.model)),
                "arms": sorted(set(episodes.arm)),
                "rows": episodes.index.to_numpy(),
                "commit": stored.get("commit"),
                "versions": stored.get("versions", {}),
                "policies": sorted(set(episodes.policy_hash) - {""}),
                "config": json.dumps(
                    self._paths.within(stored.get("config", {})), indent=1, ensure_ascii=False
                ),
            }

    def _exports(self, table: Table) -> int:
        """Pack a table in each format. Its paths are shortened before they are escaped."""
        short = self._paths.text
        frame = table.frame.copy()
        for name in frame.select_dtypes(exclude=["number", "bool"]):
            frame[name] = frame[name].map(lambda value: short(value) if isinstance(value, str) else value)
        notes, footnotes = (list(map(short, lines)) for lines in (table.notes, table.footnotes))
        table = replace(table, frame=frame, source=short(table.source), notes=notes, footnotes=footnotes)
        return self._pack.add(
            {"csv": formats.csv(table), "md": formats.markdown(table), "tex": formats.latex(table)}
        )

    def _shown(self, value: Any) -> Any:
        return self._paths.text(value) if isinstance(value, str) and not isinstance(value, Markup) else value

    def write(
        self,
        path: Path,
        runs: Runs,
        comparisons: pd.DataFrame,
        answers: Sequence[Answer],
        tables: Sequence[Table],
        claims: Sequence[Table],
        pictures: Mapping[str, Mapping[str, str]],
        command: str,
    ) -> None:
        """Write the page. `claims` are the tables of the tested and the untested ones, if any were tested."""
        environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(_TEMPLATES),
            autoescape=True,
            finalize=self._shown,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
        places = partial(steps, runs.episodes)
        helpers = {
            **{"sections": sections, "explain": explain, "percent": percent, "behind": behind, "span": span},
            **{"exports": self._exports, "selection": lambda rows: self._pack.add(places(rows))},
            **{"metrics": METRICS, "difference": Column("diff", "", "points"), "pictures": pictures},
            **{"counted": counted, "linked": linked},
        }
        environment.globals.update(helpers)
        script = _joined("scripts", _SCRIPTS, ".js")
        page = environment.get_template("report.html").stream(
            runs=runs,
            answers=answers,
            leading=sorted([*claims[:1], *headlines(tables)], key=lambda table: not table.grouped_by),
            tables=[*claims, *tables],
            command=command,
            provenance=self._provenance(runs),
            index=index(runs, comparisons, self.views.numbers, self._pack, self._paths),
            pack=self._pack,
            script=Markup(script),
            style=Markup(_joined("styles", _STYLES, ".css")),
            digest=Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
        )
        with replacing(path) as draft:
            page.dump(str(draft), encoding="utf-8")
