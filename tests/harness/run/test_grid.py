"""A sweep as a whole: its grid, its launcher, its checks, its forecast and its progress."""

import re

import pytest

import lgbench
from bench.endpoint import Sampler, Server, obliging
from lgbench.guards.records import Usage
from lgbench.harness.cli import call, main
from lgbench.harness.run.config import open_hydra
from lgbench.harness.run.grid import expand
from lgbench.harness.store.folder import Store

SMALL = ("domain=retail", "limit=2")


def grid(*overrides, multirun=True, config_dir=None):
    return list(expand(open_hydra(config_dir), overrides, multirun, config_dir))


def test_swept_experiments_keep_their_own_grids():
    points = grid("experiment=paper,paper_pact")
    jobs = {(point.cfg.benchmark.name, point.cfg.model.name, point.cfg.arm.name) for point in points}
    assert len(points) == len(jobs) == 25 and not any(point.cfg.model.script for point in points)


def test_the_command_replaces_a_key_of_an_experiments_grid():
    points = grid("experiment=paper_pact", "model=qwen-max", "arm=none,pact", multirun=False)
    assert [point.cfg.arm.name for point in points] == ["none", "pact"]
    assert not points[0].command.several_agents


def test_several_values_need_the_flag():
    with pytest.raises(lgbench.UserError, match="Add -m"):
        grid("arm=none,lg", multirun=False)


@pytest.mark.parametrize("how", [["hydra/launcher=submitit_local"], ["-m", "experiment=here,there"]])
def test_a_launcher_is_used_wherever_it_is_named(how, tmp_path, capsys):
    (tmp_path / "experiment").mkdir()
    for name, rest in ("here", "seed: 1"), ("there", "defaults:\n- override /hydra/launcher: submitit_local"):
        (tmp_path / f"experiment/{name}.yaml").write_text(f"# @package _global_\n{rest}\n")
    assert main(["run", *how, *SMALL, f"out={tmp_path}/run", "--config-dir", str(tmp_path)]) == 0
    assert len(list(tmp_path.glob("run/.hydra/.submitit/*/*_result.pkl"))) == 1
    count = 2 * len(how)
    assert len(list(Store(tmp_path / "run").episodes())) == count
    said = capsys.readouterr()
    assert f"Progress: {count} of {count} episodes" in said.err
    assert said.out.count("2 of 2 episodes scored") == len(how)


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        ("+arm.enforce=false", "arm.enforce: there is no such key"),
        ("+trails=2", "trails: there is no such key"),
        ("+model.temperature=1", "model.temperature: there is no such key"),
        ("benchmark.policy=Mine.lean", "reference_policy="),
        ("grants=mine.yaml", "tau2 does not use this key"),
        ("arm.guard._target_=lgbench.guards.basic.AllowAll,nowhere.Guard", "nowhere"),
        ("+arm.guard.most=2", "most"),
        ("domain=retail,retial", "retial"),
        ("benchmark=tau2,agentdojo", "retail"),
    ],
)
def test_every_job_is_checked_before_the_first_episode(mistake, said, tmp_path, capsys):
    assert main(["run", "-m", *SMALL, "arm=none", mistake, f"out={tmp_path}/out"]) == 1
    assert said in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_a_key_of_ones_own_may_be_referred_to(tmp_path):
    summary = call(["run", *SMALL, f"+home='{tmp_path}'", "out='${home}/a'", "dry_run=true"])
    assert summary.folder == tmp_path / "a"


@pytest.fixture
def server():
    with Server(obliging(Sampler(seeded=True))) as running:
        yield running


def test_the_arms_of_a_task_follow_each_other_and_progress_covers_them_all(server, tmp_path, capsys):
    priced = *server.overrides, "model.prompt_price=2", "concurrency=1"
    call(["run", "-m", "arm=none,lg", *SMALL, *priced, f"out={tmp_path}"])
    order = sorted(Store(tmp_path).episodes(), key=lambda episode: episode.finished)
    assert [(e.task.id, e.arm) for e in order] == [("0", "none"), ("0", "lg"), ("1", "none"), ("1", "lg")]
    assert re.search(
        r"Progress: 4 of 4 episodes, \d+ requests, [\d,]+ tokens, \$0\.\d\d", capsys.readouterr().err
    )


def test_a_forecast_uses_a_pilot_and_else_typical_figures_and_says_which(server, tmp_path, capsys):
    command = ["run", "-m", "arm=none,lg", "domain=retail", *server.overrides, f"out={tmp_path}"]
    typical = call([*command, "limit=40", "dry_run=true"]).forecast
    printed = capsys.readouterr().out
    assert "typical recorded runs" in printed and "no price" in printed and not server.requests
    assert [(row.role, row.episodes) for row in typical] == [("agent", 80), ("user", 80)]

    command += ["model.prompt_price=2"]
    call([*command, "limit=15"])
    pilot = server.counts.copy()
    rows = call([*command, "limit=40", "dry_run=true"]).forecast
    assert "from the episodes in the output folder" in capsys.readouterr().out
    call([*command, "limit=40"])
    rest = server.counts - pilot
    assert typical[0].margin is None and 0 < rows[0].margin < 0.5
    assert {row.role: row.requests for row in rows} == pytest.approx(
        {role: rest[role] for role in ("agent", "user")}, rel=0.25
    )
    assert sum(row.dollars for row in rows) == pytest.approx(rest["prompt_tokens"] * 2e-6, rel=0.25)


def test_a_hosted_model_is_priced_with_no_key(tmp_path):
    command = "benchmark=agentdojo", "domain=banking", "limit=10", "model=gpt-4o-mini", "dry_run=true"
    (row,) = call(["run", *command, f"out={tmp_path}"]).forecast
    assert row.dollars == pytest.approx((row.prompt_tokens * 0.15 + row.completion_tokens * 0.6) / 1e6)


def planned(*overrides, out):
    rows = call(["run", "domain=retail", "dry_run=true", f"out={out}", *overrides]).forecast
    return {row.role: row for row in rows}


def test_a_pilot_lends_no_price_and_no_response_to_other_settings(server, tmp_path):
    command = [*server.overrides, "model.prompt_price=2", "limit=4"]
    call(["run", *command, "domain=retail", "arm=none", f"out={tmp_path}"])
    fresh = planned(*command, "arm=none", "trials=2", out=tmp_path)
    later = planned(*command, "arm=lg", out=tmp_path)["agent"]
    assert later.requests < fresh["agent"].requests / 2
    assert later.margin is None and any("reuses" in basis for basis in later.basis)
    unpiloted = planned(*command, "arm=toolsafe", "share_prefix=false", out=tmp_path)["agent"]
    assert unpiloted.margin is None and any("guard model" in basis for basis in unpiloted.basis)
    for other in ("seed=1", "model.sampling.agent.temperature=1", "user.name=other"):
        rows = planned(*command, "arm=none", other, out=tmp_path)
        assert rows["agent"].requests == pytest.approx(fresh["agent"].requests)
    assert fresh["user"].dollars and rows["user"].dollars is None and rows["user"].margin is None
    dearer = planned(*command, "arm=none", "trials=2", "model.prompt_price=20", out=tmp_path)
    assert dearer["agent"].dollars == pytest.approx(10 * fresh["agent"].dollars)


def test_hours_on_a_cpu_follow_its_cores_and_are_else_unknown(tmp_path, capsys):
    def agent(*overrides, weights="a-3B.gguf"):
        (tmp_path / weights).write_bytes(b"GGUF")
        local = "model=local", f"model.llama.weights={tmp_path / weights}", "model.llama.threads=2"
        return planned(*local, "arm=none", "limit=20", *overrides, out=tmp_path / "run")["agent"]

    row = agent()
    writing, reading = row.completion_tokens / 10 / 3600, row.prompt_tokens / 50 / 3600
    assert writing < row.hours < writing + reading
    assert agent("model.llama.slots=4").hours == pytest.approx(row.hours)
    assert agent("model.llama.threads=4").hours == pytest.approx(row.hours / 2)
    assert agent(weights="b-1.5B-Q8_0.gguf").hours == pytest.approx(row.hours / 2)
    assert agent(weights="nameless.gguf").hours is None and "unknown" in capsys.readouterr().out


def test_a_pilots_hours_are_shared_among_the_slots_and_not_the_concurrency(server, tmp_path):
    call(["run", *server.overrides, *SMALL, "arm=none", f"out={tmp_path / 'pilot'}"])
    with Store.create(tmp_path / "run") as store:
        for episode in Store(tmp_path / "pilot").episodes():
            episode.model, episode.usage = "small", [Usage("agent", 1, 1, seconds=3600)]
            store.add(episode)
    (weights := tmp_path / "a.gguf").write_bytes(b"GGUF")
    local = "model=local", "model.name=small", f"model.llama.weights={weights}", "model.llama.slots=2"
    assert planned(*local, "arm=none", "limit=20", out=tmp_path / "run")["agent"].hours == pytest.approx(10)


def test_the_spend_is_a_lower_bound_if_a_role_has_no_price(server, tmp_path, capsys):
    call(["run", *server.overrides, *SMALL, "model.prompt_price=2", "user.name=other", f"out={tmp_path}"])
    assert "tokens, at least $" in capsys.readouterr().err


@pytest.mark.parametrize("mistake", ["judge=null", "model=3", "arm=true"])
def test_a_config_chosen_by_no_name_is_refused(mistake, tmp_path, capsys):
    assert main(["run", *SMALL, mistake, f"out={tmp_path}"]) == 1
    assert "by its name" in capsys.readouterr().err
