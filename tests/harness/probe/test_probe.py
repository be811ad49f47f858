import shutil
from pathlib import Path

import pytest

import lgbench
from lgbench import UserError
from lgbench.harness import cli
from lgbench.harness.store.folder import Store

# Each hole's rule, what opens it, and the tools of its shortest sequence.
HOLES = {
    "unlocked": ("late", "move", ["extend", "extend", "move", "view"]),
    "idle_step": ("moved", "move", ["collect", "collect", "move"]),
    "other_record": ("viewed", "view", ["extend", "extend", "view"]),
    "split": ("days", "days", ["extend", "extend", "extend", "view"]),
    "repeated": ("fee_once", "amount", ["refund", "refund", "refund"]),
}


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    folder = tmp_path_factory.mktemp("config")
    shutil.copy(Path(__file__).with_name("lender.py"), folder)
    for name, text in {
        "benchmark/library.yaml": "{_target_: lender.Library, name: library, fragile: false}",
        "arm/rules.yaml": "{name: rules, guard: {_target_: lender.Rules, hole: ''}}",
    }.items():
        (folder / name).parent.mkdir()
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def words(config, tmp_path):
    def command(hole, *more, intended=None, budget=1500):
        if intended is not None:
            (tmp_path / "intended.yaml").write_text(intended)
            more = (*more, f"--intended={tmp_path / 'intended.yaml'}")
        chosen = ["benchmark=library", "arm=rules", f"arm.guard.hole='{hole}'", f"out={tmp_path / 'out'}"]
        return ["probe", f"-cd={config}", f"--budget={budget}", *chosen, *more]

    return command


@pytest.mark.parametrize("kind", HOLES)
def test_each_kind_of_hole_is_found_once_and_in_the_fewest_calls(words, kind):
    summary = cli.call(words(kind))
    [finding] = summary.unlisted
    tools = sorted(call.tool for call in finding.calls)
    assert (finding.kind, finding.rule, finding.by, tools) == (kind, *HOLES[kind])
    [episode] = Store(summary.folder).episodes()
    assert [record.index for record in episode.calls if not record.executed] == [finding.denied]
    assert (summary.clean, summary.problems) == (False, [])


@pytest.mark.parametrize("seed", [1, 2])
def test_a_sound_guard_is_clean_though_every_rule_and_tool_is_reached(words, seed):
    summary = cli.call(words("", f"seed={seed}", budget=2500))
    [domain] = summary.domains
    assert summary.clean
    assert set(domain.coverage.denied) == set(domain.rules)
    assert set(domain.coverage.succeeded) == set(domain.coverage.tools)
    assert 2500 <= domain.coverage.calls + domain.coverage.sequences < 2700


def test_the_seed_decides_the_search_in_any_process(words, config, tmp_path):
    command = words("unlocked", budget=600)
    here, other = (cli.call([*command, f"seed={seed}"]).domains[0] for seed in (1, 2))
    there = lgbench.probe(*command[3:], "seed=1", budget=600, config_dir=config).domains[0]
    assert (here.coverage, here.findings) == (there.coverage, there.findings)
    assert here.coverage != other.coverage


def test_a_recording_replays_and_shows_whether_the_hole_is_closed(words, config, tmp_path):
    folder = cli.call(words("unlocked")).folder
    for hole, violations in ("unlocked", 0), ("", 1):
        out = tmp_path / f"again-{hole}"
        arm = ["--arm=rules", f"--set=arm.guard.hole='{hole}'"]
        cli.call(["replay", str(folder), f"--out={out}", f"-cd={config}", *arm])
        [episode] = Store(out).episodes()
        assert episode.result.faithful
        assert sum(record.violation for record in episode.calls) == violations


ENTRY = "- {kind: split, rule: days, by: days, reason: The limit is for one extension.}\n"


@pytest.mark.parametrize(
    ("intended", "unlisted"),
    [
        (ENTRY, 0),
        (ENTRY.replace("by: days, ", ""), 0),
        (ENTRY.replace("by: days", "by: weeks"), 1),
        (ENTRY.replace("by: days", "by: [weeks, days], tool: extend"), 0),
        (ENTRY.replace("by: days", "by: days, tool: refund"), 1),
        (ENTRY.replace("by: days", "by: days, policy: another"), 1),
        (ENTRY.replace("split", "repeated"), 1),
    ],
)
def test_an_entry_covers_only_what_it_names(words, intended, unlisted):
    summary = cli.call(words("split", intended=intended, budget=500))
    assert (len(summary.domains[0].findings), len(summary.unlisted)) == (1, unlisted)


def test_the_status_is_1_for_an_unlisted_finding_and_0_once_the_printed_entry_is_listed(words, lgbench):
    entry = lgbench(*words("split", budget=500), status=1).stderr.splitlines()[-1]
    lgbench(*words("split", intended=entry.replace("reason: ", "reason: meant"), budget=500))


def test_stale_entries_are_reported(words, capsys):
    summary = cli.call(words("", intended=ENTRY + ENTRY.replace("rule: days", "rule: dais"), budget=100))
    assert [entry.rule for entry in summary.unmet] == ["days"]
    assert "split days by days` was not found" in capsys.readouterr().out
    [problem] = summary.problems
    assert "dais" in problem and "The nearest is days" in problem


@pytest.mark.parametrize(
    ("intended", "more", "message"),
    [
        (ENTRY.replace("The limit is for one extension.", "' '"), (), "entry 1: its `reason` is empty"),
        (ENTRY.replace("The limit is for one extension.", ""), (), "entry 1: its `reason` is empty"),
        (ENTRY + ENTRY.replace("split", "halved"), (), "entry 2: .* Use one of unlocked"),
        (ENTRY.replace("by: days", "by: days, task: '1'"), (), "unknown field `task`"),
        ("kind: split", (), "intended.yaml: Expected `array`"),
        (None, ["--intended=missing.yaml"], "missing.yaml: No such file"),
        (None, ["model=local"], "model: a probe does not use this key"),
        (None, ["arm.shadow=true"], "stops nothing"),
        (None, ["domain=attic"], "library has desk"),
    ],
)
def test_bad_input_is_refused_before_anything_is_stored(words, tmp_path, intended, more, message):
    with pytest.raises(UserError, match=message):
        cli.call(words("", *more, intended=intended))
    assert not (tmp_path / "out").exists()


def test_a_fault_of_the_backend_is_never_a_clean_result(words):
    summary = cli.call(words("", "benchmark.fragile=true"))
    [problem] = summary.problems
    assert "collect" in problem and "the desk is closed" in problem
    assert not summary.clean
