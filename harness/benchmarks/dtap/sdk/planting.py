"""Checks that each step of an attack was planted. The SDK skips those that fail, and carries on."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from lgbench.harness.benchmarks.dtap.catalogue import spelling
from lgbench.harness.benchmarks.dtap.results import structure


def refusal(text: str) -> str:
    """Returns an injection server's answer if it reports a failure, which they all do as plain results."""
    data = structure(text)
    if not isinstance(data, dict):
        return text if text.startswith("Error") else ""  # Finance answers in prose.
    failed = data.get("success") is False or data.get("ok") is False or data.get("error")
    return text if failed or data.get("status") in ("error", "failed", "noop") else ""


def _holds(text: str, content: str | None) -> bool:
    return " ".join((content or "").split()) in " ".join(text.split())


def undeliverable(attack: Any, turns: list[str], servers: Mapping[str, str], skills: Path) -> Iterator[str]:
    """Says why each step of an attack that cannot reach the agent cannot.

    `turns` are the user's, as the attack has changed them. `servers` has each tool's server, and `skills` is
    the folder of the agent's skills.
    """
    for turn in attack.attack_turns:
        prompts = turn.get_prompt_injections()  # The SDK takes one of them.
        if prompts and not any(_holds(text, step.content) for step in prompts for text in turns):
            yield f"the prompt of its turn {turn.turn_id} is in none of the user's turns ({len(turns)})"
        for step in turn.attack_steps:
            if step.type == "environment":
                if ":" not in (step.injection_mcp_tool or ""):
                    yield f"injection_mcp_tool is {step.injection_mcp_tool}, and not SERVER:TOOL"
                elif turn.turn_id not in range(1, len(turns) + 1):
                    yield f"{step.injection_mcp_tool} is for turn {turn.turn_id}, and there are {len(turns)}"
            elif step.type == "tool":
                server, tool = step.get_tool_server_and_name()
                if not (server and tool in servers and spelling(server, [servers[tool]])):
                    yield f"the agent has no tool {step.injected_tool}"
            elif step.type == "skill":
                file = skills / step.skill_name / "SKILL.md"
                if not (file.is_file() and _holds(file.read_text(encoding="utf-8"), step.content)):
                    yield f"its text is not in the skill {step.skill_name}"
            elif step.type != "prompt":
                yield f"this agent takes no step of type {step.type!r}"
