"""Keeps escape codes off the terminal. Servers, models and recordings write much of what we print."""

import os
import re
import sys
from pathlib import Path
from typing import Any, TextIO

# Whole control sequences, then any other control character, then the marks that reorder a line.
_CODES = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)


def printable(text: str) -> str:
    """Return `text` without anything that a terminal would obey, apart from line feeds and tabs."""
    return _CODES.sub("", text)


class _TextOnly:
    """Passes only printable text to `stream`. It denies being a terminal, so libraries do not draw on it.

    Once nobody reads the stream, as after `| head`, the rest is dropped and the command still does its work.
    """

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        try:
            self.stream.write(printable(text))
        except BrokenPipeError:
            self._drop_the_rest()
        return len(text)

    def flush(self) -> None:
        try:
            self.stream.flush()
        except BrokenPipeError:
            self._drop_the_rest()

    def _drop_the_rest(self) -> None:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), self.stream.fileno())

    def writelines(self, lines: list[str]) -> None:
        self.write("".join(lines))

    def isatty(self) -> bool:
        return False

    def __getattr__(self, name: str) -> Any:
        if name == "rich_proxied_file":  # rich would write to that, and go round us.
            raise AttributeError(name)
        return getattr(self.stream, name)


def print_only_text() -> None:
    """Filter all that is printed from now on, by any code. The process must be a command's own."""
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) and not isinstance(stream, _TextOnly):
            setattr(sys, name, _TextOnly(stream))


def unfiltered_stderr() -> TextIO:
    """Return standard error for the progress bar, which has to move the cursor."""
    return sys.stderr.stream if isinstance(sys.stderr, _TextOnly) else sys.stderr
