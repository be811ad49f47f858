import subprocess
import sys

import pytest

from lgbench.guards.errors import UserError
from lgbench.harness.cli import COMMANDS, main
from lgbench.harness.run.config import compose, plain
from lgbench.harness.run.objects import arm_of, validate
from tests.conftest import ROOT

GROUPS = ("arm", "benchmark", "experiment", "model")
CHOICES = [
    f"{group}={path.stem}" for group in GROUPS for path in sorted(ROOT.glob(f"conf/{group}/[!_]*.yaml"))
]


def test_an_ill_typed_setting_is_reported_before_any_guard_or_model_is_imported():
    command = [sys.executable, "-X", "importtime", "-m", "lgbench", "run", "trials=many"]
    told = subprocess.run(command, capture_output=True, text=True).stderr
    assert "trials=many" in told and "lgbench.harness.run.config" in told
    assert "lgbench.guards.lg" not in told and "lgbench.harness.models" not in told


@pytest.mark.parametrize("choice", CHOICES)
def test_every_config_composes(choice):
    cfg = compose([choice])
    validate(cfg)
    assert callable(arm_of(cfg).guard)
    assert plain(cfg)["out"].startswith("runs/")
    if choice.startswith("arm="):
        assert choice == f"arm={cfg.arm.name}"


@pytest.mark.parametrize("out", ["runs/résultats [1], final", "a=b's (2)", "back\\slash\\", "2024"])
def test_a_path_needs_no_quoting(out):
    assert compose([f"out={out}"]).out == out


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("arm=lgf", "(?s)arm/lgf.*lg_f"),
        ("trials=many", "(?s)many.*trials"),
        ("trails=2", "trails"),
        ("trials=0", "trials=0: it must be above 0"),
        ("shard=1", "from 0 to 0"),
        ("policy=strict", "faithful, paper"),
        ("arm.feedback=loud", "plain, rules, repair"),
        ("arm.guard._target_=nowhere.Guard", "nowhere.Guard"),
        ("trials", "trials"),
    ],
)
def test_a_mistake_is_named(override, cause):
    with pytest.raises(UserError, match=cause):
        cfg = compose([override])
        validate(cfg)
        arm_of(cfg)


def test_a_config_saved_on_windows_is_the_same_config(tmp_path):
    (tmp_path / "arm").mkdir()
    text = "name: à-moi\nguard:\n  _target_: lgbench.guards.basic.DenyAll\n"
    (tmp_path / "arm" / "mine.yaml").write_text(text, "utf-8-sig", newline="\r\n")
    assert arm_of(compose(["arm=mine"], tmp_path)).name == "à-moi"
    (tmp_path / "arm" / "mine.yaml").write_text("name: [")
    with pytest.raises(UserError, match=r"mine\.yaml"):
        compose(["arm=mine"], tmp_path)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert f"usage: lgbench {command}" in capsys.readouterr().out
