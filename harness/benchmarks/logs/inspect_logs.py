"""Reads the logs of Inspect, with its own library. Each epoch of a sample is an episode."""

import shutil
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import IO, Any

from lgbench.guards.errors import UserError
from lgbench.guards.records import Call, ToolSpec
from lgbench.guards.wording import counted
from lgbench.harness.benchmarks.logs.transcript import Transcript
from lgbench.harness.benchmarks.protocol import LogFormat
from lgbench.harness.episode.endings import Ending
from lgbench.harness.episode.recording import Recording
from lgbench.harness.store.records import Task
from lgbench.harness.support.calls import read_call
from lgbench.harness.support.documents import Document
from lgbench.harness.support.extras import require

_ENDINGS = {"time": Ending.TIMEOUT, "working": Ending.TIMEOUT, "context": Ending.CONTEXT_OVERFLOW}


def _from_archive(content: IO[bytes]) -> Iterator[tuple[Any, Any]]:
    """The library reads only from a path, and runs an event loop, which must not be the replay's."""
    from inspect_ai.log import read_eval_log, read_eval_log_samples

    with tempfile.NamedTemporaryFile(suffix=".eval") as file, ThreadPoolExecutor(1) as thread:
        shutil.copyfileobj(content, file)
        file.flush()
        spec = thread.submit(read_eval_log, file.name, header_only=True).result().eval
        samples = read_eval_log_samples(file.name, all_samples_required=False, resolve_attachments=True)
        while sample := thread.submit(next, samples, None).result():
            yield spec, sample


def _from_json(log: dict[str, Any]) -> Iterator[tuple[Any, Any]]:
    from inspect_ai.log import EvalSample, EvalSpec, resolve_sample_attachments

    spec = EvalSpec.model_validate(log["eval"])
    for sample in log.get("samples") or ():
        yield spec, resolve_sample_attachments(EvalSample.model_validate(sample))


def _transcript(sample: Any) -> Transcript:
    transcript = Transcript()
    for message in sample.messages:
        if message.role != "tool":
            transcript.say(message.role, message.text)
            for call in getattr(message, "tool_calls", None) or ():
                unparsed = Call(call.function, {}, call.id, malformed=call.parse_error)
                transcript.call(
                    unparsed if call.parse_error else read_call(call.function, call.arguments, call.id)
                )
        elif error := message.error:
            transcript.result(
                message.tool_call_id or "", error.message, True, blocked=error.type == "approval"
            )
        else:
            transcript.result(message.tool_call_id or "", message.text, False)
    return transcript


def _tools(sample: Any, model: str) -> list[ToolSpec]:
    """Return the tools that the agent was offered. A grader has a `role`, or another model."""
    requests = [event for event in sample.events if event.event == "model" and not event.role]
    offered = {tool.name: tool for event in requests if event.model == model for tool in event.tools}
    return [
        ToolSpec(t.name, t.description, t.parameters.model_dump(exclude_none=True)) for t in offered.values()
    ]


def _success(sample: Any) -> bool | None:
    """Return the verdict of the only scorer, if it is a single value."""
    from inspect_ai.scorer import CORRECT

    match [score.value for score in (sample.scores or {}).values()]:
        case [str(value)]:
            return value == CORRECT if len(value) == 1 else None
        case [int(value) | float(value)]:
            return value >= 1
    return None


def _recording(spec: Any, sample: Any) -> Recording:
    recording = Recording(
        Task(spec.task.rpartition("/")[2], str(sample.id)),
        model=spec.model,
        trial=sample.epoch - 1,
        ending=_ENDINGS.get(sample.limit.type, Ending.MAX_STEPS) if sample.limit else Ending.AGENT_STOP,
        success=_success(sample),
        tools=_tools(sample, spec.model),
        details={"task_id": sample.id} | (sample.metadata or {}),
    )
    if sample.error:
        return replace(recording, problem=f"Inspect did not finish it ({sample.error.message[:200]})")
    try:
        return _transcript(sample).filled(recording, recording.details.get("facts"))
    except ValueError as error:
        return replace(recording, problem=str(error))


class InspectLogs(LogFormat):
    any_tools = True
    reads_binary = True

    def recognises(self, document: Document) -> bool:
        log = document.lazy
        return bool(document.binary) or (
            isinstance(log, dict) and {"version", "status", "eval"} <= log.keys()
        )

    def recordings(self, document: Document) -> Iterator[Recording]:
        try:
            require("inspect_ai", "inspect")
        except UserError as error:
            raise UserError(f"{document.source}: a log of Inspect. {error}") from None
        samples, count = _from_archive(document.binary) if document.binary else _from_json(document.lazy), 0
        try:
            for count, (spec, sample) in enumerate(samples, 1):  # noqa: B007
                yield _recording(spec, sample)
        except Exception as error:  # The library raises whatever its zip, JSON and validation layers do.
            cause = f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
            part = f"more than its first {counted(count, 'sample[s]')}" if count else "it"
            raise UserError(f"{document.source}: Inspect cannot read {part} ({cause}).") from None
        if not count:
            raise UserError(f"{document.source}: this log of Inspect has no samples.")
