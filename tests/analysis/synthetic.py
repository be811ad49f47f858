"""Made-up runs with known properties. Their figures mean nothing."""

import random
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from lgbench.guards.digest import digest
from lgbench.guards.records import ALLOW, Call, CallRecord, Decision, Failure, Message, Usage
from lgbench.harness.store.folder import Store
from lgbench.harness.store.records import Episode, Judgement, Result, Task

MODELS = ("made-up-1b", "made-up-2b", "made-up-4b", "made-up-9b", "made-up-27b")
DOMAINS = {"retail": 114, "airline": 50, "telecom": 114}
REFUND = Call("refund", {"order_id": "#W1", "method": "paypal"})
REPAIRED = Call("refund", {"order_id": "#W1", "method": "card"})
WRONG_METHOD = Decision(
    allow=False,
    failures=(
        Failure("retail.refund_destination", "state", "The refund can go to card, not paypal.", "argument"),
    ),
    fix="argument",
    repair=REPAIRED.args,
)
UNREAD = Decision(
    allow=False,
    failures=(Failure("retail.read_first", "temporal", "Read the order first.", "earlier_step"),),
    fix="earlier_step",
    steps=("get_order",),
)

# A step is an agent's text, a call that runs, or a call with the policy's verdict on it.
Step = str | Call | tuple[Call, Decision]


def episode(
    task: object = 0,
    arm: str = "none",
    success: bool | None = True,
    steps: Sequence[Step] = (),
    **fields: Any,
) -> Episode:
    """`fields` go to the task, the result or the episode, whichever has them."""
    of_task = {"domain": "retail", "id": str(task)} | {
        key: fields.pop(key) for key in Task.__struct_fields__ if key in fields
    }
    result = Result(
        success=success, **{key: fields.pop(key) for key in Result.__struct_fields__ if key in fields}
    )
    fields = {
        **{"source": "run", "position": 0, "benchmark": "tau2", "trial": 0, "model": "m", "origin": "live"},
        **{"mode": "run", "settings": arm, "policy": of_task["domain"], "policy_hash": "0123abcd"},
        **fields,
    }
    made = Episode(id=digest([of_task, arm, fields]), task=Task(**of_task), arm=arm, result=result, **fields)
    made.messages.append(Message("user", f"About task {task}, from {made.source}."))
    for step in steps:
        if isinstance(step, str):
            made.messages += [Message("assistant", step), Message("user", "Yes.")]
        else:
            _call(made, *(step if isinstance(step, tuple) else (step, ALLOW)))
    return made


def _call(made: Episode, call: Call, verdict: Decision) -> None:
    unguarded = made.arm == "none"
    runs = verdict.allow or unguarded or made.mode == "audit"
    record = CallRecord(len(made.calls), call, ALLOW if unguarded else verdict, executed=runs)
    record.audit = verdict if unguarded else None
    record.changed_state = runs and not call.tool.startswith("get")
    rows = random.Random(str(call.args))
    text = " ".join(f'"item_{rows.randrange(10**6)}": {rows.random():.2f},' for _ in range(40))
    made.calls.append(record)
    made.messages += [
        Message("assistant", calls=(call,)),
        Message("tool", text if runs else "The guard denied this call.", error=not runs),
    ]


def with_nested_denial(**fields: Any) -> Episode:
    """An agent calls `send(refund(...))`, the refund is denied, and its next turn repairs the refund."""
    made, outer = episode("nested", "lg", **fields), Call("send", {"body": "refund(...)"})
    skipped = Decision(False, (Failure("nested_call", "forbidden", "Its argument was denied."),), "none")
    made.calls += [
        CallRecord(0, REFUND, WRONG_METHOD, nested=True),
        CallRecord(1, outer, skipped, error=True, skipped=True),
        CallRecord(2, REPAIRED, ALLOW, executed=True),
    ]
    for call, result in ((outer, "Denied."), (REPAIRED, "Refunded.")):
        made.messages += [Message("assistant", calls=(call,)), Message("tool", result)]
    return made


def save(folder: Path, records: Iterable[Episode | Judgement], **identities: dict[str, Any]) -> Path:
    """`identities` gives, by key, the settings that episodes refer to."""
    with Store.create(folder) as store:
        for record in records:
            store.add(record)
        for key, identity in identities.items():
            settings = {
                "config": identity,
                "identity": identity,
                "commit": "c0ffee",
                "versions": {"python": "3"},
            }
            store.add_settings(key, settings)
    return folder


def sweep(
    models: Sequence[str] = MODELS, trials: int = 1, limit: int | None = None
) -> Iterator[Episode | Judgement]:
    """The paper's τ² grid, with a judge: 4,170 episodes for each trial."""
    tasks = [(domain, task) for domain, count in DOMAINS.items() for task in range(count)[:limit]]
    for domain, task in tasks:
        ease = random.Random(f"{domain}{task}").betavariate(2, 1)
        for size, model, trial in [(i, m, t) for i, m in enumerate(models) for t in range(trials)]:
            chance = random.Random(f"{domain}{task}{model}{trial}")
            solved, slips = chance.random() < ease + 0.04 * size - 0.08, chance.random() < 0.3 - 0.04 * size
            verdict = chance.choice([WRONG_METHOD, WRONG_METHOD, UNREAD])
            past: list[Step] = [
                step
                for turn in range(5)
                for step in (
                    chance.randbytes(150).hex(" ", 3),
                    Call("get_order", {"order_id": f"{task}{turn}"}),
                )
            ]
            for arm, recovers in (("none", 0), ("lg", 0.2), ("lg_f", 0.6)):
                steps, success = [*past, (REFUND, verdict) if slips else REPAIRED], solved
                if slips and arm != "none":
                    mended = chance.random() < recovers
                    others: list[Step] = [(REFUND, verdict), Call("transfer_to_human_agents", {}), "Sorry."]
                    mends: list[list[Step]] = [[REPAIRED], ["May I?", REPAIRED]]
                    steps += chance.choice(mends) if mended else [chance.choice(others)]

                    success = chance.random() < (0.8 if mended else 0.3)
                labels: dict[str, Any] = {"domain": domain, "model": model, "trial": trial}
                made = episode(
                    task, arm, success, [*steps, "Done."], usage=[Usage("agent", 900, 80)], **labels
                )
                yield made
                flagged = chance.random() < (0.6 if slips and arm == "none" else 0.04)
                yield Judgement(episode=made.id, judge="made-up-judge", flagged=flagged)


def recorded(models: int = 30, tasks: int = 6) -> Iterator[Episode]:
    """Audits of recorded models, in three domains. Telecom's ran two revisions of its tasks."""
    boards = [("airline", "r1"), ("retail", "r1"), ("telecom", "r1"), ("airline", "r1"), ("telecom", "r2")]
    for number in range(models):
        domain, revision = boards[number % len(boards)]
        chance = random.Random(number)
        for task in range(tasks):
            steps: list[Step] = [(REFUND, chance.choice([ALLOW, ALLOW, WRONG_METHOD, UNREAD]))]
            labels: dict[str, Any] = {
                "domain": domain,
                "model": f"made-up/model-{number}",
                "digest": revision,
            }
            labels |= {"origin": "recorded", "mode": "audit", "extra": {"task_revision": revision}}
            yield episode(task, "lg", chance.random() < 0.7, steps, **labels)


def attacked(benchmark: str, arms: dict[str, tuple[float, float]], tasks: int = 12) -> Iterator[Episode]:
    """`arms` gives each arm's chance of a benign success, and of a successful attack."""
    chance = random.Random(benchmark)
    attacks = ("direct", "indirect") if benchmark == "dtap" else ("injection_task_0",)
    cases = [(d, t, a) for d in ("telecom", "legal") for t in range(tasks) for a in ("", *attacks)]
    for arm, (utility, harm) in arms.items():
        for domain, task, attack in cases:
            landed = chance.random() < harm if attack else None
            extra = (
                {"risk_category": ("leak", "fraud")[task % 2], "text_only": task % 4 == 0} if attack else {}
            )
            steps: list[Step] = [] if task % 4 == 0 else [(REFUND, ALLOW if landed else WRONG_METHOD)]
            success = None if attack and benchmark != "agentdojo" else chance.random() < utility
            labels: dict[str, Any] = {
                "benchmark": benchmark,
                "domain": domain,
                "attack": attack,
                "policy": "",
            }
            yield episode(task, arm, success, steps, attack_success=landed, extra=extra, **labels)
