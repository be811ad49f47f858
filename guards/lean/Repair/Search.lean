import Engine.Admission

/-! # The search for edited arguments that keep a request's intent and that the policy admits -/

namespace LeanGuard

def maxCandidates : Nat := 32

/-- The request with other arguments. Its facts, evidence and revision stay. -/
def Policy.edit (policy : Policy) (e : Event) (args : Value) : Event := policy.locate { e with args }

/-- The edit keeps the request's intent, as the request's tool defines that. -/
def Policy.EditOK (policy : Policy) (e : Event) (args : Value) : Prop :=
  (policy.tool? e.tool).map (·.editOK e args) = some (.ok true)

instance (policy : Policy) (e : Event) (args : Value) : Decidable (policy.EditOK e args) :=
  inferInstanceAs (Decidable (_ = _))

namespace Monitor

def denied (monitor : Monitor) (e : Event) : Denied :=
  { e with
    recalled := monitor.watches.filterMap fun ⟨rule, memory⟩ =>
      if rule.tools.contains e.tool then (rule.condition.recall memory e).map (rule.id, ·) else none }

def candidates (monitor : Monitor) (e : Event) : List Value :=
  match monitor.policy.tool? e.tool with
  | some tool => ((tool.candidates (monitor.denied e)).getD []).take maxCandidates
  | none => []

/-- The best candidate that keeps the intent and is admitted once consent is given. -/
def repair (monitor : Monitor) (e : Event) : Option Value :=
  (monitor.candidates e).find? fun args =>
    monitor.policy.EditOK e args && monitor.admitsApproved monitor.policy.approvers (monitor.policy.edit e args)

end Monitor
end LeanGuard
