"""`lgbench show`, and the view of an episode that it shares with the page."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lgbench
from lgbench.analysis.episode.edits import edits
from lgbench.guards.records import Call, Decision, Failure
from lgbench.harness.cli import main
from lgbench.harness.store.records import Judgement
from tests.analysis.synthetic import REFUND, WRONG_METHOD, episode, save

CONTROL = "a\x1b[2J\x1b]0;title\x07\r\x08\u202e\x9b\nDENIED. b"


@pytest.fixture
def run(tmp_path):
    denied = episode(1, "lg", False, [(REFUND, WRONG_METHOD)], extra={"db_match": False}, expect="deny")
    verdict = Decision(False, (Failure(CONTROL, "state", CONTROL),))
    odd = episode(CONTROL, "lg", True, [CONTROL, (Call(CONTROL, {CONTROL: CONTROL}), verdict)], model=CONTROL)
    save(tmp_path, [denied, odd, Judgement(episode=denied.id, judge="j", flagged=True, reason="Rude.")])
    return tmp_path, denied, odd


def test_it_prints_the_outcome_the_decisions_and_what_a_repair_changes(run, capsys):
    folder, denied, _ = run
    assert main(["show", str(folder), denied.id]) == 0
    printed = capsys.readouterr().out
    for part in (
        "db_match",
        "DENIED",
        "retail.refund_destination",
        '"paypal" -> "card"',
        "Rude.",
        "your label",
    ):
        assert part in printed


def test_python_finds_an_episode_by_the_same_id_or_its_start(run):
    folder, denied, odd = run
    runs = lgbench.load(folder)
    assert lgbench.show(folder, denied.id[:8]).id == denied.id
    assert runs.episode(odd.id).messages == odd.messages == runs.episode(odd.id[:8]).messages
    assert [runs.episode(row).id for row in runs.episodes.index] == list(runs.episodes.episode)


def test_control_characters_are_shown_and_text_cannot_pass_for_a_decision(run, capsys):
    folder, _, odd = run
    lgbench.show(folder, odd.id, full=True)
    lines = capsys.readouterr().out.split("\n")
    assert all(line.isprintable() for line in lines) and any("\\x1b[2J" in line for line in lines)
    assert sum(line.lstrip().startswith("DENIED") for line in lines) == 1


def test_an_id_that_names_no_one_episode_is_refused(tmp_path):
    twins = [episode(1), episode(2)]
    twins[0].id, twins[1].id = "ab1", "ab2"
    save(tmp_path, twins)
    for name, cause in (("ab", "2 episodes"), ("c", "no episode"), ("", "no episode")):
        with pytest.raises(lgbench.UserError, match=cause):
            lgbench.show(tmp_path, name)
        with pytest.raises(lgbench.UserError, match=cause):
            lgbench.load(tmp_path).episode(name)


JSON = st.recursive(
    st.sampled_from([None, 2, "a"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("xy"), inner),
    max_leaves=6,
)


@given(JSON, JSON)
def test_there_are_edits_just_if_the_values_differ(old, new):
    assert bool(list(edits(old, new))) == (old != new)


def test_an_item_taken_from_a_list_is_one_edit():
    (edit,) = edits({"items": [1, 2, 3, 4], "b": 0}, {"b": 0, "items": [1, 3, 4]})
    assert (edit.path, edit.old, edit.new) == ("items[1]", "2", "")
