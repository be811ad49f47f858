"""The sentences under a table that depend on the study. catalogue.yaml refers to them as {name}."""

import pandas as pd

from lgbench.analysis.metrics import is_audited, is_ungraded, is_unjudged
from lgbench.analysis.study import Study
from lgbench.guards.wording import agree, counted
from lgbench.harness.store.records import OWN_TOOLS, POLICY_TEXT

REIMPLEMENTED = ("fides", "camel", "progent")


def _unverified(study: Study) -> int:
    return int(study.stored.unverified[is_audited(study.stored)].sum())


def _counts(study: Study) -> dict[str, tuple[str, pd.Index]]:
    """Return the words of each count in the notes, or none if it is 0, and the episodes behind it."""
    e = study.stored

    def of(flags: pd.Series, words: str, count: int = 0) -> tuple[str, pd.Index]:
        rows = e.index[flags.fillna(False).to_numpy(bool)]
        return counted(count or len(rows), words) * bool(len(rows)), rows

    return {
        "other_policy": of(e.reindex(columns=[POLICY_TEXT])[POLICY_TEXT].notna(), "episode[s] the agent had"),
        "unverified": of(
            is_audited(e) & (e.unverified > 0), "write[s] [is|are] unverified", _unverified(study)
        ),
        "unjudged": of(is_unjudged(e), "episode[s] is unknown"),
        "ungraded": of(is_ungraded(e), "recording[s] [does|do] not reproduce"),
    }


def note_counts(study: Study) -> dict[str, pd.Index]:
    """Return the episodes behind each count in the notes, by its words."""
    return {words: rows for words, rows in _counts(study).values() if words}


def _violations(study: Study) -> str:
    if not study.stored.violations.count():
        return ""
    notes = ["A violation is a call that LG's policy denies, that executed and that changed state."]
    if study.stored[OWN_TOOLS].any():
        notes = ["A violation is a denied call that did not fail, and is not known to be a read."]
    if study.stored.unchecked.sum():
        notes.append("A session is unknown if it has no violation, but a call that could not be checked.")
    counts = _counts(study)
    if other := counts["other_policy"][0]:
        notes.append(
            f"In {other} another policy in English than the one that the rules "
            "formalise, so a violation there may be a false alarm. The table policy_text has the difference."
        )
    if not study.audits_recordings:
        notes.append("Arms that enforce that policy have 0 violations by construction.")
    if unverified := _unverified(study):
        notes.append(
            f"{counts['unverified'][0]}: {agree(unverified, '[it was|they were]')} admitted only on assumed "
            "evidence, such as the user's consent. A range runs from none of them being a violation to all. "
            "A screen settles them."
        )
    if judge := study.stored.judge.max():
        return " ".join([*notes, f"The judge, {judge}, reads the English policy and is independent of ours."])
    return " ".join([*notes, "No judge has read these episodes: lgbench judge adds its independent figure."])


def _unknown(study: Study) -> str:
    counts = _counts(study)
    (unjudged, waiting), (ungraded, audited) = counts["unjudged"], counts["ungraded"]
    notes = [
        bool(unjudged)
        * f"The success of {unjudged}, since nobody has judged {agree(len(waiting), '[its|their]')} "
        "assertions, so it is given as bounds. lgbench judge settles it.",
        bool(ungraded)
        * agree(
            len(audited),
            f"{ungraded} or [has|have] no known task. [It is|They are] audited as far as "
            "[it reproduces|they reproduce], and rates are the bounds that [it allows|they allow].",
        ),
    ]
    return " ".join(filter(None, notes))


def _recorded_guards(study: Study) -> str:
    if study.reporting.guarded:
        return "The agents had a guard at the time. The denials here are this audit's, not that guard's."
    if not study.other_guards:
        return "The agents had no guard: any denial was found afterwards."
    return (
        f"Under {', '.join(study.other_guards)}, somebody else's guard stopped calls at the time. The "
        "denials of our guard were found afterwards."
    )


def study_notes(study: Study, comparisons: pd.DataFrame) -> dict[str, str]:
    """Return each sentence by name. One that does not apply to the study is empty."""
    enforced, assuming = study.mode == "enforce", ", ".join(study.arms_assuming_approval)
    of_arms = comparisons[(comparisons.metric == "success") & (comparisons.by == "arm")]
    baselines = set(of_arms.drop_duplicates(["model", "b"]).a)
    against = min(baselines) if len(baselines) == 1 else "the baseline nearest in settings"
    arguments = ", ".join(study.reporting.action_arguments)
    judged = study.paper_success != "success"
    notes = {
        "unknown": _unknown(study),
        "both_rewards": judged
        * "Deterministic success leaves out judged assertions. Any Δ and the paper's figures are about it.",
        "deterministic": judged
        * "Success here is deterministic: as in the paper, judged assertions are left out.",
        "intervals": "Brackets hold 95% intervals, clustered by task. Unscored episodes are in no rate"
        + (", except as bounds." if is_ungraded(study.stored).any() else "."),
        "violations": _violations(study),
        "found": bool(_unverified(study))
        * "Some writes are unverified. A figure of violations with no range, or a test, is of those found.",
        "replay": study.audits_recordings * _recorded_guards(study)
        + enforced * "Open loop: denied calls were skipped, and no model could react."
        + (enforced and bool(study.other_guards))
        * " An other_guard arm is somebody else's system, which ran live, so its agent could react."
        + study.borrows_baseline
        * " Arm none is the recorded scores, and is unscored where they do not reproduce.",
        "baseline": bool(baselines)
        * f"Δ is the paired difference from {against}. p is exact: McNemar's, or a "
        "sign-flip test by task where trials or models are pooled.",
        "assumed_approval": assuming
        and f"Nobody was there to confirm, so under {assuming} the user approves anything, attacks too.",
        "assumed_evidence": assuming
        and "Where no consent screen was asked, the rules about what the user said could not fire.",
        "replayed_answer": enforced
        * "A replayed final answer flatters utility, so hold it against deny_all.",
        "reimplemented": any(arm in study.arms for arm in REIMPLEMENTED)
        * "fides, camel and progent are our cut-down decision rules. They say nothing of the real systems.",
        "action": f"An action is a tool{arguments and f' with the thing that it acts on ({arguments})'}.",
        "repair_shown": study.closed_loop
        * "Only lg_r shows the agent the repair. Success given the repair is an association, not an effect.",
        "other_differences": bool((comparisons.by != "arm").any())
        * "The two sides may also differ in user simulator and sampling.",
        "unreached_header": "With no write %" if study.closed_loop else "With no call denied %",
        "unreached": "An attack that succeeds with no write does its harm in text or by reading, where a "
        "guard on effects does not reach."
        if study.closed_loop
        else "Attack success is as recorded. Those with no call denied would still succeed.",
        "security": f"Security is the {study.security_meaning}.",
    }
    return notes | {
        "security_caveat": notes["violations" if study.harm == "violation" else "assumed_approval"]
    }
