"""`lgbench proxy` as a process."""

import asyncio
import json
import os
import random
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from itertools import islice

import httpx
import pytest
from mcp import ClientSession, McpError
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitResult

from bench.endpoint import Server, says
from lgbench import UserError
from lgbench.guards.hosts.proxy import http, stdio  # noqa: F401  (the forked proxies start warm)
from lgbench.guards.lg import describe
from lgbench.harness import cli
from tests.guards.hosts.support import POLICY

HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {"elicitation": {}},
    "clientInfo": {"name": "test", "version": "1"},
}


@pytest.fixture
def options(tmp_path):
    """The options of a shop whose facts print, which must not reach the client."""
    (tmp_path / "facts.py").write_text('def paid(call):\n    print("read")\n    return {"paid": 100}\n')
    describe(str(POLICY))
    return [
        "--policy",
        str(POLICY),
        "--journal",
        f"{tmp_path}/j.jsonl",
        "--facts",
        f"{tmp_path}/facts.py:paid",
    ]


class Forked:
    """The command, run in a fork of this process, and a client of it that consents to everything."""

    def __init__(self, *words):
        (their_input, ours), (theirs, their_output) = os.pipe(), os.pipe()
        self.pid = os.fork()
        if not self.pid:
            status = 99
            try:
                os.dup2(their_input, 0), os.dup2(their_output, 1)
                for descriptor in their_input, ours, theirs, their_output:
                    os.close(descriptor)
                sys.stdout = open(1, "w", buffering=1, closefd=False)  # noqa: SIM115
                status = cli.main(["proxy", *words])
            finally:
                os._exit(status)
        os.close(their_input), os.close(their_output)
        self.input, self.output = os.fdopen(ours, "wb", buffering=0), os.fdopen(theirs, "rb")
        self.send(id=0, method="initialize", params=HELLO)
        self.send(method="notifications/initialized")

    def send(self, **message):
        with suppress(BrokenPipeError):
            self.input.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def call(self, tool, **arguments):
        self.send(id=tool, method="tools/call", params={"name": tool, "arguments": arguments})

    def answers(self):
        for message in map(json.loads, self.output):
            if "method" in message:
                self.send(id=message["id"], result={"action": "accept", "content": {"approve": True}})
            elif message["id"]:
                yield message["result"]["content"][0]["text"]

    def status(self):
        self.input.close(), self.output.close()
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])


forks = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@forks
def test_after_twenty_kills_no_one_shot_has_run_twice_and_no_quota_is_exceeded(options, server, tmp_path):
    rng = random.Random(0)
    for life in range(20):
        proxy = Forked(*options, "--", *server.command)
        # Each life tries again what the last one may have been in the middle of.
        orders = [f"slow {life + number}" for number in range(3)]
        proxy.call("open_till")
        for order in orders:
            proxy.call("read_order", order=order)
        assert list(islice(proxy.answers(), 4)) == ["done"] * 4
        for order in orders:
            proxy.call("refund", order=order, amount=rng.randint(3, 8))
        next(proxy.answers())
        (killer := threading.Timer(rng.uniform(0, 0.06), os.kill, (proxy.pid, signal.SIGKILL))).start()
        list(proxy.answers())
        killer.join()
        assert proxy.status() == -signal.SIGKILL
    time.sleep(0.2)  # The last server may still be reading what it was sent.
    refunds = [(refund["order"], refund["amount"]) for refund in server.ran("refund")]
    assert 5 <= len(refunds) == len(dict(refunds))
    assert sum(dict(refunds).values()) <= 100
    journal = (tmp_path / "j.jsonl").read_text("utf-8")
    assert "shop.once" in journal
    assert journal.count('"executed":true') > journal.count('"settled"'), "no kill met a running call"


@forks
def test_the_proxy_ends_with_its_client_its_server_or_a_signal(options, server):
    proxy = Forked(*options, "--", *server.command)
    proxy.call("open_till")
    proxy.call("read_order", order="die")
    proxy.input.close()
    assert (list(proxy.answers()), proxy.status()) == (["done", "done"], 0)

    proxy = Forked(*options, "--", *server.command)
    proxy.call("refund", order="die", amount=5)
    (answer,) = proxy.answers()
    assert ("unknown" in answer, proxy.status()) == (True, 1)

    proxy = Forked(*options, "--", *server.command)
    proxy.call("refund", order="die", amount=5)
    assert "shop.once" in next(proxy.answers())
    os.kill(proxy.pid, signal.SIGTERM)
    assert (list(proxy.answers()), proxy.status()) == ([], 0)


@forks
def test_a_server_that_cannot_start_ends_the_proxy(tmp_path):
    (tmp_path / "server").write_bytes(b"\0")
    (tmp_path / "server").chmod(0o700)
    proxy = Forked("--policy", "example", "--", str(tmp_path / "server"))
    assert (list(proxy.answers()), proxy.status()) == ([], 1)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--", "true"], "--policy"),
        (["--policy", "example"], "after `--`"),
        (["--policy", "example", "--", "no-such-server", "--policy"], "no such program"),
        (["--policy", "example", "--http", "web", "--", "true"], "give a port"),
        (["--policy", "No.lean", "--", "true"], "No.lean"),
        (["--policy", "example", "--set", "guard_model=local", "--", "true"], "--request"),
        (["--contracts", "no.yaml", "--", "true"], "no.yaml"),
        (["--policy", "example", "--facts", "no.py:f", "--", "true"], "no such file"),
        (["--policy", "example", "--facts", "json:nothing", "--", "true"], "cannot be loaded"),
        (["--policy", "example", "--journal", "/dev/null", "--", "true"], "regular file"),
    ],
)
def test_a_bad_option_is_named(words, message, monkeypatch):
    monkeypatch.setattr(stdio, "Pipes", object)
    monkeypatch.setattr(sys, "path", [*sys.path])
    with pytest.raises(UserError, match=message):
        cli.call(["proxy", *words])


def test_over_http_reconnecting_resets_nothing_and_foreign_pages_are_refused(options, server):
    async def approve(context, params):
        return ElicitResult(action="accept", content={"approve": True})

    async def refund(order="A"):
        async with (
            streamable_http_client(url) as (read, write, _),
            ClientSession(read, write, elicitation_callback=approve) as session,
        ):
            await session.initialize()
            await session.call_tool("open_till")
            await session.call_tool("read_order", {"order": order})
            result = await session.call_tool("refund", {"order": order, "amount": 5})
            if order == "die":
                with pytest.raises(McpError, match=r"has stopped|terminated"):
                    await asyncio.wait_for(session.call_tool("open_till"), 10)
            return result.content[0].text

    command = [sys.executable, "-m", "lgbench", "proxy", *options, "--http", "0", "--", *server.command]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as proxy:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/mcp", proxy.stderr.readline())[0]
            hello = {"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": HELLO}
            accept = {"Accept": "application/json, text/event-stream"}
            with httpx.Client(headers=accept, trust_env=False) as web:
                for header, status in [
                    ({"Origin": "http://other.example"}, 403),
                    ({"Host": "other.example"}, 421),
                ]:
                    assert web.post(url, json=hello, headers=header).status_code == status
            assert not server.log.read_bytes()
            assert asyncio.run(refund()) == "done"
            assert "unknown" in asyncio.run(refund("die"))
            assert "shop.once" in asyncio.run(refund())
        finally:
            proxy.terminate()
        assert "Traceback" not in proxy.stderr.read()
    assert proxy.returncode == 0


@forks
def test_a_model_can_read_the_request(server, tmp_path):
    (contracts := tmp_path / "c.yaml").write_text(
        "kinds: {k: [open]}\ntools: {open_till: {effect: write, kind: k}}"
    )
    with Server(lambda request: says("Yes")) as model:
        # Answers are kept by the model's name, which is therefore a new one.
        named = f"guard_model.name={time.time_ns()}g", f"guard_model.api_base={model.url}", "preflight=false"
        options = f"--contracts={contracts}", "--request=Abre la caja", *(f"--set={each}" for each in named)
        proxy = Forked(*options, "--", *server.command)
        proxy.call("open_till")
        # The call runs with no form for the user to fill in.
        assert [json.loads(line)["id"] for line in islice(proxy.output, 2)] == [0, "open_till"]
        assert proxy.status() == 0
    assert server.ran("open_till") and "Abre la caja" in model.requests[-1]["messages"][-1]["content"]


@forks
def test_a_model_that_joins_a_journal_reads_its_calls_as_in_a_toolbox(server, tmp_path):
    (contracts := tmp_path / "c.yaml").write_text(
        "kinds: {k: [open]}\ntools: {open_till: {effect: write, kind: k}}"
    )
    options = f"--contracts={contracts}", f"--journal={tmp_path / 'journal'}"
    proxy = Forked(*options, "--request=Open the till", "--", *server.command)
    proxy.call("open_till")
    assert next(proxy.answers()) and proxy.status() == 0
    with Server(lambda request: says("Yes")) as model:
        named = f"guard_model.name={time.time_ns()}g", f"guard_model.api_base={model.url}", "preflight=false"
        proxy = Forked(
            *options, "--request=Thanks", *(f"--set={each}" for each in named), "--", *server.command
        )
        assert json.loads(next(proxy.output))["id"] == 0 and proxy.status() == 0
    assert any("Open the till" in request["messages"][-1]["content"] for request in model.requests)
