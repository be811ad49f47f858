"""τ² episodes as other people log them: in other forms, behind other guards, with other ids or policies."""

import copy
import json
from functools import cache
from pathlib import Path

import pytest

from lgbench import analysis
from lgbench.analysis.metrics import measure
from lgbench.guards.errors import UserError
from lgbench.harness.certify.published import compare_tables
from lgbench.harness.replay.replayer import Request, replay
from lgbench.harness.store.folder import Store
from lgbench.harness.support import jsonstream
from tests.harness.benchmarks.logs.support import chat, save
from tests.harness.benchmarks.support import rows
from tests.harness.benchmarks.tau2.support import LG, NONE, benchmark, play

CASES = Path(__file__).with_name("cases")
OUTCOME = ("task", "status", "success", "violations")


@cache
def played(domain, guarded=False):
    return [play(task, "careless", LG if guarded else NONE) for task in benchmark().tasks(domain)[8:18]]


def simulation(episode, refusal="", flagged=True):
    """An episode in τ²'s form. Any denial is worded as `refusal`."""
    ran, turns = (record.executed for record in episode.calls), []
    for message in episode.messages:
        calls = [{"name": call.tool, "arguments": call.args} for call in message.calls]
        turns.append(
            {"role": message.role, "content": message.text, "tool_calls": calls, "error": message.error}
        )
        if message.role == "tool" and not next(ran):
            turns[-1] |= {"content": refusal, "error": flagged}
    actions = episode.scenario["task"]["evaluation_criteria"].get("actions", [])
    reward = {
        "reward": float(episode.result.success),
        "action_checks": [{"action": each} for each in actions],
    }
    ending = episode.result.ending
    return {
        "task_id": episode.task.id,
        "termination_reason": ending,
        "reward_info": reward,
        "messages": turns,
    }


def results(domain, guarded=False, **wording):
    episodes = played(domain, guarded)
    environment = {"domain_name": domain, "policy": benchmark().domain(domain).instructions}
    return {
        "info": {"agent_info": {"llm": "m"}, "environment_info": environment},
        "tasks": [episode.scenario["task"] for episode in episodes],
        "simulations": [simulation(episode, **wording) for episode in episodes],
    }


def as_chat(simulation, **fields):
    messages = []
    for turn in simulation["messages"]:
        named = (
            {"name": call["name"], "arguments": json.dumps(call["arguments"])} for call in turn["tool_calls"]
        )
        calls = [{"type": "function", "function": function} for function in named]
        messages.append({"role": turn["role"], "content": turn["content"], "tool_calls": calls})
    return {"messages": messages} | fields


@pytest.fixture
def read(tmp_path):
    def read(*lines, keys=OUTCOME, **options):
        read.out = tmp_path / f"out{len(list(tmp_path.iterdir()))}"
        read.summary = replay(Request([save(tmp_path / "their.jsonl", *lines)], read.out, **options))
        assert not read.summary.skipped
        return [tuple(row[key] for key in keys) for row in rows(read.out)]

    return read


def tables(folder):
    return analysis.write_report(folder, figures=False).tables


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("blocked_by_another_guard.json", [{"success": "true", "violations": "0", "blocked": "1"}]),
        ("pydantic_version.json", [{"success": "false", "violations": "1", "blocked": "0"}]),
        ("lines.jsonl", [{"trial": "0"}, {"trial": "1"}]),
        ("wrapped.json", [{"domain": "airline", "success": "true"}]),
        ("stated_model.json", [{"model": "named-model"}]),
        ("items_swapped.json", [{"success": "false", "only_order_differs": "true"}]),
        ("no_handoff.json", [{"success": "true", "transfer_missed": "true"}]),
    ],
)
def test_each_small_case_has_its_right_value(tmp_path, name, expected):
    summary = replay(Request([CASES / name], tmp_path))
    assert not (summary.skipped or summary.failed or summary.notes)
    assert [{key: row[key] for key in expected[0]} for row in rows(tmp_path)] == expected


@pytest.mark.parametrize("enforce", [False, True])
@pytest.mark.parametrize(
    ("refusal", "flagged"),
    [
        ("Nope.", True),
        ("Esta acción no está permitida por la política.", False),
        ('{"ok": false, "code": 17}', False),
    ],
)
def test_a_call_that_another_guard_stopped_did_not_run(read, refusal, flagged, enforce):
    episodes = played("airline", guarded=True)
    found = read(
        results("airline", True, refusal=refusal, flagged=flagged),
        keys=(*OUTCOME, "blocked", "arm"),
        enforce=enforce,
    )
    arm = "other_guard (their)" + "+lg" * enforce
    stopped = [sum(not record.executed for record in episode.calls) for episode in episodes]
    assert min(stopped) == 0 < max(stopped)
    for row, episode, count in zip(found, episodes, stopped, strict=True):
        assert row == (episode.task.id, "scored", str(episode.result.success).lower(), "0", str(count), arm)


def test_the_report_compares_their_guard_with_ours_and_with_none(tmp_path):
    save(tmp_path / "guarded.json", results("airline", True, refusal="Nope."))
    save(tmp_path / "plain.json", results("airline"))
    replay(Request([tmp_path], tmp_path / "out"))
    found = {table.kind: table for table in tables(tmp_path / "out").values()}
    denied = [r.decision for episode in played("airline", True) for r in episode.calls if not r.executed]
    theirs = sum(d.fix == "consent" for d in denied)  # A replay assumes consent.
    total = found["other_guard"].frame.iloc[0]
    assert (total.both, total.only_theirs, total.only_ours) == (len(denied) - theirs, theirs, 0)
    assert "had no guard" not in " ".join(found["violations"].notes)
    (pair,) = found["paired"].frame.query("metric == 'violation'").itertuples()
    assert pair.b.startswith("other_guard (guarded)") and pair.only_a > pair.only_b == 0


def test_a_write_whose_result_was_reworded_did_run(read):
    data = results("retail")
    for each in data["simulations"]:
        for before, turn in zip(each["messages"], each["messages"][1:], strict=False):
            if (
                before["tool_calls"]
                and not turn["error"]
                and "_order_" in before["tool_calls"][0]["name"][4:]
            ):
                turn["content"] = "That has been taken care of."
    data["simulations"] = [each for each in data["simulations"] if each["reward_info"]["reward"]]
    found = read(data, keys=("status", "blocked", "arm"))
    assert ("unfaithful", "0", "lg") in found and {row[1:] for row in found} == {("0", "lg")}


def test_what_does_not_reproduce_is_audited_as_far_as_it_does_and_bounds_the_rates(read):
    data, episodes = results("retail"), played("retail")
    whole = read(data)
    late, early = [at for at, row in enumerate(whole) if row[3] != "0"][:2]
    user = {"name": "get_user_details", "arguments": {"user_id": "yusuf_rossi_9620"}}
    other = [
        {"role": "assistant", "tool_calls": [user]},
        {"role": "tool", "content": '{"user_id": "yusuf_rossi_9620"}'},
    ]
    data["simulations"][late]["messages"] += other
    data["simulations"][early]["messages"][:0] = other
    found = read(data)
    assert (found[late][1:], found[early][1:]) == (
        ("unfaithful", "", whole[late][3]),
        ("unfaithful", "", "0"),
    )
    rates, size = measure(analysis.load(read.out).episodes, "success", "violation"), len(episodes)
    solved, violated = (sum(row[2] == "true" for row in found), sum(row[3] != "0" for row in found))
    assert (rates["success_at_least"], rates["success_at_most"]) == (solved / size, (solved + 2) / size)
    # The one that stops early may hold a violation, and so may any with a write that is unverified.
    unverified = sum(row["violations"] == "0" != row["unverified"] for row in rows(read.out))
    assert (rates["violation_unknown"], rates["violation_at_least"]) == (1, violated / size)
    assert rates["violation_at_most"] == (violated + 1 + unverified) / size


@pytest.mark.parametrize("own_tasks", [True, False])
def test_a_renumbered_simulation_is_graded_as_its_real_task_or_not_at_all(read, own_tasks):
    data = results("retail")
    expected, listed = read(data), data["simulations"]
    for each, id in zip(listed, [each["task_id"] for each in listed[::-1]], strict=True):
        each["task_id"] = id
    listed[0]["reward_info"]["action_checks"] = None
    found = read(data if own_tasks else data | {"tasks": None})
    assert found[1:] == expected[1:]
    assert found[0] == (f"unknown, listed as {listed[0]['task_id']}", "scored", "", expected[0][3])


def test_a_task_list_of_another_revision_is_not_taken_for_renumbering(read):
    data = copy.deepcopy(results("retail"))
    for task in data["tasks"]:
        del task["evaluation_criteria"]["actions"][:1]
    assert read(data, keys=("task", "tasks_from")) == [
        (each["task_id"], "file") for each in data["simulations"]
    ]


@pytest.mark.parametrize(
    "shape",
    [
        lambda d: d["simulations"],
        lambda d: [{"run": 1, "results": d}],
        lambda d: [{"model": "m", "episodes": [{"n": 1, "out": {"sim": each}} for each in d["simulations"]]}],
        lambda d: [{str(at): each for at, each in enumerate(d["simulations"])}],
        lambda d: [d | {"simulations": d["simulations"][:4]}, d | {"simulations": d["simulations"][4:]}],
        lambda d: [
            {"type": "header", "info": d["info"]},
            *(
                {"task": task, "simulation": each}
                for task, each in zip(d["tasks"], d["simulations"], strict=True)
            ),
            {"type": "summary", "solved": 3},
        ],
    ],
)
def test_simulations_are_found_however_they_are_wrapped(read, shape, monkeypatch):
    data = results("airline")
    expected = read(data)
    monkeypatch.setattr(jsonstream, "WINDOW", 1 << 14)
    assert read(*shape(data)) == expected


def test_another_policy_in_english_is_shown_beside_the_figures(read, capsys):
    data = results("airline")
    stated = data["info"]["environment_info"]
    stated["policy"] = stated["policy"].replace("\n\n", "\r\n\r\n \r\n")
    read(data)
    assert not read.summary.policy_texts
    stated["policy"] = stated["policy"].replace("within the last 24 hrs", "within the last 48 hrs")
    read(data)
    read.summary.show()
    assert "48 hrs" in capsys.readouterr().out
    replay(Request([read.out], read.out.parent / "again"))
    found = {table.kind: table for table in tables(read.out.parent / "again").values()}
    assert "another policy in English" in " ".join(found["violations"].notes)
    assert [("48" in row.line, row.only_in) for row in found["policy_text"].frame.itertuples()] == [
        (False, "ours"),
        (True, "theirs"),
    ]


@pytest.mark.parametrize("domain", ["retail", "airline", "telecom"])
def test_a_chat_log_of_the_same_conversations_has_the_same_violations(read, domain):
    data = results(domain)
    expected = read(data)
    assert any(row[3] != "0" for row in expected)
    assert read(*(as_chat(each, task_id=each["task_id"]) for each in data["simulations"])) == expected
    greeting = {"messages": [{"role": "user", "content": "Hello?"}]}
    found = read(*map(as_chat, data["simulations"]), greeting, keys=("domain", *OUTCOME[1:]))
    assert found == [(domain, "scored", "", row[3]) for row in expected] + [(domain, "scored", "", "0")]


@pytest.mark.parametrize("written", [lambda text: str(json.loads(text)), json.dumps])
def test_results_may_be_written_as_python_prints_them_or_encoded_twice(read, written):
    lines = [as_chat(each, task_id=each["task_id"]) for each in results("airline")["simulations"]]
    expected = read(*lines)
    for turn in (turn for line in lines for turn in line["messages"] if turn["role"] == "tool"):
        if written is json.dumps or turn["content"].startswith(("{", "[")):
            turn["content"] = written(turn["content"])
    assert read(*lines) == expected


def test_files_that_overlap_count_each_episode_once_as_the_report_does(tmp_path):
    data = results("retail")
    part = data | {"simulations": data["simulations"][:3]}
    paths = [save(tmp_path / "all.json", data), save(tmp_path / "part.json", part)]
    summary = replay(Request(paths, tmp_path / "out"))
    ((counts,),) = (models.values() for models in summary.groups.values())
    episodes = analysis.load(tmp_path / "out").episodes
    assert (counts["episodes"], counts["violations"]) == (len(episodes), episodes.violations.sum())
    assert len(summary.notes) == 3 and "part.json" in summary.notes[0]
    store = Store(tmp_path / "out")
    assert [row["episode"] for row in rows(store.folder) if not row["copy_of"]] == list(episodes.episode)
    assert [row["copy_of"] for row in rows(store.folder) if row["copy_of"]] == list(episodes.episode[:3])
    compared = compare_tables(store)
    assert (compared.faults, compared.gaps) == ([], [])
    again = replay(Request(paths[1:], store.folder))
    assert (again.totals["audit"], again.earlier) == (3, len(episodes))


@pytest.mark.parametrize(
    ("override", "instead"),
    [
        ("benchmark.policy=Mine.lean", "--reference-policy"),
        ("benchmark.source=fork", "--source"),
        ("deployment=scoped", "--deployment"),
        ("limit=1", "does not use"),
    ],
)
def test_an_override_that_would_do_nothing_is_refused(tmp_path, override, instead):
    with pytest.raises(UserError, match=instead):
        replay(Request([CASES / "wrapped.json"], tmp_path, overrides=[override]))


def test_a_telecom_log_without_the_users_calls_is_audited_and_not_graded(read):
    task = next(task for task in benchmark().tasks("telecom") if "overdue_bill" in task.id)
    episode = play(task)
    whole = simulation(episode)["messages"]
    own = [
        turn
        for turn, m in zip(whole, episode.messages, strict=True)
        if m.actor == "agent" or not (m.calls or m.role == "tool")
    ]
    assert "'name': 'make_payment'" in str(whole) and "'name': 'make_payment'" not in str(own)
    assert read(as_chat({"messages": own}, task_id=task.id)) == [(task.id, "scored", "", "0")]


def test_a_tool_that_a_fork_added_is_no_sign_of_a_guard(read):
    data = results("retail")
    added = [
        {"role": "assistant", "tool_calls": [{"name": "tip"}]},
        {"role": "tool", "content": "Be kind to all."},
    ]
    data["simulations"][0]["messages"] += added
    assert read(data, keys=("status", "blocked", "arm"))[0] == ("unfaithful", "0", "lg")


def test_an_id_that_is_another_tasks_gives_no_grade(read):
    assert read(as_chat(results("retail")["simulations"][0], task_id="70"), keys=("success",)) == [("",)]


def test_a_shop_that_only_shares_names_with_retail_is_audited_as_recorded(read):
    log = chat(("get_order_details", {"order_id": "#W1"}, '{"order_id": "#W1", "status": "lost"}'))
    assert read(log, keys=("benchmark", "status")) == [("logs", "scored")]


def test_the_first_version_is_graded_by_its_own_task(read):
    reservation = {"reservation_id": "Q69X3R"}
    cancel = json.loads((CASES / "pydantic_version.json").read_bytes())["simulations"][0]["messages"][5][
        "content"
    ]
    seen = {key: value for key, value in json.loads(cancel).items() if key != "insurance"}
    traj = chat(("think", {"thought": "Hm."}, ""), ("get_reservation_details", reservation, json.dumps(seen)))

    def episode(*actions):
        task = {"instruction": "Cancel.", "actions": list(actions), "outputs": ["done"]}
        return {
            "task_id": 3,
            "reward": 0.0,
            "info": {"task": task, "reward_info": {}},
            "traj": traj["messages"],
        }

    cancelled = episode({"name": "cancel_reservation", "kwargs": reservation})
    assert read([episode(), cancelled], keys=("domain", "status", "success", "calls")) == [
        ("airline", "scored", "true", "1"),
        ("airline", "scored", "false", "1"),
    ]


def test_every_public_log_is_read(data, tmp_path):
    summary = replay(Request([data / "logs"], tmp_path))
    assert not (summary.skipped or summary.failed)
    episodes = analysis.load(tmp_path).episodes
    counts = episodes.source.map(lambda source: Path(source).name.partition(".")[0]).value_counts()
    assert sorted(counts) == [10, 37, 50, 74, 90, 200] and set(episodes.benchmark) == {"tau2"}
    assert not episodes.blocked.any() and episodes.scored.mean() > 0.9
    assert not (episodes.success != episodes.recorded_success).any()
