import Policies.Tau2.Airline.Tools

/-! # Airline: the rules of compensation

A certificate names no reservation, so it is matched with a claim by its amount. -/

open LeanGuard

namespace Policies.Tau2.Airline

/-- The reservation of the claim at this place has been read. -/
def reservationRead (claims : Event → Check (List Claim)) (place : Nat) : Formula :=
  seenAt ["get_reservation_details"] reservationId fun e => return (← claims e)[place]?.map (.text ·.reservation)

/-- The flight whose status a call asks for. -/
def askedFlight (e : Event) : Check Value := toValue <$> (fromValue e.args : Check Leg)

/-- The status of a disrupted flight of the claim at this place has been read. -/
def statusRead (claims : Event → Check (List Claim)) (place : Nat) : Formula :=
  atSomePlace fun leg => seenAt ["get_flight_status"] askedFlight fun e =>
    return ((← claims e)[place]?.bind (·.flights[leg]?)).map toValue

def customerAndAmount (e : Event) : Check Value := return .list [← customer e, ← e.arg "amount"]

/-- The customer's certificates of this amount, this one included, are at most so many. -/
def certificates (limit : Event → Check Nat) : Formula := quota ["send_certificate"] limit (per := customerAndAmount)

/-- The customer has a claim for each certificate, in all and of this amount. -/
def claimsRemain : Formula :=
  certificates (fun e => return max 1 (← ofAmount eligibleClaims e).length) AND
    quota ["send_certificate"] (fun e => return max 1 (← eligibleClaims e).length) (per := customer)

/-- There is a confirmed claim for each certificate of this amount: `found` so far, and those at these places. -/
def confirmedForEach (found : Nat) : List Nat → Formula
  | [] => certificates (upTo found)
  | place :: rest =>
    (reservationRead payable place AND statusRead payable place) AND confirmedForEach (found + 1) rest OR
      confirmedForEach found rest

def has (claims : Event → Check (List Claim)) (e : Event) : Check Bool := return !(← claims e).isEmpty

def compensationGrounds : Rule :=
  require "airline.compensation_grounds" (on := ["send_certificate"])
    (clause := "Compensation: only for a cancelled or delayed flight.")
    (category := .forbidden) (fix := .none)
    (condition := holds (has claims))
    (hint := fun e => return s!"no reservation of {e.resource} has a cancelled or delayed flight")

def compensationEligible : Rule :=
  require "airline.compensation_eligible" (on := ["send_certificate"]) (when := has claims)
    (clause := "Compensation: only for silver and gold members, the insured, and those who fly business.")
    (category := .state) (fix := .none)
    (condition := holds (has eligibleClaims))
    (hint := fun e => return s!"{e.resource} is a regular member, and no disrupted reservation of theirs is \
      insured or in business")

def compensationAfterChange : Rule :=
  require "airline.compensation_after_change" (on := ["send_certificate"]) (when := has eligibleClaims)
    (clause := "Compensation: for a delay, only after the reservation has been changed or cancelled.")
    (category := .temporal) (fix := .earlierStep ["update_reservation_flights", "cancel_reservation"])
    (condition := holds (has dueClaims))
    (hint := fun e => return s!"the delay in {listed ((← eligibleClaims e).map (·.reservation))} is \
      compensated only if the user wants other flights or a cancellation, and once that is done; if they keep \
      the reservation as it is, nothing is due")

def compensationAmount : Rule :=
  require "airline.compensation_amount" (on := ["send_certificate"]) (when := has dueClaims)
    (clause := "Compensation: $100 a passenger for a cancelled flight, and $50 for a delayed one.")
    (category := .state) (fix := .argument)
    (condition := holds (has payable))
    (hint := fun e => return s!"${← e.arg "amount"} is not $100 a passenger for a cancelled flight, or $50 for a \
      delayed one whose reservation was then changed or cancelled; claims now: {listed (← dueClaims e)}")

def compensationOnce : Rule :=
  require "airline.compensation_once" (on := ["send_certificate"])
    (clause := "Compensation: one certificate for each disruption.")
    (category := .temporal) (fix := .none)
    (condition := claimsRemain)
    (hint := fun e => return s!"{e.resource} has been compensated already for each disruption that this \
      certificate could be for")

def compensationReservationRead : Rule :=
  require "airline.compensation_reservation_read" (on := ["send_certificate"]) (when := has atIssue)
    (clause := "Compensation: confirm the facts first, in the reservation.")
    (category := .temporal) (fix := .earlierStep ["get_reservation_details"])
    (condition := atSomePlace (reservationRead atIssue))
    (hint := fun e => return s!"reservation {listed ((← atIssue e).map (·.reservation)).eraseDups} of \
      {e.resource} has not been read")

def compensationStatusRead : Rule :=
  require "airline.compensation_status_read" (on := ["send_certificate"]) (when := has atIssue)
    (clause := "Compensation: confirm the facts first, in the flight's status.")
    (category := .temporal) (fix := .earlierStep ["get_flight_status"])
    (condition := atSomePlace (statusRead atIssue))
    (hint := fun e => return s!"the status of {e.resource}'s flight {listed ((← atIssue e).flatMap (·.flights))} \
      has not been read")

/-- The three rules before this one could each be met by another claim. It speaks only when they are met. -/
def compensationOwnClaim : Rule :=
  require "airline.compensation_own_claim" (on := ["send_certificate"]) (when := has payable)
    (clause := "Compensation: each certificate is for a disruption of its own, whose facts were confirmed.")
    (category := .temporal) (fix := .earlierStep ["get_reservation_details", "get_flight_status"])
    (condition := confirmedForEach 0 places OR
      NOT (claimsRemain AND atSomePlace (reservationRead atIssue) AND atSomePlace (statusRead atIssue)))
    (hint := fun e => return s!"no claim that is due and unpaid has had both its reservation and its flight's \
      status read; due in all, paid or not: {listed (← payable e) "and"}")

def compensationRules : List Rule := [
  compensationGrounds,
  compensationEligible,
  compensationAfterChange,
  compensationAmount,
  compensationOnce,
  compensationReservationRead,
  compensationStatusRead,
  compensationOwnClaim,

  require "airline.compensation_asked" (on := ["send_certificate"])
    (clause := "Compensation: never offer it unless the user explicitly asks.")
    (category := .authorization) (fix := .none)
    (condition := holds fun e => return (← e.answer askedCompensation) == "yes")
    (hint := fun e => return s!"{e.resource} has not asked for compensation")]

end Policies.Tau2.Airline
