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

/-- A reservation as it is now, and as it was before this conversation changed its flights. -/
structure Booking where
  now : Reservation
  was : Reservation

instance : FromValue Booking where
  fromValue v := do
    let now ← fromValue v
    return { now, was := (← v.get? "was").getD now }

/-- It is cancelled or has other flights. A change that changed nothing, or has been undone, is none. -/
def Booking.changed (booking : Booking) : Bool := booking.now.cancelled || !booking.now.legs.isPerm booking.was.legs

structure Claim where
  reservation : Text
  disruption : Disruption
  /-- The reservation's flights that were disrupted in this way. -/
  flights : List Leg
  amount : Nat
  /-- The user is a silver or gold member, is insured, or flies business. -/
  eligible : Bool
  /-- A flight was cancelled, or was delayed and the reservation has been changed or cancelled. -/
  due : Bool

instance : ToString Claim where
  toString claim := s!"${claim.amount} for the {claim.disruption.status} flight of {claim.reservation}"

/-- A claim rests on the reservation as it was, so that no change makes, doubles or ends one. -/
def Booking.claim? (booking : Booking) (membership : Text) (disruption : Disruption) : Option Claim :=
  let r := booking.was
  if !r.has disruption.status then none else some {
    reservation := r.id
    disruption
    flights := (r.flights.filter (·.status == disruption.status)).map (·.leg)
    amount := disruption.rate * r.passengers
    eligible := membership != "regular" || r.insured || r.cabin == "business"
    due := disruption matches .cancelled || booking.changed }

def bookings (e : Event) : Check (List Booking) := e.fact "reservations"

/-- The claims that the customer's reservations give rise to. -/
def claims (e : Event) : Check (List Claim) := do
  let (held, membership) := (← bookings e, ← membership e)
  return [Disruption.cancelled, .delayed].flatMap fun kind => held.filterMap (·.claim? membership kind)

def eligibleClaims (e : Event) : Check (List Claim) := return (← claims e).filter (·.eligible)

def dueClaims (e : Event) : Check (List Claim) := return (← eligibleClaims e).filter (·.due)

/-- Those of these claims that are for the certificate's amount. -/
def ofAmount (claims : Event → Check (List Claim)) (e : Event) : Check (List Claim) := do
  let amount : Int ← e.arg "amount"
  return (← claims e).filter (·.amount == amount)

/-- The claims that the certificate could pay. -/
def payable : Event → Check (List Claim) := ofAmount dueClaims

/-- The claims whose facts matter to the certificate: those that it could pay or, failing any, all that qualify. -/
def atIssue (e : Event) : Check (List Claim) := do
  let payable ← payable e
  if payable.isEmpty then eligibleClaims e else return payable

end Policies.Tau2.Airline
