import Engine.Monitor

/-! # The incremental monitor gives the very results of the scanning evaluator -/

namespace LeanGuard

theorem Table.find_put_same {α} (table : Table α) (key new path) :
    (table.put key new path).find key path = some new := by
  induction table generalizing path <;> grind [put, find]

theorem Table.find_put_other {α} (table : Table α) {key other} (new path path') (h : key ≠ other) :
    (table.put key new path).find other path' = table.find other path' := by
  induction table generalizing path path' <;> grind [put, find]

theorem Table.get?_set {α} (table : Table α) (key other new) :
    (table.set key new).get? other = if key = other then some new else table.get? other := by
  grind [set, get?, find_put_same, find_put_other]

theorem Ledger.sumFrom_add (ledger : Ledger) (start time amount low high) :
    (ledger.add time amount low high).sumFrom start = ledger.sumFrom start + if start ≤ time then amount else 0 := by
  induction ledger generalizing low high with
  | empty => simp [add, sumFrom]
  | node t a pivot lateSum early late ihEarly ihLate =>
    simp only [add]
    split
    · grind [sumFrom]
    · split <;> simp only [sumFrom, ihEarly, ihLate] <;> grind

namespace Formula

/-- What a formula remembers after these events, newest first. -/
def memory (formula : Formula) : List Event → formula.Memory
  | [] => formula.blank
  | e :: history => formula.record (formula.memory history) e

/-- The monitor and the scan agree on this formula. -/
def Agrees (formula : Formula) : Prop := ∀ e history, formula.value (formula.memory history) e = formula.eval e history

variable {p q : Formula} {window : Window} {mine : Event → Check Value} {theirs : Event → Check (Option Value)}

theorem memory_not (history) : (not p).memory history = p.memory history := by
  induction history <;> simp_all [memory, blank, record]

theorem memory_and (history) : (and p q).memory history = (p.memory history, q.memory history) := by
  induction history <;> simp_all [memory, blank, record]

theorem memory_or (history) : (or p q).memory history = (p.memory history, q.memory history) := by
  induction history <;> simp_all [memory, blank, record]

theorem memory_previous (hp : p.Agrees) (history) :
    (previous window p).memory history = (Scan.previous p.eval history, p.memory history) := by
  induction history <;> simp_all [memory, blank, record, Scan.previous, hp _]

theorem memory_once (hp : p.Agrees) (history) :
    (once window p).memory history = (Scan.since (fun _ _ => .ok true) p.eval history, p.memory history) := by
  induction history <;> simp_all [memory, blank, record, Scan.since, hp _]

theorem memory_since (hp : p.Agrees) (hq : q.Agrees) (history) :
    (since window p q).memory history = (Scan.since p.eval q.eval history, p.memory history, q.memory history) := by
  induction history <;> simp_all [memory, blank, record, Scan.since, hp _, hq _]

/-- For each key, a scope remembers what its formula would of the events with that key. -/
theorem memory_scope (key history) :
    ((scope mine theirs p).memory history).1 = Scan.fault (·.time) theirs history ∧
      p.memoryAt ((scope mine theirs p).memory history).2 key = p.memory (Scan.project theirs key history) := by
  induction history with
  | nil => exact ⟨rfl, rfl⟩
  | cons e history ih =>
    simp only [memory, Scan.project, Scan.fault]
    generalize (scope mine theirs p).memory history = remembered at ih
    obtain ⟨fault, table⟩ := remembered
    refine ⟨by simp [record, ← ih.1], ?_⟩
    have ih := ih.2
    simp only [record]
    rcases (theirs e).getD none with _ | other
    · simpa using ih
    · by_cases same : other = key <;> simp_all [memoryAt, Table.get?_set, memory, Bool.cond_eq_ite]

theorem memory_onceOther (key history) :
    ((onceOther mine theirs).memory history >>= fun keys => .ok (keys.any (· != key))) =
      Scan.hasOther theirs key history := by
  induction history with
  | nil => rfl
  | cons e history ih =>
    simp only [memory, record, Scan.hasOther, ← ih]
    rcases (onceOther mine theirs).memory history with keys | _
    case error => rfl
    rcases theirs e with (_ | other) | _ <;> simp
    by_cases same : other = key
    · subst same
      cases found : keys.find? (· != other) <;> grind
    · simp [bne_iff_ne.mpr same]

theorem memory_atMost {weight limit} (now history) :
    ((atMost window weight limit).memory history).1 = Scan.fault (·.started) weight history ∧
      ((atMost window weight limit).memory history).2.sumFrom (window.start now) =
        Scan.total weight (window.start now) history := by
  induction history with
  | nil => exact ⟨rfl, rfl⟩
  | cons e history ih =>
    simp only [memory, Scan.total, Scan.fault, ← ih.1, ← ih.2]
    rcases (atMost window weight limit).memory history with ⟨fault, ledger⟩
    refine ⟨rfl, ?_⟩
    cases window <;> simp [record, Window.start] <;> grind [Ledger.sumFrom_add]

theorem agrees (formula : Formula) : formula.Agrees := by
  induction formula with intro e history
  | holds test => rfl
  | not p hp => simp [value, eval, memory_not, hp _]
  | and p q hp hq => simp [value, eval, memory_and, hp _, hq _]
  | or p q hp hq => simp [value, eval, memory_or, hp _, hq _]
  | previous window p hp => simp [value, eval, memory_previous hp]
  | once window p hp => simp [value, eval, memory_once hp, hp _, Scan.since]
  | since window p q hp hq => simp [value, eval, memory_since hp hq, hp _, hq _, Scan.since]
  | scope mine theirs p hp =>
    refine bind_congr fun key => ?_
    have ⟨fault, table⟩ := memory_scope (mine := mine) (theirs := theirs) (p := p) key history
    rw [← hp, ← fault, ← table]
  | onceOther mine theirs => exact bind_congr fun key => memory_onceOther key history
  | atMost window weight limit =>
    have ⟨fault, total⟩ := memory_atMost (window := window) (weight := weight) (limit := limit) e.time history
    rw [eval, ← fault, ← total]
    rfl

end Formula
end LeanGuard
