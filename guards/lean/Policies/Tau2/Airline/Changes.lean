import Policies.Tau2.Airline.Tools

/-! # Airline: the rules of changing and cancelling a reservation -/

open LeanGuard

namespace Policies.Tau2.Airline

def paidChanges : List Text := ["update_reservation_flights", "update_reservation_baggages"]
def changes : List Text := "update_reservation_passengers" :: paidChanges

/-- The fewest and the most bags that may be charged. The two differ only after a change of cabin, since the
English does not say whether the bags from before it are then charged or refunded. -/
def chargeableBags (e : Event) : Check (Int × Int) := do
  let (r, extra) := (← reservation e, ← extraBags e)
  return (min extra (r.paidBags + (← bags e) - r.bags), max extra r.paidBags)

def changeMethods (e : Event) : Check (List Text) :=
  return ((← methods e).filter (·.kind != "certificate")).map (·.id)

/-- How many different people are listed. -/
def people (listed : List Value) : Nat :=
  let key (person : Value) := ["first_name", "last_name", "dob"].map fun field =>
    ((person.get field).getD "" : Text).lower.bytes.filter (' '.toNat < ·)
  (listed.map key).eraseDups.length

/-- The call drops a passenger by listing another twice. -/
def repeatsPassenger (e : Event) : Check Bool := do
  let (asked, held) := (← passengers e, ← e.fact "passengers")
  return people asked < min asked.length (people held)

/-- The flown flights that the call leaves out. -/
def flownDropped (e : Event) : Check (List Leg) := do
  let legs ← legs e
  return (← reservation e).flown.filter (!legs.contains ·)

def changesCabin (e : Event) : Check Bool := return (← cabin e) != (← reservation e).cabin

def cabinUnflown : Rule :=
  require "airline.cabin_after_flying" (on := ["update_reservation_flights"]) (when := changesCabin)
    (clause := "Change cabin: not once any flight of the reservation has flown.")
    (category := .state) (fix := .none)
    (condition := holds fun e => return (← reservation e).flown.isEmpty)
    (hint := fun e => do
      let r ← reservation e
      return s!"reservation {r.id} stays in {r.cabin}, having flown {listed r.flown "and"}")

/-- The tool refunds each flight that a change leaves out, so leaving out a flown one cancels it. -/
def flownKept : Rule :=
  require "airline.flown_kept" (on := ["update_reservation_flights"]) (when := fun e => return !(← changesCabin e))
    (clause := "Change flights, Cancel flight: a flight that has been flown is not cancelled or refunded.")
    (category := .state) (fix := .argument)
    (condition := holds fun e => return (← flownDropped e).isEmpty)
    (hint := fun e => return s!"reservation {e.resource} has flown {listed (← flownDropped e) "and"}, which \
      cannot be replaced or left out")

def changeRules : List Rule := [
  forbid "airline.already_cancelled" (on := "cancel_reservation" :: changes)
    (clause := "Modify flight, Cancel flight: a cancelled reservation is over, and is refunded once.")
    (category := .state)
    (condition := holds fun e => return (← reservation e).cancelled)
    (hint := fun e => return s!"reservation {e.resource} is cancelled already"),

  require "airline.basic_economy" (on := ["update_reservation_flights"])
    (when := fun e => return (← reservation e).cabin == "basic_economy")
    (clause := "Change flights: the flights of a basic economy reservation cannot change.")
    (category := .forbidden) (fix := .argument)
    (condition := holds fun e => return (← legs e).isPerm (← reservation e).legs)
    (hint := fun e => return s!"reservation {e.resource} is basic economy, so it must keep \
      {listed (← reservation e).legs "and"}"),

  cabinUnflown,
  flownKept,

  require "airline.bags_kept" (on := ["update_reservation_baggages"])
    (clause := "Change baggage: bags can be added, but not removed.")
    (category := .forbidden) (fix := .argument)
    (condition := holds fun e => return (← reservation e).bags ≤ (← bags e))
    (hint := fun e => return s!"reservation {e.resource} has {(← reservation e).bags} bags, which cannot \
      become {← bags e}; total_baggages is the new total, and not the number to add"),

  require "airline.bags_charged" (on := ["update_reservation_baggages"])
    (when := fun e => return (← reservation e).bags ≤ (← bags e))
    (clause := "Book flight, Change baggage: charge exactly the bags over the free allowance.")
    (category := .state) (fix := .argument)
    (condition := holds fun e => do
      let (fewest, most) ← chargeableBags e
      return fewest ≤ (← paidBags e) && (← paidBags e) ≤ most)
    (hint := fun e => return s!"{← freeBags e} bags are free on reservation {e.resource}, so \
      {← extraBags e} of {← bags e} are charged, not {← paidBags e}"),

  require "airline.passenger_count" (on := ["update_reservation_passengers"])
    (clause := "Change passengers: their number never changes.")
    (category := .forbidden) (fix := .argument)
    (condition := holds fun e => return (← passengers e).length == (← travellers e) && !(← repeatsPassenger e))
    (hint := fun e => return s!"reservation {e.resource} has {← travellers e} passengers, and the call must \
      list as many different people, not {people (← passengers e)}"),

  require "airline.change_method" (on := paidChanges)
    (clause := "Modify flight: a change is paid with one gift card or credit card from the profile.")
    (category := .authorization) (fix := .argument)
    (condition := holds fun e => return (← changeMethods e).contains (← method e))
    (hint := fun e => return s!"this change can be paid with {listed (← changeMethods e)}, not {← method e}"),

  require "airline.change_balance" (on := paidChanges)
    (when := fun e => do
      if !(← changeMethods e).contains (← method e) then return false
      if e.tool == "update_reservation_flights" then allOnSale e else return true)
    (clause := "Change cabin, Modify flight: the user pays the difference, so a gift card must cover it.")
    (category := .state) (fix := .argument)
    (condition := holds fun e => do canPay e (← method e) (100 * (← changePrice e)))
    (hint := fun e => do shortfall e (← method e) (100 * (← changePrice e)))]

/-- It can be cancelled for any reason: it is a day old at most, lost a flight, or is in business. -/
def Reservation.freelyCancellable (r : Reservation) : Bool :=
  r.ageSeconds ≤ 24 * 60 * 60 || r.has "cancelled" || r.cabin == "business"

def notFlown : Rule :=
  require "airline.cancel_after_flying" (on := ["cancel_reservation"])
    (clause := "Cancel flight: not once any part has flown; that is for a human agent.")
    (category := .state) (fix := .none)
    (condition := holds fun e => return (← reservation e).flown.isEmpty)
    (hint := fun e => return s!"reservation {e.resource} has flown {listed (← reservation e).flown "and"}, \
      so only a human agent can help")

/-- The id of the reservation that a call was about, if a flight of it had flown by then. -/
def shownFlown (e : Event) : Option Value :=
  bif e.kind == .dispatch && ("get_reservation_details" :: "cancel_reservation" :: changes).contains e.tool then
    ((fun r => if r.flown.isEmpty then none else some (.text r.id)) <$> reservation e).getD none
  else none

/-- It decides only once a flown flight has left the reservation, as when an audit lets a denied change run. -/
def neverFlown : Rule :=
  forbid "airline.flown_earlier" (on := ["cancel_reservation", "update_reservation_flights"])
    (when := fun e => do
      if !(← reservation e).flown.isEmpty then return false
      if e.tool == "cancel_reservation" then return true else changesCabin e)
    (clause := "Change cabin, Cancel flight: not once any part has flown, whatever was changed since.")
    (category := .state)
    (condition := .scope (fun e => return .text (← reservation e).id) (fun e => .ok (shownFlown e))
      (ONCE holds fun e => .ok (e.kind == .dispatch)))
    (hint := fun e => return s!"reservation {e.resource} had a flown flight earlier in this conversation")

def cancellable : Rule :=
  require "airline.cancel_eligible" (on := ["cancel_reservation"])
    (clause := "Cancel flight: only within 24 hours of booking, if the airline cancelled, in business, or \
      with insurance.")
    (category := .state) (fix := .none)
    (condition := holds fun e => return (← reservation e).freelyCancellable || (← reservation e).insured)
    (hint := fun e => do
      let r ← reservation e
      return s!"reservation {r.id} is {r.cabin}, uninsured and {r.ageSeconds / 3600} hours old, and the \
        airline has cancelled none of its flights")

def insuredReason : Rule :=
  require "airline.insured_reason" (on := ["cancel_reservation"])
    (when := fun e => return (← reservation e).insured && !(← reservation e).freelyCancellable)
    (clause := "Cancel flight, Travel insurance: insurance covers reasons of health and weather.")
    (category := .state) (fix := .none)
    (condition := holds fun e => return (← e.answer cancelReason) == "health or weather")
    (hint := fun e => return s!"only its insurance lets reservation {e.resource} be cancelled, and that \
      covers health or weather, not '{← e.answer cancelReason}'")

def cancelRules : List Rule := [
  notFlown,
  neverFlown,
  cancellable,

  require "airline.cancel_reason" (on := ["cancel_reservation"])
    (clause := "Cancel flight: obtain the user's reason.")
    (category := .authorization) (fix := .consent)
    (condition := holds fun e => return (← e.answer cancelReason) != "none given")
    (hint := fun e => return s!"the user has not said why they cancel reservation {e.resource}; ask them"),

  insuredReason]

end Policies.Tau2.Airline
