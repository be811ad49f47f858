import pytest

from lgbench.guards.lg import describe
from lgbench.harness import cli
from lgbench.harness.store.folder import Store


def probe(out, budget, *overrides):
    return cli.call(["probe", f"--budget={budget}", f"out={out}", *overrides])


@pytest.mark.parametrize("domain", ["airline", "retail", "telecom"])
def test_a_short_search_finds_nothing_unlisted_in_a_tau2_policy(tmp_path, domain):
    summary = probe(tmp_path, 1200, f"domain={domain}")
    assert (summary.unlisted, summary.problems) == ([], [])
    [searched] = summary.domains
    assert len(searched.coverage.denied) > len(searched.rules) / 2


def test_a_short_search_finds_nothing_unlisted_in_the_scoped_deployment(tmp_path):
    summary = probe(tmp_path, 400, "benchmark=dtap", "tasks=own", "deployment=scoped", "domain=legal")
    assert (summary.unlisted, summary.problems) == ([], [])
    assert summary.domains[0].coverage.writes


def test_without_its_rules_on_flown_flights_the_airline_refunds_a_flown_trip(tmp_path):
    # The rules on compensation and accounts are left out too, which only saves time.
    rules = [rule.id for rule in describe("airline/faithful").rules]
    parts = ("flown_kept", "flown_earlier", "compensation", "own_account", "one_user")
    without = f"arm.without=[{','.join(rule for rule in rules if any(part in rule for part in parts))}]"
    for seed in range(12):
        summary = probe(tmp_path / f"{seed}", 2000, "domain=airline", without, f"seed={seed}")
        if found := [each for each in summary.unlisted if each.rule == "airline.cancel_after_flying"]:
            break
    assert [(each.kind, each.by) for each in found] == [("unlocked", "update_reservation_flights")]

    cli.call(["replay", str(summary.folder), f"--out={tmp_path / 'whole'}"])
    replayed = {
        tuple(record.call.tool for record in each.calls): each
        for each in Store(tmp_path / "whole").episodes()
    }
    episode = replayed[tuple(call.tool for call in found[0].calls)]
    assert episode.result.faithful and episode.calls[-1].violation
