import Policies.Tau2.Airline.Repairs

/-! # Airline: the rules of booking. Those on flights and passengers hold for a change too. -/

open LeanGuard

namespace Policies.Tau2.Airline

def withFlights : List Text := ["book_reservation", "update_reservation_flights"]

/-- The call's flights and payments, where it has them, can be read. -/
def readEntries (e : Event) : Check Unit := do
  let _ : Option (List Leg) ← e.arg? "flights"
  let _ : Option (List Payment) ← e.arg? "payment_methods"

/-- The rules on flights and payments apply only then. -/
def legible (e : Event) : Check Bool := .ok (readEntries e).isOk

def entryDetails : Rule :=
  require "airline.entry_details" (on := withFlights)
    (clause := "Domain basics, Book flight: a flight has a number and a date, and a payment a method and an amount.")
    (category := .invalid) (fix := .argument)
    (condition := holds legible)
    (hint := fun e => return match readEntries e with | .error reason => reason | .ok _ => "")

def full (e : Event) : Check (List Leg) := do
  let (cabin, needed) := (← cabin e, ← travellers e)
  let onSale := (← bought e).filter (·.status == "available")
  return (← onSale.filterM fun flight => return (← flight.seats cabin) < (needed : Int)).map (·.leg)

/-- The call does more than change the cabin of the flights that are held. -/
def setsFlights (e : Event) : Check Bool :=
  if isBooking e then return true else return (← legs e) != (← reservation e).legs

/-- The flights pass through the origin or the destination more often than the trip needs, or than it did
before. They then make another trip under the same name, such as a one-way trip that goes there and back. -/
def doublesBack (e : Event) : Check Bool := do
  let (trip, flights) := (← trip e, ← itinerary e)
  let held ← if isBooking e then pure [] else (·.flights) <$> reservation e
  let more (visits : Flight → Bool) : Bool := max 1 (held.countP visits) < flights.countP visits
  return more (·.origin == trip.origin) || more (·.destination == trip.destination)

def flightRules : List Rule := [
  require "airline.flight_on_sale" (on := withFlights)
    (clause := "Domain basics: only a flight whose status is available can be booked.")
    (category := .state) (fix := .argument)
    (condition := holds allOnSale)
    (hint := fun e => return s!"not on sale: {listed (← notOnSale e) "and"}"),

  require "airline.seats" (on := withFlights)
    (clause := "Domain basics, Book flight: everyone needs a seat in the one cabin, on every flight.")
    (category := .state) (fix := .argument)
    (condition := holds fun e => return (← full e).isEmpty)
    (hint := fun e => return s!"fewer than {← travellers e} {← cabin e} seats are left on {listed (← full e) "and"}"),

  require "airline.route" (on := withFlights)
    (when := fun e => return (← itinerary e).length == (← legs e).length && (← setsFlights e))
    (clause := "Book flight, Change flights: the flights serve the trip's origin, destination and type, \
      which never change.")
    (category := .state) (fix := .argument)
    (condition := holds fun e => return (← trip e).servedBy (← itinerary e) && !(← doublesBack e))
    (hint := fun e => do
      let route := (← itinerary e).map fun flight => s!"{flight.origin}-{flight.destination}"
      return s!"the trip is {← trip e}, but the flights are {listed route "and"}; list all of it, once and in order")]

/-- The passengers who lack a name or a date of birth. -/
def undescribed (e : Event) : Check (List Value) := do
  let today ← e.fact "today"
  return (← passengers e).filter fun person =>
    let field (name : Text) : Text := (person.get name).getD ""
    !(isName (field "first_name") && isName (field "last_name") && isBirthday today (field "dob"))

def passengerRules : List Rule := [
  require "airline.passenger_limit" (on := ["book_reservation"])
    (clause := "Book flight: a reservation has one to five passengers.")
    (category := .state) (fix := .argument)
    (condition := holds fun e => return 1 ≤ (← travellers e) && (← travellers e) ≤ 5)
    (hint := fun e => return s!"a reservation has one to five passengers, not {← travellers e}"),

  require "airline.passenger_details" (on := ["book_reservation", "update_reservation_passengers"])
    (clause := "Book flight: collect each passenger's first name, last name and date of birth.")
    (category := .invalid) (fix := .argument)
    (condition := holds fun e => return (← undescribed e).isEmpty)
    (hint := fun e => return s!"a real first_name, last_name and dob (YYYY-MM-DD) are needed of \
      {listed (← undescribed e) "and"}; ask the user for what is not known")]

def foreign (e : Event) : Check (List Text) := do
  let own ← methodIds e
  return ((← payments e).map (·.id)).filter (!own.contains ·)

/-- The kinds of method that the booking uses too often, each with its limit. A card that is charged twice is
still one card, but a certificate is gone after its first use. -/
def overused (e : Event) : Check (List (Text × Nat)) := do
  let (profile, paid) := (← methods e, (← payments e).map (·.id))
  return mixLimits.filter fun (kind, limit) =>
    let used := paid.filter fun id => profile.any fun source => source.id == id && source.kind == kind
    limit < (if kind == "certificate" then used else used.eraseDups).length

/-- The methods that the booking would overdraw, each with what it takes from them, in cents. -/
def overdrawn (e : Event) : Check (List (Text × Int)) := do
  let paid ← payments e
  return (← methods e).filterMap fun source =>
    let taken := 100 * ((paid.filter (·.id == source.id)).map (·.amount)).sum
    if source.covers taken then none else some (source.id, taken)

def total (e : Event) : Check Int := return ((← payments e).map (·.amount)).sum

def bookingRules : List Rule := [
  require "airline.booking_methods" (on := ["book_reservation"])
    (clause := "Book flight: every payment method is in the user's profile already.")
    (category := .authorization) (fix := .argument)
    (condition := holds fun e => return (← foreign e).isEmpty)
    (hint := fun e => return s!"{← customer e} can pay with {listed (← methodIds e)}, not {listed (← foreign e)}"),

  require "airline.payment_mix" (on := ["book_reservation"])
    (clause := "Book flight: at most one certificate, one credit card and three gift cards.")
    (category := .state) (fix := .argument)
    (condition := holds fun e => return (← overused e).isEmpty)
    (hint := fun e => return s!"a booking can use at most \
      {listed ((← overused e).map fun (kind, limit) => s!"{limit} of kind {kind}") "and"}"),

  require "airline.booking_balance" (on := ["book_reservation"])
    (clause := "Book flight: a gift card or certificate pays no more than it holds.")
    (category := .state) (fix := .argument)
    (condition := holds fun e => return (← overdrawn e).isEmpty)
    (hint := fun e => return listed (← (← overdrawn e).mapM fun (id, taken) => shortfall e id taken) "and"),

  require "airline.booking_total" (on := ["book_reservation"]) (when := allOnSale)
    (clause := "Book flight: the payments add up to the fares, $50 an extra bag and $30 a head for insurance.")
    (category := .state) (fix := .argument)
    (condition := holds fun e => return (← payments e).all (0 ≤ ·.amount) && (← total e) == (← bookingPrice e))
    (hint := fun e => return s!"the booking costs ${← bookingPrice e}, of which ${← fare e} is fares; the \
      payments must add up to that, and are {listed ((← payments e).map (s!"${·.amount}")) "and"}"),

  require "airline.booking_bags" (on := ["book_reservation"])
    (clause := "Book flight: charge exactly the bags over the free allowance.")
    (category := .state) (fix := .argument)
    (condition := holds fun e => return 0 ≤ (← bags e) && (← paidBags e) == (← extraBags e))
    (hint := fun e => return s!"{← freeBags e} bags are free on this booking, so {← extraBags e} of \
      {← bags e} are charged, not {← paidBags e}")]

end Policies.Tau2.Airline
