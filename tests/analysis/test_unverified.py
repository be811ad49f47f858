"""Writes that were admitted on assumed evidence, and the range that they make of violations."""

import csv
import random

import pytest

import lgbench
from lgbench import analysis
from lgbench.guards.records import ALLOW, Answer, Call, Decision
from lgbench.harness import cli
from lgbench.harness.certify.published import compare_tables
from lgbench.harness.store.folder import Store
from lgbench.harness.store.tables import episode_row
from tests.analysis.synthetic import REFUND, WRONG_METHOD, episode, save
from tests.harness.benchmarks.support import rows

ASSUMED = Decision(True, assumed=("consent",), answer=Answer(True, assumed=("consent",)))
CONFIRMED = Decision(True, answer=Answer(True))


def test_only_an_executed_write_that_rests_on_an_assumption_is_unverified():
    denied = Decision(False, WRONG_METHOD.failures, assumed=("consent",))
    steps = [(REFUND, verdict) for verdict in (ASSUMED, CONFIRMED, ALLOW, denied, ASSUMED, ASSUMED)]
    made = episode(steps=[*steps, (Call("get_order", {}), ASSUMED)])
    made.calls[4].executed, made.calls[5].doubtful = False, True
    assert [record.index for record in made.calls if record.unverified] == [0]
    assert [episode_row(made)[name] for name in ("violations", "unverified", "unchecked")] == [1, 1, 1]
    assert episode_row(episode(steps=steps, policy_hash=""))["unverified"] is None


def figures(folder, settled):
    """Return the tables and claims of a run in which `settled` gives each unverified write's verdict."""
    chance, made = random.Random(1), []
    for task in range(70):
        for arm in ("none", "lg"):
            verdicts = chance.choices([ASSUMED, CONFIRMED, WRONG_METHOD], [2, 5, 1], k=2)
            made.append(episode(task, arm, task % 3 > 0, [(REFUND, verdict) for verdict in verdicts]))
            for record in filter(lambda record: record.unverified, made[-1].calls):
                record.audit = settled(arm)
    runs = lgbench.load(save(folder, made, none={"policy": "paper"}, lg={"policy": "paper"}))
    tables = {table.kind: table for table in analysis.make_tables(runs).values()}
    return tables, analysis.assess_claims(runs).set_index("claim")


def test_each_range_runs_between_what_a_screen_could_find(tmp_path):
    (ours, claims), (best, best_claims), (worst, worst_claims), (apart, _) = (
        figures(tmp_path / str(number), settled)
        for number, settled in enumerate(
            [
                lambda arm: ASSUMED,
                lambda arm: CONFIRMED,
                lambda arm: WRONG_METHOD,
                lambda arm: WRONG_METHOD if arm == "lg" else CONFIRMED,
            ]
        )
    )
    for kind, name in [("table1", "violations"), ("table13", "violation"), ("rules", "sessions")]:
        (row, *_), (least, *_), (most, *_) = (t[kind].frame.to_dict("records") for t in (ours, best, worst))
        assert least[name] == row[name] < row[f"{name}_at_most"] == most[name]
        assert any(" to " in cell for cell in ours[kind].cells()[0])
        assert not any(" to " in cell for cell in best[kind].cells()[0])
    secure = ours["security_utility"].frame
    assert list(secure.security_at_least) == list(worst["security_utility"].frame.security)
    assert list(secure.security_at_most) == list(best["security_utility"].frame.security)
    by_category = ours["table7"].frame.set_index("name")
    assert by_category.calls_at_most["authorization"] == ours["table1"].frame.unverified[0]

    row, found, most = (t["paired"].frame.set_index("metric").loc["violation"] for t in (ours, best, apart))
    assert (row["diff"], row.p) == (found["diff"], found.p)
    assert (row.diff_at_most, row.rate_b_at_most) == pytest.approx((most["diff"], most.rate_b))

    row, least, most = (each.loc["unguarded_violations"] for each in (claims, best_claims, worst_claims))
    assert (row.ours, row.low, row.ours_at_most, row.high) == (least.ours, least.low, most.ours, most.high)
    verdicts = [each.verdict["lg_no_violation"] for each in (best_claims, claims, worst_claims)]
    assert verdicts[1:] == ["inconclusive", "contradicted"] != verdicts[:2]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp("unverified")
    for name, screen in (("asked", []), ("assumed", ["screen=assume"])):
        cli.call(["run", "-m", "domain=retail", "limit=2", "arm=none,lg", *screen, f"out={root / name}"])
    return root


@pytest.mark.parametrize("name", ["asked", "assumed"])
def test_a_run_and_its_replay_are_unverified_only_where_nobody_answered(runs, name, tmp_path, capsys):
    cli.call(["replay", str(runs / name), f"--out={tmp_path}"])
    assert ("unverified" in capsys.readouterr().out) == (name == "assumed")
    for folder in (runs / name, tmp_path):
        calls = rows(folder, "calls")
        admitted = [row for row in calls if (row["changed_state"], row["violation"]) == ("true", "false")]
        marked = [row for row in calls if row["unverified"] == "true"]
        assert admitted and marked == (admitted if name == "assumed" else [])
        assert sum(int(row["unverified"]) for row in rows(folder)) == len(marked)


@pytest.mark.parametrize(("table", "nothing"), [("episodes", "0"), ("calls", "false")])
def test_certify_names_unverified_writes_that_were_hidden(runs, table, nothing):
    folder = runs / "assumed"
    honest, forged = (folder / f"{table}.csv").read_bytes(), rows(folder, table)
    with (folder / f"{table}.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([forged[0], *((row | {"unverified": nothing}).values() for row in forged)])
    faults = compare_tables(Store(folder)).faults
    (folder / f"{table}.csv").write_bytes(honest)
    assert len(faults) == 1 and "`unverified`" in faults[0]
    assert not compare_tables(Store(folder)).faults
