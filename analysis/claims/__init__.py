"""Gives each claim of the papers a verdict: reproduced, contradicted, inconclusive or untested."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd

from lgbench.analysis.claims.catalogue import EXPERIMENTS, OTHERS, Claim, Experiment, figure
from lgbench.analysis.claims.evidence import gather
from lgbench.analysis.claims.measures import MEASURES
from lgbench.analysis.claims.selection import ORIGINS, Candidates, Sample, Untestable, needs, select
from lgbench.analysis.claims.settings import described
from lgbench.analysis.claims.verdict import UNTESTED, Evidence, Published, decide
from lgbench.analysis.formats import one_line
from lgbench.analysis.pairs import check_margin
from lgbench.analysis.study import Study

COLUMNS = (
    *("claim", "paper", "ours", "low", "high", "verdict", "why", "says", "where", "about", "direction"),
    *("unit", "p", "baseline", "n", "tasks", "unscored", "study", "models", "arms", "differences"),
    "ours_at_most",
)

_ORIGIN_NOTES = {
    "continued": "Recordings were continued from the first denial, so the arms share their past",
    "recorded": "The recordings had their own sampling and limits",
    "scripted": "The agents are scripts, not models",
}


class _Tested(NamedTuple):
    sample: Sample
    evidence: Evidence
    behind: dict[str, Any]


def _published(experiment: Experiment, claim: Claim, sample: Sample | None = None) -> Published:
    """Return the paper's figure. Where it has one for each model or domain, only the sample's count."""
    ours = {*sample.models, *sample.episodes.domain} if sample else set()

    def met(names: Sequence[str]) -> Sequence[str]:
        return [name for name in names if name in ours] or names

    domains = met(experiment.domains(claim))
    figures = [side.published(met(side.models or experiment.models), domains) for side in claim.sides]
    value, baseline = figures[0] or 0.0, figures[1] if len(figures) > 1 else None
    return Published(round(value - baseline if claim.less and baseline else value, 6), baseline)


def _differences(experiment: Experiment, claim: Claim, sample: Sample) -> Iterator[str]:
    """Yield each way in which a sample differs from the paper's experiment."""
    models = list(dict.fromkeys(m for side in claim.sides for m in side.models or experiment.models))
    if models and sample.study.origin in _ORIGIN_NOTES:
        yield _ORIGIN_NOTES[sample.study.origin]
    if sample.study.mode == "enforce":
        yield "The replay is open loop"
    if models and sample.study.origin != "scripted" and set(models) != set(sample.models):
        yield f"models: {', '.join(sample.models)} (paper: {', '.join(models)})"
    e = sample.episodes
    graded = e[e.deterministic_success.notna() | e.attack_success.notna() | ~e.scored]
    met = graded.groupby(["model", "domain"]).task.nunique().unstack(fill_value=0)
    unlike = []
    for domain in experiment.domains(claim):
        counts, theirs = set(met.get(domain, [0])), experiment.tasks[domain]
        if counts != {theirs}:
            ours = f"{min(counts)}" + f" to {max(counts)} by model" * (len(counts) > 1)
            unlike.append(f"{domain} {ours} (paper: {theirs})")
    if unlike:
        yield f"number of tasks: {', '.join(unlike)}"
    yield from described(sample.differences)
    yield from (*experiment.differences, *claim.differences)


def _test(studies: Sequence[Candidates], experiment: Experiment, claim: Claim) -> _Tested:
    """Test a claim on the study that is nearest to the paper's. Raises `Untestable` if none can test it."""
    tested, reasons = [], []
    for candidates in studies:
        study = candidates.study
        try:
            sample = select(candidates, claim)
            tested.append(_Tested(sample, *gather(claim, sample, experiment.chosen_cases)))
        except Untestable as reason:
            reasons.append((study.mode not in claim.modes, study.origin not in ORIGINS[:2], str(reason)))
    if not tested:
        raise Untestable(min(reasons)[-1] if reasons else needs(experiment, claim))
    return min(tested, key=lambda found: found.sample.distance)


def _outcome(
    studies: Sequence[Candidates], experiment: Experiment, claim: Claim, margin: float
) -> dict[str, Any]:
    try:
        sample, evidence, behind = _test(studies, experiment, claim)
    except Untestable as reason:
        return {"paper": _published(experiment, claim).value, "verdict": UNTESTED, "why": str(reason)}
    paper = _published(experiment, claim, sample)
    # A semicolon parts the items of a cell, as in the other tables.
    differences = (one_line(line).replace(";", ",") for line in _differences(experiment, claim, sample))
    return {
        "paper": paper.value,
        **dict(zip(("ours", "low", "high"), evidence.estimate, strict=True)),
        **decide(claim.direction, paper, evidence, margin)._asdict(),
        **evidence._asdict(),
        "study": sample.study.name,
        "models": ";".join(sorted(set(sample.episodes.model))),
        "arms": ";".join(dict.fromkeys(sample.episodes.arm)),
        "differences": ";".join(differences),
        "behind": {key: rows.to_numpy("int64") for key, rows in behind.items()},
    }


def _rows(studies: Sequence[Study], margin: float) -> Iterator[dict[str, Any]]:
    for experiment in EXPERIMENTS:
        own = [Candidates(study, experiment) for study in studies if study.benchmark == experiment.benchmark]
        for name, claim in experiment.claims.items():
            counted = MEASURES[claim.measure].kind == "count"
            yield _outcome(own, experiment, claim, margin) | {
                "claim": name,
                "says": claim.says,
                "where": f"{experiment.paper}, {claim.where}",
                "about": claim.about,
                "direction": claim.direction,
                "unit": "count" if counted else "difference" if claim.less else "rate",
            }
    for name, other in OTHERS.items():
        yield {
            "claim": name,
            **({"paper": figure(other.figure), "unit": "rate"} if other.figure else {}),
            "verdict": UNTESTED,
            "why": f"no stored run can test it (see {other.see})",
            "says": other.says,
            "where": f"{other.paper}, {other.where}",
            "about": "guard",
        }


def assess(studies: Sequence[Study], margin: float, trace: bool = False) -> pd.DataFrame:
    """Return a row of claims.csv for each claim. Raises `UserError` if the margin is no proportion.

    `trace` adds the column `behind`, with the episodes behind each figure.
    """
    check_margin(margin)
    return pd.DataFrame(_rows(studies, margin), columns=[*COLUMNS, *["behind"] * trace])
