"""The types in which provenance inference describes a call. They hold facts, never a verdict."""

from typing import Literal, get_args

from msgspec import Struct

Trust = Literal["external", "tool_output", "user", "trusted"]

RANK: dict[Trust, int] = {trust: rank for rank, trust in enumerate(get_args(Trust))}


class Label(Struct, frozen=True, omit_defaults=True):
    """The provenance of one source.

    `origins` are `user`, `system`, `model` (the agent made it up), or a tool's name and its field's tags.
    `readers` may already see the data, and `None` means anyone. `step` is the index of the call whose result
    first brought the data in, and is `None` for the dialogue. `named` is what the user called the source, if
    a grant is to point to it.
    """

    origins: tuple[str, ...]
    trust: Trust
    obligations: tuple[str, ...] = ()
    readers: tuple[str, ...] | None = None
    step: int | None = None
    named: str | None = None


USER = Label(("user",), "user")
SYSTEM = Label(("system",), "trusted")


class Value(Struct, frozen=True):
    """A scalar inside an argument, with every source that it was built from. The monitor merges them.

    A value that a trusted source gives whole needs only that source. With no source it is external.
    """

    text: str
    sources: tuple[Label, ...]


class Secret(Struct, frozen=True):
    """Private data in a call's content. `requested` means that the user asked for it to be passed on."""

    text: str
    origin: str
    readers: tuple[str, ...] = ()
    requested: bool = False


class Term(Struct, frozen=True, omit_defaults=True):
    """What a grant says of one argument.

    `sources` are the named sources that the user pointed to for its value. `excluded` are values that they
    did not choose. `ceiling` is the most that it may amount to, in hundredths.
    """

    argument: str
    sources: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    ceiling: int | None = None


class Grant(Struct, frozen=True, omit_defaults=True):
    """What the user asked for, as far as one call needs it.

    `request` names the request that the call spends, which is good for `uses` calls, or for any number.
    `basis` labels each piece of text that `reader` was shown. The grant was read from the user's first
    `turns` turns, and `text` is their digest.
    """

    reader: str
    turns: int
    text: str
    basis: tuple[Label, ...]
    request: str | None = None
    uses: int | None = None
    terms: tuple[Term, ...] = ()


class Trace(Struct, frozen=True, omit_defaults=True):
    """Where a call's values came from.

    `arguments` has every argument that was passed; one that is null or empty has no values. `requested`
    means that the user's own words call for this kind of action. `links` and `secrets` are those in the
    call's content, and `recipients` are whoever would get to see it, spelt as readers are. `seen` labels
    all the tool results that the agent has read. `amounts` are the arguments that a ceiling of the
    `grant` applies to, in hundredths.
    """

    arguments: dict[str, tuple[Value, ...]]
    requested: bool = False
    links: tuple[Value, ...] = ()
    secrets: tuple[Secret, ...] = ()
    recipients: tuple[str, ...] = ()
    seen: tuple[Label, ...] = ()
    grant: Grant | None = None
    amounts: dict[str, int] = {}
