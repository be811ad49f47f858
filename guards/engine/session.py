"""Runs one conversation's monitor (a policy and its state) in the engine, and journals its inputs."""

import weakref
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from lgbench.guards.engine.client import Engine, Unreadable, encode
from lgbench.guards.engine.protocol import Deny, Misplaced, Refused, Reply
from lgbench.guards.errors import GuardError, UserError
from lgbench.guards.journal import Exchange, Journal

Input = list[Any]

_decode = msgspec.json.Decoder(Reply).decode


class Session:
    """One monitor. Each input is journalled as `[input, reply]`, as `guards/lean/Engine/Wire.lean` says.

    If the journal already holds entries under this monitor's name, the session carries on from them.
    `without` are the ids of rules to leave out. `source` is journalled in place of the opening's reply.
    """

    def __init__(
        self,
        engine: Engine,
        policy: str,
        journal: Journal,
        without: Sequence[str] = (),
        source: dict[str, str] | None = None,
    ) -> None:
        self._engine = engine
        self._journal = journal
        self._slot = engine.take_slot()
        self._release = weakref.finalize(self, engine.free_slot, self._slot)
        self._closed = False
        # The time of the last input, if that was a request and the engine admitted it.
        self._admitted_at: int | None = None
        self._name = journal.claim(f"lean:{policy}")
        opening: Input = ["open", policy, list(without)] if without else ["open", policy]
        self._waiting = [opening]
        past = (entry for monitor, entry in journal.read() if monitor == self._name)
        if next(past, None) is not None:
            try:
                self._recover(msgspec.convert(entry, tuple[Input, Any]) for entry in past)
            except (msgspec.ValidationError, IndexError, Unreadable) as error:
                raise UserError(
                    f"The journal of {self._name} cannot be replayed: {error}. Restore it or start afresh."
                ) from error
        else:
            journal.append(self._name, [opening, source])

    def send(self, given: Input, *, journalled: bool = True) -> Reply:
        """Return the engine's reply. Raises `Unreadable`, changing nothing, if the input is not JSON data."""
        if self._closed:
            raise GuardError("the conversation is over")
        self._admitted_at = None
        body = encode([self._slot, *self._waiting, given])
        answer = self._engine.transfer(body)
        reply: Reply = answer == b"true" or self._engine.decoded(answer, _decode)
        if reply is True:
            if given[0] in ("propose", "answer"):
                self._admitted_at = given[1]
        elif type(reply) is Refused:
            raise Unreadable(reply.reason)
        elif type(reply) is Misplaced:
            raise GuardError("the engine was told of a call that was never proposed, or never dispatched")
        self._waiting.clear()
        if journalled:
            # The bytes are kept, since a tool could alter the data afterwards.
            self._journal.append(self._name, Exchange(body, answer))
        return reply

    def reserve(self, time: int) -> Reply:
        """Have the engine decide the last proposal again and, if it is admitted, dispatch it.

        If it has just been admitted at this same time, the reply is known, by the theorem
        `reserve_follows_allow`. The input then goes out with the next `send`.
        """
        if time != self._admitted_at or self._closed or self._engine.fault:
            return self.send(["reserve", time])
        self.post(["reserve", time], True)
        return True

    def post(self, given: Input, reply: bool | None = None) -> None:
        """Queue an input whose reply is known and which cannot be refused. It goes with the next `send`."""
        self._admitted_at = None
        self._waiting.append(given)
        self._journal.append(self._name, [given, reply])

    def close(self) -> None:
        self._closed = True
        self._release()

    def _recover(self, past: Iterable[tuple[Input, Any]]) -> None:
        attempt: list[Input] = []
        for given, then in past:
            if given[0] == "reserve" and then is not True:
                continue
            now = self.send(given, journalled=False)
            if given[0] == "reserve" and now is not True:
                # The policy has changed since, but the call may have run and must still count.
                for failure in self._engine.expect(now, Deny).failures:
                    if failure.error or failure.rule == "invalid.arguments":
                        raise Unreadable(f"the policy cannot read a call that has run ({failure.hint})")
                self._waiting.append(["force", given[1]])
            attempt = [] if given[0] in ("propose", "reserve", "force") else [*attempt, given]
        if any(given[0] == "answer" for given in attempt):
            # The host stopped between a screen's approval and the call, so the approval is withdrawn.
            for tag, *operands in attempt:
                if tag == "approve":
                    self.post(["revoke", *operands])
