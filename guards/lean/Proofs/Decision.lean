import Engine.Admission
import Proofs.Monitor
import Proofs.Scan
import Spec.Admission

/-! # Theorem 1: the engine allows exactly what the policy's reading in LTL admits -/

namespace LeanGuard

variable {policy : Policy} {rule : Rule} {history : List Event} {e : Event}

/-- The monitor's value of a formula, after any history, is the scan's, error messages included. -/
theorem monitor_equals_scan (formula : Formula) :
    formula.value (formula.memory history) e = formula.eval e history := formula.agrees e history

theorem eval_iff_ltl {formula : Formula} {b : Bool} :
    formula.eval e history = .ok b ↔ Defined formula (e :: history) ∧ (b = true ↔ Sat formula (e :: history)) := by
  have h := eval_computes formula e history
  generalize formula.eval e history = result at h
  rcases result with (_ | _) | _ <;> cases b <;> simp_all

/-- Theorem 1 for one formula. -/
theorem formula_iff_ltl {formula : Formula} {b : Bool} :
    formula.value (formula.memory history) e = .ok b ↔
      Defined formula (e :: history) ∧ (b = true ↔ Sat formula (e :: history)) := by
  rw [monitor_equals_scan, eval_iff_ltl]

theorem Monitor.after_start (policy : Policy) (history : List Event) :
    (start policy).after history = ⟨policy, policy.rules.map fun rule => ⟨rule, rule.condition.memory history⟩⟩ := by
  induction history with
  | nil => rfl
  | cons e history ih =>
    show ((start policy).after history).record e = _
    simp [ih, record, Formula.memory]

@[simp] theorem Monitor.policy_after : ((start policy).after history).policy = policy := by rw [after_start]

theorem Monitor.findings_after : ((start policy).after history).findings e = policy.findings history e := by
  simp [after_start, findings, Policy.findings, Rule.finding, monitor_equals_scan]

/-- The engine's decision is the one that the kernel computes. -/
theorem Monitor.admits_after : ((start policy).after history).admits e = policy.admits history e := by
  simp [admits, Policy.admits, findings_after]

theorem finding_computes (rule : Rule) (history : List Event) (e : Event) :
    Computes (rule.finding e (rule.condition.eval · history)) (rule.Evaluable history e) fun
      | none => ¬ rule.Applies e
      | some b => rule.Applies e ∧ (b = true ↔ Sat rule.condition (e :: history)) := by
  have h := eval_computes rule.condition e history
  simp only [Rule.finding, Rule.Evaluable, Rule.Applies]
  generalize rule.condition.eval e history = result at h
  cases rule.tools.contains e.tool <;> rcases rule.when e with (_ | _) | _ <;> cases result <;> simp_all

theorem objects_iff :
    rule.effect.objects (rule.finding e (rule.condition.eval · history)) = false ↔ rule.Evaluable history e ∧
      (rule.effect = .require → rule.Applies e → Sat rule.condition (e :: history)) ∧
      (rule.effect = .forbid → rule.Applies e → ¬ Sat rule.condition (e :: history)) := by
  have h := finding_computes rule history e
  generalize rule.finding e _ = finding at h
  cases rule.effect <;> rcases finding with (_ | _ | _) | _ <;> simp_all [Effect.objects]

theorem permits_iff :
    rule.effect.permits (rule.finding e (rule.condition.eval · history)) ↔
      rule.Evaluable history e ∧ rule.effect = .permit ∧ rule.Applies e ∧ Sat rule.condition (e :: history) := by
  have h := finding_computes rule history e
  generalize rule.finding e _ = finding at h
  cases rule.effect <;> rcases finding with (_ | _ | _) | _ <;> simp_all [Effect.permits]

/-- Theorem 1 for authorization. -/
theorem authorization_iff_ltl :
    authorizes (((Monitor.start policy).after history).findings e) ↔
      Authorized policy.rules history e ∧ ∀ rule ∈ policy.rules, rule.Evaluable history e := by
  simp only [Monitor.findings_after, authorizes, Policy.findings, List.all_map, List.any_map, Bool.and_eq_true,
    List.all_eq_true, List.any_eq_true, Function.comp, Bool.not_eq_true', objects_iff, permits_iff]
  constructor
  · intro ⟨all, rule, member, _, permit⟩
    exact ⟨⟨⟨rule, member, permit⟩, fun r m => (all r m).2.1, fun r m => (all r m).2.2⟩, fun r m => (all r m).1⟩
  · intro ⟨⟨⟨rule, member, permit⟩, required, unforbidden⟩, evaluable⟩
    exact ⟨fun r m => ⟨evaluable r m, required r m, unforbidden r m⟩, rule, member, evaluable rule member, permit⟩

theorem valid_iff : policy.valid e ↔ WellFormed policy e := by
  unfold Policy.valid WellFormed
  rcases policy.tool? e.tool with _ | tool
  · simp
  have object : Ty.object.accepts e.args ↔ ∃ fields, e.args = .obj fields := by cases e.args <;> simp [Ty.accepts]
  cases h : tool.resource e <;> simp [h, object, and_assoc]

/-- Theorem 1 for the whole decision, about the function that the engine runs. -/
theorem decision_iff_ltl : ((Monitor.start policy).after history).admits e ↔ Admits policy history e := by
  rw [Monitor.admits, Bool.and_eq_true, authorization_iff_ltl, Monitor.policy_after, valid_iff]
  exact ⟨fun ⟨w, a, v⟩ => ⟨a, w, v⟩, fun ⟨a, w, v⟩ => ⟨w, a, v⟩⟩

/-- Theorem 1 for the function that the kernel evaluates. -/
theorem admits_iff_ltl : policy.admits history e ↔ Admits policy history e := by
  rw [← Monitor.admits_after, decision_iff_ltl]

instance (policy : Policy) (history : List Event) (e : Event) : Decidable (Admits policy history e) :=
  decidable_of_iff _ admits_iff_ltl

theorem denied_iff : ((Monitor.start policy).after history).admits e = false ↔ ¬ Admits policy history e := by
  simp [← decision_iff_ltl]

theorem default_deny
    (none : ∀ rule ∈ policy.rules, rule.effect = .permit → rule.Applies e → ¬ Sat rule.condition (e :: history)) :
    ((Monitor.start policy).after history).admits e = false :=
  denied_iff.mpr fun admits =>
    have ⟨rule, member, effect, applies, sat⟩ := admits.permitted
    none rule member effect applies sat

theorem forbid_beats_permit (member : rule ∈ policy.rules) (effect : rule.effect = .forbid) (applies : rule.Applies e)
    (sat : Sat rule.condition (e :: history)) : ((Monitor.start policy).after history).admits e = false :=
  denied_iff.mpr fun admits => admits.unforbidden rule member effect applies sat

theorem errors_deny (member : rule ∈ policy.rules) (error : ¬ rule.Evaluable history e) :
    ((Monitor.start policy).after history).admits e = false :=
  denied_iff.mpr fun admits => error (admits.evaluable rule member)

theorem invalid_calls_deny (invalid : ¬ WellFormed policy e) : ((Monitor.start policy).after history).admits e = false :=
  denied_iff.mpr fun admits => invalid admits.wellFormed

end LeanGuard
