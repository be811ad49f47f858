import Language.Formula

/-! # What a formula means: LTL on finite traces

A trace is the request followed by its history, newest first. Read in that order, `PREVIOUS` is strong next,
`ONCE` is finally and `SINCE` is until. This file knows nothing of the evaluators. -/

namespace LeanGuard

abbrev Trace := List Event

/-- `time` is no more than the window's length before `now`. -/
def InWindow (window : Window) (now time : Nat) : Prop := ∀ length ∈ window, now ≤ time + length

instance (window : Window) (now time : Nat) : Decidable (InWindow window now time) :=
  Option.decidableForallMem _

/-- The trace has a position `i`, and it lies in the window that ends at the trace's head. -/
def Reaches (window : Window) (trace : Trace) (i : Nat) : Prop :=
  ∃ now e, trace[0]? = some now ∧ trace[i]? = some e ∧ InWindow window now.time e.time

/-- The events that have this key. -/
def keyed (theirs : Event → Check (Option Value)) (key : Value) (history : List Event) : List Event :=
  history.filter fun e => theirs e = .ok (some key)

/-- The formula is true at the head of the trace. -/
def Sat : Formula → Trace → Prop
  | .holds test, trace => ∃ e, trace.head? = some e ∧ test e = .ok true
  | .not p, trace => ¬ Sat p trace
  | .and p q, trace => Sat p trace ∧ Sat q trace
  | .or p q, trace => Sat p trace ∨ Sat q trace
  | .previous window p, trace => Reaches window trace 1 ∧ Sat p (trace.drop 1)
  | .once window p, trace => ∃ i, Reaches window trace i ∧ Sat p (trace.drop i)
  | .since window p q, trace => ∃ i, Reaches window trace i ∧ Sat q (trace.drop i) ∧ ∀ j < i, Sat p (trace.drop j)
  | .scope mine theirs p, trace =>
    ∃ e, trace.head? = some e ∧ ∃ key, mine e = .ok key ∧ Sat p (e :: keyed theirs key trace.tail)
  | .onceOther mine theirs, trace =>
    ∃ e, trace.head? = some e ∧ ∃ key, mine e = .ok key ∧
      ∃ earlier ∈ trace.tail, ∃ other, theirs earlier = .ok (some other) ∧ other ≠ key
  | .atMost window weight limit, trace =>
    ∃ e, trace.head? = some e ∧ ∃ bound, limit e = .ok bound ∧
      ((e :: trace.tail.filter (InWindow window e.time ·.started)).map (weight · |>.getD 0)).sum ≤ bound

/-- All the data that the formula reads is there and well formed. Every operand counts, whatever the
others say, so that no connective can hide an error. An operator reads back to the oldest event in its window,
so an error leaves the window with its event. An event whose key cannot be read might have any key, so it counts
for as long as the scope's formula can look back. -/
def Defined : Formula → Trace → Prop
  | .holds test, trace => ∃ e, trace.head? = some e ∧ (test e).isOk
  | .not p, trace => Defined p trace
  | .and p q, trace | .or p q, trace => Defined p trace ∧ Defined q trace
  | .previous window p, trace => Reaches window trace 1 → Defined p (trace.drop 1)
  | .once window p, trace => ∀ i, Reaches window trace i → ∀ j ≤ i, Defined p (trace.drop j)
  | .since window p q, trace =>
    ∀ i, Reaches window trace i → ∀ j ≤ i, Defined p (trace.drop j) ∧ Defined q (trace.drop j)
  | .scope mine theirs p, trace =>
    ∃ e, trace.head? = some e ∧
      (∀ earlier ∈ trace.tail, InWindow p.horizon e.time earlier.time → (theirs earlier).isOk) ∧
      ∃ key, mine e = .ok key ∧ Defined p (e :: keyed theirs key trace.tail)
  | .onceOther mine theirs, trace =>
    ∃ e, trace.head? = some e ∧ (mine e).isOk ∧ ∀ earlier ∈ trace.tail, (theirs earlier).isOk
  | .atMost window weight limit, trace =>
    ∃ e, trace.head? = some e ∧ (limit e).isOk ∧ (weight e).isOk ∧
      ∀ earlier ∈ trace.tail, InWindow window e.time earlier.started → (weight earlier).isOk

end LeanGuard
