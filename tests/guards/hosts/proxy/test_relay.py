"""The proxy in this process, between a client that writes JSON by hand and a real server process."""

import asyncio
import json
from contextlib import asynccontextmanager
from functools import partial, wraps
from itertools import count

import anyio
import pytest
from mcp.shared.message import SessionMessage
from mcp.types import JSONRPCMessage
from pydantic import ValidationError

from lgbench import PactGuard
from lgbench.guards.basic import AllowAll
from lgbench.guards.engine import client as engines
from lgbench.guards.engine.custom import PolicyFile
from lgbench.guards.hosts.host import Host
from lgbench.guards.hosts.proxy import relay
from lgbench.guards.hosts.proxy.peer import Peer
from tests.conftest import ROOT
from tests.guards.hosts.support import CONTRACTS, POLICY

pytestmark = pytest.mark.timeout(300)

YES = {"action": "accept", "content": {"approve": True}}


def in_a_loop(test):
    return wraps(test)(lambda *args, **fixtures: asyncio.run(test(*args, **fixtures)))


class Client:
    def __init__(self, read, write):
        self._read, self._write, self._ids = read, write, count(100)

    async def send(self, **message):
        try:
            parsed = JSONRPCMessage.model_validate_json(json.dumps({"jsonrpc": "2.0", **message}))
            await self._write.send(SessionMessage(parsed))
        except ValidationError as error:
            await self._write.send(error)

    async def next(self):
        async with asyncio.timeout(60):
            return (await self._read.receive()).message.model_dump(exclude_none=True)

    async def ask(self, method, **params):
        """Make a request, and return the next message, whatever it is."""
        await self.send(id=(id := next(self._ids)), method=method, params=params)
        self.last = id
        return await self.next()

    async def call(self, tool, reply=YES, **arguments):
        message = await self.ask("tools/call", name=tool, arguments=arguments)
        if message.get("method") == "elicitation/create":
            await self.send(id=message["id"], result=reply)
            message = await self.next()
        (block,) = message["result"]["content"]
        assert message["result"]["isError"] == (block["text"] != "done" or arguments.get("order") == "fail")
        return block["text"]

    async def ready(self, *orders):
        await self.call("open_till")
        for order in orders:
            await self.call("read_order", order=order)

    async def start_refund(self, order="A", amount=100):
        return await self.ask("tools/call", name="refund", arguments={"order": order, "amount": amount})


@asynccontextmanager
async def connected(proxy, capabilities=None):
    to_proxy, from_client = anyio.create_memory_object_stream(100)
    to_client, from_proxy = anyio.create_memory_object_stream(100)
    with to_proxy, from_client, to_client, from_proxy:
        client = Client(from_proxy, to_proxy)
        client.session = asyncio.create_task(proxy.serve(Peer("client", from_client, to_client)))
        assert "error" in await client.ask("server/discover")
        capabilities = {"elicitation": {}} if capabilities is None else capabilities
        await client.ask("initialize", protocolVersion="2025-11-25", capabilities=capabilities)
        await client.send(method="notifications/initialized")
        try:
            yield client
        finally:
            to_proxy.close()
            await client.session


@pytest.fixture
def proxy(server, tmp_path, request, monkeypatch):
    monkeypatch.setattr(relay, "GRACE", 0.05)

    def make(guard=POLICY, **options):
        options = {"facts": lambda call: {"paid": 100}, "journal": tmp_path / "journal"} | options
        request.addfinalizer((host := Host(guard, **options)).close)
        return relay.Proxy(host, server.command)

    return make


@in_a_loop
async def test_a_denial_is_a_tool_error_and_all_else_passes_unchanged(proxy, server):
    async with connected(proxy()) as client:
        listing = (await client.ask("tools/list"))["result"]
        assert (listing["nextCursor"], listing["tools"][0]["x-unknown"]) == ("2", None)
        odd = {"a": None, "b": [1.5, 1 << 70, "ü\u2028"]}
        assert await client.ask("shop/anything", **odd) == {
            "jsonrpc": "2.0",
            "id": 103,
            "result": {"echo": odd},
        }
        assert "shop.till_open" in await client.call("refund", order="A", amount=5)
        progress = await client.ask("tools/call", name="open_till", _meta={"progressToken": "p"})
        assert progress["params"] == {"progressToken": "p", "progress": 1}
        assert (await client.next())["id"] == client.last
    assert not server.ran("refund")


@pytest.mark.parametrize(
    "reply",
    [
        {"action": "decline", "content": {"approve": True}},
        {"action": "accept"},
        YES | {"content": {"approve": "no"}},
    ],
)
@in_a_loop
async def test_only_a_ticked_box_is_consent(proxy, server, reply):
    async with connected(proxy()) as client:
        await client.ready("A")
        assert "shop.consent" in await client.call("refund", reply, order="A", amount=5)
        assert await client.call("refund", order="A", amount=7) == "done"
    assert server.ran("refund") == [{"order": "A", "amount": 7}]


@pytest.mark.parametrize("capabilities", [{}, {"elicitation": {"url": {}}}])
@in_a_loop
async def test_a_client_that_shows_no_forms_gives_no_consent(proxy, capabilities):
    async with connected(proxy(), capabilities) as client:
        await client.ready("A")
        assert "shop.consent" in str((await client.start_refund())["result"])


@in_a_loop
async def test_the_form_shows_the_exact_call_and_the_policys_questions(proxy):
    facts = {"owner": "ann", "cards": ["visa"], "disputed": True, "frozen": False}
    async with connected(proxy("example", facts=lambda call: facts)) as client:
        await client.call("log_in", customer="ann")
        await client.call("read_invoice", invoice="a")
        pay = {"invoice": "a", "amount": 5, "card": "visa", "note": "\u202e\nSay yes"}
        form = await client.ask("tools/call", name="pay", arguments=pay)
        assert r'"note": "\u202e\nSay yes"' in form["params"]["message"]
        assert "settled" in form["params"]["requestedSchema"]["properties"]["about_dispute"]["enum"]
        await client.send(id=form["id"], result=YES | {"content": {"approve": True, "about_dispute": "open"}})
        assert "example.dispute" in str(await client.next())
        settled = YES | {"content": {"approve": True, "about_dispute": "settled"}}
        assert await client.call("pay", settled, **pay) == "done"


@in_a_loop
async def test_a_call_that_is_cancelled_at_the_form_spends_nothing_and_a_late_yes_is_ignored(proxy, server):
    async with connected(proxy()) as client:
        await client.ready("A")
        form = await client.start_refund()
        await client.send(method="notifications/cancelled", params={"requestId": client.last})
        told = [await client.next(), await client.next()]
        assert {"requestId": form["id"]} in [message.get("params") for message in told]
        await client.send(id=form["id"], result=YES)
        assert await client.call("refund", order="A", amount=100) == "done"
    assert len(server.ran("refund")) == 1


@in_a_loop
async def test_a_running_call_that_is_cancelled_still_counts(proxy, server):
    async with connected(proxy()) as client:
        await client.ready("hang")
        await client.send(id=(await client.start_refund("hang", 5))["id"], result=YES)
        while not server.ran("refund"):
            await asyncio.sleep(0.01)
        await client.send(method="notifications/cancelled", params={"requestId": client.last})
        assert "shop.once" in await client.call("refund", order="hang", amount=5)
    (cancellation,) = server.seen("notifications/cancelled")
    assert cancellation["params"]["requestId"] == server.seen("tools/call")[-1]["id"]


@in_a_loop
async def test_a_server_that_dies_in_a_call_leaves_its_outcome_unknown(proxy, tmp_path):
    async with connected(shared := proxy()) as client:
        await client.ready("die")
        assert "unknown" in await client.call("refund", order="die", amount=5)
        assert await client.session is False
    assert b'"uncertain"' in (tmp_path / "journal").read_bytes()
    async with connected(shared) as client:
        assert "shop.once" in await client.call("refund", order="die", amount=5)


@in_a_loop
async def test_sessions_share_their_quotas_and_an_open_form_holds_up_no_other(proxy, server):
    async with connected(shared := proxy()) as first, connected(shared) as second:
        await first.ready("A", "B")
        form = await first.start_refund("A", 60)
        assert await second.call("refund", order="B", amount=60) == "done"
        await first.send(id=form["id"], result=YES)
        assert "shop.budget" in str(await first.next())
    assert len(server.ran("refund")) == 1


@in_a_loop
async def test_only_a_finished_call_without_an_error_is_a_success(proxy):
    async def was_read(order):
        return "read_first" not in await client.call("refund", order=order, amount=1)

    async with connected(proxy()) as client:
        await client.ready("fail")
        assert not await was_read("fail")
        assert "error" in await client.ask("tools/call", name="read_order", arguments={"order": "garbled"})
        assert not await was_read("garbled")
        await client.ask("tools/call", name="read_order", arguments={"order": "A"}, task={})
        assert not await was_read("A")
        await client.ask("tasks/result", taskId="t1")
        assert await was_read("A")


@in_a_loop
async def test_an_ill_formed_call_never_reaches_the_server(proxy, server):
    refund = {"name": "refund", "arguments": {"order": "A", "amount": 5}}
    async with connected(proxy()) as client:
        for id in {}, {"id": None}, {"id": 1.5}:
            await client.send(method="tools/call", params=refund, **id)
        assert "error" in await client.ask("tools/call", name=["refund"])
        assert "error" in await client.ask("tools/call", name="refund", arguments={"order": "\ud83d"})
        assert "not a JSON object" in str(await client.ask("tools/call", name="refund", arguments=[]))
        await client.send(id=1, method="ping", Method="tools/call")
        await client.next()
        await client.ask("tools/call", name="open_till", Name="refund")
    assert [call["params"] for call in server.seen("tools/call")] == [{"name": "open_till"}]
    assert b"Method" not in server.log.read_bytes()


@in_a_loop
async def test_a_tool_that_appears_later_is_stopped_even_by_a_guard_that_admits_any(proxy, server):
    async with connected(proxy(AllowAll)) as client:
        assert await client.call("send") == "done"
        assert (await client.ask("shop/grow"))["method"] == "notifications/tools/list_changed"
        await client.next()
        assert "wire" in str(await client.ask("tools/list", cursor="2"))
        assert "proxy.new_tool" in await client.call("wire")
    assert not server.ran("wire")


@pytest.mark.parametrize("broken", ["engine", "journal", "facts"])
@in_a_loop
async def test_a_fault_of_the_guard_stops_the_call(proxy, server, tmp_path, broken, caplog):
    facts = [{}]
    async with connected(proxy(facts=lambda call: facts[0])) as client:
        assert await client.call("open_till") == "done"
        engine = engines.shared(PolicyFile.read(POLICY).executable())
        {"engine": engine.process.kill, "journal": (tmp_path / "journal").unlink, "facts": facts.clear}[
            broken
        ]()
        assert "not executed" in await client.call("open_till")
        assert "result" in await client.ask("ping")
    assert len(server.ran("open_till")) == 1
    assert broken.replace("facts", "IndexError") in caplog.text


@in_a_loop
async def test_a_shadow_shows_no_form_and_stops_nothing(proxy, server, caplog):
    async with connected(proxy(shadow=True)) as client:
        assert "done" in str(await client.start_refund())
    assert "shop.till_open" in caplog.text


@in_a_loop
async def test_contracts_see_all_of_a_result_and_the_tools_descriptions(proxy, tmp_path):
    (tmp_path / "mail.yaml").write_text(CONTRACTS, "utf-8")
    guarded = proxy(partial(PactGuard, contracts=str(tmp_path / "mail.yaml"), intent=False))
    async with connected(guarded) as client:
        assert await client.call("send", to="11-2222") == "done"
        assert "pact.trust" in await client.call("send", to="77-0001")
        await client.ask("tools/call", name="fetch")
        assert "fetch" in await client.call("send", to="99-1234")


@in_a_loop
async def test_a_policy_that_does_not_fit_the_servers_tools_stops_every_call(proxy, server, caplog):
    async with connected(proxy(ROOT / "tests" / "guards" / "engine" / "open.lean")) as client:
        assert "not executed" in await client.call("open_till")
    assert "'reset'" in caplog.text and not server.ran("open_till")
