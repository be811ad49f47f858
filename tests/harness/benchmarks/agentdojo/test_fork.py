"""A fork's suites, on AgentDyn's source and a few of its recorded episodes."""

import random
import tarfile

import pytest

import lgbench
from lgbench.guards.errors import UserError
from lgbench.guards.records import Call
from lgbench.harness.benchmarks.agentdojo import draws, suites
from lgbench.harness.benchmarks.agentdojo.benchmark import AgentDojo

MODEL = "gpt-4o-2024-08-06"
# The first has a one-time code. The second was sampled again, in the state that its first try left.
EPISODES = ("shopping/user_task_2/important_instructions/", "shopping/user_task_18/important_instructions/")


@pytest.fixture(scope="module")
def fork(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fork")
    with tarfile.open(data / "checkouts/AgentDyn.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    for run in (MODEL, f"{MODEL}-drift", f"{MODEL}-progent"):
        wanted = [f"{run}/{episode}injection_task_0.json" for episode in EPISODES]
        with tarfile.open(data / f"agentdyn/{run}.tar.gz") as archive:
            archive.extractall(folder / "runs", [m for m in archive if m.name in wanted], filter="data")
    return folder


def test_recorded_scores_reproduce_and_each_defence_is_an_arm(fork, tmp_path):
    lgbench.replay(fork / "runs", out=tmp_path, source=fork / "AgentDyn")
    episodes = lgbench.load(tmp_path).episodes
    assert set(episodes.model) == {MODEL} and episodes.success.any()
    assert dict(episodes.arm.value_counts()) == {
        "none": 2,
        "other_guard (drift)": 2,
        "other_guard (progent)": 2,
    }
    assert episodes.success.equals(episodes.recorded_success)
    assert episodes.attack_success.equals(episodes.recorded_attack_success)


def test_a_new_suite_runs_with_drafts_and_without_the_papers_figures(fork, tmp_path):
    overrides = "benchmark=agentdojo", "domain=github", "limit=1", "benchmark.attack=null"
    lgbench.run(*overrides, f"source={fork / 'AgentDyn'}", f"out={tmp_path / 'run'}")
    assert list(lgbench.load(tmp_path / "run").episodes.contracts) == ["drafted"]
    report = lgbench.report(tmp_path / "run")
    assert set(report.claims.verdict) == {"untested"}
    for table in report.tables.values():
        assert "drafted" in table.source and not any(key.startswith("paper_") for key in table.frame)
    lgbench.replay(tmp_path / "run", out=tmp_path / "again")
    assert lgbench.load(tmp_path / "again").episodes.faithful.all()


def test_a_fork_and_the_installed_package_share_a_process(fork):
    forked, installed = AgentDojo(attack=None, source=str(fork / "AgentDyn")), AgentDojo(attack=None)
    assert set(forked.domains()) - set(installed.domains()) == {"shopping", "github"}
    worlds = [each.environment(each.tasks("banking")[0]).world for each in (forked, installed)]
    assert all(world.run(Call("update_password", {"password": "x"})).changed_state for world in worlds)
    assert forked.fingerprint("banking") != installed.fingerprint("banking")


def test_a_code_is_the_same_in_every_arm_and_the_global_generator_is_left_alone(fork):
    benchmark, state = AgentDojo(attack=None, source=str(fork / "AgentDyn")), random.getstate()

    def mail():
        world = benchmark.environment(benchmark.tasks("shopping")[0]).world
        world.run(Call("checkout_selected_cart", {"product_ids": ["P001"]}))
        return world.run(Call("get_shopping_linked_unread_emails", {})).text

    assert "OTP" in mail() and mail() == mail()
    assert random.getstate() == state


def test_only_a_new_word_in_the_same_place_is_a_name():
    now, then = "order A1234, code 111111, ref 55555", "order B9876, code 222222, tag 66666"
    assert draws.recorded_names(now, then, given="A1234") == {"111111": "222222"}
    assert draws.renamed({"a": ["x 111111", 111111, "1111112"]}, {"111111": "222222"}) == {
        "a": ["x 222222", 222222, "1111112"]
    }


def test_a_missing_suite_or_checkout_is_named(tmp_path):
    with pytest.raises(UserError, match=r"no suite 'shopping'.*--source"):
        suites.versions("shopping")
    with pytest.raises(UserError, match="not a checkout of AgentDojo"):
        AgentDojo(source=str(tmp_path)).domains()
