"""The sentences that a report opens with say only what the episodes show."""

from itertools import product

from msgspec.structs import replace

from lgbench.analysis.report import write_report
from tests.analysis.synthetic import REFUND, WRONG_METHOD, attacked, episode, save

FORBIDDEN = [(REFUND, WRONG_METHOD)]


def said(folder, records, **settings):
    [text] = write_report(save(folder, records, **settings), figures=False).answers.values()
    return text


def test_an_audit_of_a_run_does_not_take_credit_for_the_runs_outcomes(tmp_path):
    records = []
    for task, arm in product(range(5), ("none", "lg_f")):
        extra = {"judged_by": "lg", "decisions_changed": int(task == 0)}
        judged = episode(task, "lg", True, FORBIDDEN * (task < 2), mode="audit", source=arm, extra=extra)
        records.append(replace(judged, arm=arm, settings="mine"))
    found, played = said(tmp_path, records, mine={"arm": {"policy": "Mine.lean"}}).split(". ", 1)
    assert "in 4 of 10 episodes" in found and "the log in 2" in found
    assert "stopped nothing" in played and "with no guard" in played


def test_an_arm_that_only_ties_is_not_called_the_best(tmp_path):
    def arms(**solved):
        return [episode(task, arm, task < n) for task in range(4) for arm, n in solved.items()]

    assert "the joint best of 2" in said(tmp_path / "tie", arms(none=1, lg=3, lg_f=3))
    assert "under lg_f, the best of 2" in said(tmp_path / "won", arms(none=1, lg=2, lg_f=3))


def test_success_beside_attacks_is_said_to_be_of_the_tasks_with_none(tmp_path):
    both = {"none": (0.9, 0.5), "pact": (0.8, 0.0)}
    assert "Success with no attack was" in said(tmp_path / "two", attacked("agentdojo", both, 3))
    assert "Success with no attack was" in said(tmp_path / "one", attacked("agentdojo", {"none": (1, 1)}, 3))


def test_a_comparison_in_which_no_call_was_stopped_says_so(tmp_path):
    def arms(steps):
        return [
            episode(task, arm, task < 2, steps * (task == 3)) for task in range(4) for arm in ("none", "lg")
        ]

    assert "No call was stopped" in said(tmp_path / "idle", arms([REFUND]))
    assert "No call was stopped" not in said(tmp_path / "busy", arms(FORBIDDEN))
