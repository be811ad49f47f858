"""Reads claims.yaml: what each paper claims, and under which settings it measured that."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

import msgspec

from lgbench.analysis.claims.verdict import Direction
from lgbench.analysis.tables.common import figures
from lgbench.harness.store.records import Mode


def figure(path: str) -> float:
    """Return the figure at TABLE/ROW/COLUMN of paper.yaml. A percentage becomes a proportion."""
    table, *row, column = path.split("/")
    return figures(table, "/".join(row))[column]


class Side(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The episodes behind one figure of a claim.

    Attributes:
        arms: The arms, which are pooled.
        figure: Where the paper's figure is. With `{model}` or `{domain}`, it is the mean over those.
        per: Where the figure's denominator is, if it is a count.
        models: The models that the claim names. No other model can stand for them.
        measure: The side's measure, if it is not the claim's.
    """

    arms: tuple[str, ...]
    figure: str = ""
    per: str = ""
    models: tuple[str, ...] = ()
    measure: str = ""

    def published(self, models: Sequence[str], domains: Sequence[str]) -> float | None:
        """Return the paper's figure for these of its models and domains, if it gives one."""
        if not self.figure:
            return None
        paths = {self.figure.format(model=m, domain=d) for m in models or [""] for d in domains}
        return fmean(map(figure, paths)) / (figure(self.per) if self.per else 1)


class Claim(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A claim about a rate, or about the difference between two.

    Attributes:
        says: The claim in words.
        where: Its place in the paper.
        measure: A key of `MEASURES`.
        direction: What the paper says of the figure, as in verdict.py.
        of: The side that is measured.
        less: The side that is subtracted. If that has no figure, the figure of `of` is the difference.
        control: For a rate, the unguarded side that shows how much there was to stop or to lose.
        about: `model` if it depends on what models do. `guard` if it holds whatever the agent does.
        modes: The modes of run or replay that can test it.
        domains: Its domains. The default is all of the experiment's.
        needs: The values that the settings of every side must have. `${NAME}` is another setting's value.
        settings: More of the paper's settings, which only this claim depends on.
        differences: More ways in which we always differ from the paper.
    """

    says: str
    where: str
    measure: str
    direction: Direction
    of: Side
    less: Side | None = None
    control: Side | None = None
    about: Literal["model", "guard"] = "model"
    modes: tuple[Mode, ...] = ("run",)
    domains: tuple[str, ...] = ()
    needs: dict[str, list[str | bool]] = {}
    settings: dict[str, Any] = {}
    differences: tuple[str, ...] = ()

    @property
    def sides(self) -> list[Side]:
        """The measured side, then its baseline if it has one."""
        return [side for side in (self.of, self.less or self.control) if side]


class Experiment(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One paper's experiment on one benchmark. Settings are named as in the labels of a report.

    Attributes:
        tasks: The paper's number of tasks in each domain. Other domains test no claim.
        models: The paper's models. Others are used only if a run has none of these.
        needs: The values that a guarded arm's settings must have for it to test a claim.
        stand_ins: For an arm, another that tests its claims if a run lacks it.
        settings: The paper's settings. A run may differ in them, and each difference is reported.
        unused: Settings, or groups of them, that have no effect here, or that another setting covers.
        differences: Ways in which we always differ from the paper.
        chosen_cases: Whether the tasks are a fixed set with certain outcomes, and not a sample.
    """

    paper: str
    benchmark: str
    tasks: dict[str, int]
    claims: dict[str, Claim]
    models: tuple[str, ...] = ()
    needs: dict[str, list[str | bool]] = {}
    stand_ins: dict[str, str] = {}
    settings: dict[str, Any] = {}
    unused: tuple[str, ...] = ()
    differences: tuple[str, ...] = ()
    chosen_cases: bool = False

    def domains(self, claim: Claim) -> tuple[str, ...]:
        return claim.domains or tuple(self.tasks)


class OtherClaim(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A claim that no stored run can test, such as a theorem. `see` is the command that does."""

    paper: str
    where: str
    says: str
    see: str
    figure: str = ""


_FILE = msgspec.yaml.decode(Path(__file__).with_name("claims.yaml").read_bytes())
EXPERIMENTS = msgspec.convert(_FILE["experiments"], list[Experiment])
OTHERS = msgspec.convert(_FILE["others"], dict[str, OtherClaim])
