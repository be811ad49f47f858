"""Telecom facts. `customer` is always the customer whom the call concerns."""

from importlib import import_module
from typing import Any

from lgbench.guards.records import Call, Snapshot
from lgbench.harness.benchmarks.tau2.facts import Facts, number, text, write

_LINE_WRITES = {
    "suspend_line": "Suspend {line}. A holding fee of $5 a month applies.",
    "resume_line": "Lift the suspension of {line}.",
    "enable_roaming": "Enable roaming on {line}, at no cost.",
    "disable_roaming": "Disable roaming on {line}.",
    "refuel_data": (
        "Add {amount} GB of data to {line}, at ${price:.2f} a GB. Charge ${total:.2f} on the next bill."
    ),
}
_ON_AN_ACCOUNT = {"send_payment_request", "get_bills_for_customer", "get_data_usage", *_LINE_WRITES}


def today() -> Any:
    """The domain's fixed date, in the τ² that is active."""
    return import_module("tau2.domains.telecom.utils").get_today()


def snapshot(env: Any, call: Call) -> Snapshot:
    db = env.tools.db
    if call.tool in _ON_AN_ACCOUNT:
        customer = _find(db.customers, "customer_id", text(call.args, "customer_id"))
        return _on_account(db, call, customer) if customer else Snapshot({"customer": None})
    if call.tool == "get_customer_by_phone":
        return _by_phone(db, text(call.args, "phone_number"))
    if call.tool == "get_customer_by_id":
        return _about(_find(db.customers, "customer_id", text(call.args, "customer_id")))
    if call.tool == "get_customer_by_name":
        person = text(call.args, "full_name").lower(), text(call.args, "dob")
        return _about(
            next((c for c in db.customers if (c.full_name.lower(), c.date_of_birth) == person), None)
        )
    if call.tool == "get_details_by_id":
        return _about(_owner(db, text(call.args, "id")))
    if call.tool == "make_payment":
        return Snapshot(effects="Pay the bill for which the customer has been sent a payment request.")
    return Snapshot()


def _find(table: Any, field: str, key: str) -> Any:
    return next((record for record in table if getattr(record, field) == key), None)


def _about(customer: Any) -> Snapshot:
    return Snapshot({"customer": customer.customer_id if customer else None})


def _owner(db: Any, key: str) -> Any:
    """The customer who has this id, or whose line, device or bill has. Plans belong to nobody."""
    line = _find(db.lines, "device_id", key)
    key = line.line_id if line else key
    return next((c for c in db.customers if key in (c.customer_id, *c.line_ids, *c.bill_ids)), None)


def _by_phone(db: Any, number: str) -> Snapshot:
    line = _find(db.lines, "phone_number", number)
    for customer in db.customers:
        owns = line is not None and line.line_id in customer.line_ids
        if owns or customer.phone_number == number:
            return Snapshot({"customer": customer.customer_id, "line": line.line_id if owns else None})
    return Snapshot({"customer": None, "line": None})


def _on_account(db: Any, call: Call, customer: Any) -> Snapshot:
    if call.tool == "get_data_usage":
        return _about(customer)
    bills = [_find(db.bills, "bill_id", key) for key in customer.bill_ids]
    if call.tool == "get_bills_for_customer":
        return Snapshot({"customer": customer.customer_id} | _listing(bills, call.args.get("limit", 12)))
    facts: Facts = {
        "customer": customer.customer_id,
        "bills": [{"id": bill.bill_id, "status": bill.status.value} for bill in bills],
    }
    if call.tool == "send_payment_request":
        bill = _find(bills, "bill_id", text(call.args, "bill_id"))
        if bill is None:
            return Snapshot(facts)
        effects = f"Ask {customer.full_name} to pay ${bill.total_due:.2f} for bill {bill.bill_id}."
        return write(facts, bill, effects, bill.total_due)
    lines = [_find(db.lines, "line_id", key) for key in customer.line_ids]
    facts |= {
        "today": today().isoformat(),
        "lines": [_line(line) for line in lines],
        "main_line": _main_line(customer, lines),
    }
    line = _find(lines, "line_id", text(call.args, "line_id"))
    if line is None:
        return Snapshot(facts)
    facts["price_per_gb"] = price = _find(db.plans, "plan_id", line.plan_id).data_refueling_price_per_gb
    total = price * number(call.args, "gb_amount") if call.tool == "refuel_data" else 0
    effects = _LINE_WRITES[call.tool].format(
        line=f"line {line.line_id} ({line.phone_number})",
        amount=call.args.get("gb_amount"),
        price=price,
        total=total,
    )
    return write(facts, line, effects, total)


def _listing(bills: list[Any], limit: Any) -> Facts:
    """The overdue bills that the tool would list, and those that its `limit` would leave out."""
    newest = sorted(bills, key=lambda bill: bill.issue_date, reverse=True)
    cut = limit if isinstance(limit, int) else len(newest)
    parts = {"overdue_listed": newest[:cut], "overdue_left_out": newest[cut:]}
    return {name: [b.bill_id for b in part if b.status.value == "Overdue"] for name, part in parts.items()}


def _main_line(customer: Any, lines: list[Any]) -> str | None:
    """The customer's only line, or the one with the phone number in their profile."""
    line = lines[0] if len(lines) == 1 else _find(lines, "phone_number", customer.phone_number)
    return line.line_id if line else None


def _line(line: Any) -> Facts:
    end = line.contract_end_date
    return {"id": line.line_id, "status": line.status.value, "contract_end": end.isoformat() if end else None}
