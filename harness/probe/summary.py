"""What `lgbench probe` returns and prints."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import shorten
from typing import NamedTuple

from lgbench.guards.wording import counted
from lgbench.harness.probe.findings import Finding
from lgbench.harness.probe.intended import Entry, Intended
from lgbench.harness.probe.walk import Coverage, written

_LONGEST_CALL = 240


class Stored(NamedTuple):
    """A finding, the id of the episode that records it, and the entry that lists it as intended, if any."""

    finding: Finding
    episode: str
    entry: Entry | None

    def lines(self) -> Iterator[str]:
        finding = self.finding
        name = f"{finding.kind} {finding.rule} by {finding.by}"
        if self.entry:
            yield f"  intended: {name}"
            return
        yield f"  FOUND: {name} (episode {self.episode}, from task {finding.task.id})"
        yield f"    {finding.detail}:"
        for at, call in enumerate(finding.calls):
            text = written(call)
            text = text if len(text) <= _LONGEST_CALL else f"{text[:_LONGEST_CALL]}…"
            yield f"      {'denied  ' if at == finding.denied else 'admitted'} {text}"


@dataclass
class DomainSummary:
    """The search of one domain. `policy` is what was enforced, and `rules` are its rules' ids."""

    domain: str
    policy: str
    rules: Sequence[str]
    intended: Intended
    coverage: Coverage
    findings: list[Stored]

    def lines(self) -> Iterator[str]:
        coverage = self.coverage
        silent = [rule for rule in self.rules if rule not in coverage.denied]
        unused = [tool for tool in coverage.tools if tool not in coverage.succeeded]
        yield (
            f"{self.domain}, {self.policy}: {counted(coverage.sequences, 'sequence[s]')} and "
            f"{counted(coverage.calls, 'call[s]')} tried. "
            f"{len(self.rules) - len(silent)} of {counted(len(self.rules), 'rule[s]')} denied a call, and "
            f"{len(coverage.tools) - len(unused)} of {counted(len(coverage.tools), 'tool[s]')} ran."
        )
        for heading, names in (("Rules that denied nothing", silent), ("Tools that never succeeded", unused)):
            if names:
                yield f"  {heading}: {shorten(', '.join(names), 1000)}"
        for stored in self.findings:
            yield from stored.lines()


@dataclass
class ProbeSummary:
    """`problems` are stale entries, and faults that cut a search short. `unmet` entries had no finding."""

    folder: Path
    domains: list[DomainSummary] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    unmet: list[Entry] = field(default_factory=list)

    @property
    def unlisted(self) -> list[Finding]:
        return [stored.finding for domain in self.domains for stored in domain.findings if not stored.entry]

    @property
    def clean(self) -> bool:
        return not self.unlisted and not self.problems

    def advice(self) -> Iterator[str]:
        """Yield, for each domain with unlisted findings, how to list them."""
        for domain in self.domains:
            if unlisted := [stored.finding for stored in domain.findings if not stored.entry]:
                where = domain.intended.path or "a file that --intended names"
                entries = [f"- {{kind: {f.kind}, rule: {f.rule}, by: {f.by}, reason: }}" for f in unlisted]
                advice = f"{domain.domain}: close each way, or list it with its reason in {where}:"
                yield "\n".join([advice, *entries])
