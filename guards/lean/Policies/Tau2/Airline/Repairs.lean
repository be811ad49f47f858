import Policies.Tau2.Airline.Claims
import Policies.Tau2.Airline.Terms

/-! # Airline: the edits and steps that repairs try, and the requests that none can satisfy -/

open LeanGuard

namespace Policies.Tau2.Airline

/-- Spreads a price over methods, each paying all that it can in its turn. -/
def spread (price : Int) (sources : List Method) : List Payment :=
  sources.foldl (init := []) fun paid source =>
    let due : Int := price - (paid.map (·.amount)).sum
    let amount : Int := source.balance.elim due fun cents => min due (cents / 100)
    if amount > 0 then paid ++ [⟨source.id, amount⟩] else paid

/-- Ways to pay for a booking with as many of its named methods as it may use: stored value up to its stated share
or in full, and a card for the rest. If they cannot pay, the fewest others make up what they lack. -/
def waysToPay (e : Event) : Check (List (List Payment)) := do
  let (profile, price, named, shares) := (← methods e, ← bookingPrice e, ← namedMethods e, ← shares e)
  let stated (part : List (Text × Option Int)) : Int := (part.map (·.2.getD price)).sum
  -- What is left of a certificate is lost, so it pays for a rise in price before any card does.
  let share (source : Method) :=
    if source.kind == "certificate" && stated shares < price then source
    else { source with balance := source.balance.map (min (100 * stated (shares.filter (·.1 == source.id)))) }
  let widest := let all := mixes named; all.filter fun mix => all.all (·.length ≤ mix.length)
  let pays (mix : List Method) := unpaidBy mix price == 0
  if widest.any pays then
    let ways := widest.flatMap fun mix => [mix.map share, mix]
    return (ways.filter pays).map (spread price)
  let has (mix : List Method) (source : Method) := mix.any (·.id == source.id)
  let helped := (mixes profile).filter fun mix => pays mix && widest.any (·.all (has mix))
  return (helped.filter fun mix => helped.all (mix.length ≤ ·.length)).map fun mix =>
    let (own, others) := mix.partition (has named)
    spread price (own ++ others)

def inDateOrder (legs : List Leg) : Bool := (legs.zip legs.tail).all fun (a, b) => a.date ≤ b.date

/-- The call with each of its flights listed once and in the order of travel, if they have such an order. -/
def inTravelOrder (e : Event) : Check Event := do
  let (origin, flights, asked) := ((← trip e).origin, ← itinerary e, ← legs e)
  let route := flights.foldl (init := []) fun (route : List Flight) _ =>
    let here := route.getLast?.elim origin (·.destination)
    let onward := flights.filter fun flight => flight.origin == here && !route.any (·.leg == flight.leg)
    route ++ (onward.find? fun flight => onward.all (flight.leg.date ≤ ·.leg.date)).toList
  let ordered := route.map (·.leg)
  let better := ordered != asked && sameLegs ordered asked && inDateOrder ordered
  return if better then { e with args := e.args.set "flights" ordered } else e

/-- The booking with its flights in order, the type of trip that they make, and the right bags charged. -/
def tidied (e : Event) : Check Event := do
  let e ← inTravelOrder e
  let (stated, flights) := (← trip e, ← itinerary e)
  let round := if stated.servedBy flights then stated.round else !stated.round
  let type : Text := if round then "round_trip" else "one_way"
  return { e with args := (e.args.set "flight_type" type).set "nonfree_baggages" (← extraBags e) }

def bookingEdits (e : Event) : Check (List Value) := do
  let e ← tidied e
  return e.args :: (← waysToPay e).map (e.args.set "payment_methods")

def withEachPayer := withEachMethod "payment_id"

/-- The call's flights, or else its new ones between the first and the last of the reservation's. -/
def flightEdits (e : Event) : Check (List Value) := do
  let e ← inTravelOrder e
  let (r, asked, schedule) := (← reservation e, ← legs e, ← schedule e)
  let serves (legs : List Leg) := r.trip.servedBy (legs.filterMap fun leg => schedule.find? (·.leg == leg))
  if ← leavesBasicEconomy e then return [e.args.set "flights" r.legs]
  if serves asked then return [e.args]
  let (new, counts) := (← newLegs e, List.range (r.legs.length + 1))
  let spliced := counts.flatMap fun first => (counts.drop first).map fun last =>
    r.legs.take first ++ new ++ r.legs.drop last
  return (spliced.filter fun legs => inDateOrder legs && serves legs).map (e.args.set "flights")

/-- A shared date of birth counts most, and a shared last name least. -/
def resemblance (a b : Value) : Nat :=
  ["dob", "first_name", "last_name"].foldl (init := 0) fun score field =>
    2 * score + ((a.get field).getD .null == (b.get field).getD Value.null).toNat

/-- A person, with whatever the call does not say of them taken from the passenger whom they replace. -/
def completed (person replaced : Value) : Value :=
  passengerFields.foldl (init := person) fun person field =>
    if (person.get field : Check Value).isOk then person else person.set field ((replaced.get field).getD Value.null)

/-- The reservation's passengers, each listed person in the place of one whom they most resemble. A call that
lists nobody new is a request to remove passengers, and has no edit. -/
def passengerEdits (e : Event) : Check (List Value) := do
  let (asked, held) := (← passengers e, (← e.fact "passengers" : List Value))
  if asked.length > held.length then return []
  let merged := asked.foldl (init := [held]) fun lists person => (List.take 32 ·) <| lists.flatMap fun current =>
    let closest := (current.map (resemblance person)).foldl max 1
    (current.zipIdx.filter (resemblance person ·.1 == closest)).map fun (_, i) => current.modify i (completed person)
  return (merged.filter (· != held)).map (e.args.set "passengers")

/-! ## Steps -/

def readReservation (e : Denied) : Check (List Tool.Step) :=
  return [← readOf e "get_reservation_details" [("reservation_id", ← reservationId e)] ["customer", "membership", "reservation"]]

/-- The reads that confirm each claim that is due. -/
def confirmClaims (e : Denied) : Check (List Tool.Step) := do
  let held : List Value ← e.fact "reservations"
  let steps ← (← dueClaims e).flatMapM fun claim => do
    let read ← readOf e "get_reservation_details" [("reservation_id", .text claim.reservation)] ["customer", "membership"]
    let record := (held.find? fun r => (r.get "id").getD Value.null == .text claim.reservation).map (·.without ["was"])
    return { read with facts := read.facts.set "reservation" record } :: claim.flights.map fun leg =>
      { tool := "get_flight_status", args := toValue leg, facts := .object [("status", .text claim.disruption.status)] }
  return steps.eraseDups

/-! ## Obstacles. One about seats or money is known only if the flights are the ones that were meant. -/

def flightObstacles : List Tool.Obstacle := [
  { rule := "airline.flight_on_sale", reason := "a flight that was asked for is not on sale", when := (wholeTrip ·) },
  { rule := "airline.seats", reason := "a flight that was asked for has too few seats", when := (wholeTrip ·) }]

def bookingObstacles : List Tool.Obstacle :=
  { rule := "airline.passenger_limit", reason := "one reservation cannot hold more than five passengers"
    when := fun e => return 5 < (← travellers e) } :: flightObstacles ++
  ["airline.booking_methods", "airline.payment_mix", "airline.booking_balance", "airline.booking_total"].map fun rule =>
    { rule, reason := "no payment methods of the user's that one booking may combine can pay for it"
      when := fun e => do
        let price ← bookingPrice (← tidied e)
        return (← wholeTrip e) && (mixes (← methods e)).all (0 < unpaidBy · price) }

/-- No method can pay for the change, whose price `least` gives if it is known. -/
def unaffordable (least : Event → Check (Option Int)) : List Tool.Obstacle :=
  ["airline.change_method", "airline.change_balance"].map fun rule =>
    { rule, reason := "the user has no gift card or credit card that can pay for this change"
      when := fun e => do
        let profile ← methods e
        return (← least e).any fun price => !profile.any (paysChange price) }

def flightChangeObstacles : List Tool.Obstacle :=
  { rule := "airline.basic_economy", reason := "the flights of a basic economy reservation cannot change"
    when := fun e => return !(← leavesBasicEconomy e) && !(← newLegs e).isEmpty && (← fitsReservation e) } ::
  flightObstacles ++ unaffordable fun e => do if ← wholeTrip e then some <$> changePrice e else return none

def bagObstacles : List Tool.Obstacle :=
  { rule := "airline.bags_kept", reason := "bags cannot be removed" } :: unaffordable fun e => do
    let r ← reservation e
    return some (50 * max 0 (min ((← extraBags e) - r.paidBags) ((← bags e) - r.bags)))

def passengerObstacles : List Tool.Obstacle := [
  { rule := "airline.passenger_count", reason := "passengers cannot be added or removed"
    when := fun e => do
      let (asked, held) := (← passengers e, (← e.fact "passengers" : List Value))
      return held.length < asked.length || asked.all held.contains }]

end Policies.Tau2.Airline
