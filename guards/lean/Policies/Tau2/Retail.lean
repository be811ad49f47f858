import Policies.Tau2.Retail.Tools

/-! # Retail: the rules -/

open LeanGuard

namespace Policies.Tau2.Retail

def lookups : List Text := ["find_user_id_by_email", "find_user_id_by_name_zip"]
def catalogue : List Text := ["list_all_product_types", "get_product_details", "get_item_details"]
def itemSwaps : List Text := ["modify_pending_order_items", "exchange_delivered_order_items"]
def modifications : List Text :=
  ["modify_pending_order_address", "modify_pending_order_payment", "modify_pending_order_items"]
def onPending : List Text := "cancel_pending_order" :: modifications
def onDelivered : List Text := ["return_delivered_order_items", "exchange_delivered_order_items"]
def orderWrites : List Text := onPending ++ onDelivered
def writes : List Text := "modify_user_address" :: orderWrites
def personal : List Text := "get_user_details" :: "get_order_details" :: writes

/-- A lookup that found someone. One that ran only because of an audit authenticates nobody. -/
def authenticates (e : Event) : Bool := e.kind == .success && lookups.contains e.tool && e.origin == .guarded

def authenticated : Rule :=
  require "retail.authenticated" (on := catalogue ++ personal)
    (clause := "Opening: find the user's id by email, or by name and zip code, before anything else.")
    (category := .temporal) (fix := .earlierStep lookups)
    (condition := ONCE holds fun e => return authenticates e)
    (hint := fun e => return s!"nobody is authenticated yet; before {e.tool}, find the user by email, or by \
      name and zip code, even if they gave their id")

def oneCustomer : Rule :=
  forbid "retail.one_customer" (on := lookups ++ personal) (when := onRecord)
    (clause := "Opening: help one user in a conversation, and refuse whatever concerns another.")
    (category := .authorization)
    (condition := .onceOther customer fun e => bif authenticates e then some <$> customer e else .ok none)
    (hint := fun e => return s!"this conversation is with {← e.other}, and this call concerns another user")

def knownRecord : Rule :=
  require "retail.known_record" (on := writes)
    (clause := "Domain basics: a change names an order or a user that exists.")
    (category := .invalid) (fix := .earlierStep ["get_user_details"])
    (condition := holds onRecord)
    (hint := fun e => return s!"there is no record {e.resource}; the user's profile lists their order ids")

/-- The parts of the call's address that say nothing. Only the second line may be left empty. -/
def unstated (e : Event) : Check (List Text) :=
  ["address1", "city", "state", "country", "zip"].filterM fun part => return !isStated (← e.arg part)

def general : List Rule := [
  permit "retail.tools" (on := .every) (clause := "Opening: the agent may use the retail tools."),
  authenticated,
  oneCustomer,
  knownRecord,

  require "retail.address_stated" (on := ["modify_user_address", "modify_pending_order_address"])
    (clause := "Opening, Modify: an address is changed to an address, and nothing is made up.")
    (category := .invalid) (fix := .argument)
    (condition := holds fun e => return (← unstated e).isEmpty)
    (hint := fun e => return s!"the address has no real {listed (← unstated e)}; ask the user for it"),

  requireConsent "retail.consent" (on := writes)
    (clause := "Opening: give the details of any change to the database, and get an explicit yes.")]

def orderRules : List Rule := [
  require "retail.status_checked" (on := orderWrites)
    (clause := "Cancel, Modify, Return, Exchange: check the order's status before acting on it.")
    (category := .temporal) (fix := .earlierStep ["get_order_details"])
    (condition := seen ["get_order_details"] (theirs := orderId) (mine := orderId))
    (hint := fun e => return s!"order {e.resource} has not been read in this conversation"),

  require "retail.pending_only" (on := onPending)
    (clause := "Cancel, Modify: only a pending order, and not once its items have been modified.")
    (category := .state) (fix := .none)
    (condition := holds fun e => return (← status e) == "pending")
    (hint := fun e => return s!"order {e.resource} is '{← status e}', so it cannot be cancelled or modified"),

  require "retail.delivered_only" (on := onDelivered)
    (clause := "Return, Exchange: only a delivered order.")
    (category := .state) (fix := .none)
    (condition := holds fun e => return (← status e) == "delivered")
    (hint := fun e => return s!"order {e.resource} is '{← status e}', so nothing can be returned or exchanged"),

  require "retail.items_once" (on := itemSwaps)
    (clause := "Generic action rules: an order's items are exchanged or modified once.")
    (category := .temporal) (fix := .none)
    (condition := oneShot itemSwaps)
    (hint := fun e => return s!"the items of order {e.resource} have been changed once already"),

  require "retail.cancel_reason" (on := ["cancel_pending_order"])
    (clause := "Cancel: the reason is that the order is no longer needed, or was a mistake.")
    (category := .state) (fix := .argument)
    (condition := holds fun e => return cancelReasons.contains (← reason e))
    (hint := fun e => return s!"the reason can be {listed (cancelReasons.map (s!"'{·}'"))}, not '{← reason e}'"),

  require "retail.reason_confirmed" (on := ["cancel_pending_order"])
    (clause := "Cancel: the user confirms the reason.")
    (category := .authorization) (fix := .consent)
    (condition := holds fun e => return (← e.answer statedReason) == "yes")
    (hint := fun e => return s!"the user has not confirmed '{← reason e}' as their reason")]

def itemRules : List Rule := [
  require "retail.items_in_order" (on := "return_delivered_order_items" :: itemSwaps)
    (clause := "Modify items, Return, Exchange: the items are items of the order.")
    (category := .state) (fix := .argument)
    (condition := holds fun e => return !(← oldIds e).isEmpty && within (← oldIds e) (← itemIds e))
    (hint := fun e => return s!"order {e.resource} holds {listed (← itemIds e) "and"}, but the call lists \
      {listed (← oldIds e) "and"}"),

  require "retail.items_paired" (on := itemSwaps)
    (clause := "Modify: an item's options can change, but items cannot be added or removed.")
    (category := .state) (fix := .argument)
    (condition := holds fun e => return (← oldIds e).length == (← newIds e).length)
    (hint := fun e => return s!"each item needs one replacement, but the call has {(← oldIds e).length} old \
      and {(← newIds e).length} new"),

  require "retail.same_product" (on := itemSwaps)
    (clause := "Modify items, Exchange: the new item is of the same product.")
    (category := .state) (fix := .argument)
    (condition := holds fun e => return (← productChanges e).isEmpty)
    (hint := fun e => return listed (conjunction := "and") <| (← productChanges e).map fun (old, new) =>
      s!"{new} is not a variant of the same product as {old}"),

  require "retail.different_option" (on := itemSwaps)
    (clause := "Modify items, Exchange: the new item has different options.")
    (category := .state) (fix := .argument)
    (condition := holds fun e => return (← unchanged e).isEmpty)
    (hint := fun e => return s!"{listed (← unchanged e) "and"} would be replaced by the very same item"),

  require "retail.item_available" (on := itemSwaps)
    (clause := "Modify items, Exchange: the new item is available.")
    (category := .state) (fix := .argument)
    (condition := holds fun e => return (← soldOut e).isEmpty)
    (hint := fun e => return s!"out of stock: {listed (← soldOut e) "and"}")]

/-- What the call would take from its payment method. -/
def charge (e : Event) : Check Int :=
  if e.tool == "modify_pending_order_payment" then return (← original e).amount else priceDifference e

def paymentRules : List Rule := [
  require "retail.own_payment_method" (on := "modify_pending_order_payment" :: itemSwaps)
    (clause := "Modify payment, Modify items, Exchange: the user gives a payment method of their own.")
    (category := .authorization) (fix := .argument)
    (condition := holds fun e => return (← methodIds e).contains (← method e))
    (hint := fun e => return s!"the owner of order {e.resource} can pay with {listed (← methodIds e)}, not \
      {← method e}"),

  require "retail.gift_card_balance" (on := "modify_pending_order_payment" :: itemSwaps)
    (clause := "Modify payment, Modify items, Exchange: a gift card covers what it is to pay.")
    (category := .state) (fix := .argument)
    (condition := holds fun e => do canPay e (← method e) (← charge e))
    (hint := fun e => do shortfall e (← method e) (← charge e)),

  require "retail.payment_differs" (on := ["modify_pending_order_payment"])
    (clause := "Modify payment: the new method is not the original one.")
    (category := .state) (fix := .argument)
    (condition := holds fun e => return (← method e) != (← original e).method)
    (hint := fun e => return s!"order {e.resource} was paid with {← method e} in the first place"),

  require "retail.payment_once" (on := ["modify_pending_order_payment"])
    (clause := "Generic action rules, Modify payment: an order's payment method changes once.")
    (category := .temporal) (fix := .none)
    (condition := oneShot ["modify_pending_order_payment"])
    (hint := fun e => return s!"the payment method of order {e.resource} has been changed once already"),

  require "retail.refund_destination" (on := ["return_delivered_order_items"])
    (clause := "Return: the refund goes to the original payment method, or to a gift card that the user has.")
    (category := .state) (fix := .argument)
    (condition := holds fun e => return (← refundDestinations e).contains (← method e))
    (hint := fun e => return s!"order {e.resource} was paid with {(← original e).method}, so the refund can \
      go to {listed (← refundDestinations e)}, not {← method e}")]

def stricter : Reading → List Rule
  | .faithful => []
  | .paper => [
    require "retail.one_modification" (on := modifications)
      (clause := "Generic action rules, as the paper reads them: one modification of any kind to an order.")
      (category := .temporal) (fix := .none)
      (condition := oneShot modifications)
      (hint := fun e => return s!"order {e.resource} has been modified once already")]

def policy (reading : Reading) : Policy where
  name := "retail/" ++ reading.name
  tools := tools
  rules := general ++ whenever onRecord (orderRules ++ itemRules ++ paymentRules ++ stricter reading)

end Policies.Tau2.Retail
