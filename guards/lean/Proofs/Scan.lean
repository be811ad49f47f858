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

theorem Fault.note_clear {α} (older : Fault) (time start : Nat) (check : Check α) :
    ((older.note time check).raise start).isOk ↔ (older.raise start).isOk ∧ (start ≤ time → check.isOk) := by
  cases check <;> rcases older with _ | ⟨t, r⟩ <;> simp [Fault.note, Fault.raise] <;> grind

namespace Scan

theorem fault_computes {α} (date) (read : Event → Check α) (start history) :
    Computes ((fault date read history).raise start) (∀ e ∈ history, start ≤ date e → (read e).isOk) fun _ => True := by
  have clear : ((fault date read history).raise start).isOk ↔ ∀ e ∈ history, start ≤ date e → (read e).isOk := by
    induction history with
    | nil => simp [fault, Fault.raise]
    | cons e history ih => rw [fault, Fault.note_clear, ih, List.forall_mem_cons, and_comm]
  rw [← clear]
  cases (fault date read history).raise start <;> simp

theorem project_eq (theirs key history) : project theirs key history = keyed theirs key history := by
  induction history with
  | nil => rfl
  | cons e history ih =>
    simp only [project, keyed, List.filter_cons, ih]
    cases theirs e <;> simp [Bool.cond_eq_ite]

theorem hasOther_computes (theirs key history) :
    Computes (hasOther theirs key history) (∀ e ∈ history, (theirs e).isOk)
      (· = true ↔ ∃ e ∈ history, ∃ other, theirs e = .ok (some other) ∧ other ≠ key) := by
  induction history with
  | nil => simp [hasOther]
  | cons e history ih =>
    simp only [hasOther, List.mem_cons, forall_eq_or_imp, exists_eq_or_imp]
    generalize hasOther theirs key history = older at ih
    cases older <;> cases theirs e <;> simp_all [Option.any_eq_true]

theorem total_eq (weight start history) :
    total weight start history = ((history.filter (start ≤ ·.started)).map (weight · |>.getD 0)).sum := by
  induction history with
  | nil => rfl
  | cons e history ih => by_cases h : start ≤ e.started <;> simp [total, ih, h, Int.add_comm]

theorem exists_position {P : Nat → Prop} : (∃ i, P i) ↔ P 0 ∨ ∃ i, P (i + 1) :=
  Nat.or_exists_add_one.symm

/-- The trace has an event at position `i`, from `start` or later. -/
def From (start : Nat) (trace : Trace) (i : Nat) : Prop := ∃ x, trace[i]? = some x ∧ start ≤ x.time

@[simp] theorem from_nil {start i} : ¬ From start [] i := by simp [From]
@[simp] theorem from_zero {start e history} : From start (e :: history) 0 ↔ start ≤ e.time := by simp [From]
@[simp] theorem from_succ {start e history i} : From start (e :: history) (i + 1) ↔ From start history i := by
  simp [From]

theorem since_latest (p q start trace) : start ≤ (since p q trace).latest ↔ start = 0 ∨ ∃ i, From start trace i := by
  induction trace with
  | nil => simp [since]
  | cons e history ih =>
    rw [exists_position]
    simp only [since, Witness.since, from_zero, from_succ]
    generalize (∃ i, From start history i) = reached at ih
    grind

/-- A fault is raised just when a position that is read has an error. If none has, the witness is the time of the
latest position at which `q` holds, with `p` at every newer one. -/
theorem since_invariant {p q : Event → List Event → Check Bool} {Dp Dq Sp Sq : Trace → Prop}
    (hp : ∀ e history, Computes (p e history) (Dp (e :: history)) (· = true ↔ Sp (e :: history)))
    (hq : ∀ e history, Computes (q e history) (Dq (e :: history)) (· = true ↔ Sq (e :: history))) (start trace) :
    (((since p q trace).fault.raise start).isOk ↔
      ∀ i, From start trace i → ∀ j ≤ i, Dp (trace.drop j) ∧ Dq (trace.drop j)) ∧
    (((since p q trace).fault.raise start).isOk → ((since p q trace).time.any start.ble ↔
      ∃ i, From start trace i ∧ Sq (trace.drop i) ∧ ∀ j < i, Sp (trace.drop j))) := by
  induction trace with
  | nil => simp [since, Fault.raise]
  | cons e history ih =>
    have hp := hp e history
    have hq := hq e history
    have latest := since_latest p q start history
    have read : (∀ i, From start (e :: history) i → ∀ j ≤ i, Dp ((e :: history).drop j) ∧ Dq ((e :: history).drop j)) ↔
        (∀ i, From start history i → ∀ j ≤ i, Dp (history.drop j) ∧ Dq (history.drop j)) ∧
          ((start ≤ e.time ∨ ∃ i, From start history i) → Dp (e :: history) ∧ Dq (e :: history)) := by
      constructor
      · refine fun all => ⟨fun i reach j le => all (i + 1) (from_succ.mpr reach) (j + 1) (by omega), ?_⟩
        rintro (reach | ⟨i, reach⟩)
        · exact all 0 (from_zero.mpr reach) 0 (by omega)
        · exact all (i + 1) (from_succ.mpr reach) 0 (by omega)
      · rintro ⟨older, head⟩ (_ | i) reach (_ | j) le
        · exact head (.inl (from_zero.mp reach))
        · omega
        · exact head (.inr ⟨i, from_succ.mp reach⟩)
        · exact older i (from_succ.mp reach) j (by omega)
    have holds : (∃ i, From start (e :: history) i ∧ Sq ((e :: history).drop i) ∧ ∀ j < i, Sp ((e :: history).drop j)) ↔
        start ≤ e.time ∧ Sq (e :: history) ∨
          Sp (e :: history) ∧ ∃ i, From start history i ∧ Sq (history.drop i) ∧ ∀ j < i, Sp (history.drop j) := by
      rw [exists_position]
      simp only [Nat.forall_lt_succ_left, from_succ]
      refine or_congr (by simp) ⟨?_, ?_⟩
      · exact fun ⟨i, reach, q, p, ps⟩ => ⟨p, i, reach, q, ps⟩
      · exact fun ⟨p, i, reach, q, ps⟩ => ⟨i, reach, q, p, ps⟩
    have reached : (∃ i, From start history i ∧ Sq (history.drop i) ∧ ∀ j < i, Sp (history.drop j)) →
        ∃ i, From start history i := fun ⟨i, reach, _⟩ => ⟨i, reach⟩
    rw [read, holds, ← ih.1]
    have ih := ih.2
    simp only [since, Witness.since, Fault.note_clear]
    clear read holds
    generalize (∃ i, From start history i ∧ Sq (history.drop i) ∧ ∀ j < i, Sp (history.drop j)) = held at ih reached
    generalize (∃ i, From start history i) = any at latest reached
    generalize p e history = a, q e history = b, (since p q history).time = time at hp hq ih
    rcases a with (_ | _) | _ <;> rcases b with (_ | _) | _ <;> cases time <;> simp at hp hq ih ⊢ <;> grind

theorem since_computes {p q : Event → List Event → Check Bool} {Dp Dq Sp Sq : Trace → Prop}
    (hp : ∀ e history, Computes (p e history) (Dp (e :: history)) (· = true ↔ Sp (e :: history)))
    (hq : ∀ e history, Computes (q e history) (Dq (e :: history)) (· = true ↔ Sq (e :: history))) (window e history) :
    Computes ((since p q (e :: history)).within window e.time)
      (∀ i, Reaches window (e :: history) i → ∀ j ≤ i, Dp ((e :: history).drop j) ∧ Dq ((e :: history).drop j))
      (· = true ↔ ∃ i, Reaches window (e :: history) i ∧ Sq ((e :: history).drop i) ∧
        ∀ j < i, Sp ((e :: history).drop j)) := by
  have ⟨defined, sat⟩ := since_invariant hp hq (window.start e.time) (e :: history)
  simp only [Witness.within, reaches_iff]
  generalize Fault.raise _ _ = raised at defined sat
  cases raised
  · exact ⟨defined.mp rfl, sat rfl⟩
  · exact fun all => nomatch defined.mpr all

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
    simp only [Formula.eval, Defined, Sat, reaches_iff]
    rcases history with _ | ⟨last, history⟩
    · simp [Scan.previous, Last.within]
    by_cases reach : window.start e.time ≤ last.time
    · simpa [Scan.previous, Last.within, reach] using ih last history
    · simp [Scan.previous, Last.within, reach]
  | once window p ih =>
    simpa [Formula.eval, Defined, Sat] using Scan.since_computes (p := fun _ _ => .ok true) (Dp := fun _ => True)
      (Sp := fun _ => True) (by simp) ih window e history
  | since window p q hp hq => exact Scan.since_computes hp hq window e history
  | scope mine theirs p ih =>
    simp only [Formula.eval, Defined, Sat, List.head?_cons, List.tail_cons, Option.some.injEq, exists_eq_left',
      inWindow_iff, Scan.project_eq]
    rcases mine e with key | _
    case error => simp
    have h := Scan.fault_computes (·.time) theirs (p.horizon.start e.time) history
    have ih := ih e (keyed theirs key history)
    simp only [Check.ok_bind, Check.ok.injEq, exists_eq_left']
    generalize Fault.raise _ _ = raised at h
    cases raised
    case error => exact fun defined => h defined.1
    rwa [eq_true h.1, true_and]
  | onceOther mine theirs =>
    simp only [Formula.eval, Defined, Sat, List.head?_cons, List.tail_cons, Option.some.injEq, exists_eq_left']
    rcases mine e with key | _
    · simpa using Scan.hasOther_computes theirs key history
    · simp
  | atMost window weight limit =>
    have h := Scan.fault_computes (·.started) weight (window.start e.time) history
    simp only [Formula.eval, Defined, Sat, List.head?_cons, List.tail_cons, Option.some.injEq, exists_eq_left',
      inWindow_iff, List.map_cons, List.sum_cons, Scan.total_eq]
    generalize Fault.raise _ _ = raised at h
    cases raised <;> cases weight e <;> cases limit e <;> simp_all [Int.add_comm]

end LeanGuard
