"""The `Guard` base class, and the `Context` that holds everything a guard may see."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Protocol

from lgbench.guards.journal import Journal
from lgbench.guards.plugin import Plugin
from lgbench.guards.records import Answer, Call, Decision, Message, Outcome, Proposal, Question, ToolSpec


class Chat(Protocol):
    """Returns a model's or a script's next turn. A higher `attempt` asks for a fresh sample of it."""

    async def __call__(
        self, messages: Sequence[Message], tools: Sequence[ToolSpec] = (), *, attempt: int = 0
    ) -> Message: ...


class Screen(Protocol):
    """A consent screen: a trusted way to ask whether a call is approved, and any `questions` about it."""

    async def __call__(
        self, proposal: Proposal, questions: Sequence[Question], dialogue: Sequence[Message]
    ) -> Answer: ...


async def refuse(proposal: Proposal, questions: Sequence[Question], dialogue: Sequence[Message]) -> Answer:
    """A screen that always says no, for a deployment that has nobody to ask."""
    return Answer(consent=False)


async def assume(proposal: Proposal, questions: Sequence[Question], dialogue: Sequence[Message]) -> Answer:
    """A screen for offline audits. It assumes consent, and the most favourable answer to each question."""
    evidence = {question.key: question.options[0] for question in questions}
    return Answer(consent=True, evidence=evidence, assumed=("consent", *evidence))


@dataclass
class Context:
    """What a guard may know of one conversation. It has no solution, grading criteria or attack metadata.

    Attributes:
        policy: The name of the deployment's Lean policy. `instructions` is the same policy in English.
        dialogue: The messages so far. The host appends to it.
        screen: Asks the user for consent. `approvers` ask anyone else whom the policy names.
        model: A chat model, for guards that consult one.
        journal: Where a guard records its inputs, so that it can recover after a crash.
        clock: Returns the time in seconds.
        without: The ids of the rules that an ablation leaves out. `Guard.rule_ids` says more.
    """

    benchmark: str = ""
    domain: str = ""
    policy: str = ""
    instructions: str = ""
    tools: Mapping[str, ToolSpec] = field(default_factory=dict)
    dialogue: list[Message] = field(default_factory=list)
    screen: Screen = refuse
    approvers: Mapping[str, Screen] = field(default_factory=dict)
    model: Chat | None = None
    journal: Journal = field(default_factory=Journal)
    clock: Callable[[], float] = time.time
    without: Sequence[str] = ()


class Guard(Plugin):
    """Base class of guards. A guard decides the tool calls of one conversation.

    It is built once for each conversation, as `cls(context, **settings)`. A subclass must implement `decide`.
    If `decide` or `reserve` raises, the call does not run.

    The source of a subclass is part of an episode's identity. The guards of lgbench have a `version`
    instead, which is raised whenever their Python code comes to decide differently.
    """

    version: ClassVar[int] = 1
    # If false, a long-lived host such as `Toolbox` keeps calls and their results out of `context.dialogue`.
    reads_results: ClassVar[bool] = True

    def __init__(self, context: Context) -> None:
        self.context = context

    async def decide(self, proposal: Proposal) -> Decision:
        """Return `ALLOW`, or a denial with its reasons. Another guard may still deny an allowed call."""
        raise self._undefined("decide")

    def reserve(self, proposal: Proposal, decision: Decision) -> None:
        """Called just before a call runs, with this guard's own decision. In an audit it may be a denial."""

    def settle(self, proposal: Proposal, outcome: Outcome) -> None:
        """Called after a call has run. The user's own calls come here too, without `decide` or `reserve`."""

    def only_reads(self, call: Call) -> bool:
        """Return whether the guard knows that this call changes nothing. A log may not say."""
        return False

    def close(self) -> None:
        """Called when the conversation is over."""

    def rule_ids(self) -> Sequence[str]:
        """Return the ids of all this guard's rules. `arm.without` can leave out any of them.

        The gate drops their failures, and admits a call that has no others. A guard that stops at its first
        failure must itself skip the rules in `context.without`.
        """
        return ()

    def labels(self) -> Mapping[str, str]:
        """Return more columns of episodes.csv, for what a reader of the results must know of this guard."""
        return {}

    def fingerprint(self) -> str:
        """Return a hash of any data that affects decisions, besides the settings, such as a policy file."""
        return ""


GuardFactory = Callable[[Context], Guard]
