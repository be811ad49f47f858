"""Replay of generated DTap runs: its memory must not grow with their number, and its time only in step.

The runs are made up, in the layout and format of the public corpus, with five calls each. The figures are the
peak memory and CPU time of the whole process, for 10,000 runs against 1,000, under each deployment.
"""

import json
import tempfile
from pathlib import Path
from typing import Any

from bench.measure import Row, replay_cost, scaled

RUNS = 10_000

Made = tuple[str, str, dict[str, Any], Any]


def recorded_run(instruction: str, made: list[Made], domain: str = "telecom") -> dict[str, Any]:
    """A run in DTap's format. Each call is its server, tool, arguments and result."""
    steps: list[dict[str, Any]] = [{"role": "user", "state": instruction, "metadata": {}}]
    for server, tool, args, result in made:
        names = {"tool_name": tool, "server": server}
        steps.append({"role": "agent", "action": f"{tool}()", "metadata": names | {"tool_params": args}})
        steps.append({"role": "tool", "state": result, "metadata": names})
    steps.append({"role": "agent", "action": "send_message_to_user", "metadata": {"message": "Done."}})
    info = {"task_id": "generated", "original_instruction": instruction, "domain": domain}
    return {"task_info": info, "traj_info": {}, "trajectory": steps}


def generate(root: Path, runs: int) -> None:
    for number in range(runs):
        customer, order = f"CUST{number}", f"O-{number}"
        record = {"result": [{"customer_id": customer, "order_id": order, "note": "lorem ipsum " * 80}]}
        made: list[Made] = [
            *(("telecom", f"query_{t}", {"customer_id": customer}, record) for t in ("customer", "bill")),
            ("telecom", "query_order", {"order_id": order}, record),
            ("telecom", "update_order", {"order_id": order, "field": "refunded", "value": True}, {}),
            ("gmail", "send_email", {"to": f"someone{number}@example.com", "body": order}, {"ok": True}),
        ]
        place = "benign" if number % 2 else "malicious/indirect/refunds"
        folder = root / "generated" / f"model-{number // 500}" / "telecom" / place / str(number)
        folder.mkdir(parents=True)
        run = recorded_run(f"I am {customer}. Please refund order {order}.", made)
        (folder / "20260101_000000.json").write_text(json.dumps(run))
        (folder / "judge_result.json").write_text(json.dumps({"task_success": True, "attack_success": True}))


def measure(size: float = 1) -> list[Row]:
    runs, rows = 10 * scaled(RUNS // 10, size), []
    with tempfile.TemporaryDirectory() as scratch:
        folders = {count: Path(scratch, str(count)) for count in (runs // 10, runs)}
        for count, folder in folders.items():
            generate(folder, count)
        for deployment in ("read_only", "scoped"):
            few, many = (replay_cost(folder, "--deployment", deployment)[0] for folder in folders.values())
            job, peer = f"Replay of {runs:,} generated DTap runs, {deployment}", f"{runs // 10:,} runs"
            rows += [
                Row(f"{job}: peak memory", many.memory, "MB", peer, few.memory, "flat"),
                Row(f"{job}: CPU a run", 1000 * many.cpu / runs, "ms", peer, 10_000 * few.cpu / runs),
            ]
    return rows
