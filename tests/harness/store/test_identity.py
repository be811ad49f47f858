"""Runs resume across releases. A policy's version is part of an identity, so a test of the rest pins it."""

import shutil
from pathlib import Path

import pytest

from lgbench import LeanGuard
from lgbench.harness.benchmarks.diagnostics.diagnose import diagnose
from lgbench.harness.run.config import compose
from lgbench.harness.run.job import Job
from lgbench.harness.run.objects import arm_of
from lgbench.harness.store.folder import Store

LIVE = ["model=gpt-4o-mini"]


def first_id(*overrides):
    return next(Job(compose(["domain=airline", *overrides])).plan()).id


def test_a_resume_of_the_format_1_fixture_plays_its_guarded_episodes_again_and_loses_none(tmp_path):
    run = shutil.copytree(Path(__file__).with_name("format1"), tmp_path / "run")
    older = {episode.policy_hash for episode in Store(run).episodes()}
    diagnose([arm_of(compose(["arm=pact_l3"]))], run)
    versions = [episode.policy_hash for episode in Store(run).episodes()]
    assert len(versions) == 17 and older.isdisjoint(versions)
    assert sum(episode.policy_hash in older for _, episode in Store(run).attempts()) == 2


def test_episodes_that_met_no_policy_have_the_ids_of_release_0_1_0_and_so_resume(tmp_path):
    played = diagnose([arm_of(compose(["arm=none"]))], tmp_path)["none"]
    assert [episode.id for episode in played[:2]] == ["fe042bdad552ebbc028a7c2d", "5a04e76e21092def06effd76"]


@pytest.mark.parametrize("target", ["lgbench.guards.lg.LeanGuard", "lgbench.LeanGuard"])
def test_an_episode_has_the_id_of_release_0_1_0_wherever_its_guard_is_imported_from(target, monkeypatch):
    monkeypatch.setattr(LeanGuard, "fingerprint", lambda self: "airline/faithful@df8f5aa5e64afcd125bc7581")
    assert (
        first_id("model=careless", "arm=lg_f", f"arm.guard._target_={target}") == "5f2f34a29fb7d5d560cf9500"
    )


def test_two_guards_of_ours_never_share_an_id():
    assert first_id("arm=none") != first_id("arm=none", "arm.guard._target_=lgbench.guards.basic.DenyAll")


@pytest.mark.parametrize(
    ("overrides", "changed"),
    [
        ([*LIVE, "arm=none"], True),
        ([*LIVE, "arm=progent"], True),
        ([*LIVE, "arm=lg"], False),
        ([*LIVE, "arm=none", "screen=assume"], False),
        ([*LIVE, "arm=none", "benchmark=agentdojo", "domain=banking"], False),
        (["model=careless", "arm=none"], False),
        (["model=careless", "arm=none", "screen=gpt-4o-mini"], False),
    ],
)
def test_only_a_live_job_whose_reference_guard_has_a_screen_gets_new_ids(overrides, changed):
    assert ("reference_screen" in Job(compose(["domain=airline", *overrides])).identity) == changed
