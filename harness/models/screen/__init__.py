"""A consent screen in which a model reads the dialogue, in place of a real confirmation dialog."""

from collections.abc import Sequence

from lgbench.guards.digest import digest
from lgbench.guards.guard import Chat
from lgbench.guards.records import Answer, Message, Proposal, Question
from lgbench.harness.models.screen import stepwise, whole

# Raise this whenever the code, or the effects that a benchmark shows, can change an answer.
_REVISION = 1


def version(in_steps: bool) -> str:
    """Return the screen's part of an episode's identity, apart from its model."""
    return digest([_REVISION, stepwise.VERSION if in_steps else whole.PROMPT])


class ModelScreen:
    """Asks a model whether the user consented. It sees no tool output, system prompt or reasoning.

    Raises `UnusableAnswer` if the model gives no answer, which is not the same as a no.
    """

    def __init__(self, chat: Chat, in_steps: bool = False) -> None:
        self._chat, self._in_steps = chat, in_steps

    async def __call__(
        self, proposal: Proposal, questions: Sequence[Question], dialogue: Sequence[Message]
    ) -> Answer:
        if self._in_steps:
            return await stepwise.Steps(self._chat, proposal, dialogue).answer(questions)
        return await whole.answer(self._chat, proposal, questions, dialogue)
