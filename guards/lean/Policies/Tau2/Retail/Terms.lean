import Policies.Tau2.Retail.Facts
import Policies.Tau2.Terms

/-! # Retail: what a repair must keep of a request. This judges an edit, and does not say how to find one. -/

open LeanGuard

namespace Policies.Tau2.Retail

/-- The edit uses the method that the call names, if that can serve. -/
def keepsMethod (e : Event) (edited : Value) (serves : Method → Bool) : Check Bool := do
  let (named, used) := (meantBy (← method e) (← methods e), ← method { e with args := edited })
  return decide (KeepsMethod named serves used)

/-- Whether a method can take over the order's payment. -/
def takesOver (first : Payment) (source : Method) : Bool := source.id != first.method && source.covers first.amount

def keepsNewPayment (e : Event) (edited : Value) : Check Bool :=
  return (← onlyChanges ["payment_method_id"] e edited) && (← keepsMethod e edited (takesOver (← original e)))

/-- The items that these ids mean. A product's id stands for the order's item of that product, if it has only the one. -/
def meantItems (e : Event) (ids : List Text) : Check (List Text) := do
  let items ← items e
  return ids.map fun id => match items.filter (·.product == id) with | [item] => item.id | _ => id

def priceOf (ids : List Text) (among : List Item) : Int := ((ids.filterMap (find · among)).map (·.price)).sum

/-- Nothing is returned that was not asked for, and all that was is, as far as the order holds it. -/
abbrev ReturnsAsAsked (asked held returned : List Text) : Prop :=
  ∀ id ∈ asked ++ returned, returned.count id = min (asked.count id) (held.count id)

def keepsReturn (e : Event) (edited : Value) : Check Bool := do
  let others ← onlyChanges ["item_ids", "payment_method_id"] e edited
  let (asked, held, returned) := (← meantItems e (← oldIds e), ← itemIds e, ← oldIds { e with args := edited })
  let allowed ← refundDestinations e
  return others && decide (ReturnsAsAsked asked held returned) && (← keepsMethod e edited (allowed.contains ·.id))

def returnTerms (e : Event) : Check (List Tool.Term) := do
  let asked ← meantItems e (← oldIds e)
  return [{ name := "the items returned are", value := inAnyOrder asked, arguments := ["item_ids"] },
    chargeTerm (-priceOf asked (← items e)), ← methodTerm "the refund goes to" "payment_method_id" e]

/-- What the call asks for: its new items, less those that replace themselves. -/
def wanted (e : Event) : Check (List Text) := return (← unchanged e).foldl List.erase (← newIds e)

/-- What the call gives up: its old items, less those that replace themselves. -/
def offered (e : Event) : Check (List Text) := do meantItems e ((← unchanged e).foldl List.erase (← oldIds e))

/-- The edit buys exactly what the call asks for, and gives up nothing that the call does not name. -/
def keepsSwap (e : Event) (edited : Value) : Check Bool := do
  let after := { e with args := edited }
  let others ← onlyChanges ["item_ids", "new_item_ids", "payment_method_id"] e edited
  let (asked, bought, named, given) := (← wanted e, ← newIds after, ← offered e, ← oldIds after)
  let price ← priceDifference after
  return others && bought.isPerm asked && within given named && (← keepsMethod e edited (·.covers price))

def swapTerms (e : Event) : Check (List Tool.Term) := do
  let (given, bought) := (← offered e, ← wanted e)
  return [{ name := "the items given up are", value := inAnyOrder given, arguments := ["item_ids"] },
    { name := "the new items are", value := inAnyOrder bought, arguments := ["new_item_ids"] },
    chargeTerm (priceOf bought (← variants e) - priceOf given (← items e)),
    ← methodTerm "the payment method is" "payment_method_id" e]

/-- The reason, as the policy spells it if it is one of the policy's. -/
def reasonTerms (e : Event) : Check (List Tool.Term) := do
  let said ← reason e
  let meant := (cancelReasons.find? (letters · == letters said)).getD said
  return [{ name := "the reason is", value := s!"'{meant}'", arguments := ["reason"] }]

end Policies.Tau2.Retail
