"""What is paired with what, and what is never mixed."""

import pytest

from lgbench import analysis
from lgbench.guards.errors import UserError
from lgbench.harness.store.records import Judgement
from tests.analysis.synthetic import REFUND, WRONG_METHOD, episode, save

DENIED = [(REFUND, WRONG_METHOD)]
AUDIT = {"origin": "recorded", "mode": "audit"}
ENFORCE = {"origin": "recorded", "mode": "enforce"}


@pytest.fixture
def load(tmp_path):
    """Stores episodes, with the settings given by key, and reads them back."""
    return lambda episodes, **settings: analysis.load(save(tmp_path, episodes, **settings))


def overall(runs, **options):
    frame = analysis.compare(runs, **options)
    return frame[(frame.metric == "success") & (frame.domain == "all")]


def test_pairs_are_by_key_and_all_that_is_left_out_is_counted(tmp_path):
    episodes = [
        *(episode(task, "none") for task in range(8)),
        episode(0, "lg", False, DENIED),
        episode(1, "lg", False),
        episode(2, "lg"),
        episode(3, "lg", None, status="guard_error"),
        episode(4, "lg", digest="revised"),
        episode(5, "lg", trial=1),
        episode(99, "lg"),
    ]
    again = episode(2, "lg", steps=["Another sample."])
    runs = analysis.load(save(tmp_path / "a", reversed(episodes)), save(tmp_path / "b", [again]))
    (row,) = overall(runs).itertuples()
    assert (row.a, row.b, row.n, row.only_a, row.only_b, row.only_a_denied) == ("none", "lg", 3, 2, 0, 1)
    assert (row.unscored, row.other_revision, row.no_partner, row.duplicates) == (1, 2, 6, 1)
    assert 2 * (row.n + row.unscored) + row.other_revision + row.no_partner == len(episodes) + 1
    assert (row.diff, row.p) == pytest.approx((-2 / 3, 0.5))


def test_an_unscored_episode_is_in_no_rate_whatever_it_holds(load):
    episodes = [episode(0), episode(1, success=False, steps=DENIED, status="guard_error")]
    (row,) = analysis.rates(load(episodes)).itertuples()
    assert (row.episodes, row.unscored, row.success, row.success_n, row.violation) == (2, 1, 1, 1, 0)


def test_a_copied_folder_counts_once_and_a_score_displaces_a_failure(tmp_path):
    first = save(tmp_path / "a", [episode(0), episode(1, success=None, status="model_unavailable")])
    second = save(tmp_path / "b", [episode(0), episode(1)])
    runs = analysis.load(first, second, first)
    assert list(runs.episodes.scored) == [True, True]
    assert "2 episodes were given more than once" in runs.notes[0]


def test_origins_benchmarks_and_modes_are_never_pooled(load):
    audit = {"mode": "audit", "extra": {"judged_by": "lg"}}
    others = [{"origin": "scripted"}, {"benchmark": "agentdojo"}, audit]
    runs = load([episode(0), *(episode(0, "lg", **fields) for fields in others)])
    assert list(runs.studies) == ["agentdojo-live", "tau2-live", "tau2-live-audit", "tau2-scripted"]
    assert analysis.compare(runs).empty


@pytest.mark.parametrize(("origin", "models"), [("live", ["all", "x", "y"]), ("scripted", ["x", "y"])])
def test_models_are_pooled_by_task_but_scripts_are_not(load, origin, models):
    episodes = [
        episode(task, arm, arm == "none", model=model, origin=origin)
        for task in range(4)
        for arm in ("none", "lg")
        for model in "xy"
    ]
    rows = overall(load(episodes))
    assert list(rows.model) == models
    # Eight independent pairs would give 2/256.
    assert list(rows.p) == pytest.approx([2 / 16] * len(models))
    assert list(rows.p_holm[-2:]) == pytest.approx([4 / 16] * 2)


def test_one_arm_under_two_policies_is_two_arms_each_with_its_own_baseline(tmp_path):
    keys = {f"{arm}_{policy}": (arm, policy) for arm in ("none", "lg") for policy in ("faithful", "paper")}
    identities = {key: {"arm": {"name": arm}, "benchmark": {"policy": p}} for key, (arm, p) in keys.items()}
    save(tmp_path, [episode(0, arm, settings=key) for key, (arm, _) in keys.items()], **identities)
    assert overall(analysis.load(tmp_path))[["a", "b"]].values.tolist() == [
        ["none (policy=faithful)", "lg (policy=faithful)"],
        ["none (policy=paper)", "lg (policy=paper)"],
    ]


def test_two_deployments_share_the_one_baseline(load):
    identities = {key: {"benchmark": {"deployment": key}} for key in ("read_only", "scoped")}
    episodes = [episode(0, settings="read_only"), *(episode(0, "lg", settings=key) for key in identities)]
    rows = overall(load(episodes, **identities))
    assert list(rows.b) == ["lg (deployment=read_only)", "lg (deployment=scoped)"]
    assert set(rows.a) == {"none"}


def test_arms_that_met_different_users_are_not_paired(load):
    users = {arm: {"roles": {"user": {"name": name}}} for arm, name in (("none", "u"), ("lg", "v"))}
    runs = load([episode(0), episode(0, "lg")], **users)
    assert set(runs.episodes.model) == {"m (user.name=u)", "m (user.name=v)"}
    assert analysis.compare(runs).empty


def test_one_model_in_two_agent_frameworks_is_two_models(load):
    episodes = [episode(0, "lg", source=name, extra={"framework": name}, **AUDIT) for name in ("x", "y")]
    assert set(load(episodes).episodes.model) == {"m (framework=x)", "m (framework=y)"}


def test_a_screen_that_follows_the_model_does_not_split_the_arm(load):
    identities = {model: {"roles": {"screen": {"name": model}}} for model in "xy"}
    runs = load([episode(0, "lg", model=model, settings=model) for model in "xy"], **identities)
    assert set(runs.episodes.arm) == {"lg"}


def test_a_seed_that_splits_one_arm_splits_its_baseline(load):
    episodes = [episode(0, settings="one"), *(episode(0, "lg", settings=key) for key in ("one", "two"))]
    rows = overall(load(episodes, one={"seed": 1}, two={"seed": 2}))
    assert rows[["model", "n"]].values.tolist() == [["m (seed=1)", 1]]


def test_episodes_from_before_a_policy_was_edited_are_another_arm(load):
    new, old = (episode(0, "lg", policy_hash=h, finished=when) for h, when in (("new", 2.0), ("old", 1.0)))
    assert set(load([new, old]).episodes.arm) == {"lg", "lg (older_policy=old)"}


def test_episodes_from_before_a_guards_own_data_was_edited_are_another_arm(load):
    episodes = [episode(0, "pact", solved, finished=when) for solved, when in ((True, 2.0), (False, 1.0))]
    found = load(episodes).episodes
    assert dict(zip(found.arm, found.success, strict=True)) == {"pact": True, "pact (older_policy=-1)": False}


def test_an_audit_is_an_unguarded_agent_and_never_the_lg_arm(load):
    runs = load([episode(0, "lg", True, DENIED, **AUDIT)])
    (row,) = runs.episodes.itertuples()
    assert (row.arm, row.judged_by, row.stopped, row.violations) == ("none", "lg", 0, 1)
    tables = analysis.make_tables(runs)
    assert tables["table1"].frame.empty and tables["table2"].frame.empty
    assert tables["violations-tau2-recorded-audit"].frame.rewarded.tolist() == [1]


def recorded(model, tasks, solved, source=None):
    return [episode(n, "lg", n in solved, model=model, source=source or model, **AUDIT) for n in tasks]


def test_recorded_models_that_share_their_tasks_are_compared_by_default(load):
    episodes = [*recorded("base", range(6), {0}), *recorded("base-tuned", range(6), {1, 2, 3})]
    runs = load([*episodes, *recorded("stranger", range(5, 20), ())])
    columns = ["a", "b", "n", "only_a", "only_b"]
    assert overall(runs)[columns].values.tolist() == [["base", "base-tuned", 6, 1, 3]]
    assert overall(runs, baseline="base-tuned")[columns].values.tolist() == [
        ["base-tuned", "base", 6, 3, 1],
        ["base-tuned", "stranger", 1, 0, 0],
    ]
    with pytest.raises(UserError, match=r"baseline bsae.*base-tuned"):
        analysis.compare(runs, baseline="bsae")


def test_two_files_of_one_model_are_compared_as_two_arms(load):
    episodes = [*recorded("m", range(3), {0}, "runs/a.json"), *recorded("m", range(3), {0, 1}, "runs/b.json")]
    runs = load(episodes)
    assert overall(runs)[["a", "n", "only_b"]].values.tolist() == [["runs/a.json", 3, 1]]
    assert overall(runs, baseline="b.json")[["a", "only_a"]].values.tolist() == [["runs/b.json", 1]]


def test_a_file_for_each_episode_is_not_compared_with_every_other(load):
    runs = load([episode(0, "lg", source=f"{n}.json", **AUDIT) for n in range(60)])
    assert analysis.compare(runs).empty
    with pytest.raises(UserError, match="60 sources"):
        analysis.compare(runs, by="source")


def test_an_enforced_replay_is_paired_with_its_own_recorded_scores(load):
    episodes = [
        episode(0, "lg", False, DENIED, recorded_success=True, **ENFORCE),
        episode(1, "lg", True, recorded_success=True, position=1, **ENFORCE),
        episode(2, "lg", False, recorded_success=True, source="another file", **ENFORCE),
    ]
    runs = load(episodes)
    (row,) = overall(runs).itertuples()
    assert (row.a, row.b, row.n, row.only_a, row.unscored) == ("none", "lg", 2, 1, 1)
    table = analysis.make_tables(runs)["table1-tau2-recorded-enforce"]
    assert "open loop" in table.source and "paper_success" not in table.frame


def test_a_file_whose_recorded_scores_do_not_reproduce_is_no_baseline(load):
    episodes = [
        episode(task, "lg", False, DENIED * (task > 2), position=task, recorded_success=True, **ENFORCE)
        for task in range(9)
    ]
    (row,) = overall(load(episodes)).itertuples()
    assert (row.n, row.unscored) == (0, 9)
    regraded = [episode(task, "none", False, recorded_success=True, **ENFORCE) for task in range(9)]
    (row,) = overall(load(regraded)).itertuples()
    assert (row.n, row.diff) == (9, 0)


def test_a_failed_episode_is_counted_beside_its_peers(load):
    played = episode(0, benchmark="dtap", extra={"own_tasks": True, "framework": "x"})
    runs = load([played, episode(1, benchmark="dtap", status="guard_error")])
    assert analysis.rates(runs)[["study", "model", "unscored"]].values.tolist() == [["dtap-own-live", "m", 1]]


def test_two_judges_are_never_mixed_and_a_crashed_one_is_no_verdict(tmp_path):
    episodes = [episode(task) for task in range(3)]
    judgements = [
        Judgement(episode=episodes[0].id, judge="j", flagged=True),
        Judgement(episode=episodes[1].id, judge="j", status="judge_error", flagged=False),
        Judgement(episode=episodes[2].id, judge="k", flagged=False),
    ]
    save(tmp_path, [*episodes, *judgements])
    for judge, rate in ((None, 1), ("k", 0)):
        (row,) = analysis.rates(analysis.load(tmp_path, judge=judge)).itertuples()
        assert (row.flagged, row.flagged_n, row.flagged_unscored) == (rate, 1, 2)
    with pytest.raises(UserError, match="j, k"):
        analysis.load(tmp_path, judge="nobody")


def test_an_audit_under_another_policy_is_not_labelled_as_an_arm_that_ran(tmp_path):
    mine, plain = {"name": "lg", "policy": "Mine.lean"}, {"name": "lg"}
    jobs = {
        "lg_f": {"arm": mine, "run": {"arm": {"name": "lg_f"}}},
        "lg": {"arm": mine, "run": {"arm": mine}},
        "lg_r": {"arm": plain, "run": {"arm": {"name": "lg_r", "policy": "paper"}}},
    }
    save(tmp_path, [episode(0, arm, mode="audit", extra={"judged_by": "lg"}) for arm in jobs], **jobs)
    assert set(analysis.load(tmp_path).episodes.arm) == {
        "lg_f (audited with policy=Mine.lean)",
        "lg (policy=Mine.lean)",
        "lg_r (run.policy=paper)",
    }
