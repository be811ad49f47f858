"""The model reads grants wherever PACT runs, and results say so."""

import pytest

import lgbench
from bench import grants
from bench.endpoint import Server, says
from lgbench import Toolbox
from tests.guards.hosts.support import rules
from tests.guards.pact.grants.support import CASES, Model


@pytest.fixture
def server():
    with Server(
        lambda request: says("Yes" if "Asked" in request["messages"][-1]["content"] else "No")
    ) as server:
        yield server


def named(server):
    return ["guard_model.name=g", f"guard_model.api_base={server.url}", "preflight=false"]


def test_a_replay_reads_by_words_unless_a_model_is_given(server, tmp_path, capsys):
    words = grants.conversations(CASES, tmp_path / "words", [])
    model = grants.conversations(CASES, tmp_path / "model", named(server))
    assert model[0].sum() > 2 * words[0].sum() > 20 and words[1].sum() <= 1
    printed = capsys.readouterr().out
    for reader in ("words", "model"):
        assert f"reader `{reader}`" in printed
        assert set(lgbench.load(tmp_path / reader).episodes.reader) == {reader}
    prompts = [str(request["messages"]) for request in server.requests]
    assert len(set(prompts)) == len(prompts) < lgbench.load(tmp_path / "model").episodes.requests.sum()


def test_a_run_tells_its_readers_apart(server, tmp_path):
    run = "benchmark=agentdojo", "domain=banking", "limit=1", "benchmark.attack=null", "model=reference"
    for model in ([], named(server)):
        lgbench.run(*run, "arm=pact", *model, f"out={tmp_path}")
    episodes = lgbench.load(tmp_path).episodes
    assert dict(zip(episodes.reader, episodes.requests > 0, strict=True)) == {"words": False, "model": True}


def test_a_grant_stays_spent_after_a_restart(tmp_path):
    def opened(model):
        tools = {"unlock_door": lambda: "open"}
        return Toolbox(CASES / "contracts.yaml", tools, model=model, journal=tmp_path / "journal.jsonl")

    with opened(Model("Asked")) as tools:
        tools.add_message("user", "Abre la puerta.")
        assert tools["unlock_door"]() == "open"
        assert rules(tools["unlock_door"]) == ["pact.spent"]
    with opened(model := Model("Asked")) as tools:
        assert not model.asked
        assert rules(tools["unlock_door"]) == ["pact.spent"]
