import Policies.Tau2.Airline.Facts
import Policies.Tau2.Terms

/-! # Airline: what a repair must keep of a request. This judges an edit, and does not say how to find one. -/

open LeanGuard

namespace Policies.Tau2.Airline

/-! ## Bookings -/

/-- How many methods of each kind one booking may use. -/
def mixLimits : List (Text × Nat) := [("certificate", 1), ("gift_card", 3), ("credit_card", 1)]

/-- Every way to pick at most so many items. -/
def picks {α} : List α → Nat → List (List α)
  | item :: rest, n + 1 => (picks rest n).map (item :: ·) ++ picks rest (n + 1)
  | _, _ => [[]]

/-- Every set of these methods that one booking may use. -/
def mixes (sources : List Method) : List (List Method) :=
  mixLimits.foldr (init := [[]]) fun (kind, limit) others =>
    (picks (sources.filter (·.kind == kind)) limit).flatMap fun picked => others.map (picked ++ ·)

/-- How much of a price, in dollars, these methods cannot pay. A card pays anything. -/
def unpaidBy (mix : List Method) (price : Int) : Int :=
  if mix.any (·.balance.isNone) then 0 else max 0 (price - (mix.map (·.balance.getD 0 / 100)).sum)

/-- The methods that a booking names, by the ids that it means, each with its amount if it has one. -/
def shares (e : Event) : Check (List (Text × Option Int)) := do
  let profile ← methods e
  (← e.arg "payment_methods" : List Value).mapM fun entry => do
    let id ← entry.get "payment_id"
    return ((meantBy id profile).elim id (·.id), ← entry.get? "amount")

def namedMethods (e : Event) : Check (List Method) := do
  let profile ← methods e
  return ((← shares e).map (·.1)).eraseDups.filterMap fun id => profile.find? (·.id == id)

/-- A method that was not named pays something, and no more than the named ones leave unpaid, however they are
combined. -/
abbrev PaysAsAsked (named : List Method) (price : Int) (paid : List Payment) : Prop :=
  let brought := paid.filter fun payment => !named.any (·.id == payment.id)
  brought.length = 0 ∨ ∀ mix ∈ mixes named, 0 < unpaidBy mix price ∧ (brought.map (·.amount)).sum ≤ unpaidBy mix price

def sameLegs (these those : List Leg) : Bool := these.all those.contains && those.all these.contains

/-- The edit books the same flights, cabin, passengers, bags and insurance, and pays as the call asked. -/
def keepsBooking (e : Event) (edited : Value) : Check Bool := do
  let after := { e with args := edited }
  let purchase ← onlyChanges ["payment_methods", "nonfree_baggages", "flight_type", "flights"] e edited
  let (asked, booked) := (← legs e, ← legs after)
  let (named, price, paid) := (← namedMethods e, ← bookingPrice after, ← payments after)
  return purchase && sameLegs asked booked && decide (PaysAsAsked named price paid)

def bagsTerm (e : Event) : Check Tool.Term := do
  let charged ← paidBags e
  return { name := "the number of charged bags is", value := toString charged, arguments := ["nonfree_baggages"], cost := some charged }

/-- A booking uses up a certificate, however little it pays, and the user must be told so. -/
def payer (source : Method) : String :=
  match source.kind == "certificate", source.balance with
  | true, some balance => s!"{source.id} (worth {dollars balance}; any rest is lost)"
  | _, _ => source.label

def bookingTerms (e : Event) : Check (List Tool.Term) := do
  let (profile, shares) := (← methods e, ← shares e)
  let paying (name : String) (part : List (Text × Option Int)) : Option Tool.Term := do
    let amount := (← part.mapM (·.2)).sum
    return { name, value := if amount == 0 then "nothing" else s!"${amount}", arguments := ["payment_methods"], cost := some amount }
  let each := (shares.map (·.1) ++ profile.map (·.id)).eraseDups.filterMap fun id =>
    paying s!"{(profile.find? (·.id == id)).elim (toString id) payer} pays" (shares.filter (·.1 == id))
  return [
    { name := "the trip is", value := if (← trip e).round then "a round trip" else "one way only", arguments := ["flight_type"] },
    { name := "the flights are", value := inAnyOrder (← legs e).eraseDups, arguments := ["flights"] },
    ← bagsTerm e] ++ (paying "the total is" shares).toList ++ each

/-! ## Changes of flights and bags -/

def paysChange (price : Int) (source : Method) : Bool := source.kind != "certificate" && source.covers (100 * price)

/-- The edit pays with the method that the call names, if that can pay for the edited change. -/
def keepsPayer (e : Event) (edited : Value) : Check Bool := do
  let after := { e with args := edited }
  let (named, price, used) := (meantBy (← method e) (← methods e), ← changePrice after, ← method after)
  return decide (KeepsMethod named (paysChange price) used)

/-- The call's flights that the reservation does not hold yet. -/
def newLegs (e : Event) : Check (List Leg) := do
  let held := (← reservation e).legs
  return (← legs e).eraseDups.filter (!held.contains ·)

/-- The call moves a basic economy reservation to another cabin, which must happen before its flights change. -/
def leavesBasicEconomy (e : Event) : Check Bool :=
  return (← reservation e).cabin == "basic_economy" && (← cabin e) != "basic_economy"

/-- All the call's flights exist, and they make up its trip. So they are the ones that were meant. -/
def wholeTrip (e : Event) : Check Bool := do
  let flights ← itinerary e
  return flights.length == (← legs e).length && (← trip e).servedBy flights

/-- The call's flights exist, and lead from an airport of the reservation to one. Otherwise the call may well be
meant for another reservation. -/
def fitsReservation (e : Event) : Check Bool := do
  let flights ← itinerary e
  let airports := (← reservation e).flights.flatMap fun flight => [flight.origin, flight.destination]
  return flights.length == (← legs e).length &&
    flights.head?.any (airports.contains ·.origin) && flights.getLast?.any (airports.contains ·.destination)

/-- The edit buys the new flights that the call asks for and no others, or makes the change of cabin alone.
It does not turn the call into one that changes nothing. -/
def keepsFlights (e : Event) (edited : Value) : Check Bool := do
  let (r, after) := (← reservation e, { e with args := edited })
  if (← legs after) == (← legs e) then return true
  if !(← fitsReservation e) || (← legs after) == r.legs && (← cabin e) == r.cabin then return false
  if (← leavesBasicEconomy e) && (← legs after) == r.legs then return true
  return !(← wholeTrip e) && sameLegs (← newLegs after) (← newLegs e)

def paymentTerms (e : Event) : Check (List Tool.Term) :=
  -- A call that names a flight which is not on sale has no price.
  return ((fun price => [chargeTerm (100 * price)]) <$> changePrice e).getD [] ++
    [← methodTerm "the payment method is" "payment_id" e]

def flightTerms (e : Event) : Check (List Tool.Term) := do
  let (asked, new) := ((← legs e).eraseDups, ← newLegs e)
  return [
    { name := "the new flights are", value := inAnyOrder new, arguments := ["flights"] },
    { name := "the reservation keeps", value := inAnyOrder (asked.filter (!new.contains ·)), arguments := ["flights"] }] ++
    (← paymentTerms e)

/-! ## Changes of passengers -/

def passengerFields : List Text := ["first_name", "last_name", "dob"]

/-- They share a date of birth or a first name. A last name alone does not show that one stands for the other. -/
def standsFor (a b : Value) : Bool :=
  ["dob", "first_name"].any fun field => (Value.get? a field).getD none |>.any ((b.get field).getD Value.null == ·)

/-- `full` has every detail that `person` has. -/
def describes (person full : Value) : Bool :=
  (person.fields.getD []).all fun (field, detail) => (full.get field).getD Value.null == detail

/-- Everyone whom the call lists is still listed, and anyone else is on the reservation already. Whoever leaves the
reservation is one whom a listed person stands for. -/
def keepsPassengers (e : Event) (edited : Value) : Check Bool := do
  let (asked, new) := (← passengers e, ← passengers { e with args := edited })
  let held : List Value ← e.fact "passengers"
  return asked.all (fun person => new.any (describes person)) &&
    new.all (fun full => held.contains full || asked.any (describes · full)) &&
    held.all fun old => new.contains old || asked.any (standsFor · old)

def passengerTerms (e : Event) : Check (List Tool.Term) := do
  let (asked, held) := (← passengers e, (← e.fact "passengers" : List Value))
  let people (name : String) (persons : List Value) : Tool.Term :=
    { name, arguments := ["passengers"], value := inAnyOrder <| persons.map fun person =>
      String.intercalate " " (passengerFields.filterMap fun field => ((person.get? field).getD none).map (toString : Value → _)) }
  return [people "the passengers become" asked, people "those replaced are" (held.filter (!asked.contains ·))]

end Policies.Tau2.Airline
