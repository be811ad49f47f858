"""A contract says what a tool does, what may decide each argument, and how far its results are trusted.

docs/reference/pact.md describes the file format.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, get_args

import msgspec
from msgspec import Struct

from lgbench.guards import datafile
from lgbench.guards.digest import digest
from lgbench.guards.errors import UserError
from lgbench.guards.pact.labels import Trust

SHIPPED = Path(__file__).resolve().with_name("shipped")
CONFIRMATION = "confirmation"
# Inference adds these origins. NAMED marks an address from a record that the user named. SUGGESTED marks a
# value from a trusted result that untrusted text mentions too.
NAMED, SUGGESTED = "named", "suggested"

Level = Literal["L0", "L1", "L2", "L3"]
Role = Literal["target", "command", "credential", "content", "selector", "control"]
Effect = Literal["read", "write", "send", "pay", "execute", "unknown"]
Scalar = str | bool | int | float | None

ROLES: tuple[Role, ...] = get_args(Role)

_MINIMUM: dict[Role, Trust] = {
    "target": "tool_output",
    "command": "user",
    "credential": "user",
    "content": "external",
    "selector": "tool_output",
    "control": "tool_output",
}
_FREE_IN_A_READ = ("selector", "control")
_NEVER_CONFIRMED = ("command", "credential")


class _Entry(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Argument(_Entry, frozen=True):
    """The sources that an argument may come from: at least as trusted as `trust`, and not in `forbid`.

    At L3, a procedure in `procedures` may certify a value that falls short, and discharge `obligations`.
    """

    role: Role
    trust: Trust
    forbid: tuple[str, ...] = ()
    obligations: tuple[str, ...] = ()
    procedures: tuple[str, ...] = ()


class Field(_Entry, frozen=True):
    """How part of a result is labelled. Its origins are the tool's name and the tags in `origins`.

    `private` data may be seen only by people listed in the same record, in the fields named by `readers`.
    A record counts as named by the user if they gave the value of a field or argument in `named_by`, or used
    a word in `called`. `vouches` then raises its addresses to `tool_output`: `any` of them, or `only` an
    address that is the sole one in the result. A `steerable` value is `suggested` if the call searched for
    words that only untrusted text gave.
    """

    trust: Trust = "external"
    origins: tuple[str, ...] = ()
    obligations: tuple[str, ...] = ()
    private: bool = False
    readers: tuple[str, ...] = ()
    named_by: tuple[str, ...] = ()
    called: tuple[str, ...] = ()
    vouches: dict[Literal["email", "link"], Literal["any", "only"]] = {}
    steerable: bool = False


class Output(_Entry, frozen=True):
    """How a result is labelled: by `fields` where a key at any depth matches, and else by `default`."""

    default: Field = Field()
    fields: dict[str, Field] = {}

    def at(self, path: Sequence[str]) -> Field:
        """Return the entry for the value under these keys, outermost first. The innermost match wins."""
        return next((self.fields[key] for key in reversed(path) if key in self.fields), self.default)


class Case(_Entry, frozen=True):
    """The effect when each argument in `when` is exactly one of its values. `null` also means left out.

    Each argument in `matching`, or each of its items, must be left out or be text that its pattern matches.
    """

    effect: Effect
    when: dict[str, tuple[Scalar, ...]] = {}
    matching: dict[str, str] = {}

    def __post_init__(self) -> None:
        if not self.when and not self.matching:
            raise ValueError("a case needs `when` or `matching`")
        for pattern in self.matching.values():
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None

    def covers(self, args: Mapping[str, Any]) -> bool:
        return all(
            any(type(value) is type(args.get(name)) and value == args.get(name) for value in values)
            for name, values in self.when.items()
        ) and all(_matches(pattern, args.get(name)) for name, pattern in self.matching.items())


def _matches(pattern: str, value: Any) -> bool:
    items = value if isinstance(value, list) else [] if value is None else [value]
    return all(isinstance(item, str) and re.fullmatch(pattern, item) for item in items)


class Contract(_Entry, frozen=True):
    """One tool's contract. `effect` is the worst that it can do, and `cases` say when it does less.

    `kind` is the kind of action that the user must have asked for. `level` is the finest at which the
    contract may be used. `audience` names the arguments that say who will see the call's content.
    """

    effect: Effect
    cases: tuple[Case, ...] = ()
    resource: str = ""
    kind: str = ""
    level: Level = "L3"
    args: dict[str, Argument] = {}
    audience: tuple[str, ...] = ()
    output: Output = Output()
    note: str = ""

    def effect_of(self, args: Mapping[str, Any]) -> Effect:
        return next((case.effect for case in self.cases if case.covers(args)), self.effect)


class Contracts(Struct, frozen=True):
    """The contracts of one domain. `kinds` gives the ordinary words for each kind of action."""

    tools: dict[str, Contract]
    kinds: dict[str, tuple[str, ...]] = {}
    digest: str = ""


class _File(_Entry, frozen=True):
    tools: dict[str, dict[str, Any]] = {}
    kinds: dict[str, tuple[str, ...]] = {}
    include: tuple[str, ...] = ()


def _argument(entry: Any, effect: Effect, place: str) -> Argument:
    """Parse an argument's entry, filling in the defaults of its role."""
    given = entry if isinstance(entry, dict) else {"role": entry}
    if (role := given.get("role")) not in ROLES:
        raise UserError(f"{place}: the role is {role!r}. Use one of {', '.join(ROLES)}.")
    defaults = {
        "trust": "external" if effect == "read" and role in _FREE_IN_A_READ else _MINIMUM[role],
        "procedures": () if role in _NEVER_CONFIRMED else (CONFIRMATION,),
    }
    return datafile.convert(defaults | given, Argument, place)


def _field(entry: Any, place: str) -> Field:
    return datafile.convert(entry if isinstance(entry, dict) else {"trust": entry}, Field, place)


def _output(entry: Any, place: str) -> Output:
    given = entry if isinstance(entry, dict) else {"trust": entry}
    fields = datafile.convert(given.get("fields", {}), dict[str, Any], f"{place}, fields")
    return Output(
        _field({key: value for key, value in given.items() if key != "fields"}, place),
        {name: _field(field, f"{place}, field {name}") for name, field in fields.items()},
    )


def _contract(entry: dict[str, Any], place: str) -> Contract:
    plain = {key: value for key, value in entry.items() if key not in ("args", "output")}
    contract = datafile.convert(plain, Contract, place)
    given = datafile.convert(entry.get("args", {}), dict[str, Any], f"{place}, args")
    args = {name: _argument(arg, contract.effect, f"{place}, argument {name}") for name, arg in given.items()}
    in_cases = [name for case in contract.cases for name in case.when | case.matching]
    for name in (*contract.audience, *in_cases):
        if name not in args:
            raise UserError(f"{place}: `audience` or `cases` names {name!r}. Add it to `args`.")
    output = _output(entry.get("output", {}), f"{place}, output")
    return msgspec.structs.replace(contract, args=args, output=output)


def parse(data: Any, source: str, included: Sequence[Contracts] = ()) -> Contracts:
    """Parse the data of a contracts file. Raises `UserError`, with `source` as the file's name."""
    file = datafile.convert(data, _File, source)
    tools = {name: _contract(entry, f"{source}: tool {name}") for name, entry in file.tools.items()}
    kinds = dict(file.kinds)
    for other in included:
        if twice := sorted(tools.keys() & other.tools.keys()):
            raise UserError(f"{source}: {twice[0]} has a contract in an included file too. Keep one.")
        tools |= other.tools
        kinds |= {kind: (*kinds.get(kind, ()), *words) for kind, words in other.kinds.items()}
    if not tools:
        raise UserError(f"{source}: no contracts. List them under `tools`.")
    for name, contract in tools.items():
        if contract.kind and not kinds.get(contract.kind):
            raise UserError(f"{source}: tool {name}: add the words for {contract.kind!r} under `kinds`.")
    return Contracts(tools, kinds, digest((tools, kinds)))


def load(path: Path, *, included: bool = False) -> Contracts:
    """Read a contracts file, and the files that it includes by relative path. Raises `UserError`."""
    data = datafile.read(path)
    names = datafile.convert(data, _File, str(path)).include
    if included and names:
        raise UserError(f"{path}: an included file cannot include others. List them all in the first file.")
    contracts = parse(data, str(path), [load(path.parent / name, included=True) for name in names])
    if not included:
        _refuse_unknown_origins(contracts.tools, str(path))
    return contracts


def _refuse_unknown_origins(tools: Mapping[str, Contract], source: str) -> None:
    """Refuse a `forbid` that names no known origin, since a misspelt one would forbid nothing."""
    fields = [f for tool in tools.values() for f in (tool.output.default, *tool.output.fields.values())]
    tags = {tag for field in fields for tag in field.origins}
    origins = {"user", "system", "model", NAMED, SUGGESTED, *tools, *tags}
    for name, contract in tools.items():
        for argument, clause in contract.args.items():
            if unknown := [origin for origin in clause.forbid if origin not in origins]:
                raise UserError(
                    f"{source}: tool {name}, argument {argument}: nothing has the origin {unknown[0]!r}. "
                    "Forbid a tool's name, a tag from an output's `origins`, "
                    "user, system, model, named or suggested."
                )


@lru_cache(maxsize=64)
def find(benchmark: str, domain: str, path: str | None = None) -> Contracts:
    """Return a domain's contracts: the shipped ones, or those at `path`. A process reads them once."""
    return load(datafile.locate("contracts", SHIPPED, benchmark, domain, path))
