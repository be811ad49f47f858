"""Fits a request to its server: by what is known of the provider, and then by what the server refuses."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from lgbench.conf.models import ModelConfig, Sampling

Request = dict[str, Any]

_BY_HOST = {"dashscope": "dashscope", "api.deepseek.": "deepseek", "api.moonshot.": "moonshot"}
_BY_NAME = {
    "openai": r"(^|/|ft:)(gpt-\d|o\d\b|chatgpt)",
    "anthropic": r"(^|[/.])claude-",
    "gemini": r"(^|/)gemini-",
    "dashscope": r"^qwen[\d.]*-(max|plus|turbo|flash)",
}
# These take `reasoning_effort`, or litellm translates it for them.
_BY_EFFORT = (
    *("openai", "azure", "anthropic", "bedrock", "gemini", "vertex_ai"),
    *("groq", "openrouter", "xai", "ollama", "ollama_chat"),
)
_NEVER_REASONS = re.compile(r"gpt-[34]|chatgpt")
_ALWAYS_REASONS = re.compile(r"(^|/)(o\d\b|gpt-5(?!\.|-chat))")
_RANDOMNESS = ("top_k", "top_p", "temperature")


def _family(model: ModelConfig) -> str:
    """Name the API whose parameters the model takes. Nothing stands for vLLM, llama.cpp and the like."""
    if model.provider not in ("", "openai"):
        return model.provider
    host = urlsplit(model.api_base).hostname or ""
    by_host = (family for start, family in _BY_HOST.items() if host.startswith(start))
    by_name = (family for family, name in _BY_NAME.items() if re.search(name, model.name))
    return next(by_host, None) or next(by_name, "" if model.api_base else model.provider)


def _thinking(model: ModelConfig, family: str, on: bool) -> Request:
    if family == "dashscope":
        return {"enable_thinking": on}
    if family in ("deepseek", "moonshot"):
        return {"thinking": {"type": "enabled" if on else "disabled"}}
    if family not in _BY_EFFORT:
        return {"chat_template_kwargs": {"enable_thinking": on}}
    if _NEVER_REASONS.search(model.name) or (not on and "claude" in model.name):
        return {}
    if (
        family == "anthropic"
        and urlsplit(model.api_base).hostname == "api.anthropic.com"
        and not model.provider
    ):
        return {"thinking": {"type": "enabled", "budget_tokens": 2048}}  # That route ignores the effort.
    return {"reasoning_effort": "medium" if on else "none"}


def _without(request: Request, *names: str) -> Request:
    return {name: value for name, value in request.items() if name not in names}


def _with_completion_tokens(request: Request) -> Request:
    limit = {"max_completion_tokens": request["max_tokens"]} if "max_tokens" in request else {}
    return limit | _without(request, "max_tokens")


def settings(model: ModelConfig, sampling: Sampling) -> Request:
    """Return a request's sampling fields, as the model's provider takes them. A `None` removes a field."""
    family = _family(model)
    fields = {key: value for key, value in vars(sampling).items() if value is not None}
    fields = _without(fields, "thinking", "extra")
    if sampling.thinking is not None:
        fields |= _thinking(model, family, sampling.thinking)
    asked = fields | sampling.extra
    thinks = asked.get("reasoning_effort") not in (None, "none") or (
        isinstance(asked.get("thinking"), dict) and asked["thinking"].get("type") != "disabled"
    )
    if "claude" in model.name and thinks:
        fields = _without(fields, *_RANDOMNESS)
    if family in ("openai", "azure", "gemini") and model.provider != "gemini":
        fields = _without(fields, "top_k")
    if family == "openai" and _ALWAYS_REASONS.search(model.name):
        fields = _with_completion_tokens(_without(fields, *_RANDOMNESS, "presence_penalty"))
    return fields | sampling.extra


def first_token(model: ModelConfig, sampling: Sampling) -> Request:
    """Return the fields that ask for one token and its rivals, if that token will be the answer.

    It is not when the model may think first. Hosted providers differ too much in what they accept.
    """
    direct = sampling.thinking is False and not _family(model)
    return {"max_tokens": 1, "logprobs": True, "top_logprobs": 20} if direct else {}


class Mend(NamedTuple):
    """A change that makes a request acceptable, if the server's error matches `complaint`."""

    complaint: str
    apply: Callable[[Request], Request]
    notice: str


def _each_turn(change: Callable[[Request], Request], request: Request) -> Request:
    turns = [change(turn) if turn["role"] == "assistant" else turn for turn in request["messages"]]
    return request | {"messages": turns}


def _user_first(request: Request) -> Request:
    turns = request["messages"]
    first = int(turns[0]["role"] == "system")
    if first == len(turns) or turns[first]["role"] != "assistant":
        return request
    return request | {"messages": [*turns[:first], {"role": "user", "content": "Hello."}, *turns[first:]]}


def _system_as_user(request: Request) -> Request:
    first, *rest = request["messages"]
    if first["role"] != "system":
        return request
    texts = [first["content"], *([rest.pop(0)["content"]] if rest and rest[0]["role"] == "user" else [])]
    return request | {"messages": [{"role": "user", "content": "\n\n".join(texts)}, *rest]}


def _thinking_as_effort(request: Request) -> Request:
    on = request.get("chat_template_kwargs", {}).get("enable_thinking")
    effort = {} if on is None else {"reasoning_effort": "medium" if on else "none"}
    return effort | _without(request, "chat_template_kwargs")


def _refusing(name: str) -> str:
    """Match a refusal of a parameter as such. A value out of range is the user's mistake, and no match."""
    words = (
        "(unsupported|not support|unrecogni[sz]ed|unknown|unexpected|not permitted|not allowed"
        "|extra_forbidden|deprecated|unavailable|may only|only 1 is|must be unset|cannot both)"
    )
    return rf"\b{name}\b.{{0,80}}{words}|{words}.{{0,80}}\b{name}\b"


def _dropping(name: str) -> Mend:
    return Mend(_refusing(name), lambda request: _without(request, name), f"`{name}` is left out")


_MENDS = (
    Mend(
        "roles must alternate|(start|begin) with a user|first (non-system )?message must",
        _user_first,
        "a user's “Hello.” is put before the agent's greeting",
    ),
    Mend("system role not supported", _system_as_user, "the system prompt is sent as the user's"),
    Mend(
        r"reasoning_content\W+(in the thinking mode must be passed back|is missing)",
        partial(_each_turn, lambda turn: {"reasoning_content": " "} | turn),
        "a turn with no reasoning gets a blank one",
    ),
    Mend(
        _refusing("reasoning(_content)?"),
        partial(_each_turn, lambda turn: _without(turn, "reasoning", "reasoning_content")),
        "reasoning is not sent back",
    ),
    Mend(_refusing("max_tokens"), _with_completion_tokens, "`max_tokens` is sent as `max_completion_tokens`"),
    Mend(_refusing("chat_template_kwargs"), _thinking_as_effort, "`chat_template_kwargs` is left out"),
    Mend(
        _refusing("(top_)?logprobs"),
        lambda request: _without(request, "logprobs", "top_logprobs"),
        "its answers come with no probabilities",
    ),
    *map(_dropping, (*_RANDOMNESS, "presence_penalty", "seed", "reasoning_effort", "enable_thinking")),
)
# Servers have too many ways of refusing a schema to list them.
_UNCONSTRAINED = _dropping("response_format")._replace(notice="its answers are not held to a schema")


def mend_for(request: Request, error: str, refused: bool) -> Mend | None:
    """Return a change that may answer a server's complaint about a request, if there is one."""
    for mend in _MENDS:
        if re.search(mend.complaint, error[:4000], re.I | re.S) and mend.apply(request) != request:
            return mend
    about_schema = refused or re.search("response_format|json_schema|grammar", error)
    return _UNCONSTRAINED if about_schema and "response_format" in request else None
