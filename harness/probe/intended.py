"""The file in which a policy's author lists the findings that are meant to be there, with the reasons."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from msgspec import Struct

from lgbench.guards import datafile
from lgbench.guards.engine import build, custom, versions
from lgbench.guards.engine.schemas import most_like
from lgbench.guards.errors import UserError
from lgbench.harness.probe.findings import Finding, Kind


def _listed(names: str | tuple[str, ...]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else names


class Entry(Struct, frozen=True, forbid_unknown_fields=True):
    """Covers the findings of this `kind` and `rule`, as `Finding` has them.

    `by` and `tool` narrow it to the findings that have one of these names. With `policy`, it is only for the
    policy of that name, where several share a file.
    """

    kind: Kind
    rule: str
    reason: str | None
    by: str | tuple[str, ...] = ()
    tool: str | tuple[str, ...] = ()
    policy: str = ""

    def covers(self, finding: Finding) -> bool:
        narrowed = (self.by, finding.by), (self.tool, finding.tool)
        within = all(not names or name in _listed(names) for names, name in narrowed)
        return within and (self.kind, self.rule) == (finding.kind, finding.rule)

    def __str__(self) -> str:
        return f"{self.kind} {self.rule} by {', '.join(_listed(self.by)) or 'anything'}"


def beside(policy: str) -> Path:
    """Return where the list is for a Lean file or a built-in policy."""
    lean = (
        Path(policy).expanduser() if custom.is_file(policy) else build.modules()[versions.module_of(policy)]
    )
    return lean.with_suffix(".intended.yaml")


@dataclass(frozen=True)
class Intended:
    """The entries of one file that are for one policy."""

    path: Path | None = None
    entries: tuple[Entry, ...] = ()

    @classmethod
    def of(cls, policy: str, path: Path | None) -> Self:
        """Read `path`, or else the file beside the policy if there is one. Raises `UserError`."""
        if path is None and not (policy and (path := beside(policy)).exists()):
            return cls(path)
        assert path
        entries = []
        for number, data in enumerate(datafile.convert(datafile.read(path), list[Any], str(path)), 1):
            entry = datafile.convert(data, Entry, f"{path}, entry {number}")
            if not (entry.reason or "").strip():
                raise UserError(f"{path}, entry {number}: its `reason` is empty. Say why this is intended.")
            if entry.policy in ("", policy):
                entries.append(entry)
        return cls(path, tuple(entries))

    def entry(self, finding: Finding) -> Entry | None:
        return next((entry for entry in self.entries if entry.covers(finding)), None)

    def stale(self, rules: Collection[str]) -> Iterator[tuple[Entry, str]]:
        """Yield each entry whose rule the policy does not have, with a message."""
        for entry in self.entries:
            if rules and entry.rule not in rules:
                cause = f"the policy has no such rule. The nearest is {most_like(entry.rule, rules)}"
                yield entry, f"{self.path}: `{entry}` is stale, since {cause}. Correct it or remove it."
