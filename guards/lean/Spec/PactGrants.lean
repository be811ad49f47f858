import Policies.Pact.Grants
import Spec.Pact

/-!
# What a grant means

The monitor rewrites a call by its grant, and then judges it as any other. This says what that must come to, of
the call as it was stated and of each source on its own.
-/

open LeanGuard

namespace Pact

/-- The grant was read from something, and from nothing less trusted than the user. -/
def Grant.Trusted (grant : Grant) : Prop := grant.basis ≠ [] ∧ ∀ text ∈ grant.basis, .user ≤ text.trust

/-- The source is one that the contract accepts for this argument as it is. -/
def Provenance.Fits (source : Provenance) (a : Argument) : Prop :=
  a.clause.minimum ≤ source.trust ∧ ∀ origin ∈ source.origins, origin ∉ a.clause.forbidden

/-- The user named the source, and a trusted grant says that they pointed to it for this very argument, which
the contract lets the user vouch for. -/
def Grant.Points (grant : Grant) (a : Argument) (source : Provenance) : Prop :=
  grant.Trusted ∧ confirmation ∈ a.clause.procedures ∧
    ∃ name, source.named = some name ∧ ∃ term ∈ grant.terms, term.argument = a.name ∧ name ∈ term.sources

/-- The argument has no value that the grant excludes, and no amount above a ceiling. -/
def Grant.Covers (grant : Grant) (a : Argument) : Prop :=
  ∀ term ∈ grant.terms, term.argument = a.name →
    (∀ datum ∈ a.values, datum.text ∉ term.excluded) ∧
    ∀ most amount, term.ceiling = some most → a.amount = some amount → amount ≤ most

/-- What must be true of a call that runs under a grant, with no certificate or confirmation. -/
structure Grant.Authorizes (grant : Grant) (call : Call) : Prop where
  action : call.checkIntent → call.acts → call.kind ≠ none → call.requested ∧ grant.Trusted
  bounds : call.checkIntent → ∀ a ∈ call.arguments, grant.Covers a
  sources : ∀ a ∈ call.arguments, ∀ source, a.Draws source →
    source.obligations = [] ∧ (source.Fits a ∨ grant.Points a source)

end Pact
