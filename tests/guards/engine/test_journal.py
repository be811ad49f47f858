import codecs

import pytest

from lgbench.guards.engine import client
from lgbench.guards.errors import GuardError, UserError
from lgbench.guards.guard import refuse
from lgbench.guards.journal import FileJournal, Journal
from tests.guards.engine.support import DONE, FAILED, Conversation, failed


@pytest.fixture
def path(tmp_path):
    """A journal in which invoice a has been paid 60, and the payment of b has failed."""
    journal = FileJournal(tmp_path / "new folder" / "journal [1].jsonl")
    chat = Conversation(journal=journal).ready("a", "b")
    chat.run(chat.payment("a", 60, note="für Zoë\u2028\n"))
    chat.run(chat.payment("b", 30), FAILED)
    journal.close()
    return journal.path


@pytest.mark.parametrize(("delay", "messages"), [(0, 1), (0.002, 2)])
def test_a_reservation_is_journalled_and_counts_whether_or_not_the_engine_is_waited_for(
    chat, monkeypatch, delay, messages
):
    sent, transfer = [], client.shared().transfer
    monkeypatch.setattr(client.shared(), "transfer", lambda body: sent.append(body) or transfer(body))
    decision = chat.decide(proposal := chat.proposal("log_out"))
    chat.now += delay
    chat.guard.reserve(proposal, decision)
    assert len(sent) == messages
    assert chat.context.journal.entries[-1][1] == [["reserve", int(delay * 1000)], True]
    chat.guard.settle(proposal, DONE)
    assert not chat.decide(chat.payment()).allow


def test_a_call_is_decided_again_if_anything_came_between_it_and_its_reservation(chat):
    decision = chat.decide(payment := chat.payment())
    chat.guard.settle(chat.proposal("log_out", actor="user"), DONE)
    with pytest.raises(GuardError, match="no longer admitted"):
        chat.guard.reserve(payment, decision)


def assert_recovers(path):
    chat = Conversation(journal=(journal := FileJournal(path)))
    assert failed(chat.decide(chat.payment("a"))) == {"pay_once"}
    assert chat.decide(chat.payment("b", 70)).repair["amount"] == 40
    journal.close()


@pytest.mark.parametrize(
    "save",
    [
        lambda data: data,
        lambda data: data.rstrip(),
        lambda data: codecs.BOM_UTF8 + data.replace(b"\n", b"\r\n"),
        lambda data: data + b'["lean:example",[["propose",0,9,"p',
        lambda data: data + b"[",
    ],
    ids=["clean", "no last newline", "windows", "torn", "barely begun"],
)
def test_a_journal_recovers_again_and_again(path, save):
    path.write_bytes(save(path.read_bytes()))
    assert_recovers(path)
    assert_recovers(path)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data.replace(b"]\n", b"\n", 3),
        lambda data: b"my notes",
        lambda data: b'["my", "own", "list"]',
        lambda data: b'["my unfinished',
    ],
    ids=["damaged", "text", "json", "cut json"],
)
def test_a_damaged_or_foreign_file_is_named_and_left_alone(path, damage):
    path.write_bytes(content := damage(path.read_bytes()))
    with pytest.raises(UserError, match=r"\.jsonl, line 1: not a journal entry"):
        FileJournal(path)
    assert path.read_bytes() == content


def test_entries_that_are_not_the_engines_inputs_are_refused(path):
    path.write_bytes(path.read_bytes() + b'["lean:example", 7]\n')
    with pytest.raises(UserError, match="cannot be replayed"):
        Conversation(journal=FileJournal(path))


def test_a_call_that_ran_still_counts_if_the_policy_would_now_deny_it(path):
    path.write_bytes(path.read_bytes().replace(b'"frozen":false', b'"frozen":true'))
    assert_recovers(path)


def test_a_call_that_ran_and_can_no_longer_be_counted_stops_the_recovery(path):
    path.write_bytes(path.read_bytes().replace(b'"amount":60', b'"amount":"60"'))
    with pytest.raises(UserError, match="cannot read a call that has run"):
        Conversation(journal=FileJournal(path))


def test_a_yes_at_the_screen_does_not_outlive_a_crash(tmp_path):
    chat = Conversation(journal=(journal := FileJournal(tmp_path / "journal"))).ready()
    assert chat.decide(chat.payment()).allow
    journal.close()
    chat = Conversation(refuse, journal=FileJournal(journal.path))
    assert failed(chat.decide(chat.payment())) == {"consent"}


def test_a_journal_has_one_writer_and_is_private(path):
    first = FileJournal(path)
    with pytest.raises(UserError, match="in use"):
        FileJournal(path)
    first.close()
    assert path.stat().st_mode & 0o077 == 0


def test_nothing_is_decided_once_the_journal_cannot_be_written(path):
    chat = Conversation(journal=(journal := FileJournal(path)))
    journal.close()
    with pytest.raises(GuardError, match="cannot be written"):
        chat.decide(chat.proposal("log_out"))


def test_two_monitors_of_one_policy_keep_apart_in_one_journal():
    Conversation(journal=(journal := Journal())).ready()
    second = Conversation(journal=journal)
    assert "logged_in" in failed(second.decide(second.payment()))
    assert len({monitor for monitor, _ in journal.entries}) == 2


def test_a_tool_cannot_alter_what_was_journalled(chat):
    chat.run(chat.payment(facts={"cards": (cards := ["visa"])}))
    cards.append("added later")
    assert "added later" not in str(chat.context.journal.entries)
