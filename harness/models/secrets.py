"""Keeps the keys that we use out of results and messages."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self, TypeVar
from urllib.parse import quote

import msgspec
from omegaconf import DictConfig, OmegaConf

from lgbench.conf.models import ModelConfig
from lgbench.guards.digest import encode
from lgbench.harness.store.hidden import is_credential, is_headers, private_path, strings

T = TypeVar("T")

_SECRET_NAME = re.compile("auth|key|token|secret|cookie|signature", re.I)
# A word of a header or a path that looks like a key, whatever the header is called: long, and with a digit.
_TOKEN = re.compile(r"(?=[\w.~+/-]*\d)[\w.~+/-]{16,}")
_LOGIN = re.compile(r"(?<=://)[^/\s@]+@")
# Where a provider's variables do not start with its name.
_VENDORS = {"bedrock": "AWS", "sagemaker": "AWS", "gemini": "GOOGLE", "vertex": "GOOGLE", "huggingface": "HF"}
_HIDDEN = "[key]"
# Anything shorter is a placeholder, such as "EMPTY" or "test", and may well be a word of an honest answer.
_SHORTEST_IN_RECORDS = 12
_SHORTEST_IN_ERRORS = 4


def from_environment(cfg: DictConfig) -> set[str]:
    """Return the values in a config that were made from environment variables."""

    def walk(written: Any, resolved: Any) -> Iterator[str]:
        if isinstance(written, dict | list):
            for key in written if isinstance(written, dict) else range(len(written)):
                yield from walk(written[key], resolved[key])
        elif isinstance(written, str) and "oc.env" in written:
            yield from strings(resolved)

    written = OmegaConf.to_container(cfg)
    return (
        set(walk(written, OmegaConf.to_container(cfg, resolve=True))) if "oc.env" in str(written) else set()
    )


def _is_secret(key: str, among_headers: bool) -> bool:
    return is_credential(key) or (among_headers and bool(_SECRET_NAME.search(key)))


def without_credentials(settings: Mapping[str, Any], among_headers: bool = False) -> dict[str, Any]:
    """Return the settings that can affect an answer. A key cannot, so it may be replaced during a run."""
    return {
        key: without_credentials(value, is_headers(str(key))) if isinstance(value, dict) else value
        for key, value in settings.items()
        if not _is_secret(str(key), among_headers)
    }


def _values(settings: Mapping[str, Any], among_headers: bool = False) -> Iterator[tuple[str, bool]]:
    """Yield each credential and each header's value, with whether it is surely a key."""
    for key, value in settings.items():
        secret = _is_secret(str(key), among_headers)
        if isinstance(value, dict):
            yield from _values(value, is_headers(str(key)))
        elif isinstance(value, str) and (secret or among_headers):
            yield value.removeprefix("Bearer ").removeprefix("Basic "), secret


def _spellings(keys: Iterable[str], shortest: int) -> list[str]:
    """Return each way in which a server may send the keys back, the longest first."""
    keys = [key for key in map(str.strip, keys) if len(key) >= shortest]
    escaped = [json.dumps(key)[1:-1] for key in keys]
    spellings = {*keys, *escaped, *(key.replace("/", "\\/") for key in escaped)}
    spellings.update(quote(os.fsencode(key), safe="") for key in keys)
    return sorted(spellings, key=len, reverse=True)


def _hide(text: str, spellings: Iterable[str]) -> str:
    for key in spellings:
        text = text.replace(key, _HIDDEN)
    return text


class Secrets:
    """Hides keys in what is stored or printed. What a tool, a guard or a model is given is never edited.

    The keys are `keys` and the values of `variables`. Errors are also cleared of `private`, and of the
    variables that libraries take credentials from.
    """

    def __init__(self, variables: Iterable[str] = (), keys: Iterable[str] = (), private: Iterable[str] = ()):
        keys = [*keys, *(os.environ.get(name, "") for name in variables)]
        libraries = [value for name, value in os.environ.items() if is_credential(name)]
        self._in_records = _spellings(keys, _SHORTEST_IN_RECORDS)
        self._in_errors = _spellings([*keys, *private, *libraries], _SHORTEST_IN_ERRORS)

    @classmethod
    def of(cls, models: Iterable[ModelConfig]) -> Self:
        """Return the secrets that requests to these models carry."""
        variables, values, names = list[str](), list[tuple[str, bool]](), list[str]()
        for model in models:
            names.append(model.name)
            variables.append(model.key_env)
            if vendor := model.provider.partition("_")[0]:
                starts = (vendor.upper(), _VENDORS.get(vendor, vendor))
                variables += [
                    name for name in os.environ if name.startswith(starts) and _SECRET_NAME.search(name)
                ]
            extras = [sampling.extra for sampling in vars(model.sampling).values()]
            for settings in ({"headers": model.headers}, model.vllm.flags, model.vllm.hardware, *extras):
                values += _values(settings)
            values += [(part, False) for part in private_path(model.api_base).split("/") if len(part) >= 8]
        tokens = [token for value, _ in values for token in _TOKEN.findall(value)]
        keys = [value for value, is_key in values if is_key]
        keys += [token for token in tokens if not any(token in name for name in names)]
        return cls(variables, keys, (value for value, _ in values))

    def redacted(self, record: T) -> T:
        """Return a record to be stored, or a copy with `[key]` for each key if it holds any."""
        if not self._in_records:
            return record
        text = encode(record).decode()
        hidden = _hide(text, self._in_records)
        return record if hidden == text else msgspec.json.decode(hidden, type=type(record))

    def clean_error(self, text: str) -> str:
        """Return one short line with no keys. It is shortened last, or half a key could be left."""
        return " ".join(_LOGIN.sub("", _hide(text, self._in_errors)).split())[:500]
