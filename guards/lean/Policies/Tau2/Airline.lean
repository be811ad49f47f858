import Policies.Tau2.Airline.Booking
import Policies.Tau2.Airline.Changes
import Policies.Tau2.Airline.Compensation

/-! # Airline: the rules on who is served and what comes first, and the whole policy -/

open LeanGuard

namespace Policies.Tau2.Airline

def updates : List Text := "book_reservation" :: changes
def writes : List Text := "cancel_reservation" :: "send_certificate" :: updates

/-- The English lists the updates that need a yes. The paper asks it for the other two writes as well. -/
def needingConsent : Reading → List Text
  | .faithful => updates
  | .paper => writes

/-- The agent has seen the reservation. A booking and a change show all of it, but the paper counts neither. -/
def reservationSeen : Reading → Formula
  | .faithful =>
    seen ("get_reservation_details" :: changes) (theirs := ofCall reservationId .null) (mine := reservationId) OR
      seen ["book_reservation"] (theirs := (·.result.get "reservation_id")) (mine := reservationId)
  | .paper => seen ["get_reservation_details"] (theirs := reservationId) (mine := reservationId)

def knownRecord : Rule :=
  require "airline.known_record" (on := writes)
    (clause := "Book flight, Modify flight, Cancel flight: obtain the id of a user or reservation that exists.")
    (category := .invalid) (fix := .earlierStep ["get_user_details"])
    (condition := holds onRecord)
    (hint := fun e => return s!"there is no record {e.resource}; ask the user for their id, and find their \
      reservations in their profile")

/-- The customer of a write that the policy admitted. -/
def served (e : Event) : Check (Option Value) :=
  bif e.kind == .dispatch && e.origin == .guarded && writes.contains e.tool then some <$> customer e else .ok none

/-- Reading another profile satisfies `airline.own_account`. It does not satisfy this rule. -/
def oneUser : Rule :=
  forbid "airline.one_user" (on := writes)
    (clause := "Book flight, Modify flight, Cancel flight: the user gives their own user id, and has only one.")
    (category := .authorization)
    (condition := .onceOther customer served)
    (hint := fun e => return s!"this conversation has acted for {← e.other}, and {e.resource} is not theirs")

def identityRules (reading : Reading) : List Rule := [
  require "airline.user_id_given" (on := writes)
    (clause := "Book flight, Modify flight, Cancel flight: the user gives their own user id.")
    (category := .authorization) (fix := .consent)
    (condition := holds fun e => return (← e.answer gaveUserId) == "yes")
    (hint := fun e => return s!"the user has not given the user id that {e.resource} belongs to; ask for theirs"),

  require "airline.own_account" (on := writes)
    (clause := "Book flight, Modify flight, Cancel flight: act for the user whose id was obtained.")
    (category := .authorization) (fix := .none)
    (condition := NOT seenOther ["get_user_details"] customer customer OR seenCustomer ["get_user_details"])
    (hint := fun e => return s!"this conversation is with {← e.other}, and {e.resource} is not theirs"),

  oneUser,

  require "airline.reservation_seen" (on := ["update_reservation_flights", "cancel_reservation"])
    (clause := "Change flights, Cancel flight: the API checks no rule, so make sure of them before calling it.")
    (category := .temporal) (fix := .earlierStep ["get_reservation_details"])
    (condition := reservationSeen reading)
    (hint := fun e => return s!"reservation {e.resource} has not been read in this conversation"),

  requireConsent "airline.consent" (on := needingConsent reading)
    (clause := "Opening: give the details of a booking or a change, and get an explicit yes.")]

def policy (reading : Reading) : Policy where
  name := "airline/" ++ reading.name
  tools := tools
  rules :=
    [permit "airline.tools" (on := .every) (clause := "Opening: the agent may use the airline tools."), knownRecord] ++
    whenever onRecord (identityRules reading ++ entryDetails :: passengerRules ++
      whenever legible (flightRules ++ bookingRules ++ changeRules) ++ cancelRules ++ compensationRules)

end Policies.Tau2.Airline
