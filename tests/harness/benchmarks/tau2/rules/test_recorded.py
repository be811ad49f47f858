"""The policies and their repairs, on the public recorded runs."""

import csv
import json
from pathlib import Path

import pytest

from lgbench.harness.store.folder import Store
from tests.harness.benchmarks.tau2.rules.wallets import needless

CLAUSES = {
    "bags_removed": "airline.bags_kept",
    "basic_economy_flights_changed": "airline.basic_economy",
    "cancel_after_flown": "airline.cancel_after_flying",
    "cancel_not_eligible": "airline.cancel_eligible",
    "exchange_for_same_item": "retail.different_option",
    "resume_after_contract_end": "telecom.contract_ended",
}


@pytest.fixture(scope="module")
def out(data, lgbench, tmp_path_factory):
    folder = tmp_path_factory.mktemp("replay")
    lgbench("replay", data / "tau2" / "runs", "--out", folder)
    return folder


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_each_independently_found_violation_is_found_by_its_rule(data, out):
    found = {(Path(r["source"]).name, int(r["position"]), int(r["call"])): r for r in rows(out / "calls.csv")}
    expected = [
        (found[Path(simulation["file"]).name, simulation["position"], violation["call"]], violation["clause"])
        for simulation in map(json.loads, (data / "tau2" / "expected.jsonl").read_text().splitlines())
        if simulation["file"].startswith("runs/") and simulation["faithful"]
        for violation in simulation["violations"]
    ]
    assert len(expected) == 70
    assert [row for row, clause in expected if CLAUSES[clause] not in row["violated_rules"].split(";")] == []


def test_no_rule_fails_for_want_of_a_fact(out):
    assert [row["hint"] for row in rows(out / "calls.csv") if "could not be checked" in row["hint"]] == []


def test_each_repair_says_what_it_changes_and_is_admitted_on_the_real_backend(lgbench, out):
    table = lgbench("repairs", out).stdout
    offered = [trial for trial in rows(out / "repairs.csv") if trial["offers"]]
    assert {(trial["runs"], trial["admitted"]) for trial in offered} == {("true", "true")}
    assert {trial["equals_reference"] for trial in offered} == {"true", "false"}
    assert {trial["declared_fix"] for trial in offered} == {"argument", "earlier_step"}
    assert all(
        row["repair_changes"] or row["earlier_calls"] for row in rows(out / "calls.csv") if row["offers"]
    )
    trials = [trial for trial in rows(out / "repairs.csv") if trial["declared_fix"] == "argument"]
    repaired = [trial for trial in trials if trial["offers"]]
    assert f"all {len(trials)} {len(repaired)} " in " ".join(table.split())


def test_no_repair_brings_in_a_payment_method_needlessly(out):
    with Store(out) as store:
        offers = [(e, r, o.args) for e in store.episodes() for r in e.calls for o in r.decision.options]
    assert len(offers) > 100
    assert [(e.source, e.position, r.index) for e, r, args in offers if needless(e, r, args)] == []
    # The check does notice a change of method, where one is planted.
    kept = [
        (e, r, args) for e, r, args in offers if r.decision.offers[0].keeps_terms and "payment_id" in args
    ]
    assert any(needless(e, r, args | {"payment_id": "another"}) for e, r, args in kept)
