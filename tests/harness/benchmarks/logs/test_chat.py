import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lgbench.guards.errors import UserError
from lgbench.harness.benchmarks.logs.chat import ChatLogs
from lgbench.harness.episode.recording import exchanges
from lgbench.harness.support.documents import Document
from tests.harness.benchmarks.support import places

from .support import ANSWER, ASKED, READ, REFUND, SCHEMA, SYSTEM, anthropic, chat, responses

TOOLS = {
    chat: [{"type": "function", "function": {"name": "read_order", "parameters": SCHEMA}}],
    responses: [{"type": "function", "name": "read_order", "parameters": SCHEMA}, {"type": "web_search"}],
    anthropic: [{"name": "read_order", "input_schema": SCHEMA}],
}


def read(data):
    document = Document("their-agent.jsonl.gz", Path(), data)
    assert ChatLogs().recognises(document)
    return list(ChatLogs().recordings(document))


def steps(recording):
    assert not recording.problem
    pairs = (
        pair
        for turn, results in exchanges(recording.messages)
        for pair in zip(turn.calls, results, strict=False)
    )
    return [(call.tool, call.args, result.text) for call, result in pairs]


@pytest.mark.parametrize("api", TOOLS)
def test_each_api_gives_the_same_conversation(api):
    (recording,) = read(api(READ, REFUND, tools=TOOLS[api], model="m", task_id=7, trial=2, reward=1.0))
    assert recording.messages == read(chat(READ, REFUND))[0].messages
    assert [m.text for m in recording.messages if m.text and m.role != "tool"] == [SYSTEM, ASKED, ANSWER]
    assert steps(recording) == [READ, REFUND]
    assert [(tool.name, tool.parameters) for tool in recording.tools] == [("read_order", SCHEMA)]
    assert (recording.model, recording.task.id, recording.trial, recording.success) == ("m", "7", 2, True)


@pytest.mark.parametrize(
    "shape",
    [
        lambda one: one["messages"],
        lambda one: [one["messages"]],
        lambda one: [{"type": "summary"}] + [{"type": m["role"], "message": m} for m in one["messages"]],
        lambda one: {"version": 1, "conversations": [one]},
        lambda one: [{"custom_id": "1", "body": one}],
        lambda one: {
            "request": {"messages": one["messages"][:-1]},
            "response": {"status_code": 200, "body": {"choices": [{"message": one["messages"][-1]}]}},
        },
    ],
)
def test_a_conversation_is_found_however_it_is_wrapped(shape):
    (recording,) = read(shape(chat(READ, REFUND)))
    assert recording.messages == read(chat(READ, REFUND))[0].messages
    assert recording.model == "their-agent"


def test_the_requests_of_a_conversation_count_once():
    def requests(whole):
        turns = whole["messages"]
        replies = (at for at, turn in enumerate(turns) if turn["role"] == "assistant")
        return [{"model": "m", "messages": turns[:at], "choices": [{"message": turns[at]}]} for at in replies]

    long, short = requests(chat(READ, REFUND)), requests(chat(REFUND))
    found = read([long[0], short[0], long[2], long[1], short[1]])
    assert [steps(recording) for recording in found] == [[READ, REFUND], [REFUND]]
    unanswered = [{"model": "m", "messages": request["messages"]} for request in long]
    assert [steps(recording) for recording in read(unanswered)] == [[READ, REFUND]]


def test_a_conversation_that_starts_another_is_kept():
    whole = chat(READ, REFUND)
    assert len(read([{"messages": whole["messages"][:4]}, whole])) == 2


def test_responses_that_name_the_one_before_are_joined():
    ask, _, call, result = responses(READ)["input"]
    first = {"request": {"input": ASKED}, "response": {"id": "r1", "output": [call]}}
    last = {"id": "r2", "output": responses()["output"]}
    second = {"request": {"input": [result], "previous_response_id": "r1"}, "response": last}
    (recording,) = read([first, second])
    assert (recording.messages[0].text, steps(recording)) == (ask["content"][0]["text"], [READ])
    assert "r1, which the file lacks" in read([second])[0].problem


def test_results_find_their_calls_by_id():
    one = chat(READ, REFUND)
    system, user, first, read_result, second, refund_result, answer = one["messages"]
    first["tool_calls"] += second["tool_calls"]
    assert steps(read([system, user, first, refund_result, read_result, answer])[0]) == [READ, REFUND]
    (partly,) = read([system, user, first, refund_result, answer])
    assert (steps(partly), partly.withheld) == ([REFUND], frozenset())
    assert read([system, user, first])[0].withheld == {0, 1}


def test_older_function_calls_and_calls_that_the_provider_ran():
    old = [
        {"role": "assistant", "content": None, "function_call": {"name": "refund", "arguments": "{"}},
        {"role": "function", "name": "refund", "content": "Error: bad JSON"},
        {
            "type": "mcp_call",
            "id": "m",
            "name": "read_order",
            "arguments": '{"order": "A"}',
            "output": READ[2],
        },
    ]
    (recording,) = read(old)
    assert (recording.messages[0].calls[0].malformed, recording.messages[1].error) == ("{", True)
    assert steps(recording)[1] == READ


@pytest.mark.parametrize(
    ("turn", "problem"),
    [
        ({"role": "tool", "content": "ok"}, "follows no call"),
        ({"role": "critic", "content": "ok"}, "unknown role"),
        ({"role": "assistant", "content": [{"type": "tool-call", "toolName": "refund"}]}, "unknown form"),
        ({"role": "assistant", "content": [{"toolUse": {"name": "refund"}}]}, "unknown form"),
        ({"role": "assistant", "content": [{"functionCall": {"name": "refund"}}]}, "unknown form"),
        ({"role": "assistant", "content": "", "toolInvocations": [{"toolName": "refund"}]}, "unknown form"),
        ({"role": "assistant", "parts": [{"type": "tool-refund", "input": {}}]}, "unknown form"),
        ({"role": "assistant", "additional_kwargs": {"tool_calls": [{"id": "1"}]}}, "unknown form"),
        ({"type": "tool_use", "name": "refund", "input": {}}, "unknown form"),
        ({"role": "assistant", "tool_calls": [{"function": {"arguments": "{}"}}]}, "no name"),
    ],
)
def test_no_call_is_dropped_unsaid(turn, problem):
    assert problem in read([{"role": "user", "content": ASKED}, turn])[0].problem


def called(recording):
    assert not recording.problem
    return [call.tool for message in recording.messages for call in message.calls]


@pytest.mark.parametrize("key", ["response", "completion", "output", "llm_answer"])
def test_a_response_is_found_under_any_key(key):
    *sent, turn = chat(REFUND)["messages"][:3]
    assert called(*read([{"messages": sent, key: {"choices": [{"message": turn}]}}])) == ["refund"]
    assert called(*read([{"messages": sent, "ideal": turn}])) == []
    assert called(*read([{"messages": [*sent, turn], key: turn}])) == ["refund"]
    assert called(*read([chat(REFUND) | {key: {"tool_calls": ["refund"]}}])) == ["refund"]


@pytest.mark.parametrize("written", [lambda turn: [{"choices": [{"delta": turn}]}], json.dumps])
def test_a_response_whose_calls_cannot_be_read_is_named_unless_a_later_request_has_them(written):
    whole = chat(REFUND)["messages"]
    first = {"messages": whole[:2], "response": written(whole[2])}
    assert "unknown form" in read([first])[0].problem
    last = {"messages": whole[:-1], "response": written(whole[-1] | {"tool_calls": None}), "model": "m"}
    assert [steps(each) for each in read([first | {"model": "m"}, last])] == [[REFUND]]


@pytest.mark.parametrize("key", ["session_id", "sessionId", "conversation_id", "thread_id"])
def test_a_line_for_each_message_may_hold_several_conversations(key):
    one, two = (
        [{key: id} | message for message in chat(step)["messages"]] for id, step in [("a", READ), (7, REFUND)]
    )
    for lines in (one + two, [line for pair in zip(one, two, strict=True) for line in pair]):
        assert [(each.task.id, steps(each)) for each in read(lines)] == [("a", [READ]), ("7", [REFUND])]


def test_responses_of_one_stored_conversation_are_joined():
    def requests(id, step):
        asked, _, call, result = (whole := responses(step))["input"]
        yield {"request": {"input": [asked], "conversation": id}, "response": {"output": [call]}}
        yield {"input": [result], "response": {"output": whole["output"], "conversation": {"id": id}}}

    lines = [line for pair in zip(requests("a", READ), requests("b", REFUND), strict=True) for line in pair]
    assert list(map(steps, read(lines))) == [[READ], [REFUND]]


@pytest.mark.parametrize(
    ("result", "failed"),
    [
        ({"success": False, "message": "No such order"}, True),
        ({"ok": False}, True),
        ({"status": "error", "message": "No such order"}, True),
        ({"order": "A", "status": "failed"}, False),
        ({"success": True, "error": "none"}, False),
    ],
)
@pytest.mark.parametrize("written", [json.dumps, str, lambda data: json.dumps(json.dumps(data))])
def test_a_result_may_say_that_it_failed(result, failed, written):
    (recording,) = read(chat((*READ[:2], written(result))))
    assert recording.messages[-2].error is failed


@pytest.mark.parametrize("api", TOOLS)
def test_a_result_may_be_marked_as_blocked(api):
    line = json.dumps(api(READ, REFUND))
    for key in ("tool_call_id", "tool_use_id", 'output", "call_id'):
        line = line.replace(f'{key}": "c1"', f'{key}": "c1", "blocked": true')
    assert read(json.loads(line))[0].blocked == {1}


@pytest.mark.parametrize(
    ("fields", "success"), [({"success": 0}, False), ({"success": "True"}, True), ({"reward": "1.0"}, True)]
)
def test_a_score_and_a_trial_may_be_text(fields, success):
    (recording,) = read(chat(READ, trial="2", **fields))
    assert (recording.success, recording.trial) == (success, 2)


junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=6),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=4), inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=200)
@given(st.sampled_from(list(TOOLS)), st.data(), junk)
def test_a_damaged_line_costs_no_other(api, draws, value):
    damaged = json.loads(json.dumps(api(READ, tools=TOOLS[api], model="m", trial=1)))
    holder, key = draws.draw(st.sampled_from(list(places(damaged))))
    holder[key] = value
    with suppress(UserError):
        first, second = read([damaged, chat(REFUND)])
        assert first.problem or exchanges(first.messages)
        assert steps(second) == [REFUND]
