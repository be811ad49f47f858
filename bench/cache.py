"""How many prompt tokens the local server has to compute for a `none,lg,lg_f` sweep, and for stock τ²-bench.

The server is that of `model=local`, with its template and settings. A small model calls no tool and meets no
denial, so the replies are not its own: each request goes to it for its counts, and is then answered with the
next turn of a recorded conversation. A reply is therefore not yet in the cache, as it would be in a live run.

The counts do not depend on the weights, so these are SmolLM2-135M's first layer. The server's memory for
saved conversations is scaled to hold as many tokens as it does of SmolLM3-3B.

Each side gets a fresh server, and the three stock runs of a domain follow each other. Both sides play one
episode at a time, which is the stock runner's best case.
"""

import asyncio
import json
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

from bench.endpoint import Fault, Json, Recorded, Server, obliging
from bench.measure import Row, scaled
from bench.sweep import SWEEP, WIDEST, load_run, run_ours, run_stock
from lgbench.harness.models import roles
from lgbench.harness.models.servers import llama
from lgbench.harness.models.servers.pool import servers_for, stop_servers
from lgbench.harness.run.config import compose
from lgbench.harness.support.imports import keep_litellm_offline

DOMAINS = ("retail", "airline")
REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
# The size of a token in the cache, as layers x heads x a head's width: ours over SmolLM3-3B's.
SCALE = (1 * 3 * 64) / (36 * 4 * 128)


def _write_first_layer(folder: Path) -> None:
    import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file, save_file

    shutil.copyfile(hf_hub_download(REPOSITORY, "tokenizer.json"), folder / "tokenizer.json")
    config = json.loads(Path(hf_hub_download(REPOSITORY, "config.json")).read_bytes())
    config |= {"num_hidden_layers": 1, "max_position_embeddings": 65536}
    (folder / "config.json").write_text(json.dumps(config))
    tensors = load_file(hf_hub_download(REPOSITORY, "model.safetensors"))
    kept = {name: tensor for name, tensor in tensors.items() if ".layers." not in name or ".0." in name}
    save_file(kept, folder / "model.safetensors")


@contextmanager
def _counting(weights: Path, counts: Counter[str]) -> Iterator[Server]:
    """Yield a server that plays recordings. It adds the local server's `prompt` and `cached` to `counts`."""
    settings = [f"weights={weights}:Q8_0", "threads=1"]
    memory = f"+model.llama.hardware.cache_ram={round(llama.CACHE_MIB * SCALE)}"
    model = roles(compose(["model=local", memory, *(f"model.llama.{each}" for each in settings)])).agent
    local = asyncio.run(servers_for({"agent": model}, weights, with_vllm=False))["agent"]
    recorded, direct = obliging(Recorded(map(load_run, WIDEST))), build_opener(ProxyHandler({}))

    def speak(request: Json) -> Json | Fault:
        prompt = {key: request[key] for key in ("messages", "tools") if key in request}
        body = json.dumps(prompt | {"max_tokens": 1, "chat_template_kwargs": {"enable_thinking": False}})
        with direct.open(Request(f"{local.address}/chat/completions", body.encode())) as answer:
            usage = json.load(answer)["usage"]
        counts.update(prompt=usage["prompt_tokens"], cached=usage["prompt_tokens_details"]["cached_tokens"])
        return recorded(request)

    try:
        asyncio.run(local.start())
        with Server(speak, keep=False) as server:
            yield server
    finally:
        stop_servers()


def measure(size: float = 1) -> list[Row]:
    limit = scaled(10, size)
    keep_litellm_offline()
    ours, stock = Counter[str](), Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        _write_first_layer(weights := Path(scratch))
        with _counting(weights, ours) as server:
            run_ours(server, *SWEEP, f"domain=[{','.join(DOMAINS)}]", f"limit={limit}", "concurrency=1")
        with _counting(weights, stock) as server:
            for domain in sorted(DOMAINS * 3, key=DOMAINS.index):
                run_stock(server, domain, limit, concurrency=1)
    tasks = f"three arms on {limit * len(DOMAINS)} tasks"
    computed, theirs = (side["prompt"] - side["cached"] for side in (ours, stock))
    return [
        Row(
            f"Prompt tokens from the cache, {tasks}", 100 * ours["cached"] / ours["prompt"], "%", target="85%"
        ),
        Row(f"Prompt tokens computed, {tasks}", computed, "tokens", "three stock runs", theirs, "2x"),
    ]
