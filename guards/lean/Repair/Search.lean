import Engine.Admission
import Repair.Changes

/-! # The search for earlier calls and edited arguments after which the policy admits a request -/

namespace LeanGuard

def maxCandidates : Nat := 32

/-- Drops, one by one, the items that `enough` can do without. -/
def needed {α} [BEq α] (enough : List α → Bool) (items : List α) : List α :=
  items.foldl (fun kept item => if enough (kept.erase item) then kept.erase item else kept) items

/-- The request with other arguments. Its facts, evidence and revision stay. -/
def Policy.edit (policy : Policy) (e : Event) (args : Value) : Event := policy.locate { e with args }

/-- The edit acts on the same record, and either changes nothing or is one that the request's tool allows. -/
def Policy.EditOK (policy : Policy) (e : Event) (args : Value) : Prop :=
  (policy.edit e args).resource = e.resource ∧
    (args = e.args ∨ (policy.tool? e.tool).map (·.editOK e args) = some (.ok true))

instance (policy : Policy) (e : Event) (args : Value) : Decidable (policy.EditOK e args) :=
  inferInstanceAs (Decidable (_ ∧ _))

def Policy.onlyReads (policy : Policy) (e : Event) : Bool := (policy.tool? e.tool).any (·.readOnly)

/-- A step as a request, made at the same time as `e` and for the same principal and session. -/
def Policy.ahead (policy : Policy) (e : Event) (step : Tool.Step) : Event :=
  policy.locate { e with tool := step.tool, args := step.args, facts := step.facts, evidence := .obj [], revision := "" }

/-- The events of a request that runs and succeeds, newest first. -/
def Event.succeeding (e : Event) : List Event := [{ e with kind := .success }, { e with kind := .dispatch }]

/-- What to do in place of a denied call: make the steps in order, and then one of the offers. -/
structure Remedy where
  steps : List Tool.Step := []
  offers : List Offer := []

namespace Monitor

def denied (monitor : Monitor) (e : Event) : Denied :=
  { e with
    recalled := monitor.watches.filterMap fun ⟨rule, memory⟩ =>
      if rule.tools.contains e.tool then (rule.condition.recall memory e).map (rule.id, ·) else none }

def candidates (monitor : Monitor) (e : Event) : List Value :=
  match monitor.policy.tool? e.tool with
  | some tool => ((tool.candidates (monitor.denied e)).getD []).take maxCandidates
  | none => []

/-- The edit is allowed, and the edited call is admitted once consent is given. -/
def mends (monitor : Monitor) (e : Event) (args : Value) : Bool :=
  monitor.policy.EditOK e args && monitor.admitsApproved monitor.policy.approvers (monitor.policy.edit e args)

/-- Of the candidates that mend the request, those that change least. -/
def offers (monitor : Monitor) (e : Event) : List Offer :=
  leastChange (((monitor.candidates e).filter (monitor.mends e)).map (monitor.policy.offer e))

/-- The monitor after these steps have succeeded, if each only reads and is admitted in its turn. -/
def through (monitor : Monitor) (e : Event) : List Tool.Step → Option Monitor
  | [] => some monitor
  | step :: rest =>
    let request := monitor.policy.ahead e step
    if monitor.policy.onlyReads request && monitor.admits request
    then (monitor.after request.succeeding).through e rest else none

/-- The offers that these steps make possible, with those of the steps that they need. -/
def remedy (monitor : Monitor) (e : Event) (steps : List Tool.Step) : Remedy :=
  match monitor.through e steps with
  | none => {}
  | some later =>
    let offers := if !steps.isEmpty && later.mends e e.args then [⟨e.args, []⟩] else later.offers e
    let enough (steps : List Tool.Step) := (monitor.through e steps).any fun later => offers.all (later.mends e ·.args)
    if offers.isEmpty then {} else { steps := needed enough steps, offers }

end Monitor
end LeanGuard
