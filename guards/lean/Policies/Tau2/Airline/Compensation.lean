import Policies.Tau2.Airline.Tools

/-! # Airline: the rules of compensation. Each of the first four presumes the one before it. -/

open LeanGuard

namespace Policies.Tau2.Airline

def disruptedStatus (e : Event) : Check Bool := return ["cancelled", "delayed"].contains (← e.fact "status" : Value)

def compensationRules : List Rule := [
  require "airline.compensation_grounds" (on := ["send_certificate"])
    (clause := "Compensation: only for a cancelled or delayed flight.")
    (category := .forbidden) (fix := .none)
    (condition := anyClaim {})
    (hint := fun e => return s!"no reservation of {e.resource} has a cancelled or delayed flight"),

  require "airline.compensation_eligible" (on := ["send_certificate"])
    (clause := "Compensation: only for silver and gold members, the insured, and those who fly business.")
    (category := .state) (fix := .none)
    (condition := NOT anyClaim {} OR anyClaim eligible)
    (hint := fun e => return s!"{e.resource} is a regular member, and no disrupted reservation of theirs is \
      insured or in business"),

  require "airline.compensation_after_change" (on := ["send_certificate"])
    (clause := "Compensation: for a delay, only after the reservation has been changed or cancelled.")
    (category := .temporal) (fix := .earlierStep ["update_reservation_flights", "cancel_reservation"])
    (condition := NOT anyClaim eligible OR payable eligible)
    (hint := fun e => return s!"the delay in {listed ((← eligibleClaims e).map (·.reservation))} is \
      compensated only if the user wants that reservation changed or cancelled, and once it is"),

  require "airline.compensation_amount" (on := ["send_certificate"])
    (clause := "Compensation: $100 a passenger for a cancelled flight, and $50 for a delayed one.")
    (category := .state) (fix := .argument)
    (condition := NOT payable eligible OR payable { eligible with exact := true })
    (hint := fun e => do
      let due := (← eligibleClaims e).map fun claim =>
        s!"${claim.amount} for the {claim.disruption.status} flight of {claim.reservation}"
      return s!"${← e.arg "amount"} is not $100 a passenger for a cancelled flight, or $50 for a delayed one \
        whose reservation was then changed or cancelled; claims now: {listed due}"),

  require "airline.compensation_once" (on := ["send_certificate"])
    (clause := "Compensation: one certificate for each disruption.")
    (category := .temporal) (fix := .none)
    (condition := quota ["send_certificate"] (fun e => return max 1 (← eligibleClaims e).length) (per := customer))
    (hint := fun e => return s!"{e.resource} has had a certificate for each disrupted reservation already"),

  require "airline.compensation_reservation_read" (on := ["send_certificate"])
    (clause := "Compensation: confirm the facts first, in the reservation.")
    (category := .temporal) (fix := .earlierStep ["get_reservation_details"])
    (condition := NOT anyClaim eligible OR atCallOf ["get_reservation_details"] .cancelled eligible OR
      atCallOf ["get_reservation_details"] .delayed eligible)
    (hint := fun e => return s!"no disrupted reservation of {e.resource} that qualifies has been read"),

  require "airline.compensation_status_read" (on := ["send_certificate"])
    (clause := "Compensation: confirm the facts first, in the flight's status.")
    (category := .temporal) (fix := .earlierStep ["get_flight_status"])
    (condition := NOT anyClaim eligible OR ONCE happened .success ["get_flight_status"] disruptedStatus)
    (hint := fun e => return s!"no flight of {e.resource} has been confirmed as cancelled or delayed"),

  require "airline.compensation_asked" (on := ["send_certificate"])
    (clause := "Compensation: never offer it unless the user explicitly asks.")
    (category := .authorization) (fix := .none)
    (condition := holds fun e => return (← e.answer askedCompensation) == "yes")
    (hint := fun e => return s!"{e.resource} has not asked for compensation")]

end Policies.Tau2.Airline
