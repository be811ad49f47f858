"""Builds the engine, once for each version of its sources."""

import hashlib
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from pathlib import Path

from lgbench.guards.engine import toolchain
from lgbench.guards.engine.cache import trim, use
from lgbench.guards.engine.toolchain import PROJECT
from lgbench.guards.errors import UserError

BUNDLED = Path(__file__).resolve().parent / "bin" / "engine"
SETTINGS = ("lakefile.toml", "lake-manifest.json", "lean-toolchain")
BINARIES = ".lake/build/bin"
COMMAND = ("lake", "build", "--quiet", "--log-level=warning")
_IMPORT = re.compile(r"^import (\S+)", re.MULTILINE)


def modules(project: Path = PROJECT) -> dict[str, Path]:
    """Return every Lean file of a project, by module name."""
    tops = [path for path in project.iterdir() if not path.name.startswith(".")]
    paths = [path for top in tops for path in (top, *top.rglob("*.lean")) if path.suffix == ".lean"]
    return {".".join(path.relative_to(project).with_suffix("").parts): path for path in sorted(paths)}


def imports(text: str) -> list[str]:
    return _IMPORT.findall(text)


def closure(roots: Iterable[str], known: Mapping[str, Path]) -> set[str]:
    """Return `roots` and everything that they import. Only the imports of `known` modules are followed."""
    found, waiting = set(), list(roots)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += imports(known[name].read_text(encoding="utf-8")) if name in known else []
    return found


@cache
def source_hash() -> str:
    """Hash every file that the executable is built from."""
    known, digest = modules(), hashlib.sha256()
    sources = [known[name] for name in closure(["Main"], known) if name in known]
    for path in sorted([*sources, *(PROJECT / name for name in SETTINGS)]):
        text = path.read_text(encoding="utf-8")
        digest.update(f"{path.relative_to(PROJECT).as_posix()}\0{text}\0".encode())
    return digest.hexdigest()[:24]


@contextmanager
def workspace() -> Iterator[Path]:
    """Lock and yield a copy of the Lean project. It stays in the cache, so Lake rebuilds only changes."""
    with toolchain.locked("workspace") as folder:
        folder.mkdir(exist_ok=True)
        sources = modules()
        for name, path in modules(folder).items():
            if name not in sources:
                path.unlink()
        for source in [*sources.values(), *(PROJECT / name for name in SETTINGS)]:
            copy = folder / source.relative_to(PROJECT)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
        yield folder


def lake_build(folder: Path, *targets: str) -> str:
    """Build the targets, and return Lean's warnings."""
    done = toolchain.run(*COMMAND, *targets, cwd=folder)
    if done.returncode:
        messages = [line for line in done.stdout.splitlines() if not line.startswith("trace:")]
        raise UserError("\n".join([f"{PROJECT}: the Lean build failed.", *messages]))
    return done.stdout


@contextmanager
def built(*targets: str) -> Iterator[Path]:
    """Yield the workspace, with these targets built."""
    with workspace() as folder:
        lake_build(folder, *targets)
        yield folder


def cached(
    names: Sequence[str], make: Callable[[], AbstractContextManager[Sequence[Path]]], what: str
) -> list[Path]:
    """Return the cached files of these names. If one is missing, copy those that `make` yields."""
    folder = toolchain.cache_folder() / "engines"
    kept = [folder / name for name in names]
    if not use(*kept):
        print(f"Building {what} (once for each version).", file=sys.stderr)
        with make() as files:
            folder.mkdir(exist_ok=True)
            for file, copy in zip(files, kept, strict=True):
                shutil.copy(file, draft := copy.with_suffix(".draft"))
                draft.replace(copy)
        trim(folder)
    return kept


@contextmanager
def _engine() -> Iterator[list[Path]]:
    with built("engine") as folder:
        yield [folder / BINARIES / "engine"]


def executable() -> Path:
    """Return the engine that the wheel includes, or else one built from the sources."""
    return BUNDLED if BUNDLED.exists() else cached([source_hash()], _engine, "the Lean engine")[0]
