"""How to start vLLM for a model."""

import os
from collections.abc import Iterable
from itertools import combinations
from urllib.parse import urlsplit

from lgbench.conf.models import ModelConfig
from lgbench.guards.errors import UserError
from lgbench.harness.models.servers.process import Launch, find_program, options, search_path
from lgbench.harness.models.transport import key_of

_STOP_SECONDS = 60


def command(model: ModelConfig) -> list[str]:
    """Return the command line that serves `model` at its `api_base`."""
    vllm, url = model.vllm, urlsplit(model.api_base)
    if not vllm.flags:
        raise UserError(
            f"{model.name} has no `vllm.flags` or `llama.weights` in its config, so it cannot be served. "
            "Choose one that has, such as model=qwen3.5-4b or model=local."
        )
    place = {"served_model_name": model.name, "host": url.hostname, "port": url.port or 80}
    if len(vllm.gpus) > 1:
        place["tensor_parallel_size"] = len(vllm.gpus)
    return [vllm.program, "serve", vllm.weights or model.name, *options(place | vllm.flags | vllm.hardware)]


def variables(model: ModelConfig) -> dict[str, str]:
    """Return the environment variables that the server needs, apart from its key."""
    quiet = {"VLLM_NO_USAGE_STATS": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    if not (gpus := model.vllm.gpus):
        return quiet
    # Slurm and Ray allot a job its GPUs in the same variable, and `vllm.gpus` indexes into those.
    allotted = os.environ.get("CUDA_VISIBLE_DEVICES")
    devices = allotted.split(",") if allotted else [str(number) for number in range(max(gpus) + 1)]
    if not all(0 <= number < len(devices) for number in gpus):
        raise UserError(
            f"{model.name}: vllm.gpus={gpus} must count from 0, among {len(devices)} visible GPUs."
        )
    return quiet | {"CUDA_VISIBLE_DEVICES": ",".join(devices[number] for number in gpus)}


def launch(model: ModelConfig) -> Launch:
    program, *arguments = command(model)
    remedy = (
        'In a clone of leanguard-bench, run: pip install -e ".[vllm]". '
        "If vLLM is in another environment, set model.vllm.program to its path."
    )
    words = [find_program(program, remedy), *arguments]
    environment = {**os.environ, **variables(model), "PATH": search_path(), "VLLM_API_KEY": key_of(model)}
    return Launch("vLLM", "vllm", words, environment, model.vllm.start_seconds, _STOP_SECONDS)


def check_room(models: Iterable[ModelConfig]) -> None:
    """Refuse two servers on one GPU, since the second would fail, and only after minutes of loading."""
    for pair in combinations(models, 2):
        shared = set.intersection(*(set(model.vllm.gpus or [0]) for model in pair))
        if shared and not all("gpu_memory_utilization" in model.vllm.hardware for model in pair):
            raise UserError(
                f"{pair[0].name} and {pair[1].name} would both take GPU {min(shared)}. Part them, as in "
                "'model.vllm.gpus=[0]' 'user.vllm.gpus=[1]', or give each a share, as in "
                "+model.vllm.hardware.gpu_memory_utilization=0.2, or the api_base of a server elsewhere."
            )
