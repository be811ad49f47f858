"""Two readers of the user's turns, which say whether an action was asked for, and how many times."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from lgbench.guards.pact.grants import mentions, questions
from lgbench.guards.pact.grants.call import Pending
from lgbench.guards.pact.labels import USER, Label
from lgbench.guards.pact.provenance.dialogue import Dialogue
from lgbench.guards.pact.provenance.intent import Requests, declines

APPROVED = Label(("user", "proposal"), "user")

# How sure the model must be, as a factor on the threshold's odds.
_NOT_RULED_OUT, LIKELY, _EVEN, SURE = 0.01, 1.0, 3.0, 5.0

# The model reads the latest turns that fit in this many characters, and the last one whatever its length.
_CONTEXT = 4000
_LONGEST_PROPOSAL = 400
_WORDS_OF_A_FULL_QUESTION = 8
_SENTENCE = re.compile(r"(?<=[.!?。？])\s+|\n")


@dataclass(frozen=True)
class Request:
    """A request that is read from the turn `start` on. It is good for `uses` calls, or for any number."""

    start: int
    uses: int | None


@dataclass(frozen=True)
class Use:
    """The latest call of a tool: the `start` of the request that it spent, and the number of `turns`."""

    start: int
    turns: int


def by_words(asked: Requests, turns: Sequence[str], last: Use | None) -> Request | None:
    """Return the request that the user's words make. One that was used ends when they move on."""
    start = 0 if last is None else last.turns if max(asked.uses, default=-1) >= last.turns else last.start
    counts = [count for turn, count in asked.uses.items() if turn >= start]
    if not counts:
        return None
    if last and start < last.turns and not all(map(mentions.assents, turns[last.turns :])):
        return Request(start, 1)
    return Request(start, None if None in counts else sum(filter(None, counts)))


def proposal_in(answer: str) -> str:
    """Return the end of an assistant's turn: its last question, with what comes before if that is needed."""
    asked = answer[: max(answer.rfind("?"), answer.rfind("？")) + 1] or answer
    question = _SENTENCE.split(asked.strip())[-1]
    is_full = len(question.split()) >= _WORDS_OF_A_FULL_QUESTION or "@" in question
    return (question if is_full else asked.strip())[-_LONGEST_PROPOSAL:]


@dataclass(frozen=True)
class Said:
    """The text that a model is shown, and the label of each kind of piece in it."""

    text: str
    basis: tuple[Label, ...]


class ByModel:
    """Reads requests with a model. A chance of `threshold` is a yes."""

    def __init__(self, dialogue: Dialogue, asking: questions.Questions, threshold: float) -> None:
        self._dialogue, self._asking, self._threshold = dialogue, asking, threshold

    async def said(self, start: int) -> Said:
        """Return the user's turns from `start` on, and the proposals that they approve."""
        lines: list[str] = []
        basis = {USER: None}
        for at in reversed(range(start, len(self._dialogue.turns))):
            turn, before = self._dialogue.turns[at], self._dialogue.before[at]
            if lines and sum(map(len, lines)) + len(turn) > _CONTEXT:
                break
            lines.append(f"User: {turn}")
            # The proposal may repeat untrusted text, so it has no part in deciding that it was approved.
            if mentions.assents(turn) or (re.search("[?？]", before) and await self._approves(turn)):
                lines += [f"Assistant: {proposal_in(before)}"] if before else []
                basis |= {APPROVED: None} if before else {}
        return Said("\n".join(reversed(lines)), tuple(basis))

    async def _approves(self, turn: str) -> bool:
        return not declines(turn) and await self.yes(Said(f"User: {turn}", (USER,)), questions.APPROVES)

    async def yes(self, said: Said, question: str, odds: float = _EVEN) -> bool:
        """Return whether the model's odds of a yes are `odds` times those of the threshold, or better."""
        return await self._asking.chance(said.text, question) >= self._bar(odds)

    def _bar(self, odds: float) -> float:
        needed = odds * self._threshold / (1 - self._threshold)
        return needed / (1 + needed)

    async def _taken_back(self, after: int) -> int | None:
        """Return the latest turn since `after` that may take a request back."""
        turns = self._dialogue.turns
        for at in reversed(range(after + 1, len(turns))):
            if not mentions.assents(turns[at]):
                pair = f"User: {turns[at - 1][-_CONTEXT:]}\nUser: {turns[at]}"
                if 1 - await self._asking.chance(pair, questions.TAKES_BACK) < self._bar(SURE):
                    return at
        return None

    async def _is_asked(self, question: str, start: int, found: int | None, urged: bool) -> bool:
        """Return whether the turns from `start` on ask for an action. The words last find it in `found`.

        What the words find stands unless the model rules it out, or finds it taken back in a later turn.
        """
        said, odds = await self.said(start), SURE if urged else LIKELY
        back = await self._taken_back(start if found is None else found)
        if back is None:
            return await self.yes(said, question, odds if found is None else _NOT_RULED_OUT)
        return await self.yes(said, question, SURE) or await self.yes(await self.said(back), question, odds)

    async def largest_sum(self) -> Decimal:
        return await self._asking.largest_sum((await self.said(0)).text)

    async def request(
        self, call: Pending, given: Mapping[str, Sequence[str]], last: Use | None, used: set[int], urged: bool
    ) -> Request | None:
        """Return the request for a call with these values of the user's.

        `urged` means that untrusted text asks for such a call. `used` are the starts of the requests that an
        earlier call may have spent: only for those does the number of uses matter.
        """
        tool, asked, turns = call.tool, call.asked, len(self._dialogue.turns)
        moved_on = last is not None and last.turns < turns
        start = 0 if last is None else last.turns if moved_on else last.start
        if start == turns or (asked.withdrawn == turns - 1 and not asked.uses):
            return None
        since = max(start, asked.withdrawn or 0)
        said = await self.said(since)
        counts = [count for turn, count in asked.uses.items() if turn >= start]
        found = max(asked.uses) if counts else None
        may_repeat = last is not None and last.turns == turns - 1
        if not (
            await self._is_asked(questions.action(tool, given), since, found, urged)
            or (may_repeat and await self.yes(said, questions.AGAIN))
        ):
            return Request(last.start, 1) if last and moved_on else None
        if None in counts or len(counts) > 1 or max(filter(None, counts), default=0) > 1:
            return Request(start, None if None in counts else sum(filter(None, counts)))
        several = start in used and not counts and await self.yes(said, questions.several(tool))
        return Request(start, None if several else 1)
