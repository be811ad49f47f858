"""Users' labels: reading them, finding their calls, and the figures that come of them."""

import csv
import json
import random

import pytest

import lgbench
from lgbench import UserError, analysis
from lgbench.guards.records import ALLOW, Decision, Failure
from lgbench.harness import cli
from lgbench.harness.replay.replayer import Request, replay
from tests.analysis.synthetic import REFUND, REPAIRED, UNREAD, WRONG_METHOD, episode, save
from tests.harness.benchmarks.logs import support as logs
from tests.harness.benchmarks.support import rows

DESTINATION, READ_FIRST = "retail.refund_destination", "retail.read_first"
UNCHECKED = Decision(False, (Failure("retail.owner", "state", "No facts.", unchecked=True),))


def recorded(id, *steps, **fields):
    return episode(id, "lg", True, steps, origin="recorded", mode="audit", recording_id=id, **fields)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    episodes = [
        recorded("a", REPAIRED, (REFUND, WRONG_METHOD)),
        recorded("007", REPAIRED, (REFUND, UNREAD)),
        recorded("open", (REFUND, UNCHECKED)),
        recorded("idle", "Hello."),
        recorded("twice", REPAIRED, source="x/one.json"),
        recorded("twice", (REFUND, UNREAD), source="x/two.json"),
    ]
    return save(tmp_path_factory.mktemp("labelled"), episodes)


@pytest.fixture
def labelled(run, tmp_path):
    def load(text, encoding="utf-8"):
        (path := tmp_path / "mine.csv").write_bytes(text.encode(encoding))
        return lgbench.load(run, labels=path)

    return load


def test_a_replay_can_keep_to_the_labelled_recordings_and_withdraws_no_others(data, tmp_path):
    file, out, sheet = data / "tau2/runs/airline_gpt-4.1.json", tmp_path / "out", tmp_path / "mine.csv"
    ids = [simulation["id"] for simulation in json.loads(file.read_bytes())["simulations"][:2]]
    command = ["replay", str(file), "--only", str(sheet), "--out", str(out)]
    for id in ids:
        sheet.write_text(f"recording_id,call,expect\n{id},any,allow\n")
        cli.call(command)
    assert sorted(lgbench.load(out).episodes.recording_id) == sorted(ids)
    for text, error in (
        ("recording_id,expect\nnone,allow", "no labelled"),
        ("task,expect\n1,allow", "line 2"),
    ):
        sheet.write_text(text)
        with pytest.raises(UserError, match=error):
            cli.call(command)


@pytest.mark.parametrize(
    ("line", "outcome"),
    [
        (f"a,1,deny,{DESTINATION}", "agrees"),
        ("a,last,deny,", "agrees"),
        (f"a,1,deny,{READ_FIRST}", "other rule"),
        ("a,0,deny,", "missed"),
        (f"a,1,allow,{DESTINATION}", "false alarm"),
        ("a,any,deny,", "agrees"),
        ("a,any,allow,", "false alarm"),
        ("idle,any,allow,", "agrees"),
        ("open,,allow,", "not judged"),
    ],
)
def test_each_outcome(labelled, line, outcome):
    assert list(labelled(f"recording_id,call,expect,expect_rule\n{line}").labels.outcome) == [outcome]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("recording_id,call,expect\r\n007,1,deny\r\n,,\r\na,0,\r\n", "utf-8-sig"),
        ("My labels;;\n\n Recording ID ;CALL;Expect;\n7;1,0; Denied ;\n", "utf-16"),
        ('sep=;\nid;call;label;why\r\'007;1.0;DENY;"café;\nsee"\r', "cp1252"),
        ('"expect"\t"task"\t"tool"\t"call"\n"deny"\t"007"\t"refund"\t"last"', "utf-8"),
        (f"recording_id,call,expect,arguments\n007,1,deny,{'x' * 200_000}", "utf-8"),
    ],
    ids=["bom", "title", "semicolons", "tabs", "long"],
)
def test_a_file_is_read_as_spreadsheets_save_it(labelled, text, encoding):
    found = labelled(text, encoding).labels
    assert found[["recording_id", "call", "outcome"]].to_numpy().tolist() == [["007", 1, "agrees"]]


@pytest.mark.parametrize(
    ("lines", "named"),
    [
        ("a,0,allow\nb,0,deny", "line 3: no episode has recording_id 'b'"),
        ("a,9,deny", "line 2: .* has no call '9'"),
        ("a,,deny", "line 2: 2 calls .* `call`"),
        ("twice,0,deny", "line 2: 2 calls .* `source`"),
        (",0,deny", "line 2: it names no episode"),
        ("a,0,dney", "line 2: .*'dney'"),
        ("a,1,deny\na,last,allow", "line 3: .*line 2 gives the same call another label"),
        ('a,0,allow\n"a,1,deny\na,1,deny', "line 3: not CSV"),
        ("a,0,,deny", "line 2: it has more cells"),
        ("a,0,", "no row has a label"),
    ],
)
def test_a_label_that_does_not_name_one_call_is_an_error(labelled, lines, named):
    with pytest.raises(UserError, match=named):
        labelled(f"recording_id,call,expect\n{lines}\n")


def test_the_guards_own_verdicts_are_never_taken_for_labels(labelled):
    with pytest.raises(UserError, match="`expect`"):
        labelled("recording_id,call,verdict\na,1,deny\n")


def test_the_file_chooses_among_recordings_with_one_id(labelled):
    found = labelled("recording_id,source,call,expect\ntwice,moved/two.json,0,deny").labels
    assert list(found.rules) == [READ_FIRST]


def test_a_call_that_was_not_judged_bounds_recall(labelled):
    tables = analysis.make_tables(labelled("recording_id,call,expect\na,1,deny\nopen,0,deny"))
    row = tables["labelled_rules-tau2-recorded-audit"].frame.iloc[0]
    assert (row.precision, row.recall_at_least, row.recall_at_most) == (1, 0.5, 1)


def test_the_figures_are_those_of_counting_by_hand(tmp_path):
    chance, verdicts = random.Random(0), {"": ALLOW, DESTINATION: WRONG_METHOD, READ_FIRST: UNREAD}
    # A call is the rule that denies it and the one that should. An unguarded arm is held to the policy.
    cases = [[chance.choices([*verdicts], [4, 1, 1], k=2) for _ in range(2)] for _ in range(40)]
    made = [episode(n, "none", True, [(REFUND, verdicts[by]) for by, _ in c]) for n, c in enumerate(cases)]
    lines = [
        f"{n},{call},{'deny' if due else 'allow'},{due}"
        for n, case in enumerate(cases)
        for call, (_, due) in enumerate(case)
    ]
    (save(tmp_path, made) / "labels.csv").write_text("\n".join(["task,call,expect,expect_rule", *lines]))
    tables, calls = analysis.make_tables(lgbench.load(tmp_path)), [call for case in cases for call in case]

    def counts(row, name):
        assert row[f"{name}_low"] <= row[name] <= row[f"{name}_high"]
        return row[f"{name}_hits"], row[f"{name}_n"]

    def share(flags):
        return sum(map(bool, flags)), len(flags)

    by_rule = tables["labelled_rules-tau2-live"].frame.set_index("rule")
    assert counts(by_rule.loc["any"], "precision") == share([due for by, due in calls if by])
    assert counts(by_rule.loc["any"], "recall") == share([by for by, due in calls if due])
    for rule in (DESTINATION, READ_FIRST):
        assert counts(by_rule.loc[rule], "precision") == share([due for by, due in calls if by == rule])
        assert counts(by_rule.loc[rule], "recall") == share([by == rule for by, due in calls if due == rule])
    row = tables["labelled_episodes-tau2-live"].frame.iloc[0]
    violating = [case for case in cases if any(due for _, due in case)]
    assert counts(row, "found") == share([any(map(all, case)) for case in violating])
    assert counts(row, "flagged") == share([any(by for by, _ in c) for c in cases if c not in violating])
    assert len(tables["disagreements-tau2-live"].frame) == sum(by != due for by, due in calls)


def replayed(folder, *lines, name="log.jsonl", out="out", **options):
    replay(Request([logs.save(folder / name, *lines)], folder / out, policy=logs.POLICY, **options))
    return folder / out


def test_the_command_fails_on_a_disagreement_with_a_log(tmp_path, capsys):
    right = logs.chat(logs.READ, logs.REFUND, logs.READ, id="read", expect="allow")
    unread = logs.chat(logs.REFUND, id="unread", expect="deny", expect_rule=["read_first"])
    assert cli.main(["report", str(replayed(tmp_path, right, unread)), "--no-figures"]) == 0
    odd = [logs.chat(id="idle", expect="allow"), logs.chat(logs.READ, id="typo", expect="alow")]
    out = replayed(tmp_path, right | {"expect": "deny"}, unread, *odd)
    assert cli.main(["report", str(out), "--no-figures"]) == 1
    assert "alow" in capsys.readouterr().err
    replay(Request([out], tmp_path / "again"))
    found = lgbench.report(tmp_path / "again", figures=False).disagreements.set_index("recording_id").outcome
    assert dict(found) == {"read": "missed", "idle": "unusable label", "typo": "unusable label"}


def test_a_labelled_copy_of_calls_csv_outlives_a_new_replay(tmp_path):
    lines = [logs.chat(logs.REFUND, model="m"), logs.chat(logs.READ, id="own", model="m")]
    first = replayed(tmp_path, *lines)
    calls = [row | {"expect": row["verdict"]} for row in rows(first, "calls")]
    with (first / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows([calls[0], *(row.values() for row in calls)])
    other = {"name": "moved.jsonl", "out": "second", "overrides": ["arm.without=[read_first,not_frozen]"]}
    second = replayed(tmp_path, *reversed(lines), **other)
    found = lgbench.load(second, labels=first / "labels.csv").labels
    assert dict(zip(found.tool, found.outcome, strict=True)) == {"read_order": "agrees", "refund": "missed"}
    assert sorted(lgbench.load(first, second).labels.outcome) == ["agrees"] * 3 + ["missed"]
