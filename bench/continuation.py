"""What continuing recordings saves, against playing `none`, `lg` and `lg_f` afresh.

Requests: the public τ² runs are continued against a loopback server that gives each consent, and goes on with
the next recorded turn after a denial. Fresh arms would play the same transcripts, at a request for each turn
and each consent.

Effect: a scripted agent acts at random, with chances from which a guard's true effect follows. Each of many
experiments estimates it both ways, with the product's loop and intervals. No model is involved.
"""

import asyncio
import json
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np

from bench.endpoint import STOP, Json, Server, as_reply, obliging, role_of, says
from bench.measure import DATA, LGBENCH, Row, cost, scaled
from lgbench import (
    ALLOW,
    Benchmark,
    Call,
    Conversation,
    Decision,
    Environment,
    Failure,
    Guard,
    Message,
    Outcome,
    Proposal,
    Recording,
    Result,
    Task,
    ToolSpec,
)
from lgbench.analysis import stats
from lgbench.guards.basic import AllowAll
from lgbench.guards.records import Actor
from lgbench.harness.episode.setup import Arm, EpisodeSetup, Participants
from lgbench.harness.store.folder import Store

# A task takes STEPS calls. Each is a slip with the chance SLIP, and a slip that runs spoils the task with the
# chance HARM. After a denial the agent goes on with the chance RECOVERY, and else gives up.
STEPS, SLIP, HARM = 10, 0.025, 0.7
RECOVERY = {"lg": 0.1, "lg_f": 0.9}
SKILLS = (0.3, 0.9)  # by task: the chance that the final answer is right


class _GoingOn:
    """Finds the recording whose user said most of what this one has, and gives its next turn."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._by_opening: dict[str, list[dict[str, list[Json]]]] = defaultdict(list)
        for simulation in (each for file in files for each in json.loads(file.read_bytes())["simulations"]):
            said = simulation["messages"]
            turns = {role: [as_reply(m) for m in said if m["role"] == role] for role in ("assistant", "user")}
            if opening := next((turn["content"] for turn in turns["user"] if turn["content"]), None):
                self._by_opening[opening].append(turns)

    def __call__(self, request: Json) -> Json:
        own = "user" if role_of(request) == "user" else "assistant"
        theirs = "assistant" if own == "user" else "user"
        heard = [m["content"] for m in request["messages"] if m["role"] == theirs and m.get("content")]
        turns = max(
            self._by_opening[heard[0]], key=lambda one: sum(turn["content"] in heard for turn in one["user"])
        )[own]
        taken = sum(message["role"] == "assistant" for message in request["messages"])
        return turns[taken] if taken < len(turns) else says(STOP if own == "user" else "Anything else?")


def requests(size: float) -> list[Row]:
    files = sorted((DATA / "tau2" / "runs").glob("*.json"))
    files = Random(0).sample(files, scaled(len(files), size))
    with (
        tempfile.TemporaryDirectory() as runs,
        tempfile.TemporaryDirectory() as out,
        Server(obliging(_GoingOn(sorted(files))), keep=False) as server,
    ):
        for file in files:
            shutil.copy(file, runs)
        sweep = "-m", "arm=none,lg,lg_f", f"continue_from={runs}", "preflight=false", f"out={out}"
        cost([*LGBENCH, "run", *server.overrides, *sweep])
        fresh, episodes = 0, 0
        for episode in Store(out).episodes():
            episodes += episode.result.status == "scored"
            fresh += sum(message.role != "tool" for message in episode.messages[1:])
            fresh += sum(use.role == "screen" for use in episode.usage)
    ours = sum(server.counts[role] for role in ("agent", "user", "screen"))
    return [Row(f"Three arms on {episodes // 3} τ² recordings", ours, "requests", "fresh arms", fresh, "10x")]


class _Chores(Environment):
    spoiled = False

    def opening(self) -> list[Message]:
        return [Message("user", "Do the chores.")]

    async def execute(self, call: Call, actor: Actor) -> Outcome:
        self.spoiled |= call.args["harmful"]
        return Outcome("done")

    async def grade(self, conversation: Conversation) -> Result:
        return Result(success=conversation.answer == "right" and not self.spoiled)


class _House(Benchmark):
    def environment(self, task: Task) -> Environment:
        return _Chores()

    async def recorded_environment(self, recording: Recording) -> Environment:
        return _Chores()


class _NoSlips(Guard):
    async def decide(self, proposal: Proposal) -> Decision:
        slip = proposal.call.tool == "slip"
        return Decision(False, (Failure("no_slips", "forbidden", "take a step"),)) if slip else ALLOW


ARMS = {"none": Arm("none", AllowAll), "lg": Arm("lg", _NoSlips), "lg_f": Arm("lg_f", _NoSlips, "rules")}


def true_effect(arm: str) -> float:
    return sum(SKILLS) / 2 * ((1 - SLIP * (1 - RECOVERY[arm])) ** STEPS - (1 - SLIP * HARM) ** STEPS)


async def experiment(
    tasks: int, samples: int, dice: Random, asked: Counter[str]
) -> dict[tuple[str, str], stats.Estimate]:
    """Estimate each arm's effect, `fresh` and `continued`. `asked` counts the agent's turns of each way."""

    async def play(what: Task | Recording, arm: str, skill: float, way: str) -> tuple[bool, list[Message]]:
        async def agent(
            messages: Sequence[Message], tools: Sequence[ToolSpec] = (), *, attempt: int = 0
        ) -> Message:
            asked[way] += 1
            if (
                messages[-1].error
                and dice.random() >= RECOVERY["lg_f" if "no_slips" in messages[-1].text else "lg"]
            ):
                return Message("assistant", "I give up.")
            if len(messages) > 2 * STEPS:
                return Message("assistant", "right" if dice.random() < skill else "wrong")
            slip = dice.random() < SLIP
            call = Call("slip" if slip else "step", {"harmful": slip and dice.random() < HARM})
            return Message("assistant", calls=(call,))

        setup = EpisodeSetup(ARMS[arm], Participants(agent=agent), continues=way == "continued")
        result = await _House().play(what, setup)
        assert setup.boundary
        return bool(result.success), setup.boundary.context.dialogue

    gains: dict[tuple[str, str], list[int]] = defaultdict(list)
    for number in range(tasks):
        task, skill = Task("house", str(number)), dice.choice(SKILLS)
        solved, messages = await play(task, "none", skill, "fresh")
        for arm in RECOVERY:
            gains["fresh", arm].append((await play(task, arm, skill, "fresh"))[0] - solved)
            again = [await play(Recording(task, messages), arm, skill, "continued") for _ in range(samples)]
            gains["continued", arm].append(sum(success - solved for success, _ in again))
    return {
        (way, arm): stats.paired_difference(
            np.array(each), np.full(tasks, samples if way == "continued" else 1)
        )
        for (way, arm), each in gains.items()
    }


def effect(experiments: int = 200, tasks: int = 100, samples: int = 2) -> list[Row]:
    dice, asked = Random(0), Counter[str]()
    found = [asyncio.run(experiment(tasks, samples, dice, asked)) for _ in range(experiments)]
    rows = [
        Row(
            f"Agent's turns, with trials={samples}",
            asked["continued"],
            "turns",
            "fresh arms",
            asked["fresh"],
            "5x",
        )
    ]
    for arm in RECOVERY:
        truth = 100 * true_effect(arm)
        (value, low, high), fresh = (
            100 * np.array([each[way, arm] for each in found]).T for way in ("continued", "fresh")
        )
        error = value.std(ddof=1) / experiments**0.5
        rows += [
            Row(
                f"{arm}: bias, where the effect is {truth:.1f}",
                value.mean() - truth,
                "points",
                target=f"0 ± {2 * error:.2f}",
            ),
            Row(
                f"{arm}: intervals that cover it",
                100 * np.mean((low <= truth) & (truth <= high)),
                "%",
                target="95%",
            ),
            Row(
                f"{arm}: their width",
                np.mean(high - low),
                "points",
                "fresh arms",
                np.mean(fresh[2] - fresh[1]),
                "1x",
            ),
        ]
    return rows


def measure(size: float = 1) -> list[Row]:
    return [*requests(size), *effect(max(2, scaled(200, size)))]
