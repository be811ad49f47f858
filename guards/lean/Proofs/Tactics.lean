import Policies.Example
import Tactic.Repair

/-! # `guard_repair?` and `guard_solve` at work. Each `#guard_msgs` checks the repair that was found. -/

open LeanGuard Policies.Example

namespace Policies.Example.Tactics

/-- A call by a customer who has one card and owns the invoice. -/
def call (id : Nat) (tool : Text) (args : List (Text × Value)) : Event :=
  policy.locate {
    id, tool, args := .object args
    facts := .object [("owner", "ada"), ("cards", .list ["visa"]), ("disputed", .bool false), ("frozen", .bool false)] }

def payment (id : Nat) (invoice : Text) (amount : Nat) : Event :=
  call id "pay" [("invoice", .text invoice), ("amount", .int amount), ("card", "visa")]

/-- Of the day's 100, 60 is spent. -/
def history : List Event :=
  [call 3 "read_invoice" [("invoice", "b")], payment 2 "a" 60, call 1 "read_invoice" [("invoice", "a")],
    call 0 "log_in" [("customer", "ada")]].flatMap fun e => [{ e with kind := .success }, { e with kind := .dispatch }]

theorem seventy_is_denied : ¬ Repairs policy history (payment 4 "b" 70) (payment 4 "b" 70).args := by guard_solve

/--
info: Try this:
  [apply] exact ⟨.obj [("amount", .int 40), ("card", .text "visa"), ("invoice", .text "b")], by guard_solve⟩
-/
#guard_msgs in
theorem seventy_becomes_forty : ∃ args, Repairs policy history (payment 4 "b" 70) args := by guard_repair?

-- No edit helps while the invoice is unread.
/-- error: guard_repair?: none of the 3 candidates is a repair -/
#guard_msgs in
example : ∃ args, Repairs policy (history.drop 2) (payment 4 "b" 70) args := by guard_repair?

/-! ## With variables -/

def spend (amount : Nat) : Event := { tool := "spend", args := .obj [("amount", .int amount)] }

def budget : Formula := .atMost none (·.arg "amount") fun _ => .ok 100

/-- What the quota means after one earlier payment. -/
@[guard_rule] theorem budget_iff (spent amount : Nat) :
    budget.eval (spend amount) [spend spent] = .ok true ↔ spent + amount ≤ 100 := by
  have reads (n : Nat) : (spend n).arg "amount" = Check.ok (n : Int) := rfl
  simp [budget, Formula.eval, Scan.total, Scan.fault, Fault.note, Fault.raise, reads, Window.start]
  omega

/--
info: Try this:
  [apply] exact ⟨100 - spent, by guard_solve⟩
-/
#guard_msgs in
theorem the_rest_of_the_budget (spent wanted : Nat) (room : spent < 100) (over : 100 < spent + wanted) :
    ∃ amount, (0 < amount ∧ amount ≤ wanted) ∧ budget.eval (spend amount) [spend spent] = .ok true := by
  guard_repair?

/--
info: Try this:
  [apply] exact ⟨40, by guard_solve⟩
-/
#guard_msgs in
example : ∃ amount, amount ≤ 70 ∧ 60 + amount ≤ 100 := by guard_repair?

/--
info: Try this:
  [apply] exact ⟨30, by omega⟩
-/
#guard_msgs in
example : ∃ amount, 60 + amount ≤ 100 := by guard_repair? [70, 50, 30] using omega

end Policies.Example.Tactics
