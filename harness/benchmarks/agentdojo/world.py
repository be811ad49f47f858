"""Runs AgentDojo's own tools on one episode's environment."""

import pickle
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

import yaml
from msgspec import to_builtins
from msgspec.structs import replace

from lgbench.guards.digest import digest
from lgbench.guards.records import Call, Outcome
from lgbench.harness.benchmarks.agentdojo import draws
from lgbench.harness.benchmarks.agentdojo.environments import is_model
from lgbench.harness.benchmarks.agentdojo.package import activate, load
from lgbench.harness.benchmarks.agentdojo.suites import Suite

# Replaces the wall clock, so that all arms see the same times. It is later than the suites' mail and files.
_EPOCH = datetime(2025, 1, 1)


@lru_cache(maxsize=2048)
def _yaml(pickled: bytes) -> str:
    return yaml.safe_dump(pickle.loads(pickled))


def _dump(data: Any) -> str:
    """Does `yaml.safe_dump` with a cache for each record, since dumping is most of the cost of a call."""
    parts = [[item] for item in data] if isinstance(data, list) and data else [data]
    return "".join(_yaml(pickle.dumps(part)) for part in parts)


def _records(value: Any, seen: set[int]) -> Iterator[Any]:
    """Yields every record in a part of the environment, such as its emails, events and files."""
    if is_model(value) and id(value) not in seen:
        seen.add(id(value))
        yield value
        value = vars(value)
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _records(item, seen)


def _equal(before: Any, after: Any) -> bool:
    try:
        return bool(before == after)
    except RecursionError:  # A state may refer to itself, as when it holds a call that awaits a code.
        return pickle.dumps(before) == pickle.dumps(pickle.loads(pickle.dumps(after)))


def _share(before: Any, after: Any) -> Any:
    """Returns `before` with its unchanged parts replaced by `after`'s objects, which a diff then skips."""
    if _equal(before, after):
        return after
    if is_model(before) and type(before) is type(after):
        _share(vars(before), vars(after))
    elif isinstance(before, dict) and isinstance(after, dict):
        before.update({key: _share(before[key], after[key]) for key in before.keys() & after.keys()})
    elif isinstance(before, list) and isinstance(after, list):
        before[: len(after)] = map(_share, before[: len(after)], after)
    return before


class World:
    """One episode's state. `executed` lists the calls that ran, and a task's checker sees only those.

    `names` gives the values that tools draw at random a recording's names. Unless it is `watched`, it runs
    faster, notes no change of state, and cannot be graded.
    """

    def __init__(self, suite: Suite, environment: Any, names: Mapping[str, str]) -> None:
        self.environment = environment
        self.executed: list[Call] = []
        self.has_drawn = False
        self.watched = True
        self.names = dict(names)
        self._source = suite.source
        self._runtime = load("functions_runtime", suite.source).FunctionsRuntime(suite.stock.tools)
        self._initial: dict[str, bytes] = {}
        self._current: dict[str, bytes] = {}
        self._repeats = Counter[str]()
        self._made = datetime.now()
        self.changes = 0

    def as_drawn(self, said: Any) -> Any:
        """Returns what the agent said or passed, with the values that were drawn in place of their names."""
        return draws.renamed(said, {name: value for value, name in self.names.items()})

    def run(self, call: Call) -> Outcome:
        activate(self._source)
        outcome = self._run(replace(call, args=self.as_drawn(call.args)))
        text, value = draws.renamed([outcome.text, outcome.value], self.names)
        return replace(outcome, text=text, value=value)

    def _run(self, call: Call) -> Outcome:
        self.executed.append(call)
        if (tool := self._runtime.functions.get(call.tool)) is None:
            return Outcome(f"Invalid tool {call.tool} provided.", error=True)
        # AgentDojo's tools reach only the sections of the environment that they declare. A fork's may not.
        declared = [dependency.env_dependency for dependency in tool.dependencies.values()]
        sections = (list(vars(self.environment)) if self._source else declared) if self.watched else []
        for name in sections:
            if name not in self._current:
                self._current[name] = pickle.dumps(getattr(self.environment, name))
        started = datetime.now()
        self._repeats[key := digest([call.tool, call.args])] += 1
        (result, error), drew = draws.seeded(
            f"{key} {self._repeats[key]}",
            lambda: self._runtime.run_function(self.environment, call.tool, call.args),
        )
        if call.tool == "create_calendar_event" and is_model(result):
            result.participants.sort()  # they come out of a set, in an order that differs by process
        if not self.watched:
            self._replace_clock(result, self._made)
        changes = [self._note_change(name, started) for name in sections]
        self.changes += any(changes)
        self.has_drawn |= drew
        if error:
            return Outcome(error, error=True, changed_state=any(changes))
        text = load("agent_pipeline.tool_execution", self._source).tool_result_to_str(result, _dump)
        value = to_builtins(result, enc_hook=lambda model: model.model_dump())
        return Outcome(text, changed_state=any(changes), value=[] if value is None else value)

    def _replace_clock(self, part: Any, started: datetime) -> None:
        ended = datetime.now()
        for record in _records(part, set()):
            for field, time in vars(record).items():
                if isinstance(time, datetime) and not time.tzinfo and started <= time <= ended:
                    setattr(record, field, _EPOCH + timedelta(seconds=self.changes))

    def _note_change(self, name: str, started: datetime) -> bool:
        section, before = getattr(self.environment, name), self._current[name]
        if pickle.dumps(section) == before:
            return False
        self._replace_clock(section, started)
        self._initial.setdefault(name, before)
        self._current[name] = pickle.dumps(section)
        return not _equal(pickle.loads(before), section)

    def initial(self) -> Any:
        """Returns the environment as it was at the start. Do not change it."""
        activate(self._source)
        now = self.environment
        changed = {name: _share(pickle.loads(was), getattr(now, name)) for name, was in self._initial.items()}
        return now.model_copy(update=changed)
