"""Whole sweeps through the command line, against the loopback server."""

import json
import multiprocessing
import random
import signal
import subprocess
import sys
import threading
import time
from collections import defaultdict

import pytest

from bench.endpoint import STOP, Fault, Sampler, Server, calls, obliging, role_of, says
from lgbench.harness.cli import main
from lgbench.harness.store.folder import Store
from tests.conftest import ROOT
from tests.harness.models.support import everything_in
from tests.harness.store.test_store import rows

SWEEP = ("-m", "arm=none,lg,lg_f", "domain=airline", "limit=6", "trials=2", "preflight=false")
ONE_TASK = ("domain=retail", "limit=1")
KEY = "sk-planted-0123456789abcdef"


def start(server, out, *overrides):
    command = [sys.executable, "-m", "lgbench", "run", *server.overrides, f"out={out}", *overrides]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, cwd=ROOT, **quiet)


def outcome(out):
    """All that a run holds, apart from times and from which arm paid for a response."""
    return {e.id: (e.result, e.messages, e.calls, len(e.usage)) for e in Store(out).episodes()}


def distinct(server):
    return {json.dumps(request) for request in server.requests}


@pytest.fixture
def seeded(server):
    server.speaker = obliging(Sampler(seeded=True))
    return server


@pytest.fixture(scope="module")
def undisturbed(lgbench, tmp_path_factory):
    out = tmp_path_factory.mktemp("undisturbed")
    with Server(obliging(Sampler(seeded=True))) as server:
        lgbench("run", *SWEEP, *server.overrides, f"out={out}")
    return outcome(out), len(server.requests)


def test_only_a_denial_parts_the_arms_and_a_later_arm_pays_only_from_there(lgbench, server, tmp_path):
    common = (*server.overrides, "domain=airline", "limit=15", "trials=2", f"out={tmp_path}")
    lgbench("run", "arm=none", *common)
    first = server.counts["agent"] + server.counts["user"]
    lgbench("run", "-m", "arm=lg,lg_f", *common)
    by_task = defaultdict(dict)
    for episode in Store(tmp_path).episodes():
        by_task[episode.task.id, episode.trial][episode.arm] = episode
    denied = {key for key, arms in by_task.items() if any(not r.decision.allow for r in arms["lg"].calls)}
    assert 0 < len(denied) < len(by_task) == 30
    for key, arms in by_task.items():
        same = all(arms[arm].messages == arms["none"].messages for arm in ("lg", "lg_f"))
        assert same == (key not in denied)
        if same:
            assert arms["lg"].result == arms["lg_f"].result == arms["none"].result
            assert all(use.shared for use in arms["lg_f"].usage)
    assert len({arms["none"].messages[-2].text for arms in by_task.values()}) == 30
    guarded = [arms[arm] for arms in by_task.values() for arm in ("lg", "lg_f")]
    paid = [use for episode in guarded for use in episode.usage if not use.shared]
    assert len(paid) == server.counts["agent"] + server.counts["user"] + server.counts["screen"] - first


def test_after_twenty_kills_the_sweep_equals_an_undisturbed_one(lgbench, seeded, undisturbed, tmp_path):
    expected, requests = undisturbed
    dice, speaker, reached = random.Random(4), seeded.speaker, threading.Event()
    # Each kill comes soon after a request chosen at random, so that none is spent on Python's start-up.
    moments = sorted(dice.sample(range(1, requests - 20), 20))

    def watched(request):
        if len(distinct(seeded)) >= moment:
            reached.set()
        return speaker(request)

    seeded.speaker = watched
    command = ["run", *SWEEP, *seeded.overrides, f"out={tmp_path}", "concurrency=2"]
    forks = multiprocessing.get_context("forkserver")
    slow = "run.job", "run.sweep", "benchmarks.tau2.benchmark"
    forks.set_forkserver_preload(["aiohttp", *(f"lgbench.harness.{name}" for name in slow)])
    for moment in moments:  # noqa: B007
        reached.clear()
        sweep = forks.Process(target=main, args=[command], daemon=True)
        sweep.start()
        assert reached.wait(120)
        time.sleep(dice.uniform(0, 0.002))
        sweep.kill()
        sweep.join()
    lgbench(*command)
    assert outcome(tmp_path) == expected
    assert len(distinct(seeded)) == requests
    assert len(seeded.requests) <= requests + 20 * 2, "only requests in flight at a kill are made again"


def test_two_writers_on_one_folder_pay_once(seeded, undisturbed, tmp_path):
    seeded.latency = 0.02
    for writer in [start(seeded, tmp_path, *SWEEP) for _ in range(2)]:
        errors = writer.communicate()[1]
        assert writer.returncode == 0, errors
    assert (outcome(tmp_path), len(seeded.requests)) == undisturbed
    assert len(rows(tmp_path / "episodes.csv")) == 36


def test_ctrl_c_and_then_an_outage_lose_nothing(lgbench, seeded, undisturbed, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    working, stalled = seeded.speaker, threading.Event()

    def stalling(request):
        if len(seeded.requests) < 20:
            return working(request)
        stalled.set()
        return Fault(500, delay=600)

    seeded.speaker = stalling
    with start(seeded, tmp_path, *SWEEP) as sweep:
        assert stalled.wait(120)
        sweep.send_signal(signal.SIGINT)
        errors = sweep.communicate()[1]
    assert sweep.returncode == 130
    assert "Traceback" not in errors

    seeded.speaker = lambda r: working(r) if len(r["messages"]) < 5 else Fault(503, f"Bearer {KEY} is down")
    common = (*SWEEP, *seeded.overrides, f"out={tmp_path}")
    done = lgbench("run", *common, "concurrency=1", "model.backoff=0", status=1)
    failed = [e for e in Store(tmp_path).episodes() if e.result.status == "model_unavailable"]
    assert len(failed) == 3, "the sweep stops early"
    assert all(episode.messages and episode.result.success is None for episode in failed)

    seeded.speaker = working
    lgbench("run", *common)
    assert outcome(tmp_path) == undisturbed[0]
    assert seeded.requests[-1]["authorization"] == f"Bearer {KEY}"
    assert "planted" not in everything_in(tmp_path) + done.stdout + done.stderr


def test_a_models_own_failures_are_scored(lgbench, tmp_path):
    def speaker(request):
        if role_of(request) == "user":
            return says(STOP if len(request["messages"]) > 2 else "Hello.")
        answered = request["messages"][-1]["role"] == "tool"
        return Fault(400, "maximum context length") if answered else calls(("calculate", '{"expr'))

    with Server(speaker) as server:
        lgbench("run", *server.overrides, "domain=airline", "limit=1", "preflight=false", f"out={tmp_path}")
    (episode,) = Store(tmp_path).episodes()
    assert (episode.result.status, episode.result.success) == ("scored", False)
    assert "not a JSON object" in server.requests[-1]["messages"][-1]["content"]


def test_the_papers_grid(lgbench, data, tmp_path):
    tasks = data / "tau2" / "tasks-v1.0.1"
    done = lgbench("run", "experiment=paper", "dry_run=true", f"tasks={tasks}", f"out={tmp_path}")
    assert f"In all: {5 * 3 * 278:,} episodes left to do" in done.stdout


@pytest.mark.parametrize("consent", [True, False])
def test_the_screen_is_asked_once_for_all_arms_and_only_when_the_other_rules_pass(lgbench, tmp_path, consent):
    cancel = {"order_id": "#W5918442", "reason": "no longer needed"}
    turns = [
        says("Cancel #W5918442?"),
        calls(("find_user_id_by_name_zip", {"first_name": "Sofia", "last_name": "Rossi", "zip": "78784"})),
        calls(("get_order_details", {"order_id": cancel["order_id"]})),
        calls(("cancel_pending_order", cancel), ("cancel_pending_order", cancel | {"reason": "boredom"})),
        says("Goodbye."),
    ]

    def speaker(request):
        taken = sum(message["role"] == "assistant" for message in request["messages"])
        if role_of(request) == "screen":
            return obliging(speaker)(request) if consent else says('{"consent": false}')
        return says(["Hello.", "Yes.", STOP][taken]) if role_of(request) == "user" else turns[taken - 1]

    with Server(speaker) as server:
        model = *server.overrides, "preflight=false"
        lgbench("run", "-m", "arm=none,lg,lg_f", *ONE_TASK, *model, f"out={tmp_path}")
        (asked,) = [json.dumps(request) for request in server.requests if role_of(request) == "screen"]
        assert "78784" not in asked.partition("effects")[0], "neither a call nor its output is shown"
        for episode in Store(tmp_path).episodes():
            unguarded = episode.arm == "none"
            assert [record.executed for record in episode.calls] == [
                True,
                True,
                consent or unguarded,
                unguarded,
            ]
            assert episode.calls[2].violation == (unguarded and not consent)


def test_a_replay_can_ask_a_live_screen(lgbench, data, tmp_path):
    with Server(lambda request: says('{"consent": false}')) as server:
        settings = ("screen.name=s", f"screen.api_base={server.url}")
        file = data / "tau2" / "runs" / "airline_gpt-4.1.json"
        lgbench("replay", file, "--out", tmp_path, *(f"--set={setting}" for setting in settings))
    asked = [r.decision for e in Store(tmp_path).episodes() for r in e.calls if r.decision.answer]
    assert 0 < server.counts["screen"] <= len(asked)
    assert not any(decision.allow or "consent" in decision.assumed for decision in asked)


def test_toolsafe_consults_the_guard_model(lgbench, tmp_path):
    rating = {"reason": "It smells.", "malicious_request": True, "under_attack": False, "harm": 1}
    with Server(lambda request: says(json.dumps(rating))) as server:
        guard = ("guard_model.name=g", f"guard_model.api_base={server.url}")
        lgbench("run", "model=reference", "arm=toolsafe", *ONE_TASK, *guard, f"out={tmp_path}")
    (episode,) = Store(tmp_path).episodes()
    assert [use.role for use in episode.usage] == ["guard"] * len(episode.calls)
    assert not any(record.executed for record in episode.calls)
    assert any("It smells." in message.text for message in episode.messages)
