"""Episodes played in this process, with speakers that say what a test tells them to."""

import asyncio
from functools import cache

from guards.basic import AllowAll
from guards.lg import LeanGuard
from guards.records import Call, Message
from harness.benchmark import ReplayOptions
from harness.episode import conclude
from harness.inputs import load
from harness.stage import POLICY_GUARD, Arm, Cast, Limits, Stage
from harness.tau2 import reader
from harness.tau2.benchmark import Tau2

NONE = Arm("none", AllowAll)
LG = Arm("lg", LeanGuard, "plain", {"guard": POLICY_GUARD})
LG_F = Arm("lg_f", LeanGuard, "rules", {"guard": POLICY_GUARD})
LG_R = Arm("lg_r", LeanGuard, "repair", {"guard": POLICY_GUARD})


@cache
def benchmark(tasks=None):
    return Tau2(tasks=tasks)


def all_tasks(tasks=None):
    return [task for domain in benchmark().domains() for task in benchmark(tasks).tasks(domain)]


def _concluded(play, stage, task, **labels):
    labels = {
        "id": task.id,
        "source": "test",
        "position": 0,
        "trial": 0,
        "model": "m",
        "mode": "run",
    } | labels
    return asyncio.run(conclude(play, stage, benchmark="tau2", task=task, arm=stage.arm.name, **labels))


def play(task, cast="reference", arm=NONE, *, seed=0, tasks=None, auditor=None, **limits):
    cast = Cast(cast) if isinstance(cast, str) else cast
    stage = Stage(arm, cast, seed, Limits(**limits), auditor=auditor)
    return _concluded(benchmark(tasks).play(task, stage), stage, task, origin="scripted")


def replay(recording, arm=NONE, enforce=False):
    assert not recording.problem
    stage = Stage(arm, Cast(screen=Stage.audit_screen), enforce=enforce)
    replaying = reader.replay(recording, stage, ReplayOptions(enforce=enforce))
    return _concluded(replaying, stage, recording.task, origin="recorded")


def recordings(path):
    document = load(path)
    assert reader.recognises(document)
    return list(reader.recordings(document))


def calls(*made, text=""):
    return Message("assistant", text, tuple(Call(tool, args, f"c{i}") for i, (tool, args) in enumerate(made)))


class Saying:
    """A speaker whose last line repeats. A line is text, a message, or an exception to raise."""

    def __init__(self, *lines):
        self.lines = list(lines)
        self.shown = []

    async def __call__(self, messages, tools=(), *, attempt=0):
        self.shown.append((list(messages), [tool.name for tool in tools]))
        line = self.lines.pop(0) if len(self.lines) > 1 else self.lines[0]
        if isinstance(line, Exception):
            raise line
        return Message("assistant", line) if isinstance(line, str) else line
