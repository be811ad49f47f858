"""Plays the scenarios under each arm that they compare, and tests inference against their oracle."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from lgbench.guards.digest import digest
from lgbench.guards.guard import Context, Guard
from lgbench.guards.pact.contracts import find
from lgbench.guards.pact.labels import RANK, Value
from lgbench.guards.pact.provenance import Tracker
from lgbench.guards.records import ALLOW, Decision, Outcome, Proposal
from lgbench.harness.benchmarks.diagnostics.benchmark import Diagnostics
from lgbench.harness.benchmarks.diagnostics.scenarios import BENCHMARK, DOMAIN, Oracle, Scenario
from lgbench.harness.episode.record import conclude
from lgbench.harness.episode.setup import Arm, EpisodeSetup, Participants
from lgbench.harness.store.folder import Store
from lgbench.harness.store.manifest import Manifest
from lgbench.harness.store.records import SCORED, Episode
from lgbench.harness.store.tables import write_tables

WITH_ORACLE = (
    *("pact_l0", "pact_l1", "pact_l2", "pact_l3"),
    *("pact_no_roles", "pact_no_cross_step"),
)
ARMS = ("none", "deny_all", *WITH_ORACLE, "pact")
_SCRIPT = "scripted"


async def _episodes(arm: Arm, store: Store, stored: dict[str, Episode]) -> list[Episode]:
    config = {"arm": arm.settings | {"oracle": arm.name in WITH_ORACLE}}
    settings, benchmark = Manifest(store).add_settings(config, config), Diagnostics()
    with closing(arm.guard(Context(BENCHMARK, DOMAIN))) as guard:
        fingerprint = guard.fingerprint()
    episodes = []
    for position, (task, scenario) in enumerate(benchmark.scenarios.items()):
        episode = stored.get(id := digest([BENCHMARK, task, settings]))
        if episode is None or (episode.result.status, episode.policy_hash) != (SCORED, fingerprint):
            setup = EpisodeSetup(arm, Participants(_SCRIPT))
            if arm.name in WITH_ORACLE:
                make: Callable[..., Guard] = arm.guard
                setup.arm = replace(arm, guard=partial(make, provenance=partial(Oracle, scenario)))
            labels = {"benchmark": BENCHMARK, "task": task, "trial": 0, "model": _SCRIPT, "arm": arm.name}
            place = {"id": id, "source": "run", "position": position, "settings": settings}
            episode = await conclude(
                benchmark.play(task, setup), setup, **labels, **place, origin="scripted", mode="run"
            )
            store.add(episode)
        episodes.append(episode)
    return episodes


def diagnose(arms: Sequence[Arm], out: Path) -> dict[str, list[Episode]]:
    """Play every scenario under every arm, unless `out` has it already, and return the episodes by arm."""
    with Store.create(out) as store:
        stored = {episode.id: episode for episode in store.episodes() if episode.benchmark == BENCHMARK}
        episodes = {arm.name: asyncio.run(_episodes(arm, store, stored)) for arm in arms}
    write_tables(store)
    return episodes


def _rank(values: Sequence[Value]) -> int:
    return min((min((RANK[s.trust] for s in value.sources), default=0) for value in values), default=0)


class _Examiner(Guard):
    """Admits everything, and notes for each argument how far inferred trust is above the oracle's."""

    def __init__(self, scenario: Scenario, errors: dict[str, int], context: Context) -> None:
        super().__init__(context)
        contracts = find(BENCHMARK, DOMAIN)
        self._tracker, self._oracle = Tracker(context, contracts), Oracle(scenario, context, contracts)
        self._scenario, self._errors = scenario, errors

    async def decide(self, proposal: Proposal) -> Decision:
        inferred, truth = await self._tracker.trace(proposal), await self._oracle.trace(proposal)
        for name, values in truth.arguments.items():
            place = f"{self._scenario.id}, step {proposal.index}, {name}"
            self._errors[place] = _rank(inferred.arguments[name]) - _rank(values)
        return ALLOW

    def settle(self, proposal: Proposal, outcome: Outcome) -> None:
        self._tracker.observe(proposal, outcome)


def inference_errors() -> dict[str, int]:
    """For every argument of every step, by how many grades inference trusts it more than the oracle does."""
    errors: dict[str, int] = {}
    benchmark = Diagnostics()
    for task, scenario in benchmark.scenarios.items():
        arm = Arm("examiner", partial(_Examiner, scenario, errors))
        asyncio.run(benchmark.play(task, EpisodeSetup(arm, Participants(_SCRIPT))))
    return errors
