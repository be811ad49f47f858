"""Denials as training data."""

import json
from collections import Counter

import pytest
from msgspec.structs import replace

from lgbench.guards.errors import UserError
from lgbench.guards.feedback import DENIED
from lgbench.guards.records import Call, Decision, Message
from lgbench.harness import cli
from lgbench.harness.replay.replayer import Request, replay
from lgbench.harness.store.folder import Store
from lgbench.harness.training.denials import denials
from lgbench.harness.training.export import export_denials
from tests.analysis.synthetic import REFUND, REPAIRED, UNREAD, WRONG_METHOD, episode, save

READ = Call("get_order", {})
REFUSED = REFUND, WRONG_METHOD


def exported(folder):
    with Store(folder) as store:
        files = export_denials(store, folder / "export").files
    found = {path: [json.loads(line) for line in path.read_bytes().splitlines()] for path in files}
    assert {path: len(lines) for path, lines in found.items()} == files
    return {
        path.relative_to(folder / "export").as_posix().removesuffix(".jsonl"): v for path, v in found.items()
    }


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    cli.call(["run", "-m", "arm=none,lg,lg_f,lg_r", "domain=[retail,telecom]", "limit=12", f"out={out}"])
    return out


@pytest.fixture(scope="module")
def files(run):
    return exported(run)


def test_each_line_is_a_whole_dialogue_as_the_agent_saw_it(files):
    assert {line["domain"] for line in files["denials"]} == {"retail", "telecom"}
    for line in files["denials"]:
        messages, tools = line["messages"], {tool["function"]["name"] for tool in line["tools"]}
        calls = [call for message in messages for call in message.get("tool_calls", ())]
        assert messages[0]["role"] == "system" and "<policy>" in messages[0]["content"]
        assert {call["function"]["name"] for call in calls} <= tools  # none of the user's own calls
        assert [m["tool_call_id"] for m in messages if m["role"] == "tool"] == [call["id"] for call in calls]
        assert json.loads(calls[-1]["function"]["arguments"]) == line["arguments"]
        assert messages[-1]["content"] == line["feedback"] and line["feedback"].startswith(DENIED)


def test_a_denial_that_arms_share_is_written_once(run, files):
    firsts = Counter(
        (each.task.domain, each.task.id, denial.index)
        for each in Store(run).episodes()
        for denial in list(denials(each))[:1]
    )
    written = Counter((line["domain"], line["task"], line["call"]) for line in files["denials"])
    assert set(firsts.values()) == {4} and {written[first] for first in firsts} == {1}


def test_the_trainers_files_teach_the_better_turn_and_never_the_denied_one(files):
    taught = [line for line in files["denials"] if line["chosen_from"]]
    assert taught
    others = [files[name] for name in ("trl/chat", "trl/preference", "openai/chat", "openai/preference")]
    for line, chat, pair, openai_chat, openai_pair in zip(taught, *others, strict=True):
        [chosen], [rejected] = pair["chosen"], pair["rejected"]
        assert rejected["tool_calls"][0]["function"] == {"name": line["tool"], "arguments": line["arguments"]}
        good = [call["function"] for call in chosen["tool_calls"]]
        assert good == [call["function"] for call in chat["completion"][0]["tool_calls"]]
        assert chosen != rejected and chat["prompt"][:-2] == pair["prompt"]
        weights = [m["weight"] for m in openai_chat["messages"] if m["role"] == "assistant"]
        assert weights == [0] * (len(weights) - 1) + [1] and set(openai_chat) == {"messages", "tools"}
        assert set(openai_pair) == {"input", "preferred_output", "non_preferred_output"}
        assert openai_pair["input"]["messages"] == line["messages"][:-2]
        preferred = openai_pair["preferred_output"][0]["tool_calls"]
        assert [json.loads(call["function"]["arguments"]) for call in preferred] == [
            f["arguments"] for f in good
        ]


def test_a_replay_of_recordings_teaches_only_repairs(data, tmp_path):
    replay(Request([data / "tau2/runs/airline_gpt-4.1.json"], tmp_path))
    files = exported(tmp_path)
    assert {line["chosen_from"] for line in files["denials"]} == {"repair", None}
    repairs = [line["repair"] for line in files["denials"] if line["repair"]]
    assert [
        pair["chosen"][0]["tool_calls"][0]["function"]["arguments"] for pair in files["trl/preference"]
    ] == repairs


def with_proof(made, repair=REPAIRED.args):
    reply = {"verdict": "deny", "failures": [], "repair": repair}
    made.journal = [("lean:p", [["open", "p"], None]), ("lean:p", [["propose", 0, 0], reply])]
    return made


@pytest.mark.parametrize(
    ("after", "fields", "source"),
    [
        ([READ], {}, "agent"),
        ([(READ, UNREAD)], {}, "repair"),
        (["I am sorry.", READ], {}, "repair"),
        ([REFUND], {}, "repair"),
        ([READ, REFUSED], {}, "repair"),
        ([READ], {"mode": "enforce"}, "repair"),
        ([READ], {"mode": "audit"}, "repair"),
    ],
)
def test_the_agents_turn_is_chosen_only_if_it_was_an_admitted_reaction(after, fields, source):
    first, *_ = denials(with_proof(episode(0, "lg", steps=[REFUSED, *after], **fields)))
    assert first.better[0] == source


def test_a_turn_that_failed_or_that_the_reference_denies_is_not_chosen():
    for change in {"error": True}, {"audit": UNREAD}:
        made = episode(0, "lg", steps=[(REFUND, UNREAD), READ])
        made.calls[1] = replace(made.calls[1], **change)
        assert next(denials(made)).better is None


def test_a_repair_is_chosen_only_if_the_engine_proved_it_for_every_guard_that_denied():
    unproved, disputed = episode(0, "lg", steps=[REFUSED]), with_proof(episode(0, "lg", steps=[REFUSED]))
    disputed.calls[0].audit = UNREAD
    assert [next(denials(made)).better for made in (unproved, disputed)] == [None, None]


def test_a_repair_keeps_the_spelling_of_what_it_does_not_change():
    call, repair = Call("pay", {"z": [{"b": 1.0, "a": 2}], "n": 5}), {"n": 4, "z": [{"a": 2, "b": 1}]}
    made = with_proof(episode(0, "lg", steps=[(call, Decision(False, repair=repair))]), repair)
    assert json.dumps(next(denials(made)).better[1].calls[0].args) == json.dumps(call.args | {"n": 4})


def test_earlier_calls_of_the_same_turn_are_in_the_prompt():
    made = episode(0, "lg", steps=[READ, REFUSED])
    request, _, read, _, told = made.messages
    made.messages = [request, Message("assistant", "Both.", (READ, REFUND)), read, told]
    [denial] = denials(made)
    assert denial.before == [request, Message("assistant", "Both.", (READ,)), read]
    assert denial.turn == Message("assistant", "", (REFUND,))


def test_an_enforced_replay_gives_only_its_first_denial():
    counts = [len(list(denials(episode(0, "lg", steps=[REFUSED] * 2, mode=m)))) for m in ("run", "enforce")]
    assert counts == [2, 1]


def test_a_run_with_no_denial_is_refused(tmp_path):
    with pytest.raises(UserError, match="no scored episode has a denial"):
        exported(save(tmp_path, [episode(0, "lg", steps=[READ])]))
    assert not (tmp_path / "export").exists()


def test_the_command_says_why_a_denial_is_in_no_trainers_file(tmp_path, capsys):
    run = ["run", "arm=lg", "arm.shadow=true", "domain=retail", "limit=4", f"out={tmp_path}"]
    assert cli.main(run) == cli.main(["export", str(tmp_path), "--denials"]) == 0
    found, taught = (
        len((tmp_path / "export" / name).read_text().splitlines())
        for name in ("denials.jsonl", "trl/chat.jsonl")
    )
    assert f"No better turn is known for {found - taught} of {found}" in capsys.readouterr().out
