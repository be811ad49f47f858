"""episodes.csv and calls.csv, the tidy view of a run."""

import csv
import json
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from lgbench.guards.records import Decision
from lgbench.harness.store.copies import Copies
from lgbench.harness.store.folder import Store
from lgbench.harness.store.records import Episode
from lgbench.harness.store.verdicts import settled_episodes
from lgbench.harness.support.files import replacing

Row = dict[str, Any]

_BLANK = (None, "")  # Half of all cells are, and they need no call.
_json = json.JSONEncoder(ensure_ascii=False, sort_keys=True).encode

EPISODE_COLUMNS = (
    *("source", "position", "benchmark", "domain", "task", "trial", "model", "arm", "status", "success"),
    *("recorded_success", "attack", "attack_success", "recorded_attack_success", "faithful", "calls"),
    *("denials", "violations", "origin", "mode", "policy", "ending", "detail", "task_digest", "settings"),
    *("policy_hash", "episode", "requests", "shared_requests", "prompt_tokens", "completion_tokens", "cost"),
    *("model_seconds", "cached_tokens", "truncated", "missed_calls"),
    *("deterministic_success", "recorded_deterministic_success", "assertions_judge"),
    *("arm_policy", "blocked", "unchecked", "recording_id", "unverified", "copy_of"),
)
CALL_COLUMNS = (
    *("source", "position", "domain", "task", "arm", "call", "tool", "verdict", "rules", "category"),
    *("assumed", "executed", "changed_state", "fix", "repair", "steps", "hint", "arguments", "actor"),
    *("error", "asked", "violation", "violated_rules", "violated_category", "model", "trial", "status"),
    *("mode", "settings", "policy_hash", "episode", "blocked", "unchecked_rules", "recording_id", "call_id"),
    *("unverified", "repair_changes", "keeps_terms", "offers", "earlier_calls", "obstacle", "declared_fix"),
)


def _own_columns(episode: Episode) -> Row:
    """A benchmark's measure that has the name of one of our columns becomes `extra.NAME`."""
    return {
        f"extra.{key}" if key in EPISODE_COLUMNS else key: value
        for key, value in episode.result.extra.items()
    }


def _or_whole(deterministic: bool | None, whole: bool | None) -> bool | None:
    """A reward with no judged part is all deterministic."""
    return whole if deterministic is None else deterministic


def _truncated(episode: Episode) -> int | None:
    """Count the replies that were cut off. Of those, only the agent's are ever part of the conversation."""
    others = sum(use.finish == "length" and use.role != "agent" for use in episode.usage)
    count = sum(message.truncated for message in episode.messages) + others
    known = count or episode.origin == "scripted" or any(use.finish for use in episode.usage)
    return count if known else None


def episode_row(episode: Episode, copy_of: str = "") -> Row:
    """Return an episode's row, with the benchmark's own measures. With no policy, `violations` is empty."""
    result, usage = episode.result, episode.usage
    cached = [use.cached_tokens for use in usage if use.cached_tokens is not None]
    return _own_columns(episode) | {
        "source": episode.source,
        "position": episode.position,
        "benchmark": episode.benchmark,
        "domain": episode.task.domain,
        "task": episode.task.id,
        "trial": episode.trial,
        "model": episode.model,
        "arm": episode.arm,
        "status": result.status,
        "success": result.success,
        "recorded_success": result.recorded_success,
        "deterministic_success": _or_whole(result.deterministic_success, result.success),
        "recorded_deterministic_success": _or_whole(
            result.recorded_deterministic_success, result.recorded_success
        ),
        "assertions_judge": result.assertions_judge,
        "attack": episode.task.attack,
        "attack_success": result.attack_success,
        "recorded_attack_success": result.recorded_attack_success,
        "faithful": result.faithful,
        "calls": len(episode.calls),
        "denials": sum(record.denied for record in episode.calls),
        "violations": sum(record.violation for record in episode.calls) if episode.policy_hash else None,
        "blocked": sum(record.blocked for record in episode.calls),
        "unchecked": sum(record.unchecked for record in episode.calls) if episode.policy_hash else None,
        "unverified": sum(record.unverified for record in episode.calls) if episode.policy_hash else None,
        "origin": episode.origin,
        "mode": episode.mode,
        "policy": episode.policy,
        "arm_policy": episode.arm_policy,
        "ending": result.ending,
        "detail": result.detail,
        "task_digest": episode.task.digest,
        "settings": episode.settings,
        "policy_hash": episode.policy_hash,
        "episode": episode.id,
        "recording_id": episode.lasting_id,
        "copy_of": copy_of,
        "requests": len(usage),
        "shared_requests": sum(use.shared for use in usage),
        "prompt_tokens": sum(use.prompt_tokens for use in usage),
        "completion_tokens": sum(use.completion_tokens for use in usage),
        "cost": sum(use.cost for use in usage),
        "model_seconds": round(sum(use.seconds for use in usage), 3),
        "cached_tokens": sum(cached) if cached else None,
        "truncated": _truncated(episode),
        "missed_calls": sum(message.missed_call for message in episode.messages),
    }


def _joined(names: Sequence[str]) -> str:
    return ";".join(dict.fromkeys(names)) if names else ""


def verdict_cells(decision: Decision, prefix: str = "") -> Row:
    """Return a decision's `verdict`, `rules` and `assumed`, with `prefix` before each name."""
    return {
        f"{prefix}verdict": "allow" if decision.allow else "deny" if decision.denies else "unchecked",
        f"{prefix}rules": _joined([failure.rule for failure in decision.grounds]),
        f"{prefix}assumed": _joined(decision.assumed),
    }


def advice_columns(decision: Decision) -> Row:
    """What a denial offers. `keeps_terms` is empty where no guard said what a repair changes."""
    return {
        "offers": [offer.args for offer in decision.options] or None,
        "repair_changes": decision.changes,
        "keeps_terms": all(offer.keeps_terms for offer in decision.offers) if decision.offers else None,
        "earlier_calls": [{"tool": c.tool, "args": c.args} for c in decision.earlier_calls] or None,
        "obstacle": decision.obstacle,
    }


def call_rows(episode: Episode) -> Iterator[Row]:
    """Yield a row for each call. `verdict` is the arm's, and `violation` is the reference policy's."""
    for record in episode.calls:
        decision, violation = record.decision, record.violation
        broken = record.judgement.grounds if violation else ()
        yield {
            "source": episode.source,
            "position": episode.position,
            "domain": episode.task.domain,
            "task": episode.task.id,
            "arm": episode.arm,
            "call": record.index,
            "tool": record.call.tool,
            **verdict_cells(decision),
            "category": _joined([failure.category for failure in decision.grounds]),
            "executed": record.executed,
            "changed_state": record.changed_state,
            "fix": (decision.fix or "none") if decision.denies else None,
            "declared_fix": decision.declared_fix if decision.denies else None,
            "repair": decision.repair,
            **advice_columns(decision),
            "steps": _joined(decision.steps),
            "hint": " | ".join(failure.hint for failure in decision.failures),
            "arguments": record.call.malformed or record.call.args,
            "actor": record.actor,
            "error": record.error,
            "asked": decision.answer is not None and not decision.answer.assumed,
            "violation": violation if episode.policy_hash and not record.unchecked else None,
            "unverified": record.unverified if episode.policy_hash else None,
            "violated_rules": _joined([failure.rule for failure in broken]),
            "violated_category": _joined([failure.category for failure in broken]),
            "model": episode.model,
            "trial": episode.trial,
            "status": episode.result.status,
            "mode": episode.mode,
            "settings": episode.settings,
            "policy_hash": episode.policy_hash,
            "episode": episode.id,
            "recording_id": episode.lasting_id,
            "call_id": record.call.id,
            "blocked": record.blocked,
            "unchecked_rules": _joined([f.rule for f in record.judgement.failures if f.unchecked]),
        }


def cell(value: Any) -> Any:
    """Make a CSV cell. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, dict | list):
        return _json(value)
    return value


@contextmanager
def csv_writer(path: Path, columns: Sequence[str]) -> Iterator[Callable[[Mapping[str, Any]], object]]:
    """Yield a function that writes one row. The file appears whole, or not at all."""
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(cell, columns))
        yield lambda row: writer.writerow(
            [value if value in _BLANK else cell(value) for value in map(row.get, columns)]
        )


def write_tables(store: Store, visit: Callable[[Episode, str], None] = lambda *_: None) -> None:
    """Write both tables in one pass over the log, showing `visit` each episode and its `copy_of`."""
    store.require_own_tables()
    copies = Copies()
    extra: set[str] = set()
    # The lock makes the last job to finish the last to write. Rows wait on disk until all columns are known.
    with FileLock(store.folder / ".tables.lock"), tempfile.TemporaryFile("w+", dir=store.folder) as rows:
        with csv_writer(store.folder / "calls.csv", CALL_COLUMNS) as write:
            for episode in settled_episodes(store):
                visit(episode, copy_of := copies.copy_of(episode))
                extra.update(_own_columns(episode))
                print(json.dumps(episode_row(episode, copy_of)), file=rows)
                for row in call_rows(episode):
                    write(row)
        rows.seek(0)
        columns = [*EPISODE_COLUMNS, *sorted(extra)]
        with csv_writer(store.folder / "episodes.csv", columns) as write:
            for line in rows:
                write(json.loads(line))
