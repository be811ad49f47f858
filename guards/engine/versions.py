"""The version of a policy, which is part of an episode's identity.

It hashes the policy's own modules and those that decide and explain a call. Comments, the other policies and
the server are left out, so editing them plays no episode again.
"""

import hashlib
import re
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path

from lgbench.guards.engine import build
from lgbench.guards.engine.toolchain import PROJECT

_ENGINE = "Engine.Wire"
# Only comments that begin a line are found, since a string may hold the same characters.
_COMMENT = re.compile(r"^[ \t]*(?:--[^\n]*|/-.*?-/)", re.MULTILINE | re.DOTALL)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]


_modules = cache(build.modules)


@cache
def part(module: str, project: Path = PROJECT) -> str:
    """Hash a module and all that it imports, without comments and empty lines."""
    known = _modules(project)
    names = sorted(build.closure([module], known) & known.keys())
    texts = (_COMMENT.sub("", known[name].read_text(encoding="utf-8")) for name in names)
    return _hash("\n".join(line for text in texts for line in text.splitlines() if line.strip()))


def _version(modules: Iterable[str], project: Path) -> str:
    return _hash(" ".join(part(module, project) for module in sorted({_ENGINE, *modules})))


def module_of(name: str, project: Path = PROJECT) -> str:
    """Return the module of a built-in policy, which is named after the first word of its name."""
    ending = "." + re.split("[/-]", name)[0].title()
    found = (each for each in _modules(project) if each.startswith("Policies.") and each.endswith(ending))
    return min(found, key=len, default="Policies.All")


@cache
def of_built_in(name: str, project: Path = PROJECT) -> str:
    """Return the version of a built-in policy."""
    return _version([module_of(name, project)], project)


@lru_cache
def of_file(text: str) -> str:
    """Return the version of a user's policy, from the text of its file."""
    return _hash(_version(build.imports(text), PROJECT) + text)
