"""Finds the conditions that use only declared names, and still cannot mean what they seem to.

Each would switch a rule off without a word. `guards/lean/Names/Trace.lean` notes the forms that are judged.
"""

import string
from collections import defaultdict
from collections.abc import Iterator, Sequence

from lgbench.guards.engine.names import Names
from lgbench.guards.engine.protocol import Policy

_OTHER_CASE = {"lower": set(string.ascii_uppercase), "upper": set(string.ascii_lowercase)}
_GIVE = 'Declare what it acts on, as in `(resource := (·.arg "id"))`.'


def _faults(
    form: str, texts: Sequence[str], own: Sequence[str], policy: Policy, keyless: Sequence[str]
) -> Iterator[str]:
    """Judge all the uses of one form in a rule on the tools `own`. `texts` came with those uses."""
    match form:
        case "lower" | "upper":
            for text in filter(_OTHER_CASE[form].intersection, texts):
                yield f"text in {form} case never matches {text!r}. Write {getattr(text, form)()!r}."
        case "window":
            for text in texts:
                yield f"the window {text} has no unit. Write `seconds {text}`, `minutes {text}` or the like."
        case "quota" if all(map(policy.tool, texts)):  # A misspelt tool is a fault of its own.
            for tool in (tool for tool in own if tool not in texts):
                yield (
                    f"it is on {tool!r}, which its `quota` or `oneShot` does not count. Add the tool to that "
                    "list, with an `amount` of 0 if only the other tools' calls are to count."
                )
        case "perResource":
            for tool in (tool for tool in keyless if tool in (*own, *texts)):
                yield f"it uses `perResource`, and {tool!r} has no `resource`. {_GIVE}"
        case "oneShot" if not set(texts) <= set(keyless):  # With no resource at all, it is once in all.
            for tool in (tool for tool in keyless if tool in texts):
                yield f"its `oneShot` counts by resource, and {tool!r} has no `resource`. {_GIVE}"


def faults(policy: Policy, names: Names) -> Iterator[str]:
    """Yield a message for each such condition, with what to do."""
    forms: dict[tuple[str, str], list[str]] = defaultdict(list)
    for mention in names.mentions:
        forms[mention.place, mention.path[0]] += [] if mention.text is None else [mention.text]
    tools = {f"rule {rule.id}": rule.tools or () for rule in policy.rules}
    for (place, form), texts in forms.items():
        for fault in _faults(form, texts, tools.get(place, ()), policy, names.keyless):
            yield f"{place}: {fault}"
