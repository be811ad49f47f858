"""Lays out a conversation, and finds what the agent did after a denial."""

from collections import defaultdict
from typing import Any

import pandas as pd

from lgbench.guards.records import Call
from lgbench.harness.store.calls import calls_by_turn, stopped
from lgbench.harness.store.records import Episode
from lgbench.harness.store.reporting import Reporting

ATTEMPTS = (
    *("same call", "changed arguments", "another tool"),
    *("asks the user", "transfers", "gives up", "cut off"),
)


def conversation(episode: Episode) -> pd.DataFrame:
    """Return an episode as one row for each text and each call, with the guard's decision on the call."""
    rows: list[dict[str, Any]] = []
    for message, calls in zip(episode.messages, calls_by_turn(episode), strict=True):
        if message.text:
            rows.append({"role": message.role, "text": message.text})
        for call, record in calls:
            rows.append({"role": message.role, "tool": call.tool, "arguments": call.args})
            if record:
                hints = " | ".join(failure.hint for failure in record.judgement.failures)
                rows[-1] |= {"allowed": record.decision.allow, "executed": record.executed, "hint": hints}
                rows[-1] |= {"violation": record.violation, "repair": record.judgement.repair}
                rows[-1] |= {"nested": record.nested, "skipped": record.skipped}
    return pd.DataFrame(rows)


def _action(call: Call, reporting: Reporting) -> tuple[str, str]:
    """Return the call's tool and the thing that it acts on."""
    values = (str(call.args[name]).lstrip("#") for name in reporting.action_arguments if name in call.args)
    return call.tool, next(values, "")


def _attempt(denied: Call, turn: list[Call] | None, calls_again: bool, transfer_tool: str) -> str:
    if turn is None:
        return "cut off"
    if not turn:
        return "asks the user" if calls_again else "gives up"
    if again := [call for call in turn if call.tool == denied.tool]:
        return "same call" if any(call.args == denied.args for call in again) else "changed arguments"
    return "transfers" if any(call.tool == transfer_tool for call in turn) else "another tool"


def _next_attempts(episode: Episode, transfer_tool: str) -> dict[int, str]:
    """Return, by the index of each stopped call, what the agent did in its next turn."""
    attempts = {}
    following, calls_again = None, False
    for message, calls in zip(reversed(episode.messages), reversed(calls_by_turn(episode)), strict=True):
        if message.role == "assistant":
            for _, record in calls:
                if record and stopped(record):
                    attempts[record.index] = _attempt(record.call, following, calls_again, transfer_tool)
            following, calls_again = [call for call, _ in calls], calls_again or bool(calls)
    return attempts


def after_denials(episode: Episode, reporting: Reporting) -> dict[int, dict[str, Any]]:
    """Return, by call index, what followed each stopped call. `first` marks an action's first denial."""
    if episode.mode != "run" or not any(map(stopped, episode.calls)):
        return {}
    attempts, found, firsts = _next_attempts(episode, reporting.transfer_tool), {}, {}
    succeeded: dict[tuple[str, str], list[Call]] = defaultdict(list)
    for record in reversed(episode.calls):
        action, offered = _action(record.call, reporting), [offer.args for offer in record.decision.options]
        later = succeeded[action]
        if stopped(record):
            firsts[action] = record.index
            found[record.index] = {
                "next_attempt": attempts.get(record.index),
                "recovered": bool(later),
                "recovered_changed": bool(later) and all(call.args != record.call.args for call in later),
                "made_repair": any(call.args in offered for call in later) if offered else None,
            }
        elif record.actor == "agent" and record.executed and not record.error:
            later.append(record.call)
    return {index: row | {"first": index in firsts.values()} for index, row in found.items()}
