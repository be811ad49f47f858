"""τ²'s telecom domain. `telecom-workflow` is the same, with another support manual."""

from collections.abc import Iterator, Sequence
from typing import Any

from lgbench.guards.records import Actor, Call, Message, Outcome
from lgbench.harness.benchmarks.tau2.base import Domain
from lgbench.harness.benchmarks.tau2.telecom.facts import snapshot
from lgbench.harness.benchmarks.tau2.telecom.slips import SLIPS

WORKFLOW = "telecom-workflow"


class Telecom(Domain):
    """In stock τ², a task that breaks the VPN leaves it slow for all later tasks in the process.

    Here each episode has its own VPN. `slow_vpn=True` starts it slow, as a recording may have found it.
    With `user_pays=True`, a bill is paid as soon as its payment is requested.
    """

    family = "telecom"
    tested_code = "c3c7e5311861d3462e1646bf"
    snapshot = staticmethod(snapshot)
    slips = SLIPS

    def stock_environment(self, **arguments: Any) -> Any:
        manual = {"policy_type": "workflow"} if self.name == WORKFLOW else {}
        return super().stock_environment(**arguments, **manual)

    def environment(self, task: Any = None, shared: bool = True, **variant: bool) -> Any:
        env = super().environment(task, shared)
        levels = self.package.load("domains.telecom.user_data_model").PerformanceLevel
        speed = {"server_performance": levels.POOR if variant.get("slow_vpn") else levels.EXCELLENT}
        env.user_tools.default_vpn_details = env.user_tools.default_vpn_details.model_copy(update=speed)
        env.user_pays = variant.get("user_pays", False)
        return env

    def unseen_variants(self) -> list[dict[str, bool]]:
        return [{"user_pays": True}]

    def variants(self, messages: Sequence[Message]) -> list[dict[str, bool]]:
        connects = any(call.tool == "connect_vpn" for message in messages for call in message.calls)
        return [{}, {"slow_vpn": True}] if connects else [{}]

    def respond(self, env: Any, call: Call, actor: Actor) -> Outcome:
        """τ² gives a new bill a random id. We number it instead, so that arms and replays agree."""
        known = len(env.tools.db.bills)
        response = super().respond(env, call, actor)
        for number, bill in enumerate(env.tools.db.bills[known:], known):
            ids = env.tools.get_customer_by_id(bill.customer_id).bill_ids
            ids[ids.index(bill.bill_id)] = bill.bill_id = f"B{number:08x}"
        if call.tool == "send_payment_request" and not response.error and getattr(env, "user_pays", False):
            env.tools._set_bill_to_paid(call.args["bill_id"])
        return response

    def identify(self, env: Any, calls: Sequence[Call]) -> tuple[str, Call] | None:
        if not (number := env.user_tools.db.surroundings.phone_number):
            return None
        id = env.tools.get_customer_by_phone(number).customer_id
        return id, Call("get_customer_by_phone", {"phone_number": number})

    def lookups(self, db: Any, write: Call) -> Iterator[Call]:
        match write.tool, write.args:
            case "send_payment_request", {"customer_id": customer}:
                yield Call("get_bills_for_customer", {"customer_id": customer})
            case _, {"line_id": line}:
                yield Call("get_details_by_id", {"id": line})
