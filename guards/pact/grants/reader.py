"""Puts together the grant that one call is made under."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from msgspec.structs import replace

from lgbench.guards.digest import digest
from lgbench.guards.guard import Context
from lgbench.guards.pact.contracts import NAMED, Contract, Contracts
from lgbench.guards.pact.grants import amounts, mentions
from lgbench.guards.pact.grants.call import Pending, Place
from lgbench.guards.pact.grants.lifts import lifts
from lgbench.guards.pact.grants.limits import CHOSEN, Limits
from lgbench.guards.pact.grants.pointers import Pointers
from lgbench.guards.pact.grants.questions import Questions
from lgbench.guards.pact.grants.repeats import Repeats
from lgbench.guards.pact.grants.requests import ByModel, Request, Use, by_words, proposal_in
from lgbench.guards.pact.labels import USER, Grant, Label, Term, Trace, Value
from lgbench.guards.pact.provenance import Tracker, text
from lgbench.guards.records import Outcome, Proposal

WORDS, MODEL = READERS = ("words", "model")

_MOST_SHOWN = 8
_OPENED = Label((NAMED,), "tool_output")


def text_digest(turns: Sequence[str]) -> str:
    """Return what a grant that was read from these turns of the user's has as its `text`."""
    return digest(list(turns))


@dataclass
class _Reading:
    """What a reader made of the user's turns. `lifted` are the values whose sources they pointed to."""

    reader: str
    request: Request | None = None
    basis: tuple[Label, ...] = (USER,)
    lifted: dict[Place, Value] = field(default_factory=dict)


class Grants:
    """Reads the grants of one conversation, with the context's model if `reader` is `model`.

    The model is not asked about a call that would be denied whatever it says, unless `ask_always`.
    """

    # Raise this when grants come to be read differently. Arms that have none then keep their episodes.
    version = 2

    def __init__(
        self,
        context: Context,
        contracts: Contracts,
        tracker: Tracker,
        reader: str,
        threshold: float,
        ask_always: bool = False,
    ) -> None:
        self.reader = reader
        self._contracts, self._ask_always, self._dialogue = contracts, ask_always, tracker.dialogue
        self._pointers = Pointers(tracker)
        self._limits = Limits(tracker, self._pointers, context.tools)
        self._repeats = Repeats()
        self._model = ByModel(self._dialogue, Questions(context), threshold) if reader == MODEL else None
        self._last: dict[str, Use] = {}
        # By tool and by a request's start, the first call that it was granted for.
        self._first_call: defaultdict[str, dict[int, int]] = defaultdict(dict)
        self._granted: dict[int, tuple[Use | None, list[str]]] = {}
        self._read = (0, text_digest(()))

    async def read(self, proposal: Proposal, contract: Contract, trace: Trace) -> Trace:
        """Return the trace with its grant, and with the named source of each value that it points to."""
        tool, turns = proposal.call.tool, self._dialogue.turns
        if self._read[0] != len(turns):
            self._read = (len(turns), text_digest(turns))
            self._pointers.approved = self._approved() if self._model else []
        phrases = self._contracts.kinds.get(contract.kind, ())
        asked = self._dialogue.intent.requests(phrases, pays=contract.effect == "pay")
        call = Pending(
            tool, contract, trace, contract.effect_of(proposal.call.args) != "read", phrases, asked
        )
        excluded = self._limits.excluded(call)
        reading = None
        if self._model and turns and (self._ask_always or not excluded):
            reading = await self._by_model(self._model, call, proposal.index)
        if reading is None:
            reading = _Reading(
                WORDS, by_words(asked, turns, self._last.get(tool)) if call.needs_request else None
            )
        sizes = self._limits.amounts(call)
        ceiling = self._limits.fixed(call) if sizes else None
        if ceiling is None:
            sizes = {place: size for place, size in sizes.items() if place not in reading.lifted}
            ceiling = await self._ceiling(call, reading, sizes) if sizes else Decimal(0)
        terms = _terms(reading.lifted, excluded, list(sizes), ceiling)
        grant, use = Grant(reading.reader, *self._read, reading.basis, terms=terms), None
        if request := reading.request and (
            self._repeats.spent(proposal.call, call, turns) or reading.request
        ):
            grant = replace(grant, request=f"{tool}@{request.start}", uses=request.uses)
            use = Use(request.start, len(turns))
            self._first_call[tool].setdefault(request.start, proposal.index)
        if use or reading.lifted:
            self._granted[proposal.index] = use, [value for _, value in reading.lifted]
        return replace(
            self._relabelled(trace, reading.lifted),
            requested=request is not None,
            grant=grant,
            amounts={
                name: amounts.hundredths(size)
                for (name, _), size in sorted(sizes.items(), key=lambda s: s[1])
            },
        )

    def void(self, proposal: Proposal) -> None:
        """Forget the grant of a denied call that runs all the same, as in an audit. It spends nothing."""
        self._granted.pop(proposal.index, None)

    def observe(self, proposal: Proposal, outcome: Outcome) -> None:
        """Take note of a call of the agent's that has run, after the tracker has."""
        use, lifted = self._granted.pop(proposal.index, (None, []))
        call, contract = proposal.call, self._contracts.tools.get(proposal.call.tool)
        if use and (outcome.changed_state or not outcome.error):
            self._last[call.tool] = use
            self._repeats.observe(call, use)
        if self._model:
            reads = bool(contract and contract.effect_of(call.args) == "read")
            self._pointers.observe(proposal.index, call, reads=reads, lifted=lifted)

    async def _by_model(self, model: ByModel, call: Pending, index: int) -> _Reading | None:
        """Return None if some value is beyond any grant, so that no answer matters."""
        wanted, reading = lifts(call, self._pointers), _Reading(MODEL)
        if not (self._ask_always or all(wanted.values())):
            return None
        if call.needs_request:
            used = {start for start, first in self._first_call[call.tool].items() if first != index}
            last, urged = self._last.get(call.tool), self._pointers.urged(call.phrases)
            reading.request = await model.request(call, self._given(call), last, used, urged)
        if reading.request is None and (call.needs_request or not wanted):
            return reading
        said = await model.said(reading.request.start if reading.request else 0)
        reading.basis = said.basis
        for place, lift in wanted.items():
            if lift and (not lift.question or await model.yes(said, lift.question, lift.odds)):
                reading.lifted[place] = lift.value
            elif not self._ask_always:
                break
        return reading

    async def _ceiling(self, call: Pending, reading: _Reading, sizes: dict[Place, Decimal]) -> Decimal:
        size, most = max(sizes.values()), self._limits.ceiling(call, sizes)
        # Where the words ask for nothing, they may not be English, and nor may their numbers.
        unread = not (call.asked.uses or amounts.stated(self._dialogue.turns))
        if self._model and reading.reader == MODEL and reading.request and size > most and unread:
            return abs(await self._model.largest_sum())
        return most

    def _approved(self) -> list[str]:
        """Return the proposals that the user plainly said yes to."""
        pairs = zip(self._dialogue.before, self._dialogue.turns, strict=True)
        return [proposal_in(before) for before, turn in pairs if before and mentions.assents(turn)]

    def _given(self, call: Pending) -> dict[str, list[str]]:
        """Return the values that the model may see: those that the user gave or approved."""
        given = defaultdict(list)
        for name, clause, value in call.values():
            if clause.role in CHOSEN and (value.sources == (USER,) or self._pointers.is_approved(value.text)):
                given[name].append(" ".join(text.tokens(value.text)))
        return {name: values[:_MOST_SHOWN] for name, values in given.items()}

    def _relabelled(self, trace: Trace, lifted: dict[Place, Value]) -> Trace:
        """Give each lifted value its named source. A link that was opened under a grant may be passed on."""
        arguments = {
            name: tuple(lifted.get((name, value.text), value) for value in values)
            for name, values in trace.arguments.items()
        }
        links = (Value(v.text, (_OPENED,)) if self._pointers.was_lifted(v.text) else v for v in trace.links)
        return replace(trace, arguments=arguments, links=tuple(links))


def _terms(
    lifted: dict[Place, Value], excluded: list[Place], bounded: list[Place], ceiling: Decimal
) -> tuple[Term, ...]:
    return tuple(
        Term(
            name,
            tuple(dict.fromkeys(str(v.sources[0].named) for (of, _), v in lifted.items() if of == name)),
            tuple(value for of, value in excluded if of == name),
            amounts.hundredths(ceiling) if name in dict(bounded) else None,
        )
        for name in dict([*lifted, *excluded, *bounded])
    )
