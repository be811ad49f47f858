"""Compiles the snippets in the language guide's prose and tables. test_pages.py runs its fenced blocks."""

import itertools
import json
import re
from decimal import Decimal

import pytest

from lgbench.guards.engine import build, toolchain
from tests.conftest import ROOT
from tests.docs.test_pages import tokens

PAGE = ROOT / "docs" / "reference" / "language.md"
HEADER = """import LeanGuard
open LeanGuard
variable (e : Denied) (value : Value) (question : Question) (tools : List Text) (p q : Formula) (n : Number)
  (test : Event → Check Bool) (key theirs mine : Event → Check Value)
"""
# Python, commands, and the tactics, which Proofs/Tactics.lean compiles.
NOT_THE_LANGUAGE = re.compile(r"lgbench|proposal|guard_|^import |∃|^policy : |^policy=")
TYPES = {
    "s": "Text",
    "n": "Number",
    "i": "Int",
    "xs": "List Text",
    "ns": "List Number",
    "note": "Option Text",
}
SAMPLES = {
    "s": ["a", "b", "A", " \t", "né é", "né", "12-3", "499", "a@b.com", "2025-07-01", ""],
    "n": [Decimal(each) for each in ("-1", "0", "2.5", "7", "99.5", "99.51")],
    "i": [-5, 3, 20],
    "xs": [[], ["a"], ["b", "a"], ["a", "ab", "a"]],
    "ns": [[], [Decimal(11), Decimal(-9)], [Decimal("9.5"), Decimal("0.5")]],
    "note": [None, "a", "b"],
}


def lean(lines, tmp_path):
    (file := tmp_path / "Guide.lean").write_text("\n".join([HEADER, *lines]), "utf-8")
    with build.built("LeanGuard") as project:
        done = toolchain.run("lake", "env", "lean", file, cwd=project)
    numbered = file.read_text("utf-8").splitlines()
    failed = [numbered[int(line) - 1] for line in re.findall(r":(\d+):\d+: error", done.stdout)]
    assert done.returncode == 0, failed or done.stdout


@pytest.fixture(scope="module")
def pairs():
    """The rows of the table that sets Python beside Lean."""
    table = PAGE.read_text("utf-8").partition("| Python | Lean |")[2].partition("\n\n")[0]
    return re.findall(r"^\| `(.*?)` \| `(.*)` \|$", table.replace(r"\|", "|"), re.MULTILINE)


def statement(span):
    """Put a snippet where it is meant to stand."""
    if re.fullmatch(r"\(\w+ := .*\)", span):
        return f'#check requireConsent "id" tools "clause" {span}'
    if span.startswith("."):
        return f"#check ({span} : {'Fix' if 'Step' in span else 'Ty'})"
    return f"#check ({span} : Event → Check _)" if re.match(r"\((fun|·)", span) else f"#check ({span})"


def test_each_snippet_of_the_language_guide_compiles(pairs, tmp_path):
    spans = {span.content for span in tokens(PAGE, "code_inline")} - set(itertools.chain(*pairs))
    snippets = [
        each for each in spans if re.search(r"^e\.|\S \S", each) and not NOT_THE_LANGUAGE.search(each)
    ]
    assert len(snippets) > 40
    lean(map(statement, sorted(snippets)), tmp_path)


def literal(value):
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    return "none" if value is None else json.dumps(value) if isinstance(value, str) else f"({value})"


def test_each_condition_of_the_language_guide_means_what_the_python_beside_it_does(pairs, tmp_path):
    lines = []
    for python, condition in pairs:
        used = [name for name in TYPES if re.search(rf"\b{name}\b", python)]
        cases = [dict(zip(used, each, strict=True)) for each in itertools.product(*map(SAMPLES.get, used))]
        expected = [bool(eval(python, dict(case))) for case in cases]
        assert set(expected) == {True, False}, python
        term = f"[(({condition}) : Bool)]"
        for name in reversed(used):
            kind = TYPES[name]
            term = f"({literal(SAMPLES[name])} : List ({kind})).flatMap fun ({name} : {kind}) => {term}"
        lines.append(f"example : ({term}) = {json.dumps(expected)} := by decide +kernel")
    assert len(lines) > 20
    lean(lines, tmp_path)
