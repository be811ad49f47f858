import Proofs.Tau2.Common

/-! # Telecom: which lines are resumed and refuelled -/

open LeanGuard

namespace Policies.Tau2.Telecom

variable {reading : Reading} {state : State} {history older : List Event} {e : Event}

/-- A line that is resumed is the customer's, its contract has not ended, and no bill is overdue or awaited. -/
theorem resumed_lines_are_in_good_standing {policy : Policy} (includes : rules ⊆ policy.rules)
    (run : Run policy state history) (happened : e :: older <:+ history) (guarded : e.Guarded)
    (resumes : e.tool = "resume_line") :
    ∃ account resumed today, bills e = .ok account ∧ line e = .ok resumed ∧ e.fact "today" = .ok (today : Text) ∧
      (∀ bill ∈ account, bill.status ≠ "Overdue" ∧ bill.status ≠ "Awaiting Payment") ∧
      ∀ last ∈ resumed.contractEnd, ¬ last < today := by
  have admits := every_dispatch_admitted run happened guarded
  have on {names : List Text} (h : names.contains "resume_line") : (Tools.only names).contains e.call.tool := by
    rw [← resumes] at h; exact h
  have known : onRecord e.call = .ok true :=
    sat_holds.mp (admits.required knownCustomer (includes (by simp [rules])) rfl ⟨on (by decide), rfl⟩)
  have owned : ownsLine e.call = .ok true := sat_holds.mp <| (met_behind_gate (rule := ownLine) admits
    (includes (List.mem_append_right _ (gated_mem (by simp [accountRules])))) known ⟨on (by decide), rfl⟩).1 rfl
  have member {rule} (h : rule ∈ suspensionRules) : (rule.gated ownsLine).gated onRecord ∈ policy.rules :=
    includes (List.mem_append_right _ (gated_mem (List.mem_append_right _ (gated_mem h))))
  have paid := sat_holds.mp <| (met_behind_gate admits (member (rule := billsPaid) (by simp [suspensionRules])) known
    ⟨on (by decide), by simp [Rule.gated, owned, billsPaid, require]⟩).1 rfl
  have running := sat_holds.mp <| (met_behind_gate admits (member (rule := contractRunning) (by simp [suspensionRules]))
    known ⟨on (by decide), by simp [Rule.gated, owned, contractRunning, require]⟩).1 rfl
  have same : bills e.call = bills e ∧ line e.call = line e ∧ e.call.fact (α := Text) = e.fact := ⟨rfl, rfl, rfl⟩
  simp [unpaid, billsThatAre, contractEnded, same] at paid running
  have ⟨account, listed, settled⟩ := paid
  have ⟨today, dated, resumed, found, unexpired⟩ := running
  exact ⟨account, resumed, today, listed, found, dated, settled, by simpa using (Option.any_eq_false ..).mp unexpired⟩

/-- The line is one by whose number the customer was found. Or they were found by no other line's, and it is their
main line. -/
def LineWasNamed (e : Event) (older : List Event) : Prop :=
  Gives (lineId e) fun line => (∃ lookup ∈ older, lineLookedUp lookup = .ok (some line)) ∨
    e.fact "main_line" = .ok line ∧ ∀ lookup ∈ older, ¬ Gives (lineLookedUp lookup) fun found => ∃ other ∈ found, other ≠ line

/-- Data and roaming go only to a line whose number the user gave, however the customer was identified. -/
theorem only_named_lines_are_served {policy : Policy} (includes : rules ⊆ policy.rules)
    (run : Run policy state history) (happened : e :: older <:+ history) (guarded : e.Guarded)
    (serves : e.tool ∈ onNamedLine) : LineWasNamed e older ∧ e.answer gaveNumber = .ok "yes" := by
  have admits := every_dispatch_admitted run happened guarded
  have write : e.tool ∈ writes := (by decide : ∀ tool ∈ onNamedLine, tool ∈ writes) _ serves
  have known : onRecord e.call = .ok true :=
    sat_holds.mp (admits.required knownCustomer (includes (by simp [rules])) rfl ⟨only_contains write, rfl⟩)
  have met {rule} (h : rule ∈ accountRules) := met_behind_gate (rule := rule) admits
    (includes (List.mem_append_right _ (gated_mem (by simp [h])))) known
  have given := sat_holds.mp ((met (rule := numberGiven) (by simp [accountRules]) ⟨only_contains serves, rfl⟩).1 rfl)
  refine ⟨gives_iff.mpr ?_, show e.call.answer gaveNumber = _ by simpa using given⟩
  rcases (met (rule := namedLine) (by simp [accountRules]) ⟨only_contains serves, rfl⟩).1 rfl with ⟨noOther, main⟩ | named
  · have ⟨line, isMain, asked⟩ : ∃ line, e.call.fact "main_line" = .ok line ∧ lineId e.call = .ok line := by
      have := sat_holds.mp main
      simp [isMainLine] at this
      grind
    refine ⟨line, asked, .inr ⟨isMain, fun lookup among gives => ?_⟩⟩
    obtain ⟨_, found, other, rfl, differs⟩ := gives_iff.mp gives
    exact noOther ⟨_, rfl, line, asked, lookup, among, other, found, differs⟩
  · have ⟨line, asked, once⟩ := sat_scope.mp named
    have ⟨lookup, among, _, success⟩ := sat_once_holds.mp once
    rcases List.mem_cons.mp among with rfl | among
    · cases success
    · exact ⟨line, asked, .inl ⟨lookup, by simpa [keyed] using among⟩⟩

end Policies.Tau2.Telecom
