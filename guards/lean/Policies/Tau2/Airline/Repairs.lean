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
with its methods in full; and then with the help of a card, of gift cards, or of all that the profile has. -/
def waysToPay (e : Event) : Check (List (List Payment)) := do
  let (profile, asked) := (← methods e, ← payments e)
  let meant := asked.filterMap fun p => (meantBy p.id profile).head?.map (·, 100 * p.amount)
  let named := meant.map (·.1)
  let shares := meant.map fun (source, share) => { source with balance := source.balance.map (min share) }
  let richest := profile.foldr (init := []) fun source sorted =>
    let (more, less) := sorted.partition fun other : Method => source.balance.getD 0 < other.balance.getD 0
    more ++ source :: less
  let ofKind (kind : Text) := richest.filter (·.kind == kind)
  let plans := [shares, named, named ++ ofKind "credit_card", named ++ ofKind "gift_card", named ++ richest, richest]
  return asked :: plans.map (spread (← bookingPrice e))

def bookingEdits (e : Event) : Check (List Value) := do
  let args := e.args.set "nonfree_baggages" (← extraBags e)
  return ((← waysToPay { e with args }).map (args.set "payment_methods")).eraseDups

/-- Each of these edits with each payment method, the likeliest first. -/
def withEachMethod (e : Event) (edits : List Value) : Check (List Value) := do
  let ids := insteadOf (← method e) (← methods e)
  return edits.flatMap fun args => ids.map (args.set "payment_id")

def inDateOrder (legs : List Leg) : Bool := (legs.zip legs.tail).all fun (a, b) => a.date ≤ b.date

/-- The call's flights as they are, or else with the reservation's first or last ones that it left out. -/
def flightEdits (e : Event) : Check (List Value) := do
  let (r, asked, schedule) := (← reservation e, ← legs e, ← schedule e)
  let serves (legs : List Leg) := r.trip.servedBy (legs.filterMap fun leg => schedule.find? (·.leg == leg))
  if serves asked then return [e.args]
  let counts := List.range (r.legs.length + 1)
  let completed := counts.flatMap fun first => (counts.drop first).reverse.map fun last =>
    r.legs.take first ++ asked ++ r.legs.drop last
  return (completed.filter fun legs => inDateOrder legs && serves legs).map (e.args.set "flights")

/-- The edited flights are all of the call's, and otherwise only the reservation's own. -/
def keepsFlights (e : Event) (edited : Value) : Check Bool := do
  let (asked, new) := (← legs e, ← edited.get "flights")
  return within asked new && within new (asked ++ (← reservation e).legs)

def passengerFields : List Text := ["first_name", "last_name", "dob"]

def sharedFields (a b : Value) : Nat :=
  passengerFields.countP fun field => (a.get field).getD .null == (b.get field).getD Value.null

/-- The reservation's passengers, each listed person in the place of the one whom they most resemble. A call
that lists nobody new is a request to remove passengers, and has no edit. -/
def passengerEdits (e : Event) : Check (List Value) := do
  let held : List Value ← e.fact "passengers"
  let merged := (← passengers e).foldl (init := held) fun current person =>
    let closest := (current.map (sharedFields person)).foldl max 1
    current.set (current.findIdx (sharedFields person · == closest)) person
  return if merged == held then [] else [e.args.set "passengers" merged]

/-- The edited passengers are all of the call's, and otherwise only the reservation's own. -/
def keepsPassengers (e : Event) (edited : Value) : Check Bool := do
  let (asked, new) := (← passengers e, ← edited.get "passengers")
  return within asked new && within new (asked ++ (← e.fact "passengers"))

end Policies.Tau2.Airline
