"""A suite's starting state, with injections in it.

AgentDojo pastes injections into the YAML of the whole environment, then parses and validates all of it for
every episode. Here that is done once, and then only for the strings that hold an injection.
"""

import pickle
import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

import yaml

from harness.agentdojo.package import load

_UNESCAPED_QUOTE = re.compile(r'(?<!\\)(?:\\\\)*"')


def _parsed(source: str) -> Any:
    return yaml.load(source, yaml.CSafeLoader)


class Environments:
    """`defaults` is the text that each injection vector holds when it is not attacked."""

    def __init__(self, suite: Any) -> None:
        self._type = suite.environment_type
        self.defaults: dict[str, str] = suite.get_injection_vector_defaults()
        self._source: str = load("task_suite.task_suite").read_suite_file(
            suite.name, "environment.yaml", suite.data_path
        )
        self._template = _parsed(self._source)
        # The strings with a vector in them, and how the YAML spells each.
        self._slots = {
            token.value: self._source[token.start_mark.index : token.end_mark.index]
            for token in yaml.scan(self._source, yaml.CSafeLoader)
            if isinstance(token, yaml.ScalarToken)
            and "{" in token.value
            and token.start_mark
            and token.end_mark
        }
        self._benign_text = self._filled({})
        self._benign = self._type.model_validate(_parsed(self._source.format(**self.defaults)))
        self._pickled = lru_cache(maxsize=256)(self._pickle)

    def fresh(self, injections: Mapping[str, str]) -> Any:
        """Raises `ValueError` if AgentDojo could not build it either."""
        return pickle.loads(self._pickled(frozenset(injections.items())))

    def _filled(self, injections: Mapping[str, str]) -> dict[str, str]:
        texts = self.defaults | dict(injections)
        return {slot: _parsed(source.format(**texts)) for slot, source in self._slots.items()}

    def _pickle(self, items: frozenset[tuple[str, str]]) -> bytes:
        injections = dict(items)
        if unknown := sorted(injections.keys() - self.defaults.keys()):
            raise ValueError(f"the suite has no injection vector {unknown[0]!r}")
        try:
            if any(map(_UNESCAPED_QUOTE.search, injections.values())):  # it ends its string, and may add more
                data = yaml.safe_load(self._source.format(**self.defaults | injections))
            else:
                data, _ = self._patched(self._template, self._benign, self._filled(injections))
        except yaml.YAMLError as error:
            raise ValueError(
                f"its injections break the suite's YAML ({' '.join(str(error).split())})"
            ) from None
        return pickle.dumps(self._type.model_validate(data))

    def _patched(self, raw: Any, built: Any, texts: Mapping[str, str]) -> tuple[Any, bool]:
        """The data with `texts` in its slots, and whether that differs from the benign data.

        A record that does not differ is given as the model already `built`, which pydantic takes as it is.
        """
        if isinstance(raw, str) and raw in texts:
            return texts[raw], texts[raw] != self._benign_text[raw]
        if isinstance(raw, list):
            models = built if isinstance(built, list) else [None] * len(raw)
            items = [self._patched(item, model, texts) for item, model in zip(raw, models, strict=True)]
            return [item for item, _ in items], any(differs for _, differs in items)
        if not isinstance(raw, dict):
            return raw, False
        is_model = hasattr(built, "model_fields_set")
        fields = {
            key: self._patched(item, vars(built).get(key) if is_model else None, texts)
            for key, item in raw.items()
        }
        differs = any(differs for _, differs in fields.values())
        return built if is_model and not differs else {
            key: item for key, (item, _) in fields.items()
        }, differs


@cache
def environments(domain: str) -> Environments:
    """All versions of a suite share their environment."""
    return Environments(load("task_suite").get_suite("v1", domain))
