"""Retail facts. `customer` is always the user whom the call concerns."""

from collections.abc import Mapping
from typing import Any

from lgbench.guards.records import Call, Snapshot
from lgbench.harness.benchmarks.tau2.facts import Facts, payment_methods, settlement, text, texts, write

_ADDRESS = ("address1", "address2", "city", "state", "zip", "country")
_SWAPS = {"exchange_delivered_order_items": "Exchange", "modify_pending_order_items": "Replace"}
_ORDER_WRITES = {
    "cancel_pending_order",
    "modify_pending_order_address",
    "modify_pending_order_payment",
    "return_delivered_order_items",
    *_SWAPS,
}


def snapshot(env: Any, call: Call) -> Snapshot:
    db = env.tools.db
    if call.tool in ("find_user_id_by_email", "find_user_id_by_name_zip"):
        return Snapshot({"customer": _found(db, call)})
    if call.tool == "get_product_details":
        key = text(call.args, "product_id")
        return Snapshot({"product": key if key in db.products else None})
    if call.tool in ("get_user_details", "modify_user_address"):
        user = db.users.get(text(call.args, "user_id"))
        facts = {"customer": user.user_id if user else None}
        if user is None or call.tool == "get_user_details":
            return Snapshot(facts)
        return write(facts, user, f"Change the default address of {user.user_id} to {_address(call.args)}.")
    if call.tool == "get_order_details" or call.tool in _ORDER_WRITES:
        order = db.orders.get(text(call.args, "order_id"))
        if order is None or call.tool == "get_order_details":
            return Snapshot({"customer": order.user_id if order else None})
        return _order_write(db, call, order)
    return Snapshot()


def _found(db: Any, call: Call) -> str | None:
    """The user whom a lookup finds, matched as the tool matches."""
    if call.tool == "find_user_id_by_email":
        email = text(call.args, "email").lower()
        return next((user.user_id for user in db.users.values() if user.email.lower() == email), None)
    name = text(call.args, "first_name").lower(), text(call.args, "last_name").lower()
    code = text(call.args, "zip")
    local = (user for user in db.users.values() if user.address.zip == code)
    return next(
        (u.user_id for u in local if (u.name.first_name.lower(), u.name.last_name.lower()) == name), None
    )


def _order_write(db: Any, call: Call, order: Any) -> Snapshot:
    methods = db.users[order.user_id].payment_methods
    variants = _variants(db, order, texts(call.args, "new_item_ids"))
    facts: Facts = {
        "customer": order.user_id,
        "status": order.status,
        "items": [{"id": i.item_id, "product": i.product_id, "price": i.price} for i in order.items],
        "payments": [
            {"method": payment.payment_method_id, "amount": payment.amount}
            for payment in order.payment_history
            if payment.transaction_type == "payment"
        ],
        "methods": payment_methods(methods, "balance"),
        "variants": [
            {"id": key, "product": product.product_id, "price": variant.price, "available": variant.available}
            for key, (product, variant) in variants.items()
        ],
    }
    return write(facts, order, *_effects(call, order, methods, variants))


def _variants(db: Any, order: Any, wanted: list[str]) -> dict[str, tuple[Any, Any]]:
    """Those wanted items that are variants of a product in the order, each with its product."""
    products = [db.products[item.product_id] for item in order.items] if wanted else []
    return {key: (p, p.variants[key]) for key in wanted for p in products if key in p.variants}


def _effects(
    call: Call, order: Any, methods: Mapping[str, Any], variants: dict[str, tuple[Any, Any]]
) -> tuple[str, float]:
    """Says what a call would do, and gives what it would charge."""
    subject = f"order {order.order_id}"
    paid = sum(p.amount if p.transaction_type == "payment" else -p.amount for p in order.payment_history)
    if call.tool == "cancel_pending_order":
        contents = ", ".join(item.name for item in order.items)
        reason = text(call.args, "reason")
        money = settlement(-paid, "what paid for it")
        return f"Cancel all of {subject} ({contents}), for the reason '{reason}'. {money}", -paid
    if call.tool == "modify_pending_order_address":
        return f"Ship {subject} to {_address(call.args)}.", 0
    key = text(call.args, "payment_method_id")
    method = f"{key} (ending in {methods[key].last_four})" if hasattr(methods.get(key), "last_four") else key
    if call.tool == "modify_pending_order_payment":
        return f"Pay ${paid:.2f} for {subject} with {method} instead, and refund its earlier payment.", paid
    held = {item.item_id: item for item in order.items}
    old = texts(call.args, "item_ids")
    named = [_item(held[key].name, held[key]) if key in held else key for key in old]
    price = sum(held[key].price for key in old if key in held)
    if call.tool == "return_delivered_order_items":
        return f"Return from {subject}: {'; '.join(named)}. {settlement(-price, method)}", -price
    new = texts(call.args, "new_item_ids")
    replacements = [_item(variants[k][0].name, variants[k][1]) if k in variants else k for k in new]
    pairs = "; ".join(f"{before} -> {after}" for before, after in zip(named, replacements, strict=False))
    difference = sum(variants[key][1].price for key in new if key in variants) - price
    money = settlement(difference, method)
    return (
        f"{_SWAPS[call.tool]} in {subject}: {pairs}. {money} The order cannot be changed again.",
        difference,
    )


def _item(name: str, item: Any) -> str:
    return f"{name} {item.item_id} ({', '.join(item.options.values())}; ${item.price:.2f})"


def _address(args: Mapping[str, Any]) -> str:
    return ", ".join(filter(None, (text(args, part) for part in _ADDRESS)))
