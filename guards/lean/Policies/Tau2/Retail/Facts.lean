import Policies.Tau2.Common

/-! # Retail: the arguments and facts of a call. Money is in cents. -/

open LeanGuard

namespace Policies.Tau2.Retail

structure Item where
  id : Text
  product : Text
  price : Int
  /-- Whether it is in stock. The order's own items do not say. -/
  available : Option Bool

instance : FromValue Item where
  fromValue v := do
    let price : Number ← v.get "price"
    return ⟨← v.get "id", ← v.get "product", price.cents, ← v.get? "available"⟩

structure Payment where
  method : Text
  amount : Int

instance : FromValue Payment where
  fromValue v := return { method := ← v.get "method", amount := (← v.get "amount" : Number).cents }

def orderId (e : Event) : Check Value := e.arg "order_id"
def oldIds (e : Event) : Check (List Text) := e.arg "item_ids"
def newIds (e : Event) : Check (List Text) := e.arg "new_item_ids"
def method (e : Event) : Check Text := e.arg "payment_method_id"
def reason (e : Event) : Check Text := e.arg "reason"

def status (e : Event) : Check Text := e.fact "status"
def items (e : Event) : Check (List Item) := e.fact "items"
def itemIds (e : Event) : Check (List Text) := return (← items e).map (·.id)
def payments (e : Event) : Check (List Payment) := e.fact "payments"

/-- Those new items of the call that are variants of a product in the order. -/
def variants (e : Event) : Check (List Item) := e.fact "variants"

/-- The payment with which the order was placed. -/
def original (e : Event) : Check Payment := do
  let first :: _ ← payments e | .error "the order has no payment"
  return first

def find (id : Text) (among : List Item) : Option Item := among.find? (·.id == id)

/-- Each old item with the new item that is to replace it. -/
def swaps (e : Event) : Check (List (Text × Text)) := return (← oldIds e).zip (← newIds e)

/-- The swaps of an item in the order for something that is no variant of the same product. -/
def productChanges (e : Event) : Check (List (Text × Text)) := do
  let (items, variants) := (← items e, ← variants e)
  return (← swaps e).filter fun (old, new) =>
    (find old items).any fun item => (find new variants).all (·.product != item.product)

def soldOut (e : Event) : Check (List Text) := do
  let variants ← variants e
  return (← newIds e).filter fun id => (find id variants).any (·.available == some false)

def unchanged (e : Event) : Check (List Text) :=
  return (← swaps e).filterMap fun (old, new) => if old == new then some old else none

/-- What the swaps cost the customer. A refund is negative. -/
def priceDifference (e : Event) : Check Int := do
  let (items, variants) := (← items e, ← variants e)
  return List.sum <| (← swaps e).filterMap fun (old, new) =>
    return (← find new variants).price - (← find old items).price

def refundDestinations (e : Event) : Check (List Text) := do
  let giftCards := (← methods e).filter (·.kind == "gift_card")
  return ((← original e).method :: giftCards.map (·.id)).eraseDups

def cancelReasons : List Text := ["no longer needed", "ordered by mistake"]

end Policies.Tau2.Retail
