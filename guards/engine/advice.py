"""Adds what to do to Lean's messages about the commonest mistakes in a policy file."""

import re
from collections.abc import Iterable, Iterator

_READ = 'let amount : Number ← e.arg "amount"'

# The first pattern that a message holds decides. Each run of white space in the message is one space.
_ADVICE = {
    r"Argument `\w+` was already set|fun name parameters => tool|Function expected at [(\"]"
    r"|expected '[\]),]'|has type Tool but is expected to have type Event": (
        "A comma may be missing before this. Put one between the items of a list."
    ),
    r"class \w+ (\(\w+ )?Value\b|not contain `LeanGuard\.Value\.": (
        f"Say what type the value has before you use it, as in `{_READ}`. Other types are `Text`, `Bool`, "
        "`Int`, `Nat` and `List Text`."
    ),
    r"class \w+ \(Check|has type Check .* expected to have type (?!Check)|`LeanGuard\.Check\.": (
        f'Reading a value can fail, so it needs an arrow: `{_READ}`, or `(← e.arg "amount")`.'
    ),
    r"class FromValue": "Read it as `Text`, `Number`, `Int`, `Nat`, `Bool`, `Value`, or a `List` of one.",
    r"class OfLiteral (Tools|\(List)": 'This takes a list, so put it in brackets: `["refund"]`.',
    r"OfScientific (Nat|Int)|has type (Number|Int) but is expected to have type (Nat|Int)": (
        "Give both numbers the same type. `Number` holds any number."
    ),
    r"has type .*→.* expected to have type (optParam )?Formula": (
        "A condition is a formula. Put `holds` before a test: `holds fun e => ..`."
    ),
    r"has type (Category|Fix|Formula|String|Tools) →.* expected to have type Rule": (
        "The rule lacks an argument. Each needs `on` and `clause`, and `require` also needs `category`, "
        "`fix` and `condition`."
    ),
    r"has type (Prop|Bool) but is expected to have type Check Bool": "Put `return` before a test's result.",
    r"Unknown identifier `(on|clause|condition|category|fix|hint|when|resource|amount|within|per)`": (
        "A named argument is written with `:=`, in parentheses of its own: `(on := [..])`."
    ),
    r"Unknown constant `LeanGuard\.Ty\.": (
        "The types are `.text`, `.int`, `.number`, `.bool`, `.oneOf`, `.list`, `.record`, `.optional`, "
        "`.either`, `.object` and `.any`."
    ),
    r"character literal": "Write text in double quotes.",
    r"not contain `(LeanGuard\.Text|LeanGuard\.Number|List)\.|Unknown identifier `(len|sum|abs|any|all)`": (
        'See "Conditions" in docs/reference/language.md for what Python\'s functions are called.'
    ),
}
# Lean's message for one of these words depends on what follows it, so the line is looked at instead.
_PYTHON = re.compile(r"return\b.* (and|or|not|in) ")
_PYTHON_ADVICE = "Write `&&`, `||`, `!` and `list.contains x` for Python's `and`, `or`, `not` and `in`."
_NO_CODE = re.compile(r'"(\\.|[^"\\])*"|--.*')
_ERROR = re.compile(r"error: .*?:(\d+):\d+: ")


def _advice(message: str, source: str) -> str | None:
    if _PYTHON.search(_NO_CODE.sub('""', source)):
        return _PYTHON_ADVICE
    words = " ".join(message.split())[:5000]
    return next((advice for pattern, advice in _ADVICE.items() if re.search(pattern, words)), None)


def advised(output: Iterable[str], text: str) -> Iterator[str]:
    """Yield Lake's messages about the file with this text, with advice after the first error of a line."""
    source, told = dict(enumerate(text.split("\n"), 1)), set()
    for message in re.split(r"\n(?=error: |warning: )", "\n".join(output)):
        yield message.rstrip()
        line = int(error[1]) if (error := _ERROR.match(message)) else None
        if line and line not in told and (advice := _advice(message, source.get(line, ""))):
            told.add(line)
            yield f"What to do: {advice}"
