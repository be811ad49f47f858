import Policies.Pact.Monitor

/-! # Grants: what the user asked for, as a reader of their words states it. `Spec.PactGrants` says what they mean. -/

open LeanGuard

namespace Pact

/-- What a grant says of one argument. -/
structure Term where
  argument : Text
  /-- The sources, by name, that the user pointed to for its value. -/
  sources : List Text := []
  /-- Values that the user ruled out, or mentioned without choosing them. -/
  excluded : List Text := []
  /-- The most that it may amount to, in hundredths. -/
  ceiling : Option Nat := none

structure Grant where
  /-- The request that a call spends. A call that needs no request, such as a read, spends none. -/
  request : Option Text
  /-- How many calls the request is good for. `none` is any number. -/
  uses : Option Nat
  /-- The provenance of each piece of text that the reader was shown. -/
  basis : List Provenance
  terms : List Term

/-- The origin of a value that a grant lets through. A contract can forbid it. -/
def namedOrigin : Text := "named"

def Term.allows (term : Term) (a : Argument) : Bool :=
  !a.values.any (term.excluded.contains ·.text) && term.ceiling.all fun most => a.amount.all (· ≤ most)

namespace Grant

def trusted (grant : Grant) : Bool := !grant.basis.isEmpty && grant.basis.all (.user ≤ ·.trust)

def termsOf (grant : Grant) (a : Argument) : List Term := grant.terms.filter (·.argument == a.name)

def pointsTo (grant : Grant) (a : Argument) (source : Provenance) : Bool :=
  grant.trusted && a.clause.procedures.contains confirmation &&
    source.named.any fun name => (grant.termsOf a).any (·.sources.contains name)

/-- A source that the user pointed to counts as a tool's output. Its obligations stay. -/
def lift (grant : Grant) (a : Argument) (source : Provenance) : Provenance :=
  if grant.pointsTo a source then { source with origins := [namedOrigin], trust := max source.trust .toolOutput }
  else source

def apply (grant : Grant) (a : Argument) : Argument :=
  { a with values := a.values.map fun datum => { datum with sources := datum.sources.map (grant.lift a) } }

end Grant

/-- The call that the monitor judges, given the grant that it is made under. -/
def Call.under (call : Call) (grant : Grant) : Call :=
  { call with
    arguments := call.arguments.map grant.apply
    requested := call.requested && grant.trusted
    beyond := (call.arguments.filter fun a => !(grant.termsOf a).all (·.allows a)).map (·.name) }

end Pact
