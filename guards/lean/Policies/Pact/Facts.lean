import Policies.Pact.Grants

/-! # Reading a call from the facts that `guards/pact/guard.py` sends -/

open LeanGuard

namespace Pact

def Trust.name : Trust → Text
  | external => "external"
  | toolOutput => "tool_output"
  | user => "user"
  | trusted => "trusted"

def Role.name : Role → Text
  | target => "target"
  | command => "command"
  | credential => "credential"
  | content => "content"
  | selector => "selector"
  | control => "control"

def Level.name : Level → Text
  | L0 => "L0"
  | L1 => "L1"
  | L2 => "L2"
  | L3 => "L3"

def named {α} (name : α → Text) (options : List α) (value : Value) : Check α :=
  match options.find? fun option => value == .text (name option) with
  | some option => .ok option
  | none => value.isNot (listed (options.map name))

instance : FromValue Trust := ⟨named Trust.name [.external, .toolOutput, .user, .trusted]⟩
instance : FromValue Role := ⟨named Role.name [.target, .command, .credential, .content, .selector, .control]⟩
instance : FromValue Level := ⟨named Level.name [.L0, .L1, .L2, .L3]⟩

/-- A list that is left out is empty. -/
def items {α} [FromValue α] (value : Value) (key : Text) : Check (List α) := (·.getD []) <$> value.get? key

instance : FromValue Provenance where
  fromValue v := return ⟨← v.get "origins", ← v.get "trust", ← items v "obligations", ← v.get? "named"⟩

instance : FromValue Datum where
  fromValue v := return ⟨← v.get "text", ← v.get "sources"⟩

instance : FromValue Secret where
  fromValue v := return ⟨← v.get "text", ← v.get "origin", ← v.get "readers", ← v.get "requested"⟩

instance : FromValue Clause where
  fromValue v := return {
    role := ← v.get "role", minimum := ← v.get "trust", forbidden := ← items v "forbid"
    obligations := ← items v "obligations", procedures := ← items v "procedures" }

instance : FromValue Certificate where
  fromValue v := do
    let predicate ← match ← v.get? "origin", ← v.get? "obligation" with
      | none, none => .ok .trust
      | some name, none => .ok (.origin name)
      | none, some name => .ok (.obligation name)
      | some _, some _ => v.isNot "a certificate for one predicate"
    return ⟨predicate, ← v.get "procedure", ← v.get "role", ← v.get "cap"⟩

instance : FromValue Argument where
  fromValue v :=
    return ⟨← v.get "name", ← v.get "clause", ← v.get "values", ← items v "certificates", ← v.get? "amount"⟩

instance : FromValue Term where
  fromValue v := return ⟨← v.get "argument", ← items v "sources", ← items v "excluded", ← v.get? "ceiling"⟩

instance : FromValue Grant where
  fromValue v := return ⟨← v.get? "request", ← v.get? "uses", ← items v "basis", ← items v "terms"⟩

instance : FromValue Call where
  fromValue v := return {
    level := min (← v.get "level") (← v.get "contract_level"), arguments := ← v.get "arguments"
    checkIntent := ← v.get "intent", checkContent := ← v.get "content"
    acts := (← v.get "effect") != ("read" : Text), kind := ← v.get "kind", requested := ← v.get "requested"
    links := ← v.get "links", secrets := ← v.get "secrets", recipients := ← v.get "recipients" }

/-- The call before any grant, or `none` if its tool has no contract. -/
def stated? (e : Event) : Check (Option Call) := e.fact "pact"

/-- The grant that the call is made under. The paper's own levels have none. -/
def grant? (e : Event) : Check (Option Grant) := e.fact? "pact_grant"

/-- The call as the monitor judges it. -/
def call? (e : Event) : Check (Option Call) := do
  let stated ← stated? e
  let grant ← grant? e
  return stated.map fun call => grant.elim call call.under

/-- The request that a call spends. A denied call that runs in an audit spends none. Nor do facts that cannot be
read, on which `call?` fails. -/
def spends (e : Event) : Option Text :=
  if e.origin = .guarded then ((grant? e).getD none).bind (·.request) else none

/-- How many calls that request is good for, if it is limited. -/
def uses (e : Event) : Option Nat := ((grant? e).getD none).bind fun grant => grant.request.bind fun _ => grant.uses

end Pact
