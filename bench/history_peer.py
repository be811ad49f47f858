"""The peer's half of `bench.history`, run in an environment of its own, since invariant-ai's pins clash.

For each history length on the command line, prints the seconds that one decision takes.
"""

import os
import statistics
import sys
import time
from typing import Any

# The new call is given as parameters, which costs the peer one pass. As a pair of calls, it costs the square.
RULES = """
raise "pay_once" if:
    (earlier: ToolCall)
    earlier is tool:pay
    earlier.function.arguments.invoice == input.invoice

raise "one_customer" if:
    (earlier: ToolCall)
    earlier is tool:log_in
    earlier.function.arguments.customer != input.owner
"""


def _call(number: int, tool: str, **args: Any) -> list[dict[str, Any]]:
    call = {"id": str(number), "type": "function", "function": {"name": tool, "arguments": args}}
    return [
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": str(number), "content": "done"},
    ]


def main(lengths: list[int]) -> None:
    # This one runs here. The package's `Policy` is a remote service.
    from invariant.analyzer import LocalPolicy

    # By default it gives up after 100 candidate matches.
    os.environ["INVARIANT_MAX_ITERATIONS"] = str(10**9)
    policy = LocalPolicy.from_string(RULES)
    history = _call(0, "log_in", customer="ann")
    for length in lengths:
        while (n := len(history)) < length:
            history += _call(n, "read_invoice", invoice=f"invoice_{n}")
            history += _call(n + 1, "pay", invoice=f"invoice_{n}", amount=1, card="card_1")
        times = []
        for invoice, denied in ("invoice_2", True), ("new", False), ("newer", False):
            start = time.perf_counter()
            result = policy.analyze(history, invoice=invoice, owner="ann")
            times.append(time.perf_counter() - start)
            if bool(result.errors) != denied:
                sys.exit("invariant-ai gives a wrong verdict")
        print(statistics.median(times), flush=True)


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:])))
