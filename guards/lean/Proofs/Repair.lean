import Proofs.Run

/-! # A repair keeps the request's intent, and is admitted once consent is given -/

namespace LeanGuard

variable {policy : Policy} {state : State} {history : List Event} {e : Event} {args : Value}

/-- `args` repairs the request: the edit is acceptable, and the edited request, with the policy's approvers'
approvals of it, is admitted by the LTL semantics. -/
def Repairs (policy : Policy) (history : List Event) (e : Event) (args : Value) : Prop :=
  policy.EditOK e args ∧
    Admits policy ((policy.edit e args).approvals policy.approvers ++ history) (policy.edit e args)

instance : Decidable (Repairs policy history e args) := inferInstanceAs (Decidable (_ ∧ _))

theorem admitsApproved_iff {approvers} :
    ((Monitor.start policy).after history).admitsApproved approvers e ↔
      Admits policy (e.approvals approvers ++ history) e := by
  rw [← decision_iff_ltl, Monitor.admitsApproved]
  simp [Monitor.after]

theorem repair_eq :
    ((Monitor.start policy).after history).repair e =
      (((Monitor.start policy).after history).candidates e).find? (Repairs policy history e ·) := by
  unfold Monitor.repair
  congr 1
  funext args
  rw [Bool.eq_iff_iff, decide_eq_true_iff]
  simp [admitsApproved_iff, Repairs]

/-- Whatever the search returns satisfies `EditOK`, and is admitted once consent is given. -/
theorem repair_sound (found : ((Monitor.start policy).after history).repair e = some args) :
    Repairs policy history e args :=
  of_decide_eq_true (List.find?_some (repair_eq ▸ found) :)

/-- The search finds a repair just when one of the candidates is one. -/
theorem repair_complete :
    (((Monitor.start policy).after history).repair e).isSome ↔
      ∃ args ∈ ((Monitor.start policy).after history).candidates e, Repairs policy history e args := by
  simp [repair_eq]

/-- Over all possible arguments, a repair exists for the evaluator just when one exists for the LTL semantics. -/
theorem repair_exists_iff_ltl :
    (∃ args, policy.EditOK e args ∧
      ((Monitor.start policy).after history).admitsApproved policy.approvers (policy.edit e args)) ↔
      ∃ args, Repairs policy history e args := by
  simp [admitsApproved_iff, Repairs]

theorem at_most_32_candidates (monitor : Monitor) : (monitor.candidates e).length ≤ 32 := by
  unfold Monitor.candidates
  split
  · exact List.length_take_le ..
  · simp

/-- Nobody has been asked about a new proposal, so its answers are taken at their most favourable. -/
def hopedFor (policy : Policy) : Input → Event → Event
  | .propose _, e => { e with evidence := .object (policy.favourable e) }
  | _, e => e

/-- A repair in any reply of the engine repairs the request. -/
theorem suggested_repair_sound {time input denial} (run : Run policy state history)
    (denied : (state.step time input).reply = .deny denial) (suggested : denial.repair = some args) :
    ∃ e, (state.tick time).request input = some e ∧
      Repairs policy history (hopedFor policy input e) args := by
  have monitor := (run.sound.tick time).1
  unfold State.step at denied
  generalize state.tick time = state at *
  have sound {e failures} (h : state.monitor.denial e failures = denial) : Repairs policy history e args := by
    subst h
    simp only [Monitor.denial, monitor, Option.ite_none_right_eq_some] at suggested
    exact repair_sound suggested.2
  have verdict {e} (h : state.monitor.verdict e = .deny denial) : Repairs policy history e args := by
    unfold Monitor.verdict at h
    split at h
    · cases h
    · exact sound (Reply.deny.inj h)
  have own : state.monitor.policy = policy := by rw [monitor, Monitor.policy_after]
  unfold State.handle at denied
  split at denied
  next e request =>
    refine ⟨e, request, ?_⟩
    simp only [Monitor.firstVerdict, if_true, own] at denied
    repeat' split at denied
    · cases denied
    · cases denied
    · exact sound (Reply.deny.inj denied)
  next e request => exact ⟨e, request, verdict denied⟩
  · cases denied
  · cases denied
  next e request =>
    split at denied
    · cases denied
    · exact ⟨e, request, verdict denied⟩
  all_goals first | cases denied | (split at denied <;> cases denied)

end LeanGuard
