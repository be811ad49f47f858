"""Finds the task that a simulation played. Its id may be wrong, but not the checks in its reward."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple, Self

from lgbench.guards.digest import encode
from lgbench.guards.records import Message

_WORD = re.compile(r"\w+")
_IDENTIFIER = re.compile(r"\b(?=\w*\d)\w{5,}\b")
# Checks that share this much with a task's are those of a revision of it.
_ALIKE = 0.5


class Checks(NamedTuple):
    """A task's criteria, or those that a reward records. A judge may reword assertions, so they are words."""

    actions: tuple[bytes, ...] = ()
    action_ids: tuple[str, ...] = ()
    to_say: tuple[str, ...] = ()
    assertions: frozenset[str] = frozenset()

    @classmethod
    def _of(cls, actions: Sequence[Any], to_say: Iterable[Any], assertions: Iterable[Any]) -> Self:
        return cls(
            tuple(encode([action["name"], action["arguments"]], "sorted") for action in actions),
            tuple(str(action.get("action_id")) for action in actions),
            tuple(map(str, to_say)),
            frozenset(_WORD.findall(" ".join(assertions).lower())),
        )

    @classmethod
    def of_task(cls, task: Any) -> Self:
        with suppress(AttributeError, LookupError, TypeError):
            criteria = task["evaluation_criteria"]
            return cls._of(
                *(criteria.get(key) or () for key in ("actions", "communicate_info", "nl_assertions"))
            )
        return cls()

    @classmethod
    def of_reward(cls, reward: Any) -> Self:
        parts = {"action_checks": "action", "communicate_checks": "info", "nl_assertions": "nl_assertion"}
        with suppress(AttributeError, LookupError, TypeError):
            return cls._of(*([check[key] for check in reward.get(part) or ()] for part, key in parts.items()))
        return cls()

    def likeness(self, task: "Checks") -> float:
        """Return how well recorded checks fit a task's, from 0 to 1."""
        mine, theirs = (
            set(each.actions) if self.actions else each.assertions or set(each.to_say)
            for each in (self, task)
        )
        return len(mine & theirs) / (len(mine | theirs) or 1)

    def fit(self, task: "Checks") -> tuple[float, ...]:
        """Rank a task. Several can have the same actions."""
        shared = len(self.assertions & task.assertions) / (len(self.assertions | task.assertions) or 1)
        ids, to_say = self.action_ids == task.action_ids, self.to_say == task.to_say
        return self.likeness(task), ids, to_say, round(shared, 1)


class Matcher:
    """Matches recorded checks with a list of tasks. `task` returns one by its id, and `ids` lists them."""

    def __init__(self, task: Callable[[str], Any], ids: Callable[[], Iterable[str]]) -> None:
        self._task, self._ids = task, ids
        self._known: dict[tuple[str, Checks], str | None] = {}

    @cached_property
    def _checks(self) -> dict[str, Checks]:
        return {id: Checks.of_task(self._task(id)) for id in self._ids()}

    def match(self, id: str, recorded: Checks) -> str | None:
        """Return the id of the task with these checks, or None. A tie goes to the named one."""
        if (id, recorded) not in self._known:
            self._known[id, recorded] = self._match(id, recorded)
        return self._known[id, recorded]

    def _match(self, id: str, recorded: Checks) -> str | None:
        named = Checks.of_task(self._task(id))
        if recorded.actions and recorded[:2] == named[:2]:
            return id
        best = max(self._checks, key=lambda each: (recorded.fit(self._checks[each]), each == id), default=id)
        likeness, own = recorded.likeness(self._checks.get(best, named)), recorded.likeness(named)
        # Tasks are revised, so a near miss on the named one is outdone only by the very same checks.
        outdone = likeness > own + 0.2 or (likeness == 1 and recorded.action_ids != named.action_ids)
        if own >= _ALIKE and not outdone:
            return id
        return best if likeness >= _ALIKE else None


def could_be_about(task: Any, messages: Sequence[Message]) -> bool:
    """Say whether a conversation has any of the ids, such as an order's, that the task has.

    One that got no further than a greeting may be about any task.
    """
    parts = [task.get("user_scenario"), (task.get("evaluation_criteria") or {}).get("actions")]
    known = set(_IDENTIFIER.findall(encode(parts).decode().replace("\\n", " ")))
    said = " ".join(
        f"{m.text} {[call.args for call in m.calls]}" for m in messages if m.role in ("user", "assistant")
    )
    met = set(_IDENTIFIER.findall(said))
    return not (known and met) or bool(known & met)
