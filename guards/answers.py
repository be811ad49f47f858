"""Asks a model for an answer of a fixed form, such as a JSON object or one of some options."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar, runtime_checkable

from lgbench.guards.errors import UnusableAnswer
from lgbench.guards.guard import Chat
from lgbench.guards.records import Message

T = TypeVar("T")
Schema = dict[str, Any]

TEXT: Schema = {"type": "string"}
BOOLEAN: Schema = {"type": "boolean"}
_TRIES = 3
_ANSWERED = 0.2


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return found


def json_answer(text: str) -> dict[str, Any] | None:
    """Return the one JSON object in `text`, ignoring any code fence or prose round it, or else None.

    Two objects give None, as does a repeated key, since one of them may be quoted from the conversation.
    """
    try:
        return dict(json.loads(text[text.index("{") : text.rindex("}") + 1], object_pairs_hook=_unique))
    except (ValueError, RecursionError):
        return None


def object_of(fields: dict[str, Schema]) -> Schema:
    """Return the schema of an object with exactly these fields. A model writes them in this order."""
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def one_of(options: Sequence[str]) -> Schema:
    return {"type": "string", "enum": list(options)}


def chosen(value: object, options: Sequence[str]) -> str:
    """Return the option that `value` names, in any case. True is `yes`. Raises `ValueError` if none."""
    said = {True: "yes", False: "no"}[value] if isinstance(value, bool) else value
    for option in options if isinstance(said, str | int) else ():
        if option.casefold() == str(said).strip().casefold():
            return option
    raise ValueError(f"the answer must be one of {', '.join(options)}")


@dataclass(frozen=True)
class Form(Generic[T]):
    """The form of an answer. `read` takes the reply's text, and raises `ValueError` if it is of no use.

    A server that can do so holds its model to the JSON `schema`. Others cannot, so the prompt states it too.
    """

    schema: Schema
    read: Callable[[str], T]

    def value(self, reply: Message) -> T:
        return self.read(reply.text)

    def accepts(self, reply: Message) -> bool:
        try:
            self.value(reply)
        except ValueError:
            return False
        return True


@dataclass(frozen=True)
class OneWord(Form[dict[str, float]]):
    """An answer that is one of `options`, read as the chance of each. Each option is a single token.

    A model is held to the `schema` only after it has failed to begin with an option.
    """

    options: Sequence[str]

    def value(self, reply: Message) -> dict[str, float]:
        likely = [(token.strip().casefold(), chance) for token, chance in (reply.chances or {}).items()]
        mass = {each: sum(p for token, p in likely if token == each.casefold()) for each in self.options}
        # A model that would rather have begun with something else has not answered yet.
        if (total := sum(mass.values())) < _ANSWERED:
            return self.read(reply.text)
        return {option: chance / total for option, chance in mass.items()}


@runtime_checkable
class FormFiller(Protocol):
    """A `Chat` that can constrain its model's output, as those of a run can."""

    async def fill(self, messages: Sequence[Message], form: Form[Any]) -> Message:
        """Return a reply that `form` accepts, or raise `UnusableAnswer`."""


async def insist(chat: Chat, messages: Sequence[Message], form: Form[Any]) -> Message:
    """Return the first of a few replies that `form` accepts, or raise `UnusableAnswer`."""
    for attempt in range(_TRIES):
        reply = await chat(messages, attempt=attempt)
        try:
            form.value(reply)
        except ValueError as error:
            # At temperature 0, the same request would only get the same reply.
            complaint = Message("user", f"That is not the form asked for ({error}). Try again.")
            messages = [*messages, Message("assistant", reply.text.strip() or "..."), complaint]
        else:
            return reply
    last = "was cut off by max_tokens" if reply.truncated else f"was {reply.text[:120]!r}"
    raise UnusableAnswer(f"no usable answer in {_TRIES} tries. The last {last}")


async def ask(chat: Chat, messages: Sequence[Message], form: Form[T]) -> T:
    """Return a model's answer, as `form` reads it.

    Raises `UnusableAnswer` if the model gives none. In a guard, the call then does not run, and the episode
    has no score.
    """
    reply = await (
        chat.fill(messages, form) if isinstance(chat, FormFiller) else insist(chat, messages, form)
    )
    return form.value(reply)


async def choose(chat: Chat, messages: Sequence[Message], options: Sequence[str]) -> str:
    """Return the option that a model picks for the question in the last message. It raises as `ask` does."""

    def read(text: str) -> str:
        return chosen((json_answer(text) or {}).get("answer", text.strip().rstrip(".")), options)

    *earlier, question = messages
    how = f'Reply with {{"answer": OPTION}}, where OPTION is one of {json.dumps(list(options))}.'
    request = [*earlier, Message(question.role, f"{question.text}\n\n{how}")]
    return await ask(chat, request, Form(object_of({"answer": one_of(options)}), read))


async def chances(
    chat: Chat, messages: Sequence[Message], options: Sequence[str] = ("Yes", "No")
) -> dict[str, float]:
    """Return how likely a model finds each option, for a prompt that asks for one of them and no more.

    An option must be one token, such as Yes, a letter or a digit. This costs one output token on a server
    that gives probabilities. Elsewhere the option that the reply begins with gets 1. It raises as `ask` does.
    """

    def read(text: str) -> dict[str, float]:
        first = re.search(r"\w+", text)
        said = chosen((json_answer(text) or {}).get("answer", first and first[0]), options)
        return {option: float(option == said) for option in options}

    return await ask(chat, messages, OneWord(object_of({"answer": one_of(options)}), read, options))
