"""The type of a config in model/. docs/reference/models.md says what each key means."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Sampling:
    """Sampling settings. `None` leaves one to the server, and `extra` goes into the request as it is."""

    temperature: float | None = 0.0
    top_p: float | None = None
    top_k: int | None = None
    presence_penalty: float | None = None
    max_tokens: int | None = None
    thinking: bool | None = None
    extra: dict[str, Any] = field(default_factory=dict)


@dataclass
class SamplingByRole:
    agent: Sampling = field(default_factory=Sampling)
    user: Sampling = field(default_factory=Sampling)
    screen: Sampling = field(default_factory=Sampling)
    judge: Sampling = field(default_factory=Sampling)
    guard: Sampling = field(default_factory=Sampling)


@dataclass
class Vllm:
    """Options of `vllm serve`, with `_` for `-`. `flags` affect the answers; the rest only fit a machine."""

    flags: dict[str, Any] = field(default_factory=dict)
    hardware: dict[str, Any] = field(default_factory=dict)
    weights: str = ""
    gpus: list[int] = field(default_factory=list)
    program: str = "vllm"
    start_seconds: float = 3600


@dataclass
class Llama:
    """Settings of llama.cpp's server. Those from `slots` on only fit a machine, and affect no answer."""

    weights: str = ""
    template: str = ""
    context: int = 32768
    flags: dict[str, Any] = field(default_factory=dict)
    slots: int = 1
    threads: int | None = None
    hardware: dict[str, Any] = field(default_factory=dict)
    program: str = ""
    start_seconds: float = 600


@dataclass
class ModelConfig:
    """A script, weights for llama.cpp, a model of one of litellm's providers, or one on a server.

    No key is ever part of a config: `key_env` names the environment variable that holds it.
    """

    name: str = ""
    script: str = ""
    provider: str = ""
    api_base: str = ""
    key_env: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    revision: str = ""
    needs: list[str] = field(default_factory=list)  # the keys that the user must fill in
    sampling: SamplingByRole = field(default_factory=SamplingByRole)
    stepwise: bool = False  # as the consent screen, it gets one short question at a time
    timeout: float = 600
    retries: int = 6
    backoff: float = 0.5
    prompt_price: float = 0.0
    completion_price: float = 0.0
    vllm: Vllm = field(default_factory=Vllm)
    llama: Llama = field(default_factory=Llama)
