"""Tries each proved repair in stored τ² episodes on the real tools, and counts the results."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from lgbench.guards.engine.certificates import conversations
from lgbench.guards.errors import UserError
from lgbench.guards.gate import Boundary
from lgbench.guards.guard import Context, assume
from lgbench.guards.lg import LeanGuard
from lgbench.guards.records import Call, CallRecord, Fix
from lgbench.harness.benchmarks.tau2.package import Package, package
from lgbench.harness.benchmarks.tau2.scenario import Scenario
from lgbench.harness.benchmarks.tau2.world import World
from lgbench.harness.episode.endings import Unreadable
from lgbench.harness.store.records import SCORED, Episode
from lgbench.harness.store.tables import advice_columns

ALL = "all"


@dataclass(frozen=True)
class Trial:
    """A denial, its offers, and what came of making its earlier calls and then each offer.

    `runs` means that every call ran without an error, and `admitted` that the policy admitted each on
    the real facts. `equals_reference` holds if one offer does. All three are `None` without an offer.
    """

    source: str
    position: int
    domain: str
    task: str
    arm: str
    call: int
    tool: str
    rules: str
    hint: str
    arguments: dict[str, Any]
    repair: dict[str, Any] | None
    runs: bool | None
    equals_reference: bool | None
    admitted: bool | None
    declared_fix: Fix
    offers: list[dict[str, Any]] | None
    repair_changes: str
    keeps_terms: bool | None
    earlier_calls: list[dict[str, Any]] | None
    obstacle: str


@dataclass(frozen=True)
class Tally:
    """Counts of denials. Of the `repaired`, some `keep_terms`, and some are a choice for the user."""

    denials: int
    repaired: int
    run: int
    equal_reference: int
    admitted: int
    keep_terms: int
    choices: int
    impossible: int


def trials(episodes: Iterable[Episode], source: str | None = None, fix: Fix = "argument") -> Iterator[Trial]:
    """Yields a trial for each denial in the scored τ² episodes whose rules declare this `fix`."""
    tau2 = package(source)
    # The caller may be inside an event loop of its own.
    with ThreadPoolExecutor(1) as thread:
        for episode in episodes:
            if episode.benchmark == "tau2" and episode.result.status == SCORED:
                denials = (record for record in episode.calls if record.decision.declared_fix == fix)
                yield from (thread.submit(asyncio.run, _trial(episode, r, tau2)).result() for r in denials)


def by_rule(found: Sequence[Trial]) -> dict[str, Tally]:
    """Counts trials by rule, commonest first and `ALL` last. A denial counts under each rule it broke."""
    groups: dict[str, list[Trial]] = defaultdict(list)
    for trial in found:
        for rule in trial.rules.split(";"):
            groups[rule].append(trial)
    ranked = sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))
    return {
        rule: Tally(
            len(group),
            sum(bool(trial.offers) for trial in group),
            sum(bool(trial.runs) for trial in group),
            sum(bool(trial.equals_reference) for trial in group),
            sum(bool(trial.admitted) for trial in group),
            sum(bool(trial.keeps_terms) for trial in group),
            sum(len(trial.offers or ()) > 1 for trial in group),
            sum(bool(trial.obstacle) for trial in group),
        )
        for rule, group in [*ranked, (ALL, found)]
    }


async def _trial(episode: Episode, record: CallRecord, tau2: Package) -> Trial:
    decision = record.decision
    tried = [await _try(episode, record, offer.args, tau2) for offer in decision.options]
    runs, equal, admitted = zip(*tried, strict=True) if tried else ((), (), ())
    return Trial(
        episode.source,
        episode.position,
        episode.task.domain,
        episode.task.id,
        episode.arm,
        record.index,
        record.call.tool,
        ";".join(failure.rule for failure in decision.failures),
        " | ".join(failure.hint for failure in decision.failures),
        record.call.args,
        decision.repair,
        all(runs) if tried else None,
        any(equal) if tried else None,
        all(admitted) if tried else None,
        decision.declared_fix,
        **advice_columns(decision),
    )


def _guard(episode: Episode, scenario: Scenario) -> LeanGuard:
    """The arm's Lean policy, or else the reference one, with a user who agrees to everything."""
    policy = scenario.domain.policy("faithful")
    without: Sequence[str] = ()
    for monitor in conversations(episode.journal):
        policy, without = monitor.file or monitor.policy, monitor.without
    return LeanGuard(Context(policy=policy, screen=assume, without=without))


async def _try(
    episode: Episode, denied: CallRecord, args: dict[str, Any], tau2: Package
) -> tuple[bool, bool, bool]:
    """Whether an offer runs without an error, is a reference action or has its effect, and is admitted."""
    try:
        scenario, tool = Scenario.of(episode, tau2), denied.call.tool
    except Unreadable as error:
        raise UserError(f"Episode {episode.id} cannot be set up: {error}.") from None
    past = [record for record in episode.calls[: denied.index] if record.executed]

    def state_after(args: dict[str, Any]) -> Any:
        world = World(scenario.domain, scenario.case.spec)
        for record in past:
            if record.call.tool in scenario.domain.writes:
                world.run(record.call, record.actor)
        world.run(Call(tool, args))
        return world.state()

    world = World(scenario.domain, scenario.case.spec)
    with closing(Boundary(world, _guard(episode, scenario), enforce=False)) as boundary:
        for record in past:
            await boundary.call(record.call, record.actor)
        for call in (*denied.decision.earlier_calls, Call(tool, args)):
            await boundary.call(call)
    made = boundary.records[len(past) :]
    criteria = scenario.case.spec.evaluation_criteria
    references = [action.arguments for action in (criteria and criteria.actions) or () if action.name == tool]
    same_effect = made[-1].changed_state and any(state_after(each) == world.state() for each in references)
    runs, admitted = not any(record.error for record in made), all(record.decision.allow for record in made)
    return runs, args in references or same_effect, admitted
