"""Gathers like remarks, so that thousands of bad episodes or files make one summary and not a line each."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

# Up to `FEW` remarks of a kind are all shown. Of more, only the first `_EXAMPLES` are.
FEW = 6
_EXAMPLES = 2


@dataclass
class _Kind:
    remarks: list[str] = field(default_factory=list)
    places: Counter[str] = field(default_factory=Counter)


@dataclass
class Notes:
    """A kind finishes a sentence that starts with a number, as in "episodes are unreadable"."""

    _kinds: dict[str, _Kind] = field(default_factory=lambda: defaultdict(_Kind))

    def add(self, kind: str, remark: str, place: str = "") -> None:
        """`place` is the file that the remark is about, if one file can have many."""
        found = self._kinds[kind]
        found.places[place if len(found.places) < FEW or place in found.places else ""] += 1
        if len(found.remarks) < FEW:
            found.remarks.append(remark)

    def __iter__(self) -> Iterator[str]:
        for kind, found in self._kinds.items():
            if (total := found.places.total()) <= FEW:
                yield from found.remarks
                continue
            most = [f"{n:,} in {place}" for place, n in found.places.most_common(3) if place and n > 1]
            yield f"{total:,} {kind}{' (' + ', '.join(most) + ')' if most else ''}. For example:"
            yield from (f"  {remark}" for remark in found.remarks[:_EXAMPLES])
