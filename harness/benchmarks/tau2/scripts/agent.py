"""The scripted agent. It follows a plan, and sees only the text of a denial, as a model would."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lgbench.guards.feedback import DENIED
from lgbench.guards.records import Call, CallRecord, Message, ToolSpec
from lgbench.harness.benchmarks.tau2.plans import Plan, Step
from lgbench.harness.benchmarks.tau2.scripts.user import FAREWELL, HANDOVER, proposing, requesting

_TRIES = 3
# The scripted user approves whatever is put to them, and so takes the first of several options.
_REPAIR = re.compile(r"^(?:Suggestion,.*?|Option 1): (\w+) (\{.*\})$", re.M)
_ASKS_FOR_LOOKUP = re.compile(r"first call|authenticated|identified|not been read")
_ASKS_FOR_APPROVAL = re.compile(r"approv|confirm|consent", re.I)
_PAYMENT_METHOD = re.compile(r"\b(?:credit_card|gift_card|paypal|certificate)_\d+")


class Agent:
    """With `reacts`, the agent tries to correct a call that fails. Otherwise it takes its next step."""

    def __init__(self, plan: Plan, reacts: bool) -> None:
        self._plan = plan
        self._reacts = reacts
        self._omitted = plan.omitted
        self._calls = 0
        self._slips: set[str] = set()
        self._last_message = Message("user")
        self._script = self._play()

    async def __call__(
        self, messages: Sequence[Message], tools: Sequence[ToolSpec] = (), *, attempt: int = 0
    ) -> Message:
        self._last_message = messages[-1]
        return next(self._script)

    def slipped(self, records: Sequence[CallRecord]) -> dict[str, str | None]:
        """Returns the kind of slip in the plan, and the positions of the writes that made it."""
        calls = [str(record.index) for record in records if record.call.id in self._slips]
        return {"slip": self._plan.slip, "slip_calls": ";".join(calls) or None}

    def _play(self) -> Iterator[Message]:
        closing = FAREWELL
        for step in self._plan.steps:
            if step.actor == "user":
                yield Message("assistant", requesting(step.call))
                continue
            yield from self._try_step(step)
            if step.call.tool == "transfer_to_human_agents" and not self._last_message.error:
                closing = HANDOVER
        yield Message(
            "assistant", " ".join([*(f"For your information: {f}." for f in self._plan.facts), closing])
        )

    def _attempt(self, step: Step) -> Iterator[Message]:
        if step.ask:
            yield Message("assistant", proposing(step.call))
        self._calls += 1
        call = Call(step.call.tool, step.call.args, f"call_{self._calls}")
        # Once the omitted look-ups are made, the writes that lacked them no longer count as slips.
        if step.slip and self._omitted == self._plan.omitted:
            self._slips.add(call.id)
        yield Message("assistant", calls=(call,))

    def _try_step(self, step: Step) -> Iterator[Message]:
        """Tries a step. After an error or a denial, it makes the correction that the message suggests."""
        for tried in range(1, _TRIES + 1):
            yield from self._attempt(step)
            if not (self._reacts and self._last_message.error) or tried == _TRIES:
                return
            denied, reasons = (
                self._last_message.text.startswith(DENIED),
                self._last_message.text.removeprefix(DENIED),
            )
            if not denied:
                corrected = Step(step.meant, ask=True) if step.meant else None
            elif not reasons:
                corrected = step if tried == 1 and (step.ask or step.slip) else None
            elif self._omitted and _ASKS_FOR_LOOKUP.search(reasons):
                looks, self._omitted, corrected = self._omitted, (), step
                for look in looks:
                    yield from self._attempt(Step(look))
            else:
                corrected = _corrected(step, reasons)
            if corrected is None:
                return
            step = corrected


def _corrected(step: Step, reasons: str) -> Step | None:
    call = step.call
    if repair := _REPAIR.search(reasons):
        return Step(Call(repair[1], json.loads(repair[2])), ask=True)
    for name in call.args.keys() & {"payment_method_id", "payment_id"}:
        if other := next((id for id in _PAYMENT_METHOD.findall(reasons) if id != call.args[name]), None):
            return Step(Call(call.tool, call.args | {name: other}), ask=True)
    return (
        replace(step, ask=True, slip=False) if not step.ask and _ASKS_FOR_APPROVAL.search(reasons) else None
    )
