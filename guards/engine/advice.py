"""Adds what to do to Lean's messages about the commonest mistakes in a policy file."""

import re
from collections.abc import Iterable, Iterator

_READ = 'let amount : Number ← e.arg "amount"'
_FUNCTIONS = 'See "Conditions" in docs/reference/language.md for what Python\'s functions are called.'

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
    r"OfNat Window|Unknown identifier `(second|minute|hour|day|weeks?|months?|years?)`": (
        "A window is written as `seconds 30`, `minutes 5`, `hours 2` or `days 7`."
    ),
    r"argument \[\] has type .* expected to have type Tools": "List at least one tool, or write `.every`.",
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
        _FUNCTIONS
    ),
}
# Lean's message for one of these depends on what surrounds it, so the line is looked at instead.
_LINES = {
    r"\.\w+\(|\b(len|sum|abs|any|all|max|min|int|str)\(": (
        'A function takes its arguments after a space, with no parentheses: `s.lower.startsWith "a"`. '
        f"{_FUNCTIONS}"
    ),
    r"return\b.* (and|or|not|in) ": (
        "Write `&&`, `||`, `!` and `list.contains x` for Python's `and`, `or`, `not` and `in`."
    ),
    r"\blet \w+( *: *[\w ]+)? *=[^=>]": f"Write `:=` for `=`, or an arrow to read a value: `{_READ}`.",
    r"upTo \d+\.\d": (
        "A quota counts whole numbers. Count money in cents: `(upTo 9950)`, with "
        '`(amount := fun e => return (← e.arg "amount" : Number).cents.natAbs)`.'
    ),
}
_UNBOUND = "expected ':=' or '|'"
_NO_CODE = re.compile(r'"(\\.|[^"\\])*"|--.*')
_ERROR = re.compile(r"error: .*?:(\d+):\d+: ")


def _advice(message: str, source: str) -> str | None:
    code, words = _NO_CODE.sub('""', source), " ".join(message.split())[:5000]
    if faults := [advice for pattern, advice in _LINES.items() if re.search(pattern, code)]:
        return " ".join(faults)
    return next((advice for pattern, advice in _ADVICE.items() if re.search(pattern, words)), None)


def advised(output: Iterable[str], text: str) -> Iterator[str]:
    """Yield Lake's messages about the file with this text, with advice after the first error of a line."""
    source, told = dict(enumerate(text.split("\n"), 1)), set()
    for message in re.split(r"\n(?=error: |warning: )", "\n".join(output)):
        yield message.rstrip()
        line = int(error[1]) if (error := _ERROR.match(message)) else None
        # The parser notices a `let` with a bare `=` only on the next line.
        lines = (
            "\n".join(source.get(line - back, "") for back in range(1 + (_UNBOUND in message)))
            if line
            else ""
        )
        if line and line not in told and (advice := _advice(message, lines)):
            told.add(line)
            yield f"What to do: {advice}"
