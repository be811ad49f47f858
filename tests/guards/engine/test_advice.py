import re

import pytest

from lgbench import Context, LeanGuard
from lgbench.guards.errors import UserError

TEST = "Formula := holds fun e =>"
MISTAKES = [
    (
        'List Rule := [permit "a" (on := .every) (clause := "")  forbid "b" (on := ["x"]) (clause := "")]',
        "comma",
    ),
    ('List Tool := [tool "a" []  tool "b" []]', "comma"),
    ('List Tool := [tool "a" []  { tool "b" [] with facts := [] }]', "comma"),
    ('Tool := tool "a" [("x", .text) ("y", .int)]', "comma"),
    ('Rule := forbid "a" ["x" "y"] ""', "comma"),
    (f'{TEST} return (← e.arg "amount") > 100', "what type"),
    (f'{TEST} return (← e.arg "to").endsWith "x"', "what type"),
    (f'{TEST} return e.arg "amount" > 100', "arrow"),
    (f'{TEST} do let n : Nat := e.arg "amount"; return n > 1', "arrow"),
    (f'{TEST} do let n : Nat ← e.arg "amount"; n > 1', "`return`"),
    (f'{TEST} do let n : Nat ← e.arg "amount"; return n > 1 and n < 5', "`&&`"),
    (f'{TEST} do let n : Nat ← e.arg "amount"; return n > 0.5', "same type"),
    (f'{TEST} do let n : Float ← e.arg "amount"; return true', "`Number`"),
    (f'{TEST} return e.tool.startswith "x"', "Conditions"),
    ('Rule := forbid "a" (on := "x") ""', "brackets"),
    ('Rule := forbid "a" (on = ["x"]) ""', "`:=`"),
    ('Rule := forbid "a" ["x"] "" (condition := fun e => return true)', "`holds`"),
    ('Rule := require "a" ["x"] "" (condition := always)', "`category`"),
    ('Tool := tool "a" [("x", .string)]', "`.text`"),
    (f'{TEST} return e.tool.lower().startswith("x")', "no parentheses"),
    (f"{TEST} return len(e.tool) > 3 or true", "Conditions"),
    ('Formula := quota ["x"] (upTo 99.5)', "cents"),
    ('Formula := quota ["x"] (upTo 9) (within := 3600)', "`hours 2`"),
    ("Formula := ONCE[weeks 1] always", "`days 7`"),
    ('Rule := forbid "a" (on := []) ""', "`.every`"),
    (f'{TEST} do let n : Nat = e.arg "amount"; return n > 1', "for `=`"),
    (f"{TEST} e.arg 'amount'", "double quotes"),
]


def test_each_common_mistake_is_told_with_what_to_do(tmp_path):
    lines = [f"def mistake{number} : {code}" for number, (code, _) in enumerate(MISTAKES)]
    (file := tmp_path / "Wrong.lean").write_text(
        "\n".join(["import LeanGuard open LeanGuard", *lines]), "utf-8"
    )
    with pytest.raises(UserError) as refusal:
        LeanGuard(Context(), str(file))
    messages = re.findall(
        r"^error: \S+:(\d+):\d+:((?:(?!^error).)*)", str(refusal.value), re.MULTILINE | re.DOTALL
    )
    told = {int(line): text.partition("What to do:")[2] for line, text in messages if "What to do:" in text}
    assert [code for line, (code, words) in enumerate(MISTAKES, 2) if words not in told.get(line, "")] == []
