import asyncio
import json
import math

import pytest

from bench.endpoint import Fault, says
from lgbench.conf.models import Sampling, SamplingByRole
from lgbench.guards.answers import chances
from lgbench.guards.errors import UnusableAnswer
from tests.harness.models.support import HELLO, model, opened


def one_token(rivals):
    top = [{"token": token, "logprob": math.log(chance)} for token, chance in rivals.items()]
    logprobs = {"content": [top[0] | {"top_logprobs": top}]}
    choice = {"message": says(top[0]["token"]), "finish_reason": "length", "logprobs": logprobs}
    return Fault(200, json.dumps({"choices": [choice]}), {"Content-Type": "application/json"})


def asked(server, out, thinking=False):
    async def ask():
        async with opened(
            model(server, sampling=SamplingByRole(guard=Sampling(thinking=thinking))), out
        ) as models:
            participants = models.participants("s", "none", 0)
            return await chances(participants.guard, HELLO), participants.usage

    return asyncio.run(ask())


def test_chances_cost_one_token_and_are_stored(server, tmp_path):
    server.speaker = lambda request: one_token({"**": 0.5, "Yes": 0.2, " yes": 0.1, "No": 0.1})
    for _ in range(2):
        found, usage = asked(server, tmp_path)
        assert found == pytest.approx({"Yes": 0.75, "No": 0.25})
        assert [each.finish for each in usage] == ["stop"]
    assert [request["max_tokens"] for request in server.requests] == [1]


def test_a_model_that_begins_otherwise_may_say_more(server, tmp_path):
    server.faults.append(one_token({"The": 0.99, "Yes": 0.001}))
    server.speaker = lambda request: says("**No**, not at all.")
    assert asked(server, tmp_path)[0] == {"Yes": 0, "No": 1}
    assert server.requests[1].get("max_tokens") != 1
    assert ["response_format" in request for request in server.requests] == [False, True]


def test_a_server_with_no_probabilities_gives_a_plain_answer(server, tmp_path):
    server.faults.append(Fault(400, "logprobs is not supported"))
    server.speaker = lambda request: says("yes")
    assert asked(server, tmp_path)[0] == {"Yes": 1, "No": 0}


def test_a_model_that_thinks_is_not_cut_short_and_must_still_answer(server, tmp_path):
    server.speaker = lambda request: says("Perhaps yes.")
    with pytest.raises(UnusableAnswer):
        asked(server, tmp_path, thinking=True)
    assert not any("logprobs" in request for request in server.requests)
