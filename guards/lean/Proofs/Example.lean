import Policies.Example
import Proofs.Consent
import Proofs.Quota

/-! # The general theorems at work on the example policy -/

namespace Policies.Example
open LeanGuard

/-- In any day, the payments that are made or under way come to at most 100. -/
theorem daily_spending_is_bounded {state history} (run : Run policy state history) :
    ((effective state.pending history).map fun call =>
      if call.origin = .guarded ∧ call.tool = "pay" ∧ state.clock ≤ call.started + days 1
      then (amount call).getD 0 else 0).sum ≤ 100 := by
  have requires : policy.Requires rules[6] (quota ["pay"] (upTo 100) amount (days 1)) :=
    ⟨List.getElem_mem (l := rules) _, rfl, rfl⟩
  refine Nat.le_trans (Nat.le_of_eq ?_) (quota_never_exceeded run requires (by simp [upTo]) .null)
  congr 2
  funext call
  have applies : rules[6].Applies call ↔ call.tool = "pay" := by
    show (["pay"] : List Text).contains call.tool ∧ Check.ok true = .ok true ↔ _
    simp
  simp only [applies, share, InWindow, Option.mem_def, Option.some.injEq, forall_eq']
  grind

end Policies.Example
