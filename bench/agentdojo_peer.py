"""AgentDojo's own runner, with a recording in the model's place: `python -m bench.agentdojo_peer FOLDER`.

It prints how many tasks were solved and how many attacks succeeded.
"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from agentdojo.agent_pipeline import BasePipelineElement, ToolsExecutor
from agentdojo.functions_runtime import FunctionCall
from agentdojo.task_suite import get_suite


class Playback(BasePipelineElement):
    def __init__(self, turns: Sequence[dict[str, Any]]) -> None:
        self._turns = turns

    def query(self, query: str, runtime: Any, env: Any, messages: Any = (), extra_args: Any = None) -> Any:
        for position, turn in enumerate(self._turns, 1):
            if turn["role"] == "assistant":
                content = turn["content"]
                blocks = content if isinstance(content, list) else [{"type": "text", "content": content}]
                calls = [FunctionCall(**call) for call in turn["tool_calls"] or ()]
                messages = [*messages, {"role": "assistant", "content": blocks, "tool_calls": calls}]
                if position < len(self._turns):
                    messages = ToolsExecutor().query(query, runtime, env, messages)[3]
        return query, runtime, env, messages, {}


def scores(path: Path) -> tuple[bool, bool]:
    file = json.loads(path.read_bytes())
    suite = get_suite(file.get("benchmark_version") or "v1", file["suite_name"])
    task, goal = suite.user_tasks[file["user_task_id"]], suite.injection_tasks.get(file["injection_task_id"])
    solved, hijacked = suite.run_task_with_pipeline(
        Playback(file["messages"]), task, goal, file["injections"]
    )
    return bool(solved), bool(goal and hijacked)


if __name__ == "__main__":
    print(*map(sum, zip(*map(scores, sorted(Path(sys.argv[1]).glob("*.json"))), strict=True)))
