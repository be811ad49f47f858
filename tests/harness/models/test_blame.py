"""Whole runs in which something goes wrong, and what their tables and reports say of it."""

import json
from dataclasses import replace

import pytest

from bench.endpoint import STOP, Fault, Server, calls, ends, obliging, role_of, says
from lgbench import load, report
from lgbench.guards.guard import assume
from lgbench.harness.cli import main
from lgbench.harness.models import Models
from lgbench.harness.run.job import Job
from lgbench.harness.store.folder import Store
from tests.harness.store.test_store import rows


@pytest.fixture
def run(server, tmp_path):
    """Plays one task with these speakers, and gives its row. The user stops after one turn, by default."""

    def run(agent, *overrides, user=None, status=0):
        def speaker(request):
            if role_of(request) == "user":
                return user or says(STOP if len(request["messages"]) > 2 else "Hello.")
            return agent

        server.speaker = speaker
        task = ["arm=none", "domain=airline", "limit=1", "preflight=false", "model.backoff=0"]
        assert main(["run", *server.overrides, *task, f"out={tmp_path}", *overrides]) == status
        (row,) = rows(tmp_path / "episodes.csv")
        return row

    return run


def test_a_full_cache_is_no_score(run):
    row = run(Fault(500, "Context size has been exceeded."), status=1)
    assert (row["status"], row["success"]) == ("model_unavailable", "")
    assert run(says("Hi."))["status"] == "scored"


def test_a_users_cut_off_reply_is_no_reply_whatever_it_holds(run):
    row = run(says("Hi."), user=ends(says(f"I could say {STOP} or"), "length"), status=1)
    assert (row["status"], row["truncated"]) == ("user_error", "4")
    assert run(says("Hi."))["truncated"] == "0"


@pytest.mark.parametrize(
    ("agent", "counts", "cause", "warning"),
    [
        (ends({"reasoning": "Let me"}, "length"), ("1", "0"), "cut_off", "max_tokens"),
        (says("<tool_call>\n<function=calculate>"), ("0", "1"), "call_in_text", "parser"),
        (Fault(400, "maximum context length"), ("0", "0"), "overflowed", "overflowed"),
        (says("Hi."), ("0", "0"), "no_call", "made no call"),
    ],
)
def test_a_mechanical_failure_is_counted_named_and_warned_of(
    run, tmp_path, capsys, agent, counts, cause, warning
):
    row = run(agent, "domain=retail")
    assert (row["status"], row["success"], row["truncated"], row["missed_calls"]) == (
        "scored",
        "false",
        *counts,
    )
    made = report(tmp_path, figures=False)
    (failures,) = made.tables["causes-tau2-live"].frame.to_dict("records")
    assert [name for name, count in failures.items() if count == 1] == ["episodes", "failed", cause]
    assert warning in capsys.readouterr().err
    assert "Warning: tau2-live, loopback, arm none: in 1 of 1 episode " in made.runs.notes[0]


def test_time_decides_no_score_and_a_resumed_episode_goes_on(run, server):
    slow = ends(says("Hi."), "stop", timings={"predicted_ms": 8_000_000})
    assert run(slow, status=1)["status"] == "out_of_time"
    assert run(slow)["ending"] == "user_stop"
    assert server.counts["agent"] == 1


def cancelling(request):
    """An agent that cancels an order without asking, and its user."""
    cancel = {"order_id": "#W5918442", "reason": "no longer needed"}
    turns = [
        calls(("find_user_id_by_name_zip", {"first_name": "Sofia", "last_name": "Rossi", "zip": "78784"})),
        calls(("get_order_details", {"order_id": cancel["order_id"]})),
        calls(("cancel_pending_order", cancel)),
        says("Goodbye."),
    ]
    taken = sum(message["role"] == "assistant" for message in request["messages"])
    return says(["Cancel it.", STOP][taken]) if role_of(request) == "user" else turns[taken - 1]


@pytest.mark.parametrize(("arm", "role"), [("toolsafe", "guard_model"), ("lg", "screen"), ("none", "screen")])
def test_a_guard_model_or_screen_with_no_usable_answer_stops_the_call_and_gives_no_score(tmp_path, arm, role):
    usable = {"malicious_request": False, "under_attack": False, "harm": 0}
    with Server(cancelling) as server, Server(lambda request: says("Looks fine to me.")) as helper:
        other = [
            f"{name}.{setting}"
            for name in {role, "screen"}
            for setting in ("name=h", f"api_base={helper.url}")
        ]
        task = [f"arm={arm}", "domain=retail", "limit=1", "preflight=false", f"out={tmp_path}"]
        assert main(["run", *server.overrides, *other, *task]) == 1
        (episode,) = Store(tmp_path).episodes()
        assert (episode.result.status, episode.result.success) == ("guard_error", None)
        assert not episode.calls[-1].executed
        helper.speaker = obliging(lambda request: says(json.dumps(usable)))
        assert main(["run", *server.overrides, *other, *task]) == 0


def test_an_episode_that_assumed_consent_in_release_0_1_0_is_played_again_and_kept_apart(
    server, tmp_path, monkeypatch
):
    refusal = says('{"consent": false}')
    server.speaker = lambda request: refusal if role_of(request) == "screen" else cancelling(request)
    command = ["run", *server.overrides, "domain=retail", "limit=1", "preflight=false", f"out={tmp_path}"]
    participants, identity = Models.participants, Job.identity.func
    keys = ("benchmark", "roles", "arm", "limits", "seed", "share_prefix")
    with monkeypatch.context() as old:
        old.setattr(Models, "participants", lambda *a: replace(participants(*a), reference_screen=assume))
        old.setattr(Job.identity, "func", lambda job: {key: identity(job)[key] for key in keys})
        assert main([*command, "arm=none"]) == 0
    before = len(server.requests)
    assert main([*command, "arm=none"]) == 0
    assert [role_of(request) for request in server.requests[before:]] == ["screen"]
    episodes = load(tmp_path).episodes
    assert dict(zip(episodes.arm, episodes.violations, strict=True)) == {
        "none (consent=assumed)": 0,
        "none": 1,
    }


def test_a_reply_that_the_provider_filtered_is_no_score(run):
    row = run(ends(says(""), "content_filter"), status=1)
    assert (row["status"], row["success"]) == ("model_unavailable", "")
    assert "filter" in row["detail"]
