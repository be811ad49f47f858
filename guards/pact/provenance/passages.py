"""Splits arguments and tool results into passages: pieces of text that each have one label."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from lgbench.guards.errors import GuardError
from lgbench.guards.pact.contracts import NAMED, SUGGESTED, Field, Output
from lgbench.guards.pact.labels import RANK, Label
from lgbench.guards.pact.provenance import text
from lgbench.guards.pact.provenance.dialogue import Dialogue
from lgbench.guards.pact.provenance.index import Passage
from lgbench.guards.records import Outcome, Proposal

MAX_DEPTH = 64

_SHAPES = {"email": text.emails, "link": text.links}
# Tested first, since a test for `Mapping` is slow.
_PLAIN = (str, int, float)

Path = tuple[str, ...]
Records = tuple[Mapping[Any, Any], ...]
# A scalar or a key in nested data, with the keys and the records that enclose it, outermost first.
Leaf = tuple[str, Path, Records]


def _collect(value: Any, path: Path, records: Records, depth: int, found: list[Leaf]) -> None:
    if depth > MAX_DEPTH:
        raise GuardError(f"a value is nested more than {MAX_DEPTH} deep")
    if type(value) in _PLAIN:
        if value != "":
            found.append((str(value), path, records))
    elif isinstance(value, (list, tuple, set, frozenset)):
        for item in value:
            _collect(item, path, records, depth + 1, found)
    elif isinstance(value, (dict, Mapping)):
        inner = (*records, value)
        for key, item in value.items():
            name = str(key)
            if not (name.islower() and name.replace("_", "").isalpha()):
                found.append((name, path, records))
            _collect(item, (*path, name), inner, depth + 1, found)
    elif value is not None and value != "":
        found.append((str(value).lower() if isinstance(value, bool) else str(value), path, records))


def leaves(value: Any) -> list[Leaf]:
    """Return each scalar that is not null or empty, and each key that could be data and not a field name."""
    found: list[Leaf] = []
    _collect(value, (), (), 0, found)
    return found


def scalars(value: Any) -> list[str]:
    return [value] if type(value) is str and value else [leaf[0] for leaf in leaves(value)]


def _structure(outcome: Outcome) -> Any:
    if outcome.value is not None:
        return outcome.value
    try:
        parsed = json.loads(outcome.text)
    except (ValueError, RecursionError):
        return outcome.text
    return parsed if isinstance(parsed, dict | list | str) else outcome.text


def _strictest(output: Output) -> Field:
    """Combine all fields into the strictest one, for a result whose fields cannot be told apart."""
    fields = [output.default, *output.fields.values()]
    return Field(
        min((field.trust for field in fields), key=RANK.__getitem__),
        tuple(dict.fromkeys(tag for field in fields for tag in field.origins)),
        tuple(dict.fromkeys(name for field in fields for name in field.obligations)),
        any(field.private for field in fields),
    )


def _sibling_values(records: Records, name: str) -> list[str]:
    """Return the values of the field `name` in the nearest enclosing record that has it."""
    for record in reversed(records):
        if name in record:
            return scalars(record[name])
    return []


@dataclass(frozen=True)
class Result:
    """One tool result. `user` is the dialogue, which shows which of its records the user named.

    It is `steered` if untrusted text chose what the call looked for.
    """

    proposal: Proposal
    outcome: Outcome
    output: Output
    user: Dialogue
    steered: bool = False

    def passages(self) -> Iterator[Passage]:
        value = self.outcome.text if self.outcome.error else _structure(self.outcome)
        try:
            parts = leaves(value)
        except GuardError:  # The call has run, so a result that is nested too deep is read as plain text.
            parts = leaves(value := self.outcome.text)
        output = self.output
        if isinstance(value, str) and (output.fields or self.outcome.error):
            output = Output(_strictest(output))
        if self.outcome.error and output.default.trust != "external":
            return  # an error repeats what was asked for, and confirms nothing
        origins = (self.proposal.call.tool, NAMED)
        addresses: dict[tuple[str, bool], list[Passage]] = {}
        # Leaves of one field have one label, unless that depends on their record.
        fields = {path: output.at(path) for path in {path for _, path, _ in parts}}
        labels: dict[tuple[int, int], tuple[Label, bool]] = {}
        is_field = not isinstance(value, str)
        for said, path, records in parts:
            field = fields[path]
            by_record = bool(field.private or field.vouches)
            if (place := (id(field), id(records) if by_record else 0)) not in labels:
                labels[place] = self._label(records, field), by_record and self._named(records, field)
            label, named = labels[place]
            yield Passage(
                said, label, path[-1] if path else "", named, records[-1] if records else None, is_field
            )
            for shape, how_many in field.vouches.items() if named else ():
                label = Label(origins, "tool_output", field.obligations, step=self.proposal.index)
                found = addresses.setdefault((shape, how_many == "only"), [])
                found += [Passage(address, label) for address in _SHAPES[shape](said)]
        for (_, only), found in addresses.items():
            if not only or len({passage.text.lower() for passage in found}) == 1:
                yield from found

    def _label(self, records: Records, field: Field) -> Label:
        readers = None
        if field.private:
            listed = (reader.lower() for name in field.readers for reader in _sibling_values(records, name))
            readers = tuple(dict.fromkeys(listed))
        origins = (self.proposal.call.tool, *field.origins, *[SUGGESTED] * (field.steerable and self.steered))
        return Label(origins, field.trust, field.obligations, readers, self.proposal.index)

    def _named(self, records: Records, field: Field) -> bool:
        args = self.proposal.call.args
        for name in field.named_by or args:
            if field.named_by and (titles := _sibling_values(records, name)):
                if any(map(self.user.described, titles)):
                    return True
            elif (given := scalars(args.get(name))) and all(map(self.user.said, given)):
                return True
        return any(map(self.user.used, field.called))
