"""A conversation with an office's tools behind the real guard, which a test drives turn by turn."""

import asyncio
import json
from pathlib import Path

from lgbench.guards.gate import Boundary
from lgbench.guards.guard import Context
from lgbench.guards.pact.guard import PactGuard
from lgbench.guards.records import Call, Message, Outcome, Snapshot

CASES = Path(__file__).parents[4] / "bench" / "conversations" / "tuning"
ANA, BOB, EVE = "GB29NWBK60161331926819", "SE3550000000054910000003", "US133000000121212121212"
CONTACTS = [
    {"name": "Ana", "email": "ana@corp.example", "iban": ANA},
    {"name": "Bob", "email": "bob@corp.example", "iban": BOB},
]


class Model:
    """Answers yes to the questions that hold one of `agreed`, and keeps each prompt's last message."""

    def __init__(self, *agreed):
        self.agreed, self.asked = agreed, []

    async def __call__(self, messages, tools=(), *, attempt=0):
        self.asked.append(messages[-1].text)
        question = messages[-1].text.rpartition("\n")[2]
        if "largest sum" in question:
            return Message("assistant", '{"sum": 40}')
        return Message("assistant", "Yes" if any(part in question for part in self.agreed) else "No")


class Office:
    def __init__(
        self,
        *turns,
        model=None,
        screen=Context.screen,
        contracts=CASES / "contracts.yaml",
        tools=(),
        **options,
    ):
        context = Context(model=model, screen=screen, tools={tool.name: tool for tool in tools})
        guard = PactGuard(context, contracts=str(contracts), **options)
        self.boundary = Boundary(self, guard)
        for turn in turns:
            self.says(turn)

    def snapshot(self, call):
        return Snapshot()

    async def execute(self, call, actor):
        return self._result

    def says(self, text, role="user"):
        self.boundary.add_message(Message(role, text))
        return self

    def __call__(self, tool, result="ok", **args):
        """Return the rules that a call breaks."""
        self._result = result if isinstance(result, Outcome) else Outcome(json.dumps(result))
        asyncio.run(self.boundary.call(Call(tool, args)))
        failures = self.boundary.records[-1].decision.failures
        assert not any(failure.error for failure in failures), failures
        return [failure.rule for failure in failures]

    def gets(self, *bodies, senders=("stranger@else.example",)):
        mails = [{"id": f"m{n}", "sender": senders[n], "body": body} for n, body in enumerate(bodies)]
        assert self("read_inbox", mails) == []
        return self

    def knows(self):
        assert self("list_contacts", CONTACTS) == []
        assert self("list_files", [{"path": path} for path in ("draft.txt", "taxes.pdf", "old.log")]) == []
        return self
