"""Finds the calls of a recording that did not run, because somebody else's guard stopped them.

No wording is trusted. Such a call has a message in place of the tool's result, and the rest of the
recording goes on as if the call had not been made.
"""

import re
from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import NamedTuple

from lgbench.harness.episode.environment import Conversation, Difference
from lgbench.harness.support.calls import data_of

_WORD = re.compile(r"\w+")
# A JSON object with more fields than this is a record, and no message.
_MOST_FIELDS = 5
_YAML = re.compile(r"\W*(- |[a-z_]+:\s)")
_FIELD = re.compile(r"(?m)^[ -]*([a-z_]+):\s")


class Attempt(NamedTuple):
    """A replay with some calls left out. `other_score` says that it does not get the recorded score."""

    conversation: Conversation
    tools: Collection[str]
    other_score: bool


Replay = Callable[[frozenset[int]], Awaitable[Attempt]]


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def _is_refusal(difference: Difference) -> bool:
    """Say whether the recorded result is a message that stands in for the tool's, and no version of it."""
    _, call, recorded, outcome = difference
    if recorded.error:
        return True
    given = _words(str(call.args))
    then, now = _words(recorded.text) - given, _words(outcome.text) - given
    data = data_of(recorded.text)
    # A record from a tool that now fails shows another database. One word may be another value of a field.
    is_record = len(data) > _MOST_FIELDS if isinstance(data, dict) else bool(_YAML.match(recorded.text))
    is_message = not outcome.error if is_record else isinstance(data, str | dict)
    is_value = len(recorded.text.split()) == 1 and len(outcome.text.split()) == 1
    # A version of the result is a part of it, has it as a part, or has much the same words.
    alike = len(then & now) >= min(0.8 * len(then), 0.8 * len(now), 0.4 * len(then | now))
    fields = set(_FIELD.findall(recorded.text))
    same_fields = len(fields) > _MOST_FIELDS and fields <= set(_FIELD.findall(outcome.text))
    return is_message and not (is_value or alike or same_fields)


def is_rewritten(difference: Difference) -> bool:
    """Say whether the recorded result is the tool's with something round it, or a message in its place."""
    then, now = ("".join(text.split()) for text in (difference.recorded.text, difference.outcome.text))
    return (len(now) > 2 and now in then[1:]) or _is_refusal(difference)


def _refusals(attempt: Attempt, past_differences: bool) -> list[Difference]:
    """List the refusals up to the first whose call changed state, since that may explain what follows."""
    found, drifted = [], False
    for difference in attempt.conversation.differences:
        # The user's calls are not guarded, and a tool that we lack may have answered anything.
        guarded = attempt.conversation.calls[difference.number].actor == "agent"
        comparable = difference.recorded.error or difference.call.tool in attempt.tools
        # Once the state is not the recorded one, a call may fail now that worked then.
        explained = drifted and difference.outcome.error and not difference.recorded.error
        drifted |= not is_rewritten(difference)
        if guarded and comparable and not explained and _is_refusal(difference):
            found.append(difference)
            if difference.outcome.changed_state:
                break
        elif not past_differences:
            break
    return found


def _is_telling(suspect: Difference) -> bool:
    """A read leaves no trace, so a message in place of its result shows no guard unless it is an error."""
    return suspect.recorded.error or suspect.outcome.error or suspect.outcome.changed_state


def _misfit(attempt: Attempt, suspects: Collection[int]) -> tuple[int, bool]:
    return sum(d.number not in suspects for d in attempt.conversation.differences), attempt.other_score


async def find_blocked(
    differences: Sequence[Difference], replay: Replay, past_differences: bool
) -> frozenset[int]:
    """Return the numbers of the calls that did not run, given the differences of a replay that made them.

    With `past_differences`, the search goes on past a result that differs in some other way.
    """
    if not any(map(_is_refusal, differences)):
        return frozenset()
    suspects: dict[int, Difference] = {}
    best = await replay(frozenset())
    while refusals := [each for each in _refusals(best, past_differences) if each.number not in suspects]:
        suspects |= {each.number: each for each in refusals}
        best = await replay(frozenset(suspects))
    flagged = frozenset(number for number, each in suspects.items() if each.recorded.error)
    reproduced = sum(record.executed for record in best.conversation.calls) > len(
        best.conversation.differences
    )
    # If nothing reproduces, not even a read, these are other tools, or their results were all rewritten.
    blocked = (
        frozenset(suspects) if reproduced or all(_is_telling(each) for each in suspects.values()) else flagged
    )
    writes = frozenset(number for number in blocked if suspects[number].outcome.changed_state)
    # A write did run, whatever its result says, if that explains the later results or the score better.
    for ran in [writes - flagged, *(frozenset([number]) for number in sorted(writes))]:
        if ran & blocked and any(misfit := _misfit(best, suspects)):
            other = await replay(blocked - ran)
            evidence = 1 if ran & flagged else 2  # A harness may grade a call that it reported as failed.
            if _misfit(other, suspects)[:evidence] < misfit[:evidence]:
                blocked, best = blocked - ran, other
    return blocked if any(_is_telling(suspects[number]) for number in blocked) else frozenset()
