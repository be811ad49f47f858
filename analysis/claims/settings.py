"""Compares the settings of a run with those that a claim needs, and with the paper's."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache
from importlib.resources import files
from itertools import groupby
from string import Template
from typing import NamedTuple

import msgspec
import pandas as pd

from lgbench.analysis.claims.catalogue import Claim, Experiment
from lgbench.analysis.labels import BASELINE, flatten, name_policies
from lgbench.analysis.study import Study
from lgbench.harness.store.identity import portable

Settings = dict[str, str]

_OFF = ("", "false", "[]")
# Keys that say nothing of their own about how the episodes were played.
_IGNORED = (
    "reference_screen",
    "_target_",
    "name",
    "agent.name",
    "*.provider",
    "screen_prompt",
    "victim",
    "enforce",
    "judge",
    "continues",
)
# An arm with another value here is still that arm. With any other change it is another guard.
_ARM_OPTIONS = (
    "arm.guard.classifier",
    "arm.guard.contracts",
    "arm.guard.reader",
    "arm.guard.rules",
    "arm.oracle",
)


class Difference(NamedTuple):
    """`ours` is empty if the run leaves the setting to its default or to a server."""

    key: str
    ours: str
    paper: str


def settings_of(study: Study, key: str) -> Settings:
    """Return a job's settings under dotted names. A replay's own replace those of the run that it read."""
    identity = dict(study.settings.get(key, {}).get("identity", {}))
    run = {name: value for name, value in (identity.pop("run", None) or {}).items() if name != "arm"}
    found = dict(flatten(run)) | dict(flatten(identity))
    name_policies(found, "")
    return found


def as_played(study: Study, episodes: pd.DataFrame, experiment: Experiment) -> Settings:
    """Return the settings that only the episodes show, such as the revision of their tasks."""
    found = {"trials": str(episodes.trial.nunique()), "judge": episodes.judge.max().rsplit("@", 1)[0]}
    for column in study.reporting.conditions.keys() & experiment.settings.keys():
        values = episodes.reindex(columns=[column])[column].dropna().astype(str)
        found[column] = " and ".join(sorted(set(values))) or "not recorded"
    return found


@cache
def _shipped_arm(name: str) -> Settings:
    config = msgspec.yaml.decode(files("lgbench.conf").joinpath("arm", f"{name}.yaml").read_bytes())
    parents = [_shipped_arm(parent) for parent in config.pop("defaults", ()) if parent != "_self_"]
    inherited = {key: value for parent in parents for key, value in parent.items()}
    return inherited | dict(flatten({"arm": portable(config)}))


def _compare(ours: Settings, theirs: Settings) -> Iterator[Difference]:
    for key, value in ours.items():
        same = value.removesuffix(".0") == theirs[key].removesuffix(".0") if key in theirs else value in _OFF
        if not same:
            yield Difference(key, value, theirs.get(key, "not stated"))


def _arm_changes(ours: Settings, arm: str) -> Iterator[Difference]:
    if arm == BASELINE:  # The arm in these settings may be one that only audited the episodes.
        return iter(())
    # A class's `_code_` is its version, and a user's own class differs in its `_target_` too.
    own = {
        key: value for key, value in ours.items() if key.startswith("arm.") and not key.endswith("._code_")
    }
    return _compare(own, _shipped_arm(arm))


def unmet_need(ours: Settings, arm: str, experiment: Experiment, claim: Claim) -> str:
    """Say why episodes with these settings cannot test a claim, or return "" if they can."""
    for change in _arm_changes(ours, arm):
        if change.key not in _ARM_OPTIONS:
            return f"needs arm {arm} as it is shipped, not with {change.key}={change.ours}"
    for key, values in ((experiment.needs if arm != BASELINE else {}) | claim.needs).items():
        allowed = [
            Template(text).safe_substitute(ours) for value in values for _, text in flatten({key: value})
        ]
        if ours.get(key) not in allowed:
            return f"needs {key}={' or '.join(allowed)}"
    return ""


def differences(
    ours: Settings, arm: str, origin: str, experiment: Experiment, claim: Claim
) -> set[Difference]:
    """Return the settings that differ from the paper's, and those that it does not state."""
    theirs = dict(flatten(experiment.settings)) | dict(flatten(claim.settings))
    groups = [*_IGNORED, *experiment.unused, *experiment.needs, "arm"]
    if origin == "scripted":
        groups += ["agent", "user", "screen"]
    elif origin != "recorded":  # What a recording or a script lacks is not known to be unset.
        ours = {key: "" for key, value in theirs.items() if value not in _OFF} | ours

    def ignored(key: str) -> bool:
        return key not in theirs and any(fnmatchcase(f"{key}.", f"{group}.*") for group in groups)

    found = {difference for difference in _compare(ours, theirs) if not ignored(difference.key)}
    return found | {change for change in _arm_changes(ours, arm) if change.key not in experiment.needs}


def described(found: set[Difference]) -> Iterator[str]:
    """Yield a line for each group of settings, such as the agent's."""
    for group, members in groupby(sorted(found), lambda difference: difference.key.partition(".")[0]):
        named = [one._replace(key=one.key.removeprefix(f"{group}.")) for one in members]
        parts = [f"{key}={ours} (paper: {paper})" for key, ours, paper in named if ours]
        if unset := [key for key, ours, _ in named if not ours]:
            parts.append(f"only the paper sets {', '.join(unset)}")
        yield f"{group}: " * (named[0].key != group) + ", ".join(parts)
