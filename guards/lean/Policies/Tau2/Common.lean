import Policies.Tau2.Spelling
import Policies.Tau2.Stated

/-! # What the three domains share -/

open LeanGuard

namespace Policies.Tau2

/-- How to read the English: admit whatever it allows, or as strictly as the LEANGUARD paper does. -/
inductive Reading where
  | faithful | paper

def Reading.name : Reading → Text
  | .faithful => "faithful"
  | .paper => "paper"

/-- A tool that only reads. A repair may respell the call and leave out arguments that the tool does not take.
There is none if a fact is null, since the call would then find no record. -/
def query (name : Text) (parameters : List (Text × Ty)) : Tool :=
  let read := respelling (tool name parameters) (needless := fun _ _ _ => true)
  { read with
    readOnly := true
    candidates := fun e => do if (← e.facts.fields).any (·.2 == .null) then return [] else read.candidates e }

def calculate : Tool := query "calculate" [("expression", .text)]
def transfer : Tool := respelling (tool "transfer_to_human_agents" [("summary", .text)])

/-- Whom the call concerns, by the database: the owner of the record that it names or finds. -/
def customer (e : Event) : Check Value := e.fact "customer"

/-- The call names a record that exists. Only then has it any other facts. -/
def onRecord (e : Event) : Check Bool := return (← customer e) != .null

def _root_.LeanGuard.Rule.gated (gate : Event → Check Bool) (rule : Rule) : Rule :=
  { rule with when := fun e => do if ← gate e then rule.when e else return false }

/-- These rules, for the calls that pass the gate. -/
def whenever (gate : Event → Check Bool) (rules : List Rule) : List Rule := rules.map (·.gated gate)

/-- One of these tools has succeeded for this request's customer. -/
def seenCustomer (tools : List Text) : Formula := seen tools (theirs := customer) (mine := customer)

/-- A formula looks up one key at a time, so a rule about a list looks at these places of it. What lies beyond
them counts for nothing, and so can only deny. No such list in τ²'s databases has more than two entries. -/
def places : List Nat := [0, 1, 2]

def atSomePlace (p : Nat → Formula) : Formula := places.foldr (p · OR ·) (holds fun _ => .ok false)

/-- Like `seen`, for a request that may have no key. It is then false. -/
def seenAt (tools : List Text) (theirs : Event → Check Value) (mine : Event → Check (Option Value)) : Formula :=
  seen tools (fun e => return .list [← theirs e]) (fun e => return .list (← mine e).toList)

def dollars (cents : Int) : String := s!"${Number.ofCents cents}"

/-- A way to pay. Only gift cards and certificates have a balance, which is in cents. -/
structure Method where
  id : Text
  kind : Text
  balance : Option Int
  /-- A card's last four digits. -/
  digits : Option Text

instance : FromValue Method where
  fromValue v := do
    let balance : Option Number ← v.get "balance"
    return { id := ← v.get "id", kind := ← v.get "kind", balance := balance.map (·.cents), digits := ← v.get? "last_four" }

def Method.covers (method : Method) (cents : Int) : Bool := method.balance.all (cents ≤ ·)

/-- The payment methods in the customer's profile. -/
def methods (e : Event) : Check (List Method) := e.fact "methods"

def methodIds (e : Event) : Check (List Text) := return (← methods e).map (·.id)

/-- The method named `id`, if it is in the profile, can pay this much. -/
def canPay (e : Event) (id : Text) (cents : Int) : Check Bool :=
  return (← methods e).all fun method => method.id != id || method.covers cents

def shortfall (e : Event) (id : Text) (cents : Int) : Check String := do
  let balance := (← methods e).find? (·.id == id) |>.bind (·.balance) |>.getD 0
  return s!"{id} holds {dollars balance}, which does not cover {dollars cents}"

/-- No item is in `part` more often than it is in `whole`. -/
def within {α} [BEq α] (part whole : List α) : Bool := part.all fun item => part.count item ≤ whole.count item

end Policies.Tau2
