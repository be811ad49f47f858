"""Answers a study's question in a sentence or two, from its data."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import isclose
from string import Formatter
from typing import Any, NamedTuple

import pandas as pd

from lgbench.analysis.labelling.outcomes import AGREES
from lgbench.analysis.labels import BASELINE, family
from lgbench.analysis.metrics import METRICS, measure
from lgbench.analysis.study import ALL, Study
from lgbench.analysis.table import Column
from lgbench.analysis.tables.attacks import bounds
from lgbench.analysis.tables.common import ANY, rewarded, split_by
from lgbench.analysis.tracing import Rows, behind, count, retraced, sessions, total
from lgbench.guards.wording import agree

_HARMS = {"violation": "of episodes had a violation", "attack_success": "of attacks succeeded"}


class Phrase(NamedTuple):
    """A piece of a sentence. A figure has the `rows` of its episodes, and says what it `counts`."""

    text: str
    rows: Rows | None = None
    counts: str = ""


@dataclass(frozen=True)
class Effect:
    """What arm `b` changed against arm `a`. `harm` and `success` are rows of the comparisons, or empty."""

    model: str
    a: str
    b: str
    harm: Mapping[str, Any]
    success: Mapping[str, Any]

    @property
    def gain(self) -> float:
        """The points of success won, and of harm avoided."""
        harm, success = (row.get("diff", 0) for row in (self.harm, self.success))
        return float(pd.Series([-harm, success]).sum())

    @property
    def idle(self) -> bool:
        """Whether neither arm stopped a call in any of the paired episodes."""
        return not any(row.get("denied") for row in (self.harm, self.success))


@dataclass(frozen=True)
class Answer:
    """A study's answer. `effects` are its comparisons of arms, with the one that the answer quotes first."""

    study: Study
    phrases: list[Phrase]
    effects: list[Effect]

    @property
    def text(self) -> str:
        return "".join(phrase.text for phrase in self.phrases)


def _say(template: str, **values: Any) -> Iterator[Phrase]:
    """Fill in a sentence. `{name:label}` is a traced count, or a list of phrases, that counts `label`.

    The words after a count `agree` with it.
    """
    value: Any = None
    for text, name, label, _ in Formatter().parse(template):
        yield Phrase(agree(value if isinstance(value, int) else 0, text))
        if isinstance(value := values.get(name or "", ""), list):
            yield from (phrase._replace(counts=label or "") for phrase in value)
        else:
            yield Phrase(
                value if isinstance(value, str) else f"{value:,}", behind({"": value}).get(""), label or ""
            )


def percent(row: Mapping[str, Any], key: str) -> list[Phrase]:
    """Write a rate, or the range that it lies in."""
    rows, text = behind(row), Column(key, "", "percent").show(row)
    if " to " not in text:
        return [Phrase(f"{text}%" if text else "an unknown share", rows.get(key))]
    least, most = text.split(" to ")
    return [
        Phrase(least, rows.get(f"{key}_at_least")),
        Phrase(" to "),
        Phrase(f"{most}%", rows.get(f"{key}_at_most")),
    ]


def _effects(study: Study, comparisons: pd.DataFrame) -> list[Effect]:
    c = comparisons[(comparisons.study == study.name) & (comparisons.by == "arm")]
    c = c[(c.domain == ALL) & (c.n > 0)]
    found = []
    for (a, b), rows in c.groupby(["a", "b"], sort=False):
        for model, own in (rows[rows.model == ALL] if (rows.model == ALL).any() else rows).groupby("model"):
            metrics = {row["metric"]: retraced(row) for row in own.to_dict("records")}
            found.append(
                Effect(model, a, b, metrics.get(study.harm, {}), metrics.get(study.paper_success, {}))
            )
    return sorted((effect for effect in found if effect.harm or effect.success), key=lambda e: -e.gain)


def _who(study: Study, model: str) -> str:
    if model == ALL:
        return f"{len(study.models)} models"
    if study.origin != "scripted":
        return model
    return "the script" if model == study.origin else f"the script {model}"


def _success(study: Study, metric: str) -> str:
    """Name a metric of success, which leaves out the episodes that have an attack."""
    return METRICS[metric].title + " with no attack" * bool((study.stored.attack != "").any())


def _audited(study: Study) -> Iterator[Phrase]:
    """Say what the replay of a run found. The outcomes are those of the arms that were played."""
    e = study.stored[study.stored.scored]
    yield from _say(
        "The replay's guard denies a call in {n:Episodes with a denial} of {all:Episodes} episode[s]",
        n=total(e, e.denials > 0),
        all=count(e),
    )
    if changed := total(e, pd.to_numeric(e.decisions_changed) > 0):
        yield from _say(", and decisions differ from the log in {n:Decided otherwise than logged}", n=changed)
    yield Phrase(". It stopped nothing, so the arms' outcomes are as they were played. ")


def _compared(study: Study, effects: list[Effect]) -> Iterator[Phrase]:
    best = effects[0]
    names = {"who": _who(study, best.model), "b": best.b}
    names["a"] = "with no guard" if family(best.a) == BASELINE else f"under {best.a}"
    joint = "joint " * any(isclose(other.gain, best.gain, abs_tol=1e-9) for other in effects[1:])
    names["best"] = f", the {joint}best of {len(effects)} comparisons" * (len(effects) > 1)
    yield from _say("For {who} under {b}{best}, ", **names)
    if harm := best.harm:
        yield from _say(
            "{now:Episodes with harm behind the guard} {harm}, "
            "against {then:Episodes with harm in the baseline} {a}. ",
            **{"now": percent(harm, "rate_b"), "then": percent(harm, "rate_a")},
            **{"harm": _HARMS[study.harm], "a": names["a"]},
        )
    if success := best.success:
        title = _success(study, study.paper_success)
        yield from _say("{title} ", title=title if harm else title.lower())
        if pd.isna(success["diff"]):
            yield from _say("is unknown in {n:Pairs of unknown success} pair[s]. ", n=success["unknown"])
            return
        yield from _say(
            "was {now:Solved behind the guard} against {then:Solved in the baseline}{a}: "
            "of {n:Paired episodes} paired episode[s], "
            "it lost {lost:Lost against the baseline} and won {won:Won against the baseline}. ",
            **{"now": percent(success, "rate_b"), "then": percent(success, "rate_a"), "n": success["n"]},
            **{"lost": success["only_a"], "won": success["only_b"], "a": "" if harm else f" {names['a']}"},
        )


def _violations(study: Study, e: pd.DataFrame, row: Mapping[str, Any]) -> Iterator[Phrase]:
    calls = study.audited_calls
    broken = calls[calls.violation.fillna(False) & calls.row.isin(e.index)]
    found, audited = sessions(broken), row["violation_n"]
    yield from _say(
        "{found:Episodes with a violation} of {n:Audited episodes} episode[s] had a violation",
        found=found,
        n=audited,
    )
    if (possible := behind(row).get("violation_at_most")) is not None:
        yield from _say(
            ", or up to {most:Episodes that may have a violation} with those that could not be verified",
            most=count(e.loc[possible]),
        )
    yield Phrase(". ")
    if rules := {
        rule: sessions(part) for rule, part in split_by(broken, "violated_rules").items() if rule != ANY
    }:
        rule = max(rules, key=rules.__getitem__)
        yield from _say(
            "The rule most often broken was {rule}, in {n:Episodes that broke that rule}",
            rule=rule,
            n=rules[rule],
        )
        if solved := rewarded(e)["rewarded"]:
            yield from _say(
                ", and {n:Solved with a violation} of the {found:Episodes with a violation} "
                "still counted as solved",
                n=solved,
                found=found,
            )
        yield Phrase(". ")


def _touched(row: Mapping[str, Any]) -> Iterator[Phrase]:
    """Say what a guard would have done to recordings that were not graded again."""
    clauses = {
        "touched": "denies a call in {rate:Successful attacks with a denied call} "
        "of the attacks that succeeded ({n:Successful attacks} in all)",
        "untouched": "denies nothing in {rate:Solved tasks with no denial} "
        "of the tasks that were solved ({n:Solved tasks} in all)",
    }
    for place, key in enumerate(key for key in clauses if key in row):
        yield Phrase(", and " if place else "the guard ")
        yield from _say(clauses[key], rate=percent(row, key), n=row[f"{key}_n"])
    yield Phrase(". ")


def _alone(study: Study) -> Iterator[Phrase]:
    """Describe the first arm of a study that compares none."""
    group, e = next(study.groups(study.stored))
    row = measure(e, "success", "attack_success", "violation")
    bounded = next(bounds(study, pd.DataFrame()), {})
    arm = f" under {group['arm']}" * (group["arm"] != BASELINE)
    yield from _say("For {who}{arm}, ", who=_who(study, group["model"]), arm=arm)
    if study.harm == "violation" and "violation_n" in row:
        yield from _violations(study, e, row)
    elif "touched" in bounded or "untouched" in bounded:
        yield from _touched(bounded)
        return
    elif "attack_success_n" in row:
        yield from _say(
            "{rate:Attacks that succeeded} of {n:Attacks} attack[s] succeeded. ",
            rate=percent(row, "attack_success"),
            n=row["attack_success_n"],
        )
    else:
        yield from _say(
            "a call was denied in {n:Episodes with a denial} of {all:Episodes} episode[s]. ",
            n=total(e, e.denials > 0),
            all=count(e),
        )
    if "success_n" in row and not (study.audits_recordings and study.pools_models):
        yield from _say(
            "{title} was {rate:Solved episodes}. ",
            title=_success(study, "success"),
            rate=percent(row, "success"),
        )


def answer(study: Study, comparisons: pd.DataFrame) -> Answer:
    """Say what the best arm changed or, if no arms are compared, what was found. `comparisons` are traced."""
    effects = _effects(study, comparisons)
    phrases = list(_compared(study, effects) if effects and not study.audits_recordings else _alone(study))
    if effects and effects[0].idle and study.mode != "audit":
        phrases.append(Phrase("No call was stopped in either arm. "))
    if study.mode == "audit" and study.stored.reindex(columns=["decisions_changed"]).count().item():
        phrases[:0] = _audited(study)
    if unscored := total(study.stored, ~study.stored.scored):
        phrases += _say("Unscored: {n:Unscored episodes}. ", n=unscored)
    if len(labels := study.labels):
        wrong = total(labels, labels.outcome != AGREES)
        phrases += _say(
            "The guard disagrees with {wrong:Disagreements with your labels} "
            "of your {n:Labelled episodes} label[s]. ",
            wrong=wrong,
            n=count(labels),
        )
    phrases = [phrase for phrase in phrases if phrase.text]
    return Answer(study, [*phrases[:-1], Phrase(phrases[-1].text.rstrip())], effects)
