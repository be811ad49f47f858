import json
import shutil

import pytest

from lgbench import Decision, Offer, Toolbox
from lgbench.guards.engine import toolchain
from lgbench.guards.engine.certificates import Project, conversations
from lgbench.harness.certify.crosscheck import check_records
from lgbench.harness.store.folder import Store
from tests.conftest import ROOT
from tests.guards.hosts.support import POLICY

UNPROVED = Decision(True, offers=(Offer({}, keeps_terms=True),))
HOSTILE = [
    '"## #eval IO.println "pwned" r##"',
    "-/ \\u0023## \n\r\t\x00 ⊢ «é» 😀 \\",
    "#" * 5 + '"' + "#" * 5,
]


@pytest.fixture(scope="module")
def run(tmp_path_factory, lgbench):
    out = tmp_path_factory.mktemp("run")
    lgbench("run", "-m", "arm=none,lg_r", "domain=retail", "limit=3", f"out={out}")
    return out


def test_a_run_is_certified_and_plain_lean_agrees(run, tmp_path, lgbench):
    shutil.copytree(run, tmp_path, dirs_exist_ok=True)
    mine = [tmp_path / "certificates" / name for name in ("notes.txt", "Certified/Mine.lean")]
    mine[1].parent.mkdir(parents=True)
    for path in mine:
        path.write_text("-- mine")
    said = lgbench("certify", tmp_path).stdout
    assert "accepts all" in said and "6 of the log's 6 episodes" in said and "Not covered" not in said
    assert [path.read_text() for path in mine] == ["-- mine"] * 2
    assert not (tmp_path / "certificates" / ".lake").exists()
    text = (tmp_path / "certificates" / "Certified" / "Part0000.lean").read_text("utf-8")
    assert " denied" in text
    # A project that is built already saves compiling the library once more.
    project = Project(tmp_path / "review")
    path = project.write(0, [text, "#check conversation_0.call_0", "#print axioms conversation_0.call_0"])
    said = toolchain.run("lake", "env", "lean", path, cwd=project.folder).stdout
    assert "conversation_0.call_0 :\n  Admits policy_0" in said.replace(": Admits", ":\n  Admits")
    assert "depends on axioms: [propext, Classical.choice, Quot.sound]" in said


def test_a_conversation_that_arms_share_is_checked_once_and_its_fault_named_in_each(tmp_path, lgbench):
    lgbench("run", "-m", "arm=lg,lg_f", "model=reference", "domain=retail", "limit=2", f"out={tmp_path}")
    failure = {"rule": "retail.tools", "category": "forbidden", "hint": ""}
    for log in tmp_path.glob("episodes/*"):
        episodes = list(map(json.loads, log.read_text("utf-8").splitlines()))
        for episode in (episode for episode in episodes if episode["task"]["id"] == "1"):
            episode["journal"][1][1][1] = {"verdict": "deny", "failures": [failure]}
        log.write_text("".join(json.dumps(episode) + "\n" for episode in episodes), "utf-8")
    said = lgbench("certify", tmp_path, status=1).stderr
    assert said.count("the kernel does not accept") == 2
    assert all(f"(task 1, arm {arm}), call 0: the kernel does not" in said for arm in ("lg", "lg_f"))
    text = (tmp_path / "certificates" / "Certified" / "Part0000.lean").read_text("utf-8")
    assert text.count("\nconversation ") == text.count(" again\n") == 2


def test_each_kind_of_tampering_is_named(run, tmp_path, lgbench):
    shutil.copytree(run, tmp_path, dirs_exist_ok=True)
    log = next(path for path in tmp_path.glob("episodes/*") if '"arm":"lg_r"' in path.read_text("utf-8"))
    lines = log.read_text("utf-8").splitlines()
    episodes = sorted(map(json.loads, lines), key=lambda e: (e["arm"], e["position"]))
    # The record alone; the arguments alone; and record and journal together, which only the kernel can tell.
    episodes[0]["calls"][0]["decision"] = {"allow": False}
    episodes[1]["calls"][0]["call"]["args"] = {"email": "other"}
    failure = {"rule": "retail.tools", "category": "forbidden", "hint": ""}
    episodes[2]["calls"][0]["decision"] = {"allow": False, "failures": [failure]}
    episodes[2]["journal"][1][1][1] = {"verdict": "deny", "failures": [failure], "repair": {}}
    log.write_text("".join(json.dumps(episode) + "\n" for episode in episodes), "utf-8")
    said = lgbench("certify", tmp_path, status=1).stderr
    assert "(task 0, arm lg_r), call 0: the record says deny" in said
    assert "(task 1, arm lg_r), call 0: the call in the record is not" in said
    assert "(task 2, arm lg_r), call 0: the kernel does not accept conversation_2.call_0 " in said
    assert "conversation_2.call_0_repair" in said
    assert "calls.csv, line 2: `verdict` is 'deny' in the log" in said
    assert said.count("the kernel does not accept") == 2


@pytest.mark.parametrize(
    ("tamper", "fault"),
    [
        (lambda episode: episode.journal.clear(), "call 0: the journal lacks it"),
        (lambda episode: episode.calls.pop(0), "call 0: the journal has it"),
        (lambda e: setattr(e.calls[0], "executed", False), "call 0: the record and the journal differ"),
        (lambda e: setattr(e.calls[0], "decision", UNPROVED), "call 0: the offers or the earlier calls"),
    ],
)
def test_what_is_taken_out_of_the_log_is_named(run, tamper, fault):
    episode = next(Store(run).episodes())
    tamper(episode)
    assert check_records(episode, conversations(episode.journal))[0][0].startswith(fault)


def test_hostile_strings_stay_data(tmp_path, lgbench):
    journal = tmp_path / 'a" -- b.jsonl'
    with Toolbox("example", {"log_in": lambda customer: "in"}, journal=journal) as tools:
        verdicts = [tools.call("log_in", {"customer": text}) == "in" for text in (*HOSTILE, HOSTILE[0])]
        tools.call(HOSTILE[0], {text: [1.5, -2, None, "x" * 5000] for text in HOSTILE})
    assert verdicts == [True, False, False, True]
    done = lgbench("certify", journal)
    assert "accepts all" in done.stdout
    assert "pwned" not in done.stdout + done.stderr


def test_earlier_calls_and_each_option_are_certified(tmp_path, lgbench):
    journal, facts = (
        tmp_path / "calls.jsonl",
        {"owner": "ann", "cards": ["visa", "amex"], "disputed": False, "frozen": False},
    )
    with Toolbox(
        "example", {"log_in": lambda customer: "in"}, facts=lambda *_: facts, journal=journal
    ) as tools:
        tools.call("log_in", {"customer": "ann"})
        told = tools.call("pay", {"invoice": "a", "amount": 5, "card": "stolen"})
    assert 'read_invoice {"invoice":"a"}' in told and "Option 2" in told
    assert "2 repairs" in lgbench("certify", journal).stdout


def test_a_journal_of_an_older_engine_is_checked_against_todays_and_said_to_be(tmp_path, lgbench):
    journal = shutil.copy(ROOT / "tests" / "guards" / "hosts" / "shop-0.1.0.jsonl", tmp_path)
    said = lgbench("certify", journal, "--policy", POLICY).stdout
    assert "kernel accepts" in said and "1 conversation was decided by another version" in said
