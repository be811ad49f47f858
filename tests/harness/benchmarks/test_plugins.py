"""Slips in a user's own benchmark, log format or guard end in a message, and never in a score."""

import re

import pandas as pd
import pytest

from lgbench.harness.cli import main
from tests.conftest import ROOT

GUIDE = (ROOT / "docs/guides/own-benchmark.md").read_text("utf-8")
FILES = dict(re.findall(r"```\w+ title=(\S+)\n(.*?)```", GUIDE, re.S))


@pytest.fixture
def edited(tmp_path, monkeypatch, capsys):
    """Writes the guide's files with one edit, and runs a command on them."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    module = "m" + re.sub(r"\W", "", tmp_path.name)

    def run(old, new, *argv):
        for name, text in FILES.items():
            text = text.replace("    def policy(", "    def no_policy(").replace(old, new)
            path = tmp_path / name.replace("bank.py", f"{module}.py").replace("bank_log", f"{module}_log")
            path.parent.mkdir(exist_ok=True, parents=True)
            path.write_text(re.sub("_target_: bank", f"_target_: {module}", text), "utf-8")
        argv = argv or ("replay", "their-log.json", "--out", "out")
        return main([*argv, "--config-dir", "my"]), "".join(capsys.readouterr())

    return run


RUN = ("run", "benchmark=bank", "arm=none", "dry_run=true")


@pytest.mark.parametrize(
    ("old", "new", "argv", "said"),
    [
        ("async def execute", "def execute", (), "async def execute(self, call, actor)"),
        ("execute(self, call, actor)", "execute(self, call)", (), "async def execute(self, call, actor)"),
        ("def execute", "def run_tool", (), "must define the method `execute`"),
        ("return Outcome(", "return dict(text=", (), "must return an Outcome"),
        ("return Snapshot(", "return dict(", (), "must return a Snapshot"),
        ("success=self.balance == self.goal", "success=[1]", (), "$.success"),
        ("self.balance == self.goal", "self.typo", (), ".py, line"),
        ("Ending.AGENT_STOP", '"finished"', (), "'finished' is not one of"),
        ('model=document.data["model"]', "model=7", (), "$.model"),
        ('"took": 250', '"taken": 250', (), "more than its first 1 episode"),
        ("str(wanted)", "wanted", RUN, "$[0].id"),
        ("str(wanted)", '"same"', RUN, '3 tasks of checking have the id "same"'),
        ("name: bank\n", "", RUN, "needs the key `name`"),
        ("", "", (*RUN, "domain=chequing"), "bank has checking"),
        ("", "", ("replay", "their-log.json", "--out", "o", "--set", "benchmark.balanse=1"), "no such key"),
    ],
)
def test_a_slip_is_named(edited, old, new, argv, said):
    status, printed = edited(old, new, *argv)
    assert status == 1 and said in printed


def test_numpy_values_and_clashing_names_are_kept(edited):
    new = '"cost": __import__("numpy").float32(2), "overdrawn": __import__("numpy").bool_(1)}'
    assert edited('"overdrawn": self.balance < 0}', new)[0] == 0
    row = pd.read_csv("out/episodes.csv").iloc[0]
    assert (row["extra.cost"], row.cost, row.overdrawn) == (2, 0, True)


def test_a_replay_takes_a_key_of_the_benchmark(edited):
    edited("", "", "replay", "their-log.json", "--out", "out", "--set", "benchmark.balance=300")
    assert set(pd.read_csv("out/episodes.csv").status) == {"unfaithful"}
