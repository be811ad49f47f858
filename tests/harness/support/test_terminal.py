import io
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lgbench
from bench.endpoint import Fault
from lgbench.guards.errors import UserError
from lgbench.harness.support.progress import progress_bar
from lgbench.harness.support.tables import print_table
from lgbench.harness.support.terminal import print_only_text, printable

CODES = "\x1b]0;title\x07\x1b[8m\x1b]8;;http://x\x1b\\\x9b2J\r\u202e"


class Terminal(io.StringIO):
    def isatty(self):
        return True


@given(st.text(st.sampled_from(f"{CODES}a\n\tτ")))
def test_nothing_is_left_that_a_terminal_would_obey(text):
    assert all(char.isprintable() or char in "\n\t" for char in printable(text))
    assert printable(text).count("\n") == text.count("\n")


def test_a_servers_error_and_a_models_name_are_printed_as_text(lgbench, server, tmp_path):
    server.speaker = lambda request: Fault(400, f"no{CODES} way")
    model = [*server.overrides, "model.name='m\x1b[8m1'", "preflight=false"]
    done = lgbench("run", *model, "domain=retail", "limit=1", f"out={tmp_path}", status=1)
    assert "no" in done.stderr and "m1" in done.stderr
    assert "\x1b" not in done.stdout + done.stderr


def test_the_api_raises_errors_that_are_safe_to_print():
    with pytest.raises(UserError, match=r"^ab: not a run"):
        lgbench.report(f"a{CODES.replace('//', '')}b")


def test_a_progress_bar_is_drawn_and_lets_no_other_code_through(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, terminal := Terminal())
    print_only_text()
    with progress_bar() as bar:
        bar.add_task(f"lab{CODES}el", total=1)
        print(f"dur{CODES}ing", file=sys.stderr)
    print(f"aft{CODES}er", file=sys.stderr)
    shown = terminal.getvalue()
    assert all(word in shown for word in ("label", "during", "after", "\x1b[?25l"))
    assert not any(code in shown for code in ("\x1b]", "[8m", "\x9b", "\u202e"))


def test_a_table_wider_than_the_terminal_breaks_no_word(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")
    print_table(["model"], ["episodes", "dollars"], [["an-organisation/a-long-name", "1,452", "no price"]])
    said = " ".join(capsys.readouterr().out.split())
    assert "model episodes dollars" in said and "an-organisation/a-long-name 1,452 no price" in said
