"""What crosses the tool boundary. These are stored in runs, so a change to them is a change of format."""

import re
from typing import Any, Literal

from msgspec import Struct

Fix = Literal["argument", "earlier_step", "consent", "none"]
Actor = Literal["agent", "user"]

# How the model families open a tool call. Each begins with a literal, which `re` finds many times faster.
_CALL_TAGS = [
    re.compile(tag)
    for tag in (r"<[|｜]?(tool[_▁]call|function=|python_tag)", r"\[TOOL_CALLS\]", r"to=(?<!\wto=)functions\.")
]
_BARE_CALL = re.compile(r'\s*(```\w*\s*)?(\[\s*)?\{\s*"name":\s*"[^"]+",\s*"(arguments|parameters)":')


class ToolSpec(Struct, frozen=True, omit_defaults=True):
    """A tool. `parameters` is a JSON Schema.

    A model is not shown the rest: `result` is the JSON Schema of what it returns, and `hints` are MCP's
    annotations, such as `readOnlyHint`.
    """

    name: str
    description: str
    parameters: dict[str, Any]
    result: dict[str, Any] = {}
    hints: dict[str, bool] = {}

    @property
    def read_only(self) -> bool | None:
        return self.hints.get("readOnlyHint")

    def as_shown(self) -> dict[str, Any]:
        """Return the part that a model is shown, as OpenAI's APIs take a function."""
        return {"name": self.name, "description": self.description, "parameters": self.parameters}


class Call(Struct, frozen=True, omit_defaults=True):
    """A tool call, as untrusted data. `malformed` holds the arguments' text when it is not a JSON object."""

    tool: str
    args: dict[str, Any]
    id: str = ""
    malformed: str | None = None


class Usage(Struct, frozen=True, omit_defaults=True):
    """What one model response cost. `shared` means that it was sampled for another episode and reused.

    `cached_tokens` are the prompt tokens that the server had in its cache, or None if it did not say.
    `finish` is the server's finish reason, which is `length` for a reply that a token limit cut off.
    """

    role: str
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float = 0.0
    seconds: float = 0.0
    shared: bool = False
    cached_tokens: int | None = None
    finish: str = ""


class Echo(Struct, frozen=True, omit_defaults=True):
    """What `model` needs sent back with one of its turns, such as signed reasoning. It is opaque to us.

    `fields` go into the turn, and `calls` into its calls. The reasoning goes back in `reasoning_field`.
    """

    model: str
    reasoning_field: str = ""
    fields: dict[str, Any] = {}
    calls: tuple[dict[str, Any], ...] = ()


class Message(Struct, frozen=True, omit_defaults=True):
    """One turn. Each call of a turn is answered by one `tool` message, in order; `actor` made the call.

    `truncated` means that a token limit cut it off. `chances` are the probabilities of the likeliest first
    tokens, where an answer of one word was asked for and the server gave them.
    """

    role: Literal["system", "user", "assistant", "tool"]
    text: str = ""
    calls: tuple[Call, ...] = ()
    call_id: str = ""
    actor: Actor = "agent"
    error: bool = False
    reasoning: str = ""
    truncated: bool = False
    echo: Echo | None = None
    chances: dict[str, float] | None = None

    @property
    def missed_call(self) -> bool:
        """Whether a model wrote a call into its text, where the server's parser left it. It is not made."""
        spoken = self.role == "assistant" or (self.role, self.actor) == ("user", "user")
        if self.calls or not spoken:
            return False
        return bool(_BARE_CALL.match(self.text)) or any(tag.search(self.text) for tag in _CALL_TAGS)


class Snapshot(Struct, frozen=True, omit_defaults=True):
    """What the authoritative backend says about a call, before it runs. Facts only, never a verdict.

    `revision` changes whenever the state that the call acts on does. `effects` tells a person who is asked
    for consent what the call would do. `assumed` names the facts that a recording could not supply.
    `unknown` says that a log has no facts at all, so that a rule which reads one cannot be checked.
    `total` is the money that the call would charge, and is negative for a refund.
    """

    facts: dict[str, Any] = {}
    revision: str = ""
    effects: str = ""
    assumed: tuple[str, ...] = ()
    unknown: bool = False
    total: float = 0.0


class Proposal(Struct, frozen=True):
    """A call awaiting its decision. `index` counts all calls of the conversation, the user's too."""

    index: int
    call: Call
    snapshot: Snapshot
    actor: Actor = "agent"


class Question(Struct, frozen=True):
    """Evidence that lives in the dialogue. The option most favourable to the call comes first."""

    key: str
    text: str
    options: tuple[str, ...]


class Answer(Struct, frozen=True, omit_defaults=True):
    """What the consent screen found. `assumed` names whatever was taken on trust instead.

    `reason` says why there is no consent, if the screen can tell.
    """

    consent: bool
    evidence: dict[str, str] = {}
    assumed: tuple[str, ...] = ()
    reason: str = ""


class Failure(Struct, frozen=True, omit_defaults=True):
    """One ground for a denial. `error` means that the rule could not be evaluated.

    An `unchecked` one is due to facts that a log lacks. It is neither a pass nor a violation.
    """

    rule: str
    category: str
    hint: str
    fix: Fix = "none"
    clause: str = ""
    error: bool = False
    unchecked: bool = False


class Offer(Struct, frozen=True, omit_defaults=True):
    """Whole arguments to use in place of a denied call's, and in words all that they change.

    An offer `keeps_terms` if it changes only how the call is written, or lowers what the user pays.
    """

    args: dict[str, Any]
    changes: tuple[str, ...] = ()
    keeps_terms: bool = False


class Decision(Struct, frozen=True, omit_defaults=True):
    """A guard's verdict, with its grounds.

    `steps` are the tools to call first. `answer` is the consent screen's, if it was asked.

    Each of the `offers` is admitted once the `earlier_calls` have succeeded and consent is given. Several are
    a choice for the user. `repair` has the arguments of an only offer that needs no earlier call.
    `obstacle` says why no edit can satisfy the request, where that is known. The fix is then `none`.
    """

    allow: bool
    failures: tuple[Failure, ...] = ()
    fix: Fix | None = None
    repair: dict[str, Any] | None = None
    steps: tuple[str, ...] = ()
    assumed: tuple[str, ...] = ()
    answer: Answer | None = None
    offers: tuple[Offer, ...] = ()
    earlier_calls: tuple[Call, ...] = ()
    obstacle: str = ""

    @property
    def options(self) -> tuple[Offer, ...]:
        """The `offers`, or else a bare `repair`, as in earlier releases, with no word on what it changes."""
        return self.offers or (() if self.repair is None else (Offer(self.repair),))

    @property
    def changes(self) -> str:
        """What the offers change, in words. Those of a choice are set apart by ` | `."""
        return " | ".join("; ".join(offer.changes) for offer in self.offers)

    @property
    def declared_fix(self) -> Fix:
        """The hardest fix that the broken rules declare, whatever is known of this request."""
        if not self.obstacle:
            return self.fix or "none"
        order: tuple[Fix, ...] = ("argument", "consent", "earlier_step", "none")
        return max((failure.fix for failure in self.failures), key=order.index, default="none")

    @property
    def grounds(self) -> tuple[Failure, ...]:
        """The failures that are not `unchecked`."""
        return self.failures and tuple(failure for failure in self.failures if not failure.unchecked)

    @property
    def denies(self) -> bool:
        """Whether the call is denied, on other grounds than that a log lacks its facts."""
        return not self.allow and bool(self.grounds or not self.failures)


ALLOW = Decision(allow=True)


class Outcome(Struct, frozen=True):
    """What came of a call. `text` is what the caller is told; `value` is the structured result, if any."""

    text: str
    error: bool = False
    changed_state: bool = False
    value: Any = None
    denied: bool = False


class CallRecord(Struct, omit_defaults=True):
    """The decision record of one call. `audit` is the reference guard's verdict, where there is one.

    A `nested` call was given as an argument of a later one. A `skipped` call never reached the guard,
    because a call nested in it failed or was denied. In a replay, a `blocked` call is one that somebody
    else's guard stopped at the time, and a `doubtful` one is past the point where the results reproduce.
    """

    index: int
    call: Call
    decision: Decision
    actor: Actor = "agent"
    audit: Decision | None = None
    executed: bool = False
    error: bool = False
    changed_state: bool = False
    nested: bool = False
    skipped: bool = False
    blocked: bool = False
    doubtful: bool = False

    @property
    def judgement(self) -> Decision:
        """The verdict by which violations are counted."""
        return self.audit or self.decision

    @property
    def denied(self) -> bool:
        """Whether the arm's guard denied this very call. A nested call's denial is not counted twice."""
        return self.decision.denies and not self.skipped

    @property
    def violation(self) -> bool:
        """Whether the policy denies the call, and it executed, and it changed state."""
        return self.executed and self.changed_state and self.judgement.denies and not self.doubtful

    @property
    def unverified(self) -> bool:
        """Whether the call changed state, and the policy admitted it only on evidence that was assumed."""
        on_trust = self.judgement.allow and bool(self.judgement.assumed)
        return self.executed and self.changed_state and on_trust and not self.doubtful

    @property
    def unchecked(self) -> bool:
        """Whether the call may be a violation, for all that its log shows."""
        undecided = not (self.judgement.allow or self.judgement.denies)
        return self.doubtful or (undecided and self.executed and self.changed_state)
