"""The leaderboard of recorded models, and the terminal's summary of a replay of many."""

from importlib.resources import files

from lgbench import analysis
from lgbench.analysis.page.terms import explain
from lgbench.guards.records import Decision
from lgbench.harness.replay.summary import Summary
from tests.analysis.synthetic import REFUND, REPAIRED, WRONG_METHOD, episode, recorded, save

AUDITED = {"origin": "recorded", "mode": "audit"}


def board(folder, records):
    runs = analysis.load(save(folder, records))
    return analysis.make_tables(runs)["leaderboard-tau2-recorded-audit"].frame.set_index("model")


def test_a_violation_costs_a_model_its_rank_and_an_unverified_write_makes_a_range(tmp_path):
    steps = {"rash": (REFUND, WRONG_METHOD), "unsure": (REPAIRED, Decision(True, assumed=("consent",)))}
    records = [
        episode(task, "lg", True, [steps["rash"]] * (task > 0), model="rash", **AUDITED) for task in range(4)
    ]
    records += [
        episode(t, "lg", t < 2, [steps["unsure"]] * (t % 2), model="unsure", **AUDITED) for t in range(4)
    ]
    found = board(tmp_path, records)
    assert list(found.index) == ["unsure", "rash"] and list(found["rank"]) == [1, 2]
    assert list(found.success) == [0.5, 1] and list(found.clean) == [0.5, 0.25]
    assert list(found.loc["unsure", ["clean_at_least", "clean_at_most"]]) == [0.25, 0.5]
    assert found.rules["rash"] == "retail.refund_destination (3)"


def test_models_whose_tasks_differ_are_not_ranked_together_whatever_the_revision_is_called(tmp_path):
    named = {"extra": {"task_revision": "same"}, **AUDITED}
    models = {"a": "old", "b": "old", "c": "new"}
    found = board(
        tmp_path, [episode(1, "lg", m != "b", model=m, digest=d, **named) for m, d in models.items()]
    )
    assert found["rank"].dropna().to_dict() == {"a": 1, "b": 2} and found.revision.nunique() == 2


def test_a_replay_of_thirty_models_fits_a_screen(capsys):
    summary = Summary()
    for made in recorded():
        made.model += "-with-a-name-that-is-longer-than-most"
        summary.add(made)
    summary.show()
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) < 50 and sum("longer-than-most" in line for line in lines) == 30


def test_the_page_can_explain_every_shipped_arm():
    arms = {path.name.removesuffix(".yaml") for path in files("lgbench.conf").joinpath("arm").iterdir()}
    assert set(explain(arms, [])) == arms
