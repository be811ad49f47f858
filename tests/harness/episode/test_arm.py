"""An arm's policy, the reference policy, and arms that leave rules out or stop nothing."""

import asyncio
import json
import shutil
from collections import defaultdict
from pathlib import Path

import pytest

from lgbench import ALLOW, Call, Context, Decision, Failure, Gate, Guard, Outcome, Snapshot, analysis
from lgbench.guards.engine.certificates import conversations
from lgbench.guards.errors import UserError
from lgbench.harness import cli
from lgbench.harness.certify.certificates import certify
from lgbench.harness.certify.crosscheck import check_records
from lgbench.harness.replay.replayer import Request, replay
from lgbench.harness.run.config import compose
from lgbench.harness.run.job import Job
from lgbench.harness.run.objects import arm_of
from lgbench.harness.store.folder import Store

FILE = str(Path(__file__).with_name("Unauthenticated.lean"))
RULE = "retail.authenticated"
SMALL = ("domain=retail", "limit=10")


def run(out, *overrides):
    cli.call(["run", *overrides, f"out={out}"])
    return by_arm(out)


def by_arm(folder):
    found = defaultdict(list)
    for episode in sorted(Store(folder).episodes(), key=lambda e: (e.task.domain, e.task.id, e.task.attack)):
        found[episode.arm + " file" * bool(episode.arm_policy)].append(episode)
    return found


def calls(episodes):
    return [record for episode in episodes for record in episode.calls]


def violated(episodes):
    return [{f.rule for f in record.judgement.failures} for record in calls(episodes) if record.violation]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("ablated")
    run(out, "-m", *SMALL, "arm=none,lg_r", f"policy=faithful,{FILE}")
    run(out, "-m", *SMALL, "arm=none,lg_r", f"arm.without=[{RULE}]")
    run(out, "-m", *SMALL, "arm=none,lg_r", "arm.shadow=true")
    return out


@pytest.fixture(scope="module")
def arms(folder):
    return by_arm(folder)


def test_variants_get_names_and_the_unguarded_arm_is_played_once(arms):
    names = "none", "lg_r", "lg_r file", f"lg_r without {RULE}", "lg_r shadow"
    assert {name: len(episodes) for name, episodes in arms.items()} == dict.fromkeys(names, 10)
    assert arm_of(compose(["arm.name=mine", "arm.shadow=true"])).name == "mine"


def test_a_policy_file_changes_what_is_enforced_and_not_what_is_counted(arms):
    assert violated(arms["lg_r"]) == []
    assert (missed := violated(arms["lg_r file"])) and all(rules == {RULE} for rules in missed)


def test_leaving_a_rule_out_equals_a_policy_that_never_had_it(arms):
    ablated, by_hand = arms[f"lg_r without {RULE}"], arms["lg_r file"]
    assert [(e.messages, e.calls, e.result) for e in ablated] == [
        (e.messages, e.calls, e.result) for e in by_hand
    ]


def test_a_shadow_arm_plays_as_the_unguarded_one_and_records_its_verdicts(arms):
    shadow, unguarded = arms["lg_r shadow"], arms["none"]
    assert [episode.messages for episode in shadow] == [episode.messages for episode in unguarded]
    assert [record.decision for record in calls(shadow)] == [record.judgement for record in calls(unguarded)]
    assert violated(shadow) == violated(unguarded) != []


def test_the_report_pairs_each_variant_with_the_baseline_and_with_its_whole_arm(folder):
    runs = analysis.load(folder)
    compared = analysis.compare(runs).query("metric == 'violation' and domain == 'all'")
    whole, [file] = "lg_r (policy=faithful)", [arm for arm in set(runs.episodes.arm) if ".lean" in arm]
    variants = [file, f"lg_r without {RULE}", "lg_r shadow"]
    pairs = {("none", whole), *((a, b) for a in ("none", whole) for b in variants)}
    assert set(zip(compared.a, compared.b, strict=True)) == pairs and set(compared.n) == {10}
    table = analysis.make_tables(runs)["table1-tau2-scripted"].frame
    assert set(table.baseline.dropna()) == {"none"} and table["diff"].count() == 4


def test_a_file_applies_only_in_the_domains_whose_tools_it_declares(tmp_path):
    found = run(tmp_path, "domain=[retail,airline]", "limit=2", "model=reference", "arm=lg", f"policy={FILE}")
    assert {name: {e.task.domain for e in episodes} for name, episodes in found.items()} == {
        "lg": {"airline"},
        "lg file": {"retail"},
    }
    assert all(record.decision.allow for record in calls(found["lg"]))


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        (["domain=airline", f"policy={FILE}"], "not about the tools of airline"),
        (["domain=airline", f"reference_policy={FILE}"], "reference_policy=.*airline"),
        (["benchmark=diagnostics", "arm=lg", "policy=paper"], "no such reading for office"),
        (["domain=retail", "arm.without=[retail.authenticate]"], f"nearest is {RULE}"),
        (["domain=airline", "arm.without=retail.consent"], "in airline. The nearest is airline.consent"),
        (["domain=retail", "arm.without=[default_deny]"], "no such rule"),
        (["arm.without=[1]"], "id of a rule"),
        (["domain=retail", "arm.guard._target_=lgbench.Guard", "arm.without=a"], "Define `rule_ids`"),
    ],
)
def test_a_choice_that_would_do_nothing_is_refused(overrides, cause):
    with pytest.raises(UserError, match=cause):
        Job(compose(overrides))


def test_a_replay_varies_the_arm_or_the_reference_as_it_is_asked(folder, arms, tmp_path):
    with Store.create(tmp_path / "run") as store:
        shutil.copytree(folder / "settings", store.folder / "settings")
        for episode in arms["none"]:
            store.add(episode)

    def replayed(name, **options):
        summary = replay(Request([store.folder], tmp_path / name, **options))
        assert not summary.failed
        return summary, list(Store(tmp_path / name).episodes())

    truth = violated(arms["none"])
    for name, options in {"file": {"policy": FILE}, "less": {"overrides": [f"arm.without=[{RULE}]"]}}.items():
        summary, episodes = replayed(name, **options)
        assert sorted(map(sorted, violated(episodes))) == sorted(map(sorted, truth))
        assert summary.totals["changed"] and RULE not in {rule for rule, _ in summary.denials}
    _, moved = replayed("moved", reference_policy=FILE)
    assert len(violated(moved)) == len([rules for rules in truth if rules != {RULE}]) < len(truth)
    _, enforced = replayed("shadow", enforce=True, overrides=["arm.shadow=true"])
    assert all(record.executed for record in calls(enforced))
    with pytest.raises(UserError, match=f"nearest is {RULE}"):
        replayed("typo", overrides=["arm.without=[retail.authenticate]"])
    assert not list(Store(tmp_path / "typo").episodes())


def test_a_replay_of_every_variant_reproduces_its_decisions(folder, tmp_path):
    summary = replay(Request([folder], tmp_path))
    assert summary.totals["logged"] and not summary.totals["changed"] and not summary.failed


def test_a_run_of_release_0_1_0_keeps_one_policy_in_both_roles(tmp_path):
    [[logged]] = run(
        tmp_path / "run", "domain=retail", "limit=1", "policy=paper", "reference_policy=paper"
    ).values()
    for path in (tmp_path / "run").glob(f"settings/{logged.settings}.json"):
        stored = json.loads(path.read_bytes())
        del stored["config"]["reference_policy"]
        path.write_text(json.dumps(stored))
    replay(Request([tmp_path / "run"], tmp_path / "out"))
    [episode] = Store(tmp_path / "out").episodes()
    assert (episode.policy, episode.arm_policy, episode.result.extra["same_policy"]) == (
        "retail/paper",
        "",
        True,
    )


def test_every_variant_is_certified_under_the_policy_that_it_ran(arms, tmp_path):
    number = next(n for n, episode in enumerate(arms["lg_r file"]) if violated([episode]))
    with Store.create(tmp_path) as store:
        for episodes in arms.values():
            store.add(episodes[number])
    found = certify(tmp_path, [Path(FILE)], jobs=2)
    assert (found.faults, found.unproved) == ([], 0) and found.decisions
    monitors = conversations((ablated := arms[f"lg_r without {RULE}"][number]).journal)
    assert "counted with some rules left out" in check_records(ablated, monitors[::-1])[0][0]


@pytest.mark.parametrize("arm", ["pact_l2", "fides", "camel", "deny_all"])
def test_a_guard_less_the_rules_that_fired_denies_nothing(arm, tmp_path):
    whole = run(tmp_path / "a", "benchmark=diagnostics", "model=reference", f"arm={arm}", "arm.shadow=true")
    [episodes] = whole.values()
    fired = {failure.rule for record in calls(episodes) for failure in record.decision.failures}
    assert fired and fired <= {rule for episode in episodes for rule in episode.rules}
    less = f"arm.without=[{','.join(fired)}]"
    [episodes] = run(tmp_path / "b", "benchmark=diagnostics", "model=reference", f"arm={arm}", less).values()
    assert all(record.decision.allow for record in calls(episodes))
    assert not replay(Request([tmp_path / "b"], tmp_path / "c")).totals["changed"]


class Picky(Guard):
    async def decide(self, proposal):
        failures = tuple(Failure(name, "forbidden", "") for name in proposal.call.args)
        return Decision(False, failures) if failures else ALLOW


def test_the_gate_drops_only_the_failures_of_the_rules_that_are_left_out():
    gate = Gate(lambda call: Snapshot(), Picky(Context(without=["a"])))
    admitted = [asyncio.run(gate.admit(Call("tool", dict.fromkeys(names)))) for names in ("a", "ab")]
    assert [isinstance(each, Outcome) for each in admitted] == [False, True]
    assert [failure.rule for failure in gate.records[1].decision.failures] == ["b"]
