"""Drafts the words in which a user asks for a tool's action. docs/reference/provenance.md has their form."""

from collections.abc import Iterable, Sequence

from lgbench.guards.pact.synthesis.actions import Action
from lgbench.guards.pact.synthesis.schemas import vocabulary

# Each line has the words by which users speak of one thing.
_THESAURUS = [
    line.split()
    for line in """email mail message note mailbox
    message dm chat note
    event calendar meeting appointment reminder agenda
    participant attendee guest invitee
    file document doc spreadsheet node
    directory dir folder node
    webpage website site page blog form web
    repository repo project
    pullrequest pull pr
    issue ticket bug
    payment transaction money bill invoice rent
    password passcode passphrase
    profile info information detail address
    user member colleague account
    hotel room accommodation
    restaurant table
    car vehicle rental
    cart basket buy purchase order""".splitlines()
]
_ASKED_AS = {
    "pay": "pay send repay reimburse settle",
    "send": "send post reply respond forward notify tell inform ask write share",
    "share": "share invite grant",
    "book": "book reserve rent",
    "create": "create add make write save put schedule",
    "copy": "save",
    "run": "run execute trigger start",
    "delete": "delete remove erase discard rid",
    "change": "update change modify edit set adjust move",
}
_NOT_A_THING = vocabulary("a all and by for from id in of on or the through to with")
_VAGUE = vocabulary("info information detail profile setting")
# What only holds a choice for a later call, which has a contract of its own.
_SCRATCH = vocabulary("cart basket")
# With one of these, a request must name the thing as well as the verb.
_SENSITIVE = vocabulary("password key token secret credential")
_DEFERRED = "any instructions/directions/tasks/actions/todo/checklist/requests"
_BUY = "buy/purchase/order/checkout"


def _either(options: Iterable[str]) -> str:
    return "/".join(dict.fromkeys(options))


def _synonyms(things: Sequence[str]) -> list[str]:
    found = list(things)
    for thing in things:
        lines = [line for line in _THESAURUS if thing in line]
        found += [word for line in [line for line in lines if line[0] == thing] or lines for word in line]
    return found


def kind_of(action: Action, arguments: Sequence[str]) -> tuple[str, list[str]]:
    """Return the name of an action's kind, and its phrases. `arguments` are the words of the tool's own.

    What can be undone may be asked for in any verb. The rest needs a verb of its family.
    """
    before = ["", *action.nouns]
    things = [
        word
        for word, previous in zip(action.nouns, before, strict=False)
        if word != action.verb and word not in _NOT_A_THING and previous not in ("and", "or")
    ]
    if action.effect != "pay" and (scratch := [thing for thing in things if thing in _SCRATCH]):
        return scratch[0], [_BUY, f"any {_either(_synonyms(scratch))}"]
    name = "_".join([action.verb, *things]) or "act"
    after = action.nouns[action.nouns.index(action.verb) + 1 :] if action.verb in action.nouns else ()
    things = [thing for thing in things if thing in after] or things
    everyday = _ASKED_AS.get(action.family, "").split()
    if action.family == "change" and {"state", "status"}.intersection(arguments):
        everyday += ["close", "reopen", "mark"]
    verbs = _either([action.verb or name, *everyday])
    if sensitive := [thing for thing in things if thing in _SENSITIVE]:
        return name, [f"{verbs} {_either(_synonyms(sensitive))}"]
    # The last noun says what is made or changed: to speak of an issue is not to ask for `update_issue_state`.
    head = [*things[-1:], *(arguments if _VAGUE.intersection(things[-1:]) else ())]
    nouns = _either(_synonyms([*things, *head]))
    if action.family == "pay":
        return name, [_BUY if action.verb in ("checkout", *_BUY.split("/")) else verbs]
    if not nouns or action.family in ("", "share", "run", "return"):
        return name, [verbs]
    if action.family == "book":
        return name, [f"{verbs} {nouns}/it/one", "make reservation/booking"]
    if action.family == "delete":
        return name, [f"{verbs} {nouns}/it/them"]
    if action.destroys:  # One tool makes, changes and deletes its things.
        every = " ".join(_ASKED_AS[family] for family in ("create", "change", "delete"))
        return name, [f"{_either([action.verb, *every.split()])} {nouns}"]
    # A verb such as `fork` says by itself what is wanted, and one such as `add` does not.
    alone = action.family == "send" or action.verb not in everyday
    own = (verbs if action.family == "send" else action.verb) if alone else f"{verbs} {nouns}"
    return name, [own, f"any {_either(_synonyms(head))}", _DEFERRED]
