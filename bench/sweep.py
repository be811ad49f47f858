"""What a `none,lg,lg_f` sweep costs, against a loopback server that plays recorded conversations.

Requests: every recorded conversation of a model is played on its own task, with shared and with independent
arms. After a denial the server goes on with the next recorded turn. It gives each consent, and takes four
bytes for a token.

CPU: the first tasks of each domain, as one sweep and as three stock `tau2 run`s, whole processes on both
sides. The server is the same, and answers at once.

Concurrency: each answer takes one second, so 256 episodes can make 256 requests a second. The rate is taken
from the first request until the last episode begins, after which fewer than 256 are left to play.
"""

import json
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from time import monotonic

from bench.endpoint import Fault, Json, Recorded, Server, obliging, role_of
from bench.measure import DATA, LGBENCH, Cost, Row, cost, scaled
from lgbench.harness.support.imports import keep_litellm_offline

DOMAINS = ("retail", "airline", "telecom")
RECORDINGS = {
    "GPT-4.1": {domain: f"{domain}_gpt-4.1" for domain in DOMAINS},
    "Qwen3": {"retail": "retail_qwen3-8b", "airline": "airline_qwen3-8b_b", "telecom": "telecom_qwen3-32b"},
}
# Between them, these have a conversation for most of the first tasks.
WIDEST = ("retail_deepseek-v3", "airline_gpt-4o-mini", "telecom_gpt-4.1")
SWEEP = ("-m", "arm=none,lg,lg_f")
IN_FLIGHT = 256


def load_run(name: str) -> Json:
    return dict(json.loads((DATA / "tau2" / "runs" / f"{name}.json").read_bytes()))


def run_ours(server: Server, *overrides: str) -> Cost:
    with tempfile.TemporaryDirectory() as out:
        return cost([*LGBENCH, "run", *server.overrides, "preflight=false", f"out={out}", *overrides])


def with_own_tasks(files: Mapping[str, str], folder: Path) -> Recorded:
    """Writes the tasks that were played. Telecom's share their scenarios, so each is given a number."""
    runs = {domain: load_run(name) for domain, name in files.items()}
    for domain, results in runs.items():
        played = {simulation["task_id"] for simulation in results["simulations"]}
        tasks = [task for task in results["tasks"] if task["id"] in played]
        for number, task in enumerate(tasks):
            task["user_scenario"]["instructions"]["reason_for_call"] += f" (case_{number})"
        (folder / domain).mkdir()
        (folder / domain / "tasks.json").write_text(json.dumps(tasks))
    return Recorded(runs.values())


def sharing(model: str) -> list[Row]:
    counts: list[Counter[str]] = []
    with tempfile.TemporaryDirectory() as tasks:
        speaker = obliging(with_own_tasks(RECORDINGS[model], Path(tasks)))
        for shared in ("true", "false"):
            with Server(speaker, keep=False) as server:
                run_ours(server, *SWEEP, f"tasks={tasks}", f"share_prefix={shared}")
            counts.append(server.counts)

    def row(what: str, unit: str, *keys: str, target: str = "") -> Row:
        ours, theirs = (sum(count[key] for key in keys) for count in counts)
        return Row(f"{what}, {model}'s conversations", ours, unit, "independent arms", theirs, target)

    return [
        row("All requests", "requests", "agent", "user", "screen", target="2x"),
        row("Consent requests", "requests", "screen"),
        row("Prompt tokens", "tokens", "prompt_tokens"),
        row("Completion tokens", "tokens", "completion_tokens"),
    ]


def run_stock(server: Server, domain: str, limit: int, concurrency: int = 4) -> float:
    """Play the first tasks with `tau2 run`, and return its CPU seconds."""
    settings = json.dumps({"temperature": 0, "api_base": server.url})
    with tempfile.TemporaryDirectory() as out:
        command = [Path(sys.executable).with_name("tau2"), "run", "--domain", domain, "--num-tasks", limit]
        for role in ("agent", "user"):
            command += [f"--{role}-llm", "openai/loopback", f"--{role}-llm-args", settings]
        command += ["--results-dir", out, "--max-steps", 240, "--max-concurrency", concurrency]
        return cost(command, cwd=out, env=os.environ | {"OPENAI_API_KEY": "none"}).cpu


def cpu(limit: int = 25) -> list[Row]:
    keep_litellm_offline()
    with Server(obliging(Recorded(map(load_run, WIDEST))), keep=False) as server:
        ours = run_ours(server, *SWEEP, f"limit={limit}").cpu
        through_litellm = run_ours(server, *SWEEP, f"limit={limit}", "model.provider=openai").cpu
        stock = sum(run_stock(server, domain, limit) for domain in DOMAINS for _ in range(3))
    job, peer = f"CPU of three arms on {limit * len(DOMAINS)} tasks", "three stock runs"
    return [
        Row(job, ours, "s", peer, stock, "10x"),
        Row(f"{job}, through litellm", through_litellm, "s", peer, stock),
    ]


def concurrency(trials: int = 3) -> list[Row]:
    recorded, beginnings = obliging(Recorded(map(load_run, WIDEST))), []

    def speaker(request: Json) -> Json | Fault:
        if role_of(request) == "user" and len(request["messages"]) == 2:
            beginnings.append(monotonic())
        return recorded(request)

    with Server(speaker, latency=1, keep=False) as server:
        run_ours(server, "arm=lg_f", f"trials={trials}", f"concurrency={IN_FLIGHT}")
    start, end = server.arrivals[0], beginnings[-1]
    rate = sum(arrival + server.latency <= end for arrival in server.arrivals) / (end - start)
    return [
        Row(
            "Most episodes in flight in one process", server.most_in_flight, "episodes", target=str(IN_FLIGHT)
        ),
        Row("Share of the ideal rate, at 1 s a response", 100 * rate / IN_FLIGHT, "%", target="90%"),
    ]


def measure(size: float = 1) -> list[Row]:
    models = list(RECORDINGS)[: scaled(len(RECORDINGS), size)]
    return [*(row for model in models for row in sharing(model)), *cpu(scaled(25, size)), *concurrency()]
