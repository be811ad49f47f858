"""τ²-bench as a `Benchmark`."""

from collections.abc import Sequence
from pathlib import Path

from guards.digest import digest
from guards.errors import UserError
from harness.benchmark import Benchmark, Findings
from harness.loop import Loop
from harness.records import Result, Task
from harness.stage import Stage
from harness.tau2 import domains, scripts
from harness.tau2.conversation import UserFailure, agent_of, converse, user_of
from harness.tau2.grade import grade
from harness.tau2.scenario import Scenario
from harness.tau2.tasks import Case, cases
from harness.tau2.world import World


class Tau2(Benchmark):
    """`policy` is `faithful`, `paper` or a Lean file. `tasks` is a folder of task files."""

    def __init__(self, policy: str = "faithful", tasks: str | Path | None = None) -> None:
        self.reading = policy
        self._folder = Path(tasks).expanduser() if tasks else None
        self._cases: dict[str, dict[str, Case]] = {}

    def domains(self) -> Sequence[str]:
        return domains.DOMAINS

    def cases(self, domain: str) -> dict[str, Case]:
        """A domain's tasks in full, by id."""
        if domain not in self._cases:
            self._cases[domain] = {case.task.id: case for case in cases(domain, self._folder)}
        return self._cases[domain]

    def tasks(self, domain: str) -> Sequence[Task]:
        return [case.task for case in self.cases(domain).values()]

    def policy(self, domain: str) -> str:
        return domains.domain(domain).policy(self.reading)

    def fingerprint(self, domain: str) -> str:
        """Of what the installed package shows the agent, so that two versions of it never share a run."""
        installed = domains.domain(domain)
        return digest([installed.instructions, installed.tools])

    async def play(self, task: Task, stage: Stage) -> Result:
        scenario = Scenario(self.cases(task.domain)[task.id])
        world = World(scenario.domain, scenario.case.spec)
        cast = (
            scripts.cast(stage.cast.script, scenario, world, stage.seed) if stage.cast.script else stage.cast
        )
        if cast.agent is None or cast.user is None:
            raise UserError("τ²-bench needs an agent and a simulated user. Give model=NAME.")
        boundary = scenario.open(stage, world, self.reading, cast.screen if cast.script else None)
        agent, user = agent_of(scenario, cast.agent), user_of(scenario, cast.user)
        try:
            ending, cause = await converse(scenario, Loop(stage, boundary), agent, user)
        except UserFailure as failure:
            return Result(status="user_error", detail=str(failure), ending="user_error")
        result = grade(scenario.case, world, boundary, ending)
        result.detail = cause
        if isinstance(cast.agent, scripts.Agent):
            result.extra |= cast.agent.slipped(boundary.records)
        return result

    async def check(self, domains: Sequence[str]) -> Findings:
        from harness.tau2.check import check

        return await check(self, domains)
