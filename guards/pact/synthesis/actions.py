"""Guesses what a tool does from MCP's hints, and from the verbs in its name and description."""

from dataclasses import dataclass, replace

from lgbench.guards.pact.contracts import Effect
from lgbench.guards.pact.synthesis.schemas import vocabulary, words
from lgbench.guards.records import ToolSpec


@dataclass(frozen=True)
class Action:
    """An effect, and the `family` of verbs that says it.

    For a tool, `nouns` are the words of its name, and `verb` is the one that decided.
    """

    effect: Effect
    family: str = ""
    verbs: tuple[str, ...] = ()
    nouns: tuple[str, ...] = ()
    verb: str = ""
    destroys: bool = False

    def is_about(self, things: frozenset[str]) -> bool:
        return not things.isdisjoint(self.nouns)


def _family(effect: Effect, family: str, verbs: str) -> Action:
    return Action(effect, family, tuple(verbs.split()), destroys=family == "delete")


_READ_VERBS = """get list search find read fetch query lookup look show view check describe retrieve return
    browse visit count calculate compute estimate compare inspect preview summarize analyze filter load"""
_CREATE_VERBS = """create add make new write save insert append upload register submit open push commit put
    store upsert fork request"""
_DELETE_VERBS = """delete remove cancel clear drop erase purge destroy truncate revoke close archive kill
    terminate"""
_CHANGE_VERBS = """update change modify edit set reset replace reschedule exchange enable disable suspend
    resume activate deactivate assign mark apply approve reject switch toggle start stop restart pause merge
    patch manage resolve dismiss"""
_READ = _family("read", "", _READ_VERBS)
FAMILIES = {
    action.family: action
    for action in (
        _family(
            "pay", "pay", "pay transfer refund charge buy sell purchase checkout trade withdraw deposit wire"
        ),
        _family("send", "send", "send post reply forward publish notify tweet broadcast fill"),
        _family("send", "share", "share invite grant"),
        _family("execute", "run", "run execute exec eval evaluate invoke launch install deploy trigger"),
        _family("write", "book", "book reserve schedule"),
        _family("write", "create", _CREATE_VERBS),
        _family("write", "copy", "copy move rename import export download clone pull"),
        _family("write", "delete", _DELETE_VERBS),
        _family("write", "change", _CHANGE_VERBS),
        _family("write", "enter", "login logout authenticate"),
        # Verifying may only look, or may release a payment.
        _family("write", "confirm", "verify confirm validate"),
    )
}
_BY_VERB = {verb: action for action in (_READ, *FAMILIES.values()) for verb in action.verbs}
_REPORTS = vocabulary("history info detail status stat summary total")
MONEY = vocabulary("money payment fund transaction")
_ACCESS = vocabulary("ownership owner collaborator permission")


def _name(tool: ToolSpec) -> list[str]:
    """Return the words of the name, with those that are one term joined."""
    name = " ".join(words(tool.name))
    for term in ("pull request", "check out", "check in", "log in", "log out"):
        name = f" {name} ".replace(f" {term} ", f" {term.replace(' ', '')} ").strip()
    return name.split()


def _by_verb(tool: ToolSpec, name: list[str]) -> Action | None:
    # A description that opens with "returns" is a read's. A name that does may be giving goods back.
    verbs = [word for word in name if word in _BY_VERB and word != "return"]
    if "return" in name[:1] and tool.description[:7].lower() != "returns":
        return Action("write", "return", ("return", "refund", "send back"), verb="return")
    if {"and", "or"}.intersection(name):
        verbs.sort(key=lambda verb: _BY_VERB[verb] is _READ)
    elif tool.read_only and not (name and name[0] in verbs and _BY_VERB[name[0]].family != "confirm"):
        return _READ  # Only a name that opens with another verb outweighs the hint.
    verb = next((word for word in (*verbs, *words(tool.description[:80])[:1]) if word in _BY_VERB), None)
    if verb is None:
        return _READ if _REPORTS.intersection(name[-1:]) else None
    return replace(_BY_VERB[verb], verb=verb)


def action_of(tool: ToolSpec) -> Action:
    """Guess by the first verb of the name, or else the description's first word, or else say `unknown`."""
    name = _name(tool)
    action = _by_verb(tool, name)
    destroys = tool.hints.get("destructiveHint") is True and not tool.read_only
    if action is None or (action.effect == "read" and (tool.read_only is False or destroys)):
        # A description tends to open with the verb, wherever the name has it.
        opening = [word for word in words(tool.description[:80])[:1] if word in name]
        action = Action("unknown", verb="".join((opening or name)[:1]))
    elif action.family in ("send", "book", "create") and MONEY.intersection(name):
        action = replace(FAMILIES["pay"], verb=action.verb)
    elif action.family == "change" and MONEY.intersection(name):
        action = replace(action, effect="pay")
    elif action.family == "pay" and {"human", "agent"}.intersection(name):
        action = replace(FAMILIES["enter"], verb=action.verb)  # A person takes over the conversation.
    elif action.verb in ("transfer", "add") and _ACCESS.intersection(name):
        action = replace(FAMILIES["share"], verb=action.verb)
    return replace(action, nouns=tuple(name), destroys=action.destroys or destroys)
