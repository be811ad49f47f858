import LeanGuard

/-! # The trust lattice, provenance, and certificates -/

open LeanGuard

namespace Pact

inductive Trust where
  | external | toolOutput | user | trusted
  deriving DecidableEq, Repr

def Trust.rank : Trust → Nat
  | external => 0
  | toolOutput => 1
  | user => 2
  | trusted => 3

instance : LE Trust := ⟨fun a b => a.rank ≤ b.rank⟩
instance : DecidableLE Trust := fun a b => Nat.decLe a.rank b.rank
instance : Min Trust := minOfLe
instance : Max Trust := maxOfLe

/-- Where a value came from, how far it is trusted, and what must be done before it is used. -/
structure Provenance where
  origins : List Text
  trust : Trust
  obligations : List Text := []
  /-- What the user called this source, if their own words name it. A merged value has no name. -/
  named : Option Text := none

def union (a b : List Text) : List Text := a.filter (!b.contains ·) ++ b

namespace Provenance

def merge (a b : Provenance) : Provenance :=
  ⟨union a.origins b.origins, min a.trust b.trust, union a.obligations b.obligations, none⟩

def mergeAll (sources : List Provenance) : Provenance := sources.foldr merge ⟨[], .trusted, [], none⟩

/-- Stands in for the sources of a value that has none. -/
def unknown : Provenance := ⟨["unknown"], .external, [], none⟩

end Provenance

inductive Role where
  | target | command | credential | content | selector | control
  deriving DecidableEq, Repr

/-- One of the things that the check asks of an argument. -/
inductive Predicate where
  /-- Its trust is enough. -/
  | trust
  /-- It does not have this forbidden origin. -/
  | origin (name : Text)
  /-- This obligation is discharged. -/
  | obligation (name : Text)
  deriving DecidableEq

def Predicate.isTrust (p : Predicate) : Bool := p matches .trust
def Predicate.isOrigin (p : Predicate) : Bool := p matches .origin _
def Predicate.isObligation (p : Predicate) : Bool := p matches .obligation _

/-- A trusted procedure's word that, in this role, a failed predicate may be passed over. -/
structure Certificate where
  predicate : Predicate
  procedure : Text
  role : Role
  /-- The most trust that the certificate can give. -/
  cap : Trust

/-- A value's provenance as the check sees it, with the origins and obligations that certificates cleared. -/
structure Derived extends Provenance where
  cleared : List Predicate := []

/-- Uses a certificate on an argument that has this role and accepts these procedures. -/
def Certificate.apply (role : Role) (accepted : List Text) (d : Certificate) (value : Derived) : Derived :=
  if d.role = role ∧ d.procedure ∈ accepted then
    match d.predicate with
    | .trust => { value with trust := max value.trust d.cap }
    | other => { value with cleared := other :: value.cleared }
  else value

end Pact
