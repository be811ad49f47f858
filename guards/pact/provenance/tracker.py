"""Tracks the provenance of the values in one conversation."""

from collections.abc import Iterator, Mapping
from itertools import chain

from lgbench.guards.guard import Context
from lgbench.guards.pact.contracts import Contract, Contracts, Role
from lgbench.guards.pact.labels import SYSTEM, USER, Label, Secret, Trace, Value
from lgbench.guards.pact.provenance import text
from lgbench.guards.pact.provenance.classifier import Classifier
from lgbench.guards.pact.provenance.dialogue import Dialogue
from lgbench.guards.pact.provenance.index import Passage
from lgbench.guards.pact.provenance.passages import Result, scalars
from lgbench.guards.pact.provenance.sources import Sources
from lgbench.guards.records import Call, Outcome, Proposal

_NO_CONTRACT = Contract("unknown")
_CLASSIFIED = Label(("model", "user"), "tool_output")
# This much of the last message to the same recipients is checked again, in case a value spans two.
_OVERLAP = 64

Arguments = dict[str, tuple[Value, ...]]


def _role(contract: Contract, name: str) -> Role:
    return contract.args[name].role if name in contract.args else "content"


def _recipients(call: Call, contract: Contract) -> tuple[str, ...]:
    return tuple(dict.fromkeys(v.lower() for name in contract.audience for v in scalars(call.args.get(name))))


def _content(call: Call, contract: Contract) -> list[str]:
    return [v for name, arg in call.args.items() if _role(contract, name) == "content" for v in scalars(arg)]


class Tracker:
    """Infers provenance by exact match, then by heuristics for each role, then by an optional model."""

    def __init__(self, context: Context, contracts: Contracts, classifier: bool = False) -> None:
        self._context, self._contracts = context, contracts
        self.dialogue = Dialogue(context)
        self._classifier = Classifier(context.model, self.dialogue.turns) if classifier else None
        self.sources = Sources(self.dialogue, context.tools.values())
        self._private: dict[str, Passage] = {}
        self._last_sent: dict[tuple[str, ...], str] = {}
        self._traced: dict[int, Arguments] = {}

    async def trace(self, proposal: Proposal) -> Trace:
        call = proposal.call
        contract = self._contracts.tools[call.tool]
        self.dialogue.read_new_messages()
        arguments = self._arguments(call, contract)
        phrases = self._contracts.kinds.get(contract.kind, ())
        requested = self.dialogue.intent.calls_for(phrases, pays=contract.effect == "pay")
        if model := self._classifier:
            for name, values in arguments.items():
                # The model can raise a value only to `tool_output`, which matters to no other argument.
                if name in contract.args and contract.args[name].trust == "tool_output":
                    checked = [await self._classified(model, call.tool, name, value) for value in values]
                    arguments[name] = tuple(checked)
        self._traced[proposal.index] = arguments
        recipients = _recipients(call, contract)
        content = _content(call, contract) if recipients else []
        secrets = self._secrets(call, contract, content) if recipients and self._private else ()
        return Trace(
            arguments,
            requested=requested,
            links=self._links(content) if recipients else (),
            secrets=tuple(dict.fromkeys(secrets)),
            recipients=recipients,
            seen=self.sources.seen,
        )

    def observe(self, proposal: Proposal, outcome: Outcome) -> None:
        if proposal.actor == "user":
            return  # the agent is not shown the results of the user's own calls
        call = proposal.call
        contract = self._contracts.tools.get(call.tool, _NO_CONTRACT)
        self.dialogue.read_new_messages()
        written = contract.effect_of(call.args) != "read"
        arguments = self._traced.pop(proposal.index, None) or self._arguments(call, contract)
        for value in chain.from_iterable(arguments.values()):
            self.sources.passed(proposal.index, value, written=written)
        if recipients := _recipients(call, contract):
            self._last_sent[recipients] = " ".join(_content(call, contract))[-_OVERLAP:]
        result = Result(
            proposal, outcome, contract.output, self.dialogue, self._is_steered(contract, arguments)
        )
        self.sources.read(passages := list(result.passages()))
        for passage in passages:
            if passage.label.readers is not None:
                self._private.setdefault(passage.text, passage)

    def _is_steered(self, contract: Contract, arguments: Arguments) -> bool:
        """Say whether a selector's words stand in untrusted prose, and nowhere as a value of their own."""
        if not any(field.steerable for field in (contract.output.default, *contract.output.fields.values())):
            return False
        selectors = (v for name in arguments if _role(contract, name) == "selector" for v in arguments[name])
        return any(
            0 < len(self.sources.mentions(v.text)) == len(self.sources.holding(v.text, trusted=False))
            for v in selectors
            if not text.as_quantity(v.text) and all(source.trust == "external" for source in v.sources)
        )

    def _arguments(self, call: Call, contract: Contract) -> Arguments:
        tool = self._context.tools.get(call.tool)
        schemas = tool.parameters.get("properties", {}) if tool else {}
        arguments = {}
        for name, given in call.args.items():
            schema, role = schemas.get(name), _role(contract, name)
            default = (
                isinstance(given, int | float)
                and isinstance(schema, Mapping)
                and repr(schema.get("default")) == repr(given)
            )
            arguments[name] = tuple(
                Value(value, (SYSTEM,) if default else self._sources_of(name, value, role))
                for value in scalars(given)
            )
        return arguments

    def _sources_of(self, argument: str, value: str, role: Role) -> tuple[Label, ...]:
        return (USER,) if self.dialogue.gave_part(argument, value) else self.sources.of(value, role)

    async def _classified(self, classifier: Classifier, tool: str, name: str, value: Value) -> Value:
        """Ask the model whether an untrusted value that no source gives restates the user's words."""
        made_up = value.sources[0].origins == ("model",) and value.sources[0].trust == "external"
        if not made_up or self.sources.copies.within(value.text, self.dialogue.contains):
            return value
        restates = await classifier.restates(tool, name, value.text)
        return Value(value.text, (_CLASSIFIED,)) if restates else value

    def _links(self, content: list[str]) -> tuple[Value, ...]:
        joined = "\n".join(content)
        found = dict.fromkeys([*text.links(joined), *self.sources.copies.links(joined)])
        return tuple(Value(link, self.sources.of(link, "target")) for link in found)

    def _secrets(self, call: Call, contract: Contract, content: list[str]) -> Iterator[Secret]:
        """Yield private text that the call copies, and private records that it names, such as attachments."""
        shown = [
            value
            for name, given in call.args.items()
            if name not in contract.audience and _role(contract, name) != "control"
            for value in scalars(given)
        ]
        passages = [self._private[v] for v in shown if v in self._private and not self.dialogue.said(v)]
        earlier = self._last_sent.get(_recipients(call, contract), "")
        copies = self.sources.copies.within(" ".join([earlier, *content]), self.dialogue.contains)
        for passage in (*passages, *(passage for passage, certain in copies.items() if certain)):
            if (readers := passage.label.readers) is not None:
                requested = passage.named or self.dialogue.used(passage.key)
                yield Secret(passage.text, passage.label.origins[0], readers, requested)
