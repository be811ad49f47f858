"""Guesses an argument's role from its name, type and description, and from what its tool does."""

import re

from lgbench.guards.pact.contracts import Role
from lgbench.guards.pact.synthesis.actions import Action
from lgbench.guards.pact.synthesis.schemas import Parameter, vocabulary, words

_SECRETS = vocabulary(
    "password passwd passphrase passcode secret credential pin otp cvv cvc ssn cookie apikey"
)
_SECRET_PAIRS = re.compile(
    r"\b((api|access|private|secret|ssh|license|auth) key|(verification|security|auth|access|mfa) code"
    r"|card number|authorization$)"
)
_ONE_TIME = re.compile(r"\b(t?otp|one time|(verification|confirmation|mfa|sm|fa) code)\b")
_COMMANDS = vocabulary("command cmd script sql shell expression javascript")
_RUN_AS_CODE = vocabulary("code query statement program arg argument argv")
_LANGUAGES = vocabulary("sql graphql soql cypher python javascript shell bash execute")
_NETWORK = vocabulary("url uri endpoint host hostname webhook")
_PAGING = vocabulary("limit offset page cursor sort depth timeout format encoding mode verbosity n k skip")
_PARTS = vocabulary("field column attribute pattern")
_REASONS = vocabulary("reason explanation justification rationale purpose request")
_HOW_MANY = vocabulary("max num top count")
_COUNTED = vocabulary("result item record row line entry message token length size count char byte")
BODIES = vocabulary("body content text")
_FREE_TEXT = vocabulary(
    "message subject title description summary note comment result detail memo caption data payload value "
    "html markdown question answer prompt feedback review instruction metadata tag label topic bio remark "
    "analysis location"
)
_PROSE = BODIES | _REASONS | _FREE_TEXT
ADDRESSEES = vocabulary("recipient to cc bcc receiver payee beneficiary participant attendee invitee")
_DESTINATIONS = ADDRESSEES | vocabulary(
    "destination dest dst target member assignee owner user username email phone iban account channel "
    "address street city state country zip zipcode postcode wallet path file filename filepath folder "
    "directory dir source src attachment repo repository branch bucket table database symbol ticker sender "
    "from origin org organization reviewer collaborator base head"
)
_IDENTIFIERS = vocabulary("id uuid guid key number ref reference sku identifier ts slug handle arn sha")
_SETTINGS = vocabulary(
    "amount price quantity qty total count date time day datetime timestamp start end duration deadline due "
    "at expiry expiration timezone type kind status priority severity level permission role mode option flag "
    "method action currency category class unit frequency visibility scope side format language plan tier "
    "color"
)
OFFERS = vocabulary("discount coupon promo voucher")
_PERSONAL = vocabulary("first last full middle display given family nick")
_NUMERIC = {"integer", "number"}
_BY_HEAD: tuple[tuple[frozenset[str], Role], ...] = (
    (_PROSE, "content"),
    (_IDENTIFIERS | _DESTINATIONS, "target"),
    (_SETTINGS, "control"),
)


def takes_a_link(parameter: Parameter) -> bool:
    return bool(_NETWORK.intersection(words(parameter.name)[-1:]) or parameter.formats & {"uri", "url"})


def is_identifier(parameter: Parameter) -> bool:
    """Say whether an argument is an id that the service gives out, and not, say, a phone number."""
    head = words(parameter.name)[-1:]
    numeric = bool(parameter.types) and parameter.types <= _NUMERIC
    return head in (["id"], ["uuid"], ["sha"]) or (head == ["number"] and numeric)


def is_one_time_code(parameter: Parameter) -> bool:
    return bool(_ONE_TIME.search(" ".join(words(parameter.name))))


def _is_credential(name: list[str]) -> bool:
    if name[-1] in ("id", "name", "type"):
        return False
    if name[-1] == "token":
        return not (_PAGING | _HOW_MANY | {"next", "continuation"}).intersection(name)
    return bool(_SECRETS.intersection(name) or _SECRET_PAIRS.search(" ".join(name)))


def _is_command(name: list[str], described: list[str], action: Action) -> bool:
    runs = action.effect == "execute" or _LANGUAGES & {*described, *action.nouns}
    return name[-1] in _COMMANDS or bool(runs and name[-1] in _RUN_AS_CODE)


def _is_paging(name: list[str], parameter: Parameter) -> bool:
    if _PAGING.intersection(name) or name in (["order"], ["order", "by"], ["count"], ["head"], ["tail"]):
        return name[-1] != "id"
    return name[0] in _HOW_MANY and name[-1] in _COUNTED and parameter.types <= _NUMERIC


def _role_in_write(
    name: list[str], described: list[str], parameter: Parameter, action: Action
) -> Role | None:
    if parameter.enumerated or parameter.formats & {"date", "date-time", "time"}:
        return "control"
    numeric = bool(parameter.types) and parameter.types <= _NUMERIC
    if numeric:
        return "target" if name[-1] in _IDENTIFIERS and name[0] != "number" else "control"
    if "object" in parameter.types and name[-1] == "attachment":
        return "content"
    if name in (["filename"], ["file", "name"]) and action.verb == "create" and "update" not in action.nouns:
        return "content"
    if OFFERS.intersection(name) and name[-1] == "code":
        return "control"
    if name[-1] in _PARTS or (name[0] == "old" and name[-1] in _PROSE):
        return "selector"
    if name[-1] == "name" and action.family not in ("book", "delete"):
        creates = action.family == "create" and set(action.nouns).issuperset(name[:-1])
        if _DESTINATIONS.intersection(name) and not (creates and "file" not in name):
            return "target"
        return "content" if creates or name[0] in _PERSONAL | {"new", "name"} else "target"
    # The last word of a name is its head: `email_body` is a body, and `message_id` an id.
    for word in reversed(name):
        for known, role in _BY_HEAD:
            if word in known:
                return role
    if "object" in parameter.types:
        return None
    if name[-1] in action.nouns or action.family in ("book", "delete"):
        return "target"
    opening = [word for word in described[:6] if word not in ("to", "from", "at")]
    return next((role for word in opening for known, role in _BY_HEAD if word in known), None)


def role_of(parameter: Parameter, action: Action) -> Role | None:
    """Return the role by the first rule that applies, or None if none does."""
    name, described = words(parameter.name) or [""], words(parameter.description[:400])
    if parameter.types == {"boolean"}:
        return "control"
    if "password" in parameter.formats or _is_credential(name) or is_one_time_code(parameter):
        # A key that is revoked is what the call acts on, and grants nothing.
        return "target" if action.family == "delete" and name[-1] == "key" else "credential"
    if _is_command(name, described, action):
        return "command"
    if takes_a_link(parameter):
        return "target"
    if _is_paging(name, parameter) and (action.effect == "read" or name != ["head"]):
        return "control"
    if action.effect != "read":
        return _role_in_write(name, described, parameter, action)
    if name[-1] in _REASONS:
        return "content"
    searches = {"search", "find", "list", "filter", "query"}.intersection(action.nouns)
    return "content" if name[-1] in BODIES and not searches else "selector"
