"""Sends one request, either straight to an OpenAI-compatible server or through litellm to a provider."""

import json
import logging
import os
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Protocol
from urllib.parse import urlsplit

from lgbench.conf.models import ModelConfig
from lgbench.guards.answers import json_answer
from lgbench.guards.digest import encode
from lgbench.guards.errors import UserError
from lgbench.harness.models.faults import LOST, UNREACHABLE
from lgbench.harness.models.wire import BROKEN_OFF, MALFORMED_CALL
from lgbench.harness.support.imports import keep_litellm_offline

MAX_ANSWER = 16 << 20
# `Load` decides when to give up on a request, since it knows whether that one is only queued.
_NO_TIMEOUT = 7 * 86400.0
# litellm uses its OpenAI client for these providers, and for these models whoever provides them.
_OPENAI_CLIENTS = ("openai", "custom_openai", "aiohttp_openai", "text-completion-openai")
_OPENAI_FINE_TUNE = re.compile("ft:(gpt|babbage|davinci)")


@dataclass
class Reply:
    status: int
    body: str
    headers: Mapping[str, str] = field(default_factory=dict)
    cost: float = 0.0


class Transport(Protocol):
    async def send(self, request: dict[str, Any]) -> Reply: ...

    async def close(self) -> None: ...


def key_of(model: ModelConfig) -> str:
    key = os.environ.get(model.key_env, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise UserError(f"{model.key_env} holds a character that no key has. Set it again.")
    return key


def is_local(address: str) -> bool:
    return urlsplit(address).hostname in ("localhost", "127.0.0.1", "::1", "0.0.0.0")


def _split_headers(model: ModelConfig, request: dict[str, Any]) -> tuple[dict[str, str], dict[str, Any]]:
    """Return a request's own headers, which a role may add to under litellm's names, and its body."""
    body = dict(request)
    headers = model.headers | (body.pop("headers", None) or {}) | (body.pop("extra_headers", None) or {})
    for name, value in headers.items():
        if not f"{name}{value}".strip().isprintable():
            raise UserError(f"The header {name!r} of {model.name} holds a character that no header has.")
    return {name: str(value).strip() for name, value in headers.items()}, body


class Direct:
    """Talks to an OpenAI-compatible server. litellm would cost more CPU than all the rest of a sweep."""

    def __init__(self, model: ModelConfig) -> None:
        from urllib.request import getproxies, proxy_bypass

        import aiohttp

        self._model = model
        self._base = model.api_base.rstrip("/").removesuffix("/chat/completions")
        url, key = urlsplit(self._base), key_of(model)
        unproxied = is_local(self._base) or proxy_bypass(url.netloc)
        self._proxy = None if unproxied else getproxies().get(url.scheme)
        self._session = aiohttp.ClientSession(
            headers={"Content-Type": "application/json"}
            | ({"Authorization": f"Bearer {key}"} if key else {}),
            # vLLM and llama.cpp drop a connection that idles for five seconds.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4),
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=20),
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def send(self, request: dict[str, Any]) -> Reply:
        headers, body = _split_headers(self._model, request)
        return await self._request("POST", f"{self._base}/chat/completions", headers, encode(body))

    async def get(self, path: str) -> Reply:
        """Fetch a page under the address or, if `path` starts with a slash, beside its /v1."""
        url = f"{self._base.removesuffix('/v1')}{path}" if path.startswith("/") else f"{self._base}/{path}"
        return await self._request(
            "GET", url, _split_headers(self._model, self._model.sampling.agent.extra)[0]
        )

    async def _request(
        self, method: str, url: str, headers: dict[str, str], data: bytes | None = None
    ) -> Reply:
        import aiohttp

        try:
            async with self._session.request(
                method, url, data=data, headers=headers, proxy=self._proxy, allow_redirects=False
            ) as response:
                body = bytearray()
                async for chunk in response.content.iter_any():
                    body += chunk
                    if len(body) > MAX_ANSWER:
                        return Reply(LOST, f"the answer is over the limit of {MAX_ANSWER >> 20} MiB")
                return Reply(response.status, body.decode("utf-8-sig", "replace"), response.headers)
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            return Reply(UNREACHABLE, str(error))
        except (aiohttp.ClientError, OSError) as error:
            return Reply(LOST, str(error) or type(error).__name__)

    async def close(self) -> None:
        await self._session.close()


class _OnlyOnce(logging.Filter):
    """litellm repeats some warnings with every request."""

    def __init__(self) -> None:
        super().__init__()
        self._counts: Counter[tuple[str, int]] = Counter()

    def filter(self, record: logging.LogRecord) -> bool:
        self._counts[record.pathname, record.lineno] += 1
        return record.levelno != logging.WARNING or self._counts[record.pathname, record.lineno] == 1


@cache
def _litellm() -> Any:
    keep_litellm_offline()
    import litellm

    # These two cannot be set for one request. The Python API makes requests only in its worker process.
    litellm.disable_hf_tokenizer_download = True
    litellm.suppress_debug_info = True
    litellm.verbose_logger.addFilter(_OnlyOnce())
    return litellm


def _hosted_key(model: ModelConfig) -> str | None:
    """The key for a request. None lets litellm find the provider's credentials.

    litellm serves many providers with its OpenAI client, which sends OPENAI_API_KEY if it is given no key.
    These get their own key, or else a placeholder.
    """
    litellm, provider = _litellm(), model.provider
    clients = {*litellm.openai_compatible_providers, *_OPENAI_CLIENTS} - {"azure_ai"}
    if (key := key_of(model)) or not (provider in clients or _OPENAI_FINE_TUNE.search(model.name)):
        return key or None
    _, _, own, _ = litellm.get_llm_provider(f"{provider}/{model.name}", provider, model.api_base or None)
    return own or "missing"


def _keeps_reasoning_apart(model: ModelConfig) -> bool:
    """Whether this is a reasoning model of OpenAI's own, which gives its reasoning only to /responses."""
    elsewhere = model.api_base or os.environ.get("OPENAI_BASE_URL") or os.environ.get("OPENAI_API_BASE")
    own = model.provider == "openai" and (not elsewhere or urlsplit(elsewhere).hostname == "api.openai.com")
    return own and bool(_litellm().supports_reasoning(model.name, "openai"))


def _as_sent(answer: dict[str, Any], original: object) -> dict[str, Any]:
    """Put back what litellm hides of the `original` response. It calls any odd finish reason `stop`."""
    sent = (json_answer(original) if isinstance(original, str) else None) or {}
    for choice in answer["choices"][:1]:
        others = choice.get("provider_specific_fields") or {}
        native = str(others.get("native_finish_reason")).lower()
        choice["error"] = others.get("error")
        if native in (*BROKEN_OFF, MALFORMED_CALL):
            choice["finish_reason"] = native
        match sent:
            case {"choices": [dict(first), *_]} if not first.get("finish_reason"):
                choice["finish_reason"] = None
    return answer | {"model": sent.get("model") or sent.get("modelVersion"), "error": sent.get("error")}


def _described(error: BaseException) -> str:
    """litellm loses the server's words if its `error` is text and no object, as TGI's and Ollama's are."""
    text, cause = f"{type(error).__name__}: {error}", error.__context__
    while cause and not isinstance(getattr(cause, "body", None), str):
        cause = cause.__context__
    body = getattr(cause, "body", "")
    return text if body in text else f"{text} {body}"


class Hosted:
    """Calls a provider through litellm."""

    def __init__(self, model: ModelConfig) -> None:
        self._litellm, self._model = _litellm(), model
        # Importing Sierra's τ² makes all requests share one client, which the first job's end would close.
        self._litellm.aclient_session = None
        if model.provider not in self._litellm.provider_list:
            raise UserError(
                f"litellm has no provider called {model.provider!r}. Give one such as openai or anthropic."
            )
        self._by_responses = model.name.startswith("responses/") or _keeps_reasoning_apart(model)
        self._options = {
            "custom_llm_provider": model.provider,
            "api_base": model.api_base or None,
            "api_key": _hosted_key(model),
            "timeout": _NO_TIMEOUT,
            "max_retries": 0,
            "drop_params": True,
            "caching": False,
        }

    def _arguments(self, request: dict[str, Any]) -> dict[str, Any]:
        headers, arguments = _split_headers(self._model, request)
        provider, name = self._model.provider, self._model.name
        if headers:
            arguments["extra_headers"] = headers
        if self._by_responses and "tools" in request:
            name = f"responses/{name.removeprefix('responses/')}"
            stateless = {"include": ["reasoning.encrypted_content"], "store": False}
            arguments["extra_body"] = stateless | arguments.get("extra_body", {})
        # litellm cannot tell that these models think, and would drop the setting.
        if (setting := {"azure": "reasoning_effort", "moonshot": "thinking"}.get(provider)) in request:
            arguments.setdefault("allowed_openai_params", [setting])
        return arguments | self._options | {"model": f"{provider}/{name}"}

    async def send(self, request: dict[str, Any]) -> Reply:
        arguments, originals = self._arguments(request), [None]
        try:
            answer = await self._litellm.acompletion(
                **arguments, logger_fn=lambda details: originals.append(details.get("original_response"))
            )
        except Exception as error:
            if getattr(error, "status_code", None) == 422 and json_answer(original := str(originals[-1])):
                return Reply(200, original)  # litellm's status for a 200 that holds an error with no code.
            headers = getattr(error, "litellm_response_headers", None) or {}
            return Reply(getattr(error, "status_code", None) or LOST, _described(error), headers)
        body = json.dumps(_as_sent(json.loads(answer.model_dump_json()), originals[-1]))
        return Reply(200, body, cost=answer._hidden_params.get("response_cost") or 0.0)

    async def close(self) -> None:
        await self._litellm.close_litellm_async_clients()
        # litellm would give a closed client to a later event loop that happens to get this one's address.
        self._litellm.in_memory_llm_clients_cache.flush_cache()
