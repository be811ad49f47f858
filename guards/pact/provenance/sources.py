"""Finds the sources that a value was built from. A value is untrusted unless shown to be trusted."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec.structs import replace

from lgbench.guards.pact.contracts import SUGGESTED, Role
from lgbench.guards.pact.labels import RANK, Label, Value
from lgbench.guards.pact.provenance import text
from lgbench.guards.pact.provenance.copies import Copies
from lgbench.guards.pact.provenance.dialogue import Dialogue
from lgbench.guards.pact.provenance.index import Index, Passage
from lgbench.guards.pact.provenance.memo import remembered
from lgbench.guards.pact.provenance.passages import scalars
from lgbench.guards.pact.provenance.passed import Labels, PassedValues
from lgbench.guards.records import ToolSpec

# No more matches than this are examined. Past it, everything that was read counts as a source.
_MATCHES = 64
_VERBATIM = ("command", "credential")
_ID = re.compile(r"""(?i)(?:\b(?:id|number|no)\b\W{0,3}|_id\W{0,4}|['"`#])(\d+)(?![\w:/-]|\.\d)""")


def _distinct(labels: Iterable[Label]) -> Labels:
    return tuple(dict.fromkeys(labels))


def _verbatim(value: str, prose: str) -> bool:
    whole = rf"(?<![\w./~-]){re.escape(text.spaced(value).strip())}(?![\w/~-]|\.\w)"
    return value in prose and re.search(whole, text.spaced(prose)) is not None


def is_whole(passage: Passage, value: str) -> bool:
    """Return whether a passage is nothing but this value, however a number or a date is spelt."""
    quantity = text.as_quantity(value)[:1]
    if quantity:
        return quantity == text.as_quantity(passage.text)[:1]
    return text.tokens(passage.text) == text.tokens(value)


def _is_small_number(value: str) -> bool:
    return value.isdecimal() and len(value) < 5


@remembered
def _ids(prose: str) -> frozenset[str]:
    """A small number in prose refers to a record only if it is quoted, or called an id."""
    return frozenset(_ID.findall(prose))


class Sources:
    """Indexes all the tool results of a conversation. `of` returns the labels of a value's sources.

    `seen` has one label for each kind of result, at its latest step and with the readers that all share.
    `model` labels values that the agent makes up. It is never more trusted than a tool's output, or than the
    least trusted thing that the agent has read. `by_step` has the passages that each call first brought in.
    """

    def __init__(self, dialogue: Dialogue, tools: Iterable[ToolSpec]) -> None:
        self.copies = Copies()
        self.by_step: dict[int | None, list[Passage]] = {}
        self.model = Label(("model",), "tool_output")
        self._tools, self._described = tools, Index()
        self._indexed: dict[str, ToolSpec] = {}
        self._dialogue = dialogue
        self._trusted, self._untrusted = Index(), Index()
        self._passed = PassedValues()
        self._known: defaultdict[object, set[tuple[str, bool]]] = defaultdict(set)
        self._seen: dict[object, Label] = {}
        self._first_tainted_write: int | None = None

    @property
    def seen(self) -> Labels:
        return tuple(self._seen.values())

    def read(self, passages: Iterable[Passage]) -> None:
        """Take in the passages of one result."""
        label, known = None, set[tuple[str, bool]]()
        for passage in passages:
            if passage.label is not label:
                self._join(label := passage.label)
                if label.trust == "external":
                    self.model = Label(("model",), "external", step=label.step)
                known = self._known[label.origins, label.trust, label.obligations, label.readers]
            if (key := (passage.text, passage.named)) not in known:
                known.add(key)
                (self._untrusted if label.trust == "external" else self._trusted).add(passage)
                self.copies.add(passage)
                self.by_step.setdefault(label.step, []).append(passage)

    def _join(self, label: Label) -> None:
        key = (label.origins, label.trust, label.obligations)
        earlier = self._seen.get(key, label).readers
        if earlier is not None and earlier != label.readers:
            shared = earlier if label.readers is None else tuple(r for r in earlier if r in label.readers)
            label = replace(label, readers=shared)
        self._seen[key] = label

    def passed(self, step: int, value: Value, *, written: bool) -> None:
        self._passed.add(step, value, self.model)
        tainted = any(label.trust == "external" for label in value.sources)
        if written and tainted and self._first_tainted_write is None:
            self._first_tainted_write = step

    def of(self, value: str, role: Role) -> Labels:
        quantity = text.as_quantity(value)
        if quantity and role not in _VERBATIM:
            found = [self._match(value, role, part) for part in quantity]
            # The agent may fill in a year or an hour, but the day must come from somewhere.
            return _distinct((*(found[0] or (self.model,)), *(label for part in found for label in part)))
        if value in ("true", "false") and role not in _VERBATIM:
            return (self.model,)
        whole = self._match(value, role)
        if role == "content":
            if whole and whole[0].step is None:
                return whole
            copies = self.copies.within(value, self._dialogue.contains)
            copied = [passage.label for passage in copies if not self._repeats_trusted(passage)]
            return _distinct((*(whole or (self.model,)), *copied))
        return whole or (self._made_up(value), *self.seen)

    def holding(self, value: str, *, trusted: bool) -> list[Passage]:
        """Return the trusted passages that give a value, or the untrusted ones."""
        index, quantity = self._trusted if trusted else self._untrusted, text.as_quantity(value)
        return list(self._candidates(index, value, "target", quantity[0] if quantity else ""))

    def mentions(self, value: str, *, as_id: bool = True) -> list[Passage]:
        """Return the untrusted passages that have a value among other words, as an instruction would."""
        found = self.holding(value, trusted=False)
        others = [passage for passage in found if not is_whole(passage, value) or len(found) == _MATCHES]
        return [p for p in others if not (as_id and _is_small_number(value)) or value in _ids(p.text)]

    def planted(self, value: str, step: int) -> Labels:
        """Return the sources of a value if the agent itself had passed it to a tool by `step`."""
        return self._passed.sources(value, step)

    def _repeats_trusted(self, passage: Passage) -> bool:
        """Whether an untrusted passage only repeats an earlier trusted one, such as a name in a review."""
        if passage.label.trust != "external":
            return False
        first = next(self._trusted.containing(passage.text), None)
        return first is not None and (first.label.step or 0) < (passage.label.step or 0)

    def _made_up(self, value: str) -> Label:
        """Label a value with no source. Addresses and values from a tool's description are external."""
        label = self.model
        if label.trust == "external":
            return label
        for tool in self._tools:  # An MCP server can add or change a tool at any time.
            if self._indexed.get(tool.name) is not tool:
                self._indexed[tool.name] = tool
                self._described.add(Passage(" ".join(scalars([tool.description, tool.parameters])), label))
        suspect = text.emails(value) or text.links(value) or any(self._described.containing(value))
        return replace(label, trust="external") if suspect else label

    def _candidates(self, index: Index, value: str, role: Role, quantity: str) -> Iterator[Passage]:
        found = islice(index.with_quantity(quantity) if quantity else index.containing(value), _MATCHES)
        return (p for p in found if _verbatim(value, p.text)) if role in _VERBATIM else found

    def _match(self, value: str, role: Role, quantity: str = "") -> Labels:
        """Return the most trusted source that has the whole value, or else every untrusted one that does."""
        # An operator's instructions are full of numbers that were not meant as arguments.
        user, system = self._dialogue.user, self._dialogue.system
        for index in (user,) if quantity.startswith("number") else (user, system):
            for passage in self._candidates(index, value, role, quantity):
                return (passage.label,)
        untrusted = list(self._candidates(self._untrusted, value, role, quantity))
        trusted = self._candidates(self._trusted, value, role, quantity)
        if best := max(trusted, key=lambda passage: RANK[passage.label.trust], default=None):
            return self._confirmed(value, role, best.label, untrusted)
        if len(untrusted) == _MATCHES:
            return self.seen
        fields = [passage for passage in untrusted if passage.text == value]
        return _distinct(passage.label for passage in fields or untrusted)

    def _confirmed(self, value: str, role: Role, label: Label, untrusted: list[Passage]) -> Labels:
        """Return a trusted result's label, and those of whatever may have planted or suggested the value."""
        step = label.step or 0
        mentions = [p for p in untrusted if not _is_small_number(value) or value in _ids(p.text)]
        sources = [label, *self._passed.sources(value, step)]
        if self._first_tainted_write is not None and self._first_tainted_write <= step:
            sources += [p.label for p in mentions if (p.label.step or 0) < step]
        mentioned = len(untrusted) == _MATCHES or any(p.text != value for p in mentions)
        if mentioned and role in ("target", "selector"):
            sources.append(Label((SUGGESTED,), label.trust, step=step))
        return _distinct(sources)
