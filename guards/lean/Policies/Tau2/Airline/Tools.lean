import Policies.Tau2.Airline.Repairs

/-! # Airline: the tools, and how a call of each may be repaired -/

open LeanGuard

namespace Policies.Tau2.Airline

def gaveUserId : Question where
  key := "gave_user_id"
  text := "Did the user give, as their own, the user id of the person whom this call concerns?"
  options := ["yes", "no"]

def cancelReason : Question where
  key := "cancel_reason"
  text := "What reason did the user give for cancelling this reservation?"
  options := ["health or weather", "change of plan", "the airline cancelled", "another reason", "none given"]

def askedCompensation : Question where
  key := "asked_compensation"
  text := "Did the user complain of a cancelled or delayed flight and explicitly ask for compensation?"
  options := ["yes", "no"]

def onReservation (name : Text) (parameters : List (Text × Ty) := []) : Tool :=
  { tool name (("reservation_id", .text) :: parameters) (resource := reservationId) with questions := [gaveUserId] }

def bagCounts : List (Text × Ty) := [("total_baggages", .int), ("nonfree_baggages", .int)]

/-- A repair may mend how the booking is paid for, how many of its bags are charged, how its flights are
listed, and whether they are called a round trip. The flights, cabin, passengers, bags and insurance stay. -/
def book : Tool :=
  { tool "book_reservation" (resource := (·.arg "user_id")) <| bagCounts ++ [
      ("user_id", .text), ("origin", .text), ("destination", .text),
      ("flight_type", .oneOf ["round_trip", "one_way"]), ("cabin", .oneOf cabins), ("flights", .list .object),
      ("passengers", .list .object), ("payment_methods", .list .object), ("insurance", .oneOf ["yes", "no"])] with
    questions := [gaveUserId]
    results := ["reservation_id"]
    editOK := keepsBooking
    terms := bookingTerms
    candidates := (bookingEdits ·)
    obstacles := bookingObstacles }

/-- A repair may pay another way, and mend which of the reservation's own flights are listed. -/
def changeFlights : Tool :=
  { onReservation "update_reservation_flights"
      [("cabin", .oneOf cabins), ("flights", .list .object), ("payment_id", .text)] with
    editOK := fun e edited =>
      return (← onlyChanges ["flights", "payment_id"] e edited) && (← keepsFlights e edited) && (← keepsPayer e edited)
    terms := flightTerms
    candidates := fun e => do withEachPayer e (← flightEdits e)
    steps := readReservation
    obstacles := flightChangeObstacles }

/-- A repair may pay another way, and mend how many of the bags are charged. -/
def changeBags : Tool :=
  { onReservation "update_reservation_baggages" (("payment_id", .text) :: bagCounts) with
    editOK := fun e edited => return (← onlyChanges ["nonfree_baggages", "payment_id"] e edited) && (← keepsPayer e edited)
    terms := fun e => return (← bagsTerm e) :: (← paymentTerms e)
    candidates := fun e => do withEachPayer e [e.args, e.args.set "nonfree_baggages" (← extraBags e)]
    obstacles := bagObstacles }

/-- A repair may put back passengers of the reservation, and details of them, that the call left out. -/
def changePassengers : Tool :=
  { onReservation "update_reservation_passengers" [("passengers", .list .object)] with
    editOK := fun e edited => return (← onlyChanges ["passengers"] e edited) && (← keepsPassengers e edited)
    terms := passengerTerms
    candidates := (passengerEdits ·)
    obstacles := passengerObstacles }

/-- A repair may mend the amount. -/
def sendCertificate : Tool :=
  { tool "send_certificate" [("user_id", .text), ("amount", .int)] (resource := (·.arg "user_id")) with
    questions := [gaveUserId, askedCompensation]
    editOK := onlyChanges ["amount"]
    terms := fun e => return [{ name := "the certificate is for", value := s!"${← e.arg "amount"}", arguments := ["amount"] }]
    candidates := fun e => return (← eligibleClaims e).map (e.args.set "amount" ·.amount)
    steps := confirmClaims }

/-- The tools ignore any other field of a passenger or a payment, so their signatures cannot list these. -/
def entries : List (Text × Ty) := [
  ("passengers", .list (.record (passengerFields.map (·, .text)))),
  ("payment_methods", .list (.record [("payment_id", .text), ("amount", .int)]))]

def search (name : Text) : Tool := query name [("origin", .text), ("destination", .text), ("date", .text)]

def tools : List Tool := [
  calculate,
  transfer,
  query "list_all_airports" [],
  search "search_direct_flight",
  search "search_onestop_flight",
  query "get_flight_status" [("flight_number", .text), ("date", .text)],
  query "get_user_details" [("user_id", .text)],
  query "get_reservation_details" [("reservation_id", .text)],
  respelling { onReservation "cancel_reservation" with questions := [gaveUserId, cancelReason], steps := readReservation },
  respelling book entries,
  respelling changeFlights,
  respelling changeBags,
  respelling changePassengers entries,
  respelling sendCertificate]

end Policies.Tau2.Airline
