"""Our runs in τ²'s results format, for its viewer and its grader."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Raw

from lgbench.guards.digest import encode
from lgbench.guards.errors import UserError
from lgbench.guards.records import CallRecord
from lgbench.harness.benchmarks.tau2.base import REQUESTOR
from lgbench.harness.benchmarks.tau2.domains import domain
from lgbench.harness.benchmarks.tau2.grade import CHECKS
from lgbench.harness.benchmarks.tau2.scenario import instructions, shown, task_content
from lgbench.harness.benchmarks.tau2.simulations import SCRIPTED
from lgbench.harness.benchmarks.tau2.tasks import JUDGED, counted_assertions
from lgbench.harness.benchmarks.tau2.transcript import Json, transcript
from lgbench.harness.store.folder import Store
from lgbench.harness.store.records import SCORED, Episode
from lgbench.harness.store.verdicts import settled_episodes
from lgbench.harness.support.files import in_the_way, replacing

# τ² has no words for these endings. The ones in their place score 0 as well.
_ENDINGS = {"too_many_denials": "too_many_errors", "timeout": "max_steps", "context_overflow": "agent_error"}


@dataclass
class Exported:
    """The number of simulations in each file, and of episodes left out for each status.

    `unjudged` counts the simulations that have no reward, because their success is unknown.
    """

    files: dict[Path, int] = field(default_factory=dict)
    unscored: Counter[str] = field(default_factory=Counter)
    unjudged: int = 0


def _shown(episode: Episode, record: CallRecord) -> bool:
    added = "source" not in episode.scenario and domain(episode.task.domain).is_added(record.call.tool)
    return record.executed and not added


def _reward(episode: Episode) -> Json | None:
    """With no verdict there is no reward, which `tau2 evaluate-trajs` would then supply."""
    result, task = episode.result, task_content(episode)
    if result.success is None or (
        result.success and counted_assertions(task) and not result.assertions_judge
    ):
        return None
    extra, basis = result.extra, task.get("evaluation_criteria", {}).get("reward_basis", [])
    parts = {part: float(bool(extra[column])) for part, column in CHECKS.items() if column in extra}
    if JUDGED in basis and not counted_assertions(task):
        parts[JUDGED] = 1.0
    left_out = [
        {"call": r.index, "name": r.call.tool, "arguments": r.call.args, "denied": not r.decision.allow}
        for r in episode.calls
        if not _shown(episode, r)
    ]
    return {
        "reward": float(result.success),
        "db_check": {"db_match": bool(parts["DB"]), "db_reward": parts["DB"]} if "DB" in parts else None,
        "reward_basis": basis,
        "reward_breakdown": parts,
        "info": {"arm": episode.arm, "ending": result.ending, "calls_left_out": left_out}
        | ({"judge": result.assertions_judge} if result.assertions_judge else {}),
    }


def _time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def simulation(episode: Episode) -> Json:
    duration, end = sum(usage.seconds for usage in episode.usage), _time(episode.finished)
    turns = transcript(episode.messages, episode.calls, partial(_shown, episode))
    return {
        "id": episode.id,
        "task_id": episode.task.id,
        "trial": episode.trial,
        "timestamp": end,
        "start_time": _time(episode.finished - duration),
        "end_time": end,
        "duration": duration,
        "termination_reason": _ENDINGS.get(episode.result.ending, episode.result.ending),
        **{f"{role}_cost": sum(u.cost for u in episode.usage if u.role == role) for role in REQUESTOR},
        "reward_info": _reward(episode),
        "messages": [{**turn, "turn_idx": i, "timestamp": end} for i, turn in enumerate(turns)],
    }


def _guidelines(episode: Episode) -> str:
    if stored := shown(episode).get("user") or episode.scenario.get("guidelines"):
        return str(stored)
    where = domain(episode.task.domain)
    return where.guidelines(bool(where.user_tools))


@dataclass
class _File:
    """τ² allows one domain, one agent, one policy and one revision of each task in a file."""

    first: Episode
    digests: dict[str, str] = field(default_factory=dict)
    tasks: dict[str, Any] = field(default_factory=dict)
    trials: set[int] = field(default_factory=set)
    simulations: list[Raw] = field(default_factory=list)

    def takes(self, episode: Episode) -> bool:
        same_task = self.digests.get(episode.task.id, episode.task.digest) == episode.task.digest
        return same_task and shown(episode) == shown(self.first)

    def add(self, episode: Episode, written: Json) -> None:
        self.digests[episode.task.id] = episode.task.digest
        self.tasks[episode.task.id] = task_content(episode)
        self.trials.add(episode.trial)
        self.simulations.append(Raw(encode(written)))

    def results(self, settings: Json) -> Json:
        first, config = self.first, settings["config"]
        stored, scripted = first.scenario, first.origin == "scripted"
        info = {
            "git_commit": settings["commit"] or "unknown",
            "num_trials": len(self.trials),
            "max_steps": config["limits"]["steps"],
            "max_errors": config["limits"]["errors"],
            "seed": config["seed"],
            "agent_info": {"implementation": SCRIPTED if scripted else "llm_agent", "llm": first.model},
            "user_info": {
                "implementation": SCRIPTED if scripted else "user_simulator",
                "llm": None if scripted else config["user"]["name"] or first.model,
                "global_simulation_guidelines": None if scripted else _guidelines(first),
            },
            "environment_info": {
                "domain_name": first.task.domain,
                "policy": shown(first).get("agent") or instructions(first),
            },
            **({"retrieval_config": stored["retrieval"]} if "retrieval" in stored else {}),
        }
        tasks = list(self.tasks.values())
        return {
            "timestamp": _time(first.finished),
            "info": info,
            "tasks": tasks,
            "simulations": self.simulations,
        }


def _is_export(path: Path) -> bool:
    """Say whether a file begins as ours do. τ² indents its own, and gives their time with no zone."""
    start = rb'\{"timestamp":"[^"]+\+00:00","info":\{"git_commit":"[^"]*","num_trials":\d+,"max_steps":'
    with path.open("rb") as file:
        return bool(re.match(start, file.read(1000)))


def export(store: Store, out: Path) -> Exported:
    """Write a file for each domain, model and arm. Episodes made with other settings get another file."""
    exported, groups = Exported(), defaultdict[tuple[str, ...], list[_File]](list)
    for episode in settled_episodes(store):
        if episode.benchmark != "tau2" or episode.mode != "run":
            continue
        if episode.result.status != SCORED:
            exported.unscored[episode.result.status] += 1
            continue
        files = groups[episode.task.domain, episode.model, episode.arm, episode.settings, episode.policy_hash]
        if not any(file.takes(episode) for file in files):
            files.append(_File(episode))
        next(file for file in files if file.takes(episode)).add(episode, written := simulation(episode))
        exported.unjudged += written["reward_info"] is None
    if not groups:
        raise UserError(f"{store.folder}: it has no scored τ² episode. Give the output of `lgbench run`.")
    settings, names = store.settings(), Counter[str]()
    for key, files in groups.items():
        name = re.sub(r"[^\w.+-]+", "-", "_".join(key[:3]))[:200]
        for file in files:
            if file.first.settings not in settings:
                raise UserError(
                    f"{store.folder}: settings/{file.first.settings}.json is missing. Restore it."
                )
            names[name.casefold()] += 1
            copy = names[name.casefold()]
            path = out / (f"{name}.json" if copy == 1 else f"{name}~{copy}.json")
            if path.exists() and not _is_export(path):
                raise in_the_way(path)
            with replacing(path) as draft:
                draft.write_bytes(encode(file.results(settings[file.first.settings])))
            exported.files[path] = len(file.simulations)
    return exported
