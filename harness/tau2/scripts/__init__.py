"""The scripted agents `reference` and `careless`, with their user and consent screen. No model is called."""

from random import Random

from guards.errors import UserError
from harness.stage import Cast
from harness.tau2.scenario import Scenario
from harness.tau2.scripts.agent import Agent
from harness.tau2.scripts.plan import reference
from harness.tau2.scripts.slips import careless
from harness.tau2.scripts.user import User, screen
from harness.tau2.world import World

__all__ = ["Agent", "cast"]


def cast(script: str, scenario: Scenario, world: World, seed: int) -> Cast:
    """The speakers for a world that is still in its initial state."""
    if script not in ("reference", "careless"):
        raise UserError(f"τ²-bench has no script called {script!r}. Use model=reference or model=careless.")
    spec = scenario.case.spec
    plan = reference(spec, world)
    user = User(spec, plan)
    if script == "careless":
        plan = careless(plan, world, Random(f"{seed} {scenario.case.task.id}"))
    return Cast(script, Agent(plan, reacts=script == "careless"), user, screen)
