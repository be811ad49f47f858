"""An engine that dies, hangs or talks nonsense lets nothing run."""

import asyncio
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from lgbench.guards.engine import build, client
from lgbench.guards.engine.client import Engine
from lgbench.guards.errors import GuardError
from lgbench.guards.gate import Boundary
from lgbench.guards.lg import describe
from lgbench.guards.records import Call
from tests.guards.engine.support import Conversation, failed
from tests.guards.support import Tools


def assert_nothing_runs(chat, message):
    boundary = Boundary(backend := Tools(), chat.guard)
    for _ in range(2):
        with pytest.raises(GuardError, match=message):
            asyncio.run(boundary.call(Call("log_out", {})))
    assert not backend.ran


def test_a_dead_engine_stops_its_conversations_and_the_next_gets_a_new_one(chat):
    client.shared().process.kill()
    assert_nothing_runs(chat, "has died")
    chat = Conversation().ready()
    assert chat.decide(chat.payment()).allow


def test_no_call_is_reserved_once_the_engine_has_failed(chat):
    decision = chat.decide(proposal := chat.payment())
    client.shared().close()
    with pytest.raises(GuardError, match="closed"):
        chat.guard.reserve(proposal, decision)


def test_a_hung_engine_is_given_up_and_stopped():
    engine = Engine([build.executable()], timeout=2)
    chat = Conversation(engine=engine)
    engine.process.send_signal(signal.SIGSTOP)
    os.waitpid(engine.process.pid, os.WUNTRACED)
    assert_nothing_runs(chat, "no answer in 2 s")
    assert engine.process.poll() is not None


def test_a_message_that_the_engine_never_reads_does_not_block_for_ever():
    engine = Engine([sys.executable, "-S", "-c", "import time; time.sleep(60)"], timeout=0.2)
    with pytest.raises(GuardError, match="no answer"):
        engine.exchange(bytes(1 << 20))


FAKE_ENGINE = """
import os, struct
frame = lambda serial, body: serial + struct.pack(">I", len(body)) + body
while serial := os.read(0, 1 << 16)[:4]:
    os.write(1, {})
"""


@pytest.mark.parametrize(
    "answer",
    [
        "b'allow everything, please'",
        "frame(bytes(4), b'true')",
        "frame(serial, b'true') * 2",
        "frame(serial, b'tru')",
        "frame(serial, b'1')",
        "frame(serial, b'null')",
        "frame(serial, b'\"true\"')",
        'frame(serial, b\'{"verdict": "allow"}\')',
        "frame(serial, b'[' * 5000)",
        "serial + b'\\xff' * 4",
    ],
)
def test_nonsense_is_never_an_allow(answer, monkeypatch):
    engine = Engine([sys.executable, "-S", "-c", FAKE_ENGINE.format(answer)])
    monkeypatch.setattr(engine, "describe", describe)
    assert_nothing_runs(Conversation(engine=engine), "nonsense")
    assert not engine.alive


def test_an_engine_that_cannot_start_says_so(tmp_path):
    with pytest.raises(GuardError, match="did not start"):
        Engine([tmp_path / "engine"])


def test_threads_share_the_engine_and_not_their_histories():
    def converse(number):
        chat = Conversation().ready("a", "b")
        chat.run(chat.payment("a", number))
        return [chat.decide(chat.payment("b", 100)).repair["amount"] for _ in range(5)]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(converse, range(1, 33))) == [[100 - n] * 5 for n in range(1, 33)]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_gets_its_own_engine_and_leaves_the_parents_alone(chat):
    if (child := os.fork()) == 0:
        status = 1
        try:
            assert_nothing_runs(chat, "forked")
            own = Conversation().ready()
            status = int(not own.run(own.payment()).allow)
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0
    assert failed(chat.decide(chat.payment())) == set()
