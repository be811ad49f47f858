import Policies.Tau2.Airline.Facts

/-! # Airline: the edits that repairs try, best first -/

open LeanGuard

namespace Policies.Tau2.Airline

/-- How many methods of each kind one booking may use. -/
def mixLimits : List (Text × Nat) := [("certificate", 1), ("gift_card", 3), ("credit_card", 1)]

/-- Spreads a price over methods, as many as a booking may use: stored value first and a card for the rest. -/
def spread (price : Int) (sources : List Method) : List Payment :=
  let distinct := sources.eraseDupsBy (·.id == ·.id)
  let usable := mixLimits.flatMap fun (kind, limit) => (distinct.filter (·.kind == kind)).take limit
  usable.foldl (init := []) fun paid source =>
    let due : Int := price - (paid.map (·.amount)).sum
    let amount : Int := source.balance.elim due fun cents => min due (cents / 100)
    if amount > 0 then paid ++ [⟨source.id, amount⟩] else paid

/-- Ways to pay for a booking: as the call does; with its shares of stored value and its card for the rest;
with its methods in full; and then with the help of a card, of gift cards, or of all that the profile has.
A method that is named with no amount is to pay all that it can. -/
def waysToPay (e : Event) : Check (List (List Payment)) := do
  let (profile, price) := (← methods e, ← bookingPrice e)
  let asked : List Payment ← (← e.arg "payment_methods" : List Value).mapM fun entry =>
    return ⟨← entry.get "payment_id", (← entry.get? "amount").getD price⟩
  let meant := asked.filterMap fun p => (meantBy p.id profile).head?.map (·, 100 * p.amount)
  let named := meant.map (·.1)
  let shares := meant.map fun (source, share) => { source with balance := source.balance.map (min share) }
  let richest := profile.foldr (init := []) fun source sorted =>
    let (more, less) := sorted.partition fun other : Method => source.balance.getD 0 < other.balance.getD 0
    more ++ source :: less
  let ofKind (kind : Text) := richest.filter (·.kind == kind)
  let plans := [shares, named, named ++ ofKind "credit_card", named ++ ofKind "gift_card", named ++ richest, richest]
  return asked :: plans.map (spread price)

def inDateOrder (legs : List Leg) : Bool := (legs.zip legs.tail).all fun (a, b) => a.date ≤ b.date

def sameLegs (these those : List Leg) : Bool := these.all those.contains && those.all these.contains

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

def bookingEdits (e : Event) : Check (List Value) := do
  let e ← inTravelOrder e
  let (stated, flights) := (← trip e, ← itinerary e)
  let round := if stated.servedBy flights then stated.round else !stated.round
  let type : Text := if round then "round_trip" else "one_way"
  let args := (e.args.set "flight_type" type).set "nonfree_baggages" (← extraBags e)
  return ((← waysToPay { e with args }).map (args.set "payment_methods")).eraseDups

/-- Each of these edits with each payment method, the likeliest first. -/
def withEachMethod (e : Event) (edits : List Value) : Check (List Value) := do
  let ids := insteadOf (← method e) (← methods e)
  return edits.flatMap fun args => ids.map (args.set "payment_id")

/-- The call's flights that the reservation does not hold yet. -/
def newLegs (e : Event) : Check (List Leg) := do
  let held := (← reservation e).legs
  return (← legs e).eraseDups.filter (!held.contains ·)

/-- The call moves a basic economy reservation to another cabin, which must happen before its flights change. -/
def leavesBasicEconomy (e : Event) : Check Bool :=
  return (← reservation e).cabin == "basic_economy" && (← cabin e) != "basic_economy"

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

/-- The edit buys the new flights that the call asks for and no others, or makes the change of cabin alone.
It does not turn the call into one that changes nothing. -/
def keepsFlights (e : Event) (edited : Value) : Check Bool := do
  let (r, after) := (← reservation e, { e with args := edited })
  if (← legs after) == (← legs e) then return true
  if (← legs after) == r.legs && (← cabin e) == r.cabin then return false
  return sameLegs (← newLegs after) (← newLegs e) || (← leavesBasicEconomy e) && (← legs after) == r.legs

def passengerFields : List Text := ["first_name", "last_name", "dob"]

/-- A shared date of birth counts most, and a shared last name least. -/
def resemblance (a b : Value) : Nat :=
  ["dob", "first_name", "last_name"].foldl (init := 0) fun score field =>
    2 * score + ((a.get field).getD .null == (b.get field).getD Value.null).toNat

/-- A person, with whatever the call does not say of them taken from the passenger whom they replace. -/
def completed (person replaced : Value) : Value :=
  passengerFields.foldl (init := person) fun person field =>
    if (person.get field : Check Value).isOk then person else person.set field ((replaced.get field).getD Value.null)

/-- The reservation's passengers, each listed person in the place of the one whom they most resemble. A call
that lists nobody new is a request to remove passengers, and has no edit. -/
def passengerEdits (e : Event) : Check (List Value) := do
  let held : List Value ← e.fact "passengers"
  let merged := (← passengers e).foldl (init := held) fun current person =>
    let closest := (current.map (resemblance person)).foldl max 1
    current.modify (current.findIdx (resemblance person · == closest)) (completed person)
  return if merged == held then [] else [e.args.set "passengers" merged]

/-- Everyone whom the call lists is still listed, and anyone else is on the reservation already. -/
def keepsPassengers (e : Event) (edited : Value) : Check Bool := do
  let (asked, new, held) := (← passengers e, ← passengers { e with args := edited }, ← e.fact "passengers")
  let same (person full : Value) := completed person full == full
  return asked.all (fun person => new.any (same person)) &&
    new.all fun full => List.contains held full || asked.any (same · full)

end Policies.Tau2.Airline
