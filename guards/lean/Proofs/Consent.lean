import Proofs.Run
import Proofs.Vocabulary

/-! # Whole runs: an approval is spent once, on the call that it was given for -/

namespace LeanGuard

variable {policy : Policy} {state : State} {rule : Rule} {history older : List Event} {e : Event}
  {approver : Text} {window : Window}

theorem binding_eq_iff {a b : Event} :
    a.binding = b.binding ↔ a.tool = b.tool ∧ a.args = b.args ∧ a.resource = b.resource ∧
      a.revision = b.revision ∧ a.principal = b.principal ∧ a.session = b.session := by
  simp [Event.binding]

/-- A dispatch under a consent rule follows an unexpired approval by that approver, of the same tool, arguments,
resource and revision. Between the two, that call was neither dispatched nor revoked by the approver. -/
theorem dispatch_has_own_approval (run : Run policy state history)
    (requires : policy.Requires rule (approved approver window))
    (happened : e :: older <:+ history) (guarded : e.Guarded) (applies : rule.Applies e.call) :
    ∃ between approval before, older = between ++ approval :: before ∧
      approval.kind = .approval ∧ approval.approver = approver ∧ approval.binding = e.binding ∧
      InWindow window e.started approval.time ∧
      ∀ x ∈ between, x.binding = e.binding → x.kind ≠ .dispatch ∧ ¬ (x.kind = .revocation ∧ x.approver = approver) := by
  have ⟨approval, last, kind, fresh⟩ :=
    sat_approved.mp ((every_dispatch_admitted run happened guarded).meets requires applies)
  have ⟨bears, between, before, split, silent⟩ := List.find?_eq_some_iff_append.mp last
  have same : e.call.binding = e.binding := rfl
  refine ⟨between, approval, before, split, kind, ?_, ?_, fresh, ?_⟩ <;> grind [bearsOnConsent]

/-- No call is dispatched under a consent rule more often than the approver approved exactly that call. -/
theorem no_approval_spent_twice (run : Run policy state history)
    (requires : policy.Requires rule (approved approver window)) (binding : Value) :
    history.countP (fun e => e.Guarded ∧ rule.Applies e.call ∧ e.binding = binding) ≤
      history.countP (fun e => e.kind = .approval ∧ e.approver = approver ∧ e.binding = binding) := by
  have admitted := @every_dispatch_admitted policy state history
  suffices ∀ past, past <:+ history →
      past.countP (fun e => e.Guarded ∧ rule.Applies e.call ∧ e.binding = binding) +
        (if (lastWord approver binding past).any (·.kind = .approval) then 1 else 0) ≤
      past.countP (fun e => e.kind = .approval ∧ e.approver = approver ∧ e.binding = binding) from
    Nat.le_trans (Nat.le_add_right ..) (this history List.suffix_rfl)
  intro past happened
  induction past with
  | nil => simp [lastWord]
  | cons e older ih =>
    have ih := ih ((List.suffix_cons ..).trans happened)
    have unspent (guarded : e.Guarded) (applies : rule.Applies e.call) (same : e.binding = binding) :
        (lastWord approver binding older).any (·.kind = .approval) := by
      have ⟨_, last, kind, _⟩ := sat_approved.mp ((admitted run happened guarded).meets requires applies)
      simp [← same, show lastWord approver e.binding older = _ from last, kind]
    have last : lastWord approver binding (e :: older) =
        if bearsOnConsent approver e ∧ e.binding = binding then some e else lastWord approver binding older := by
      grind [lastWord]
    simp only [List.countP_cons, last]
    generalize List.countP _ older = spent, List.countP _ older = given at ih ⊢
    grind [bearsOnConsent, Event.Guarded]

end LeanGuard
