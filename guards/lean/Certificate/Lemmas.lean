import Proofs.Repair

/-! # What a certificate claims, and how the kernel's evaluation proves it

The kernel would spend most of its time finding out which rules are about a call's tool. So it does that once for
each tool, and then evaluates the policy's `view` for that tool. -/

namespace LeanGuard

/-- The request would be admitted if every approver approved it. -/
abbrev AdmitsApproved (policy : Policy) (history : List Event) (e : Event) : Prop :=
  Admits policy (e.approvals policy.approvers ++ history) e

/-- What a policy comes to for the calls of one tool. -/
def Policy.view (policy : Policy) (tool : Text) : Policy :=
  { policy with
    tools := []
    otherTools := policy.tool? tool
    rules := (policy.rules.filter (·.tools.contains tool)).map ({ · with tools := .every }) }

theorem Policy.view_tool? (policy : Policy) (tool name : Text) : (policy.view tool).tool? name = policy.tool? tool := rfl

theorem Policy.view_admits (policy : Policy) (history : List Event) (e : Event) :
    (policy.view e.tool).admits history e = policy.admits history e := by
  have all : Tools.every.contains e.tool = true := rfl
  simp only [admits, valid, view_tool?]
  congr 1
  simp only [authorizes, findings, view, List.all_map, List.any_map, List.all_filter, List.any_filter]
  congr 2 <;> funext rule <;> cases about : rule.tools.contains e.tool <;>
    simp [Rule.finding, about, all, Effect.objects, Effect.permits]

namespace Certificate

theorem view_of_eq (policy same view : Policy) (tool : Text) (h : policy = same) (viewed : same.view tool = view) :
    policy.view tool = view := h ▸ viewed

variable (policy view : Policy) (history : List Event) (e : Event) (viewed : policy.view e.tool = view)
include viewed

theorem admitted (h : view.admits history e = true) : Admits policy history e := by
  rwa [← viewed, Policy.view_admits, admits_iff_ltl] at h

theorem denied (h : (!view.admits history e) = true) : ¬ Admits policy history e := by
  simpa [← viewed, Policy.view_admits, ← admits_iff_ltl] using h

/-- A new proposal is denied outright only if consent and these answers would not save it. -/
theorem refused (evidence : Value)
    (h : (!view.admits (({ e with evidence } : Event).approvals view.approvers ++ history) { e with evidence } &&
      !view.admits history e) = true) :
    ¬ Admits policy history e ∧ ¬ AdmitsApproved policy history { e with evidence } := by
  subst viewed
  rw [Bool.and_eq_true] at h
  exact ⟨denied policy _ _ _ rfl h.2, denied policy _ _ { e with evidence } rfl h.1⟩

theorem stepped (h : (view.onlyReads e && view.admits history e) = true) :
    policy.onlyReads e ∧ Admits policy history e := by
  subst viewed
  rw [Bool.and_eq_true] at h
  exact ⟨h.1, admitted policy _ _ e rfl h.2⟩

theorem repaired (args : Value)
    (h : (decide (view.EditOK e args) &&
      view.admits ((view.edit e args).approvals view.approvers ++ history) (view.edit e args)) = true) :
    Repairs policy history e args := by
  subst viewed
  rw [Bool.and_eq_true, decide_eq_true_eq] at h
  exact ⟨h.1, admitted policy _ _ (policy.edit e args) rfl h.2⟩

end Certificate
end LeanGuard
