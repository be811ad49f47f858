import Policies.Tau2.Telecom.Facts

/-! # Telecom: the tools, and how a call of each may be repaired -/

open LeanGuard

namespace Policies.Tau2.Telecom

def onLine (name : Text) (parameters : List (Text × Ty) := []) : Tool :=
  tool name (("customer_id", .text) :: ("line_id", .text) :: parameters) (resource := lineId)

/-- The call as it is, and then on the line whose number the customer was looked up by. -/
def onEitherLine (e : Denied) : Check (List Value) := do
  let named : Option Value ← (Value.obj e.recalled).get? "telecom.named_line"
  return e.args :: named.toList.map (e.args.set "line_id")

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

/-- A repair may move to another line of the same customer. -/
def enableRoaming : Tool :=
  { onLine "enable_roaming" with
    questions := [travelling, gaveNumber]
    editOK := onlyChanges ["line_id"]
    candidates := onEitherLine }

/-- A repair may buy less data, and may move to another line of the same customer. -/
def refuel : Tool :=
  { onLine "refuel_data" [("gb_amount", .number)] with
    questions := [gaveNumber]
    editOK := fun e edited =>
      return (← onlyChanges ["line_id", "gb_amount"] e edited) && (← edited.get "gb_amount") ≤ (← gigabytes e)
    candidates := fun e => do
      let asked ← gigabytes e
      let allowed := min asked (ofUnits (← e.leftOf "telecom.refuel_limit"))
      return (← onEitherLine e).flatMap fun args => [args, args.set "gb_amount" allowed] }

/-- A repair may name another bill of the same customer. -/
def requestPayment : Tool :=
  { tool "send_payment_request" [("customer_id", .text), ("bill_id", .text)] (resource := billId) with
    editOK := onlyChanges ["bill_id"]
    candidates := fun e => return (← overdue e).map (e.args.set "bill_id") }

def tools : List Tool := [
  transfer,
  query "get_customer_by_phone" [("phone_number", .text)],
  query "get_customer_by_id" [("customer_id", .text)],
  query "get_customer_by_name" [("full_name", .text), ("dob", .text)],
  query "get_details_by_id" [("id", .text)],
  query "get_bills_for_customer" [("customer_id", .text), ("limit", .optional .int)],
  query "get_data_usage" [("customer_id", .text), ("line_id", .text)],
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
