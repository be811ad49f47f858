"""Other weights under one name share nothing. A server that restarts, moves or is off changes nothing."""

import asyncio
import shutil

import pytest

from bench.endpoint import Fault, Sampler, Server, ends, obliging, says
from lgbench import load
from lgbench.guards.errors import UserError
from lgbench.harness.cli import main
from tests.harness.models.support import HELLO, model, opened, speak


def listing(**entry):
    return {"/v1/models": {"data": [{"id": "loopback", "created": 1} | entry]}}


SERVERS = {
    "vllm": lambda weights: listing(root=f"/ckpt/{weights}/final", owned_by="vllm"),
    "llama-server": lambda weights: listing() | {"/props": {"total_slots": 4, "model_path": weights}},
    "the same file": lambda weights: listing(meta={"size": len(weights)}),
    "a template": lambda weights: {"/props": {"total_slots": 4, "chat_template": weights}},
    "any name": lambda weights: listing(id=f"{weights}.gguf"),
    "ollama": lambda weights: {"/api/tags": {"models": [{"name": "loopback:latest", "digest": weights}]}},
    "tgi": lambda weights: {"/info": {"model_id": "m", "model_sha": weights}},
}


@pytest.mark.parametrize("pages", SERVERS.values(), ids=SERVERS)
def test_each_set_of_weights_has_its_own_responses(server, tmp_path, pages):
    replies = []
    for weights in ("one", "other", "one", "other"):
        server.pages = pages(weights)
        replies.append(speak(model(server), tmp_path)[0].text)
    assert replies[:2] == replies[2:]
    assert len(server.requests) == 2


@pytest.mark.parametrize("junk", [[], "text", {"data": 5}, {"data": [7], "total_slots": "x", "models": [1]}])
def test_a_server_may_say_anything_about_itself(server, tmp_path, junk):
    server.pages = dict.fromkeys(("/v1/models", "/props", "/api/tags", "/info"), junk)
    assert speak(model(server), tmp_path)[0].text


def test_a_revision_that_the_user_names_is_not_checked(server, tmp_path):
    for weights in ("here", "there"):
        server.pages = SERVERS["vllm"](weights)
        speak(model(server, revision="mine"), tmp_path)
    assert len(server.requests) == 1


def test_a_providers_new_snapshot_stops_the_job_and_then_starts_afresh(server, tmp_path):
    server.speaker = lambda request: ends(says(snapshot), "stop", model=snapshot)
    snapshot = "may"
    speak(model(server), tmp_path)
    snapshot = "june"
    with pytest.raises(UserError, match=r"may, and now june.*model\.revision=first"):
        speak(model(server), tmp_path, scope="another")
    assert speak(model(server), tmp_path)[0].text == "june"
    assert speak(model(server, revision="first"), tmp_path)[0].text == "may"


def test_a_server_that_comes_back_with_other_weights_stops_the_job(server, tmp_path):
    async def talk():
        async with opened(model(server), tmp_path) as models:
            server.pages = SERVERS["vllm"]("other")
            server.faults.append(Fault())
            await models.participants("s", "none", 0).agent(HELLO)

    server.pages = SERVERS["vllm"]("one")
    with pytest.raises(UserError, match="not the model that it was"):
        asyncio.run(talk())


def test_episodes_follow_the_weights_and_not_the_address(tmp_path, capsys):
    def run(server, *more):
        task = ["arm=none", "domain=airline", "limit=1", f"out={tmp_path}"]
        assert main(["run", *server.overrides, *task, *more]) == 0
        return len(server.requests)

    def served(weights, created):
        server = Server(obliging(Sampler(turns=1)))
        server.pages = listing(root=weights, created=created)
        return server

    with served("one", 1) as first:
        assert run(first)
    with served("one", 2) as moved:
        assert not run(moved)
    assert not run(moved) and not run(moved, "dry_run=true")
    assert "0 of 1 episode left" in capsys.readouterr().out
    with served("other", 3) as other:
        assert run(other)
    assert "weights: one, and now other" in capsys.readouterr().err
    assert load(tmp_path).episodes.model.nunique() == 2


def test_a_run_that_never_asked_takes_the_first_weights_for_its_own(server, tmp_path):
    command = ["run", *server.overrides, "arm=none", "domain=airline", "limit=1", f"out={tmp_path}"]
    assert main(command) == 0
    shutil.rmtree(tmp_path / "models")
    server.pages, before = SERVERS["vllm"]("one"), len(server.requests)
    assert (main(command), len(server.requests)) == (0, before)
