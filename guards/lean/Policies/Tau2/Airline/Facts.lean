import Policies.Tau2.Common

/-! # Airline: the arguments and facts of a call. Money is in whole dollars. -/

open LeanGuard

namespace Policies.Tau2.Airline

/-- A flight on a date, as a call names it. -/
structure Leg where
  number : Text
  date : Text
  deriving BEq

instance : FromValue Leg := ⟨fun v => return { number := ← v.get "flight_number", date := ← v.get "date" }⟩
instance : ToValue Leg := ⟨fun leg => .object [("flight_number", .text leg.number), ("date", .text leg.date)]⟩
instance : ToString Leg := ⟨fun leg => s!"{leg.number} on {leg.date}"⟩

/-- A leg as the database has it. `record` also holds what was paid for it, or its prices and seats. -/
structure Flight where
  leg : Leg
  origin : Text
  destination : Text
  status : Text
  record : Value

instance : FromValue Flight where
  fromValue v := return {
    leg := ← fromValue v, origin := ← v.get "origin", destination := ← v.get "destination",
    status := ← v.get "status", record := v }

def Flight.paid (flight : Flight) : Check Nat := flight.record.get "price"
def Flight.price (flight : Flight) (cabin : Text) : Check Nat := do Value.get (← flight.record.get "prices") cabin
def Flight.seats (flight : Flight) (cabin : Text) : Check Int := do Value.get (← flight.record.get "seats") cabin

structure Trip where
  origin : Text
  destination : Text
  round : Bool

instance : ToString Trip where
  toString trip := s!"{if trip.round then "a round trip" else "one way"} from {trip.origin} to {trip.destination}"

/-- The flights leave the origin and reach the destination, each from where the last one landed. Those of a
round trip end at the origin. -/
def Trip.servedBy (trip : Trip) (flights : List Flight) : Bool :=
  let (departures, arrivals) := (flights.map (·.origin), flights.map (·.destination))
  arrivals.contains trip.destination &&
    trip.origin :: arrivals == departures ++ [if trip.round then trip.origin else trip.destination]

structure Reservation where
  id : Text
  trip : Trip
  cabin : Text
  flights : List Flight
  passengers : Nat
  ageSeconds : Int
  bags : Int
  paidBags : Int
  insured : Bool
  cancelled : Bool

instance : FromValue Reservation where
  fromValue v := return {
    id := ← v.get "id"
    trip := ⟨← v.get "origin", ← v.get "destination", (← v.get "trip" : Text) == "round_trip"⟩
    cabin := ← v.get "cabin"
    flights := ← v.get "flights"
    passengers := ← v.get "passengers"
    ageSeconds := ← v.get "age_seconds"
    bags := ← v.get "bags"
    paidBags := ← v.get "paid_bags"
    insured := (← v.get "insurance" : Text) == "yes"
    cancelled := (← v.get "status" : Value) == "cancelled" }

def Reservation.legs (r : Reservation) : List Leg := r.flights.map (·.leg)
def Reservation.has (r : Reservation) (status : Text) : Bool := r.flights.any (·.status == status)

def Reservation.flown (r : Reservation) : List Leg :=
  (r.flights.filter fun flight => flight.status == "flying" || flight.status == "landed").map (·.leg)

structure Payment where
  id : Text
  amount : Int

instance : FromValue Payment := ⟨fun v => return { id := ← v.get "payment_id", amount := ← v.get "amount" }⟩
instance : ToValue Payment := ⟨fun p => .object [("payment_id", .text p.id), ("amount", .int p.amount)]⟩

def reservationId (e : Event) : Check Value := e.arg "reservation_id"
def cabin (e : Event) : Check Text := e.arg "cabin"
def legs (e : Event) : Check (List Leg) := e.arg "flights"
def passengers (e : Event) : Check (List Value) := e.arg "passengers"
def payments (e : Event) : Check (List Payment) := e.arg "payment_methods"
def method (e : Event) : Check Text := e.arg "payment_id"
def bags (e : Event) : Check Int := e.arg "total_baggages"
def paidBags (e : Event) : Check Int := e.arg "nonfree_baggages"

def membership (e : Event) : Check Text := e.fact "membership"
def reservation (e : Event) : Check Reservation := e.fact "reservation"

/-- The flights that the call names or the reservation holds, as far as they exist. -/
def schedule (e : Event) : Check (List Flight) := e.fact "schedule"

def isBooking (e : Event) : Bool := e.tool == "book_reservation"

def travellers (e : Event) : Check Nat :=
  if isBooking e then return (← passengers e).length else return (← reservation e).passengers

/-- The trip that a booking states, or that the reservation is for. -/
def trip (e : Event) : Check Trip := do
  if isBooking e then
    return ⟨← e.arg "origin", ← e.arg "destination", (← e.arg "flight_type" : Text) == "round_trip"⟩
  else return (← reservation e).trip

/-- The call's flights, as far as they exist. -/
def itinerary (e : Event) : Check (List Flight) := do
  let schedule ← schedule e
  return (← legs e).filterMap fun leg => schedule.find? (·.leg == leg)

/-- The reservation's flights that stay as they are, at the price that was paid. -/
def kept (e : Event) : Check (List Flight) := do
  if isBooking e then return []
  let (r, legs) := (← reservation e, ← legs e)
  let sameCabin := r.cabin == (← cabin e)
  return if sameCabin then r.flights.filter (legs.contains ·.leg) else []

/-- The call's flights on which seats would be bought. -/
def bought (e : Event) : Check (List Flight) := do
  let kept ← kept e
  return (← itinerary e).filter fun flight => !kept.any (·.leg == flight.leg)

/-- The call's legs that do not exist, or that it would buy and are not on sale. -/
def notOnSale (e : Event) : Check (List Leg) := do
  let usable := (← kept e) ++ (← schedule e).filter (·.status == "available")
  return (← legs e).filter fun leg => !usable.any (·.leg == leg)

def allOnSale (e : Event) : Check Bool := return (← notOnSale e).isEmpty

/-- The fare of the call's itinerary for everyone. -/
def fare (e : Event) : Check Nat := do
  let cabin ← cabin e
  let each := (← (← bought e).mapM (·.price cabin)) ++ (← (← kept e).mapM (·.paid))
  return each.sum * (← travellers e)

def bookingPrice (e : Event) : Check Int := do
  let insurance : Int := if (← e.arg "insurance" : Text) == "yes" then 30 else 0
  return (← fare e) + insurance * (← travellers e) + 50 * (← paidBags e)

/-- What a change of flights or bags costs. A refund is negative. -/
def changePrice (e : Event) : Check Int := do
  let r ← reservation e
  if e.tool == "update_reservation_baggages" then return 50 * max 0 ((← paidBags e) - r.paidBags)
  return (← fare e) - ((← r.flights.mapM (·.paid)).sum * r.passengers : Nat)

/-- The position of a name on a scale, from 0. -/
def rank (scale : List Text) (name : Text) : Check Nat :=
  if scale.contains name then .ok (scale.idxOf name) else .error s!"{name} is not {listed scale}"

def cabins : List Text := ["basic_economy", "economy", "business"]

/-- Each step up in cabin or in membership gives each passenger one more free bag. -/
def freeBags (e : Event) : Check Nat := do
  let cabin ← if isBooking e then cabin e else (·.cabin) <$> reservation e
  return ((← rank cabins cabin) + (← rank ["regular", "silver", "gold"] (← membership e))) * (← travellers e)

/-- How many of the call's bags are over the allowance. -/
def extraBags (e : Event) : Check Int := return max 0 ((← bags e) - (← freeBags e))

end Policies.Tau2.Airline
