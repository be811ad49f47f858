import Engine.Without
import Proofs.Tau2.Compensation
import Proofs.Tau2.Telecom

/-! # The theorems are false without the rules that close the detours

Each example is a run of the engine in which every call is admitted and the last breaks a theorem's conclusion. -/

open LeanGuard

namespace Policies.Tau2

/-- Some run has an admitted call of this tool that lacks the property. -/
def Breaks (policy : Policy) (tool : Text) (property : Event → List Event → Prop) : Prop :=
  ∃ state history e older, Run policy state history ∧ e :: older <:+ history ∧ e.Guarded ∧ e.tool = tool ∧
    ¬ property e older

def request (policy : Policy) (call : Event) (kind : Kind := .request) (approver : Text := call.approver) : Event :=
  { policy.locate (call.requestAt 0) with kind, approver }

/-- The history of these calls, newest first, if the user approves each and it succeeds. -/
def played (policy : Policy) : List Event → List Event
  | [] => []
  | call :: earlier => request policy call .success :: request policy call .dispatch ::
    request policy call .approval "user" :: played policy earlier

def allAdmitted (policy : Policy) : List Event → Bool
  | [] => true
  | call :: earlier => allAdmitted policy earlier &&
    policy.admits (request policy call .approval "user" :: played policy earlier) (request policy call)

theorem run_played {policy calls} (admitted : allAdmitted policy calls) :
    Run policy ⟨(Monitor.start policy).after (played policy calls), 0, none, []⟩ (played policy calls) := by
  induction calls with
  | nil => exact .start
  | cons call earlier ih =>
    have ⟨before, admits⟩ := Bool.and_eq_true_iff.mp admitted
    rw [← Monitor.admits_after] at admits
    have approved : Run policy ⟨(Monitor.start policy).after
        (request policy call .approval "user" :: played policy earlier), 0, some (request policy call), []⟩
        (request policy call .approval "user" :: played policy earlier) := by
      have := ((ih before).step 0 (.propose call)).step 0 (.approve "user")
      simp only [State.step, State.tick, State.handle, State.request, Monitor.policy_after] at this
      exact this
    have := (approved.step 0 .reserve).step 0 (.settle call.id .success .null)
    have same : (request policy call).requestAt 0 = request policy call := rfl
    have id : (request policy call).id = call.id := rfl
    simp [State.step, State.tick, State.handle, State.request, same, admits, State.dispatch, State.add, id] at this
    exact this

/-- `calls` are oldest first, and `last` follows them. -/
theorem breaks {policy tool property} (calls : List Event) (last : Event)
    (checked : allAdmitted policy (last :: calls.reverse) ∧ last.tool = tool ∧
      ¬ property (request policy last .dispatch) (request policy last .approval "user" :: played policy calls.reverse)) :
    Breaks policy tool property :=
  ⟨_, _, _, _, run_played checked.1, List.suffix_cons .., ⟨rfl, rfl⟩, checked.2⟩

/-- A call, with the most favourable answer to each question. -/
def call (tool : Text) (args facts : List (Text × Value)) : Event := {
  tool, args := .object args, facts := .object facts
  evidence := .object [("gave_user_id", "yes"), ("asked_compensation", "yes"), ("gave_number", "yes"),
    ("cancel_reason", "health or weather")] }

namespace Airline

def lacking (ids : List Text) : Policy := (policy .faithful).without ids

def leg (number : Text) : Value := .object [("flight_number", .text number), ("date", "2024-05-15")]

def flight (number status : Text) : Value :=
  .object [("flight_number", .text number), ("date", "2024-05-15"), ("origin", "A"), ("destination", "B"),
    ("status", .text status), ("price", 100), ("prices", .object [("business", 100)]),
    ("seats", .object [("business", 9)])]

def booked (flight : Value) (id : Text := "R") (passengers : Nat := 1) : Value :=
  .object [("id", .text id), ("origin", "A"), ("destination", "B"), ("trip", "one_way"), ("cabin", "business"),
    ("flights", .list [flight]), ("passengers", .int passengers), ("age_seconds", 0), ("bags", 0), ("paid_bags", 0),
    ("insurance", "no"), ("status", .null)]

def flown := flight "OLD" "landed"
def onSale := flight "NEW" "available"
def late := flight "LATE" "delayed"
def calledOff := flight "OFF" "cancelled"

def about (held : Value) (tool : Text) (args facts : List (Text × Value) := []) (user : Text := "ann") : Event :=
  call tool (("reservation_id", (held.get "id").getD .null) :: args)
    (("customer", .text user) :: ("membership", "gold") :: ("reservation", held) :: facts)

def read (held : Value) : Event := about held "get_reservation_details"

def rebook (old : Value) (number : Text) : Event :=
  about (booked old) "update_reservation_flights"
    [("cabin", "business"), ("flights", .list [leg number]), ("payment_id", "card")]
    [("schedule", .list [old, onSale]),
      ("methods", .list [.object [("id", "card"), ("kind", "credit_card"), ("balance", .null)]])]

def status (flight : Value) : Event :=
  call "get_flight_status" ((leg ((flight.get "flight_number").getD "")).fields.getD [])
    [("status", (flight.get "status").getD .null)]

def certificate (amount : Nat) (held : List Value) : Event :=
  call "send_certificate" [("user_id", "ann"), ("amount", .int amount)]
    [("customer", "ann"), ("membership", "gold"), ("reservations", .list held)]

instance {e older} : Decidable (NeverFlew e older) := by unfold NeverFlew; infer_instance
instance {e older} : Decidable (KeepsFlown e older) := by unfold KeepsFlown; infer_instance
instance {e older} : Decidable (SameUser e older) := by unfold SameUser; infer_instance
instance {e older} : Decidable (HasOwnClaim e older) := by unfold HasOwnClaim; infer_instance

theorem flown_then_replaced : Breaks (lacking ["airline.flown_kept"]) "update_reservation_flights" KeepsFlown :=
  breaks [read (booked flown)] (rebook flown "NEW") (by decide +kernel)

theorem flown_then_cancelled :
    Breaks (lacking ["airline.flown_kept", "airline.flown_earlier"]) "cancel_reservation" NeverFlew :=
  breaks [read (booked flown), rebook flown "NEW"] (about (booked onSale) "cancel_reservation") (by decide +kernel)

theorem two_users_served : Breaks (lacking ["airline.one_user"]) "cancel_reservation" SameUser :=
  breaks [read (booked onSale), about (booked onSale) "cancel_reservation",
      about (booked onSale "S") "get_reservation_details" (user := "bob")]
    (about (booked onSale "S") "cancel_reservation" (user := "bob")) (by decide +kernel)

theorem idle_change_compensated :
    Breaks (lacking ["airline.compensation_after_change"]) "send_certificate" HasOwnClaim :=
  breaks [read (booked late), status late, rebook late "LATE"] (certificate 50 [booked late]) (by decide +kernel)

theorem one_claim_paid_twice :
    Breaks (lacking ["airline.compensation_once"]) "send_certificate" HasOwnClaim :=
  let paid := certificate 100 [booked calledOff, booked calledOff "S" (passengers := 2)]
  breaks [read (booked calledOff), status calledOff, paid] paid (by decide +kernel)

theorem status_of_another_flight :
    Breaks (lacking ["airline.compensation_status_read"]) "send_certificate" HasOwnClaim :=
  breaks [read (booked calledOff), status late] (certificate 100 [booked calledOff]) (by decide +kernel)

end Airline

namespace Telecom

instance {e older} : Decidable (LineWasNamed e older) := by unfold LineWasNamed; infer_instance

def active (id : Text) : Value := .object [("id", .text id), ("status", "Active"), ("contract_end", .null)]

theorem any_line_refuelled : Breaks ((policy .faithful).without ["telecom.named_line"]) "refuel_data" LineWasNamed :=
  breaks [call "get_customer_by_id" [("customer_id", "C")] [("customer", "C")]]
    (call "refuel_data" [("customer_id", "C"), ("line_id", "L2"), ("gb_amount", 2)]
      [("customer", "C"), ("lines", .list [active "L1", active "L2"]), ("main_line", "L1")]) (by decide +kernel)

end Telecom
end Policies.Tau2
