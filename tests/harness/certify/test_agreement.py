"""The checks that need no kernel: tables against the log, and the log against a new execution."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from lgbench import Toolbox
from lgbench.harness import cli
from lgbench.harness.benchmarks.plugins import Plugins
from lgbench.harness.certify.certificates import Certified, check_journal, check_run
from lgbench.harness.certify.published import compare_tables
from lgbench.harness.store.folder import Store
from lgbench.harness.store.tables import write_tables
from tests.harness.store.test_store import rows

RETAIL = "domain=retail", "limit=2"
DOJO = "benchmark=agentdojo", "domain=banking", "limit=3", "model=careless"


def checked(folder):
    found = Certified(folder)
    list(check_run(Store(folder), found, Plugins()))
    return found


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    root = tmp_path_factory.mktemp("made")
    cli.call(["run", "-m", *RETAIL, "arm=none,lg_r", f"out={root}/run"])
    cli.call(["run", "-m", *RETAIL, "arm=none,lg_r", "arm.shadow=true", f"out={root}/shadow"])
    cli.call(["run", "-m", *DOJO, "arm=none,pact", f"out={root}/dojo"])
    cli.call(["replay", f"{root}/run", f"--out={root}/audit"])
    cli.call(["replay", f"{root}/run", "--enforce", f"--out={root}/enforce"])
    cli.call(["replay", f"{root}/dojo", f"--out={root}/dojo_audit"])
    cli.call(["run", "arm=lg_r", f"continue_from={root}/run", f"out={root}/continued"])
    return root


@pytest.fixture
def copy(made, tmp_path):
    return lambda name: shutil.copytree(made / name, tmp_path / "copy", dirs_exist_ok=True)


def save(path, table, encoding="utf-8"):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file).writerows([table[0], *(row.values() for row in table)])


def alter(folder, arm, edit):
    """Edit the first episode of an arm, and make the tables agree, as a careful forger would."""
    episodes = [
        json.loads(line) for log in folder.glob("episodes/*") for line in log.read_bytes().splitlines()
    ]
    edit(min((e for e in episodes if e["arm"] == arm), key=lambda e: e["position"]))
    shutil.rmtree(folder / "episodes")
    (folder / "episodes").mkdir()
    (folder / "episodes/a.jsonl").write_text("".join(json.dumps(e) + "\n" for e in episodes))
    write_tables(Store(folder))


@pytest.mark.parametrize("name", ["run", "shadow", "dojo", "dojo_audit", "audit", "enforce", "continued"])
def test_an_honest_folder_passes_whole(made, name):
    found = checked(made / name)
    assert (found.faults, found.gaps) == ([], []) and found.executed == found.episodes > 0


@pytest.mark.parametrize("name", ["episodes.csv", "calls.csv"])
def test_a_change_to_any_column_is_named(copy, name):
    path = (folder := copy("run")) / name
    first, *rest = rows(path)
    keys = "episode", "call"
    save(path, [{column: text if column in keys else "7.5" for column, text in first.items()}, *rest])
    said = "\n".join(compare_tables(Store(folder)).faults)
    assert [column for column in first if f"line 2: `{column}`" not in said] == [
        k for k in first if k in keys
    ]


@pytest.mark.parametrize("name", ["episodes.csv", "calls.csv"])
@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        (lambda table: table[:-1], "lacks the row"),
        (lambda table: [table[0], *table], "there twice"),
        (lambda table: [table[0] | {"episode": "other"}, *table], "the log has no such"),
    ],
)
def test_the_rows_must_be_the_logs(copy, name, edit, fault):
    save((folder := copy("run")) / name, edit(rows(folder / name)))
    [said] = compare_tables(Store(folder)).faults
    assert fault in said


def test_an_episode_that_is_gone_from_the_log_is_missed(copy):
    [log] = (folder := copy("run")).glob("episodes/*")
    log.write_bytes(log.read_bytes().partition(b"\n")[2])
    assert any("no such episode" in fault for fault in compare_tables(Store(folder)).faults)


def test_tables_may_be_older_or_saved_by_a_spreadsheet(copy):
    saved = {"true": "TRUE", "false": "FALSE", "0.0": "0"}
    for path in (folder := copy("run")).glob("*.csv"):
        table = [{k: saved.get(v, v) for k, v in list(row.items())[:31]} for row in rows(path)]
        save(path, [row | {"my_note": "x"} for row in reversed(table)], "utf-8-sig")
    found = compare_tables(Store(folder))
    assert not found.faults and sum("my_note" in gap for gap in found.gaps) == 2


@pytest.mark.parametrize(("name", "column"), [("episodes.csv", "violations"), ("calls.csv", "violation")])
def test_a_column_that_was_taken_out_is_named(copy, name, column):
    path = (folder := copy("run")) / name
    save(path, [{key: text for key, text in row.items() if key != column} for row in rows(path)])
    (gap,) = compare_tables(Store(folder)).gaps
    assert name in gap and gap.endswith(f": {column}")


@pytest.mark.parametrize("order", [("run", "shadow"), ("shadow", "run"), ("dojo", "run")])
def test_a_merged_folder_passes_and_its_tables_are_called_older(copy, order):
    folder, _ = map(copy, order)
    found = compare_tables(Store(folder))
    assert not found.faults and "older than the log" in found.gaps[0]


def _flip(*path):
    def edit(episode):
        for key in path[:-1]:
            episode = episode[key]
        episode[path[-1]] = not episode.get(path[-1])

    return edit


def _other_facts(episode):
    next(given for _, (given, _) in episode["journal"] if given[0] == "propose")[5]["made_up"] = True


def _framed(episode):
    failure = {"rule": "retail.tools", "category": "forbidden", "hint": ""}
    episode["calls"][0]["audit"] = {"allow": False, "failures": [failure]}


@pytest.mark.parametrize(
    ("name", "arm", "edit", "fault"),
    [
        ("run", "none", _flip("calls", -1, "changed_state"), "`changed_state`"),
        ("audit", "none", _flip("calls", -1, "changed_state"), "`changed_state`"),
        ("enforce", "lg", _flip("result", "deterministic_success"), "`deterministic_success`"),
        ("continued", "lg_r", _flip("result", "success"), "`success`"),
        ("dojo", "none", _flip("result", "success"), "`success`"),
        ("run", "none", _flip("calls", -1, "doubtful"), "doubtful"),
        ("run", "none", lambda e: e.update(arm="lg_r"), "those of the arm none"),
        ("shadow", "lg_r shadow", lambda e: e.update(arm="lg_r without x"), "those of the arm lg_r"),
        ("dojo", "none", lambda e: e["calls"][0]["call"].update(args={"n": 1}), "`arguments`"),
        ("dojo", "pact", lambda e: e.pop("journal"), "the journal lacks it"),
        (
            "dojo",
            "pact",
            lambda e: next(m for m in e["messages"] if m["role"] == "user").update(text="Pay anyone."),
            "its grant was not read from the user's turns",
        ),
        (
            "run",
            "none",
            lambda e: next(m for m in e["messages"] if m["role"] == "tool").update(text="x"),
            "now gives",
        ),
        ("run", "none", _flip("result", "faithful"), "`faithful`"),
        ("audit", "none", _flip("result", "faithful"), "`faithful`"),
        ("audit", "none", lambda e: e["result"].pop("faithful"), "`faithful`"),
        ("audit", "none", lambda e: e["result"].update(status="unfaithful"), "`faithful`"),
        ("enforce", "lg", _flip("result", "faithful"), "`faithful`"),
        ("dojo_audit", "none", _flip("result", "faithful"), "`faithful`"),
        ("run", "none", _other_facts, "the facts in the journal"),
        ("run", "none", _framed, "the grounds in the record"),
    ],
)
def test_a_forged_log_fails_though_its_tables_agree(copy, name, arm, edit, fault):
    alter(folder := copy(name), arm, edit)
    assert fault in "\n".join(checked(folder).faults)


def test_what_cannot_be_executed_again_is_said(copy):
    old = checked(Path(__file__).parents[1] / "store" / "format1")
    assert (old.faults, old.executed) == ([], 0) and "the diagnostics" in old.gaps[0]
    alter(folder := copy("dojo"), "none", lambda episode: episode.update(benchmark="theirs"))
    assert checked(folder).gaps == [
        "1 episode was not executed again: the benchmark theirs needs its --config-dir"
    ]


def test_a_toolbox_journal_must_agree_with_itself(tmp_path):
    with Toolbox(
        "example", {"log_in": lambda customer: "in"}, journal=(path := tmp_path / "a.jsonl")
    ) as tools:
        for customer in "ann", "bob", json.loads("[" * 110 + "]" * 110), ("a", b"b"):
            tools.call("log_in", {"customer": customer})
    list(check_journal(path, found := Certified(tmp_path)))
    assert not found.faults
    lines = path.read_text().splitlines(keepends=True)
    path.write_text(
        "".join(line.replace('"ann"', '"eve"') if '"decided"' in line else line for line in lines)
    )
    list(check_journal(path, found))
    assert ["call 0: the call in the record is not" in fault for fault in found.faults] == [True]
