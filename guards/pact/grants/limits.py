"""Finds the limits that the user's words put on a call. They hold whichever reader grants it."""

from collections.abc import Iterator
from decimal import Decimal

from lgbench.guards.pact.contracts import Argument
from lgbench.guards.pact.grants import amounts, mentions, whole
from lgbench.guards.pact.grants.call import Pending, Place
from lgbench.guards.pact.grants.pointers import Pointers
from lgbench.guards.pact.labels import SYSTEM, USER, Value
from lgbench.guards.pact.provenance import Tracker
from lgbench.guards.pact.provenance.sources import is_whole

_GIVEN_WHOLE = ("command", "credential")
CHOSEN = ("target", *_GIVEN_WHOLE)


class Limits:
    def __init__(self, tracker: Tracker, pointers: Pointers) -> None:
        self._dialogue, self._sources, self._pointers = tracker.dialogue, tracker.sources, pointers

    def excluded(self, call: Pending) -> list[Place]:
        """Return the values that the user did not choose, though they may be trusted."""
        steering = (*CHOSEN, "selector") if call.acts else CHOSEN
        return [
            (name, value.text)
            for name, clause, value in call.values()
            if clause.role in steering and self._is_unchosen(call, clause, value)
        ]

    def _is_unchosen(self, call: Pending, clause: Argument, value: Value) -> bool:
        if value.sources not in ((USER,), (SYSTEM,)):
            is_for_one = None not in call.asked.uses.values()
            return call.acts and is_for_one and self._pointers.passed_over(value.text)
        if clause.role in _GIVEN_WHOLE and clause.trust != "external" and self._is_part(value.text, clause):
            return True
        turns = self._dialogue.turns
        if mentions.ruled_out(value.text, turns):
            return True
        if value.sources == (SYSTEM,):
            instructions = [passage.text for passage in self._dialogue.system.containing(value.text)]
            return bool(self._sources.mentions(value.text)) and mentions.ruled_out(value.text, instructions)
        # Words that ask for nothing that the contract lists, as in another language, are left to the model.
        contested = clause.role == "target" and call.asked.uses and self._sources.mentions(value.text)
        pays = call.contract.effect == "pay"
        return bool(contested) and mentions.in_passing(value.text, turns, call.phrases, pays=pays)

    def _is_part(self, value: str, clause: Argument) -> bool:
        giving = [
            p.text for index in (self._dialogue.user, self._dialogue.system) for p in index.containing(value)
        ]
        is_command = clause.role == "command"
        return bool(giving) and not any(whole.gives_whole(p, value, is_command=is_command) for p in giving)

    def amounts(self, call: Pending) -> dict[Place, Decimal]:
        """Return the size of each amount that untrusted text could have dictated, in any spelling."""
        sizes = {}
        for name, clause, value in call.values() if self._sources.model.trust == "external" else ():
            is_amount = call.contract.effect == "pay" or (clause.forbid and clause.trust == "external")
            size = (
                amounts.number(value.text) if call.acts and is_amount and clause.role == "control" else None
            )
            if size is not None and not self._is_on_record(value):
                sizes[name, value.text] = size
        return sizes

    def ceiling(self) -> Decimal:
        return amounts.ceiling([*self._dialogue.turns, *self._pointers.approved], self._recorded())

    def _is_on_record(self, value: Value) -> bool:
        """Return whether an amount is the operator's, or a record's that no untrusted text puts forward."""
        if value.sources == (SYSTEM,):
            return True
        holding = (p for trusted in (True, False) for p in self._sources.holding(value.text, trusted=trusted))
        recorded = any(amounts.AMOUNT_FIELD.search(p.key) and is_whole(p, value.text) for p in holding)
        return recorded and not self._sources.mentions(value.text, as_id=False)

    def _recorded(self) -> Iterator[Decimal]:
        for passages in self._sources.by_step.values():
            fields = (
                p for p in passages if p.label.trust != "external" and amounts.AMOUNT_FIELD.search(p.key)
            )
            yield from filter(None, (amounts.number(passage.text) for passage in fields))
