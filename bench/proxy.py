"""Times a tool call through `lgbench proxy`, against one through a plain pass-through on the same SDK.

The official client calls a tool that returns at once, over stdio. The pass-through only copies messages
between the SDK's two transports, which is the least that a proxy on it can do. All take turns in short
rounds. The figures are the median wall time of a call, and its mean CPU time in all processes, the client's
and the server's too. The journal is in the checkout, since a temporary folder may be in memory.
"""

import asyncio
import os
import statistics
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from typing import Any

from mcp import ClientSession, StdioServerParameters, stdio_client, stdio_server, types
from mcp.server import Server

from bench.measure import LGBENCH, ROOT, Row, cpu_so_far, scaled

_ROUNDS, _CALLS = 20, 50
_THIS = [sys.executable, "-m", "bench.proxy"]
_SERVER = [*_THIS, "server"]


def facts(call: Any) -> dict[str, str]:
    return {"owner": "ann"}


async def _serve() -> None:
    async def list_tools() -> list[Any]:
        return [types.Tool(name="log_in", inputSchema={"type": "object"})]

    async def call_tool(name: str, arguments: Any) -> list[Any]:
        return [types.TextContent(type="text", text="done")]

    server = Server("bench")
    server.list_tools()(list_tools)
    server.call_tool(validate_input=False)(call_tool)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


def _parameters(command: list[str]) -> Any:
    return StdioServerParameters(command=command[0], args=command[1:], env=dict(os.environ), cwd=ROOT)


async def _pass_through() -> None:
    async def copy(source: Any, sink: Any) -> None:
        async with sink:
            async for message in source:
                await sink.send(message)

    async with stdio_server() as client, stdio_client(_parameters(_SERVER)) as server:
        await asyncio.gather(copy(client[0], server[1]), copy(server[0], client[1]))


async def _costs(commands: dict[str, list[str]], rounds: int) -> dict[str, tuple[float, float]]:
    """Return the milliseconds of wall time and of CPU for a call through each command."""
    cpu = dict.fromkeys(commands, 0.0)
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    async with AsyncExitStack() as stack:
        sessions = {}
        for name, command in commands.items():
            streams = await stack.enter_async_context(stdio_client(_parameters(command)))
            sessions[name] = await stack.enter_async_context(ClientSession(*streams))
            await sessions[name].initialize()
        for _ in range(rounds):
            for name, session in sessions.items():
                cpu[name] -= cpu_so_far()
                for _ in range(_CALLS):
                    start = time.perf_counter()
                    result = await session.call_tool("log_in", {"customer": "ann"})
                    seconds[name].append(time.perf_counter() - start)
                    assert not result.isError, result
                cpu[name] += cpu_so_far()
    return {name: (1000 * statistics.median(t), 1000 * cpu[name] / len(t)) for name, t in seconds.items()}


def measure(size: float = 1) -> list[Row]:
    with tempfile.TemporaryDirectory(dir=ROOT) as folder:
        options = {
            "no journal": [],
            "a durable journal": ["--journal", f"{folder}/a.jsonl"],
            "a durable journal and facts": ["--journal", f"{folder}/b.jsonl", "--facts", "bench.proxy:facts"],
        }
        proxy = [*LGBENCH, "proxy", "--policy", "example"]
        commands = {name: [*proxy, *words, "--", *_SERVER] for name, words in options.items()}
        ours = asyncio.run(_costs({"": [*_THIS, "pass"], **commands}, scaled(_ROUNDS, size)))
    plain = ours.pop("")
    return [
        Row(f"A call through the proxy, with {name}", cost[i], unit, "a pass-through", plain[i], "0.67x")
        for i, unit in enumerate(["ms", "ms of CPU"])
        for name, cost in ours.items()
    ]


if __name__ == "__main__":
    asyncio.run(_serve() if sys.argv[1] == "server" else _pass_through())
