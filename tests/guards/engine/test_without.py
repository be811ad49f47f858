"""A monitor less some rules, on the example policy."""

from tests.guards.engine.support import Conversation, Screen, failed


def less(*rules, **options):
    return Conversation(without=[f"example.{rule}" for rule in rules], **options)


def test_nobody_is_asked_what_only_a_removed_rule_would_ask():
    screen = Screen(consent=False)
    chat = less("consent", "dispute", screen=screen).ready()
    assert chat.run(chat.payment(facts={"disputed": True})).allow
    assert screen.asked == []


def test_a_call_that_a_removed_rule_would_have_denied_outright_still_needs_consent():
    chat = less("frozen", screen=Screen(consent=False)).ready()
    assert failed(chat.decide(chat.payment(facts={"frozen": True}))) == {"consent"}


def test_a_call_that_is_now_admitted_uses_up_the_quotas():
    chat = less("own_card").ready("a", "b")
    assert chat.run(chat.payment(amount=70, card="stolen")).allow
    assert failed(chat.decide(chat.payment("b", amount=70))) == {"budget"}


def test_a_repair_need_not_satisfy_a_removed_rule():
    for chat, card in (Conversation(), "visa"), (less("own_card"), "stolen"):
        assert chat.ready().decide(chat.payment(amount=150, card="stolen")).offers[0].args["card"] == card


def test_without_its_permit_a_policy_admits_nothing():
    chat = less("tools")
    assert failed(chat.decide(chat.proposal("log_in", customer="ann"))) == {"default_deny"}
