import Policies.Tau2.Retail.Terms

/-! # Retail: the edits and steps that repairs try, and the requests that none can satisfy -/

open LeanGuard

namespace Policies.Tau2.Retail

def withEachPayer := withEachMethod "payment_method_id"

/-- The listed items that the order holds, each no more often than it holds them. -/
def returnEdits (e : Event) : Check (List Value) := do
  let held ← itemIds e
  let kept := (← meantItems e (← oldIds e)).foldl (init := []) fun kept id =>
    if kept.count id < held.count id then kept ++ [id] else kept
  withEachPayer e [e.args.set "item_ids" kept]

/-- Each wanted item in place of a listed item of its product. There is a choice only of the listed items that
have no replacement, so each of them is tried first in turn. -/
def swapEdits (e : Event) : Check (List Value) := do
  let (items, variants, offered, wanted) := (← items e, ← variants e, ← offered e, ← wanted e)
  if wanted.length > items.length || offered.length > 2 * items.length then return []
  let replaced (listed : List Text) := wanted.foldl (init := []) fun taken new =>
    let ofProduct (id : Text) := (find id items).any fun item => (find new variants).any (·.product == item.product)
    taken ++ ((taken.foldl List.erase listed).filter ofProduct).take 1
  let orders := if offered.length ≤ wanted.length then [offered] else offered.map fun id => id :: offered.erase id
  withEachPayer e (orders.map fun listed => (e.args.set "item_ids" (replaced listed)).set "new_item_ids" wanted)

def readOrder (e : Denied) : Check (List Tool.Step) :=
  return [← readOf e "get_order_details" [("order_id", ← orderId e)]]

def paymentObstacles : List Tool.Obstacle :=
  ["retail.gift_card_balance", "retail.payment_differs", "retail.own_payment_method"].map fun rule =>
    { rule, reason := "the user has no other payment method that can pay for the order"
      when := fun e => return !(← methods e).any (takesOver (← original e)) }

def swapObstacles : List Tool.Obstacle := [
  { rule := "retail.item_available", reason := "an item that was asked for is out of stock"
    when := fun e => return (← soldOut e).any (← wanted e).contains },
  { rule := "retail.items_paired", reason := "items can be replaced, but not taken out of an order"
    when := fun e => return (← wanted e).isEmpty && !(← offered e).isEmpty },
  { rule := "retail.different_option", reason := "an item cannot be replaced by the very same item"
    when := fun e => return (← wanted e).isEmpty },
  { rule := "retail.gift_card_balance", reason := "none of the user's payment methods can pay the difference"
    when := fun e => do
      let paired := (← oldIds e).length == (← newIds e).length && within (← oldIds e) (← itemIds e)
      let price ← priceDifference e
      return paired && (← productChanges e).isEmpty && !(← methods e).any (·.covers price) }]

end Policies.Tau2.Retail
