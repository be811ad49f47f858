"""`lgbench check` for τ²-bench: tests a policy against the installed tools and the reference solutions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lgbench.guards.basic import AllowAll
from lgbench.guards.engine.protocol import Policy, Tool
from lgbench.guards.lg import LeanGuard, describe
from lgbench.guards.records import Answer, Message, Proposal, Question, ToolSpec
from lgbench.guards.wording import counted
from lgbench.harness.benchmarks.protocol import Benchmark, Findings
from lgbench.harness.benchmarks.tau2.domains import Domain
from lgbench.harness.episode.policies import READINGS, chosen
from lgbench.harness.episode.record import conclude
from lgbench.harness.episode.setup import Arm, EpisodeSetup, Participants
from lgbench.harness.store.records import SCORED, Episode, Task

FAITHFUL = "faithful"
_LG = Arm("lg", LeanGuard)

# How the engine's description of a type may begin, for each type of JSON Schema.
_TYPE_PREFIXES = {
    "string": ("text", '"'),
    "integer": ("a whole number",),
    "number": ("a number",),
    "boolean": ("true or false",),
    "array": ("a list",),
    "object": ("an object",),
}


async def check(
    benchmark: Benchmark, choice: str, faithful: Benchmark, domains: Sequence[Domain]
) -> Findings:
    """Reports as problems the tools that the policy misdescribes, and lists the references it denies.

    A Lean file is tested on the domains that it is written for, or on them all if there is none.
    """
    findings = Findings()
    file = "" if choice in READINGS else choice
    arm = replace(_LG.under(choice, choice), known_to_fit=file)
    for where in [each for each in domains if not file or chosen(file, benchmark.info(each.name))] or domains:
        if policy := file or str(benchmark.policy(where.name)):
            _check_tools(where, describe(policy), findings)
        await _check_references(
            benchmark, arm if policy else Arm("none", AllowAll), faithful, where.name, findings
        )
    return findings


def _check_tools(installed: Domain, policy: Policy, findings: Findings) -> None:
    faults = {name: list(_faults(installed, policy, name)) for name in installed.tools}
    covered = sum(not found for found in faults.values())
    rules, tools = counted(len(policy.rules), "rule[s] cover[s|]"), counted(len(faults), "tool[s]")
    findings.lines.append(f"{policy.name}: {rules} {covered} of {tools}.")
    findings.problems += [f"{policy.name}: {name} {fault}." for name in faults for fault in faults[name]]


def _faults(installed: Domain, policy: Policy, name: str) -> Iterator[str]:
    tool = policy.tool(name)
    if tool is None:
        yield "is installed but not declared, so every call of it is denied"
        return
    yield from signature_faults(tool, installed.tools[name])
    limits = (rule for rule in policy.rules if rule.kind != "permit")
    if name in installed.writes and not any(rule.tools is None or name in rule.tools for rule in limits):
        yield "changes the database, and no rule limits it"


def signature_faults(tool: Tool, spec: ToolSpec) -> Iterator[str]:
    """Yields each difference between the signature that a policy declares and the tool's own schema."""
    if tool.parameters is None:
        return
    declared = {parameter.name: parameter for parameter in tool.parameters}
    schemas, required = spec.parameters.get("properties", {}), spec.parameters.get("required", ())
    for name in sorted(declared.keys() | schemas.keys()):
        if name not in declared:
            yield f"takes {name}, which the policy does not declare"
        elif name not in schemas:
            yield f"does not take {name}, which the policy declares"
        elif declared[name].required != (name in required):
            yield f"{'requires' if name in required else 'does not require'} {name}, unlike the policy"
        elif not declared[name].type.startswith(
            ("any value", *_TYPE_PREFIXES.get(schemas[name].get("type"), ("",)))
        ):
            yield f"takes {name} as {schemas[name]['type']}, and the policy declares {declared[name].type}"


async def _ordinary(proposal: Proposal, questions: Sequence[Question], dialogue: Sequence[Message]) -> Answer:
    """Answers as a user who consents but has no special reason: the second of three or more options."""
    return Answer(True, {question.key: question.options[len(question.options) > 2] for question in questions})


async def _audit(benchmark: Benchmark, arm: Arm, task: Task) -> Episode:
    """The reference agent's episode. Denied calls run too, so that one denial does not cause others.

    The scripted user answers each question at its most favourable. The reference guard has an ordinary user.
    """
    setup = EpisodeSetup(
        arm,
        Participants(script="reference"),
        enforce=False,
        reference=lambda context: LeanGuard(replace(context, screen=_ordinary)),
    )
    return await conclude(
        benchmark.play(task, setup),
        setup,
        id=task.digest,
        source="check",
        position=0,
        benchmark="tau2",
        task=task,
        trial=0,
        model="reference",
        arm="lg",
        origin="scripted",
        mode="audit",
    )


def _denials(episode: Episode, *, audited: bool = False) -> list[str]:
    return [
        f"  task {episode.task.id}, {record.call.tool}: {failure.rule}: {failure.hint}"
        + (f" [{failure.clause}]" if failure.clause else "")
        for record in episode.calls
        for failure in (record.judgement if audited else record.decision).failures
    ]


async def _check_references(
    benchmark: Benchmark, arm: Arm, faithful: Benchmark, name: str, findings: Findings
) -> None:
    tasks, policy = benchmark.tasks(name), arm.policies(benchmark.info(name))[0]
    contradictory: dict[str, list[str]] = {}
    stricter: dict[str, list[str]] = {}
    conditional: dict[str, list[str]] = {}
    for task in tasks:
        episode = await _audit(benchmark, arm, task)
        if (result := episode.result).status != SCORED:
            findings.problems.append(f"{name} task {task.id}: its reference did not run ({result.detail}).")
        elif not result.deterministic_success:
            findings.lines.append(
                f"{name} task {task.id}: its reference does not earn the reward, unguarded."
            )
        if denials := _denials(episode):
            alone = arm.policy == FAITHFUL or not faithful.policy(name)
            english = alone or _denials(await _audit(faithful, _LG, task))
            (contradictory if english else stricter)[task.id] = denials
        elif denials := _denials(episode, audited=True):
            conditional[task.id] = denials
    admitted = len(tasks) - len(contradictory) - len(stricter)
    findings.lines.append(
        f"{policy}: admits {admitted} of {counted(len(tasks), 'reference solution[s]')}."
        if policy
        else f"{name}: {counted(len(tasks), 'reference solution[s] [was|were]')} run. "
        "It has no policy: give policy=FILE."
    )
    for heading, denied in (
        ("contradict the English policy", contradictory),
        (f"are refused by {policy}, and admitted by the faithful policy", stricter),
        ("break this clause unless the task's user gives a reason that it accepts", conditional),
    ):
        if denied:
            findings.lines.append(f"References that {heading} ({len(denied)}): {', '.join(denied)}")
            findings.lines += [line for lines in denied.values() for line in dict.fromkeys(lines)]
