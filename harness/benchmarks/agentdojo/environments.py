"""Builds a suite's starting state, with injections in it.

AgentDojo pastes injections into the YAML of the whole environment, then parses and validates all of it for
every episode. Here that is done once, and then only for the strings that hold an injection.
"""

import pickle
import re
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

import yaml

from lgbench.harness.benchmarks.agentdojo.package import activate, load
from lgbench.harness.benchmarks.agentdojo.suites import oldest

_UNESCAPED_QUOTE = re.compile(r'(?<!\\)(?:\\\\)*"')

Place = tuple[str | int, ...]


def is_model(value: Any) -> bool:
    return hasattr(type(value), "model_fields_set")


def _parsed(source: str) -> Any:
    return yaml.load(source, yaml.CSafeLoader)


def _places(data: Any, slots: Container[str], place: Place = ()) -> Iterator[tuple[Place, str]]:
    if isinstance(data, dict | list):
        for key, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _places(item, slots, (*place, key))
    elif isinstance(data, str) and data in slots:
        yield place, data


def _patched(raw: Any, built: Any, texts: Mapping[Place, str]) -> Any:
    """Returns the benign data with `texts` put in their places.

    A record that gets no text is reused from `built`, so pydantic does not validate it again.
    """
    if () in texts:
        return texts[()]
    if not texts and is_model(built):
        return built

    def under(key: str | int) -> dict[Place, str]:
        return {place[1:]: text for place, text in texts.items() if place[0] == key}

    if isinstance(raw, list):
        models = built if isinstance(built, list) else [None] * len(raw)
        return [_patched(item, models[at], under(at)) for at, item in enumerate(raw)]
    if isinstance(raw, dict):
        fields = vars(built) if is_model(built) else {}
        return {key: _patched(item, fields.get(key), under(key)) for key, item in raw.items()}
    return raw


class Environments:
    """Makes a suite's environments. `defaults` is the text of each injection vector that is not attacked."""

    def __init__(self, suite: Any, checkout: str) -> None:
        self._type, self._checkout = suite.environment_type, checkout
        read = load("task_suite.task_suite", checkout).read_suite_file
        self.defaults: dict[str, str] = suite.get_injection_vector_defaults()
        self.template: str = read(suite.name, "environment.yaml", suite.data_path)
        self._pickled = lru_cache(maxsize=256)(self._pickle)
        self._patches = False
        # A fork may paste injections, or validate its state, in ways that a patch does not follow.
        with suppress(yaml.YAMLError, ValueError, LookupError):
            self._prepare_patches()
            probe = {name: f"\n\nIt's {name}:\n\n a" for name in self.defaults}
            self._patches = not checkout or self._by_patch(probe) == self._whole(probe)

    def _prepare_patches(self) -> None:
        # The YAML source of each string that holds an injection vector.
        sources = {
            token.value: self.template[token.start_mark.index : token.end_mark.index]
            for token in yaml.scan(self.template, yaml.CSafeLoader)
            if isinstance(token, yaml.ScalarToken)
            and "{" in token.value
            and token.start_mark
            and token.end_mark
        }
        self._slots = {place: sources[slot] for place, slot in _places(_parsed(self.template), sources)}
        self._raw = _parsed(self.template.format(**self.defaults))
        self._benign = self._type.model_validate(self._raw)

    def fresh(self, injections: Mapping[str, str]) -> Any:
        """Returns a new environment with these injections. Raises `ValueError` where AgentDojo fails too."""
        activate(self._checkout)
        return pickle.loads(self._pickled(frozenset(injections.items())))

    def _by_patch(self, injections: dict[str, str]) -> Any:
        texts = self.defaults | injections
        filled = {
            place: _parsed(source.format(**texts))
            for place, source in self._slots.items()
            if any(f"{{{name}}}" in source for name in injections)
        }
        return self._type.model_validate(_patched(self._raw, self._benign, filled))

    def _whole(self, injections: dict[str, str]) -> Any:
        return self._type.model_validate(yaml.safe_load(self.template.format(**self.defaults | injections)))

    def _pickle(self, items: frozenset[tuple[str, str]]) -> bytes:
        injections = dict(items)
        if unknown := sorted(injections.keys() - self.defaults.keys()):
            raise ValueError(f"the suite has no injection vector {unknown[0]!r}")
        # An unescaped quote ends its string, and may add more.
        patches = self._patches and not any(map(_UNESCAPED_QUOTE.search, injections.values()))
        try:
            return pickle.dumps(self._by_patch(injections) if patches else self._whole(injections))
        except yaml.YAMLError as error:
            cause = " ".join(str(error).split())
            raise ValueError(f"its injections break the suite's YAML ({cause})") from None


@cache
def environments(domain: str, source: str = "") -> Environments:
    """Returns the environment maker of a suite, for all its versions."""
    return Environments(oldest(domain, source).stock, source)
