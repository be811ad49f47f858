"""Finding and parsing the files that users point us at."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Document:
    """A parsed JSON file. `source` names it for users; `path` is its file, or the archive that holds it."""

    source: str
    path: Path
    data: Any
