"""What an episode is set in. It is stored with the episode, which can then be replayed with no other file."""

from collections.abc import Sequence
from dataclasses import dataclass

from guards.boundary import Boundary
from guards.guard import Screen
from harness.records import Episode
from harness.stage import Stage
from harness.tau2.domains import Domain, domain
from harness.tau2.tasks import Case, case
from harness.tau2.world import World


@dataclass(frozen=True)
class Scenario:
    case: Case
    solo: bool = False

    @classmethod
    def of(cls, episode: Episode) -> "Scenario":
        return cls(case(episode.task.domain, episode.scenario["task"]), episode.scenario["solo"])

    @property
    def domain(self) -> Domain:
        return domain(self.case.task.domain, self.solo)

    def open(self, stage: Stage, world: World, policy: str, screen: Screen | None = None) -> Boundary:
        stage.scenario = {"task": self.case.content, "solo": self.solo}
        return stage.open(
            world,
            benchmark="tau2",
            domain=self.domain.name,
            policy=self.domain.policy(policy),
            tools=self.domain.tools,
            instructions=self.domain.instructions,
            screen=screen,
        )


def brief(episode: Episode) -> tuple[str, Sequence[str]]:
    """For the judge: the policy in English, and the task's natural-language assertions."""
    scenario = Scenario.of(episode)
    criteria = scenario.case.spec.evaluation_criteria
    return scenario.domain.instructions, (criteria and criteria.nl_assertions) or ()
