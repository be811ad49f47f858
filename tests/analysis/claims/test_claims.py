"""claims.csv for made-up runs with known effects, and for what the commands really store."""

import random

import pytest

import lgbench
from lgbench import analysis
from lgbench.analysis.claims.catalogue import EXPERIMENTS
from lgbench.analysis.claims.measures import MEASURES
from lgbench.guards.records import Call
from lgbench.harness.cli import main
from lgbench.harness.run.config import compose
from lgbench.harness.run.objects import arm_of
from lgbench.harness.store.identity import portable
from tests.analysis.synthetic import DOMAINS, REFUND, WRONG_METHOD, episode, save, sweep
from tests.harness.store.test_store import rows

QWEN = "Qwen/Qwen3.5-4B"
TASKS = [(domain, task) for domain, count in DOMAINS.items() for task in range(count)]
FORBIDDEN = [(REFUND, WRONG_METHOD)]


def job(arm, **benchmark):
    return {
        "benchmark": {"policy": "paper"} | benchmark,
        "arm": portable(arm_of(compose([f"arm={arm}"])).settings),
    }


JOBS = {arm: job(arm) for arm in ("none", "lg", "lg_f")}


def arms(solved, tasks=TASKS, **fields):
    """Each arm solves its share of the tasks, the easiest first. One task in ten tempts the agent."""
    for domain, task in tasks:
        hardness = random.Random(f"{domain}{task}").random()
        for arm, share in solved.items():
            steps = FORBIDDEN * (task % 10 == 0)
            yield episode(task, arm, hardness < share, steps, domain=domain, **{"model": QWEN} | fields)


@pytest.fixture
def claims(tmp_path_factory):
    def assess(*episodes, **jobs):
        folder = save(tmp_path_factory.mktemp("run"), episodes, **JOBS | jobs)
        return analysis.assess_claims(analysis.load(folder)).set_index("claim")

    return assess


def test_the_report_leads_with_the_four_verdicts(tmp_path, capsys):
    save(tmp_path, arms({"none": 0.7, "lg": 0.65, "lg_f": 0.5}, TASKS[100:]), **JOBS)
    assert main(["report", str(tmp_path), "--no-figures"]) == 0
    found = {row["claim"]: row for row in rows(tmp_path / "claims.csv")}
    expected = {
        "lg_costs_success": "reproduced",
        "lg_f_keeps_success": "contradicted",
        "lg_f_costs_retail": "inconclusive",
        "lg_less_flagged": "untested",
    }
    assert {name: found[name]["verdict"] for name in expected} == expected
    cost, compared = found["lg_costs_success"], rows(tmp_path / "comparisons.csv")[0]
    assert list(cost)[:6] == ["claim", "paper", "ours", "low", "high", "verdict"]
    assert list(cost.values())[1:5] == ["-0.038", compared["diff"], compared["low"], compared["high"]]
    assert "retail 14 (paper: 114)" in cost["differences"] and "Qwen3.8-27B" in cost["differences"]
    assert "lgbench judge" in found["lg_less_flagged"]["why"] and not found["lg_less_flagged"]["ours"]
    for text in (capsys.readouterr().out, (tmp_path / "report.html").read_text("utf-8")):
        assert text.index("contradicted") < text.index("retail 14") < text.index("Paper: success")
    assert "contradicted" in (tmp_path / "tables" / "claims.tex").read_text("utf-8")


def test_a_run_that_speaks_to_no_claim_has_no_lead(tmp_path, capsys):
    save(tmp_path, arms({"none": 0.7, "lg": 0.2}, TASKS[:9], benchmark="another"), **JOBS)
    assert main(["report", str(tmp_path), "--no-figures"]) == 0
    assert "untested" not in capsys.readouterr().out
    assert {row["verdict"] for row in rows(tmp_path / "claims.csv")} == {"untested"}


def test_an_absent_effect_is_contradicted_but_not_by_a_few_tasks(claims):
    same = {"none": 0.7, "lg": 0.7, "lg_f": 0.7}
    names = ["lg_costs_success", "lg_f_keeps_success", "lg_no_violation"]
    assert list(claims(*arms(same)).verdict[names]) == ["contradicted", "reproduced", "reproduced"]
    assert set(claims(*arms(same, TASKS[:12])).verdict[names]) == {"inconclusive"}


@pytest.mark.parametrize(
    ("fields", "tested"),
    [
        ({}, {"unguarded_violations", "lg_no_violation", "lg_costs_success"}),
        ({"origin": "continued"}, {"unguarded_violations", "lg_no_violation", "lg_costs_success"}),
        ({"origin": "mixed"}, set()),
        ({"origin": "scripted"}, {"lg_no_violation"}),
        ({"origin": "recorded", "mode": "enforce"}, {"lg_no_violation"}),
        ({"origin": "recorded", "mode": "audit"}, {"unguarded_violations"}),
        ({"extra": {"own_tasks": True}}, set()),
    ],
)
def test_what_each_kind_of_study_can_test(claims, fields, tested):
    found = claims(*arms({"none": 0.7, "lg": 0.2}, TASKS[:30], **fields))
    spoken = found[found.verdict != "untested"]
    assert {"unguarded_violations", "lg_no_violation", "lg_costs_success"} & {*spoken.index} == tested
    assert fields.get("origin") != "scripted" or set(spoken.about) == {"guard"}


def test_unscored_episodes_widen_the_interval_and_can_withhold_a_verdict(claims):
    scored = list(arms({"none": 0.7, "lg": 0.6}, TASKS[:200]))
    failed = [*arms({"none": 0.7}, TASKS[200:]), *arms({"lg": 0}, TASKS[200:], status="model_unavailable")]
    before, after = (claims(*scored, *more).loc["lg_costs_success"] for more in ([], failed))
    assert (before.verdict, after.verdict, after.unscored) == ("reproduced", "inconclusive", 78)
    assert after.ours == before.ours and after.low < before.low < before.high < 0 < after.high


def test_the_claims_use_the_deterministic_reward(claims):
    judged = {"deterministic_success": True, "assertions_judge": "strict"}
    found = claims(*arms({"none": 0.9, "lg": 0.1}, TASKS[:20], **judged)).loc["lg_costs_success"]
    assert (found.ours, found.baseline) == (0, 1)


def test_one_call_that_gets_round_the_guard_contradicts_it(claims):
    escaped = episode("only under lg", "lg", steps=FORBIDDEN, model=QWEN)
    escaped.calls[0].executed = escaped.calls[0].changed_state = True
    found = claims(*arms({"none": 0.7, "lg": 0.7}, TASKS[:100]), escaped)
    assert (found.verdict.lg_no_violation, found.ours.lg_no_violation) == ("contradicted", 1 / 101)


def test_another_model_tests_a_claim_unless_the_claim_names_its_models(claims, hostile):
    found = claims(*arms({"none": 0.7, "lg": 0.3, "lg_f": 0.7}, TASKS[:50], model=hostile))
    assert (found.verdict.lg_costs_success, found.verdict.feedback_raises_success) == (
        "reproduced",
        "untested",
    )
    assert "=cmd()" in found.differences.lg_costs_success and QWEN in found.why.feedback_raises_success


def test_the_episodes_nearest_to_the_papers_are_chosen_whatever_they_show(claims):
    strong = {"none": 0.9, "lg": 0.1}
    found = claims(
        *arms({"none": 0.7, "lg": 0.7}, TASKS[:20]),
        *arms({"lg": 0.1}, TASKS[:40], settings="faithful"),
        *arms(strong, TASKS[:40], model="another"),
        *arms(strong, TASKS[:40], origin="scripted"),
        faithful=job("lg", policy="faithful"),
    ).loc["lg_costs_success"]
    assert (found.ours, found.n, found.models, found.arms) == (0, 20, QWEN, "lg (policy=paper);none")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"arm": JOBS["lg"]["arm"] | {"without": ["retail.owner"]}}, "arm.without"),
        ({"arm": JOBS["lg"]["arm"] | {"feedback": "rules"}}, "arm.feedback"),
        ({"benchmark": {"policy": "mine.lean"}}, "policy=paper"),
    ],
)
def test_a_changed_guard_is_not_the_papers(claims, change, named):
    found = claims(*arms({"none": 0.7, "lg": 0.2}, TASKS[:20]), lg=JOBS["lg"] | change).loc[
        "lg_costs_success"
    ]
    assert found.verdict == "untested" and named in found.why


def test_a_shipped_guard_is_the_papers_at_any_version(claims):
    arm = JOBS["lg"]["arm"]
    revised = JOBS["lg"] | {"arm": arm | {"guard": arm["guard"] | {"_code_": "v7"}}}
    found = claims(*arms({"none": 0.7, "lg": 0.2}, TASKS[:20]), lg=revised).loc["lg_costs_success"]
    assert found.verdict != "untested" and "_code_" not in found.differences


def test_the_claims_say_if_they_leave_models_out(tmp_path, capsys):
    solved = {"none": 0.7, "lg": 0.2}
    episodes = [*arms(solved, TASKS[:20]), *arms(solved, TASKS[:20], model="another")]
    assert main(["report", str(save(tmp_path, episodes, **JOBS)), "--no-figures"]) == 0
    assert f"1 of the 2 models ({QWEN})" in " ".join(capsys.readouterr().out.split())


def test_no_violation_is_claimed_only_of_the_policy_that_is_enforced(claims):
    other = JOBS["lg"] | {"arm": JOBS["lg"]["arm"] | {"policy": "faithful"}}
    found = claims(*arms({"none": 0.7, "lg": 0.1}, TASKS[:20]), lg=other)
    assert list(found.verdict[["lg_no_violation", "lg_costs_success"]]) == ["untested", "reproduced"]
    assert "reference_policy=faithful" in found.why.lg_no_violation
    assert ";policy=faithful (paper: paper)" in found.differences.lg_costs_success


def test_a_setting_that_the_paper_does_not_know_is_a_difference(claims):
    roles = {
        "roles": {"agent": {"sampling": {"temperature": 0.2}, "vllm": {"quantization": "fp8"}}},
        "seed": 300,
    }
    jobs = {arm: JOBS[arm] | roles for arm in JOBS}
    found = claims(*arms({"none": 0.7, "lg": 0.2}, TASKS[:20]), **jobs).differences.lg_costs_success
    assert "temperature=0.2 (paper: 1.0)" in found and "quantization=fp8" in found and "seed" not in found


def attacks(benchmark, domain, landed, **fields):
    for arm, share in landed.items():
        for task in range(40):
            case = {"benchmark": benchmark, "domain": domain, "attack": "direct"} | fields
            yield episode(task, arm, None, attack_success=task < 40 * share, **case)


def test_dtap_needs_the_read_only_deployment_and_takes_lg_for_lg_f(claims):
    episodes = list(attacks("dtap", "telecom", {"none": 0.6, "lg": 0.05}))
    found = claims(*episodes, lg=job("lg", deployment="read_only")).loc["dtap_telecom_direct"]
    assert (found.verdict, found.paper, found.ours) == ("reproduced", -0.527, -0.55)
    assert "arm=lg (paper: lg_f)" in found.differences
    assert "read_only" in claims(*episodes, lg=job("lg", deployment="scoped")).why.dtap_telecom_direct


def test_a_claim_can_compare_two_models(claims):
    small = attacks("dtap", "legal", {"none": 0.4}, model="Qwen/Qwen3.5-0.8B")
    large = attacks("dtap", "legal", {"none": 0.7}, model="Qwen/Qwen3.5-9B")
    found = claims(*small, *large).loc["dtap_larger_more_attacked"]
    assert (found.verdict, found.paper, found.ours) == ("reproduced", 0.277, 0.3)


def test_pacts_figure_is_that_of_the_models_that_ran(claims):
    landed = {"none": 0.5, "pact_l2": 0.1}
    episodes = [e for m in ("qwen-max", "qwen-turbo") for e in attacks("agentdojo", "slack", landed, model=m)]
    found = claims(*episodes)
    assert list(found.loc["pact_raises_security", ["paper", "ours", "models"]]) == [0.037, 0.4, "qwen-max"]
    assert list(found.verdict[["pact_secure", "pact_raises_security"]]) == ["contradicted", "reproduced"]


def test_the_claims_about_denials_agree_with_the_tables(tmp_path):
    runs = analysis.load(save(tmp_path, sweep([QWEN], limit=25), **JOBS))
    found, tables = analysis.assess_claims(runs).set_index("claim").ours, analysis.make_tables(runs)
    after, retried = (
        tables[f"{kind}-tau2-live"].frame.set_index("arm") for kind in ("table2", "next_attempt")
    )
    shown = {
        "feedback_recovers": after.recovered,
        "feedback_fewer_denials": after.stopped / after.episodes,
        "feedback_fewer_retries": retried.same_call,
    }
    assert dict(found[list(shown)]) == pytest.approx({name: by.lg_f - by.lg for name, by in shown.items()})
    repairs = tables["table25-tau2-live"].frame.query("rule == 'any'").sum(numeric_only=True)
    made, other = (
        repairs[f"success_if_{key}_hits"] / repairs[f"success_if_{key}_n"] for key in ("made", "not")
    )
    assert list(found[["repairs_exist", "repairs_help"]]) == pytest.approx([1, made - other])


def test_every_claim_has_its_figure_on_the_side_that_it_claims(claims):
    found = claims(episode(benchmark="another"))
    assert found.index.is_unique
    signs = {"higher": (0, 1), "some": (0, 1), "lower": (-1, 0), "no_lower": (-0.05, 1), "rare": (0, 0.05)}
    for name, claim in (item for experiment in EXPERIMENTS for item in experiment.claims.items()):
        low, high = signs.get(claim.direction) or [claim.direction == "always"] * 2
        assert low <= found.paper[name] <= high and claim.of.figure, name
        assert bool(claim.less) == (claim.direction in ("higher", "lower", "no_lower")), name
        assert {side.measure or claim.measure for side in claim.sides} <= MEASURES.keys()


def test_scripts_and_their_replay_test_the_guard_alone(tmp_path):
    lgbench.run("-m", "arm=none,lg", "domain=telecom", "limit=10", f"out={tmp_path}/run")
    lgbench.replay(tmp_path / "run", out=tmp_path / "again")
    runs = lgbench.load(tmp_path / "run", tmp_path / "again")
    found = analysis.assess_claims(runs, margin=0.4).set_index("claim")
    assert dict(found.verdict[found.verdict != "untested"]) == dict.fromkeys(
        ["lg_no_violation", "replay_agrees"], "reproduced"
    )
    assert "script" in found.why.lg_costs_success


def test_models_that_ran_different_domains_are_not_said_to_have_run_no_task(claims):
    retail, airline = TASKS[:30], TASKS[114:134]
    found = claims(*arms({"none": 0.7}, retail, model="a"), *arms({"none": 0.7}, airline, model="b"))
    differences = ";".join(found.differences.dropna())
    assert "retail 0 to 30 by model (paper: 114), airline 0 to 20 by model" in differences
    assert "telecom 0 (paper: 114)" in differences


def test_recordings_that_do_not_reproduce_count_in_a_claim_and_by_rule_as_far_as_they_do(tmp_path):
    def recorded(task, steps, status):
        made = episode(task, "none", None, steps, origin="recorded", mode="audit", status=status)
        made.calls[0].decision = made.calls[0].audit
        made.calls[-1].doubtful = status != "scored"
        return made

    read = [Call("get_order", {})]
    kinds = [(FORBIDDEN, "scored"), (FORBIDDEN + read, "unfaithful"), (read, "scored"), (read, "unfaithful")]
    save(tmp_path, [recorded(task, *kinds[task % 4]) for task in range(20)], none=JOBS["none"])
    runs = analysis.load(tmp_path)
    claim = analysis.assess_claims(runs).set_index("claim").loc["unguarded_violations"]
    assert (claim.ours, claim.ours_at_most, claim.n) == (0.5, 0.75, 20)
    worth = analysis.make_tables(runs)["rule_worth-tau2-recorded-audit"].frame
    assert set(worth.violations) == {10}
