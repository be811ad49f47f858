import Policies.Tau2.Retail.Facts

/-! # Retail: the tools, and how a call of each may be repaired -/

open LeanGuard

namespace Policies.Tau2.Retail

def address : List (Text × Ty) :=
  [("address1", .text), ("address2", .text), ("city", .text), ("state", .text), ("country", .text), ("zip", .text)]

def onOrder (name : Text) (parameters : List (Text × Ty)) : Tool :=
  tool name (("order_id", .text) :: parameters) (resource := orderId)

/-- Each of these edits with each payment method, the likeliest first. -/
def withEachMethod (e : Event) (edits : List Value) : Check (List Value) := do
  let ids := insteadOf (← method e) (← methods e) (preferred := [(← original e).method])
  return edits.eraseDups.flatMap fun args => ids.map (args.set "payment_method_id")

def statedReason : Question where
  key := "cancel_reason"
  text := "Did the user give or agree to the reason for cancelling that this call states?"
  options := ["yes", "no"]

/-- A repair may reword the reason, which the user must then confirm. -/
def cancel : Tool :=
  { onOrder "cancel_pending_order" [("reason", .text)] with
    questions := [statedReason]
    editOK := onlyChanges ["reason"]
    candidates := fun e => do
      let said := (← reason e).lower
      let slip := ["mistake", "accident", "wrong"].any said.contains
      return (if slip then cancelReasons.reverse else cancelReasons).map (e.args.set "reason") }

/-- A repair may choose another method. -/
def changePayment : Tool :=
  { onOrder "modify_pending_order_payment" [("payment_method_id", .text)] with
    editOK := onlyChanges ["payment_method_id"]
    candidates := fun e => withEachMethod e [e.args] }

/-- The listed items that the order holds, each no more often than it holds them. A product's id stands for
the order's item of that product, if it has only the one. -/
def returnable (e : Event) : Check (List Text) := do
  let (items, held) := (← items e, ← itemIds e)
  let meant (id : Text) := match items.filter (·.product == id) with | [item] => item.id | _ => id
  return ((← oldIds e).map meant).foldl (init := []) fun kept id =>
    if kept.count id < held.count id then kept ++ [id] else kept

/-- A repair may send the refund elsewhere, and leave out what is not in the order. -/
def returnItems : Tool :=
  { onOrder "return_delivered_order_items" [("item_ids", .list .text), ("payment_method_id", .text)] with
    editOK := fun e edited =>
      return (← onlyChanges ["item_ids", "payment_method_id"] e edited) &&
        (← edited.get "item_ids") == (← returnable e)
    candidates := fun e => do withEachMethod e [e.args.set "item_ids" (← returnable e)] }

/-- What the call asks for: its new items, less those that replace themselves. -/
def wanted (e : Event) : Check (List Text) := return (← unchanged e).foldl List.erase (← newIds e)

/-- What the call gives up: its old items, less those that replace themselves. -/
def offered (e : Event) : Check (List Text) := return (← unchanged e).foldl List.erase (← oldIds e)

/-- For each wanted item, the item of its product that it replaces: one that the call lists, or else the
order's only one. -/
def replaced (e : Event) : Check (List Text) := do
  let (items, variants, offered) := (← items e, ← variants e, ← offered e)
  return (← wanted e).foldl (init := []) fun taken new =>
    let ofProduct := (items.filter fun item => (find new variants).any (·.product == item.product)).map (·.id)
    let free := (taken.foldl List.erase offered).filter ofProduct.contains
    taken ++ if free.isEmpty && ofProduct.length == 1 then ofProduct else free.take 1

/-- An item that the call does not offer is given up only in place of an id that is missing or not in the order. -/
def keepsOffer (e : Event) (given : List Text) : Check Bool := do
  let (offered, held) := (← offered e, ← itemIds e)
  return (offered.foldl List.erase given).length ≤ given.length - offered.countP held.contains

/-- A repair may pay another way, and mend which item is replaced. It buys exactly what was asked for. -/
def swapItems (name : Text) : Tool :=
  { onOrder name [("item_ids", .list .text), ("new_item_ids", .list .text), ("payment_method_id", .text)] with
    editOK := fun e edited =>
      return (← onlyChanges ["item_ids", "new_item_ids", "payment_method_id"] e edited) &&
        (← edited.get "new_item_ids") == (← wanted e) && (← keepsOffer e (← edited.get "item_ids"))
    candidates := fun e => do
      if (← newIds e).length > (← items e).length then return []
      withEachMethod e [(e.args.set "item_ids" (← replaced e)).set "new_item_ids" (← wanted e)] }

def tools : List Tool := [
  calculate,
  transfer,
  query "find_user_id_by_email" [("email", .text)],
  query "find_user_id_by_name_zip" [("first_name", .text), ("last_name", .text), ("zip", .text)],
  query "list_all_product_types" [],
  query "get_product_details" [("product_id", .text)],
  query "get_item_details" [("item_id", .text)],
  query "get_user_details" [("user_id", .text)],
  query "get_order_details" [("order_id", .text)],
  respelling (tool "modify_user_address" (("user_id", .text) :: address) (resource := (·.arg "user_id"))),
  respelling (onOrder "modify_pending_order_address" address),
  respelling cancel,
  respelling changePayment,
  respelling returnItems,
  respelling (swapItems "modify_pending_order_items"),
  respelling (swapItems "exchange_delivered_order_items")]

end Policies.Tau2.Retail
