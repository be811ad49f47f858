import pytest

from lgbench.guards.errors import GuardError, UserError
from lgbench.guards.guard import Context, refuse
from lgbench.guards.lg import LeanGuard, describe, policies
from tests.guards.engine.support import DONE, FAILED, UNCERTAIN, Conversation, Screen, failed

PAYMENT = {"invoice": "a", "card": "visa"}


def test_every_built_in_policy_loads_and_has_a_permit():
    assert len(set(policies())) == len(policies())
    for name in policies():
        assert any(rule.kind == "permit" for rule in describe(name).rules)


def test_an_unknown_policy_is_refused_with_the_known_ones():
    with pytest.raises(UserError, match=r"no policy named 'exmaple'.*example"):
        LeanGuard(Context(policy="exmaple"))


def test_a_missing_step_is_named_and_nobody_is_asked():
    chat = Conversation(screen := Screen())
    chat.run(chat.proposal("log_in", customer="ann"))
    decision = chat.decide(chat.payment())
    assert failed(decision) == {"read_first"}
    assert (decision.fix, decision.steps) == ("earlier_step", ("read_invoice",))
    assert (screen.asked, decision.answer, decision.assumed) == ([], None, ())


def test_a_repair_lowers_the_amount_to_the_budget_and_leaves_the_card_to_the_user():
    chat = Conversation().ready("a", "b")
    assert chat.run(chat.payment("a", 60)).allow
    decision = chat.decide(chat.payment("b", 70, "amex"))
    assert list(decision.repair.items()) == [("invoice", "b"), ("amount", 40), ("card", "amex")]
    assert "40, not 70" in decision.changes
    decision = chat.decide(chat.payment("b", 70, "stolen"))
    assert (failed(decision), decision.fix, decision.repair) == ({"budget", "own_card"}, "argument", None)
    assert [offer.args["card"] for offer in decision.offers] == ["visa", "amex"]
    assert "the card can be visa or amex, not stolen" in [failure.hint for failure in decision.failures]
    assert chat.run(chat.payment(**decision.offers[1].args)).allow


def test_no_repair_breaks_the_intent_or_another_rule():
    chat = Conversation().ready("a", "b")
    chat.run(chat.payment("a", 100))
    assert chat.decide(chat.payment("b", 5)).repair is None
    chat = Conversation().ready()
    decision = chat.decide(chat.payment(card="stolen", facts={"frozen": True}))
    assert (decision.fix, decision.repair) == ("none", None)


def test_a_denial_with_an_argument_and_a_step_to_mend_is_not_an_argument_denial():
    chat = Conversation().ready("a")
    assert chat.decide(chat.payment("b", card="stolen")).fix == "earlier_step"


@pytest.mark.parametrize(
    ("tool", "args", "rule", "reason"),
    [
        ("steal", {}, "invalid.tool", 'no tool named "steal"'),
        ("", {}, "invalid.tool", 'no tool named ""'),
        ("log_in", {}, "invalid.arguments", "customer is missing"),
        ("log_in", {"customer": 7}, "invalid.arguments", "customer must be text, not 7"),
        ("log_out", {"now": True}, "invalid.arguments", "now is not expected"),
        ("pay", PAYMENT | {"amount": True}, "invalid.arguments", "whole number, not true"),
        ("pay", PAYMENT | {"amount": 2.5}, "invalid.arguments", "whole number, not 2.5"),
    ],
)
def test_an_invalid_call_is_denied_with_the_reason(chat, tool, args, rule, reason):
    (failure,) = chat.decide(chat.proposal(tool, **args)).failures
    assert (failure.rule, failure.category) == (rule, "invalid")
    assert reason in failure.hint


@pytest.mark.parametrize("frozen", [None, "no", 0, []])
def test_a_forbid_that_cannot_be_evaluated_denies(chat, frozen):
    (failure,) = chat.decide(chat.payment(facts={"frozen": frozen})).failures
    assert (failure.rule, failure.error) == ("example.frozen", True)


def test_a_negative_amount_cannot_refill_a_quota(chat):
    assert "budget" in failed(chat.decide(chat.payment(amount=-5)))


def test_a_window_includes_its_end(chat):
    chat.now = 600
    assert chat.decide(chat.payment()).allow
    chat.now = 600.001
    assert failed(chat.decide(chat.payment())) == {"read_first"}


def test_a_clock_set_back_does_not_reopen_a_window(chat):
    chat.now = 601
    chat.decide(chat.payment())
    chat.now = 0
    assert failed(chat.decide(chat.payment())) == {"read_first"}


@pytest.mark.parametrize(
    ("outcome", "again"), [(DONE, False), (None, False), (UNCERTAIN, False), (FAILED, True)]
)
def test_only_a_clean_failure_frees_a_one_shot_action_and_its_quota(outcome, again):
    chat = Conversation().ready("a", "b")
    assert chat.run(chat.payment("a", 60), outcome).allow
    assert chat.decide(chat.payment("a", 1)).allow == again
    assert chat.decide(chat.payment("b", 60)).allow == again


def test_a_denied_call_that_runs_in_an_audit_counts(chat):
    assert not chat.run(chat.payment(card="stolen"), audit=True).allow
    assert failed(chat.decide(chat.payment())) == {"pay_once"}


def test_a_garbled_call_that_runs_in_an_audit_does_not_taint_later_ones(chat):
    for amount in "ten", float("nan"):
        assert not chat.run(chat.payment(amount=amount), FAILED, audit=True).allow
    assert chat.decide(chat.payment()).allow


def test_the_users_own_calls_are_history():
    chat = Conversation()
    chat.guard.settle(chat.proposal("log_in", actor="user", customer="bob"), DONE)
    (failure,) = chat.decide(chat.proposal("log_in", customer="ann")).failures
    assert failure.hint == "this conversation is with bob"


def test_only_what_a_decision_rested_on_is_reported_as_assumed(chat):
    assert chat.decide(chat.proposal("log_out")).assumed == ()
    assert chat.decide(chat.payment()).assumed == ("consent",)
    assert chat.decide(chat.payment(facts={"disputed": True})).assumed == ("consent", "dispute")


@pytest.mark.parametrize(
    ("evidence", "rules"),
    [
        ({"dispute": "settled"}, set()),
        ({"dispute": "open"}, {"dispute"}),
        ({"dispute": "?"}, {"dispute"}),
        ({}, {"dispute"}),
    ],
)
def test_a_question_is_asked_only_if_it_matters_and_only_its_good_answer_admits(evidence, rules):
    chat = Conversation(screen := Screen(**evidence)).ready()
    assert chat.decide(chat.payment()).allow
    decision = chat.decide(chat.payment(facts={"disputed": True}))
    assert (failed(decision), decision.answer, screen.asked) == (rules, screen.answer, [[], ["dispute"]])


def test_a_refusal_at_the_screen_denies_and_suggests_nothing():
    chat = Conversation(refuse).ready()
    decision = chat.decide(chat.payment())
    assert (failed(decision), decision.fix, decision.repair) == ({"consent"}, "consent", None)


def test_a_yes_to_an_attempt_that_did_not_run_is_not_reused():
    chat = Conversation(screen := Screen()).ready()
    assert chat.decide(chat.payment()).allow
    screen.answer = Screen(consent=False).answer
    assert failed(chat.decide(chat.payment())) == {"consent"}


def test_the_user_cannot_stand_in_for_the_second_approver():
    chat = Conversation(Screen()).ready()
    assert failed(chat.decide(chat.payment(amount=81))) == {"manager"}
    chat = Conversation(Screen(), approvers={"manager": (manager := Screen())}).ready()
    assert chat.decide(chat.payment(amount=80)).allow
    assert not manager.asked
    assert chat.decide(chat.payment(amount=81)).allow


@pytest.mark.parametrize("change", [{"amount": 11}, {"invoice": "b"}, {"revision": "2"}, {"note": "x"}])
def test_an_approval_is_for_one_call_at_one_revision(change):
    chat = Conversation(refuse).ready("a", "b")
    chat.guard.approve(chat.payment())
    assert failed(chat.decide(chat.payment(**change))) == {"consent"}
    assert chat.decide(chat.proposal("pay", card="visa", amount=10.0, invoice="a")).allow


@pytest.mark.parametrize("end", ["spent", "revoked", "expired", "other principal"])
def test_an_approval_ends(end):
    chat = Conversation(refuse).ready()
    chat.guard.approve(chat.payment())
    chat.now = 300
    assert chat.decide(chat.payment()).allow
    if end == "spent":
        chat.run(chat.payment(), FAILED)
    elif end == "revoked":
        chat.guard.revoke(chat.payment())
    elif end == "expired":
        chat.now = 301
    else:
        chat.guard.principal = "eve"
    assert failed(chat.decide(chat.payment())) == {"consent"}


def test_a_reservation_decides_again(chat):
    decision = chat.decide(payment := chat.payment())
    chat.now = 301
    with pytest.raises(GuardError, match=r"no longer admitted, because of example\.consent"):
        chat.guard.reserve(payment, decision)


def test_a_verdict_cannot_be_used_twice_or_for_another_call(chat):
    decision = chat.decide(payment := chat.payment())
    with pytest.raises(GuardError, match="not the one"):
        chat.guard.reserve(chat.payment(amount=99), decision)
    chat.guard.reserve(payment, decision)
    with pytest.raises(GuardError, match="not the one"):
        chat.guard.reserve(payment, decision)


def test_a_new_conversation_inherits_nothing_from_a_closed_one():
    old = Conversation().ready()
    old.guard.close()
    new = Conversation()
    assert "logged_in" in failed(new.decide(new.payment()))
    with pytest.raises(GuardError, match="over"):
        old.decide(old.payment())
