import Policies.Tau2.Common

/-! # Telecom: the arguments and facts of a call -/

open LeanGuard

namespace Policies.Tau2.Telecom

structure Bill where
  id : Text
  status : Text

instance : FromValue Bill := ⟨fun v => return { id := ← v.get "id", status := ← v.get "status" }⟩

structure Line where
  id : Text
  status : Text
  contractEnd : Option Text

instance : FromValue Line where
  fromValue v := return { id := ← v.get "id", status := ← v.get "status", contractEnd := ← v.get "contract_end" }

def lineId (e : Event) : Check Value := e.arg "line_id"
def billId (e : Event) : Check Value := e.arg "bill_id"
def gigabytes (e : Event) : Check Number := e.arg "gb_amount"

def bills (e : Event) : Check (List Bill) := e.fact "bills"
def lines (e : Event) : Check (List Line) := e.fact "lines"

def billsThatAre (statuses : List Text) (e : Event) : Check (List Text) :=
  return ((← bills e).filter (statuses.contains ·.status)).map (·.id)

def overdue := billsThatAre ["Overdue"]
def awaited := billsThatAre ["Awaiting Payment"]

/-- A payment request changes an overdue bill's status, but does not pay it. -/
def unpaid := billsThatAre ["Overdue", "Awaiting Payment"]

def ownsLine (e : Event) : Check Bool := return (← lines e).any (·.id == (← e.arg "line_id"))

def line (e : Event) : Check Line := do
  let id : Text ← e.arg "line_id"
  let some line := (← lines e).find? (·.id == id) | .error s!"the customer has no line {id}"
  return line

def contractEnded (e : Event) : Check Bool := do
  let today : Text ← e.fact "today"
  return (← line e).contractEnd.any (· < today)

/-- Quotas count whole units, so data is counted in millionths of a gigabyte, rounded up. -/
def inUnits (amount : Number) : Nat :=
  let nearest := amount.scaled 6
  (if Number.mk nearest 6 < amount then nearest + 1 else nearest).toNat

def ofUnits (units : Nat) : Number := (Number.mk units 6).trim

end Policies.Tau2.Telecom
