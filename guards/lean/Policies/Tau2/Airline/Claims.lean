import Policies.Tau2.Airline.Facts

/-! # Airline: what a disrupted reservation could be compensated with -/

open LeanGuard

namespace Policies.Tau2.Airline

inductive Disruption where
  | cancelled | delayed

def Disruption.status : Disruption → Text
  | .cancelled => "cancelled"
  | .delayed => "delayed"

/-- Dollars for each passenger. -/
def Disruption.rate : Disruption → Nat
  | .cancelled => 100
  | .delayed => 50

structure Claim where
  reservation : Text
  disruption : Disruption
  amount : Nat
  /-- The user is a silver or gold member, is insured, or flies business. -/
  eligible : Bool

/-- The claim, if any, that a reservation of the event's customer gives rise to. -/
def claim? (e : Event) (disruption : Disruption) (r : Reservation) : Check (Option Claim) := do
  if !r.has disruption.status then return none
  let eligible := (← membership e) != "regular" || r.insured || r.cabin == "business"
  return some { reservation := r.id, disruption, amount := disruption.rate * r.passengers, eligible }

/-- The claims of these kinds that the customer's reservations give rise to now. -/
def claims (e : Event) (kinds : List Disruption := [.cancelled, .delayed]) : Check (List Claim) := do
  let held : List Reservation ← e.fact "reservations"
  kinds.flatMapM fun kind => held.filterMapM (claim? e kind)

def eligibleClaims (e : Event) : Check (List Claim) := return (← claims e).filter (·.eligible)

/-- Which claims count for a certificate: those that pass `test` and, if `exact`, are for its amount. -/
structure Sought where
  test : Claim → Bool := fun _ => true
  exact : Bool := false

def Sought.key (sought : Sought) (e : Event) (amount : Int) : Check Value :=
  return .list [← customer e, if sought.exact then .int amount else .null]

/-- One of the customer's reservations now has such a claim. -/
def standing (kind : Disruption) (sought : Sought) : Formula := holds fun e => do
  let amount : Int ← e.arg "amount"
  return (← claims e [kind]).any fun claim => sought.test claim && (!sought.exact || claim.amount == amount)

/-- One of these tools has succeeded on a reservation of the customer's that had such a claim at the time. -/
def atCallOf (tools : List Text) (kind : Disruption) (sought : Sought) : Formula :=
  .scope (fun e => do sought.key e (← e.arg "amount"))
    (fun e => do
      if e.kind != .success || !tools.contains e.tool then return none
      ((← claim? e kind (← reservation e)).filter sought.test).mapM (sought.key e ·.amount))
    (ONCE succeeded tools)

/-- There is such a claim now, or there was one until the flights were changed. -/
def arisen (kind : Disruption) (sought : Sought) : Formula :=
  standing kind sought OR atCallOf ["update_reservation_flights"] kind sought

def anyClaim (sought : Sought) : Formula := arisen .cancelled sought OR arisen .delayed sought

def eligible : Sought := { test := (·.eligible) }

/-- Such a claim can be paid: a flight was cancelled, or was delayed and the booking changed or cancelled. -/
def payable (sought : Sought) : Formula :=
  arisen .cancelled sought OR atCallOf ["update_reservation_flights", "cancel_reservation"] .delayed sought

end Policies.Tau2.Airline
