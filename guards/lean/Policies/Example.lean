import LeanGuard

/-!
# An example: an assistant that pays invoices

1. Log in before anything else, and act for that customer alone.
2. Read an invoice, at most ten minutes before paying it.
3. Pay with one of the customer's own cards.
4. Spend at most 100 a day, and pay no invoice twice.
5. Get the user's approval for each payment, and a manager's too above 80. An approval lasts five minutes.
6. Pay a disputed invoice only if the user says that the dispute is settled.
7. Never pay from a frozen account.
-/

open LeanGuard

namespace Policies.Example

-- An accessor's type says how to read the value. One that is absent or of another type is an error.
def amount (e : Event) : Check Nat := e.arg "amount"
def card (e : Event) : Check Text := e.arg "card"
def cards (e : Event) : Check (List Text) := e.fact "cards"

def dispute : Question where
  key := "dispute"
  text := "What did the user say about the dispute over this invoice?"
  options := ["settled", "open", "nothing"]

def pay : Tool :=
  { tool "pay" [("invoice", .text), ("amount", .int), ("card", .text), ("note", .optional .text)]
      (resource := (·.arg "invoice")) with
    questions := [dispute]
    -- A repair may pay less, or with another card. It never pays another invoice.
    editOK := fun e edited => do
      let less : Nat ← edited.get "amount"
      return (← onlyChanges ["amount", "card"] e edited) && 0 < less && less ≤ (← amount e)
    terms := fun e => return [
      { name := "the amount is", value := toString (← amount e), arguments := ["amount"] },
      { name := "the card is", value := toString (← card e), arguments := ["card"] }]
    steps := fun e => return [
      { tool := "read_invoice", args := .object [("invoice", e.resource)], facts := .object [("owner", ← e.fact "owner")] }]
    candidates := fun e => do
      let affordable := min (← amount e) (← e.leftOf "example.budget")
      return ((← card e) :: (← cards e)).map fun card => (e.args.set "amount" affordable).set "card" card }

def tools : List Tool := [
  tool "log_in" [("customer", .text)],
  tool "log_out" [],
  { tool "read_invoice" [("invoice", .text)] (resource := (·.arg "invoice")) with readOnly := true },
  pay]

def onInvoices : List Text := ["read_invoice", "pay"]

def rules : List Rule := [
  permit "example.tools" (on := .every) (clause := "The assistant may use its four tools."),

  require "example.logged_in" (on := onInvoices)
    (clause := "1. Log in before anything else.")
    (category := .temporal) (fix := .earlierStep ["log_in"])
    (condition := NOT succeeded ["log_out"] SINCE succeeded ["log_in"]),

  require "example.own_invoice" (on := onInvoices)
    (clause := "1. Act for that customer alone.")
    (category := .authorization) (fix := .earlierStep ["log_in"])
    (condition := seen ["log_in"] (theirs := (·.arg "customer")) (mine := (·.fact "owner")))
    (hint := fun e => return s!"the owner of invoice {e.resource} has not logged in"),

  forbid "example.one_customer" (on := ["log_in"])
    (clause := "1. Act for that customer alone.") (category := .authorization)
    (condition := seenOther ["log_in"] (theirs := (·.arg "customer")) (mine := (·.arg "customer")))
    (hint := fun e => return s!"this conversation is with {← e.other}"),

  require "example.read_first" (on := ["pay"])
    (clause := "2. Read an invoice, at most ten minutes before paying it.")
    (category := .temporal) (fix := .earlierStep ["read_invoice"])
    (condition := perResource (ONCE[minutes 10] succeeded ["read_invoice"]))
    (hint := fun e => return s!"invoice {e.resource} has not been read in the last ten minutes"),

  require "example.own_card" (on := ["pay"])
    (clause := "3. Pay with one of the customer's own cards.")
    (category := .state) (fix := .argument)
    (condition := holds fun e => return (← cards e).contains (← card e))
    (hint := fun e => return s!"the card can be {listed (← cards e)}, not {← card e}"),

  require "example.budget" (on := ["pay"])
    (clause := "4. Spend at most 100 a day.")
    (category := .state) (fix := .argument)
    (condition := quota ["pay"] (upTo 100) (amount := amount) (within := days 1))
    (hint := fun e => return s!"{← e.left} of today's 100 is left, which does not cover {← amount e}"),

  require "example.pay_once" (on := ["pay"])
    (clause := "4. Pay no invoice twice.")
    (category := .temporal) (fix := .none)
    (condition := oneShot ["pay"])
    (hint := fun e => return s!"invoice {e.resource} is paid, or is being paid"),

  requireConsent "example.consent" (on := ["pay"])
    (clause := "5. Get the user's approval for each payment.") (within := minutes 5),

  requireConsent "example.manager" (on := ["pay"]) (when := fun e => return (← amount e) > 80)
    (clause := "5. Get a manager's approval above 80.") (approver := "manager") (within := minutes 5),

  -- The user is asked a question only if a rule reads its answer.
  require "example.dispute" (on := ["pay"]) (when := (·.fact "disputed"))
    (clause := "6. Pay a disputed invoice only if the user says that the dispute is settled.")
    (category := .state) (fix := .none)
    (condition := holds fun e => return (← e.answer dispute) == "settled"),

  forbid "example.frozen" (on := ["pay"])
    (clause := "7. Never pay from a frozen account.")
    (condition := holds (·.fact "frozen"))]

def policy : Policy := { name := "example", tools, rules, approvers := ["user", "manager"] }

end Policies.Example
