import Policies.Tau2.Telecom.Facts
import Policies.Tau2.Terms

/-! # Telecom: the tools, and how a call of each may be repaired -/

open LeanGuard

namespace Policies.Tau2.Telecom

/-- The lookup of the customer by the id that the call itself gives. -/
def identify (e : Denied) : Check (List Tool.Step) :=
  return [← readOf e "get_customer_by_id" [("customer_id", ← e.arg "customer_id")]]

def onLine (name : Text) (parameters : List (Text × Ty) := []) : Tool :=
  { tool name (("customer_id", .text) :: ("line_id", .text) :: parameters) (resource := lineId) with steps := identify }

def ofAccount (name : Text) (parameter : Text × Ty) : Tool :=
  { query name [("customer_id", .text), parameter] with steps := identify }

def travelling : Question where
  key := "travelling"
  text := "Has the user said that they are outside their home network, or are about to travel there?"
  options := ["yes", "no"]

def gaveNumber : Question where
  key := "gave_number"
  text := "Did the user give the phone number of the line that this call acts on?"
  options := ["yes", "no"]

def mayPay : Question where
  key := "may_pay"
  text := "Does the ticket say that the user allows the agent to make payments?"
  options := ["yes", "no"]

def enableRoaming : Tool :=
  { onLine "enable_roaming" with
    questions := [travelling, gaveNumber] }

/-- A repair may buy less data. -/
def refuel : Tool :=
  { onLine "refuel_data" [("gb_amount", .number)] with
    questions := [gaveNumber]
    editOK := fun e edited =>
      return (← onlyChanges ["gb_amount"] e edited) && (← edited.get "gb_amount") ≤ (← gigabytes e)
    terms := fun e => return [{ name := "the data added is", value := s!"{← gigabytes e} GB", arguments := ["gb_amount"] },
      chargeTerm ((← gigabytes e) * (← e.fact "price_per_gb")).cents]
    candidates := fun e =>
      return [e.args.set "gb_amount" (min (← gigabytes e) (ofUnits (← e.leftOf "telecom.refuel_limit")))]
    obstacles := [
      { rule := "telecom.refuel_limit", reason := "this line has had all the data that can be added"
        when := fun e => return (← e.left) == 0 }] }

def requestPayment : Tool :=
  { tool "send_payment_request" [("customer_id", .text), ("bill_id", .text)] (resource := billId) with
    steps := fun e => return (← identify e) ++ [← readOf e "get_details_by_id" [("id", ← billId e)]]
    obstacles := [
      { rule := "telecom.bill_overdue", reason := "the customer has no overdue bill"
        when := fun e => return (← overdue e).isEmpty }] }

def tools : List Tool := [
  transfer,
  query "get_customer_by_phone" [("phone_number", .text)],
  query "get_customer_by_id" [("customer_id", .text)],
  query "get_customer_by_name" [("full_name", .text), ("dob", .text)],
  query "get_details_by_id" [("id", .text)],
  ofAccount "get_bills_for_customer" ("limit", .optional .int),
  ofAccount "get_data_usage" ("line_id", .text),
  respelling (onLine "suspend_line" [("reason", .text)]),
  respelling (onLine "resume_line"),
  respelling (onLine "disable_roaming"),
  respelling enableRoaming,
  respelling refuel,
  respelling requestPayment]

/-- The user's own tools, which the agent calls in solo mode. -/
def deviceTools : List Tool := [
  { tool "make_payment" [] with questions := [mayPay] },
  tool "set_network_mode_preference" [("mode", .text)],
  tool "set_apn_settings" [("apn_settings", .object)],
  tool "check_app_status" [("app_name", .text)],
  tool "check_app_permissions" [("app_name", .text)],
  tool "grant_app_permission" [("app_name", .text), ("permission", .text)]] ++ List.map (tool · []) [
    "can_send_mms", "check_apn_settings", "check_data_restriction_status", "check_installed_apps",
    "check_network_mode_preference", "check_network_status", "check_payment_request", "check_sim_status",
    "check_status_bar", "check_vpn_status", "check_wifi_calling_status", "check_wifi_status", "connect_vpn",
    "disconnect_vpn", "reboot_device", "reseat_sim_card", "reset_apn_settings", "run_speed_test",
    "toggle_airplane_mode", "toggle_data", "toggle_data_saver_mode", "toggle_roaming", "toggle_wifi",
    "toggle_wifi_calling"]

end Policies.Tau2.Telecom
