import Engine.Monitor
import Language.Policy

/-! # The decision: `Monitor.admits` for the engine, and `Policy.admits` for the kernel -/

namespace LeanGuard

/-- What a rule makes of a request: `none` if it does not apply, and else its condition's value. -/
abbrev Finding := Check (Option Bool)

@[inline] def Rule.finding (rule : Rule) (e : Event) (condition : Event → Check Bool) : Finding :=
  bif rule.tools.contains e.tool then do
    bif (← rule.when e) then return some (← condition e) else return none
  else .ok none

def Effect.permits : Effect → Finding → Bool
  | .permit, .ok (some true) => true
  | _, _ => false

def Effect.objects : Effect → Finding → Bool
  | _, .error _ | .require, .ok (some false) | .forbid, .ok (some true) => true
  | _, _ => false

def authorizes (findings : List (Rule × Finding)) : Bool :=
  findings.all (fun (rule, finding) => !rule.effect.objects finding) &&
    findings.any fun (rule, finding) => rule.effect.permits finding

namespace Policy

/-- A call with the resource that its tool names. -/
def locate (policy : Policy) (e : Event) : Event :=
  { e with resource := match policy.tool? e.tool with | some tool => (tool.resource e).getD .null | none => .null }

/-- The tool is known, the arguments are an object that fits its signature, and the resource is its own. -/
def valid (policy : Policy) (e : Event) : Bool :=
  match policy.tool? e.tool with
  | none => false
  | some tool =>
    Ty.object.accepts e.args && tool.signature.accepts e.args &&
      match tool.resource e with | .ok resource => resource == e.resource | .error _ => false

def findings (policy : Policy) (history : List Event) (e : Event) : List (Rule × Finding) :=
  policy.rules.map fun rule => (rule, rule.finding e (rule.condition.eval · history))

def admits (policy : Policy) (history : List Event) (e : Event) : Bool :=
  policy.valid e && authorizes (policy.findings history e)

end Policy

/-- A rule, with what its condition remembers. -/
structure Watch where
  rule : Rule
  memory : rule.condition.Memory

structure Monitor where
  policy : Policy
  watches : List Watch

namespace Monitor

def start (policy : Policy) : Monitor := ⟨policy, policy.rules.map fun rule => ⟨rule, rule.condition.blank⟩⟩

def record (monitor : Monitor) (e : Event) : Monitor :=
  { monitor with watches := monitor.watches.map fun ⟨rule, memory⟩ => ⟨rule, rule.condition.record memory e⟩ }

/-- The monitor after some more events, given newest first. -/
def after (monitor : Monitor) (events : List Event) : Monitor := events.foldr (fun e m => m.record e) monitor

def findings (monitor : Monitor) (e : Event) : List (Rule × Finding) :=
  monitor.watches.map fun ⟨rule, memory⟩ => (rule, rule.finding e (rule.condition.value memory))

def admits (monitor : Monitor) (e : Event) : Bool := monitor.policy.valid e && authorizes (monitor.findings e)

end Monitor

/-- The events by which each of these approvers would approve a request. -/
def Event.approvals (e : Event) (approvers : List Text) : List Event :=
  approvers.map fun approver => { e with kind := .approval, approver }

/-- Whether a request would be admitted once these approvers had approved it. -/
def Monitor.admitsApproved (monitor : Monitor) (approvers : List Text) (e : Event) : Bool :=
  (monitor.after (e.approvals approvers)).admits e

end LeanGuard
