/-! # Sums over a window of time, at a cost that does not grow with the number of entries -/

namespace LeanGuard

/-- Amounts by time. Entries from `pivot` on are in `late`, and add up to `lateSum`. -/
inductive Ledger where
  | empty
  | node (time : Nat) (amount : Int) (pivot : Nat) (lateSum : Int) (early late : Ledger)

namespace Ledger

/-- The sum of the amounts entered at `start` or later. -/
def sumFrom (start : Nat) : Ledger → Int
  | empty => 0
  | node time amount pivot lateSum early late =>
    (if start ≤ time then amount else 0) +
      if start ≤ pivot then lateSum + early.sumFrom start else late.sumFrom start

/-- Pivots halve the range from `low` to `high`, so no path is longer than 48 nodes while times stay in
that range, which is 8,900 years. Only speed depends on it. -/
def add (ledger : Ledger) (time : Nat) (amount : Int) (low := 0) (high := 2 ^ 48) : Ledger :=
  match ledger with
  | empty => node time amount ((low + high) / 2) 0 empty empty
  | node t a pivot lateSum early late =>
    if t = time then node t (a + amount) pivot lateSum early late
    else if pivot ≤ time then node t a pivot (lateSum + amount) early (late.add time amount pivot high)
    else node t a pivot lateSum (early.add time amount low pivot) late

end Ledger
end LeanGuard
