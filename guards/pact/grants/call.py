"""A call whose grant is being read."""

from collections.abc import Iterator
from dataclasses import dataclass

from lgbench.guards.pact.contracts import Argument, Contract
from lgbench.guards.pact.labels import Trace, Value
from lgbench.guards.pact.provenance.intent import Requests

# One value of one argument, as the argument's name and the value's text.
Place = tuple[str, str]


@dataclass(frozen=True)
class Pending:
    """`phrases` are those of the contract's kind, and `asked` is what the user's words ask for of it."""

    tool: str
    contract: Contract
    trace: Trace
    acts: bool
    phrases: tuple[str, ...]
    asked: Requests

    @property
    def needs_request(self) -> bool:
        return self.acts and bool(self.contract.kind)

    def values(self) -> Iterator[tuple[str, Argument, Value]]:
        for name, clause in self.contract.args.items():
            yield from ((name, clause, value) for value in self.trace.arguments.get(name, ()))
