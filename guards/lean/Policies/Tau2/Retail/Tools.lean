import Policies.Tau2.Retail.Repairs

/-! # Retail: the tools, and how a call of each may be repaired -/

open LeanGuard

namespace Policies.Tau2.Retail

def address : List (Text × Ty) :=
  [("address1", .text), ("address2", .text), ("city", .text), ("state", .text), ("country", .text), ("zip", .text)]

def onOrder (name : Text) (parameters : List (Text × Ty)) : Tool :=
  { tool name (("order_id", .text) :: parameters) (resource := orderId) with steps := readOrder }

def statedReason : Question where
  key := "cancel_reason"
  text := "Did the user give or agree to the reason for cancelling that this call states?"
  options := ["yes", "no"]

/-- A repair may reword the reason, which the user must then confirm. -/
def cancel : Tool :=
  { onOrder "cancel_pending_order" [("reason", .text)] with
    questions := [statedReason]
    editOK := onlyChanges ["reason"]
    terms := reasonTerms
    candidates := fun e => return cancelReasons.map (e.args.set "reason") }

/-- A repair may choose another method, if the named one cannot take the payment over. -/
def changePayment : Tool :=
  { onOrder "modify_pending_order_payment" [("payment_method_id", .text)] with
    editOK := keepsNewPayment
    terms := fun e => return [← methodTerm s!"the order's {dollars (← original e).amount} is paid with" "payment_method_id" e]
    candidates := fun e => withEachPayer e [e.args]
    obstacles := paymentObstacles }

/-- A repair may send the refund elsewhere, and leave out what is not in the order. -/
def returnItems : Tool :=
  { onOrder "return_delivered_order_items" [("item_ids", .list .text), ("payment_method_id", .text)] with
    editOK := keepsReturn
    terms := returnTerms
    candidates := (returnEdits ·) }

/-- A repair may pay another way, and mend which item is replaced. It buys exactly what was asked for. -/
def swapItems (name : Text) : Tool :=
  { onOrder name [("item_ids", .list .text), ("new_item_ids", .list .text), ("payment_method_id", .text)] with
    editOK := keepsSwap
    terms := swapTerms
    candidates := (swapEdits ·)
    obstacles := swapObstacles }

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
