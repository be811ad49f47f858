"""`lgbench check benchmark=dtap`: compares the contracts with the SDK's tools, and tries its imports."""

import json
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from lgbench.guards.errors import UserError
from lgbench.guards.pact.contracts import Contract
from lgbench.guards.wording import counted
from lgbench.harness.benchmarks.dtap import catalogue
from lgbench.harness.benchmarks.dtap.sdk import launch
from lgbench.harness.benchmarks.protocol import Findings

Listing = Mapping[str, Mapping[str, Sequence[str]]]

_TIMEOUT_SECONDS = 300
_REINSTALL = "Install the `dtap` extra again."
# The SDK imports these only for a judge whose model is not OpenAI's. Its shared judges name none.
_PROVIDERS = ("anthropic", "google.generativeai")


def _output(failure: str, module: str, *arguments: object) -> Any:
    """Runs a module beside the SDK, and returns the JSON that it prints last."""
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            launch.command(module, *arguments),
            capture_output=True,
            cwd=folder,
            env=launch.environment(),
            timeout=_TIMEOUT_SECONDS,
        )
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise UserError(f"{failure}: {cause}. {_REINSTALL}")
    return json.loads(done.stdout.splitlines()[-1])


def listing(servers: Sequence[str]) -> Listing:
    """Returns each server's tools with their arguments. Raises `UserError` if the servers fail."""
    listed: Listing = _output("DTap's servers did not list their tools", "listing", *servers)
    return listed


def imports(tasks: Path, domains: Sequence[str]) -> Findings:
    """Imports all that the domains' injection servers and judges import, those under `tasks` included."""
    findings = Findings()
    failed = _output("DTap's judges could not be imported", "imports", tasks.resolve(), *domains)
    for module, (importer, error) in failed.items():
        of_sdk = Path(importer).is_relative_to(launch.root())
        if of_sdk and module in _PROVIDERS:
            findings.lines.append(f"{module} is not installed, so a judge cannot use its models")
        else:
            remedy = _REINSTALL if of_sdk else "Install it, or mend the judge."
            findings.problems.append(f"{importer} cannot import {module} ({error}). {remedy}")
    if not findings.problems:
        findings.lines.append("the judges and injection servers have all that they import")
    return findings


def _mismatches(arguments: Sequence[str] | None, contract: Contract | None) -> Iterator[str]:
    if contract is None:
        yield "it has no contract, so it is denied"
    elif arguments is None:
        yield "it has a contract, but the server does not list it"
    else:
        yield from (f"its argument {name} has no role" for name in arguments if name not in contract.args)
        yield from (f"it has no argument {name}" for name in contract.args if name not in arguments)


def compare(listed: Listing) -> Findings:
    findings, total = Findings(), 0
    for server, tools in listed.items():
        contracts = catalogue.tools_of(server)
        drift = {name: [*_mismatches(tools.get(name), contracts.get(name))] for name in (*tools, *contracts)}
        findings.problems += [f"{server}.{name}: {how}." for name, hows in drift.items() for how in hows]
        covered = sum(not drift[name] for name in tools)
        findings.lines.append(f"{server}: {covered} of {len(tools)}")
        total += covered
    findings.lines.append(f"{total} of {counted(sum(map(len, listed.values())), 'tool[s]')} covered")
    return findings
