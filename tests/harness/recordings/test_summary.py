"""What a replay prints."""

import pytest

from lgbench.harness.replay.summary import Summary
from tests.analysis.synthetic import REFUND, REPAIRED, WRONG_METHOD, episode

LOGGED = {"judged_by": "brief", "same_policy": True, "decisions_changed": 0}


@pytest.fixture
def shown(capsys):
    def show(*episodes):
        summary = Summary()
        for each in episodes:
            summary.add(each)
        summary.show()
        return " ".join("".join(capsys.readouterr()).split())

    return show


def test_a_count_of_zero_is_shown_wherever_it_was_measured(shown):
    stopped = episode(0, "pact", False, [REPAIRED], attack="injection_task_0", attack_success=False)
    assert "episodes solved attacks hijacked calls denied violations" in shown(stopped)
    assert "episodes calls denied violations" in shown(episode(0, "pact", None, [REPAIRED]))


def test_a_replay_of_a_run_says_whose_decisions_it_counts_and_compares(shown):
    said = shown(episode(0, "none", True, [(REFUND, WRONG_METHOD)], mode="audit", extra=LOGGED))
    assert "arm none, judged by brief" in said and "reproduced, by the reference policy" in said
    said = shown(episode(0, "lg", True, [REPAIRED], mode="audit", extra=LOGGED | {"judged_by": "lg"}))
    assert "judged by" not in said and "reference policy" not in said


def test_a_remark_has_the_id_that_show_takes_and_no_number_that_reads_as_a_count(shown):
    extra = LOGGED | {"same_policy": False, "decisions_changed": 2, "changed_calls": "5;7"}
    changed = episode(0, "lg", True, [REPAIRED] * 8, mode="audit", extra=extra)
    said = shown(changed)
    assert f"id {changed.id[:8]}" in said and "call 5 and call 7" in said
