import json
import os
import re
import resource
import shutil

import msgspec
import pytest

from lgbench.guards.errors import UserError
from lgbench.harness.replay.replayer import Request, replay
from lgbench.harness.store.folder import Store
from lgbench.harness.store.records import Result
from tests.conftest import ROOT
from tests.harness.store.test_store import rows

SMALL = ("domain=retail", "limit=6")
SWEEP = ("run", "-m", *SMALL, "arm=none,lg_f")


def episodes(folder):
    return [msgspec.structs.replace(episode, finished=0) for episode in Store(folder).episodes()]


@pytest.fixture(scope="module")
def serial(tmp_path_factory, lgbench):
    out = tmp_path_factory.mktemp("serial") / "my run [é]"
    lgbench(*SWEEP, f"out={out}")
    return out


@pytest.fixture
def log(serial, tmp_path):
    """One log of a copy of the serial run, which is in `tmp_path`."""
    return next(shutil.copytree(serial, tmp_path, dirs_exist_ok=True).glob("episodes/*"))


def test_the_same_command_resumes_and_a_dry_run_counts_what_is_left(serial, log, tmp_path, lgbench):
    log.write_bytes(log.read_bytes()[:-20])
    assert "In all: 13 episodes left" in lgbench(*SWEEP, "trials=2", "dry_run=true", f"out={tmp_path}").stdout
    assert "5 of them already" in lgbench(*SWEEP, f"out={tmp_path}").stdout
    assert episodes(tmp_path) == episodes(serial)
    assert (tmp_path / "calls.csv").read_bytes() == (serial / "calls.csv").read_bytes()


def test_a_changed_setting_never_reuses_an_episode(serial, lgbench):
    changes = "seed=300,1", "policy=faithful,paper"
    said = lgbench("run", "-m", *SMALL, *changes, "dry_run=true", f"out={serial}").stdout
    assert re.findall(r"(\d) of 6", said) == ["0", "6", "6", "6"]


@pytest.mark.parametrize("launcher", ["ray", "submitit_local"])
def test_a_sharded_sweep_equals_the_serial_one(serial, tmp_path, lgbench, ray_folder, launcher):
    sharded = "shards=2", "shard=range(2)", f"hydra/launcher={launcher}"
    lgbench(*SWEEP, *sharded, f"out={tmp_path}", env=os.environ | {"PYTHONPATH": str(ROOT)})
    assert episodes(tmp_path) == episodes(serial)
    assert (tmp_path / "episodes.csv").read_bytes() == (serial / "episodes.csv").read_bytes()


def test_a_crashing_guard_is_a_status_and_is_retried(tmp_path, lgbench):
    source = "import lgbench\nclass Guard(lgbench.Guard):\n    async def decide(self, proposal): 1 / 0\n"
    (tmp_path / "broken.py").write_text(source)
    guard = "--config-dir", tmp_path, "arm=none", "arm.guard._target_=broken.Guard"
    command = "run", *SMALL, *guard, f"out={tmp_path}"
    assert "6 guard_error" in lgbench(*command, status=1).stderr
    table = rows(tmp_path / "episodes.csv")
    assert {(row["status"], row["success"]) for row in table} == {("guard_error", "")}
    assert all(episode.messages and not episode.calls[0].executed for episode in episodes(tmp_path))
    assert "6 of 6 episodes left" in lgbench(*command, "dry_run=true").stdout


def test_a_replay_reproduces_a_runs_decisions_in_any_number_of_jobs(serial, tmp_path, lgbench):
    for jobs in "12":
        said = lgbench("replay", serial, "--out", tmp_path / jobs, "--jobs", jobs).stdout
        assert re.search(r"(\d+) of \1 logged decisions", said)
    assert (tmp_path / "1/calls.csv").read_bytes() == (tmp_path / "2/calls.csv").read_bytes()
    kept = "arm", "task", "success", "violations"
    before, after = (
        [[row[key] for key in kept] for row in rows(f / "episodes.csv")] for f in (serial, tmp_path / "1")
    )
    assert before == after


def test_a_replay_names_what_it_skips_and_does_the_rest(serial, tmp_path, lgbench):
    shutil.copytree(serial, tmp_path / "run")
    strays = {"notes.txt": "hi", "empty.json": "", "other.json": '{"a": 1}', "._x.json": "\0"}
    for name, text in strays.items():
        (tmp_path / name).write_text(text)
    for _ in range(2):
        said = lgbench("replay", tmp_path, "--out", tmp_path / "out", status=1).stderr.splitlines()
        assert [line.removeprefix(f"{tmp_path}/")[:29] for line in said] == [
            "notes.txt: passed over, as ne",
            "empty.json: the file is empty",
            "other.json: not a recorded ru",
        ]
        assert len(rows(tmp_path / "out" / "episodes.csv")) == 12


def test_a_repeated_replay_shows_only_itself_and_drops_what_its_input_lost(serial, tmp_path, lgbench):
    stock, out = tmp_path / "stock", tmp_path / "out"
    lgbench("export", serial, "--out", stock)
    shrunk, renamed = sorted(stock.rglob("*.json"))
    # Arms that shared a conversation would otherwise be copies of each other, which count once.
    other_arm = json.loads(renamed.read_bytes())
    trials = [each | {"trial": 1} for each in other_arm["simulations"]]
    renamed.write_text(json.dumps(other_arm | {"simulations": trials}))
    replay(Request([stock], out))
    whole, results = shrunk.read_bytes(), json.loads(shrunk.read_bytes())
    shrunk.write_text(json.dumps(results | {"simulations": results["simulations"][:2]}))
    renamed.rename(stock / "new.json")
    assert replay(Request([stock], out)).totals["audit"] == len(rows(out / "episodes.csv")) == 8
    shrunk.write_bytes(whole)
    assert replay(Request([shrunk], out)).earlier == 6
    other = replay(Request([stock], out, policy="paper"))
    assert (other.totals["audit"], other.earlier) == (12, 12)
    assert len({row["settings"] for row in rows(out / "calls.csv")}) == 2


def test_a_replay_keeps_a_status_survives_a_bad_episode_and_stays_out_of_a_run(serial, tmp_path):
    failed, spoiled, sound = episodes(serial)[:3]
    failed.result, spoiled.scenario = Result("model_unavailable", "gone"), 7
    with Store.create(tmp_path / "run") as store:
        for episode in failed, spoiled, sound:
            store.add(episode)
    assert replay(Request([tmp_path / "run"], tmp_path / "out")).failed == 2
    first, _, last = (episode.result for episode in episodes(tmp_path / "out"))
    assert (first.status, first.detail, last.status) == ("model_unavailable", "gone", "scored")
    with pytest.raises(UserError, match="holds a run"):
        replay(Request([serial], tmp_path / "run"))


def test_a_full_disk_is_named_and_the_run_resumes(serial, tmp_path, lgbench):
    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    said = lgbench(*SWEEP, f"out={tmp_path}", status=1, preexec_fn=fill).stderr
    assert f"{tmp_path}: File too large. What was stored is kept. Make room" in said
    lgbench(*SWEEP, f"out={tmp_path}")
    assert episodes(tmp_path) == episodes(serial)


def test_help_needs_no_unicode_terminal(lgbench):
    assert "-bench" in lgbench("--help", env=os.environ | {"PYTHONIOENCODING": "ascii"}).stdout


def test_a_sweep_gives_each_jobs_error_once_and_nothing_else(tmp_path, lgbench):
    said = lgbench("run", "-m", "arm=none,lg", "trials=0,-1", f"out={tmp_path}", status=1).stderr
    assert said == "lgbench run: trials=0: it must be above 0.\n\ntrials=-1: it must be above 0.\n"


def test_a_damaged_episode_is_named_and_played_again(serial, log, tmp_path, lgbench):
    log.write_bytes(log.read_bytes().replace(b'"allow":true', b'"allow":7', 1))
    assert f"{log}, line 1: unreadable" in lgbench(*SWEEP, f"out={tmp_path}").stderr
    assert episodes(tmp_path) == episodes(serial)


def test_naming_the_default_arm_changes_nothing(serial, tmp_path, lgbench):
    lgbench("export", serial, "--out", tmp_path / "stock")
    lgbench("replay", tmp_path / "stock", "--out", tmp_path / "out")
    before = rows(tmp_path / "out" / "calls.csv")
    lgbench("replay", tmp_path / "stock", "--out", tmp_path / "out", "--arm", "lg")
    assert rows(tmp_path / "out" / "calls.csv") == before
    assert "consent" in {row["assumed"] for row in before}
