"""`build` builds the engine if needed and prints its path. `audit` checks the proofs and the names."""

import argparse
import sys

from lgbench.guards.engine import build, client, lookalikes, names, vacuous
from lgbench.guards.engine.audit import AXIOMS, audit
from lgbench.guards.engine.toolchain import PROJECT
from lgbench.guards.errors import UserError


def _audit() -> str:
    root = PROJECT.parent.parent
    with build.workspace() as project:
        report = audit(project, sorted([*root.glob("README.md"), *root.glob("docs/**/*.md")]))
        shipped = names.find(project, "Policies.All", "Policies.all")
    faults = report.faults + [
        f"{used.policy}: {fault}"
        for used in shipped
        for find in (names.undeclared, vacuous.faults, lookalikes.faults)
        for fault in find(client.shared().describe(used.policy), used)
    ]
    if faults:
        raise UserError("\n".join(["The audit failed.", *dict.fromkeys(faults)]))
    return (
        f"{report.declarations} declarations in {report.modules} modules use no axiom but "
        f"{', '.join(AXIOMS)}. All {report.citations} that the docs name are there."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m lgbench.guards.engine", description=__doc__)
    parser.add_argument("command", choices=["build", "audit"])
    try:
        print(build.executable() if parser.parse_args().command == "build" else _audit())
    except UserError as error:
        sys.exit(str(error))
