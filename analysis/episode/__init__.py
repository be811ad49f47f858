"""The view of an episode that the page and `lgbench show` share: its outcome, turns and decisions."""

from msgspec import Struct

from lgbench.analysis.episode.decisions import Decided, decided
from lgbench.analysis.episode.findings import Finding, findings
from lgbench.analysis.episode.origins import Origins
from lgbench.analysis.episode.transcript import Turn, transcript
from lgbench.harness.store.calls import calls_by_turn
from lgbench.harness.store.records import Episode, Judgement
from lgbench.harness.store.reporting import Reporting


class View(Struct, omit_defaults=True):
    """An episode as it is shown. `decisions` are by the `index` of each call that has a record.

    `recording` has the turns as they were recorded, if an enforced replay departs from them.
    """

    title: str
    findings: list[Finding]
    facts: dict[str, str]
    turns: list[Turn]
    decisions: dict[int, Decided]
    recording: list[Turn] = []


def _facts(episode: Episode) -> dict[str, str]:
    extra = episode.result.extra
    # The agent in a recording had no guard, unless the replay found one.
    audited = episode.mode == "audit" and "judged_by" not in extra
    facts = {
        "Model": episode.model,
        "Arm": "none" if audited else episode.arm,
        "Judged by": episode.arm if audited else extra.get("judged_by"),
        "Origin": episode.origin,
        "Replay": {"audit": "audited: nothing was stopped", "enforce": "enforced, open loop"}.get(
            episode.mode
        ),
        "Read from": episode.mode != "run" and f"{episode.source}, episode {episode.position}",
        "Continues": extra.get("recorded_in"),
        "Contracts": "contracts" in extra and "drafted from the tools' schemas, and not reviewed",
        "Grant reader": extra.get("reader"),
        "Ending": episode.result.ending,
        "Id": episode.id,
    }
    return {name: str(value) for name, value in facts.items() if value}


def _title(episode: Episode) -> str:
    task, sample = episode.task, "recorded_in" in episode.result.extra and episode.result.extra.get("sample")
    attack = f", attack {task.attack}" if task.attack else ""
    return f"{task.domain} task {task.id}{attack}, trial {episode.trial}" + f", sample {sample}" * bool(
        sample
    )


def view_of(episode: Episode, judgement: Judgement | None, reporting: Reporting) -> View:
    """Return the view of a stored episode, with a judge's reading of it if there is one."""
    made = calls_by_turn(episode)
    live_from = episode.result.extra.get("live_from")
    turns = transcript(
        episode.messages, made, episode.calls, live_from if isinstance(live_from, int) else None
    )
    origins = Origins(episode.journal, turns)
    decisions = {
        record.index: decided(record, bool(episode.policy_hash), origins) for record in episode.calls
    }
    unjudged = [[(call, None) for call in message.calls] for message in episode.recorded]
    recording = transcript(episode.recorded, unjudged)
    return View(
        _title(episode), findings(episode, judgement, reporting), _facts(episode), turns, decisions, recording
    )
