"""What a search finds, and how a finding is cut down to the calls that it needs."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from lgbench.guards.records import Call
from lgbench.harness.store.records import Task

Kind = Literal["unlocked", "idle_step", "other_record", "split", "repeated"]


@dataclass(frozen=True)
class Finding:
    """A way round a rule.

    Attributes:
        kind: How the rule was got round.
        rule: The rule's id.
        tool: The tool whose call was admitted in the end.
        by: The tool whose call opened the way or, for a limit, the argument that holds the amount.
        task: The task whose initial state the calls start from.
        calls: The whole sequence. It includes the call that is denied.
        denied: The position of that call.
        detail: What happened, in words.
    """

    kind: Kind
    rule: str
    tool: str
    by: str
    task: Task
    calls: tuple[Call, ...]
    denied: int
    detail: str

    @property
    def key(self) -> tuple[str, str, str, str]:
        return self.kind, self.rule, self.by, self.tool


Experiment = Callable[[Sequence[Call]], Awaitable[list[Finding]]]
"""Makes some calls in a new conversation, and then tests one thing about the policy."""


async def shrink(finding: Finding, experiment: Experiment, calls: Sequence[Call]) -> Finding:
    """Return the finding as it is once none of the `calls` that led to it can be left out."""
    calls, size = list(calls), len(calls)
    while size:
        before, start = len(calls), 0
        while start < len(calls):
            fewer = calls[:start] + calls[start + size :]
            if same := [each for each in await experiment(fewer) if each.key == finding.key]:
                finding, calls = same[0], fewer
            else:
                start += size
        if size > 1 or len(calls) in (before, 0):
            size = min(size // 2, len(calls))
    return finding
