import copy
import csv
import gzip
import json
import tarfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lgbench.guards.errors import UserError
from lgbench.harness.replay import replayer
from lgbench.harness.support.documents import Document
from tests.harness.benchmarks.support import places
from tests.harness.benchmarks.tau2.support import LG, benchmark, reader, recordings, replay


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def run(lgbench, tmp_path_factory):
    """A small sweep and its export, which stands in for a stock results file."""
    out = tmp_path_factory.mktemp("run")
    lgbench("run", "-m", "model=careless", "arm=none,lg_f", "limit=8", f"out={out}")
    lgbench("export", out)
    return out


@pytest.fixture
def results(run):
    return json.loads((run / "export" / "retail_careless_none.json").read_bytes())


def read(data, tmp_path):
    return list(reader.recordings(Document(str(tmp_path / "a.json"), tmp_path / "a.json", data)))


def first(simulation, wanted):
    return next(message for message in simulation["messages"] if wanted(message))


def test_our_own_run_replays_with_its_decisions_and_slips(run, lgbench, tmp_path):
    assert "logged decisions were reproduced" in lgbench("replay", run, "--out", tmp_path).stdout
    keys = ("domain", "task", "arm", "success", "calls", "violations", "slip_calls")
    then, now = (
        [[row[key] for key in keys] for row in rows(out / "episodes.csv")] for out in (run, tmp_path)
    )
    assert then == now and len(now) == 48
    calls = {(c["domain"], c["task"], c["arm"], c["call"]): c for c in rows(tmp_path / "calls.csv")}
    slips = [calls[*row[:3], call] for row in now for call in row[-1].split(";") if call]
    assert slips and all(call["verdict"] == "deny" for call in slips)


def test_an_export_is_stock_tau2s_format_and_replays_to_the_same_grades(run):
    from lgbench.harness.benchmarks.tau2.package import INSTALLED

    files = sorted((run / "export").iterdir())
    assert len(files) == 6
    for path in files:
        stock = INSTALLED.load("data_model.simulation").Results.load(path)
        assert len(stock.to_df()) == 8
        for recording in recordings(path):
            result = replay(recording).result
            assert result.faithful and result.success == result.recorded_success
            assert (recording.model, recording.origin) == ("careless", "scripted")
            assert recording.task in benchmark().tasks(recording.task.domain)


def test_only_a_run_can_be_exported(lgbench, tmp_path):
    assert "not a run" in lgbench("export", tmp_path, status=1).stderr


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"task_id": "nope"}, 'it names task "nope", which the file\'s task list lacks'),
        ({"messages": None, "reward_info": None}, "it has no messages"),
        ({"termination_reason": "infrastructure_error"}, "τ² did not finish it"),
        ({"messages": [{"role": "tool", "content": "x"}]}, "follows no call"),
        ({"messages": [{"role": "narrator"}]}, "$.messages[0].role"),
        ({"messages": [{"role": "assistant", "tool_calls": [{"function": {}}]}]}, "required field `name`"),
        ({"messages": None, "ticks": [{"tick_id": 0}]}, "stored as ticks"),
        ({"termination_reason": "hung_up", "reward_info": None}, "'hung_up' does not tell"),
    ],
)
def test_an_unreadable_simulation_is_named_and_the_rest_replay(results, tmp_path, change, problem):
    results["simulations"][1] |= change
    found = read(results, tmp_path)
    assert problem in found.pop(1).problem
    assert all(replay(recording).result.faithful for recording in found)


@pytest.mark.parametrize("enforce", [False, True])
def test_an_altered_result_makes_a_simulation_unfaithful(results, tmp_path, enforce):
    for simulation in results["simulations"]:
        first(simulation, lambda m: m["role"] == "tool" and not m["error"])["content"] = "something else"
    for recording in read(results, tmp_path):
        result = replay(recording, LG, enforce).result
        assert (result.status, result.faithful, result.success) == ("unfaithful", False, None)
        assert result.detail.startswith("call ") and "something else" in result.detail


def test_enforcing_skips_denied_calls_and_grades_again(results, tmp_path):
    pairs = [(replay(r, LG), replay(r, LG, enforce=True)) for r in read(results, tmp_path)]
    assert all(
        enforced.result.faithful and not any(c.violation for c in enforced.calls) for _, enforced in pairs
    )
    assert any(audited.result.success and not enforced.result.success for audited, enforced in pairs)


def test_ids_error_flags_and_the_layout_of_results_do_not_matter(results, tmp_path):
    expected = [replay(recording).result for recording in read(results, tmp_path)]
    for messages in (simulation["messages"] for simulation in results["simulations"]):
        for position, message in enumerate(messages):
            for call in message.get("tool_calls") or []:
                call |= {"id": "", "arguments": json.dumps(call["arguments"])}
            if message["role"] == "tool":
                messages[position] = {
                    "role": "tool",
                    "tool_messages": [{"role": "tool", "content": message["content"]}],
                }
    assert [replay(recording).result for recording in read(results, tmp_path)] == expected


def test_a_last_call_with_no_result_is_judged_and_does_not_run(results, tmp_path):
    simulation = results["simulations"][0]
    last = max(i for i, message in enumerate(simulation["messages"]) if message.get("tool_calls"))
    simulation |= {"messages": simulation["messages"][: last + 1], "termination_reason": "max_steps"}
    episode = replay(read(results, tmp_path)[0], LG)
    assert (episode.result.faithful, episode.result.success, episode.calls[-1].executed) == (
        True,
        False,
        False,
    )


def test_a_run_made_without_the_item_tool_is_faithful(results, tmp_path):
    results["simulations"][0]["messages"][2:2] = [
        {"role": "assistant", "tool_calls": [{"name": "get_item_details", "arguments": {"item_id": "1"}}]},
        {"role": "tool", "content": "Error: Tool 'get_item_details' not found."},
    ]
    assert replay(read(results, tmp_path)[0]).result.faithful


@pytest.mark.parametrize("speed", ["POOR", "EXCELLENT"])
def test_a_vpn_is_as_fast_as_it_was_in_the_recording(run, tmp_path, speed):
    from lgbench.guards.records import Call
    from lgbench.harness.benchmarks.tau2.world import World

    results = json.loads((run / "export" / "telecom_careless_none.json").read_bytes())
    position, recording = next(
        (i, r) for i, r in enumerate(read(results, tmp_path)) if "vpn" not in r.task.id
    )
    scenario, turns = recording.scenario, []
    world = World(scenario.domain, scenario.case.spec, slow_vpn=speed == "POOR")
    for tool in ("connect_vpn", "check_vpn_status"):
        turns += [{"role": "user", "tool_calls": [{"name": tool}]}]
        turns += [{"role": "tool", "content": world.run(Call(tool, {}), "user").text}]
    assert speed in turns[-1]["content"]
    results["simulations"][position]["messages"] = turns
    assert replay(read(results, tmp_path)[position]).result.faithful


def test_a_recorded_reward_is_given_with_and_without_its_judged_part(results, tmp_path):
    results["simulations"][0]["reward_info"] = {
        "reward": 0.0,
        "reward_breakdown": {"DB": 1, "NL_ASSERTION": 0},
    }
    result = replay(read(results, tmp_path)[0]).result
    assert (result.recorded_success, result.recorded_deterministic_success) == (False, True)


def test_every_way_of_saving_gives_the_same_tables(results, tmp_path):
    first(results["simulations"][0], lambda m: m["role"] == "user")["content"] += " Grüße, 你好 \ud83d"
    saved = tmp_path / "my runs [v=1]"
    (saved / "split" / "simulations").mkdir(parents=True)
    text = json.dumps(results, indent=1, sort_keys=True)
    (saved / "plain.json").write_text(json.dumps(results))
    (saved / "windows.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    (saved / "packed.json.gz").write_bytes(gzip.compress(text.encode()))
    (saved / "notes.txt").write_text("stray")
    for position, simulation in enumerate(results.pop("simulations")):
        (saved / "split" / "simulations" / f"{position}.json").write_text(json.dumps(simulation))
    (saved / "split" / "results.json").write_text(json.dumps(results))
    with tarfile.open(saved / "split.tar.gz", "w:gz") as archive:
        archive.add(saved / "split", "split")
    for path in sorted(set(saved.iterdir()) - {saved / "notes.txt"}):
        replayer.replay(replayer.Request([path], tmp_path / "out"))
    for table in ("episodes.csv", "calls.csv"):
        by_source = {}
        for row in rows(tmp_path / "out" / table):
            row.pop("copy_of", None), row.pop("episode", None)
            row["arguments"] = json.loads(row.get("arguments") or "null")
            by_source.setdefault(row.pop("source"), []).append(row)
        assert len(by_source) == 5 and all(
            each == by_source[str(saved / "plain.json")] for each in by_source.values()
        )


def test_a_simulation_missing_from_its_folder_is_named(results, tmp_path):
    (tmp_path / "simulations").mkdir()
    simulations = results.pop("simulations")
    (tmp_path / "simulations" / "0.json").write_text(json.dumps(simulations[0]))
    (tmp_path / "simulations" / "1.json").write_text("{")
    found = read(results | {"simulation_index": [{"id": "0"}, {"id": "1"}, {"id": "2"}]}, tmp_path)
    assert not found[0].problem and "1.json: not JSON" in found[1].problem and "lists 2" in found[2].problem


def test_an_unknown_ending_that_was_recorded_as_a_failure_is_one(results, tmp_path):
    results["simulations"][0] |= {"termination_reason": "hung_up", "reward_info": {"reward": 0.0}}
    result = replay(read(results, tmp_path)[0]).result
    assert (result.status, result.success) == ("scored", False)


def test_results_with_no_info_replay_on_their_own_tasks(results, tmp_path):
    expected = [replay(recording).result for recording in read(results, tmp_path)]
    for result in expected:
        result.extra["user_simulator"] = "not recorded"
    del results["info"]
    assert [replay(recording).result for recording in read(results, tmp_path)] == expected


@pytest.mark.parametrize("bare", [True, False])
def test_with_no_tasks_a_simulation_is_graded_by_the_checks_that_it_records(results, tmp_path, bare):
    def first_recording():
        return read(results["simulations"] if bare else results | {"tasks": None}, tmp_path)[0]

    stock, simulation = first_recording(), results["simulations"][0]
    criteria = stock.scenario.case.content["evaluation_criteria"]
    simulation["messages"] = simulation["messages"][:2]
    simulation["reward_info"] = {
        "reward_basis": criteria["reward_basis"],
        "action_checks": [{"action": action} for action in criteria["actions"]],
        "info": {"env": None, "action": None, "communicate": None},
    }
    assert first_recording().task == stock.task and not replay(first_recording()).result.success
    simulation["reward_info"]["action_checks"] = None
    assert first_recording().task != stock.task and replay(first_recording()).result.success


def test_a_solo_run_is_known_by_its_absent_user(run, tmp_path):
    results = json.loads((run / "export" / "telecom_careless_none.json").read_bytes())
    results["info"]["agent_info"]["implementation"] = "my_agent"
    assert not read(results, tmp_path)[0].scenario.solo
    results["info"]["user_info"]["implementation"] = "dummy_user"
    assert read(results, tmp_path)[0].scenario.solo


def test_a_task_that_the_installed_tools_cannot_set_up_is_named(results, tmp_path):
    step = {"env_type": "assistant", "func_name": "newer_tool", "arguments": {}}
    results["tasks"][0]["initial_state"] = {"initialization_actions": [step]}
    result = replay(read(results, tmp_path)[0]).result
    assert (
        result.status == "unreadable" and "initial_state" in result.detail and "newer_tool" in result.detail
    )


def test_a_domain_that_the_package_lacks_is_named(results, tmp_path):
    results["info"]["environment_info"]["domain_name"] = "banking_knowledge"
    with pytest.raises(UserError, match=r"a\.json: .*'banking_knowledge' is not in .*--source"):
        read(results, tmp_path)


@settings(max_examples=150)
@given(
    st.randoms(use_true_random=False),
    st.sampled_from([None, 0, -1.5, True, "", "\ud83d", [], [[]], {}, {"": 1}]),
)
def test_a_damaged_file_is_refused_or_replayed_and_never_crashes(run, random, junk):
    results = json.loads((run / "export" / "airline_careless_none.json").read_bytes())
    results |= {"simulations": results["simulations"][-1:], "tasks": results["tasks"][-1:]}
    node, key = random.choice(list(places(results)))
    node[key] = copy.deepcopy(junk)
    try:
        found = read(results, run / "nowhere")
    except UserError as error:
        assert "a.json" in str(error)
    else:
        for recording in found:
            assert recording.problem or replay(recording, LG).result.status in ("scored", "unfaithful")


def test_the_public_runs_replay_as_an_independent_script_found(data, lgbench, tmp_path):
    folder = data / "tau2"
    done = lgbench("replay", folder / "runs", folder / "odd", "--out", tmp_path, status=1)
    assert done.stderr.count("as unreadable: it has no messages") == 3
    episodes = {(row["source"], row["position"]): row for row in rows(tmp_path / "episodes.csv")}
    calls = {(row["source"], row["position"], row["call"]): row for row in rows(tmp_path / "calls.csv")}
    found = 0
    for expected in map(json.loads, (folder / "expected.jsonl").read_text().splitlines()):
        place = str(folder / expected["file"]), str(expected["position"])
        episode = episodes[place]
        assert int(episode["calls"]) == expected["calls"]
        assert (
            episode["faithful"] == "true" or not expected["faithful"]
        )  # The script compares errors' words too.
        if expected["faithful"] and expected["file"].startswith("runs/"):
            assert episode["success"] == episode["recorded_success"] == str(expected["reward"] == 1).lower()
            for violation in expected["violations"]:
                call = calls[*place, str(violation["call"])]
                found += (call["verdict"], call["executed"], call["changed_state"]) == (
                    "deny",
                    "true",
                    "true",
                )
    assert found == 70

    def of(name):
        return [row for (source, _), row in episodes.items() if source.endswith(name)]

    assert (
        sum(row["success"] == row["recorded_success"] for row in of("no-error-field.json")) == 113
    )  # It is renumbered.
    bare = of("bare-list.json")
    assert {(row["domain"], row["tasks_from"], row["faithful"]) for row in bare} == {
        ("airline", "installed", "true")
    }
    assert all(row["success"] == row["recorded_success"] for row in bare)
