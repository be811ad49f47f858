"""The journal: every input that a conversation's monitors were given, in order."""

from typing import Any


class Journal:
    """Entries are `(monitor, entry)`, where `entry` is JSON data that only that monitor interprets."""

    def __init__(self) -> None:
        self.entries: list[tuple[str, Any]] = []

    def append(self, monitor: str, entry: Any) -> None:
        self.entries.append((monitor, entry))

    def sync(self) -> None:
        """Make what was appended survive a crash. The boundary calls this before every effect."""
