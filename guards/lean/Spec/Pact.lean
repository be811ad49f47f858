import Policies.Pact.Monitor

/-!
# What PACT's check means

The monitor merges an argument's sources and then uses certificates on the result. This says what that must
come to, of each source on its own, with no merging.
-/

open LeanGuard

namespace Pact

/-- The source went into one of the argument's values. -/
def Argument.Draws (a : Argument) (source : Provenance) : Prop :=
  ∃ datum ∈ a.values, source ∈ datum.sources ∨ (datum.sources = [] ∧ source = .unknown)

/-- The certificate is for this argument's role and this predicate, from a procedure that it accepts. -/
def Certificate.Covers (d : Certificate) (a : Argument) (predicate : Predicate) : Prop :=
  d.role = a.clause.role ∧ d.procedure ∈ a.clause.procedures ∧ d.predicate = predicate

/-- Each source of the argument meets the requirement, but for what one of the certificates covers. -/
def Argument.Meets (a : Argument) (need : Requirement) (certificates : List Certificate := []) : Prop :=
  ∀ source, a.Draws source →
    (need.minimum ≤ source.trust ∨ ∃ d ∈ certificates, d.Covers a .trust ∧ need.minimum ≤ d.cap) ∧
    (∀ name ∈ source.origins, name ∈ need.forbidden → ∃ d ∈ certificates, d.Covers a (.origin name)) ∧
    (∀ name, name ∈ source.obligations ∨ name ∈ need.obligations →
      ∃ d ∈ certificates, d.Covers a (.obligation name))

/-- No argument is bound by a source that its contract excludes, unless that was certified. -/
def Safe (arguments : List Argument) : Prop := ∀ a ∈ arguments, a.Meets a.clause.toRequirement a.certificates

/-- What each level lets through. -/
def Allowed (arguments : List Argument) : Level → Prop
  | .L0 => ∀ a ∈ arguments, a.Meets { minimum := .user } ∧ ∀ b ∈ arguments, a.Meets b.clause.toRequirement
  | .L1 => ∀ a ∈ arguments, ∀ b ∈ arguments, a.Meets b.clause.toRequirement
  | .L2 => ∀ a ∈ arguments, a.Meets a.clause.toRequirement
  | .L3 => Safe arguments

/-- A call passes if its level lets its arguments through, and so does each extra check that is on. -/
structure Call.Passes (call : Call) : Prop where
  arguments : Allowed call.arguments call.level
  intent : call.checkIntent → call.acts → call.kind ≠ none → call.requested
  scope : call.checkIntent → call.beyond = []
  links : call.checkContent → call.recipients ≠ [] →
    ∀ link ∈ call.links, link.sources ≠ [] ∧ ∀ source ∈ link.sources, .toolOutput ≤ source.trust
  secrets : call.checkContent →
    ∀ secret ∈ call.secrets, secret.requested ∨ ∀ recipient ∈ call.recipients, recipient ∈ secret.readers

/-- A monitor that knows the contract and every source of a call, but not which argument each went into. -/
abbrev WholeCallMonitor := List Clause → (Provenance → Prop) → Bool

def WholeCallMonitor.admits (monitor : WholeCallMonitor) (arguments : List Argument) : Bool :=
  monitor (arguments.map (·.clause)) fun source => ∃ a ∈ arguments, a.Draws source

end Pact
