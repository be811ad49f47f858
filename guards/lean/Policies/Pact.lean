import Policies.Pact.Hints

/-!
# PACT, as a policy of the engine

The facts of a request are its tool's contract and the provenance of its arguments, and the grant that it is
made under. Each `check` judges the call as it would stand if the user confirmed it, which below L3 is the call
itself. The last rule asks for that confirmation, if the call depends on it.
-/

open LeanGuard Pact

namespace Policies.Pact

/-- A test of a call whose tool has a contract. Any other call gets `otherwise`. -/
def test (p : Call → Bool) (otherwise : Bool) (e : Event) : Check Bool :=
  (fun call => (call.map p).getD otherwise) <$> call? e

def explain (hints : Call → List String) (e : Denied) : Check String :=
  return String.intercalate "; " (((← call? e).map hints).getD [])

def check (id : Text) (clause : String) (fix : Fix) (p : Call → Bool) (hints : Call → List String) : Rule :=
  require id .every clause .authorization fix (holds (test (p ·.confirmed) true))
    (hint := explain (hints ·.confirmed))

def checkArguments (id : Text) (clause : String) (which : Predicate → Bool) : Rule :=
  check id clause .argument
    (fun call => call.arguments.all fun a => !(a.failures call.arguments call.level).any which)
    (·.argumentHints which)

/-- The arguments of a request that its contract does not mention. -/
def undeclared (e : Event) : Check (List Text) := do
  let some call ← call? e | return []
  return ((← e.args.fields).map (·.1)).filter fun name => !call.arguments.any (·.name == name)

/-- The calls that spend this one's request, itself and pending ones included, are no more than its uses. -/
def withinUses : Formula :=
  .scope (fun e => .ok (.text ((spends e).getD ""))) (fun e => .ok ((spends e).map .text))
    (.atMost none (fun e => .ok e.kind.charge) fun e => .ok ((uses e).getD 0 : Nat))

/-- At L3 the user may confirm one more. -/
def affordable : Formula := withinUses OR (holds (test (·.level = .L3) false) AND approved "user")

def rules : List Rule := [
  permit "pact.contract" (on := .every) (clause := "Only a tool that has a contract may be called.")
    (condition := holds (test (fun _ => true) false))
    (hint := fun e => return s!"{e.tool} has no contract"),

  require "pact.declared" (on := .every) (clause := "Each argument must be in the contract.")
    (category := .invalid) (fix := .argument)
    (condition := holds fun e => (·.isEmpty) <$> undeclared e)
    (hint := fun e => return s!"the contract of {e.tool} has no argument {listed (← undeclared e)}"),

  checkArguments "pact.trust" "Each argument must have the trust that it needs." (·.isTrust),

  checkArguments "pact.origin" "No argument may have a forbidden origin." (·.isOrigin),

  checkArguments "pact.obligation" "Every obligation must be discharged." (·.isObligation),

  check "pact.intent" "An action must be of a kind that the user's request calls for." .none
    (!·.unrequested) (·.intentHints),

  check "pact.scope" "An action must be on what the user chose, and within their bounds." .argument
    (!·.overreaches) (·.scopeHints),

  require "pact.spent" (on := .every) (clause := "A request is good for as many calls as the user asked for.")
    (category := .authorization) (fix := .none) (when := fun e => .ok (uses e).isSome) (condition := affordable)
    (hint := fun e => return s!"the user's request for {e.tool} has been carried out already"),

  check "pact.link" "Content must not carry an untrusted link to anyone." .argument
    (·.untrustedLinks.isEmpty) (·.linkHints),

  check "pact.private" "Content must not carry private data to those who may not see it." .argument
    (·.leaks.isEmpty) (·.leakHints),

  requireConsent "pact.confirmation" (on := .every) (when := test (·.needsConfirmation) false)
    (clause := "At L3, the user's confirmation of the exact call certifies what it lacks.")
    (hint := fun e => return s!"{← explain (·.hints) e}. The user has not confirmed this call")]

def policy : Policy :=
  { name := "pact", tools := [], rules, otherTools := some { name := "", signature := .object } }

def policies : List Policy := [policy]

end Policies.Pact
