import Policies.Tau2.Telecom.Tools

/-! # Telecom: the rules. They serve both manuals, and the paper's reading is no stricter. -/

open LeanGuard

namespace Policies.Tau2.Telecom

def lookups : List Text := ["get_customer_by_phone", "get_customer_by_id", "get_customer_by_name"]
def lineWrites : List Text := ["suspend_line", "resume_line", "enable_roaming", "disable_roaming", "refuel_data"]
def writes : List Text := "send_payment_request" :: lineWrites
def personal : List Text := ["get_details_by_id", "get_bills_for_customer", "get_data_usage"] ++ writes

/-- The record with this request's key has been read by its id. -/
def read (key : Event → Check Value) : Formula := seen ["get_details_by_id"] (theirs := (·.arg "id")) (mine := key)

/-- The line whose number a lookup was made by, if it was a line's number. -/
def lineLookedUp (e : Event) : Check (Option Value) :=
  bif e.kind == .success && e.tool == "get_customer_by_phone" then e.fact "line" else .ok none

def knownCustomer : Rule :=
  require "telecom.known_customer" (on := writes)
    (clause := "Customer lookup: a change names a customer who exists.")
    (category := .invalid) (fix := .earlierStep lookups)
    (condition := holds onRecord)
    (hint := fun e => return s!"there is no customer {← e.arg "customer_id"}; a lookup gives the id")

def ownLine : Rule :=
  require "telecom.own_line" (on := lineWrites)
    (clause := "Domain basics: a line is changed through the account that it belongs to.")
    (category := .authorization) (fix := .argument)
    (condition := holds ownsLine)
    (hint := fun e => return s!"customer {← customer e} has {listed ((← lines e).map (·.id)) "and"}, not {e.resource}")

def onNamedLine : List Text := ["refuel_data", "enable_roaming"]

/-- The line has the customer's own phone number, or is their only one. -/
def isMainLine (e : Event) : Check Bool := return (← e.fact "main_line") == (← lineId e)

/-- A customer who was found by no line's number is taken to mean their main line. -/
def namedLine : Rule :=
  require "telecom.named_line" (on := onNamedLine)
    (clause := "Data refueling, Data roaming: act on the line whose phone number the user gave.")
    (category := .state) (fix := .argument)
    (condition := NOT .onceOther lineId lineLookedUp AND holds isMainLine OR
      .scope lineId lineLookedUp (ONCE succeeded lookups))
    (hint := fun e => return match e.other with
      | .ok line => s!"the user's number belongs to line {line}, not {e.resource}"
      | .error _ => s!"the customer was not found by the number of line {e.resource}; ask the user for the number \
        of the line that they mean, and find them by that")

/-- An agent can look up any number that it has read, so a lookup does not show that the user gave it. -/
def numberGiven : Rule :=
  require "telecom.number_given" (on := onNamedLine)
    (clause := "Data refueling, Data roaming: the phone number is one that the user provided.")
    (category := .authorization) (fix := .consent)
    (condition := holds fun e => return (← e.answer gaveNumber) == "yes")
    (hint := fun e => return s!"the user has not given the number of line {e.resource}; ask which number they mean")

def accountRules : List Rule := [
  require "telecom.identified" (on := personal)
    (when := fun e => return (← e.arg? "id") != some (← customer e))
    (clause := "Technical support, Customer lookup: identify the customer first.")
    (category := .temporal) (fix := .earlierStep lookups)
    (condition := seenCustomer lookups OR read customer)
    (hint := fun e => return s!"this {e.tool} call concerns a customer who has not been identified; look \
      them up by phone number, by id, or by name and date of birth"),

  ownLine,
  namedLine,
  numberGiven]

/-- A list of the customer's bills has been read that left out no overdue bill, or that had this one. -/
def billListed : Formula :=
  let overdue (which : Text) (e : Event) : Check (List Value) := e.fact which
  seen ["get_bills_for_customer"] (mine := customer)
      (theirs := fun e => do if (← overdue "overdue_left_out" e).isEmpty then customer e else return .null) OR
    atSomePlace fun place => seen ["get_bills_for_customer"] (mine := billId)
      (theirs := fun e => return (← overdue "overdue_listed" e)[place]?.getD .null)

def billRules : List Rule := [
  require "telecom.bill_checked" (on := ["send_payment_request"])
    (clause := "Overdue bill payment: check the bill's status and amount first.")
    (category := .temporal) (fix := .earlierStep ["get_bills_for_customer", "get_details_by_id"])
    (condition := billListed OR read billId)
    (hint := fun e => return s!"bill {e.resource} has not been read in this conversation"),

  require "telecom.bill_overdue" (on := ["send_payment_request"])
    (clause := "Overdue bill payment: ask payment only of the customer's overdue bills.")
    (category := .state) (fix := .argument)
    (condition := holds fun e => return (← overdue e).contains (← e.arg "bill_id"))
    (hint := fun e => do
      let state := ((← bills e).find? (toValue ·.id == e.resource)).elim "not this customer's" (s!"'{·.status}'")
      return s!"bill {e.resource} is {state}; overdue bills: {listed (← overdue e) "and"}"),

  require "telecom.one_request" (on := ["send_payment_request"])
    (clause := "Overdue bill payment: one bill at a time awaits payment.")
    (category := .state) (fix := .argument)
    (condition := holds fun e => return (← awaited e).isEmpty)
    (hint := fun e => return s!"bill {listed (← awaited e) "and"} is awaiting payment already")]

def billsPaid : Rule :=
  require "telecom.bills_paid" (on := ["resume_line"])
    (clause := "Line suspension: lift it only once all overdue bills are paid.")
    (category := .state) (fix := .earlierStep ["send_payment_request"])
    (condition := holds fun e => return (← unpaid e).isEmpty)
    (hint := fun e => return s!"the user must first pay {listed (← unpaid e) "and"}")

def contractRunning : Rule :=
  require "telecom.contract_ended" (on := ["resume_line"])
    (clause := "Line suspension: never lift it after the contract's end, paid or not.")
    (category := .forbidden) (fix := .none)
    (condition := holds fun e => return !(← contractEnded e))
    (hint := fun e => return s!"the contract of line {e.resource} ended on {(← line e).contractEnd.getD ""}")

def suspensionRules : List Rule := [
  billsPaid,
  contractRunning,

  require "telecom.resume_suspended" (on := ["resume_line"])
    (clause := "Line suspension: only a line that is suspended, or not yet active, is resumed.")
    (category := .state) (fix := .none)
    (condition := holds fun e => return ["Suspended", "Pending Activation"].contains (← line e).status)
    (hint := fun e => return s!"line {e.resource} is '{(← line e).status}', so there is no suspension to lift"),

  require "telecom.suspend_active" (on := ["suspend_line"])
    (clause := "Line suspension: only an active line is suspended.")
    (category := .state) (fix := .none)
    (condition := holds fun e => return (← line e).status == "Active")
    (hint := fun e => return s!"line {e.resource} is '{(← line e).status}', not active"),

  require "telecom.suspend_grounds" (on := ["suspend_line"])
    (clause := "Line suspension: the grounds are an overdue bill or an ended contract.")
    (category := .state) (fix := .none)
    (condition := holds fun e => return !(← unpaid e).isEmpty || (← contractEnded e))
    (hint := fun e => return s!"{← customer e} has no overdue bill, and the contract of line {e.resource} runs on")]

def dataRules : List Rule := [
  require "telecom.refuel_positive" (on := ["refuel_data"])
    (clause := "Data refueling: it adds data.")
    (category := .invalid) (fix := .argument)
    (condition := holds fun e => return 0 < (← gigabytes e))
    (hint := fun e => return s!"the amount must be above zero, not {← gigabytes e} GB"),

  require "telecom.refuel_limit" (on := ["refuel_data"])
    (clause := "Data refueling: at most 2 GB.")
    (category := .state) (fix := .argument)
    (condition := quota ["refuel_data"] (upTo (inUnits 2)) (amount := (inUnits <$> gigabytes ·)) (per := lineId))
    (hint := fun e => return s!"line {e.resource} can take {ofUnits (← e.left)} GB more, not {← gigabytes e} GB"),

  requireConsent "telecom.consent" (on := ["refuel_data"])
    (clause := "Data refueling: the user chooses the amount and confirms the price."),

  require "telecom.travelling" (on := ["enable_roaming"])
    (clause := "Data roaming: it is for users who travel outside their home network.")
    (category := .state) (fix := .none)
    (condition := holds fun e => return (← e.answer travelling) == "yes")
    (hint := fun e => return s!"the user of line {e.resource} has not said that they are travelling")]

def rules : List Rule :=
  [permit "telecom.tools" (on := .every) (clause := "Opening: the agent may use the telecom tools."), knownCustomer] ++
    whenever onRecord (accountRules ++ billRules ++ dataRules ++ whenever ownsLine suspensionRules)

def policy (reading : Reading) : Policy := { name := "telecom/" ++ reading.name, tools, rules }

/-- In solo mode the agent works from a ticket, and operates the user's device itself. -/
def soloPolicy (reading : Reading) : Policy where
  name := "telecom-solo/" ++ reading.name
  tools := tools ++ deviceTools
  rules := rules ++ [
    require "telecom.may_pay" (on := ["make_payment"])
      (clause := "Overdue bill payment, solo: pay only if the ticket gives permission.")
      (category := .authorization) (fix := .consent)
      (condition := holds fun e => return (← e.answer mayPay) == "yes")
      (hint := fun _ => return "the ticket does not allow the agent to make payments")]

end Policies.Tau2.Telecom
