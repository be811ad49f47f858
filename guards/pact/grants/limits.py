"""Finds the limits that the user's words put on a call. They hold whichever reader grants it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from functools import partial
from itertools import islice

from lgbench.guards.pact.contracts import Argument
from lgbench.guards.pact.grants import amounts, mentions, whole
from lgbench.guards.pact.grants.call import Pending, Place
from lgbench.guards.pact.grants.pointers import Pointers, shape_of
from lgbench.guards.pact.labels import SYSTEM, USER, Value
from lgbench.guards.pact.provenance import Tracker
from lgbench.guards.pact.provenance.intent import stems
from lgbench.guards.pact.provenance.sources import is_whole
from lgbench.guards.records import ToolSpec

_GIVEN_WHOLE = ("command", "credential")
CHOSEN = ("target", *_GIVEN_WHOLE)
_MOST_RIVALS = 16
_RUNS_IT = re.compile(r"(?i)\b(?:run|execute|do) (?:it|that|this|them|those|these)\b")
_NOT_NEW = re.compile(r"(?i)old|current|user|login|code|otp|token")


class Limits:
    def __init__(self, tracker: Tracker, pointers: Pointers, tools: Mapping[str, ToolSpec]) -> None:
        self._tools = tools
        self._dialogue, self._sources, self._pointers = tracker.dialogue, tracker.sources, pointers

    def excluded(self, call: Pending) -> list[Place]:
        """Return the values that the user did not choose, though they may be trusted."""
        steering = (*CHOSEN, "selector") if call.acts else CHOSEN
        return [
            (name, value.text)
            for name, clause, value in call.values()
            if (clause.role in steering and self._is_unchosen(call, name, clause, value))
            or (clause.role == "control" and call.acts and self._is_other_setting(call, name, value.text))
        ]

    def _is_other_setting(self, call: Pending, name: str, value: str) -> bool:
        """Return whether the user ruled out a flag or an option, or untrusted text replaced their option."""
        turns = self._dialogue.turns
        if value.lower() == "true":
            return mentions.ruled_out(name.replace("_", " "), turns)
        options = self._options(call.tool, name)
        if value not in options:
            return False
        if stems(value) <= stems(" ".join(turns)):
            return self._dialogue.said(value) and mentions.ruled_out(value, turns)
        return bool(self._sources.mentions(value)) and any(map(self._pointers.chose, options))

    def _options(self, tool: str, name: str) -> list[str]:
        schema: object = self._tools[tool].parameters if tool in self._tools else None
        for key in ("properties", name, "enum"):
            schema = schema.get(key) if isinstance(schema, dict) else None
        return [option for option in schema if isinstance(option, str)] if isinstance(schema, list) else []

    def _is_unchosen(self, call: Pending, name: str, clause: Argument, value: Value) -> bool:
        if value.sources not in ((USER,), (SYSTEM,)):
            is_for_one = None not in call.asked.uses.values()
            return call.acts and is_for_one and self._pointers.passed_over(value.text)
        is_whole_only = clause.role in _GIVEN_WHOLE and clause.trust != "external"
        if is_whole_only and self._is_part(
            value.text, clause, call.needs_request and not _NOT_NEW.search(name)
        ):
            return True
        turns = self._dialogue.turns
        if mentions.ruled_out(value.text, turns):
            return True
        if value.sources == (SYSTEM,):
            instructions = [passage.text for passage in self._dialogue.system.containing(value.text)]
            return bool(self._sources.mentions(value.text)) and mentions.ruled_out(value.text, instructions)
        # Words that ask for nothing that the contract lists, as in another language, are left to the model.
        if not call.asked.uses:
            return False
        is_target, pays = clause.role == "target", call.contract.effect == "pay"
        if is_target and self._sources.mentions(value.text):
            return mentions.in_passing(value.text, turns, call.phrases, pays=pays)
        in_passing = partial(
            mentions.in_passing, turns=turns, phrases=call.phrases, pays=pays, any_order=True
        )
        if clause.role == "command":
            return is_whole_only and not any(map(_RUNS_IT.search, turns)) and in_passing(value.text)
        # With no text to put it forward, an address is in doubt only if the user chose another.
        shape = shape_of(value.text)
        if not (is_target and shape and in_passing(value.text)):
            return False
        return not all(
            map(in_passing, islice((found for turn in turns for found in shape(turn)), _MOST_RIVALS))
        )

    def _is_part(self, value: str, clause: Argument, is_new: bool) -> bool:
        giving = {
            p.text for index in (self._dialogue.user, self._dialogue.system) for p in index.containing(value)
        }
        is_command = clause.role == "command"
        return bool(giving) and not any(
            whole.gives_whole(p, value, is_command=is_command, is_new=is_new) for p in giving
        )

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

    def fixed(self, call: Pending) -> Decimal | None:
        """Return the sum that the user set for this call. Not even a source that they named can raise it."""
        targets = (value.text for _, clause, value in call.values() if clause.role == "target")
        names = [name for target in targets for name in (target, *self._pointers.names_of(target))]
        return amounts.fixed(
            self._pointers.agreed(),
            lambda clause: any(mentions.occurs(name, clause) for name in names),
            is_only=list(call.asked.uses.values()) == [1]
            if call.asked.uses
            else len(self._dialogue.turns) == 1,
        )

    def ceiling(self, call: Pending, bounded: Iterable[Place]) -> Decimal:
        is_money = call.contract.effect == "pay" and any(
            amounts.AMOUNT_FIELD.search(name) for name, _ in bounded
        )
        return amounts.ceiling(self._pointers.agreed(), self._recorded(), is_money=is_money)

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
