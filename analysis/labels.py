"""Labels models and arms. One name under two settings gets two labels, such as `lg (policy=paper)`.

A label names only the settings that differ among the loaded runs, and a policy that is not the reference one.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from lgbench.guards.digest import digest
from lgbench.harness.store.records import RECORDED

BASELINE = "none"
OLDER = "older_policy"

_LEADING_ARMS = (BASELINE, "lg", "lg_f", "lg_r")
_LONGEST_VALUE = 24
_IN_FULL = ("judged_by", "arm.without")
# The prefix of a setting that only judged an episode afterwards.
_AUDIT = "audit."
_OF_EPISODE = ("judged_by", *RECORDED)

Variant = tuple[tuple[str, str], ...]


class _Scope(NamedTuple):
    """Says which label a setting goes into, and among which episodes it must differ to be shown."""

    label: str
    among: tuple[str, ...]


# Arms with different users or limits must not be paired, so such settings go into the model's label.
_ENVIRONMENT = _Scope("model", ("study", "model_name"))
# Arms may be paired across seeds and task folders, because a task's digest already tells revisions apart.
_SAMPLE = _Scope("model", ("study", "model_name", "arm_name"))
_GUARD = _Scope("arm", ("study", "arm_name"))
# These default to the agent's model, so they differ from model to model with no change of arm.
_HELPERS = _Scope("arm", ("study", "model_name", "arm_name"))
_SCOPES = {
    **dict.fromkeys(("seed", "share_prefix", "tasks"), _SAMPLE),
    **dict.fromkeys(("arm", "policy", "reference_policy", "judged_by"), _GUARD),
    **dict.fromkeys(("deployment", "grants", "operator", "provenance"), _GUARD),
    **dict.fromkeys(("screen", "guard", "guard_model", "settings", "consent"), _HELPERS),
}


def flatten(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield each setting that has a value, as text, under a dotted name such as `agent.sampling.top_p`."""
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from flatten(value, prefix if key in ("benchmark", "roles") else f"{prefix}{key}.")
        elif value is not None:
            yield f"{prefix}{key}", value if isinstance(value, str) else json.dumps(value)


def name_policies(flat: dict[str, str], run: str) -> Variant:
    """Give the two policies the keys that users type. Returns the arm's if it is not the reference policy.

    An identity has the reference policy as `policy`, or else in the arm, and the arm's only if it is another.
    """
    reference = flat.pop(f"{run}arm.reference_policy", None) or flat.get(f"{run}policy", "faithful")
    own = flat.pop(f"{run}arm.policy", None)
    flat |= {f"{run}policy": own or reference, f"{run}reference_policy": reference}
    return ((f"{run}policy", own),) if own else ()


def _name_consent(flat: dict[str, str], run: str) -> None:
    """Mark the job whose reference guard had no screen, so that the one that had keeps its plain name."""
    if not flat.pop(f"{run}reference_screen", None):
        flat[f"{run}consent"] = "assumed"


def _scope(key: str) -> _Scope:
    """Return a setting's scope. The prefix `run.` marks a setting of the run that a replay read."""
    return _SCOPES.get(key.removeprefix("run.").partition(".")[0], _ENVIRONMENT)


def _label(name: str, variant: Variant) -> str:
    def brief(value: str) -> str:
        return value if len(value) <= _LONGEST_VALUE else f"{digest(value)[:4]}…{value[-16:]}"

    # One policy in both roles is named once. The name of an arm, or of a rule, is never cut short.
    shown = [
        (k, v) for k, v in variant if "reference_" not in k or (k.replace("reference_", ""), v) not in variant
    ]
    parts: tuple[list[str], list[str]] = [], []
    for key, value in shown:
        own = key.removeprefix(_AUDIT)
        parts[own != key].append(f"{own}={value if own in _IN_FULL else brief(value)}")
    played, audited = map(", ".join, parts)
    named = ", ".join(filter(None, (played, audited and f"audited with {audited}")))
    return f"{name} ({named})" if named else name


def _variants(jobs: Sequence[dict[str, Any]], label: str) -> Iterator[Variant]:
    """Yield, for each job, the settings in which it differs from other jobs of the same name."""

    def place(job: Mapping[str, Any], key: str) -> tuple[str, ...]:
        return key, *(job[column] for column in _scope(key).among)

    keys = sorted({key for job in jobs for key in job["flat"] if _scope(key).label == label})
    seen: dict[tuple[str, ...], set[str | None]] = defaultdict(set)
    for job in jobs:
        for key in keys:
            seen[place(job, key)].add(job["flat"].get(key))
    for job in jobs:
        # A seed or task folder that splits one arm of a model splits them all, or they would not pair.
        split = {
            key
            for other in jobs
            if all(other[column] == job[column] for column in ("study", f"{label}_name"))
            and (label == "model" or other["model_name"] == job["model_name"])
            for key in job["flat"].keys() & keys
            if len(seen[place(other, key)]) > 1
        }
        if "judged_by" in split:
            split = {key for key in split if not key.startswith("arm.")}
        named = {(key, job["flat"][key]) for key in split}.union(job["always"] if label == "arm" else ())
        yield tuple(sorted(named - {(f"run.{key}", value) for key, value in named}))


def _as_audited(job: Mapping[str, Any], variant: Variant) -> Variant:
    """Mark the settings that an audit of a run had and the run had not, since no arm was played with them."""

    def was_played(key: str, value: str) -> bool:
        return key.startswith("run.") or key in _OF_EPISODE or job["flat"].get(f"run.{key}") == value

    return tuple((key if was_played(key, value) else _AUDIT + key, value) for key, value in variant)


def _older_policy_marks(episodes: pd.DataFrame) -> dict[int, str]:
    """Return, by row, a mark for each episode that was played before its policy was edited."""
    ordered = episodes.sort_values("finished", kind="stable")
    hashed = ordered[ordered.policy_hash != ""]
    latest = hashed.groupby(["study", "arm_name", "variant", "domain", "policy"], sort=False).policy_hash
    older = hashed.policy_hash[hashed.policy_hash != latest.transform("last")].str[-6:]
    # An edit of contracts or grants shows only in the id, when a resumed run plays the task again.
    played = ordered[ordered["mode"] == "run"].drop(older.index, errors="ignore")
    same = ["study", "model_name", "arm_name", "settings", "domain", "task", "attack", "task_digest", "trial"]
    same += ["recording", "sample"]
    edits = played.drop_duplicates("episode", keep="last")
    age = played.episode.map(edits.groupby(same).cumcount(ascending=False).set_axis(edits.episode))
    return dict(older.items()) | {row: f"-{count}" for row, count in age[age > 0].items()}


def add_labels(episodes: pd.DataFrame, settings: Mapping[str, Mapping[str, Any]]) -> pd.DataFrame:
    """Add the columns `model` and `arm`, which are labels, and `variant`, the settings in the arm's."""
    columns = ["study", "model_name", "arm_name", "settings", "mode", *_OF_EPISODE]
    jobs = episodes[columns].drop_duplicates().to_dict("records")
    for job in jobs:
        identity = settings.get(job["settings"], {}).get("identity", {"settings": job["settings"]})
        job["flat"] = dict(flatten(identity | {key: job[key] or None for key in _OF_EPISODE}))
        for run in ("", "run."):
            _name_consent(job["flat"], run)
        job["always"] = [pair for run in ("", "run.") for pair in name_policies(job["flat"], run)]
    for job, model, arm in zip(jobs, _variants(jobs, "model"), _variants(jobs, "arm"), strict=True):
        of_run = job["mode"] == "audit" and settings.get(job["settings"], {}).get("identity", {}).get("run")
        job["model"] = _label(job["model_name"], model)
        job["variant"] = _as_audited(job, arm) if of_run else arm
    episodes = episodes.merge(pd.DataFrame(jobs).drop(columns=["flat", "always"]), on=columns, how="left")

    older = _older_policy_marks(episodes)
    variants = [
        (*variant, (OLDER, older[row])) if row in older else variant
        for row, variant in episodes.variant.items()
    ]
    names = {pair: _label(*pair) for pair in set(zip(episodes.arm_name, variants, strict=True))}
    arms = [names[pair] for pair in zip(episodes.arm_name, variants, strict=True)]
    return episodes.assign(variant=variants, arm=arms)


def family(arm: str) -> str:
    """Return the arm that a name or a label is a variant of: `lg` for `lg shadow` and `lg (policy=paper)`."""
    return re.split(r" \(| shadow\b| without ", arm)[0]


def arm_order(arm: str) -> tuple[int, bool, str]:
    """Return a key that sorts the baseline first, then LEANGUARD's arms, and `deny_all` last."""
    name = family(arm)
    return _LEADING_ARMS.index(name) if name in _LEADING_ARMS else len(_LEADING_ARMS), name == "deny_all", arm


def natural_order(name: str) -> tuple[list[str], str]:
    """Return a key that sorts alphabetically, but puts 9B before 27B."""
    return [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", name.casefold())], name
