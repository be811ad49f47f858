"""Converts our messages to and from OpenAI's chat format."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import Struct

from lgbench.guards.answers import json_answer
from lgbench.guards.digest import encode
from lgbench.guards.records import Echo, Message, ToolSpec
from lgbench.harness.models.faults import LOST
from lgbench.harness.support.calls import read_call

CUT_OFF = "length"
# Finish reasons, in lower case. With these the server gave up, whatever text it had by then.
BROKEN_OFF = ("abort", "error", "insufficient_system_resource", "network_error", "cancelled", "timeout")
MALFORMED_CALL = "malformed_function_call"
# With these the provider's own filter stopped the reply, which says nothing of the model or of a guard.
_FILTERED = ("content_filter", "safety", "recitation", "prohibited_content", "guardrail", "sensitive")
# Only with these can an empty reply be the model's own.
_ENDED = ("stop", "eos", "end_turn", CUT_OFF)

_INLINE = "content"  # as an echo's `reasoning_field`: the reasoning came in the text, between tags
_FUNCTION = re.compile(r"\s*<function=([^>]+)>(.*)</function>\s*", re.S)
_PARAMETER = re.compile(r"\s*<parameter=([^>]+)>\n?(.*?)\n?", re.S)


def _turn(message: Message, model: str) -> dict[str, Any]:
    turn: dict[str, Any] = {"role": message.role, "content": message.text}
    echo = message.echo if message.echo and message.echo.model == model else Echo(model)
    if message.role == "tool":
        turn["tool_call_id"] = message.call_id
    if message.calls:
        turn["content"] = message.text or None
        # Malformed arguments go back as {}: a server parses the history, and would refuse all of it.
        turn["tool_calls"] = [
            {"id": c.id, "type": "function", "function": {"name": c.tool, "arguments": json.dumps(c.args)}}
            for c in message.calls
        ]
        for call, fields in zip(turn["tool_calls"], echo.calls, strict=False):
            call |= fields
    if echo.reasoning_field == _INLINE:
        turn["content"] = f"<think>{message.reasoning}</think>{message.text}"
    elif echo.reasoning_field:
        turn[echo.reasoning_field] = message.reasoning
    return turn | echo.fields


def conversation(messages: Sequence[Message], tools: Sequence[ToolSpec], model: str = "") -> dict[str, Any]:
    """Return a request's messages and tools. System messages are merged and put first, as Qwen needs.

    Each turn that `model` wrote goes back with its reasoning, in the fields in which that came.
    """
    turns = [_turn(message, model) for message in messages if message.role != "system"]
    if system := [message.text for message in messages if message.role == "system"]:
        turns.insert(0, {"role": "system", "content": "\n\n".join(system)})
    if not tools:
        return {"messages": turns}
    offered = [{"type": "function", "function": tool.as_shown()} for tool in tools]
    return {"messages": turns, "tools": offered, "tool_choice": "auto"}


def constraint(schema: dict[str, Any] | None) -> dict[str, Any]:
    """Return the field of a request that holds the reply to a JSON schema, if there is one."""
    form = {"name": "answer", "strict": True, "schema": schema}
    return {"response_format": {"type": "json_schema", "json_schema": form}} if schema else {}


class _Function(Struct):
    name: str | None = None
    arguments: Any = None


class _Call(Struct):
    function: _Function
    id: str | int | None = None
    extra_content: Any = None  # Gemini's signature
    provider_specific_fields: Any = None  # the same, through litellm


class _Part(Struct):
    text: str = ""


class _Message(Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None
    tool_calls: list[_Call] | None = None
    thinking_blocks: Any = None  # Anthropic
    reasoning_details: Any = None  # OpenRouter, MiniMax
    reasoning_items: Any = None  # OpenAI
    extra_content: Any = None  # Gemini
    provider_specific_fields: dict[str, Any] | None = None  # litellm


class _Token(Struct):
    token: str = ""
    logprob: float | None = None
    top_logprobs: list["_Token"] | None = None


class _Logprobs(Struct):
    content: list[_Token] | None = None


class _Choice(Struct):
    message: _Message | None = None
    finish_reason: str | None = None
    error: Any = None
    logprobs: _Logprobs | None = None

    @property
    def chances(self) -> dict[str, float] | None:
        """The probabilities of the likeliest tokens, if the reply is a single one."""
        tokens = (self.logprobs and self.logprobs.content) or []
        rivals = (tokens[0].top_logprobs or []) if len(tokens) == 1 else []
        known = {each.token: math.exp(min(each.logprob, 0)) for each in rivals if each.logprob is not None}
        return {token: round(chance, 6) for token, chance in known.items() if chance > 1e-6} or None


class _PromptDetails(Struct):
    cached_tokens: int | None = None


class Tokens(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: _PromptDetails | None = None
    prompt_cache_hit_tokens: int | None = None  # DeepSeek
    cache_read_input_tokens: int | None = None  # Anthropic


class _Timings(Struct):
    """llama-server's own account of a request."""

    cache_n: int | None = None
    prompt_ms: float | None = None
    predicted_ms: float | None = None


class Completion(Struct):
    """The fields that we read from a server's response."""

    choices: list[_Choice] | None = None
    model: str | None = None
    usage: Tokens | None = None
    timings: _Timings | None = None
    error: Any = None

    @property
    def choice(self) -> _Choice:
        return self.choices[0] if self.choices else _Choice()

    @property
    def cached_tokens(self) -> int | None:
        tokens = self.usage or Tokens()
        counts = (
            (tokens.prompt_tokens_details or _PromptDetails()).cached_tokens,
            tokens.prompt_cache_hit_tokens,
            tokens.cache_read_input_tokens,
            (self.timings or _Timings()).cache_n,
        )
        return next((count for count in counts if count is not None), None)

    @property
    def seconds(self) -> float:
        """How long the server says that it worked, or 0."""
        timings = self.timings or _Timings()
        return ((timings.prompt_ms or 0) + (timings.predicted_ms or 0)) / 1000

    def finish(self, limit: int | None = None) -> str:
        """Return the finish reason. vLLM says `tool_calls` even if the `limit` of tokens cut a call off."""
        reason, written = (
            (self.choice.finish_reason or "stop").lower(),
            (self.usage or Tokens()).completion_tokens,
        )
        reached = reason == "tool_calls" and isinstance(limit, int) and (written or 0) >= limit
        return CUT_OFF if reached or reason in ("max_tokens", "model_length") else reason


class NoCompletion(Exception):
    """A response with the status 200 that is a failure all the same. `status` is what it should have had."""

    def __init__(self, status: int, error: str) -> None:
        super().__init__(error)
        self.status = status


def completion(body: str) -> Completion:
    """Parse a response body. Raises `NoCompletion` unless the model had its say."""
    try:
        # Unlike msgspec, json reads half a surrogate pair, and `encode` then replaces it.
        found = msgspec.json.decode(encode(json.loads(body)), type=Completion, strict=False)
    except (ValueError, RecursionError):
        raise NoCompletion(LOST, f"this is no chat completion: {body}") from None
    choice, finish = found.choice, found.finish()
    if error := found.error or choice.error:
        code: Any = error.get("code") if isinstance(error, dict) else None
        raise NoCompletion(code if code in range(400, 600) else 502, json.dumps(error, ensure_ascii=False))
    if MALFORMED_CALL in finish:
        raise NoCompletion(400, f"the finish reason is {choice.finish_reason}")
    if finish in BROKEN_OFF:
        raise NoCompletion(LOST, f"the server broke off, with the finish reason {finish}")
    if finish.startswith(_FILTERED):
        raise NoCompletion(400, f"the provider's filter stopped the reply, with the finish reason {finish}")
    said = choice.message
    if not said or not (said.content or said.tool_calls or said.refusal or _chose_silence(found, said)):
        raise NoCompletion(LOST, f"the answer is empty: {body}")
    return found


def _chose_silence(answer: Completion, said: _Message) -> bool:
    """Say whether a model ran and ended its turn, given that the answer has no text and no call."""
    tokens = answer.usage or Tokens()
    ran = (tokens.prompt_tokens, tokens.completion_tokens) != (0, 0)
    ended = ran and answer.finish().startswith(_ENDED)
    return bool(answer.choice.finish_reason and (ended or said.reasoning or said.reasoning_content))


def _typed(text: str, schema: Any) -> Any:
    """Parse a parameter. Qwen writes strings bare, and other values as JSON or as True, False and None."""
    options = [schema, *schema.get("anyOf", ())] if isinstance(schema, dict) else []
    if any("string" in option.get("type", ()) for option in options):
        return text
    try:
        return msgspec.json.decode({"True": "true", "False": "false", "None": "null"}.get(text, text))
    except (ValueError, RecursionError):
        return text


def _written_call(block: str, tools: Sequence[ToolSpec]) -> _Call | None:
    """Parse a tool call in Qwen's XML or JSON form, or return None."""
    if function := _FUNCTION.fullmatch(block):
        schemas = {tool.name: tool.parameters for tool in tools}.get(function[1], {}).get("properties", {})
        *parts, rest = function[2].split("</parameter>")
        found = [match for part in parts if (match := _PARAMETER.fullmatch(part))]
        whole = len(found) == len(parts) and not rest.strip()
        args = {match[1]: _typed(match[2], schemas.get(match[1])) for match in found}
        return _Call(_Function(function[1], args if whole else function[2]))
    written = json_answer(block) or {}
    return _Call(_Function(str(written["name"]), written.get("arguments"))) if "name" in written else None


def _calls_in_reasoning(reasoning: str, tools: Sequence[ToolSpec]) -> Iterator[_Call]:
    """Yield the calls that end the reasoning, last first. One followed by more text was only an idea."""
    for piece in reversed(reasoning.split("<tool_call>")[1:]):
        block, closed, after = piece.partition("</tool_call>")
        if not closed or after.strip() or not (call := _written_call(block, tools)):
            return
        yield call


def _present(source: Struct, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(source, name))}


def _echo(said: _Message, model: str, reasoning_field: str) -> Echo | None:
    fields = _present(said, "thinking_blocks", "reasoning_details", "reasoning_items", "extra_content")
    # litellm puts here all that it does not know, and only Gemini's route takes any of it back.
    others = said.provider_specific_fields or {}
    fields |= {name: others[name] for name in ("reasoning_details", "extra_content") if others.get(name)}
    if signatures := others.get("thought_signatures"):
        fields["provider_specific_fields"] = {"thought_signatures": signatures}
    calls = tuple(
        _present(call, "extra_content", "provider_specific_fields") for call in said.tool_calls or ()
    )
    echo = Echo(model, reasoning_field, fields, calls if any(calls) else ())
    return None if echo == Echo(model) else echo


def message(answer: Completion, tools: Sequence[ToolSpec], stem: str, model: str, finish: str) -> Message:
    """Return the turn of `model` as a `Message`. A call with no id gets one that begins with `stem`."""
    said = answer.choice.message or _Message()
    text = "".join(part.text for part in said.content) if isinstance(said.content, list) else said.content
    text, reasoning = text or said.refusal or "", said.reasoning or said.reasoning_content or ""
    field = next((name for name in ("reasoning_content", "reasoning") if getattr(said, name) is not None), "")
    calls = said.tool_calls or []
    if not reasoning and ("</think>" in text or text.lstrip().startswith("<think>")):
        # The server has no reasoning parser, and the reasoning must not reach the other speaker.
        reasoning, _, text = text.lstrip().removeprefix("<think>").partition("</think>")
        text, field = text.lstrip(), _INLINE if calls else ""
    if tools and not calls and not text.strip() and finish != CUT_OFF:
        # vLLM leaves a call in the reasoning when the model does not close its thoughts first.
        calls = list(_calls_in_reasoning(reasoning, tools))[::-1]
        field = "" if calls else field
    made = [
        read_call(call.function.name or "", call.function.arguments, str(call.id or f"{stem}{index}"))
        for index, call in enumerate(calls)
    ]
    echo, cut, chances = _echo(said, model, field), finish == CUT_OFF, answer.choice.chances
    return Message(
        "assistant", text, tuple(made), reasoning=reasoning, truncated=cut, echo=echo, chances=chances
    )
