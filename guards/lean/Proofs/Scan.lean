import Engine.Scan
import Spec.Temporal

/-! # The scanning evaluator computes the LTL semantics -/

namespace LeanGuard

@[simp, grind =] theorem Check.isOk_ok {α} (a : α) : (Check.ok a).isOk = true := rfl
@[simp, grind =] theorem Check.isOk_error {α} (r : String) : (Check.error r : Check α).isOk = false := rfl
@[simp, grind =] theorem Check.getD_ok {α} (a b : α) : (Check.ok a).getD b = a := rfl
@[simp, grind =] theorem Check.getD_error {α} (r : String) (b : α) : (Check.error r).getD b = b := rfl

/-- The check has a result just when `defined` holds, and that result meets `spec`. -/
def Computes {α} (check : Check α) (defined : Prop) (spec : α → Prop) : Prop :=
  match check with
  | .ok a => defined ∧ spec a
  | .error _ => ¬ defined

@[simp] theorem computes_ok {α} {a : α} {d s} : Computes (.ok a) d s ↔ d ∧ s a := Iff.rfl
@[simp] theorem computes_error {α} {r d} {s : α → Prop} : Computes (.error r) d s ↔ ¬ d := Iff.rfl

theorem inWindow_iff {window : Window} {now time : Nat} : InWindow window now time ↔ window.start now ≤ time := by
  cases window <;> simp [InWindow, Window.start]

theorem reaches_iff {window e history i} :
    Reaches window (e :: history) i ↔ ∃ x, (e :: history)[i]? = some x ∧ window.start e.time ≤ x.time := by
  simp [Reaches, inWindow_iff]

namespace Scan

theorem project_computes (theirs key history) :
    Computes (project theirs key history) (∀ e ∈ history, (theirs e).isOk) (· = keyed theirs key history) := by
  induction history with
  | nil => simp [project, keyed]
  | cons e history ih =>
    simp only [project, keyed, List.forall_mem_cons, List.filter_cons] at ih ⊢
    generalize project theirs key history = older at ih
    cases older <;> cases theirs e <;> simp_all [Bool.cond_eq_ite]

theorem hasOther_computes (theirs key history) :
    Computes (hasOther theirs key history) (∀ e ∈ history, (theirs e).isOk)
      (· = true ↔ ∃ e ∈ history, ∃ other, theirs e = .ok (some other) ∧ other ≠ key) := by
  induction history with
  | nil => simp [hasOther]
  | cons e history ih =>
    simp only [hasOther, List.mem_cons, forall_eq_or_imp, exists_eq_or_imp]
    generalize hasOther theirs key history = older at ih
    cases older <;> cases theirs e <;> simp_all [Option.any_eq_true]

theorem total_computes (weight start history) :
    Computes (total weight start history) (∀ e ∈ history, (weight e).isOk)
      (· = ((history.filter (start ≤ ·.started)).map (weight · |>.getD 0)).sum) := by
  induction history with
  | nil => simp [total]
  | cons e history ih =>
    simp only [total, List.forall_mem_cons, List.filter_cons]
    generalize total weight start history = older at ih
    cases older <;> cases h : weight e <;> simp_all
    split <;> simp [h, Int.add_comm]

theorem exists_position {P : Nat → Prop} : (∃ i, P i) ↔ P 0 ∨ ∃ i, P (i + 1) :=
  Nat.or_exists_add_one.symm

/-- The witness is the time of the latest position at which `q` holds, with `p` at every newer one. -/
theorem since_computes {p q : Event → List Event → Check Bool} {Dp Dq Sp Sq : Trace → Prop}
    (hp : ∀ e history, Computes (p e history) (Dp (e :: history)) (· = true ↔ Sp (e :: history)))
    (hq : ∀ e history, Computes (q e history) (Dq (e :: history)) (· = true ↔ Sq (e :: history))) (trace : Trace) :
    Computes (since p q trace) (∀ i < trace.length, Dp (trace.drop i) ∧ Dq (trace.drop i)) fun witness =>
      ∀ start : Nat, witness.any start.ble ↔
        ∃ i, (∃ x, trace[i]? = some x ∧ start ≤ x.time) ∧ Sq (trace.drop i) ∧ ∀ j < i, Sp (trace.drop j) := by
  induction trace with
  | nil => simp [since]
  | cons e history ih =>
    have hp := hp e history
    have hq := hq e history
    simp only [since, Witness.since, List.length_cons, Nat.forall_lt_succ_left, List.drop_zero, List.drop_succ_cons]
    generalize since p q history = older, p e history = a, q e history = b at ih hp hq
    rcases older with older | _
    case error => exact fun h => ih h.2
    rcases a with a | _
    case error => exact fun h => hp h.1.1
    rcases b with b | _
    case error => exact fun h => hq h.1.2
    simp only [computes_ok] at hp hq
    refine ⟨⟨⟨hp.1, hq.1⟩, ih.1⟩, fun start => ?_⟩
    have unfolded : (∃ i, (∃ x, (e :: history)[i]? = some x ∧ start ≤ x.time) ∧ Sq ((e :: history).drop i) ∧
        ∀ j < i, Sp ((e :: history).drop j)) ↔ start ≤ e.time ∧ b = true ∨ a = true ∧ older.any start.ble := by
      rw [exists_position, ih.2 start, hp.2, hq.2]
      simp only [Nat.forall_lt_succ_left]
      refine or_congr (by simp) ⟨?_, ?_⟩
      · exact fun ⟨i, reach, q, p, ps⟩ => ⟨p, i, reach, q, ps⟩
      · exact fun ⟨p, i, reach, q, ps⟩ => ⟨i, reach, q, p, ps⟩
    rw [unfolded]
    cases a <;> cases b <;> cases older <;> simp <;> omega

end Scan

theorem eval_computes (formula : Formula) (e : Event) (history : List Event) :
    Computes (formula.eval e history) (Defined formula (e :: history)) (· = true ↔ Sat formula (e :: history)) := by
  induction formula generalizing e history with
  | holds test => cases h : test e <;> simp [Formula.eval, Defined, Sat, h]
  | not p ih =>
    have ih := ih e history
    simp only [Formula.eval, Defined, Sat]
    generalize p.eval e history = a at ih
    rcases a with (_ | _) | _ <;> simp_all
  | and p q hp hq | or p q hp hq =>
    have hp := hp e history
    have hq := hq e history
    simp only [Formula.eval, Defined, Sat]
    generalize p.eval e history = a, q.eval e history = b at hp hq
    cases a <;> cases b <;> simp_all
  | previous window p ih =>
    simp only [Formula.eval, Defined, Sat, reaches_iff, Witness.within]
    rcases history with _ | ⟨last, history⟩
    · simp [Scan.previous]
    have ih := ih last history
    simp only [Scan.previous, Witness.at]
    generalize p.eval last history = a at ih
    rcases a with (_ | _) | _ <;> simp_all
  | once window p ih =>
    have h := Scan.since_computes (p := fun _ _ => .ok true) (Dp := fun _ => True) (Sp := fun _ => True)
      (by simp) ih (e :: history)
    simp only [Formula.eval, Defined, Sat, reaches_iff, Witness.within]
    generalize Scan.since _ _ _ = witness at h
    cases witness <;> simp_all
  | since window p q hp hq =>
    have h := Scan.since_computes hp hq (e :: history)
    simp only [Formula.eval, Defined, Sat, reaches_iff, Witness.within]
    generalize Scan.since _ _ _ = witness at h
    cases witness
    · exact ⟨h.1, h.2 _⟩
    · exact h
  | scope mine theirs p ih =>
    simp only [Formula.eval, Defined, Sat, List.head?_cons, List.tail_cons, Option.some.injEq, exists_eq_left']
    rcases mine e with key | _
    case error => simp
    have h := Scan.project_computes theirs key history
    have ih := ih e (keyed theirs key history)
    simp only [Check.ok_bind, Check.ok.injEq, exists_eq_left']
    generalize Scan.project theirs key history = projected at h
    rcases projected with _ | _
    case error => exact fun defined => h defined.1
    obtain ⟨keys, rfl⟩ := h
    rwa [eq_true keys, true_and]
  | onceOther mine theirs =>
    simp only [Formula.eval, Defined, Sat, List.head?_cons, List.tail_cons, Option.some.injEq, exists_eq_left']
    rcases mine e with key | _
    · simpa using Scan.hasOther_computes theirs key history
    · simp
  | atMost window weight limit =>
    have h := Scan.total_computes weight (window.start e.time) history
    simp only [Formula.eval, Defined, Sat, List.head?_cons, List.tail_cons, Option.some.injEq, exists_eq_left',
      inWindow_iff, List.forall_mem_cons, List.map_cons, List.sum_cons]
    generalize Scan.total _ _ _ = total at h
    cases total <;> cases weight e <;> cases limit e <;> simp_all [Int.add_comm]

end LeanGuard
