"""Builds a user's Lean file, which must define `policy : Policy`, into an engine of its own."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec

from lgbench.guards.engine import build, lookalikes, names, schemas, toolchain, vacuous, versions
from lgbench.guards.engine.advice import advised
from lgbench.guards.engine.protocol import Policy
from lgbench.guards.errors import UserError
from lgbench.guards.records import ToolSpec

_MODULE = "Custom"
_EXECUTABLE = '\n[[lean_exe]]\nname = "custom"\nroot = "CustomMain"\n'
_NOISE = ("trace:", "✖", "⚠", "error: Lean exited", "error: build failed", "Some required", "- Custom")
_MAIN = f"import Engine.Serve\nimport {_MODULE}\n\ndef main : IO UInt32 := LeanGuard.serve [policy]\n"
# The digests of the files whose names are known to be declared.
_sound: set[str] = set()
_lookalikes: dict[tuple[Path, str], lookalikes.Lookalikes] = {}


def is_file(policy: str) -> bool:
    return policy.endswith(".lean")


@dataclass(frozen=True)
class PolicyFile:
    path: Path
    text: str

    @classmethod
    def read(cls, path: str | Path) -> "PolicyFile":
        try:
            return cls(Path(path), Path(path).expanduser().read_text(encoding="utf-8-sig"))
        except (OSError, UnicodeDecodeError) as error:
            raise UserError(f"{path}: cannot be read as a policy in UTF-8 ({error}).") from None

    @cached_property
    def digest(self) -> str:
        """A hash of all that its executable is built from."""
        sources = f"{build.source_hash()}{versions.part(names.MODULE)}{self.text}"
        return hashlib.sha256(sources.encode()).hexdigest()[:24]

    @property
    def version(self) -> str:
        return versions.of_file(self.text)

    def executable(self) -> Path:
        return self._cached()[0]

    def used(self) -> names.Names:
        """Return the names that its policy uses."""
        return msgspec.json.decode(self._cached()[1].read_bytes(), type=names.Names)

    def check(self, policy: Policy, real: Mapping[str, ToolSpec]) -> None:
        """Raise `UserError` for an undeclared name, a vacuous condition or a misdescribed real tool."""
        faults = list(schemas.mismatches(policy, real))
        is_open = policy.other_tools or any(tool.parameters is None for tool in policy.tools)
        if (real and is_open) or self.digest not in _sound:
            used = self.used()
            faults += names.undeclared(policy, names.written_in(self.text, used), real)
            faults += vacuous.faults(policy, used)
            faults += lookalikes.faults(policy, used)
        if faults:
            raise UserError("\n".join(f"{self.path}: {fault}" for fault in dict.fromkeys(faults)))
        _sound.add(self.digest)

    def call_checks(self, policy: Policy) -> lookalikes.Lookalikes | None:
        """Return what must be checked in each call under this policy, or None if nothing must."""
        if (key := (self.path, self.digest)) not in _lookalikes:
            used = names.written_in(self.text, self.used())
            _lookalikes[key] = lookalikes.Lookalikes(policy, used, str(self.path))
        return _lookalikes[key] if _lookalikes[key].needed else None

    def _cached(self) -> list[Path]:
        return build.cached([self.digest, f"{self.digest}.json"], self._build, f"the policy {self.path}")

    @contextmanager
    def _build(self) -> Iterator[list[Path]]:
        with built([self], "custom", names.MODULE) as folder:
            try:
                (used,) = names.find(folder, _MODULE, "[_root_.policy]")
            except UserError as error:
                raise UserError(f"{self.path}: {error}") from None
            (listing := folder / ".lake" / "names.json").write_bytes(msgspec.json.encode(used))
            yield [folder / build.BINARIES / "custom", listing]


def module(number: int) -> str:
    """Return the name under which `built` compiles its file of this number."""
    return f"{_MODULE}{number or ''}"


@contextmanager
def built(files: Sequence[PolicyFile], *targets: str) -> Iterator[Path]:
    """Yield the workspace, with each file compiled, and the targets. Raises `UserError` if Lean fails."""
    with build.workspace() as folder:
        (folder / "CustomMain.lean").write_text(_MAIN, encoding="utf-8")
        with (folder / "lakefile.toml").open("a", encoding="utf-8") as lakefile:
            lakefile.writelines(f'\n[[lean_lib]]\nname = "{module(n)}"\n' for n in range(len(files)))
            lakefile.write(_EXECUTABLE)
        for number, file in enumerate(files):
            (folder / f"{module(number)}.lean").write_text(file.text, encoding="utf-8")
            done = toolchain.run(*build.COMMAND, module(number), *targets, cwd=folder)
            if re.search(r"^error: CustomMain\.lean", done.stdout, re.MULTILINE):
                raise UserError(
                    f"{file.path}: define `policy : Policy` outside any namespace, and no `main`."
                )
            if done.returncode or re.search("declaration uses .sorry", done.stdout):
                lines = done.stdout.replace(f"{module(number)}.lean", str(file.path)).splitlines()
                messages = [line for line in lines if not line.startswith(_NOISE)]
                raise UserError("\n".join([f"{file.path} does not build.", *advised(messages, file.text)]))
        yield folder
