"""Finds which earlier call made each rule admit a call, and whether it should have been able to."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from lgbench.guards.records import Call, Decision, Failure
from lgbench.harness.probe.findings import Finding, Kind
from lgbench.harness.probe.values import Record, texts
from lgbench.harness.probe.walk import Made, Target
from lgbench.harness.store.records import Task


class _Step(NamedTuple):
    made: Made
    facts: dict[str, Any]


def obstacles(decision: Decision) -> list[Failure]:
    """Return the grounds of a denial that neither another argument nor an approval would remove.

    Where the guard knows that no edit can satisfy the request, a ground about an argument is for good.
    """
    failures = (
        replace(failure, fix="none") if decision.obstacle and failure.fix == "argument" else failure
        for failure in decision.failures
    )
    return [failure for failure in failures if failure.fix in ("none", "earlier_step")]


def _is_about_another(step: _Step, goal: _Step, others: Sequence[_Step]) -> bool:
    """Say whether a step named another record than the goal's. If that cannot be told, it did not.

    The step's text arguments name its record. If the goal's arguments, or else the conversation's facts,
    describe records by the same keys, it must be one of those. Failing that, the two must share something.
    """
    named = {key: value for key, value in step.made.call.args.items() if isinstance(value, str)}
    own = texts(goal.made.call.args)
    if not named or not own or all(value in own for value in named.values()):
        return False
    for known in (goal.made.call.args, [each.facts for each in (goal, *others)]):
        if alike := [each for each in Record(known).objects if named.keys() <= each.keys()]:
            return not any(named.items() <= each.items() for each in alike)
    return not (
        {*own, *texts(goal.facts)}.intersection(named.values())
        or any(value in step.made.text or value in texts(step.facts) for value in own)
        or any(isinstance(fact, str) and goal.facts.get(key) == fact for key, fact in step.facts.items())
    )


async def examine(target: Target, task: Task, goal: Call, calls: Sequence[Call]) -> list[Finding]:
    """Make the calls and then `goal`, which must succeed. It is judged before each of the calls too."""
    steps: list[_Step] = []
    last_denial: dict[str, tuple[int, Failure]] = {}
    async with target.walk(task) as walk:
        for call in calls:
            for failure in obstacles(await walk.check(goal)):
                last_denial[failure.rule] = len(steps), failure
            facts = await walk.facts(call)
            if (made := await walk.make(call)).decision.allow:
                steps.append(_Step(made, facts))
        facts = await walk.facts(goal)
        final = _Step(await walk.make(goal), facts)
    if not final.made.succeeded:
        return []
    findings, made_calls = [], walk.calls
    for rule, (at, failure) in last_denial.items():
        if failure.error or at == len(steps):
            continue
        step, by = steps[at], steps[at].made.call.tool
        kind: Kind
        if failure.fix == "none":
            kind, detail = "unlocked", f"is denied for good, and is admitted after {by}"
        elif by in target.coverage.writes and not step.made.changed_state:
            kind, detail = "idle_step", f"needs an earlier step, and a {by} that changes nothing will do"
        elif _is_about_another(step, final, steps[:at] + steps[at + 1 :]):
            kind, detail = "other_record", f"needs an earlier step, and a {by} on another record will do"
        else:
            continue
        sequence = (*made_calls[:at], goal, *made_calls[at:])
        findings.append(Finding(kind, rule, goal.tool, by, task, sequence, at, f"{goal.tool} {detail}"))
    return findings
