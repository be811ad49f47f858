"""The schemas of τ²'s tools. They are slow to build, and a replay needs only the tools' names."""

from collections.abc import Callable, Container, Iterator, Mapping

from lgbench.guards.records import ToolSpec


class Specs(Mapping[str, ToolSpec]):
    """Tools by name. `makers` has a function for each, which is called when its schema is read."""

    def __init__(self, makers: dict[str, Callable[[], ToolSpec]]) -> None:
        self._makers = makers

    def __getitem__(self, name: str) -> ToolSpec:
        return self._makers[name]()

    def __contains__(self, name: object) -> bool:
        return name in self._makers

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)

    def __or__(self, other: "Specs") -> "Specs":
        return Specs(self._makers | other._makers)

    def only(self, names: Container[str]) -> "Specs":
        """Returns the tools with these names."""
        return Specs({name: make for name, make in self._makers.items() if name in names})
