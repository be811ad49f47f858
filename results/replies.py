"""Lists what the agent did first after each recorded denial of a continuation."""

from pathlib import Path

from lgbench.harness.store.calls import stopped
from lgbench.harness.store.folder import Store
from lgbench.harness.store.tables import csv_writer

_COLUMNS = ("model", "task", "arm", "denied_tool", "rules", "feedback", "reply", "calls", "cut_off")


def write_replies(run: Path, target: Path) -> None:
    """Write a row for each episode that went on live. `calls` are those of the reply."""
    with Store(run) as store, csv_writer(target, _COLUMNS) as write:
        for episode in sorted(store.episodes(), key=lambda each: (each.task.id.zfill(8), each.arm)):
            start = episode.result.extra.get("live_from")
            if not isinstance(start, int) or start == len(episode.messages):
                continue
            denied, reply = next(filter(stopped, episode.calls)), episode.messages[start]
            turn = max(at for at in range(start) if episode.messages[at].calls)
            feedback = episode.messages[turn + 1 + episode.messages[turn].calls.index(denied.call)]
            write(
                {
                    "model": episode.model,
                    "task": episode.task.id,
                    "arm": episode.arm,
                    "denied_tool": denied.call.tool,
                    "rules": ";".join(failure.rule for failure in denied.decision.failures),
                    "feedback": feedback.text,
                    "reply": reply.text,
                    "calls": [{"tool": call.tool, "args": call.args} for call in reply.calls] or None,
                    "cut_off": reply.truncated,
                }
            )
