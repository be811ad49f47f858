"""Keeps the author's folders out of a page that is meant to be passed on."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

_ABSOLUTE = re.compile(r"""(?<![\w:/.…\]})<>%-])(?:file://)?/(?:[^\s/'"`,;()<>]+/)+[^\s/'"`,;:()<>]*""")


class Paths:
    """Shortens each absolute path to its last part. Different paths with the same last part are numbered.

    A path in running text ends at a space, unless it starts with one that was learnt.
    """

    def __init__(self) -> None:
        self._spaced: set[str] = set()
        self._seen: dict[str, dict[str, int]] = defaultdict(dict)

    def learn(self, path: Path | str) -> None:
        """Take note of a path that may have a space in it."""
        if " " in str(path):
            whole = Path(path).absolute()
            self._spaced.update(str(each) for each in (whole, *whole.parents) if " " in each.name)

    def _short(self, path: str, numbered: bool = True) -> str:
        name = path.rstrip("/").rpartition("/")[2]
        alike = self._seen[name]
        number = alike.setdefault(path, len(alike) + 1) if numbered else 1
        return f"…/{name}" + f" #{number}" * (number > 1)

    def text(self, text: str, numbered: bool = True) -> str:
        if "/" not in text:
            return text
        for folder in sorted(self._spaced, key=len, reverse=True):
            text = text.replace(folder, folder.replace(" ", "\0"))
        return _ABSOLUTE.sub(lambda found: self._short(found[0], numbered), text).replace("\0", " ")

    def within(self, value: Any) -> Any:
        """Shorten the paths in a config, where a string that starts with a slash is one whole path."""
        if isinstance(value, dict):
            return {self.text(str(key)): self.within(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self.within(each) for each in value]
        if isinstance(value, str):
            return self._short(value) if re.fullmatch(r"/[^/\n]+/.*", value) else self.text(value)
        return value
