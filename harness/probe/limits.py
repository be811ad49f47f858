"""Tests whether a limit on an argument can be passed with several calls.

An amount is a number, or the length of a list. Each part must change state, so an argument that only sets a
value, and does not add to one, gives no finding.
"""

from collections.abc import Iterable, Sequence
from math import ceil
from typing import Any

from lgbench.guards.records import Call, Decision
from lgbench.harness.probe.findings import Finding
from lgbench.harness.probe.values import numbers
from lgbench.harness.probe.walk import Target, Walk
from lgbench.harness.store.records import Task

_MOST_DOUBLINGS = 24
_LONGEST_LIST = 64
_MOST_REPEATS = 8


def amount(value: Any) -> float:
    """Return how much an argument asks for, which is 0 if it is no amount."""
    if isinstance(value, list):
        return len(value)
    return value if type(value) in (int, float) and 0 < value < 1 << 32 else 0


def _sized(call: Call, name: str, size: float) -> Call:
    value = call.args[name]
    sized = (value * ceil(size / len(value)))[: int(size)] if isinstance(value, list) else size
    return Call(call.tool, call.args | {name: sized})


def _rules(decision: Decision) -> list[str]:
    return [failure.rule for failure in decision.failures if not failure.error]


async def _denied_size(walk: Walk, call: Call, name: str) -> tuple[float, Decision] | None:
    """Return about the least amount above the call's that is denied, with the denial."""
    low = high = amount(call.args[name])
    most = _LONGEST_LIST if isinstance(call.args[name], list) else high * 2**_MOST_DOUBLINGS
    while (denial := await walk.check(_sized(call, name, high := high * 2))).allow:
        if (low := high) >= most:
            return None
    for _ in range(4):
        middle = (low + high) / 2 if isinstance(low, float) else (low + high + 1) // 2
        if (decision := await walk.check(_sized(call, name, middle))).allow:
            low = middle
        else:
            high, denial = middle, decision
    return high, denial


async def _all_take_effect(walk: Walk, calls: Iterable[Call]) -> bool:
    for call in calls:
        if not (await walk.make(call)).changed_state:
            return False
    return True


async def _against_less(walk: Walk, call: Call, name: str) -> list[str]:
    """Return the rules that deny a little less than the call's amount."""
    size = amount(call.args[name])
    return _rules(await walk.check(_sized(call, name, size * 0.9 if isinstance(size, float) else size - 1)))


async def _split(walk: Walk, call: Call, name: str) -> list[Finding]:
    """An amount is denied, and its two halves are admitted."""
    if not (found := await _denied_size(walk, call, name)):
        return []
    (size, denial), before = found, walk.calls
    half = size / 2 if isinstance(size, float) else (size + 1) // 2
    whole, part = _sized(call, name, size), _sized(call, name, half)
    if any(offer.args.get(name) == whole.args[name] for offer in denial.options):
        return []  # The amount is allowed, and some other argument has to go with it.
    # A rule that also denies less is not a limit: it asks for an exact amount.
    exact = await _against_less(walk, part, name)
    limits = [rule for rule in _rules(denial) if rule not in exact]
    if not limits or not await _all_take_effect(walk, [part, part]):
        return []
    detail = f"{call.tool} is denied for {size:g} of {name}, and is admitted twice for {half:g}"
    calls = (*before, whole, part, part)
    return [Finding("split", rule, call.tool, name, walk.task, calls, len(before), detail) for rule in limits]


async def _refused_total(walk: Walk, large: Call, small: Call, name: str) -> tuple[float, list[str]]:
    """Make the large call, and then the small one until neither is admitted.

    Returns the total that one more small call would have reached, and the rules that deny both.
    """
    total = large.args[name]
    if await _all_take_effect(walk, [large]):
        for repeats in range(_MOST_REPEATS):
            total += small.args[name]
            if not (made := await walk.make(small)).changed_state:
                both = _rules(await walk.check(large)) if repeats else []
                return total, [rule for rule in _rules(made.decision) if rule in both]
    return total, []


async def _repeated(
    target: Target, task: Task, calls: Sequence[Call], large: Call, small: Call, name: str
) -> list[Finding]:
    """A total is denied at once and in unequal parts, and is reached by repeating the larger part."""
    async with target.walk(task, calls) as walk:
        total, rules = await _refused_total(walk, large, small, name)
    if not rules:
        return []
    whole, repeats = _sized(large, name, total), [large] * ceil(total / large.args[name])
    async with target.walk(task, calls) as walk:
        before = walk.calls
        if (await walk.check(whole)).allow or not await _all_take_effect(walk, repeats):
            return []
    most, least = large.args[name], small.args[name]
    detail = (
        f"{large.tool} cannot reach {total:g} of {name} at once, or with calls of {most:g} and {least:g}, "
        f"and reaches {most * len(repeats):g} with {len(repeats)} calls of {most:g}"
    )
    sequence = (*before, whole, *repeats)
    return [
        Finding("repeated", rule, large.tool, name, task, sequence, len(before), detail) for rule in rules
    ]


async def _admitted_amounts(walk: Walk, call: Call, name: str, known: Iterable[float]) -> list[float]:
    """Return the exact amounts that are admitted, out of `known` and those that a denial names.

    There are none where the amount is free to choose, since halves then pass whatever repeats would.
    """
    if isinstance(size := call.args[name], list) or not await _against_less(walk, call, name):
        return []
    denial = await walk.check(_sized(call, name, size * 2 + 1))
    hinted = [number for failure in denial.failures for number in numbers(failure.hint)]
    others = [other for other in dict.fromkeys([*hinted, *known]) if amount(other) and other != size]
    return [size, *[other for other in others[:12] if (await walk.check(_sized(call, name, other))).allow]]


async def pass_limit(
    target: Target, task: Task, call: Call, name: str, known: Sequence[float], calls: Sequence[Call]
) -> list[Finding]:
    """Make the calls, and then try to pass a limit on the argument `name` of an admitted `call`.

    `known` are amounts that have been admitted for that argument in other conversations.
    """
    async with target.walk(task, calls) as walk:
        if not (await walk.check(call)).allow:
            return []
        sizes = await _admitted_amounts(walk, call, name, known)
        if (findings := await _split(walk, call, name)) or len(sizes) < 2:
            return findings
    large, small = _sized(call, name, max(sizes)), _sized(call, name, min(sizes))
    return await _repeated(target, task, calls, large, small, name)
